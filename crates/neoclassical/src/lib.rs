//! Neoclassical transport on one flux surface of a tokamak or a stellarator, by local drift kinetics with the whole
//! linearised Fokker–Planck operator. docs/neoclassical.md gives the theory.
//!
//! [`transport`] is the plain way in: a [`Model`] goes in, and fluxes with their errors come out.
//!
//! Read the files in this order:
//!
//! 1. the discretisation: `speeds`, `collisions`, `modes`, `basis`, `elimination`, `equation`;
//! 2. what a surface has of its own: `grid`, `monoenergetic`, `ripple`;
//! 3. a plasma's transport: `model`, `sample`, `ambipolar`, `transport`;
//! 4. a run: `keys`, `setup`, `summary`, `outcome`, `simulation`, `problem`.

mod ambipolar;
mod basis;
#[cfg(test)]
mod checks;
mod collisions;
mod elimination;
mod equation;
mod grid;
mod keys;
mod model;
mod modes;
pub mod monoenergetic;
mod outcome;
mod problem;
mod ripple;
mod sample;
mod setup;
mod simulation;
mod speeds;
pub mod summary;
mod transport;

pub use grid::{Accuracy, Grid};
pub use keys::NeoclassicalTable;
pub use model::Model;
pub use problem::SOLVER;
pub use ripple::effective_ripple;
pub use setup::{Setup, Tables};
pub use transport::{Field, Settings, SpeciesTransport, State, Transport, transport};

pub const NAME: &str = "neoclassical";
