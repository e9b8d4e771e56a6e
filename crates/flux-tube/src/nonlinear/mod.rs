//! Nonlinear runs: from noise through saturation to fluxes with error bars.

mod adaptation;
mod cadence;
mod eddies;
mod edges;
mod film;
mod history;
mod records;
mod simulation;
mod survey;
mod transfer;
mod turbulence;

pub use transfer::Turbulence;
pub use turbulence::{Nonlinear, fill_with_noise};
