//! From the density to the potential, by the equation of [`global::Ring`], and from that to each μ's forces.
//!
//! Every rank holds the whole of each field, in f64.

mod elliptic;
mod forces;
mod gyration;
mod solver;
mod spectral;

pub use solver::Solver;
