//! The list of solvers, with how each one's own sections of the summary are shown.

use crate::{discharges, drift_kinetics};
use flux_tube::summary::{BALANCE, GRID};
use global::summary::MARKERS;
use report::tables::{averaging, gyrokinetic};
use report::{Layout, Table, number, percent};
use run::Solver;
use run::summary::Summary;
use semi_lagrangian::summary::BUDGET;

pub struct Entry {
    pub solver: &'static Solver,
    pub layout: Layout,
}

pub static SOLVERS: &[Entry] = &[
    Entry { solver: &flux_tube::SOLVER, layout: Layout { tables: with_balance, ..Layout::GYROKINETIC } },
    Entry { solver: &global_pic::SOLVER, layout: Layout { tables: with_markers, ..Layout::GYROKINETIC } },
    Entry { solver: &semi_lagrangian::SOLVER, layout: Layout { tables: with_budget, ..Layout::GYROKINETIC } },
    Entry { solver: &neoclassical::SOLVER, layout: drift_kinetics::LAYOUT },
    Entry { solver: &discharge::SOLVER, layout: discharges::LAYOUT },
];

/// That of the solver which wrote a summary.
pub fn layout(summary: &Summary) -> &'static Layout {
    SOLVERS.iter().find(|entry| entry.solver.name == summary.solver).map_or(&Layout::GYROKINETIC, |entry| &entry.layout)
}

fn with_balance(summary: &Summary) -> Vec<Table> {
    let mut window = averaging(summary);
    if let Some(balance) = summary.get(BALANCE) {
        window.heading.push("free energy closes to".into());
        window.rows.iter_mut().for_each(|row| row.push(percent(balance.residual)));
    }
    let grid = summary.get(GRID).filter(|grid| !grid.changes.is_empty());
    let changes = grid.iter().flat_map(|grid| &grid.changes).map(|own| vec![number(own.time), own.reason.clone()]);
    let sizes = grid
        .iter()
        .flat_map(|grid| &grid.sizes)
        .map(|(key, value)| vec![key.clone(), case::rounded(*value).to_string()]);
    let tables =
        vec![window, Table::new(&["sizes changed at t", "because"], changes), Table::new(&["last sizes", ""], sizes)];
    gyrokinetic(summary, tables)
}

fn with_markers(summary: &Summary) -> Vec<Table> {
    let row = summary.get(MARKERS).map(|markers| {
        let counts = [markers.count, markers.boundary_crossings].map(|count| count.to_string());
        let ratio = markers.signal_to_noise.map_or("–".into(), number);
        [&counts[..], &[ratio, percent(markers.energy_imbalance), percent(markers.particle_imbalance)]].concat()
    });
    let heading = ["markers", "boundary crossings", "signal to noise", "energy closes to", "particles to"];
    gyrokinetic(summary, vec![averaging(summary), Table::new(&heading, row)])
}

fn with_budget(summary: &Summary) -> Vec<Table> {
    let row =
        summary.get(BUDGET).map(|own| vec![number(own.mass), percent(own.energy), number(own.l2), number(own.entropy)]);
    let heading = ["mass changes by", "energy closes to", "L2 changes by", "entropy for each ion"];
    gyrokinetic(summary, vec![averaging(summary), Table::new(&heading, row)])
}
