//! This solver's part of the summary.

use run::Section;
use serde::{Deserialize, Serialize};

pub const BALANCE: Section<Balance> = Section::named("free_energy_balance");

/// The terms of the free-energy balance: mean powers over the averaging time.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Balance {
    pub drive: f64,
    pub dissipation: f64,
    /// The mean of dW/dt.
    pub change: f64,
    /// (drive − dissipation − change) over the largest of the three.
    pub residual: f64,
}
