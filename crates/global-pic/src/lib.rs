//! Global δf gyrokinetics with markers.
//!
//! [`Setup::resolve`] turns case tables into a problem, and [`Setup::build`] into a simulation.
//! The two meshes are in `aligned/` and `spline/`. The rest meets them through `scheme.rs`.

// The case's keys, and the problem that they describe.
mod keys;
mod model;

// The markers, and where their charge goes.
mod boundary;
mod charge;
mod collisions;
mod dynamics;
mod markers;
mod maxwellian;
mod moments;
mod patches;
mod ranks;
mod sources;
mod stage;

// The meshes, with their orbits and field equations.
mod aligned;
mod scheme;
mod spline;

// Defaults and costs, which need the meshes' sizes.
mod deposition;
mod plan;
mod setup;
mod size;

// The time step.
mod accelerator;
mod engine;
mod stepper;

// Diagnostics, and the way in.
pub mod checks;
mod nonlinear;
mod problem;
pub mod summary;

pub use keys::GlobalPicTable;
pub use problem::SOLVER;
pub use setup::Setup;

/// The name of this solver in case files and summaries.
pub const NAME: &str = "global-pic";
