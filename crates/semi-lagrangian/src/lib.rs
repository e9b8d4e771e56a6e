//! Global full-f gyrokinetics on a grid: electrostatic, in a tokamak or a screw pinch, with adiabatic passing electrons.
//!
//! [`Setup::resolve`] turns case tables into a problem, and [`Setup::build`] into a simulation. What is stored is f less
//! its equilibrium, which need not be small.

// The case's keys, and the problem that they describe.
mod grid;
mod keys;
mod layout;
mod model;
mod setup;

// The terms of the equations.
mod advection;
mod balance;
mod collisions;
mod equilibrium;
mod field;
mod motion;
mod sources;
mod tables;

// The time step, and its cost.
mod engine;
mod plan;
mod stepper;

// Diagnostics, and the way in.
pub mod checks;
mod means;
mod nonlinear;
mod problem;
pub mod summary;

pub use keys::SemiLagrangianTable;
pub use problem::SOLVER;
pub use setup::Setup;

/// The name of this solver in case files and summaries.
pub const NAME: &str = "semi-lagrangian";
