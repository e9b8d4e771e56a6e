//! A nonlinear run as the time loop drives it: its progress, outcome and checkpoints.

use super::history::{Sample, Window};
use super::records;
use super::turbulence::{Nonlinear, State};
use run::checkpoint::{Checkpoint, Snapshot};
use run::{Failure, Note, Outcome, Progress, Simulation};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io;

impl Simulation for Nonlinear {
    fn advance(&mut self, _: &mut Vec<Note>) -> Result<(), Failure> {
        self.step().inspect_err(|_| self.failed = true)
    }

    fn finished(&self) -> bool {
        self.schedule.over(&self.state.clock) || self.state.converged && self.tolerance().is_some()
    }

    fn progress(&self) -> Progress {
        let (clock, unit) = (&self.state.clock, self.common.time_unit());
        let window = Window::new(&self.state.samples, unit);
        let mut label = format!("t = {:.1}, step {}", clock.time, clock.steps);
        let mut end = self.settings.likely_duration(&self.common).max(1.1 * clock.time);
        if window.saturated {
            let flux = window.average(Sample::total_heat_flux);
            label += &format!(", heat flux {:.3} ± {:.3}", flux.mean, flux.error);
            end = self.tolerance().map_or(end, |tolerance| clock.time + window.time_needed(tolerance, unit));
        } else if let Some(last) = self.state.samples.last() {
            label += &format!(", heat flux now {:.3}", last.total_heat_flux());
        }
        Progress {
            fraction: self.schedule.fraction(clock).max(self.tolerance().map_or(0.0, |_| clock.time / end)),
            label,
        }
    }

    fn outcome(&self) -> Outcome {
        records::outcome(self)
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        Snapshot { state: json!(self.state), arrays: self.tube.arrays("") }
    }

    fn restore(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        self.state = State::deserialize(state)?;
        // Asking for a later end takes the run on, though its error bar is small enough.
        self.state.extended |= self.settings.end > self.state.end;
        self.state.end = self.state.end.max(self.settings.end);
        let read = checkpoint.read(self.tube.arrays(""));
        self.tube.model().domain.all.agree(read, io::Error::other)?;
        self.tube.restored();
        self.stable_step = self.tube.stable_step().unwrap_or_default();
        self.tube.take_phases();
        Ok(())
    }
}
