//! Nonlinear runs: profiles, transport and budgets.

mod audit;
mod records;
mod sample;
mod steady;

use crate::stepper::{Stepper, StepperState};
use global::linear::Trial;
use run::checkpoint::{Checkpoint, Snapshot};
use run::{Failure, Note, Outcome, Progress, Simulation};
use sample::{History, LARGEST_TURN, Sample};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io;

pub struct Nonlinear {
    stepper: Stepper,
    history: History,
}

impl Nonlinear {
    pub fn new(mut stepper: Stepper) -> io::Result<Self> {
        stepper.load()?;
        Ok(Self { history: History { samples: vec![Sample::new(&mut stepper)], ..History::default() }, stepper })
    }
}

impl Simulation for Nonlinear {
    fn advance(&mut self, _: &mut Vec<Note>) -> Result<(), Failure> {
        let strain = self.stepper.distribution.solver().strain();
        (self.history.closing, self.history.strain) = (None, self.history.strain.max(strain));
        let regular = self.stepper.advance(self.stepper.setup.timing.step.min(LARGEST_TURN / strain))?;
        if self.stepper.model.plasma.overwhelmed_by(&self.stepper.distribution.solver().field) {
            return Err(self.stepper.failure("grew as large as the temperature"));
        }
        if regular {
            self.history.samples.push(Sample::new(&mut self.stepper));
        } else if self.finished() {
            self.history.closing = Some(Sample::new(&mut self.stepper));
        }
        Ok(())
    }

    fn finished(&self) -> bool {
        let Stepper { schedule, state, setup, model, .. } = &self.stepper;
        let open_ended = model.flux_driven && setup.timing.given.end.is_none() && setup.timing.given.steps.is_none();
        schedule.over(&state.clock)
            || open_ended && steady::steady_from(&self.history.samples, model.plasma.time_unit()).is_some()
    }

    fn progress(&self) -> Progress {
        self.history.samples[self.history.samples.len() - 1]
            .transport
            .progress(&self.stepper.schedule, &self.stepper.state.clock)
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
