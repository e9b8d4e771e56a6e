//! A nonlinear run's summary, budgets and arrays.

use super::audit::{Audit, Enclosed};
use super::sample::{History, LARGEST_TURN, Sample};
use super::steady::{steady_from, storing};
use crate::balance::Amounts;
use crate::model::Model;
use crate::stepper::Stepper;
use crate::summary::{BUDGET, Balances, Budget};
use global::Plasma;
use global::linear::Trial;
use global::transport::{self, ENERGY, Transport};
use numerics::statistics;
use run::Outcome;
use run::records::Records;
use run::summary::Summary;

/// A saturated phase is at least this long, in R₀/v_t.
const SHORTEST_IN_A_PINCH: f64 = 5.0;
const SHORTEST_IN_A_TORUS: f64 = 30.0;

/// The heat that has crossed the reference surface, for a unit of the annulus's volume.
fn heat_carried(plasma: &Plasma, samples: &[&Sample]) -> f64 {
    let between = |pair: &[&Sample]| {
        let (before, after) = (&pair[0].transport, &pair[1].transport);
        0.5 * (before.fluxes[0] + after.fluxes[0]) * (after.time - before.time)
    };
    let torus = &plasma.torus;
    samples.windows(2).map(between).sum::<f64>().abs() * torus.volume_slope(torus.annulus.radius) / torus.volume()
}

fn budget(model: &Model, samples: &[&Sample], steady: Option<bool>) -> Budget {
    let largest = |value: &dyn Fn(&Audit) -> f64| {
        let audits = samples.iter().filter_map(|sample| sample.audit.as_ref());
        audits.map(|audit| value(audit).abs()).fold(f64::MIN_POSITIVE, f64::max)
    };
    let balances = |amounts: fn(&Audit) -> Amounts| {
        let [particles, momentum, energy] =
            [0, 1, 2].map(|which| largest(&|audit| amounts(audit)[which]) / largest(&|audit| audit.terms[which]));
        Some(Balances { particles, momentum, energy })
    };
    let (first, last) = (samples[0], samples[samples.len() - 1]);
    let most = |value: &dyn Fn(&Sample) -> f64| {
        samples.iter().map(|sample| (value(sample) - value(first)).abs()).fold(0.0, f64::max)
    };
    let exchanged = most(&|sample| sample.transport.field_energy)
        .max(most(&|sample| sample.energies[1]))
        .max(most(&|sample| sample.energies[2]))
        .max(most(&|sample| sample.from_electrons))
        // With no source and no turbulence, the exchange that matters is between the inner and the outer part.
        .max(if model.is_neoclassical() && model.sources.is_none() {
            heat_carried(&model.plasma, samples)
        } else {
            0.0
        });
    Budget {
        mass: most(&|sample| sample.mass),
        energy: most(&Sample::total_energy) / exchanged.max(f64::MIN_POSITIVE),
        l2: last.square - first.square,
        entropy: last.entropy - first.entropy,
        momentum: Some(largest(&|audit| audit.momentum[0]) / largest(&|audit| audit.momentum[1])),
        radial: balances(|audit| audit.errors),
        corrected: balances(|audit| audit.corrected),
        steady,
    }
}

fn add_budgets(samples: &[&Sample], records: &mut Records) {
    let time = ("time", samples.len());
    let mut series = |name: &str, units: &str, long_name: &str, value: &dyn Fn(&Sample) -> f64| {
        records.add(name, &[time], units, long_name, samples.iter().map(|sample| value(sample)));
    };
    series("mass_change", "1", "change of the number of ions, over that number", &|sample| sample.mass);
    series("l2_change", "1", "change of the integral of f squared, over the equilibrium's", &|sample| sample.square);
    series("entropy_change", "1", "change of the integral of -f ln f, for each ion", &|sample| sample.entropy);
    series("kinetic_energy", ENERGY, "kinetic energy less the equilibrium's", &|sample| sample.energies[0]);
    series("source_energy", ENERGY, "energy that the sources have given", &|sample| sample.energies[1]);
    series("buffer_energy", ENERGY, "energy that the buffers have taken", &|sample| sample.energies[2]);
    series("energy_error", ENERGY, "change of the total energy, less sources and buffers", &|sample| {
        sample.total_energy() - samples[0].total_energy()
    });
    let radius = ("radius", samples[0].density.len());
    records.add(
        "density_change",
        &[time, radius],
        "1",
        "delta n/n of guiding centres",
        samples.iter().flat_map(|sample| sample.density.iter().copied()),
    );
    let flux = |sample: &Sample, shell: usize| sample.particle_flux.get(shell).copied().unwrap_or(f64::NAN);
    records.add(
        "particle_flux_profile",
        &[time, radius],
        "n_ref v_ref (rho_ref/L_ref)^2",
        "particle flux",
        samples.iter().flat_map(|sample| (0..radius.1).map(move |shell| flux(sample, shell))),
    );
    let mut within = |name: &str, long_name: &str, value: fn(&Enclosed) -> f64| {
        let at = move |sample: &Sample, shell: usize| {
            sample.audit.as_ref().map_or(f64::NAN, |own| value(&own.energies[shell]))
        };
        let values = samples.iter().flat_map(|sample| (0..radius.1).map(move |shell| at(sample, shell)));
        records.add(name, &[time, radius], ENERGY, long_name, values);
    };
    within("stored_energy_within", "energy that the ions and the field within a radius have gained", |own| own.0);
    within("supplied_energy_within", "energy that sources within a radius have given, less the buffers'", |own| own.1);
    within("crossed_energy", "energy that has flowed out through a surface", |own| own.2);
}

pub fn outcome(stepper: &Stepper, history: &History) -> Outcome {
    let (plasma, mut records) = (&stepper.model.plasma, Records::default());
    let samples: Vec<&Sample> = history.samples.iter().chain(&history.closing).collect();
    let states: Vec<&Transport> = samples.iter().map(|sample| &sample.transport).collect();
    let others =
        (0..samples[0].others.len()).map(|species| samples.iter().map(|sample| &sample.others[species]).collect());
    let each: Vec<Vec<&Transport>> = [states.clone()].into_iter().chain(others).collect();
    // An axisymmetric run has no turbulence, and its flux settles instead.
    let level = |state: &&Transport| {
        if stepper.model.grid.planes == 1 { state.fluxes[0].abs() } else { state.turbulent_energy() }
    };
    let shortest = if plasma.torus.is_pinch() { SHORTEST_IN_A_PINCH } else { SHORTEST_IN_A_TORUS };
    let shortest = shortest * plasma.time_unit() / stepper.schedule.interval();
    let start =
        statistics::saturated_from(&states[..history.samples.len()].iter().map(level).collect::<Vec<_>>(), shortest);
    // The geodesic acoustic mode that the start sets off rings on after the heat flux has levelled.
    let damped = if stepper.model.is_neoclassical() { history.samples.len() / 2 } else { 0 };
    let steady = stepper.model.flux_driven.then(|| steady_from(&history.samples, plasma.time_unit()));
    let start = steady.flatten().or(start.map(|start| start.max(damped)));
    let mut summary = Summary {
        solver: crate::NAME.into(),
        sections: run::Sections::of(BUDGET, Some(budget(&stepper.model, &samples, steady.map(|from| from.is_some())))),
        performance: stepper.performance(stepper.state.clock.steps),
        ..transport::summary(plasma, &each, start, None)
    };
    summary.warnings.extend(stepper.setup.timing.given.step.filter(|step| step * history.strain > 1.0).map(|_| {
        format!(
            "the feet of the E×B flow crossed; lower `time.step` to {:.2e}, or remove it",
            LARGEST_TURN / history.strain
        )
    }));
    // Until the field has grown, its energy is too small to measure an error by.
    let grown = states.iter().any(|state| state.turbulent_energy() > 10.0 * states[0].turbulent_energy())
        && stepper.model.grid.planes > 1;
    let measurable = grown || stepper.model.sources.is_some() || stepper.model.is_neoclassical();
    let error = |budget: Budget| budget.corrected.map_or(0.0, |own| own.energy).max(budget.energy);
    summary.warnings.extend(summary.get(BUDGET).map(error).filter(|&error| measurable && error > 0.05).map(|error| {
        format!(
            "the steps' errors in the energy come to {:.0}% of what was exchanged, so the fluxes and zonal flows may be \
             spurious; lower `time.step`, and raise `semi_lagrangian.radial_points` and `poloidal_points`",
            100.0 * error
        )
    }));
    // No orbit changes f, and a source or a buffer changes it slowly.
    summary.warnings.extend((samples[samples.len() - 1].square > 1.0).then(|| {
        "∫f² has more than doubled, so waves on the grid's scale have grown and the fluxes are wrong; start again with a \
         higher `semi_lagrangian.hyperdiffusion`"
            .into()
    }));
    let stored =
        start.filter(|_| steady == Some(None)).and_then(|start| storing(samples[start], samples[samples.len() - 1]));
    summary.warnings.extend(stored.map(|part| {
        format!(
            "the profile is not yet steady, and the mean flux differs from the source's power by up to {:.0}%; raise \
             `time.end`, or remove it",
            100.0 * part
        )
    }));
    summary.warnings.extend(stepper.state.unbalanced_until.filter(|_| !plasma.torus.is_pinch()).map(|time| {
        format!(
            "until t = {time:.4} this run was made by a version whose walls passed a false ion current, and did not count \
             the heat that crossed them; its fluxes and budgets before then are wrong, so start it again with --overwrite"
        )
    }));
    if stepper.layout.all.is_root() {
        records = transport::records(plasma, &each, start, &stepper.section());
        add_budgets(&samples, &mut records);
    }
    Outcome { summary, records }
}
