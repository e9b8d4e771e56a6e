//! A scan's results as arrays, with one axis for each key. What a point lacks is NaN.

use super::axis::{Axis, shown};
use crate::attempt::Attempt;
use indexmap::{IndexMap, IndexSet};
use report::Series;
use run::records::Records;
use run::summary::{Channels, Fluxes, Mean, Mode, Summary};

const RATE: &str = "v_ref/L_ref";

type OfMode = (&'static str, &'static str, &'static str, fn(&Mode) -> Option<f64>);

const OF_MODES: [OfMode; 11] = [
    ("ky", "1/rho_ref", "binormal wavenumber", |mode| Some(mode.ky)),
    ("kx", "1/rho_ref", "radial wavenumber at theta = 0", |mode| Some(mode.kx)),
    ("rank", "1", "1 for the fastest mode at its wavenumber", |mode| Some(mode.rank as f64)),
    ("growth_rate", RATE, "growth rate", |mode| mode.growth_rate),
    ("frequency", RATE, "frequency, positive in the ion diamagnetic direction", |mode| mode.frequency),
    ("growth_rate_error", RATE, "discretisation error of the growth rate", |mode| mode.growth_rate_error),
    ("frequency_error", RATE, "discretisation error of the frequency", |mode| mode.frequency_error),
    ("growth_rate_bound", RATE, "growth rate above which a mode would have been found", |mode| mode.growth_rate_bound),
    ("growth_rate_per_second", "1/s", "growth rate", |mode| mode.growth_rate_per_second),
    ("frequency_kilohertz", "kHz", "frequency", |mode| mode.frequency_kilohertz),
    ("status", "1", "0 converged, 1 stable, 2 unconverged", |mode| Some(f64::from(mode.status as u8))),
];

/// The species that have fluxes at any point.
fn species<'a>(points: &[Option<&'a Summary>]) -> IndexSet<&'a String> {
    let quasilinear = points
        .iter()
        .copied()
        .flatten()
        .flat_map(|summary| &summary.quasilinear)
        .flat_map(|estimate| estimate.fluxes.keys());
    points.iter().copied().flatten().flat_map(|summary| summary.fluxes.keys()).chain(quasilinear).collect()
}

pub fn records(title: &str, axes: &[Axis], attempts: &[Attempt]) -> Records {
    let (points, mut records) = (&Vec::from_iter(attempts.iter().map(Attempt::summary)), Records::default());
    records
        .attributes
        .extend([("title".into(), title.into()), ("source".into(), format!("Gyrant {}", env!("CARGO_PKG_VERSION")))]);
    // netCDF reads a slash as a path.
    let names: Vec<String> =
        axes.iter().map(|axis| axis.key.replace(|c: char| c == '/' || c.is_control(), "_")).collect();
    for (axis, name) in axes.iter().zip(&names) {
        match axis.numbers() {
            Some(numbers) => drop(records.coordinate(name, "those of the case", &axis.key, numbers)),
            None => records.add_labels(name, name, &axis.key, axis.values.iter().map(shown)),
        }
    }
    let outer: Vec<(&str, usize)> = names.iter().zip(axes).map(|(name, axis)| (&**name, axis.values.len())).collect();
    records.add(
        "finished",
        &outer,
        "1",
        "1 where the run finished",
        points.iter().map(|point| f64::from(point.is_some())),
    );
    let counts = attempts.iter().map(|own| own.warnings.len() as f64);
    records.add("warning_count", &outer, "1", "number of reasons to doubt the result", counts);
    let lines = attempts.iter().map(|own| own.warnings.join("\n")).collect();
    records.add_text("warnings", &outer, "reasons to doubt the result, one on each line", lines);

    // Points that share one spectrum have ky as an axis.
    let spectrum = |summary: &Summary| summary.modes.iter().map(|mode| mode.ky).collect::<Vec<_>>();
    let first = points.iter().copied().flatten().next().map(spectrum).unwrap_or_default();
    let shared =
        first.is_sorted_by(|a, b| a < b) && points.iter().copied().flatten().all(|summary| spectrum(summary) == first);
    let modes = points.iter().copied().flatten().map(|summary| summary.modes.len()).max().unwrap_or(0);
    let along_modes = if shared {
        Some(records.coordinate("ky", OF_MODES[0].1, OF_MODES[0].2, first))
    } else {
        (modes > 1).then_some(("mode", modes))
    };
    let species = species(points);
    if !species.is_empty() {
        records.add_labels("species", "species", "kinetic species", species.iter().map(|&name| name.clone()));
    }
    let mut add = |name: &str,
                   units: &str,
                   long_name: &str,
                   inner: Option<(&str, usize)>,
                   value: &dyn Fn(&Summary, usize) -> Option<f64>| {
        let each =
            points.iter().flat_map(|point| (0..inner.map_or(1, |axis| axis.1)).map(move |n| value((*point)?, n)));
        let values: Vec<f64> = each.map(|value| value.unwrap_or(f64::NAN)).collect();
        if values.iter().any(|value| !value.is_nan()) {
            records.add(name, &[&outer[..], inner.as_slice()].concat(), units, long_name, values);
        }
    };
    for (name, units, long_name, value) in &OF_MODES[usize::from(shared)..] {
        add(name, units, long_name, along_modes, &|summary, n| value(summary.modes.get(n)?));
    }
    let along_species = Some(("species", species.len()));
    let mut add_mean = |name: &str, units: &str, value: &dyn Fn(&Fluxes<Mean>) -> Option<Mean>| {
        let (mean, words) =
            (|summary: &Summary, n: usize| value(summary.fluxes.get(species[n])?), name.replace('_', " "));
        add(name, units, &format!("mean {words}"), along_species, &|summary, n| Some(mean(summary, n)?.mean));
        add(
            &format!("{name}_error"),
            units,
            &format!("standard error of the {words}"),
            along_species,
            &|summary, n| Some(mean(summary, n)?.error),
        );
    };
    for (channel, name) in Channels::<f64>::NAMES.into_iter().enumerate() {
        add_mean(&format!("{name}_flux"), "gyro-Bohm", &|fluxes| fluxes.total.get(channel).copied());
    }
    add_mean("power_megawatts", "MW", &|fluxes| fluxes.power_megawatts);
    for (channel, name) in Channels::<f64>::NAMES.into_iter().enumerate() {
        let flux =
            |summary: &Summary, n: usize| summary.quasilinear.as_ref()?.fluxes.get(species[n])?.get(channel).copied();
        add(
            &format!("quasilinear_{name}_flux"),
            "gyro-Bohm",
            &format!("quasilinear {name} flux"),
            along_species,
            &flux,
        );
    }
    add("saturated", "1", "1 where the turbulence saturated", None, &|summary, _| {
        Some(summary.averaging?.saturated.into())
    });
    add_solvers_own(&mut records, &outer, points);
    records
}

/// A variable of a solver's own: its values at each point, which may differ in number.
struct Ragged {
    units: &'static str,
    axis: Option<String>,
    values: Vec<Vec<f64>>,
}

fn add_solvers_own(records: &mut Records, outer: &[(&str, usize)], points: &[Option<&Summary>]) {
    let (mut variables, mut lengths) = (IndexMap::new(), IndexMap::<Option<String>, usize>::new());
    // netCDF reads a slash as a path.
    let plain = |name: String| name.replace('/', "_");
    for (index, summary) in points.iter().enumerate().filter_map(|(index, point)| Some((index, (*point)?))) {
        for Series { name, units, axis, values } in (catalogue::layout(summary).series)(summary) {
            let axis = axis.map(plain);
            let len = lengths.entry(axis.clone()).or_default();
            *len = values.len().max(*len);
            let empty = || Ragged { units, axis, values: vec![Vec::new(); points.len()] };
            variables.entry(plain(name)).or_insert_with(empty).values[index] = values;
        }
    }
    for (name, Ragged { units, axis, values }) in variables {
        let (len, inner) = (lengths[&axis], axis.as_deref().map(|name| (name, lengths[&axis])));
        let padded = values.into_iter().flat_map(|own| own.into_iter().chain(std::iter::repeat(f64::NAN)).take(len));
        records.add(&name, &[outer, inner.as_slice()].concat(), units, &name.replace('_', " "), padded);
    }
}
