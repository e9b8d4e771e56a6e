//! Measurements of the spline scheme.

use super::common::{Marker, alone, path};
use crate::charge::{Charge, Sink};
use crate::markers::{MOMENT, POLOIDAL, RADIUS, TOROIDAL, Tile, VELOCITY};
use crate::model::{Deposition, Model};
use crate::scheme::Scheme;
use crate::setup::Setup;
use crate::spline::{Mesh, Splines};
use numerics::Complex;
use numerics::quadrature::gauss_legendre;
use numerics::statistics::worse;
use plasma::shape::{DIRECTION, FIELD, FLUX, Point, STRETCH, Shape, TILT, jacobian};
use std::f64::consts::{PI, TAU};
use std::io;

/// Of the differences that give the manufactured charge.
const STEP: f64 = 1e-4;

/// Two helical waves and a zonal flow that meet the boundary conditions.
fn manufactured(model: &Model, [radius, theta, phi]: [f64; 3]) -> f64 {
    let (annulus, n) = (&model.plasma.torus.annulus, model.toroidal_modes.iter().flatten().copied().max().unwrap_or(0));
    let (depth, resonant) =
        ((radius - annulus.range[0]) / annulus.width(), f64::from(n) * annulus.safety_factor(annulus.radius));
    let wave = |m: f64| (radius / annulus.radius).powf(m - 1.0) * (m * theta - f64::from(n) * phi + m).cos();
    (PI * depth).sin() * (wave(resonant.round()) + 0.5 * wave(resonant.round() - 1.0)) + (0.5 * PI * depth).cos()
}

/// The Jacobian times the charge that gives that potential, with long-wavelength polarisation. `mean` is φ̄.
fn charge(model: &Model, shape: &Shape, place: [f64; 3], mean: f64) -> f64 {
    let moved =
        |place: [f64; 3], axis: usize, step: f64| std::array::from_fn(|n| place[n] + step * f64::from(n == axis));
    let slope = |function: &dyn Fn([f64; 3]) -> f64, place: [f64; 3], axis: usize| {
        let step = STEP * if axis == 0 { place[0] } else { 1.0 };
        (function(moved(place, axis, step)) - function(moved(place, axis, -step))) / (2.0 * step)
    };
    // Only first derivatives of the shape enter, so its tangent serves.
    let [here, along_r, along_theta, _] = shape.table.derivatives(place);
    let near = |[radius, theta, _]: [f64; 3]| -> Point {
        std::array::from_fn(|n| here[n] + (radius - place[0]) * along_r[n] + (theta - place[1]) * along_theta[n])
    };
    let flux = |place @ [radius, ..]: [f64; 3], axis: usize| {
        let (at, [by_r, by_theta]) =
            (near(place), [0, 1].map(|axis| slope(&|place| manufactured(model, place), place, axis)));
        let (outward, span) =
            (at[STRETCH] * by_r + at[TILT] * by_theta / radius, (at[FLUX] * at[STRETCH] * radius).recip());
        let inertia = model.plasma.rho_star.powi(2) * model.plasma.weighted(radius, |species| species.mass);
        inertia * jacobian(radius, &at) / at[FIELD]
            * [at[STRETCH] * outward, at[TILT] / radius * outward + span * span * by_theta][axis]
    };
    let screened =
        model.plasma.screening(place[0])[1] * jacobian(place[0], &here) * (manufactured(model, place) - mean);
    screened - (0..2).map(|axis| slope(&|place| flux(place, axis), place, axis)).sum::<f64>()
}

/// The relative error of the potential that markers on Gauss's points give and then feel, when their weights are a
/// known potential's charge. The case is nonlinear and drift-kinetic, and lists its one n.
pub fn manufactured_error(setup: &Setup) -> io::Result<f64> {
    let (model, mesh) = (&setup.models[0], Mesh::new(&setup.models[0]));
    let (mut scheme, shape) =
        (Splines::<f64>::new(model, alone().domain(model), &alone())?, model.plasma.torus.shape());
    let rule = |[from, to]: [f64; 2], cells: usize| {
        let edge = |cell: usize| from + (to - from) * cell as f64 / cells as f64;
        (0..cells).flat_map(|cell| gauss_legendre(3, edge(cell), edge(cell + 1))).collect::<Vec<_>>()
    };
    let (around, along) = (rule([-0.5, 0.5], mesh.points), rule([0.0, 1.0], mesh.slabs));
    let angles = || around.iter().flat_map(|theta| along.iter().map(move |phi| ([theta.0, phi.0], theta.1 * phi.1)));
    let place = |radius: f64, [theta, phi]: [f64; 2]| [radius, TAU * theta, TAU * phi / f64::from(model.wedges)];
    let scale = (model.charge_of_marker(0) * model.plasma.torus.volume()).recip();
    let surface = |(radius, width): (f64, f64)| {
        let [sum, volume] = angles().fold([0.0; 2], |[sum, volume], (angles, area)| {
            let part = area * jacobian(radius, &shape.table.at(place(radius, angles)));
            [sum + part * manufactured(model, place(radius, angles)), volume + part]
        });
        let marker = |(angles, area): ([f64; 2], f64)| {
            [
                radius,
                angles[0],
                angles[1],
                0.0,
                scale * width * area * charge(model, &shape, place(radius, angles), sum / volume),
                0.0,
                0.0,
            ]
        };
        angles().map(marker).collect::<Vec<Marker>>()
    };
    let markers = parallel::map(rule(mesh.range, mesh.cells), surface).concat();
    let (mut tile, layout) = (Tile::new(mesh.range, markers.len())?, scheme.layout().clone());
    markers.iter().try_for_each(|marker| tile.push(marker))?;
    tile.pad();
    let mut sinks = Sink::all(&layout, Deposition::Replicas, [mesh.range].into_iter())?;
    scheme.deposit(0, &mut tile.copies(false), &mut sinks);
    scheme.analyse(&[Charge { layout: &layout, sinks: vec![&sinks[0]] }], None);
    scheme.solve().map_err(io::Error::other)?;
    scheme.synthesise(true, None);
    let found: Vec<f64> = tile.copies(false).flat_map(|block| scheme.potential_at(&block)).collect();
    if found.len() < markers.len() {
        return Err(io::Error::other("some markers have felt no potential"));
    }
    let [error, size] = markers.iter().zip(found).fold([0.0; 2], |[error, size], (marker, found)| {
        let exact = manufactured(model, place(marker[RADIUS], [marker[POLOIDAL], marker[TOROIDAL]]));
        [error + (found - exact).powi(2), size + exact * exact]
    });
    Ok((error / size).sqrt())
}

/// The N for which B is most nearly a function of θ − Nφ.
fn helicity(shape: &Shape, radius: f64) -> f64 {
    let [_, points, planes] = shape.table.counts;
    let strength = |turns: &i32| {
        let phase = |n: usize| {
            TAU * ((n % points) as f64 / points as f64 - f64::from(*turns) * (n / points) as f64 / planes as f64)
        };
        shape
            .surface(radius)
            .enumerate()
            .map(|(n, at)| Complex::from_polar(at[FIELD], phase(n)))
            .sum::<Complex>()
            .norm()
    };
    let turns = [-1, 1, 0].into_iter().max_by(|a, b| strength(a).total_cmp(&strength(b)));
    f64::from(turns.filter(|_| planes > 1).unwrap_or(0)) * f64::from(shape.table.periods)
}

/// Along passing and trapped orbits of the thermal speed, for these many toroidal transits: the largest relative change of
/// energy, and that of the momentum which symmetry conserves, in the first tenth of the time and in all of it. With the
/// covariant components' means G and I, that momentum is (Boozer, Phys. Fluids 26, 496 (1983))
///
/// ```text
/// ρ* (m/Z) v∥ (G + N I)/B − ∫ (ι − N) F r dr
/// ```
///
/// Its change is given as the shift in r, in L_ref, that it means.
pub fn orbit_errors(setup: &Setup, step: f64, transits: f64) -> io::Result<[f64; 3]> {
    // Without a potential the mesh only costs time.
    let model = &Model {
        radial_cells: 4,
        poloidal_cells: 8,
        toroidal_cells: 1,
        toroidal_modes: Some(vec![0]),
        ..setup.models[0].clone()
    };
    let (plasma, torus) = (&model.plasma, &model.plasma.torus);
    let (shape, start, speed) = (torus.shape(), torus.annulus.radius, plasma.ion.thermal_speed());
    let (helicity, inertia) = (helicity(&shape, start), plasma.rho_star * plasma.ion.mass / plasma.ion.charge);
    let field = |[radius, theta, phi]: [f64; 3]| {
        shape.table.at([radius, TAU * theta, TAU * phi / f64::from(model.wedges)])[FIELD]
    };
    let radii: Vec<f64> =
        (0..=32).map(|n| torus.annulus.range[0] + torus.annulus.width() * f64::from(n) / 32.0).collect();
    let current = |&radius: &f64| {
        let parts = shape.surface(radius).map(|at| at[FIELD] * (at[DIRECTION + 2] + helicity * at[DIRECTION + 1]));
        parts.sum::<f64>() / (shape.table.counts[1] * shape.table.counts[2]) as f64
    };
    let currents = numerics::splines::Spline::new(&radii, &radii.iter().map(current).collect::<Vec<_>>());
    let invariants = |marker: &Marker| {
        let (radius, field) = (marker[RADIUS], field([marker[RADIUS], marker[POLOIDAL], marker[TOROIDAL]]));
        let slope = |&(radius, weight): &(f64, f64)| {
            weight * (torus.transform(radius) - helicity) * torus.toroidal_flux_gradient(radius)
        };
        let flux: f64 = gauss_legendre(4, start, radius).iter().map(slope).sum();
        [
            (marker[VELOCITY].powi(2) + 2.0 * marker[MOMENT] * field) / (speed * speed),
            (inertia * marker[VELOCITY] * currents.at(radius)[0] / field - flux) / slope(&(start, 1.0)),
        ]
    };
    let launch = |(pitch, index): (f64, i32)| {
        let (theta, phi) = ((0.37 * f64::from(index)).fract() - 0.5, (0.23 * f64::from(index)).fract());
        [
            start,
            theta,
            phi,
            speed * pitch,
            0.0,
            0.5 * speed * speed * (1.0 - pitch * pitch) / field([start, theta, phi]),
            1.0,
        ]
    };
    let starts: Vec<Marker> = [1.0, -0.9, 0.7, -0.5, 0.3, -0.2, 0.1, 0.0].into_iter().zip(1..).map(launch).collect();
    let steps = (transits * TAU * plasma.time_unit() / step).ceil() as usize;
    let (first, mut errors) = (starts.iter().map(invariants).collect::<Vec<_>>(), [0.0_f64; 3]);
    // Counted back from the end, so that the last step is among those that are looked at.
    for (index, markers) in path(model, &starts, step, steps)?.iter().enumerate().rev().step_by(7) {
        for (now, first) in markers.iter().map(invariants).zip(&first) {
            let [energy, momentum] = [0, 1].map(|which| (now[which] - first[which]).abs());
            errors = [
                worse(errors[0], energy),
                worse(errors[1], if 10 * index < steps { momentum } else { 0.0 }),
                worse(errors[2], momentum),
            ];
        }
    }
    Ok(errors)
}
