//! Short forms of the flux tube's benchmarks that take too long to run here. Each has its benchmark's reference.

use super::{SMALL_GRID, assert_same_mode, mode};
use crate::{Sandbox, number};
use serde_json::json;

#[test]
fn twin_of_miller() {
    let keys = "--set geometry={kind='miller',major_radius=2.77778,radius=0.5,safety_factor=1.4,magnetic_shear=0.8} \
        --set species.ion.density_gradient=0.8 --set species.ion.temperature_gradient=2.49 --set modes.ky=0.3";
    // One of GX's points, with the benchmark's own tolerance.
    let found = mode(&["cyclone"], keys);
    assert_same_mode(&found, &json!({ "growth_rate": 0.12586, "frequency": 0.21547 }), 1.0, 0.02);
    assert_eq!(found["status"], "converged");
}

#[test]
fn twin_of_ballooning_mode() {
    // The orbit solver's. Grids converge to it slowly, and the first is 7% above it in growth; the frequency is far less
    // sensitive, and has the benchmark's own tolerance.
    let found =
        mode(&["ballooning-mode"], "--set modes.ky=0.2 --set geometry.poloidal_turns=3 --set flux_tube.refine=[]");
    assert_same_mode(&found, &json!({ "growth_rate": 0.3220, "frequency": 0.8295 }), 1.0, 0.1);
    assert!((number(&found["frequency"]) / 0.8295 - 1.0).abs() < 0.03, "{found}");
}

#[test]
fn twin_of_collisional() {
    // CGYRO's P4a, on the first grid and with the benchmark's own tolerance. Ten times the collisions take 40% off its growth.
    let found = mode(&["trapped-electrons"], "--set flux_tube.refine=[]");
    assert_same_mode(&found, &json!({ "growth_rate": 0.3712, "frequency": -0.2789 }), 1.0, 0.05);
}

#[test]
fn twin_of_alfven_wave() {
    // Roots at (v_te/v_A)² = 1 and 10, in k∥v_A. `gyrant verify alfven-wave` has more.
    for (ratio, ky, frequency, damping) in [(1.0_f64, 0.1, 1.00208, 0.00577935), (10.0, 0.3, 1.04121, 0.0176072)] {
        let wave = mode(&["alfven-wave"], &format!("--set modes.ky={ky} --set physics.beta={:e}", 2e-6 * ratio));
        let scaled = |key: &str| number(&wave[key]) * ratio.sqrt();
        assert!((scaled("frequency") / frequency - 1.0).abs() < 0.005, "{wave}");
        // The refinement stops when two grids agree to 1%.
        assert!((scaled("growth_rate") / damping + 1.0).abs() < 0.02, "{wave}");
    }
}

#[test]
fn twin_of_no_gradients() {
    let flat = ["ion", "electron"]
        .map(|name| format!("--set species.{name}.density_gradient=0 --set species.{name}.temperature_gradient=0"));
    // Long Alfvén waves are the first to grow if the scheme makes free energy.
    for physics in ["beta=0.02", "beta=0.02,parallel_magnetic_field=true"] {
        let keys = format!("{SMALL_GRID} {} --set modes.ky=0.01 --set physics={{{physics}}}", flat.join(" "));
        let found = mode(&["kinetic-electrons"], &keys);
        assert!(found["status"] == "stable" && found["growth_rate_bound"] == 0.0, "{found}");
    }
}

#[test]
fn twin_of_two_scale() {
    // The same plasma in a smaller box, from a strong start so that the bracket matters at once. Both laws hold on any grid.
    let keys = "--set time.end=3 --set flux_tube={ky_min=0.4,ky_modes=5,kx_min=0.4,kx_modes=7,parallel_points=8,\
        velocity_points=16,magnetic_moment_points=3,initial_amplitude=10,sample_interval=0.02}";
    let summary = Sandbox::new().run(&["two-scale"], keys).json();
    assert!(number(&summary["free_energy_balance"]["residual"]).abs() < 0.02, "{summary}");
    let [ions, electrons] = ["ion", "electron"].map(|name| number(&summary["fluxes"][name]["particle"]["mean"]));
    assert!((ions / electrons - 1.0).abs() < 1e-4, "{summary}");
}
