//! The delta-f gyrokinetic flux tube: electromagnetic and collisional, with any number of species.
//!
//! [`Setup::resolve`] turns case tables into a problem, and [`Setup::build`] into a simulation.
//! The equations are in `tube/`; `linear/` and `nonlinear/` decide when a run has its answer.

mod convergence;
mod cost;
mod domain;
mod grid;
mod guard;
mod length;
mod linear;
mod nonlinear;
mod plan;
mod problem;
mod settings;
mod tube;

pub mod checks;
pub mod summary;

pub use domain::{AXES, Decomposition};
pub use linear::{Anchors, Sensitivity};
pub use problem::{EigenmodeStart, SOLVER};
pub use settings::{FluxTubeTable, Setup, Tables};
pub use tube::FIELDS;

/// The name of this solver in case files and summaries.
pub const NAME: &str = "flux-tube";
