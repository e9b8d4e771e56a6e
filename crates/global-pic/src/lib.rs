//! Global δf gyrokinetics with markers.
//!
//! [`Setup::resolve`] turns case tables into a problem, and [`Setup::build`] into a simulation.
//! The two meshes are in `aligned/` and `spline/`. The rest meets them through `scheme.rs`.

mod accelerator;
mod aligned;
mod charge;
mod course;
mod engine;
mod limits;
mod markers;
mod maxwellian;
mod model;
mod moments;
mod nonlinear;
mod plan;
mod problem;
mod scheme;
mod settings;
mod size;
mod sources;
mod spline;
mod stage;

pub mod checks;
pub mod summary;

pub use problem::SOLVER;
pub use settings::{GlobalPicTable, Setup};

/// The name of this solver in case files and summaries.
pub const NAME: &str = "global-pic";
