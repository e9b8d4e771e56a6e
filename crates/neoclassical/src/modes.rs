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
    let mut steps = Vec::from_iter(surface.harmonics.iter().filter(|own| amplitude(own) > 0.0).flat_map(|own| {
        let cost = 1.0 + WEAKNESS * (strongest / amplitude(own)).ln();
        [(cost, own.numbers), (cost, own.numbers.map(|n| -n))]
    }));
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Each mode offers only its cheapest step that is still untried. Positive numbers have the order of their bits.
    let (mut found, mut reached) = (vec![(0.0, [0, 0])], HashSet::from([[0, 0]]));
    let mut queue = BinaryHeap::from_iter(steps.first().map(|own| Reverse((own.0.to_bits(), 0, 0))));
    while let Some(Reverse((cost, from, step))) = queue.pop().filter(|_| found.len() <= count) {
        let ((start, [m, n]), [dm, dn]) = (found[from], steps[step].1);
        queue.extend(steps.get(step + 1).map(|next| Reverse((f64::to_bits(start + next.0), from, step + 1))));
        let multiple = (MULTIPLES * (found.len() as f64).sqrt()) as i32;
        for mode in [main.map(|own| multiple * own), [m + dm, n + dn]].map(upper) {
            if reached.insert(mode) {
                queue.push(Reverse(((f64::from_bits(cost) + steps[0].0).to_bits(), found.len(), 0)));
                found.push((f64::from_bits(cost), mode));
            }
        }
    }
    found.into_iter().skip(1).take(count).map(|own| own.1).collect()
}

/// The mean of |k∥| over the harmonics, by their amplitudes.
pub fn typical_wavenumber(surface: &Boozer) -> f64 {
    let sum =
        |part: &dyn Fn(&Harmonic) -> f64| surface.harmonics.iter().map(|own| amplitude(own) * part(own)).sum::<f64>();
    surface.mean_field() * sum(&|own| surface.along(own.numbers).abs()) / sum(&|_| 1.0)
}
