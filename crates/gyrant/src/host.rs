//! Runs within another program, on one rank.

use catalogue::{Case, Source, from_home};
use device::{Device, Runtime};
use parallel::{Communicator, World};
use run::records::Records;
use run::{Error, Existing, Outcome};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use study::scan::{self, Axis};
use study::{Attempt, Conclusion, Job, finished};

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
                Error::unknown("device", device, Runtime::ALL.map(Runtime::name).into_iter().chain(["cpu"]))
            })?;
            host.device = Some(study::accelerator::open(runtime, &host.world)?);
        }
        Ok(host)
    }

    pub(crate) fn job(&self) -> Job<'_> {
        let (device, stop, quiet) = (self.device.as_ref(), self.stop.clone(), !self.progress);
        Job { device, stop, quiet, ..Job::in_memory(&self.world, self.world.threads) }
    }

    /// The results of a run that has finished.
    pub fn run(&self, case: &Case, folder: Option<(&Path, Existing)>) -> Result<Outcome, Error> {
        let folder = folder.map(|(path, existing)| (from_home(path), existing));
        let job = Job { folder: folder.as_ref().map(|(path, existing)| (&**path, *existing)), ..self.job() };
        let Outcome { summary, records } = job.run(case)?;
        Ok(Outcome { summary: finished(summary)?, records })
    }

    /// Finds the steady profiles, in a folder that keeps its runs. One that is already there goes on.
    pub fn predict(&self, (source, overrides): (Source, &[String]), folder: &Path) -> Result<Conclusion, Error> {
        let path = from_home(folder);
        let conclusion =
            study::predict::run(&Job { folder: Some((&path, Existing::Keep)), ..self.job() }, source, overrides)?;
        conclusion.ending.clone().and(conclusion.page.clone()).map(|_| conclusion)
    }

    /// Runs every combination of these keys' values in turn, and returns how each went, and their arrays. A value
    /// that is a table changes only its own keys. Within a folder, the points that are done are kept.
    pub fn scan(
        &self,
        (source, overrides): (&Source, &[String]),
        vary: Vec<(String, Vec<toml::Value>)>,
        folder: Option<&Path>,
    ) -> Result<(Vec<Attempt>, Records), Error> {
        let axes =
            vary.into_iter().map(|(key, values)| Axis::new(&key, values).map(Axis::merging).map_err(Error::Refused));
        let (axes, folder) = (axes.collect::<Result<Vec<_>, _>>()?, folder.map(from_home));
        let job = Job { folder: folder.as_deref().map(|path| (path, Existing::Keep)), ..self.job() };
        let attempts = scan::run_in_turn(&job, &axes, &|keys| source.resolve(&[overrides, keys].concat()))?;
        let title = attempts.iter().find_map(Attempt::summary).map_or("", |summary| &summary.title);
        let records = scan::records(title, &axes, &attempts);
        Ok((attempts, records))
    }
}
