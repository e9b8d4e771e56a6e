//! Linear runs. Each wavenumber is a problem of its own, with its own grids, step and end. Ranks take
//! the wavenumbers in turn.

mod answer;
mod check;
mod context;
mod guesses;
mod history;
mod label;
mod measurement;
mod mode;
mod parity;
mod progress;
mod purity;
mod records;
mod refinement;
mod roughness;
mod search;
mod sensitivity;
mod simulation;
mod solve;
mod spectrum;
mod structure;
mod survey;
mod tracking;

pub use sensitivity::Sensitivity;
pub use simulation::Linear;
