//! Gas discharges between two plates, and electron swarms: particles in one dimension with three velocities, and Monte
//! Carlo collisions. All quantities are in SI units unless they are named otherwise.

mod balance;
mod circuit;
mod control;
mod coulomb;
mod diagnostics;
mod dielectric;
mod engine;
mod field;
mod group;
pub mod keys;
mod model;
mod neutrality;
mod particles;
mod plan;
mod problem;
mod push;
mod refinement;
mod setup;
mod simulation;
mod swarm;

pub mod summary;

pub use diagnostics::attached::{Diagnostic, Plasma, Reading};
pub use gas::Process;
pub use problem::SOLVER;
pub use setup::Setup;

/// The name of this solver in case files and summaries.
pub const NAME: &str = "discharge";
