//! What an optimiser's runs keep from one to the next: each wavenumber's discretisation, so that its growth rate is a
//! smooth function of the plasma, and its last eigenmode.

use super::ladder::ORDER_DOUBT;
use super::verdict::growth_scale;
use super::{Method, Settings, Target};
use crate::domain::Ranks;
use crate::grid::Resolution;
use crate::settings::{Common, Kind, Setup};
use crate::tube::{Dissipation, Model, dissipation_factors};
use case::Problem;
use numerics::Complex;
use parallel::Communicator;
use run::summary::{Mode, ModeStatus};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Debug)]
pub struct Anchor {
    pub resolution: Resolution,
    /// Whether the first run found this grid to be within the tolerance, with no extrapolation.
    pub adequate: bool,
    /// With its limit on the gain already applied.
    dissipation: Dissipation,
    /// The nodes in μ, which would otherwise follow the weakest field.
    moment: Vec<(f64, f64)>,
    /// γ − iω of the last run's modes and of their rivals, and the fastest one's vector.
    pub rates: Vec<Complex>,
    pub vector: Vec<Complex>,
}

/// One for each wavenumber. Its clones share them.
#[derive(Clone, Debug)]
pub struct Anchors(Arc<[Mutex<Anchor>]>);

impl Anchors {
    pub(super) fn of(&self, target: &Target) -> MutexGuard<'_, Anchor> {
        self.0[target.index].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Anchor {
    pub fn model(&self, common: &Common, target: &Target, all: &Communicator) -> Model {
        let mut model = common.model(target.wavenumbers(), self.resolution, &Ranks::alone(all));
        (model.dissipation, model.grid.moment) = (self.dissipation, self.moment.clone());
        model.max_drift_frequency.fill(f64::INFINITY);
        model
    }
}

impl Setup {
    /// Refuses a problem that does not find eigenvalues.
    pub fn check_anchorable(&self) -> Result<(), Problem> {
        self.eigenproblem().map(drop)
    }

    pub(super) fn eigenproblem(&self) -> Result<&Settings, Problem> {
        match &self.kind {
            Kind::Linear(settings) if settings.method == Method::Eigenvalue => Ok(settings),
            _ => Err(Problem::new(
                "flux_tube.method",
                "only eigenmodes can be followed",
                "use a linear run with the method \"eigenvalue\"",
            )),
        }
    }

    /// At the grids on which a run of this problem found these modes.
    pub fn anchors(&self, modes: &[Mode]) -> Result<Anchors, Problem> {
        let settings = self.eigenproblem()?;
        let anchor = |(target, mode): (&Target, &Mode)| {
            let [poloidal_turns, parallel_points, velocity_points, magnetic_moment_points] =
                [0, 1, 2, 3].map(|axis| mode.resolution[axis]);
            let resolution = Resolution { poloidal_turns, parallel_points, velocity_points, magnetic_moment_points };
            let model = self.common.model(target.wavenumbers(), resolution, &Ranks::alone(&Communicator::single()));
            let parallel = model.dissipation.parallel * dissipation_factors(&model)[0];
            let rate = Complex::new(mode.growth_rate.unwrap_or(0.0), mode.frequency.unwrap_or(0.0));
            let extrapolation =
                mode.growth_rate_error.filter(|_| target.sharp_edge(&self.common)).unwrap_or(0.0) / ORDER_DOUBT;
            Mutex::new(Anchor {
                resolution,
                adequate: mode.status != ModeStatus::Unconverged
                    && extrapolation <= settings.tolerance * growth_scale(rate),
                dissipation: Dissipation { parallel, gain_limit: f64::INFINITY, ..model.dissipation },
                moment: model.grid.moment,
                rates: Vec::new(),
                vector: Vec::new(),
            })
        };
        let fastest = modes.iter().filter(|mode| mode.rank == 1);
        Ok(Anchors(settings.targets.iter().zip(fastest).map(anchor).collect()))
    }

    /// The same problem on those grids. Its runs start from the anchors' modes, and leave theirs. One that is to `follow`
    /// them does not look for faster ones.
    pub fn anchored(&self, anchors: &Anchors, follow: bool) -> Result<Self, Problem> {
        let settings = self.eigenproblem()?;
        if settings.targets.len() != anchors.0.len() {
            let cause =
                format!("there are {} wavenumbers, and the first run had {}", settings.targets.len(), anchors.0.len());
            return Err(Problem::new("modes", cause, "keep their number"));
        }
        let settings = Settings { refine: Vec::new(), anchors: Some(anchors.clone()), follow, ..settings.clone() };
        Ok(Self { kind: Kind::Linear(settings), standard: None, ..self.clone() })
    }
}
