//! Profile files: the `[profiles]` table, the files' species, and where their points lie in the geometry.

mod measured;
mod mixture;
mod placement;
mod table;

pub(crate) use measured::{Fitted, ion_names, value_at};
pub use measured::{KILOELECTRONVOLT, Measured, is_fast, measure};
pub(crate) use mixture::{lumped, neutralise, scarce};
pub(crate) use placement::Placement;
pub use table::{Impurity, ProfilesTable};
pub(crate) use table::{differs, take_scale};
