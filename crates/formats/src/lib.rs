//! Readers of other people's files into plain structs. They check sizes and syntax, and know no physics.

pub mod gacode;
pub mod geqdsk;
pub mod lxcat;
pub mod namelist;
pub mod pfile;
pub mod profiles;
mod scanner;
pub mod vmec;

use std::io::Read;
use std::path::Path;

/// The largest file that is read. A finely resolved stellarator takes a tenth of this.
pub const MAX_BYTES: u64 = 1 << 29;

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{cause}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct FormatError {
    pub line: Option<usize>,
    pub cause: String,
}

impl FormatError {
    pub fn at(line: usize, cause: impl Into<String>) -> Self {
        Self { line: Some(line), cause: cause.into() }
    }

    pub fn whole(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into() }
    }

    /// The place as `file:line`, then the cause.
    pub fn in_file(&self, path: &Path) -> String {
        format!("{}{}: {}", path.display(), self.line.map(|line| format!(":{line}")).unwrap_or_default(), self.cause)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Geqdsk,
    Vmec,
    Pfile,
    Gacode,
    Lxcat,
}

impl Kind {
    /// What a file looks like. Names say little: a G-EQDSK has no usual ending.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(b"CDF") || bytes.starts_with(b"\x89HDF") {
            return Some(Self::Vmec);
        }
        let start = text(&bytes[..bytes.len().min(1 << 16)]).to_lowercase();
        let first = start.lines().find(|line| !line.trim().is_empty())?;
        if start.lines().any(pfile::is_heading) {
            Some(Self::Pfile)
        } else if start.lines().any(|line| gacode::heading(line) == Some("nexp")) {
            Some(Self::Gacode)
        } else if lxcat::recognises(&start) {
            Some(Self::Lxcat)
        } else {
            geqdsk::grid_sizes(first).map(|_| Self::Geqdsk)
        }
    }

    pub fn name(self) -> &'static str {
        ["G-EQDSK", "VMEC wout", "pFile", "input.gacode", "LXCat"][self as usize]
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>, FormatError> {
    let too_large = || FormatError::whole("it is larger than the limit of 512 MiB");
    if std::fs::metadata(path).is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    match read {
        Err(error) => Err(FormatError::whole(format!("cannot read it: {error}"))),
        Ok(count) if count as u64 > MAX_BYTES => Err(too_large()),
        Ok(_) => Ok(bytes),
    }
}

/// With every line end as LF.
pub fn text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// The start of a file's text, fit to be shown in a message.
pub fn excerpt(text: &str) -> String {
    text.trim().chars().take(32).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
