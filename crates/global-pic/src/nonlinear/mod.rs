//! Nonlinear runs: from a few small modes through saturation to transport with error bars.

mod records;
mod sample;

use crate::stepper::{Stepper, StepperState};
use global::linear::{Pass, Trial};
use run::checkpoint::{Checkpoint, Snapshot};
use run::{Failure, Note, Outcome, Progress, Simulation};
use sample::{History, Sample};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io;

/// Samples between measurements of the noise.
const NOISE_INTERVAL: u64 = 5;
/// The eddy times over which the noise is judged.
const TRIAL: f64 = 50.0;

pub struct Nonlinear {
    stepper: Stepper,
    history: History,
}

impl Nonlinear {
    pub fn new(mut stepper: Stepper) -> io::Result<Self> {
        let history = Self::start(&mut stepper, 0)?;
        Ok(Self { stepper, history })
    }

    fn start(stepper: &mut Stepper, quietings: usize) -> io::Result<History> {
        stepper.population.load()?;
        Ok(History { samples: vec![Sample::new(stepper, true)], closing: None, quietings })
    }

    /// Starts again with more markers, if these are too few and it may.
    fn quieten(&mut self, notes: &mut Vec<Note>) -> io::Result<()> {
        let Self { stepper, history } = self;
        let (fewest, quietings) =
            (TRIAL * stepper.model.plasma.eddy_time() / stepper.schedule.interval(), history.quietings + 1);
        if quietings <= stepper.setup.ladder.quietings && history.is_drowned(fewest as usize) {
            stepper.begin(0, Pass::Own, quietings)?;
            notes.push(Note::Information(format!(
                "the noise is too high, so it starts again with {} markers",
                stepper.model.markers
            )));
            *history = Self::start(stepper, quietings)?;
        }
        Ok(())
    }
}

impl Simulation for Nonlinear {
    fn advance(&mut self, notes: &mut Vec<Note>) -> Result<(), Failure> {
        self.history.closing = None;
        let longest = self.stepper.setup.timing.step.min(self.history.last().flow_step(&self.stepper.model));
        let regular = self
            .stepper
            .advance(self.stepper.population.trapped().map_or(longest, |own| own.longest_step().min(longest)))?;
        if self.stepper.model.plasma.overwhelmed_by(self.stepper.population.field()) {
            return Err(self.stepper.failure("grew as large as the temperature"));
        }
        if regular {
            let noise = self.stepper.state.clock.samples.is_multiple_of(NOISE_INTERVAL);
            self.history.samples.push(Sample::new(&mut self.stepper, noise));
            if noise {
                self.quieten(notes).map_err(|error| Failure(format!("cannot set up more markers: {error}")))?;
            }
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
        if self.history.quietings > 0 {
            self.stepper.begin(0, Pass::Own, self.history.quietings)?;
        }
        self.stepper.restore(StepperState::deserialize(&state["position"])?, checkpoint)
    }
}
