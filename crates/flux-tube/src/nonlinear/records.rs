//! The summary and the labelled arrays of a nonlinear run.

use super::eddies::{self, INTENSITY};
use super::edges;
use super::film::POTENTIAL;
use super::history::{Frame, Sample, Window};
use super::turbulence::Nonlinear;
use crate::keys::{Axis, Scheme};
use crate::operator::{FIELDS, by_field};
use crate::setup::{AXES, Sizes};
use crate::summary::{BALANCE, GRID, Grid};
use indexmap::IndexMap;
use numerics::{Complex, fft};
use run::records::Records;
use run::summary::{Averaging, Fluxes, Mean, Summary};
use run::{Outcome, Simulation};
use std::f64::consts::TAU;

const ENERGY: &str = "n_ref T_ref (rho_ref/L_ref)^2";
const POWER: &str = "n_ref T_ref (v_ref/L_ref) (rho_ref/L_ref)^2";
const HEAT_FLUX: &str = "n_ref T_ref v_ref (rho_ref/L_ref)^2";
const PARTICLE_FLUX: &str = "n_ref v_ref (rho_ref/L_ref)^2";
const MOMENTUM_FLUX: &str = "n_ref m_ref v_ref^2 (rho_ref/L_ref)^2";
const ANGULAR_MOMENTUM_FLUX: &str = "n_ref T_ref L_ref (rho_ref/L_ref)^2";

pub fn outcome(run: &Nonlinear) -> Outcome {
    let (state, model) = (&run.state, run.tube.model());
    let samples: Vec<Sample> = state.samples.iter().chain(&state.closing).cloned().collect();
    let (window, last) = (Window::new(&samples[state.since..], run.common.time_unit()), &samples[samples.len() - 1]);
    let mut summary = Summary {
        time: Some(state.clock.time),
        field_energy: Some(if run.failed { last.field_energy } else { run.tube.field_energy() }),
        fluxes: fluxes(run, &window),
        averaging: Some(Averaging { saturated: window.saturated, start: window.samples[0].time, end: last.time }),
        sections: run::Sections::of(BALANCE, window.balance()),
        ..state.phases.summary(state.clock.steps, model.unknowns(), &model.domain.all)
    };
    summary.warnings = warnings(run, &window);
    let driven_ky = state.findings.as_ref().and_then(|findings| findings.peak);
    let grid =
        Grid { sizes: run.sizes.keys(), changes: state.changes.clone(), driven_ky, warm_start: state.warm_start };
    summary.sections.set(GRID, &grid);
    let mut records = Records::default();
    if model.domain.all.ranks() > 1 {
        summary.performance.decomposition =
            AXES.map(String::from).into_iter().zip(model.domain.decomposition.0).collect();
    }
    let (stored, now) = (&state.snapshots.frames, state.clock.time);
    let latest =
        (!run.failed && stored.last().is_none_or(|frame| frame.time < now)).then(|| Frame::new(now, &*run.tube));
    let fields = last_fields(run);
    if model.domain.all.is_root() {
        fourier_fields(&mut records, run, &fields);
        time_series(&mut records, run, &samples);
        spectra(&mut records, run, &window);
        eddies::record(&mut records, run, &samples, &window);
        real_space(&mut records, run, &samples, &stored.iter().chain(&latest).collect::<Vec<_>>());
        if !state.shots.is_empty() {
            run.film.record(&mut records, &run.common, &*run.tube, &state.shots);
        }
    }
    Outcome { summary, records }
}

/// Each error joins the statistical one with those of the grid and the box, once these are known.
fn fluxes(run: &Nonlinear, window: &Window) -> IndexMap<String, Fluxes<Mean>> {
    let (model, whole) = (run.tube.model(), window.mean(Sample::total_heat_flux));
    let findings = run.state.findings.as_ref().filter(|_| window.saturated && run.settings.convergence_check);
    let of_species = |species: usize| {
        let average = |field: Option<usize>, channel: usize| {
            window.average(|own| {
                field.map_or(own.flux(species, channel), |field| own.fluxes[species][field].value(channel))
            })
        };
        // The first release's samples have no toroidal momentum.
        let first = &window.samples[0].fluxes[species][0];
        let heat = average(None, 0).mean.abs().max(f64::MIN_POSITIVE);
        let missed = (edges::missed_heat_flux(window, &run.sizes, species) / heat).min(1.0);
        let channels = |field: Option<usize>| {
            first.map(|channel, _| {
                let own = average(field, channel);
                let others =
                    findings.map(|known| (whole * known.error(species, field, channel)).hypot(missed * own.mean));
                Mean { mean: own.mean, error: own.error.hypot(others.unwrap_or(0.0)) }
            })
        };
        Fluxes {
            total: channels(None),
            statistical_error: findings.map(|_| first.map(|channel, _| average(None, channel).error)),
            by_field: by_field(model.fields(), |field| channels(Some(field))),
            ..Fluxes::default()
        }
    };
    model.plasma.kinetic.iter().enumerate().map(|(index, own)| (own.name.clone(), of_species(index))).collect()
}

/// Each field of the present state as `[z][mode]`, from all ranks, unless that is too much to store.
fn last_fields(run: &Nonlinear) -> Vec<Vec<Complex>> {
    const MOST_VALUES: usize = 1 << 23;
    let model = run.tube.model();
    let (domain, modes) = (&model.domain, model.grid.modes.len());
    let gather = |field: usize| {
        let mut whole = vec![Complex::ZERO; model.grid.theta.len() * modes];
        for (z, plane) in domain.z.clone().zip(run.tube.field(field).chunks(domain.modes.len().max(1))) {
            whole[z * modes..][domain.modes.clone()].copy_from_slice(plane);
        }
        domain.real_space.sum(bytemuck::cast_slice_mut(&mut whole));
        whole
    };
    (0..model.fields()).filter(|_| !run.failed && model.grid.theta.len() * modes <= MOST_VALUES).map(gather).collect()
}

fn fourier_fields(records: &mut Records, run: &Nonlinear, fields: &[Vec<Complex>]) {
    let grid = &run.tube.model().grid;
    let axes = [("theta", grid.theta.len()), ("ky", run.sizes.y_harmonics + 1), ("kx", grid.kx_modes())];
    let units = [POTENTIAL, "B_ref rho_ref^2/L_ref", "B_ref (rho_ref/L_ref)"];
    for ((values, name), units) in fields.iter().zip(FIELDS).zip(units) {
        for (index, part) in ["real", "imaginary"].into_iter().enumerate() {
            let long_name = format!("{part} part of the last {}", name.replace('_', " "));
            records.add(
                &format!("last_{name}_{part}"),
                &axes,
                units,
                &long_name,
                values.iter().map(|value| [value.re, value.im][index]),
            );
        }
    }
    let offsets = grid.modes.iter().step_by(grid.kx_modes()).map(|mode| grid.sheared(mode.ky, run.tube.strain()).1);
    records.add(
        "last_kx_offset",
        &axes[1..2],
        "1/rho_ref",
        "what the sheared flow adds to kx in the last fields",
        offsets,
    );
}

/// Reasons to doubt the fluxes.
fn warnings(run: &Nonlinear, window: &Window) -> Vec<String> {
    if !window.saturated {
        return vec!["the run has not saturated: its fluxes are means over all of it, not turbulent transport".into()];
    }
    if window.quenched {
        return vec![
            "the fluctuations died away: the plasma is stable, or its zonal flows suppress the turbulence".into(),
        ];
    }
    let flux = window.average(Sample::total_heat_flux);
    let residual = window.balance().map_or(0.0, |balance| balance.residual.abs());
    let unmet = run.finished() && !run.state.converged && run.tolerance().is_some();
    let cramped = edges::reached(window, &run.sizes).into_iter().map(|(axis, sign)| {
        format!(
            "{sign}; {} `{}`",
            if matches!(axis, Axis::KxMin | Axis::KyMin) { "lower" } else { "raise" },
            axis.key()
        )
    });
    [
        (unmet, "the run reached `time.end` before the heat flux reached `flux_tube.flux_tolerance`"),
        (
            flux.independent < 5.0,
            "the average spans fewer than five independent samples, so its error bar is rough; run longer",
        ),
        (
            residual > 0.05,
            "the free-energy balance misses by over 5%; lower `flux_tube.courant_number` or `sample_interval` or, in a \
             sheared flow, raise `kx_modes`",
        ),
    ]
    .iter()
    .filter(|(applies, _)| *applies)
    .map(|(_, text)| text.to_string())
    .chain(cramped)
    .collect()
}

fn time_series(records: &mut Records, run: &Nonlinear, samples: &[Sample]) {
    let time = records.coordinate("time", "L_ref/v_ref", "time", samples.iter().map(|sample| sample.time).collect());
    let mut series = |name: &str, units: &str, long_name: &str, value: fn(&Sample) -> f64| {
        records.add(name, &[time], units, long_name, samples.iter().map(value));
    };
    series("free_energy", ENERGY, "free energy", |sample| sample.free_energy);
    series("field_energy", ENERGY, "field energy", |sample| sample.field_energy);
    series("drive", POWER, "power from the gradients", |sample| sample.drive);
    series("hyperdiffusion", POWER, "power removed by hyperdiffusion", |sample| sample.hyperdiffusion);
    series("grid_dissipation", POWER, "power removed along the field line and in velocity", |sample| {
        sample.grid_dissipation
    });
    if run.common.physics.collisions.is_some() {
        series("collisional_dissipation", POWER, "power removed by collisions", |sample| sample.collisions);
    }
    if run.common.scheme() == Scheme::Implicit {
        series("step_dissipation", POWER, "power removed by the time step", |sample| sample.step_dissipation);
    }
    series("zonal_intensity", INTENSITY, "mean square potential with ky = 0", |sample| sample.by_ky[0]);
    series("turbulent_intensity", INTENSITY, "mean square potential with ky > 0", Sample::intensity);
    let names = run.common.plasma.kinetic.iter().map(|species| species.name.clone());
    let axes = [("species", names.len()), time];
    records.add_labels("species", "species", "kinetic species", names);
    let units = [HEAT_FLUX, PARTICLE_FLUX, MOMENTUM_FLUX, ANGULAR_MOMENTUM_FLUX];
    for ((channel, name), units) in samples[samples.len() - 1].fluxes[0][0].names().zip(units) {
        let words = name.replace('_', " ");
        let values = (0..axes[0].1).flat_map(|species| samples.iter().map(move |sample| sample.flux(species, channel)));
        records.add(&format!("{name}_flux"), &axes, units, &format!("radial {words} flux"), values);
        let fields = run.tube.model().fields();
        if fields > 1 {
            let part =
                |n: usize| samples.iter().map(move |sample| sample.fluxes[n / fields][n % fields].value(channel));
            let (axes, long_name) =
                ([axes[0], ("field", fields), time], format!("radial {words} flux that each field carries"));
            records.add(
                &format!("{name}_flux_by_field"),
                &axes,
                units,
                &long_name,
                (0..axes[0].1 * fields).flat_map(part),
            );
            records.add_labels("field", "field", "fluctuating field", FIELDS[..fields].iter().map(|&name| name.into()));
        }
    }
}

fn spectra(records: &mut Records, run: &Nonlinear, window: &Window) {
    let (grid, columns) = (&run.tube.model().grid, 2 * run.sizes.x_harmonics + 1);
    let kx = records.coordinate(
        "kx",
        "1/rho_ref",
        "radial wavenumber",
        grid.modes[..columns].iter().map(|mode| mode.kx).collect(),
    );
    let ky = records.coordinate(
        "ky",
        "1/rho_ref",
        "binormal wavenumber",
        grid.modes.iter().step_by(columns).map(|mode| mode.ky).collect(),
    );
    let theta = records.coordinate("theta", "rad", "angle along the field line", grid.theta.clone());
    let mut profile = |name: &str, axis: (&str, usize), long_name: &str, values: fn(&Sample) -> &[f64]| {
        let long_name = format!("{long_name}, averaged in time");
        records.add(name, &[axis], INTENSITY, &long_name, (0..axis.1).map(|n| window.mean(|sample| values(sample)[n])));
    };
    profile("potential_spectrum_ky", ky, "mean square potential by ky", |sample| &sample.by_ky);
    profile("potential_spectrum_kx", kx, "mean square potential with ky > 0 by kx", |sample| &sample.by_kx);
    profile("parallel_structure", theta, "mean square potential with ky > 0 along the field line", |sample| {
        &sample.by_z
    });
    let species = ("species", run.common.plasma.kinetic.len());
    let values = (0..species.1 * ky.1).map(|n| window.mean(|sample| sample.heat_flux[n / ky.1][n % ky.1]));
    records.add("heat_flux_spectrum", &[species, ky], HEAT_FLUX, "heat flux by ky, averaged in time", values);
}

/// Σ aₖ exp(2πi (first + k) n/N) at each of the N points that `turns` holds exp(2πi n/N) for.
fn synthesise<'a>(amplitudes: &'a [Complex], first: isize, turns: &'a [Complex]) -> impl Iterator<Item = Complex> + 'a {
    let points = turns.len() as isize;
    (0..points)
        .map(move |n| amplitudes.iter().zip(first..).map(|(a, k)| a * turns[(k * n).rem_euclid(points) as usize]).sum())
}

fn real_space(records: &mut Records, run: &Nonlinear, samples: &[Sample], frames: &[&Frame]) {
    let Sizes { kx_min, ky_min, x_harmonics, y_harmonics, .. } = run.sizes;
    // Small boxes are drawn on more points than the bracket needs, so that they plot smoothly.
    let [(x, x_turns), (y, y_turns)] = [("x", "radial", kx_min, x_harmonics), ("y", "binormal", ky_min, y_harmonics)]
        .map(|(name, what, k, harmonics)| {
            let points = fft::points(harmonics).max((6 * harmonics).min(128));
            let angles = || (0..points).map(move |n| TAU * n as f64 / points as f64);
            let axis = records.coordinate(
                name,
                "rho_ref",
                &format!("{what} position"),
                angles().map(|angle| angle / k).collect(),
            );
            (axis, angles().map(Complex::cis).collect::<Vec<_>>())
        });
    let zonal = |factor: &dyn Fn(f64) -> Complex| -> Vec<f64> {
        let profile = |sample: &Sample| {
            let amplitudes: Vec<Complex> =
                sample.zonal.iter().enumerate().map(|(k, a)| a * factor(k as f64 * kx_min)).collect();
            synthesise(&amplitudes, 0, &x_turns).map(|value| 2.0 * value.re).collect::<Vec<_>>()
        };
        samples.iter().flat_map(profile).collect()
    };
    let axes = [("time", samples.len()), x];
    records.add("zonal_potential", &axes, POTENTIAL, "flux-surface average of the potential", zonal(&|_| Complex::ONE));
    records.add(
        "zonal_flow",
        &axes,
        "v_ref (rho_ref/L_ref)",
        "zonal ExB velocity along y",
        zonal(&|kx| Complex::new(0.0, -kx)),
    );

    let times = frames.iter().map(|frame| frame.time).collect();
    let time = records.coordinate("snapshot_time", "L_ref/v_ref", "time of the snapshot", times);
    let picture = |frame: &&Frame| {
        let row = |(ky, row): (usize, &[Complex])| {
            let offset = run.tube.model().grid.sheared(ky as f64 * ky_min, frame.strain).1 / kx_min * TAU / x.1 as f64;
            let values = synthesise(row, -(x_harmonics as isize), &x_turns).enumerate();
            values.map(|(x, value)| value * Complex::cis(offset * x as f64)).collect()
        };
        let rows: Vec<Vec<Complex>> = frame.potential.chunks(2 * x_harmonics + 1).enumerate().map(row).collect();
        let column = |x: usize| {
            rows.iter().enumerate().map(|(ky, row)| row[x] * if ky == 0 { 1.0 } else { 2.0 }).collect::<Vec<_>>()
        };
        (0..x.1)
            .flat_map(|x| synthesise(&column(x), 0, &y_turns).map(|value| value.re).collect::<Vec<_>>())
            .collect::<Vec<_>>()
    };
    records.add(
        "potential",
        &[time, x, y],
        POTENTIAL,
        "potential at the outboard midplane",
        frames.iter().flat_map(picture),
    );
}
