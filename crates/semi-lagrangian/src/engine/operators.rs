//! The split scheme's operators on the blocks of one μ, and all that they read.

use super::stages::Stage;
use crate::advection::{Column, Kernels, Kick, Plane, Scratch, Stream};
use crate::balance::Balance;
use crate::field::Solver;
use crate::layout::{Layout, OWN, Part, Patch, by_column};
use crate::model::{Model, Scheme};
use crate::motion::{FORCES, Motion};
use crate::tables::{Tables, drag};
use numerics::dispatch;
use numerics::simd::Real;
use parallel::PerThread;
use std::io;

/// A thread drifts the planes of this many w in turn, while their forces are in cache.
const TOGETHER: usize = 16;

/// The rate in v_t/R₀ at which the ends of the velocity grid absorb f − f_eq. The mirror force brings in whatever is there, at
/// ever higher energies, and the tail would fill up.
const TAIL_RATE: f64 = 30.0;

pub struct Operators<T> {
    /// Its place among the species, and its own problem.
    pub species: usize,
    pub model: Model,
    pub layout: Layout,
    pub kernels: Kernels<T>,
    pub scratch: PerThread<Scratch<T>>,
    /// On this rank's rings and, if ranks split those, on the part whose drifts it follows.
    pub motion: Motion<T>,
    wider: Option<(Motion<T>, Part)>,
    pub tables: Tables<T>,
    pub balance: Option<Balance>,
    /// The part of the shortest waves that the present stage takes away.
    pub damping: f64,
}

impl<T: Real> Operators<T> {
    pub fn new(species: usize, model: &Model, layout: &Layout) -> io::Result<Self> {
        let kernels = Kernels::new(model);
        let part = match model.scheme {
            Scheme::Split => model.drifts().then_some(Part::Drifted),
            Scheme::Unsplit => Some(Part::Rings(1)),
        };
        Ok(Self {
            species,
            model: model.clone(),
            layout: layout.clone(),
            scratch: PerThread::new(|| kernels.scratch())?,
            kernels,
            damping: 0.0,
            motion: Motion::new(model, layout.patch(OWN)),
            wider: part.filter(|_| layout.splits_rings()).map(|part| (Motion::new(model, layout.patch(part)), part)),
            tables: Tables::new(model, layout.moments.clone(), layout.rings.clone())?,
            balance: model.keeps_books().then(|| Balance::new(model)),
        })
    }

    /// Gives the motion the present potential's forces on one of this rank's μ.
    pub fn set_forces(&mut self, solver: &mut Solver, moment: usize) {
        let Self { species, model: Model { grid, .. }, layout, motion, wider, .. } = self;
        let value = grid.moments[layout.moments.start + moment].0;
        motion.set_moment(value);
        solver.forces([*species, moment], motion);
        if let Some((wider, part)) = wider {
            wider.set_moment(value);
            layout.transpose_field((&motion.forces, OWN), (&mut wider.forces, *part), FORCES * grid.wide());
        }
    }

    /// The motion for the steps that cross rings.
    pub fn drifting(&self) -> &Motion<T> {
        self.wider.as_ref().map_or(&self.motion, |wider| &wider.0)
    }

    /// The tables' rates and the buffers' drag for half a step, with the drag integrated exactly. The `first` kick of a
    /// stage also brings the step's gifts.
    pub fn kick(&self, [moment, ring]: [usize; 2], time: f64, first: bool) -> Kick<'_, T> {
        let rate = drag(&self.model, ring);
        let lost = -(-rate * time).exp_m1();
        let gift = |balance: &Balance| balance.gift(&self.model, ring, lost, first.then_some(2.0 * time));
        let [ions, flow, heat] = self.balance.as_ref().map_or([0.0; 3], gift);
        let absorbed = f64::from(self.model.is_full_torus()) * TAIL_RATE * time / self.model.plasma.time_unit();
        let tail = (1.0 - lost) * (-absorbed).exp();
        let factors = [1.0 - lost, if rate > 0.0 { lost / rate } else { time }, ions, flow, heat, tail];
        Kick { tables: self.tables.of(moment, ring - self.layout.rings.start), factors: factors.map(T::from_f64) }
    }

    /// The kick, the advection in w and the streaming that come before the drifts or, if `closing`, after them in reverse.
    /// The `moments` are those at that end of the stage.
    pub fn half_step(
        &self,
        [moment, ring]: [usize; 2],
        block: &mut [T],
        (stage, step, closing): (Stage, f64, bool),
        moments: &mut [f64],
    ) {
        let (model, scratch, time) =
            (&self.model, &mut *self.scratch.mine(), (stage != Stage::Moments).then_some(0.5 * step));
        let kick = time.map(|time| self.kick([moment, ring], time, !closing || stage == Stage::Predictor));
        let advected = time.filter(|_| model.scheme == Scheme::Split);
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

    /// The advection in r and χ of this rank's [`Part::Drifted`].
    pub fn drift(&self, values: &mut [T], time: f64) {
        let (grid, Patch { velocities, planes, .. }) = (&self.model.grid, self.layout.patch(Part::Drifted));
        if velocities.is_empty() {
            return;
        }
        let (mut columns, each) = (
            by_column(values, values.len() / grid.rings, planes.len() * grid.pitch()),
            velocities.len().div_ceil(rayon::current_num_threads()).min(TOGETHER),
        );
        parallel::for_each(columns.chunks_mut(each).enumerate(), |(group, columns)| {
            let (scratch, motion) = (&mut *self.scratch.mine(), self.drifting());
            for (row, plane) in planes.clone().enumerate() {
                for (rings, index) in columns.iter_mut().zip(velocities.start + group * each..) {
                    let (rows, given) =
                        (Plane { rings, start: row * grid.pitch() }, [grid.velocity(index), time, self.damping]);
                    dispatch!(self.model.level, simd => self.kernels.drift(simd, rows, plane, motion, given, scratch));
                }
            }
        });
    }
}
