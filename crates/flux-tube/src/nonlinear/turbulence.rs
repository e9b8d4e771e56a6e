//! The state of a nonlinear run, its steps and its samples.

use super::cadence::{Cadence, Limits};
use super::film::{self, Film};
use super::history::{Sample, Snapshots, Window};
use super::survey::{Findings, Survey};
use super::transfer::Turbulence;
use crate::backend::new_tube;
use crate::domain::Ranks;
use crate::grid::Point;
use crate::guard::Guard;
use crate::keys::Scheme;
use crate::model::Model;
use crate::probe::Probe;
use crate::setup::{Common, NonlinearSettings, Sizes};
use crate::step::{Phases, Tube};
use crate::summary::Change;
use case::Refusal;
use numerics::{Complex, random};
use run::{Clock, Failure, Resources, Schedule, WarmStart};
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;
use std::io;

/// A flow that shortens the stable step this many times is a runaway, not turbulence.
const COLLAPSE: f64 = 1e4;
/// The noise that parts a moved state from its past, as a first δn/n in ρ_ref/R₀.
const SEED: f64 = 0.01;
/// Samples between looks at the error bar.
const REVIEW_INTERVAL: u64 = 20;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct State {
    pub(super) clock: Clock,
    pub(super) samples: Vec<Sample>,
    /// A sample at an end that fell between the regular ones.
    pub(super) closing: Option<Sample>,
    pub(super) snapshots: Snapshots,
    guard: Guard,
    cadence: Cadence,
    pub(super) phases: Phases,
    /// The error bar has reached its tolerance.
    pub(super) converged: bool,
    /// The latest end that this run has been given, and whether an earlier one was.
    pub(super) end: f64,
    pub(super) extended: bool,
    /// Whether the last look found saturated turbulence that had not died.
    pub(super) turbulent: bool,
    pub(super) warm_start: bool,
    pub(super) survey: Survey,
    pub(super) findings: Option<Findings>,
    /// The sizes, if they have been changed, and the first sample that can be averaged since then.
    pub(super) sizes: Option<Sizes>,
    pub(super) changes: Vec<Change>,
    pub(super) since: usize,
    /// The time and the strain of each frame of the film.
    pub(super) shots: Vec<[f64; 2]>,
}

impl State {
    /// Forgets what holds only of the earlier sizes.
    pub(super) fn begin_again(&mut self, sizes: Sizes) {
        (self.guard, self.cadence, self.shots, self.closing) = Default::default();
        (self.converged, self.turbulent, self.sizes) = (false, false, Some(sizes));
    }
}

pub struct Nonlinear {
    pub(super) common: Common,
    pub(super) settings: NonlinearSettings,
    pub(super) schedule: Schedule,
    pub(super) ranks: Ranks,
    pub(super) resources: Resources,
    /// The bytes that a rank may use.
    pub(super) memory: u64,
    /// What it begins from, until its first step.
    start: Option<WarmStart>,
    pub(super) sizes: Sizes,
    pub(super) tube: Box<dyn Tube>,
    pub(super) probes: Vec<Probe>,
    pub(super) film: Film,
    /// The stable step with no flow, and for the present state.
    linear_step: f64,
    pub(super) stable_step: f64,
    pub(super) state: State,
    pub(super) failed: bool,
}

/// Fills the tube with [`noise`].
pub fn fill_with_noise(tube: &mut dyn Tube, amplitude: f64, seed: u64) {
    tube.fill(&noise(tube.model(), amplitude, seed));
}

/// Density noise of this root mean square, in the modes with ky > 0.
fn noise(model: &Model, amplitude: f64, seed: u64) -> impl Fn(Point) -> Complex + Sync + use<> {
    let (grid, gyroradius) = (&model.grid, model.plasma.main_species().gyroradius());
    let size =
        |kx: f64, ky: f64| if ky == 0.0 { 0.0 } else { 1.0 / (1.0 + (kx * kx + ky * ky) * (gyroradius / 0.4).powi(2)) };
    let norm = grid.modes.iter().map(|mode| mode.multiplicity * size(mode.kx, mode.ky).powi(2)).sum::<f64>().sqrt();
    let noise = grid.modes.iter().zip(0..).map(|(mode, index)| {
        Complex::from_polar(amplitude / norm * size(mode.kx, mode.ky), TAU * random::uniform(seed, [index, 0, 0, 0])[0])
    });
    let noise: Vec<Complex> = noise.collect();
    // The envelope has unit mean square, and vanishes at the ends so that linked modes join smoothly.
    let envelope = |z: usize| (1.0 - (TAU * z as f64 / grid.theta.len() as f64).cos()) / 1.5_f64.sqrt();
    let (envelope, maxwellian): (Vec<f64>, _) = ((0..grid.theta.len()).map(envelope).collect(), grid.maxwellian());
    move |point| noise[point.mode] * (envelope[point.z] * maxwellian(point))
}

impl Nonlinear {
    pub fn new(
        common: Common,
        settings: NonlinearSettings,
        ranks: Ranks,
        (resources, memory): (Resources, u64),
        start: Option<WarmStart>,
    ) -> io::Result<Self> {
        let sizes = settings.sizes;
        let tube = new_tube(&common, Model::new(&common, sizes.wavenumbers(), sizes.resolution, &ranks))?;
        let mut run = Self {
            schedule: settings.schedule(&common),
            linear_step: tube.stable_step().unwrap_or_default(),
            stable_step: 0.0,
            state: State { end: settings.end, warm_start: start.is_some(), ..State::default() },
            failed: false,
            probes: Vec::new(),
            film: Film::new(&common, sizes),
            common,
            settings,
            ranks,
            resources,
            memory,
            start,
            sizes,
            tube,
        };
        run.fill(None);
        run.sample(true).map_err(io::Error::other)?;
        Ok(run)
    }

    /// Gives the run an empty tube of these sizes.
    pub(super) fn rebuild(&mut self, sizes: Sizes) -> io::Result<()> {
        let common = self.settings.common_for(&self.common, sizes);
        self.tube = new_tube(&common, Model::new(&common, sizes.wavenumbers(), sizes.resolution, &self.ranks))?;
        (self.sizes, self.film) = (sizes, Film::new(&common, sizes));
        self.linear_step = self.tube.stable_step().unwrap_or_default();
        Ok(())
    }

    /// Fills the tube with the `present` turbulence, or else with that of the warm start, or else with noise.
    pub(super) fn fill(&mut self, present: Option<&Turbulence>) {
        let (tube, seed) = (&mut *self.tube, self.common.seed);
        match present.or(self.start.as_ref().and_then(|start| start.state().ok())) {
            Some(turbulence) => {
                let noise = noise(tube.model(), SEED / self.common.line.major_radius(), seed);
                turbulence.fill(tube, seed, &noise);
            }
            None => fill_with_noise(tube, self.settings.initial_amplitude, seed),
        }
        self.tube.take_phases();
        self.stable_step = self.tube.stable_step().unwrap_or_default();
    }

    /// The samples that are averaged.
    pub(super) fn window(&self) -> Window<'_> {
        Window::new(&self.state.samples[self.state.since..], self.common.time_unit())
    }

    /// Its present state, for other runs to start from.
    pub fn turbulence(&self) -> Result<Turbulence, Refusal> {
        let (window, refuse) =
            (self.window(), |cause: &str| Err(Refusal::new("start_from", cause, "start without it")));
        if !window.saturated || window.quenched {
            return refuse("the run to start from has no saturated turbulence");
        }
        if self.ranks.all.any([2.0 * Turbulence::bytes(&*self.tube) > self.memory as f64]) == [true] {
            return refuse("the state of the run to start from does not fit in the memory of one rank");
        }
        Ok(Turbulence::of(&*self.tube))
    }

    /// Whether the last step has ended at a look at the averages.
    pub(super) fn is_at_review(&self) -> bool {
        let Clock { time, samples, .. } = self.state.clock;
        samples.is_multiple_of(REVIEW_INTERVAL) && self.state.samples.last().is_some_and(|last| last.time == time)
    }

    pub(super) fn tolerance(&self) -> Option<f64> {
        let stops = !self.state.extended && !self.schedule.counts_steps();
        Some(self.settings.flux_tolerance).filter(|&tolerance| stops && tolerance > 0.0)
    }

    pub(super) fn sample(&mut self, regular: bool) -> Result<(), Failure> {
        let (budget, clock) = (self.tube.budget(), self.state.clock);
        // An irregular sample must leave no trace on a run that is later extended.
        let mut guard = self.state.guard.clone();
        guard.audit(&clock, &budget, 0.0)?;
        let sample = Sample::new(clock.time, budget, &*self.tube);
        if !regular {
            self.state.closing = Some(sample);
            return Ok(());
        }
        self.state.guard = guard;
        self.state.samples.push(sample);
        self.state.snapshots.offer(clock.samples, clock.time, &*self.tube);
        if self.is_at_review() {
            let window = self.window();
            let met = self.tolerance().is_some_and(|own| window.time_needed(own, self.common.time_unit()) == 0.0);
            (self.state.converged, self.state.turbulent) =
                (window.saturated && met, window.saturated && !window.quenched);
        }
        if self.state.turbulent && clock.samples.is_multiple_of(film::SPACING) {
            self.film.shoot(self.state.shots.len(), &*self.tube);
            self.state.shots.push([clock.time, self.tube.strain()]);
        }
        Ok(())
    }

    pub(super) fn step(&mut self) -> Result<(), Failure> {
        let (stable, state) = (self.stable_step, &mut self.state);
        if self.common.time.step.is_none() && stable * COLLAPSE < self.linear_step {
            return Err(state.guard.failure(&state.clock, "ran away, and the time step collapsed,"));
        }
        (state.closing, self.start) = (None, None);
        let mut wanted = self.common.courant_number * stable;
        if self.common.scheme() == Scheme::Implicit {
            let linear = self.common.courant_number * self.linear_step;
            wanted =
                state.cadence.step(Limits { linear, stable: wanted, interval: self.schedule.interval() }, &state.clock);
        }
        let tick = self.schedule.tick(&mut state.clock, wanted);
        state.guard.note_step(tick.step, stable);
        if tick.sample || self.schedule.over(&state.clock) {
            self.tube.measure_next_step();
        }
        self.tube.step(tick.step);
        // A Courant number below one asks for a step that is never stretched.
        let dissipation = state.samples.last().map_or(0.0, Sample::other_dissipation);
        let stretches = self.common.courant_number >= 1.0 && dissipation > 0.0;
        state.cadence.note(stretches.then(|| self.tube.step_damping() / dissipation));
        state.phases += self.tube.take_phases();
        self.stable_step =
            self.tube.stable_step().ok_or_else(|| state.guard.failure(&state.clock, "became non-finite"))?;
        if tick.sample || self.schedule.over(&state.clock) { self.sample(tick.sample) } else { Ok(()) }
    }
}
