//! The reference values in SI units, and the collision rates that follow from them.

use crate::equilibrium::MU_0;
use std::f64::consts::{PI, SQRT_2};

const CHARGE: f64 = 1.602_176_634e-19;
pub const DEUTERON_MASS: f64 = 3.343_583_8e-27;
const PERMITTIVITY: f64 = 8.854_187_8e-12;

/// The reference values in SI units, with the temperature in joules.
#[derive(Clone, Copy, Debug)]
pub struct References {
    pub length: f64,
    pub field: f64,
    pub density: f64,
    pub temperature: f64,
}

impl References {
    pub fn speed(&self) -> f64 {
        (self.temperature / DEUTERON_MASS).sqrt()
    }

    pub fn gyroradius(&self) -> f64 {
        DEUTERON_MASS * self.speed() / (CHARGE * self.field)
    }

    pub fn beta(&self) -> f64 {
        2.0 * MU_0 * self.density * self.temperature / self.field.powi(2)
    }
}

/// ν_aa/(Z⁴ ln Λ) in 1/s, for a density in m⁻³, a mass in kg and a temperature in joules.
pub fn collision_rate(density: f64, mass: f64, temperature: f64) -> f64 {
    SQRT_2 * PI * density * (CHARGE * CHARGE / (4.0 * PI * PERMITTIVITY)).powi(2)
        / (mass.sqrt() * temperature.powf(1.5))
}

/// ln Λ of the electrons, by the NRL formulary's rule for more than 10 eV.
pub fn coulomb_logarithm(density: f64, temperature: f64) -> f64 {
    24.0 - ((1e-6 * density).sqrt() * CHARGE / temperature).ln()
}
