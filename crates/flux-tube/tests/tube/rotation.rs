//! A rotating plasma against theory, its symmetries, and the other scheme.

use super::{EXPLICIT, KINETIC_ELECTRONS, MILLER, SLAB, assert_near, assert_rates, mode, rates, summary};
use flux_tube::summary::BALANCE;
use numerics::Complex;
use run::summary::Mode;
use std::f64::consts::{PI, TAU};

const GRID: &str = "modes.ky=0.4 geometry.poloidal_turns=3 \
    flux_tube={parallel_points=16,velocity_points=24,magnetic_moment_points=8,convergence_check=false}";

fn momentum_over_heat(mode: &Mode) -> f64 {
    let weights = &mode.weights["ion"].total;
    weights.toroidal_momentum.unwrap() / weights.heat
}

/// Quasineutrality of a plane wave with T_e = T_i, driven by a density gradient of 1 and by the shear of the parallel flow:
/// 2 − Γ₀(ky²) ∫ F (ω − ky (1 + u′v))/(ω − k∥v) dv. Midpoint sums are exact to rounding for a wave that grows.
fn dispersion(omega: Complex, [ky, parallel, shear]: [f64; 3]) -> Complex {
    let gamma = (0..64).map(|n| (ky * ky * ((PI * (f64::from(n) + 0.5) / 64.0).cos() - 1.0)).exp()).sum::<f64>() / 64.0;
    let response = (-800..=800)
        .map(|n| 0.01 * f64::from(n))
        .map(|v| 0.01 * (-0.5 * v * v).exp() / TAU.sqrt() * (omega - ky * (1.0 + shear * v)) / (omega - parallel * v));
    2.0 - gamma * response.sum::<Complex>()
}

#[test]
fn the_shear_of_a_parallel_flow_drives_the_mode_of_the_dispersion_relation() {
    for (ky, shear) in [(0.3, 4.0), (0.6, 6.0)] {
        let keys = format!("species.ion.temperature_gradient=0 modes.ky={ky} physics.rotation_gradient={shear}");
        let [growth_rate, frequency] = rates(&mode(SLAB, &[&keys]));
        let mut root = Complex::new(frequency, growth_rate);
        for _ in 0..30 {
            let [here, near] = [root, root + 1e-7].map(|omega| dispersion(omega, [ky, 0.1, shear]));
            root -= 0.5e-7 * here / (near - here);
        }
        assert_near(growth_rate, root.im, 0.01);
        assert_near(frequency, root.re, 0.01);
    }
}

#[test]
fn momentum_has_the_signs_that_symmetry_asks_for() {
    let found = |sense: f64, tilt: f64, direction: &str| {
        let keys = format!(
            "physics={{rotation={},rotation_gradient={}}} geometry.shape_cosines=[{tilt}] geometry.field_direction={direction}",
            0.1 * sense,
            0.2 * sense
        );
        mode(MILLER, &[GRID, &keys])
    };
    assert!(momentum_over_heat(&found(0.0, 0.0, "clockwise")).abs() < 1e-4);
    let first = found(1.0, -0.2, "clockwise");
    // Turning the plasma upside down reverses the tilt, and the field or else the rotation.
    for (other, sign) in [
        (found(1.0, 0.2, "anticlockwise"), 1.0),
        (found(-1.0, 0.2, "clockwise"), -1.0),
        (found(-1.0, -0.2, "anticlockwise"), -1.0),
    ] {
        assert_rates(&other, rates(&first), 0.002);
        assert_near(momentum_over_heat(&other), sign * momentum_over_heat(&first), 0.02);
    }
}

#[test]
fn both_schemes_throw_a_heavy_impurity_outwards_alike() {
    // Its Mach number is 1.3, and its density varies sixfold.
    let plasma = "modes.ky=0.4 geometry.poloidal_turns=3 flux_tube={convergence_check=false,tolerance=0.02} \
        physics={rotation=0.1,rotation_gradient=0.1} species.ion.density=0.96 \
        species.argon={charge=4,mass=20,density=0.01,temperature=1,density_gradient=1,temperature_gradient=4}";
    let flux = |mode: &Mode| mode.weights["argon"].total.particle / mode.weights["ion"].total.heat;
    let [explicit, implicit, first_order] =
        [EXPLICIT, "flux_tube.scheme=implicit", "physics.centrifugal=false"].map(|keys| mode(MILLER, &[plasma, keys]));
    assert_rates(&implicit, rates(&explicit), 0.02);
    let force = (flux(&explicit) - flux(&first_order)).abs();
    assert!((flux(&implicit) - flux(&explicit)).abs() < 0.15 * force, "{implicit:?} {explicit:?} {first_order:?}");
}

#[test]
fn the_budget_of_a_burst_closes_with_the_work_of_the_flow() {
    let plasma = "physics={nonlinear=true,beta=0.004,parallel_magnetic_field=true,collision_frequency=0.1,rotation=0.3,\
        rotation_gradient=2} geometry={kind='circular',major_radius=1,radius=0.18,safety_factor=1.4,magnetic_shear=0.8} \
        species.electron.mass=0.01 time.end=4 \
        flux_tube={ky_min=0.2,kx_min=0.25,kx_modes=9,ky_modes=2,parallel_points=12,initial_amplitude=4,sample_interval=0.1}";
    let explicit = "flux_tube.scheme=explicit flux_tube.velocity_points=16 flux_tube.magnetic_moment_points=6";
    let [implicit, explicit] = ["", explicit].map(|scheme| summary(KINETIC_ELECTRONS, &[plasma, scheme]));
    for run in [&implicit, &explicit] {
        assert!(run.get(BALANCE).unwrap().residual.abs() < 0.02, "{:?}", run.get(BALANCE));
    }
    let [first, second] =
        [implicit, explicit].map(|run| run.fluxes["ion"].total.toroidal_momentum.as_ref().unwrap().mean);
    // Each coarse grid is good to a few per cent.
    assert_near(first, second, 0.1);
}

#[test]
fn the_budget_counts_what_a_flow_carries_past_the_last_kx() {
    // So few kx that this is a large part of all losses.
    let keys = "physics={nonlinear=true,rotation=0.1,rotation_gradient=0.3} time.end=30 \
        flux_tube={ky_min=0.15,ky_modes=5,kx_min=0.1,kx_modes=11,parallel_points=12,sample_interval=0.2}";
    let balance = summary(MILLER, &[keys]).get(BALANCE).unwrap();
    assert!(balance.residual.abs() < 0.02, "{balance:?}");
}
