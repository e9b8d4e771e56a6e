//! The figures of a linear run.

use crate::figure::{Data, Figure, KX, KY, TIME};
use crate::plot::{Curve, Drawn, Gap, Lines, MOST_CURVES, math, plain};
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

/// What a spectrum shows of a mode: a value and its error, and what stands for them if nothing grows.
struct Quantity {
    value: fn(&Mode) -> [Option<f64>; 2],
    stable: fn(&Mode) -> Gap,
    /// Whether it is to be held against the shearing rate.
    is_growth: bool,
}

const GROWTH_RATE: Quantity = Quantity {
    value: |mode| [mode.growth_rate, mode.growth_rate_error],
    stable: |mode| Gap::Below(mode.growth_rate_bound.unwrap_or(0.0)),
    is_growth: true,
};
const FREQUENCY: Quantity =
    Quantity { value: |mode| [mode.frequency, mode.frequency_error], stable: |_| Gap::Absent, is_growth: false };

/// Adds a mode at `x`, divided by `scale`. The line joins only answers that are next to each other.
fn add(curve: &mut Curve, mode: &Mode, quantity: &Quantity, [x, scale]: [f64; 2]) {
    // The frequency and damping of a wave that nothing drives are answers, and have errors.
    let wave = mode.status == ModeStatus::Stable && mode.frequency_error.is_some();
    let ([value, error], answer) = ((quantity.value)(mode), wave || mode.status == ModeStatus::Converged);
    let stable = mode.status == ModeStatus::Stable && !wave;
    let point = value.filter(|_| !stable).map(|value| (x, value / scale, error.unwrap_or(f64::NAN) / scale));
    if point.is_none() {
        let gap = match (quantity.stable)(mode) {
            _ if !stable => Gap::Unknown,
            Gap::Below(limit) => Gap::Below(limit / scale),
            gap => gap,
        };
        curve.gaps.push((x, gap));
    }
    let parting = (!answer || point.is_none()).then_some((f64::NAN, f64::NAN, f64::NAN));
    for (x, y, error) in [parting, point, parting].into_iter().flatten() {
        curve.points.push((x, y));
        curve.errors.push(error);
        curve.markers.push(answer);
    }
}

/// A quantity against the first varying wavenumber, with a curve for each value of the others. Over ion
/// and electron scales it is divided by ky, so that both show.
fn spectrum(data: &Data, [name, scaled]: [&str; 2], quantity: &Quantity) -> Option<Drawn<String>> {
    let mut modes: Vec<Mode> = data.summary.modes.iter().filter(|mode| mode.ky > 0.0).cloned().collect();
    let wavenumbers = varying(&modes);
    let ((axis, _, position), others) = wavenumbers.split_first()?;
    modes.sort_by(|a, b| position(a).total_cmp(&position(b)));
    let wide = *axis == KY && modes.last()?.ky > 30.0 * modes[0].ky;
    let mut curves: Vec<Curve> = Vec::new();
    for mode in &modes {
        let label = label(mode, &modes, others);
        let index = curves.iter().position(|curve| curve.label == label).unwrap_or(curves.len());
        curves.extend((index == curves.len()).then(|| Curve { label, ..Curve::default() }));
        add(&mut curves[index], mode, quantity, [position(mode), if wide { mode.ky } else { 1.0 }]);
    }
    if let Some(rate) = data.summary.shearing_rate.filter(|_| quantity.is_growth) {
        let points = modes.iter().map(|mode| (position(mode), if wide { rate / mode.ky } else { rate })).collect();
        curves.truncate(MOST_CURVES - 1);
        curves.push(Curve { label: math("γ_{E}_, left out"), points, ..Curve::default() });
    }
    let stable = |mode: &Mode| mode.status == ModeStatus::Stable && (quantity.stable)(mode) != Gap::Absent;
    modes.iter().any(|mode| (quantity.value)(mode)[0].is_some() || stable(mode)).then(|| {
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

/// The index of the fastest mode that has an eigenfunction, whatever its status.
fn fastest(data: &Data) -> Option<usize> {
    let modes = &data.summary.modes;
    let drawn =
        |&index: &usize| data.row("eigenfunction_real", index).is_some_and(|row| row.iter().any(|x| x.is_finite()));
    let rate = |&index: &usize| modes[index].growth_rate.unwrap_or(f64::MIN);
    (0..modes.len()).rev().filter(drawn).max_by(|a, b| rate(a).total_cmp(&rate(b)))
}

/// θ/π, and the real part, imaginary part and size of a field.
fn eigenfunction(data: &Data, name: &str, mode: usize) -> Option<[Vec<f64>; 4]> {
    let (real, imaginary) = (data.row(&format!("{name}_real"), mode)?, data.row(&format!("{name}_imaginary"), mode)?);
    let size = real.iter().zip(imaginary).map(|(re, &im)| re.hypot(im)).collect();
    Some([data.row("theta", mode)?.iter().map(|theta| theta / PI).collect(), real.into(), imaginary.into(), size])
}

/// One field of the fastest mode.
fn field(data: &Data, name: &str, symbol: &str, quantity: &str) -> Option<Drawn<String>> {
    let (modes, index) = (&data.summary.modes, fastest(data)?);
    let [theta, real, imaginary, size] =
        eigenfunction(data, name, index).filter(|parts| parts[3].iter().any(|size| size.is_finite()))?;
    let angle = format!("θ/π  ({}: {})", label(&modes[index], modes, &varying(modes)), modes[index].status.name());
    let parts = [(format!("Re {symbol}"), real), (format!("Im {symbol}"), imaginary), (format!("|{symbol}|"), size)];
    let curves = parts.map(|(name, y)| Curve::new(math(&name), &theta, y));
    let bad = data.row("curvature", index).into_iter().flatten().zip(&theta).map(|(own, &theta)| (*own > 0.0, theta));
    let bad = Vec::from_iter(bad.filter(|own| own.1.is_finite()));
    let bands =
        bad.chunk_by(|a, b| a.0 == b.0).filter(|own| own[0].0).map(|own| own[0].1..own[own.len() - 1].1).collect();
    Some(Lines { labels: [&angle, quantity], curves: curves.into(), bands, ..Lines::default() }.svg())
}

/// Each species' flux of one kind over all the heat flux, against ky.
fn weights(data: &Data, channel: usize, quantity: &str) -> Option<Drawn<String>> {
    let mut modes = Vec::from_iter(data.summary.modes.iter().filter(|mode| mode.rank == 1 && !mode.weights.is_empty()));
    modes.sort_by(|a, b| a.ky.total_cmp(&b.ky));
    let curve = |name: &String| {
        let ratio = |mode: &&Mode| {
            let heat: f64 = mode.weights.values().map(|own| own.total.heat).sum();
            mode.weights.get(name).map_or(f64::NAN, |own| own.total.value(channel) / heat)
        };
        Curve::new(plain(name), &Vec::from_iter(modes.iter().map(|mode| mode.ky)), modes.iter().map(ratio)).marked()
    };
    let curves: Vec<Curve> = modes.first()?.weights.keys().map(curve).collect();
    let shown = modes.len() > 1 && modes.is_sorted_by(|a, b| a.ky < b.ky);
    let logarithmic = [modes.last()?.ky > 30.0 * modes[0].ky, false];
    (shown && curves.iter().flat_map(|own| &own.points).any(|point| point.1.abs() > 1e-3))
        .then(|| Lines { labels: [KY, quantity], curves, logarithmic, ..Lines::default() }.svg())
}

pub const FIGURES: &[Figure] = &[
    Figure {
        name: "growth-rate",
        caption: "Growth rate, with its error. Triangles are stable, with a bar up to the growth that is ruled out. Open \
                  circles are unconverged, as are crosses, which have no value.",
        draw: |data| spectrum(data, ["γ (v_{ref}_/L_{ref}_)", "γ / k_{y}_ρ_{ref}_ (v_{ref}_/L_{ref}_)"], &GROWTH_RATE),
    },
    Figure {
        name: "frequency",
        caption: "Frequency, positive in the ion diamagnetic direction. Triangles are stable; open circles and crosses are unconverged.",
        draw: |data| spectrum(data, ["ω (v_{ref}_/L_{ref}_)", "ω / k_{y}_ρ_{ref}_ (v_{ref}_/L_{ref}_)"], &FREQUENCY),
    },
    Figure {
        name: "heat-weights",
        caption: "Each species' share of the heat flux of the fastest mode.",
        draw: |data| weights(data, 0, "Q / ΣQ"),
    },
    Figure {
        name: "particle-weights",
        caption: "Its flux of particles, over that of heat.",
        draw: |data| weights(data, 1, "T_{ref}_Γ / ΣQ"),
    },
    Figure {
        name: "momentum-weights",
        caption: "Its flux of toroidal angular momentum along the current, over that of heat.",
        draw: |data| weights(data, 3, "Π / ΣQ (L_{ref}_/v_{ref}_)"),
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
        caption: "The potential of the fastest mode along the field line or, if nothing grows, of what decays most slowly. \
                  The curvature is bad where it is shaded.",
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
        caption: "The size of each potential along the field line, unless it is stable.",
        draw: |data| {
            by_mode(data, ["θ/π", "|φ| / |φ|_{peak}_"], |n| {
                let [theta, _, _, size] = eigenfunction(data, "eigenfunction", n)?;
                (data.summary.modes[n].status != ModeStatus::Stable).then(|| Curve::new("", &theta, size))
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
            let mode = fastest(data).filter(|&mode| data.summary.modes[mode].growth_rate > Some(0.0))?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spectrum_marks_stable_and_unconverged_modes_and_draws_no_line_across_them() {
        use ModeStatus::{Converged, Stable, Unconverged};
        let rows = [
            (Converged, Some(0.1)),
            (Converged, Some(0.2)),
            (Stable, None),
            (Converged, Some(0.3)),
            (Unconverged, Some(0.4)),
            (Converged, Some(0.5)),
            (Unconverged, None),
            (Stable, Some(-0.2)),
        ];
        let mut curve = Curve::default();
        for ((status, growth_rate), x) in rows.into_iter().zip(1..) {
            let mode = Mode { status, growth_rate, growth_rate_bound: Some(0.05), ..Mode::default() };
            add(&mut curve, &mode, &GROWTH_RATE, [x.into(), 1.0]);
        }
        let pieces = curve.points.split(|point| point.0.is_nan()).filter(|piece| !piece.is_empty());
        let pieces: Vec<Vec<f64>> = pieces.map(|piece| piece.iter().map(|point| point.0).collect()).collect();
        assert_eq!(pieces, [vec![1.0, 2.0], vec![4.0], vec![5.0], vec![6.0]]);
        assert_eq!(curve.gaps, [(3.0, Gap::Below(0.05)), (7.0, Gap::Unknown), (8.0, Gap::Below(0.05))]);
    }
}
