//! Streaming along the field, which displaces a whole sheet of (φ, χ) by the same amount.

use super::{Kernels, Scratch, copy, get, set, vectors};
use crate::grid::LEAD;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::elementary::constant;
use numerics::simd::{Real, Vector, prefetch};

/// The planes through which a field line's polynomial is drawn.
const NODES: usize = 6;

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

    /// A shift in χ and then one in φ.
    #[inline(always)]
    fn shift_axes<S: Simd>(
        &self,
        simd: S,
        sheet: &mut [T],
        Stream { planes: moved, slope }: Stream,
        scratch: &mut Scratch<T>,
    ) {
        let (count, planes, pitch, wide) = (self.grid.angles, self.grid.planes, self.grid.pitch(), self.grid.wide());
        let (rows, (row, spare), shift) =
            (&mut *scratch.rows, scratch.spare.split_at_mut(wide), [self.cubic.shift(-moved * slope, count, 1.0)]);
        for (values, kept) in sheet.chunks_exact_mut(pitch).zip(rows[pitch..].chunks_exact_mut(pitch)) {
            prefetch(values, 4 * pitch);
            if slope == 0.0 {
                copy(simd, values, kept);
            } else {
                self.cubic.around(simd, values, count, row, spare);
                add_shifted(simd, [row], &shift, count, if planes == 1 { values } else { kept });
            }
        }
        if planes == 1 {
            return;
        }
        self.toroidal.apply(simd, rows, pitch, pitch);
        let (mut cell, [a, b, c, d]) = self.cubic.shift(-moved, planes, 1.0);
        for out in sheet.chunks_exact_mut(pitch) {
            prefetch(out, planes * pitch);
            let row = numerics::inlined!(|n: usize| &rows[(cell + n) * pitch..][..pitch]);
            let near = [row(0), row(1), row(2), row(3)];
            for at in vectors::<S, T>(simd, pitch) {
                set(
                    simd,
                    out,
                    at,
                    get(simd, near[0], at).mul_add(a, get(simd, near[1], at) * b)
                        + get(simd, near[2], at).mul_add(c, get(simd, near[3], at) * d),
                );
            }
            cell = if cell + 1 < planes { cell + 1 } else { 0 };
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
            self.cubic.around(simd, values, count, row, &mut scratch.spare);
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
            let rows = std::array::from_fn(|node| &all[(start + plane + node) % planes * wide..][..wide]);
            add_shifted(simd, rows, &shifts, count, out);
        }
    }
}
