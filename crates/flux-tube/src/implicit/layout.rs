//! Where the values of one mode lie.
//!
//! They are `[z][species][part][point]`, with the points of [`PitchGrid::points`] padded to whole vectors. The parts
//! are the real and the imaginary part of the even (H₊ + H₋)/2, and then of the odd (H₊ − H₋)/2, where ± is the sign of
//! v∥. One (z, species) is a *plane*.

use crate::pitch::PitchGrid;
use fearless_simd::prelude::*;
use numerics::simd::{Pair, Real, Vector};
use std::ops::Range;

pub const PARTS: usize = 4;

pub struct Layout {
    pub species: usize,
    /// The padded points of the planes before each, and then of all.
    starts: Vec<usize>,
}

impl Layout {
    pub fn new(pitch: &PitchGrid, species: usize, lanes: usize) -> Self {
        let mut starts = vec![0];
        for plane in 0..pitch.cells.len() * species {
            starts.push(starts[plane] + pitch.points(plane / species).next_multiple_of(lanes));
        }
        Self { species, starts }
    }

    pub fn planes(&self) -> usize {
        self.starts.len() - 1
    }

    /// The points along z.
    pub fn nodes(&self) -> usize {
        self.planes() / self.species
    }

    /// A plane's points, among those of all planes.
    #[inline(always)]
    pub fn points(&self, plane: usize) -> Range<usize> {
        self.starts[plane]..self.starts[plane + 1]
    }

    /// The points of some planes.
    pub fn span(&self, planes: &Range<usize>) -> Range<usize> {
        self.starts[planes.start]..self.starts[planes.end]
    }

    /// A plane's values, among those of its mode.
    #[inline(always)]
    pub fn values(&self, plane: usize) -> Range<usize> {
        PARTS * self.starts[plane]..PARTS * self.starts[plane + 1]
    }

    /// The points of one mode.
    pub fn all_points(&self) -> usize {
        self.starts[self.planes()]
    }

    /// The values of one mode.
    pub fn len(&self) -> usize {
        PARTS * self.all_points()
    }
}

#[inline(always)]
pub fn load<S: Simd, T: Real>(simd: S, values: &[T], at: usize) -> Vector<S, T> {
    Vector::<S, T>::from_slice(simd, &values[at..at + Vector::<S, T>::LEN])
}

/// Its imaginary part is `gap` values after its real one.
#[inline(always)]
pub fn load_pair<S: Simd, T: Real>(simd: S, values: &[T], at: usize, gap: usize) -> Pair<S, T> {
    Pair::new(load(simd, values, at), load(simd, values, at + gap))
}

#[inline(always)]
pub fn store_pair<S: Simd, T: Real>(values: &mut [T], at: usize, gap: usize, value: Pair<S, T>) {
    let lanes = Vector::<S, T>::LEN;
    value.re.store_slice(&mut values[at..at + lanes]);
    value.im.store_slice(&mut values[at + gap..at + gap + lanes]);
}

/// The even and the odd part of a plane's H, at one vector of its points.
#[inline(always)]
pub fn load_parities<S: Simd, T: Real>(simd: S, plane: &[T], at: usize) -> [Pair<S, T>; 2] {
    let stride = plane.len() / PARTS;
    [load_pair(simd, plane, at, stride), load_pair(simd, plane, 2 * stride + at, stride)]
}

#[inline(always)]
pub fn store_parities<S: Simd, T: Real>(plane: &mut [T], at: usize, [even, odd]: [Pair<S, T>; 2]) {
    let stride = plane.len() / PARTS;
    store_pair(plane, at, stride, even);
    store_pair(plane, 2 * stride + at, stride, odd);
}
