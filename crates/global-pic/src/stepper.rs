//! Advances one population in time: its steps, sorts and sources, and the checks on them.

use crate::collisions;
use crate::engine::{self, MarkerCounts, PHASES, Population, Totals};
use crate::model::Model;
use crate::moments::Moments;
use crate::ranks::{AXES, Ranks};
use crate::setup::Setup;
use crate::sources::SourceStep;
use global::linear::{Pass, Trial, View};
use global::summary::Markers;
use global::{Section, Shells, Spectrum, Start};
use run::checkpoint::{Array, Checkpoint};
use run::summary::Performance;
use run::{Clock, Failure, Schedule};
use serde::{Deserialize, Serialize};
use std::io;
use std::sync::Arc;

/// What a checkpoint keeps of a stepper, beside the arrays.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct StepperState {
    pub clock: Clock,
    #[serde(rename = "ledger")]
    pub totals: Totals,
    /// The time for which collisions have yet to act.
    #[serde(default)]
    uncollided: f64,
    pub seconds: [f64; PHASES.len()],
    #[serde(rename = "census")]
    counts: MarkerCounts,
}

pub struct Stepper {
    /// The case's own setup, and the one being run, which is the same or that of another pass.
    given: Arc<Setup>,
    pub setup: Arc<Setup>,
    pub model: Model,
    pub population: Box<dyn Population>,
    pub schedule: Schedule,
    pub state: StepperState,
    pub ranks: Ranks,
    /// Applied at each sample.
    sources: SourceStep,
    /// The moments of a neoclassical run before the collisions that have just acted, if it is to be sampled now.
    pub before_collisions: Option<Vec<Vec<Moments>>>,
}

impl Stepper {
    /// For one pass of one mode. The population is empty until it is loaded or restored.
    pub fn new(given: Arc<Setup>, mode: usize, (pass, quietings): (Pass, usize), ranks: Ranks) -> io::Result<Self> {
        let setup = given.ladder.pick(pass, &given)?;
        let model = setup.models[mode].quieted(quietings);
        let schedule = setup.timing.schedule(&model.plasma, &model.start);
        let (interval, zonal) = (schedule.interval(), matches!(model.start, Start::Zonal(_)));
        let sources = SourceStep {
            weight_decay: -(-setup.noise_control * interval).exp_m1(),
            temperature_decay: -(-setup.heat_source * interval).exp_m1(),
            buffering: model.buffer_rate * interval,
            zonal_time: if zonal { interval } else { 0.0 },
            neutralise: zonal || model.plasma.nonlinear,
        };
        let population = engine::new(&model, &ranks)?;
        let state = StepperState::default();
        Ok(Self { given, setup, model, population, schedule, state, ranks, sources, before_collisions: None })
    }

    pub fn over(&self) -> bool {
        self.schedule.over(&self.state.clock)
    }

    /// Takes a step no longer than `longest`, unless it is fixed, and returns whether a sample is due.
    pub fn advance(&mut self, longest: f64) -> Result<bool, Failure> {
        let StepperState { clock, totals, uncollided, .. } = &mut self.state;
        let tick = self.schedule.tick(clock, longest);
        let out_of_memory = |error| Failure(format!("there is no memory for more markers: {error}"));
        self.population.step(tick.step, totals).map_err(out_of_memory)?;
        if let Some(cause) = self.population.failure() {
            return Err(Failure(format!("in step {}, {cause}", clock.steps)));
        }
        if !self.population.field().energy.is_finite() {
            return Err(self.failure("became non-finite"));
        }
        if self.model.collides() {
            *uncollided += tick.step;
            if clock.steps.is_multiple_of(collisions::interval(&self.model, self.setup.timing.step)) {
                self.before_collisions = (tick.sample && self.model.is_neoclassical())
                    .then(|| self.population.moments(Shells::of_profiles(&self.model.plasma)));
                self.population.collide(std::mem::take(uncollided), clock.steps, totals);
            }
        }
        if tick.sample && self.sources != SourceStep::default() {
            self.population.relax(self.sources, totals);
        }
        if clock.steps.is_multiple_of(self.model.sort_interval) {
            self.population.sort().map_err(out_of_memory)?;
        }
        self.state.seconds.iter_mut().zip(self.population.take_phases()).for_each(|(sum, more)| *sum += more);
        Ok(tick.sample)
    }
}

impl Trial for Stepper {
    type Position = StepperState;

    fn begin(&mut self, index: usize, pass: Pass, quietings: usize) -> io::Result<()> {
        let seconds = self.state.seconds;
        self.population.release();
        *self = Self::new(self.given.clone(), index, (pass, quietings), self.ranks.clone())?;
        self.state.seconds = seconds;
        Ok(())
    }

    fn load(&mut self) -> io::Result<()> {
        self.population.load()
    }

    fn step(&mut self) -> Result<bool, Failure> {
        self.advance(self.setup.timing.step)
    }

    fn view(&self) -> View<'_> {
        let model = &self.model;
        View {
            plasma: &model.plasma,
            start: &model.start,
            all: &self.ranks.all,
            schedule: &self.schedule,
            clock: self.state.clock,
            field: self.population.field(),
            recurrence: None,
            work: Some(self.state.totals.work),
            resolution: vec![
                ("radial_cells", model.radial_cells),
                ("poloidal_cells", model.poloidal_cells),
                ("toroidal_cells", model.toroidal_cells),
                ("markers", model.markers as usize),
            ],
        }
    }

    fn section(&self) -> Section {
        self.population.section()
    }

    fn spectrum(&self) -> Spectrum {
        self.population.spectrum()
    }

    fn rescale(&mut self, factor: f64) {
        self.population.rescale(factor);
        self.state.totals.work.iter_mut().for_each(|work| *work *= factor * factor);
    }

    fn markers(&self) -> Option<Markers> {
        let [solves, iterations] = self.state.totals.solves;
        Some(Markers {
            field_iterations: (solves > 0).then(|| iterations as f64 / solves as f64),
            count: self.population.counts().total(),
            boundary_crossings: self.state.totals.crossings,
            ..Markers::default()
        })
    }

    fn examine(&mut self, markers: &mut Markers) {
        let (population, removed) = (&mut self.population, self.state.totals.removed);
        markers.particle_imbalance =
            Moments::imbalance(&population.moments(Shells::new(&self.model.plasma, 1)).concat(), removed);
        markers.signal_to_noise =
            (self.model.start.toroidal() != 0).then(|| population.field().energy / population.noise());
    }

    fn failure(&self, what: &str) -> Failure {
        let Clock { time, steps, .. } = self.state.clock;
        Failure(format!(
            "the potential {what} at t = {time:.4}, in step {steps}. The likely cause is too long a step or too much noise: lower `time.step`, or raise `global_pic.markers`"
        ))
    }

    fn performance(&self, steps: u64) -> Performance {
        let (all, axes) = (&self.ranks.all, AXES.iter().zip([self.ranks.ring.ranks(), self.ranks.clones]));
        let phases =
            PHASES.into_iter().zip(self.state.seconds).filter(|phase| all.ranks() > 1 || phase.0 != "communication");
        // A linear run may have ended on a pass that only tested its answer.
        let markers = if self.model.plasma.nonlinear { &self.model } else { &self.given.models[0] }.markers;
        Performance {
            decomposition: axes.map(|(axis, count)| (axis.to_string(), count)).collect(),
            offloading: self.population.offloading(),
            ..Performance::of_ranks(steps, markers, &phases.collect::<Vec<_>>(), all)
        }
    }

    fn snapshot(&mut self) -> (StepperState, Vec<Array<'_>>) {
        self.state.counts = self.population.counts();
        (self.state.clone(), self.population.arrays(&self.state.counts))
    }

    fn restore(&mut self, state: StepperState, checkpoint: &mut Checkpoint) -> io::Result<()> {
        self.state = state;
        self.population.restore(&self.state.counts, checkpoint)
    }
}
