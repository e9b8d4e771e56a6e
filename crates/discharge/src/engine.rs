//! The particles of one rank and the field of all, and a step of both.

use crate::circuit::Circuit;
use crate::coulomb;
use crate::dielectric::Dielectric;
use crate::field;
use crate::group::{Group, Step, group_count};
use crate::keys::BalanceTable;
use crate::model::{Model, stream};
use crate::particles::{Grid, Particle, Particles};
use crate::push::Kick;
use gas::ELECTRON;
use gas::constants::CHARGE;
use gas::directions::thermal;
use numerics::simd::Level;
use parallel::{Communicator, share};
use rayon::prelude::*;
use run::checkpoint::Array;
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

pub const PHASES: [&str; 4] = ["particles", "communication", "field", "diagnostics and control"];
/// ν_max covers this many times the highest energy so far.
const ENERGY_MARGIN: f64 = 1.5;

/// Streams that belong to no group take these in place of a rank.
pub enum Purpose {
    Loading = 1 << 30,
    Tracing,
    Sampling,
    Resampling,
    Coulomb = 1 << 29,
}

/// The same on every rank.
#[derive(Clone, Deserialize, Serialize)]
pub struct State {
    pub steps: u64,
    pub time: f64,
    pub step: f64,
    pub ion_steps: u64,
    pub grid: Grid,
    pub weight: f64,
    pub circuit: Circuit,
    /// Each species' highest v² so far.
    pub fastest: Vec<f64>,
    pub tracers: Vec<Option<Particle>>,
    /// The steps since the ions moved, and the sum of the field over them.
    ion_wait: u64,
    ion_field: Vec<f64>,
    /// When reactions were last applied.
    reacted: f64,
    /// The same for Coulomb collisions.
    #[serde(default)]
    pub scattered: f64,
    /// If the permittivity is raised anywhere.
    #[serde(default)]
    pub dielectric: Option<Dielectric>,
}

pub struct Engine {
    pub model: Arc<Model>,
    pub all: Communicator,
    pub state: State,
    pub groups: Vec<Group>,
    /// The particles of all ranks as `[species][node]`, and then the charges that the driven electrode took.
    numbers: Vec<f64>,
    charges: Vec<f64>,
    pub faces: Vec<f64>,
    pub kicks: Vec<Kick>,
    pub ceilings: Vec<f64>,
    pub seconds: [f64; 4],
    level: Level,
}

/// This rank's part of a species at the start.
fn first_share(table: &BalanceTable, count: usize, all: &Communicator) -> Range<usize> {
    if all.ranks() == 1 {
        return 0..count;
    }
    let first = (((1.0 + table.initial_imbalance) * count as f64 / all.ranks() as f64) as usize).min(count);
    let rest = all.rank().checked_sub(1).map(|rank| share(count - first, all.ranks() - 1, rank));
    rest.map_or(0..first, |rest| first + rest.start..first + rest.end)
}

/// A stride near the golden section of `count` that visits every index.
fn scattering_stride(count: usize) -> usize {
    fn divisor(a: usize, b: usize) -> usize {
        if b == 0 { a } else { divisor(b, a % b) }
    }
    ((0.618_034 * count as f64) as usize..).find(|&stride| divisor(stride, count) == 1).unwrap_or(1)
}

impl Engine {
    /// It has no step until [`Self::start`].
    pub fn new(model: Arc<Model>, all: Communicator) -> Self {
        let (grid, electrodes) = (Grid::new(model.numerics.first_cells, model.electrodes.gap), &model.electrodes);
        let mut circuit = Circuit::default();
        circuit.voltage = if electrodes.current_source { 0.0 } else { electrodes.source(0.0) };
        let state = State {
            steps: 0,
            time: 0.0,
            step: 0.0,
            ion_steps: 1,
            grid,
            weight: model.numerics.weight,
            circuit,
            fastest: vec![0.0; model.chemistry.species.len()],
            tracers: vec![None; model.tracers.len()],
            ion_wait: 0,
            ion_field: vec![0.0; grid.cells + 2],
            reacted: 0.0,
            scattered: 0.0,
            dielectric: None,
        };
        let (groups, level) = (Vec::new(), numerics::simd::level());
        let [numbers, charges, faces, ceilings] = Default::default();
        let mut engine = Self {
            model,
            all,
            state,
            groups,
            numbers,
            charges,
            faces,
            kicks: Vec::new(),
            ceilings,
            seconds: [0.0; 4],
            level,
        };
        engine.load();
        engine.refresh(true);
        engine
    }

    /// Particles start evenly spaced, in a scattered order: neighbours in memory would wait for each other's deposits.
    fn load(&mut self) {
        let (model, grid) = (&*self.model, self.state.grid);
        let own = |count: usize| first_share(&model.numerics.balance, count, &self.all);
        let total = model.chemistry.species.iter().map(|species| own(model.first_count(species)).len()).sum();
        self.groups = (0..group_count(total, grid)).map(|_| Group::new(model, grid)).collect();
        let groups = self.groups.len();
        self.groups.par_iter_mut().enumerate().for_each(|(place, group)| {
            for (number, species) in model.chemistry.species.iter().enumerate() {
                let count = model.first_count(species);
                let (stride, own) = (scattering_stride(count), own(count));
                for index in share(own.len(), groups, place).map(|index| own.start + index) {
                    let slot = (index as u128 * stride as u128 % count as u128) as usize;
                    let (fraction, beam) =
                        ((slot as f64 + 0.5) / count as f64, if slot.is_multiple_of(2) { 1.0 } else { -1.0 });
                    let random = &mut stream(model.seed, index as u64, [Purpose::Loading as usize, number]);
                    let mut velocity = thermal((species.temperature / species.mass).sqrt(), random);
                    velocity[0] += beam * species.beam_velocity;
                    let position = fraction * grid.gap + species.displacement * (TAU * fraction).sin();
                    group.species[number].add(Particle { place: grid.place(position), velocity });
                }
            }
        });
    }

    /// Takes the velocities half a step back, as the leapfrog needs.
    pub fn start(&mut self) {
        self.set_kicks();
        for group in &mut self.groups {
            for (particles, kick) in group.species.iter_mut().zip(&self.kicks) {
                for index in 0..particles.len() {
                    let Particle { place, velocity: [x, y, z] } = particles.get(index);
                    particles.set_velocity(index, [x - 0.5 * kick.at(place), y, z]);
                }
            }
        }
    }

    /// Sets every species' kick from the present field.
    pub fn set_kicks(&mut self) {
        for (number, (kick, species)) in self.kicks.iter_mut().zip(&self.model.chemistry.species).enumerate() {
            let steps = if number == ELECTRON { 1 } else { self.state.ion_steps };
            kick.set(&self.faces, species.acceleration(), steps as f64 * self.state.step);
        }
    }

    /// The v² that each species' ν_max covers.
    pub fn covered(&self, species: usize) -> f64 {
        let expected = self.model.chemistry.species[species].square_speed(self.model.electrodes.peak_voltage());
        ENERGY_MARGIN * self.state.fastest[species].max(expected)
    }

    pub fn set_ceilings(&mut self) {
        let colliders = self.model.chemistry.colliders.iter().enumerate();
        self.ceilings = colliders.map(|(species, collider)| collider.ceiling(self.covered(species))).collect();
    }

    /// Derives all else from the state and the particles. If those have changed, `hold` keeps the voltage.
    pub fn refresh(&mut self, hold: bool) {
        let (grid, species) = (self.state.grid, self.model.chemistry.species.len());
        self.numbers = vec![0.0; species * (grid.cells + 1) + 1];
        (self.charges, self.faces) = (vec![0.0; grid.cells + 1], vec![0.0; grid.cells + 2]);
        self.kicks = (0..species).map(|_| Kick::new(grid)).collect();
        self.count();
        self.all.sum(&mut self.numbers);
        let induced = self.set_charges();
        if hold {
            self.state.circuit.hold(self.equivalent_gap(), induced);
        }
        self.solve();
        self.set_kicks();
        self.set_ceilings();
    }

    /// The ions must just have moved.
    pub fn regrid(&mut self, cells: usize) {
        let grid = Grid::new(cells, self.state.grid.gap);
        for tracer in self.state.tracers.iter_mut().flatten() {
            tracer.place = grid.place(self.state.grid.position(tracer.place));
        }
        self.state.dielectric = self.state.dielectric.as_ref().map(|dielectric| dielectric.on(grid));
        (self.state.grid, self.state.ion_field, self.state.ion_wait) = (grid, vec![0.0; cells + 2], 0);
        self.groups.iter_mut().flat_map(|group| &mut group.species).for_each(|particles| particles.regrid(grid));
        self.refresh(true);
    }

    pub fn resample(&mut self, factor: f64) {
        let (seed, steps, rank) = (self.model.seed, self.state.steps, self.all.rank());
        self.groups.par_iter_mut().enumerate().for_each(|(number, group)| {
            group.resample(factor, &mut stream(seed, steps, [Purpose::Resampling as usize + rank, number]));
        });
        self.state.weight /= factor;
        self.refresh(true);
    }

    /// Applies the Coulomb collisions of all the time since the last.
    pub fn scatter(&mut self) {
        let time = self.state.time - std::mem::replace(&mut self.state.scattered, self.state.time);
        let densities: Vec<_> = (0..self.kicks.len()).map(|species| self.density(species)).collect();
        let (model, steps, rank) = (&*self.model, self.state.steps, self.all.rank());
        self.groups.par_iter_mut().enumerate().for_each(|(number, group)| {
            let random = &mut stream(model.seed, steps, [Purpose::Coulomb as usize + rank, number]);
            coulomb::collide(&mut group.species, &model.chemistry.species, &densities, time, random);
        });
    }

    /// The empty gap that has the same capacitance.
    fn equivalent_gap(&self) -> f64 {
        self.state.dielectric.as_ref().map_or(self.state.grid.gap, Dielectric::equivalent_gap)
    }

    fn count(&mut self) {
        self.numbers.fill(0.0);
        let (absorbed, numbers) = self.numbers.split_last_mut().expect("there is always the last");
        for group in &self.groups {
            *absorbed += group.absorbed;
            let species = group.species.iter().zip(numbers.chunks_mut(self.charges.len()));
            species.for_each(|(particles, nodes)| particles.add_numbers(nodes));
        }
    }

    /// Returns the potential that they induce.
    fn set_charges(&mut self) -> f64 {
        self.charges.fill(0.0);
        for (species, nodes) in self.model.chemistry.species.iter().zip(self.numbers.chunks(self.charges.len())) {
            let each = species.sign * CHARGE * self.state.weight;
            self.charges.iter_mut().zip(nodes).for_each(|(charge, number)| *charge += each * number);
        }
        match &self.state.dielectric {
            Some(dielectric) => dielectric.induced_potential(&self.charges),
            None => field::induced_potential(self.state.grid, &self.charges),
        }
    }

    fn solve(&mut self) {
        if self.model.numerics.periodic {
            field::solve_periodic(self.state.grid, &mut self.charges, &mut self.faces);
        } else {
            field::solve(self.state.circuit.surface_charge, &self.charges, &mut self.faces);
        }
        if let Some(dielectric) = &self.state.dielectric {
            dielectric.weaken(&mut self.faces);
        }
    }

    /// The particles of all ranks on each node.
    pub fn numbers(&self, species: usize) -> &[f64] {
        &self.numbers[species * self.charges.len()..][..self.charges.len()]
    }

    /// Each species' particles on all ranks.
    pub fn counts(&self) -> Vec<f64> {
        (0..self.kicks.len()).map(|species| self.numbers(species).iter().sum::<f64>().round()).collect()
    }

    pub fn density(&self, species: usize) -> Vec<f64> {
        let State { grid, weight, .. } = self.state;
        self.numbers(species).iter().enumerate().map(|(node, number)| number * weight / grid.width(node)).collect()
    }

    pub fn timed<R>(&mut self, phase: usize, work: impl FnOnce(&mut Self) -> R) -> R {
        let (timeline, started) = (self.all.timeline.clone(), Instant::now());
        let _span = timeline.phase(PHASES[phase]);
        let result = work(self);
        self.seconds[phase] += started.elapsed().as_secs_f64();
        result
    }

    /// Ions move once in `ion_steps` steps, in the mean field of those (Adam, Gourdin Serveniere & Langdon, J. Comput.
    /// Phys. 47, 229 (1982)).
    fn move_particles(&mut self) {
        const REACTION_STEPS: u64 = 16;
        let due = !self.model.chemistry.reactions.is_empty() && self.state.steps.is_multiple_of(REACTION_STEPS);
        let reacting = due.then(|| {
            let time = self.state.time - std::mem::replace(&mut self.state.reacted, self.state.time);
            (time, (0..self.kicks.len()).map(|species| self.density(species)).collect())
        });
        let Self { model, state, kicks, faces, groups, .. } = self;
        state.ion_field.iter_mut().zip(&*faces).for_each(|(sum, field)| *sum += field);
        state.ion_wait += 1;
        let (ions_move, wait) = (state.ion_wait >= state.ion_steps, state.ion_wait as f64);
        for (number, (kick, species)) in kicks.iter_mut().zip(&model.chemistry.species).enumerate() {
            let factor = species.acceleration();
            match number {
                ELECTRON => kick.set(faces, factor, state.step),
                _ if ions_move => kick.set(&state.ion_field, factor / wait, wait * state.step),
                _ => {}
            }
        }
        if ions_move {
            state.ion_wait = 0;
            state.ion_field.fill(0.0);
        }
        let step = Step {
            model,
            level: self.level,
            kicks,
            ions_move,
            ion_steps: state.ion_steps as f64,
            ceilings: &self.ceilings,
            reacting,
        };
        let (steps, rank) = (state.steps, self.all.rank());
        let advance =
            |(number, group): (usize, &mut Group)| group.step(&step, &mut stream(model.seed, steps, [rank, number]));
        if rayon::current_num_threads() > 1 {
            groups.par_iter_mut().enumerate().for_each(advance);
        } else {
            groups.iter_mut().enumerate().for_each(advance);
        }
        for (number, (tracer, &species)) in state.tracers.iter_mut().zip(&model.tracers).enumerate() {
            let random = &mut stream(model.seed, steps, [Purpose::Tracing as usize, number]);
            *tracer = tracer.and_then(|particle| Group::trace(&step, species, particle, state.grid, random));
        }
        self.count();
    }

    pub fn step(&mut self) {
        self.timed(0, Self::move_particles);
        if self.all.ranks() > 1 {
            self.timed(1, |engine| engine.all.sum(&mut engine.numbers));
        }
        self.timed(2, |engine| {
            let (induced, gap, state) = (engine.set_charges(), engine.equivalent_gap(), &mut engine.state);
            (state.steps, state.time) = (state.steps + 1, state.time + state.step);
            if !engine.model.numerics.periodic {
                let absorbed = engine.numbers[engine.numbers.len() - 1] * CHARGE * state.weight;
                state.circuit.advance(&engine.model.electrodes, gap, state.time, state.step, absorbed, induced);
            }
            engine.solve();
        });
    }

    /// This rank's particles, as `[group][species]`.
    pub fn own_counts(&self) -> Vec<Vec<usize>> {
        self.groups.iter().map(|group| group.species.iter().map(Particles::len).collect()).collect()
    }

    /// Lends the particles to a checkpoint, given every rank's [`Self::own_counts`].
    pub fn arrays(&mut self, counts: &[Vec<Vec<usize>>]) -> Vec<Array<'_>> {
        let mut sets: Vec<Vec<&mut Particles>> = self.kicks.iter().map(|_| Vec::new()).collect();
        self.groups
            .iter_mut()
            .for_each(|group| sets.iter_mut().zip(&mut group.species).for_each(|(set, own)| set.push(own)));
        let (rank, names) = (self.all.rank(), self.model.chemistry.species.iter().map(|species| &species.name));
        let each = sets.into_iter().zip(names).enumerate().flat_map(|(species, (sets, name))| {
            let before = |ranks: usize| counts[..ranks].iter().flatten().map(|group| group[species]).sum::<usize>();
            Particles::arrays(name, sets, before(counts.len()), before(rank)..before(rank + 1))
        });
        each.collect()
    }
}
