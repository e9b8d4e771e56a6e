//! A linear run's summary and arrays.

use super::View;
use super::answer::Answer;
use crate::summary::{MARKERS, Markers, ZONAL_RESIDUALS};
use crate::{Plasma, Section, Spectrum, normalised, resampled};
use run::Outcome;
use run::records::Records;
use run::summary::{Mode, Summary};

const RATE: &str = "v_ref/L_ref";
/// The signal over the noise that a mode needs with kinetic electrons.
const QUIET: f64 = 20.0;
/// The part of the radial range by which a mode may peak off the reference surface.
const DISPLACED: f64 = 0.25;

/// Those of the rings of a mode's section.
fn radii(plasma: &Plasma, answer: &Answer) -> impl Iterator<Item = f64> {
    let (annulus, rings) = (&plasma.torus.annulus, answer.section.0.len());
    (0..rings).map(move |ring| annulus.range[0] + annulus.width() * ring as f64 / (rings - 1) as f64)
}

fn envelope(answer: &Answer) -> Vec<f64> {
    normalised(answer.section.0.iter().map(|(_, harmonics)| numerics::exponentials::norm(harmonics)).collect())
}

/// Measured profiles may be most unstable anywhere, and so give a mode that is not the reference surface's.
fn displacement(plasma: &Plasma, answer: &Answer) -> Option<String> {
    let annulus = &plasma.torus.annulus;
    let (peak, _) = radii(plasma, answer).zip(envelope(answer)).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let grows = answer.mode.ky > 0.0 && answer.mode.growth_rate? > 0.0;
    (plasma.is_tabulated() && grows && (peak - annulus.radius).abs() > DISPLACED * annulus.width()).then(|| {
        format!(
            "the mode n = {} peaks at r = {peak:.3}, far from the reference surface at {:.3}, for which its ky is \
             given and the grid was chosen; move that surface, or narrow `geometry.radial_range`",
            answer.mode.toroidal.unwrap_or(0),
            annulus.radius
        )
    })
}

fn records(plasma: &Plasma, answers: &[&Answer]) -> Records {
    let (mut records, modes) = (Records::default(), ("mode", answers.len()));
    type Quantity = (&'static str, &'static str, &'static str, fn(&Mode) -> Option<f64>);
    let quantities: [Quantity; 9] = [
        ("toroidal", "1", "toroidal mode number n", |mode| Some(mode.toroidal? as f64)),
        ("ky", "1/rho_ref", "binormal wavenumber on the reference surface", |mode| Some(mode.ky)),
        ("growth_rate", RATE, "growth rate", |mode| mode.growth_rate),
        ("frequency", RATE, "frequency, positive in the ion diamagnetic direction", |mode| mode.frequency),
        ("growth_rate_error", RATE, "error of the growth rate", |mode| mode.growth_rate_error),
        ("frequency_error", RATE, "error of the frequency", |mode| mode.frequency_error),
        ("growth_rate_bound", RATE, "growth rate above which a mode would have been found", |mode| {
            mode.growth_rate_bound
        }),
        ("zonal_residual", "1", "part of a zonal flow that outlives the geodesic acoustic mode", |mode| {
            mode.zonal_residual
        }),
        ("status", "1", "0 converged, 1 stable, 2 unconverged", |mode| Some(f64::from(mode.status as u8))),
    ];
    for (name, units, long_name, value) in quantities {
        records.add(
            name,
            &[modes],
            units,
            long_name,
            answers.iter().map(|answer| value(&answer.mode).unwrap_or(f64::NAN)),
        );
    }
    let samples = ("sample", answers.iter().map(|answer| answer.history.len()).max().unwrap_or(0));
    type Series = (&'static str, &'static str, &'static str, usize, fn(&Mode) -> bool);
    let series: [Series; 3] = [
        ("time", "L_ref/v_ref", "time", 0, |_| true),
        ("log_amplitude", "1", "natural logarithm of the amplitude over its first value", 1, |mode| mode.ky > 0.0),
        ("zonal_response", "1", "zonal flow over its first value", 1, |mode| mode.ky == 0.0),
    ];
    for (name, units, long_name, part, wanted) in series {
        let value = |answer: &Answer, n: usize| {
            answer.history.get(n).filter(|_| wanted(&answer.mode)).map_or(f64::NAN, |point| point[part])
        };
        if answers.iter().any(|answer| wanted(&answer.mode)) {
            records.add(
                name,
                &[modes, samples],
                units,
                long_name,
                answers.iter().flat_map(|answer| (0..samples.1).map(move |n| value(answer, n))),
            );
        }
    }
    let radius = plasma.record_background(&mut records, radii(plasma, answers[0]).collect());
    records.add(
        "mode_envelope",
        &[modes, radius],
        "1",
        "root mean square of the potential on a surface, over its peak",
        answers.iter().flat_map(|answer| normalised(resampled(&envelope(answer), radius.1))),
    );
    let [across, up] = Section::axes(plasma, &mut records);
    let pictures = answers.iter().flat_map(|answer| normalised(answer.section.picture(plasma)));
    records.add(
        "cross_section",
        &[modes, across, up],
        "1",
        "potential at phi = 0 without its zonal part, over its peak",
        pictures,
    );
    Spectrum::record(
        &answers.iter().map(|answer| &answer.spectrum).collect::<Vec<_>>(),
        &[modes],
        plasma,
        &mut records,
    );
    records
}

pub fn outcome(view: &View, answers: &[&Answer]) -> Outcome {
    let worst = |a: f64, b: f64| if a.abs() > b.abs() { a } else { b };
    let markers = answers.iter().filter_map(|answer| answer.markers).reduce(|a, b| Markers {
        count: b.count,
        boundary_crossings: a.boundary_crossings + b.boundary_crossings,
        signal_to_noise: a.signal_to_noise.into_iter().chain(b.signal_to_noise).reduce(f64::min),
        energy_imbalance: worst(a.energy_imbalance, b.energy_imbalance),
        particle_imbalance: worst(a.particle_imbalance, b.particle_imbalance),
        field_iterations: a.field_iterations.into_iter().chain(b.field_iterations).reduce(f64::max),
    });
    let noisy = |answer: &&Answer| {
        let ratio = answer.markers?.signal_to_noise.filter(|&ratio| ratio < QUIET && !view.plasma.adiabatic)?;
        (answer.mode.growth_rate? > 0.0 && !view.plasma.rings()).then(|| {
            format!(
                "the mode n = {} is only {ratio:.0} times its noise, which acts on electrons as collisions do and can shift its \
                 rates by more than 10%; raise `global_pic.markers`",
                answer.mode.toroidal.unwrap_or(0)
            )
        })
    };
    let mut sections = run::Sections::of(MARKERS, markers);
    if let Some(zonal) = answers.iter().find(|answer| !answer.residuals.is_empty()) {
        sections.set(ZONAL_RESIDUALS, &zonal.residuals);
    }
    let summary = Summary {
        time: answers.last().and_then(|answer| answer.time).or(Some(view.clock.time)),
        field_energy: answers.last().map(|answer| answer.field_energy),
        modes: answers.iter().map(|answer| answer.mode.clone()).collect(),
        sections,
        warnings: answers
            .iter()
            .filter_map(|answer| answer.warning.clone())
            .chain(answers.iter().filter_map(noisy))
            .chain(answers.iter().filter_map(|answer| displacement(view.plasma, answer)))
            .collect(),
        ..Summary::default()
    };
    Outcome { summary, records: if view.all.is_root() { records(view.plasma, answers) } else { Records::default() } }
}
