//! Streaming along the field, which displaces a whole sheet of (φ, χ) by the same amount.

use super::kernels::{Kernels, Scratch};
use super::rows::{copy, get, set, vectors};
use crate::grid::LEAD;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::elementary::constant;
use numerics::simd::{Real, Vector, prefetch};

/// The planes through which a field line's polynomial is drawn.
pub const NODES: usize = 6;
/// Memory is fetched at least this many values before they are needed.
const AHEAD: usize = 1024;
const SHORT: usize = 4 * LEAD - 3;

#[derive(Clone, Copy)]
pub struct Stream {
    /// The displacement in cells of φ, and the cells of χ for each of those.
    pub planes: f64,
    pub slope: f64,
}

/// Sets a row to the sum of some wide rows of `count` points, each with its [shift](super::cubic::Cubic::shift).
#[inline(always)]
fn add_shifted<S: Simd, T: Real, const N: usize>(
    simd: S,
    rows: [&[T]; N],
    shifts: &[(usize, [T; 4]); N],
    count: usize,
    out: &mut [T],
) {
    let lanes = Vector::<S, T>::LEN;
    // A short shift stays within the ghosts, and so needs no test for the end of the ring.
    if let ([row], &[(cell, [a, b, c, d])]) = (&rows[..], &shifts[..])
        && let start @ 0..SHORT = (cell + LEAD - 1).checked_sub(count).unwrap_or(cell + LEAD - 1)
    {
        if lanes >= 8
            && let Some(rest) = row.get(start + lanes..start + lanes + out.len())
        {
            // Wide loads straddle cache lines, so one of them and three shuffles are faster than four.
            let mut low = get(simd, row, start);
            for (high, out) in rest.chunks_exact(lanes).zip(out.chunks_exact_mut(lanes)) {
                let high = get(simd, high, 0);
                let far = low.slide::<2>(high).mul_add(c, low.slide::<3>(high) * d);
                low.mul_add(a, low.slide::<1>(high).mul_add(b, far)).store_slice(out);
                low = high;
            }
            return;
        }
        let near = numerics::inlined!(|n: usize| row[start + n..][..out.len()].chunks_exact(lanes));
        let (first, second, third, fourth) = (near(0), near(1), near(2), near(3));
        for ((first, second), (third, (fourth, out))) in
            first.zip(second).zip(third.zip(fourth.zip(out.chunks_exact_mut(lanes))))
        {
            get(simd, first, 0)
                .mul_add(a, get(simd, second, 0).mul_add(b, get(simd, third, 0).mul_add(c, get(simd, fourth, 0) * d)))
                .store_slice(out);
        }
        return;
    }
    for (index, out) in out.chunks_exact_mut(lanes).enumerate() {
        let (mut sum, at) = (constant::<S, T>(simd, 0.0), if index * lanes < count { index * lanes } else { 0 });
        for (row, &(cell, [a, b, c, d])) in rows.iter().zip(shifts) {
            let near = &row[LEAD - 1 + if at + cell < count { at + cell } else { at + cell - count }..][..lanes + 3];
            sum += get(simd, near, 0).mul_add(a, get(simd, near, 1) * b)
                + get(simd, near, 2).mul_add(c, get(simd, near, 3) * d);
        }
        sum.store_slice(out);
    }
}

impl<T: Real> Kernels<T> {
    /// The shift in χ, and that in φ from the plane before.
    #[inline(always)]
    pub fn axis_shifts(&self, Stream { planes: moved, slope }: Stream) -> [(usize, [T; 4]); 2] {
        [self.cubic.shift(-moved * slope, self.grid.angles, 1.0), self.cubic.shift(-moved - 1.0, self.grid.planes, 1.0)]
    }

    /// The first of the planes through which a field line's polynomial is drawn, and each one's shift in χ times its weight.
    #[inline(always)]
    pub fn line_shifts(&self, Stream { planes: moved, slope }: Stream) -> (usize, [(usize, [T; 4]); NODES]) {
        let first = (-moved).floor() + 1.0 - (NODES / 2) as f64;
        let shifts = std::array::from_fn(|node| {
            let others = || (0..NODES).filter(move |&other| other != node).map(|other| other as f64);
            let weight = others().map(|other| -moved - first - other).product::<f64>()
                / others().map(|other| node as f64 - other).product::<f64>();
            self.cubic.shift((first + node as f64) * slope, self.grid.angles, weight)
        });
        ((first as i64).rem_euclid(self.grid.planes as i64) as usize, shifts)
    }

    /// Streams each sheet of a block by its own displacement.
    #[simd]
    pub fn stream<S: Simd>(
        &self,
        simd: S,
        block: &mut [T],
        streams: &dyn Fn(usize) -> Stream,
        scratch: &mut Scratch<T>,
    ) {
        for (index, sheet) in block.chunks_exact_mut(self.grid.sheet()).enumerate() {
            if self.field_aligned {
                self.follow_lines(simd, sheet, streams(index), scratch)
            } else {
                self.shift_axes(simd, sheet, streams(index), scratch)
            }
        }
    }

    /// A shift in φ and then one in χ. Each row is replaced once the last stencil has read it, so a short shift keeps only
    /// a few rows aside, and they stay in the nearest cache.
    #[inline(always)]
    fn shift_axes<S: Simd>(&self, simd: S, sheet: &mut [T], stream: Stream, scratch: &mut Scratch<T>) {
        let (count, planes, pitch, wide) = (self.grid.angles, self.grid.planes, self.grid.pitch(), self.grid.wide());
        let ([poloidal, toroidal], slope) = (self.axis_shifts(stream), stream.slope);
        let (shift, across) = ([poloidal], if planes > 1 { toroidal } else { Default::default() });
        if planes > 1 {
            self.toroidal.filter(simd, sheet, pitch, pitch);
        }
        // A spline's filter reads a whole sheet at once.
        let ((cell, [a, b, c, d]), ahead) =
            (across, AHEAD.max(if self.toroidal.idle() { 4 * pitch } else { sheet.len() }));
        let (Scratch { rows, spare, .. }, after) =
            (scratch, |plane: usize| if plane + 1 < planes { plane + 1 } else { 0 });
        let mut combine = numerics::inlined!(|sheet: &[T], first: usize, row: &mut [T]| {
            let (near, out) =
                (numerics::inlined!(|plane: usize| &sheet[plane * pitch..][..pitch]), &mut row[LEAD..][..pitch]);
            if planes == 1 {
                prefetch(near(0), ahead);
                copy(simd, near(0), out);
            } else {
                let near =
                    [near(first), near(after(first)), near(after(after(first))), near(after(after(after(first))))];
                for at in vectors::<S, T>(simd, pitch) {
                    prefetch(&near[3][at..at + Vector::<S, T>::LEN], ahead);
                    let far = get(simd, near[2], at).mul_add(c, get(simd, near[3], at) * d);
                    set(simd, out, at, get(simd, near[0], at).mul_add(a, get(simd, near[1], at).mul_add(b, far)));
                }
            }
            if slope != 0.0 {
                self.cubic.around(simd, count, &mut row[..wide], spare);
            }
        });
        // The stencil that starts at a row belongs this many rows on. Those that wrap around are taken first.
        let delay = if cell == 0 { 0 } else { planes - cell };
        let direct = planes.saturating_sub(delay.max(3));
        let ring = (delay + 1).next_power_of_two() - 1;
        let slot = |first: usize| wide * if first < direct { first & ring } else { first };
        for first in direct..planes {
            combine(sheet, first, &mut rows[slot(first)..]);
        }
        for plane in 0..planes {
            if plane < direct {
                combine(sheet, plane, &mut rows[slot(plane)..]);
            }
            let row = &rows[slot(if plane < delay { plane + cell } else { plane - delay })..][..wide];
            let out = &mut sheet[plane * pitch..][..pitch];
            if slope == 0.0 { copy(simd, &row[LEAD..], out) } else { add_shifted(simd, [row], &shift, count, out) }
        }
    }

    /// Interpolates in χ where the field line meets each plane, and then along the line (Latu et al., J. Sci. Comput. 74,
    /// 1601 (2018)). The planes then need resolve only k∥.
    #[inline(always)]
    fn follow_lines<S: Simd>(&self, simd: S, sheet: &mut [T], stream: Stream, scratch: &mut Scratch<T>) {
        let (count, planes, pitch, wide) = (self.grid.angles, self.grid.planes, self.grid.pitch(), self.grid.wide());
        for (values, row) in sheet.chunks_exact(pitch).zip(scratch.rows.chunks_exact_mut(wide)) {
            prefetch(values, planes * pitch);
            copy(simd, values, &mut row[LEAD..]);
            self.cubic.around(simd, count, row, &mut scratch.spare);
        }
        let (all, (start, shifts)) = (&*scratch.rows, self.line_shifts(stream));
        for (plane, out) in sheet.chunks_exact_mut(pitch).enumerate() {
            let (mut rows, mut next) = ([all; NODES], start + plane);
            for row in &mut rows {
                next -= if next < planes { 0 } else { planes };
                (*row, next) = (&all[next * wide..][..wide], next + 1);
            }
            add_shifted(simd, rows, &shifts, count, out);
        }
    }
}
