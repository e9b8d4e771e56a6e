//! This solver's part of the summary.

use run::Section;

pub use global::summary::{MARKERS, Markers, ZONAL_RESIDUALS};

/// Among a device's figures: the part of the markers that the CPU pushed.
pub const CPU_SHARE: Section<f64> = Section::named("cpu_share");
/// Among a device's figures: how it deposited charge.
pub const DEPOSITION: Section<String> = Section::named("deposition");
