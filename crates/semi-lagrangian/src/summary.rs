//! This solver's part of the summary.

use run::Section;
use serde::{Deserialize, Serialize};

pub const BUDGET: Section<Budget> = Section::named("budget");

/// How well a full-f run has kept its invariants.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Budget {
    /// The largest relative change of the number of ions.
    pub mass: f64,
    /// The largest error of the total energy, over the most that the field, the sources or the buffers exchanged.
    pub energy: f64,
    /// At the end: the relative change of ∫ f², and the change of −∫ f ln f for each ion.
    pub l2: f64,
    pub entropy: f64,
    /// The largest error of the total canonical toroidal momentum, over the most that the flows, sources and buffers exchanged.
    pub momentum: Option<f64>,
    /// The largest errors of the balances within any radius.
    pub radial: Option<Balances>,
    /// The most that had to be given back within any radius, outside the buffers. It is the error of the interpolation.
    pub corrected: Option<Balances>,
    /// With a heat source: whether the profile has stopped changing.
    pub steady: Option<bool>,
}

/// Each is over the largest term of its balance.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Balances {
    pub particles: f64,
    pub momentum: f64,
    pub energy: f64,
}
