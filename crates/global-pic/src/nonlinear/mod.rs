//! Nonlinear runs: from a few small modes through saturation to transport with error bars.

mod records;
mod sample;

use crate::stepper::{Stepper, StepperState};
use global::linear::Trial;
use run::checkpoint::{Checkpoint, Snapshot};
use run::{Failure, Note, Outcome, Progress, Simulation};
use sample::{History, Sample};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io;

/// Samples between measurements of the noise.
const NOISE_INTERVAL: u64 = 5;

pub struct Nonlinear {
    stepper: Stepper,
    history: History,
}

impl Nonlinear {
    pub fn new(mut stepper: Stepper) -> io::Result<Self> {
        stepper.population.load()?;
        let history = History { samples: vec![Sample::new(&mut stepper, true)], closing: None };
        Ok(Self { stepper, history })
    }
}

impl Simulation for Nonlinear {
    fn advance(&mut self, _: &mut Vec<Note>) -> Result<(), Failure> {
        self.history.closing = None;
        let longest = self.stepper.setup.timing.step.min(self.history.last().flow_step(&self.stepper.model));
        let regular = self.stepper.advance(longest)?;
        if self.stepper.model.plasma.overwhelmed_by(self.stepper.population.field()) {
            return Err(self.stepper.failure("grew as large as the temperature"));
        }
        if regular {
            let noise = self.stepper.state.clock.samples.is_multiple_of(NOISE_INTERVAL);
            self.history.samples.push(Sample::new(&mut self.stepper, noise));
        } else if self.stepper.over() {
            self.history.closing = Some(Sample::new(&mut self.stepper, false));
        }
        Ok(())
    }

    fn finished(&self) -> bool {
        self.stepper.over()
    }

    fn progress(&self) -> Progress {
        self.history.last().transport.progress(&self.stepper.schedule, &self.stepper.state.clock)
    }

    fn outcome(&self) -> Outcome {
        records::outcome(&self.stepper, &self.history)
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        let (state, arrays) = self.stepper.snapshot();
        Snapshot { state: json!({ "run": self.history, "position": state }), arrays }
    }

    fn restore(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        self.history = History::deserialize(&state["run"])?;
        self.stepper.restore(StepperState::deserialize(&state["position"])?, checkpoint)
    }
}
