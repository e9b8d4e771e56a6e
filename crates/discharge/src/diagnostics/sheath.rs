//! The widths of the sheaths.

use super::window::Map;
use super::{add, ratio};
use crate::engine::Engine;
use crate::particles::Grid;
use gas::ELECTRON;

/// The width over which the ions alone would hold all the charge that lies between a wall and the electrons' peak
/// (Brinkmann, J. Appl. Phys. 102, 093303 (2007)). The densities start at the wall.
fn width(grid: Grid, electrons: &[f64], ions: &[f64]) -> f64 {
    let peak = (0..electrons.len()).max_by(|&a, &b| electrons[a].total_cmp(&electrons[b])).unwrap_or(0);
    let in_cell = |density: &[f64], cell: usize| 0.5 * (density[cell] + density[cell + 1]);
    let mut charge: f64 = (0..peak).map(|cell| in_cell(ions, cell) - in_cell(electrons, cell)).sum();
    for cell in 0..peak {
        if charge <= in_cell(ions, cell) {
            return (cell as f64 + ratio(charge, in_cell(ions, cell)).max(0.0)) * grid.spacing();
        }
        charge -= in_cell(ions, cell);
    }
    peak as f64 * grid.spacing()
}

/// At each wall in each phase, from each species' densities. It is NaN in a phase that has not been reached.
pub fn widths(engine: &Engine, densities: &[Map]) -> [Vec<f64>; 2] {
    let (species, grid) = (&engine.model.chemistry.species, engine.state.grid);
    [0, 1].map(|wall| {
        let phases = densities[ELECTRON].iter().enumerate().map(|(phase, electrons)| {
            let mut both = [electrons.clone(), vec![0.0; electrons.len()]];
            densities.iter().zip(species).skip(1).for_each(|(map, ion)| add(&mut both[1], &map[phase], ion.sign));
            both.iter_mut().filter(|_| wall == 1).for_each(|density| density.reverse());
            if electrons[0].is_nan() { f64::NAN } else { width(grid, &both[0], &both[1]) }
        });
        phases.collect()
    })
}
