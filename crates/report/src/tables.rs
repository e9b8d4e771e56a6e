//! A summary as tables of text, for the terminal and the page alike.

use bytesize::ByteSize;
use run::summary::{Averaging, Channels, Mean, Mode, Performance, Summary};

pub struct Table {
    pub heading: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self { heading: heading.iter().map(|&name| name.into()).collect(), rows: rows.into_iter().collect() }
    }

    /// Named numbers, one in each row.
    pub fn of_numbers<'a>(heading: &str, numbers: impl IntoIterator<Item = (&'a String, &'a f64)>) -> Self {
        Self::new(
            &[heading, "value"],
            numbers.into_iter().map(|(name, &value)| vec![name.replace('_', " "), number(value)]),
        )
    }
}

/// Lays a table out in columns.
pub fn columns(table: &Table) -> String {
    let lines = || std::iter::once(&table.heading).chain(&table.rows);
    let width = |column: usize| lines().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..table.heading.len()).map(width).collect();
    let line = |cells: &Vec<String>| {
        let padded =
            cells.iter().zip(&widths).map(|(cell, width)| format!("{:width$}  ", cell.replace(char::is_control, " ")));
        padded.collect::<String>().trim_end().to_string() + "\n"
    };
    lines().map(line).collect()
}

/// Those that have rows, for the terminal.
pub fn as_text(tables: &[Table]) -> String {
    tables.iter().filter(|table| !table.rows.is_empty()).map(columns).collect::<Vec<_>>().join("\n")
}

/// Four significant figures.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-3..1e5 => format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.3e}"),
    }
}

/// The value with its error to two figures.
pub fn uncertain(value: f64, error: Option<f64>) -> String {
    match error {
        Some(error @ 1e-7..1e5) => {
            let places = (1.0 - error.log10().floor()).max(0.0) as usize;
            format!("{value:.places$} ± {error:.places$}")
        }
        Some(error) => format!("{} ± {error:.1e}", number(value)),
        None => number(value),
    }
}

pub fn percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction.abs())
}

pub fn size(bytes: f64) -> String {
    if bytes < 1e18 { ByteSize(bytes as u64).display().si().to_string() } else { format!("{:.1e} GB", bytes / 1e9) }
}

fn modes(modes: &[Mode]) -> Table {
    let ranked = modes.iter().any(|mode| mode.rank > 1);
    type Cell = fn(&Mode) -> Option<String>;
    let columns: [(&str, Cell); 16] = [
        ("ky", |mode| Some(number(mode.ky))),
        ("n", |mode| Some(mode.toroidal?.to_string())),
        ("kx", |mode| (mode.kx != 0.0).then(|| number(mode.kx))),
        ("k∥", |mode| mode.parallel.map(number)),
        ("rank", |mode| Some(mode.rank.to_string())),
        ("growth rate", |mode| Some(uncertain(mode.growth_rate?, mode.growth_rate_error))),
        ("frequency", |mode| Some(uncertain(mode.frequency?, mode.frequency_error))),
        ("growth below", |mode| mode.growth_rate_bound.map(number)),
        ("γ (1/s)", |mode| mode.growth_rate_per_second.map(number)),
        ("γ below (1/s)", |mode| mode.growth_rate_bound_per_second.map(number)),
        ("f (kHz)", |mode| mode.frequency_kilohertz.map(number)),
        ("zonal residual", |mode| mode.zonal_residual.map(number)),
        ("residual", |mode| Some(format!("{:.0e}", mode.residual?))),
        ("label", |mode| Some(mode.label?.name().into())),
        ("parity", |mode| Some(mode.parity?.name().into())),
        ("status", |mode| Some(mode.status.name().into())),
    ];
    let shown =
        |(name, cell): &&(&str, Cell)| (ranked || *name != "rank") && modes.iter().any(|mode| cell(mode).is_some());
    let used: Vec<_> = columns.iter().filter(shown).collect();
    let row = |mode: &Mode| {
        used.iter().map(|(name, cell)| cell(mode).unwrap_or(if *name == "kx" { "0" } else { "–" }.into())).collect()
    };
    Table::new(&used.iter().map(|(name, _)| *name).collect::<Vec<_>>(), modes.iter().map(row))
}

fn flux_row<T>(label: String, fluxes: &Channels<T>, show: impl Fn(&T) -> String) -> Vec<String> {
    [label].into_iter().chain((0..4).filter_map(|channel| fluxes.get(channel).map(&show))).collect()
}

/// Of rows of fluxes, which all have the toroidal momentum or all lack it.
fn flux_table(title: &str, rows: Vec<Vec<String>>) -> Table {
    let heading = [title, "heat flux", "particle flux", "momentum flux", "toroidal momentum flux"];
    Table::new(&heading[..rows.first().map_or(0, Vec::len)], rows)
}

/// Where the time of the step loop went.
pub(crate) fn phases(run: &Performance) -> Option<Table> {
    let other = ("diagnostics and other".to_string(), run.step_seconds - run.phases.values().sum::<f64>());
    let parts: Vec<(String, f64)> = run.phases.clone().into_iter().chain((other.1 > 0.0).then_some(other)).collect();
    let total: f64 = parts.iter().map(|(_, seconds)| seconds).sum();
    let rows = parts
        .into_iter()
        .map(|(name, seconds)| vec![name, number(seconds), format!("{:.1}%", 100.0 * seconds / total)]);
    (total > 0.0).then(|| Table::new(&["phase", "seconds", "share"], rows))
}

/// The window of a run's means.
pub fn averaging(summary: &Summary) -> Table {
    let row = |window: Averaging| {
        let times = format!("{} to {}", number(window.start), number(window.end));
        vec![times, if window.saturated { "yes" } else { "no" }.into()]
    };
    Table::new(&["averaged over t", "saturated"], summary.averaging.map(row))
}

/// The modes and the fluxes, then a solver's `own` tables, then the surface.
pub fn gyrokinetic(summary: &Summary, own: Vec<Table>) -> Vec<Table> {
    let mut tables = vec![modes(&summary.modes)];
    tables.push(Table::new(
        &["E×B shearing rate, which these modes leave out"],
        summary.shearing_rate.map(|rate| vec![number(rate)]),
    ));
    let (mean, mut rows) = (|flux: &Mean| uncertain(flux.mean, Some(flux.error)), Vec::new());
    for (name, fluxes) in &summary.fluxes {
        rows.push(flux_row(name.clone(), &fluxes.total, mean));
        rows.extend(
            fluxes
                .by_field
                .iter()
                .map(|(field, part)| flux_row(format!("{name}, by {}", field.replace('_', " ")), part, mean)),
        );
    }
    tables.push(flux_table("species", rows));
    let parts = summary.fluxes.iter().filter_map(|(name, fluxes)| {
        let (whole, statistical) = (fluxes.total.heat.error, fluxes.statistical_error?.heat);
        Some(vec![
            name.clone(),
            number(statistical),
            number((whole * whole - statistical * statistical).max(0.0).sqrt()),
        ])
    });
    tables.push(Table::new(&["error of the heat flux", "statistical", "from the grid and the box"], parts));
    let physical =
        summary.fluxes.iter().filter(|(_, fluxes)| fluxes.power_megawatts.is_some()).map(|(name, fluxes)| {
            let values =
                [fluxes.power_megawatts, fluxes.heat_diffusivity_square_metres_per_second, fluxes.particles_per_second];
            [name.clone()].into_iter().chain(values.map(|value| value.as_ref().map_or("–".into(), mean))).collect()
        });
    tables.push(Table::new(&["species", "power (MW)", "χ (m²/s)", "particles (1/s)"], physical));
    let balance = summary.power_balance.iter().map(|(name, own)| {
        vec![name.clone(), number(own.sources_megawatts), own.turbulence_megawatts.as_ref().map_or("–".into(), mean)]
    });
    tables.push(Table::new(&["power balance", "sources within (MW)", "turbulence (MW)"], balance));
    let global = summary.fluxes.iter().filter_map(|(name, fluxes)| {
        Some(vec![name.clone(), mean(&fluxes.heat_diffusivity?), mean(&fluxes.temperature_gradient?)])
    });
    tables.push(Table::new(&["species", "heat diffusivity", "temperature gradient"], global));
    if let Some(estimate) = &summary.quasilinear {
        let rows =
            estimate.fluxes.iter().map(|(name, fluxes)| flux_row(name.clone(), fluxes, |flux| format!("{flux:.2e}")));
        let error = match estimate.relative_error {
            Some(_) if !estimate.outside_range.is_empty() => ", outside its range".into(),
            error => error.map(|own| format!(", ± {:.0}%", 100.0 * own)).unwrap_or_default(),
        };
        tables.push(flux_table(&format!("quasilinear ({}{error})", estimate.rule), rows.collect()));
    }
    tables.extend(own);
    tables.push(Table::of_numbers("surface and references", summary.surface.iter().chain(&summary.references)));
    tables
}

#[cfg(test)]
mod tests {
    use super::*;
    use run::summary::ModeStatus;

    #[test]
    fn a_value_is_given_to_the_second_figure_of_its_error() {
        assert_eq!(uncertain(0.251_34, Some(0.001_26)), "0.2513 ± 0.0013");
        assert_eq!(uncertain(3512.7, Some(190.0)), "3513 ± 190");
        assert_eq!(uncertain(0.251_34, Some(0.0)), "0.2513 ± 0.0e0");
        assert_eq!(uncertain(-1.234_56e-5, None), "-1.235e-5");
    }

    #[test]
    fn modes_get_only_the_columns_that_one_of_them_fills() {
        let stable =
            Mode { ky: 0.1, rank: 1, status: ModeStatus::Stable, growth_rate_bound: Some(0.01), ..Mode::default() };
        let growing =
            Mode { ky: 0.3, rank: 1, status: ModeStatus::Converged, growth_rate: Some(0.25), ..Mode::default() };
        let expected = "ky      growth rate  growth below  status\n\
                        0.1000  –            0.01000       stable\n\
                        0.3000  0.2500       –             converged\n";
        assert_eq!(
            as_text(&gyrokinetic(&Summary { modes: vec![stable, growing], ..Summary::default() }, vec![])),
            expected
        );
    }
}
