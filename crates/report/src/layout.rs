//! How one solver's results are shown: on a run's page, and in a scan.

use crate::figure::{Data, Figure};
use crate::page::Page;
use crate::tables::{self, Table};
use crate::{global, modes, turbulence};
use run::records::Records;
use run::summary::Summary;
use std::io;

pub const PAGE: &str = "report.html";

pub struct Layout {
    /// The sentence that gives the page's units.
    pub units: &'static str,
    /// Those that have no rows are left out. A scan shows the first of the others.
    pub tables: fn(&Summary) -> Vec<Table>,
    pub figures: &'static [&'static [Figure]],
    /// What a scan stores of each run, beside its modes and fluxes.
    pub series: fn(&Summary) -> Vec<Series>,
    /// What a scan plots against each key, beside those.
    pub quantities: &'static [Quantity],
}

/// One run's part of a variable of a scan.
pub struct Series {
    pub name: String,
    pub units: &'static str,
    /// Absent for a single number.
    pub axis: Option<String>,
    pub values: Vec<f64>,
}

#[derive(Clone, Copy)]
pub struct Quantity {
    /// Its plots are named after it.
    pub name: &'static str,
    /// That of its axis.
    pub label: &'static str,
    pub read: fn(&Summary) -> Vec<Reading>,
}

/// One run's point on one curve.
pub struct Reading {
    /// What tells the curve from the run's others.
    pub label: String,
    pub value: Option<f64>,
    pub error: Option<f64>,
    /// Whether it has converged, or saturated.
    pub trusted: bool,
}

fn file_name(figure: &Figure) -> String {
    format!("plots/{}.svg", figure.name)
}

impl Layout {
    /// For a gyrokinetic solver that adds no section to the summary.
    pub const GYROKINETIC: Self = Self {
        units: "Rates are in v_ref/L_ref, wavenumbers in 1/ρ_ref and fluxes in gyro-Bohm units, with v_ref = √(T_ref/m_ref).",
        tables: |summary| tables::gyrokinetic(summary, vec![tables::averaging(summary)]),
        figures: &[modes::FIGURES, turbulence::FIGURES, global::FIGURES],
        series: |_| Vec::new(),
        quantities: &[],
    };

    /// The results that a summary holds.
    pub fn tables(&self, summary: &Summary) -> Vec<Table> {
        (self.tables)(summary).into_iter().filter(|table| !table.rows.is_empty()).collect()
    }

    /// Every file that [`Self::render`] can give.
    pub fn file_names(&self) -> impl Iterator<Item = String> {
        self.figures.iter().copied().flatten().map(file_name).chain([PAGE.into()])
    }

    /// The name and text of each plot, then of the page. `case` is the resolved case file.
    pub fn render(&self, summary: &Summary, records: &Records, case: &str) -> io::Result<Vec<(String, String)>> {
        let mut page = Page { tables: self.tables(summary), ..Page::of_run(summary, self.units, case) };
        for figure in self.figures.iter().copied().flatten() {
            if let Some(svg) = (figure.draw)(&Data { summary, records }) {
                let svg = svg.map_err(io::Error::other)?;
                let svg = if summary.references.is_empty() { svg } else { crate::plot::with_measured_units(svg) };
                page.figures.push((file_name(figure), figure.caption.into(), svg));
            }
        }
        Ok(page.files(PAGE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use run::summary::{Fluxes, Mode, ModeStatus};

    const MARKUP: &str = "</title><script>alert(1)</script>";

    #[test]
    fn titles_warnings_and_species_names_stay_text() {
        let mut summary = Summary { title: MARKUP.into(), warnings: vec![MARKUP.into()], ..Summary::default() };
        summary.fluxes.insert(MARKUP.into(), Fluxes::default());
        summary.averaging = Some(run::summary::Averaging { saturated: true, start: 1.0, end: 2.0 });
        let mut records = Records::default();
        let time = records.coordinate("time", "1", "time", vec![0.0, 1.0, 2.0]);
        records.add("heat_flux", &[("species", 1), time], "1", "heat flux", [1.0, 3.0, 2.0]);
        let files = Layout::GYROKINETIC.render(&summary, &records, MARKUP).unwrap();
        assert!(files.iter().any(|(name, _)| name == "plots/heat-flux.svg"));
        for (name, text) in files {
            assert!(text.contains("&lt;script&gt;") && !text.contains("<script"), "{name}");
        }
    }

    #[test]
    fn a_spectrum_is_drawn_in_listed_files_even_if_a_mode_has_no_rate() {
        let mode = |ky, growth_rate, status| Mode {
            ky,
            growth_rate,
            frequency: growth_rate,
            status,
            rank: 1,
            ..Mode::default()
        };
        let modes = vec![
            mode(0.1, None, ModeStatus::Stable),
            mode(0.2, Some(0.25), ModeStatus::Converged),
            mode(0.3, Some(f64::NAN), ModeStatus::Unconverged),
        ];
        let (layout, summary) = (Layout::GYROKINETIC, Summary { modes, ..Summary::default() });
        let files = layout.render(&summary, &Records::default(), "").unwrap();
        let (page, plots) = files.split_last().unwrap();
        assert!(page.0 == PAGE && !plots.is_empty());
        for (name, svg) in plots {
            assert!(layout.file_names().any(|listed| listed == *name), "{name}");
            assert!(page.1.contains(svg) && !svg.contains("NaN"), "{name}");
        }
    }
}
