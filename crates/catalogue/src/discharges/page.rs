//! The tables and figures of a discharge or a swarm.

use discharge::summary::{AT_WALLS, DISCHARGE, SWARM, swarm_units};
use report::plot::{Curve, Drawn, Lines, Map, plain};
use report::{Data, Figure, Table, number, percent, uncertain};
use run::summary::{Mean, Summary};

const X: &str = "x (mm)";
const PHASE: &str = "t / T";
const TIME: &str = "t (µs)";

/// A value and its error under one power of ten.
fn mean(Mean { mean, error }: Mean) -> String {
    let size = mean.abs().max(error);
    match size.log10().floor() {
        _ if error <= 1e-6 * size => number(mean),
        -2.0..5.0 => uncertain(mean, Some(error)),
        power => format!("({})e{power}", uncertain(mean / 10f64.powf(power), Some(error / 10f64.powf(power)))),
    }
}

pub fn tables(summary: &Summary) -> Vec<Table> {
    let swarm = summary.get(SWARM).into_iter().flatten().map(|(name, value)| {
        vec![name.trim_end_matches("_ev").replace('_', " "), mean(value), swarm_units(&name).into()]
    });
    let mut tables = vec![Table::new(&["quantity", "value", "units"], swarm)];
    if let Some((discharge, window)) = summary.get(DISCHARGE).zip(summary.averaging) {
        let at_walls = summary.get(AT_WALLS).unwrap_or_default();
        // A cycle's mean voltage is often zero but for rounding.
        let voltage = Some(discharge.voltage).filter(|voltage| voltage.mean.abs() > 1e-5).unwrap_or_default();
        let circuit = [voltage, discharge.current_density, discharge.power.input].map(mean);
        let steady = if window.saturated { "yes" } else { "no" };
        let verdict = [format!("{} to {}", number(1e6 * window.start), number(1e6 * window.end)), steady.into()];
        tables.push(Table::new(
            &["voltage (V)", "current (A/m²)", "power (W/m²)", "averaged over t (µs)", "steady"],
            [[&circuit[..], &verdict].concat()],
        ));
        let species = discharge.species.iter().map(|(name, own)| {
            vec![
                name.clone(),
                mean(own.central_density),
                number(own.mean_energy_ev),
                number(own.power),
                percent(own.imbalance),
                own.particles.to_string(),
            ]
        });
        tables.push(Table::new(
            &["species", "central density (1/m³)", "energy (eV)", "power (W/m²)", "balances to", "particles"],
            species,
        ));
        let walls = at_walls.iter().flat_map(|(wall, own)| {
            let each = own.flux.iter().zip(own.mean_energy_ev.values());
            each.map(|((name, &flux), &energy)| {
                vec![wall.clone(), name.clone(), mean(flux), mean(energy), number(1e3 * own.sheath_width)]
            })
        });
        tables.push(Table::new(&["wall", "species", "flux (1/m²s)", "energy (eV)", "sheath (mm)"], walls));
        let power = discharge.power;
        let balance = vec![
            number(power.walls),
            number(power.collisions),
            percent(power.residual),
            percent(discharge.current_spread),
        ];
        tables.push(Table::new(
            &["to walls (W/m²)", "to collisions (W/m²)", "power closes to", "current is uniform to"],
            (!at_walls.is_empty()).then_some(balance),
        ));
        tables.push(Table::of_numbers(
            "resolution and stability",
            discharge.resolution.iter().chain(&discharge.stability),
        ));
    }
    tables
}

fn scaled(data: &Data, name: &str, factor: f64) -> Option<Vec<f64>> {
    Some(data.values(name)?.iter().map(|value| factor * value).collect())
}

fn species(data: &Data) -> Vec<String> {
    data.summary.get(DISCHARGE).iter().flat_map(|discharge| discharge.species.keys()).map(|name| plain(name)).collect()
}

/// The power of a thousand that brings values to ordinary numbers, and the label that says so.
fn magnitude(values: &[f64], [symbol, units]: [&str; 2]) -> (f64, String) {
    let power = values.iter().fold(0.0, |most: f64, value| most.max(value.abs())).log10().floor();
    if power >= 4.0 {
        (10f64.powf(-power), format!("{symbol} (10^{{{power}}}^ {units})"))
    } else {
        (1.0, format!("{symbol} ({units})"))
    }
}

/// A curve for each row of a variable, named by species if there are several.
fn against(data: &Data, (x, across): (Vec<f64>, &str), name: &str, label: [&str; 2]) -> Option<Drawn<String>> {
    let variable = data.records.variables.get(name)?;
    let ((factor, label), names) =
        (magnitude(&variable.values, label), if variable.axes.len() > 1 { species(data) } else { vec![String::new()] });
    let curves =
        variable.rows().zip(names).map(|(row, name)| Curve::new(name, &x, row.iter().map(|value| factor * value)));
    Some(Lines { labels: [across, &label], curves: curves.collect(), ..Lines::default() }.svg())
}

fn profile(data: &Data, name: &str, label: [&str; 2]) -> Option<Drawn<String>> {
    against(data, (scaled(data, "x", 1e3)?, X), name, label)
}

fn history(data: &Data, name: &str, label: [&str; 2]) -> Option<Drawn<String>> {
    against(data, (scaled(data, "time", 1e6)?, TIME), name, label)
}

fn cycle(data: &Data, name: &str, label: [&str; 2]) -> Option<Drawn<String>> {
    against(data, (scaled(data, "phase", 1.0)?, PHASE), name, label)
}

/// Of the electrons, if the variable is by species.
fn map(data: &Data, name: &str, label: [&str; 2]) -> Option<Drawn<String>> {
    let (phase, x) = (data.values("phase")?, scaled(data, "x", 1e3)?);
    let values = data.values(name)?.get(..phase.len() * x.len())?;
    let (factor, label) = magnitude(values, label);
    let values: Vec<f64> = values.iter().map(|value| factor * value).collect();
    Some(Map { labels: [PHASE, X, &label], x: phase, y: &x, values: &values, to_scale: false }.svg())
}

/// Up to the last bin that matters.
fn impacts(data: &Data, axis: &str, labels: [&str; 2]) -> Option<Drawn<String>> {
    let (x, variable) = (data.values(axis)?, data.records.variables.get(&format!("{axis}_distribution"))?);
    let peak = variable.values.iter().copied().fold(0.0, f64::max);
    let last = variable.rows().filter_map(|row| row.iter().rposition(|&value| value > 1e-3 * peak)).max()?;
    let walls = data.summary.get(AT_WALLS).unwrap_or_default();
    let names = species(data)
        .into_iter()
        .skip(1)
        .flat_map(|ion| walls.keys().map(move |wall| format!("{ion}, {}", plain(wall))));
    let rows = variable.rows().zip(names).filter(|(row, _)| row.iter().any(|&value| value > 0.0));
    let curves = rows.map(|(row, name)| Curve::new(name, x, row.iter().copied().take(last + 3))).collect();
    Some(Lines { labels, curves, ..Lines::default() }.svg())
}

pub const FIGURES: &[Figure] = &[
    Figure { name: "density", caption: "Mean densities.", draw: |data| profile(data, "density", ["n", "m^{−3}^"]) },
    Figure {
        name: "mean-potential",
        caption: "The mean potential.",
        draw: |data| profile(data, "potential", ["φ", "V"]),
    },
    Figure {
        name: "ionisation",
        caption: "The mean rate of ionisation.",
        draw: |data| profile(data, "ionisation", ["S", "m^{−3}^ s^{−1}^"]),
    },
    Figure {
        name: "power-density",
        caption: "The power that each species takes from the field.",
        draw: |data| profile(data, "power_density", ["J·E", "W m^{−3}^"]),
    },
    Figure {
        name: "current-density",
        caption: "Mean conduction currents. In a steady state their sum is uniform.",
        draw: |data| profile(data, "current_density", ["J", "A m^{−2}^"]),
    },
    Figure {
        name: "mean-energy",
        caption: "Mean kinetic energies.",
        draw: |data| profile(data, "mean_energy", ["ε", "eV"]),
    },
    Figure {
        name: "electron-energy",
        caption: "The electrons' energy probability function, in the central tenth of any gap. A Maxwellian is a straight line.",
        draw: |data| {
            let (x, values) = (data.values("electron_energy")?, data.values("electron_energy_function")?);
            let floor = 1e-7 * values.iter().copied().fold(0.0, f64::max);
            let curves = vec![Curve::new("", x, values[..=values.iter().rposition(|&value| value > floor)?].to_vec())];
            Some(
                Lines {
                    labels: ["ε (eV)", "f (eV^{−3/2}^)"], curves, logarithmic: [false, true], ..Lines::default()
                }
                .svg(),
            )
        },
    },
    Figure {
        name: "ion-energy",
        caption: "The energies at which ions meet the walls.",
        draw: |data| impacts(data, "ion_energy", ["ε (eV)", "F (eV^{−1}^)"]),
    },
    Figure {
        name: "ion-angle",
        caption: "Their angles from the normal.",
        draw: |data| impacts(data, "ion_angle", ["θ (degrees)", "F (degree^{−1}^)"]),
    },
    Figure {
        name: "electron-density-map",
        caption: "The electron density through a cycle.",
        draw: |data| map(data, "density_by_phase", ["n_{e}_", "m^{−3}^"]),
    },
    Figure {
        name: "field-map",
        caption: "The field through a cycle.",
        draw: |data| map(data, "field_by_phase", ["E", "V/m"]),
    },
    Figure {
        name: "electron-power-map",
        caption: "The power that electrons take through a cycle.",
        draw: |data| map(data, "power_density_by_phase", ["J·E", "W m^{−3}^"]),
    },
    Figure {
        name: "ionisation-map",
        caption: "Ionisation through a cycle.",
        draw: |data| map(data, "ionisation_by_phase", ["S", "m^{−3}^ s^{−1}^"]),
    },
    Figure {
        name: "voltage-cycle",
        caption: "The driven electrode's voltage through a cycle.",
        draw: |data| cycle(data, "voltage_by_phase", ["V", "V"]),
    },
    Figure {
        name: "current-cycle",
        caption: "The circuit's current through a cycle.",
        draw: |data| cycle(data, "circuit_current_density_by_phase", ["J", "A m^{−2}^"]),
    },
    Figure {
        name: "number",
        caption: "Each species' particles on a unit of area, from the start.",
        draw: |data| history(data, "number", ["N", "m^{−2}^"]),
    },
    Figure {
        name: "voltage",
        caption: "The driven electrode's voltage, over whole cycles.",
        draw: |data| {
            // An alternating source with no bias leaves only rounding.
            data.values("voltage")?.iter().find(|volts| volts.abs() > 1e-3)?;
            history(data, "voltage", ["V", "V"])
        },
    },
    Figure {
        name: "current",
        caption: "The circuit's current, over whole cycles.",
        draw: |data| history(data, "circuit_current_density", ["J", "A m^{−2}^"]),
    },
    Figure {
        name: "trajectories",
        caption: "The paths of the first attached trajectories. A particle that is lost gives way to another.",
        draw: |data| {
            let of_tracers = |name: &&String| {
                name.strip_suffix("position").is_some_and(|stem| data.values(&format!("{stem}particle")).is_some())
            };
            let variable = &data.records.variables[data.records.variables.keys().find(of_tracers)?];
            let (time, positions) = (scaled(data, &variable.axes.first()?.0, 1e6)?, &variable.values);
            let count = positions.len() / time.len();
            let path = |tracer: usize| {
                let points = time.iter().zip(positions.iter().skip(tracer).step_by(count)).take(20_000);
                Curve {
                    points: points.map(|(&t, &x)| (if x.is_nan() { x } else { t }, 1e3 * x)).collect(),
                    ..Curve::default()
                }
            };
            Some(Lines { labels: [TIME, X], curves: (0..count).map(path).collect(), ..Lines::default() }.svg())
        },
    },
];
