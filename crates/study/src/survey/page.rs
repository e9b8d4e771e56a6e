//! A survey's tables, plots and arrays.

use super::finding::Finding;
use super::threshold::growth;
use crate::attempt::gathered;
use catalogue::Case;
use report::plot::{Curve, Drawn, Lines, math, with_measured_units};
use report::tiles::{Tile, Tiles};
use report::{Page, Table, number};
use run::records::Records;
use run::summary::{Label, Mode};

const PLOTS: [&str; 3] = ["plots/modes.svg", "plots/growth-rates.svg", "plots/thresholds.svg"];
const KY: &str = "k_{y}_ρ_{ref}_";
/// How each run's warning that its grid was not checked begins. The page says so once.
const UNCHECKED: &str = "modes are unconverged, as nothing has measured";

pub fn file_names() -> Vec<String> {
    PLOTS.map(String::from).into()
}

/// Its label, `stable`, or `?` if it neither grows steadily nor was seen not to.
fn kind(mode: Option<&Mode>) -> &'static str {
    match mode {
        Some(mode) if growth(mode) > 0.0 => {
            mode.label.filter(|&label| label != Label::Unknown).map_or("?", Label::name)
        }
        Some(mode) if mode.growth_rate.is_some() || mode.growth_rate_bound.is_some() => "stable",
        _ => "?",
    }
}

fn tables(findings: &[Finding], wavenumbers: &[f64]) -> Vec<Table> {
    let names = Vec::from_iter(wavenumbers.iter().map(|ky| format!("ky = {ky}")));
    let heading = Vec::from_iter(["growth rate"].into_iter().chain(names.iter().map(|name| &**name)));
    let cell = |mode: Option<&Mode>| match mode.map(growth) {
        Some(rate) if rate > 0.0 => format!("{rate:.3} {}", kind(mode)),
        _ => kind(mode).into(),
    };
    let row = |own: &Finding| {
        [own.place.name.clone()].into_iter().chain(wavenumbers.iter().map(|&ky| cell(own.fastest(ky)))).collect()
    };
    let margins = findings.iter().map(|own| {
        let fastest = own
            .modes()
            .iter()
            .filter(|mode| growth(mode) > 0.0)
            .max_by(|a, b| (growth(a) / a.ky).total_cmp(&(growth(b) / b.ky)));
        let critical = own.threshold.map(|own| match (own.factor, own.between) {
            (Some(factor), [Some(low), Some(high)]) => {
                format!("{:.2} ({:.2} to {:.2})", factor.recip(), high.recip(), low.recip())
            }
            (_, [_, Some(high)]) => format!("over {:.2}", high.recip()),
            (_, [low, _]) => format!("under {:.2}", low.map_or(1.0, f64::recip)),
        });
        let ballooning =
            own.ballooning.map(|own| match (own.limit.map(|limit| own.beta_gradient / limit), own.unstable) {
                (Some(ratio @ 1.0..), false) => format!("{ratio:.2}, stable again"),
                (Some(ratio), _) => format!("{:.2}", ratio + 0.0),
                (None, _) => "no limit".into(),
            });
        let cells = [
            fastest.map(|mode| format!("{} at ky = {}, kx = {}", kind(Some(mode)), mode.ky, mode.kx)),
            own.attempt.summary().and_then(|summary| summary.shearing_rate).map(number),
            critical,
            ballooning,
        ];
        [own.place.name.clone()].into_iter().chain(cells.map(|cell| cell.unwrap_or("–".into()))).collect()
    });
    let titles =
        ["", "largest γ/ky", "E×B shearing rate", "∇T over its critical value", "∇p over the ideal ballooning limit"];
    vec![Table::new(&heading, findings.iter().map(row)), Table::new(&titles, margins)]
}

fn figures(findings: &[Finding], wavenumbers: &[f64]) -> Drawn<[Option<(&'static str, String)>; 3]> {
    let by_line = findings.iter().all(|own| own.place.rho_toroidal == findings[0].place.rho_toroidal);
    let (axis, place): (_, fn(&Finding) -> Option<f64>) =
        if by_line { ("α", |own| own.place.field_line) } else { ("ρ_{tor}_", |own| own.place.rho_toroidal) };
    let modes = || findings.iter().flat_map(|own| wavenumbers.iter().map(|&ky| own.fastest(ky)));
    let speed = |mode: Option<&Mode>| mode.map_or(0.0, |mode| growth(mode) / mode.ky);
    let fastest = modes().map(speed).fold(f64::MIN_POSITIVE, f64::max);
    let tile = |mode: Option<&Mode>| Tile {
        kind: mode.and_then(|mode| mode.label).map_or(5, |label| label as usize),
        depth: (speed(mode) / fastest).sqrt(),
        text: kind(mode).replace("stable", "·"),
    };
    let columns = findings.iter().map(|own| place(own).map(|own| format!("{own:.2}")).unwrap_or_default());
    let ticks = [columns.collect(), wavenumbers.iter().map(f64::to_string).collect()];
    let map = Tiles { labels: [axis, KY], ticks, tiles: modes().map(tile).collect() }.svg()?;

    let curve = |name: &str, value: &dyn Fn(&Finding) -> Option<f64>| {
        let points = findings.iter().filter_map(|own| Some((place(own)?, value(own)?)));
        Some(Curve { label: math(name), points: points.collect(), ..Curve::default() }.marked())
            .filter(|own| !own.points.is_empty())
    };
    let lines = |quantity: &str, curves: [Option<Curve>; 2]| {
        let curves = Vec::from_iter(curves.into_iter().flatten());
        (findings.len() > 1 && !curves.is_empty())
            .then(|| Lines { labels: [axis, quantity], curves, ..Lines::default() }.svg())
            .transpose()
    };
    let long = |own: &Finding| own.modes().iter().filter(|mode| by_line || mode.ky <= 1.0).map(growth).reduce(f64::max);
    let rates = [
        curve(if by_line { "largest γ" } else { "largest γ at k_{y}_ρ_{ref}_ ≤ 1" }, &long),
        curve("γ_{E}_", &|own| own.attempt.summary()?.shearing_rate),
    ];
    let margins = [
        curve("∇T / critical", &|own| Some(own.threshold?.factor?.recip())),
        curve("∇p / ballooning limit", &|own| Some(own.ballooning?.beta_gradient / own.ballooning?.limit?)),
    ];
    Ok([
        Some(("The fastest mode. The colour deepens with γ/ky, and a dot is stable.", map)),
        lines("rate (v_{ref}_/L_{ref}_)", rates)?
            .map(|svg| ("The fastest growth, and the E×B shear that the modes leave out.", svg)),
        lines("gradient / threshold", margins)?.map(|svg| ("Each gradient over its threshold, where it has one.", svg)),
    ])
}

fn records(findings: &[Finding], wavenumbers: &[f64]) -> Records {
    let mut records = Records::default();
    let axes =
        [("place", findings.len()), records.coordinate("ky", "1/rho_ref", "binormal wavenumber", wavenumbers.into())];
    let modes = || findings.iter().flat_map(|own| wavenumbers.iter().map(|&ky| own.fastest(ky)));
    type OfMode = fn(&Mode) -> Option<f64>;
    let of_modes: [(&str, &str, &str, OfMode); 3] = [
        ("growth_rate", "v_ref/L_ref", "growth rate of the fastest mode, or zero", |mode| Some(growth(mode))),
        ("frequency", "v_ref/L_ref", "its frequency", |mode| mode.frequency.filter(|_| growth(mode) > 0.0)),
        ("kx", "1/rho_ref", "its radial wavenumber", |mode| Some(mode.kx)),
    ];
    for (name, units, long_name, value) in of_modes {
        records.add(name, &axes, units, long_name, modes().map(|mode| mode.and_then(value).unwrap_or(f64::NAN)));
    }
    records.add_text("label", &axes, "its kind", modes().map(|mode| kind(mode).into()).collect());
    type OfPlace = fn(&Finding) -> Option<f64>;
    let of_places: [(&str, &str, &str, OfPlace); 6] = [
        ("rho_toroidal", "1", "root of the normalised toroidal flux", |own| own.place.rho_toroidal),
        ("field_line", "rad", "label of the field line", |own| own.place.field_line),
        ("shearing_rate", "v_ref/L_ref", "size of the E×B shear", |own| own.attempt.summary()?.shearing_rate),
        ("critical_factor", "1", "factor on the temperature gradients at which growth stops", |own| {
            own.threshold?.factor
        }),
        ("beta_gradient", "1/L_ref", "radial derivative of beta", |own| Some(own.ballooning?.beta_gradient)),
        ("ballooning_limit", "1/L_ref", "that at which ideal ballooning modes start", |own| own.ballooning?.limit),
    ];
    for (name, units, long_name, value) in
        of_places.into_iter().filter(|own| findings.iter().any(|finding| own.3(finding).is_some()))
    {
        records.add(name, &axes[..1], units, long_name, findings.iter().map(|own| value(own).unwrap_or(f64::NAN)));
    }
    records
}

pub fn page(case: &Case, findings: &[Finding], wavenumbers: &[f64]) -> Drawn<(Page, Records)> {
    let (mut attempts, mut warnings) = (Vec::from_iter(findings.iter().map(|own| own.attempt.clone())), Vec::new());
    for (attempt, own) in attempts.iter_mut().zip(findings) {
        attempt.warnings.retain(|warning| !warning.starts_with(UNCHECKED));
        warnings.extend(attempt.error().map(|error| format!("at {} there is no result: {error}", own.place.name)));
    }
    if findings.iter().flat_map(Finding::modes).any(|mode| mode.unchecked) {
        warnings.push(
            "a survey solves each mode on one coarse grid; run a surface by itself before you quote its rates".into(),
        );
    }
    warnings.extend(gathered(&attempts, "everywhere", |index| format!("at {}", findings[index].place.name)));
    let measured = case.machine().is_some_and(|machine| machine.references.is_some());
    let drawn = PLOTS.into_iter().zip(figures(findings, wavenumbers)?).filter_map(|(file, figure)| {
        figure
            .map(|(caption, svg)| (file.into(), caption.into(), if measured { with_measured_units(svg) } else { svg }))
    });
    let page = Page {
        title: case.title().into(),
        introduction: "The fastest linear mode at each place and ky. Rates are in each surface's own v_ref/L_ref."
            .into(),
        warnings,
        tables: tables(findings, wavenumbers),
        figures: drawn.collect(),
        ..Page::default()
    };
    Ok((page, records(findings, wavenumbers)))
}
