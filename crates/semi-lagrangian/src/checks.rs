//! Measurements of the scheme itself, for `gyrant verify` and `gyrant bench`.

use crate::advection::{Coefficients, Column, Kernels, Plane, Stream};
use crate::engine::{self, Distribution, Engine};
use crate::equilibrium::{Equilibrium, Place};
use crate::grid::{Grid, LEAD};
use crate::layout::{Layout, by_column};
use crate::model::{Interpolation, Maxwellian, Model};
use crate::motion::{FORCES, Motion};
use crate::settings::Setup;
use crate::sources;
use device::{Device, Results};
use numerics::buffer::Buffer;
use numerics::dispatch;
use numerics::random::uniform;
use numerics::simd::Level;
use numerics::simd::Real;
use numerics::statistics::worse;
use parallel::{Communicator, PerThread};
use run::Precision;
use std::f64::consts::TAU;
use std::io;
use std::time::Instant;

fn alone(model: &Model) -> Layout {
    Layout::new(&model.grid, &Communicator::single(), 1, None)
}

/// Each value of the first plane with its ring, its place and its weight in velocity.
fn values<'a>(grid: &'a Grid, state: &'a [f64]) -> impl Iterator<Item = (usize, Place, f64, f64)> + 'a {
    state.chunks(grid.block()).flat_map(|block| block.chunks_exact(grid.sheet())).enumerate().flat_map(
        move |(index, sheet)| {
            let (ring, (moment, weight)) =
                (index / grid.velocities % grid.rings, grid.moments[index / (grid.velocities * grid.rings)]);
            let place = move |point: usize| Place {
                radius: grid.radius(ring),
                angle: grid.angle(point),
                velocity: grid.velocity(index % grid.velocities),
                moment,
            };
            (0..grid.angles).map(move |point| (ring, place(point), weight * grid.velocity_spacing, sheet[point]))
        },
    )
}

/// The means on one ring of the [sources' moments](sources) of f − f_eq, and then of its square over f_eq.
fn moments(model: &Model, state: &[f64], on: usize) -> [f64; 5] {
    let (equilibrium, mut sums, mut area) = (Equilibrium::new(model, model.maxwellian), [0.0; 5], 0.0);
    for (_, place, weight, value) in values(&model.grid, state).filter(|point| point.0 == on) {
        let field = model.plasma.torus.field_strength(place.radius, place.angle);
        let [a, b, c, d] = sources::moments(model.plasma.ion.mass, field, place.velocity, place.moment);
        sums.iter_mut()
            .zip([a, b, c, d, value / equilibrium.at(place)])
            .for_each(|(sum, factor)| *sum += weight * factor * value / (field * field));
        area += field.powi(-2) / (model.grid.velocities * model.grid.moments.len()) as f64;
    }
    sums.map(|sum| sum / area)
}

/// The rates at which a step of the plasma's sources changes the density, m v∥, the energy and P⊥ − P∥ on the middle ring,
/// over their envelope there.
pub fn source_rates(setup: &Setup, time: f64) -> io::Result<[f64; 4]> {
    let (model, ring) = (&setup.models[0], setup.models[0].grid.rings / 2);
    let after = |model: &Model| {
        let mut engine = Engine::<f64>::new(model, &alone(model))?;
        engine.coast(time);
        io::Result::Ok(moments(model, &engine.state, ring))
    };
    let (with, without) = (after(model)?, after(&Model { sources: None, ..model.clone() })?);
    let envelope = model
        .sources
        .map_or(1.0, |sources| (-((model.grid.radius(ring) - sources.radius) / sources.width).powi(2)).exp());
    Ok(std::array::from_fn(|n| (with[n] - without[n]) / (time * envelope)))
}

/// For a rough distribution: the largest change of the density, momentum or energy in a collision step, over the
/// distribution's size; and the part of ∫ δf²/M that is lost.
pub fn collision_errors(setup: &Setup, time: f64) -> io::Result<[f64; 2]> {
    let (model, ring) = (&setup.models[0], setup.models[0].grid.rings / 2);
    let (mut engine, equilibrium) =
        (Engine::<f64>::new(model, &alone(model))?, Equilibrium::new(model, Maxwellian::Local));
    // Rounded, so that the noise is the same where the nodes' last bits differ, as between processors.
    let noise = |place: Place| uniform(0, [place.velocity, place.moment, 0.0, 0.0].map(|x| (x as f32).to_bits()))[0];
    engine.fill(&|place| equilibrium.at(place) * (noise(place) + place.velocity), &|_, _, _| 1.0);
    let before = moments(model, &engine.state, ring);
    engine.collide(time);
    let after = moments(model, &engine.state, ring);
    Ok([(0..3).map(|n| (after[n] - before[n]).abs()).fold(0.0, worse) / before[4].sqrt(), 1.0 - after[4] / before[4]])
}

/// Starts from the canonical Maxwellian and then from the local one, both as departures from the local one, and advects with
/// no potential. Gives each one's change in the middle half of the range, over the difference between the two.
pub fn maxwellian_changes(setup: &Setup, steps: usize) -> io::Result<[f64; 2]> {
    let model = &Model { maxwellian: Maxwellian::Local, buffer: [0.0, 0.1], ..setup.models[0].clone() };
    let (local, canonical, rings) =
        (Equilibrium::new(model, Maxwellian::Local), Equilibrium::new(model, Maxwellian::Canonical), model.grid.rings);
    let change = |part: f64| {
        let (mut engine, difference) =
            (Engine::<f64>::new(model, &alone(model))?, |place: Place| canonical.at(place) - local.at(place));
        engine.fill(&|place| part * difference(place), &|_, _, _| 1.0);
        (0..steps).for_each(|_| engine.coast(setup.timing.step));
        let middle = values(&model.grid, &engine.state).filter(|point| (rings / 4..3 * rings / 4).contains(&point.0));
        let sums = middle.fold([0.0; 2], |sums, (_, place, weight, value)| {
            [
                sums[0] + weight * (value - part * difference(place)).powi(2),
                sums[1] + weight * difference(place).powi(2),
            ]
        });
        io::Result::Ok((sums[0] / sums[1]).sqrt())
    };
    Ok([change(1.0)?, change(0.0)?])
}

/// The potential after equal steps.
pub fn potential_after(setup: &Setup, level: Level, time: f64, steps: usize) -> io::Result<Vec<f64>> {
    let model = Model { level, ..setup.models[0].clone() };
    let mut distribution = engine::new(&model, &alone(&model))?;
    engine::load(&model, &mut *distribution);
    (0..steps).for_each(|_| _ = distribution.step(time / steps as f64));
    Ok(distribution.solver().potential.clone())
}

/// A wave along every axis, with zero slope at the ends of r and w. The place is in cells of χ, φ, w and r.
fn wave(grid: &Grid, place: [f64; 4]) -> f64 {
    let periods = [grid.angles, grid.planes, 2 * grid.velocities - 2, 2 * grid.rings - 2];
    place.iter().zip(periods).map(|(place, period)| (TAU * place / period as f64).cos()).product()
}

/// For each kernel: its name, its best seconds for a point, and its largest error on a smooth wave.
pub type Timing = (&'static str, f64, f64);

/// Times the solver's own kernels on one thread, on the grid of a screw pinch: Lagrange's interpolation with a constant
/// displacement along one to four axes, and the spline in four with a smooth one.
pub fn time_kernels(setup: &Setup, repeats: usize) -> io::Result<Vec<Timing>> {
    const MOVES: [f64; 4] = [0.3, 0.6, 0.45, 0.2];
    let model = &Model { interpolation: Interpolation::Lagrange, field_aligned: false, ..setup.models[0].clone() };
    let (grid, level, kernels, mut motion) = (
        &model.grid,
        model.level,
        Kernels::<f64>::new(&Model { conservative: false, ..model.clone() }),
        Motion::new(model),
    );
    let (mut state, mut scratch) = (Buffer::<f64>::zeroed(grid.rings * grid.block())?, kernels.scratch()?);
    let place = |n: usize| {
        let within = n % grid.block();
        [within % grid.pitch(), within / grid.pitch() % grid.planes, within / grid.sheet(), n / grid.block()]
            .map(|index| index as f64)
    };
    let error = |state: &[f64], moves: &dyn Fn([f64; 4]) -> [f64; 4]| {
        let of_point = |n: usize| {
            let (mut foot, moves) = (place(n), moves(place(n)));
            foot.iter_mut().zip(moves).for_each(|(place, moved)| *place -= moved);
            (foot[2], foot[3]) =
                (foot[2].clamp(0.0, grid.velocities as f64 - 1.0), foot[3].clamp(0.0, grid.rings as f64 - 1.0));
            (state[n] - wave(grid, foot)).abs()
        };
        (0..state.len())
            .step_by(101)
            .filter(|n| place(*n)[0] < grid.angles as f64 && place(*n)[2] < grid.velocities as f64)
            .map(of_point)
            .fold(0.0, worse)
    };
    let measure = |name, state: &mut [f64], moves: &dyn Fn([f64; 4]) -> [f64; 4], work: &mut dyn FnMut(&mut [f64])| {
        let (mut best, mut worst) = (f64::MAX, None);
        // A quick kernel is tried for longer than another program's burst lasts.
        let begun = Instant::now();
        for _ in (0..).take_while(|&done| done < repeats || begun.elapsed().as_secs() < 2) {
            let started = Instant::now();
            work(state);
            best = best.min(started.elapsed().as_secs_f64());
            worst.get_or_insert_with(|| error(state, moves));
        }
        (name, best / grid.points(), worst.unwrap_or(f64::NAN))
    };
    let (fill, mut timings) = (
        |state: &mut [f64]| state.iter_mut().enumerate().for_each(|(n, value)| *value = wave(grid, place(n))),
        Vec::new(),
    );
    for rows in motion.forces.chunks_mut(FORCES * grid.wide()) {
        rows.chunks_mut(grid.wide())
            .zip([MOVES[3], 0.0, MOVES[2]])
            .for_each(|(row, moved)| row[LEAD / 2..].fill(moved));
    }
    let flat = Kernels::new(&Model {
        grid: Grid { planes: 1, velocities: grid.velocities * grid.planes, ..grid.clone() },
        ..model.clone()
    });
    let stream = |_| Stream { planes: MOVES[1], slope: MOVES[0] / MOVES[1] };
    for (axes, name) in (1..).zip(["1D Lagrange", "2D Lagrange", "3D Lagrange", "4D Lagrange"]) {
        let mut advect = |state: &mut [f64]| {
            for (ring, block) in state.chunks_mut(grid.block()).enumerate() {
                dispatch!(level, simd => if axes == 1 { &flat } else { &kernels }.stream(simd, block, &stream, &mut scratch));
                if axes > 2 {
                    let work =
                        Column { motion: &motion, ring, before: None, time: Some(1.0), after: None, moments: None };
                    dispatch!(level, simd => kernels.columns(simd, block, work, &mut scratch));
                }
            }
            let mut columns = by_column(state, grid.block(), grid.sheet());
            for plane in (0..grid.planes).filter(|_| axes > 3) {
                for rings in &mut columns {
                    let rows = Plane { rings, start: plane * grid.pitch() };
                    dispatch!(level, simd => kernels.drift(simd, rows, plane, &motion, [0.0, 1.0], &mut scratch));
                }
            }
        };
        fill(&mut state);
        timings.push(measure(
            name,
            &mut state,
            &|_| std::array::from_fn(|axis| MOVES[axis] * f64::from(axis < axes)),
            &mut advect,
        ));
    }

    let splines = Kernels::new(&Model { interpolation: Interpolation::Spline, ..model.clone() });
    let (mut coefficients, threads) = (Coefficients::new(grid)?, PerThread::new(|| splines.scratch())?);
    fill(&mut state);
    coefficients.fit_blocks(&splines, level, 0..grid.rings, &state, &threads);
    coefficients.fit_radially(&splines, level, &threads);
    // Under a cell, and of either sign along every axis.
    let shapes: [Vec<f64>; 4] = std::array::from_fn(|axis| {
        (0..grid.pitch()).map(|n| (TAU * n as f64 / grid.angles as f64 + axis as f64).sin()).collect()
    });
    let size = |plane: f64, velocity: f64| {
        [0.4 - 0.8 * plane / grid.planes as f64, 0.9 * (velocity / grid.velocities as f64 - 0.5)]
    };
    let moves = |[point, plane, velocity, _]: [f64; 4]| {
        shapes.each_ref().map(|shape| shape[point as usize] * size(plane, velocity)[0] + size(plane, velocity)[1])
    };
    let mut interpolate = |state: &mut [f64]| {
        for (ring, block) in state.chunks_mut(grid.block()).enumerate() {
            let feet =
                numerics::inlined!(|[velocity, plane, first]: [usize; 3], len: usize, moves: &mut [[f64; _]; 4]| {
                    let [amplitude, offset] = size(plane as f64, velocity as f64);
                    for (moves, shape) in moves.iter_mut().zip(&shapes) {
                        moves
                            .iter_mut()
                            .zip(&shape[first..first + len])
                            .for_each(|(moved, shape)| *moved = -shape * amplitude - offset);
                    }
                });
            dispatch!(level, simd => splines.interpolate_block(simd, &coefficients, ring, block, &mut scratch, feet));
        }
    };
    timings.push(measure("4D spline", &mut state, &moves, &mut interpolate));
    Ok(timings)
}

fn random_results_in<T: Real>(model: &Model, step: f64, device: Option<&Device>) -> io::Result<Results> {
    let (grid, mut found) = (&model.grid, Results::new());
    let mut engine = Engine::<T>::new(model, &Layout::new(grid, &Communicator::single(), 1, device))?;
    let (equilibrium, size) = (Equilibrium::new(model, model.maxwellian), 0.1 * model.plasma.rho_star.min(0.1));
    let random = |place: [f64; 4]| uniform(model.seed, place.map(|value| (value as f32).to_bits()))[0] - 0.5;
    engine.fill(
        &|place| size * equilibrium.at(place) * random([place.radius, place.angle, place.velocity, place.moment]),
        &|radius, angle, toroidal| 1.0 + random([radius, angle, toroidal, 0.0]),
    );
    found.push(("potential", engine.solver().potential.clone()));
    engine.step(step);
    engine.rescale(0.5);
    let means = engine.means();
    found.push(("fluxes", means.iter().flat_map(|ring| ring.fluxes).collect()));
    found.push(("square", means.iter().map(|ring| ring.square_change).collect()));
    found.push(("entropy", means.iter().map(|ring| ring.entropy_change).collect()));
    engine.array();
    let rows = engine
        .state
        .chunks(grid.block())
        .flat_map(|block| block.chunks(grid.pitch()).take(grid.velocities * grid.planes));
    found.push(("step", rows.flat_map(|row| &row[..grid.angles]).map(|value| value.to_f64()).collect()));
    Ok(found)
}

/// What each pass makes of an f − f_eq that is f_eq times random numbers.
pub fn random_results(setup: &Setup, device: Option<&Device>) -> io::Result<Results> {
    match setup.models[0].precision {
        Precision::F32 => random_results_in::<f32>(&setup.models[0], setup.timing.step, device),
        Precision::F64 => random_results_in::<f64>(&setup.models[0], setup.timing.step, device),
    }
}
