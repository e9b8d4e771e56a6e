//! Whether the error bars of global modes hold their errors.

use super::global_models::{MILLER, SMALL, SPLINES, circular_plasmas};
use super::{Benchmark, Check, Runner};
use catalogue::Case;
use run::Error;
use run::summary::{Mode, Summary};

/// The keys for twice the cells along each axis of a run's last grid, half its step and four times its markers.
fn doubled(case: &Case, summary: &Summary, mode: &Mode) -> Vec<String> {
    let table = summary.solver.replace('-', "_");
    // A single point stands for an axis that the problem does not have.
    let sizes = mode.resolution.iter().filter(|(_, size)| **size > 1);
    let sizes = sizes.map(|(key, size)| format!("{table}.{key}={}", size * if key == "markers" { 4 } else { 2 }));
    // Sizes that are given would otherwise span the whole torus.
    let resolved = case.to_json();
    let wedges = ["wedges", "poloidal_wedges"].map(|key| Some(format!("{table}.{key}={}", resolved[&table].get(key)?)));
    let step = summary.time.unwrap_or(f64::NAN) / summary.performance.steps as f64;
    sizes
        .chain(wedges.into_iter().flatten())
        .chain([format!("time.step={}", 0.501 * step), format!("{table}.convergence_check=false")])
        .collect()
}

/// How far the growth rate and the frequency move at twice the resolution, in the error bars of the default run.
fn moved(runner: &Runner, label: &str, example: &str, keys: &[&str]) -> Result<(Mode, [Option<f64>; 2]), Error> {
    let summary = runner.run(label, example, keys)?;
    let own = summary.modes.first().cloned().unwrap_or_default();
    let keys = Vec::from_iter(keys.iter().map(|&key| key.into()).chain(doubled(
        &Case::example(example, keys)?,
        &summary,
        &own,
    )));
    let finer = runner.run(&format!("{label}-doubled"), example, &keys)?.modes.into_iter().next().unwrap_or_default();
    let apart = |own: Option<f64>, finer: Option<f64>, error: Option<f64>| Some((own? - finer?).abs() / error?);
    let moves = [
        apart(own.growth_rate, finer.growth_rate, own.growth_rate_error),
        apart(own.frequency, finer.frequency, own.frequency_error),
    ];
    Ok((own, moves))
}

pub const ERROR_BARS: Benchmark = Benchmark {
    name: "global-error-bars",
    source: "each of ten default runs at twice its resolution",
    long: true,
    checks: |runner| {
        let driven = |keys: &[&'static str]| [keys, SMALL, &["species.ion.temperature_gradient=12"]].concat();
        let [cyclone, _, hot, _, tight] = circular_plasmas().map(|(name, keys)| (name, "global-cyclone", keys));
        // The quickest come first.
        let cases = [
            ("pinch", "screw-pinch", vec![]),
            ("twisted-pinch", "screw-pinch", vec!["geometry.rotational_transform=0.8", "modes.toroidal=-11"]),
            (
                "flat",
                "gtc-cyclone",
                vec!["physics.rho_star=0.006", "modes.toroidal=7", "species.ion.temperature_gradient=10"],
            ),
            hot,
            (
                "reversed-shear",
                "global-cyclone",
                driven(&["modes.toroidal=8", "geometry.safety_factor=[1.7, 0, -1.2]"]),
            ),
            tight,
            cyclone,
            ("pinch-markers", "screw-pinch", vec!["solver=global-pic", SPLINES]),
            ("Miller", "global-cyclone", driven(&[MILLER, "modes.toroidal=12"])),
            ("long-wave", "global-cyclone", driven(&["modes.toroidal=5"])),
        ];
        let (mut list, mut held) = (Vec::new(), 0.0);
        for (name, example, keys) in cases {
            let (mode, moves) = moved(runner, &format!("errors-{name}"), example, &keys)?;
            let error = mode.growth_rate_error.zip(mode.growth_rate).map(|(error, rate)| error / rate);
            list.push(Check::reported(format!("{name}: relative error bar of the growth rate"), error));
            for (what, moved) in ["growth rate", "frequency"].into_iter().zip(moves) {
                list.push(Check::reported(format!("{name}: error bars by which the {what} moves"), moved));
            }
            held += f64::from(moves.iter().all(|moved| moved.is_some_and(|bars| bars <= 2.0)));
        }
        list.push(Check::between("cases in which both move by at most two", Some(held), None, [9.0, 10.0]));
        Ok(list)
    },
};
