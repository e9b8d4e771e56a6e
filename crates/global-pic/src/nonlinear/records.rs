//! A nonlinear run's summary and arrays.

use super::{Nonlinear, Sample};
use crate::course::energy_imbalance;
use crate::moments::Shells;
use crate::section::{POTENTIAL, Section};
use numerics::statistics::{self, Average};
use run::Outcome;
use run::records::Records;
use run::summary::{Averaging, Channels, Fluxes, Markers, Mean, Summary};

const ENERGY: &str = "n_ref T_ref (rho_ref/L_ref)^2";
const HEAT_FLUX: &str = "n_ref T_ref v_ref (rho_ref/L_ref)^2";
const DIFFUSIVITY: &str = "v_ref rho_ref^2/L_ref";
/// A saturated phase is at least this long, in R₀/v_t.
const SHORTEST_SATURATION: f64 = 50.0;
/// Below this, noise has a part in the transport (Bottino et al., Phys. Plasmas 14, 010701 (2007)).
const LEAST_SIGNAL_TO_NOISE: f64 = 10.0;

fn records(run: &Nonlinear, samples: &[&Sample], window: &[&Sample]) -> Records {
    let (mut records, model, plasma) = (Records::default(), &run.course.model, &run.course.model.plasma);
    let time = records.coordinate("time", "L_ref/v_ref", "time", samples.iter().map(|sample| sample.time).collect());
    type Series = (&'static str, &'static str, &'static str, fn(&Sample) -> f64);
    let series: [Series; 10] = [
        ("field_energy", ENERGY, "field energy", |sample| sample.field_energy),
        ("zonal_energy", ENERGY, "zonal part of the field energy", |sample| sample.zonal_energy),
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
        ("temperature_gradient", "1/L_ref", "-d ln T/dr about the reference surface", |sample| {
            sample.temperature_gradient
        }),
        ("strongest_flow", "v_ref", "largest root mean square of the radial ExB drift in a shell", |sample| {
            sample.strongest_flow
        }),
    ];
    for (name, units, long_name, value) in series {
        records.add(name, &[time], units, long_name, samples.iter().map(|sample| value(sample)));
    }
    records.add_labels("species", "species", "kinetic species", [plasma.ion.name.clone()]);
    for (channel, name) in Channels::<f64>::NAMES.into_iter().enumerate() {
        let long_name = format!("{name} flux about the reference surface");
        records.add(
            &format!("{name}_flux"),
            &[("species", 1), time],
            "gyro-Bohm",
            &long_name,
            samples.iter().map(|sample| sample.fluxes[channel]),
        );
    }
    let shells = Shells::of_profiles(model);
    let radius = records.coordinate("radius", "L_ref", "minor radius r", shells.radii().collect());
    let mut map = |name: &str, units: &str, long_name: &str, row: &dyn Fn(&Sample) -> Vec<f64>| {
        records.add(name, &[time, radius], units, long_name, samples.iter().flat_map(|sample| row(sample)));
    };
    // The gradient falls to nothing at the edges, so one gradient serves for all radii.
    let diffusivity = |sample: &Sample| {
        let pressure = shells.radii().map(|radius| plasma.ions(radius).iter().product::<f64>());
        sample
            .heat_flux
            .iter()
            .zip(pressure)
            .map(|(flux, pressure)| flux / (pressure * plasma.ion.temperature_gradient))
            .collect::<Vec<_>>()
    };
    map("heat_flux_profile", HEAT_FLUX, "heat flux", &|sample| sample.heat_flux.clone());
    map(
        "heat_diffusivity",
        DIFFUSIVITY,
        "heat flux over nT and the reference surface's temperature gradient",
        &diffusivity,
    );
    map("temperature_change", "1", "delta T/T", &|sample| sample.temperature.clone());
    map("zonal_flow", "v_ref rho_ref/L_ref", "zonal ExB flow", &|sample| sample.zonal_flow.clone());
    let mean = |shell: usize| window.iter().map(|sample| sample.heat_flux[shell]).sum::<f64>() / window.len() as f64;
    records.add(
        "mean_heat_flux",
        &[radius],
        HEAT_FLUX,
        "heat flux over the averaging time",
        (0..shells.count).map(mean),
    );
    let (axes, picture) = (Section::axes(plasma, &mut records), run.course.population.section().picture(plasma));
    records.add(
        "cross_section",
        &axes,
        POTENTIAL,
        "last potential at phi = 0, without its zonal part",
        picture.iter().map(|value| value / plasma.rho_star),
    );
    records
}

pub fn outcome(run: &Nonlinear) -> Outcome {
    let (course, ion) = (&run.course, &run.course.model.plasma.ion);
    let samples: Vec<&Sample> = run.state.samples.iter().chain(&run.state.closing).collect();
    let intensity: Vec<f64> = run.state.samples.iter().map(Sample::turbulent_energy).collect();
    let start = statistics::saturated_from(
        &intensity,
        SHORTEST_SATURATION * course.model.plasma.time_unit() / course.schedule.interval(),
    );
    let window = &samples[start.unwrap_or(0)..];
    let (first, last) = (window[0], window[window.len() - 1]);
    let average = |value: &dyn Fn(&Sample) -> f64| {
        let Average { mean, error, .. } =
            statistics::average(&window.iter().map(|sample| value(sample)).collect::<Vec<_>>());
        Mean { mean, error }
    };
    let (total, gradient) = (
        Channels::from_fn(|channel| average(&|sample| sample.fluxes[channel])),
        average(&|sample| sample.temperature_gradient),
    );
    let force = ion.density * ion.temperature * gradient.mean;
    let heat_diffusivity = (ion.temperature_gradient != 0.0)
        .then_some(Mean { mean: total.heat.mean / force, error: total.heat.error / force.abs() });
    let fluxes = Fluxes { total, temperature_gradient: Some(gradient), heat_diffusivity, ..Fluxes::default() };

    let measured = window.iter().filter_map(|sample| Some([sample.turbulent_energy(), sample.noise_energy?]));
    let [signal, noise] = measured.fold([0.0; 2], |sums, energies| [sums[0] + energies[0], sums[1] + energies[1]]);
    let markers = Markers {
        count: course.population.census().total(),
        boundary_crossings: course.position.ledger.crossings,
        signal_to_noise: (noise > 0.0).then_some(signal / noise),
        energy_imbalance: energy_imbalance(last.field_energy - first.field_energy, [first.work, last.work]),
        particle_imbalance: last.particle_imbalance,
    };
    let shortest = samples.iter().map(|sample| run.flow_step(sample)).fold(f64::MAX, f64::min);
    let warnings = [
        start
            .is_none()
            .then(|| "the run has not saturated, so its fluxes are means over all of it; raise `time.end`".into()),
        (start.is_some() && signal < LEAST_SIGNAL_TO_NOISE * noise).then(|| {
            format!(
                "the signal is only {:.1} times the noise; raise `global_pic.markers` or `noise_control`",
                signal / noise
            )
        }),
        run.setup.time.step.filter(|&step| step > 2.0 * shortest).map(|_| {
            format!("the step was too long for the E×B flow; lower `time.step` to {shortest:.2e}, or remove it")
        }),
    ];
    let summary = Summary {
        solver: crate::NAME.into(),
        time: Some(last.time),
        field_energy: Some(last.field_energy),
        fluxes: [(ion.name.clone(), fluxes)].into(),
        averaging: Some(Averaging { saturated: start.is_some(), start: first.time, end: last.time }),
        markers: Some(markers),
        warnings: warnings.into_iter().flatten().collect(),
        performance: course.performance(course.position.clock.steps),
        ..Summary::default()
    };
    Outcome {
        summary,
        records: if course.ranks.all.is_root() { records(run, &samples, window) } else { Records::default() },
    }
}
