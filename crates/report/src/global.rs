//! The figures of a global run.

use crate::figure::{Data, Figure, TIME};
use crate::modes::by_mode;
use crate::plot::{Curve, Drawn, Lines, MOST_CURVES, Map};
use crate::surface::Surface;
use crate::turbulence::{curve, history};

const RADIUS: &str = "r / L_{ref}_";
const ENERGY: &str = "energy (gyro-Bohm)";

fn map(data: &Data, name: &str, label: &str) -> Option<Drawn<String>> {
    let (x, y, values) = (data.values("time")?, data.values("radius")?, data.values(name)?);
    Some(Map { labels: [TIME, RADIUS, label], x, y, values, to_scale: false }.svg())
}

/// The index of the fastest mode, and a label for the potential. A nonlinear run has only the index 0.
fn fastest(data: &Data) -> (usize, String) {
    let modes = &data.summary.modes;
    let rate = |&index: &usize| modes[index].growth_rate.unwrap_or(f64::MIN);
    let index = (0..modes.len()).max_by(|a, b| rate(a).total_cmp(&rate(b)));
    let label =
        index.and_then(|index| modes[index].toroidal).map_or("φ (gyro-Bohm)".into(), |n| format!("φ of n = {n}"));
    (index.unwrap_or(0), label)
}

pub const FIGURES: &[Figure] = &[
    Figure {
        name: "cross-section",
        caption: "The potential on a poloidal plane, without its zonal part: at the end, or of the fastest mode.",
        draw: |data| {
            let (x, y, (mode, label)) = (data.values("major_radius")?, data.values("height")?, fastest(data));
            let values = data.values("cross_section")?.chunks((x.len() * y.len()).max(1)).nth(mode)?;
            Some(Map { labels: ["R / L_{ref}_", "Z / L_{ref}_", &label], x, y, values, to_scale: true }.svg())
        },
    },
    Figure {
        name: "flux-surface",
        caption: "The same potential on the reference surface, seen from 40° above the midplane.",
        draw: |data| {
            let (major, height) = (data.values("surface_major_radius")?, data.values("surface_height")?);
            let values = data.values("surface_potential")?.chunks(major.len().max(1)).nth(fastest(data).0)?;
            let surface = Surface { points: data.values("poloidal_angle")?.len(), major, height, values };
            values.iter().any(|value| value.abs() > 0.0).then(|| surface.svg("φ / φ_{peak}_"))
        },
    },
    Figure {
        name: "harmonics",
        caption: "Its strongest harmonics exp i(mθ − nφ), each labelled (m, n).",
        draw: |data| {
            let (radii, mode) = (data.values("harmonic_radius")?, fastest(data).0);
            let (poloidal, toroidal) = (data.row("harmonic_poloidal", mode)?, data.row("harmonic_toroidal", mode)?);
            let harmonic = |(index, (m, n)): (usize, (&f64, &f64))| {
                let amplitudes =
                    data.row("harmonic_amplitude", mode * poloidal.len() + index).filter(|_| m.is_finite())?;
                Some(Curve::new(format!("({m}, {n})").replace('-', "−"), radii, amplitudes.to_vec()))
            };
            let curves: Vec<Curve> =
                poloidal.iter().zip(toroidal).take(MOST_CURVES).enumerate().filter_map(harmonic).collect();
            (!curves.is_empty())
                .then(|| Lines { labels: [RADIUS, "|φ_{m,n}_| / largest"], curves, ..Lines::default() }.svg())
        },
    },
    Figure {
        name: "mode-envelope",
        caption: "Each mode's root mean square potential on a surface. It should be small at both boundaries.",
        draw: |data| {
            by_mode(data, [RADIUS, "|φ|"], |n| {
                Some(Curve::new("", data.values("radius")?, data.row("mode_envelope", n)?.to_vec()))
            })
        },
    },
    Figure {
        name: "heat-diffusivity",
        caption: "The heat flux over nT and the reference surface's temperature gradient, in v ρ²/L.",
        draw: |data| map(data, "heat_diffusivity", "χ (gyro-Bohm)"),
    },
    Figure {
        name: "zonal-flow-profile",
        caption: "The zonal E×B flow, in v (ρ/L).",
        draw: |data| map(data, "zonal_flow", "v_{E}_ (gyro-Bohm)"),
    },
    Figure {
        name: "heat-flux-profile",
        caption: "The heat flux through each surface, over the averaging time.",
        draw: |data| {
            let curves = vec![curve(data, "", "radius", "mean_heat_flux")?];
            Some(Lines { labels: [RADIUS, "Q / Q_{gB}_"], curves, ..Lines::default() }.svg())
        },
    },
    Figure {
        name: "temperature-gradient",
        caption: "The temperature gradient that is present about the reference surface. Transport lowers it.",
        draw: |data| history(data, "L_{ref}_/L_{T}_", vec![curve(data, "", "time", "temperature_gradient")?], false),
    },
    Figure {
        name: "signal-and-noise",
        caption: "The field energy of the turbulence and of the zonal flows, and what any markers' noise alone would give.",
        draw: |data| {
            let (mut turbulent, zonal) =
                (curve(data, "turbulent", "time", "field_energy")?, curve(data, "zonal", "time", "zonal_energy")?);
            turbulent.points.iter_mut().zip(&zonal.points).for_each(|(point, zonal)| point.1 -= zonal.1);
            history(
                data,
                ENERGY,
                [turbulent, zonal].into_iter().chain(curve(data, "noise", "time", "noise_energy")).collect(),
                true,
            )
        },
    },
    Figure {
        name: "energy-balance",
        caption: "The work done on the field so far. The remainder is all of it less the change of the field energy.",
        draw: |data| {
            let parts = [("streaming", "streaming_work"), ("drifts", "drift_work"), ("sources", "source_work")];
            let mut curves =
                parts.iter().map(|(label, name)| curve(data, label, "time", name)).collect::<Option<Vec<_>>>()?;
            let (mut remainder, first) =
                (curve(data, "remainder", "time", "field_energy")?, *data.values("field_energy")?.first()?);
            remainder.points.iter_mut().for_each(|point| point.1 = first - point.1);
            curves
                .iter()
                .for_each(|part| remainder.points.iter_mut().zip(&part.points).for_each(|(sum, work)| sum.1 += work.1));
            curves.push(remainder);
            history(data, ENERGY, curves, false)
        },
    },
    Figure {
        name: "temperature-change",
        caption: "The relative change of the temperature on each surface.",
        draw: |data| map(data, "temperature_change", "δT / T"),
    },
    Figure {
        name: "energy-budget",
        caption: "The energies of the field and of the ions, what has come and gone, and the error in their sum.",
        draw: |data| {
            let parts = [
                ("field", "field_energy"),
                ("kinetic", "kinetic_energy"),
                ("sources", "source_energy"),
                ("buffers", "buffer_energy"),
                ("error", "energy_error"),
            ];
            history(
                data,
                ENERGY,
                parts.iter().map(|(label, name)| curve(data, label, "time", name)).collect::<Option<_>>()?,
                false,
            )
        },
    },
    Figure {
        name: "power-balance",
        caption: "The power that is supplied within each radius, that crosses it and that is stored, over the averaging time.",
        draw: |data| {
            let (times, window) = (data.values("time")?, data.summary.averaging?);
            let (first, last) = (times.partition_point(|&time| time < window.start), times.len().checked_sub(1)?);
            let power = |(label, name): (&str, &str)| {
                let rates = data.row(name, first)?.iter().zip(data.row(name, last)?);
                let rates = rates.map(|(before, after)| (after - before) / (window.end - window.start));
                Some(Curve::new(label, data.values("radius")?, rates))
            };
            let parts = [
                ("supplied", "supplied_energy_within"),
                ("crossing", "crossed_energy"),
                ("stored", "stored_energy_within"),
            ];
            let curves: Vec<Curve> = parts.into_iter().map(power).collect::<Option<_>>()?;
            let known = curves[0].points.iter().any(|point| point.1.is_finite());
            known.then(|| Lines { labels: [RADIUS, "power / volume (gyro-Bohm)"], curves, ..Lines::default() }.svg())
        },
    },
    Figure {
        name: "invariants",
        caption: "Changes of the mass, of ∫f² and of the entropy. Interpolation smooths filaments, which lowers ∫f².",
        draw: |data| {
            let parts = [("mass", "mass_change"), ("L2", "l2_change"), ("entropy", "entropy_change")];
            history(
                data,
                "relative change",
                parts.iter().map(|(label, name)| curve(data, label, "time", name)).collect::<Option<_>>()?,
                false,
            )
        },
    },
    Figure {
        name: "particle-balance",
        caption: "The sum of the weights over the sum of their sizes. It is zero if particles are conserved.",
        draw: |data| history(data, "Σw / Σ|w|", vec![curve(data, "", "time", "particle_imbalance")?], false),
    },
];
