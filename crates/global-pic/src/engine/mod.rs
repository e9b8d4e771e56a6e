//! The markers and their field on one rank. Each file below adds one job to [`Engine`], and uses only those before it:
//! `state`, `fields`, `sorting`, `step`, `shells`, `colliding`, `storage`. `population` hides its precision.

mod colliding;
mod fields;
mod population;
mod sharing;
mod shells;
mod sorting;
mod state;
mod step;
mod storage;
mod trapped;

pub use population::{Population, new};
pub use state::{Engine, PHASES};
pub use step::Totals;
pub use storage::MarkerCounts;
