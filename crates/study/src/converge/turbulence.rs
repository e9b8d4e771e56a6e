//! The convergence of turbulent fluxes: one run as the case stands, and one with each setting refined.
//!
//! Each change that stands out from the two runs' statistical errors adds to the error in quadrature.

use crate::attempt::{Attempt, gathered};
use crate::sharing::Study;
use catalogue::Case;
use indexmap::IndexMap;
use report::{Page, Table, uncertain};
use run::refinement::Trial;
use run::summary::{Fluxes, Mean, Summary};
use run::{Change, Error};
use serde_json::{Map, Value, json};

/// Summed over the species.
fn heat_flux(summary: &Summary) -> Mean {
    let sum = |part: fn(&Mean) -> f64| summary.fluxes.values().map(|flux| part(&flux.total.heat)).sum();
    Mean { mean: sum(|flux| flux.mean), error: sum(|flux| flux.error) }
}

/// Leaves a run only its statistical errors, since this study measures the others.
fn keep_statistical_errors(summary: &mut Summary) {
    for fluxes in summary.fluxes.values_mut() {
        let Some(errors) = fluxes.statistical_error.take() else { continue };
        let part = errors.heat / fluxes.total.heat.error.max(f64::MIN_POSITIVE);
        fluxes.power_megawatts.iter_mut().for_each(|power| power.error *= part);
        fluxes.total = fluxes.total.map(|channel, own| Mean { error: errors.value(channel), ..*own });
    }
}

/// The part of a change that the two statistical errors do not explain.
fn excess(base: &Mean, other: &Mean) -> f64 {
    ((other.mean - base.mean).powi(2) - base.error.powi(2) - other.error.powi(2)).max(0.0).sqrt()
}

/// Fills the page. Returns its fields of the summary, and the errors of the runs that did not finish.
pub fn refine(
    study: &Study,
    case: &Case,
    mut trials: Vec<Trial>,
    tolerance: f64,
    page: &mut Page,
) -> Result<(Value, Vec<Error>), Error> {
    trials.insert(0, Trial { name: "as given", changes: Vec::new() });
    // Defaults follow from one another, so every key that a trial changes is held at the case's value in the others.
    let held = |&Change { key, .. }: &Change| Some((key, Change { key, value: case.keys.value(key)?.clone() }));
    let grid: IndexMap<&str, Change> = trials.iter().flat_map(|trial| &trial.changes).filter_map(held).collect();
    let mut runs = study.share(trials.len(), |index, worker| {
        let mut own = grid.clone();
        own.extend(trials[index].changes.iter().map(|change| (change.key, change.clone())));
        let attempt = worker.run(case, &Vec::from_iter(own.into_values()));
        attempt.result.iter().for_each(|_| worker.inform(format!("done with {}", trials[index].name)));
        attempt
    });
    runs.iter_mut().flat_map(|run| &mut run.result).for_each(keep_statistical_errors);
    runs.iter_mut().for_each(|run| run.warnings.retain(|warning| !page.warnings.contains(warning)));
    page.warnings.extend(gathered(&runs, "in every run", |index| format!("in the run \"{}\"", trials[index].name)));
    let mut answer = runs[0].result.clone()?;
    let (base, mut rows, mut changes) = (heat_flux(&answer), Vec::new(), Map::new());
    let mut sound = runs.iter().all(|run| run.summary().is_some_and(Summary::saturated));
    for (trial, run) in trials.iter().zip(&runs).filter_map(|(trial, run)| Some((trial, run.summary()?))) {
        let (name, own) = (trial.name, heat_flux(run));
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
            let keys: Vec<String> =
                trial.changes.iter().map(|Change { key, value }| format!("`{key}` = {value}")).collect();
            format!("the flux depends on the {name}: converge again with {}", keys.join(" and "))
        }));
    }
    for (name, fluxes) in &mut answer.fluxes {
        let others = || runs[1..].iter().filter_map(Attempt::summary).filter_map(|run| run.fluxes.get(name));
        let widened = |own: &Mean, pick: &dyn Fn(&Fluxes<Mean>) -> Option<Mean>| Mean {
            error: others().filter_map(pick).fold(own.error, |error, other| error.hypot(excess(own, &other))),
            ..*own
        };
        *fluxes = Fluxes {
            total: fluxes.total.map(|channel, own| widened(own, &|other| other.total.get(channel).copied())),
            power_megawatts: fluxes.power_megawatts.map(|own| widened(&own, &|other| other.power_megawatts)),
            ..Default::default()
        };
    }
    answer.power_balance.clear();
    page.introduction = "The fluxes, with statistical and discretisation errors together.".into();
    page.tables = catalogue::layout(&answer).tables(&answer);
    page.tables.push(Table::new(&["refined alone", "total heat flux", "matters"], rows));
    let mut fields = json!({ "tolerance": tolerance, "fluxes": answer.fluxes, "changes": changes });
    if sound {
        fields["adequate_grid"] = grid.values().map(|held| (held.name(), json!(held.value))).collect();
    }
    Ok((fields, runs.iter().filter_map(Attempt::error).cloned().collect()))
}
