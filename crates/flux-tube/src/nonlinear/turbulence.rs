//! The state of a nonlinear run, its steps and its samples.

use super::cadence::{Cadence, Limits};
use super::history::{Sample, Snapshots, Window};
use crate::backend::new_tube;
use crate::domain::Ranks;
use crate::guard::Guard;
use crate::keys::Scheme;
use crate::model::Model;
use crate::setup::{Common, NonlinearSettings};
use crate::step::{Phases, Tube};
use numerics::{Complex, random};
use run::{Clock, Failure, Schedule};
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;
use std::io;

/// A flow that shortens the stable step this many times is a runaway, not turbulence.
const COLLAPSE: f64 = 1e4;
/// Samples between looks at the error bar.
const REVIEW_INTERVAL: u64 = 20;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct State {
    pub(super) clock: Clock,
    pub(super) samples: Vec<Sample>,
    /// A sample at an end that fell between the regular ones.
    pub(super) closing: Option<Sample>,
    pub(super) snapshots: Snapshots,
    guard: Guard,
    #[serde(default)]
    cadence: Cadence,
    pub(super) phases: Phases,
    /// The error bar has reached its tolerance.
    pub(super) converged: bool,
    /// The latest end that this run has been given, and whether an earlier one was.
    pub(super) end: f64,
    pub(super) extended: bool,
}

pub struct Nonlinear {
    pub(super) common: Common,
    pub(super) settings: NonlinearSettings,
    pub(super) schedule: Schedule,
    pub(super) tube: Box<dyn Tube>,
    /// The stable step with no flow, and for the present state.
    linear_step: f64,
    pub(super) stable_step: f64,
    pub(super) state: State,
    pub(super) failed: bool,
}

/// Fills the tube with density noise of this root mean square, in the modes with ky > 0.
pub fn fill_with_noise(tube: &mut dyn Tube, amplitude: f64, seed: u64) {
    let model = tube.model();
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
    tube.fill(&|point| noise[point.mode] * (envelope[point.z] * maxwellian(point)));
}

impl Nonlinear {
    pub fn new(common: Common, settings: NonlinearSettings, ranks: &Ranks) -> io::Result<Self> {
        let mut tube = new_tube(&common, Model::new(&common, settings.wavenumbers(), common.resolution, ranks))?;
        let linear_step = tube.stable_step().unwrap_or_default();
        fill_with_noise(&mut *tube, settings.initial_amplitude, common.seed);
        tube.take_phases();
        let mut run = Self {
            schedule: settings.schedule(&common),
            stable_step: tube.stable_step().unwrap_or_default(),
            state: State { end: settings.end, ..State::default() },
            failed: false,
            common,
            settings,
            tube,
            linear_step,
        };
        run.sample(true).map_err(io::Error::other)?;
        Ok(run)
    }

    pub(super) fn tolerance(&self) -> Option<f64> {
        let stops = !self.state.extended && !self.schedule.counts_steps();
        Some(self.settings.flux_tolerance).filter(|&tolerance| stops && tolerance > 0.0)
    }

    fn sample(&mut self, regular: bool) -> Result<(), Failure> {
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
        if let Some(tolerance) = self.tolerance().filter(|_| clock.samples.is_multiple_of(REVIEW_INTERVAL)) {
            let (unit, window) = (self.common.time_unit(), Window::new(&self.state.samples, self.common.time_unit()));
            self.state.converged = window.saturated && window.time_needed(tolerance, unit) == 0.0;
        }
        Ok(())
    }

    pub(super) fn step(&mut self) -> Result<(), Failure> {
        let (stable, state) = (self.stable_step, &mut self.state);
        if self.common.time.step.is_none() && stable * COLLAPSE < self.linear_step {
            return Err(state.guard.failure(&state.clock, "ran away, and the time step collapsed,"));
        }
        state.closing = None;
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
