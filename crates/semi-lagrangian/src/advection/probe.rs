//! A tensor-product cubic at feet that may lie anywhere.
//!
//! Vector code finds the cells and weights of a stretch of a row. Each point then sums its own stencil, four adjacent values
//! at a time. That needs no bounds checks, since every cell is first limited to the array, whatever the foot is.
#![allow(unsafe_code)]

use super::{Cubic, get, set, vectors};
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
    sums: [[T; 4]; STRETCH],
    cells: [u32; STRETCH],
    lanes: [T; STRETCH],
}

impl<T: Real, const D: usize> Default for Probe<T, D> {
    fn default() -> Self {
        let (row, lanes) = ([T::default(); STRETCH], std::array::from_fn(|lane| T::from_f64(lane as f64)));
        Self { moves: [row; D], weights: [[row; 4]; D], sums: [[T::default(); 4]; STRETCH], cells: [0; STRETCH], lanes }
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
        let reach = strides.iter().try_fold(1_usize, |reach, stride| reach.checked_add(stride.checked_mul(3)?));
        let last = reach
            .and_then(|reach| values.len().checked_sub(reach))
            .filter(|_| strides[0] == 1)
            .expect("the array holds a stencil");
        for point in 0..len {
            let cell = (self.cells[point] as usize).min(last);
            let along = numerics::inlined!(|axis: usize| {
                let weights = &self.weights[axis];
                let weight = numerics::inlined!(|n: usize| Quad::<S, T>::splat(simd, weights[n][point]));
                [weight(0), weight(1), weight(2), weight(3)]
            });
            let second = along(1);
            let face = numerics::inlined!(|cell: usize| {
                // SAFETY: the furthest value of a stencil that starts at `last` is the last of the array.
                let row = numerics::inlined!(|n: usize| Quad::<S, T>::from_slice(simd, unsafe {
                    values.get_unchecked(cell + n * strides[1]..cell + n * strides[1] + 4)
                }));
                row(3).mul_add(second[3], row(2).mul_add(second[2], row(1).mul_add(second[1], row(0) * second[0])))
            });
            let sum = if D == 2 {
                face(cell)
            } else {
                let (third, fourth, mut sum) =
                    (along(D - 2), &self.weights[D - 1], Quad::<S, T>::splat(simd, T::default()));
                for (n, weights) in fourth.iter().enumerate() {
                    let face = numerics::inlined!(|k: usize| face(cell + n * strides[D - 1] + k * strides[D - 2]));
                    sum = face(3)
                        .mul_add(third[3], face(2).mul_add(third[2], face(1).mul_add(third[1], face(0) * third[0])))
                        .mul_add(weights[point], sum);
                }
                sum
            };
            sum.store_slice(&mut self.sums[point]);
        }
        for at in vectors::<S, T>(simd, len) {
            let part = numerics::inlined!(|n: usize| get(simd, self.sums.as_flattened(), 4 * at + n * lanes));
            let weight = numerics::inlined!(|n: usize| get(simd, &self.weights[0][n], at));
            let (first, second) = (part(0).deinterleave(part(1)), part(2).deinterleave(part(3)));
            let (even, odd) = (first.0.deinterleave(second.0), first.1.deinterleave(second.1));
            set(
                simd,
                out,
                at,
                even.0.mul_add(weight(0), odd.0 * weight(1)) + even.1.mul_add(weight(2), odd.1 * weight(3)),
            );
        }
    }
}
