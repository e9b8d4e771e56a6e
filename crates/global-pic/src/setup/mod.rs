//! From the case's keys to a validated problem: `defaults.rs` fills in the keys, with the help of `resolution.rs`,
//! `limits.rs` refuses or warns, and `control.rs` adds a linear run's control.

pub mod control;
pub mod defaults;
mod limits;
mod resolution;

use crate::keys::DecompositionTable;
use crate::model::Model;
use global::Timing;
use std::sync::Arc;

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
    /// A linear run's keys that are coarser than their defaults, and the same problem with those.
    pub(crate) coarse_keys: Vec<String>,
    pub(crate) control: Option<Arc<Self>>,
    /// Settings that are allowed but are unlikely to do what was meant.
    pub warnings: Vec<String>,
}
