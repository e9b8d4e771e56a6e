//! What a solver implements, the one time loop, and all that a run stores: records, the summary and checkpoints.
//!
//! A solver turns a case into a [`Problem`], which builds a [`Simulation`], which [`drive`] takes to an [`Outcome`].

pub mod checkpoint;
mod clock;
mod dimensions;
mod driver;
mod error;
mod folder;
mod keys;
mod names;
pub mod plan;
mod problem;
mod progress;
pub mod records;
pub mod refinement;
pub mod resources;
mod sections;
mod settings;
mod signature;
mod simulation;
mod store;
pub mod summary;
mod watch;

pub use clock::{Clock, Schedule, Tick};
pub use dimensions::{Dimensions, Setting};
pub use driver::{Controls, Ending, drive, results};
pub use error::Error;
pub use folder::{Existing, Folder, FolderError, check_unlinked};
pub use keys::{Change, Key, Resolved};
pub use names::{CASE_FILE, POINT_FILE, RESULTS_FILE, STALLS_FILE, STUDY_FILE, SUMMARY_FILE, checkpoints};
pub use plan::{Load, Plan, Resources};
pub use problem::{Effect, Method, Problem, Solver, WarmStart};
pub use progress::Console;
pub use sections::{Section, Sections};
pub use settings::{OutputTable, ParallelTable, Precision, TimeTable};
pub use simulation::{Failure, Note, Outcome, Progress, Simulation};
pub use store::{Store, newest_checkpoint, restore, stored_case};
pub use watch::{Abandoned, GRACE, Watch};
