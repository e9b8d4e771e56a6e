//! The semi-Lagrangian solver.

use crate::{Sandbox, number};

/// Every term, on a grid so small that a step takes a few milliseconds.
pub const SMALL: [&str; 5] = [
    "flux-driven",
    "--set",
    "physics.rho_star=0.015",
    "--set",
    "semi_lagrangian={radial_points=12, poloidal_points=40, toroidal_points=5, wedges=2, velocity_points=18, \
     magnetic_moment_points=4, sample_interval=0.3, sources={heat=0.01, vorticity=0.001}}",
];
const COARSE_MODE: [&str; 5] = [
    "screw-pinch",
    "--set",
    "modes.poloidal=5",
    "--set",
    "semi_lagrangian={radial_points=40, toroidal_points=8, wedges=1, velocity_points=40}",
];

#[test]
fn a_screw_pinch_mode_has_its_exact_eigenvalue() {
    let tilted = "--set geometry.rotational_transform=0.8 --set modes.toroidal=-3 --set semi_lagrangian.wedges=3 --set semi_lagrangian.toroidal_points=4";
    for keys in ["", "--set semi_lagrangian.scheme=unsplit --set time.step=16", "--set precision=f32", tilted] {
        let mode = Sandbox::new().run(&COARSE_MODE, keys).json()["modes"][0].clone();
        // From Chebyshev collocation. The tilt changes k∥ by only 0.03%.
        for (key, exact) in [("growth_rate", 3.546679e-3), ("frequency", 2.162178e-3)] {
            assert!((number(&mode[key]) / exact - 1.0).abs() < 0.01 && mode["status"] == "converged", "{keys}: {mode}");
        }
    }
}

#[test]
fn a_screw_pinch_keeps_its_mass_and_energy_as_it_saturates() {
    let keys = "--set physics.nonlinear=true --set semi_lagrangian.initial_amplitude=0.01 --set time.end=1500";
    let kept = Sandbox::new().run(&COARSE_MODE, keys).json();
    assert!(number(&kept["budget"]["mass"]) < 1e-8 && number(&kept["budget"]["energy"]) < 0.05, "{kept}");
    Sandbox::new()
        .run(&COARSE_MODE, &format!("{keys} --set semi_lagrangian.conservative=false"))
        .expect(0, &["energy is kept only"]);
}

#[test]
fn a_resumed_run_is_the_uninterrupted_one_on_any_number_of_threads() {
    for case in [&SMALL[..], &COARSE_MODE] {
        let sandbox = Sandbox::new();
        sandbox.run(case, "--set time.steps=12 --out whole --threads 1").expect(0, &[]);
        sandbox.run(&["whole/case.toml"], "--set time.steps=5 --out parts --threads 3").expect(0, &[]);
        sandbox.run(&["whole/case.toml"], "--out parts --resume --threads 2").expect(0, &["resuming"]);
        sandbox.assert_same_results("whole", "parts");
    }
}

#[test]
fn settings_that_cannot_work_name_the_key_to_change() {
    for (keys, status, phrase) in [
        ("semi_lagrangian.max_velocity=2", 2, "raise `semi_lagrangian.max_velocity`"),
        ("semi_lagrangian.max_velocity=4 --set time.steps=1", 0, "cuts off"),
        ("time.end=1e5 --max-wall-time 0", 3, "recurrence time"),
        (
            "physics.nonlinear=true --set time={step=100,steps=1} --set semi_lagrangian.initial_amplitude=0.5",
            0,
            "crossed",
        ),
        ("semi_lagrangian.toroidal_points=2", 2, "raise `semi_lagrangian.toroidal_points`"),
        ("semi_lagrangian.poloidal_wedges=2", 2, "divides"),
        ("semi_lagrangian.sources.heat=1", 2, "linear run"),
        ("physics.gyroaverage=ring --set semi_lagrangian.magnetic_moment_points=1", 2, "one μ"),
        ("geometry.safety_factor=2", 2, "rotational_transform"),
        ("solver=flux-tube", 2, "no flux tube"),
    ] {
        Sandbox::new().run(&COARSE_MODE, &format!("--set {keys}")).expect(status, &[phrase]);
    }
}
