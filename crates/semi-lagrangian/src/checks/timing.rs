//! The kernels' speed and accuracy on a smooth wave, for `gyrant bench`.

use crate::advection::{Coefficients, Column, Kernels, Plane, Stream};
use crate::grid::{Grid, LEAD};
use crate::layout::{Layout, OWN, by_column};
use crate::model::{Interpolation, Model};
use crate::motion::{FORCES, Motion};
use crate::setup::Setup;
use numerics::buffer::Buffer;
use numerics::dispatch;
use numerics::statistics::worse;
use parallel::PerThread;
use std::f64::consts::TAU;
use std::io;
use std::time::Instant;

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
    let (grid, level, kernels) = (&model.grid, model.level, Kernels::<f64>::new(model));
    let mut motion = Motion::new(model, Layout::alone(grid).patch(OWN));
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
                        Column { motion: &motion, ring, before: None, time: Some(1.0), after: None, moments: &mut [] };
                    dispatch!(level, simd => kernels.columns(simd, block, work, &mut scratch));
                }
            }
            let mut columns = by_column(state, grid.block(), grid.sheet());
            for plane in (0..grid.planes).filter(|_| axes > 3) {
                for rings in &mut columns {
                    let rows = Plane { rings, start: plane * grid.pitch() };
                    dispatch!(level, simd => kernels.drift(simd, rows, plane, &motion, [0.0, 1.0, 0.0], &mut scratch));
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
    coefficients.fit_radially(&splines, level, 0.0, &threads);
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
