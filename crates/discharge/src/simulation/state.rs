//! All that a running discharge holds.

use crate::balance::Balancer;
use crate::control::{self, PHASES};
use crate::diagnostics::attached::{Attachment, Log};
use crate::diagnostics::census::{Census, Conditions};
use crate::diagnostics::history::{Series, Totals};
use crate::diagnostics::interval::Interval;
use crate::diagnostics::window::Window;
use crate::engine::Engine;
use crate::model::Model;
use crate::refinement::Refinement;
use parallel::Communicator;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A chosen step is this part of its limit, and is chosen again at the limit or below the second part.
pub const SLACK: [f64; 2] = [0.9, 0.65];

/// Where a run is in its cycle, and what is due.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Schedule {
    pub cycle_steps: u64,
    pub phase: usize,
    /// The steps taken in this phase.
    pub within: u64,
    pub census_due: u64,
    #[serde(default)]
    pub coulomb_due: u64,
    /// The shortest limits on the steps in this cycle, and those that the steps were chosen for.
    pub limits: Option<[f64; 2]>,
    pub chosen_for: [f64; 2],
    /// Whether the window starts afresh with the next step. Until then it has results to show.
    pub renew: bool,
    /// The tolerance to which a steady state was found, and whether it has then been averaged.
    pub settled: Option<(f64, bool)>,
    /// The censuses that found a particle beyond ν_max.
    pub overruns: u64,
    /// Whether `max_particles` has raised a weight that was to stay.
    #[serde(default)]
    pub thinned: bool,
}

impl Schedule {
    pub fn limit(&mut self, limits: [f64; 2]) {
        self.limits = Some([0, 1].map(|n| limits[n].min(self.limits.map_or(1.0, |before| before[n]))));
    }
}

/// All but the engine's own state.
#[derive(Deserialize, Serialize)]
pub struct Tallies {
    #[serde(rename = "calendar")]
    pub schedule: Schedule,
    pub conditions: Conditions,
    pub cycle: Totals,
    pub history: Series<1024>,
    pub window: Window,
    pub balancer: Balancer,
    pub logs: Vec<Log>,
    #[serde(default)]
    pub refinement: Refinement,
}

pub struct Discharge {
    pub engine: Engine,
    pub tallies: Tallies,
    pub attachments: Vec<Attachment>,
    pub interval: Interval,
    pub warnings: Vec<String>,
}

impl Discharge {
    pub fn new(model: Arc<Model>, attachments: Vec<Attachment>, all: Communicator, warnings: Vec<String>) -> Self {
        let mut engine = Engine::new(model, all);
        let census = Census::take(&engine);
        engine.state.fastest.clone_from(&census.fastest);
        engine.set_ceilings();
        let conditions = census.conditions(&engine);
        let chosen_for = control::longest_steps(&engine, &conditions).map(|limit| limit.min(1.0));
        let cycle_steps = control::set_steps(&mut engine, chosen_for.map(|limit| SLACK[0] * limit));
        engine.start();
        let phases = engine.model.electrodes.period().map_or(1, |_| PHASES.min(cycle_steps) as usize);
        let tallies = Tallies {
            schedule: Schedule { cycle_steps, chosen_for, ..Schedule::default() },
            conditions,
            cycle: Totals::new(engine.kicks.len()),
            history: Series::default(),
            window: Window::new(&engine, phases),
            balancer: Balancer::default(),
            logs: vec![Log::default(); attachments.len()],
            refinement: Refinement::default(),
        };
        Self { engine, tallies, attachments, interval: Interval::default(), warnings }
    }

    /// If the case sets an end.
    pub fn steps_left(&self) -> Option<u64> {
        let (time, state) = (&self.engine.model.time, &self.engine.state);
        let to_end = time.end.map(|end| ((end - state.time) / state.step - 1e-3).ceil() as u64);
        time.steps.map(|steps| steps.saturating_sub(state.steps)).or(to_end)
    }

    /// Whether the present particles are steady, and have been averaged.
    pub fn averaged(&self) -> bool {
        let wanted = self.engine.model.numerics.tolerance;
        self.tallies.schedule.settled.is_some_and(|(tolerance, done)| done && tolerance <= wanted)
    }
}
