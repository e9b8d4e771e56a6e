//! The one run driver, and all that a run stores: records, the summary and checkpoints.

pub mod checkpoint;
mod clock;
mod dimensions;
mod driver;
mod folder;
pub mod plan;
mod progress;
pub mod records;
pub mod resources;
mod settings;
mod signature;
mod store;
pub mod summary;
mod watch;

pub use clock::{Clock, Schedule, Tick};
pub use dimensions::{Dimensions, Setting};
pub use driver::{Controls, Ending, Failure, Note, Outcome, Progress, Simulation, drive, results};
pub use folder::{
    CASE_FILE, Existing, Folder, FolderError, POINT_FILE, RESULTS_FILE, STALLS_FILE, STUDY_FILE, SUMMARY_FILE,
    check_unlinked, checkpoints,
};
pub use plan::{Load, Plan, Resources};
pub use progress::Console;
pub use settings::{OutputTable, ParallelTable, Precision, TimeTable};
pub use store::{Store, stored_case};
pub use watch::{Abandoned, GRACE, Watch};
