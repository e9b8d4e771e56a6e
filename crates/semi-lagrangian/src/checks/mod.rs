//! Measurements of the scheme itself. This crate's tests and `gyrant verify` judge them.

mod axis;
mod timing;

pub use axis::{axis_crossing, axis_potential};
pub use timing::{Timing, time_kernels};

use crate::engine::{self, Distribution, Engine};
use crate::equilibrium::{Equilibrium, Place};
use crate::grid::Grid;
use crate::layout::Layout;
use crate::model::{Maxwellian, Model};
use crate::setup::Setup;
use crate::sources;
use device::{Device, Results};
use numerics::random::uniform;
use numerics::simd::{Level, Real};
use numerics::statistics::worse;
use parallel::Communicator;
use run::Precision;
use std::io;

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
        let mut engine = Engine::<f64>::new(model, &Layout::alone(&model.grid))?;
        engine.advect_without_field(time);
        io::Result::Ok(moments(model, &engine.ions[0].state, ring))
    };
    let (with, without) = (after(model)?, after(&Model { sources: None, ..model.clone() })?);
    Ok(std::array::from_fn(|n| (with[n] - without[n]) / (time * sources::envelope(model, ring))))
}

/// For a rough distribution: the largest change of the density, momentum or energy in a step of the collisions and the
/// relaxation, over the distribution's size; and the part of ∫ δf²/M that is lost.
pub fn collision_errors(setup: &Setup, time: f64) -> io::Result<[f64; 2]> {
    let (model, ring) = (&setup.models[0], setup.models[0].grid.rings / 2);
    let (mut engine, equilibrium) =
        (Engine::<f64>::new(model, &Layout::alone(&model.grid))?, Equilibrium::new(model, Maxwellian::Local));
    // Rounded, so that the noise is the same where the nodes' last bits differ, as between processors.
    let noise = |place: Place| uniform(0, [place.velocity, place.moment, 0.0, 0.0].map(|x| (x as f32).to_bits()))[0];
    engine.fill(&|place| equilibrium.at(place) * (noise(place) + place.velocity), &|_, _, _| 1.0);
    let before = moments(model, &engine.ions[0].state, ring);
    engine.collide(time);
    engine.relax(time);
    let after = moments(model, &engine.ions[0].state, ring);
    Ok([(0..3).map(|n| (after[n] - before[n]).abs()).fold(0.0, worse) / before[4].sqrt(), 1.0 - after[4] / before[4]])
}

/// Starts from the canonical Maxwellian and then from the local one, both as departures from the local one, and advects with
/// no potential. Gives each one's change in the middle half of the range, over the difference between the two.
pub fn maxwellian_changes(setup: &Setup, steps: usize) -> io::Result<[f64; 2]> {
    let model = &Model { maxwellian: Maxwellian::Local, buffer_rate: 0.0, ..setup.models[0].clone() };
    let (local, canonical, rings) =
        (Equilibrium::new(model, Maxwellian::Local), Equilibrium::new(model, Maxwellian::Canonical), model.grid.rings);
    let change = |part: f64| {
        let (mut engine, difference) = (Engine::<f64>::new(model, &Layout::alone(&model.grid))?, |place: Place| {
            canonical.at(place) - local.at(place)
        });
        engine.fill(&|place| part * difference(place), &|_, _, _| 1.0);
        (0..steps).for_each(|_| engine.advect_without_field(setup.timing.step));
        let middle =
            values(&model.grid, &engine.ions[0].state).filter(|point| (rings / 4..3 * rings / 4).contains(&point.0));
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
    let mut distribution = engine::new(&model, &Layout::alone(&model.grid))?;
    engine::load(&model, &mut *distribution);
    (0..steps).for_each(|_| _ = distribution.step(time / steps as f64));
    Ok(distribution.solver().potential.clone())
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
    engine.collide(step);
    engine.relax(step);
    engine.step(step);
    engine.rescale(0.5);
    let means = engine.means().concat();
    found.push((
        "fluxes",
        means.iter().flat_map(|ring| [ring.flux.energy, ring.flux.particles, ring.momentum_flux]).collect(),
    ));
    found.push(("square", means.iter().map(|ring| ring.square_change).collect()));
    found.push(("entropy", means.iter().map(|ring| ring.entropy_change).collect()));
    engine.arrays();
    let rows = engine
        .ions
        .iter()
        .flat_map(|own| own.state.chunks(grid.block()))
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
