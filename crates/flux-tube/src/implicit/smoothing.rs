//! The dissipation in velocity: a fourth difference along the speed, at the rate ν_v.
//!
//! ```text
//! ∂H/∂t = −(ν_v/w) δ²ᵀ w δ² H
//! ```
//!
//! Here w is a speed's weight, and δ² is the second difference that vanishes on a straight line. So it only removes free
//! energy, conserves particles and momentum, and never crosses the edge of the trapped particles. Without it each speed
//! is a cold beam, and the beams give stable plasmas a weak growth. Zonal modes are spared it.

use super::layout::{Layout, PARTS, load};
use crate::model::Model;
use fearless_simd::{Level, prelude::*};
use fearless_simd_macros::simd;
use numerics::dispatch;
use numerics::simd::{Real, Vector};

/// How many speeds away it reaches.
pub const REACH: usize = 2;
const WEIGHTS: usize = 2 * REACH + 1;

pub struct Smoothing<T> {
    /// `[plane][vector][weight][lane]`.
    rows: Vec<T>,
    /// An estimate from above of its fastest decay.
    pub fastest: f64,
}

/// The weights of each speed on those from two below it to two above, at unit rate.
fn weights(speeds: &[(f64, f64)]) -> Vec<[f64; WEIGHTS]> {
    let mut weights = vec![[0.0; WEIGHTS]; speeds.len()];
    for (first, near) in speeds.windows(3).enumerate() {
        let (below, above) = (near[1].0 - near[0].0, near[2].0 - near[1].0);
        let difference = [1.0 / below, -1.0 / below - 1.0 / above, 1.0 / above].map(|own| own * 0.5 * (below + above));
        // The least of the three weights keeps the rate of the tail near to that of the rest.
        let weight = near.iter().map(|own| own.1).fold(f64::INFINITY, f64::min);
        for (to, from) in (0..3).flat_map(|to| (0..3).map(move |from| (to, from))) {
            weights[first + to][REACH + from - to] -= weight * difference[to] * difference[from] / near[to].1;
        }
    }
    weights
}

impl<T: Real> Smoothing<T> {
    pub fn new(model: &Model, layout: &Layout, lanes: usize) -> Self {
        let (pitch, mut rows) = (model.grid.pitch(), vec![T::default(); WEIGHTS * layout.len() / PARTS]);
        let (weights, rate) = (weights(&pitch.speeds), |species: usize| {
            model.dissipation_scales[species].velocity * model.dissipation.velocity
        });
        for plane in 0..layout.planes() {
            for (point, weights) in
                layout.points(plane).zip(weights.iter().cycle()).take(pitch.points(plane / layout.species))
            {
                let slots = rows[WEIGHTS * (point / lanes * lanes) + point % lanes..].iter_mut().step_by(lanes);
                slots
                    .zip(weights)
                    .for_each(|(slot, weight)| *slot = T::from_f64(rate(plane % layout.species) * weight));
            }
        }
        let largest = weights.iter().map(|own| own.iter().map(|weight| weight.abs()).sum()).fold(0.0, f64::max);
        Self { rows, fastest: largest * (0..layout.species).map(rate).fold(0.0, f64::max) }
    }

    /// Adds `time` × its rate to `after`. `before` has [`REACH`] values more at each end.
    pub fn apply(&self, level: Level, layout: &Layout, time: f64, before: &[T], after: &mut [T]) {
        dispatch!(level, simd => self.smooth(simd, layout, T::from_f64(time), before, after));
    }

    #[simd]
    fn smooth<S: Simd>(&self, simd: S, layout: &Layout, time: T, before: &[T], after: &mut [T]) {
        let (lanes, mut start) = (Vector::<S, T>::LEN, 0);
        for _ in 0..after.len() / layout.len() {
            for points in (0..layout.planes()).map(|plane| layout.points(plane)) {
                for _ in 0..PARTS {
                    for rows in self.rows[WEIGHTS * points.start..WEIGHTS * points.end].chunks_exact(WEIGHTS * lanes) {
                        let (near, own) = (&before[start..start + lanes + 2 * REACH], &mut after[start..start + lanes]);
                        let mut rate = load(simd, rows, 0) * load(simd, near, 0);
                        for n in 1..WEIGHTS {
                            rate = load(simd, rows, n * lanes).mul_add(load(simd, near, n), rate);
                        }
                        rate.mul_add(Vector::<S, T>::splat(simd, time), load(simd, own, 0)).store_slice(own);
                        start += lanes;
                    }
                }
            }
        }
    }
}
