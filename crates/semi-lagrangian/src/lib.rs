//! Global full-f gyrokinetics on a grid: electrostatic, with one kinetic ion and adiabatic electrons.
//!
//! [`Setup::resolve`] turns case tables into a problem, and [`Setup::build`] into a simulation. What is stored is f less
//! its equilibrium, which need not be small.

mod advection;
mod budget;
mod collisions;
mod course;
mod engine;
mod equilibrium;
mod field;
mod grid;
mod layout;
mod limits;
mod model;
mod motion;
mod nonlinear;
mod plan;
mod problem;
mod settings;
mod sources;
mod tables;
mod walls;

pub mod checks;
pub mod summary;

pub use problem::SOLVER;
pub use settings::{SemiLagrangianTable, Setup};

/// The name of this solver in case files and summaries.
pub const NAME: &str = "semi-lagrangian";
