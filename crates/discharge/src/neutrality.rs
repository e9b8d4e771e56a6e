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

use crate::diagnostics::sheath;
use crate::diagnostics::window::{Profile, Window};
use crate::diagnostics::{add, ratio};
use crate::dielectric::Dielectric;
use crate::engine::Engine;
use crate::field::plasma_frequency;
use crate::particles::Grid;
use gas::ELECTRON;
use gas::constants::{CHARGE, ELECTRON_MASS};
use std::f64::consts::TAU;

/// Sheaths add harmonics to the current, so ω is taken as this many times the fastest drive's.
const HARMONIC: f64 = 2.0;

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

/// The highest permittivity that suits every phase of the plasma which this window has seen, if that is above ε₀ anywhere.
pub fn suited_dielectric(engine: &Engine, window: &Window, tolerance: f64) -> Option<Dielectric> {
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
    inverses.iter().any(|&inverse| inverse < 1.0).then(|| Dielectric::new(grid, inverses))
}
