//! Vectors within rows along χ, and the ghosts of a wide row.

use crate::grid::LEAD;
use fearless_simd::prelude::*;
use numerics::simd::{Real, Vector};

#[inline(always)]
pub fn get<S: Simd, T: Real>(simd: S, values: &[T], at: usize) -> Vector<S, T> {
    Vector::<S, T>::from_slice(simd, &values[at..at + Vector::<S, T>::LEN])
}

#[inline(always)]
pub fn set<S: Simd, T: Real>(_: S, values: &mut [T], at: usize, value: Vector<S, T>) {
    value.store_slice(&mut values[at..at + Vector::<S, T>::LEN]);
}

/// The first place of each vector in `len` values.
#[inline(always)]
pub fn vectors<S: Simd, T: Real>(_: S, len: usize) -> impl Iterator<Item = usize> {
    (0..len / Vector::<S, T>::LEN).map(|n| n * Vector::<S, T>::LEN)
}

/// Short rows are copied faster so than by a call.
#[inline(always)]
pub fn copy<S: Simd, T: Real>(simd: S, from: &[T], to: &mut [T]) {
    for (from, to) in from.chunks_exact(Vector::<S, T>::LEN).zip(to.chunks_exact_mut(Vector::<S, T>::LEN)) {
        Vector::<S, T>::from_slice(simd, from).store_slice(to);
    }
}

/// Fills the ghosts of a wide row.
#[inline(always)]
pub fn wrap<T: Copy>(row: &mut [T], count: usize) {
    row.copy_within(count..count + LEAD, 0);
    row.copy_within(LEAD..3 * LEAD, LEAD + count);
    row.copy_within(3 * LEAD..4 * LEAD, 3 * LEAD + count);
}
