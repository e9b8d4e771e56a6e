//! Physical constants in SI units (CODATA 2018).

pub const CHARGE: f64 = 1.602_176_634e-19;
pub const ELECTRON_MASS: f64 = 9.109_383_701_5e-31;
pub const DALTON: f64 = 1.660_539_066_6e-27;
pub const BOLTZMANN: f64 = 1.380_649e-23;
pub const PERMITTIVITY: f64 = 8.854_187_812_8e-12;
/// The unit of E/N, in V m².
pub const TOWNSEND: f64 = 1e-21;
