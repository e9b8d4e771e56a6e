//! What an optimiser's runs keep from one to the next: each wavenumber's discretisation, so that its growth rate is a
//! smooth function of the plasma, and its last eigenmode.

use super::sizes::Resolution;
use super::target::Target;
use crate::terms::Dissipation;
use numerics::Complex;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Debug)]
pub struct FrozenGrid {
    pub resolution: Resolution,
    /// Whether the first run found this grid to be within the tolerance, with no extrapolation.
    pub adequate: bool,
    /// With its limit on the gain already applied.
    pub dissipation: Dissipation,
    /// The nodes in μ, which would otherwise follow the weakest field.
    pub moment: Vec<(f64, f64)>,
    /// γ − iω of the last run's modes and of their rivals, and the fastest one's vector.
    pub rates: Vec<Complex>,
    pub vector: Vec<Complex>,
}

/// One for each wavenumber. Its clones share them.
#[derive(Clone, Debug)]
pub struct FrozenGrids(pub(crate) Arc<[Mutex<FrozenGrid>]>);

impl FrozenGrids {
    pub(crate) fn of(&self, target: &Target) -> MutexGuard<'_, FrozenGrid> {
        self.0[target.index].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
