//! A run's folder: one writer at a time, files replaced whole, and no file touched that is not ours.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

pub const CASE_FILE: &str = "case.toml";
pub const SUMMARY_FILE: &str = "summary.json";
pub const RESULTS_FILE: &str = "results.nc";
/// Lists the files that Gyrant wrote, one on each line. It is also the lock.
const MANIFEST: &str = ".gyrant";
/// A file is written under its name with this ending, then renamed.
const PARTIAL: &str = ".gyrant-partial";
const CHECKPOINT_PREFIX: &str = "checkpoint/state-";
/// The newest checkpoint, and one to fall back on if that is damaged.
const CHECKPOINTS_KEPT: usize = 2;

/// What to do with an earlier run in the folder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Existing {
    Refuse,
    Keep,
    Remove,
}

impl Existing {
    pub fn of(resume: bool, overwrite: bool) -> Self {
        match (resume, overwrite) {
            (true, _) => Self::Keep,
            (_, true) => Self::Remove,
            _ => Self::Refuse,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error(
        "{0} already holds a run\n  help: add --resume to continue it or --overwrite to replace it, or choose another --out"
    )]
    Occupied(PathBuf),
    #[error("another run is using {0}\n  help: wait for it to end, or choose another --out")]
    Locked(PathBuf),
    #[error("{0} is in the way, and Gyrant did not write it\n  help: move it, or choose another --out")]
    Foreign(PathBuf),
    #[error("cannot resume from {0}: {1}\n  help: add --overwrite to start again, or choose another --out")]
    Unusable(PathBuf, io::Error),
    #[error("cannot write {0}: {1}")]
    Io(PathBuf, io::Error),
    /// What another rank met.
    #[error("{0}")]
    Elsewhere(String),
}

/// Where the file `name` of a folder is while it is being written.
pub(crate) fn partial(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}{PARTIAL}"))
}

pub struct Folder {
    path: PathBuf,
    /// Locked while this value lives. The system frees the lock when the process dies.
    manifest: File,
    owned: BTreeSet<String>,
}

impl Folder {
    /// Creates or opens the folder and locks it. `planned` are the files that the run will write.
    pub fn open(path: &Path, existing: Existing, planned: &[String]) -> Result<Self, FolderError> {
        let failed = |error| FolderError::Io(path.into(), error);
        fs::create_dir_all(path).map_err(failed)?;
        let manifest =
            File::options().read(true).append(true).create(true).open(path.join(MANIFEST)).map_err(failed)?;
        // Some cluster file systems have no locks; that is no reason not to run.
        if let Err(TryLockError::WouldBlock) = manifest.try_lock() {
            return Err(FolderError::Locked(path.into()));
        }
        let inside =
            |name: &&str| !name.is_empty() && Path::new(name).components().all(|c| matches!(c, Component::Normal(_)));
        let listed = io::read_to_string(&manifest).map_err(failed)?;
        let mut folder =
            Self { path: path.into(), owned: listed.lines().filter(inside).map(Into::into).collect(), manifest };
        if existing == Existing::Refuse && folder.owned.iter().any(|name| path.join(name).exists()) {
            return Err(FolderError::Occupied(path.into()));
        }
        planned.iter().try_for_each(|name| folder.check_not_foreign(name))?;
        for name in &folder.owned {
            folder.remove(&format!("{name}{PARTIAL}"))?;
        }
        if existing != Existing::Keep {
            // The summary goes first, so that a half-cleared folder never looks finished.
            let summary = folder.owned.get(SUMMARY_FILE);
            summary.into_iter().chain(&folder.owned).try_for_each(|name| folder.remove(name))?;
            folder.manifest.set_len(0).map_err(failed)?;
            folder.owned.clear();
        }
        Ok(folder)
    }

    fn check_not_foreign(&self, name: &str) -> Result<(), FolderError> {
        let path = self.path.join(name);
        if !self.owned.contains(name) && path.symlink_metadata().is_ok() {
            Err(FolderError::Foreign(path))
        } else {
            Ok(())
        }
    }

    pub(crate) fn remove(&self, name: &str) -> Result<(), FolderError> {
        let path = self.path.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(FolderError::Io(path, error)),
            _ => Ok(()),
        }
    }

    /// Replaces a file. A crash or a full disk leaves either the old file or the new one.
    pub fn write(
        &mut self,
        name: &str,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), FolderError> {
        let mut file = self.begin(name)?;
        self.finish(name, content(&mut file).and_then(|()| file.sync_all()))
    }

    /// Claims a name, and creates its empty partial file.
    pub(crate) fn begin(&mut self, name: &str) -> Result<File, FolderError> {
        self.check_not_foreign(name)?;
        let partial = partial(&self.path, name);
        let mut create = || {
            if !self.owned.contains(name) {
                // The leading newline ends a line that a full disk may have cut short.
                self.manifest.write_all(format!("\n{name}").as_bytes())?;
                self.manifest.sync_data()?;
                self.owned.insert(name.into());
            }
            partial.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::create(&partial)
        };
        create().map_err(|error| FolderError::Io(self.path.join(name), error))
    }

    /// Moves a partial file into place if it was `written`, and otherwise removes it.
    pub(crate) fn finish(&self, name: &str, written: io::Result<()>) -> Result<(), FolderError> {
        let (path, partial) = (self.path.join(name), partial(&self.path, name));
        if let Err(error) = written.and_then(|()| fs::rename(&partial, &path)) {
            let _ = fs::remove_file(&partial);
            return Err(FolderError::Io(path, error));
        }
        // Makes the rename outlast a power cut, where folders can be synchronised.
        let _ = File::open(path.parent().unwrap_or(&self.path)).and_then(|parent| parent.sync_all());
        Ok(())
    }

    /// The numbers of the checkpoints that exist, newest first. They are found by name, so that a
    /// folder copied without its hidden manifest is never mistaken for an empty one.
    fn checkpoint_numbers(&self) -> Vec<u64> {
        let number = |entry: fs::DirEntry| {
            let name = format!("checkpoint/{}", entry.file_name().to_str()?);
            name.strip_prefix(CHECKPOINT_PREFIX)?.strip_suffix(".bin")?.parse::<u32>().ok().map(u64::from)
        };
        let mut numbers: Vec<u64> =
            fs::read_dir(self.path.join("checkpoint")).into_iter().flatten().flatten().filter_map(number).collect();
        numbers.sort_unstable_by(|a, b| b.cmp(a));
        numbers
    }

    pub(crate) fn checkpoints(&self) -> Vec<String> {
        self.checkpoint_numbers().into_iter().map(checkpoint_name).collect()
    }

    pub(crate) fn next_checkpoint(&self) -> String {
        checkpoint_name(self.checkpoint_numbers().first().map_or(0, |newest| newest + 1))
    }

    pub(crate) fn prune_checkpoints(&self) -> Result<(), FolderError> {
        let old = self.checkpoints().into_iter().skip(CHECKPOINTS_KEPT);
        old.filter(|name| self.owned.contains(name)).try_for_each(|name| self.remove(&name))
    }
}

fn checkpoint_name(number: u64) -> String {
    format!("{CHECKPOINT_PREFIX}{number:06}.bin")
}
