//! This solver's part of the summary.

use indexmap::IndexMap;
use run::Section;
use serde::{Deserialize, Serialize};

pub const BALANCE: Section<Balance> = Section::named("free_energy_balance");
pub const GRID: Section<Grid> = Section::named("grid");

/// The box and the grid of a nonlinear run.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Grid {
    /// Those with which it ended, by their keys in `[flux_tube]`.
    pub sizes: IndexMap<String, f64>,
    pub changes: Vec<Change>,
    /// The ky at which the linear γ/ky peaks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driven_ky: Option<f64>,
    /// Whether it began from another run's turbulence.
    pub warm_start: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Change {
    pub time: f64,
    pub reason: String,
}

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
