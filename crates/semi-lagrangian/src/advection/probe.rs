//! A tensor-product cubic at feet that may lie anywhere.
//!
//! Vector code finds the cells and weights of a stretch of a row. Where a vector's cells follow each other, its lanes sum
//! their stencils together; elsewhere each point sums its own, four adjacent values at a time. Neither needs bounds checks, since every cell is first limited to the array, whatever the foot is.
#![allow(unsafe_code)]

use super::cubic::Cubic;
use super::rows::{get, set, vectors};
use crate::grid::WIDEST;
use fearless_simd::prelude::*;
use numerics::elementary::constant;
use numerics::simd::{Quad, Real, Vector};

/// The most points at a time.
pub const STRETCH: usize = 64;

/// The first axis runs along a row. Each has ghosts, and the array starts at the first of them.
#[derive(Clone, Copy)]
pub struct Axis {
    pub count: usize,
    pub stride: usize,
    /// If not, a foot beyond an end is put on it.
    pub periodic: bool,
}

#[repr(C, align(64))]
pub struct Probe<T, const D: usize> {
    /// From each point to its foot, in cells.
    pub moves: [[T; STRETCH]; D],
    weights: [[[T; STRETCH]; 4]; D],
    sums: [[T; 4]; WIDEST],
    cells: [u32; STRETCH],
    lanes: [T; STRETCH],
}

impl<T: Real, const D: usize> Default for Probe<T, D> {
    fn default() -> Self {
        let (row, lanes) = ([T::default(); STRETCH], std::array::from_fn(|lane| T::from_f64(lane as f64)));
        Self { moves: [row; D], weights: [[row; 4]; D], sums: [[T::default(); 4]; WIDEST], cells: [0; STRETCH], lanes }
    }
}

impl<T: Real, const D: usize> Probe<T, D> {
    /// Fills `out`, whose first point is at `origin`. `D` is 2 or 4.
    #[inline(always)]
    pub fn interpolate<S: Simd>(
        &mut self,
        simd: S,
        cubic: &Cubic<T>,
        axes: &[Axis; D],
        origin: [usize; D],
        values: &[T],
        out: &mut [T],
    ) {
        const { assert!((D == 2 || D == 4) && Vector::<S, T>::LEN <= WIDEST) };
        let (real, len, lanes) = (T::from_f64, out.len().min(STRETCH), Vector::<S, T>::LEN);
        self.cells = [0; STRETCH];
        for (axis, &Axis { count, stride, periodic }) in axes.iter().enumerate() {
            let (moves, weights) = (&mut self.moves[axis], &mut self.weights[axis]);
            for at in vectors::<S, T>(simd, len) {
                let place = if axis == 0 { get(simd, &self.lanes, at) } else { constant::<S, T>(simd, 0.0) }
                    + real(origin[axis] as f64);
                let moved = if periodic {
                    get(simd, moves, at)
                } else {
                    get(simd, moves, at).max(-place).min(-place + real((count - 1) as f64))
                };
                let mut cell = place + moved.floor();
                if periodic {
                    cell = ((cell + real(0.5)) * real(1.0 / count as f64)).floor().mul_add(real(-(count as f64)), cell);
                }
                set(simd, moves, at, cell);
                for (row, weight) in weights.iter_mut().zip(cubic.weights(simd, moved - moved.floor())) {
                    set(simd, row, at, weight);
                }
            }
            self.cells
                .iter_mut()
                .zip(&*moves)
                .for_each(|(cell, own)| *cell = cell.wrapping_add(own.to_index().wrapping_mul(stride as u32)));
        }
        let mut strides = [0; D];
        strides.iter_mut().zip(axes).for_each(|(stride, axis)| *stride = axis.stride);
        let reach = strides.iter().try_fold(WIDEST, |reach, stride| reach.checked_add(stride.checked_mul(3)?));
        let last = reach
            .and_then(|reach| values.len().checked_sub(reach))
            .filter(|_| strides[0] == 1)
            .expect("the array holds a stencil");
        self.cells.iter_mut().for_each(|cell| *cell = (*cell).min(last.min(u32::MAX as usize - WIDEST) as u32));
        let rows = [values, &values[strides[1]..], &values[2 * strides[1]..], &values[3 * strides[1]..]];
        for at in vectors::<S, T>(simd, len) {
            let cells = &self.cells[at..at + lanes];
            let value =
                if cells.iter().zip(0..).fold(0, |odd, (cell, lane)| odd | cell.wrapping_sub(lane) ^ cells[0]) == 0 {
                    // SAFETY: a stencil that starts at `last` ends most of a vector before the array does.
                    unsafe { self.together(simd, rows, strides, at) }
                } else {
                    // SAFETY: as above.
                    unsafe { self.apart(simd, rows, strides, at) }
                };
            set(simd, out, at, value);
        }
    }

    /// # Safety
    /// The vector's cells follow each other, and each stencil, with a vector more, lies within `rows`, which are a stride of the second axis apart.
    #[inline(always)]
    unsafe fn together<S: Simd>(&self, simd: S, rows: [&[T]; 4], strides: [usize; D], at: usize) -> Vector<S, T> {
        let along = numerics::inlined!(|axis: usize| {
            let weight = numerics::inlined!(|n: usize| get(simd, &self.weights[axis][n], at));
            [weight(0), weight(1), weight(2), weight(3)]
        });
        let (first, second, start) = (along(0), along(1), self.cells[at] as usize);
        let face = numerics::inlined!(|cell: usize| {
            sum(
                second,
                numerics::inlined!(|row: usize| {
                    // SAFETY: the caller's promise.
                    let near = unsafe { rows[row].get_unchecked(cell..cell + 2 * Vector::<S, T>::LEN.max(3)) };
                    if Vector::<S, T>::LEN < 8 {
                        return sum(first, numerics::inlined!(|n: usize| get(simd, near, n)));
                    }
                    // Wide loads straddle cache lines, so two of them and three shuffles are faster than four.
                    let (low, high) = (get(simd, near, 0), get(simd, near, Vector::<S, T>::LEN));
                    let shifted = [low, low.slide::<1>(high), low.slide::<2>(high), low.slide::<3>(high)];
                    sum(first, numerics::inlined!(|n: usize| shifted[n]))
                }),
            )
        });
        if D == 2 {
            return face(start);
        }
        let (third, mut total) = (along(D - 2), constant::<S, T>(simd, 0.0));
        for (n, weights) in self.weights[D - 1].iter().enumerate() {
            let cube = sum(third, numerics::inlined!(|k: usize| face(start + n * strides[D - 1] + k * strides[D - 2])));
            total = cube.mul_add(get(simd, weights, at), total);
        }
        total
    }

    /// # Safety
    /// Each of the vector's stencils lies within `rows`.
    #[inline(always)]
    unsafe fn apart<S: Simd>(&mut self, simd: S, rows: [&[T]; 4], strides: [usize; D], at: usize) -> Vector<S, T> {
        let lanes = Vector::<S, T>::LEN;
        for point in at..at + lanes {
            let along = numerics::inlined!(|axis: usize| {
                let weight = numerics::inlined!(|n: usize| Quad::<S, T>::splat(simd, self.weights[axis][n][point]));
                [weight(0), weight(1), weight(2), weight(3)]
            });
            let (second, start) = (along(1), self.cells[point] as usize);
            let face = numerics::inlined!(|cell: usize| {
                // SAFETY: the caller's promise.
                sum(
                    second,
                    numerics::inlined!(|row: usize| Quad::<S, T>::from_slice(simd, unsafe {
                        rows[row].get_unchecked(cell..cell + 4)
                    })),
                )
            });
            let cube = numerics::inlined!(|n: usize| sum(
                along(D - 2),
                numerics::inlined!(|k: usize| face(start + n * strides[D - 1] + k * strides[D - 2]))
            ));
            if D == 2 { face(start) } else { sum(along(D - 1), cube) }.store_slice(&mut self.sums[point - at]);
        }
        let part = numerics::inlined!(|n: usize| get(simd, self.sums.as_flattened(), n * lanes));
        let weight = numerics::inlined!(|n: usize| get(simd, &self.weights[0][n], at));
        let (first, second) = (part(0).deinterleave(part(1)), part(2).deinterleave(part(3)));
        let (even, odd) = (first.0.deinterleave(second.0), first.1.deinterleave(second.1));
        sum([even.0, odd.0, even.1, odd.1], weight)
    }
}

#[inline(always)]
fn sum<S: Simd, V: SimdFloat<S>>(weights: [V; 4], value: impl Fn(usize) -> V) -> V {
    value(3).mul_add(weights[3], value(2).mul_add(weights[2], value(1).mul_add(weights[1], value(0) * weights[0])))
}
