//! Quadrature rules.

use crate::elimination;
use std::f64::consts::{PI, TAU};

/// The Gauss–Legendre rule on `[from, to]` as (node, weight), nodes ascending. It is exact for
/// polynomials of degree below `2 × count`.
pub fn gauss_legendre(count: usize, from: f64, to: f64) -> Vec<(f64, f64)> {
    let half = 0.5 * (to - from);
    (0..count)
        .map(|index| {
            let mut x = -(PI * (index as f64 + 0.75) / (count as f64 + 0.5)).cos();
            // Newton's method converges from this guess to rounding in five steps or fewer.
            for _ in 0..8 {
                let (value, slope) = legendre(count, x);
                x -= value / slope;
            }
            let slope = legendre(count, x).1;
            (from + half * (x + 1.0), 2.0 * half / ((1.0 - x * x) * slope * slope))
        })
        .collect()
}

/// Pₙ(x) and its derivative, by Bonnet's recurrence.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let (mut previous, mut value) = (1.0, x);
    for n in (1..degree).map(|n| n as f64) {
        (previous, value) = (value, ((2.0 * n + 1.0) * x * value - n * previous) / (n + 1.0));
    }
    (value, degree as f64 * (x * value - previous) / (x * x - 1.0))
}

/// Corrections to the first midpoint weights, in units of Δu². They solve Σ cₘ (m + ½)²ʲ =
/// B₂ⱼ₊₂(½)/(2j + 2) for j = 0, 1, 2, which cancels the Euler–Maclaurin terms at u = 0.
const END_CORRECTIONS: [f64; 3] = [-26279.0 / 483840.0, 4691.0 / 322560.0, -367.0 / 193536.0];

/// A rule for ∫ G(u²) u du from 0 to `end`, as (u, weight), with evenly spaced nodes. It is of
/// eighth order if G is smooth and has vanished by `end`, and its weights are positive.
pub fn radial_midpoint(count: usize, end: f64) -> Vec<(f64, f64)> {
    let step = end / count as f64;
    let node = |index: usize| {
        let middle = index as f64 + 0.5;
        (middle * step, (middle + END_CORRECTIONS.get(index).unwrap_or(&0.0)) * step * step)
    };
    (0..count).map(node).collect()
}

/// By what part the speeds are closer in the middle of their range, where particles drift in step with the waves.
const SPEED_CROWDING: f64 = 0.25;

/// Speeds in √(T/m), each with its weight in a mean over a Maxwellian.
///
/// The midpoint rule, since the drift resonance wants nearly even spacing. Its weights are adjusted to give 1, v² and v⁴ their
/// exact means: a long wave amplifies any error in the species' balance of charge by 1/k⊥².
pub fn maxwellian_speeds(count: usize, largest: f64) -> Vec<(f64, f64)> {
    let node = |n: usize| {
        let phase = TAU * (n as f64 + 0.5) / count as f64;
        let speed = largest * (phase + SPEED_CROWDING * phase.sin()) / TAU;
        (speed, (1.0 + SPEED_CROWDING * phase.cos()) * speed * speed * (-0.5 * speed * speed).exp())
    };
    let nodes = || (0..count).map(node);
    let moment = |power: usize| nodes().map(|(v, weight)| weight * v.powi(2 * power as i32)).sum::<f64>();
    let [a, b, c] = elimination::solve([0, 1, 2].map(|m| [0, 1, 2].map(|n| moment(m + n))), [1.0, 3.0, 15.0]);
    let adjusted = || nodes().map(|(v, weight)| (v, weight * (a + v * v * (b + c * v * v))));
    if adjusted().all(|(_, weight)| weight > 0.0) {
        return adjusted().collect();
    }
    // A grid that stops short of the tail cannot have its moments.
    nodes().map(|(v, weight)| (v, weight / moment(0))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_promised_power_is_integrated_exactly() {
        for count in [1, 2, 7, 40] {
            let power = 2 * count as i32 - 1;
            let sum: f64 = gauss_legendre(count, 0.0, 1.0).iter().map(|(x, w)| w * x.powi(power)).sum();
            assert!((sum * f64::from(power + 1) - 1.0).abs() < 1e-13, "{count} nodes");
        }
    }

    #[test]
    fn a_maxwellian_is_integrated_to_eighth_order() {
        let error =
            |count| radial_midpoint(count, 9.0).iter().map(|(u, w)| w * (-0.5 * u * u).exp()).sum::<f64>() - 1.0;
        let order = (error(48) / error(96)).log2();
        assert!((order - 8.0).abs() < 0.2, "observed order {order}");
    }
}
