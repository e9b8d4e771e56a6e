//! The summary and the labelled arrays of a linear run.

use super::answer::{Answer, answer};
use super::context::Context;
use super::mode::Mode;
use super::structure::Details;
use crate::operator::FIELDS;
use crate::step::Phases;
use indexmap::IndexSet;
use run::Outcome;
use run::records::Records;
use run::summary::{self, Channels, Summary};

const RATE: &str = "v_ref/L_ref";

/// One line that says what was picked for a finished mode.
pub fn describe(context: &Context, mode: &Mode) -> String {
    let answer = answer(context, mode, 0).mode;
    let [turns, z, velocity, moment] = [0, 1, 2, 3].map(|axis| answer.resolution[axis]);
    let [along, across] = context.common.scheme().velocity_names();
    format!(
        "{}: {} on {turns} turn(s) of {z} points × {velocity} {along} × {moment} {across}, after {} grid(s)",
        mode.target.label(),
        answer.status.name(),
        mode.record.trials.len()
    )
}

pub fn outcome(context: &Context, answers: &[Answer], phases: Phases) -> Outcome {
    let modes: Vec<summary::Mode> = answers.iter().map(|answer| answer.mode.clone()).collect();
    let warnings: IndexSet<String> = answers.iter().flat_map(|answer| answer.warnings.clone()).collect();
    let summary = Summary {
        field_energy: Some(answers.iter().map(|answer| answer.details.field_energy).sum()),
        shearing_rate: Some((context.common.line.flux_gradient() * context.common.physics.rotation_gradient).abs())
            .filter(|&rate| rate > 0.0 && context.common.physics.flow_shear == 0.0),
        modes,
        warnings: warnings.into_iter().collect(),
        ..phases.summary(
            answers.iter().map(|answer| answer.steps).max().unwrap_or(0),
            answers.iter().map(|answer| answer.unknowns).sum(),
            &context.all,
        )
    };
    Outcome { summary, records: records(context, answers) }
}

fn records(context: &Context, answers: &[Answer]) -> Records {
    let mut records = Records::default();
    let first = &answers[0].mode;
    let spectrum = answers
        .iter()
        .all(|answer| (answer.mode.kx, answer.mode.parallel, answer.mode.rank) == (first.kx, first.parallel, 1));
    let axis = (if spectrum { "ky" } else { "mode" }, answers.len());
    let mut scalar = |name: &str, units: &str, long_name: &str, value: &dyn Fn(&summary::Mode) -> Option<f64>| {
        if name == "growth_rate" || name == "frequency" || answers.iter().any(|answer| value(&answer.mode).is_some()) {
            records.add(
                name,
                &[axis],
                units,
                long_name,
                answers.iter().map(|answer| value(&answer.mode).unwrap_or(f64::NAN)),
            );
        }
    };
    scalar("ky", "1/rho_ref", "binormal wavenumber", &|mode| Some(mode.ky));
    scalar("kx", "1/rho_ref", "radial wavenumber at theta = 0", &|mode| Some(mode.kx));
    scalar("parallel_wavenumber", "1/L_ref", "parallel wavenumber", &|mode| mode.parallel);
    scalar("rank", "1", "1 for the fastest mode at its wavenumber", &|mode| Some(mode.rank as f64));
    scalar("growth_rate", RATE, "growth rate", &|mode| mode.growth_rate);
    scalar("frequency", RATE, "frequency, positive in the ion diamagnetic direction", &|mode| mode.frequency);
    scalar("growth_rate_error", RATE, "discretisation error of the growth rate", &|mode| mode.growth_rate_error);
    scalar("frequency_error", RATE, "discretisation error of the frequency", &|mode| mode.frequency_error);
    scalar("growth_rate_bound", RATE, "growth rate above which a mode would have been found", &|mode| {
        mode.growth_rate_bound
    });
    scalar("zonal_residual", "1", "zonal potential at late times over its first value", &|mode| mode.zonal_residual);
    scalar("residual", "1", "relative residual of the eigenvector", &|mode| mode.residual);
    scalar("mean_square_wavenumber", "1/rho_ref^2", "mean square perpendicular wavenumber", &|mode| {
        mode.mean_square_wavenumber
    });
    records.add_labels(
        "status",
        axis.0,
        "converged, stable or unconverged",
        answers.iter().map(|answer| answer.mode.status.name().into()),
    );
    if answers.iter().any(|answer| answer.mode.label.is_some()) {
        let labels = answers.iter().map(|answer| answer.mode.label.map_or("", |label| label.name()).into());
        records.add_labels("label", axis.0, "ITG, TEM, ETG, KBM, MTM or unknown; empty if nothing grows", labels);
    }

    let species = &context.common.plasma.kinetic;
    records.add_labels("species", "species", "kinetic species", species.iter().map(|species| species.name.clone()));
    let channels = Channels { toroidal_momentum: context.common.line.torus(0.0).map(drop), ..Channels::default() };
    for (channel, name) in channels.names() {
        let weight = |answer: &Answer, n: usize| {
            answer.mode.weights.get_index(n).map_or(f64::NAN, |(_, w)| w.total.value(channel))
        };
        let values = answers.iter().flat_map(|answer| (0..species.len()).map(move |n| weight(answer, n)));
        let long_name = format!("quasilinear {} flux per mean square potential", name.replace('_', " "));
        records.add(
            &format!("{name}_flux_weight"),
            &[axis, ("species", species.len())],
            "gyro-Bohm",
            &long_name,
            values,
        );
    }

    // Each mode has its own grid and duration, so these rows are padded with NaN.
    let mut ragged = |name: &str,
                      inner: &str,
                      len: &dyn Fn(&Details) -> usize,
                      units: &str,
                      long_name: &str,
                      value: &dyn Fn(&Details, usize) -> Option<f64>| {
        let longest = answers.iter().map(|answer| len(&answer.details)).max().unwrap_or(0);
        let values: Vec<f64> = answers
            .iter()
            .flat_map(|answer| (0..longest).map(|n| value(&answer.details, n).unwrap_or(f64::NAN)))
            .collect();
        if values.iter().any(|value| !value.is_nan()) {
            records.add(name, &[axis, (inner, longest)], units, long_name, values);
        }
    };
    let (points, samples, audits) =
        (|d: &Details| d.theta.len(), |d: &Details| d.log_amplitude.len(), |d: &Details| d.balance.len());
    ragged("theta", "point", &points, "rad", "ballooning angle", &|d, n| d.theta.get(n).copied());
    ragged(
        "curvature",
        "point",
        &points,
        "1/L_ref",
        "curvature drift along k over ky, positive where it is bad",
        &|d, n| d.curvature.get(n).copied(),
    );
    for (field, name) in ["eigenfunction", FIELDS[1], FIELDS[2]].into_iter().enumerate() {
        let units = ["1", "1/v_ref", "e B_ref/T_ref"][field];
        for (index, part) in ["real", "imaginary"].into_iter().enumerate() {
            let long_name = format!("{part} part of the {} over the potential's peak", FIELDS[field].replace('_', " "));
            ragged(&format!("{name}_{part}"), "point", &points, units, &long_name, &|d, n| {
                d.fields.get(field)?.get(n).map(|value| [value.re, value.im][index])
            });
        }
    }
    ragged("time", "sample", &samples, "L_ref/v_ref", "time", &|d, n| {
        (n < samples(d)).then_some(n as f64 * d.interval)
    });
    ragged(
        "log_amplitude",
        "sample",
        &samples,
        "1",
        "natural logarithm of the potential's root mean square over its first value",
        &|d, n| Some(d.log_amplitude.get(n)? - d.log_amplitude[0]),
    );
    ragged(
        "zonal_response",
        "sample",
        &samples,
        "1",
        "flux-surface average of the potential over its first value",
        &|d, n| d.zonal.get(n).copied(),
    );
    for (column, name, units, long_name) in [
        (0, "balance_time", "L_ref/v_ref", "time of the free-energy balance"),
        (1, "log_free_energy", "1", "natural logarithm of the free energy"),
        (2, "drive_rate", RATE, "power from the gradients over the free energy"),
        (3, "dissipation_rate", RATE, "power dissipated over the free energy"),
    ] {
        ragged(name, "balance_sample", &audits, units, long_name, &|d, n| Some(d.balance.get(n)?[column]));
    }
    records
}
