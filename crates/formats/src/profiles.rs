//! Files of radial profiles.

pub use crate::curves::{Curve, Heat, Ion, MAX_IONS, MAX_POINTS, Profiles, Shot};

use crate::{FormatError, Kind, gacode, pfile, text};

/// Reads a pFile or an input.gacode.
pub fn parse(bytes: &[u8]) -> Result<Profiles, FormatError> {
    match Kind::of(bytes) {
        Some(Kind::Pfile) => pfile::parse(&text(bytes)),
        Some(Kind::Gacode) => gacode::parse(&text(bytes)),
        other => Err(FormatError::whole(format!(
            "it is neither a pFile nor an input.gacode{}",
            other.map(|kind| format!("; it looks like a {} file", kind.name())).unwrap_or_default()
        ))),
    }
}
