//! Global PIC through the command: resuming, and comparing with the flux tube. Its other tests are in its own crate.

use crate::{Sandbox, number};
use serde_json::Value;

/// Strong turbulence in a plasma so small that a step takes a few milliseconds.
pub const SMALL: [&str; 5] = [
    "global-turbulence",
    "--set",
    "physics.rho_star=0.008",
    "--set",
    "global_pic={radial_cells=24, poloidal_cells=112, toroidal_cells=14, markers=30001, initial_amplitude=10, \
     sort_interval=7, sample_interval=0.5}",
];
const SMALL_MODE: [&str; 7] = [
    "gtc-cyclone",
    "--set",
    "physics.rho_star=0.006",
    "--set",
    "modes.toroidal=7",
    "--set",
    "global_pic.markers=30000",
];

/// The summary of an example with these overrides, run on one thread.
pub fn summary(example: &str, keys: &[&str]) -> Value {
    let case: Vec<&str> = [example].into_iter().chain(keys.iter().flat_map(|&key| ["--set", key])).collect();
    Sandbox::new().run(&case, "--threads 1").json()
}

pub fn mode(example: &str, keys: &[&str]) -> Value {
    summary(example, keys)["modes"][0].clone()
}

#[track_caller]
pub fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!((number(found) / expected - 1.0).abs() < tolerance, "{found} is not within {tolerance} of {expected}");
}

#[test]
fn a_resumed_run_is_the_uninterrupted_one_bit_for_bit() {
    for case in [&SMALL[..], &SMALL_MODE] {
        let sandbox = Sandbox::new();
        sandbox.run(case, "--set time.steps=40 --out whole").expect(0, &[]);
        sandbox.run(case, "--set time.steps=17 --out parts").expect(0, &[]);
        sandbox.run(case, "--set time.steps=40 --out parts --resume").expect(0, &["resuming"]);
        sandbox.assert_same_results("whole", "parts");
        sandbox.run(&["whole/case.toml"], "--out again --trace trace.json").expect(0, &[]);
        sandbox.assert_same_results("whole", "again");
        assert!(sandbox.text("trace.json").contains("poisson") && sandbox.text("again/report.html").contains("<svg"));
    }
}

#[test]
fn markers_that_do_not_fit_in_memory_are_refused() {
    Sandbox::new().run(&SMALL_MODE, "--set global_pic.markers=1000000000000").expect(2, &["memory"]);
}

/// At a/ρ = 720 a mode grows at the local rate for longer than this run, before the profiles have tilted it.
#[test]
fn twin_of_local_limit() {
    let plasma = ["physics.rho_star=0.0005", "modes.toroidal=80"];
    let mesh = "global_pic={markers=12000, radial_cells=56, filter_width=3, ring_points=4}";
    let local = mode("global-cyclone", &[&plasma[..], &["solver=flux-tube"]].concat());
    let global =
        mode("global-cyclone", &[&plasma[..], &["geometry.radial_range=[0.16, 0.2]", mesh, "time.end=20"]].concat());
    // The benchmark's 8% and 4%, and 4% more for so few rings and markers.
    assert_near(&global["growth_rate"], number(&local["growth_rate"]), 0.12);
    assert_near(&global["frequency"], number(&local["frequency"]), 0.08);
}
