//! Gas discharges between two plates, and electron swarms: particles in one dimension with three velocities, and Monte
//! Carlo collisions. All quantities are in SI units unless they are named otherwise.

mod balance;
mod circuit;
mod collisions;
mod constants;
mod control;
mod course;
mod diagnostics;
mod dielectric;
mod engine;
mod field;
mod gas;
mod group;
mod model;
mod particles;
mod plan;
mod problem;
mod push;
mod refinement;
mod settings;
mod swarm;

pub mod summary;

pub use diagnostics::attached::{Diagnostic, Plasma, Reading};
pub use model::Process;
pub use problem::SOLVER;
pub use settings::{Setup, keys};

/// The name of this solver in case files and summaries.
pub const NAME: &str = "discharge";
