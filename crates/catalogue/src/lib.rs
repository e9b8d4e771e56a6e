//! The list of solvers, and a whole case: its text, its tables, and the problem that one of the solvers makes of it.
//!
//! A new solver gets its table of keys in `tables.rs`, and its entry in `solvers.rs`.

mod case_file;
mod discharges;
mod drift_kinetics;
pub mod examples;
pub mod migration;
mod resume;
pub mod schema;
mod solvers;
mod spelling;
mod tables;

pub use case_file::{Case, Source, assignment};
pub use resume::Difference;
pub use solvers::{Entry, SOLVERS, layout};
pub use spelling::from_home;
