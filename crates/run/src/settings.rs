//! The case keys that every solver shares.

use crate::keys::Key;
use case::{Refusal, within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    F32,
    F64,
}

impl Precision {
    pub fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

/// How long a run lasts.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TimeTable {
    /// The longest time; in a linear run, for each grid or mode. Default: from the plasma.
    pub end: Option<f64>,
    /// A fixed step. Default: adaptive.
    pub step: Option<f64>,
    /// Exactly this many steps, whatever `end` says.
    pub steps: Option<u64>,
}

impl TimeTable {
    pub const STEP: Key<f64> = Key::named("time.step");
    pub const STEPS: Key<u64> = Key::named("time.steps");

    /// Returns its warnings.
    pub fn validate(&self) -> Result<Vec<String>, Refusal> {
        self.end.map(|end| within("time.end", end, 1e-12..=1e15)).transpose()?;
        self.step.map(|step| within("time.step", step, 1e-12..=1e12)).transpose()?;
        self.steps.map(|steps| within("time.steps", steps, 1..=1_000_000_000_000)).transpose()?;
        Ok(Vec::from_iter(self.steps.and(self.end).map(|_| "`time.steps` is set, so `time.end` has no effect".into())))
    }
}

/// What is stored.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct OutputTable {
    /// Wall seconds between checkpoints. Default: 300.
    checkpoint_interval: Option<f64>,
}

impl OutputTable {
    /// Fills in the default and returns the time between checkpoints.
    pub fn resolve(&mut self) -> Result<Duration, Refusal> {
        within("output.checkpoint_interval", *self.checkpoint_interval.get_or_insert(300.0), 0.0..=1e9)
            .map(Duration::from_secs_f64)
    }
}

/// Threads and ranks.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ParallelTable {
    /// Whether a thread communicates while the others compute. Default: if the ranks span nodes, since within one a
    /// message needs a core anyway.
    pub overlap: Option<bool>,
    /// Whether each thread keeps to one core. Default: `false`.
    pub pin_threads: bool,
}
