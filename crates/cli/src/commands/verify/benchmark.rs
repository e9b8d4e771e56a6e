//! A benchmark, and what it runs its cases with.

use super::check::Check;
use catalogue::Case;
use device::Device;
use run::summary::Summary;
use run::{Error, Existing};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use study::Job;

/// Runs the cases of a benchmark, as `gyrant run` would.
pub struct Runner<'a> {
    pub job: Job<'a>,
    pub out: Option<&'a Path>,
    /// Where the public equilibrium files are.
    pub equilibria: Option<&'a Path>,
    /// Whether the present benchmark has used the job's device.
    pub offloaded: AtomicBool,
}

impl<'a> Runner<'a> {
    pub fn device(&self) -> Option<&'a Device> {
        self.offloaded.store(true, Relaxed);
        self.job.device
    }

    pub fn run(&self, label: &str, example: &str, overrides: &[impl AsRef<str>]) -> Result<Summary, Error> {
        let (case, folder) = (Case::example(example, overrides)?, self.out.map(|out| out.join(label)));
        let folder = folder.as_deref().map(|folder| (folder, Existing::Keep));
        let quiet = !case.problem().nonlinear();
        Job { folder, quiet, device: self.device(), ..self.job.clone() }.answer(&case)
    }
}

pub struct Benchmark {
    pub name: &'static str,
    pub source: &'static str,
    pub checks: fn(&Runner) -> Result<Vec<Check>, Error>,
    /// It takes many minutes, so it runs only when named.
    pub long: bool,
}
