//! GACODE's input.gacode: blocks that each follow a `# name | unit` line.

mod profiles;
mod surfaces;
mod writing;

pub(crate) use profiles::heading;
pub use profiles::parse;
pub use surfaces::{Surfaces, surfaces};
pub use writing::{Block, rewrite};
