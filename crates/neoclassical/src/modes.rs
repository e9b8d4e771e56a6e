//! Which Fourier modes a surface needs, in order.
//!
//! Each harmonic of |B| passes the distribution from one mode to another, the more weakly the smaller it is. So a mode
//! ranks by the cheapest chain of harmonics that reaches it. That follows a stellarator's symmetry, and finds the
//! ripple of its coils, with a fraction of the modes that a rectangle would need.

use plasma::{Boozer, Harmonic};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

/// A harmonic that is e times weaker than the strongest costs this much more than that one's step, which costs 1.
const WEAKNESS: f64 = 0.7;
/// Among N modes are the multiples of the strongest harmonic up to this times √N. They resolve the edge of the trapped
/// particles, and must keep coming where many faint harmonics would crowd them out.
const MULTIPLES: f64 = 1.5;

pub fn amplitude(harmonic: &Harmonic) -> f64 {
    if harmonic.numbers == [0, 0] { 0.0 } else { harmonic.cosine.hypot(harmonic.sine) }
}

/// The first m and n after the constant, with one of each pair ±(m, n), by Dijkstra's method.
pub fn ranked(surface: &Boozer, count: usize) -> Vec<[i32; 2]> {
    if surface.is_axisymmetric() {
        return (1..=count as i32).map(|m| [m, 0]).collect();
    }
    let main = surface.harmonics.iter().max_by(|a, b| amplitude(a).total_cmp(&amplitude(b)));
    let (strongest, main) = main.map_or((0.0, [0, 0]), |own| (amplitude(own), own.numbers));
    let upper = |mode: [i32; 2]| mode.max(mode.map(|n| -n));
    let steps = Vec::from_iter(surface.harmonics.iter().filter(|own| amplitude(own) > 0.0).flat_map(|own| {
        let cost = 1.0 + WEAKNESS * (strongest / amplitude(own)).ln();
        [(own.numbers, cost), (own.numbers.map(|n| -n), cost)]
    }));
    // Positive numbers have the order of their bits.
    let (mut queue, mut reached, mut modes) = (BinaryHeap::from([Reverse((0, [0, 0]))]), HashSet::new(), Vec::new());
    while let Some(Reverse((cost, mode))) = queue.pop().filter(|_| modes.len() <= count) {
        if !reached.insert(mode) {
            continue;
        }
        modes.push(mode);
        let multiple = (MULTIPLES * (modes.len() as f64).sqrt()) as i32;
        queue.push(Reverse((cost, upper(main.map(|n| multiple * n)))));
        for (step, own) in &steps {
            let next = upper([mode[0] + step[0], mode[1] + step[1]]);
            if !reached.contains(&next) {
                queue.push(Reverse(((f64::from_bits(cost) + own).to_bits(), next)));
            }
        }
    }
    modes.split_off(1)
}

/// The mean of |k∥| over the harmonics, by their amplitudes.
pub fn typical_wavenumber(surface: &Boozer) -> f64 {
    let sum =
        |part: &dyn Fn(&Harmonic) -> f64| surface.harmonics.iter().map(|own| amplitude(own) * part(own)).sum::<f64>();
    surface.mean_field() * sum(&|own| surface.along(own.numbers).abs()) / sum(&|_| 1.0)
}
