//! A permittivity that varies across the gap. [`crate::neutrality`] chooses it.

use crate::particles::Grid;
use gas::constants::PERMITTIVITY;
use serde::{Deserialize, Serialize};

#[derive(Clone, Deserialize, Serialize)]
pub struct Dielectric {
    /// ε₀/ε in each cell.
    inverses: Vec<f64>,
    /// ∫ (ε₀/ε) dx from each node to the second wall.
    depths: Vec<f64>,
}

impl Dielectric {
    pub fn new(grid: Grid, inverses: Vec<f64>) -> Self {
        let mut depths = vec![0.0; grid.cells + 1];
        (0..grid.cells).rev().for_each(|cell| depths[cell] = depths[cell + 1] + inverses[cell] * grid.spacing());
        Self { inverses, depths }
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
