//! A run's folder: one writer at a time, files replaced whole, no link followed, and no file touched that is not ours.

use crate::names::{CASE_FILE, POINT_FILE, RESULTS_FILE, STALLS_FILE, STUDY_FILE, SUMMARY_FILE, checkpoints};
use crate::signature;
use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

/// Lists the files that Gyrant wrote, one on each line. It is also the lock.
const MANIFEST: &str = ".gyrant";
/// The line of a manifest that was begun in a folder that already held a run.
const COPIED: &str = "/copied";
/// A file is written under its name with this ending, then renamed.
const PARTIAL: &str = ".gyrant-partial";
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
    #[error(
        "{0} is a link, and Gyrant follows none within its folders\n  help: put a copy in its place, or choose another --out"
    )]
    Link(PathBuf),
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
    /// Whether it was found without its manifest, so that it may hold files of ours that are not listed.
    copied: bool,
    /// The folders that opening it made, innermost first. They go again if nothing is written.
    made: Vec<PathBuf>,
}

fn is_link(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|entry| entry.is_symlink())
}

/// Refuses a `name` that is a link, or that lies beyond one.
pub fn check_unlinked(folder: &Path, name: &str) -> Result<(), FolderError> {
    let parts = Path::new(name).ancestors().filter(|part| !part.as_os_str().is_empty());
    parts.map(|part| folder.join(part)).find(|path| is_link(path)).map_or(Ok(()), |link| Err(FolderError::Link(link)))
}

impl Folder {
    /// Creates or opens the folder, locks it, and removes the earlier run if that is asked for. `planned` are the files
    /// that will be written.
    pub fn open(path: &Path, existing: Existing, planned: &[String]) -> Result<Self, FolderError> {
        let mut folder = Self::lock(path, existing, planned)?;
        if existing != Existing::Keep {
            folder.clear()?;
        }
        Ok(folder)
    }

    /// The same, but it leaves the removal to [`Self::clear`].
    pub fn lock(path: &Path, existing: Existing, planned: &[String]) -> Result<Self, FolderError> {
        let failed = |error| FolderError::Io(path.into(), error);
        let missing = |part: &&Path| !part.as_os_str().is_empty() && !part.exists();
        let made = path.ancestors().take_while(missing).map(Into::into).collect();
        fs::create_dir_all(path).map_err(failed)?;
        check_unlinked(path, MANIFEST)?;
        let manifest =
            File::options().read(true).append(true).create(true).open(path.join(MANIFEST)).map_err(failed)?;
        // Some cluster file systems have no locks; that is no reason not to run.
        if let Err(TryLockError::WouldBlock) = manifest.try_lock() {
            return Err(FolderError::Locked(path.into()));
        }
        let listed = io::read_to_string(&manifest).map_err(failed)?;
        // Every list of ours starts with a line break.
        if !listed.is_empty() && !listed.starts_with(['\n', '\r']) {
            return Err(FolderError::Foreign(path.join(MANIFEST)));
        }
        let inside =
            |name: &&str| !name.is_empty() && Path::new(name).components().all(|c| matches!(c, Component::Normal(_)));
        let (owned, copied) = (listed.lines().filter(inside).map(Into::into).collect(), listed.contains(COPIED));
        let mut folder = Self { path: path.into(), manifest, owned, copied, made };
        if listed.is_empty() && folder.looks_like_ours() {
            folder.list(COPIED).map_err(failed)?;
            folder.copied = true;
        }
        let usual = [CASE_FILE, SUMMARY_FILE, RESULTS_FILE, STUDY_FILE, POINT_FILE, STALLS_FILE].map(String::from);
        for name in usual.iter().chain(planned).chain(&folder.checkpoints()) {
            folder.adopt(name).map_err(failed)?;
        }
        if existing == Existing::Refuse && folder.owned.iter().any(|name| folder.holds(name)) {
            return Err(FolderError::Occupied(path.into()));
        }
        planned.iter().try_for_each(|name| folder.check_not_foreign(name))?;
        for name in folder.owned.iter().filter(|name| check_unlinked(path, name).is_ok()) {
            remove_file(&partial(path, name))?;
        }
        Ok(folder)
    }

    /// A case file proves nothing, since people start their own from a resolved one.
    fn looks_like_ours(&self) -> bool {
        let telling = [STUDY_FILE, POINT_FILE, "report.html", "inspect.html"].map(String::from);
        let matches = |name: &str| signature::matches(&self.path, name);
        self.checkpoints().iter().chain(&telling).any(|name| matches(name))
            || matches(SUMMARY_FILE) && matches(RESULTS_FILE)
    }

    /// Lists a file of a copied folder as ours, if it looks it.
    fn adopt(&mut self, name: &str) -> io::Result<()> {
        let unlisted = self.copied && !self.owned.contains(name) && check_unlinked(&self.path, name).is_ok();
        if unlisted && signature::matches(&self.path, name) { self.claim(name) } else { Ok(()) }
    }

    fn list(&mut self, line: &str) -> io::Result<()> {
        // The leading newline ends a line that a full disk may have cut short.
        self.manifest.write_all(format!("\n{line}").as_bytes())?;
        self.manifest.sync_data()
    }

    fn claim(&mut self, name: &str) -> io::Result<()> {
        if !self.owned.contains(name) {
            self.list(name)?;
            self.owned.insert(name.into());
        }
        Ok(())
    }

    /// Whether a file that Gyrant wrote is there. A link in its place is the user's.
    pub fn holds(&self, name: &str) -> bool {
        self.owned.contains(name) && check_unlinked(&self.path, name).is_ok() && self.path.join(name).is_file()
    }

    fn check_not_foreign(&self, name: &str) -> Result<(), FolderError> {
        check_unlinked(&self.path, name)?;
        let path = self.path.join(name);
        if path.exists() && !self.holds(name) { Err(FolderError::Foreign(path)) } else { Ok(()) }
    }

    /// Removes a file, if Gyrant wrote it.
    pub fn remove(&self, name: &str) -> Result<(), FolderError> {
        if self.holds(name) { remove_file(&self.path.join(name)) } else { Ok(()) }
    }

    /// Removes every file that Gyrant wrote, and the inner folders that this leaves empty.
    pub fn clear(&mut self) -> Result<(), FolderError> {
        // The summary goes first, so that a half-cleared folder never looks finished.
        self.remove(SUMMARY_FILE)?;
        for name in self.owned.iter().filter(|name| self.holds(name)) {
            self.remove(name)?;
            if let Some((inner, _)) = name.rsplit_once('/') {
                let _ = fs::remove_dir(self.path.join(inner));
            }
        }
        self.owned.clear();
        let emptied = self.manifest.set_len(0).and_then(|()| if self.copied { self.list(COPIED) } else { Ok(()) });
        emptied.map_err(|error| FolderError::Io(self.path.clone(), error))
    }

    /// Clears the folder, and removes it unless it holds something of the user's.
    pub fn discard(mut self) -> Result<(), FolderError> {
        self.made = vec![self.path.clone()];
        self.clear()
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

    pub fn write_text(&mut self, name: &str, text: &str) -> Result<(), FolderError> {
        self.write(name, |out| out.write_all(text.as_bytes()))
    }

    /// Claims a name, and creates its empty partial file.
    pub(crate) fn begin(&mut self, name: &str) -> Result<File, FolderError> {
        let (path, partial) = (self.path.join(name), partial(&self.path, name));
        let failed = |error| FolderError::Io(path.clone(), error);
        self.adopt(name).map_err(failed)?;
        self.check_not_foreign(name)?;
        self.claim(name).and_then(|()| partial.parent().map_or(Ok(()), fs::create_dir_all)).map_err(failed)?;
        // A new file, so that nothing is written through a link.
        remove_file(&partial)?;
        File::create_new(&partial).map_err(failed)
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

    pub(crate) fn checkpoints(&self) -> Vec<String> {
        checkpoints(&self.path)
    }

    pub(crate) fn prune_checkpoints(&self) -> Result<(), FolderError> {
        self.checkpoints().iter().skip(CHECKPOINTS_KEPT).try_for_each(|name| self.remove(name))
    }
}

/// A command that wrote nothing leaves nothing.
impl Drop for Folder {
    fn drop(&mut self) {
        if self.owned.is_empty() && fs::remove_file(self.path.join(MANIFEST)).is_ok() {
            let _ = self.made.iter().try_for_each(fs::remove_dir);
        }
    }
}

fn remove_file(path: &Path) -> Result<(), FolderError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(FolderError::Io(path.into(), error)),
        _ => Ok(()),
    }
}
