//! A file that an option names, outside any folder's list. It replaces only one of its own kind.

use run::Error;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

pub struct LooseFile<'a> {
    path: &'a Path,
    kind: &'static str,
    /// How each file of this kind begins.
    signature: &'static str,
}

impl<'a> LooseFile<'a> {
    pub fn timeline(path: &'a Path) -> Self {
        Self { path, kind: "timeline", signature: "{\"traceEvents\": [\n{\"ph\":\"M\",\"name\":\"process_name\"" }
    }

    pub fn rank_file(path: &'a Path) -> Self {
        Self { path, kind: "rank file", signature: "rank 0=+n" }
    }

    fn unwritable(&self, error: io::Error) -> String {
        format!("cannot write {}: {error}", self.path.display())
    }

    /// Refuses a path that cannot be written, or that holds something else, and leaves no file there.
    pub fn check(&self) -> Result<(), Error> {
        let free = || -> io::Result<bool> {
            let Ok(entry) = self.path.metadata() else {
                self.path.parent().map(fs::create_dir_all).transpose()?;
                return File::create_new(self.path).and_then(|_| fs::remove_file(self.path)).map(|()| true);
            };
            // A pipe or a terminal has nothing to lose.
            if !entry.is_file() {
                return Ok(!entry.is_dir());
            }
            let (file, mut head) = (File::options().read(true).append(true).open(self.path)?, Vec::new());
            file.take(self.signature.len() as u64).read_to_end(&mut head)?;
            Ok(head.is_empty() || head == self.signature.as_bytes())
        };
        if free().map_err(|error| Error::Refused(self.unwritable(error)))? {
            return Ok(());
        }
        let (path, kind) = (self.path.display(), self.kind);
        Err(Error::Refused(format!(
            "{path} is in the way, and is not a {kind} that Gyrant wrote\n  help: give the {kind} a name of its own"
        )))
    }

    pub fn write<T>(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T, Error> {
        self.check()?;
        let write = || {
            let mut out = BufWriter::new(File::create(self.path)?);
            content(&mut out).and_then(|result| out.flush().map(|()| result))
        };
        write().map_err(|error| Error::Failed(self.unwritable(error)))
    }
}
