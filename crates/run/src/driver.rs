//! The time loop: it advances a simulation, stops it, and keeps its checkpoints and results.

use crate::checkpoint::{Checkpoint, Snapshot};
use crate::folder::{FolderError, SUMMARY_FILE};
use crate::records::Records;
use crate::summary::{self, RunStatus, Summary};
use crate::{Console, Setting, Store, resources};
use device::Device;
use parallel::Communicator;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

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

/// A solver, as the driver sees it. It opens no files and prints nothing.
///
/// All ranks call each method together, except `progress`, and must agree on every error and on
/// `finished`.
pub trait Simulation: Send {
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

pub struct Controls {
    pub title: String,
    pub setting: Setting,
    pub communicator: Communicator,
    pub threads: usize,
    /// That on which the simulation was built.
    pub device: Option<Device>,
    /// Set to stop the run at the next step.
    pub stop: Arc<AtomicBool>,
    pub deadline: Option<Instant>,
}

pub struct Ending {
    pub outcome: Outcome,
    /// The last checkpoint or the results could not be written.
    pub unsaved: Option<FolderError>,
}

/// Runs a simulation until it finishes, fails or is stopped. An error means that the folder could
/// not be written at the start, and nothing was run.
pub fn drive(
    simulation: &mut dyn Simulation,
    mut store: Option<&mut Store>,
    controls: &Controls,
    console: &mut Console,
) -> Result<Ending, FolderError> {
    let mut step_seconds = 0.0;
    if let Some(store) = &mut store {
        match store.earlier_seconds {
            Some(seconds) => step_seconds = seconds,
            // A disk that cannot hold a checkpoint is better found now than hours later.
            None => store.save(simulation, 0.0)?,
        }
        store.with_folder(|folder| folder.remove(SUMMARY_FILE))?;
    }
    let (mut notes, mut saved, mut saving) = (Vec::new(), Instant::now(), Duration::ZERO);
    let stopped = || controls.stop.load(Ordering::Relaxed) || controls.deadline.is_some_and(|at| Instant::now() >= at);
    let (all, mut result, mut due) = (&controls.communicator, Ok(()), false);
    while result.is_ok() && !simulation.finished() {
        if let Some(store) = store.as_mut().filter(|_| due) {
            let started = Instant::now();
            let outcome = complete(simulation.outcome(), controls, step_seconds);
            if let Err(error) = store.save(simulation, step_seconds).and_then(|()| store.write_results(&outcome)) {
                notes.push(Note::Warning(format!("{error}; the run goes on, and earlier checkpoints are kept")));
            }
            (saved, saving) = (Instant::now(), started.elapsed());
        }
        let started = Instant::now();
        result = simulation.advance(&mut notes);
        step_seconds += started.elapsed().as_secs_f64();
        notes.drain(..).for_each(|note| console.note(&note));
        // However short the interval, at least half of the time goes to stepping.
        let elapsed = store.as_ref().is_some_and(|store| saved.elapsed() >= store.interval.max(saving));
        let stop;
        [stop, due] = all.any([stopped(), elapsed]);
        // Tested after the step, so that a job that keeps resubmitting itself always gets on.
        if result.is_err() || stop {
            break;
        }
        console.update(|| simulation.progress());
    }
    console.clear();

    let mut outcome = complete(simulation.outcome(), controls, step_seconds);
    outcome.summary.status = match result {
        Err(_) => RunStatus::Failed,
        Ok(()) if simulation.finished() => RunStatus::Finished,
        Ok(()) => RunStatus::Interrupted,
    };
    outcome.summary.failure = result.err().map(|failure| failure.0);
    outcome.summary.notes().for_each(|note| console.note(&note));
    let unsaved = store.and_then(|store| {
        let saved = if outcome.summary.failure.is_none() { store.save(simulation, step_seconds) } else { Ok(()) };
        saved.and(store.write_results(&outcome)).err()
    });
    outcome.summary.performance.peak_memory_bytes = all.all_reduce(resources::peak_memory(), Option::max);
    Ok(Ending { outcome, unsaved })
}

/// Those of a simulation as it stands.
pub fn results(simulation: &dyn Simulation, controls: &Controls) -> Outcome {
    complete(simulation.outcome(), controls, 0.0)
}

fn complete(mut outcome: Outcome, controls: &Controls, step_seconds: f64) -> Outcome {
    controls.setting.apply(&mut outcome);
    let Outcome { summary, records } = &mut outcome;
    (summary.format, summary.title) = (summary::FORMAT, controls.title.clone());
    (summary.performance.step_seconds, summary.performance.threads) = (step_seconds, controls.threads);
    summary.performance.ranks = controls.communicator.ranks();
    if let Some(device) = &controls.device {
        let (own, offloading) = (device.description(), summary.performance.offloading.get_or_insert_default());
        (offloading.name, offloading.memory_bytes) = (own.name.clone(), own.memory_bytes - device.free_bytes());
        summary.performance.device = own.runtime.name().into();
    }
    records.attributes.insert("title".into(), controls.title.clone());
    records.attributes.insert("solver".into(), summary.solver.clone());
    records.attributes.insert("source".into(), format!("Gyrant {}", env!("CARGO_PKG_VERSION")));
    outcome
}
