//! Telling a mode from an artefact of the grid along the field.
//!
//! Centred differences give a sawtooth no gradient, so the grid has false modes that change sign at every point. They
//! converge under refinement as true ones do, and only their shape gives them away.

use numerics::Complex;
use serde::{Deserialize, Serialize};

/// A mode that is rougher than a wave of four points is not resolved.
const UNRESOLVED: f64 = 0.25;
/// A spike on one point has 3/8, so a mode beyond this is a sawtooth, and no narrow mode that a finer grid would resolve.
const SAWTOOTH: f64 = 0.5;

/// ‖δ²φ‖²/16‖φ‖² of a potential along the line. It is sin⁴(kΔθ/2) for a wave, and so 1 for a sawtooth.
fn roughness(potential: &[Complex]) -> f64 {
    let curvature: f64 = potential.windows(3).map(|near| (near[0] - 2.0 * near[1] + near[2]).norm_sqr()).sum();
    curvature / (16.0 * potential.iter().map(Complex::norm_sqr).sum::<f64>())
}

/// A growing mode that its grid does not resolve.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Unresolved {
    /// γ − iω.
    pub rate: Complex,
    roughness: f64,
}

impl Unresolved {
    /// There is none if the mode with this potential is resolved.
    pub fn new(rate: Complex, potential: &[Complex]) -> Option<Self> {
        Some(Self { rate, roughness: roughness(potential) }).filter(|mode| mode.roughness > UNRESOLVED)
    }

    /// Whether it could be a true mode that is too narrow for the grid. That gets smoother on a finer grid, where a
    /// false one gets rougher.
    pub fn may_be_true(&self) -> bool {
        self.roughness < SAWTOOTH
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sawtooth_is_false_and_a_spike_may_be_true() {
        let mode = |width: f64, sign: f64| {
            let values = (-30..30).map(|n| Complex::from(sign.powi(n) * (-(f64::from(n) / width).powi(2)).exp()));
            Unresolved::new(Complex::ONE, &values.collect::<Vec<_>>()).map(|mode| mode.may_be_true())
        };
        assert_eq!([mode(1.5, 1.0), mode(0.3, 1.0), mode(1.5, -1.0)], [None, Some(true), Some(false)]);
    }
}
