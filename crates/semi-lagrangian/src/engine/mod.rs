//! The distribution and its field on one rank, and the order of the phases in a step.
//!
//! A half step in the present potential predicts the one at mid-step, in which the whole step is then taken. The tables'
//! rates act for half of it at each end. Like the midpoint rule, it amplifies a wave at a rate near ω⁴Δt³/8.

mod offload;

use crate::advection::{Coefficients, Column, Kernels, Kick, Plane, Scratch, Stream};
use crate::budget::{self, Means};
use crate::collisions::Collisions;
use crate::equilibrium::{Equilibrium, Place};
use crate::field::Solver;
use crate::grid::Measure;
use crate::layout::{Layout, by_column};
use crate::model::{Model, Scheme};
use crate::motion::Motion;
use crate::sources;
use crate::tables::{Tables, drag};
use crate::walls::{self, Flow};
use numerics::buffer::Buffer;
use numerics::dispatch;
use numerics::simd::Real;
use offload::Offload;
use parallel::PerThread;
use rayon::prelude::*;
use run::Precision;
use run::checkpoint::Array;
use std::f64::consts::TAU;
use std::io;
use std::time::Instant;

pub const PHASES: [&str; 7] =
    ["parallel", "drifts", "coefficients", "interpolation", "field", "collisions", "communication"];

/// A thread drifts the planes of this many w in turn, while their forces are in cache.
const TOGETHER: usize = 16;

#[derive(Clone, Copy)]
enum Phase {
    /// In w and φ, with the tables' rates and the moments.
    Parallel,
    Drifts,
    /// Of the unsplit scheme.
    Coefficients,
    Interpolation,
    Field,
    Collisions,
    Communication,
}

/// An [`Engine`] of either precision. All ranks call each method together.
pub trait Distribution: Send {
    /// Sets f − f_eq to a function of the place times one of r, χ and φ, and finds its field.
    fn fill(&mut self, value: &(dyn Fn(Place) -> f64 + Sync), shape: &(dyn Fn(f64, f64, f64) -> f64 + Sync));
    /// Finds the field, once [`Self::array`] has been changed.
    fn refresh(&mut self);
    /// Returns the energy per volume that the sources gave, and that the buffers and walls took.
    fn step(&mut self, time: f64) -> [f64; 2];
    fn rescale(&mut self, factor: f64);
    fn solver(&self) -> &Solver;
    /// The charge within the inner wall, for a unit of the annulus's volume.
    fn core_charge(&mut self) -> &mut f64;
    /// By ring.
    fn means(&mut self) -> Vec<Means>;
    /// Wall seconds in each of [`PHASES`] since the last call.
    fn take_phases(&mut self) -> [f64; PHASES.len()];
    fn array(&mut self) -> Array<'_>;
    /// Frees a device's memory for the next distribution. This one is of no more use.
    fn release(&mut self);
}

/// Allocates an unperturbed distribution in the current thread pool.
pub fn new(model: &Model, layout: &Layout) -> io::Result<Box<dyn Distribution>> {
    let made = match model.precision {
        Precision::F32 => Engine::<f32>::new(model, layout).map(|engine| Box::new(engine) as Box<dyn Distribution>),
        Precision::F64 => Engine::<f64>::new(model, layout).map(|engine| Box::new(engine) as Box<dyn Distribution>),
    };
    layout.all.agree(made, io::Error::other)
}

/// Gives a distribution its first perturbation.
pub fn load(model: &Model, distribution: &mut dyn Distribution) {
    let perturbation =
        model.start.perturbation(&model.plasma, model.initial_amplitude * model.plasma.rho_star, model.seed);
    let equilibrium = Equilibrium::new(model, model.maxwellian);
    distribution.fill(&|place| equilibrium.at(place), &|radius, angle, toroidal| {
        perturbation(radius, angle - TAU * (angle / TAU).round(), toroidal)
    });
}

/// What the work on each block reads.
struct Shared<T> {
    model: Model,
    layout: Layout,
    kernels: Kernels<T>,
    scratch: PerThread<Scratch<T>>,
    motion: Motion<T>,
    tables: Tables<T>,
    /// By ring: the means of f_eq's density and energy, and of the changes of those.
    background: Vec<[f64; 2]>,
    changes: Vec<[f64; 2]>,
}

pub struct Engine<T> {
    shared: Shared<T>,
    /// With a device, it is up to date only for a checkpoint.
    pub(crate) state: Buffer<T>,
    offload: Option<Offload<T>>,
    /// The predictor's copy of one μ, and that μ in the second layout.
    work: Buffer<T>,
    planes: Buffer<T>,
    /// Of the unsplit scheme, with a block for each thread's predictor.
    coefficients: Option<(Coefficients<T>, PerThread<Buffer<T>>)>,
    collisions: Option<Collisions>,
    solver: Solver,
    /// The sum over w of w² (f − f_eq), beside the solver's `values`.
    squares: Vec<f64>,
    /// The charge density, each ring's changes, and the `flows`, as they are summed over μ.
    sums: Vec<f64>,
    /// Through the inner and the outer wall, in the last stage.
    flows: [Flow; 2],
    core_charge: f64,
    seconds: [f64; PHASES.len()],
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Moments,
    Predictor,
    Corrector,
}

impl Stage {
    /// Adds some blocks' flows through the walls. The predictor takes those before the drifts, and the corrector the mean of
    /// those before and after them.
    fn book(self, total: &mut [Flow; 2], blocks: Vec<[Flow; 2]>) {
        let part = if self == Self::Corrector { 0.5 } else { 1.0 };
        for own in blocks {
            total.as_flattened_mut().iter_mut().zip(own.as_flattened()).for_each(|(sum, more)| *sum += part * more);
        }
    }
}

/// Runs `$work`, and books its time.
macro_rules! timed {
    ($own:ident, $phase:ident, $work:expr) => {{
        let (timeline, started) = ($own.shared.layout.all.timeline.clone(), Instant::now());
        let _span = timeline.phase(PHASES[Phase::$phase as usize]);
        $work;
        $own.seconds[Phase::$phase as usize] += started.elapsed().as_secs_f64();
    }};
}

impl<T: Real> Shared<T> {
    fn kick(&self, moment: usize, ring: usize, time: f64) -> Kick<'_, T> {
        let rate = drag(&self.model, ring);
        let lost = -(-rate * time).exp_m1();
        let factors = [
            1.0 - lost,
            if rate > 0.0 { lost / rate } else { time },
            lost * self.changes[ring][0] / self.background[ring][0],
        ];
        Kick { tables: self.tables.of(moment, ring - self.layout.rings.start), factors: factors.map(T::from_f64) }
    }

    /// What comes before the drifts or, if there are `moments` to fill, the same in reverse after them. With no `time`, only
    /// the moments are found.
    fn half_step(
        &self,
        [moment, ring]: [usize; 2],
        block: &mut [T],
        time: Option<f64>,
        moments: Option<[&mut [f64]; 2]>,
    ) {
        let (model, closing, scratch) = (&self.model, moments.is_some(), &mut *self.scratch.mine());
        let (kick, advected) =
            (time.map(|time| self.kick(moment, ring, time)), time.filter(|_| model.scheme == Scheme::Split));
        let stream = |block: &mut [T], scratch: &mut Scratch<T>| {
            let (Some(time), [along, slope]) = (advected, self.motion.streaming[ring]) else { return };
            let streams = |index: usize| Stream { planes: time * along * model.grid.velocity(index), slope };
            dispatch!(model.level, simd => self.kernels.stream(simd, block, &streams, scratch));
        };
        if closing {
            stream(block, scratch);
        }
        let (before, after) = if closing { (None, kick) } else { (kick, None) };
        let work =
            Column { motion: &self.motion, ring, before, time: advected.filter(|_| model.drifts()), after, moments };
        dispatch!(model.level, simd => self.kernels.columns(simd, block, work, scratch));
        if !closing {
            stream(block, scratch);
        }
    }

    /// A block's part of the flows through the walls.
    fn flows(&self, measure: &Measure, [moment, ring]: [usize; 2], block: &[T]) -> [Flow; 2] {
        let (node, tables) =
            (self.layout.moments.start + moment, self.tables.of(moment, ring - self.layout.rings.start));
        walls::flows((&self.model, measure, &self.motion), [node, ring], block, tables)
    }

    /// The same for each of this rank's blocks of one μ.
    fn flows_by_ring(&self, measure: &Measure, moment: usize, blocks: &[T]) -> Vec<[Flow; 2]> {
        let rings = self.layout.rings.start..if self.model.has_open_walls() { self.layout.rings.end } else { 0 };
        let blocks = blocks.par_chunks(self.model.grid.block()).zip(rings);
        blocks.map(|(block, ring)| self.flows(measure, [moment, ring], block)).collect()
    }

    /// `values` has all rings, and this rank's w in the second layout.
    fn drift(&self, values: &mut [T], time: f64) {
        let (grid, velocities) = (&self.model.grid, &self.layout.velocities);
        let (mut columns, each) = (
            by_column(values, values.len() / grid.rings, grid.sheet()),
            velocities.len().div_ceil(rayon::current_num_threads()).min(TOGETHER),
        );
        columns.par_chunks_mut(each).enumerate().for_each(|(group, columns)| {
            let scratch = &mut *self.scratch.mine();
            for plane in 0..grid.planes {
                for (rings, index) in columns.iter_mut().zip(velocities.start + group * each..) {
                    let (rows, given) = (Plane { rings, start: plane * grid.pitch() }, [grid.velocity(index), time]);
                    dispatch!(self.model.level, simd => self.kernels.drift(simd, rows, plane, &self.motion, given, scratch));
                }
            }
        });
    }
}

impl<T: Real> Engine<T> {
    pub fn new(model: &Model, layout: &Layout) -> io::Result<Self> {
        let (grid, kernels, split) = (&model.grid, Kernels::new(model), model.scheme == Scheme::Split);
        let (each, field) = (layout.rings.len() * grid.block(), grid.rings * grid.sheet());
        if let Some(device) = &layout.device {
            Offload::<T>::check_room(device, layout.moments.len(), each)?;
        }
        let unsplit = || io::Result::Ok((Coefficients::new(grid)?, PerThread::new(|| Buffer::zeroed(grid.block()))?));
        let mut own = Self {
            shared: Shared {
                model: model.clone(),
                layout: layout.clone(),
                scratch: PerThread::new(|| kernels.scratch())?,
                kernels,
                motion: Motion::new(model),
                tables: Tables::new(model, layout.moments.clone(), layout.rings.clone())?,
                background: vec![[1.0; 2]; grid.rings],
                changes: vec![[0.0; 2]; grid.rings],
            },
            state: Buffer::zeroed(layout.moments.len() * each)?,
            offload: None,
            work: Buffer::zeroed(each * usize::from(split))?,
            planes: Buffer::zeroed(field * layout.velocities.len() * usize::from(split && layout.radial.ranks() > 1))?,
            coefficients: (!split).then(unsplit).transpose()?,
            collisions: (model.plasma.ion.collision_frequency > 0.0).then(|| Collisions::new(model, layout)),
            solver: Solver::new(model, layout.moments.clone())?,
            squares: vec![0.0; field],
            sums: vec![0.0; field + 2 * grid.rings + 4],
            flows: Default::default(),
            core_charge: 0.0,
            seconds: [0.0; PHASES.len()],
        };
        own.shared.background = (0..grid.rings).map(|ring| own.background(ring)).collect();
        own.offload = layout
            .device
            .as_ref()
            .map(|device| Offload::new(device, &own.shared, own.collisions.as_ref()))
            .transpose()?;
        Ok(own)
    }

    /// The mean density and energy of f_eq on a ring with a buffer.
    fn background(&self, ring: usize) -> [f64; 2] {
        let (model, measure, mut sums) = (&self.shared.model, &self.solver.measure, [0.0; 2]);
        if drag(model, ring) == 0.0 {
            return [1.0; 2];
        }
        let (grid, equilibrium) = (&model.grid, Equilibrium::new(model, model.maxwellian));
        for (&(moment, weight), point) in
            grid.moments.iter().flat_map(|node| (0..grid.angles).map(move |point| (node, point)))
        {
            for velocity in (0..grid.velocities).map(|index| grid.velocity(index)) {
                let value =
                    equilibrium.at(Place { radius: grid.radius(ring), angle: grid.angle(point), velocity, moment });
                let value = value * weight * grid.velocity_spacing * measure.surface[ring][point] * grid.planes as f64;
                sums = [
                    sums[0] + value,
                    sums[1]
                        + value
                            * sources::moments(model.plasma.ion.mass, measure.field[ring][point], velocity, moment)[2],
                ];
            }
        }
        sums
    }

    fn set_forces(&mut self, moment: usize) {
        let Shared { model, layout, motion, .. } = &mut self.shared;
        motion.set_moment(model.grid.moments[layout.moments.start + moment].0);
        self.solver.forces(moment, motion);
        self.offload.iter_mut().for_each(|own| own.advections.set_forces(motion));
    }

    /// Takes one μ through a stage, and leaves its moments in the solver's `values` and in `squares`.
    fn advance(&mut self, moment: usize, stage: Stage, time: f64) {
        if stage != Stage::Moments {
            timed!(self, Field, self.set_forces(moment));
        }
        if self.offload.is_some() {
            return self.advance_offloaded(moment, stage, time);
        }
        let (shared, half) = (&self.shared, (stage != Stage::Moments).then_some(0.5 * time));
        let Shared { model: Model { grid, level, .. }, layout, kernels, scratch, motion, .. } = shared;
        let (rings, each, span) = (
            layout.rings.clone(),
            layout.rings.len() * grid.block(),
            if stage == Stage::Predictor { 0.5 * time } else { time },
        );
        let mut blocks = &mut self.state[moment * each..][..each];
        if stage == Stage::Corrector {
            let opening = |(block, ring): (&mut [T], usize)| shared.half_step([moment, ring], block, half, None);
            timed!(self, Parallel, blocks.par_chunks_mut(grid.block()).zip(rings.clone()).for_each(opening));
        }
        let mut unsplit = None;
        if stage != Stage::Moments {
            timed!(
                self,
                Parallel,
                stage.book(&mut self.flows, shared.flows_by_ring(&self.solver.measure, moment, blocks))
            );
        }
        if let Some((coefficients, spare)) = self.coefficients.as_mut().filter(|_| stage != Stage::Moments) {
            timed!(self, Coefficients, coefficients.fit_blocks(kernels, *level, rings.clone(), blocks, scratch));
            timed!(self, Communication, layout.share_rings(grid, coefficients.blocks()));
            timed!(self, Coefficients, coefficients.fit_radially(kernels, *level, scratch));
            unsplit = Some((&*coefficients, &*spare));
        } else if stage != Stage::Moments {
            if stage == Stage::Predictor {
                let pairs = self.work.par_chunks_mut(grid.block()).zip(blocks.par_chunks(grid.block()));
                timed!(self, Parallel, pairs.for_each(|(copy, block)| copy.copy_from_slice(block)));
                blocks = &mut self.work;
            }
            if shared.model.drifts() && layout.radial.ranks() > 1 {
                timed!(self, Communication, layout.transpose(grid, blocks, &mut self.planes, false));
                timed!(self, Drifts, shared.drift(&mut self.planes, span));
                timed!(self, Communication, layout.transpose(grid, blocks, &mut self.planes, true));
            } else if shared.model.drifts() {
                timed!(self, Drifts, shared.drift(blocks, span));
            }
        }
        self.solver.values.fill(0.0);
        let measure = &self.solver.measure;
        let moments = self
            .solver
            .values
            .par_chunks_mut(grid.sheet())
            .zip(self.squares.par_chunks_mut(grid.sheet()))
            .skip(rings.start);
        let closing = blocks.par_chunks_mut(grid.block()).zip(rings).zip(moments).map(|((mut block, ring), (density, squares))| {
            let mut spare = unsplit.filter(|_| stage == Stage::Predictor).map(|(_, spare)| spare.mine());
            if let Some(spare) = &mut spare {
                block = spare;
            }
            if let Some((coefficients, _)) = unsplit {
                dispatch!(*level, simd => kernels.advect(simd, coefficients, motion, (ring, span), block, &mut scratch.mine()));
            }
            let flows = (stage == Stage::Corrector).then(|| shared.flows(measure, [moment, ring], block));
            shared.half_step([moment, ring], block, half, Some([density, squares]));
            flows.unwrap_or_default()
        });
        if unsplit.is_some() {
            timed!(self, Interpolation, stage.book(&mut self.flows, closing.collect()))
        } else {
            timed!(self, Parallel, stage.book(&mut self.flows, closing.collect()))
        }
    }

    /// Adds the last μ's moments to the sums.
    fn collect(&mut self, moment: usize) {
        let Shared { model: Model { grid, plasma, .. }, layout, .. } = &self.shared;
        let ((value, weight), (charge, changes)) =
            (grid.moments[layout.moments.start + moment], self.sums.split_at_mut(self.squares.len()));
        let (weight, measure) = (weight * grid.velocity_spacing, &self.solver.measure);
        let sheets = self.solver.values.par_chunks(grid.sheet()).zip(self.squares.par_chunks_mut(grid.sheet()));
        sheets
            .zip(changes.par_chunks_mut(2))
            .enumerate()
            .filter(|(ring, _)| layout.rings.contains(ring) && drag(&self.shared.model, *ring) > 0.0)
            .for_each(|(ring, ((density, energy), changes))| {
                for (energy, density) in energy.chunks_mut(grid.pitch()).zip(density.chunks(grid.pitch())) {
                    for ((energy, density), field) in energy.iter_mut().zip(density).zip(&measure.field[ring]) {
                        *energy = plasma.ion.mass * (0.5 * *energy / (field * field) + value * field * density);
                    }
                }
                changes[0] += weight * measure.mean(ring, density, grid.pitch());
                changes[1] += weight * measure.mean(ring, energy, grid.pitch());
            });
        self.solver.average(moment);
        charge
            .iter_mut()
            .zip(&self.solver.values)
            .for_each(|(sum, density)| *sum += plasma.ion.charge * weight * density);
    }

    /// Takes every μ through a stage, and finds the field that results.
    fn sweep(&mut self, stage: Stage, time: f64) {
        self.sums.fill(0.0);
        self.flows = Default::default();
        for moment in 0..self.shared.layout.moments.len() {
            self.advance(moment, stage, time);
            timed!(self, Field, self.collect(moment));
        }
        let last = self.sums.len() - 4;
        self.sums[last..].copy_from_slice(self.flows.as_flattened());
        timed!(self, Communication, self.shared.layout.all.sum(&mut self.sums));
        let (charge, changes) = self.sums[..last].split_at(self.squares.len());
        self.shared.changes.copy_from_slice(changes.as_chunks().0);
        self.flows.copy_from_slice(self.sums[last..].as_chunks().0);
        let span = if stage == Stage::Predictor { 0.5 * time } else { time };
        let core_charge = self.core_charge - span * self.shared.model.plasma.ion.charge * self.flows[0][0];
        if stage == Stage::Corrector {
            self.core_charge = core_charge;
        }
        timed!(self, Field, self.solver.solve(charge, core_charge));
    }

    pub(crate) fn collide(&mut self, time: f64) {
        let (Some(collisions), Shared { model, layout, .. }) = (&mut self.collisions, &self.shared) else { return };
        timed!(
            self,
            Collisions,
            match &self.offload {
                Some(Offload { advections, collider: Some(collider) }) => {
                    collider.apply(collisions, model, layout, time, &advections.state);
                    advections.device.finish();
                }
                _ => collisions.apply(model, layout, time, &mut self.state),
            }
        );
    }

    /// A step with no potential.
    pub(crate) fn coast(&mut self, time: f64) {
        self.solver.potential.fill(0.0);
        self.sweep(Stage::Corrector, time);
    }
}

impl<T: Real> Distribution for Engine<T> {
    fn fill(&mut self, value: &(dyn Fn(Place) -> f64 + Sync), shape: &(dyn Fn(f64, f64, f64) -> f64 + Sync)) {
        let Shared { model: Model { grid, .. }, layout: Layout { moments, rings, .. }, .. } = &self.shared;
        self.state.par_chunks_mut(grid.block()).enumerate().for_each(|(index, block)| {
            let (moment, radius) =
                (grid.moments[moments.start + index / rings.len()].0, grid.radius(rings.start + index % rings.len()));
            let (count, angle) = (grid.angles, |point: usize| grid.angle(point % grid.angles));
            let shapes: Vec<f64> = (0..count * grid.planes)
                .map(|n| shape(radius, angle(n), (n / count) as f64 * grid.plane_spacing()))
                .collect();
            for (sheet, velocity) in block.chunks_exact_mut(grid.sheet()).zip((0..).map(|index| grid.velocity(index))) {
                let values: Vec<f64> =
                    (0..count).map(|point| value(Place { radius, angle: angle(point), velocity, moment })).collect();
                for (row, shapes) in sheet.chunks_mut(grid.pitch()).zip(shapes.chunks(count)) {
                    row.iter_mut()
                        .zip(values.iter().zip(shapes))
                        .for_each(|(slot, (value, shape))| *slot = T::from_f64(value * shape));
                }
            }
        });
        self.refresh();
    }

    fn refresh(&mut self) {
        self.carry(false);
        self.sweep(Stage::Moments, 0.0);
        self.take_phases();
    }

    /// Collisions change no charge, so they come first and need no field of their own.
    fn step(&mut self, time: f64) -> [f64; 2] {
        self.collide(time);
        self.sweep(Stage::Predictor, time);
        let (Shared { model, background, changes, .. }, mut energies) = (&self.shared, [0.0; 2]);
        for (ring, part) in self.solver.measure.volume.iter().enumerate() {
            let excess = changes[ring][1] - changes[ring][0] * background[ring][1] / background[ring][0];
            energies = [
                energies[0] + time * part * sources::rates(model, ring)[1],
                energies[1] + time * part * drag(model, ring) * excess,
            ];
        }
        let (before, potential) = (self.core_charge, self.solver.core_potential);
        self.sweep(Stage::Corrector, time);
        // The core's charge is part of the field, so the potential energy of ions that come from there is no gain.
        energies[1] += time * (self.flows[1][1] - self.flows[0][1]) - potential * (self.core_charge - before);
        energies
    }

    fn rescale(&mut self, factor: f64) {
        match &mut self.offload {
            Some(Offload { advections, .. }) => (0..advections.state.len()).for_each(|moment| {
                advections.copy(moment, factor);
                advections.keep(moment);
            }),
            None => self.state.par_iter_mut().for_each(|value| *value *= T::from_f64(factor)),
        }
        self.sweep(Stage::Moments, 0.0);
    }

    fn solver(&self) -> &Solver {
        &self.solver
    }

    fn core_charge(&mut self) -> &mut f64 {
        &mut self.core_charge
    }

    fn means(&mut self) -> Vec<Means> {
        let mut means = vec![Means::default(); self.shared.model.grid.rings];
        for moment in 0..self.shared.layout.moments.len() {
            self.set_forces(moment);
            let Shared { model, layout, motion, tables, .. } = &self.shared;
            let offloaded = self.offload.as_ref().map(|own| own.advections.sum_planes(moment));
            let blocks = self.state.par_chunks(model.grid.block()).skip(moment * layout.rings.len());
            means[layout.rings.clone()].par_iter_mut().zip(blocks).enumerate().for_each(|(ring, (means, block))| {
                let place = [layout.moments.start + moment, layout.rings.start + ring];
                let (grid, tables) = (&model.grid, tables.of(moment, ring));
                let sums = match &offloaded {
                    Some(all) => &all[ring * all.len() / grid.rings..],
                    None => &budget::sum_planes(grid, motion, place[1], block, tables),
                };
                means.add(model, &self.solver.measure, motion, place, sums, tables);
            });
        }
        self.shared.layout.all.sum(bytemuck::cast_slice_mut(&mut means));
        means
    }

    fn take_phases(&mut self) -> [f64; PHASES.len()] {
        std::mem::take(&mut self.seconds)
    }

    fn release(&mut self) {
        self.offload = None;
    }

    fn array(&mut self) -> Array<'_> {
        self.carry(true);
        let Shared { model: Model { grid, .. }, layout, .. } = &self.shared;
        let whole = |name, count: usize| (name, count, 0..count);
        let axes = [
            ("magnetic_moment", grid.moments.len(), layout.moments.clone()),
            ("radius", grid.rings, layout.rings.clone()),
            whole("velocity", grid.velocities),
            whole("toroidal", grid.planes),
            whole("poloidal", grid.angles),
        ];
        let blocks = self.state.chunks_mut(grid.block()).map(|block| &mut block[..grid.velocities * grid.sheet()]);
        Array::new("distribution".into(), &axes, blocks.collect(), grid.pitch())
    }
}
