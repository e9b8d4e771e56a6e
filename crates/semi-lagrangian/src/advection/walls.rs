//! The walls of a torus, which turn every orbit back.
//!
//! An ion that drifts out at χ comes back in at −χ, where B is the same and the radial drift is opposite. So it keeps its
//! energy, its μ and its toroidal momentum, and no wall passes any of those or any charge.

use super::axis::REACH;
use super::cubic::POLE;
use super::kernels::Kernels;
use super::rows::{get, set, vectors, wrap};
use crate::grid::LEAD;
use fearless_simd::prelude::*;
use numerics::simd::{Real, Vector};

impl<T: Real> Kernels<T> {
    /// The same for a field, which no orbit carries.
    pub fn with_open_walls(self) -> Self {
        Self { closed_walls: false, ..self }
    }

    /// Sets one wide row to another at −χ.
    #[inline(always)]
    fn flip(&self, rows: &mut [T], [from, to]: [usize; 2]) {
        let (count, wide) = (self.grid.angles, self.grid.wide());
        rows.copy_within(from * wide + LEAD..from * wide + LEAD + count, to * wide + LEAD);
        rows[to * wide + LEAD + 1..][..count - 1].reverse();
        wrap(&mut rows[to * wide..], count);
    }

    /// Makes an interpolant, which was fitted with mirrors for walls, go on through each wall at −χ. Its part that is odd in
    /// χ must then vanish there, which a multiple of the spline's free solution brings about.
    #[inline(always)]
    pub(super) fn close_walls<S: Simd>(&self, simd: S, rows: &mut [T], len: usize) {
        let (grid, wide) = (&self.grid, self.grid.wide());
        let reach = if self.radial.idle() { 1 } else { REACH.min(grid.rings - 2) };
        for (ring, inward) in [(0, 1), (grid.rings - 1, -1)] {
            if !self.closed_walls || !grid.is_wall(ring) {
                continue;
            }
            let row = |depth: isize| (ring + grid.ghosts()).wrapping_add_signed(inward * depth);
            self.flip(rows, [row(0), row(-1)]);
            for at in vectors::<S, T>(simd, len) {
                let mut free =
                    (get(simd, rows, row(-1) * wide + at) - get(simd, rows, row(0) * wide + at)) * T::from_f64(0.5);
                for place in (0..reach as isize).map(|depth| row(depth) * wide + at) {
                    let sum = get(simd, rows, place) + free;
                    set(simd, rows, place, sum);
                    free *= T::from_f64(POLE);
                }
            }
            self.flip(rows, [row(1), row(-1)]);
        }
    }

    /// The moves in r and χ of the vector that starts at this ring and point, with any foot beyond a wall reflected.
    #[inline(always)]
    pub(super) fn reflected<S: Simd>(
        &self,
        simd: S,
        [ring, point]: [usize; 2],
        [outward, around]: [Vector<S, T>; 2],
    ) -> [Vector<S, T>; 2] {
        if !self.closed_walls {
            return [outward, around];
        }
        // No foot lies a whole cell within the first ring about the axis.
        let room = [1.0 - (ring + self.grid.ghosts()) as f64, (self.grid.rings - 1 - ring) as f64].map(T::from_f64);
        let inside = outward.max(room[0]).min(room[1]);
        let mirrored = get(simd, &self.points, point).mul_add(T::from_f64(-2.0), -around);
        [inside + (inside - outward), inside.simd_eq(outward).select(around, mirrored)]
    }
}
