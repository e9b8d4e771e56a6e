//! Measurements of the scheme itself, for `gyrant verify`.

use crate::aligned::Mesh;
use crate::engine::{self, Engine, Ledger, Population};
use crate::markers::{BLOCK, MOMENT, PARTS, POLOIDAL, RADIUS, TOROIDAL, VELOCITY, WEIGHT};
use crate::model::Model;
use crate::plan::Ranks;
use crate::push::Stage;
use crate::settings::Setup;
use numerics::Complex;
use numerics::quadrature::gauss_legendre;
use numerics::simd::{Level, Real};
use parallel::Communicator;
use run::Precision;
use std::f64::consts::{PI, TAU};
use std::io;

const STEPS_TO_GROW: usize = 30;

type Marker = [f64; PARTS];

fn alone(model: &Model) -> Ranks {
    Ranks::new(model, &Communicator::single(), 1)
}

fn markers<T: Real>(engine: &Engine<T>) -> impl Iterator<Item = Marker> {
    let of_tile = |tile: usize| {
        let tile = &engine.tiles[tile];
        (0..tile.count).map(|place| tile.state[place / BLOCK].each_ref().map(|row| row[place % BLOCK].to_f64()))
    };
    (0..engine.tiles.len()).flat_map(of_tile)
}

/// The path, step by step and with no potential, from the reference surface's outboard midplane.
fn path(model: &Model, [velocity, moment]: [f64; 2], step: f64, steps: usize) -> io::Result<Vec<Marker>> {
    let mut engine = Engine::<f64>::new(model, &alone(model))?;
    engine.tiles[0].push(&[model.plasma.torus.annulus.radius, 0.0, 0.0, velocity, 0.0, moment, 1.0])?;
    engine.tiles[0].pad();
    let mut path: Vec<Marker> = markers(&engine).collect();
    for _ in 0..steps {
        Stage::all(model.integrator, step).for_each(|stage| drop(engine.push(stage)));
        path.extend(markers(&engine));
    }
    Ok(path)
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
            path(model, start, step, (duration / step).round() as usize)?.iter().map(invariants).collect();
        for value in &values {
            errors = [0, 1].map(|which| errors[which].max((value[which] / values[0][which] - 1.0).abs()));
        }
    }
    Ok(errors)
}

/// The bounce frequency and the full width of the banana with this v∥/B on the outboard midplane, and this μ.
pub fn banana(setup: &Setup, start: [f64; 2], step: f64, steps: usize) -> io::Result<[f64; 2]> {
    let path = path(&setup.models[0], start, step, steps)?;
    let turns = path.windows(2).zip(0..).filter_map(|(pair, n)| {
        let [before, after] = [pair[0][VELOCITY], pair[1][VELOCITY]];
        (before > 0.0 && after <= 0.0).then(|| step * (f64::from(n) + before / (before - after)))
    });
    let (turns, radii) = (turns.collect::<Vec<_>>(), || path.iter().map(|marker| marker[RADIUS]));
    let frequency = turns.get(1).map_or(f64::NAN, |second| TAU / (second - turns[0]));
    Ok([frequency, radii().fold(0.0, f64::max) - radii().fold(f64::MAX, f64::min)])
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
    let (mut engine, mesh) = (Engine::<T>::new(model, &alone(model))?, Mesh::whole(model));
    engine.load()?;
    engine.spread(false);
    let (mut found, mut sums) = (vec![Complex::ZERO; mesh.pitch()], [0.0; 2]);
    for (row, expected) in plain_charge(model, markers(&engine)).iter().enumerate() {
        engine.charge.take(&mesh, row / model.slabs(), row % model.slabs(), &mut found);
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

/// The field energy after some steps.
pub fn energy_after(setup: &Setup, level: Level, steps: usize) -> io::Result<f64> {
    let (model, mut ledger) = (Model { level, ..setup.models[0].clone() }, Ledger::default());
    let mut population = engine::new(&model, &alone(&model))?;
    population.load()?;
    (0..steps).try_for_each(|_| population.step(setup.step, &mut ledger))?;
    Ok(population.field().energy)
}

/// The markers' work in a growing mode's potential, over the change of Σ Z w ⟨φ⟩ as they move through it for a moment. It is 1
/// if the force is the gradient of what the deposit interpolates, and the transforms are each other's adjoints.
pub fn work_ratio(setup: &Setup, moment: f64) -> io::Result<f64> {
    let model = &setup.models[0];
    let mut engine = Engine::<f64>::new(model, &alone(model))?;
    engine.load()?;
    // The first perturbation is in phase with its potential, and does no work.
    (0..STEPS_TO_GROW).try_for_each(|_| engine.step(setup.step, &mut Ledger::default()))?;
    let (first, weights) = (engine.overlap(), markers(&engine).map(|marker| marker[WEIGHT]).collect::<Vec<_>>());
    let stage = Stage { first: true, last: true, summed: false, times: [moment; 2] };
    let work: f64 = engine.push(stage).iter().map(|tally| moment * (tally.power[0] + tally.power[1])).sum();
    let mut weights = weights.into_iter();
    for tile in &mut engine.tiles {
        (0..tile.count)
            .zip(weights.by_ref())
            .for_each(|(place, weight)| tile.state[place / BLOCK][WEIGHT][place % BLOCK] = weight);
    }
    engine.deposit(false);
    Ok(work * model.plasma.ion.charge / model.markers as f64 / (engine.overlap() - first))
}
