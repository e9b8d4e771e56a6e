//! What is known so far of one wavenumber, which checkpoints keep.

use super::refinement::Trial;
use super::structure::Details;
use crate::step::Phases;
use serde::{Deserialize, Serialize};

/// The solves that were made only for the check.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Evidence {
    pub probes: Vec<Trial>,
    pub standard: Vec<Trial>,
    /// Whether one of them failed.
    pub failed: bool,
}

/// What a solve is for: the answer, or one of the two parts of its [check](super::check).
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    #[default]
    Answer,
    Probe,
    Standard,
}

/// What is settled about one wavenumber.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Record {
    pub trials: Vec<Trial>,
    /// `[trial][rank]`.
    pub details: Vec<Vec<Details>>,
    pub steps: Vec<u64>,
    /// The first trial that stopped for want of time.
    pub cut_short: Option<usize>,
    /// The limits that the trials had: the end, and the number of steps.
    pub limits: (f64, u64),
    pub phases: Phases,
    pub failed: bool,
    /// Whether time steps met a mode that the grid does not resolve, so that eigenvalues must look beneath it.
    #[serde(default)]
    pub beneath: bool,
    #[serde(default)]
    pub evidence: Evidence,
    /// That of the solve in progress.
    #[serde(default)]
    pub stage: Stage,
}

impl Record {
    /// Forgets the trials from this one on.
    pub fn take_back(&mut self, first: usize) {
        self.trials.truncate(first);
        self.details.truncate(first);
        self.steps.truncate(first);
        (self.cut_short, self.evidence, self.stage) = Default::default();
    }
}
