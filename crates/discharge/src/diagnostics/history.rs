//! Totals over whole cycles, their means with error bars, and the test for a steady state.

use super::{add, ratio};
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use numerics::statistics::average;
use run::summary::Mean;
use serde::{Deserialize, Serialize};

/// Integrals over time, for a unit of area.
#[derive(Clone, Copy, Default, Deserialize, Pod, Serialize, Zeroable)]
#[repr(C)]
pub struct Whole {
    pub duration: f64,
    pub voltage: f64,
    pub current: f64,
    /// What the circuit gives the gap.
    pub power: f64,
    /// What charged particles lose in collisions.
    pub collisions: f64,
}

/// The same for one species. Pairs are for the two walls.
#[derive(Clone, Copy, Default, Deserialize, Pod, Serialize, Zeroable)]
#[repr(C)]
pub struct Part {
    pub number: f64,
    pub central_density: f64,
    pub made: f64,
    pub destroyed: f64,
    pub absorbed: [f64; 2],
    pub absorbed_energy: [f64; 2],
    pub emitted: [f64; 2],
}

impl Part {
    pub fn gained(&self) -> f64 {
        self.made + self.emitted[0] + self.emitted[1]
    }

    pub fn lost(&self) -> f64 {
        self.destroyed + self.absorbed[0] + self.absorbed[1]
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Totals {
    pub whole: Whole,
    pub species: Vec<Part>,
}

impl Totals {
    pub fn new(species: usize) -> Self {
        Self { whole: Whole::default(), species: vec![Part::default(); species] }
    }

    pub fn add(&mut self, other: &Self) {
        add(cast_slice_mut(std::slice::from_mut(&mut self.whole)), cast_slice(&[other.whole]), 1.0);
        add(cast_slice_mut(&mut self.species), cast_slice(&other.species), 1.0);
    }
}

/// The ratio of two totals over these rows, with the error that follows from its scatter.
pub fn mean_ratio(rows: &[Totals], above: impl Fn(&Totals) -> f64, below: impl Fn(&Totals) -> f64) -> Mean {
    let under: f64 = rows.iter().map(&below).sum();
    let mean = ratio(rows.iter().map(&above).sum(), under);
    let departures: Vec<f64> =
        rows.iter().map(|row| ratio(above(row) - mean * below(row), under) * rows.len() as f64).collect();
    Mean { mean, error: average(&departures).error }
}

pub fn mean(rows: &[Totals], total: impl Fn(&Totals) -> f64) -> Mean {
    mean_ratio(rows, total, |row| row.whole.duration)
}

/// The species that make up at least 1% of the charges.
pub fn plentiful(rows: &[Totals]) -> Vec<usize> {
    let kinds = 0..rows.first().map_or(0, |row| row.species.len());
    let numbers: Vec<f64> =
        kinds.clone().map(|species| rows.iter().map(|row| row.species[species].number).sum()).collect();
    kinds.filter(|&species| numbers[species] >= 0.01 * numbers.iter().sum::<f64>()).collect()
}

/// Rows of equally many cycles. They are merged in pairs when there are `MOST`.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Series<const MOST: usize> {
    pub rows: Vec<Totals>,
    pub cycles: u64,
    merges: u32,
}

impl<const MOST: usize> Series<MOST> {
    pub fn push(&mut self, cycle: &Totals) {
        if self.cycles == (MOST as u64) << self.merges {
            let merged = |[first, second]: &mut [Totals; 2]| {
                first.add(second);
                first.clone()
            };
            (self.rows, self.merges) = (self.rows.as_chunks_mut().0.iter_mut().map(merged).collect(), self.merges + 1);
        }
        match self.rows.get_mut((self.cycles >> self.merges) as usize) {
            Some(row) => row.add(cycle),
            None => self.rows.push(cycle.clone()),
        }
        self.cycles += 1;
    }

    /// The last fifth of the time, and the fifth before.
    fn fifths(&self) -> [&[Totals]; 2] {
        let (whole, mut passed) = (self.rows.iter().map(|row| row.whole.duration).sum::<f64>(), 0.0);
        let ends: Vec<f64> = self
            .rows
            .iter()
            .map(|row| {
                passed += row.whole.duration;
                passed
            })
            .collect();
        let [first, second] = [0.6, 0.8].map(|part| ends.partition_point(|&end| end <= part * whole));
        [&self.rows[second..], &self.rows[first..second]]
    }

    pub fn last_fifth(&self) -> &[Totals] {
        self.fifths()[0]
    }

    /// How often the slowest species was replaced in the last fifth.
    fn turnovers(&self) -> f64 {
        let [last, _] = self.fifths();
        let each = plentiful(last).into_iter().map(|species| {
            ratio(
                last.iter().map(|row| row.species[species].lost()).sum(),
                mean(last, |row| row.species[species].number).mean,
            )
        });
        each.reduce(f64::min).unwrap_or(0.0)
    }

    /// It is 1 or more in a steady state: each species' number is then the same in the last two fifths, to the tolerance
    /// or within the noise. A slow approach looks steady over a short time, so the last fifth must also have replaced
    /// the plasma once.
    pub fn steadiness(&self, tolerance: f64) -> f64 {
        let fifths = self.fifths();
        let settled = |species: usize| {
            let [last, before] = fifths.map(|rows| mean(rows, |row| row.species[species].number));
            (tolerance * last.mean).max(2.0 * last.error.hypot(before.error)) / (last.mean - before.mean).abs()
        };
        let length = fifths[0].len().min(fifths[1].len()) as f64 / 8.0;
        plentiful(fifths[0]).into_iter().map(settled).fold(length.min(self.turnovers()), f64::min)
    }

    pub fn steady(&self, tolerance: f64) -> bool {
        self.steadiness(tolerance) >= 1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_approach_is_steady_only_once_it_is_within_the_tolerance() {
        let (mut series, lifetime) = (Series::<64>::default(), 300.0);
        let number = |cycle: u32| 1.0 - 0.2 * (-f64::from(cycle) / lifetime).exp();
        let found = (0..10_000).find(|&cycle| {
            let part = Part { number: number(cycle), destroyed: number(cycle) / lifetime, ..Part::default() };
            series.push(&Totals { whole: Whole { duration: 1.0, ..Whole::default() }, species: vec![part] });
            series.steady(0.01)
        });
        assert!((0.99..0.9999).contains(&number(found.unwrap())), "{found:?}");
    }
}
