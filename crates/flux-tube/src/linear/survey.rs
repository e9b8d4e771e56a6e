//! Where a search must look for modes, and how slow a mode it may then have missed.
//!
//! With a real pole σ, each step of Arnoldi's process lets a mode gain 2γσ/(σ² + ω²) e-foldings on the stable ones.
//! One pole thus serves only frequencies near σ. The bulk of the plasma sets the first. Fast ions may drive modes a
//! hundred times faster than that, and then get poles of their own.

use crate::setup::{Common, Target};

/// A survey goes on until a faster mode than those found would have gained this many e-foldings.
const GAIN: f64 = 3.0;
/// The ratio of the highest frequency that a pole covers to the pole. Poles are up to its square apart.
const REACH: f64 = 2.65;
/// Fast ions get no pole of their own unless it would be this many times the first.
const DISTINCT: f64 = 1.5;

#[derive(Clone, Copy, Debug)]
pub struct Survey {
    pub pole: f64,
    /// The highest frequency that it must cover.
    bandwidth: f64,
}

impl Survey {
    /// Lowest first.
    pub fn all(common: &Common, target: &Target) -> Vec<Self> {
        let transit = target.transit_rate(common);
        let [bulk, top] = [target.bulk_drive_rate(common), target.drive_rate(common)]
            .map(|drive| Self { pole: 0.3 * drive + 0.5 * transit, bandwidth: 0.8 * drive + transit });
        let ratio = top.pole / bulk.pole;
        if ratio < DISTINCT {
            return vec![top];
        }
        let count = (0.5 * ratio.ln() / REACH.ln()).ceil();
        let poles = (1..=count as u32).map(|place| bulk.pole * ratio.powf(f64::from(place) / count));
        std::iter::once(bulk).chain(poles.map(|pole| Self { pole, bandwidth: REACH * pole })).collect()
    }

    /// A mode within its frequencies that grows faster than this has shown after so many steps.
    pub fn bound(&self, steps: usize) -> f64 {
        GAIN * (self.pole.powi(2) + self.bandwidth.powi(2)) / (2.0 * self.pole * steps as f64)
    }
}
