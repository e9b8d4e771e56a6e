//! What a survey has found at one place.

use super::places::Place;
use super::threshold::{Threshold, growth};
use crate::attempt::Attempt;
use run::summary::Mode;
use serde::{Deserialize, Serialize};

/// Where a surface stands against ideal ballooning modes.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Ballooning {
    /// Its own dβ/dr, and the first at which it would be unstable, if there is one.
    pub beta_gradient: f64,
    pub limit: Option<f64>,
    pub unstable: bool,
}

/// What is known of one place.
pub struct Finding {
    pub place: Place,
    pub attempt: Attempt,
    pub ballooning: Option<Ballooning>,
    pub threshold: Option<Threshold>,
}

impl Finding {
    pub fn modes(&self) -> &[Mode] {
        self.attempt.summary().map_or(&[], |summary| &summary.modes)
    }

    /// The fastest mode of this ky, whatever its kx.
    pub fn fastest(&self, ky: f64) -> Option<&Mode> {
        self.modes().iter().filter(|mode| mode.ky == ky).rev().max_by(|a, b| growth(a).total_cmp(&growth(b)))
    }
}
