//! A run that gives only the quasilinear fluxes.

use super::spectrum::Spectrum;
use crate::step::Phases;
use parallel::Communicator;
use run::checkpoint::{Checkpoint, Snapshot};
use run::{Failure, Note, Outcome, Progress, Simulation};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io;

pub struct Estimate {
    pub spectrum: Spectrum,
    pub all: Communicator,
}

impl Simulation for Estimate {
    fn advance(&mut self, _: &mut Vec<Note>) -> Result<(), Failure> {
        self.spectrum.advance(&self.all)
    }

    fn finished(&self) -> bool {
        self.spectrum.fraction() == 1.0
    }

    fn progress(&self) -> Progress {
        Progress { fraction: self.spectrum.fraction(), label: "following linear waves".into() }
    }

    fn outcome(&self) -> Outcome {
        let mut summary = Phases::default().summary(0, 0, &self.all);
        self.spectrum.report(&mut summary);
        Outcome { summary, records: Default::default() }
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        Snapshot { state: json!(self.spectrum.found), arrays: Vec::new() }
    }

    fn restore(&mut self, state: &Value, _: &mut Checkpoint) -> io::Result<()> {
        self.spectrum.found = Deserialize::deserialize(state)?;
        Ok(())
    }
}
