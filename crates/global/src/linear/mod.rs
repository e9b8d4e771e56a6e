//! Linear runs: each mode in turn, until its growth rate has settled.

mod answer;
mod control;
mod driver;
mod records;
mod trial;
mod verdict;

pub use control::Refinement;
pub use driver::Linear;
pub use trial::{Rules, Trial, View};
pub(crate) use verdict::{likely_time, longest_time};
