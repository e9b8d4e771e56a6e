//! Many runs of one case, each in a folder of its own, shared out among ranks and threads.

use crate::attempt::Attempt;
use crate::job::Job;
use crate::points::{Points, run_folder};
use crate::stopping::Attended;
use catalogue::Case;
use parallel::{Message, World};
use report::Page;
use run::records::Records;
use run::summary::RunStatus;
use run::{Change, Console, Error, Folder, FolderError, Note, RESULTS_FILE, SUMMARY_FILE};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The format of a study's `summary.json`.
const FORMAT: u32 = 1;

pub struct Study<'a> {
    /// All its ranks and threads, and the folder of the whole.
    job: &'a Job<'a>,
    kind: &'static str,
    path: &'a Path,
    /// On the root.
    folder: Option<Folder>,
    pub(crate) points: Points,
    /// The files that its page may show.
    plots: Vec<String>,
    /// Those of them that are not plots, each with its text.
    pub(crate) attachments: Vec<(String, String)>,
}

/// A part of the ranks and threads, which makes one run at a time.
pub struct Worker<'a> {
    pub(crate) job: Job<'a>,
    points: &'a Points,
    console: Console,
}

/// What a study has to show.
pub struct Conclusion {
    /// Its `summary.json`.
    pub summary: Value,
    /// Its `results.nc`.
    pub records: Option<Records>,
    /// Its tables, for a terminal.
    pub text: String,
    /// Its page, unless its files could not be written.
    pub page: Result<PathBuf, Error>,
    /// Whether all its runs finished.
    pub ending: Result<(), Error>,
}

impl Worker<'_> {
    /// Runs the case with these changes, or goes on from what an earlier attempt left.
    pub fn run(&self, case: &Case, changes: &[Change]) -> Attempt {
        let keys = Vec::from_iter(changes.iter().map(Change::to_string));
        self.points.run(&self.job, &run_folder(&keys), &keys, || case.changed(changes))
    }

    pub fn inform(&self, text: String) {
        self.console.note(&Note::Information(text));
    }
}

impl<'a> Study<'a> {
    /// Takes the job's folder for a study of this `kind`. `plots` are the files that its page may show.
    pub fn open(job: &'a Job, kind: &'static str, plots: Vec<String>) -> Result<Self, Error> {
        let (path, existing) = job.folder.ok_or_else(|| Error::Refused("a study needs a folder".into()))?;
        let all = &job.world.communicator;
        let files = [&plots[..], &[SUMMARY_FILE, RESULTS_FILE, report::PAGE].map(String::from)].concat();
        let opened = {
            // Half of an earlier study must not be left behind.
            let _attended = Attended::begin();
            all.is_root().then(|| Points::open(path, kind, existing, &files)).transpose()
        };
        let (folder, points) = all.agree(opened, FolderError::Elsewhere)?.unzip();
        let points = all.broadcast(|| points.expect("the root has opened the folder"));
        Ok(Self { job, kind, path, folder, points, plots, attachments: Vec::new() })
    }

    /// The arrays of the run in one of its folders.
    pub fn records(&self, folder: &str) -> Option<Records> {
        Records::read(&self.path.join(folder).join(RESULTS_FILE)).ok()
    }

    /// Does `work` for each index, and returns all results in order on every rank. With more ranks or
    /// threads than indices, each piece of work gets several.
    pub fn share<T: Message + Send>(&self, count: usize, work: impl Fn(usize, &Worker) -> T + Sync) -> Vec<T> {
        let (world, all) = (self.job.world, &self.job.world.communicator);
        let (groups, threads) = (all.ranks().min(count).max(1), self.job.threads);
        let group = all.rank() * groups / all.ranks();
        let communicator = all.split(group);
        let (own, next): (Vec<usize>, _) = ((group..count).step_by(groups).collect(), AtomicUsize::new(0));
        // Ranks that work together must take their pieces in one order.
        let alone = communicator.ranks() == 1;
        let workers = if alone && self.job.device.is_none() { threads.min(own.len()).max(1) } else { 1 };
        let communicator = if alone { communicator.alone() } else { communicator };
        let world = World { communicator, cores: Vec::new(), node_ranks: world.node_ranks * workers, ..world.clone() };
        let drain = |worker: usize| {
            let threads = parallel::share(threads, workers, worker).len();
            let job = Job { world: &world, threads, folder: None, quiet: true, ..self.job.clone() };
            let console = Console::new(self.job.quiet || !world.communicator.is_root());
            let worker = Worker { job, points: &self.points, console };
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

    /// Stores the results. `findings` are this kind of study's own fields of the summary.
    pub fn finish(
        mut self,
        findings: Value,
        records: Option<&Records>,
        page: Page,
        ending: Result<(), Error>,
    ) -> Conclusion {
        let _attended = Attended::begin();
        page.warnings.iter().for_each(|warning| self.job.note(Note::Warning(warning.clone())));
        let status = match ending {
            Ok(()) => RunStatus::Finished,
            Err(Error::Interrupted(_)) => RunStatus::Interrupted,
            Err(_) => RunStatus::Failed,
        };
        let mut summary = json!({ "format": FORMAT, "study": self.kind, "status": status, "title": page.title });
        findings.as_object().into_iter().flatten().for_each(|(key, value)| summary[key] = value.clone());
        summary["warnings"] = json!(page.warnings);
        let text = report::tables::as_text(&page.tables);
        let written = self.folder.as_mut().map(|folder| {
            records.map(|records| folder.write(RESULTS_FILE, |out| records.write(out))).transpose()?;
            let mut files = page.files(report::PAGE);
            files.append(&mut self.attachments);
            // A plot of an earlier attempt may be of other points.
            let mut stale = self.plots.iter().filter(|plot| files.iter().all(|file| file.0 != **plot));
            stale.try_for_each(|plot| folder.remove(plot))?;
            files.push((SUMMARY_FILE.into(), format!("{summary:#}\n")));
            files.iter().try_for_each(|(name, text)| folder.write_text(name, text))
        });
        let written = self.job.world.communicator.agree(written.transpose().map_err(Error::failed), Error::Failed);
        Conclusion {
            summary,
            records: records.cloned(),
            text,
            page: written.map(|_| self.path.join(report::PAGE)),
            ending,
        }
    }
}
