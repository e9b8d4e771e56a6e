//! Interpolation in a poloidal plane: for the drifts, and around gyro-rings.

use super::kernels::{Kernels, Scratch};
use super::probe::{Axis, STRETCH};
use super::rows::{copy, get, set, vectors};
use crate::grid::LEAD;
use crate::motion::{Motion, POLOIDAL, RADIAL};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::simd::{Real, Vector, prefetch};

/// One plane, as a slice for each ring and the place of its row in each.
pub struct Plane<'a, 'b, T> {
    pub rings: &'a mut [&'b mut [T]],
    pub start: usize,
}

impl<T: Real> Kernels<T> {
    #[inline(always)]
    fn fit_plane<S: Simd>(&self, simd: S, plane: &Plane<T>, damping: f64, scratch: &mut Scratch<T>) -> [Axis; 2] {
        let (grid, pitch, wide) = (&self.grid, self.grid.pitch(), self.grid.wide());
        let first = grid.ghosts() * wide;
        for (ring, row) in plane.rings.iter().zip(scratch.rows[first..].chunks_exact_mut(wide)) {
            copy(simd, &ring[plane.start..][..pitch], &mut row[LEAD..]);
        }
        for row in scratch.rows[first..].chunks_exact_mut(wide).take(grid.rings) {
            self.cubic.around(simd, grid.angles, row, &mut scratch.spare);
        }
        self.hyperdiffusion.damp(simd, &mut scratch.rows, &mut scratch.spare, damping);
        self.fit_across_rings(simd, &mut scratch.rows, pitch + 2 * LEAD);
        [Axis { count: grid.angles, stride: 1, periodic: true }, grid.radial_axis(wide)]
    }

    /// Advects the plane with this index by the drifts U of one w, and fetches that of the next. The feet are at x − tU + (t²/2) U·∇U.
    #[simd]
    pub fn drift<S: Simd>(
        &self,
        simd: S,
        plane: Plane<T>,
        index: usize,
        motion: &Motion<T>,
        [velocity, time, damping]: [f64; 3],
        scratch: &mut Scratch<T>,
    ) {
        let (axes, pitch, last) =
            (self.fit_plane(simd, &plane, damping, scratch), self.grid.pitch(), self.grid.rings - 1);
        let (square, span, probe) = (T::from_f64(velocity * velocity), T::from_f64(time), &mut *scratch.flat);
        for (ring, values) in plane.rings.iter_mut().enumerate() {
            let (below, above) = (ring.saturating_sub(1), (ring + 1).min(last));
            let (lines, row) = (
                [motion.line(below, index), motion.line(ring, index), motion.line(above, index)],
                &mut values[plane.start..][..pitch],
            );
            let half_square =
                [T::from_f64(0.5 * time * time / (above - below) as f64), T::from_f64(0.25 * time * time)];
            let levers = self.levers(ring, [below, above]).map(T::from_f64);
            prefetch(row, self.grid.sheet());
            for (stretch, out) in row.chunks_mut(STRETCH).enumerate() {
                for lane in vectors::<S, T>(simd, out.len()) {
                    let at = LEAD + stretch * STRETCH + lane;
                    let speed = numerics::inlined!(
                        |line: usize, which: usize, at: usize| lines[line].drift(simd, which, square, at)
                    );
                    let speeds = [speed(1, RADIAL, at), speed(1, POLOIDAL, at)];
                    let bend = numerics::inlined!(|which: usize, outward: Vector<S, T>| {
                        let around = speed(1, which, at + 1) - speed(1, which, at - 1);
                        (speeds[0] * half_square[0]).mul_add(outward, speeds[1] * half_square[1] * around)
                    });
                    let bends = [
                        bend(RADIAL, speed(2, RADIAL, at) - speed(0, RADIAL, at)),
                        bend(POLOIDAL, speed(2, POLOIDAL, at).mul_add(levers[1], -speed(0, POLOIDAL, at) * levers[0])),
                    ];
                    let steps = [speeds[0] * span, speeds[1] * span];
                    let moves = if ring < self.central_rings {
                        self.straight_foot(simd, ring, steps, bends)
                    } else {
                        [bends[0] - steps[0], bends[1] - steps[1]]
                    };
                    let [outward, around] = self.reflected(simd, [ring, at - LEAD], moves);
                    set(simd, &mut probe.moves[0], lane, around);
                    set(simd, &mut probe.moves[1], lane, outward);
                }
                let origin = [stretch * STRETCH, ring + self.grid.ghosts() - 1];
                probe.interpolate(simd, &self.cubic, &axes, origin, &scratch.rows[LEAD - 1..], out);
            }
        }
    }

    /// Replaces each value by the mean around its ring. `moves` is `[r][point][χ, r]`, of rows in cells.
    #[simd]
    pub fn average_rings<S: Simd>(&self, simd: S, plane: Plane<T>, moves: &[T], scratch: &mut Scratch<T>) {
        let (axes, pitch, each) =
            (self.fit_plane(simd, &plane, 0.0, scratch), self.grid.pitch(), moves.len() / self.grid.rings);
        let share = T::from_f64(2.0 * pitch as f64 / each as f64);
        for (ring, (values, moves)) in plane.rings.iter_mut().zip(moves.chunks_exact(each)).enumerate() {
            for (stretch, out) in values[plane.start..][..pitch].chunks_mut(STRETCH).enumerate() {
                let (first, found) = (stretch * STRETCH, &mut scratch.spare[..out.len()]);
                out.fill(T::default());
                for point in moves.chunks_exact(2 * pitch) {
                    for (moves, row) in scratch.flat.moves.iter_mut().zip(point.chunks_exact(pitch)) {
                        copy(simd, &row[first..], moves);
                    }
                    let origin = [first, ring + self.grid.ghosts() - 1];
                    scratch.flat.interpolate(simd, &self.cubic, &axes, origin, &scratch.rows[LEAD - 1..], found);
                    for at in vectors::<S, T>(simd, out.len()) {
                        set(simd, out, at, get(simd, found, at).mul_add(share, get(simd, out, at)));
                    }
                }
            }
        }
    }
}
