//! How one species' test particles diffuse in velocity over an implicit time τ, at each speed.
//!
//! With A for τ times the diffusion in speed, a stage takes A (1 + A/ĉ)⁻¹ of a function away, where ĉ is [`MOST_SPREAD`].
//! With N for that inverse, it is N (A + A²/ĉ) N, which can be shared among the partners in parts that are each symmetric.

use crate::scattering::{diffusion, scatterers};
use plasma::{CollisionModel, Composition, Species};
use std::f64::consts::FRAC_2_PI;

/// The most of any function that diffusion in speed takes in a stage.
pub const MOST_SPREAD: f64 = 0.75;

/// On one partner or on all, times τ.
struct Rates {
    /// ν_D at each speed.
    deflection: Vec<f64>,
    /// F D∥/Δv between each speed and the next.
    conductance: Vec<f64>,
}

impl Rates {
    /// For a on b.
    fn new(speeds: &[(f64, f64)], kind: CollisionModel, [a, b]: [&Species; 2], time: f64) -> Self {
        let own = |speed: f64| diffusion(kind, a, b, speed).map(|part| time * a.rate_with(b) * part);
        let conductance = |pair: &[(f64, f64)]| {
            let speed = 0.5 * (pair[0].0 + pair[1].0);
            FRAC_2_PI.sqrt() * speed * speed * (-0.5 * speed * speed).exp() * own(speed)[1] / (pair[1].0 - pair[0].0)
        };
        Self {
            deflection: speeds.iter().map(|&(speed, _)| 2.0 * own(speed)[0] / (speed * speed)).collect(),
            conductance: speeds.windows(2).map(conductance).collect(),
        }
    }

    /// At each speed, a sum over its two neighbours of their conductance times a function of the difference in `values`.
    fn exchange(&self, speeds: &[(f64, f64)], values: &[f64], function: fn(f64) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; speeds.len()];
        for (face, conductance) in self.conductance.iter().enumerate() {
            for (own, other) in [(face, face + 1), (face + 1, face)] {
                sums[own] += conductance * function(values[own] - values[other]) / speeds[own].1;
            }
        }
        sums
    }

    /// A times the values.
    fn spread(&self, speeds: &[(f64, f64)], values: &[f64]) -> Vec<f64> {
        self.exchange(speeds, values, |difference| difference)
    }
}

pub struct Diffusion<'a> {
    /// Each speed with its weight.
    speeds: &'a [(f64, f64)],
    each: Vec<Rates>,
    total: Rates,
    /// 1 + A/ĉ, by columns.
    denominator: Vec<f64>,
    /// What a stage takes, by columns.
    pub spread: Vec<f64>,
}

impl<'a> Diffusion<'a> {
    pub fn new(speeds: &'a [(f64, f64)], plasma: &Composition, kind: CollisionModel, own: usize, time: f64) -> Self {
        let a = &plasma.kinetic[own];
        let each = scatterers(plasma, kind, own).map(|(_, b)| Rates::new(speeds, kind, [a, b], time));
        let (each, count): (Vec<_>, _) = (each.collect(), speeds.len());
        let total = Rates {
            deflection: (0..count).map(|n| each.iter().map(|own| own.deflection[n]).sum()).collect(),
            conductance: (1..count).map(|n| each.iter().map(|own| own.conductance[n - 1]).sum()).collect(),
        };
        let identity = Vec::from_iter((0..count * count).map(|at| f64::from(at % (count + 1) == 0)));
        let mut spread: Vec<f64> = identity.chunks(count).flat_map(|unit| total.spread(speeds, unit)).collect();
        let denominator: Vec<f64> = identity.iter().zip(&spread).map(|(one, a)| one + a / MOST_SPREAD).collect();
        dense::solve_real(&denominator, &mut spread);
        Self { speeds, each, total, denominator, spread }
    }

    /// τ ν_D at this speed.
    pub fn deflection(&self, n: usize) -> f64 {
        self.total.deflection[n]
    }

    /// What the diffusion in speed on one partner takes from these values.
    pub fn spread_by(&self, partner: usize, mut values: Vec<f64>) -> Vec<f64> {
        let (pair, total, speeds) = (&self.each[partner], &self.total, self.speeds);
        let share = pair.conductance.iter().sum::<f64>() / total.conductance.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        dense::solve_real(&self.denominator, &mut values);
        let twice = total.spread(speeds, &total.spread(speeds, &values));
        let mut loss = pair.spread(speeds, &values);
        loss.iter_mut().zip(twice).for_each(|(loss, twice)| *loss += share * twice / MOST_SPREAD);
        dense::solve_real(&self.denominator, &mut loss);
        loss
    }

    /// The part of a function of speed times ξ that scattering in pitch leaves.
    fn kept(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        values.into_iter().zip(&self.total.deflection).map(|(value, rate)| value / (1.0 + rate)).collect()
    }

    /// What one partner takes from these values times ξ, by scattering and by diffusion in speed.
    pub fn friction_by(&self, partner: usize, values: Vec<f64>) -> Vec<f64> {
        let kept = self.kept(values);
        let spread = self.kept(self.spread_by(partner, kept.clone()));
        spread
            .iter()
            .zip(kept)
            .zip(&self.each[partner].deflection)
            .map(|((loss, own), rate)| loss + rate * own)
            .collect()
    }

    /// τ D along the velocity at each speed, scaled to the momentum that a stage takes.
    pub fn along_velocity(&self) -> Vec<f64> {
        let speeds = Vec::from_iter(self.speeds.iter().map(|own| own.0));
        let (plain, kept) = (self.total.exchange(self.speeds, &speeds, |gap| 0.5 * gap * gap), self.kept(speeds));
        let mean = |values: &[f64]| values.iter().zip(self.speeds).map(|(value, own)| value * own.1).sum::<f64>();
        let taken = |partner: usize| {
            mean(&Vec::from_iter(self.spread_by(partner, kept.clone()).iter().zip(&kept).map(|(a, b)| a * b)))
        };
        let factor = (0..self.each.len()).map(taken).sum::<f64>() / mean(&plain).max(f64::MIN_POSITIVE);
        plain.iter().map(|own| factor * own).collect()
    }
}
