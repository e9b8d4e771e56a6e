//! The advections on a device, which holds all of a rank's μ. Each μ's forces come from the host, and its moments go there.

use super::axis::REACH;
use super::cubic::POLE;
use super::kernels::Kernels;
use super::stream::{NODES, Stream};
use crate::grid::{Grid, LEAD, POWERS};
use crate::layout::Layout;
use crate::model::{Interpolation, Model};
use crate::motion::{self, FORCES, Motion};
use crate::tables::{EQUILIBRIUM, HEAT, ROWS, STEADY, Tables};
use device::{Array, Device, Kernel, Program, Source};
use numerics::simd::Real;
use std::io;

const GROUP: usize = 128;
/// The values along χ that a work-group takes, if rows are short.
const ROW_VALUES: usize = 1024;

/// Which μ's values a kernel takes: one of the state's, or the copy that the predictor advances.
#[derive(Clone, Copy)]
pub enum Values {
    State(usize),
    Work,
}

/// Where a [`super::Column`] has its kick.
#[derive(Clone, Copy, PartialEq)]
pub enum Kicked {
    Never,
    Before,
    After,
    /// After, in a stage that had none before, so that this one brings the gifts.
    OnlyAfter,
}

pub struct Advections<T> {
    pub device: Device,
    grid: Grid,
    /// By μ.
    pub state: Vec<Array<T>>,
    tables: Vec<Array<T>>,
    work: Array<T>,
    /// The coefficients of an interpolant.
    fitted: Array<T>,
    terms: Array<T>,
    forces: Array<T>,
    streaming: Array<[T; 2]>,
    ring_factors: Array<[T; 2]>,
    /// For each ring and w: each node's cell, and then the first node's plane; and each node's weights. Streaming that
    /// does not follow the field has only χ's shift and φ's, as its first two nodes.
    cells: Array<u32>,
    weights: Array<[T; 4]>,
    /// The time for which those are set.
    streamed: f64,
    /// By ring, the factors of a stage's first kick and of its second.
    kicks: Array<T>,
    /// The sums over w, and the host's copy.
    moments: Array<T>,
    taken: Vec<T>,
    sums: Array<f64>,
    /// Whether there is a spline to fit, whether streaming follows the field, and whether that turns in χ.
    spline: bool,
    aligned: bool,
    turning: bool,
    closed_walls: bool,
    /// The rows of a work-group along χ.
    together: usize,
    /// Along φ, w and r.
    filters: [Kernel; 3],
    shift_planes: Kernel,
    columns: Kernel,
    damp: Kernel,
    around: Kernel,
    follow_lines: Kernel,
    drift: Kernel,
    close_walls: Kernel,
    join_axis: Kernel,
    advect: Kernel,
    scale: Kernel,
    sum_planes: Kernel,
    add_to_planes: Kernel,
}

/// What every kernel knows of the grid.
pub fn constants<T: Real>(grid: &Grid, group: usize) -> Source {
    Source::new::<T>(group)
        .define_all([
            ("RINGS", grid.rings),
            ("SPEEDS", grid.velocities),
            ("PLANES", grid.planes),
            ("ANGLES", grid.angles),
        ])
        .define_all([("PITCH", grid.pitch()), ("BLOCK", grid.block()), ("WIDE", grid.wide()), ("LEAD", LEAD)])
}

impl<T: Real> Advections<T> {
    pub fn new(
        device: &Device,
        (model, layout): (&Model, &Layout),
        kernels: &Kernels<T>,
        motion: &Motion<T>,
        tables: &Tables<T>,
    ) -> io::Result<Self> {
        let (grid, own, spline) = (&model.grid, device.description(), model.interpolation == Interpolation::Spline);
        let room = |what: &str, count: usize, least: usize| match own.local_bytes / size_of::<T>() {
            values if values / count >= least => Ok(values / count),
            values => Err(io::Error::other(format!(
                "`{what}` is {count}, and a work-group of {} holds {}",
                own.name,
                values / least
            ))),
        };
        let source = |group: usize| {
            let (polynomials, passes) = kernels.cubic.tables();
            constants::<T>(grid, group)
                .define_all(motion::ROW_NAMES)
                .define_all([("FORCES", FORCES), ("NODES", NODES)])
                .define_all([
                    ("ROWS", ROWS),
                    ("STEADY", STEADY),
                    ("EQUILIBRIUM", EQUILIBRIUM),
                    ("HEAT", HEAT),
                    ("POWERS", POWERS),
                ])
                .define_all([
                    ("CENTRAL_RINGS", kernels.central_rings),
                    ("HALF_TURN", grid.half_turn()),
                    ("REACH", REACH),
                ])
                .define_all([("ANGLE_SPACING", grid.angle_spacing()), ("VELOCITY_SPACING", grid.velocity_spacing)])
                .define_all([("POLE", POLE), ("NONLINEAR", model.plasma.nonlinear.into())])
                .define_all([("SPLINE", spline), ("CURVED", motion.curved), ("CLOSED_WALLS", kernels.closed_walls)])
                .table("CUBIC", polynomials)
                .table("PASSES", passes)
                .code(include_str!("grid.c"))
        };
        let axes = [
            ("toroidal_points", grid.planes, &kernels.toroidal),
            ("velocity_points", grid.velocities, &kernels.parallel),
            ("radial_points", grid.rings, &kernels.radial),
        ];
        let along = |axis: usize| -> io::Result<Program> {
            let (name, count, [upward, downward]) = (axes[axis].0, axes[axis].1, axes[axis].2.tables());
            let source =
                source(GROUP.min(1 << room(name, count, 8)?.ilog2())).define_all([("AXIS", axis), ("COUNT", count)]);
            device.compile(source.table("UPWARD", upward).table("DOWNWARD", downward).code(include_str!("lines.c")))
        };
        let (lines, together) = (
            [along(0)?, along(1)?, along(2)?],
            (room("poloidal_points", grid.angles, 2)? / 2).min(ROW_VALUES.div_ceil(grid.angles)),
        );
        let points = device.compile(source(GROUP).define("TOGETHER", together).code(include_str!("points.c")))?;
        let [around, follow_lines, drift, close_walls, join_axis, advect, scale, sum_planes] = points.kernels([
            "around",
            "follow_lines",
            "drift",
            "close_walls",
            "join_axis",
            "advect",
            "scale",
            "sum_planes",
        ])?;
        let (each, sheets) = (grid.rings * grid.block(), grid.rings * grid.velocities);
        let streaming: Vec<_> =
            motion.streaming.iter().map(|[along, slope]| [*along, along * slope].map(T::from_f64)).collect();
        Ok(Self {
            state: layout.moments.clone().map(|_| device.array(each)).collect::<io::Result<_>>()?,
            tables: (0..layout.moments.len())
                .map(|moment| device.upload(tables.of_moment(moment)))
                .collect::<io::Result<_>>()?,
            work: device.array(each)?,
            fitted: device.array(each)?,
            terms: device.upload(&motion.terms)?,
            forces: device.array(motion.forces.len())?,
            streaming: device.upload(&streaming)?,
            ring_factors: device.upload(&kernels.hyperdiffusion.ring_factors)?,
            cells: device.array(sheets * (NODES + 1))?,
            weights: device.array(sheets * NODES)?,
            streamed: f64::NAN,
            kicks: device.array(12 * grid.rings)?,
            moments: device.array(POWERS * grid.rings * grid.sheet())?,
            taken: vec![T::default(); POWERS * grid.rings * grid.sheet()],
            sums: device.array(4 * sheets * grid.angles)?,
            aligned: model.field_aligned,
            closed_walls: kernels.closed_walls,
            turning: motion.streaming.iter().any(|ring| ring[1] != 0.0),
            filters: [lines[0].kernel("filter")?, lines[1].kernel("filter")?, lines[2].kernel("filter")?],
            shift_planes: lines[0].kernel("shift_planes")?,
            columns: lines[1].kernel("columns")?,
            damp: lines[2].kernel("damp")?,
            add_to_planes: points.kernel("add_to_planes")?,
            device: device.clone(),
            grid: grid.clone(),
            spline,
            together,
            around,
            follow_lines,
            drift,
            close_walls,
            join_axis,
            advect,
            scale,
            sum_planes,
        })
    }

    pub fn of(&self, values: Values) -> &Array<T> {
        match values {
            Values::State(moment) => &self.state[moment],
            Values::Work => &self.work,
        }
    }

    /// Those of one μ.
    fn points(&self) -> usize {
        self.grid.rings * self.grid.velocities * self.grid.planes * self.grid.angles
    }

    /// To read and write each once.
    fn bytes(&self) -> usize {
        2 * self.points() * size_of::<T>()
    }

    pub fn set_forces(&mut self, motion: &Motion<T>) {
        self.forces.write(0, &motion.forces);
        self.terms.write(0, &motion.terms);
    }

    /// Sets the factors of each ring's two [`super::Kick`]s, and the shifts of a streaming for this time.
    pub fn set_time(
        &mut self,
        time: f64,
        kicks: impl Iterator<Item = [[T; 6]; 2]>,
        kernels: &Kernels<T>,
        motion: &Motion<T>,
    ) {
        self.kicks.write(0, &kicks.flatten().flatten().collect::<Vec<_>>());
        if std::mem::replace(&mut self.streamed, time) == time {
            return;
        }
        let (grid, mut cells, mut weights) = (&self.grid, Vec::new(), Vec::new());
        for (&[along, slope], index) in
            motion.streaming.iter().flat_map(|ring| (0..grid.velocities).map(move |index| (ring, index)))
        {
            let stream = Stream { planes: time * along * grid.velocity(index), slope };
            let (start, shifts) = if self.aligned {
                kernels.line_shifts(stream)
            } else {
                let ([(cell, poloidal), toroidal], still) = (kernels.axis_shifts(stream), slope == 0.0);
                (
                    0,
                    std::array::from_fn(|node| {
                        if node > 0 { toroidal } else { (if still { grid.angles } else { cell }, poloidal) }
                    }),
                )
            };
            cells.extend(shifts.map(|shift| shift.0).into_iter().chain([start]).map(|cell| cell as u32));
            weights.extend(shifts.map(|shift| shift.1));
        }
        self.cells.write(0, &cells);
        self.weights.write(0, &weights);
    }

    fn along_rows(&self, from: &Array<T>, to: &Array<T>, shifting: bool, damping: f64) {
        let groups = (self.points() / self.grid.angles).div_ceil(self.together);
        let (shifting, damping) = (u32::from(shifting), T::from_f64(damping));
        self.around.groups(groups, self.bytes(), &[from, to, &shifting, &damping, &self.cells, &self.weights]);
    }

    pub fn stream(&self, values: Values) {
        let (values, Self { cells, weights, .. }) = (self.of(values), self);
        if self.aligned {
            self.along_rows(values, &self.fitted, false, 0.0);
            return self.follow_lines.items(self.points(), self.bytes(), &[&self.fitted, values, cells, weights]);
        }
        if self.grid.planes > 1 {
            self.shift_planes.items(self.points() / self.grid.planes, self.bytes(), &[values, cells, weights]);
        }
        if self.turning {
            self.along_rows(values, values, true, 0.0);
        }
    }

    /// The work of a [`super::Column`] on this μ, with an advection for `time`, which may be zero, and this many `powers`.
    pub fn columns(&self, (values, moment): (Values, usize), kicked: Kicked, time: f64, powers: usize) {
        let (before, second) = (kicked == Kicked::Before, kicked == Kicked::After);
        let [before, after, second] = [before, second || kicked == Kicked::OnlyAfter, second].map(u32::from);
        let (Self { terms, forces, kicks, moments, .. }, time, powers) = (self, T::from_f64(time), powers as u32);
        self.columns.items(
            self.points() / self.grid.velocities,
            self.bytes(),
            &[
                self.of(values),
                &self.tables[moment],
                terms,
                forces,
                kicks,
                &second,
                &before,
                &time,
                &after,
                &powers,
                moments,
            ],
        );
    }

    /// The sums over w that the last [`Self::columns`] found.
    pub fn take_moments(&mut self, sums: &mut [f64], powers: usize) {
        let (sheet, taken) = (self.grid.sheet(), &mut self.taken[..powers * self.grid.rings * self.grid.sheet()]);
        self.moments.read(0, taken);
        parallel::for_each(sums.chunks_mut(sheet).zip(taken.chunks(sheet)), |(sums, found)| {
            sums.iter_mut().zip(found).for_each(|(sum, found)| *sum = found.to_f64());
        });
    }

    /// Fits an interpolant to one μ of the state: in its poloidal planes, or along all axes. It loses the part `damping` of its
    /// shortest waves.
    pub fn fit(&self, moment: usize, all_axes: bool, damping: f64) {
        self.along_rows(&self.state[moment], &self.fitted, false, damping);
        if damping != 0.0 {
            let lines = self.points() / self.grid.rings;
            self.damp.items(lines, self.bytes(), &[&self.fitted, &self.ring_factors, &T::from_f64(damping)]);
        }
        let axes = self.filters.iter().zip([self.grid.planes, self.grid.velocities, self.grid.rings]);
        for (filter, count) in axes.skip(if all_axes { 0 } else { 2 }).filter(|_| self.spline) {
            filter.items(self.points() / count, self.bytes(), &[&self.fitted]);
        }
        let bytes = self.bytes() * REACH.min(self.grid.rings) / self.grid.rings;
        for (kernel, needed) in
            [(&self.close_walls, self.closed_walls), (&self.join_axis, self.spline && self.grid.axis)]
        {
            needed.then(|| kernel.items(self.points() / self.grid.rings, bytes, &[&self.fitted]));
        }
    }

    /// Sets the work from what has been fitted.
    pub fn drift(&self, time: f64) {
        let Self { fitted, work, terms, forces, .. } = self;
        self.drift.items(self.points(), self.bytes(), &[fitted, work, terms, forces, &T::from_f64(time)]);
    }

    /// The same for the unsplit scheme.
    pub fn advect(&self, time: f64) {
        let Self { fitted, work, terms, forces, streaming, .. } = self;
        self.advect.items(self.points(), self.bytes(), &[fitted, work, terms, forces, &T::from_f64(time), streaming]);
    }

    /// Sets the work to a multiple of this μ.
    pub fn copy(&self, moment: usize, factor: f64) {
        self.scale.items(self.work.len(), self.bytes(), &[&self.state[moment], &self.work, &T::from_f64(factor)]);
    }

    /// Makes the work this μ of the state.
    pub fn keep(&mut self, moment: usize) {
        std::mem::swap(&mut self.state[moment], &mut self.work);
    }

    /// Adds `changes`, as `[r][w][χ]`, to every plane of one μ.
    pub fn add_to_planes(&self, moment: usize, changes: &[T]) {
        self.fitted.write(0, changes);
        self.add_to_planes.items(self.points(), self.bytes(), &[&self.fitted, &self.state[moment]]);
    }

    /// Those of [`crate::means::sum_planes`], as `[r][w][χ][sum]`.
    pub fn sum_planes(&self, moment: usize) -> Vec<f64> {
        let arrays = [&self.state[moment], &self.tables[moment], &self.forces];
        self.sum_planes.items(self.sums.len() / 4, self.bytes() / 2, &[arrays[0], arrays[1], arrays[2], &self.sums]);
        self.sums.to_vec()
    }
}
