//! GACODE's input.gacode: blocks that each follow a `# name | unit` line.

mod profiles;
mod surfaces;

pub(crate) use profiles::heading;
pub use profiles::parse;
pub use surfaces::{Surfaces, surfaces};
