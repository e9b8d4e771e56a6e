//! What all wavenumbers of a linear run share: its settings, and the limits on their grids.

use super::progress::{Record, Stage};
use super::refinement::{Convergence, LENGTH_SHARE, Refinement, Trial};
use crate::domain::Ranks;
use crate::keys::Method;
use crate::model::Model;
use crate::setup::{Common, Doubt, LinearSettings, Resolution, Size, Standard, Target};
use parallel::Communicator;
use std::sync::Arc;

/// Refinement to 1% stops before a grid that would take one core this many seconds, by the cost model.
/// A tighter tolerance allows more in proportion.
const LONGEST_REFINED: f64 = 120.0;

pub struct Context {
    pub common: Common,
    pub settings: LinearSettings,
    pub all: Communicator,
    /// What the solves may use.
    memory: u64,
    /// The keys to check, and the numerics to check them against. A run on frozen grids has none.
    doubts: Option<Arc<Standard>>,
    pub standard: Option<Box<Context>>,
}

impl Context {
    pub fn new(
        common: Common,
        settings: LinearSettings,
        doubts: Option<Arc<Standard>>,
        all: Communicator,
        memory: u64,
    ) -> Self {
        let memory = memory.saturating_sub(settings.kept_bytes(&common) as u64);
        let context = |common: Common, settings: LinearSettings| Context {
            common,
            settings,
            all: all.clone(),
            memory,
            doubts: None,
            standard: None,
        };
        let standard = doubts.as_ref().map(|own| context(own.common.clone(), own.settings.clone()).into());
        Self { doubts, standard, ..context(common, settings) }
    }

    /// That by which the answer is being sought.
    pub fn method(&self, record: &Record) -> Method {
        if record.beneath { Method::Eigenvalue } else { self.settings.method }
    }

    /// That in which a solve of this stage is made.
    pub fn of(&self, stage: Stage) -> &Self {
        self.standard.as_deref().filter(|_| stage == Stage::Standard).unwrap_or(self)
    }

    pub fn doubts(&self, target: &Target) -> Vec<Doubt> {
        self.doubts.as_ref().map(|standard| standard.doubts(&self.settings, target)).unwrap_or_default()
    }

    /// Whether there is the memory for each thread to solve on such a grid.
    pub fn fits(&self, target: &Target, resolution: Resolution, method: Method) -> bool {
        let at_once = rayon::current_num_threads().min(self.settings.targets.len().div_ceil(self.all.ranks()));
        1.25 * Size::of_mode(&self.common, target, resolution).mode_bytes(method) * at_once as f64 <= self.memory as f64
    }

    /// Whether a run by time steps may turn to eigenvalues for this wavenumber.
    pub fn allows_eigenvalues(&self, target: &Target) -> bool {
        Method::obstacle(&self.common, std::slice::from_ref(target)).is_none()
            && self.fits(target, self.settings.first_resolution(&self.common, target), Method::Eigenvalue)
    }

    /// Passing electrons carry a mode's influence far beyond its potential.
    pub fn negligible_edge(&self) -> f64 {
        if self.common.plasma.adiabatic.is_some() { 0.02 } else { 1e-4 }
    }

    pub fn convergence(&self, target: &Target, record: &Record) -> Convergence {
        self.convergence_to(target, &record.trials, self.method(record), self.settings.tolerance)
    }

    /// With grids that are to agree to this tolerance.
    pub fn convergence_to(&self, target: &Target, trials: &[Trial], method: Method, tolerance: f64) -> Convergence {
        let (common, settings) = (&self.common, &self.settings);
        let affordable = |resolution: Resolution| {
            let seconds = settings.seconds(common, target, resolution, method);
            (trials.len() < 2 || seconds * tolerance <= 0.01 * LONGEST_REFINED) && self.fits(target, resolution, method)
        };
        let refinement = Refinement {
            scheme: common.scheme(),
            first: settings.first_resolution(common, target),
            axes: &settings.refine,
            tolerance,
            length_tolerance: LENGTH_SHARE * settings.tolerance,
            negligible_edge: self.negligible_edge(),
            sharp_edge: target.sharp_edge(common),
            affordable: &affordable,
        };
        refinement.convergence(trials)
    }

    pub fn model(&self, target: &Target, resolution: Resolution) -> Model {
        match &self.settings.frozen_grids {
            Some(frozen_grids) => Model::frozen(&self.common, target, &frozen_grids.of(target), &self.all),
            None => Model::new(&self.common, target.wavenumbers(), resolution, &Ranks::alone(&self.all)),
        }
    }

    pub fn limits(&self, target: &Target) -> (f64, u64) {
        (self.settings.limit(&self.common, target), self.common.time.steps.unwrap_or(0))
    }
}
