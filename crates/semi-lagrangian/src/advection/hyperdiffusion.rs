//! The damping of the shortest waves in a poloidal plane.
//!
//! A spline's own damping vanishes with the step. The E×B flow then carries the shortest waves with no loss but with the wrong
//! speed, which lets them grow at about its rate of strain (Kreiss & Oliger, Tellus 24, 199 (1972)). Streaming and the gyro-average
//! hold most ions' waves down, but not those of the slowest, whose charge then strains the flow ever more.
//!
//! So each step multiplies a wave by 1 − σ sin⁶(kΔ/2) along χ and along r. With the third difference D and the rings' measure W:
//!
//! ```text
//! f ← f − σ W⁻¹ Dᵀ W D f / 64
//! ```
//!
//! That keeps ∫ W f and any parabola, and cannot raise ∫ W f² if σ ≤ 1.

use super::rows::{copy, get, set, vectors, wrap};
use crate::grid::{Grid, LEAD, radial_measure};
use crate::model::Model;
use fearless_simd::prelude::*;
use numerics::elementary::constant;
use numerics::simd::{Real, Vector};

pub struct Hyperdiffusion<T> {
    grid: Grid,
    /// By ring: the W of the difference that starts on it, over 64, and its own 1/W.
    pub ring_factors: Vec<[T; 2]>,
}

impl<T: Real> Hyperdiffusion<T> {
    /// A difference has the least W of its four rings, so that no wave changes its sign beside the axis. None crosses a wall.
    pub fn new(Model { grid, plasma, .. }: &Model) -> Self {
        let measures: Vec<f64> =
            (0..grid.rings).map(|ring| grid.ring_weight(ring) * radial_measure(plasma, grid.radius(ring))).collect();
        let least = |ring: usize| {
            measures.get(ring..ring + 4).map_or(0.0, |near| near.iter().copied().fold(f64::MAX, f64::min))
        };
        let factors = |ring: usize| [least(ring) / 64.0, measures[ring].recip()].map(T::from_f64);
        Self { grid: grid.clone(), ring_factors: (0..grid.rings).map(factors).collect() }
    }

    /// Damps a wide row for each ring, with σ = `part`. They start with room for the grid's ghosts in r.
    #[inline(always)]
    pub fn damp<S: Simd>(&self, simd: S, rows: &mut [T], spare: &mut [T], part: f64) {
        if part == 0.0 {
            return;
        }
        let (grid, pitch, wide, three) = (&self.grid, self.grid.pitch(), self.grid.wide(), T::from_f64(3.0));
        let (rows, share) = (&mut rows[grid.ghosts() * wide..], T::from_f64(part));
        let third = numerics::inlined!(|[a, b, c, d]: [Vector<S, T>; 4]| (b - c).mul_add(three, d - a));
        for at in vectors::<S, T>(simd, pitch).map(|at| LEAD + at) {
            let (mut values, mut differences) = ([constant::<S, T>(simd, 0.0); 4], [constant::<S, T>(simd, 0.0); 4]);
            (0..3).for_each(|ring| values[ring + 1] = get(simd, rows, ring * wide + at));
            for (ring, &[least, inverse]) in self.ring_factors.iter().enumerate() {
                values = [values[1], values[2], values[3], get(simd, rows, (ring + 3).min(grid.rings - 1) * wide + at)];
                differences = [differences[1], differences[2], differences[3], third(values) * least];
                set(simd, rows, ring * wide + at, third(differences).mul_add(share * inverse, values[0]));
            }
        }
        let weights = [1.0 - 20.0 / 64.0 * part, 15.0 / 64.0 * part, -6.0 / 64.0 * part, part / 64.0].map(T::from_f64);
        for row in rows.chunks_exact_mut(wide).take(grid.rings) {
            wrap(row, grid.angles);
            for at in vectors::<S, T>(simd, pitch) {
                let near = &row[LEAD + at - 3..][..Vector::<S, T>::LEN + 6];
                let mut sum = get(simd, near, 3) * weights[0];
                for (reach, &weight) in weights.iter().enumerate().skip(1) {
                    sum = (get(simd, near, 3 - reach) + get(simd, near, 3 + reach)).mul_add(weight, sum);
                }
                set(simd, spare, at, sum);
            }
            copy(simd, &spare[..pitch], &mut row[LEAD..]);
            wrap(row, grid.angles);
        }
    }
}
