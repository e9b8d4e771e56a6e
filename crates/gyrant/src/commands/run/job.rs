//! One run of one case, in threads of its own.

use crate::case_file::Case;
use crate::error::Error;
use crate::stopping::{self, Attended};
use device::Device;
use parallel::World;
use run::summary::{self, RunStatus, Summary};
use run::{Abandoned, Console, Controls, Existing, GRACE, Note, Outcome, Plan, Setting, Simulation, resources};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

pub(super) const SET_UP: &str = "the set-up";
const INTERRUPTED: &str = "the run was interrupted; add --resume to continue from its checkpoint";

/// How to run a case.
pub struct Job<'a> {
    pub world: &'a World,
    pub threads: usize,
    pub device: Option<&'a Device>,
    /// Where to keep the run, if anywhere.
    pub folder: Option<(&'a Path, Existing)>,
    pub stop: Arc<AtomicBool>,
    pub deadline: Option<Instant>,
    pub quiet: bool,
}

impl<'a> Job<'a> {
    /// A quiet run that stores nothing.
    pub fn in_memory(world: &'a World, threads: usize) -> Self {
        Self { world, threads, device: None, folder: None, stop: Arc::default(), deadline: None, quiet: true }
    }

    /// Runs the case and returns its summary, whose status tells how it ended.
    pub fn run(&self, case: &Case) -> Result<Summary, Error> {
        self.outcome(case).map(|outcome| outcome.summary)
    }

    /// The same, with the root's arrays.
    pub fn outcome(&self, case: &Case) -> Result<Outcome, Error> {
        if let Some(folder) = self.folder {
            return self.run_in(case, folder);
        }
        let (plan, _attended) = (self.plan(case)?, Attended::begin());
        case.notes().for_each(|note| self.note(note));
        let ended = self.supervise(case, plan, case.warnings(), |simulation, controls, console| {
            Ok(run::drive(simulation, None, controls, console)?)
        })?;
        Ok(ended.map(|ending| ending.outcome).unwrap_or_else(|_| {
            self.leave_ranks();
            Outcome { summary: self.blank_summary(case), records: Default::default() }
        }))
    }

    /// Whether this rank has had a signal, or is out of time.
    pub fn asked_to_stop(&self) -> bool {
        stopping::asked(&self.stop, self.deadline)
    }

    pub(super) fn console(&self) -> Console {
        Console::new(self.quiet || !self.world.communicator.is_root())
    }

    pub(super) fn note(&self, note: Note) {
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
        work: impl FnOnce(&mut dyn Simulation, &mut Controls, &mut Console) -> Result<Option<T>, Error> + Send + 'static,
    ) -> Result<Result<T, Abandoned>, Error> {
        let all = self.world.communicator.clone();
        let pool = parallel::pool(self.threads, if case.pins_threads() { &self.world.cores } else { &[] })
            .map_err(|error| Error::Refused(format!("cannot start {} threads: {error}", self.threads)));
        let (pool, setup, mut console) = (all.agree(pool, Error::Refused)?, case.setup.clone(), self.console());
        let mut controls = Controls {
            title: case.title().into(),
            setting: Setting { warnings, ..case.setting() },
            communicator: all.clone(),
            threads: self.threads,
            device: self.device.map(|device| device.traced(&all.timeline)),
            stop: self.stop.clone(),
            deadline: self.deadline,
            watch: Arc::default(),
        };
        // The root goes first, since it has the folder to put in order.
        let (watch, patience) = (controls.watch.clone(), if all.is_root() { GRACE } else { 3 * GRACE / 2 });
        let run = move || {
            let build = || setup.build(&all, &plan, memory, controls.device.as_ref());
            let Some(built) = controls.watch.during(SET_UP, build) else { return Ok(None) };
            let mut simulation = built.map_err(|error| cannot_set_up(&error, controls.device.is_some()))?;
            work(&mut *simulation, &mut controls, &mut console)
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
        let solver = case.to_json()["solver"].as_str().unwrap_or_default().into();
        let (title, warnings) = (case.title().into(), case.warnings());
        let mut summary = Summary { format: summary::FORMAT, solver, title, warnings, ..Summary::default() };
        (summary.performance.threads, summary.performance.ranks) = (self.threads, self.world.communicator.ranks());
        summary.performance.device = self.device.map_or("cpu", |device| device.description().runtime.name()).into();
        summary
    }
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

/// Turns a run that did not finish into its error.
pub fn finished(summary: Summary) -> Result<Summary, Error> {
    match summary.status {
        RunStatus::Finished => Ok(summary),
        RunStatus::Interrupted => Err(Error::Interrupted(INTERRUPTED.into())),
        RunStatus::Failed => Err(Error::Failed(summary.failure.unwrap_or_default())),
    }
}
