//! The split scheme's operators on the blocks of one μ, and all that they read.

use super::stages::{Stage, Stopwatch};
use super::sums::Sums;
use crate::advection::{Column, Kernels, Kick, Plane, Scratch, Stream};
use crate::budget::Content;
use crate::equilibrium::{Equilibrium, Place};
use crate::field::Solver;
use crate::grid::Measure;
use crate::layout::{Layout, by_column};
use crate::model::{Model, Scheme};
use crate::motion::Motion;
use crate::sources;
use crate::tables::{Tables, drag};
use crate::walls::{self, Flows};
use numerics::dispatch;
use numerics::simd::Real;
use parallel::PerThread;
use std::io;

/// A thread drifts the planes of this many w in turn, while their forces are in cache.
const TOGETHER: usize = 16;

pub struct Operators<T> {
    pub model: Model,
    pub layout: Layout,
    pub kernels: Kernels<T>,
    pub scratch: PerThread<Scratch<T>>,
    pub motion: Motion<T>,
    pub tables: Tables<T>,
    /// By ring: the means of f_eq and of f − f_eq, which the buffers' drag needs.
    pub background: Vec<Content>,
    pub changes: Vec<Content>,
}

/// One μ's way through one stage. It leaves its moments in the solver's `values` and in the sums' `squares`.
pub struct Pass<'a, T> {
    pub operators: &'a Operators<T>,
    pub solver: &'a mut Solver,
    pub sums: &'a mut Sums,
    pub stopwatch: &'a mut Stopwatch,
    /// Among this rank's.
    pub moment: usize,
    pub stage: Stage,
    pub step: f64,
}

/// The mean of f_eq on a ring with a buffer. Elsewhere it is not used, and is 1.
fn background(model: &Model, measure: &Measure, ring: usize) -> Content {
    if drag(model, ring) == 0.0 {
        return Content { particles: 1.0, energy: 1.0 };
    }
    let (grid, equilibrium, mut sum) = (&model.grid, Equilibrium::new(model, model.maxwellian), Content::default());
    for (&(moment, weight), point) in
        grid.moments.iter().flat_map(|node| (0..grid.angles).map(move |point| (node, point)))
    {
        for velocity in (0..grid.velocities).map(|index| grid.velocity(index)) {
            let value = equilibrium.at(Place { radius: grid.radius(ring), angle: grid.angle(point), velocity, moment });
            let [_, _, energy, _] =
                sources::moments(model.plasma.ion.mass, measure.field[ring][point], velocity, moment);
            sum.add(value * weight * grid.velocity_spacing * measure.surface[ring][point] * grid.planes as f64, energy);
        }
    }
    sum
}

impl<T: Real> Operators<T> {
    pub fn new(model: &Model, layout: &Layout, measure: &Measure) -> io::Result<Self> {
        let kernels = Kernels::new(model);
        Ok(Self {
            model: model.clone(),
            layout: layout.clone(),
            scratch: PerThread::new(|| kernels.scratch())?,
            kernels,
            motion: Motion::new(model),
            tables: Tables::new(model, layout.moments.clone(), layout.rings.clone())?,
            background: (0..model.grid.rings).map(|ring| background(model, measure, ring)).collect(),
            changes: vec![Content::default(); model.grid.rings],
        })
    }

    /// The tables' rates and the buffers' drag for this time, with the drag integrated exactly.
    pub fn kick(&self, moment: usize, ring: usize, time: f64) -> Kick<'_, T> {
        let rate = drag(&self.model, ring);
        let lost = -(-rate * time).exp_m1();
        let factors = [
            1.0 - lost,
            if rate > 0.0 { lost / rate } else { time },
            lost * self.changes[ring].particles / self.background[ring].particles,
        ];
        Kick { tables: self.tables.of(moment, ring - self.layout.rings.start), factors: factors.map(T::from_f64) }
    }

    /// The kick, the advection in w and the streaming that come before the drifts. If there are `moments` to fill, they come
    /// after the drifts, in reverse. With no `time`, only the moments are found.
    pub fn half_step(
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
    pub fn flows(&self, measure: &Measure, [moment, ring]: [usize; 2], block: &[T]) -> Flows {
        let (node, tables) =
            (self.layout.moments.start + moment, self.tables.of(moment, ring - self.layout.rings.start));
        walls::flows((&self.model, measure, &self.motion), [node, ring], block, tables)
    }

    /// The same for each of this rank's blocks of one μ.
    pub fn flows_by_ring(&self, measure: &Measure, moment: usize, blocks: &[T]) -> Vec<Flows> {
        let rings = self.layout.rings.start..if self.model.has_open_walls() { self.layout.rings.end } else { 0 };
        let blocks = blocks.chunks(self.model.grid.block()).zip(rings);
        parallel::map(blocks, |(block, ring)| self.flows(measure, [moment, ring], block))
    }

    /// The advection in r and χ. `values` has all rings, and this rank's w in the second layout.
    pub fn drift(&self, values: &mut [T], time: f64) {
        let (grid, velocities) = (&self.model.grid, &self.layout.velocities);
        let (mut columns, each) = (
            by_column(values, values.len() / grid.rings, grid.sheet()),
            velocities.len().div_ceil(rayon::current_num_threads()).min(TOGETHER),
        );
        parallel::for_each(columns.chunks_mut(each).enumerate(), |(group, columns)| {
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
