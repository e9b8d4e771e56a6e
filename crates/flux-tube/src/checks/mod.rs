//! Measurements of the numerical scheme itself, for `gyrant verify`, `gyrant bench` and the tests.
//! Each takes its plasma, geometry, grid and precision from a [`Setup`].

pub mod collisions;
mod oracle;

use crate::backend::new_tube;
use crate::domain::Ranks;
use crate::grid::Point;
use crate::keys::Scheme;
use crate::model::Model;
use crate::nonlinear::fill_with_noise;
use crate::operator::dissipation_factors;
use crate::setup::{Kind, Resolution, Setup, Wavenumbers};
use crate::step::Tube;
use crate::terms::{Dissipation, root_boltzmann, root_equilibrium};
use bytemuck::cast_slice;
use device::Device;
use device::Results;
use numerics::Complex;
use numerics::exponentials::norm;
use numerics::random::uniform;
use parallel::Communicator;
use std::io;

/// A density perturbation, in ρ_ref/L_ref, at which the bracket outweighs the linear terms.
const STRONG: f64 = 5.0;

fn model(setup: &Setup, wavenumbers: Wavenumbers, resolution: Resolution) -> Model {
    Model::new(&setup.common, wavenumbers, resolution, &Ranks::alone(&Communicator::single()))
}

fn stable_step(tube: &dyn Tube) -> io::Result<f64> {
    tube.stable_step().ok_or_else(|| io::Error::other("the solution became non-finite"))
}

fn own_model(setup: &Setup) -> Model {
    let wavenumbers = match &setup.kind {
        Kind::Nonlinear(settings) => settings.sizes.wavenumbers(),
        Kind::Linear(settings) => settings.targets[0].wavenumbers(),
    };
    model(setup, wavenumbers, setup.common.resolution)
}

/// A tube in which `steps` steps from strong noise have filled every mode.
fn stirred(setup: &Setup, steps: usize) -> io::Result<Box<dyn Tube>> {
    let mut tube = new_tube(&setup.common, own_model(setup))?;
    fill_with_noise(&mut *tube, STRONG, setup.common.seed);
    for _ in 0..steps {
        tube.step(0.5 * stable_step(&*tube)?);
    }
    Ok(tube)
}

fn difference(a: &[Complex], b: &[Complex]) -> Vec<Complex> {
    assert_eq!(a.len(), b.len(), "both are of one grid");
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// How far the step after `steps` steps is from the plain oracle's, relative to the change it makes.
/// The oracle has no collisions.
pub fn oracle_error(setup: &Setup, steps: usize) -> io::Result<f64> {
    let mut tube = stirred(setup, steps)?;
    let (before, step, strain) = (tube.values(), 0.5 * stable_step(&*tube)?, tube.strain());
    let modes = tube.model().grid.modes.clone();
    tube.step(step);
    let before = oracle::sheared(tube.model(), &modes, &before, tube.strain() - strain);
    let factors = dissipation_factors(&own_model(setup));
    let expected = oracle::change(tube.model(), &factors, &before, step);
    Ok(norm(&difference(&difference(&tube.values(), &before), &expected)) / norm(&expected))
}

/// The free energy that the bracket alone makes or loses, over the amount that it moves between
/// modes. It is not a number if the setup is linear.
pub fn bracket_imbalance(setup: &Setup) -> io::Result<f64> {
    let tube = stirred(setup, 10)?;
    let (model, g) = (tube.model(), tube.values());
    let (grid, mut power) = (&model.grid, vec![0.0; model.grid.modes.len()]);
    for ((p, chi), (g, transfer)) in model.points().zip(oracle::potential(model, &g)).zip(g.iter().zip(tube.bracket()))
    {
        let s = &model.plasma.kinetic[p.species];
        let root = grid.root[p.velocity] * root_equilibrium(model.particle((p.species, p.moment, p.z)));
        let weight =
            s.density * grid.modes[p.mode].multiplicity * grid.average[p.z] * grid.velocity_weight(p.moment, p.z);
        power[p.mode] += weight * ((s.temperature * g + s.charge * root * chi).conj() * transfer).re;
    }
    Ok(power.iter().sum::<f64>().abs() / power.iter().map(|power| power.abs()).sum::<f64>())
}

/// What each pass makes of a g that is wholly random, but for the symmetry of a real field.
pub fn random_results(setup: &Setup, device: Option<&Device>) -> io::Result<Results> {
    let (mut tube, mut found, flat) =
        (new_tube(&setup.on(device), own_model(setup))?, Results::new(), |values: &[Complex]| {
            cast_slice(values).to_vec()
        });
    let (modes, last) = (tube.model().grid.modes.clone(), tube.model().grid.kx_modes() - 1);
    tube.fill(&|Point { species, moment, z, mode, velocity }| {
        let draw = |mode: usize| {
            uniform(setup.common.seed, [species + 16 * moment, z, mode, velocity].map(|index| index as u32))
        };
        let value = |mode: usize| Complex::new(draw(mode)[0] - 0.5, draw(mode)[1] - 0.5);
        if modes[mode].ky == 0.0 { value(mode) + value(last - mode).conj() } else { value(mode) }
    });
    found.push(("fields", (0..tube.model().fields()).flat_map(|field| flat(tube.field(field))).collect()));
    found.push(("stable step", vec![stable_step(&*tube)?]));
    found.extend(Some(("bracket", flat(&tube.bracket()))).filter(|bracket| !bracket.1.is_empty()));
    // The implicit scheme measures its losses in a step, and stretches its history for a new length of step.
    if setup.common.scheme() == Scheme::Implicit {
        tube.measure_next_step();
        tube.step(0.7 * stable_step(&*tube)?);
        let budget = tube.budget();
        found.push(("all that the step dissipates", vec![budget.dissipation()]));
        found.push(("drive and stable step after it", vec![budget.drive.abs().ln(), stable_step(&*tube)?.ln()]));
    }
    let budget = tube.budget();
    found.push(("heat flux", budget.heat_flux.concat()));
    found.push(("dissipation", vec![budget.grid_dissipation, budget.hyperdiffusion]));
    found.extend(setup.common.physics.collisions.map(|_| ("collisional dissipation", vec![budget.collisions])));
    let before = tube.values();
    tube.step(0.5 * stable_step(&*tube)?);
    found.push(("change in a step", flat(&difference(&tube.values(), &before))));
    Ok(found)
}

/// log₂ of the ratio of successive changes, as a spacing is halved twice.
fn order(result: impl Fn(usize) -> io::Result<Vec<Complex>>) -> io::Result<f64> {
    let [coarse, medium, fine] = [result(1)?, result(2)?, result(4)?];
    Ok((norm(&difference(&coarse, &medium)) / norm(&difference(&medium, &fine))).log2())
}

/// The measured order in time, over four stable steps of a strongly nonlinear state.
pub fn time_order(setup: &Setup) -> io::Result<f64> {
    order(|division| {
        let mut tube = stirred(setup, 3)?;
        let step = stable_step(&*tube)? / (4 * division) as f64;
        (0..16 * division).for_each(|_| tube.step(step));
        Ok(tube.values())
    })
}

/// The measured orders in z and v∥, from φ of a smooth ballooning perturbation after one R₀/v_t.
pub fn grid_orders(setup: &Setup) -> io::Result<[f64; 2]> {
    const STEPS: usize = 300;
    let mut setup = setup.clone();
    let common = &mut setup.common;
    // The Maxwellian must be negligible at the grid's edge, and the clipped drift is not smooth.
    (common.velocity_space.max_velocity, common.drift_limit) = (7.0, f64::INFINITY);
    common.dissipation = Dissipation { velocity: common.dissipation.parallel, ..common.dissipation };
    let (common, ky) = (&setup.common, 0.3 / setup.common.plasma.main_species().gyroradius());
    let potential = |z_division: usize, v_division: usize| {
        let resolution = Resolution {
            poloidal_turns: 3,
            parallel_points: 48 * z_division,
            velocity_points: 32 * v_division + 1,
            magnetic_moment_points: 4,
        };
        let wavenumbers = Wavenumbers::Ballooning { kx: 0.0, ky };
        let mut tube = new_tube(common, model(&setup, wavenumbers, resolution))?;
        let grid = model(&setup, wavenumbers, resolution).grid;
        tube.fill(&|p| {
            let theta = grid.theta[p.z] + std::f64::consts::TAU * p.mode as f64;
            let root = grid.root[p.velocity] * root_boltzmann(grid.moment[p.moment].0, &grid.metric[p.z]);
            Complex::from(root * (-(theta - 0.5).powi(2) / 2.0).exp())
        });
        (0..STEPS).for_each(|_| tube.step(common.time_unit() / STEPS as f64));
        Ok(tube.field(0).chunks(grid.modes.len()).step_by(z_division).flatten().copied().collect())
    };
    Ok([order(|division| potential(division, 1))?, order(|division| potential(1, division))?])
}
