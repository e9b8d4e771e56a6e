//! What the host or a device is given to advance one μ.

use super::operators::Operators;
use super::stages::{Stage, Stopwatch};
use super::sums::Sums;
use crate::grid::Measure;

/// One μ's way through one stage. It leaves its moments in the sums' `powers`.
pub struct Pass<'a, T> {
    pub operators: &'a Operators<T>,
    pub measure: &'a Measure,
    pub sums: &'a mut Sums,
    pub stopwatch: &'a mut Stopwatch,
    /// Among this rank's.
    pub moment: usize,
    pub stage: Stage,
    pub step: f64,
}
