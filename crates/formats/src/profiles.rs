//! Files of radial profiles.

pub use crate::curves::{Curve, Heat, Ion, Label, MAX_IONS, MAX_POINTS, Profiles, Shot, Sources};

use crate::{FormatError, Kind, gacode, imas, pfile, table, text};

/// Reads any kind that has one time.
pub fn parse(bytes: &[u8]) -> Result<Profiles, FormatError> {
    parse_at(bytes, None)
}

/// Reads any kind. Of several times, it takes the nearest to this one, in seconds.
pub fn parse_at(bytes: &[u8], time: Option<f64>) -> Result<Profiles, FormatError> {
    match Kind::of(bytes) {
        Some(Kind::Pfile) => pfile::parse(&text(bytes)),
        Some(Kind::Gacode) => gacode::parse(&text(bytes)),
        Some(Kind::Table) => table::parse(&text(bytes)),
        Some(Kind::Imas) => imas::profiles(bytes, time),
        other => Err(FormatError::whole(format!(
            "it is neither a pFile nor an input.gacode, an IMAS file or a table with the headings `ne` and `Te`{}",
            other.map(|kind| format!("; it looks like a {} file", kind.name())).unwrap_or_default()
        ))),
    }
}
