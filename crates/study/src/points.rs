//! The runs in a study's folder, and which of them are the study's own.
//!
//! `study.json` holds a token, and each run's `point.json` that token and the name of its folder. So a run that the user
//! has copied there, under another name or from another study, is never taken for one that the study wrote.

use crate::attempt::Attempt;
use crate::job::Job;
use crate::stored::read_summary;
use catalogue::{Case, assignment, migration};
use run::summary::{RunStatus, Summary};
use run::{
    CASE_FILE, Error, Existing, Folder, FolderError, POINT_FILE, RESULTS_FILE, STUDY_FILE, SUMMARY_FILE, check_unlinked,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

const RUNS: &str = "points";

#[derive(Deserialize, Serialize)]
struct Ledger {
    study: String,
    token: String,
}

#[derive(Deserialize, Serialize)]
struct Stamp {
    /// The study's token.
    study: String,
    folder: String,
    keys: Vec<String>,
    /// As a checkpoint has it, which the user may have removed for its size.
    case: Option<Value>,
}

/// A run that is already there.
pub struct EarlierRun {
    pub folder: String,
    /// The overrides that set it apart.
    pub keys: Vec<String>,
    pub case: Value,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Points {
    path: PathBuf,
    token: String,
    overwriting: bool,
    /// The case of one of its runs, if the study began under earlier defaults.
    precedent: Option<Value>,
}

/// The folder of the run that has these keys, within its study's. It names them, and does not depend on
/// what other runs there are.
pub fn run_folder(keys: &[String]) -> String {
    let all = keys.join(",");
    let readable = all.chars().map(|c| if c.is_ascii_alphanumeric() || ".=-_".contains(c) { c } else { '_' });
    format!("{RUNS}/{:08x}-{}", crc32fast::hash(all.as_bytes()), readable.take(100).collect::<String>())
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

fn write(folder: &mut Folder, name: &str, content: &impl Serialize) -> Result<(), FolderError> {
    folder.write(name, |out| Ok(serde_json::to_writer(out, content)?))
}

fn holds_run(folder: &Path) -> bool {
    !run::checkpoints(folder).is_empty() || [SUMMARY_FILE, RESULTS_FILE].iter().any(|name| folder.join(name).exists())
}

/// The folders under `points/`, without the links.
fn folders(path: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(path.join(RUNS)).into_iter().flatten().flatten();
    let real = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut names: Vec<String> =
        real.filter_map(|entry| Some(format!("{RUNS}/{}", entry.file_name().to_str()?))).collect();
    names.sort();
    names
}

impl Points {
    /// Locks the folder of a study of this `kind`, and removes an earlier one if that is asked for. `files` are those
    /// that its results may go in.
    pub fn open(path: &Path, kind: &str, existing: Existing, files: &[String]) -> Result<(Folder, Self), FolderError> {
        let planned = [files, &[STUDY_FILE.into()]].concat();
        let (names, ledger) = (folders(path), read::<Ledger>(&path.join(STUDY_FILE)));
        let has_runs = holds_run(path) || names.iter().any(|name| holds_run(&path.join(name)));
        // A study whose runs were all refused has nothing to lose.
        let existing =
            if existing == Existing::Refuse && ledger.is_some() && !has_runs { Existing::Keep } else { existing };
        let mut folder = Folder::lock(path, existing, &planned)?;
        check_unlinked(path, RUNS)?;
        let summary = read::<Value>(&path.join(SUMMARY_FILE)).unwrap_or_default();
        let held = ledger.as_ref().map(|ledger| &*ledger.study).or(summary["study"].as_str());
        let single = !run::checkpoints(path).is_empty() || summary["solver"].is_string();
        match existing {
            Existing::Refuse if has_runs => return Err(FolderError::Occupied(path.into())),
            Existing::Keep if single || has_runs && held.is_some_and(|held| held != kind) => {
                let cause = format!("it was written by `gyrant {}`", held.filter(|_| !single).unwrap_or("run"));
                return Err(FolderError::Unusable(path.into(), std::io::Error::other(cause)));
            }
            _ => {}
        }
        let fresh = || {
            format!(
                "{:x}-{:x}",
                SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos(),
                std::process::id()
            )
        };
        let token = ledger.as_ref().map_or_else(fresh, |ledger| ledger.token.clone());
        let mut points = Self { path: path.into(), token, overwriting: existing == Existing::Remove, precedent: None };
        let record = Ledger { study: kind.into(), token: points.token.clone() };
        write(&mut folder, STUDY_FILE, &record)?;
        if ledger.is_none() {
            points.stamp_listed(&summary, &names)?;
        }
        let own: Vec<&String> = names.iter().filter(|name| points.owns(name)).collect();
        if existing == Existing::Remove {
            own.iter().try_for_each(|name| Folder::lock(&path.join(name), existing, &[])?.discard())?;
            folder.clear()?;
            write(&mut folder, STUDY_FILE, &record)?;
        } else {
            // A study from before there were stamps may not list its runs.
            let unlisted = names.iter().filter(|_| ledger.is_none());
            let stored = own.into_iter().chain(unlisted).find_map(|name| points.stored_case(name));
            points.precedent = stored.filter(|stored| migration::edition(stored) < migration::EDITION);
        }
        Ok((folder, points))
    }

    /// Stamps the runs that the summary of a study from before there were stamps lists.
    fn stamp_listed(&self, summary: &Value, names: &[String]) -> Result<(), FolderError> {
        for listed in ["points", "runs"].iter().filter_map(|list| summary[list].as_array()).flatten() {
            let found =
                listed["folder"].as_str().filter(|name| names.binary_search_by(|own| own.as_str().cmp(name)).is_ok());
            if let Some(name) = found {
                let values = listed["values"].as_object().into_iter().flatten();
                self.write_stamp(name, values.filter_map(|(key, value)| assignment(key, value)).collect(), None)?;
            }
        }
        Ok(())
    }

    fn write_stamp(&self, name: &str, keys: Vec<String>, case: Option<Value>) -> Result<(), FolderError> {
        let stamp = Stamp { study: self.token.clone(), folder: name.into(), keys, case };
        write(&mut Folder::open(&self.path.join(name), Existing::Keep, &[])?, POINT_FILE, &stamp)
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    fn stamp(&self, name: &str) -> Option<Stamp> {
        read(&self.path.join(name).join(POINT_FILE))
    }

    fn own_stamp(&self, name: &str) -> Option<Stamp> {
        check_unlinked(&self.path, name).ok()?;
        self.stamp(name).filter(|stamp| stamp.study == self.token && stamp.folder == name)
    }

    fn owns(&self, name: &str) -> bool {
        self.own_stamp(name).is_some()
    }

    fn stored_case(&self, name: &str) -> Option<Value> {
        let folder = self.path.join(name);
        run::stored_case(&folder).or_else(|| self.stamp(name).filter(|_| holds_run(&folder))?.case)
    }

    /// The study's own runs, and any other in a folder for which `wanted` gives the keys.
    pub fn earlier<'a>(
        &'a self,
        wanted: impl Fn(&str) -> Option<Vec<String>> + 'a,
    ) -> impl Iterator<Item = EarlierRun> + 'a {
        folders(&self.path).into_iter().filter(|_| !self.overwriting).filter_map(move |folder| {
            let keys = self.own_stamp(&folder).map(|stamp| stamp.keys).or_else(|| wanted(&folder))?;
            Some(EarlierRun { case: self.stored_case(&folder)?, folder, keys })
        })
    }

    /// The case with the defaults that the study began with.
    pub fn with_its_defaults(&self, case: Case) -> Result<Case, Error> {
        Ok(self.precedent.as_ref().map_or(Ok(None), |stored| case.beside(stored))?.unwrap_or(case))
    }

    /// Makes the folder `name` ready for a run.
    fn claim(&self, name: &str, keys: &[String], case: &Case) -> Result<(), FolderError> {
        check_unlinked(&self.path, name)?;
        let (folder, stamped) = (self.path.join(name), self.stamp(name).is_some());
        if holds_run(&folder) && !self.owns(name) && self.overwriting {
            // Without a stamp it is from before there were any, and only its keys could have given it this name.
            if stamped {
                return Err(FolderError::Foreign(folder));
            }
            Folder::open(&folder, Existing::Remove, &[])?;
        }
        match (holds_run(&folder), stamped) {
            (true, true) => Ok(()),
            (begun, _) => self.write_stamp(name, keys.into(), (!begun).then(|| case.identity())),
        }
    }

    /// The summary in a folder, if it is of a finished run of exactly this case.
    fn finished(&self, name: &str, case: &Case) -> Option<Summary> {
        let (folder, stamp) = (self.path.join(name), self.own_stamp(name)?);
        let same = std::fs::read_to_string(folder.join(CASE_FILE)).ok()?.starts_with(&case.to_toml())
            && stamp.case.is_none_or(|stored| case.check_resumable(&stored).is_ok());
        read_summary(&folder).ok().filter(|summary| same && summary.status == RunStatus::Finished)
    }

    /// Runs a case in the folder `name`, or goes on from what an earlier attempt left. All of the job's ranks call it.
    pub fn run(
        &self,
        job: &Job,
        name: &str,
        keys: &[String],
        resolve: impl FnOnce() -> Result<Case, Error>,
    ) -> Attempt {
        let (all, path) = (&job.world.communicator, self.path.join(name));
        let [stopped] = all.any([job.asked_to_stop()]);
        // A study that is stopped still reports the runs that it finished before.
        if stopped && !all.broadcast(|| path.join(SUMMARY_FILE).exists()) {
            return Attempt::stopped();
        }
        let case = match all.agree(resolve().and_then(|case| self.with_its_defaults(case)), Error::Refused) {
            Ok(case) => case,
            Err(error) => return Attempt::of(Err(error), None),
        };
        let kept =
            all.broadcast(|| (stopped || run::checkpoints(&path).is_empty()).then(|| self.finished(name, &case))?);
        match kept {
            Some(summary) => return Attempt::of(Ok(summary), None),
            None if stopped => return Attempt::stopped(),
            None => {}
        }
        let claimed = if all.is_root() { self.claim(name, keys, &case) } else { Ok(()) };
        let run = |()| Ok(Job { folder: Some((&path, Existing::Keep)), ..job.clone() }.run(&case)?.summary);
        Attempt::of(all.agree(claimed, FolderError::Elsewhere).map_err(Error::from).and_then(run), Some(&case))
    }
}
