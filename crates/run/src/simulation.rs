//! A solver at work: what the time loop asks of it, and what it gives back.

use crate::checkpoint::{Checkpoint, Snapshot};
use crate::records::Records;
use crate::summary::Summary;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::io;

/// Something to tell the user.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Note {
    Information(String),
    Warning(String),
}

/// Why a simulation cannot go on: when it happened, and the likely cause.
#[derive(Clone, Debug, Deserialize, Serialize, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);

pub struct Progress {
    /// The part of the work that is done, from 0 to 1.
    pub fraction: f64,
    pub label: String,
}

/// A simulation's results so far. The driver adds what only it knows to the summary.
pub struct Outcome {
    pub summary: Summary,
    pub records: Records,
}

impl Outcome {
    /// Puts these warnings before its own, each once, in both the summary and the records.
    pub fn warn_first(&mut self, warnings: &[String]) {
        let all: IndexSet<String> = warnings.iter().cloned().chain(self.summary.warnings.drain(..)).collect();
        self.summary.warnings = all.iter().cloned().collect();
        if !all.is_empty() {
            self.records.add_labels("warnings", "warning", "reasons to doubt the result", all);
        }
    }
}

/// A solver, as the driver sees it. It opens no files and prints nothing.
///
/// All ranks call each method together, except `progress`, and must agree on every error and on
/// `finished`.
pub trait Simulation: std::any::Any + Send {
    /// Does a little work. What follows must not depend on whether a checkpoint came in between.
    fn advance(&mut self, notes: &mut Vec<Note>) -> Result<(), Failure>;

    fn finished(&self) -> bool;

    fn progress(&self) -> Progress;

    /// After a failure, this holds what was recorded before it. Only the root needs the records.
    fn outcome(&self) -> Outcome;

    fn snapshot(&mut self) -> Snapshot<'_>;

    /// Continues from `state`, which is a [`Snapshot::state`], and the checkpoint's arrays.
    fn restore(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()>;
}
