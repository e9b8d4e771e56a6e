//! Gauss's law. A field is held on *faces*: at the first wall, in the middle of each cell, and at the second wall.

use crate::particles::Grid;
use gas::constants::{CHARGE, PERMITTIVITY};

/// The potential of the first electrode if it were uncharged: ∫ ρ (L − x) dx/ε₀, from each node's charge per area.
pub fn induced_potential(grid: Grid, charges: &[f64]) -> f64 {
    let (mut sums, cells) = ([0.0; 4], grid.cells as i32);
    for (first, four) in (0..).step_by(4).zip(charges.chunks(4)) {
        (0..)
            .zip(&mut sums)
            .zip(four)
            .for_each(|((lane, sum), charge)| *sum += charge * f64::from(cells - first - lane));
    }
    sums.iter().sum::<f64>() * grid.spacing() / PERMITTIVITY
}

/// ε₀ dE/dx = ρ by a running sum, from the first electrode's charge per area. It is exact on the grid.
pub fn solve(surface_charge: f64, charges: &[f64], faces: &mut [f64]) {
    let mut enclosed = surface_charge;
    for (face, charge) in faces.iter_mut().zip(charges) {
        *face = enclosed * (1.0 / PERMITTIVITY);
        enclosed += charge;
    }
    faces[charges.len()] = enclosed / PERMITTIVITY;
}

/// The same with no walls and no mean field. A uniform background takes up any net charge.
pub fn solve_periodic(grid: Grid, charges: &mut [f64], faces: &mut [f64]) {
    let background = charges.iter().sum::<f64>() / grid.gap;
    charges.iter_mut().enumerate().for_each(|(node, charge)| *charge -= background * grid.width(node));
    solve(-induced_potential(grid, charges) * PERMITTIVITY / grid.gap, charges, faces);
    faces[0] = 0.5 * (faces[1] + faces[grid.cells]);
    faces[grid.cells + 1] = faces[0];
}

pub fn to_nodes(faces: &[f64], factor: f64, nodes: &mut [f64]) {
    nodes.iter_mut().zip(faces.iter().zip(&faces[1..])).for_each(|(node, (a, b))| *node = 0.5 * factor * (a + b));
    (nodes[0], nodes[faces.len() - 2]) = (factor * faces[0], factor * faces[faces.len() - 1]);
}

pub fn on_nodes(faces: &[f64]) -> Vec<f64> {
    let mut nodes = vec![0.0; faces.len() - 1];
    to_nodes(faces, 1.0, &mut nodes);
    nodes
}

/// On the nodes, and zero at the second wall.
pub fn potential(grid: Grid, faces: &[f64]) -> Vec<f64> {
    let mut nodes = vec![0.0; grid.cells + 1];
    (0..grid.cells).rev().for_each(|node| nodes[node] = nodes[node + 1] + faces[node + 1] * grid.spacing());
    nodes
}

/// For each unit of area.
pub fn energy(grid: Grid, faces: &[f64]) -> f64 {
    0.5 * PERMITTIVITY * grid.spacing() * faces[1..=grid.cells].iter().map(|field| field * field).sum::<f64>()
}

/// ω_p in rad/s, of particles with one charge.
pub fn plasma_frequency(density: f64, mass: f64) -> f64 {
    (density * CHARGE * CHARGE / (PERMITTIVITY * mass)).sqrt()
}
