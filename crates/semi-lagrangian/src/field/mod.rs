//! From the density to the potential, by the equation of [`global::Ring`], and from that to each μ's forces.
//!
//! Its polarisation is taken as K (v/B²), with the measure's change along r shared evenly between the two sides of K. That is
//! symmetric in the grid's measure, as the true operator is, and so the field has an energy.
//!
//! A rank holds each field on its own rings, in f64. The ranks share out the equations of the toroidal harmonics.

mod elliptic;
mod filter;
mod forces;
mod gyration;
mod solver;
mod spectral;
mod trapped;

pub use solver::Solver;
pub use trapped::Trapped;
