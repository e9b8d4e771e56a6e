//! Global δf gyrokinetics with markers: electrostatic, with one kinetic ion and adiabatic electrons.
//!
//! [`Setup::resolve`] turns case tables into a problem, and [`Setup::build`] into a simulation.
//! `markers/`, `orbit.rs`, `moments.rs` and `sources.rs` know nothing of the mesh, which is in `aligned/`.

mod aligned;
mod course;
mod engine;
mod limits;
mod markers;
mod model;
mod moments;
mod nonlinear;
mod orbit;
mod plan;
mod push;
mod settings;
mod sources;

pub mod checks;

pub use settings::{GlobalPicTable, Setup};

/// The name of this solver in case files and summaries.
pub const NAME: &str = "global-pic";
