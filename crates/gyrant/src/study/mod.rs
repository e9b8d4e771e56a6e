//! Many runs of one case, each in a folder of its own, shared out among ranks and threads.

mod points;

pub use points::{EarlierRun, Points, run_folder};

use crate::case_file::Case;
use crate::cli::StudyOptions;
use crate::commands::run::{Job, finished};
use crate::error::Error;
use crate::invocation::Invocation;
use crate::stopping::Attended;
use parallel::{Message, World};
use report::Page;
use run::records::Records;
use run::summary::Summary;
use run::{Console, Folder, FolderError, Note, RESULTS_FILE, SUMMARY_FILE};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

/// The format of a study's `summary.json`.
pub const FORMAT: u32 = 1;

pub struct Study<'a> {
    invocation: &'a Invocation<'a>,
    pub path: PathBuf,
    /// On the root.
    folder: Option<Folder>,
    pub points: Points,
    /// The files that its page may show.
    plots: Vec<String>,
    stop: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

/// A part of the ranks and threads, which makes one run at a time.
pub struct Worker<'a> {
    job: Job<'a>,
    points: &'a Points,
}

/// How one run of a study went. One that did not finish has its warnings too, and they may say why.
#[derive(Clone, Deserialize, Serialize)]
pub struct Attempt {
    pub result: Result<Summary, Error>,
    pub warnings: Vec<String>,
}

impl Attempt {
    /// From a job's answer, and its case if that was valid.
    pub fn of(answer: Result<Summary, Error>, case: Option<&Case>) -> Self {
        let warnings =
            answer.as_ref().map_or_else(|_| case.map(Case::warnings).unwrap_or_default(), |own| own.warnings.clone());
        Self { result: answer.and_then(finished), warnings }
    }

    fn stopped() -> Self {
        Self::of(Err(Error::Interrupted("it was interrupted; add --resume to continue".into())), None)
    }

    pub fn unzip(attempts: Vec<Self>) -> (Vec<Result<Summary, Error>>, Vec<Vec<String>>) {
        attempts.into_iter().map(|attempt| (attempt.result, attempt.warnings)).unzip()
    }

    /// What tells the run from the others, and then its summary or why it has none.
    pub fn described(&self, mut labels: Value) -> Value {
        let own = match &self.result {
            Ok(summary) => json!(summary),
            Err(Error::Interrupted(_)) => json!({ "status": "interrupted" }),
            Err(error) => json!({ "status": "failed", "failure": error.to_string() }),
        };
        own.as_object().into_iter().flatten().for_each(|(key, value)| labels[key] = value.clone());
        if !self.warnings.is_empty() {
            labels["warnings"] = json!(self.warnings);
        }
        labels
    }
}

impl Worker<'_> {
    /// Runs the case with these keys as well, or goes on from what an earlier attempt left.
    pub fn run(&self, case: &Case, keys: &[String]) -> Attempt {
        self.run_in(&run_folder(keys), keys, || case.with(keys))
    }

    /// The same for the case that `resolve` gives, in the folder `name`.
    pub fn run_in(&self, name: &str, keys: &[String], resolve: impl FnOnce() -> Result<Case, Error>) -> Attempt {
        self.points.run(&self.job, name, keys, resolve)
    }

    pub fn inform(&self, text: String) {
        Console::new(!self.job.world.communicator.is_root()).note(&Note::Information(text));
    }
}

impl<'a> Study<'a> {
    /// `kind` is the command, `plots` the files that its page may show, and `stop` the flag that signals set.
    pub fn open(
        invocation: &'a Invocation,
        options: &StudyOptions,
        (case, kind): (&Case, &str),
        plots: Vec<String>,
        stop: Arc<AtomicBool>,
    ) -> Result<Self, Error> {
        let (all, path) = (invocation.all(), options.folder.path(&format!("{}-{kind}", case.name)));
        let files = [&plots[..], &[SUMMARY_FILE, RESULTS_FILE, report::PAGE].map(String::from)].concat();
        let opened = {
            // Half of an earlier study must not be left behind.
            let _attended = Attended::begin();
            all.is_root().then(|| Points::open(&path, kind, options.folder.existing(), &files)).transpose()
        };
        let (folder, points) = all.agree(opened, FolderError::Elsewhere)?.unzip();
        let points = all.broadcast(|| points.expect("the root has opened the folder"));
        Ok(Self { invocation, path, folder, points, plots, stop, deadline: options.folder.deadline() })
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
            let worker = Worker { job, points: &self.points };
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
        let (invocation, _attended) = (self.invocation, Attended::begin());
        page.warnings.iter().for_each(|warning| invocation.note(Note::Warning(warning.clone())));
        let text = if invocation.json { format!("{summary:#}\n") } else { crate::table::all(&page.tables) };
        let written = self.folder.as_mut().map(|folder| {
            records.map(|records| folder.write(RESULTS_FILE, |out| records.write(out))).transpose()?;
            let mut files = page.files(report::PAGE);
            // A plot of an earlier attempt may be of other points.
            let mut stale = self.plots.iter().filter(|plot| files.iter().all(|file| file.0 != **plot));
            stale.try_for_each(|plot| folder.remove(plot))?;
            files.push((SUMMARY_FILE.into(), format!("{summary:#}\n")));
            files.iter().try_for_each(|(name, text)| folder.write(name, |out| out.write_all(text.as_bytes())))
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

/// The warnings of several runs for one page: first those that all have, and then each other after its run's `place`.
pub fn gathered(warnings: &[Vec<String>], everywhere: &str, place: impl Fn(usize) -> String) -> Vec<String> {
    let shared = |warning: &&String| warnings.len() > 1 && warnings.iter().all(|own| own.contains(warning));
    let shared: Vec<&String> = warnings.iter().take(1).flatten().filter(shared).collect();
    let mut lines: Vec<String> = shared.iter().map(|warning| format!("{everywhere}, {warning}")).collect();
    for (index, own) in warnings.iter().enumerate() {
        lines.extend(own.iter().filter(|own| !shared.contains(own)).map(|own| format!("{}, {own}", place(index))));
    }
    lines
}
