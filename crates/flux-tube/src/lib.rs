//! The delta-f gyrokinetic flux tube: electromagnetic and collisional, with any number of species.
//!
//! [`Setup::resolve`] turns case tables into a problem, and [`Setup::build`] into a simulation. The equation is in
//! `terms.rs`. Each group of modules below uses only those before it.

// The case's keys, and the physics.
mod estimates;
mod keys;
mod scattering;
mod terms;

// Defaults and costs.
pub mod setup;

// The grid, and the terms on it.
pub mod domain;
mod grid;
pub mod model;
mod operator;
mod pitch;

// Time steps, and eigenvalues from the same kernels.
mod backend;
pub mod eigen;
mod guard;
mod implicit;
mod step;

// Runs: what they measure, and when they have their answer.
pub mod checks;
mod linear;
mod nonlinear;
mod probe;
mod quasilinear;
pub mod summary;

// The choice of ranks, and the start of a run.
mod convergence;
mod plan;
mod problem;

pub use keys::{FluxTubeTable, Tables};
pub use linear::Sensitivity;
pub use operator::FIELDS;
pub use problem::{EigenmodeStart, SOLVER};
pub use setup::{AXES, Decomposition, FrozenGrids, Setup};

/// The name of this solver in case files and summaries.
pub const NAME: &str = "flux-tube";
