//! What a linear run says of each mode: its figures, its status, and why if that is not an answer.

use super::check::{self, Finding};
use super::context::Context;
use super::label;
use super::measurement::Measurement;
use super::mode::Mode;
use super::progress::Stage;
use super::refinement::ORDER_DOUBT;
use super::solve::TIME_SHARE;
use super::structure::Details;
use crate::keys::Method;
use crate::operator::by_field;
use crate::setup::{Doubt, Size, Target};
use case::rounded;
use run::summary::{self, Fluxes, ModeStatus};
use serde::{Deserialize, Serialize};

/// A tube that cannot be lengthened gets a warning if its ends hold this part of the peak |φ|.
const OPEN_EDGE: f64 = 0.1;

/// The best answer so far for one mode of one wavenumber.
#[derive(Deserialize, Serialize)]
pub struct Answer {
    pub mode: summary::Mode,
    pub details: Details,
    pub unknowns: u64,
    pub steps: u64,
    pub warnings: Vec<String>,
}

fn list<'a>(doubts: impl IntoIterator<Item = &'a Doubt>) -> String {
    let (mut keys, mut fixed) = (Vec::new(), false);
    for doubt in doubts {
        keys.push(format!("`{}`", doubt.key));
        fixed |= doubt.fixed.is_some();
    }
    keys.join(", ") + if fixed { " (`flux_tube.refine` lists the sizes that are refined)" } else { "" }
}

fn figures(measurement: &Measurement) -> String {
    let stable = measurement.status == ModeStatus::Stable && !measurement.measures_a_wave();
    let parts =
        [("γ", measurement.growth_rate), ("ω", measurement.frequency), ("residual", measurement.zonal_residual)];
    let parts = parts.into_iter().filter_map(|(name, value)| Some(format!("{name} = {:.4}", value?)));
    if stable { "no growth".into() } else { parts.collect::<Vec<_>>().join(", ") }
}

/// Why the check does not let a mode stand. One that was not checked at all gets a warning for the whole run.
fn objection(finding: &Finding, doubts: &[Doubt]) -> Option<String> {
    match finding {
        Finding::Sound | Finding::Unchecked | Finding::Compared { agrees: true, .. } => None,
        Finding::Sensitive(key, [before, after]) => {
            let others: Vec<&Doubt> = doubts.iter().filter(|doubt| doubt.key != *key).collect();
            let rest = if others.is_empty() { String::new() } else { format!(". Also in doubt: {}", list(others)) };
            let (before, after) = (figures(before), figures(after));
            Some(format!("a larger `{key}` turns {before} into {after} on the coarsest grid; raise or remove it{rest}"))
        }
        Finding::Compared { standard: [measurement, _], .. } => {
            Some(format!("the solver's own numerics give {}; change or remove {}", figures(measurement), list(doubts)))
        }
        Finding::Unconfirmed => Some(format!(
            "the solver's own numerics did not converge, or did not fit, and so could not confirm {}",
            list(doubts)
        )),
    }
}

/// The warning for modes of this wavenumber that were not checked.
fn unchecked(context: &Context, target: &Target) -> String {
    if context.settings.frozen_grids.is_some() {
        return "modes are unconverged where the first run did not show their frozen grid to be within the tolerance"
            .into();
    }
    let keys = list(&context.doubts(target));
    format!(
        "modes are unconverged, as nothing has measured the error from {keys}. That is usual in a quick look, with \
         `flux_tube.refine = []`, which turns `flux_tube.convergence_check` off"
    )
}

/// Why the grids that were tried do not give an answer.
fn shortfall(measurement: &Measurement, method: Method, resolved: bool) -> Option<&'static str> {
    match (measurement.status, method) {
        (_, Method::InitialValue) if measurement.unresolved => Some(
            "what grows fastest is not resolved along the field, and time steps cannot look beneath it; raise \
             `flux_tube.parallel_points` or `flux_tube.parallel_dissipation`, or allow the eigenvalue method",
        ),
        _ if measurement.unresolved => Some(
            "all that grows is not resolved along the field, and is probably an artefact of the grid; raise \
             `flux_tube.parallel_points` or `flux_tube.parallel_dissipation` to see",
        ),
        (ModeStatus::Unconverged, Method::InitialValue) => Some("it had not settled by `time.end`; set a later one"),
        (ModeStatus::Unconverged, _) => Some("its residual stayed large; try `flux_tube.method = \"initial-value\"`"),
        _ if !resolved => {
            Some("it still changed on the finest grid that was tried; lower `flux_tube.tolerance` to allow finer ones")
        }
        _ => None,
    }
}

/// Remarks on a mode that do not change its status.
fn remarks(context: &Context, mode: &Mode, measurement: &Measurement, rank: usize) -> Vec<String> {
    let (record, mut remarks) = (&mode.record, Vec::new());
    if context.common.line.samples().is_some() && measurement.reaches_ends(OPEN_EDGE) {
        remarks.push("reaches the ends of the geometry's arrays; try longer ones".into());
    }
    let fastest = record.trials.iter().flat_map(|trial| &trial.unresolved).map(|mode| mode.rate.re).reduce(f64::max);
    if let Some(rate) =
        fastest.filter(|&rate| rank == 0 && Some(rate) > measurement.growth_rate && !measurement.unresolved)
    {
        let rate = rounded(rate);
        remarks.push(format!(
            "lies beneath one that grows at {rate} but is not resolved along the field, and is left out"
        ));
    }
    if record.beneath && rank == 0 {
        remarks.push(
            "was sought by eigenvalues, since time steps found only a mode that the grid does not resolve".into(),
        );
    }
    remarks
}

/// `rank` counts from zero.
pub fn answer(context: &Context, mode: &Mode, rank: usize) -> Answer {
    let (target, record, settings) = (&mode.target, &mode.record, &context.settings);
    let estimate = context.convergence(target, record).estimate.filter(|_| !record.failed);
    let (resolution, measurement, details) = match (&estimate, &mode.solve) {
        (Some(best), _) => (
            record.trials[best.trial].resolution,
            best.measurements[rank].clone(),
            record.details[best.trial][rank].clone(),
        ),
        (None, Some(solve)) if !record.failed => {
            let (mut trial, mut details) = solve.conclude();
            (trial.resolution, trial.measurements.remove(0), details.remove(0))
        }
        _ => (settings.first_resolution(&context.common, target), Default::default(), Details::default()),
    };
    let resolved = estimate.as_ref().is_some_and(|best| best.holds(rank, settings.tolerance));
    let review = estimate.as_ref().map(|best| check::review(context, target, record, best));
    let finding = review.map_or(Finding::Sound, |mut review| review.findings.swap_remove(rank));
    let (objection, is_unchecked) =
        (objection(&finding, &context.doubts(target)), matches!(finding, Finding::Unchecked));

    // Two grids may agree by chance more closely than either has converged in time.
    let least = TIME_SHARE * settings.tolerance;
    let error = |value: fn(&Measurement) -> Option<f64>| {
        let measured = |measurement: &Measurement| {
            value(measurement).filter(|_| measurement.status != ModeStatus::Stable || measurement.measures_a_wave())
        };
        let (best, own) = (estimate.as_ref()?, measured(&measurement)?);
        let extrapolation = ORDER_DOUBT * (own - value(&record.trials[best.trial].measurements[rank])?).abs();
        let refinement = best.earlier.get(rank).and_then(value).map(|coarse| (own - coarse).abs().max(extrapolation));
        let change = |[first, second]: &[Measurement; 2]| Some((value(first)? - value(second)?).abs());
        let keys = match &finding {
            Finding::Sensitive(_, probe) => change(probe),
            Finding::Compared { standard, .. } => {
                value(&standard[0]).map(|other| (own - other).abs() + change(standard).unwrap_or(0.0))
            }
            _ => None,
        };
        Some(refinement.into_iter().chain(keys).reduce(f64::max)?.max(least * own.abs()))
    };
    let bound = match &finding {
        _ if !resolved || objection.is_some() || measurement.status != ModeStatus::Stable => None,
        _ if target.cannot_grow(&context.common) => Some(0.0),
        Finding::Compared { standard, .. } => measurement.bound.into_iter().chain(standard[0].bound).reduce(f64::max),
        _ => measurement.bound,
    };

    let which = if settings.eigenmodes > 1 { format!("mode {}", rank + 1) } else { "the mode".into() };
    let order_doubt = estimate.as_ref().and_then(|best| best.order_doubts.get(rank));
    let extrapolation = order_doubt.filter(|&&doubt| doubt > settings.tolerance).map(|doubt| {
        format!(
            "the edge of the trapped electrons leaves it known to {:.1}%, which is in its error bar; a larger \
             `flux_tube.tolerance` accepts that",
            100.0 * doubt
        )
    });
    let why =
        shortfall(&measurement, context.method(record), resolved).map(String::from).or(objection).or(extrapolation);
    let status = if why.is_none() && !is_unchecked { measurement.status } else { ModeStatus::Unconverged };
    let said =
        why.map(|why| format!("is unconverged: {why}")).into_iter().chain(remarks(context, mode, &measurement, rank));
    let warnings = said.map(|words| format!("{which} with {} {words}", target.label()));
    let warnings = warnings.chain(is_unchecked.then(|| unchecked(context, target))).filter(|_| mode.done).collect();

    let species = &context.common.plasma.kinetic;
    let sizes = [
        ("poloidal_turns", resolution.poloidal_turns),
        ("parallel_points", resolution.parallel_points),
        ("velocity_points", resolution.velocity_points),
        ("magnetic_moment_points", resolution.magnetic_moment_points),
    ];
    let weights = details.weights.iter().map(|fields| Fluxes {
        total: fields[0].map(|channel, _| fields.iter().map(|field| field.value(channel)).sum()),
        by_field: by_field(fields.len(), |field| fields[field]),
        ..Fluxes::default()
    });
    let running = mode.solve.as_ref().filter(|_| !mode.done && record.stage == Stage::Answer);
    let mut answer = Answer {
        mode: summary::Mode {
            ky: target.ky,
            kx: target.kx,
            parallel: target.parallel,
            toroidal: target.toroidal,
            growth_rate: measurement.growth_rate,
            frequency: measurement.frequency,
            growth_rate_bound: bound,
            status,
            unchecked: is_unchecked,
            rank: rank + 1,
            growth_rate_error: error(|measurement| measurement.growth_rate),
            frequency_error: error(|measurement| measurement.frequency),
            zonal_residual: measurement.zonal_residual,
            weights: species.iter().map(|species| species.name.clone()).zip(weights).collect(),
            mean_square_wavenumber: details.mean_square_wavenumber,
            residual: measurement.residual,
            resolution: sizes.iter().map(|&(key, size)| (key.into(), size)).collect(),
            ..Default::default()
        },
        details,
        unknowns: Size::of_mode(&context.common, target, resolution).unknowns() as u64 * u64::from(rank == 0),
        steps: record.steps.iter().sum::<u64>() + running.map_or(0, |solve| solve.state.clock.steps),
        warnings,
    };
    if measurement.status != ModeStatus::Stable && !target.zonal() {
        label::name(&context.common, &mut answer.mode, answer.details.shape.as_ref());
    }
    answer
}
