//! Streaming along the field, which displaces a whole sheet of (φ, χ) by the same amount.

use super::{Kernels, Scratch, copy, get, set, vectors};
use crate::grid::LEAD;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::elementary::constant;
use numerics::simd::{Real, Vector, prefetch};

/// The planes through which a field line's polynomial is drawn.
const NODES: usize = 6;
const SHORT: usize = 4 * LEAD - 3;

#[derive(Clone, Copy)]
pub struct Stream {
    /// The displacement in cells of φ, and the cells of χ for each of those.
    pub planes: f64,
    pub slope: f64,
}

/// Sets a row to the sum of some wide rows of `count` points, each with its [shift](super::Cubic::shift).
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
        && let start @ 0..SHORT = (cell + LEAD - 1) % count
    {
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

    /// A shift in φ and then one in χ. Half of the next sheet is fetched during each.
    #[inline(always)]
    fn shift_axes<S: Simd>(
        &self,
        simd: S,
        sheet: &mut [T],
        Stream { planes: moved, slope }: Stream,
        scratch: &mut Scratch<T>,
    ) {
        let (count, planes, pitch, wide, len) =
            (self.grid.angles, self.grid.planes, self.grid.pitch(), self.grid.wide(), sheet.len());
        let (rows, fetch) = (
            &mut scratch.rows[..planes * wide],
            numerics::inlined!(|sheet: &[T], half: usize| prefetch(
                &sheet[..pitch / 2],
                len.max(4 * pitch) + half * pitch / 2
            )),
        );
        if planes == 1 {
            fetch(sheet, 0);
            copy(simd, sheet, &mut rows[LEAD..]);
        } else {
            self.toroidal.filter(simd, sheet, pitch, pitch);
            let (mut cell, [a, b, c, d]) = self.cubic.shift(-moved - 1.0, planes, 1.0);
            let mut next = numerics::inlined!(|| {
                let row = &sheet[cell * pitch..][..pitch];
                cell = if cell + 1 < planes { cell + 1 } else { 0 };
                row
            });
            let mut near = [&sheet[..pitch], next(), next(), next()];
            for (plane, row) in rows.chunks_exact_mut(wide).enumerate() {
                fetch(sheet, plane);
                let out = &mut row[LEAD..][..pitch];
                near = [&near[1][..pitch], &near[2][..pitch], &near[3][..pitch], next()];
                for at in vectors::<S, T>(simd, pitch) {
                    set(
                        simd,
                        out,
                        at,
                        get(simd, near[0], at).mul_add(a, get(simd, near[1], at) * b)
                            + get(simd, near[2], at).mul_add(c, get(simd, near[3], at) * d),
                    );
                }
            }
        }
        for row in rows.chunks_exact_mut(wide).filter(|_| slope != 0.0) {
            self.cubic.around(simd, count, row, &mut scratch.spare);
        }
        let shift = [self.cubic.shift(-moved * slope, count, 1.0)];
        for (plane, row) in rows.chunks_exact(wide).enumerate() {
            fetch(sheet, planes + plane);
            let out = &mut sheet[plane * pitch..][..pitch];
            if slope == 0.0 { copy(simd, &row[LEAD..], out) } else { add_shifted(simd, [row], &shift, count, out) }
        }
    }

    /// Interpolates in χ where the field line meets each plane, and then along the line (Latu et al., J. Sci. Comput. 74,
    /// 1601 (2018)). The planes then need resolve only k∥.
    #[inline(always)]
    fn follow_lines<S: Simd>(
        &self,
        simd: S,
        sheet: &mut [T],
        Stream { planes: moved, slope }: Stream,
        scratch: &mut Scratch<T>,
    ) {
        let (count, planes, pitch, wide) = (self.grid.angles, self.grid.planes, self.grid.pitch(), self.grid.wide());
        for (values, row) in sheet.chunks_exact(pitch).zip(scratch.rows.chunks_exact_mut(wide)) {
            prefetch(values, planes * pitch);
            copy(simd, values, &mut row[LEAD..]);
            self.cubic.around(simd, count, row, &mut scratch.spare);
        }
        let first = (-moved).floor() + 1.0 - (NODES / 2) as f64;
        let shifts: [_; NODES] = std::array::from_fn(|node| {
            let others = || (0..NODES).filter(move |&other| other != node).map(|other| other as f64);
            let weight = others().map(|other| -moved - first - other).product::<f64>()
                / others().map(|other| node as f64 - other).product::<f64>();
            self.cubic.shift((first + node as f64) * slope, count, weight)
        });
        let (all, start) = (&*scratch.rows, (first as i64).rem_euclid(planes as i64) as usize);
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
