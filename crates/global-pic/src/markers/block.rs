//! A marker's values, and the blocks of markers that kernels take whole.

use fearless_simd::prelude::*;
use numerics::simd::{Real, Vector};

/// Markers in a block: enough that the latency of one vector's work hides behind the others'.
pub const BLOCK: usize = 64;

pub const RADIUS: usize = 0;
/// The straight poloidal angle in turns, from −½ to ½.
pub const POLOIDAL: usize = 1;
/// φ in wedges, from 0 to 1.
pub const TOROIDAL: usize = 2;
/// v∥/B on the field-aligned mesh, and v∥ on the splines.
pub const VELOCITY: usize = 3;
/// δf times the marker's volume.
pub const WEIGHT: usize = 4;
/// The number of values above, which change in time.
pub const MOVING: usize = 5;
/// μ = v⊥²/2B.
pub const MOMENT: usize = 5;
/// Its volume in phase space, such that this times n T^(−3/2) exp(−E/T) averages to the mean density.
pub const VOLUME: usize = 6;
pub const PARTS: usize = 7;

/// One quantity of each marker in a block.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Aligned<T>(pub T);

pub type Row<T> = [T; BLOCK];
pub type Block<T> = [Row<T>; PARTS];

/// One vector's place in a block.
#[derive(Clone, Copy)]
pub struct Lanes<S> {
    pub simd: S,
    pub first: usize,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn all<T: Real>(simd: S) -> impl Iterator<Item = Self> {
        (0..BLOCK / Vector::<S, T>::LEN).map(move |n| Self { simd, first: n * Vector::<S, T>::LEN })
    }

    #[inline(always)]
    pub fn get<T: Real>(self, row: &Row<T>) -> Vector<S, T> {
        Vector::<S, T>::from_slice(self.simd, &row[self.first..][..Vector::<S, T>::LEN])
    }

    #[inline(always)]
    pub fn set<T: Real>(self, row: &mut Row<T>, value: Vector<S, T>) {
        value.store_slice(&mut row[self.first..][..Vector::<S, T>::LEN]);
    }
}
