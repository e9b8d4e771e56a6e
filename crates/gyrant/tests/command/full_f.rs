//! The semi-Lagrangian solver through the command. Its other tests are in its own crate.

use crate::Sandbox;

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
fn a_warning_comes_before_the_run_and_a_screw_pinch_has_no_flux_tube() {
    Sandbox::new().run(&COARSE_MODE, "--set time.end=1e5 --max-wall-time 0").expect(3, &["recurrence time"]);
    Sandbox::new().run(&COARSE_MODE, "--set solver=flux-tube").expect(2, &["no flux tube"]);
}
