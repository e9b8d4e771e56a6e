//! Exact solutions that pass through the axis of a uniform screw pinch.

use super::values;
use crate::engine::{Distribution, Engine, Stage};
use crate::equilibrium::{Equilibrium, Place};
use crate::layout::Layout;
use crate::setup::Setup;
use numerics::statistics::worse;
use std::io;

/// The largest error of a blob of unit height, which a uniform E×B flow has taken across the axis in these steps.
pub fn axis_crossing(setup: &Setup, steps: usize) -> io::Result<f64> {
    let (model, grid) = (&setup.models[0], &setup.models[0].grid);
    let (mut engine, width) =
        (Engine::<f64>::new(model, &Layout::alone(&model.grid))?, 0.12 * model.plasma.torus.annulus.range[1]);
    let blob = |height: f64, radius: f64, angle: f64| {
        (-(radius * angle.cos() / width - 0.3).powi(2) - (radius * angle.sin() / width - height).powi(2)).exp()
    };
    engine.fill(&|_| 1.0, &|radius, angle, _| blob(-1.0, radius, angle));
    for _ in 0..steps {
        // The flow ρ* b × ∇φ then moves it up by two widths in a unit of time.
        for (at, value) in engine.solver.potential.iter_mut().enumerate() {
            let across = grid.radius(at / grid.sheet()) * grid.angle(at % grid.pitch()).cos();
            *value = 2.0 * width * across / model.plasma.rho_star;
        }
        engine.sweep(Stage::Corrector, 1.0 / steps as f64);
    }
    let errors = values(grid, &engine.ions[0].state)
        .map(|(_, place, _, value)| (value - blob(1.0, place.radius, place.angle)).abs());
    Ok(errors.fold(0.0, worse))
}

/// The largest error of the potential (x + y²) exp(−r²), in units of the width, from its exact charge.
pub fn axis_potential(setup: &Setup) -> io::Result<f64> {
    let (model, grid, plasma) = (&setup.models[0], &setup.models[0].grid, &setup.models[0].plasma);
    let (mut engine, width) =
        (Engine::<f64>::new(model, &Layout::alone(&model.grid))?, 0.2 * plasma.torus.annulus.range[1]);
    // Its zonal part, the rest, and its Laplacian.
    let parts = |radius: f64, angle: f64| {
        let (square, [y, x]) =
            ((radius / width).powi(2), <[f64; 2]>::from(angle.sin_cos()).map(|own| own * radius / width));
        let laplacian = x * (4.0 * square - 8.0) + 2.0 + y * y * (4.0 * square - 12.0);
        [0.5 * square, x + y * y - 0.5 * square, laplacian / (width * width)].map(|part| part * (-square).exp())
    };
    let equilibrium = Equilibrium::new(model, model.maxwellian);
    engine.fill(&|place: Place| equilibrium.at(place), &|radius, angle, _| {
        let [_, waves, laplacian] = parts(radius, angle);
        plasma.screening(radius)[1] * waves - plasma.gyroradius().powi(2) * laplacian
    });
    // The level of the zonal part means nothing, and is taken to be that on the axis.
    let level = engine.solver.levels[0] - parts(grid.inner, 0.0)[0];
    let error = |(ring, point): (usize, usize)| {
        let [zonal, waves, _] = parts(grid.radius(ring), grid.angle(point));
        (engine.solver.potential[ring * grid.sheet() + point] - level - zonal - waves).abs()
    };
    let central = (0..grid.rings / 2).flat_map(|ring| (0..grid.angles).map(move |point| (ring, point)));
    Ok(central.map(error).fold(0.0, worse))
}
