//! Fluxes from a few linear waves, by a rule that is fitted to nonlinear runs.

mod range;
mod rule;
mod simulation;
mod spectrum;

pub use simulation::Estimate;
pub use spectrum::Spectrum;
