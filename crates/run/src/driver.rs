//! The time loop: it advances a simulation, stops it, and keeps its checkpoints and results.

use crate::folder::FolderError;
use crate::summary::{self, Performance, RunStatus};
use crate::{Console, GRACE, Note, Outcome, Setting, Simulation, Store, Watch, resources};
use parallel::Communicator;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub struct Controls {
    pub title: String,
    pub setting: Setting,
    pub communicator: Communicator,
    pub threads: usize,
    /// Says which device the simulation was built on, if any, and how much of it is in use.
    pub describe_device: Box<dyn Fn(&mut Performance) + Send>,
    /// Set to stop the run at the next step.
    pub stop: Arc<AtomicBool>,
    pub deadline: Option<Instant>,
    pub watch: Arc<Watch>,
}

pub struct Ending {
    pub outcome: Outcome,
    /// The last checkpoint or the results could not be written.
    pub unsaved: Option<FolderError>,
}

/// When to write checkpoints. A step that outlasts a request to stop is given up, with all since the last checkpoint,
/// so they come before their interval when that is likely.
struct CheckpointTimer {
    interval: Duration,
    deadline: Option<Instant>,
    /// A quarter of the time that the job had.
    quarter: Duration,
    saved: Instant,
    /// What the last one took.
    cost: Duration,
}

impl CheckpointTimer {
    /// After a step that took `step`. At a `milestone`, such as the end of a mode, the next may be far longer.
    fn due(&self, step: Duration, milestone: bool) -> bool {
        let unsaved = self.saved.elapsed();
        let wary = (step >= GRACE / 10 || milestone && unsaved >= GRACE) && unsaved >= 50 * self.cost;
        let late = self.deadline.is_some_and(|at| {
            let may_overrun = 4 * step >= at.saturating_duration_since(Instant::now()) + GRACE;
            may_overrun || unsaved >= self.quarter.max(10 * self.cost).max(GRACE / 5)
        });
        // However short the interval, at least half of the time goes to stepping.
        unsaved >= self.cost && (unsaved >= self.interval || wary || late)
    }
}

/// Runs a simulation until it finishes, fails or is stopped. An error means that the folder could not be written at the
/// start, and nothing was run. There is no ending if the watch has given up a step.
pub fn drive(
    simulation: &mut dyn Simulation,
    mut store: Option<&mut Store>,
    controls: &mut Controls,
    console: &mut Console,
) -> Result<Option<Ending>, FolderError> {
    let (mut step_seconds, now) = (0.0, Instant::now());
    if let Some(store) = &mut store {
        match store.earlier_seconds {
            Some(seconds) => step_seconds = seconds,
            // A disk that cannot hold a checkpoint is better found now than hours later.
            None => store.save(simulation, 0.0, &controls.setting.warnings)?,
        }
    }
    let mut timer = CheckpointTimer {
        interval: store.as_ref().map_or(Duration::MAX, |store| store.interval),
        deadline: controls.deadline,
        quarter: controls.deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(now) / 4),
        saved: Instant::now(),
        cost: now.elapsed(),
    };
    let (all, mut notes, mut result, mut due) = (controls.communicator.clone(), Vec::new(), Ok(()), false);
    while result.is_ok() && !simulation.finished() {
        if let Some(store) = store.as_mut().filter(|_| due) {
            let started = Instant::now();
            let outcome = complete(simulation.outcome(), controls, step_seconds);
            let saved = store.save(simulation, step_seconds, &controls.setting.warnings);
            match saved.and_then(|()| store.write_results(&outcome)) {
                Ok(()) => controls.watch.keep(outcome.summary),
                Err(error) => {
                    notes.push(Note::Warning(format!("{error}; the run goes on, and earlier checkpoints are kept")))
                }
            }
            (timer.saved, timer.cost) = (Instant::now(), started.elapsed());
        }
        // The wait for the other ranks is part of the step.
        let stepped = controls.watch.during("a step", || {
            let started = Instant::now();
            result = simulation.advance(&mut notes);
            let step = started.elapsed();
            step_seconds += step.as_secs_f64();
            let late = controls.deadline.is_some_and(|at| Instant::now() >= at);
            all.any([late || controls.stop.load(Ordering::Relaxed), timer.due(step, !notes.is_empty())])
        });
        let Some([stop, next_due]) = stepped else { return Ok(None) };
        due = next_due;
        for note in notes.drain(..) {
            console.note(&note);
            match note {
                Note::Warning(text) if !controls.setting.warnings.contains(&text) => {
                    controls.setting.warnings.push(text)
                }
                _ => {}
            }
        }
        // Tested after the step, so that a job that keeps resubmitting itself gets on.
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
    // The setting's come first, and have been shown.
    for warning in outcome.summary.warnings.iter().skip(controls.setting.warnings.len()) {
        console.note(&Note::Warning(warning.clone()));
    }
    let unsaved = store.and_then(|store| {
        let sound = outcome.summary.failure.is_none();
        let saved = if sound { store.save(simulation, step_seconds, &controls.setting.warnings) } else { Ok(()) };
        saved.and(store.write_results(&outcome)).err()
    });
    outcome.summary.performance.peak_memory_bytes = all.all_reduce(resources::peak_memory(), Option::max);
    Ok(Some(Ending { outcome, unsaved }))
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
    (controls.describe_device)(&mut summary.performance);
    records.attributes.insert("title".into(), controls.title.clone());
    records.attributes.insert("solver".into(), summary.solver.clone());
    records.attributes.insert("source".into(), format!("Gyrant {}", env!("CARGO_PKG_VERSION")));
    outcome
}
