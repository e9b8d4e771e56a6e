//! Measurements of the schemes themselves, for `gyrant verify`.

pub use crate::accelerator::checks::random_results;
pub use crate::aligned::checks::{banana, deposit_error, invariant_errors};
pub use crate::spline::checks::{manufactured_error, orbit_errors};

use crate::aligned::FieldAligned;
use crate::engine::{self, Engine, Ledger, Population};
use crate::markers::{BLOCK, PARTS, WEIGHT};
use crate::model::Model;
use crate::plan::Ranks;
use crate::scheme::Scheme;
use crate::settings::Setup;
use crate::spline::Splines;
use crate::stage::Stage;
use numerics::simd::{Level, Real};
use parallel::Communicator;
use std::io;

const STEPS_TO_GROW: usize = 30;

pub(crate) type Marker = [f64; PARTS];

pub(crate) fn alone(model: &Model) -> Ranks {
    Ranks::new(model, &Communicator::single(), 1, None)
}

/// Those of the main ion.
pub(crate) fn markers<T: Real, M>(engine: &Engine<T, M>) -> impl Iterator<Item = Marker> {
    engine.tiles[0].iter().flat_map(|tile| {
        (0..tile.count).map(|place| tile.state[place / BLOCK].each_ref().map(|row| row[place % BLOCK].to_f64()))
    })
}

/// Where these markers are after each step, with no potential. It is an error if one is lost, or if they hardly move.
pub(crate) fn path<M: Scheme<f64>>(
    model: &Model,
    starts: &[Marker],
    step: f64,
    steps: usize,
) -> io::Result<Vec<Vec<Marker>>> {
    let mut engine = Engine::<f64, M>::new(model, &alone(model))?;
    starts.iter().try_for_each(|start| engine.tiles[0][0].push(start))?;
    engine.tiles[0][0].pad();
    let (mut path, mut returned) = (vec![starts.to_vec()], 0);
    for _ in 0..steps {
        for stage in Stage::all(model.integrator, step) {
            returned += engine.push(0, stage).iter().map(|tally| tally.crossings).sum::<u64>();
        }
        path.push(markers(&engine).collect());
    }
    // A step that gives no number counts as one past a wall, and is undone. That keeps every invariant exactly.
    if 2 * returned >= (steps * starts.len()) as u64 {
        return Err(io::Error::other("the orbits took no steps, or half of their steps were undone"));
    }
    if path.iter().any(|markers| markers.len() != starts.len()) {
        return Err(io::Error::other("an orbit has lost its marker"));
    }
    Ok(path)
}

/// The field energy after some steps.
pub fn energy_after(setup: &Setup, level: Level, steps: usize) -> io::Result<f64> {
    let (model, mut ledger) = (Model { level, ..setup.models[0].clone() }, Ledger::default());
    let mut population = engine::new(&model, &alone(&model))?;
    population.load()?;
    (0..steps).try_for_each(|_| population.step(setup.timing.step, &mut ledger))?;
    Ok(population.field().energy)
}

/// The markers' work in a growing mode's potential, over the change of Σ Z w ⟨φ⟩ as they move through it for a moment. It is 1
/// if the force is the gradient of what the deposit interpolates, and the transforms are each other's adjoints.
pub fn work_ratio(setup: &Setup, moment: f64) -> io::Result<f64> {
    match setup.models[0].splines {
        None => work_ratio_of(setup, moment, FieldAligned::overlap),
        Some(_) => work_ratio_of(setup, moment, Splines::overlap),
    }
}

fn work_ratio_of<M: Scheme<f64>>(setup: &Setup, moment: f64, overlap: fn(&M) -> f64) -> io::Result<f64> {
    let model = &setup.models[0];
    let mut engine = Engine::<f64, M>::new(model, &alone(model))?;
    engine.load()?;
    // The first perturbation is in phase with its potential, and does no work.
    (0..STEPS_TO_GROW).try_for_each(|_| engine.step(setup.timing.step, &mut Ledger::default()))?;
    let (first, weights) = (overlap(&engine.scheme), markers(&engine).map(|marker| marker[WEIGHT]).collect::<Vec<_>>());
    let stage = Stage { first: true, last: true, summed: false, times: [moment; 2] };
    let work: f64 = engine.push(0, stage).iter().map(|tally| moment * (tally.power[0] + tally.power[1])).sum();
    let mut weights = weights.into_iter();
    for tile in &mut engine.tiles[0] {
        (0..tile.count)
            .zip(weights.by_ref())
            .for_each(|(place, weight)| tile.state[place / BLOCK][WEIGHT][place % BLOCK] = weight);
    }
    engine.deposit(false);
    Ok(work * model.plasma.ion.charge / model.markers as f64 / (overlap(&engine.scheme) - first))
}
