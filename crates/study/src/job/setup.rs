//! What a job is given, and how it sets a simulation up under a watch.

use crate::attempt::INTERRUPTED;
use crate::stopping;
use catalogue::Case;
use device::Device;
use parallel::World;
use run::summary::{self, Performance, Summary};
use run::{
    Abandoned, Console, Controls, Error, Existing, GRACE, Note, Plan, Setting, Simulation, WarmStart, resources,
};
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

pub(super) const SET_UP: &str = "the set-up";

/// Where a simulation leaves its warm start, for a caller that wants one.
pub(super) type WarmSlot = Arc<OnceLock<Result<WarmStart, case::Refusal>>>;

/// How to run a case.
#[derive(Clone)]
pub struct Job<'a> {
    pub world: &'a World,
    pub threads: usize,
    pub device: Option<&'a Device>,
    /// Where to keep the run, if anywhere.
    pub folder: Option<(&'a Path, Existing)>,
    /// What an earlier run has left for this one to begin from.
    pub start: Option<&'a WarmStart>,
    /// The folder of a like run. This one begins from that if it can, and otherwise afresh.
    pub neighbour: Option<&'a Path>,
    /// Set to stop the run at its next step.
    pub stop: Arc<AtomicBool>,
    pub deadline: Option<Instant>,
    /// Whether to keep progress and warnings off standard error.
    pub quiet: bool,
}

impl<'a> Job<'a> {
    /// A quiet run that stores nothing.
    pub fn in_memory(world: &'a World, threads: usize) -> Self {
        Self {
            world,
            threads,
            device: None,
            folder: None,
            start: None,
            neighbour: None,
            stop: Arc::default(),
            deadline: None,
            quiet: true,
        }
    }

    /// Whether this rank has had a signal, or is out of time.
    pub fn asked_to_stop(&self) -> bool {
        stopping::asked(&self.stop, self.deadline)
    }

    pub(crate) fn console(&self) -> Console {
        Console::new(self.quiet || !self.world.communicator.is_root())
    }

    pub fn note(&self, note: Note) {
        self.console().note(&note);
    }

    /// With the bytes that a rank may use.
    pub(super) fn plan(&self, case: &Case) -> Result<(Plan, u64), Error> {
        let (all, memory) = (&self.world.communicator, resources::memory_limit(self.world.node_ranks));
        // Ranks may have different numbers of cores, and must still make the same plan.
        let threads = all.all_reduce(self.threads, usize::min);
        let plan = case.plan(all.ranks(), self.world.node_ranks, threads, self.device.is_some())?;
        all.agree(case.check_memory(&plan, memory), Error::Refused)?;
        Ok((plan, memory))
    }

    /// Sets the case up and gives it to `work`, unless either is given up.
    pub(super) fn supervise<T: Send + 'static>(
        &self,
        case: &Case,
        (plan, memory): (Plan, u64),
        warnings: Vec<String>,
        slot: Option<WarmSlot>,
        work: impl FnOnce(&mut dyn Simulation, &mut Controls, &mut Console) -> Result<Option<T>, Error> + Send + 'static,
    ) -> Result<Result<T, Abandoned>, Error> {
        let all = self.world.communicator.clone();
        let pool = parallel::pool(self.threads, if case.pins_threads() { &self.world.cores } else { &[] })
            .map_err(|error| Error::Refused(format!("cannot start {} threads: {error}", self.threads)));
        let (pool, problem, mut console) = (all.agree(pool, Error::Refused)?, case.problem().clone(), self.console());
        let device = self.device.map(|device| device.traced(&all.timeline));
        let mut controls = Controls {
            title: case.title().into(),
            setting: Setting { warnings, ..case.setting() },
            communicator: all.clone(),
            threads: self.threads,
            describe_device: {
                let device = device.clone();
                Box::new(move |performance| device.iter().for_each(|device| describe(device, performance)))
            },
            stop: self.stop.clone(),
            deadline: self.deadline,
            watch: Arc::default(),
        };
        // The root goes first, since it has the folder to put in order.
        let (watch, patience) = (controls.watch.clone(), if all.is_root() { GRACE } else { 3 * GRACE / 2 });
        let run = move || {
            let build = || problem.build(&all, &plan, memory, device.as_ref());
            let Some(built) = controls.watch.during(SET_UP, build) else { return Ok(None) };
            let mut simulation = built.map_err(|error| cannot_set_up(&error, device.is_some()))?;
            let result = work(&mut *simulation, &mut controls, &mut console)?;
            if let Some(slot) = slot.filter(|_| result.is_some() && simulation.finished()) {
                slot.get_or_init(|| problem.warm_start(&mut *simulation));
            }
            Ok(result)
        };
        stopping::supervise(&watch, (|| self.asked_to_stop(), patience), move || pool.install(run))
    }

    /// Ends the process if it is one of several ranks: after giving up a step, they can no longer exchange messages.
    pub(super) fn leave_ranks(&self) {
        if self.world.communicator.ranks() > 1 {
            stopping::leave(self.world.communicator.is_root().then_some(INTERRUPTED));
        }
    }

    /// That of a run which was stopped before it had anything to show.
    pub(super) fn blank_summary(&self, case: &Case) -> Summary {
        let solver = case.problem().solver().name.into();
        let (title, warnings) = (case.title().into(), case.warnings());
        let mut summary = Summary { format: summary::FORMAT, solver, title, warnings, ..Summary::default() };
        (summary.performance.threads, summary.performance.ranks) = (self.threads, self.world.communicator.ranks());
        summary.performance.device = self.device.map_or("cpu", |device| device.description().runtime.name()).into();
        summary
    }
}

fn describe(device: &Device, performance: &mut Performance) {
    let (own, offloading) = (device.description(), performance.offloading.get_or_insert_default());
    (offloading.name, offloading.memory_bytes) = (own.name.clone(), own.memory_bytes - device.free_bytes());
    performance.device = own.runtime.name().into();
}

fn cannot_set_up(error: &io::Error, on_device: bool) -> Error {
    let help = match on_device {
        true if error.kind() == io::ErrorKind::OutOfMemory => {
            "use a smaller size, precision = \"f32\", more ranks with a device each, or --device cpu"
        }
        true => "use --device cpu",
        false => "`gyrant check` shows the memory that it needs",
    };
    Error::Refused(format!("cannot set up this case: {error}\n  help: {help}"))
}
