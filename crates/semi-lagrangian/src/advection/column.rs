//! The work on all w of one plane of a block, while they are in the nearest cache: the [tables](crate::tables)' rates, the
//! advection in w, and the moments.

use super::kernels::{Kernels, Scratch};
use super::rows::{copy, get, set, vectors};
use crate::grid::{LEAD, POWERS};
use crate::motion::{Line, Motion, PARALLEL, POLOIDAL, RADIAL};
use crate::tables::{EQUILIBRIUM, HEAT, ROWS, STEADY};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::elementary::constant;
use numerics::simd::{Real, Vector, prefetch};

/// The tables' change of a block over a time.
#[derive(Clone, Copy)]
pub struct Kick<'a, T> {
    pub tables: &'a [T],
    /// The factors on f − f_eq and on the rates; on f_eq, w f_eq and ε f_eq; and on f − f_eq at the two ends of w.
    pub factors: [T; 6],
}

/// What is done to a block, in this order.
pub struct Column<'a, T> {
    pub motion: &'a Motion<T>,
    pub ring: usize,
    pub before: Option<Kick<'a, T>>,
    /// The time of the advection.
    pub time: Option<f64>,
    pub after: Option<Kick<'a, T>>,
    /// A sheet for each of the first few [`POWERS`] of f − f_eq. With a kick `before`, they are those of the block as it came.
    pub moments: &'a mut [f64],
}

impl<T: Real> Kick<'_, T> {
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, line: &Line<T>, (index, velocity): (usize, f64), row: &mut [T]) {
        let (len, [kept, time, ions, flow, heating, tail]) = (row.len(), self.factors);
        let kept = if index == 0 || (index + 1) * ROWS * len == self.tables.len() { tail } else { kept };
        let table = numerics::inlined!(|which: usize| &self.tables[(index * ROWS + which) * len..][..len]);
        let (factors, steady, equilibrium, heat) =
            ([table(0), table(1), table(2)], table(STEADY), table(EQUILIBRIUM), table(HEAT));
        let refill = ions + flow * T::from_f64(velocity);
        let forces = [&line.force(RADIAL)[..len], &line.force(POLOIDAL)[..len], &line.force(PARALLEL)[..len]];
        for at in vectors::<S, T>(simd, len) {
            let mut rate = get(simd, steady, at);
            for (factor, force) in factors.iter().zip(forces) {
                rate = get(simd, factor, at).mul_add(get(simd, force, at), rate);
            }
            let mut value = rate.mul_add(time, get(simd, row, at) * kept);
            if refill.to_f64() != 0.0 || heating.to_f64() != 0.0 {
                value += get(simd, equilibrium, at).mul_add(refill, get(simd, heat, at) * heating);
            }
            set(simd, row, at, value);
        }
    }
}

impl<T: Real> Kernels<T> {
    #[simd]
    pub fn columns<S: Simd>(&self, simd: S, block: &mut [T], work: Column<T>, scratch: &mut Scratch<T>) {
        let (grid, pitch, sheet) = (&self.grid, self.grid.pitch(), self.grid.sheet());
        let (rows, (sums, rates)) = (&mut *scratch.rows, scratch.spare.split_at_mut(POWERS * pitch));
        for plane in 0..grid.planes {
            let line = work.motion.line(work.ring, plane);
            if work.before.is_some() {
                self.sum_powers(simd, block, plane, sums, work.moments);
            }
            if let Some(time) = work.time {
                for (index, row) in rows[pitch..].chunks_exact_mut(pitch).take(grid.velocities).enumerate() {
                    copy(simd, &block[index * sheet + plane * pitch..][..pitch], row);
                    if let Some(kick) = &work.before {
                        kick.apply(simd, &line, (index, grid.velocity(index)), row);
                    }
                }
                self.parallel.apply(simd, rows, pitch, pitch);
                for at in vectors::<S, T>(simd, pitch) {
                    for (power, rate) in line.acceleration(simd, LEAD + at).into_iter().enumerate() {
                        set(simd, rates, power * pitch + at, rate * T::from_f64(-time));
                    }
                }
            }
            for index in 0..grid.velocities {
                let row = &mut block[index * sheet + plane * pitch..][..pitch];
                prefetch(row, pitch);
                if work.time.is_some() {
                    self.accelerate(simd, rows, rates, index, row);
                } else if let Some(kick) = &work.before {
                    kick.apply(simd, &line, (index, grid.velocity(index)), row);
                }
                if let Some(kick) = &work.after {
                    kick.apply(simd, &line, (index, grid.velocity(index)), row);
                }
            }
            if work.before.is_none() {
                self.sum_powers(simd, block, plane, sums, work.moments);
            }
        }
    }

    /// Fills one plane's row in each sheet of `moments`.
    #[inline(always)]
    fn sum_powers<S: Simd>(&self, simd: S, block: &[T], plane: usize, rows: &mut [T], moments: &mut [f64]) {
        let (pitch, sheet) = (self.grid.pitch(), self.grid.sheet());
        for at in vectors::<S, T>(simd, if moments.is_empty() { 0 } else { pitch }) {
            let mut sums = [constant::<S, T>(simd, 0.0); POWERS];
            for (index, &velocity) in self.velocities.iter().enumerate() {
                let mut term = get(simd, block, index * sheet + plane * pitch + at);
                for sum in &mut sums {
                    *sum += term;
                    term *= velocity;
                }
            }
            for (power, sum) in sums.into_iter().enumerate() {
                set(simd, rows, power * pitch + at, sum);
            }
        }
        for (sheet, sums) in moments.chunks_mut(sheet).zip(rows.chunks(pitch)) {
            sheet[plane * pitch..].iter_mut().zip(sums).for_each(|(value, sum)| *value = sum.to_f64());
        }
    }

    /// One row from the coefficients of all. `rates` are those of the displacement as a polynomial in w, to first order in
    /// time. Lanes whose feet lie in different cells each pick their own rows.
    #[inline(always)]
    fn accelerate<S: Simd>(&self, simd: S, rows: &[T], rates: &[T], index: usize, out: &mut [T]) {
        let (pitch, real, last) = (out.len(), T::from_f64, self.grid.velocities - 1);
        let (velocity, half) =
            (Vector::<S, T>::splat(simd, real(self.grid.velocity(index))), real(0.5 * self.grid.velocity_spacing));
        let (rates, limits) = (
            [&rates[..pitch], &rates[pitch..][..pitch], &rates[2 * pitch..][..pitch], &rates[3 * pitch..][..pitch]],
            [real(-(index as f64)), real((last - index) as f64)],
        );
        for at in vectors::<S, T>(simd, pitch) {
            let moved = numerics::inlined!(|velocity: Vector<S, T>| get(simd, rates[3], at)
                .mul_add(velocity, get(simd, rates[2], at))
                .mul_add(velocity, get(simd, rates[1], at))
                .mul_add(velocity, get(simd, rates[0], at)));
            let place = moved(moved(velocity).mul_add(half, velocity)).max(limits[0]).min(limits[1]);
            let cells = place.floor();
            let weights = self.cubic.weights(simd, place - cells);
            let value = numerics::inlined!(|cell: usize| {
                let near = &rows[cell * pitch + at..][..3 * pitch + Vector::<S, T>::LEN];
                get(simd, near, 0).mul_add(weights[0], get(simd, near, pitch) * weights[1])
                    + get(simd, near, 2 * pitch).mul_add(weights[2], get(simd, near, 3 * pitch) * weights[3])
            });
            let zero = constant::<S, T>(simd, 0.0);
            let mut result = cells.simd_lt(zero).select(value(index.saturating_sub(1)), value(index));
            if (cells + real(0.5)).abs().simd_gt(real(1.0)).any_true() {
                let [lowest, highest] = [cells.reduce_min(), cells.reduce_max()]
                    .map(|cell| ((cell.to_f64() + index as f64) as usize).min(last));
                for cell in lowest..highest + 1 {
                    result = cells.simd_eq(real(cell as f64 - index as f64)).select(value(cell), result);
                }
            }
            set(simd, out, at, result);
        }
    }
}
