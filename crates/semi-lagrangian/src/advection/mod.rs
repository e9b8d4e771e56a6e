//! The advections: each replaces a value by the interpolant's at the foot of its characteristic.

mod column;
mod cubic;
pub mod offload;
mod plane;
mod probe;
mod stream;
mod unsplit;

pub use column::{Column, Kick};
pub use cubic::{Across, Cubic};
pub use plane::Plane;
pub use stream::Stream;
pub use unsplit::Coefficients;

use crate::grid::{Grid, LEAD};
use crate::model::Model;
use fearless_simd::prelude::*;
use numerics::buffer::Buffer;
use numerics::simd::{Real, Vector};
use probe::Probe;
use std::io;

#[inline(always)]
pub fn get<S: Simd, T: Real>(simd: S, values: &[T], at: usize) -> Vector<S, T> {
    Vector::<S, T>::from_slice(simd, &values[at..at + Vector::<S, T>::LEN])
}

#[inline(always)]
fn set<S: Simd, T: Real>(_: S, values: &mut [T], at: usize, value: Vector<S, T>) {
    value.store_slice(&mut values[at..at + Vector::<S, T>::LEN]);
}

/// The first place of each vector in `len` values.
#[inline(always)]
fn vectors<S: Simd, T: Real>(_: S, len: usize) -> impl Iterator<Item = usize> {
    (0..len / Vector::<S, T>::LEN).map(|n| n * Vector::<S, T>::LEN)
}

/// Short rows are copied faster so than by a call.
#[inline(always)]
fn copy<S: Simd, T: Real>(simd: S, from: &[T], to: &mut [T]) {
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

/// The interpolant and its prefilters, along each axis.
pub struct Kernels<T> {
    pub grid: Grid,
    cubic: Cubic<T>,
    radial: Across<T>,
    toroidal: Across<T>,
    parallel: Across<T>,
    field_aligned: bool,
    /// If the drifts are to be conservative: 1 at each point of a row, and 0 in its padding.
    conserved: Option<Vec<T>>,
}

/// A thread's memory.
pub struct Scratch<T> {
    /// Wide rows along any one axis, with three of ghosts.
    rows: Buffer<T>,
    spare: Buffer<T>,
    /// A plane's new values.
    advected: Buffer<T>,
    flat: Box<Probe<T, 2>>,
    deep: Box<Probe<T, 4>>,
}

impl<T: Real> Kernels<T> {
    pub fn new(model: &Model) -> Self {
        let (grid, kind) = (model.grid.clone(), model.interpolation);
        Self {
            cubic: Cubic::new(kind),
            radial: Across::new(kind, grid.rings, false),
            toroidal: Across::new(kind, grid.planes, true),
            parallel: Across::new(kind, grid.velocities, false),
            conserved: model
                .conservative
                .then(|| (0..grid.pitch()).map(|point| T::from_f64((point < grid.angles).into())).collect()),
            field_aligned: model.field_aligned,
            grid,
        }
    }

    pub fn scratch(&self) -> io::Result<Scratch<T>> {
        let (grid, wide) = (&self.grid, self.grid.wide());
        let rows = Buffer::zeroed((grid.rings.max(grid.planes).max(grid.velocities) + 3) * wide)?;
        Ok(Scratch {
            rows,
            advected: Buffer::zeroed(grid.rings * grid.pitch())?,
            spare: Buffer::zeroed(5 * wide)?,
            flat: Box::default(),
            deep: Box::default(),
        })
    }
}
