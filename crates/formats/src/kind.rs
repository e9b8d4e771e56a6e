//! Tells the formats apart by their content.

use crate::{gacode, geqdsk, lxcat, pfile, text};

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
