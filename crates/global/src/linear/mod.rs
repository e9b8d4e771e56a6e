//! Linear runs: each mode in turn, until its growth rate has settled.

mod answer;
mod control;
mod driver;
mod ladder;
mod pencil;
mod rates;
mod records;
mod trial;
mod verdict;

pub use control::Refinement;
pub use driver::Linear;
pub use ladder::{Ladder, Pass, QUIETING};
pub use trial::{Rules, Trial, View};
pub(crate) use verdict::{likely_time, longest_time};
