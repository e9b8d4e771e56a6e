//! Jobs that reach their time limit before the solver has come to a state that a checkpoint can hold. A script that
//! resubmits them would do so for ever, so each says why, and after a few the next is refused.

use super::Job;
use run::{Error, Folder, FolderError, STALLS_FILE};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::time::Instant;

/// The jobs in a row that may gain nothing.
const MOST: u32 = 3;

pub const WARNING: &str = "this job gained nothing, since the set-up, a step or an eigenvalue search outlasted it and \
    starts again on --resume: give the next a longer --max-wall-time or more threads";

#[derive(Deserialize, Serialize)]
pub struct Stalls {
    jobs: u32,
    /// The most time and cores that one of them had.
    seconds: f64,
    cores: usize,
}

impl Stalls {
    /// The earlier jobs that had as much as this one has, if it has a limit.
    pub fn before(job: &Job, folder: &Path) -> Option<Self> {
        let seconds = job.deadline?.saturating_duration_since(Instant::now()).as_secs_f64();
        let cores = job.threads * job.world.communicator.ranks();
        let text = std::fs::read(folder.join(STALLS_FILE)).unwrap_or_default();
        let earlier = serde_json::from_slice::<Self>(&text).ok();
        let no_better = |earlier: &Self| seconds <= 1.1 * earlier.seconds + 0.5 && cores <= earlier.cores;
        Some(earlier.filter(no_better).unwrap_or(Self { jobs: 0, seconds, cores }))
    }

    pub fn check(&self) -> Result<(), Error> {
        if self.jobs < MOST {
            return Ok(());
        }
        Err(Error::Refused(format!(
            "{} jobs in a row have gained nothing, since the set-up, a step or an eigenvalue search takes longer than \
             their {:.0} s\n  help: give a longer --max-wall-time, or more threads or ranks",
            self.jobs, self.seconds
        )))
    }

    /// Counts this job among them.
    pub fn record(&self, folder: &mut Folder) -> Result<(), FolderError> {
        folder.write(STALLS_FILE, |out| Ok(serde_json::to_writer(out, &Self { jobs: self.jobs + 1, ..*self })?))
    }
}
