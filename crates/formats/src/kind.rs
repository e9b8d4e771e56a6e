//! Tells the formats apart by their content.

use crate::hdf::Hdf;
use crate::{gacode, geqdsk, lxcat, pfile, table, text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Geqdsk,
    Vmec,
    Pfile,
    Gacode,
    Lxcat,
    Imas,
    Desc,
    Table,
}

impl Kind {
    /// What a file looks like. Names say little: a G-EQDSK has no usual ending.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(b"CDF") || bytes.starts_with(b"\x89HDF") {
            return Some(match Hdf::open(bytes) {
                Ok(file) if file.has_group("equilibrium") || file.has_group("core_profiles") => Self::Imas,
                Ok(file) if file.has("__class__") => Self::Desc,
                _ => Self::Vmec,
            });
        }
        let start = text(&bytes[..bytes.len().min(1 << 16)]).to_lowercase();
        let first = start.lines().find(|line| !line.trim().is_empty())?;
        if start.lines().any(pfile::is_heading) {
            Some(Self::Pfile)
        } else if start.lines().any(|line| gacode::heading(line) == Some("nexp")) {
            Some(Self::Gacode)
        } else if table::headings(&start).is_some() {
            Some(Self::Table)
        } else if lxcat::recognises(&start) {
            Some(Self::Lxcat)
        } else {
            geqdsk::grid_sizes(first).map(|_| Self::Geqdsk)
        }
    }

    pub fn name(self) -> &'static str {
        ["G-EQDSK", "VMEC wout", "pFile", "input.gacode", "LXCat", "IMAS", "DESC", "CSV"][self as usize]
    }

    /// Whether its equilibrium is in three dimensions, with surfaces that are named by their toroidal flux.
    pub fn is_spatial(self) -> bool {
        matches!(self, Self::Vmec | Self::Desc)
    }
}
