//! What a linear run keeps of each mode.

use crate::summary::{Markers, Residual};
use crate::{Section, Spectrum};
use numerics::Complex;
use run::summary::Mode;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Sample {
    pub time: f64,
    /// The potential on the outboard midplane or, for n = 0, the flow about each of its [crests](crate::Start::crests).
    pub signal: Vec<Complex>,
    pub energy: f64,
    pub work: Option<[f64; 3]>,
    /// The natural logarithm of what the perturbation has been divided by.
    pub scale: f64,
}

/// All that is kept of a mode.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Answer {
    pub mode: Mode,
    pub warning: Option<String>,
    pub markers: Option<Markers>,
    /// Each sample's time and ln |φ|, or a zonal flow over its first value.
    pub history: Vec<[f64; 2]>,
    #[serde(default)]
    pub residuals: Vec<Residual>,
    pub section: Section,
    #[serde(default)]
    pub spectrum: Spectrum,
    pub field_energy: f64,
    pub steps: u64,
    #[serde(default)]
    pub time: Option<f64>,
    /// Whether it stopped before its end.
    pub settled: bool,
}

impl Answer {
    /// With errors of at least `factor` times its difference from `other`.
    pub(super) fn widened(mut self, other: &Self, factor: f64) -> Self {
        let (mode, other) = (&mut self.mode, &other.mode);
        for (error, own, other) in [
            (&mut mode.growth_rate_error, mode.growth_rate, other.growth_rate),
            (&mut mode.frequency_error, mode.frequency, other.frequency),
        ] {
            if let (Some(error), Some(own), Some(other)) = (error, own, other) {
                *error = error.max(factor * (own - other).abs());
            }
        }
        self
    }
}
