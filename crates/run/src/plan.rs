//! How a run is spread over ranks, and what it will then need.

use parallel::ProcessGrid;
use parallel::placement::Traffic;

#[derive(Clone, Copy, Debug)]
pub struct Resources {
    pub ranks: usize,
    /// In each rank.
    pub threads: usize,
    /// Whether a thread communicates while the others compute.
    pub overlap: bool,
    /// Whether each rank has a device.
    pub offloaded: bool,
}

/// Estimates, for the busiest rank.
#[derive(Clone, Debug)]
pub struct Plan {
    pub resources: Resources,
    /// The names of the axes that the solver can split.
    pub axes: &'static [&'static str],
    /// The ranks along each of those, and then ones.
    pub decomposition: ProcessGrid<5>,
    /// The same in words.
    pub layout: String,
    /// Of the largest problem that is sure to be needed, on all ranks.
    pub unknowns: f64,
    pub memory_bytes: f64,
    pub traffic: Vec<Traffic>,
    /// Absent if the ranks work apart.
    pub seconds_per_step: Option<f64>,
    pub seconds: f64,
}

impl Plan {
    /// The program, its stacks and the report.
    pub const BASE_BYTES: f64 = 20e6;
}
