//! What the collision operator conserves, and how fast it slows a drifting species.

use super::model;
use crate::eigen::LinearOperator;
use crate::grid::Point;
use crate::model::Model;
use crate::setup::{Setup, Wavenumbers};
use crate::terms::root_equilibrium;
use numerics::statistics::worse;
use numerics::{Complex, random};
use std::io;

/// The drift-kinetic limit, which also has no fields.
const UNIFORM: Wavenumbers = Wavenumbers::Ballooning { kx: 0.0, ky: 0.0 };

fn linear_operator(setup: &Setup, wavenumbers: Wavenumbers) -> io::Result<LinearOperator> {
    LinearOperator::new(model(setup, wavenumbers, setup.common.resolution), setup.common.level)
}

/// √F, v∥ and the energy of a point, in its species' units.
fn particle(model: &Model, point: Point) -> [f64; 3] {
    let (v, mu, metric) =
        (model.grid.velocity[point.velocity], model.grid.moment[point.moment].0, &model.grid.metric[point.z]);
    let root = root_equilibrium(model.particle((point.species, point.moment, point.z)));
    [model.grid.root[point.velocity] * root, v, 0.5 * v * v + mu * metric.field_strength]
}

/// Each species' ⟨∫ (1, v∥, energy) √F g d³v⟩.
fn moments(model: &Model, g: &[Complex]) -> Vec<[f64; 3]> {
    let mut sums = vec![[0.0; 3]; model.plasma.kinetic.len()];
    for (point, g) in model.points().zip(g) {
        let [root, v, energy] = particle(model, point);
        let weight = model.grid.average[point.z] * model.grid.velocity_weight(point.moment, point.z) * root * g.re;
        sums[point.species].iter_mut().zip([1.0, v, energy]).for_each(|(sum, factor)| *sum += weight * factor);
    }
    sums
}

fn sampled(linear: &LinearOperator, value: impl Fn(Point, [f64; 3]) -> f64) -> Vec<Complex> {
    linear.model().points().map(|point| value(point, particle(linear.model(), point)).into()).collect()
}

/// A flow and a heating of each species' own, with noise of this size at the scale of the grid.
fn disturbed(linear: &LinearOperator, seed: u64, roughness: f64) -> Vec<Complex> {
    sampled(linear, |p, [root, v, energy]| {
        let smooth = random::uniform(seed, [p.species as u32, 0, 0, 1]).map(|value| value - 0.5);
        let rough = random::uniform(seed, [p.species, p.moment, p.velocity, 0].map(|index| index as u32))[0] - 0.5;
        root * (smooth[0] * v + smooth[1] * energy + smooth[2] * v * energy + roughness * rough)
    })
}

/// The particles, momentum and energy that collisions make or lose, over what the species exchange.
pub fn imbalances(setup: &Setup) -> io::Result<[f64; 3]> {
    let mut linear = linear_operator(setup, UNIFORM)?;
    let rate = linear.collision_rate(&disturbed(&linear, 0, 1.0));
    let (rates, species) = (moments(linear.model(), &rate), &linear.model().plasma.kinetic);
    let imbalance = |n: usize| {
        let terms = species
            .iter()
            .zip(&rates)
            .map(|(s, rate)| s.density * [s.mass * s.thermal_speed(), s.temperature][n - 1] * rate[n]);
        terms.clone().sum::<f64>().abs() / terms.map(f64::abs).sum::<f64>()
    };
    let particles = rates.iter().map(|rate| (rate[0] / rate[1].hypot(rate[2])).abs()).fold(0.0, worse);
    Ok([particles, imbalance(1), imbalance(2)])
}

/// The least rate at which collisions destroy the free energy of some random states, with k⊥ from 0 to 3.
pub fn least_dissipation(setup: &Setup) -> io::Result<f64> {
    let mut least = f64::INFINITY;
    for ky in [0.0, 0.1, 1.0, 3.0] {
        let mut linear = linear_operator(setup, Wavenumbers::Ballooning { kx: 0.0, ky })?;
        for seed in 0..8 {
            let budget = linear.load(&disturbed(&linear, seed, (seed % 2) as f64)).budget();
            least = -worse(-least, -budget.collisions / budget.free_energy);
        }
    }
    Ok(least)
}

/// −(du/dt)/u of one species that drifts through the others, in v_ref/L_ref.
pub fn slowing_rate(setup: &Setup, species: usize) -> io::Result<f64> {
    let mut linear = linear_operator(setup, UNIFORM)?;
    let g = sampled(&linear, |point, [root, v, _]| root * v * f64::from(point.species == species));
    let rate = linear.collision_rate(&g);
    Ok(-moments(linear.model(), &rate)[species][1] / moments(linear.model(), &g)[species][1])
}
