//! The time step's kernels, the eigensolver's matrix, its adjoint and the budget are of one operator.

use super::{MILLER, assert_near, finish, rates, setup};
use flux_tube::Sensitivity;
use flux_tube::domain::Ranks;
use flux_tube::eigen::{Factorisation, LinearOperator};
use flux_tube::model::Model;
use flux_tube::setup::Wavenumbers;
use numerics::Complex;
use numerics::exponentials::norm;
use numerics::random::uniform;
use parallel::Communicator;

/// Three species and three fields, rotating on a tilted surface, on a packed grid that fits no vector width.
const EVERY_TERM: &str = "species.ion.density=0.82 \
    species.carbon={charge=6,mass=6,density=0.03,temperature=1.3,density_gradient=1,temperature_gradient=2} \
    species.electron={response='kinetic',charge=-1,mass=0.05,density=1,temperature=1.5,density_gradient=1,temperature_gradient=2} \
    physics={beta=0.002,parallel_magnetic_field=true,debye_length=0.3,rotation=0.15,rotation_gradient=0.3} \
    geometry.shape_cosines=[0.1] modes={ky=0.4,kx=0.1} geometry.poloidal_turns=3 \
    flux_tube={scheme='explicit',parallel_points=8,velocity_points=11,magnetic_moment_points=4,dissipation_gain_limit=3,refine=[]}";
const COLLISIONS: &str = "physics.collision_frequency=0.5";
/// Sums of thousands of terms round at about 10⁻¹⁴, and the fields amplify that by the ratio of the masses.
const ROUNDING: f64 = 1e-11;

fn random(len: usize, seed: u64) -> Vec<Complex> {
    (0..len as u32).map(|n| uniform(seed, [n, 0, 0, 0])).map(|u| Complex::new(u[0] - 0.5, u[1] - 0.5)).collect()
}

fn dot(a: &[Complex], b: &[Complex]) -> Complex {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Random parts are added to its drift and drive frequencies. They then have no symmetry at all.
fn operator(keys: &str) -> LinearOperator {
    let (common, ranks) = (setup(MILLER, &[EVERY_TERM, keys]).common, Ranks::alone(&Communicator::single()));
    let model = Model::new(&common, Wavenumbers::Ballooning { kx: 0.1, ky: 0.4 }, common.resolution, &ranks);
    let mut linear = LinearOperator::new(model, common.level).unwrap();
    let frequencies = linear.frequencies_mut();
    random(frequencies.len(), 0).into_iter().zip(frequencies).for_each(|(noise, value)| *value += noise.re);
    linear
}

/// A random g, which is zero at a point that the tube leaves out.
fn state(linear: &LinearOperator, seed: u64) -> Vec<Complex> {
    let model = linear.model();
    let values = model.points().zip(random(model.unknowns() as usize, seed));
    values.map(|(point, value)| value * f64::from(model.grid.holds(point.z, point.mode))).collect()
}

#[test]
fn the_adjoint_is_exact_with_no_symmetry_in_the_drifts_or_the_drive() {
    for keys in [
        "physics.collisions=sugama",
        "physics.collisions=lorentz flux_tube.parallel_boundary=absorbing",
        "physics.collisions=lenard-bernstein geometry.magnetic_shear=0",
        "physics.beta=0",
    ] {
        let keys = format!("{COLLISIONS} {keys}");
        let (mut forward, mut adjoint) = (operator(&keys), operator(&keys).transposed());
        let (a, b) = (state(&forward, 1), state(&forward, 2));
        // ⟨a, Lb⟩ and ⟨L†a, b⟩, in the free energy's product.
        let (direct, transposed) = (forward.apply(&b), adjoint.apply(&a));
        let (first, second) = (dot(&forward.left(&a), &direct), dot(&forward.left(&transposed), &b));
        assert!((first / second - 1.0).norm() < ROUNDING, "{keys}: {first} against {second}");
    }
}

#[test]
fn the_direct_solver_inverts_the_time_steps_operator_and_its_adjoint() {
    let (pole, outflow) = (Complex::new(0.7, -0.4), operator("flux_tube.parallel_boundary=outflow"));
    for mut linear in [operator(""), operator("").transposed(), operator("geometry.magnetic_shear=0"), outflow] {
        let source = state(&linear, 3);
        let g = Factorisation::new(&linear, pole).finish(&linear).solve(&linear, &source);
        let product = linear.apply(&g);
        let miss: Vec<Complex> = g.iter().zip(product).zip(&source).map(|((g, lg), b)| pole * g - lg - b).collect();
        assert!(norm(&miss) < ROUNDING * norm(&source), "{}", norm(&miss) / norm(&source));
    }
}

#[test]
fn the_budget_accounts_for_all_free_energy_that_the_operator_makes() {
    let mut linear = operator(COLLISIONS);
    let g = state(&linear, 4);
    let conjugate: Vec<Complex> = linear.left(&g).iter().map(Complex::conj).collect();
    let (power, budget) = (dot(&conjugate, &linear.apply(&g)).re, linear.load(&g).budget());
    assert_near(budget.drive, power + budget.dissipation(), 1e3 * ROUNDING);
    assert_near(budget.free_energy, 0.5 * dot(&conjugate, &g).re, ROUNDING);
}

#[test]
fn a_derivative_from_the_adjoint_matches_a_finite_difference() {
    derivative("geometry.safety_factor", 2.0);
    derivative("physics.rotation", 0.15);
}

fn derivative(key: &str, value: f64) {
    const STEP: f64 = 1e-3;
    let keys = "physics.collision_frequency=0.05 flux_tube.parallel_points=12";
    let plasma = |change: f64| setup(MILLER, &[EVERY_TERM, keys, &format!("{key}={}", value + change)]);
    let grids = plasma(0.0).frozen_grids(&finish(&plasma(0.0)).summary.modes).unwrap();
    let [above, below, _] = [STEP, -STEP, 0.0].map(|change| {
        let [growth_rate, frequency] =
            rates(&finish(&plasma(change).on_frozen_grids(&grids, true).unwrap()).summary.modes[0]);
        Complex::new(growth_rate, -frequency)
    });
    let sensitivity = Sensitivity::new(&plasma(0.0), &grids, 0).unwrap().unwrap();
    let found = sensitivity.change(&plasma(STEP)).unwrap() - sensitivity.change(&plasma(-STEP)).unwrap();
    // Both are centred. The eigenvalues have residuals of 10⁻⁷, and differ by about 10⁻⁴.
    assert!((found / (above - below) - 1.0).norm() < 0.01, "{found} against {}", above - below);
}
