//! `gyrant run`.

use super::{read_summary, write_report};
use crate::case_file::Case;
use crate::cli::RunOptions;
use crate::error::Error;
use crate::invocation::Invocation;
use device::Device;
use parallel::World;
use run::summary::{RunStatus, Summary};
use run::{
    CASE_FILE, Console, Controls, Ending, Existing, Note, Outcome, Plan, RESULTS_FILE, SUMMARY_FILE, Store, resources,
};
use signal_hook::{consts, flag};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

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

/// A flag that SIGINT, SIGTERM and SIGUSR1 set, so that a run ends with a checkpoint.
pub fn stop_on_signals() -> Result<Arc<AtomicBool>, Error> {
    let (stop, failed) = (Arc::default(), |error| Error::Failed(format!("cannot listen for signals: {error}")));
    for signal in [consts::SIGINT, consts::SIGTERM] {
        flag::register(signal, Arc::clone(&stop)).map_err(failed)?;
    }
    // mpirun passes this one on and then waits, where it follows the others with SIGKILL.
    #[cfg(unix)]
    flag::register(consts::SIGUSR1, Arc::clone(&stop)).map_err(failed)?;
    // With a handler, passing a file-size limit fails the write rather than killing the run.
    #[cfg(unix)]
    flag::register(consts::SIGXFSZ, Arc::default()).map_err(failed)?;
    Ok(stop)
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
        let (all, memory) = (&self.world.communicator, resources::memory_limit(self.world.node_ranks));
        // Ranks may have different numbers of cores, and must still make the same plan.
        let plan = case.plan(
            all.ranks(),
            self.world.node_ranks,
            all.all_reduce(self.threads, usize::min),
            self.device.is_some(),
        )?;
        all.agree(case.check_memory(&plan, memory), Error::Refused)?;
        let pool = parallel::pool(self.threads, if case.pins_threads() { &self.world.cores } else { &[] })
            .map_err(|error| Error::Refused(format!("cannot start {} threads: {error}", self.threads)));
        all.agree(pool, Error::Refused)?.install(|| self.run_in_pool(case, &plan, memory))
    }

    fn run_in_pool(&self, case: &Case, plan: &Plan, memory: u64) -> Result<Outcome, Error> {
        let all = &self.world.communicator;
        let mut console = Console::new(self.quiet || !all.is_root());
        case.notes().for_each(|note| console.note(&note));
        // Built first, so that --overwrite removes nothing for a run that cannot start.
        let device = self.device.map(|device| device.traced(&all.timeline));
        let mut simulation = case.setup.build(all, plan, memory, device.as_ref()).map_err(|error| {
            let help = match device {
                Some(_) if error.kind() == io::ErrorKind::OutOfMemory => {
                    "use a smaller size, precision = \"f32\", more ranks with a device each, or --device cpu"
                }
                Some(_) => "use --device cpu",
                None => "`gyrant check` shows the memory that it needs",
            };
            Error::Refused(format!("cannot set up this case: {error}\n  help: {help}"))
        })?;
        let controls = Controls {
            title: case.title().into(),
            setting: case.setting(),
            communicator: all.clone(),
            threads: self.threads,
            device,
            stop: self.stop.clone(),
            deadline: self.deadline,
        };
        let Some((path, existing)) = self.folder else {
            return Ok(run::drive(&mut *simulation, None, &controls, &mut console)?.outcome);
        };

        let planned: Vec<String> =
            [CASE_FILE, SUMMARY_FILE, RESULTS_FILE].map(String::from).into_iter().chain(report::file_names()).collect();
        let mut store = Store::open(all, (path, existing), &planned, case.identity(), case.checkpoint_interval)?;
        let inform = |console: &Console, text: String| console.note(&Note::Information(text));
        if existing == Existing::Keep {
            let resumed = store.resume(&mut *simulation, &console, |stored| case.check_resumable(stored))?;
            match all.broadcast(|| read_summary(path).ok()) {
                Some(summary) if resumed && simulation.finished() && summary.status == RunStatus::Finished => {
                    inform(&console, format!("the run in {} is already finished", path.display()));
                    return Ok(Outcome { summary, records: run::results(&*simulation, &controls).records });
                }
                _ if resumed => inform(&console, format!("resuming the run in {}", path.display())),
                Some(_) => {
                    let help = "add --overwrite to start again, or choose another --out";
                    return Err(Error::Refused(format!(
                        "{} holds a result but no checkpoint\n  help: {help}",
                        path.display()
                    )));
                }
                None => {}
            }
        }
        let resolved = case.to_toml();
        store.with_folder(|folder| folder.write(CASE_FILE, |out| out.write_all(resolved.as_bytes())))?;
        inform(&console, format!("{}; all settings are in {}", case.setup.describe(), path.join(CASE_FILE).display()));
        if all.ranks() > 1 {
            inform(&console, format!("{} ranks of {} thread(s): {}", all.ranks(), self.threads, plan.layout));
        }

        let Ending { outcome, unsaved } = run::drive(&mut *simulation, Some(&mut store), &controls, &mut console)?;
        drop(simulation);
        let mut summary = outcome.summary;
        let drawn = store.with_folder(|folder| write_report(folder, &summary, &outcome.records, &resolved));
        let unsaved = unsaved.or(drawn.err()).map(|error| error.to_string());
        let fail = |summary: &mut Summary, error: String| {
            summary.status = RunStatus::Failed;
            summary
                .failure
                .get_or_insert(format!("{error}. Earlier checkpoints are kept: make room, then add --resume"));
        };
        if let Some(error) = unsaved {
            fail(&mut summary, error);
        } else {
            inform(&console, format!("report: {}", path.join(report::PAGE).display()));
        }
        if let Err(error) = store.write_summary(&summary) {
            fail(&mut summary, error.to_string());
        }
        Ok(Outcome { summary, records: outcome.records })
    }
}

/// Turns a run that did not finish into its error.
pub fn finished(summary: Summary) -> Result<Summary, Error> {
    match summary.status {
        RunStatus::Finished => Ok(summary),
        RunStatus::Interrupted => {
            Err(Error::Interrupted("the run was interrupted; add --resume to continue from its checkpoint".into()))
        }
        RunStatus::Failed => Err(Error::Failed(summary.failure.unwrap_or_default())),
    }
}

/// Runs `work` on ranks that record their timeline, and writes it to `path`.
fn traced(
    invocation: &Invocation,
    path: &Path,
    work: impl FnOnce(&World) -> Result<Summary, Error>,
) -> Result<Summary, Error> {
    let (all, problem) = (invocation.all(), |error: io::Error| format!("cannot write {}: {error}", path.display()));
    // It is opened now to find a bad path early, and emptied only once there is a timeline.
    let open = || {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        File::options().append(true).create(true).open(path)
    };
    all.agree(all.is_root().then(open).transpose().map_err(|error| Error::Refused(problem(error))), Error::Refused)?;
    let world = World { communicator: all.traced(), ..invocation.world.clone() };
    let summary = work(&world)?;
    let written = world.communicator.take_trace().map_or(Ok(false), |write| {
        let mut out = BufWriter::new(File::create(path)?);
        write(&mut out).and_then(|full| out.flush().map(|()| full))
    });
    if all.agree(written.map_err(|error| Error::Failed(problem(error))), Error::Failed)? {
        invocation.note(Note::Warning("the timeline is full, and holds only the first part of the run".into()));
    }
    Ok(summary)
}

pub fn command(invocation: &Invocation, options: &RunOptions) -> Result<(), Error> {
    let (deadline, case) = (options.folder.deadline(), invocation.load(&options.case)?);
    let (path, existing) = (options.folder.path(&case.name), options.folder.existing());
    let (threads, stop) = (invocation.threads.unwrap_or(invocation.world.threads), stop_on_signals()?);
    let run = |world: &World| {
        Job { world, threads, device: invocation.device, folder: Some((&path, existing)), stop, deadline, quiet: false }
            .run(&case)
    };
    let summary = match &options.trace {
        Some(trace) => traced(invocation, trace, run)?,
        None => run(invocation.world)?,
    };
    invocation.print(&if invocation.json {
        summary.to_json()
    } else {
        crate::table::all(&report::tables(&summary))
    })?;
    finished(summary).map(drop)
}
