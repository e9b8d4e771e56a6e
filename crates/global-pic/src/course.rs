//! One population's course through time: its steps, sorts and sources, and the checks on them.

use crate::engine::{self, Census, Ledger, PHASES, Population};
use crate::model::Model;
use crate::moments::Moments;
use crate::plan::Ranks;
use crate::settings::Setup;
use crate::sources::Dose;
use device::Device;
use global::linear::{Trial, View};
use global::summary::Markers;
use global::{Section, Shells, Spectrum, Start};
use parallel::Communicator;
use run::checkpoint::{Array, Checkpoint};
use run::summary::Performance;
use run::{Clock, Failure, Schedule};
use serde::{Deserialize, Serialize};
use std::io;
use std::sync::Arc;

/// What a checkpoint keeps of it, beside the arrays.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Position {
    pub clock: Clock,
    pub ledger: Ledger,
    pub seconds: [f64; PHASES.len()],
    census: Census,
}

pub struct Course {
    /// The case's own, and that which is being run: the same, or its control.
    given: Arc<Setup>,
    pub setup: Arc<Setup>,
    pub model: Model,
    pub population: Box<dyn Population>,
    pub schedule: Schedule,
    pub position: Position,
    pub ranks: Ranks,
    dose: Dose,
}

impl Course {
    /// Its population is empty until it is loaded or restored.
    pub fn new(
        given: Arc<Setup>,
        (index, control): (usize, bool),
        all: &Communicator,
        domains: usize,
        device: Option<&Device>,
    ) -> io::Result<Self> {
        let setup = given.control.as_ref().filter(|_| control).unwrap_or(&given).clone();
        let model = setup.models[index].clone();
        let (ranks, schedule) =
            (Ranks::new(&model, all, domains, device), setup.timing.schedule(&model.plasma, &model.start));
        let [decay, relaxation] = setup.sources.map(|rate| -(-rate * schedule.interval()).exp_m1());
        let zonal = matches!(model.start, Start::Zonal(_));
        let (refund, neutralise) = (f64::from(zonal) * schedule.interval(), zonal || model.plasma.nonlinear);
        Ok(Self {
            population: engine::new(&model, &ranks)?,
            given,
            setup,
            model,
            schedule,
            position: Position::default(),
            ranks,
            dose: Dose { decay, relaxation, refund, neutralise },
        })
    }

    pub fn over(&self) -> bool {
        self.schedule.over(&self.position.clock)
    }

    /// Takes a step no longer than `longest`, unless it is fixed, and returns whether a sample is due.
    pub fn advance(&mut self, longest: f64) -> Result<bool, Failure> {
        let Position { clock, ledger, .. } = &mut self.position;
        let (tick, cramped) = (self.schedule.tick(clock, longest), |error| {
            Failure(format!("there is no memory for more markers: {error}"))
        });
        self.population.step(tick.step, ledger).map_err(cramped)?;
        if let Some(cause) = self.population.trouble() {
            return Err(Failure(format!("in step {}, {cause}", clock.steps)));
        }
        if !self.population.field().energy.is_finite() {
            return Err(self.failure("became non-finite"));
        }
        if tick.sample && self.dose != Dose::default() {
            self.population.relax(self.dose, ledger);
        }
        if clock.steps.is_multiple_of(self.model.sort_interval) {
            self.population.sort().map_err(cramped)?;
        }
        self.position.seconds.iter_mut().zip(self.population.take_phases()).for_each(|(sum, more)| *sum += more);
        Ok(tick.sample)
    }
}

impl Trial for Course {
    type Position = Position;

    fn begin(&mut self, index: usize, control: bool) -> io::Result<()> {
        let seconds = self.position.seconds;
        self.population.release();
        *self = Self::new(
            self.given.clone(),
            (index, control),
            &self.ranks.all,
            self.ranks.ring.ranks(),
            self.ranks.device.as_ref(),
        )?;
        self.position.seconds = seconds;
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
            clock: self.position.clock,
            field: self.population.field(),
            recurrence: None,
            work: Some(self.position.ledger.work),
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
        self.position.ledger.work.iter_mut().for_each(|work| *work *= factor * factor);
    }

    fn markers(&self) -> Option<Markers> {
        let [solves, iterations] = self.position.ledger.solves;
        Some(Markers {
            field_iterations: (solves > 0).then(|| iterations as f64 / solves as f64),
            count: self.population.census().total(),
            boundary_crossings: self.position.ledger.crossings,
            ..Markers::default()
        })
    }

    fn examine(&mut self, markers: &mut Markers) {
        let (population, removed) = (&mut self.population, self.position.ledger.removed);
        markers.particle_imbalance =
            Moments::imbalance(&population.moments(Shells::new(&self.model.plasma, 1)).concat(), removed);
        markers.signal_to_noise =
            (self.model.start.toroidal() != 0).then(|| population.field().energy / population.noise());
    }

    fn failure(&self, what: &str) -> Failure {
        let Clock { time, steps, .. } = self.position.clock;
        Failure(format!(
            "the potential {what} at t = {time:.4}, in step {steps}. The likely cause is too long a step or too much noise: lower `time.step`, or raise `global_pic.markers`"
        ))
    }

    fn performance(&self, steps: u64) -> Performance {
        let (all, axes) = (&self.ranks.all, crate::plan::AXES.iter().zip([self.ranks.ring.ranks(), self.ranks.clones]));
        let phases =
            PHASES.into_iter().zip(self.position.seconds).filter(|phase| all.ranks() > 1 || phase.0 != "communication");
        Performance {
            decomposition: axes.map(|(axis, count)| (axis.to_string(), count)).collect(),
            offloading: self.population.offloading(),
            ..Performance::of_ranks(steps, self.model.markers, &phases.collect::<Vec<_>>(), all)
        }
    }

    fn snapshot(&mut self) -> (Position, Vec<Array<'_>>) {
        self.position.census = self.population.census();
        (self.position.clone(), self.population.arrays(&self.position.census))
    }

    fn restore(&mut self, position: Position, checkpoint: &mut Checkpoint) -> io::Result<()> {
        self.position = position;
        self.population.restore(&self.position.census, checkpoint)
    }
}
