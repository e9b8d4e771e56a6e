//! Settings that cannot work, or are unlikely to, and the key that mends each.

use super::Setup;
use super::resolution::Waves;
use crate::collisions::{self, Bins};
use crate::keys::KEYS;
use crate::model::{Integrator, Model};
use crate::size::Size;
use crate::{aligned, spline};
use case::{Refusal, rounded};
use global::{Plasma, Start};
use plasma::radial::Surfaces;
use std::f64::consts::{PI, TAU};

/// Markers for each mode that is kept: below the first, the field is noise; below the second, it is noisy.
const FEWEST_MARKERS_PER_MODE: f64 = 2.0;
const ADVISED_MARKERS_PER_MODE: f64 = 20.0;
/// Below this, the cells of the collisions are twice as wide as they should be.
const LEAST_FILLING: f64 = 0.125;
/// The parts of k∥v that limit the step as a frequency would. The largest k∥ holds little but noise, so streaming needs
/// only a rough integral there, and a wave only to be stable.
const STREAMING: f64 = 0.6;
const WAVES: f64 = 0.5;

/// What this solver, or one of its meshes, lacks.
pub fn check_plasma(plasma: &Plasma, splines: bool) -> Result<(), Refusal> {
    if plasma.gyration == Some(plasma::Gyration::Pade) {
        let remedy = format!("change it{}", if splines { "" } else { ", or set `solver` to \"semi-lagrangian\"" });
        return Err(Refusal::new("physics.gyroaverage", "a global PIC run has no Padé gyro-average", remedy));
    }
    if plasma.background.physics.collisions.is_some_and(|own| own != plasma::CollisionModel::Sugama) {
        return Err(Refusal::new("physics.collisions", "a global PIC run has one collision operator", "remove it"));
    }
    let modelled = matches!(plasma.torus.annulus.surfaces, Surfaces::InverseField | Surfaces::LinearField);
    let need = plasma.needs_splines().or(plasma.torus.is_pinch().then_some(("geometry.kind", "a screw pinch")));
    match need {
        _ if splines && modelled => Err(Refusal::new(
            "geometry.kind",
            "the spline mesh needs a true magnetic field, which the s-α model is not",
            "set `geometry.kind` to \"circular\"",
        )),
        Some((key, what)) if !splines => {
            let remedy = if modelled { "`geometry.kind` to \"circular\"" } else { "`global_pic.mesh` to \"spline\"" };
            Err(Refusal::new(key, format!("the field-aligned mesh cannot have {what}"), format!("set {remedy}")))
        }
        _ => Ok(()),
    }
}

/// The default step for waves of this frequency. The midpoint rule amplifies one at the rate ω⁴Δt³/8.
pub fn longest_step(integrator: Integrator, frequency: f64) -> f64 {
    (if integrator == Integrator::Rk2 { 0.2 } else { 0.8 }) / frequency
}

/// What limits the step on the reference surface, since markers stream freely between their collisions.
pub fn collision_frequency(plasma: &Plasma) -> f64 {
    3.0 * collisions::fastest_rate(plasma, plasma.torus.annulus.radius)
}

/// What limits the splines' step at the largest k∥ that is kept: each species' streaming, and with kinetic electrons
/// the wave ω² = k∥² (1 + b)/(1/v_A² + b/v_e²), for b = k⊥²ρ_s² of the longest wave.
pub fn streaming_frequency(plasma: &Plasma, starts: &[Start], filter_width: f64) -> f64 {
    let (torus, annulus) = (&plasma.torus, &plasma.torus.annulus);
    let at = |radius: f64| {
        let order = |start: &Start| match *start {
            Start::Helix { poloidal, toroidal } => {
                (f64::from(toroidal) + f64::from(poloidal) * torus.transform(radius)).abs()
            }
            _ => 0.0,
        };
        let order = match torus.is_pinch() {
            true if plasma.nonlinear => filter_width,
            // Here the largest k∥ is the mode's own.
            true => 3.0 * starts.iter().map(order).fold(0.0, f64::max),
            false => (filter_width * torus.transform(radius)).max(torus.periods().map_or(0.0, f64::from)),
        };
        let speeds =
            plasma.kinetic.iter().map(|own| (own.profiles.temperature.value(radius) / own.species.mass).sqrt());
        let mut speed = STREAMING * speeds.fold(0.0, f64::max);
        if !plasma.adiabatic {
            let least = starts
                .iter()
                .map(|start| 0.5 * start.wavenumber(plasma))
                .reduce(f64::min)
                .filter(|_| !plasma.nonlinear);
            let inertia = least.unwrap_or(0.0).hypot(PI * plasma.rho_star / annulus.width()).powi(2) * plasma.ion.mass;
            let slowness = plasma.alfven_speed(radius).powi(-2) + inertia * plasma.electron.mass;
            speed = speed.max(WAVES * ((1.0 + inertia * plasma.electron.temperature) / slowness).sqrt());
        }
        speed * order / annulus.major_radius
    };
    (0..=16).map(|n| at(annulus.range[0] + annulus.width() * f64::from(n) / 16.0)).fold(0.0, f64::max)
}

/// The frequency that a linear run's samples must resolve. An Alfvén wave needs them closer, for its fit.
pub fn sampled_frequency(models: &[Model], shortest: f64) -> f64 {
    let magnetic = models.iter().filter(|model| model.plasma.beta > 0.0 && model.start.radial_wavenumber().is_none());
    let alfven = magnetic.map(|model| 3.0 * model.start.alfven_frequency(&model.plasma));
    alfven.fold(models[0].plasma.fastest_frequency(shortest), f64::max)
}

/// The points of the reference surface, and those that a wave needs.
fn points(model: &Model) -> [f64; 2] {
    if model.splines.is_some() {
        return [model.poloidal_cells as f64, spline::POINTS_PER_WAVE as f64];
    }
    let mesh = aligned::Mesh::whole(model);
    let ring = ((model.plasma.torus.annulus.radius - mesh.inner) / mesh.spacing) as usize;
    [mesh.points(ring) as f64, aligned::POINTS_PER_WAVE as f64]
}

fn check_mesh(model: &Model, waves: &Waves, warnings: &mut Vec<String>) -> Result<(), Refusal> {
    let (plasma, annulus, pinch) = (&model.plasma, &model.plasma.torus.annulus, model.plasma.torus.is_pinch());
    let ([points, per_wave], spacing) = (points(model), annulus.width() / model.radial_cells as f64);
    let (planes, chosen) = ((model.slabs() * model.wedges as usize) as f64, model.toroidal_modes.is_some());
    if let Some(periods) = plasma.torus.periods().filter(|periods| !periods.is_multiple_of(model.wedges)) {
        let cause = format!("1/{} of the torus is no whole number of its {periods} field periods", model.wedges);
        return Err(Refusal::new(
            "global_pic.wedges",
            cause,
            format!("give a `global_pic.wedges` that divides {periods}"),
        ));
    }
    let warning = |problem: &Refusal| format!("{}: {}", problem.cause, problem.remedy);
    let listed = model.toroidal_modes.iter().flatten().copied();
    let first = model.start.toroidal().unsigned_abs() * u32::from(pinch);
    if let Some(n) = listed.clone().chain([first]).find(|n| !n.is_multiple_of(model.wedges)) {
        return Err(Refusal::new(
            "global_pic.wedges",
            format!("the mode n = {n} does not fit 1/{} of the torus", model.wedges),
            "give a `global_pic.wedges` that divides every n",
        ));
    }
    // Turbulence has most of its energy below ky ρ = 0.5.
    let turbulent = (0.5 / plasma.ion.gyroradius()).min(model.max_wavenumber.unwrap_or(0.0)) / plasma.unit_wavenumber();
    let (highest, poloidal) = match (listed.max(), &model.start) {
        (listed, Start::Helix { poloidal, .. }) => (listed.unwrap_or(0).max(first).into(), f64::from(*poloidal)),
        (listed, _) => {
            let highest = listed.map_or(turbulent.floor(), f64::from);
            (highest, highest * annulus.safety_factor(annulus.radius) + 2.0)
        }
    };
    let mut coarse = |problem: Refusal, fatal: bool| {
        warnings.push(warning(&problem));
        if fatal { Err(problem) } else { Ok(()) }
    };
    let needed = per_wave * poloidal + if pinch { 0.0 } else { 2.0 };
    if needed > points {
        let m = if pinch { poloidal } else { poloidal - 2.0 };
        let cause =
            format!("the mesh is too coarse for n = {highest}, which has m = {m:.0} on a ring of {points} points");
        coarse(
            KEYS.raise("poloidal_cells", cause, (needed + 8.0) * model.poloidal_cells as f64 / points),
            chosen || pinch,
        )?;
    }
    if pinch && plasma.nonlinear && poloidal > waves.poloidal {
        return Err(KEYS.raise(
            "max_wavenumber",
            "the filter drops the mode from which the run starts",
            model.start.wavenumber(plasma),
        ));
    }
    let wavenumber = model.start.radial_wavenumber().unwrap_or(highest * plasma.unit_wavenumber() / plasma.rho_star);
    if !pinch && wavenumber * spacing > 0.8 {
        let rings = TAU / (wavenumber * spacing);
        let cause = format!("the mesh is too coarse for n = {highest}, with {rings:.1} rings to its wavelength");
        coarse(
            KEYS.raise("radial_cells", cause, wavenumber * annulus.width() / 0.8),
            wavenumber * spacing > 2.0 && chosen,
        )?;
    }
    if model.splines.is_none() && planes * annulus.safety_factor(annulus.radius) < 12.0 {
        let cause = "the mesh is too coarse along the field to hold a ballooning mode or a geodesic acoustic one";
        coarse(KEYS.raise("toroidal_cells", cause, 12.0 / annulus.safety_factor(annulus.radius)), false)?;
    }
    if model.splines.is_some() && spline::Mesh::new(model).harmonic.is_none() && planes < per_wave * highest {
        let cause = format!("the filter keeps n = {highest}, which {planes} cells around the torus cannot resolve");
        coarse(KEYS.raise("toroidal_cells", cause, per_wave * highest), chosen || pinch)?;
    }
    let modes = Size::of(model).modes;
    if modes > if model.splines.is_some() { 1e8 } else { 1e9 } {
        return Err(Refusal::new(
            "global_pic",
            "the filter keeps more modes than the limit of 10⁹, or of 10⁸ on the splines",
            "raise `global_pic.wedges`, or use fewer cells",
        ));
    }
    // The kernels number a mesh's rows with the 23 bits of an `f32`, and its nodes with 32.
    let layout = match model.splines {
        Some(_) => spline::Mesh::new(model).layout(model.slabs()),
        None => aligned::Mesh::whole(model).layout(),
    };
    if layout.points.len() * layout.slabs > 1 << 23 || u32::try_from(layout.nodes()).is_err() {
        return Err(Refusal::new(
            "global_pic",
            "the mesh has more nodes than the limit of 2³², or more rings in all its planes than that of 2²³",
            "raise `global_pic.wedges`, or use fewer cells",
        ));
    }
    let markers = model.species().map(|species| model.markers_of(species)).min().unwrap_or(0);
    let filled = Bins::new(model).filled;
    warnings.extend((model.collides() && filled < LEAST_FILLING).then(|| {
        format!(
            "with so few markers, collisions conserve momentum and energy only over wide cells: raise `global_pic.markers` at least {:.1} times",
            LEAST_FILLING / filled + 0.05
        )
    }));
    let per_mode = markers as f64 / modes.max(1.0);
    if per_mode < ADVISED_MARKERS_PER_MODE {
        let remedy = format!(
            "raise `global_pic.markers` or `markers_per_cell` at least {:.1} times, or keep fewer modes",
            ADVISED_MARKERS_PER_MODE / per_mode + 0.05
        );
        let problem = Refusal::new(
            "global_pic",
            format!("there are too few markers: {markers} for about {modes:.0} modes"),
            remedy,
        );
        if per_mode < FEWEST_MARKERS_PER_MODE {
            return Err(problem);
        }
        warnings.push(warning(&problem));
    }
    Ok(())
}

/// `frequency` limits the step, and `sampled` the interval between samples.
pub fn check(mut setup: Setup, waves: &Waves, frequency: f64, sampled: f64) -> Result<Setup, Refusal> {
    setup.models.iter().try_for_each(|model| check_mesh(model, waves, &mut setup.warnings))?;
    setup.warnings.dedup();
    let (model, usual) = (&setup.models[0], longest_step(setup.models[0].integrator, frequency));
    let remedy = format!("lower `time.step` to {}, or remove it", rounded(usual));
    if setup.timing.step * frequency > if model.integrator == Integrator::Rk2 { 1.0 } else { 2.8 } {
        return Err(Refusal::new(
            "time.step",
            format!("a step of {} is unstable for waves of frequency {frequency:.2}", setup.timing.step),
            remedy,
        ));
    }
    setup.warnings.extend(
        (setup.timing.step > 2.0 * usual).then(|| format!("the step is long enough to change growth rates: {remedy}")),
    );
    if !model.plasma.nonlinear && setup.timing.schedule(&model.plasma, &model.start).interval() * sampled > 3.0 {
        let cause = format!("the samples are too far apart for waves of frequency {sampled:.2}");
        return Err(Refusal::new(
            "global_pic.sample_interval",
            cause,
            "lower `global_pic.sample_interval`, or remove it",
        ));
    }
    Ok(setup)
}
