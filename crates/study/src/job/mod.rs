//! One run of one case, in threads of its own.

mod kept;
mod running;
mod setup;
mod stalls;
mod warm;

pub use kept::planned_files;
pub use setup::Job;
