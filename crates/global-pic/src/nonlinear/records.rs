//! A nonlinear run's summary and arrays.

use super::sample::{History, LEAST_SIGNAL_TO_NOISE, Sample, signal_and_noise};
use crate::collisions;
use crate::stepper::Stepper;
use global::linear::Trial;
use global::summary::{MARKERS, Markers};
use global::transport::{self, ENERGY, Transport};
use global::{Spectrum, energy_imbalance};
use numerics::statistics;
use run::Outcome;
use run::records::Records;
use run::summary::Summary;

/// A saturated phase is at least this many eddy times long.
const SHORTEST_SATURATION: f64 = 50.0;
/// Noise rings the geodesic acoustic mode, whose flux dwarfs a neoclassical one. It cancels within each of these parts of a run.
const BATCHES: usize = 12;
const LARGEST_ENERGY_IMBALANCE: f64 = 0.05;

fn add_series(samples: &[&Sample], records: &mut Records) {
    type Series = (&'static str, &'static str, &'static str, fn(&Sample) -> f64);
    let series: [Series; 7] = [
        ("noise_energy", ENERGY, "field energy of the weights with random signs, without its zonal part", |sample| {
            sample.noise_energy.unwrap_or(f64::NAN)
        }),
        ("streaming_work", ENERGY, "work done on the field so far by streaming", |sample| sample.work[0]),
        ("drift_work", ENERGY, "work done on the field so far by the magnetic drifts", |sample| sample.work[1]),
        ("source_work", ENERGY, "work done on the field so far by the sources", |sample| sample.work[2]),
        ("mean_weight", "1", "mean of |delta f|/f0", |sample| sample.weight),
        ("particle_imbalance", "1", "net weight made so far, over the sum of the weights' sizes", |sample| {
            sample.particle_imbalance
        }),
        ("strongest_flow", "v_ref", "largest root mean square of the radial ExB drift in a shell", |sample| {
            sample.strongest_flow
        }),
    ];
    for (name, units, long_name, value) in series {
        records.add(name, &[("time", samples.len())], units, long_name, samples.iter().map(|sample| value(sample)));
    }
}

pub fn outcome(stepper: &Stepper, history: &History) -> Outcome {
    let plasma = &stepper.model.plasma;
    let samples: Vec<&Sample> = history.samples.iter().chain(&history.closing).collect();
    let intensity = history.intensity();
    let (fewest, turbulent) =
        (SHORTEST_SATURATION * plasma.eddy_time() / stepper.schedule.interval(), !stepper.model.is_neoclassical());
    let start = if turbulent {
        statistics::saturated_from(&intensity, fewest)
    } else {
        let settled = collisions::settling_time(plasma) / stepper.schedule.interval();
        (intensity.len() as f64 > settled + fewest).then_some(settled as usize)
    };
    let window = &samples[start.unwrap_or(0)..];
    let (first, last) = (window[0], window[window.len() - 1]);
    let [signal, noise] = signal_and_noise(window.iter().copied());
    let markers = Markers {
        signal_to_noise: (noise > 0.0).then_some(signal / noise),
        energy_imbalance: energy_imbalance(
            last.transport.field_energy - first.transport.field_energy,
            [first.work, last.work],
        ),
        particle_imbalance: last.particle_imbalance,
        ..stepper.markers().unwrap_or_default()
    };
    let shortest = samples.iter().map(|sample| sample.flow_step(&stepper.model)).fold(f64::MAX, f64::min);
    // Noise can keep a run from saturating, so any run that is long enough to have done so is judged.
    let (long, imbalance) = (turbulent && intensity.len() as f64 > fewest, markers.energy_imbalance.abs());
    let warnings = [
        (long && signal < LEAST_SIGNAL_TO_NOISE * noise).then(|| {
            format!(
                "the signal is only {:.1} times the noise; raise `global_pic.markers` or `noise_control`",
                signal / noise
            )
        }),
        (long && imbalance > LARGEST_ENERGY_IMBALANCE).then(|| {
            format!(
                "the energy errs by {:.0}% of what was exchanged; raise `global_pic.markers`, and see that the fluxes hold",
                100.0 * imbalance
            )
        }),
        stepper.setup.timing.given.step.filter(|&step| step > 2.0 * shortest).map(|_| {
            format!("the step was too long for the E×B flow; lower `time.step` to {shortest:.2e}, or remove it")
        }),
    ];
    let of_species = |species: usize| {
        samples.iter().map(|own| species.checked_sub(1).map_or(&own.transport, |other| &own.others[other])).collect()
    };
    let (states, mut records) =
        ((0..plasma.transported().count()).map(of_species).collect::<Vec<Vec<&Transport>>>(), Records::default());
    let mut summary = Summary {
        solver: crate::NAME.into(),
        performance: stepper.performance(stepper.state.clock.steps),
        sections: run::Sections::of(MARKERS, Some(markers)),
        ..transport::summary(plasma, &states, start, (!turbulent).then_some(BATCHES))
    };
    summary.warnings.extend(warnings.into_iter().flatten());
    if stepper.ranks.all.is_root() {
        records = transport::records(plasma, &states, start, &stepper.section());
        add_series(&samples, &mut records);
        Spectrum::record(&[&stepper.spectrum()], &[], plasma, &mut records);
    }
    Outcome { summary, records }
}
