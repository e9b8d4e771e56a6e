//! Nonlinear runs: from a few small modes through saturation to transport with error bars.

mod records;
mod sample;

use crate::course::{Course, Position};
use global::linear::Trial;
use run::checkpoint::{Checkpoint, Snapshot};
use run::{Failure, Note, Outcome, Progress, Simulation};
use sample::Sample;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::io;

/// The phase by which the E×B flow may move the shortest wave in a step, where that flow is strongest.
const COURANT: f64 = 0.8;
/// Samples between measurements of the noise.
const NOISE_INTERVAL: u64 = 5;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
struct State {
    samples: Vec<Sample>,
    /// A sample at an end that fell between the regular ones.
    closing: Option<Sample>,
}

pub struct Nonlinear {
    course: Course,
    state: State,
}

impl Nonlinear {
    pub fn new(mut course: Course) -> io::Result<Self> {
        course.population.load()?;
        let state = State { samples: vec![Sample::new(&mut course, true)], closing: None };
        Ok(Self { course, state })
    }

    /// The step that a sample's flow allows.
    fn flow_step(&self, sample: &Sample) -> f64 {
        let model = &self.course.model;
        COURANT * model.plasma.rho_star
            / (model.max_wavenumber.unwrap_or(0.0) * sample.strongest_flow).max(f64::MIN_POSITIVE)
    }

    fn last(&self) -> &Sample {
        &self.state.samples[self.state.samples.len() - 1]
    }
}

impl Simulation for Nonlinear {
    fn advance(&mut self, _: &mut Vec<Note>) -> Result<(), Failure> {
        self.state.closing = None;
        let regular = self.course.advance(self.course.setup.timing.step.min(self.flow_step(self.last())))?;
        if self.course.model.plasma.overwhelmed_by(self.course.population.field()) {
            return Err(self.course.failure("grew as large as the temperature"));
        }
        if regular {
            let noise = self.course.position.clock.samples.is_multiple_of(NOISE_INTERVAL);
            self.state.samples.push(Sample::new(&mut self.course, noise));
        } else if self.course.over() {
            self.state.closing = Some(Sample::new(&mut self.course, false));
        }
        Ok(())
    }

    fn finished(&self) -> bool {
        self.course.over()
    }

    fn progress(&self) -> Progress {
        self.last().transport.progress(&self.course.schedule, &self.course.position.clock)
    }

    fn outcome(&self) -> Outcome {
        records::outcome(self)
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        let (position, arrays) = self.course.snapshot();
        Snapshot { state: json!({ "run": self.state, "position": position }), arrays }
    }

    fn restore(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        self.state = State::deserialize(&state["run"])?;
        self.course.restore(Position::deserialize(&state["position"])?, checkpoint)
    }
}
