//! The dissipation in velocity: fourth differences along the speed and along the pitch, at the rate ν_v.
//!
//! ```text
//! ∂H/∂t = −(ν_v/w) δ²ᵀ w δ² H
//! ```
//!
//! Here w is a point's weight, and δ² is a second difference that vanishes on 1 and v, or on 1, ξ and ξ². So it only
//! removes free energy, and conserves particles and momentum. Without it each point is a cold beam, and the beams give
//! stable plasmas a weak growth. Zonal modes are spared it. Fast electrons are spared the part along the pitch, which would
//! act on the trapped ones as collisions do.

use super::layout::{Layout, PARTS, load};
use crate::model::Model;
use crate::pitch::Cell;
use fearless_simd::{Level, prelude::*};
use fearless_simd_macros::simd;
use numerics::dispatch;
use numerics::simd::{Real, Vector};

/// The weights on the points from two before one to two after it.
type Stencil = [f64; 5];
/// The weights of a point: on itself, on its four neighbours in speed, and on its four in pitch.
const WEIGHTS: usize = 9;

pub struct Smoothing<T> {
    /// `[plane][parity][vector][weight][lane]`.
    pub rows: Vec<T>,
    speeds: usize,
    /// An estimate from above of its fastest decay.
    pub fastest: f64,
}

/// Those of some points at unit rate, from each one's place and weight. If `odd`, the last has a mirror image.
fn stencils(points: &[(f64, f64)], odd: bool) -> Vec<Stencil> {
    let (mut stencils, last) = (vec![[0.0; 5]; points.len()], points.len() - 1);
    for centre in 1..last + usize::from(odd) {
        // Each of the three as a point and a sign.
        let near = [(centre - 1, 1.0), (centre, 1.0), if centre < last { (centre + 1, 1.0) } else { (last, -1.0) }];
        let [a, b, c] = near.map(|(point, sign)| sign * points[point].0);
        let difference = [1.0 / (b - a), -1.0 / (b - a) - 1.0 / (c - b), 1.0 / (c - b)].map(|own| own * 0.5 * (c - a));
        // Neither a light point nor a narrow gap may decay much faster than the rest.
        let weight =
            near.iter().map(|&(point, _)| points[point].1).fold(f64::INFINITY, f64::min) * 4.0 / difference[1].powi(2);
        for (to, from) in (0..3).flat_map(|to| (0..3).map(move |from| (to, from))) {
            let product = difference[to] * near[to].1 * difference[from] * near[from].1;
            stencils[near[to].0][2 + near[from].0 - near[to].0] -= weight * product / points[near[to].0].1;
        }
    }
    stencils
}

impl<T: Real> Smoothing<T> {
    pub fn new(model: &Model, layout: &Layout, lanes: usize) -> Self {
        let (pitch, mut rows, mut fastest) = (model.grid.pitch(), Vec::new(), 0.0_f64);
        let along_speed = stencils(&pitch.speeds, false);
        for (plane, odd) in (0..layout.planes()).flat_map(|plane| [(plane, false), (plane, true)]) {
            let (z, species, first) = (plane / layout.species, plane % layout.species, rows.len());
            let place = |cell: &Cell| (if odd { cell.mean() } else { cell.mean_square() }, cell.width());
            let mut along_pitch = stencils(&pitch.cells[z].iter().map(place).collect::<Vec<_>>(), odd);
            if model.is_fast(species) {
                along_pitch.fill([0.0; 5]);
            }
            let rate = model.dissipation_scales[species].velocity * model.dissipation.velocity;
            rows.resize(first + WEIGHTS * layout.points(plane).len(), T::default());
            for (point, (v, xi)) in
                along_pitch.iter().flat_map(|xi| along_speed.iter().map(move |v| (v, xi))).enumerate()
            {
                let weights =
                    [v[2] + xi[2], v[0], v[1], v[3], v[4], xi[0], xi[1], xi[3], xi[4]].map(|weight| rate * weight);
                let slots = rows[first + WEIGHTS * (point / lanes * lanes) + point % lanes..].iter_mut().step_by(lanes);
                slots.zip(weights).for_each(|(slot, weight)| *slot = T::from_f64(weight));
                fastest = fastest.max(weights.iter().map(|weight| weight.abs()).sum());
            }
        }
        Self { rows, speeds: pitch.speeds.len(), fastest }
    }

    /// How many values away it reaches.
    pub fn reach(&self) -> usize {
        2 * self.speeds
    }

    /// Adds `time` × its rate to `after`. `before` has [`Self::reach`] values more at each end.
    pub fn apply(&self, level: Level, layout: &Layout, time: f64, before: &[T], after: &mut [T]) {
        dispatch!(level, simd => self.smooth(simd, layout, T::from_f64(time), before, after));
    }

    #[simd]
    fn smooth<S: Simd>(&self, simd: S, layout: &Layout, time: T, before: &[T], after: &mut [T]) {
        let (lanes, speeds, own, mut start) = (Vector::<S, T>::LEN, self.speeds, self.reach(), 0);
        let places = [own, own - 2, own - 1, own + 1, own + 2, 0, speeds, own + speeds, 2 * own];
        for _ in 0..after.len() / layout.len() {
            for points in (0..layout.planes()).map(|plane| layout.points(plane)) {
                for part in 0..PARTS {
                    let rows =
                        &self.rows[WEIGHTS * (2 * points.start + part / 2 * points.len())..][..WEIGHTS * points.len()];
                    for rows in rows.chunks_exact(WEIGHTS * lanes) {
                        let (near, own) = (&before[start..start + lanes + places[8]], &mut after[start..start + lanes]);
                        let mut rates = [Vector::<S, T>::splat(simd, T::default()); 2];
                        for (n, place) in places.into_iter().enumerate() {
                            rates[n % 2] = load(simd, rows, n * lanes).mul_add(load(simd, near, place), rates[n % 2]);
                        }
                        (load(simd, own, 0) + (rates[0] + rates[1]) * time).store_slice(own);
                        start += lanes;
                    }
                }
            }
        }
    }
}
