//! Linear modes obey the symmetries of the equation, and both methods find the same ones.

use super::{
    CYCLONE, EXPLICIT, KINETIC_ELECTRONS, MILLER, SAME_GRID, SLAB, SMALL_GRID, TRAPPED_ELECTRONS, assert_near,
    assert_rates, mode, rates, summary,
};

#[test]
fn an_ion_split_into_two_species_has_the_same_mode() {
    let split = "species.ion.density=0.3 \
        species.twin={charge=1,mass=1,density=0.7,temperature=1,density_gradient=2.22,temperature_gradient=6.92}";
    assert_rates(&mode(CYCLONE, &["modes.ky=0.3", split]), rates(&mode(CYCLONE, &["modes.ky=0.3"])), SAME_GRID);
}

#[test]
fn modes_scale_with_the_thermal_speed_and_gyroradius() {
    // v_t = √(T/m) = 1/2 and ρ = √(Tm)/Z = 2, with Z T_e/T_i unchanged.
    let heavy = "species.ion.charge=2 species.ion.mass=8 species.ion.temperature=2 species.ion.density=0.5 \
        modes.ky=0.15";
    let halved = rates(&mode(CYCLONE, &["modes.ky=0.3"])).map(|rate| 0.5 * rate);
    assert_rates(&mode(CYCLONE, &[heavy]), halved, SAME_GRID);
}

#[test]
fn a_ballooning_angle_of_one_turn_changes_nothing_for_either_sign_of_shear() {
    for shear in [0.8, -0.8] {
        let sheared = format!("{SMALL_GRID} geometry.poloidal_turns=11 geometry.magnetic_shear={shear}");
        let shifted = format!("modes.kx={}", std::f64::consts::TAU * shear * 0.3);
        assert_rates(&mode(CYCLONE, &[&sheared, &shifted]), rates(&mode(CYCLONE, &[&sheared])), SAME_GRID);
    }
}

#[test]
fn eigenvalues_and_time_steps_find_the_same_collisional_mode() {
    for operator in ["sugama", "lorentz", "lenard-bernstein"] {
        let keys = format!("{SMALL_GRID} {EXPLICIT} modes.ky=0.4 physics.collisions={operator}");
        let stepped = mode(TRAPPED_ELECTRONS, &[&keys, "flux_tube.method=initial-value"]);
        // Steps split the collisions off at first order.
        assert_rates(&stepped, rates(&mode(TRAPPED_ELECTRONS, &[&keys])), 0.01);
    }
}

#[test]
fn strong_collisions_leave_the_eigenvalue_method_right_and_its_solves_few() {
    let keys = "geometry.poloidal_turns=1 modes.ky=0.3 species.electron.mass=0.005 physics.collision_frequency=30 \
        flux_tube={parallel_points=12,velocity_points=16,magnetic_moment_points=10,convergence_check=false}";
    let direct = summary(KINETIC_ELECTRONS, &[keys, EXPLICIT]);
    let stepped = mode(KINETIC_ELECTRONS, &[keys, EXPLICIT, "flux_tube.method=initial-value"]);
    // Time steps also split the collisions off, to first order.
    assert_rates(&direct.modes[0], rates(&stepped), 2.0 * SAME_GRID);
    // A sweep over μ with no coarse level needs 3800 solves here, and stalls in a real plasma.
    assert!(direct.performance.steps < 1500, "{}", direct.performance.steps);
}

#[test]
fn slower_eigenmodes_follow_the_fastest_with_small_residuals() {
    let modes = summary(KINETIC_ELECTRONS, &[SMALL_GRID, "flux_tube.eigenmodes=2"]).modes;
    let (ions, electrons) = (&modes[0], &modes[1]);
    assert_rates(ions, rates(&mode(KINETIC_ELECTRONS, &[SMALL_GRID, EXPLICIT])), SAME_GRID);
    // Cyclone's trapped-electron mode grows beneath its ITG mode.
    assert!(ions.frequency.unwrap() > 0.0 && electrons.frequency.unwrap() < 0.0, "{modes:?}");
    assert!(electrons.growth_rate.unwrap() < ions.growth_rate.unwrap(), "{modes:?}");
    assert!(electrons.residual.unwrap() < 1e-3 && electrons.rank == 2, "{modes:?}");
}

#[test]
fn a_trace_of_fast_ions_does_not_hide_the_mode_of_the_bulk() {
    let plain = format!("{SMALL_GRID} flux_tube.method=eigenvalue");
    // Their diamagnetic frequency is a thousand times the mode's, but they have a millionth of the pressure.
    let fast = "species.fast={charge=1,mass=1,density=1e-9,temperature=1000,density_gradient=2.22}";
    assert_rates(&mode(CYCLONE, &[&plain, fast]), rates(&mode(CYCLONE, &[&plain])), SAME_GRID);
}

#[test]
fn a_slow_sheared_flow_only_carries_a_slab_mode_along_the_field() {
    let keys = "geometry={kind='slab',major_radius=10,magnetic_shear=1,poloidal_turns=3} modes={ky=0.5} \
        flux_tube={parallel_points=24,velocity_points=24,magnetic_moment_points=6,convergence_check=false}";
    let plasma = &SLAB[..SLAB.find("[modes]").unwrap()];
    let [at_rest, flowing] = ["physics.flow_shear=0", "physics.flow_shear=0.02"]
        .map(|flow| mode(plasma, &[keys, flow]).growth_rate.unwrap());
    // It moves at γ_E L_s = 0.2 v_t, and the change is of second order in that.
    assert_ne!(flowing, at_rest);
    assert_near(flowing, at_rest, 0.04);
}

#[test]
fn quasilinear_particle_fluxes_are_ambipolar_and_heat_flows_outward() {
    let fluxes = summary(KINETIC_ELECTRONS, &[SMALL_GRID, "modes.ky=[0.2,0.4]"]).quasilinear.unwrap().fluxes;
    // Its waves are in f32, as turbulence is, and a flux is a small part of the product that it is summed from.
    assert_near(fluxes["ion"].particle, fluxes["electron"].particle, 2e-4);
    assert!(fluxes["ion"].heat > fluxes["electron"].heat && fluxes["electron"].heat > 0.0, "{fluxes:?}");
}

/// The gyro-Bohm unit is n T^2.5 √m/Z², and this ion has the same Z T_e/T_i.
#[test]
fn a_quasilinear_flux_scales_with_the_ion() {
    let heat = |keys: &str| summary(CYCLONE, &[SMALL_GRID, keys]).quasilinear.unwrap().fluxes["ion"].heat;
    let ion = "species.ion.charge=2 species.ion.mass=8 species.ion.temperature=2 species.ion.density=0.5";
    assert_near(heat(&format!("modes.ky=[0.1,0.15] {ion}")), 2.0 * heat("modes.ky=[0.2,0.3]"), 1e-4);
}

/// The ions' momentum weight over their heat weight, for each mode. θ → −θ, v∥ → −v∥, kx → −kx leaves an up–down
/// symmetric plasma as it was, and reverses it.
fn momentum(example: &str, keys: &str) -> Vec<f64> {
    let modes = summary(example, &[SMALL_GRID, keys]).modes;
    modes.iter().map(|mode| &mode.weights["ion"].total).map(|weights| weights.momentum / weights.heat).collect()
}

#[test]
fn a_symmetric_plasma_carries_no_momentum() {
    for (example, keys) in [
        (CYCLONE, ""),
        (CYCLONE, "flux_tube.method=eigenvalue"),
        (CYCLONE, "geometry.magnetic_shear=0 geometry.poloidal_turns=1"),
        (MILLER, "geometry.poloidal_turns=2"),
        (KINETIC_ELECTRONS, ""),
        (KINETIC_ELECTRONS, "flux_tube.eigenmodes=2"),
    ] {
        let found = momentum(example, keys);
        assert!(found.iter().all(|ratio| ratio.abs() < 1e-9), "{keys}: {found:?}");
    }
}

#[test]
fn opposite_kx_carry_opposite_momentum() {
    // Nothing makes this so but the symmetry of the grid. Time steps fold φ unevenly for their fit, and may stop apart.
    for (method, tolerance) in [("initial-value", 0.02), ("eigenvalue", 1e-6)] {
        let found = momentum(MILLER, &format!("modes.kx=[-0.1,0.1] flux_tube.method={method}"));
        assert!(found[0].abs() > 1e-3, "{method}: {found:?}");
        assert_near(found[0], -found[1], tolerance);
    }
}
