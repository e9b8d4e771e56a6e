//! The convergence of turbulent fluxes: one run as the case stands, and one with each setting refined.
//!
//! Each change that stands out from the two runs' statistical errors adds to the error in quadrature.

use crate::case_file::Case;
use crate::error::Error;
use crate::study::{self, Attempt, Study};
use report::{Page, Table, uncertain};
use run::summary::{Mean, Summary};
use serde_json::{Map, Value, json};

/// Each refinement's name and keys.
fn refinements(settings: &Value) -> Vec<(&'static str, Vec<(&'static str, Value)>)> {
    let value = |key: &str| settings[key].as_f64().unwrap_or(1.0);
    let more = |key: &'static str| (key, json!((1.5 * value(key)).ceil() as u64));
    let half = |key: &'static str| (key, json!(0.5 * value(key)));
    let harmonics = |factor: f64| ("kx_modes", json!(2 * (factor * 0.5 * (value("kx_modes") - 1.0)).ceil() as u64 + 1));
    vec![
        ("parallel_points", vec![more("parallel_points")]),
        ("velocity_points", vec![more("velocity_points")]),
        ("magnetic_moment_points", vec![more("magnetic_moment_points")]),
        ("largest kx", vec![harmonics(1.5)]),
        ("largest ky", vec![more("ky_modes")]),
        ("radial box", vec![half("kx_min"), harmonics(2.0)]),
        // Twist and shift may then widen the box radially too.
        ("binormal box", vec![half("ky_min"), ("ky_modes", json!(2 * value("ky_modes") as u64 - 1))]),
        ("hyperdiffusion", vec![half("hyperdiffusion")]),
        ("dissipation", vec![half("parallel_dissipation"), half("velocity_dissipation")]),
    ]
}

/// Summed over the species.
fn heat_flux(summary: &Summary) -> Mean {
    let sum = |part: fn(&Mean) -> f64| summary.fluxes.values().map(|flux| part(&flux.total.heat)).sum();
    Mean { mean: sum(|flux| flux.mean), error: sum(|flux| flux.error) }
}

/// The part of a change that the two statistical errors do not explain.
fn excess(base: &Mean, other: &Mean) -> f64 {
    ((other.mean - base.mean).powi(2) - base.error.powi(2) - other.error.powi(2)).max(0.0).sqrt()
}

pub fn refine(
    study: &Study,
    case: &Case,
    tolerance: f64,
    summary: &mut Value,
    page: &mut Page,
) -> Result<Vec<Error>, Error> {
    let settings = &case.to_json()["flux_tube"];
    let (trials, mut grid) = ([vec![("as given", Vec::new())], refinements(settings)].concat(), Map::new());
    grid.extend(trials.iter().flat_map(|(_, keys)| keys).map(|(key, _)| (key.to_string(), settings[key].clone())));
    let attempts = study.share(trials.len(), |index, worker| {
        // Defaults follow from one another, so all are held at the base run's values.
        let mut own = grid.clone();
        own.extend(trials[index].1.iter().map(|(key, value)| (key.to_string(), value.clone())));
        let keys: Vec<String> = own.iter().map(|(key, value)| format!("flux_tube.{key}={value}")).collect();
        let attempt = worker.run(case, &keys);
        attempt.result.iter().for_each(|_| worker.inform(format!("done with {}", trials[index].0)));
        attempt
    });
    let (results, mut warnings) = Attempt::unzip(attempts);
    warnings.iter_mut().for_each(|own| own.retain(|warning| !page.warnings.contains(warning)));
    page.warnings
        .extend(study::gathered(&warnings, "in every run", |index| format!("in the run \"{}\"", trials[index].0)));
    let mut answer = results[0].clone()?;
    let (base, mut rows, mut changes) = (heat_flux(&answer), Vec::new(), Map::new());
    let saturated = |run: &Summary| run.averaging.is_some_and(|window| window.saturated);
    let mut sound = results.iter().all(|run| run.as_ref().is_ok_and(saturated));
    for ((name, keys), run) in trials.iter().zip(&results).filter_map(|(trial, run)| Some((trial, run.as_ref().ok()?)))
    {
        let own = heat_flux(run);
        let matters =
            (own.mean - base.mean).abs() > (tolerance * base.mean.abs()).max(2.0 * own.error.hypot(base.error));
        rows.push(vec![
            name.to_string(),
            uncertain(own.mean, Some(own.error)),
            if matters { "yes" } else { "no" }.into(),
        ]);
        changes.insert(name.to_string(), json!({ "heat_flux": own, "matters": matters }));
        sound &= !matters;
        page.warnings.extend(matters.then(|| {
            let keys: Vec<String> = keys.iter().map(|(key, value)| format!("`flux_tube.{key}` = {value}")).collect();
            format!("the flux depends on the {name}: converge again with {}", keys.join(" and "))
        }));
    }
    for (name, fluxes) in &mut answer.fluxes {
        let others = || results[1..].iter().flatten().filter_map(|run| run.fluxes.get(name));
        let widened = |own: &Mean, pick: &dyn Fn(&run::summary::Fluxes<Mean>) -> Option<Mean>| Mean {
            error: others().filter_map(pick).fold(own.error, |error, other| error.hypot(excess(own, &other))),
            ..*own
        };
        *fluxes = run::summary::Fluxes {
            total: run::summary::Channels::from_fn(|channel| {
                widened(fluxes.total.get(channel), &|other| Some(*other.total.get(channel)))
            }),
            power_megawatts: fluxes.power_megawatts.map(|own| widened(&own, &|other| other.power_megawatts)),
            ..Default::default()
        };
    }
    page.introduction = "The fluxes, with statistical and discretisation errors together.".into();
    page.tables = report::tables(&answer);
    page.tables.push(Table::new(&["refined alone", "total heat flux", "matters"], rows));
    (summary["fluxes"], summary["changes"]) = (json!(answer.fluxes), changes.into());
    if sound {
        summary["adequate_grid"] = grid.into();
    }
    Ok(results.into_iter().filter_map(Result::err).collect())
}
