//! From the case's keys to a validated problem: `defaults.rs` fills in the keys, with the help of `resolution.rs` and `flow.rs`,
//! `limits.rs` refuses or warns, and `control.rs` adds the runs that test a linear one.

pub mod control;
pub mod defaults;
pub mod flow;
mod limits;
mod resolution;

use crate::keys::DecompositionTable;
use crate::model::Model;
use global::Timing;
use global::linear::Ladder;

/// A validated problem. Making one allocates no mesh or markers.
#[derive(Clone)]
pub struct Setup {
    /// One for each mode of a linear run: the fastest would drown the others in its noise.
    pub(crate) models: Vec<Model>,
    pub(crate) timing: Timing,
    /// On a linear growth rate.
    pub(crate) tolerance: f64,
    /// The rates at which the weights decay, and at which the temperature relaxes.
    pub(crate) noise_control: f64,
    pub(crate) heat_source: f64,
    pub(crate) decomposition: DecompositionTable,
    /// The same problem on the other grids of a linear run.
    pub(crate) ladder: Ladder<Self>,
    /// Settings that are allowed but are unlikely to do what was meant.
    pub warnings: Vec<String>,
}
