//! The figures of a linear run.

use crate::figure::{Data, Figure, KX, KY, TIME};
use crate::plot::{Curve, Drawn, Lines, MOST_CURVES, math};
use run::summary::{Mode, ModeStatus};
use std::f64::consts::{LN_10, PI};

type Wavenumber = (&'static str, &'static str, fn(&Mode) -> f64);

/// The axis label, the legend's symbol and the value of each wavenumber.
const WAVENUMBERS: [Wavenumber; 3] = [
    (KY, "k_{y}_", |mode| mode.ky),
    (KX, "k_{x}_", |mode| mode.kx),
    ("k_{∥}_L_{ref}_", "k_{∥}_", |mode| mode.parallel.unwrap_or(0.0)),
];

/// The wavenumbers that differ between modes, or else ky.
fn varying(modes: &[Mode]) -> Vec<Wavenumber> {
    let varies = |(_, _, value): &Wavenumber| modes.iter().any(|mode| value(mode) != value(&modes[0]));
    let varying: Vec<Wavenumber> = WAVENUMBERS.into_iter().filter(varies).collect();
    if varying.is_empty() { WAVENUMBERS[..1].into() } else { varying }
}

/// What tells a mode from the `others`, apart from the wavenumbers that are left out.
fn label(mode: &Mode, others: &[Mode], wavenumbers: &[Wavenumber]) -> String {
    let parts =
        wavenumbers.iter().map(|(_, symbol, value)| format!("{symbol} = {}", (value(mode) * 1e4).round() / 1e4));
    let rank = others.iter().any(|other| other.rank != mode.rank).then(|| format!("rank {}", mode.rank));
    math(&parts.chain(rank).collect::<Vec<_>>().join(", "))
}

/// A quantity against the first varying wavenumber, with a curve for each value of the others. Over ion
/// and electron scales it is divided by ky, so that both show.
fn spectrum(data: &Data, [name, scaled]: [&str; 2], value: fn(&Mode) -> [Option<f64>; 2]) -> Option<Drawn<String>> {
    let mut modes: Vec<Mode> = data.summary.modes.iter().filter(|mode| mode.ky > 0.0).cloned().collect();
    let wavenumbers = varying(&modes);
    let ((axis, _, position), others) = wavenumbers.split_first()?;
    modes.sort_by(|a, b| position(a).total_cmp(&position(b)));
    let wide = *axis == KY && modes.last()?.ky > 30.0 * modes[0].ky;
    let mut curves: Vec<Curve> = Vec::new();
    for mode in &modes {
        let scale = if wide { mode.ky } else { 1.0 };
        let ([Some(value), error], label) = (value(mode), label(mode, &modes, others)) else { continue };
        let index = curves.iter().position(|curve| curve.label == label).unwrap_or(curves.len());
        curves.extend((index == curves.len()).then(|| Curve { label, ..Curve::default() }));
        curves[index].points.push((position(mode), value / scale));
        curves[index].errors.push(error.unwrap_or(f64::NAN) / scale);
        curves[index].markers.push(mode.status == ModeStatus::Converged);
    }
    (!curves.is_empty()).then(|| {
        Lines {
            labels: [axis, if wide { scaled } else { name }],
            curves,
            logarithmic: [wide, false],
            ..Lines::default()
        }
        .svg()
    })
}

/// One curve for each of a spread of the modes.
pub fn by_mode(data: &Data, labels: [&str; 2], curve: impl Fn(usize) -> Option<Curve>) -> Option<Drawn<String>> {
    let (modes, wavenumbers) = (&data.summary.modes, varying(&data.summary.modes));
    let chosen = modes.iter().enumerate().step_by(modes.len().div_ceil(MOST_CURVES).max(1));
    let curves = chosen.filter_map(|(n, mode)| Some(Curve { label: label(mode, modes, &wavenumbers), ..curve(n)? }));
    let curves: Vec<Curve> = curves.filter(|curve| curve.points.iter().any(|point| point.1.is_finite())).collect();
    (!curves.is_empty()).then(|| Lines { labels, curves, ..Lines::default() }.svg())
}

/// The index of the fastest converged mode.
fn fastest(data: &Data) -> Option<usize> {
    let converged = data.summary.modes.iter().enumerate().filter(|(_, mode)| mode.status == ModeStatus::Converged);
    let rates = converged.filter_map(|(index, mode)| Some((index, mode.growth_rate?)));
    rates.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}

/// θ/π, and the real part, imaginary part and size of a field.
fn eigenfunction(data: &Data, name: &str, mode: usize) -> Option<[Vec<f64>; 4]> {
    let (real, imaginary) = (data.row(&format!("{name}_real"), mode)?, data.row(&format!("{name}_imaginary"), mode)?);
    let size = real.iter().zip(imaginary).map(|(re, &im)| re.hypot(im)).collect();
    Some([data.row("theta", mode)?.iter().map(|theta| theta / PI).collect(), real.into(), imaginary.into(), size])
}

/// One field of the fastest mode.
fn field(data: &Data, name: &str, symbol: &str, label: &str) -> Option<Drawn<String>> {
    let [theta, real, imaginary, size] = eigenfunction(data, name, fastest(data)?)?;
    let parts = [(format!("Re {symbol}"), real), (format!("Im {symbol}"), imaginary), (format!("|{symbol}|"), size)];
    let curves = parts.map(|(name, y)| Curve::new(math(&name), &theta, y));
    Some(Lines { labels: ["θ/π", label], curves: curves.into(), ..Lines::default() }.svg())
}

pub const FIGURES: &[Figure] = &[
    Figure {
        name: "growth-rate",
        caption: "Growth rate. Bars are the change from the next coarser grid; open circles are stable or unconverged.",
        draw: |data| {
            spectrum(data, ["γ (v_{ref}_/L_{ref}_)", "γ / k_{y}_ρ_{ref}_ (v_{ref}_/L_{ref}_)"], |mode| {
                [mode.growth_rate, mode.growth_rate_error]
            })
        },
    },
    Figure {
        name: "frequency",
        caption: "Frequency, positive in the ion diamagnetic direction.",
        draw: |data| {
            spectrum(data, ["ω (v_{ref}_/L_{ref}_)", "ω / k_{y}_ρ_{ref}_ (v_{ref}_/L_{ref}_)"], |mode| {
                [mode.frequency, mode.frequency_error]
            })
        },
    },
    Figure {
        name: "zonal-response",
        caption: "The zonal potential: geodesic acoustic oscillations about the residual.",
        draw: |data| {
            by_mode(data, [TIME, "⟨φ⟩(t) / ⟨φ⟩(0)"], |n| {
                Some(Curve::new("", data.row("time", n)?, data.row("zonal_response", n)?.to_vec()))
            })
        },
    },
    Figure {
        name: "eigenfunction",
        caption: "The potential of the fastest mode along the field line.",
        draw: |data| field(data, "eigenfunction", "φ", "φ / φ_{peak}_"),
    },
    Figure {
        name: "vector-potential",
        caption: "Its parallel vector potential: odd for a ballooning mode, and even for a tearing mode.",
        draw: |data| field(data, "vector_potential", "A_{∥}_", "v_{ref}_A_{∥}_ / φ_{peak}_"),
    },
    Figure {
        name: "parallel-magnetic-field",
        caption: "Its parallel magnetic field.",
        draw: |data| field(data, "parallel_magnetic_field", "δB_{∥}_", "(δB_{∥}_/B_{ref}_) / (eφ_{peak}_/T_{ref}_)"),
    },
    Figure {
        name: "envelopes",
        caption: "The size of each growing mode's potential along the field line.",
        draw: |data| {
            by_mode(data, ["θ/π", "|φ| / |φ|_{peak}_"], |n| {
                let [theta, _, _, size] = eigenfunction(data, "eigenfunction", n)?;
                (data.summary.modes[n].status == ModeStatus::Converged).then(|| Curve::new("", &theta, size))
            })
        },
    },
    Figure {
        name: "amplitude",
        caption: "The potential's root mean square on each mode's final grid.",
        draw: |data| {
            by_mode(data, [TIME, "log_{10}_ [ |φ|(t) / |φ|(0) ]"], |n| {
                Some(Curve::new("", data.row("time", n)?, data.row("log_amplitude", n)?.iter().map(|log| log / LN_10)))
            })
        },
    },
    Figure {
        name: "mode-balance",
        caption: "Powers over the free energy W of the fastest mode. Their difference tends to twice its growth rate.",
        draw: |data| {
            let mode = fastest(data)?;
            let (time, twice) = (data.row("balance_time", mode)?, 2.0 * data.summary.modes[mode].growth_rate?);
            let curves = vec![
                Curve::new("drive", time, data.row("drive_rate", mode)?.to_vec()).marked(),
                Curve::new("dissipation", time, data.row("dissipation_rate", mode)?.to_vec()).marked(),
                Curve::new("2γ", time, time.iter().map(|_| twice)),
            ];
            Some(Lines { labels: [TIME, "power / W (v_{ref}_/L_{ref}_)"], curves, ..Lines::default() }.svg())
        },
    },
];
