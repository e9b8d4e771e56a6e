//! Runs within another program, on one rank.

use crate::case_file::{Case, Source};
use crate::commands::run::{Job, finished};
use crate::commands::scan::{self, Axis};
use crate::error::Error;
use crate::spelling::from_home;
use crate::study::{Attempt, Points};
use device::{Device, Runtime};
use parallel::{Communicator, World};
use run::records::Records;
use run::{Existing, Outcome};
use serde_json::{Value, json};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub struct Host {
    world: World,
    device: Option<Device>,
    /// Whether progress goes to standard error.
    pub progress: bool,
    /// Set to stop a run at its next step.
    pub stop: Arc<AtomicBool>,
}

impl Default for Host {
    fn default() -> Self {
        let threads = parallel::available_threads();
        let world = World { communicator: Communicator::single(), cores: Vec::new(), threads, node_ranks: 1 };
        Self { world, device: None, progress: false, stop: Arc::default() }
    }
}

impl Host {
    /// As `--threads` and `--device` choose.
    pub fn new(threads: Option<usize>, device: &str) -> Result<Self, Error> {
        let mut host = Self::default();
        host.world.threads = threads.unwrap_or(host.world.threads);
        if !(1..=4096).contains(&host.world.threads) {
            return Err(Error::Refused("`threads` is out of range\n  help: give from 1 to 4096".into()));
        }
        let device = &*device.to_lowercase();
        if device != "cpu" {
            let runtime = Runtime::ALL.into_iter().find(|runtime| runtime.name() == device).ok_or_else(|| {
                crate::commands::unknown("device", device, Runtime::ALL.map(Runtime::name).into_iter().chain(["cpu"]))
            })?;
            host.device = Some(crate::accelerator::open(runtime, &host.world)?);
        }
        Ok(host)
    }

    pub(crate) fn threads(&self) -> usize {
        self.world.threads
    }

    fn job(&self) -> Job<'_> {
        let (device, stop, quiet) = (self.device.as_ref(), self.stop.clone(), !self.progress);
        Job { device, stop, quiet, ..Job::in_memory(&self.world, self.world.threads) }
    }

    /// The results of a run that has finished.
    pub fn run(&self, case: &Case, folder: Option<(&Path, Existing)>) -> Result<Outcome, Error> {
        let folder = folder.map(|(path, existing)| (from_home(path), existing));
        let job = Job { folder: folder.as_ref().map(|(path, existing)| (&**path, *existing)), ..self.job() };
        let Outcome { summary, records } = job.outcome(case)?;
        Ok(Outcome { summary: finished(summary)?, records })
    }

    /// Runs every combination of these keys' values in turn, and returns each one's summary or why it has none. A value
    /// that is a table changes only its own keys. Within a folder, the points that are done are kept.
    pub fn scan(
        &self,
        (source, overrides): (&Source, &[String]),
        vary: Vec<(String, Vec<toml::Value>)>,
        folder: Option<&Path>,
    ) -> Result<(Vec<Value>, Records), Error> {
        let axes =
            vary.into_iter().map(|(key, values)| Axis::new(&key, values).map(Axis::merging).map_err(Error::Refused));
        let (axes, job) = (axes.collect::<Result<Vec<_>, _>>()?, self.job());
        let (count, resolve) = (scan::count(&axes)?, |keys: &[String]| source.resolve(&[overrides, keys].concat()));
        let opened = folder.map(|path| Points::open(&from_home(path), "scan", Existing::Keep, &[])).transpose()?;
        let points = opened.as_ref().map(|(_, points)| points);
        let kept =
            points.map(|points| scan::folders(points, &axes, &resolve).map(|names| (points, names))).transpose()?;
        let mut attempts = Vec::new();
        for (index, keys) in (0..count).map(|index| (index, scan::keys(&axes, index))) {
            attempts.push(match &kept {
                Some((points, names)) => points.run(&job, &names[index], &keys, || resolve(&keys)),
                None => resolve(&keys).map_or_else(
                    |error| Attempt::of(Err(error), None),
                    |case| Attempt::of(job.run(&case), Some(&case)),
                ),
            });
            if job.asked_to_stop() {
                return Err(Error::Interrupted("the scan was interrupted".into()));
            }
        }
        let described = attempts.iter().map(|attempt| attempt.described(json!({}))).collect();
        let (results, warnings) = Attempt::unzip(attempts);
        crate::study::all_refused(&results)?;
        let title = results.iter().flatten().next().map_or("", |summary| &summary.title);
        Ok((described, scan::records(title, &axes, &results, &warnings)))
    }
}
