//! The advection in all of r, χ, φ and w at once, with 256 coefficients to a point.

use super::kernels::{Kernels, Scratch};
use super::probe::{Axis, Probe, STRETCH};
use super::rows::{copy, set, vectors};
use crate::grid::{Grid, LEAD};
use crate::layout::by_column;
use crate::motion::{Line, Motion, POLOIDAL, RADIAL};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::buffer::Buffer;
use numerics::dispatch;
use numerics::elementary::constant;
use numerics::simd::{Level, Real, Vector, prefetch};
use parallel::PerThread;
use rayon::prelude::*;
use std::io;
use std::ops::Range;

/// Planes are taken this many at a time through all w, so that the coefficients near them stay in cache.
const PLANES: usize = 16;
/// Within those, points are taken this many at a time, for the nearest cache.
const POINTS: usize = 32;

/// Those of one μ, as `[r][w][φ]` wide rows with ghosts.
pub struct Coefficients<T> {
    values: Buffer<T>,
    /// χ, φ, w and r.
    axes: [Axis; 4],
    /// Where the rings lie among the blocks and their ghosts.
    rings: Range<usize>,
}

impl<T: Real> Coefficients<T> {
    pub fn new(grid: &Grid) -> io::Result<Self> {
        let (sheet, axis) =
            ((grid.planes + 3) * grid.wide(), |count, stride, periodic| Axis { count, stride, periodic });
        let block = (grid.velocities + 3) * sheet;
        let axes = [
            axis(grid.angles, 1, true),
            axis(grid.planes, grid.wide(), true),
            axis(grid.velocities, sheet, false),
            grid.radial_axis(block),
        ];
        let rings = grid.ghosts()..grid.ghosts() + grid.rings;
        Ok(Self { values: Buffer::zeroed((rings.end + 2) * block)?, axes, rings })
    }

    /// The memory of each ring.
    pub fn blocks(&mut self) -> Vec<&mut [T]> {
        self.values.chunks_mut(self.axes[3].stride).skip(self.rings.start).take(self.rings.len()).collect()
    }

    /// Fits these rings' blocks along every axis but r.
    pub fn fit_blocks(
        &mut self,
        kernels: &Kernels<T>,
        level: Level,
        rings: Range<usize>,
        blocks: &[T],
        scratch: &PerThread<Scratch<T>>,
    ) {
        let sheet = self.axes[2].stride;
        self.blocks()[rings].par_iter_mut().zip(blocks.par_chunks(kernels.grid.block())).for_each(|(fitted, block)| {
            dispatch!(level, simd => kernels.fit_block(simd, block, fitted, sheet, &mut scratch.mine()));
        });
    }

    pub fn fit_radially(&mut self, kernels: &Kernels<T>, level: Level, damping: f64, scratch: &PerThread<Scratch<T>>) {
        by_column(&mut self.values, self.axes[3].stride, self.axes[2].stride).into_par_iter().for_each(|mut sheets| {
            dispatch!(level, simd => kernels.fit_rings(simd, &mut sheets, damping, &mut scratch.mine()));
        });
    }
}

impl<T: Real> Kernels<T> {
    #[simd]
    fn fit_block<S: Simd>(&self, simd: S, block: &[T], fitted: &mut [T], sheet: usize, scratch: &mut Scratch<T>) {
        let (grid, wide) = (&self.grid, self.grid.wide());
        for (values, fitted) in block.chunks_exact(grid.sheet()).zip(fitted[sheet..].chunks_exact_mut(sheet)) {
            for (values, row) in values.chunks_exact(grid.pitch()).zip(fitted[wide..].chunks_exact_mut(wide)) {
                prefetch(values, 4 * grid.pitch());
                copy(simd, values, &mut row[LEAD..]);
                self.cubic.around(simd, grid.angles, row, &mut scratch.spare);
            }
            self.toroidal.apply(simd, fitted, wide, wide);
        }
        self.parallel.apply(simd, fitted, sheet, sheet);
    }

    #[simd]
    fn fit_rings<S: Simd>(&self, simd: S, sheets: &mut [&mut [T]], damping: f64, scratch: &mut Scratch<T>) {
        let wide = self.grid.wide();
        for start in (0..sheets[0].len()).step_by(wide) {
            for (sheet, row) in sheets.iter().zip(scratch.rows.chunks_exact_mut(wide)) {
                copy(simd, &sheet[start..], row);
            }
            self.hyperdiffusion.damp(simd, &mut scratch.rows, &mut scratch.spare, damping);
            self.fit_across_rings(simd, &mut scratch.rows, wide);
            for (sheet, row) in sheets.iter_mut().zip(scratch.rows.chunks_exact(wide)) {
                prefetch(&sheet[start..][..wide], wide);
                copy(simd, row, &mut sheet[start..]);
            }
        }
    }

    /// Fills one ring's block. `feet` is given the indices of w, φ and the first χ of a stretch, and sets its moves.
    #[inline(always)]
    pub fn interpolate_block<S: Simd>(
        &self,
        simd: S,
        from: &Coefficients<T>,
        ring: usize,
        block: &mut [T],
        scratch: &mut Scratch<T>,
        feet: impl Fn([usize; 3], usize, &mut [[T; STRETCH]; 4]),
    ) {
        let (grid, pitch, probe, values): (_, _, &mut Probe<T, 4>, _) =
            (&self.grid, self.grid.pitch(), &mut scratch.deep, &from.values[LEAD - 1..]);
        let ring = ring + grid.ghosts() - 1;
        for (planes, index) in (0..grid.planes)
            .step_by(PLANES)
            .flat_map(|first| (0..grid.velocities).map(move |index| (first..grid.planes.min(first + PLANES), index)))
        {
            for first in (0..pitch).step_by(POINTS) {
                for plane in planes.clone() {
                    let out = &mut block[index * grid.sheet() + plane * pitch + first..][..POINTS.min(pitch - first)];
                    let coming = (index + 5) * from.axes[2].stride + (plane + 1) * grid.wide() + first;
                    for ring in ring..ring + 4 {
                        prefetch(&values[..POINTS], ring * from.axes[3].stride + coming);
                    }
                    feet([index, plane, first], out.len(), &mut probe.moves);
                    probe.interpolate(simd, &self.cubic, &from.axes, [first, plane, index, ring], values, out);
                }
            }
        }
    }

    /// Advects to one ring's block. With U the motion along all axes, the feet are at x − tU + (t²/2) U·∇U.
    #[simd]
    pub fn advect<S: Simd>(
        &self,
        simd: S,
        from: &Coefficients<T>,
        motion: &Motion<T>,
        (ring, time): (usize, f64),
        block: &mut [T],
        scratch: &mut Scratch<T>,
    ) {
        let (grid, real) = (&self.grid, T::from_f64);
        let (below, above) = (ring.saturating_sub(1), (ring + 1).min(grid.rings - 1));
        let ([lower, upper], half_square) = (self.levers(ring, [below, above]), 0.5 * time * time);
        // Streaming turns a whole ring, so it is added to the foot of the drifts. This is its χ̇/w.
        let turning = |ring: usize| motion.streaming[ring][0] * motion.streaming[ring][1];
        let (turn, shear) = (turning(ring), (turning(above) - turning(below)) / (above - below) as f64);
        let feet =
            numerics::inlined!(|[index, plane, first]: [usize; 3], len: usize, moves: &mut [[T; STRETCH]; 4]| {
                let (velocity, spacing, next) =
                    (grid.velocity(index), grid.velocity_spacing, |step: usize| (plane + step) % grid.planes);
                let at = |ring: usize, plane: usize, velocity: f64, offset: usize| Point {
                    line: motion.line(ring, plane),
                    velocity: real(velocity),
                    square: real(velocity * velocity),
                    toroidal: real(velocity * motion.streaming[ring][0]),
                    lever: real(1.0),
                    offset: LEAD - 1 + first + offset,
                };
                let (here, beside) = (at(ring, plane, velocity, 1), |ring, lever| Point {
                    lever: real(lever),
                    ..at(ring, plane, velocity, 1)
                });
                let neighbours = [
                    ([at(ring, plane, velocity, 0), at(ring, plane, velocity, 2)], 2),
                    ([at(ring, next(grid.planes - 1), velocity, 1), at(ring, next(1), velocity, 1)], 2),
                    ([at(ring, plane, velocity - spacing, 1), at(ring, plane, velocity + spacing, 1)], 2),
                    ([beside(below, lower), beside(above, upper)], above - below),
                ];
                for lane in vectors::<S, T>(simd, len) {
                    let (drifts, mut bends) = (here.speeds(simd, lane), [constant::<S, T>(simd, 0.0); 4]);
                    let speeds = [drifts[0] + real(velocity * turn), drifts[1], drifts[2], drifts[3]];
                    for (speed, ([before, after], cells)) in speeds.iter().zip(&neighbours) {
                        let (reach, before, after) = (
                            *speed * real(half_square / *cells as f64),
                            before.speeds(simd, lane),
                            after.speeds(simd, lane),
                        );
                        for (axis, bend) in bends.iter_mut().enumerate() {
                            *bend = (after[axis] - before[axis]).mul_add(reach, *bend);
                        }
                    }
                    let mut moved = bends;
                    for (moved, speed) in moved.iter_mut().zip(drifts) {
                        *moved = speed.mul_add(real(-time), *moved);
                    }
                    if ring < self.central_rings {
                        let steps = [drifts[3] * real(time), drifts[0] * real(time)];
                        [moved[3], moved[0]] = self.straight_foot(simd, ring, steps, [bends[3], bends[0]]);
                    }
                    let bend = drifts[2].mul_add(real(spacing * turn), drifts[3] * real(velocity * shear));
                    moved[0] = bend.mul_add(real(half_square), moved[0] - real(time * velocity * turn));
                    [moved[3], moved[0]] = self.reflected(simd, [ring, first + lane], [moved[3], moved[0]]);
                    for (moves, moved) in moves.iter_mut().zip(moved) {
                        set(simd, moves, lane, moved);
                    }
                }
            });
        self.interpolate_block(simd, from, ring, block, scratch, feet);
    }
}

/// The start of a stretch, or of its neighbour along one axis.
struct Point<'a, T> {
    line: Line<'a, T>,
    /// w and w².
    velocity: T,
    square: T,
    /// The streaming in φ, and the factor on the drift in χ.
    toroidal: T,
    lever: T,
    offset: usize,
}

impl<T: Real> Point<'_, T> {
    /// χ̇ without streaming, φ̇, ẇ and ṙ.
    #[inline(always)]
    fn speeds<S: Simd>(&self, simd: S, lane: usize) -> [Vector<S, T>; 4] {
        let (&Self { velocity, square, toroidal, lever, .. }, at) = (self, self.offset + lane);
        let [steady, linear, quadratic, cubic] = self.line.acceleration(simd, at);
        [
            self.line.drift(simd, POLOIDAL, square, at) * lever,
            Vector::<S, T>::splat(simd, toroidal),
            cubic.mul_add(velocity, quadratic).mul_add(square, linear.mul_add(velocity, steady)),
            self.line.drift(simd, RADIAL, square, at),
        ]
    }
}
