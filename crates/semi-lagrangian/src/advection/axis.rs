//! The interpolant through the magnetic axis, and the feet near it.

use super::cubic::POLE;
use super::kernels::Kernels;
use super::probe::Axis;
use super::rows::{get, set, vectors, wrap};
use crate::grid::{Grid, LEAD};
use fearless_simd::prelude::*;
use numerics::elementary::polar;
use numerics::simd::{Real, Vector};

/// The rings that feel an end of a spline. The pole to this power is 7 × 10⁻¹⁰.
pub const REACH: usize = 16;

impl Grid {
    /// The rings of an interpolant. With the magnetic axis, the first is the image of the innermost.
    pub(super) fn radial_axis(&self, stride: usize) -> Axis {
        Axis { count: self.rings + self.ghosts() - 1, stride, periodic: false }
    }
}

impl<T: Real> Kernels<T> {
    /// Sets the two ghosts, which are the first two rings half a turn on.
    #[inline(always)]
    fn reflect(&self, rows: &mut [T]) {
        let (count, half, wide) = (self.grid.angles, self.grid.half_turn(), self.grid.wide());
        for (ghost, ring) in [(wide + LEAD, 2 * wide + LEAD), (LEAD, 3 * wide + LEAD)] {
            rows.copy_within(ring + half..ring + count, ghost);
            rows.copy_within(ring..ring + half, ghost + count - half);
            wrap(&mut rows[ghost - LEAD..], count);
        }
    }

    /// Filters the first `len` values of wide rows from ring to ring. They start with room for the grid's ghosts.
    ///
    /// The filter takes the first ring for a mirror. A multiple α zʲ of the spline's free solution then makes the ghost c₋₁
    /// the opposite c₀. With R for half a turn, (R − 1/z) α = c₁ − R c₀.
    #[inline(always)]
    pub(super) fn fit_across_rings<S: Simd>(&self, simd: S, rows: &mut [T], len: usize) {
        let (grid, wide) = (&self.grid, self.grid.wide());
        self.radial.apply(simd, &mut rows[(grid.ghosts() - 1) * wide..], wide, len);
        self.close_walls(simd, rows, len);
        if !grid.axis {
            return;
        }
        self.reflect(rows);
        if self.radial.idle() {
            return;
        }
        let [own, opposite] = [-POLE, -POLE * POLE].map(|factor| T::from_f64(factor / (1.0 - POLE * POLE)));
        for at in vectors::<S, T>(simd, len) {
            let row = numerics::inlined!(|index: usize| get(simd, rows, index * wide + at));
            let mut free = (row(3) - row(1)).mul_add(own, (row(0) - row(2)) * opposite);
            for place in (2..2 + REACH.min(grid.rings - 2)).map(|index| index * wide + at) {
                let sum = get(simd, rows, place) + free;
                set(simd, rows, place, sum);
                free *= T::from_f64(POLE);
            }
        }
        self.reflect(rows);
    }

    /// A foot's moves in r and χ, by Taylor's series in Cartesian coordinates. `steps` are t ṙ and t χ̇, and `bends` are t²/2
    /// times the rates at which ṙ and rχ̇ change along the orbit, the second over r. All are in cells.
    #[inline(always)]
    pub(super) fn straight_foot<S: Simd>(
        &self,
        simd: S,
        ring: usize,
        steps: [Vector<S, T>; 2],
        bends: [Vector<S, T>; 2],
    ) -> [Vector<S, T>; 2] {
        let (real, radius, spacing) = (T::from_f64, ring as f64 + 0.5, self.grid.angle_spacing());
        let turn = steps[1] * real(spacing);
        let x = (turn * turn).mul_add(real(-0.5 * radius), bends[0] - steps[0]) + real(radius);
        let y = (bends[1] - steps[1]).mul_add(real(radius * spacing), steps[0] * turn * real(0.5));
        let [length, turns] = polar::<S, T>(simd, x, y);
        [length - real(radius), turns * real(std::f64::consts::TAU / spacing)]
    }

    /// The factors on χ̇ of two rings beside this one, whose difference is then that of the speed that sets its feet.
    pub(super) fn levers(&self, ring: usize, beside: [usize; 2]) -> [f64; 2] {
        beside.map(|other| if ring < self.central_rings { (other as f64 + 0.5) / (ring as f64 + 0.5) } else { 1.0 })
    }
}
