//! The course of a run: cycles and their phases, when to adapt and to average, and when to stop.

use crate::balance::{Balancer, group_count, regroup};
use crate::control::{self, PHASES};
use crate::diagnostics::attached::Log;
use crate::diagnostics::census::{Census, Conditions};
use crate::diagnostics::history::{Series, Totals};
use crate::diagnostics::interval::Interval;
use crate::diagnostics::results::Results;
use crate::diagnostics::window::Window;
use crate::diagnostics::{add, ratio};
use crate::dielectric::Dielectric;
use crate::engine::{self, Engine, Purpose};
use crate::group::Group;
use crate::model::{ELECTRON, Model, stream};
use crate::particles::Particle;
use crate::refinement::{Refinement, SPLIT};
use crate::summary::DISCHARGE;
use parallel::{Communicator, share};
use run::checkpoint::{Array, Checkpoint, Snapshot};
use run::records::Records;
use run::summary::{Averaging, Performance, Summary};
use run::{Failure, Note, Outcome, Progress, Simulation};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::io;
use std::sync::Arc;

/// Steps between two censuses. They are random, so that no phase of a cycle is favoured.
const CENSUS_WAIT: std::ops::Range<u64> = 48..144;
/// A chosen step is this part of its limit, and is chosen again at the limit or below the second part.
const SLACK: [f64; 2] = [0.9, 0.65];
/// A window holds at least this many cycles.
const FEWEST_CYCLES: u64 = 8;
/// A run with no end gives up here.
const MOST_STEPS: u64 = 2_000_000_000;

#[derive(Clone, Default, Deserialize, Serialize)]
struct Calendar {
    cycle_steps: u64,
    phase: usize,
    /// The steps taken in this phase.
    within: u64,
    census_due: u64,
    #[serde(default)]
    coulomb_due: u64,
    /// The shortest limits on the steps in this cycle, and those that the steps were chosen for.
    limits: Option<[f64; 2]>,
    chosen_for: [f64; 2],
    /// Whether the window starts afresh with the next step. Until then it has results to show.
    renew: bool,
    /// The tolerance to which a steady state was found, and whether it has then been averaged.
    settled: Option<(f64, bool)>,
    /// The censuses that found a particle beyond ν_max.
    overruns: u64,
    /// Whether `max_particles` has raised a weight that was to stay.
    #[serde(default)]
    thinned: bool,
}

impl Calendar {
    fn limit(&mut self, limits: [f64; 2]) {
        self.limits = Some([0, 1].map(|n| limits[n].min(self.limits.map_or(1.0, |before| before[n]))));
    }
}

/// All but the engine's own state.
#[derive(Deserialize, Serialize)]
struct Books {
    calendar: Calendar,
    conditions: Conditions,
    cycle: Totals,
    history: Series<1024>,
    window: Window,
    balancer: Balancer,
    logs: Vec<Log>,
    #[serde(default)]
    refinement: Refinement,
}

pub struct Course {
    engine: Engine,
    books: Books,
    interval: Interval,
    warnings: Vec<String>,
}

impl Course {
    pub fn new(model: Arc<Model>, all: Communicator, warnings: Vec<String>) -> Self {
        let mut engine = Engine::new(model, all);
        let census = Census::take(&engine);
        engine.state.fastest.clone_from(&census.fastest);
        engine.set_ceilings();
        let conditions = census.conditions(&engine);
        let chosen_for = control::longest_steps(&engine, &conditions).map(|limit| limit.min(1.0));
        let cycle_steps = control::set_steps(&mut engine, chosen_for.map(|limit| SLACK[0] * limit));
        engine.start();
        let phases = engine.model.electrodes.period().map_or(1, |_| PHASES.min(cycle_steps) as usize);
        let books = Books {
            calendar: Calendar { cycle_steps, chosen_for, ..Calendar::default() },
            conditions,
            cycle: Totals::new(engine.kicks.len()),
            history: Series::default(),
            window: Window::new(&engine, phases),
            balancer: Balancer::default(),
            logs: vec![Log::default(); engine.model.diagnostics.len()],
            refinement: Refinement::default(),
        };
        Self { engine, books, interval: Interval::default(), warnings }
    }

    /// If the case sets an end.
    fn steps_left(&self) -> Option<u64> {
        let (time, state) = (&self.engine.model.time, &self.engine.state);
        let to_end = time.end.map(|end| ((end - state.time) / state.step - 1e-3).ceil() as u64);
        time.steps.map(|steps| steps.saturating_sub(state.steps)).or(to_end)
    }

    /// Whether the present particles are steady, and have been averaged.
    fn averaged(&self) -> bool {
        let wanted = self.engine.model.numerics.tolerance;
        self.books.calendar.settled.is_some_and(|(tolerance, done)| done && tolerance <= wanted)
    }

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
        if self.books.logs.iter().zip(&model.diagnostics).any(|(log, attachment)| log.due(attachment, steps)) {
            engine.set_kicks();
            if steps == 0 {
                launch(engine);
            }
            let due = self
                .books
                .logs
                .iter_mut()
                .zip(&model.diagnostics)
                .filter(|(log, attachment)| log.due(attachment, steps));
            due.for_each(|(log, attachment)| log.sample(attachment, engine));
            launch(engine);
        }
    }

    fn take_census(&mut self) -> Result<(), Failure> {
        let (engine, Books { calendar, conditions, window, .. }) = (&mut self.engine, &mut self.books);
        let wait = stream(engine.model.seed, engine.state.steps, [Purpose::Sampling as usize, 0]).u64(CENSUS_WAIT);
        calendar.census_due = engine.state.steps + wait;
        let census = Census::take(engine);
        add(&mut window.census, &census.sums, engine.state.weight * engine.state.step);
        let colliders = engine.model.chemistry.colliders.iter().zip(&census.fastest).zip(&engine.ceilings);
        calendar.overruns +=
            u64::from(colliders.into_iter().any(|((own, &fastest), &ceiling)| own.ceiling(fastest) > ceiling));
        engine.state.fastest.iter_mut().zip(&census.fastest).for_each(|(most, &now)| *most = most.max(now));
        engine.set_ceilings();
        *conditions = census.conditions(engine);
        calendar.limit(control::longest_steps(engine, conditions));
        control::check_alive(engine, conditions)
    }

    /// The waits are random, like those between censuses.
    fn scatter(&mut self) {
        let (engine, Books { calendar, conditions, .. }) = (&mut self.engine, &mut self.books);
        let steps = engine.state.steps;
        if engine.model.numerics.coulomb && steps >= calendar.coulomb_due {
            let share = 0.5 + stream(engine.model.seed, steps, [Purpose::Coulomb as usize - 1, 0]).f64();
            calendar.coulomb_due = steps + (share * control::coulomb_steps(engine, conditions)) as u64;
            engine.timed(0, Engine::scatter);
        }
    }

    /// Suits the permittivity to the window, which must be about to start afresh.
    fn adapt_dielectric(&mut self) {
        let (engine, window) = (&mut self.engine, &self.books.window);
        let tolerance = engine.model.numerics.neutrality_tolerance;
        if window.series.cycles >= FEWEST_CYCLES && (tolerance.is_some() || engine.state.dielectric.is_some()) {
            let suited = tolerance.and_then(|tolerance| Dielectric::suited_to(engine, window, tolerance));
            engine.state.dielectric = suited;
            engine.refresh(true);
            // The plasma frequency may have risen, so the step cannot wait for the next census.
            let Books { calendar, conditions, .. } = &mut self.books;
            *conditions = Census::take(engine).conditions(engine);
            calendar.limit(control::longest_steps(engine, conditions));
        }
    }

    /// Steps shorten in any phase, and lengthen only when a whole cycle has shown that they may.
    fn adapt(&mut self, cycle_ended: bool, notes: &mut Vec<Note>) {
        if self.averaged() && self.books.refinement.unfinished(&self.engine, &self.books.conditions) {
            notes.push(Note::Information(self.books.refinement.split(&mut self.engine, &self.books.history)));
            regroup(&mut self.engine);
            (self.books.calendar.settled, self.books.calendar.renew) = (None, true);
        }
        let finer = control::finer_grid(&self.engine, &self.books.conditions);
        if finer.is_some() || self.books.calendar.renew {
            self.adapt_dielectric();
        }
        let (engine, Books { calendar, .. }) = (&mut self.engine, &mut self.books);
        if let Some(cells) = finer {
            engine.regrid(cells);
            calendar.renew = true;
            notes.push(Note::Information(format!(
                "t = {:.3e} s: {cells} cells, for the Debye length",
                engine.state.time
            )));
        }
        let Some(limits) = calendar.limits else { return };
        let unsuited = |n: usize| {
            let chosen = SLACK[0] * calendar.chosen_for[n];
            chosen > limits[n] || cycle_ended && chosen < SLACK[1] * limits[n]
        };
        if engine.model.numerics.step.is_none() && (unsuited(0) || unsuited(1)) {
            (calendar.cycle_steps, calendar.chosen_for) =
                (control::set_steps(engine, limits.map(|limit| SLACK[0] * limit)), limits);
        }
        calendar.limits = calendar.limits.filter(|_| !cycle_ended);
    }

    /// A window lasts a fifth of the time since the start or the last split, and is not so short that its means are noise.
    /// The last is `averaged_cycles`, or the last quarter of a run with an end.
    fn end_cycle(&mut self) {
        let (left, numerics, time) = (self.steps_left(), &self.engine.model.numerics, self.engine.state.time);
        let Books { calendar, cycle, history, window, refinement, .. } = &mut self.books;
        history.push(cycle);
        refinement.push(cycle);
        if cycle.whole.duration <= (time - window.start) * (1.0 + 1e-6) {
            window.series.push(cycle);
        }
        *cycle = Totals::new(cycle.species.len());
        let long_enough = time - window.start >= (0.2 * (time - refinement.start())).max(0.02 * time)
            && window.series.cycles >= FEWEST_CYCLES;
        calendar.settled = calendar.settled.filter(|settled| settled.0 <= numerics.tolerance && !settled.1);
        match (left.map(|steps| steps / calendar.cycle_steps), &mut calendar.settled) {
            (Some(left), _) => {
                let wanted = numerics.averaged_cycles.unwrap_or(((history.cycles + left) / 4).max(1));
                calendar.renew |= left == wanted || left > wanted && long_enough;
            }
            (None, Some((_, averaged))) => *averaged = Some(window.series.cycles) >= numerics.averaged_cycles,
            (None, settled) if long_enough => {
                *settled = refinement
                    .stage(history)
                    .steady(numerics.tolerance)
                    .then_some((numerics.tolerance, numerics.averaged_cycles.is_none()));
                calendar.renew |= !settled.is_some_and(|settled| settled.1);
            }
            _ => {}
        }
    }

    fn end_interval(&mut self, phase_steps: u64, notes: &mut Vec<Note>) -> Result<(), Failure> {
        let steps = self.engine.state.steps;
        if steps >= self.books.calendar.census_due {
            self.engine.set_kicks();
            self.take_census()?;
        }
        let per_cell = self.books.refinement.count(&self.engine.model);
        if let Some(factor) = control::resampling(&self.engine, per_cell) {
            if per_cell.is_none() {
                self.books.calendar.thinned = true;
                notes.push(Note::Information("the particles passed `discharge.max_particles`, and are thinned".into()));
            }
            self.engine.resample(factor);
        }
        self.books.balancer.check(&mut self.engine);
        regroup(&mut self.engine);
        let calendar = &mut self.books.calendar;
        if calendar.within == phase_steps {
            (calendar.within, calendar.phase) = (0, (calendar.phase + 1) % self.books.window.circuit.len());
            if calendar.phase == 0 {
                self.end_cycle();
            }
        }
        Ok(())
    }

    fn arrays(&mut self, counts: &[Vec<Vec<usize>>]) -> Vec<Array<'_>> {
        let (all, model) = (self.engine.all.clone(), self.engine.model.clone());
        let mut arrays = self.engine.arrays(counts);
        arrays.extend(self.books.window.arrays(&all));
        arrays.extend(
            self.books.logs.iter_mut().zip(&model.diagnostics).map(|(log, attachment)| log.array(attachment, &all)),
        );
        arrays
    }

    fn doubts(&self, summary: &Summary) -> Vec<String> {
        let (model, Books { calendar, logs, .. }) = (&self.engine.model, &self.books);
        let mut doubts = model.chemistry.beyond_tables(&self.engine.state.fastest);
        let residual = summary.get(DISCHARGE).map_or(0.0, |discharge| discharge.power.residual.abs());
        let steady = summary.averaging.is_some_and(|window| window.saturated);
        if !steady && !model.numerics.periodic {
            doubts.push(
                "the run is too short to show a steady state; with no `time.end` or `time.steps` it goes on to one"
                    .into(),
            );
        } else if residual > 0.05 && !model.numerics.periodic {
            let remedy = "raise `discharge.particles_per_cell`, or shorten the step";
            doubts.push(format!("the power balance errs by {:.0}%: {remedy}", 100.0 * residual));
        }
        doubts.extend(self.books.refinement.doubt(&self.engine, &self.books.conditions, steady));
        if let Some(discharge) = summary.get(DISCHARGE).filter(|_| !model.numerics.coulomb && !model.numerics.periodic)
        {
            let electrons = &discharge.species[ELECTRON];
            let collisions = self.books.conditions.coulomb_frequency * ratio(electrons.number.mean, electrons.lost);
            doubts.extend((collisions > 1.0).then(|| {
                format!(
                    "Coulomb collisions are off, but an electron would have {collisions:.0} in its life, which changes the \
                     density: set `processes.coulomb`"
                )
            }));
        }
        if calendar.thinned {
            doubts.push("the particles were thinned, which raised their noise: raise `discharge.max_particles`".into());
        }
        if calendar.overruns > 0 {
            doubts.push(format!(
                "particles outran ν_max {} time(s), and collided too rarely until it was raised",
                calendar.overruns
            ));
        }
        for (log, attachment) in logs.iter().zip(&model.diagnostics) {
            let name = &attachment.name;
            doubts.extend(log.is_empty().then(|| format!("the diagnostic `{name}` starts after the run's last step")));
            doubts.extend((log.halvings > 0).then(|| {
                format!("the diagnostic `{name}` is full, and keeps one sample in {}", 1_u64 << log.halvings)
            }));
        }
        doubts
    }
}

impl Simulation for Course {
    /// One interval: at most 32 steps, or a hundredth of the fastest drive's period.
    fn advance(&mut self, notes: &mut Vec<Note>) -> Result<(), Failure> {
        if self.books.calendar.within == 0 {
            self.adapt(self.books.calendar.phase == 0, notes);
        }
        let (calendar, phases) = (&mut self.books.calendar, self.books.window.circuit.len());
        if std::mem::take(&mut calendar.renew) {
            self.books.window = Window::new(&self.engine, phases);
        }
        let (phase, within, model) = (calendar.phase, calendar.within, self.engine.model.clone());
        let phase_steps = share(calendar.cycle_steps as usize, phases, phase).len() as u64;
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
        self.books.calendar.within += steps;
        let (timeline, started) = (self.engine.all.timeline.clone(), std::time::Instant::now());
        let span = timeline.phase(engine::PHASES[3]);
        self.interval.close(&mut self.engine, phase, &mut self.books.window, &mut self.books.cycle);
        let result = if steps == whole { self.end_interval(phase_steps, notes) } else { Ok(()) };
        self.engine.seconds[3] += started.elapsed().as_secs_f64();
        drop(span);
        if steps == whole {
            self.scatter();
        }
        result
    }

    fn finished(&self) -> bool {
        let settled = self.averaged() && !self.books.refinement.unfinished(&self.engine, &self.books.conditions);
        self.steps_left().map_or(settled || self.engine.state.steps >= MOST_STEPS, |left| left == 0)
    }

    fn progress(&self) -> Progress {
        let (state, history) = (&self.engine.state, &self.books.history);
        let fraction = match self.steps_left() {
            Some(left) => state.steps as f64 / (state.steps as f64 + left as f64),
            None => {
                let (numerics, refinement) = (&self.engine.model.numerics, &self.books.refinement);
                let own = (0.8 * refinement.stage(history).steadiness(numerics.tolerance)).min(0.95);
                // Each number of particles costs `SPLIT` times the last.
                let done = refinement.splits();
                let last = numerics
                    .density_tolerance
                    .map_or(done, |_| done.max(crate::plan::likely_splits(&self.engine.model)));
                let work = |stages: usize| SPLIT.powi(stages as i32) - 1.0;
                (work(done) + own * (work(done + 1) - work(done))) / work(last + 1)
            }
        };
        let density = self.books.conditions.peak_densities[ELECTRON];
        Progress { fraction, label: format!("t = {:.3e} s, peak electron density {density:.3e} /m³", state.time) }
    }

    fn outcome(&self) -> Outcome {
        let (engine, Books { conditions, cycle, history, window, balancer, logs, refinement, .. }) =
            (&self.engine, &self.books);
        let (state, phases) = (&engine.state, engine::PHASES.into_iter().zip(engine.seconds).collect::<Vec<_>>());
        let summary = Summary {
            solver: crate::NAME.into(),
            time: Some(state.time),
            field_energy: Some(crate::field::energy(state.grid, &engine.faces)).filter(|energy| energy.is_finite()),
            averaging: Some(Averaging {
                saturated: refinement.stage(history).steady(engine.model.numerics.tolerance),
                start: window.start,
                end: state.time,
            }),
            performance: Performance::of_ranks(
                state.steps,
                engine.counts().iter().sum::<f64>() as u64,
                &phases,
                &engine.all,
            ),
            ..Summary::default()
        };
        let mut outcome = Outcome { summary, records: Records::default() };
        let rows = if window.series.rows.is_empty() { std::slice::from_ref(cycle) } else { &window.series.rows };
        Results { engine, window, rows, coarser: refinement.coarser() }.write(&history.rows, &mut outcome);
        refinement.record(&mut outcome.records);
        logs.iter()
            .zip(&engine.model.diagnostics)
            .for_each(|(log, attachment)| log.record(attachment, &mut outcome.records));
        let ((stability, unmet), summary) = (control::stability(engine, conditions), &mut outcome.summary);
        summary.warnings = [self.warnings.clone(), unmet, self.doubts(summary)].concat();
        if let Some(mut discharge) = summary.get(DISCHARGE) {
            let resolution = [
                ("cells", state.grid.cells as f64),
                ("step", state.step),
                ("ion_steps", state.ion_steps as f64),
                ("weight", state.weight),
            ];
            let chosen = [
                ("relative_permittivity", state.dielectric.as_ref().map(Dielectric::highest)),
                ("density_change", refinement.change(state.grid.gap)),
            ];
            let chosen = chosen.into_iter().filter_map(|(name, value)| Some((name, value?)));
            discharge.resolution =
                resolution.into_iter().chain(chosen).map(|(name, value)| (name.into(), value)).collect();
            (discharge.stability, discharge.load_balance) = (stability, balancer.record);
            summary.sections.set(DISCHARGE, &discharge);
        }
        outcome
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        let counts = self.engine.all.all_gather(self.engine.own_counts());
        self.books.window.gather(&self.engine.all);
        let state = json!({ "engine": self.engine.state, "books": self.books, "counts": counts, "seconds": self.engine.seconds });
        Snapshot { state, arrays: self.arrays(&counts) }
    }

    fn restore(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        let (all, engine) = (self.engine.all.clone(), &mut self.engine);
        (engine.state, self.books) =
            (Deserialize::deserialize(&state["engine"])?, Books::deserialize(&state["books"])?);
        engine.seconds = Deserialize::deserialize(&state["seconds"])?;
        let (mut counts, grid) = (Vec::<Vec<Vec<usize>>>::deserialize(&state["counts"])?, engine.state.grid);
        if counts.len() != all.ranks() {
            let totals: Vec<usize> =
                (0..engine.kicks.len()).map(|n| counts.iter().flatten().map(|group| group[n]).sum()).collect();
            let groups = group_count(totals.iter().sum::<usize>() / all.ranks(), grid);
            let part =
                |index: usize| totals.iter().map(|&total| share(total, all.ranks() * groups, index).len()).collect();
            counts = (0..all.ranks()).map(|rank| (rank * groups..(rank + 1) * groups).map(part).collect()).collect();
        }
        engine.groups.clear();
        for own in &counts[all.rank()] {
            let mut group = Group::new(&engine.model, grid);
            for (particles, &count) in group.species.iter_mut().zip(own) {
                (0..count).for_each(|_| particles.add(Particle { place: 0, velocity: [0.0; 3] }));
            }
            engine.groups.push(group);
        }
        self.books.window.allocate();
        all.agree(checkpoint.read(self.arrays(&counts)), io::Error::other)?;
        self.books.window.leave_to_root(&all);
        self.engine.groups.iter_mut().flat_map(|group| &mut group.species).for_each(|particles| particles.regrid(grid));
        self.engine.refresh(false);
        Ok(())
    }
}
