//! When a global run steps, samples and ends.

use crate::linear::{likely_time, longest_time};
use crate::{Plasma, Start};
use case::rounded;
use run::{Schedule, TimeTable};

#[derive(Clone)]
pub struct Timing {
    pub given: TimeTable,
    /// The longest step.
    pub step: f64,
    pub sample_interval: f64,
    /// The default end of a nonlinear run.
    pub turbulence_end: f64,
}

impl Timing {
    /// When a run from this start ends at the latest.
    pub fn end(&self, plasma: &Plasma, start: &Start) -> f64 {
        self.given.end.unwrap_or(default_end(plasma, start, self.turbulence_end))
    }

    /// With `factor` times as many steps and samples.
    pub fn scaled(&self, factor: f64) -> Self {
        let given = TimeTable { step: self.given.step.map(|step| step / factor), ..self.given.clone() };
        Self { given, step: self.step / factor, sample_interval: self.sample_interval / factor, ..*self }
    }

    pub fn schedule(&self, plasma: &Plasma, start: &Start) -> Schedule {
        Schedule::new(&self.given, self.end(plasma, start), self.sample_interval)
    }

    pub fn likely_steps(&self, plasma: &Plasma, start: &Start) -> f64 {
        let zonal = start.radial_wavenumber().is_some();
        let duration =
            self.end(plasma, start).min(if plasma.nonlinear || zonal { f64::MAX } else { likely_time(plasma) });
        // Whole steps lead from each sample to the next.
        let step = self.sample_interval / (self.sample_interval / self.step).ceil();
        self.given.steps.map_or(duration / step, |steps| steps as f64)
    }
}

pub fn default_end(plasma: &Plasma, start: &Start, turbulence_end: f64) -> f64 {
    rounded(if plasma.nonlinear { turbulence_end } else { longest_time(plasma, start) })
}
