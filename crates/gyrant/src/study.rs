//! Many runs of one case, each in a folder of its own, shared out among ranks and threads.

use crate::case_file::Case;
use crate::cli::StudyOptions;
use crate::commands::run::{Job, finished, stop_on_signals};
use crate::error::Error;
use crate::invocation::Invocation;
use parallel::{Message, World};
use report::Page;
use run::records::Records;
use run::summary::Summary;
use run::{Console, Existing, Folder, FolderError, Note, RESULTS_FILE, SUMMARY_FILE};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

/// The format of a study's `summary.json`.
pub const FORMAT: u32 = 1;
const RUNS: &str = "points";

pub struct Study<'a> {
    invocation: &'a Invocation<'a>,
    pub path: PathBuf,
    /// On the root.
    folder: Option<Folder>,
    stop: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

/// A part of the ranks and threads, which makes one run at a time.
pub struct Worker<'a> {
    job: Job<'a>,
    path: &'a Path,
}

/// The folder of the run that has these keys, within its study's. It names them, and does not depend on
/// what other runs there are.
pub fn run_folder(keys: &[String]) -> String {
    let all = keys.join(",");
    let readable = all.chars().map(|c| if c.is_ascii_alphanumeric() || ".=-_".contains(c) { c } else { '_' });
    format!("{RUNS}/{:08x}-{}", crc32fast::hash(all.as_bytes()), readable.take(100).collect::<String>())
}

impl Worker<'_> {
    /// Runs the case with these keys as well, or goes on from what an earlier attempt left.
    pub fn run(&self, case: &Case, keys: &[String]) -> Result<Summary, Error> {
        let (all, job) = (&self.job.world.communicator, &self.job);
        if all.any([job.stop.load(Ordering::Relaxed) || job.deadline.is_some_and(|at| Instant::now() >= at)]) == [true]
        {
            return Err(Error::Interrupted("it was interrupted; add --resume to continue".into()));
        }
        let (case, path) = (all.agree(case.with(keys), Error::Refused)?, self.path.join(run_folder(keys)));
        finished(Job { folder: Some((&path, Existing::Keep)), stop: job.stop.clone(), ..*job }.run(&case)?)
    }

    pub fn inform(&self, text: String) {
        Console::new(!self.job.world.communicator.is_root()).note(&Note::Information(text));
    }
}

impl<'a> Study<'a> {
    /// `plots` are the files that its page may show.
    pub fn open(
        invocation: &'a Invocation,
        options: &StudyOptions,
        name: &str,
        plots: Vec<String>,
    ) -> Result<Self, Error> {
        let (path, existing) = (options.folder.path(name), options.folder.existing());
        let open = || {
            let planned = [plots, [SUMMARY_FILE, RESULTS_FILE, report::PAGE].map(String::from).into()].concat();
            let earlier = std::fs::read_dir(path.join(RUNS)).into_iter().flatten().flatten().map(|entry| entry.path());
            let earlier: Vec<PathBuf> = earlier.filter(|run| run.join("checkpoint").is_dir()).collect();
            let single = path.join("checkpoint").read_dir().is_ok_and(|mut files| files.next().is_some());
            if existing == Existing::Refuse && !earlier.is_empty() || existing == Existing::Keep && single {
                return Err(FolderError::Occupied(path.clone()));
            }
            let folder = Folder::open(&path, existing, &planned)?;
            for run in earlier.iter().filter(|_| existing == Existing::Remove) {
                Folder::open(run, Existing::Remove, &[])?;
            }
            Ok(folder)
        };
        let all = invocation.all();
        let folder = all.agree(all.is_root().then(open).transpose(), FolderError::Elsewhere)?;
        Ok(Self { invocation, path, folder, stop: stop_on_signals()?, deadline: options.folder.deadline() })
    }

    /// Does `work` for each index, and returns all results in order on every rank. With more ranks or
    /// threads than indices, each piece of work gets several.
    pub fn share<T: Message + Send>(&self, count: usize, work: impl Fn(usize, &Worker) -> T + Sync) -> Vec<T> {
        let (world, all) = (self.invocation.world, self.invocation.all());
        let (groups, threads) = (all.ranks().min(count).max(1), self.invocation.threads.unwrap_or(world.threads));
        let group = all.rank() * groups / all.ranks();
        let communicator = all.split(group);
        let (own, next): (Vec<usize>, _) = ((group..count).step_by(groups).collect(), AtomicUsize::new(0));
        // Ranks that work together must take their pieces in one order.
        let alone = communicator.ranks() == 1;
        let workers = if alone && self.invocation.device.is_none() { threads.min(own.len()).max(1) } else { 1 };
        let communicator = if alone { communicator.alone() } else { communicator };
        let world = World { communicator, cores: Vec::new(), node_ranks: world.node_ranks * workers, ..world.clone() };
        let drain = |worker: usize| {
            let threads = parallel::share(threads, workers, worker).len();
            let job = Job {
                stop: self.stop.clone(),
                deadline: self.deadline,
                device: self.invocation.device,
                ..Job::in_memory(&world, threads)
            };
            let worker = Worker { job, path: &self.path };
            let pieces = std::iter::from_fn(|| own.get(next.fetch_add(1, Ordering::Relaxed)));
            pieces.map(|&index| (index, work(index, &worker))).collect::<Vec<_>>()
        };
        let mut done = std::thread::scope(|scope| {
            let others: Vec<_> = (1..workers).map(|worker| scope.spawn(move || drain(worker))).collect();
            let mut done = drain(0);
            done.extend(others.into_iter().flat_map(|other| other.join().expect("a fault ends the process")));
            done
        });
        done.retain(|_| world.communicator.is_root());
        let mut done: Vec<(usize, T)> = all.all_gather(done).into_iter().flatten().collect();
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }

    /// Stores the results, and prints the summary or the page's tables.
    pub fn finish(mut self, summary: &Value, records: Option<&Records>, page: Page) -> Result<(), Error> {
        let invocation = self.invocation;
        page.warnings.iter().for_each(|warning| invocation.note(Note::Warning(warning.clone())));
        let text = if invocation.json { format!("{summary:#}\n") } else { crate::table::all(&page.tables) };
        let written = self.folder.as_mut().map(|folder| {
            records.map(|records| folder.write(RESULTS_FILE, |out| records.write(out))).transpose()?;
            let mut files =
                page.files(report::PAGE).into_iter().chain([(SUMMARY_FILE.into(), format!("{summary:#}\n"))]);
            files.try_for_each(|(name, text)| folder.write(&name, |out| out.write_all(text.as_bytes())))
        });
        invocation.print(&text)?;
        invocation.all().agree(written.transpose().map_err(|error| Error::Failed(error.to_string())), Error::Failed)?;
        invocation.note(Note::Information(format!("report: {}", self.path.join(report::PAGE).display())));
        Ok(())
    }
}

/// How a study ended, from the errors of its parts: the summary's status, and the command's result.
pub fn ending<'a>(errors: impl Iterator<Item = &'a Error>, parts: &str) -> (&'static str, Result<(), Error>) {
    let errors: Vec<&Error> = errors.collect();
    match (errors.iter().find(|error| matches!(error, Error::Interrupted(_))), errors.len()) {
        (Some(&error), _) => ("interrupted", Err(error.clone())),
        (None, 0) => ("finished", Ok(())),
        (None, count) => {
            ("failed", Err(Error::Failed(format!("{count} of the {parts} failed; the results of the others are kept"))))
        }
    }
}

/// The first error, if every part was refused, so that nothing was run.
pub fn all_refused<T>(results: &[Result<T, Error>]) -> Result<(), Error> {
    match results {
        [Err(first), ..] if results.iter().all(|result| matches!(result, Err(Error::Refused(_)))) => Err(first.clone()),
        _ => Ok(()),
    }
}

/// What tells a run from the others, and then its summary or why it has none.
pub fn described(mut labels: Value, result: &Result<Summary, Error>) -> Value {
    let own = match result {
        Ok(summary) => json!(summary),
        Err(Error::Interrupted(_)) => json!({ "status": "interrupted" }),
        Err(error) => json!({ "status": "failed", "failure": error.to_string() }),
    };
    own.as_object().into_iter().flatten().for_each(|(key, value)| labels[key] = value.clone());
    labels
}
