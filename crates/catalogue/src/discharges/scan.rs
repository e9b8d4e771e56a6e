//! What a scan keeps and plots of each discharge or swarm. Points may differ in their grids, so each has its own
//! coordinates.

use discharge::summary::{AT_WALLS, DISCHARGE, DISTRIBUTIONS, PROFILES, SWARM, swarm_units};
use report::{Quantity, Reading, Series};
use run::summary::{Mean, Summary};

pub fn series(summary: &Summary) -> Vec<Series> {
    let mut all = Vec::new();
    let mut mean = |name: String, units: &'static str, Mean { mean, error }| {
        all.push(Series { name: name.clone(), units, axis: None, values: vec![mean] });
        all.push(Series { name: name + "_error", units, axis: None, values: vec![error] });
    };
    for (name, value) in summary.get(SWARM).unwrap_or_default() {
        mean(name.clone(), swarm_units(&name), value);
    }
    if let Some(discharge) = summary.get(DISCHARGE) {
        mean("voltage".into(), "V", discharge.voltage);
        mean("current_density".into(), "A/m^2", discharge.current_density);
        mean("power".into(), "W/m^2", discharge.power.input);
        for (name, own) in discharge.species {
            mean(format!("{name}_central_density"), "1/m^3", own.central_density);
        }
    }
    for (wall, own) in summary.get(AT_WALLS).unwrap_or_default() {
        own.flux.iter().for_each(|(name, &value)| mean(format!("{name}_at_{wall}_flux"), "1/(m^2 s)", value));
        own.mean_energy_ev.iter().for_each(|(name, &value)| mean(format!("{name}_at_{wall}_mean_energy"), "eV", value));
    }
    let mut along = |axis: &str, name: &str, units: &'static str, values: Vec<f64>| {
        all.push(Series { name: name.into(), units, axis: Some(axis.into()), values });
    };
    if let Some(profiles) = summary.get(PROFILES) {
        along("node", "x", "m", profiles.x);
        along("node", "potential", "V", profiles.potential);
        along("node", "ionisation", "1/(m^3 s)", profiles.ionisation);
        for (name, values) in profiles.density {
            along("node", &format!("{name}_density"), "1/m^3", values);
        }
    }
    for (name, own) in summary.get(DISTRIBUTIONS).unwrap_or_default() {
        let (axis, units) = (format!("{name}_bin"), if name == "electron" { "eV^-1.5" } else { "1/eV" });
        along(&axis, &format!("{name}_energy"), "eV", own.energy_ev);
        along(&axis, &format!("{name}_distribution"), units, own.value);
    }
    all
}

fn reading(summary: &Summary, label: &str, Mean { mean, error }: Mean) -> Reading {
    let trusted = summary.averaging.is_none_or(|window| window.saturated);
    Reading { label: label.into(), value: Some(mean), error: Some(error), trusted }
}

fn of_swarm(summary: &Summary, name: &str) -> Vec<Reading> {
    Vec::from_iter(summary.get(SWARM).and_then(|swarm| Some(reading(summary, "", *swarm.get(name)?))))
}

fn central_densities(summary: &Summary) -> Vec<Reading> {
    let species = summary.get(DISCHARGE).into_iter().flat_map(|discharge| discharge.species);
    species.map(|(name, own)| reading(summary, &name, own.central_density)).collect()
}

fn voltage(summary: &Summary) -> Vec<Reading> {
    Vec::from_iter(summary.get(DISCHARGE).map(|discharge| reading(summary, "", discharge.voltage)))
}

pub const QUANTITIES: &[Quantity] = &[
    Quantity { name: "central-density", label: "n (m^{−3}^)", read: central_densities },
    Quantity { name: "mean-voltage", label: "V (V)", read: voltage },
    Quantity { name: "mean-energy", label: "ε (eV)", read: |run| of_swarm(run, "mean_energy_ev") },
    Quantity { name: "drift-velocity", label: "W (m/s)", read: |run| of_swarm(run, "drift_velocity") },
    Quantity {
        name: "avalanche",
        label: "ions for each electron",
        read: |run| of_swarm(run, "ions_per_emitted_electron"),
    },
];
