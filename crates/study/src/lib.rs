//! A [`Job`] takes a case to its outcome. A [`Study`] shares many jobs out among ranks and threads, each in a folder of its
//! own, and scans, convergence studies, comparisons, surveys and predictions are made of that.
//!
//! Only the last two name a solver, and nothing here knows of the command line.

pub mod accelerator;
mod attempt;
pub mod compare;
pub mod converge;
mod job;
mod points;
pub mod predict;
pub mod scan;
mod sharing;
pub mod stopping;
mod stored;
pub mod survey;

pub use attempt::{Attempt, finished};
pub use job::{Job, planned_files};
pub use sharing::{Conclusion, Study, Worker};
pub use stored::Stored;
