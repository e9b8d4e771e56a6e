//! A nonlinear run as the time loop drives it: its progress, outcome and checkpoints.

use super::history::Sample;
use super::records;
use super::turbulence::{Nonlinear, State};
use run::checkpoint::{Array, Checkpoint, Snapshot};
use run::{Failure, Note, Outcome, Progress, Simulation};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io;

impl Nonlinear {
    fn arrays(&mut self) -> Vec<Array<'_>> {
        let film = (!self.state.shots.is_empty()).then(|| self.film.array().shared_by(&self.ranks.all));
        self.tube.arrays("").into_iter().chain(film).collect()
    }
}

impl Simulation for Nonlinear {
    fn advance(&mut self, notes: &mut Vec<Note>) -> Result<(), Failure> {
        let mut advance = || {
            if self.is_surveying() {
                return self.survey(notes);
            }
            self.step()?;
            if self.state.turbulent && self.is_at_review() && !self.schedule.counts_steps() {
                self.grow(notes)
            } else {
                Ok(())
            }
        };
        advance().inspect_err(|_| self.failed = true)
    }

    fn finished(&self) -> bool {
        !self.is_surveying()
            && (self.schedule.over(&self.state.clock) || self.state.converged && self.tolerance().is_some())
    }

    fn progress(&self) -> Progress {
        let (clock, unit) = (&self.state.clock, self.common.time_unit());
        let window = self.window();
        let mut label = format!("t = {:.1}, step {}", clock.time, clock.steps);
        let begun = self.state.changes.last().map_or(0.0, |change| change.time);
        let mut end = (begun + self.settings.likely_duration(&self.common)).max(1.1 * clock.time);
        if self.is_surveying() {
            label = format!("following linear waves to choose the grid: {} done", self.state.survey.0.len());
        } else if window.saturated {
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
        Snapshot { state: json!(self.state), arrays: self.arrays() }
    }

    fn restore(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        self.state = State::deserialize(state)?;
        // Asking for a later end takes the run on, though its error bar is small enough.
        self.state.extended |= self.settings.end > self.state.end;
        self.state.end = self.state.end.max(self.settings.end);
        if let Some(sizes) = self.state.sizes {
            self.rebuild(sizes)?;
        }
        let read = checkpoint.read(self.arrays());
        self.tube.model().domain.all.agree(read, io::Error::other)?;
        self.tube.restored();
        self.stable_step = self.tube.stable_step().unwrap_or_default();
        self.tube.take_phases();
        Ok(())
    }
}
