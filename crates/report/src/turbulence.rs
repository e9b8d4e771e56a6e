//! The figures of a nonlinear run.

use crate::figure::{Data, Figure, KX, KY, TIME};
use crate::film;
use crate::plot::{Curve, Drawn, Lines, Map, math, plain};
use std::f64::consts::PI;

const HEAT_FLUX: &str = "Q / Q_{gB}_";
const INTENSITY: &str = "⟨|φ|^{2}^⟩ (gyro-Bohm)";
const X: &str = "x / ρ_{ref}_";

fn by_species(data: &Data, x: &str, y: &str) -> Option<Vec<Curve>> {
    data.values(y)?;
    let names = data.summary.fluxes.keys().enumerate();
    names.map(|(n, name)| Some(Curve::new(plain(name), data.values(x)?, data.row(y, n)?.to_vec()))).collect()
}

pub fn curve(data: &Data, label: &str, x: &str, y: &str) -> Option<Curve> {
    Some(Curve::new(math(label), data.values(x)?, data.values(y)?.to_vec()))
}

/// Curves against time, with the averaging window shaded.
pub fn history(data: &Data, label: &str, curves: Vec<Curve>, logarithmic: bool) -> Option<Drawn<String>> {
    let window = data.summary.averaging?;
    Some(
        Lines {
            labels: [TIME, label],
            curves,
            logarithmic: [false, logarithmic],
            bands: Vec::from_iter(window.saturated.then_some(window.start..window.end)),
            to_scale: false,
        }
        .svg(),
    )
}

fn phases(data: &Data, name: &str, label: &str) -> Option<Drawn<String>> {
    let mut curves: Vec<Curve> = by_species(data, "ky", name)?.into_iter().map(Curve::marked).collect();
    curves.iter_mut().flat_map(|curve| &mut curve.points).for_each(|point| point.1 /= PI);
    Some(Lines { labels: [KY, label], curves, ..Lines::default() }.svg())
}

pub const FIGURES: &[Figure] = &[
    Figure {
        name: "heat-flux",
        caption: "Heat flux in Q_gB = n T v (ρ/L)², all reference values. Averages are taken over the shaded time.",
        draw: |data| history(data, HEAT_FLUX, by_species(data, "time", "heat_flux")?, false),
    },
    Figure {
        name: "particle-flux",
        caption: "Particle flux in Γ_gB = n v (ρ/L)².",
        // With one ion species and adiabatic electrons it is zero.
        draw: |data| {
            history(data, "Γ / Γ_{gB}_", by_species(data, "time", "particle_flux").filter(|c| c.len() > 1)?, false)
        },
    },
    Figure {
        name: "potential",
        caption: "The potential at the outboard midplane, at the last snapshot, in (T/e)(ρ/L).",
        draw: |data| {
            let (x, y) = (data.values("x")?, data.values("y")?);
            let values = data.values("potential")?.rchunks((x.len() * y.len()).max(1)).next()?;
            Some(Map { labels: [X, "y / ρ_{ref}_", "φ (gyro-Bohm)"], x, y, values, to_scale: false }.svg())
        },
    },
    Figure {
        name: "eddies",
        caption: "The potential without its zonal part: in a tokamak's cross-section, or else across the middle of the tube.",
        draw: |data| film::draw(data, false),
    },
    Figure {
        name: "film",
        caption: "The same over the last stretch of the run, as a film that a web browser plays.",
        draw: |data| film::draw(data, true),
    },
    Figure {
        name: "zonal-flow",
        caption: "The zonal E×B flow, in v (ρ/L).",
        draw: |data| {
            let (x, y, values) = (data.values("time")?, data.values("x")?, data.values("zonal_flow")?);
            Some(Map { labels: [TIME, X, "v_{y}_ (gyro-Bohm)"], x, y, values, to_scale: false }.svg())
        },
    },
    Figure {
        name: "zonal-shearing-rate",
        caption: "The root mean square shear of the zonal flow.",
        draw: |data| {
            history(data, "ω_{E}_ (v_{ref}_/L_{ref}_)", vec![curve(data, "", "time", "zonal_shearing_rate")?], false)
        },
    },
    Figure {
        name: "intensity",
        caption: "The mean square potential of the turbulence (ky > 0) and of the zonal modes (ky = 0).",
        draw: |data| {
            let mut zonal = curve(data, "zonal", "time", "zonal_intensity")?;
            let turbulent = curve(data, "turbulent", "time", "turbulent_intensity")?;
            // Zonal modes start from nothing, which would stretch the axis over empty decades.
            let floor = 0.01 * turbulent.points.iter().map(|point| point.1).fold(f64::MAX, f64::min);
            zonal.points.retain(|point| point.1 > floor);
            history(data, INTENSITY, vec![turbulent, zonal], true)
        },
    },
    Figure {
        name: "free-energy-balance",
        caption: "The free-energy balance. The remainder is the drive less all dissipation and the measured dW/dt.",
        draw: |data| {
            let mut curves = vec![
                curve(data, "drive", "time", "drive")?,
                curve(data, "hyperdiffusion", "time", "hyperdiffusion")?,
                curve(data, "grid dissipation", "time", "grid_dissipation")?,
            ];
            curves.extend(curve(data, "collisions", "time", "collisional_dissipation"));
            curves.extend(curve(data, "time step", "time", "step_dissipation"));
            let energy = curve(data, "", "time", "free_energy")?.points;
            let mut net: Vec<f64> = curves[0].points.iter().map(|point| point.1).collect();
            for loss in &curves[1..] {
                net.iter_mut().zip(&loss.points).for_each(|(net, point)| *net -= point.1);
            }
            let points = energy.windows(2).zip(net.windows(2)).map(|(w, net)| {
                (0.5 * (w[0].0 + w[1].0), 0.5 * (net[0] + net[1]) - (w[1].1 - w[0].1) / (w[1].0 - w[0].0))
            });
            curves.push(Curve { label: "remainder".into(), points: points.collect(), ..Curve::default() });
            history(data, "power (gyro-Bohm)", curves, false)
        },
    },
    Figure {
        name: "heat-flux-spectrum",
        caption: "The heat flux that each ky carries. It should be small at both ends.",
        draw: |data| {
            let curves = by_species(data, "ky", "heat_flux_spectrum")?.into_iter().map(Curve::marked).collect();
            Some(Lines { labels: [KY, HEAT_FLUX], curves, ..Lines::default() }.svg())
        },
    },
    Figure {
        name: "temperature-phase",
        caption: "The phase of each species' temperature over that of the potential. It carries most heat at ±π/2.",
        draw: |data| phases(data, "temperature_cross_phase", "phase of δT (π)"),
    },
    Figure {
        name: "density-phase",
        caption: "The same for the density. It carries no particles at 0 and π.",
        draw: |data| phases(data, "density_cross_phase", "phase of δn (π)").filter(|_| data.summary.fluxes.len() > 1),
    },
    Figure {
        name: "frequency-spectrum",
        caption: "The frequencies of the potential at each ky, over the strongest of that ky. Ions drift towards ω > 0.",
        draw: |data| {
            let (x, y) = (data.values("ky")?, data.values("omega")?);
            let scaled = |row: &[f64]| {
                let peak = row.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
                Vec::from_iter(row.iter().map(|power| power / peak))
            };
            let values = &data.values("frequency_spectrum")?.chunks(y.len()).flat_map(scaled).collect::<Vec<_>>();
            Some(Map { labels: [KY, "ω (v_{ref}_/L_{ref}_)", "|φ|^{2}^ / peak"], x, y, values, to_scale: false }.svg())
        },
    },
    Figure {
        name: "spectrum-ky",
        caption: "The mean square potential in each ky.",
        draw: |data| {
            let curves = vec![curve(data, "", "ky", "potential_spectrum_ky")?.marked()];
            Some(Lines { labels: [KY, INTENSITY], curves, logarithmic: [false, true], ..Lines::default() }.svg())
        },
    },
    Figure {
        name: "spectrum-kx",
        caption: "The mean square potential of the modes with ky > 0 in each kx.",
        draw: |data| {
            let curves = vec![curve(data, "", "kx", "potential_spectrum_kx")?];
            Some(Lines { labels: [KX, INTENSITY], curves, logarithmic: [false, true], ..Lines::default() }.svg())
        },
    },
    Figure {
        name: "parallel-structure",
        caption: "The mean square potential of the modes with ky > 0 along the field line.",
        draw: |data| {
            let mut curve = curve(data, "", "theta", "parallel_structure")?.marked();
            curve.points.iter_mut().for_each(|point| point.0 /= PI);
            Some(Lines { labels: ["θ/π", INTENSITY], curves: vec![curve], ..Lines::default() }.svg())
        },
    },
];
