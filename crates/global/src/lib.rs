//! What the global solvers share, so that they treat one plasma and report it alike.

mod background;
mod field;
mod keys;
pub mod linear;
mod polarisation;
mod section;
mod start;
pub mod torus;
pub mod transport;

pub use background::{Plasma, Tables};
pub use field::{Field, Shells, energy_imbalance};
pub use keys::{Keys, LARGEST_MODE, whole_numbers};
pub use polarisation::Ring;
pub use section::Section;
pub use start::Start;
