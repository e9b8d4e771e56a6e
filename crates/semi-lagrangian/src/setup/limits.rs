//! Settings that cannot work, or are unlikely to, and the key that mends each.

use super::Setup;
use crate::grid::velocity_scales;
use crate::keys::KEYS;
use crate::model::{Maxwellian, Model, Scheme, collides, exchanges};
use case::{Refusal, forbid, rounded};
use global::Start;
use std::f64::consts::PI;

/// The thermal speeds that the grid spans: below the first it is refused, and below the second it cuts off the tail.
const LEAST_SPAN: f64 = 2.5;
const ADVISED_SPAN: f64 = 3.8;

fn check_physics(model: &Model) -> Result<(), Refusal> {
    let (plasma, grid, only) = (&model.plasma, &model.grid, |given: bool| given.then_some(()));
    let flat = plasma.has_flat_background();
    forbid("profiles.model", &only(flat), "in a full-f run, whose gradients are its profiles' own")?;
    let collides = collides(plasma);
    forbid(
        "semi_lagrangian.fast_particles",
        &model.fast_particles.filter(|_| collides),
        "with collisions, which keep a Maxwellian",
    )?;
    if model.maxwellian == Maxwellian::Canonical && (collides || !plasma.nonlinear) {
        let cause = "collisions and linear runs are about the local Maxwellian";
        return Err(Refusal::new(
            "semi_lagrangian.equilibrium",
            cause,
            "set `semi_lagrangian.equilibrium` to \"local\"",
        ));
    }
    if grid.moments.len() < 4 && (!grid.drift_kinetic() || !plasma.torus.is_pinch() || plasma.gyration.is_some()) {
        return Err(KEYS.raise(
            "magnetic_moment_points",
            "one μ serves only a screw pinch with no gyro-average, and two or three nothing",
            4.0,
        ));
    }
    if grid.drift_kinetic() && exchanges(plasma) {
        return Err(KEYS.raise("magnetic_moment_points", "with one μ, species cannot collide with each other", 4.0));
    }
    if plasma.trapped.is_some() && plasma.nonlinear && grid.planes == 1 {
        let cause = "`trapped` electrons have no neoclassical transport";
        return Err(Refusal::new("semi_lagrangian.toroidal_points", cause, "make the electrons adiabatic"));
    }
    let vorticity = model.sources.filter(|sources| sources.vorticity != 0.0 && grid.drift_kinetic());
    forbid("semi_lagrangian.sources.vorticity", &vorticity, "with one μ, which has no P⊥")?;
    if model.field_aligned && (model.scheme == Scheme::Unsplit || grid.planes == 1) {
        let cause = "interpolation along the field needs the split scheme and more than one plane";
        return Err(Refusal::new("semi_lagrangian.field_aligned", cause, "remove `semi_lagrangian.field_aligned`"));
    }
    if !plasma.torus.is_pinch() && grid.wedges[0] > 1 {
        return Err(Refusal::new(
            "semi_lagrangian.poloidal_wedges",
            "a torus has no poloidal wedges",
            "remove `semi_lagrangian.poloidal_wedges`",
        ));
    }
    let padded = (grid.rings + 3) as f64 * (grid.velocities + 3) as f64 * (grid.planes + 3) as f64 * grid.wide() as f64;
    if model.scheme == Scheme::Unsplit && padded > f64::from(u32::MAX) {
        return Err(Refusal::new(
            "semi_lagrangian.scheme",
            "one μ has more points than the unsplit scheme's limit of 2³²",
            "use the split scheme",
        ));
    }
    Ok(())
}

fn check_grid(model: &Model, warnings: &mut Vec<String>) -> Result<(), Refusal> {
    let (plasma, grid, torus) = (&model.plasma, &model.grid, &model.plasma.torus);
    // A quantity, the least that is allowed and that is advised, and the advice if it has the latter.
    let mut least = |found: f64, [allowed, advised]: [f64; 2], advice: &dyn Fn(f64) -> Refusal| {
        let problem = advice(advised / found);
        warnings.extend((found < advised).then(|| format!("{}: {}", problem.cause, problem.remedy)));
        if found < allowed { Err(problem) } else { Ok(()) }
    };
    let (speed, largest) = (plasma.ion.thermal_speed(), 0.5 * grid.velocities as f64 * grid.velocity_spacing);
    let injected = model.sources.and_then(|own| own.beams).map(|own| (own.velocity, own.temperature.sqrt()));
    let fast = || model.fast_particles.map(|own| (own.velocity, own.temperature.sqrt())).into_iter().chain(injected);
    let beams = fast().map(|(velocity, width)| (largest / speed - velocity).max(0.01) / width).fold(f64::MAX, f64::min);
    let span = (largest / velocity_scales(plasma)[0]).min(beams);
    least(span, [LEAST_SPAN, ADVISED_SPAN], &|_| {
        let thermal = ADVISED_SPAN * velocity_scales(plasma)[0] / speed;
        let needed = fast().map(|(velocity, width)| velocity + ADVISED_SPAN * width).fold(thermal, f64::max);
        KEYS.raise(
            "max_velocity",
            format!("the velocity grid cuts off the distribution at {span:.1} thermal speeds"),
            1.01 * needed,
        )
    })?;
    let points = |own: Model| own.plasma.slowest_thermal_speed() / own.grid.velocity_spacing;
    least(model.species().into_iter().map(points).fold(f64::MAX, f64::min), [0.7, 1.4], &|more| {
        KEYS.raise("velocity_points", "the velocity grid is too coarse for a Maxwellian", more * grid.velocities as f64)
    })?;

    // The walls allow no net potential, so a lone half wave has a flow at each, where the orbits are cut off.
    if let Some(wavenumber) = model.start.radial_wavenumber() {
        let reach = (torus.annulus.radius - torus.annulus.range[0]).min(torus.annulus.range[1] - torus.annulus.radius);
        least(wavenumber * reach, [0.0, 0.9 * PI], &|more| {
            let remedy = format!(
                "raise `modes.kx` to {}, or widen `geometry.radial_range`",
                rounded(1.7 * more * wavenumber * plasma.rho_star)
            );
            Refusal::new("modes.kx", "the walls are near enough to lower the zonal residual by up to a fifth", remedy)
        })?;
    }
    let (toroidal, transform) = (f64::from(model.start.toroidal()), torus.transform(torus.annulus.radius));
    let poloidal =
        if let Start::Helix { poloidal, .. } = model.start { f64::from(poloidal) } else { toroidal / transform };
    for (number, wedges, key) in
        [(toroidal, grid.wedges[1], "wedges"), (poloidal.round(), grid.wedges[0], "poloidal_wedges")]
    {
        if number % f64::from(wedges) != 0.0 {
            let key = format!("semi_lagrangian.{key}");
            return Err(Refusal::new(
                &key,
                format!("the mode number {number} does not fit 1/{wedges} of a turn"),
                format!("give a `{key}` that divides it"),
            ));
        }
    }
    let along = if !model.field_aligned {
        toroidal
    } else if torus.is_pinch() {
        toroidal + transform * poloidal
    } else {
        2.0 * transform
    };
    for (waves, count, wedges, key) in [
        (poloidal, grid.angles, grid.wedges[0], "poloidal_points"),
        (along, grid.planes, grid.wedges[1], "toroidal_points"),
    ] {
        let points = count as f64 * f64::from(wedges) / waves.abs();
        least(points, [3.0, 6.0], &|more| {
            KEYS.raise(key, format!("the grid has {points:.1} points to a wavelength of the mode"), more * count as f64)
        })?;
    }
    Ok(())
}

/// `usual` is the default step.
pub fn check(mut setup: Setup, usual: f64) -> Result<Setup, Refusal> {
    for model in &setup.models {
        check_physics(model)?;
        check_grid(model, &mut setup.warnings)?;
        let duration = setup
            .timing
            .given
            .steps
            .map(|steps| steps as f64 * setup.timing.step)
            .or(setup.timing.given.end)
            .or(model.plasma.nonlinear.then(|| setup.timing.end(&model.plasma, &model.start)));
        let echo = model.recurrence_time().zip(duration).filter(|(echo, end)| end > echo && !collides(&model.plasma));
        setup.warnings.extend(echo.map(|(echo, end)| {
            let problem = KEYS.raise("velocity_points", "", model.grid.velocities as f64 * end / echo);
            format!("the run is longer than the recurrence time of {}: {}", rounded(echo), problem.remedy)
        }));
    }
    setup.warnings.dedup();
    let long = setup.timing.step > 3.0 * usual;
    setup.warnings.extend(long.then(|| {
        format!("the step is long enough to change growth rates: lower `time.step` to {}, or remove it", rounded(usual))
    }));
    Ok(setup)
}
