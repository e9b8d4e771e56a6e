//! The stages of a step, and the phases in which their time is booked.

use parallel::Timeline;
use std::time::Instant;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// Nothing moves, and the field of the present state is found.
    Moments,
    /// Half a step of a copy, for the potential at mid-step.
    Predictor,
    /// The whole step, in that potential.
    Corrector,
}

impl Stage {
    /// The time for which it follows the drifts, in a step of this length.
    pub fn span(self, step: f64) -> f64 {
        if self == Self::Predictor { 0.5 * step } else { step }
    }
}

pub const PHASES: [&str; 7] =
    ["parallel", "drifts", "coefficients", "interpolation", "field", "collisions", "communication"];

#[derive(Clone, Copy)]
pub enum Phase {
    /// In w and φ, with the tables' rates and the moments.
    Parallel,
    Drifts,
    /// The fit of the unsplit scheme's splines.
    Coefficients,
    Interpolation,
    Field,
    Collisions,
    Communication,
}

pub struct Stopwatch {
    timeline: Timeline,
    /// Wall time in each of [`PHASES`].
    pub seconds: [f64; PHASES.len()],
}

impl Stopwatch {
    pub fn new(timeline: &Timeline) -> Self {
        Self { timeline: timeline.clone(), seconds: [0.0; PHASES.len()] }
    }

    pub fn time(&mut self, phase: Phase, work: impl FnOnce()) {
        let (_span, started) = (self.timeline.phase(PHASES[phase as usize]), Instant::now());
        work();
        self.seconds[phase as usize] += started.elapsed().as_secs_f64();
    }
}
