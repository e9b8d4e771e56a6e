//! A mode's growth rate and frequency on one grid, and how far two grids differ.

use crate::eigen::growth_scale;
use numerics::Complex;
use run::summary::ModeStatus;
use serde::{Deserialize, Serialize};

/// What one grid says of a mode. Frequencies are positive in the ion diamagnetic direction.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Measurement {
    pub status: ModeStatus,
    pub growth_rate: Option<f64>,
    pub frequency: Option<f64>,
    pub zonal_residual: Option<f64>,
    /// ‖Lg − λg‖/‖λg‖ of an eigenvector.
    pub residual: Option<f64>,
    /// The frequency of a wave that nothing drives is its answer, so grids must agree on it.
    pub free_wave: bool,
    /// |φ| near the ends of an open tube, relative to its peak.
    pub edge: f64,
    /// If it is stable, the growth rate above which a mode would have shown.
    pub bound: Option<f64>,
    /// Whether all that was seen to grow is a mode that the grid does not resolve.
    pub unresolved: bool,
}

/// The larger of the relative differences in growth rate and in frequency.
pub fn distance(a: Complex, b: Complex) -> f64 {
    ((a.re - b.re).abs() / growth_scale(b)).max((a.im - b.im).abs() / b.im.abs().max(0.3 * b.norm()))
}

impl Measurement {
    fn rate(&self) -> Option<Complex> {
        Some(Complex::new(self.growth_rate?, -self.frequency.unwrap_or(0.0)))
    }

    /// Whether it is a zonal flow or a free wave, whose figures are the answer though nothing grows.
    pub fn measures_a_wave(&self) -> bool {
        self.free_wave || self.zonal_residual.is_some()
    }

    /// Whether it grows, and its tube's ends hold more than this part of its peak.
    pub fn reaches_ends(&self, negligible: f64) -> bool {
        self.status == ModeStatus::Converged && self.edge > negligible
    }

    /// The least tolerance at which the two agree.
    pub fn distance(&self, finer: &Self) -> f64 {
        let frequencies = self.frequency.zip(finer.frequency);
        if let Some((a, b)) = self.zonal_residual.zip(finer.zonal_residual) {
            return (0.5 * (a - b).abs() / b.abs().max(0.01)).max(frequencies.map_or(0.0, |(a, b)| (a - b).abs() / b));
        }
        match (self.status, finer.status) {
            (ModeStatus::Stable, ModeStatus::Stable) if self.free_wave == finer.free_wave => {
                let least = 1e-3 * self.rate().unwrap_or_default().norm();
                frequencies.filter(|_| self.free_wave).map_or(0.0, |(a, b)| 4.0 * (a - b).abs() / b.abs().max(least))
            }
            (ModeStatus::Converged, ModeStatus::Converged) => {
                self.rate().zip(finer.rate()).map_or(f64::INFINITY, |(a, b)| distance(a, b))
            }
            _ => f64::INFINITY,
        }
    }

    pub fn agrees(&self, finer: &Self, tolerance: f64) -> bool {
        self.distance(finer) <= tolerance
    }
}
