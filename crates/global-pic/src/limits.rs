//! Settings that cannot work, or are unlikely to, and the key that mends each.

use crate::aligned::{Mesh, Modes, POINTS_PER_WAVE};
use crate::model::{Integrator, Model};
use crate::settings::{KEYS, Setup};
use case::{Problem, rounded};
use global::{Plasma, Start};
use std::f64::consts::TAU;

/// Markers for each mode that is kept: below the first, the field is noise; below the second, it is noisy.
const MARKERS_PER_MODE: [f64; 2] = [2.0, 20.0];

/// What the semi-Lagrangian solver has and this one lacks.
pub fn check_plasma(plasma: &Plasma) -> Result<(), Problem> {
    let lacking = [
        ("geometry.kind".into(), "screw pinch", plasma.torus.is_pinch()),
        (
            format!("species.{}.collision_frequency", plasma.ion.name),
            "collisions",
            plasma.ion.collision_frequency > 0.0,
        ),
        ("physics.gyroaverage".into(), "Padé gyro-average", plasma.gyration == Some(plasma::Gyration::Pade)),
    ];
    lacking.into_iter().find(|(_, _, asked)| *asked).map_or(Ok(()), |(key, what, _)| {
        Err(Problem::new(
            &key,
            format!("a global PIC run has no {what}"),
            format!("change `{key}`, or set `solver` to \"semi-lagrangian\""),
        ))
    })
}

/// The default step. The midpoint rule amplifies a wave at the rate ω⁴Δt³/8.
pub fn longest_step(plasma: &Plasma, integrator: Integrator, shortest: f64) -> f64 {
    (if integrator == Integrator::Rk2 { 0.2 } else { 0.8 }) / plasma.fastest_frequency(shortest)
}

fn check_mesh(model: &Model, warnings: &mut Vec<String>) -> Result<(), Problem> {
    let (mesh, plasma, annulus) = (Mesh::whole(model), &model.plasma, &model.plasma.torus.annulus);
    let (q, points) =
        (annulus.safety_factor(annulus.radius), mesh.points(((annulus.radius - mesh.inner) / mesh.spacing) as usize));
    let warning = |problem: Problem| format!("{}: {}", problem.cause, problem.remedy);
    let listed = model.toroidal_modes.iter().flatten().copied();
    if let Some(n) = listed.clone().find(|n| !n.is_multiple_of(model.wedges)) {
        return Err(Problem::new(
            "global_pic.wedges",
            format!("the mode n = {n} does not fit 1/{} of the torus", model.wedges),
            "give a `global_pic.wedges` that divides every n",
        ));
    }
    // Turbulence has most of its energy below ky ρ = 0.5.
    let turbulent = (0.5 / plasma.ion.gyroradius()).min(model.max_wavenumber.unwrap_or(0.0)) / plasma.unit_wavenumber();
    let highest = listed.max().map_or(turbulent.floor(), f64::from);
    let needed = POINTS_PER_WAVE as f64 * (highest * q + 2.0) + 2.0;
    if needed > points as f64 {
        let problem = KEYS.raise(
            "poloidal_cells",
            format!(
                "the mesh is too coarse for n = {highest}, which has m = {:.0} on a ring of {points} points",
                highest * q
            ),
            (needed + 8.0) * model.poloidal_cells as f64 / points as f64,
        );
        if model.toroidal_modes.is_some() {
            return Err(problem);
        }
        warnings.push(warning(problem));
    }
    let wavenumber = if let Start::Zonal(wavenumber) = model.start {
        wavenumber
    } else {
        highest * plasma.unit_wavenumber() / plasma.rho_star
    };
    if wavenumber * mesh.spacing > 0.8 {
        let problem = KEYS.raise(
            "radial_cells",
            format!(
                "the mesh is too coarse for n = {highest}, with {:.1} rings to its wavelength",
                TAU / (wavenumber * mesh.spacing)
            ),
            wavenumber * annulus.width() / 0.8,
        );
        if wavenumber * mesh.spacing > 2.0 && model.toroidal_modes.is_some() {
            return Err(problem);
        }
        warnings.push(warning(problem));
    }
    if (model.slabs() * model.wedges as usize) as f64 * q < 12.0 {
        warnings.push(warning(KEYS.raise(
            "toroidal_cells",
            "the mesh is too coarse along the field to hold a ballooning mode or a geodesic acoustic one",
            12.0 / q,
        )));
    }
    let modes = Modes::estimate(model, &mesh);
    if modes > 1e9 {
        return Err(Problem::new(
            "global_pic",
            "the filter keeps more modes than the limit of 10⁹",
            "raise `global_pic.wedges`, or use fewer cells",
        ));
    }
    let per_mode = model.markers as f64 / modes.max(1.0);
    if per_mode < MARKERS_PER_MODE[1] {
        let remedy = format!(
            "raise `global_pic.markers` or `markers_per_cell` at least {:.1} times, or keep fewer modes",
            MARKERS_PER_MODE[1] / per_mode + 0.05
        );
        let problem = Problem::new(
            "global_pic",
            format!("there are too few markers: {} for about {modes:.0} modes", model.markers),
            remedy,
        );
        if per_mode < MARKERS_PER_MODE[0] {
            return Err(problem);
        }
        warnings.push(warning(problem));
    }
    Ok(())
}

/// `usual` is the default step, and `shortest` the largest ky ρ.
pub fn check(mut setup: Setup, usual: f64, shortest: f64) -> Result<Setup, Problem> {
    setup.models.iter().try_for_each(|model| check_mesh(model, &mut setup.warnings))?;
    setup.warnings.dedup();
    let (model, remedy) = (&setup.models[0], format!("lower `time.step` to {}, or remove it", rounded(usual)));
    let frequency = model.plasma.fastest_frequency(shortest);
    if setup.step * frequency > if model.integrator == Integrator::Rk2 { 1.0 } else { 2.8 } {
        return Err(Problem::new(
            "time.step",
            format!("a step of {} is unstable for waves of frequency {frequency:.2}", setup.step),
            remedy,
        ));
    }
    setup.warnings.extend(
        (setup.step > 2.0 * usual).then(|| format!("the step is long enough to change growth rates: {remedy}")),
    );
    if !setup.nonlinear() && setup.schedule(model).interval() * frequency > 3.0 {
        let cause = format!("the samples are too far apart for waves of frequency {frequency:.2}");
        return Err(Problem::new(
            "global_pic.sample_interval",
            cause,
            "lower `global_pic.sample_interval`, or remove it",
        ));
    }
    Ok(setup)
}
