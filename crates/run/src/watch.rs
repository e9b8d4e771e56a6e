//! Lets another thread give up a set-up or a step that outlasts a request to stop.
//!
//! Neither touches the run's folder. The thread that does them learns at their end that they were given up, and then
//! does nothing more, so the folder stays as the last checkpoint left it.

use crate::summary::Summary;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How long a run that is asked to stop may take to reach the end of a step.
pub const GRACE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Watch(Mutex<State>);

#[derive(Default)]
struct State {
    task: Option<&'static str>,
    abandoned: bool,
    summary: Option<Summary>,
}

pub struct Abandoned {
    /// What was given up.
    pub task: &'static str,
    /// As of the last checkpoint, if this job has written one since its first step.
    pub summary: Option<Summary>,
}

impl Watch {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does a task that may be given up, and returns its result unless it was.
    pub fn during<T>(&self, task: &'static str, work: impl FnOnce() -> T) -> Option<T> {
        self.state().task = Some(task);
        let result = work();
        let mut state = self.state();
        state.task = None;
        (!state.abandoned).then_some(result)
    }

    pub(crate) fn keep(&self, summary: Summary) {
        self.state().summary = Some(summary);
    }

    /// Gives up the present task, if there is one.
    pub fn abandon(&self) -> Option<Abandoned> {
        let mut state = self.state();
        let task = state.task?;
        state.abandoned = true;
        Some(Abandoned { task, summary: state.summary.take() })
    }
}
