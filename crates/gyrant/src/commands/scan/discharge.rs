//! What a scan keeps of each discharge or swarm. Points may differ in their grids, so each has its own coordinates.

use super::Point;
use indexmap::IndexMap;
use run::records::Records;
use run::summary::discharge::swarm_units;
use run::summary::{Mean, Summary};

/// A variable's name and units, its inner axis if it has one, and its values at one point.
type Entry = (String, &'static str, Option<String>, Vec<f64>);

fn entries(summary: &Summary) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut mean = |name: String, units: &'static str, value: Mean| {
        entries
            .extend([(name.clone(), units, None, vec![value.mean]), (name + "_error", units, None, vec![value.error])]);
    };
    summary.swarm.iter().for_each(|(name, &value)| mean(name.clone(), swarm_units(name), value));
    if let Some(discharge) = &summary.discharge {
        mean("voltage".into(), "V", discharge.voltage);
        mean("current_density".into(), "A/m^2", discharge.current_density);
        mean("power".into(), "W/m^2", discharge.power.input);
        discharge
            .species
            .iter()
            .for_each(|(name, own)| mean(format!("{name}_central_density"), "1/m^3", own.central_density));
    }
    for (wall, own) in &summary.walls {
        own.flux.iter().for_each(|(name, &value)| mean(format!("{name}_at_{wall}_flux"), "1/(m^2 s)", value));
        own.mean_energy_ev.iter().for_each(|(name, &value)| mean(format!("{name}_at_{wall}_mean_energy"), "eV", value));
    }
    if let Some(profiles) = &summary.profiles {
        let densities = profiles.density.iter().map(|(name, values)| (format!("{name}_density"), "1/m^3", values));
        let others = [
            ("x", "m", &profiles.x),
            ("potential", "V", &profiles.potential),
            ("ionisation", "1/(m^3 s)", &profiles.ionisation),
        ];
        let all = others.map(|(name, units, values)| (name.into(), units, values)).into_iter().chain(densities);
        entries.extend(all.map(|(name, units, values)| (name, units, Some("node".into()), values.clone())));
    }
    for (name, own) in &summary.distributions {
        let (axis, units) = (Some(format!("{name}_bin")), if name == "electron" { "eV^-1.5" } else { "1/eV" });
        entries.push((format!("{name}_energy"), "eV", axis.clone(), own.energy_ev.clone()));
        entries.push((format!("{name}_distribution"), units, axis, own.value.clone()));
    }
    entries
}

pub fn add(records: &mut Records, outer: &[(&str, usize)], points: &[Point]) {
    let (mut variables, mut lengths) = (IndexMap::new(), IndexMap::<Option<String>, usize>::new());
    // netCDF reads a slash as a path.
    let plain = |name: String| name.replace('/', "_");
    for (index, summary) in points.iter().enumerate().filter_map(|(index, point)| Some((index, point.as_ref().ok()?))) {
        for (name, units, axis, values) in entries(summary) {
            let axis = axis.map(plain);
            let len = lengths.entry(axis.clone()).or_default();
            *len = values.len().max(*len);
            variables.entry(plain(name)).or_insert_with(|| (units, axis, vec![Vec::new(); points.len()])).2[index] =
                values;
        }
    }
    for (name, (units, axis, values)) in variables {
        let (len, inner) = (lengths[&axis], axis.as_deref().map(|name| (name, lengths[&axis])));
        let padded = values.into_iter().flat_map(|own| own.into_iter().chain(std::iter::repeat(f64::NAN)).take(len));
        records.add(&name, &[outer, inner.as_slice()].concat(), units, &name.replace('_', " "), padded);
    }
}
