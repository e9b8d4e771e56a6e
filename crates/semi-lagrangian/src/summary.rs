//! This solver's part of the summary.

use run::Section;
use serde::{Deserialize, Serialize};

pub const BUDGET: Section<Budget> = Section::named("budget");

/// How well a full-f run has kept its invariants.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Budget {
    /// The largest relative change of the number of ions.
    pub mass: f64,
    /// The largest error of the total energy, over the most that the field, the sources or the buffers exchanged.
    pub energy: f64,
    /// At the end: the relative change of ∫ f², and the change of −∫ f ln f for each ion.
    pub l2: f64,
    pub entropy: f64,
}
