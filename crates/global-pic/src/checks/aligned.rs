//! Measurements of the field-aligned scheme.

use super::common::{Marker, alone, markers, path};
use crate::aligned::Mesh;
use crate::engine::Engine;
use crate::markers::{MOMENT, POLOIDAL, RADIUS, TOROIDAL, VELOCITY, WEIGHT};
use crate::model::Model;
use crate::setup::Setup;
use numerics::Complex;
use numerics::quadrature::gauss_legendre;
use numerics::simd::{Level, Real};
use numerics::statistics::worse;
use run::Precision;
use std::f64::consts::{PI, TAU};
use std::io;

/// The path from the reference surface's outboard midplane.
fn orbit(model: &Model, [velocity, moment]: [f64; 2], step: f64, steps: usize) -> io::Result<Vec<Marker>> {
    let start = [model.plasma.torus.annulus.radius, 0.0, 0.0, velocity, 0.0, moment, 1.0];
    Ok(path(model, &[start], step, steps)?.concat())
}

/// The largest changes of energy and of toroidal canonical momentum, each over its natural size, along a trapped and a
/// passing orbit.
pub fn invariant_errors(setup: &Setup, step: f64, duration: f64) -> io::Result<[f64; 2]> {
    let model = &setup.models[0];
    let (torus, inertia) =
        (&model.plasma.torus, model.plasma.rho_star * model.plasma.ion.mass / model.plasma.ion.charge);
    let invariants = |marker: &Marker| {
        let (radius, velocity) = (marker[RADIUS], marker[VELOCITY]);
        let (field, nodes) =
            (torus.field_strength(radius, TAU * marker[POLOIDAL]), gauss_legendre(16, torus.annulus.radius, radius));
        let flux: f64 = nodes.iter().map(|&(radius, weight)| weight * torus.flux_gradient(radius)).sum();
        [
            0.5 * (velocity * field).powi(2) + marker[MOMENT] * field,
            velocity * torus.toroidal_field(radius)[0] - flux / inertia,
        ]
    };
    let mut errors = [0.0_f64; 2];
    for start in [[0.8, 2.0], [-2.0, 1.0]] {
        let values: Vec<[f64; 2]> =
            orbit(model, start, step, (duration / step).round() as usize)?.iter().map(invariants).collect();
        for value in &values {
            errors = [0, 1].map(|which| worse(errors[which], (value[which] / values[0][which] - 1.0).abs()));
        }
    }
    Ok(errors)
}

/// The bounce frequency and the full width of the banana with this v∥/B on the outboard midplane, and this μ.
pub fn banana(setup: &Setup, start: [f64; 2], step: f64, steps: usize) -> io::Result<[f64; 2]> {
    let path = orbit(&setup.models[0], start, step, steps)?;
    let turns = path.windows(2).zip(0..).filter_map(|(pair, n)| {
        let [before, after] = [pair[0][VELOCITY], pair[1][VELOCITY]];
        (before > 0.0 && after <= 0.0).then(|| step * (f64::from(n) + before / (before - after)))
    });
    let (turns, radii) = (turns.collect::<Vec<_>>(), || path.iter().map(|marker| marker[RADIUS]));
    let frequency = turns.get(1).map_or(f64::NAN, |second| TAU / (second - turns[0]));
    Ok([frequency, radii().fold(0.0, worse) - radii().fold(f64::MAX, f64::min)])
}

/// The charge on each ring of each slab, one point of one marker at a time. The two planes are the real and imaginary parts.
fn plain_charge(model: &Model, markers: impl Iterator<Item = Marker>) -> Vec<Vec<Complex>> {
    let (mesh, plasma, torus, slabs) = (Mesh::whole(model), &model.plasma, &model.plasma.torus, model.slabs());
    let mut rows: Vec<_> =
        (0..(mesh.cells + 1) * slabs).map(|row| vec![Complex::ZERO; mesh.points(row / slabs)]).collect();
    for marker in markers {
        let (radius, angle, along) = (marker[RADIUS], TAU * marker[POLOIDAL], marker[TOROIDAL] * slabs as f64);
        let field = torus.field_strength(radius, angle);
        let gyroradius = plasma.rho_star * plasma.ion.mass / plasma.ion.charge * (2.0 * marker[MOMENT] / field).sqrt();
        let tilt = -gyroradius * torus.shear_of_angle(radius) * angle.sin();
        let span = (gyroradius.powi(2) * torus.angle_metric(radius, angle) - tilt * tilt).sqrt();
        for point in 0..model.ring_points {
            let (sin, cos) = (PI * (2 * point + 1) as f64 / model.ring_points as f64).sin_cos();
            let across = (radius + gyroradius * (cos + 0.5 * span * sin * sin) - mesh.inner) / mesh.spacing;
            let (across, angle) =
                (across.clamp(0.0, mesh.cells as f64), angle + tilt * cos + span * sin * (1.0 - span * cos));
            for ring in [across as usize, across as usize + 1].into_iter().filter(|&ring| ring <= mesh.cells) {
                let label =
                    angle / TAU - marker[TOROIDAL] / (f64::from(model.wedges) * torus.safety_factor(mesh.radius(ring)));
                let (points, row) = (mesh.points(ring), &mut rows[ring * slabs + along as usize]);
                let around = label.rem_euclid(1.0) * points as f64;
                let weight = marker[WEIGHT] / model.ring_points as f64 * (1.0 - (across - ring as f64).abs());
                let planes = weight * Complex::new(1.0 - along.fract(), along.fract());
                row[around as usize % points] += planes * (1.0 - around.fract());
                row[(around as usize + 1) % points] += planes * around.fract();
            }
        }
    }
    rows
}

fn deposit_error_in<T: Real>(model: &Model) -> io::Result<f64> {
    let (mut engine, mesh) = (Engine::<T>::new(model, &alone())?, Mesh::whole(model));
    engine.load()?;
    let (expected, charge) = (plain_charge(model, markers(&engine)), engine.deposit_tiles(false));
    let (mut found, mut sums) = (vec![Complex::ZERO; mesh.pitch()], [0.0; 2]);
    for (row, expected) in expected.iter().enumerate() {
        charge[0].take(row / model.slabs(), row % model.slabs(), bytemuck::cast_slice_mut(&mut found));
        for (found, expected) in found.iter().zip(expected) {
            sums = [sums[0] + (found - expected).norm_sqr(), sums[1] + expected.norm_sqr()];
        }
    }
    Ok((sums[0] / sums[1]).sqrt())
}

/// The relative difference of the deposited charge from a plain implementation's.
pub fn deposit_error(setup: &Setup, level: Level) -> io::Result<f64> {
    let model = Model { level, ..setup.models[0].clone() };
    if model.precision == Precision::F32 { deposit_error_in::<f32>(&model) } else { deposit_error_in::<f64>(&model) }
}
