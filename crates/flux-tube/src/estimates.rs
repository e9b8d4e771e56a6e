//! Estimates from above of the frequencies of the [`terms`], for choosing steps and foreseeing costs.

use crate::terms::{self, Particle};
use equations::gyration::pade_polarisation;
use plasma::{Composition, Physics, Species};

/// P + λ_D² k⊥² + the adiabatic response. The polarisation P is Padé's, which is within 7% of the exact one.
pub fn screening(plasma: &Composition, physics: &Physics, wavenumber_squared: f64, field_strength: f64) -> f64 {
    let polarisation =
        |s: &Species| s.screening() * pade_polarisation(wavenumber_squared * (s.gyroradius() / field_strength).powi(2));
    plasma.kinetic.iter().map(polarisation).sum::<f64>()
        + physics.debye_length.powi(2) * wavenumber_squared
        + plasma.adiabatic_response()
}

/// The speed along the field of the cold plasma's wave at this k⊥²:
///
/// ```text
/// c² = S / [(P + λ_D² k⊥² + adiabatic response)(1 + βS/2k⊥²)],     S = Σ Z²n/m
/// ```
///
/// It is the sound wave with adiabatic electrons, and otherwise the shear Alfvén wave, which at β = 0
/// becomes the ω_H mode.
pub fn wave_speed(plasma: &Composition, physics: &Physics, wavenumber_squared: f64, field_strength: f64) -> f64 {
    let inertia: f64 = plasma.kinetic.iter().map(|s| s.screening() * s.thermal_speed().powi(2)).sum();
    let screening = screening(plasma, physics, wavenumber_squared, field_strength);
    (inertia / screening / (1.0 + 0.5 * physics.beta * inertia / wavenumber_squared)).sqrt()
}

/// The drifts of the particles of one μ, at any v∥ up to some speed.
pub struct DriftBound {
    /// The drift at v∥ = 0.
    at_rest: [f64; 2],
    /// What that speed adds to it, in each direction along the field.
    added: [[f64; 2]; 2],
}

/// |ω_d| is at most their sum.
pub struct DriftFrequencies {
    /// That at v∥ = 0.
    pub at_rest: f64,
    /// The most that v∥ adds.
    pub from_velocity: f64,
}

impl DriftBound {
    pub fn new(particle: Particle, speed: f64) -> Self {
        let [at_rest, forward, backward] = [0.0, speed, -speed].map(|v| terms::drift(particle.with_velocity(v)));
        Self { at_rest, added: [forward, backward].map(|[x, y]| [x - at_rest[0], y - at_rest[1]]) }
    }

    /// Those of the modes with this ky whose kx is within `spread` of this one.
    pub fn frequencies(&self, kx: f64, spread: f64, ky: f64) -> DriftFrequencies {
        let size = |[x, y]: [f64; 2]| (x * kx + y * ky).abs() + x.abs() * spread;
        DriftFrequencies { at_rest: size(self.at_rest), from_velocity: size(self.added[0]).max(size(self.added[1])) }
    }
}
