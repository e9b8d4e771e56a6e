//! Runs within another program, on one rank.

use crate::case_file::{Case, Source};
use crate::commands::run::{Job, finished};
use crate::commands::scan::{self, Axis};
use crate::error::Error;
use device::{Device, Runtime};
use parallel::{Communicator, World};
use run::records::Records;
use run::summary::Summary;
use run::{Existing, Outcome};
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

    /// The results of a run that has finished. Its warnings include those of its settings.
    pub fn run(&self, case: &Case, folder: Option<(&Path, Existing)>) -> Result<Outcome, Error> {
        let (device, stop, quiet) = (self.device.as_ref(), self.stop.clone(), !self.progress);
        let job = Job { device, folder, stop, quiet, ..Job::in_memory(&self.world, self.world.threads) };
        let Outcome { summary, records } = job.outcome(case)?;
        let mut summary = finished(summary)?;
        summary.warnings.splice(..0, case.setup.warnings().iter().cloned());
        Ok(Outcome { summary, records })
    }

    /// Runs every combination of these keys' values in turn. Within a folder, the points that are done are kept.
    pub fn scan(
        &self,
        (source, overrides): (&Source, &[String]),
        vary: Vec<(String, Vec<toml::Value>)>,
        folder: Option<&Path>,
    ) -> Result<(Vec<Result<Summary, Error>>, Records), Error> {
        let axes = vary.into_iter().map(|(key, values)| Axis::new(&key, values).map_err(Error::Refused));
        let (axes, mut points) = (axes.collect::<Result<Vec<_>, _>>()?, Vec::new());
        for keys in (0..scan::count(&axes)?).map(|index| scan::keys(&axes, index)) {
            let path = folder.map(|folder| folder.join(crate::study::run_folder(&keys)));
            let case = source.resolve(&[overrides, &keys].concat());
            match case.and_then(|case| self.run(&case, path.as_deref().map(|path| (path, Existing::Keep)))) {
                Err(stopped @ Error::Interrupted(_)) => return Err(stopped),
                _ if self.stop.load(std::sync::atomic::Ordering::Relaxed) => {
                    return Err(Error::Interrupted("the scan was interrupted".into()));
                }
                result => points.push(result.map(|outcome| outcome.summary)),
            }
        }
        crate::study::all_refused(&points)?;
        let title = points.iter().flatten().next().map_or("", |summary| &summary.title);
        let records = scan::records(title, &axes, &points);
        Ok((points, records))
    }
}
