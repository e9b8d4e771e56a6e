//! Following eigenmodes from one plasma to the next, on the grids that a first run found.

use super::refinement::ORDER_DOUBT;
use crate::domain::Ranks;
use crate::eigen::growth_scale;
use crate::keys::Method;
use crate::model::Model;
use crate::operator::dissipation_factors;
use crate::setup::{FrozenGrid, FrozenGrids, Kind, LinearSettings, Resolution, Setup, Target};
use crate::terms::Dissipation;
use case::Refusal;
use numerics::Complex;
use parallel::Communicator;
use run::summary::{Mode, ModeStatus};
use std::sync::Mutex;

impl Setup {
    /// Refuses a problem that does not find eigenvalues.
    pub fn check_trackable(&self) -> Result<(), Refusal> {
        self.eigenproblem().map(drop)
    }

    pub(super) fn eigenproblem(&self) -> Result<&LinearSettings, Refusal> {
        match &self.kind {
            Kind::Linear(settings) if settings.method == Method::Eigenvalue => Ok(settings),
            _ => Err(Refusal::new(
                "flux_tube.method",
                "only eigenmodes can be followed",
                "use a linear run with the method \"eigenvalue\"",
            )),
        }
    }

    /// At the grids on which a run of this problem found these modes.
    pub fn frozen_grids(&self, modes: &[Mode]) -> Result<FrozenGrids, Refusal> {
        let settings = self.eigenproblem()?;
        let frozen = |(target, mode): (&Target, &Mode)| {
            let [poloidal_turns, parallel_points, velocity_points, magnetic_moment_points] =
                [0, 1, 2, 3].map(|axis| mode.resolution[axis]);
            let resolution = Resolution { poloidal_turns, parallel_points, velocity_points, magnetic_moment_points };
            let model =
                Model::new(&self.common, target.wavenumbers(), resolution, &Ranks::alone(&Communicator::single()));
            let parallel = model.dissipation.parallel * dissipation_factors(&model)[0];
            let rate = Complex::new(mode.growth_rate.unwrap_or(0.0), mode.frequency.unwrap_or(0.0));
            let extrapolation =
                mode.growth_rate_error.filter(|_| target.sharp_edge(&self.common)).unwrap_or(0.0) / ORDER_DOUBT;
            Mutex::new(FrozenGrid {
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
        Ok(FrozenGrids(settings.targets.iter().zip(fastest).map(frozen).collect()))
    }

    /// The same problem on those grids. Its runs start from the last run's modes, and leave theirs. One that is to `follow`
    /// them does not look for faster ones.
    pub fn on_frozen_grids(&self, frozen_grids: &FrozenGrids, follow: bool) -> Result<Self, Refusal> {
        let settings = self.eigenproblem()?;
        if settings.targets.len() != frozen_grids.0.len() {
            let cause = format!(
                "there are {} wavenumbers, and the first run had {}",
                settings.targets.len(),
                frozen_grids.0.len()
            );
            return Err(Refusal::new("modes", cause, "keep their number"));
        }
        let settings =
            LinearSettings { refine: Vec::new(), frozen_grids: Some(frozen_grids.clone()), follow, ..settings.clone() };
        Ok(Self { kind: Kind::Linear(settings), standard: None, ..self.clone() })
    }
}
