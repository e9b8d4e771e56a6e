//! Short forms of the benchmarks that take too long to run here. Each has its benchmark's reference.

use super::{
    CYCLONE, KINETIC_ELECTRONS, SMALL_GRID, TRAPPED_ELECTRONS, assert_near, assert_rates, example, mode, rates, summary,
};
use flux_tube::summary::BALANCE;
use run::summary::ModeStatus;

#[test]
fn twin_of_miller() {
    let keys = "geometry={kind='miller',major_radius=2.77778,radius=0.5,safety_factor=1.4,magnetic_shear=0.8} \
        species.ion.density_gradient=0.8 species.ion.temperature_gradient=2.49 modes.ky=0.3";
    // One of GX's points, with the benchmark's own tolerance.
    let found = mode(CYCLONE, &[keys]);
    assert_rates(&found, [0.12586, 0.21547], 0.02);
    assert_eq!(found.status, ModeStatus::Converged);
}

#[test]
fn twin_of_ballooning_mode() {
    // The orbit solver's. Grids converge to it slowly, and the first is 7% above it in growth; the frequency is far less
    // sensitive, and has the benchmark's own tolerance.
    let keys = "modes.ky=0.2 geometry.poloidal_turns=3 flux_tube.refine=[]";
    let [growth_rate, frequency] = rates(&mode(example!("ballooning-mode"), &[keys]));
    assert_near(growth_rate, 0.3220, 0.1);
    assert_near(frequency, 0.8295, 0.03);
}

#[test]
fn twin_of_collisional() {
    // CGYRO's P4a, on the first grid and with the benchmark's own tolerance. Ten times the collisions take 40% off its growth.
    assert_rates(&mode(TRAPPED_ELECTRONS, &["flux_tube.refine=[]"]), [0.3712, -0.2789], 0.05);
}

#[test]
fn twin_of_alfven_wave() {
    // Roots at (v_te/v_A)² = 1 and 10, in k∥v_A. `gyrant verify alfven-wave` has more.
    for (ratio, ky, frequency, damping) in [(1.0_f64, 0.1, 1.00208, 0.00577935), (10.0, 0.3, 1.04121, 0.0176072)] {
        let wave = mode(example!("alfven-wave"), &[&format!("modes.ky={ky} physics.beta={:e}", 2e-6 * ratio)]);
        let scaled = rates(&wave).map(|rate| rate * ratio.sqrt());
        // The refinement stops when two grids agree to 1%.
        assert_near(scaled[0], -damping, 0.02);
        assert_near(scaled[1], frequency, 0.005);
    }
}

#[test]
fn twin_of_no_gradients() {
    let flat = "species.ion.density_gradient=0 species.ion.temperature_gradient=0 \
        species.electron.density_gradient=0 species.electron.temperature_gradient=0 modes.ky=0.01 physics.beta=0.02";
    // Long Alfvén waves are the first to grow if the scheme makes free energy.
    for physics in ["", "physics.parallel_magnetic_field=true"] {
        let found = mode(KINETIC_ELECTRONS, &[SMALL_GRID, flat, physics]);
        assert!(found.status == ModeStatus::Stable && found.growth_rate_bound == Some(0.0), "{found:?}");
    }
}

#[test]
fn twin_of_two_scale() {
    // The same plasma in a smaller box, from a strong start so that the bracket matters at once. Both laws hold on any grid.
    let keys = "time.end=3 flux_tube={ky_min=0.4,ky_modes=5,kx_min=0.4,kx_modes=7,parallel_points=8,\
        velocity_points=16,magnetic_moment_points=3,initial_amplitude=10,sample_interval=0.02}";
    let summary = summary(example!("two-scale"), &[keys]);
    let [ions, electrons] = ["ion", "electron"].map(|name| summary.fluxes[name].total.particle.mean);
    assert_near(ions, electrons, 1e-4);
    let balance = summary.get(BALANCE).unwrap();
    assert!(balance.residual.abs() < 0.02, "{balance:?}");
}
