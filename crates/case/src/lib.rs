//! Case files: TOML with `--set` overrides, and errors that point at their source.

mod document;
mod problem;
pub mod typed;
mod values;

pub use document::{Document, MAX_BYTES};
pub use problem::{InputError, Refusal};
pub use values::{OneOrMany, forbid, require, rounded, within};
