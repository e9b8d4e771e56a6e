//! Measurements that hold for either mesh.

use crate::engine::{self, Engine, Totals};
use crate::markers::{BLOCK, PARTS, WEIGHT};
use crate::model::Model;
use crate::ranks::Ranks;
use crate::setup::Setup;
use crate::stage::{Stage, Tally};
use numerics::simd::{Level, Real};
use parallel::Communicator;
use std::io;

const STEPS_TO_GROW: usize = 30;

pub type Marker = [f64; PARTS];

pub fn alone() -> Ranks {
    Ranks::new(&Communicator::single(), 1, None)
}

/// The markers of the main ion.
pub fn markers<T: Real>(engine: &Engine<T>) -> impl Iterator<Item = Marker> {
    engine.tiles[0].iter().flat_map(|tile| tile.markers()).map(|marker| marker.map(T::to_f64))
}

/// Where these markers are after each step, with no potential. It is an error if one is lost, or if they hardly move.
pub fn path(model: &Model, starts: &[Marker], step: f64, steps: usize) -> io::Result<Vec<Vec<Marker>>> {
    let mut engine = Engine::<f64>::new(model, &alone())?;
    starts.iter().try_for_each(|start| engine.tiles[0][0].push(start))?;
    engine.tiles[0][0].pad();
    let (mut path, mut totals) = (vec![starts.to_vec()], Totals::default());
    for _ in 0..steps {
        let mut sums = Tally::default();
        Stage::all(model.integrator, step)
            .flat_map(|stage| engine.push(0, stage))
            .for_each(|tally| sums.add(tally, 1.0));
        engine.book(sums, &mut totals);
        if let Some(cause) = engine.failure {
            return Err(io::Error::other(cause));
        }
        path.push(markers(&engine).collect());
    }
    // A step that ends past a wall is undone, which keeps every invariant exactly.
    if 2 * totals.crossings >= (steps * starts.len()) as u64 {
        return Err(io::Error::other("the orbits took no steps, or half of their steps were undone"));
    }
    if path.iter().any(|markers| markers.len() != starts.len()) {
        return Err(io::Error::other("an orbit has lost its marker"));
    }
    Ok(path)
}

/// The field energy after some steps.
pub fn energy_after(setup: &Setup, level: Level, steps: usize) -> io::Result<f64> {
    let (model, mut totals) = (Model { level, ..setup.models[0].clone() }, Totals::default());
    let mut population = engine::new(&model, &alone())?;
    population.load()?;
    (0..steps).try_for_each(|_| population.step(setup.timing.step, &mut totals))?;
    Ok(population.field().energy)
}

/// The markers' work in a growing mode's potential, over the change of Σ Z w ⟨φ⟩ as they move through it for a moment. It is 1
/// if the force is the gradient of what the deposit interpolates, and the transforms are each other's adjoints.
pub fn work_ratio(setup: &Setup, moment: f64) -> io::Result<f64> {
    let model = &setup.models[0];
    let mut engine = Engine::<f64>::new(model, &alone())?;
    engine.load()?;
    // The first perturbation is in phase with its potential, and does no work.
    (0..STEPS_TO_GROW).try_for_each(|_| engine.step(setup.timing.step, &mut Totals::default()))?;
    let (first, weights) = (engine.scheme.overlap(), markers(&engine).map(|marker| marker[WEIGHT]).collect::<Vec<_>>());
    let stage = Stage { first: true, last: true, summed: false, times: [moment; 2] };
    let work: f64 = engine.push(0, stage).iter().map(|tally| moment * (tally.power[0] + tally.power[1])).sum();
    let mut weights = weights.into_iter();
    for tile in &mut engine.tiles[0] {
        (0..tile.count)
            .zip(weights.by_ref())
            .for_each(|(place, weight)| tile.state[place / BLOCK][WEIGHT][place % BLOCK] = weight);
    }
    engine.deposit(false);
    Ok(work * model.plasma.ion.charge / model.markers as f64 / (engine.scheme.overlap() - first))
}
