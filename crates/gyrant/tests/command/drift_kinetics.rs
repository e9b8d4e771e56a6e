//! The neoclassical solver through the command. Its tests against theory are in its own crate.

use crate::{Sandbox, number};

/// A stellarator on a grid that is far too coarse, on which the whole search for roots is quick.
const COARSE: [&str; 3] = [
    "ambipolar-field",
    "--set",
    "neoclassical={pitch_modes=10, surface_modes=10, speed_points=5, monoenergetic_collisionality=[0.1,1]}",
];

#[test]
fn a_resumed_run_is_the_uninterrupted_one_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    sandbox.run(&COARSE, "--out whole --threads 1").expect(0, &[]);
    for resume in ["", "--resume"] {
        sandbox.run(&["whole/case.toml"], &format!("--out parts --max-wall-time 0 {resume}")).expect(3, &[]);
    }
    sandbox.run(&["whole/case.toml"], "--out parts --resume --threads 2").expect(0, &["resuming"]);
    sandbox.assert_same_results("whole", "parts");
}

#[test]
fn a_grid_that_is_too_coarse_says_so_and_is_still_ambipolar() {
    let sandbox = Sandbox::new();
    let summary = sandbox.run(&COARSE, "--out run").json();
    assert!(summary["convergence"] == "unconverged" && summary["warnings"].to_string().contains("not converged"));
    let [ion, electron] = ["ion", "electron"].map(|name| number(&summary["fluxes"][name]["particle"]["mean"]));
    assert!((ion / electron - 1.0).abs() < 1e-9 && summary["ambipolar_roots"][0] == summary["radial_electric_field"]);
    assert!(summary["fluxes"]["ion"].get("momentum").is_none() && sandbox.path("run/plots/ambipolarity.svg").exists());
    sandbox.gyrant(&["report", "run"]).expect(0, &[]);
}

#[test]
fn a_flux_tubes_case_runs_once_it_has_collisions() {
    let (sandbox, case) = (Sandbox::new(), ["miller", "--set", "solver=neoclassical"]);
    sandbox.run(&case, "").expect(2, &["collisions", "species.ion.collision_frequency"]);
    let summary = sandbox.run(&case, "--set species.ion.collision_frequency=0.01").json();
    // Collisions among ions alone conserve their momentum, and so move no particles.
    let [heat, particle] = ["heat", "particle"].map(|name| number(&summary["fluxes"]["ion"][name]["mean"]));
    assert!(summary["convergence"] == "converged" && particle.abs() < 1e-6 * heat, "{summary}");
    assert!(summary.get("bootstrap_current").is_none() && summary.get("ambipolar_roots").is_none());
}

#[test]
fn what_has_no_neoclassical_answer_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    for (case, keys, cause) in [
        ("slab", "solver=neoclassical", "whole toroidal surface"),
        ("electron-scale", "solver=neoclassical", "adiabatic ions"),
        ("cyclone", "solver=neoclassical --set geometry.radius=0", "whole toroidal surface"),
        ("bootstrap-current", "neoclassical.speed_points=1", "speed_points"),
        ("bootstrap-current", "neoclassical.monoenergetic_collisionality=0", "monoenergetic_collisionality"),
        ("ambipolar-field", "physics={collision_frequency=1}", "rho_star"),
        ("ambipolar-field", "geometry.rotational_transform=1", "rational"),
        ("ambipolar-field", "geometry.boozer.harmonics=[[0,0,1]]", "uniform"),
        ("ambipolar-field", "geometry.boozer.harmonics=[[0,0,1],[1,0,2]]", "falls to"),
        ("ambipolar-field", "geometry.boozer.harmonics=[[0.5,0,1]]", "whole numbers"),
        ("ambipolar-field", "solver=flux-tube", "do not give a flux tube"),
        ("screw-pinch", "physics.radial_electric_field=1", "semi-Lagrangian run"),
    ] {
        sandbox.run(&[case], &format!("--set {keys}")).expect(2, &[cause, "help:"]);
    }
}

#[test]
fn a_scan_shows_the_bootstrap_current_fall_as_collisions_free_the_trapped_particles() {
    let sandbox = Sandbox::new();
    let scan = sandbox.study("scan", &["bootstrap-current"], "--vary physics.collision_frequency=3,30").json();
    let [rare, frequent] = [0, 1].map(|n| number(&scan["points"][n]["bootstrap_current"]));
    assert!(0.0 < frequent && frequent < 0.5 * rare && sandbox.path("study/plots/bootstrap-current-1.svg").exists());
}
