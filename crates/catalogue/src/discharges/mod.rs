//! How the results of a discharge or a swarm are shown.

mod page;
mod scan;

pub const LAYOUT: report::Layout = report::Layout {
    units: "Units are SI, with particles' energies in eV. The driven electrode is at x = 0.",
    tables: page::tables,
    figures: &[page::FIGURES],
    series: scan::series,
    quantities: scan::QUANTITIES,
};
