//! The steps of a discharge: cycles and their phases, and when to adapt and to average.

use super::state::{Discharge, SLACK, Tallies};
use crate::balance::regroup;
use crate::control;
use crate::diagnostics::add;
use crate::diagnostics::census::Census;
use crate::diagnostics::history::Totals;
use crate::diagnostics::window::Window;
use crate::engine::{self, Engine, Purpose};
use crate::model::stream;
use crate::neutrality::suited_dielectric;
use crate::particles::Particle;
use parallel::share;
use run::{Failure, Note};

/// Steps between two censuses. They are random, so that no phase of a cycle is favoured.
const CENSUS_WAIT: std::ops::Range<u64> = 48..144;
/// A window holds at least this many cycles.
const FEWEST_CYCLES: u64 = 8;

impl Discharge {
    /// Each diagnostic that is due, in the order given. A lost tracer shows once as missing, and then starts again as
    /// the copy of some particle.
    fn measure(&mut self) {
        let (model, engine) = (self.engine.model.clone(), &mut self.engine);
        let launch = |engine: &mut Engine| {
            for (number, &species) in model.tracers.iter().enumerate() {
                if engine.state.tracers[number].is_none() {
                    let own = &engine.groups[0].species[species];
                    let pick = stream(model.seed, engine.state.steps, [Purpose::Sampling as usize, number + 1]).f64();
                    let copy = (own.len() > 0).then(|| own.get((pick * own.len() as f64) as usize));
                    engine.state.tracers[number] = engine.all.all_reduce(copy, Option::<Particle>::or);
                }
            }
        };
        let steps = engine.state.steps;
        if self.tallies.logs.iter().zip(&self.attachments).any(|(log, attachment)| log.due(attachment, steps)) {
            engine.set_kicks();
            if steps == 0 {
                launch(engine);
            }
            let due = self
                .tallies
                .logs
                .iter_mut()
                .zip(&self.attachments)
                .filter(|(log, attachment)| log.due(attachment, steps));
            due.for_each(|(log, attachment)| log.sample(attachment, engine));
            launch(engine);
        }
    }

    fn take_census(&mut self) -> Result<(), Failure> {
        let (engine, Tallies { schedule, conditions, window, .. }) = (&mut self.engine, &mut self.tallies);
        let wait = stream(engine.model.seed, engine.state.steps, [Purpose::Sampling as usize, 0]).u64(CENSUS_WAIT);
        schedule.census_due = engine.state.steps + wait;
        let census = Census::take(engine);
        add(&mut window.census, &census.sums, engine.state.weight * engine.state.step);
        let colliders = engine.model.chemistry.colliders.iter().zip(&census.fastest).zip(&engine.ceilings);
        schedule.overruns +=
            u64::from(colliders.into_iter().any(|((own, &fastest), &ceiling)| own.ceiling(fastest) > ceiling));
        engine.state.fastest.iter_mut().zip(&census.fastest).for_each(|(most, &now)| *most = most.max(now));
        engine.set_ceilings();
        *conditions = census.conditions(engine);
        schedule.limit(control::longest_steps(engine, conditions));
        control::check_alive(engine, conditions)
    }

    /// The waits are random, like those between censuses.
    fn scatter(&mut self) {
        let (engine, Tallies { schedule, conditions, .. }) = (&mut self.engine, &mut self.tallies);
        let steps = engine.state.steps;
        if engine.model.numerics.coulomb && steps >= schedule.coulomb_due {
            let share = 0.5 + stream(engine.model.seed, steps, [Purpose::Coulomb as usize - 1, 0]).f64();
            schedule.coulomb_due = steps + (share * control::coulomb_steps(engine, conditions)) as u64;
            engine.timed(0, Engine::scatter);
        }
    }

    /// Suits the permittivity to the window, which must be about to start afresh.
    fn adapt_dielectric(&mut self) {
        let (engine, window) = (&mut self.engine, &self.tallies.window);
        let tolerance = engine.model.numerics.neutrality_tolerance;
        if window.series.cycles >= FEWEST_CYCLES && (tolerance.is_some() || engine.state.dielectric.is_some()) {
            let suited = tolerance.and_then(|tolerance| suited_dielectric(engine, window, tolerance));
            engine.state.dielectric = suited;
            engine.refresh(true);
            // The plasma frequency may have risen, so the step cannot wait for the next census.
            let Tallies { schedule, conditions, .. } = &mut self.tallies;
            *conditions = Census::take(engine).conditions(engine);
            schedule.limit(control::longest_steps(engine, conditions));
        }
    }

    /// Steps shorten in any phase, and lengthen only when a whole cycle has shown that they may.
    fn adapt(&mut self, cycle_ended: bool, notes: &mut Vec<Note>) {
        if self.averaged() && self.tallies.refinement.unfinished(&self.engine, &self.tallies.conditions) {
            notes.push(Note::Information(self.tallies.refinement.split(&mut self.engine, &self.tallies.history)));
            regroup(&mut self.engine);
            (self.tallies.schedule.settled, self.tallies.schedule.renew) = (None, true);
        }
        let finer = control::finer_grid(&self.engine, &self.tallies.conditions);
        if finer.is_some() || self.tallies.schedule.renew {
            self.adapt_dielectric();
        }
        let (engine, Tallies { schedule, .. }) = (&mut self.engine, &mut self.tallies);
        if let Some(cells) = finer {
            engine.regrid(cells);
            schedule.renew = true;
            notes.push(Note::Information(format!(
                "t = {:.3e} s: {cells} cells, for the Debye length",
                engine.state.time
            )));
        }
        let Some(limits) = schedule.limits else { return };
        let unsuited = |n: usize| {
            let chosen = SLACK[0] * schedule.chosen_for[n];
            chosen > limits[n] || cycle_ended && chosen < SLACK[1] * limits[n]
        };
        if engine.model.numerics.step.is_none() && (unsuited(0) || unsuited(1)) {
            (schedule.cycle_steps, schedule.chosen_for) =
                (control::set_steps(engine, limits.map(|limit| SLACK[0] * limit)), limits);
        }
        schedule.limits = schedule.limits.filter(|_| !cycle_ended);
    }

    /// A window lasts a fifth of the time since the start or the last split, and is not so short that its means are noise.
    /// The last is `averaged_cycles`, or the last quarter of a run with an end.
    fn end_cycle(&mut self) {
        let (left, numerics, time) = (self.steps_left(), &self.engine.model.numerics, self.engine.state.time);
        let Tallies { schedule, cycle, history, window, refinement, .. } = &mut self.tallies;
        history.push(cycle);
        refinement.push(cycle);
        if cycle.whole.duration <= (time - window.start) * (1.0 + 1e-6) {
            window.series.push(cycle);
        }
        *cycle = Totals::new(cycle.species.len());
        let long_enough = time - window.start >= (0.2 * (time - refinement.start())).max(0.02 * time)
            && window.series.cycles >= FEWEST_CYCLES;
        schedule.settled = schedule.settled.filter(|settled| settled.0 <= numerics.tolerance && !settled.1);
        match (left.map(|steps| steps / schedule.cycle_steps), &mut schedule.settled) {
            (Some(left), _) => {
                let wanted = numerics.averaged_cycles.unwrap_or(((history.cycles + left) / 4).max(1));
                schedule.renew |= left == wanted || left > wanted && long_enough;
            }
            (None, Some((_, averaged))) => *averaged = Some(window.series.cycles) >= numerics.averaged_cycles,
            (None, settled) if long_enough => {
                *settled = refinement
                    .stage(history)
                    .steady(numerics.tolerance)
                    .then_some((numerics.tolerance, numerics.averaged_cycles.is_none()));
                schedule.renew |= !settled.is_some_and(|settled| settled.1);
            }
            _ => {}
        }
    }

    fn end_interval(&mut self, phase_steps: u64, notes: &mut Vec<Note>) -> Result<(), Failure> {
        let steps = self.engine.state.steps;
        if steps >= self.tallies.schedule.census_due {
            self.engine.set_kicks();
            self.take_census()?;
        }
        let per_cell = self.tallies.refinement.count(&self.engine.model);
        if let Some(factor) = control::resampling(&self.engine, per_cell) {
            if per_cell.is_none() {
                self.tallies.schedule.thinned = true;
                notes.push(Note::Information("the particles passed `discharge.max_particles`, and are thinned".into()));
            }
            self.engine.resample(factor);
        }
        self.tallies.balancer.check(&mut self.engine);
        regroup(&mut self.engine);
        let schedule = &mut self.tallies.schedule;
        if schedule.within == phase_steps {
            (schedule.within, schedule.phase) = (0, (schedule.phase + 1) % self.tallies.window.circuit.len());
            if schedule.phase == 0 {
                self.end_cycle();
            }
        }
        Ok(())
    }

    /// One interval: at most 32 steps, or a hundredth of the fastest drive's period.
    pub(super) fn advance_interval(&mut self, notes: &mut Vec<Note>) -> Result<(), Failure> {
        if self.tallies.schedule.within == 0 {
            self.adapt(self.tallies.schedule.phase == 0, notes);
        }
        let (schedule, phases) = (&mut self.tallies.schedule, self.tallies.window.circuit.len());
        if std::mem::take(&mut schedule.renew) {
            self.tallies.window = Window::new(&self.engine, phases);
        }
        let (phase, within, model) = (schedule.phase, schedule.within, self.engine.model.clone());
        let phase_steps = share(schedule.cycle_steps as usize, phases, phase).len() as u64;
        let length =
            (0.01 / (model.electrodes.highest_frequency() * self.engine.state.step)).round().clamp(1.0, 32.0) as u64;
        let whole = (length - within % length).min(phase_steps - within);
        let steps = whole.min(self.steps_left().unwrap_or(whole));
        self.measure();
        self.interval.open(&self.engine);
        for _ in 0..steps {
            self.engine.step();
            self.interval.after_step(&self.engine);
            self.measure();
            if self.engine.state.steps.is_multiple_of(4)
                && self.engine.counts().iter().sum::<f64>() > 4.0 * model.numerics.max_particles
            {
                return Err(control::ran_away(&self.engine, "its charges multiplied within a few steps"));
            }
        }
        self.tallies.schedule.within += steps;
        let (timeline, started) = (self.engine.all.timeline.clone(), std::time::Instant::now());
        let span = timeline.phase(engine::PHASES[3]);
        self.interval.close(&mut self.engine, phase, &mut self.tallies.window, &mut self.tallies.cycle);
        let result = if steps == whole { self.end_interval(phase_steps, notes) } else { Ok(()) };
        self.engine.seconds[3] += started.elapsed().as_secs_f64();
        drop(span);
        if steps == whole {
            self.scatter();
        }
        result
    }
}
