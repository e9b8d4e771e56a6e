//! The neutral gas of a discharge: its cross sections, and what a collision with it does to a particle. It knows no grids
//! or circuits. All quantities are in SI units unless they are named otherwise.

mod bins;
mod built_in;
mod chemistry;
mod collider;
pub mod constants;
mod cross_section;
pub mod directions;
mod keys;
mod mixture;
pub mod molecules;
mod selection;
mod tabulated;
mod target;

pub use chemistry::{Chemistry, Process, Reaction, Species};
pub use collider::Collider;
pub use cross_section::{CrossSection, Effect};
pub use directions::square;
pub use keys::GasTable;
pub use mixture::{Gas, Mixture};
pub use target::{Channel, Collision, ELECTRON, Rates, Scattering, Target};
