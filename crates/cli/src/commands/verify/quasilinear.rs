//! The quasilinear rule against turbulence that it was not fitted to.

use super::{Benchmark, Check, Runner};
use indexmap::IndexMap;
use run::Error;

const RUNS: &str = include_str!("quasilinear.csv");
/// What its plasmas have in common.
const COMMON: [&str; 4] = [
    "geometry={kind='miller'}",
    "species.ion={charge=1, mass=1, density=1}",
    "species.electron={charge=-1, mass=2.724e-4, density=1, temperature=1}",
    "flux_tube.quasilinear=true",
];
/// A plasma is near its threshold below this heat flux, in the ions' gyro-Bohm unit for R₀. The Cyclone case has 30.
const TURBULENT: f64 = 8.0;

/// The relative errors of the rule and of TGLF in one row, and the error that the rule states.
fn misses(runner: &Runner, (index, row): (usize, &IndexMap<String, String>)) -> Result<Option<[f64; 3]>, Error> {
    let number = |name: &str| row[name].parse::<f64>().map_err(Error::failed);
    let unit = number("species.ion.temperature")?.powf(2.5) / number("geometry.major_radius")?.powi(2);
    let heat = number("heat")?;
    if row["use"] != "test" || heat < TURBULENT * unit {
        return Ok(None);
    }
    let own = row.iter().filter(|(key, value)| key.contains('.') && !value.is_empty());
    let keys = COMMON.map(String::from).into_iter().chain(own.map(|(key, value)| format!("{key}={value}")));
    let summary = runner.run(&format!("quasilinear-{index}"), "cyclone-turbulence", &Vec::from_iter(keys))?;
    let estimate = summary.quasilinear.ok_or_else(|| Error::failed("it gave no quasilinear fluxes"))?;
    let total: f64 = estimate.fluxes.values().map(|own| own.heat).sum();
    Ok(Some([total / heat - 1.0, number("tglf")? / heat - 1.0, estimate.relative_error.unwrap_or(f64::NAN)]))
}

pub const RULE: Benchmark = Benchmark {
    name: "quasilinear",
    source: "Gyrant's nonlinear runs of plasmas that were left out of the rule's fit",
    long: false,
    checks: |runner| {
        let mut table = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(RUNS.as_bytes());
        let rows: Vec<IndexMap<String, String>> =
            table.deserialize().collect::<Result<_, _>>().map_err(Error::failed)?;
        let each = rows.iter().enumerate().filter_map(|row| misses(runner, row).transpose());
        let misses: Vec<[f64; 3]> = each.collect::<Result<_, _>>()?;
        let [own, tglf, stated] =
            [0, 1, 2].map(|n| (misses.iter().map(|own| own[n].powi(2)).sum::<f64>() / misses.len() as f64).sqrt());
        Ok(vec![
            Check::reported("turbulent plasmas", Some(misses.len() as f64)),
            Check::below("rms error of the heat flux, within the error that it states", Some(own), stated),
            Check::reported("TGLF's rms error", Some(tglf)),
        ])
    },
};
