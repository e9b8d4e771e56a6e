//! Fills in the keys that a case leaves out, from its plasma.

use super::resolution::Waves;
use super::{Setup, limits};
use crate::keys::{KEYS, SemiLagrangianTable};
use crate::model::{FastParticles, Interpolation, Maxwellian, Model, Scheme, Sources, collides};
use case::{Refusal, forbid, within};
use global::linear::Ladder;
use global::trapped::Points;
use global::{Plasma, Start, Tables, Timing, default_end};
use run::Precision;

fn sources(plasma: &Plasma, table: &mut SemiLagrangianTable) -> Result<Option<Sources>, Refusal> {
    forbid("semi_lagrangian.sources", &table.sources.filter(|_| !plasma.nonlinear), "in a linear run")?;
    let (Some(table), annulus) = (&mut table.sources, &plasma.torus.annulus) else { return Ok(None) };
    let rate = |key: &str, value: Option<f64>| {
        within(&format!("semi_lagrangian.sources.{key}"), value.unwrap_or(0.0), -1e3..=1e3)
    };
    if let Some(beams) = table.fast_particles {
        let key = |key: &str| format!("semi_lagrangian.sources.fast_particles.{key}");
        within(&key("power"), beams.power, 0.0..=1e3)?;
        within(&key("velocity"), beams.velocity, 1.0..=10.0)?;
        within(&key("temperature"), beams.temperature, 1.0..=30.0)?;
    }
    Ok(Some(Sources {
        beams: table.fast_particles,
        momentum: rate("momentum", table.momentum)?,
        heat: rate("heat", table.heat)? + table.fast_particles.map_or(0.0, |beams| beams.power),
        vorticity: rate("vorticity", table.vorticity)?,
        radius: KEYS.number(
            "sources.radius",
            &mut table.radius,
            annulus.range[0] + 0.25 * annulus.width(),
            annulus.range[0]..=annulus.range[1],
        )?,
        width: KEYS.number("sources.width", &mut table.width, 0.08 * annulus.width(), 1e-3 * annulus.width()..=1e9)?,
    }))
}

fn check_fast_particles(fast: FastParticles) -> Result<(), Refusal> {
    for (key, value, range) in [
        ("fraction", fast.fraction, 0.0..=0.5),
        ("velocity", fast.velocity, 0.0..=10.0),
        ("temperature", fast.temperature, 0.3..=30.0),
    ] {
        within(&format!("semi_lagrangian.fast_particles.{key}"), value, range)?;
    }
    Ok(())
}

/// The problem with the keys as they are given, and defaults for the rest, which it writes into the tables.
pub fn as_given(plasma: &Plasma, tables: &mut Tables<'_>, table: &mut SemiLagrangianTable) -> Result<Setup, Refusal> {
    let mut warnings = [plasma.background.warnings.clone(), tables.time.validate()?].concat();
    if plasma.torus.periods().is_some() {
        let remedy = "change `geometry.kind`, or set `solver` to \"global-pic\"";
        return Err(Refusal::new("geometry.kind", "a semi-Lagrangian run cannot have a stellarator", remedy));
    }
    if !plasma.adiabatic {
        let key = format!("species.{}.response", plasma.electron.name);
        let remedy = format!("set `{key}` to \"trapped\" or \"adiabatic\", or `solver` to \"global-pic\"");
        return Err(Refusal::new(key, "a semi-Lagrangian run cannot have kinetic passing electrons", remedy));
    }
    let (nonlinear, pinch, unit) = (plasma.nonlinear, plasma.torus.is_pinch(), plasma.time_unit());
    let mut starts = if nonlinear && !pinch && tables.modes.is_none() {
        vec![Start::Modes(Vec::new())]
    } else {
        tables.starts(plasma)?
    };
    if nonlinear && starts.len() > 1 {
        warnings.push("a nonlinear run starts from the first of `[modes]` alone".into());
        starts.truncate(1);
    }
    table.fast_particles.map_or(Ok(()), check_fast_particles)?;
    let (scheme, axisymmetric) = (*table.scheme.get_or_insert(Scheme::Split), table.toroidal_points == Some(1));
    let (waves, sources) = (Waves::new(plasma, &starts, axisymmetric), sources(plasma, table)?);
    // A flux-driven run ends as soon as it is steady.
    let driven = sources.is_some_and(|sources| sources.heat != 0.0);
    let turbulence_end = unit
        * if pinch {
            20.0
        } else if driven {
            2000.0
        } else {
            150.0
        };
    let end = starts
        .iter()
        .filter(|start| nonlinear || start.radial_wavenumber().is_some())
        .map(|start| default_end(plasma, start, turbulence_end))
        .fold(0.0, f64::max);
    let grids = table.grids(plasma, &starts, &waves, tables.time.end.unwrap_or(end))?;
    if nonlinear && !pinch && tables.modes.is_none() && !axisymmetric {
        starts[0] = Start::turbulence(plasma, grids[0].wedges[1], None);
    }
    let zonal = starts.iter().any(|start| start.radial_wavenumber().is_some());
    let zonal_flows = *table.zonal_flows.get_or_insert(true);
    forbid(
        "semi_lagrangian.zonal_flows",
        &(zonal && !zonal_flows).then_some(()),
        "on the mode n = 0, which is a zonal flow",
    )?;
    forbid("semi_lagrangian.heat_source", &table.heat_source.filter(|_| !nonlinear), "in a linear run")?;
    forbid("semi_lagrangian.relaxation", &table.relaxation.filter(|_| !nonlinear), "in a linear run")?;
    forbid("semi_lagrangian.hyperdiffusion", &table.hyperdiffusion.filter(|_| !nonlinear), "in a linear run")?;
    forbid("semi_lagrangian.tolerance", &table.tolerance.filter(|_| nonlinear), "in a nonlinear run")?;
    forbid("semi_lagrangian.convergence_check", &table.convergence_check.filter(|_| nonlinear), "in a nonlinear run")?;
    forbid("semi_lagrangian.refinements", &table.refinements.filter(|_| nonlinear), "in a nonlinear run")?;

    let stationary = nonlinear && !pinch && !collides(plasma);
    let buffered = nonlinear && (!pinch || sources.is_some());
    let held = f64::from(!pinch && !axisymmetric && sources.is_none()) * 0.05 / plasma.eddy_time();
    let heat_source =
        if nonlinear { KEYS.number("heat_source", &mut table.heat_source, held, 0.0..=1e6)? } else { 0.0 };
    let model = Model {
        grid: grids[0].clone(),
        scheme,
        interpolation: *table.interpolation.get_or_insert(Interpolation::Spline),
        field_aligned: table.field_aligned == Some(true),
        conservative: nonlinear && *table.conservative.get_or_insert(true),
        hyperdiffusion: if nonlinear {
            KEYS.number("hyperdiffusion", &mut table.hyperdiffusion, 0.5, 0.0..=100.0)?
        } else {
            0.0
        },
        maxwellian: *table.equilibrium.get_or_insert(if stationary {
            Maxwellian::Canonical
        } else {
            Maxwellian::Local
        }),
        fast_particles: table.fast_particles,
        sources,
        buffer_rate: KEYS.number("buffer_rate", &mut table.buffer_rate, f64::from(buffered) / unit, 0.0..=1e6)?,
        buffer_width: KEYS.number("buffer_width", &mut table.buffer_width, 0.1, 0.01..=0.5)?,
        heat_source,
        // Global PIC's noise control does the same, at this rate.
        relaxation: if nonlinear {
            KEYS.number("relaxation", &mut table.relaxation, 0.5 * heat_source, 0.0..=1e6)?
        } else {
            0.0
        },
        // The mean over N points errs by the Bessel function of order N.
        ring_points: KEYS.count(
            "ring_points",
            &mut table.ring_points,
            [(5.0 + 6.0 * waves.wavenumber).clamp(8.0, 64.0) - 1.3 * f64::from(nonlinear), 2.0],
            4..=64,
        )?,
        trapped_points: Points::resolve(KEYS, plasma, &mut table.trapped_points)?,
        flux_driven: driven,
        zonal_flows,
        start: starts[0].clone(),
        initial_amplitude: KEYS.number(
            "initial_amplitude",
            &mut table.initial_amplitude,
            (1e-3 / plasma.rho_star).min(1.0),
            0.0..=1e3,
        )?,
        precision: *tables.precision.get_or_insert(if nonlinear && !pinch { Precision::F32 } else { Precision::F64 }),
        seed: tables.seed,
        level: numerics::simd::level(),
        plasma: plasma.clone(),
    };
    if !nonlinear {
        within("semi_lagrangian.initial_amplitude", model.initial_amplitude, 1e-12..=1e3)?;
    }
    // A torus's geodesic acoustic mode sets the step wherever there is one.
    let sound = 2.0 * waves.parallel / unit * f64::from(pinch);
    let frequency = plasma.fastest_frequency(waves.wavenumber).max(sound);
    let usual = if zonal {
        0.25 / frequency
    } else if nonlinear && !pinch {
        // A step amplifies that mode by (ωΔt)⁴/8. Where q is near 1, as about the hot axis, Landau damping takes far more.
        let most = if grids[0].axis { 0.6 } else { 0.35 };
        let phase = |radius: f64| (1.1 - 0.5 * plasma.torus.safety_factor(radius)).clamp(0.35, most);
        plasma.largest(|radius| plasma.frequency(radius, waves.wavenumber) / phase(radius)).recip()
    } else {
        0.6 / frequency
    };
    let interval = if nonlinear { unit * if pinch { 0.25 } else { 1.0 } } else { (0.5 * unit).min(2.5 / frequency) };
    let (step, longest) = (tables.time.step.unwrap_or(usual), if nonlinear { 1e9 } else { 3.0 / frequency });
    let sample_interval = KEYS.number("sample_interval", &mut table.sample_interval, interval, 1e-9..=longest)?;
    let setup = Setup {
        models: starts.into_iter().zip(grids).map(|(start, grid)| Model { start, grid, ..model.clone() }).collect(),
        timing: Timing { given: tables.time.clone(), step, sample_interval, turbulence_end },
        tolerance: if nonlinear {
            0.0
        } else {
            KEYS.number("tolerance", &mut table.tolerance, if pinch { 0.002 } else { 0.01 }, 1e-6..=0.5)?
        },
        decomposition: table.decomposition.unwrap_or_default(),
        ladder: Ladder::default(),
        warnings,
    };
    limits::check(setup, usual)
}
