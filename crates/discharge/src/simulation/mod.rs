//! A discharge as the run driver sees it.

mod outcome;
mod state;
mod stepping;
mod storage;

pub use state::Discharge;

use crate::refinement::{SPLIT, likely_splits};
use gas::ELECTRON;
use run::checkpoint::{Checkpoint, Snapshot};
use run::{Failure, Note, Outcome, Progress, Simulation};

/// A run with no end gives up here.
const MOST_STEPS: u64 = 2_000_000_000;

impl Simulation for Discharge {
    fn advance(&mut self, notes: &mut Vec<Note>) -> Result<(), Failure> {
        self.advance_interval(notes)
    }

    fn finished(&self) -> bool {
        let settled = self.averaged() && !self.tallies.refinement.unfinished(&self.engine, &self.tallies.conditions);
        self.steps_left().map_or(settled || self.engine.state.steps >= MOST_STEPS, |left| left == 0)
    }

    fn progress(&self) -> Progress {
        let (state, history) = (&self.engine.state, &self.tallies.history);
        let fraction = match self.steps_left() {
            Some(left) => state.steps as f64 / (state.steps as f64 + left as f64),
            None => {
                let (numerics, refinement) = (&self.engine.model.numerics, &self.tallies.refinement);
                let own = (0.8 * refinement.stage(history).steadiness(numerics.tolerance)).min(0.95);
                // Each number of particles costs `SPLIT` times the last.
                let done = refinement.splits();
                let last = numerics.density_tolerance.map_or(done, |_| done.max(likely_splits(&self.engine.model)));
                let work = |stages: usize| SPLIT.powi(stages as i32) - 1.0;
                (work(done) + own * (work(done + 1) - work(done))) / work(last + 1)
            }
        };
        let density = self.tallies.conditions.peak_densities[ELECTRON];
        Progress { fraction, label: format!("t = {:.3e} s, peak electron density {density:.3e} /m³", state.time) }
    }

    fn outcome(&self) -> Outcome {
        self.results()
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        self.save()
    }

    fn restore(&mut self, state: &serde_json::Value, checkpoint: &mut Checkpoint) -> std::io::Result<()> {
        self.load(state, checkpoint)
    }
}
