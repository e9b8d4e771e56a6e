//! The force along the field in a rotating plasma, which moves particles between the speeds and the pitches.
//!
//! Streaming has the variation of the density in the width of its ducts. With f = v_t b·∇𝓔, what is left of the force is
//!
//! ```text
//! ∂o/∂t = f ∂e/∂v∥,      ∂e/∂t = f (∂o/∂v∥ − v∥ o),      ∂/∂v∥ = 2vξ ∂/∂v² + (2ξ (1 − ξ²)/v) ∂/∂ξ²
//! ```
//!
//! for the even and the odd part of H. The second is minus the transpose of the first, and is made so on the grid, which
//! conserves free energy. The differences are exact for 1, v² and μ, so particles, energy and μ are conserved too.

use super::layout::{Layout, PARTS, load};
use crate::model::Model;
use crate::terms;
use fearless_simd::prelude::*;
use numerics::simd::{Real, Vector};

/// The weights of a point: on itself, on its two neighbours in speed, and on its two in pitch.
const WEIGHTS: usize = 5;
/// Slower particles, which are 3% of all, are turned as if they had this speed. They would otherwise set the step.
const SLOWEST: f64 = 0.5;

pub struct Force<T> {
    /// `[plane][vector][rate of e, rate of o][weight][lane]`.
    pub rows: Vec<T>,
    speeds: usize,
    /// An estimate from above of its fastest frequency.
    pub fastest: f64,
}

/// The weights of d/dx on the points before, at and after each of these. Each has its x, and its say in the values between them.
fn derivatives(points: &[(f64, f64)]) -> Vec<[f64; 3]> {
    let weights = |n: usize| {
        let (x, say) = points[n];
        let reach = |other: Option<&(f64, f64)>| other.map_or([0.0; 2], |own| [own.1 / (own.1 + say), own.0 - x]);
        let ([before, back], [after, on]) = (reach(points.get(n.wrapping_sub(1))), reach(points.get(n + 1)));
        let span = after * on - before * back;
        if span == 0.0 { [0.0; 3] } else { [-before / span, (before - after) / span, after / span] }
    };
    (0..points.len()).map(weights).collect()
}

/// ∂/∂v∥ at each point of one z, and each point's weight.
fn gradient(model: &Model, z: usize) -> Vec<([f64; WEIGHTS], f64)> {
    let pitch = model.grid.pitch();
    let in_speed = derivatives(&Vec::from_iter(pitch.speeds.iter().map(|own| (own.0 * own.0, 1.0))));
    let in_pitch = derivatives(&Vec::from_iter(pitch.cells[z].iter().map(|cell| (cell.mean_square(), cell.width()))));
    let point = |(at, (cell, speed, weight)): (usize, (crate::pitch::Cell, f64, f64))| {
        let faster = in_speed[at % in_speed.len()].map(|own| 2.0 * speed * cell.mean() * own);
        let turning = 2.0 * cell.mean() * (1.0 - cell.mean_square()) / speed.max(SLOWEST);
        let turned = in_pitch[at / in_speed.len()].map(|own| turning * own);
        ([faster[1] + turned[1], faster[0], faster[2], turned[0], turned[2]], weight)
    };
    pitch.points_at(z).enumerate().map(point).collect()
}

impl<T: Real> Force<T> {
    pub fn new(model: &Model, layout: &Layout, lanes: usize) -> Self {
        let speeds = model.grid.pitch().speeds.len();
        let offsets = [0, -1, 1, -(speeds as isize), speeds as isize];
        let (mut rows, mut fastest) = (vec![T::default(); 2 * WEIGHTS * layout.len() / PARTS], 0.0_f64);
        for plane in 0..layout.planes() {
            let (z, species) = (plane / layout.species, &model.plasma.kinetic[plane % layout.species]);
            let (metric, gradient) = (&model.grid.metric[z], gradient(model, z));
            let force = terms::transit_rate(species, metric) * metric.rotating.energy(species)[1];
            let mut sums = [0.0_f64; 2];
            for (point, (own, weight)) in gradient.iter().enumerate() {
                let first = 2 * WEIGHTS * (layout.points(plane).start + point / lanes * lanes) + point % lanes;
                let mut sizes = [0.0; 2];
                for (n, offset) in offsets.into_iter().enumerate() {
                    let Some((other, others_weight)) = gradient.get(point.wrapping_add_signed(offset)) else {
                        continue;
                    };
                    let (back, ratio) = (other[[0, 2, 1, 4, 3][n]], others_weight / weight);
                    rows[first + n * lanes] = T::from_f64(-force * back * ratio);
                    rows[first + (WEIGHTS + n) * lanes] = T::from_f64(force * own[n]);
                    sizes = [sizes[0] + back.abs() * ratio.sqrt(), sizes[1] + own[n].abs() / ratio.sqrt()];
                }
                sums = [0, 1].map(|n| sums[n].max(sizes[n]));
            }
            // Schur's bound, from the largest sums along a row and along a column.
            fastest = fastest.max(force.abs() * (sums[0] * sums[1]).sqrt());
        }
        Self { rows, speeds, fastest }
    }

    /// The values that [`Self::apply`] needs beside those of a plane, at each end of its `scratch`.
    pub fn reach(&self) -> usize {
        self.speeds
    }

    /// Sets `rates` to those of one mode's `values` in the plane whose points begin at `first`.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, first: usize, values: &[T], scratch: &mut [T], rates: &mut [T]) {
        let (lanes, stride, reach) = (Vector::<S, T>::LEN, values.len() / PARTS, self.speeds);
        scratch[reach..][..values.len()].copy_from_slice(values);
        let rows = self.rows[2 * WEIGHTS * first..][..2 * WEIGHTS * stride].chunks_exact(2 * WEIGHTS * lanes);
        for (at, rows) in (0..).step_by(lanes).zip(rows) {
            for part in 0..PARTS {
                let (near, rows) =
                    (&scratch[(part ^ 2) * stride + at..][..2 * reach + lanes], &rows[part / 2 * WEIGHTS * lanes..]);
                let mut rate = load(simd, rows, 0) * load(simd, near, reach);
                for (n, place) in [(1, reach - 1), (2, reach + 1), (3, 0), (4, 2 * reach)] {
                    rate = load(simd, rows, n * lanes).mul_add(load(simd, near, place), rate);
                }
                rate.store_slice(&mut rates[part * stride + at..][..lanes]);
            }
        }
    }
}
