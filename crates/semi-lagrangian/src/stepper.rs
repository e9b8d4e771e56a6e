//! Advances one distribution in time, and checks it.

use crate::balance::Books;
use crate::engine::{self, Distribution, PHASES};
use crate::layout::{AXES, Layout};
use crate::model::Model;
use crate::setup::Setup;
use device::Device;
use global::Section;
use global::linear::{Pass, Trial, View};
use parallel::Communicator;
use run::checkpoint::{Array, Checkpoint};
use run::summary::Performance;
use run::{Clock, Failure, Schedule};
use serde::{Deserialize, Serialize};
use std::io;
use std::sync::Arc;

/// The slow relaxation to a Maxwellian acts once in this many steps, for all of them.
const STEPS_PER_RELAXATION: u64 = 8;

/// What a checkpoint keeps of a stepper, beside the distribution.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct StepperState {
    pub clock: Clock,
    /// Per volume so far: given by the sources, and taken by the buffers.
    pub energies: [f64; 2],
    /// The time for which collisions have yet to act, and the same for the relaxation.
    #[serde(default)]
    uncollided: f64,
    #[serde(default)]
    unrelaxed: f64,
    /// The main ion's, and the other species'. The checkpoints of the first release have none.
    books: Option<Books>,
    #[serde(default)]
    other_books: Vec<Books>,
    /// The time until which that release ran it.
    pub unbalanced_until: Option<f64>,
    seconds: [f64; PHASES.len()],
}

pub struct Stepper {
    /// The case's own setup, and the one being run, which is the same or that of another pass.
    given: Arc<Setup>,
    pub setup: Arc<Setup>,
    pub model: Model,
    pub distribution: Box<dyn Distribution>,
    pub schedule: Schedule,
    pub state: StepperState,
    pub layout: Layout,
}

impl Stepper {
    /// For one pass of one mode. The distribution is unperturbed until it is loaded or restored.
    /// `parts` ranks share each μ.
    pub fn new(
        given: Arc<Setup>,
        index: usize,
        pass: Pass,
        all: &Communicator,
        parts: usize,
        device: Option<&Device>,
    ) -> io::Result<Self> {
        let setup = given.ladder.pick(pass, &given)?;
        let model = setup.models[index].clone();
        let (layout, schedule) =
            (Layout::new(&model.grid, all, parts, device), setup.timing.schedule(&model.plasma, &model.start));
        Ok(Self {
            distribution: engine::new(&model, &layout)?,
            given,
            setup,
            model,
            schedule,
            state: StepperState::default(),
            layout,
        })
    }

    /// Takes a step no longer than `longest`, unless it is fixed, and returns whether a sample is due.
    pub fn advance(&mut self, longest: f64) -> Result<bool, Failure> {
        let StepperState { clock, energies, uncollided, unrelaxed, seconds, .. } = &mut self.state;
        let tick = self.schedule.tick(clock, longest);
        *uncollided += tick.step;
        if clock.steps.is_multiple_of(self.model.steps_per_collision(self.setup.timing.step)) {
            self.distribution.collide(std::mem::take(uncollided));
        }
        *unrelaxed += tick.step;
        if clock.steps % STEPS_PER_RELAXATION == 1 {
            self.distribution.relax(std::mem::take(unrelaxed));
        }
        energies.iter_mut().zip(self.distribution.step(tick.step)).for_each(|(sum, more)| *sum += more);
        seconds.iter_mut().zip(self.distribution.take_phases()).for_each(|(sum, more)| *sum += more);
        if let Some(cause) = self.distribution.failure() {
            return Err(Failure(format!("in step {}, {cause}", clock.steps)));
        }
        if self.distribution.solver().field.energy.is_finite() {
            Ok(tick.sample)
        } else {
            Err(self.failure("became non-finite"))
        }
    }
}

impl Trial for Stepper {
    type Position = StepperState;

    fn begin(&mut self, index: usize, pass: Pass, _: usize) -> io::Result<()> {
        let seconds = self.state.seconds;
        self.distribution.release();
        *self = Self::new(
            self.given.clone(),
            index,
            pass,
            &self.layout.all,
            self.layout.radial.ranks(),
            self.layout.device.as_ref(),
        )?;
        self.state.seconds = seconds;
        Ok(())
    }

    fn load(&mut self) -> io::Result<()> {
        engine::load(&self.model, &mut *self.distribution);
        Ok(())
    }

    fn step(&mut self) -> Result<bool, Failure> {
        self.advance(self.setup.timing.step)
    }

    fn view(&self) -> View<'_> {
        let Model { plasma, start, grid, .. } = &self.model;
        View {
            plasma,
            start,
            all: &self.layout.all,
            schedule: &self.schedule,
            clock: self.state.clock,
            field: &self.distribution.solver().field,
            work: None,
            recurrence: self.model.recurrence_time(),
            resolution: vec![
                ("radial_points", grid.rings),
                ("poloidal_points", grid.angles),
                ("toroidal_points", grid.planes),
                ("velocity_points", grid.velocities),
                ("magnetic_moment_points", grid.moments.len()),
            ],
        }
    }

    fn section(&self) -> Section {
        self.distribution.solver().section()
    }

    fn rescale(&mut self, factor: f64) {
        self.distribution.rescale(factor);
    }

    fn failure(&self, what: &str) -> Failure {
        let Clock { time, steps, .. } = self.state.clock;
        Failure(format!(
            "the potential {what} at t = {time:.4}, in step {steps}. The likely cause is too long a step: lower `time.step`"
        ))
    }

    fn performance(&self, steps: u64) -> Performance {
        let Layout { all, radial, magnetic, .. } = &self.layout;
        let phases =
            PHASES.into_iter().zip(self.state.seconds).filter(|phase| all.ranks() > 1 || phase.0 != "communication");
        Performance {
            decomposition: AXES
                .iter()
                .zip([radial.ranks(), magnetic.ranks()])
                .map(|(axis, count)| (axis.to_string(), count))
                .collect(),
            ..Performance::of_ranks(steps, self.given.models[0].points() as u64, &phases.collect::<Vec<_>>(), all)
        }
    }

    fn snapshot(&mut self) -> (StepperState, Vec<Array<'_>>) {
        let mut all = self.distribution.books().into_iter().map(|own| own.clone());
        (
            StepperState { books: all.next(), other_books: all.collect(), ..self.state.clone() },
            self.distribution.arrays(),
        )
    }

    fn restore(&mut self, state: StepperState, checkpoint: &mut Checkpoint) -> io::Result<()> {
        self.state = state;
        let (books, StepperState { books: main, other_books, clock, unbalanced_until, .. }) =
            (self.distribution.books(), &mut self.state);
        if main.is_none() && !books.is_empty() && clock.steps > 0 {
            *unbalanced_until = Some(clock.time);
        }
        books
            .into_iter()
            .zip(main.take().into_iter().chain(other_books.drain(..)))
            .for_each(|(books, stored)| *books = stored);
        self.layout.all.agree(checkpoint.read(self.distribution.arrays()), io::Error::other)?;
        self.distribution.refresh();
        Ok(())
    }
}
