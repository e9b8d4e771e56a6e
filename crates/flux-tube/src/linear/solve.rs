//! One mode on one grid, advanced until its growth rate is known.

use super::context::Context;
use super::history::History;
use super::measurement::Measurement;
use super::parity::Parity;
use super::purity::Filter;
use super::refinement::Trial;
use super::roughness::Unresolved;
use super::structure::{self, Details, FluxWeights};
use crate::backend::new_tube;
use crate::guard::Guard;
use crate::keys::Axis;
use crate::setup::{Common, Resolution, Target};
use crate::step::{Tube, mean_square};
use crate::terms::Dissipation;
use numerics::Complex;
use numerics::exponentials::norm;
use run::summary::ModeStatus;
use run::{Clock, Failure, Schedule};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// The share of the tolerance that convergence in time may use.
pub const TIME_SHARE: f64 = 0.1;
/// A Floquet rate is read from single samples rather than fitted, so it gets this many times more.
const FLOQUET_SHARE: f64 = 3.0;
/// Samples between budgets, which cost about a step each.
const BUDGET_INTERVAL: u64 = 8;
/// The state is rescaled when ln|φ| leaves this range, long before `f32` would overflow.
const LOG_RANGE: f64 = 15.0;
/// Samples may be thousands of steps apart, so steps go on for no longer than this at a time.
const LONGEST_ADVANCE: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct State {
    pub resolution: Resolution,
    pub clock: Clock,
    history: History,
    guard: Guard,
    /// ln of the factor by which the state has been divided.
    log_scale: f64,
    balance: Vec<[f64; 4]>,
    weights: FluxWeights,
    settled: bool,
}

pub struct Solve {
    pub state: State,
    pub tube: Box<dyn Tube>,
    target: Target,
    schedule: Schedule,
    tolerance: f64,
    observation_time: f64,
    floquet_period: Option<f64>,
    free_wave: bool,
    time_unit: f64,
    courant_number: f64,
}

impl Solve {
    pub fn new(context: &Context, target: Target, resolution: Resolution) -> std::io::Result<Self> {
        let Context { common, settings, .. } = context;
        let mut model = context.model(&target, resolution);
        if let Some(parallel) = target.parallel {
            // One turn is one wavelength. The slab is symmetric, so the sign of k∥ does not matter.
            model.grid.metric.iter_mut().for_each(|metric| metric.parallel_gradient = parallel.abs());
        }
        // Dissipation acts on the trapped-passing boundary like collisions, and erodes a zonal residual
        // at only first order in the spacing. Refinement tends to none, so it starts from there.
        let Dissipation { parallel, velocity, .. } = &mut model.dissipation;
        for (axis, rate) in [(Axis::ParallelPoints, parallel), (Axis::VelocityPoints, velocity)] {
            if target.zonal() && settings.refine.contains(&axis) {
                *rate = 0.0;
            }
        }
        let shortening = settings.shortening(common, &target, resolution);
        model.max_drift_frequency.iter_mut().for_each(|cap| *cap *= shortening);
        let state = State {
            resolution,
            clock: Clock::default(),
            history: History::default(),
            guard: Guard::default(),
            log_scale: 0.0,
            balance: Vec::new(),
            weights: Vec::new(),
            settled: false,
        };
        Ok(Self {
            state,
            tube: new_tube(common, model)?,
            target,
            schedule: settings.schedule(common, &target),
            tolerance: TIME_SHARE * settings.tolerance,
            observation_time: settings.observation_time(common, &target),
            floquet_period: target.floquet_period(common),
            free_wave: target.free_wave(common),
            time_unit: common.time_unit(),
            courant_number: common.courant_number / shortening,
        })
    }

    pub fn start(&mut self, common: &Common) -> Result<(), Failure> {
        let perturbation = structure::perturbation(common, &self.target, self.tube.model());
        self.tube.fill(&perturbation);
        self.sample()
    }

    pub fn over(&self) -> bool {
        self.schedule.over(&self.state.clock) || self.state.settled && !self.schedule.counts_steps()
    }

    /// Whether it stopped for want of time, so that a later end would take it further.
    pub fn out_of_time(&self) -> bool {
        self.schedule.counts_steps() || !self.state.settled
    }

    pub fn fraction(&self) -> f64 {
        let elapsed = self.state.clock.time / self.observation_time;
        self.schedule.fraction(&self.state.clock).max(if self.schedule.counts_steps() {
            0.0
        } else {
            elapsed / (elapsed + 0.1)
        })
    }

    /// Advances to the next sample, or to the end, or for a moment. The steps do not depend on which.
    pub fn advance(&mut self) -> Result<(), Failure> {
        let broken = |state: &State| state.guard.failure(&state.clock, "became non-finite");
        let stable = self.tube.stable_step().ok_or_else(|| broken(&self.state))?;
        let started = Instant::now();
        loop {
            let tick = self.schedule.tick(&mut self.state.clock, self.courant_number * stable);
            self.state.guard.note_step(tick.step, stable);
            let audited = tick.sample && self.state.clock.samples.is_multiple_of(BUDGET_INTERVAL);
            if audited || self.state.guard.suspicious() {
                self.tube.measure_next_step();
            }
            self.tube.step(tick.step);
            if !self.tube.field(0).iter().all(|value| value.norm_sqr().is_finite()) {
                return Err(broken(&self.state));
            }
            if tick.sample {
                self.sample()?;
            }
            if self.over() {
                return self.audit();
            }
            if tick.sample || started.elapsed() > LONGEST_ADVANCE {
                return Ok(());
            }
        }
    }

    fn audit(&mut self) -> Result<(), Failure> {
        if self.state.balance.last().is_some_and(|last| last[0] == self.state.clock.time) {
            return Ok(());
        }
        let (budget, mean_square) = (self.tube.budget(), mean_square(&*self.tube, |_| 1.0));
        let state = &mut self.state;
        state.guard.audit(&state.clock, &budget, state.log_scale)?;
        let energy = budget.free_energy.max(f64::MIN_POSITIVE);
        state.balance.push([
            state.clock.time,
            energy.ln() + 2.0 * state.log_scale,
            budget.drive / energy,
            budget.dissipation() / energy,
        ]);
        state.weights = structure::weights(&budget, mean_square);
        Ok(())
    }

    fn sample(&mut self) -> Result<(), Failure> {
        let regular = self.state.clock.samples.is_multiple_of(BUDGET_INTERVAL);
        if regular || self.state.guard.suspicious() {
            self.audit()?;
        }
        let log_size = 0.5 * mean_square(&*self.tube, |_| 1.0).ln();
        if log_size.abs() > LOG_RANGE || regular && self.target.parallel.is_some() && !self.target.zonal() {
            self.rescale(log_size.clamp(-60.0, 60.0));
        }
        let (grid, interval) = (&self.tube.model().grid, self.schedule.interval());
        let history = &mut self.state.history;
        history.push(structure::along_line(&*self.tube, 0), self.state.log_scale);
        if self.target.zonal() {
            let mean: f64 = grid.average.iter().zip(self.tube.field(0)).map(|(weight, value)| weight * value.re).sum();
            history.zonal.push(mean * self.state.log_scale.exp());
        } else if let Some(period) = self.floquet_period {
            let measurement =
                history.measure_floquet_mode(interval, period / interval, FLOQUET_SHARE * self.tolerance, false);
            self.state.settled = measurement.status != ModeStatus::Unconverged;
        } else {
            let known = history.review(interval, self.tolerance);
            self.state.settled = known || self.free_wave && history.measure_wave(self.tolerance, false).free_wave;
        }
        Ok(())
    }

    /// Divides the state by exp(`log_size`). A plane wave is also cleared of other harmonics along z,
    /// which rounding seeds and which may grow faster.
    fn rescale(&mut self, log_size: f64) {
        if self.target.parallel.is_some() && !self.target.zonal() {
            let (grid, mut values) = (&self.tube.model().grid, self.tube.values());
            let (rows, points, index) = (grid.theta.len() * grid.modes.len(), grid.velocity.len(), grid.indexing());
            let wave = |row: usize| Complex::cis(grid.theta[row / grid.modes.len()]);
            for (slab, v) in
                (0..values.len()).step_by(rows * points).flat_map(|slab| (0..points).map(move |v| (slab, v)))
            {
                let amplitude: Complex = (0..rows).map(|row| values[slab + row * points + v] * wave(row).conj()).sum();
                (0..rows).for_each(|row| values[slab + row * points + v] = amplitude / rows as f64 * wave(row));
            }
            self.tube.fill(&|point| values[index(point)]);
        }
        self.tube.scale((-log_size).exp());
        self.state.log_scale += log_size;
    }

    /// The result. A steady mode is first cleared of what is left of the others, so the solve cannot go on.
    pub fn finish(&mut self) -> (Trial, Vec<Details>) {
        let (trial, details) = self.conclude();
        if trial.measurements[0].status != ModeStatus::Converged {
            return (trial, details);
        }
        let parity = Parity::of(self.tube.model(), &self.target, &details[0].fields[0]);
        // What the symmetry leaves has no flux of momentum, and is seldom large.
        let filtered = if parity.is_none() || details[0].weights.is_empty() { self.filtered() } else { None };
        let is_pure = filtered.is_some();
        let Some(mut values) = filtered.or_else(|| parity.as_ref().map(|_| self.tube.values())) else {
            return (trial, details);
        };
        parity.iter().for_each(|parity| parity.project(&mut values));
        let index = self.tube.model().grid.indexing();
        self.tube.fill(&|point| values[index(point)]);
        self.state.weights = structure::weights(&self.tube.budget(), mean_square(&*self.tube, |_| 1.0));
        self.conclude_with(is_pure, |potential| {
            parity.as_ref().map(|own| own.potential(&potential)).unwrap_or(potential)
        })
    }

    /// The g of the fastest mode alone, if the fit shows others. It takes at most half as many steps again.
    fn filtered(&mut self) -> Option<Vec<Complex>> {
        let (history, interval) = (&self.state.history, self.schedule.interval());
        let fastest =
            history.dominant(interval).filter(|_| self.floquet_period.is_none() && !self.schedule.counts_steps())?;
        let filter =
            Filter::new(fastest.rate, history.terms(interval), interval, self.state.clock.samples as usize / 4)?;
        let steps = self.state.clock.steps.div_ceil(self.state.clock.samples);
        Some(filter.apply(&mut *self.tube, |tube| {
            (0..steps * filter.samples as u64).for_each(|_| tube.step(interval / steps as f64))
        }))
    }

    /// What is known so far.
    pub fn conclude(&self) -> (Trial, Vec<Details>) {
        self.conclude_with(false, |potential| potential)
    }

    /// `part` is what the state has kept of a potential in the history, and `is_pure` says that it has been filtered.
    fn conclude_with(&self, is_pure: bool, part: impl Fn(Vec<Complex>) -> Vec<Complex>) -> (Trial, Vec<Details>) {
        let (state, interval) = (&self.state, self.schedule.interval());
        let long_enough = state.clock.time >= 0.7 * self.observation_time;
        let mut history = state.history.clone();
        let start = history.zonal.first().copied().unwrap_or(1.0);
        history.zonal.iter_mut().for_each(|value| *value /= start);
        let mut measurement = match self.floquet_period {
            _ if self.target.zonal() => history.measure_zonal_flow(interval, 1.0 / self.time_unit, long_enough),
            _ if self.free_wave => history.measure_wave(self.tolerance, long_enough),
            Some(period) => {
                history.measure_floquet_mode(interval, period / interval, FLOQUET_SHARE * self.tolerance, long_enough)
            }
            None => history.measure_growth(interval, self.tolerance, long_enough),
        };
        let steady = measurement.status == ModeStatus::Converged && self.floquet_period.is_none();
        let term = history.dominant(interval).filter(|_| steady);
        let (potential, last) = (part(history.eigenfunction(term.as_ref())), part(history.eigenfunction(None)));
        // A plane wave is resolved as well as its one wavelength is.
        let judged = measurement.status != ModeStatus::Stable && self.target.parallel.is_none() && !self.target.zonal();
        let growth_rate = measurement.growth_rate.filter(|&rate| judged && rate > 0.0);
        let unresolved = growth_rate
            .and_then(|rate| Unresolved::new(Complex::new(rate, -measurement.frequency.unwrap_or(0.0)), &potential));
        if unresolved.is_some() {
            measurement = Measurement { unresolved: true, ..Measurement::default() };
        }
        measurement.bound = (measurement.status == ModeStatus::Stable).then(|| history.bound(interval));
        let difference: Vec<Complex> = potential.iter().zip(last).map(|(a, b)| a - b).collect();
        let pure = term.is_some() && unresolved.is_none() && (is_pure || norm(&difference) < 0.1 * norm(&potential));
        let details = Details {
            interval,
            balance: state.balance.clone(),
            log_amplitude: history.log_amplitude,
            zonal: history.zonal,
            ..Details::new(&*self.tube, potential, pure.then(|| state.weights.clone()))
        };
        measurement.edge = details.edge;
        let unresolved = Vec::from_iter(unresolved);
        (
            Trial { resolution: state.resolution, measurements: vec![measurement], rates: Vec::new(), unresolved },
            vec![details],
        )
    }
}
