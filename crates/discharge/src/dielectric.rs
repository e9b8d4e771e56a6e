//! A raised permittivity in the neutral plasma of a steady discharge.
//!
//! There the field is whatever keeps the charges equal, so it does not depend on ε while
//!
//! ```text
//! (λ_D/ℓ)² ≪ 1    and    ω |ω + iν| / ω_pe² ≪ 1,
//! ```
//!
//! where ℓ is the length over which the plasma changes, ω the drive's frequency and ν the electrons' collision
//! frequency. The first is the departure from neutrality, and the second the displacement current's share. Both grow
//! with ε, while the field of one simulated particle, which is the noise, falls as 1/ε. So ε is raised until either
//! reaches its tolerance. Wherever a sheath reaches, it is ε₀.

use crate::constants::{CHARGE, ELECTRON_MASS, PERMITTIVITY};
use crate::control::plasma_frequency;
use crate::diagnostics::sheath;
use crate::diagnostics::window::{Profile, Window};
use crate::diagnostics::{add, ratio};
use crate::engine::Engine;
use crate::model::ELECTRON;
use crate::particles::Grid;
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;

/// Sheaths add harmonics to the current, so ω is taken as this many times the fastest drive's.
const HARMONIC: f64 = 2.0;

#[derive(Clone, Deserialize, Serialize)]
pub struct Dielectric {
    /// ε₀/ε in each cell.
    inverses: Vec<f64>,
    /// ∫ (ε₀/ε) dx from each node to the second wall.
    depths: Vec<f64>,
}

/// In each cell, the mean over the nodes within `reach` of it.
fn smoothed(nodes: &[f64], reach: usize) -> Vec<f64> {
    let around = |cell: usize| &nodes[cell.saturating_sub(reach)..(cell + 2 + reach).min(nodes.len())];
    (0..nodes.len() - 1).map(|cell| numerics::statistics::mean(around(cell))).collect()
}

/// ℓ in each cell: zero in the sheaths, n/|dn/dx| between them, and nowhere more than another cell's plus its distance.
fn scale_lengths(grid: Grid, density: &[f64], sheaths: [f64; 2], reach: usize) -> Vec<f64> {
    let own = |cell: usize| {
        let [low, high] = [cell.saturating_sub(reach), (cell + reach).min(grid.cells - 1)];
        let (x, slope) = ((cell as f64 + 0.5) * grid.spacing(), (density[high] - density[low]) / (high - low) as f64);
        (density[cell] * grid.spacing() / slope.abs()).min(x - sheaths[0]).min(grid.gap - sheaths[1] - x).max(0.0)
    };
    let mut lengths: Vec<f64> = (0..grid.cells).map(own).collect();
    (1..grid.cells).for_each(|cell| lengths[cell] = lengths[cell].min(lengths[cell - 1] + grid.spacing()));
    (1..grid.cells).rev().for_each(|cell| lengths[cell - 1] = lengths[cell - 1].min(lengths[cell] + grid.spacing()));
    lengths
}

impl Dielectric {
    fn new(grid: Grid, inverses: Vec<f64>) -> Self {
        let mut depths = vec![0.0; grid.cells + 1];
        (0..grid.cells).rev().for_each(|cell| depths[cell] = depths[cell + 1] + inverses[cell] * grid.spacing());
        Self { inverses, depths }
    }

    /// The highest that suits every phase of the plasma which this window has seen, if that is above ε₀ anywhere.
    pub fn suited_to(engine: &Engine, window: &Window, tolerance: f64) -> Option<Self> {
        let (grid, chemistry) = (engine.state.grid, &engine.model.chemistry);
        let densities: Vec<_> = (0..engine.kicks.len()).map(|n| window.per_volume(grid, Profile::Number(n))).collect();
        let widest = |widths: Vec<f64>| widths.into_iter().fold(0.0, f64::max);
        let (reach, mut charges) = (grid.cells.div_ceil(64), vec![0.0; grid.cells + 1]);
        densities.iter().flatten().for_each(|phase| add(&mut charges, phase, 1.0));
        let sheaths = sheath::widths(engine, &densities).map(widest);
        let lengths = scale_lengths(grid, &smoothed(&charges, reach), sheaths, reach);
        let phases: Vec<_> = densities[ELECTRON].iter().map(|phase| smoothed(phase, reach)).collect();
        let census = &window.census.as_chunks::<2>().0[..=grid.cells];
        let [counts, energies] =
            [0, 1].map(|column| smoothed(&census.iter().map(|node| node[column]).collect::<Vec<_>>(), reach));
        let drive = HARMONIC * TAU * engine.model.electrodes.highest_frequency();
        let inverse = |cell: usize| {
            let density = phases.iter().map(|phase| phase[cell]).fold(f64::INFINITY, f64::min);
            let temperature = CHARGE * ratio(energies[cell], counts[cell]) / 1.5;
            let collisions = chemistry.colliders[ELECTRON].bound([(temperature / ELECTRON_MASS).sqrt(); 3]);
            let departure = (temperature / ELECTRON_MASS / lengths[cell].powi(2)).max(drive * drive.hypot(collisions))
                / plasma_frequency(density, ELECTRON_MASS).powi(2);
            if temperature > 0.0 { (departure / tolerance).min(1.0) } else { 1.0 }
        };
        let inverses: Vec<f64> = (0..grid.cells).map(inverse).collect();
        inverses.iter().any(|&inverse| inverse < 1.0).then(|| Self::new(grid, inverses))
    }

    pub fn on(&self, grid: Grid) -> Self {
        let nearest = |cell: usize| self.inverses[(2 * cell + 1) * self.inverses.len() / (2 * grid.cells)];
        Self::new(grid, (0..grid.cells).map(nearest).collect())
    }

    /// ε₀/ε at a node.
    pub fn inverse(&self, node: usize) -> f64 {
        0.5 * (self.inverses[node.saturating_sub(1)] + self.inverses[node.min(self.inverses.len() - 1)])
    }

    /// The largest ε/ε₀.
    pub fn highest(&self) -> f64 {
        self.inverses.iter().fold(1.0, |most, inverse| inverse.recip().max(most))
    }

    /// The empty gap that has the same capacitance.
    pub fn equivalent_gap(&self) -> f64 {
        self.depths[0]
    }

    /// As [`crate::field::induced_potential`].
    pub fn induced_potential(&self, charges: &[f64]) -> f64 {
        let mut sums = [0.0; 4];
        for (charges, depths) in charges.chunks(4).zip(self.depths.chunks(4)) {
            sums.iter_mut().zip(charges.iter().zip(depths)).for_each(|(sum, (charge, depth))| *sum += charge * depth);
        }
        sums.iter().sum::<f64>() / PERMITTIVITY
    }

    /// Turns D/ε₀ on the faces into the field.
    pub fn weaken(&self, faces: &mut [f64]) {
        faces[1..].iter_mut().zip(&self.inverses).for_each(|(face, inverse)| *face *= inverse);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::field;

    #[test]
    fn a_charged_sheet_in_a_slab_has_the_potential_of_two_capacitors() {
        // The middle half of a gap of 1 m has ε = 4 ε₀. Both walls are grounded, and the sheet is at x = 3/8.
        let grid = Grid::new(8, 1.0);
        let slab = Dielectric::new(grid, vec![1.0, 1.0, 0.25, 0.25, 0.25, 0.25, 1.0, 1.0]);
        let (mut charges, mut faces) = ([0.0; 9], [0.0; 10]);
        charges[3] = PERMITTIVITY;
        field::solve(-slab.induced_potential(&charges) * PERMITTIVITY / slab.equivalent_gap(), &charges, &mut faces);
        slab.weaken(&mut faces);
        let (potential, [left, right]) = (field::potential(grid, &faces), [0.25 + 0.125 / 4.0, 0.25 + 0.375 / 4.0]);
        assert!(potential[0].abs() < 1e-14 && (potential[3] - 1.0 / (1.0 / left + 1.0 / right)).abs() < 1e-14);
    }
}
