//! Nonlinear runs: from noise through saturation to fluxes with error bars.

mod cadence;
mod eddies;
mod history;
mod records;
mod simulation;
mod turbulence;

pub use turbulence::{Nonlinear, fill_with_noise};
