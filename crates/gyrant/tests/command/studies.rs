use crate::{ONE_MODE, Reply, Sandbox, TINY, number};
use serde_json::Value;

fn study(sandbox: &Sandbox, command: &str, case: &[&str], more: &str) -> Reply {
    sandbox
        .gyrant(&[&[command, "--json", "--out", "study"], case, &more.split_whitespace().collect::<Vec<_>>()].concat())
}

#[test]
fn a_scan_gives_each_runs_own_answer_and_resumes_with_more_points() {
    let sandbox = Sandbox::new();
    let first = study(&sandbox, "scan", &ONE_MODE, "--vary geometry.magnetic_shear=0.6:0.8:2").json();
    assert_eq!(first["points"][1]["modes"], sandbox.run(&ONE_MODE, "").json()["modes"]);
    study(&sandbox, "scan", &ONE_MODE, "--vary geometry.magnetic_shear=1").expect(2, &["--resume"]);
    let longer = study(&sandbox, "scan", &ONE_MODE, "--vary geometry.magnetic_shear=1,0.6 --resume").json();
    // The timings show that it was not run again.
    assert_eq!(longer["points"][1], first["points"][0]);
    study(&sandbox, "scan", &ONE_MODE, "--vary geometry.magnetic_shear=0.6 --set modes.ky=0.2 --resume")
        .expect(2, &["changed physics"]);
    assert!(sandbox.path("study/plots/growth-rate-1.svg").exists());
}

#[test]
fn a_failed_point_loses_no_other() {
    let sandbox = Sandbox::new();
    let reply =
        study(&sandbox, "scan", &ONE_MODE, "--vary flux_tube.courant_number=3,-1,1").expect(1, &["2 of the 3 points"]);
    let summary: Value = serde_json::from_str(&reply.out).unwrap();
    assert_eq!([0, 1, 2].map(|n| summary["points"][n]["status"].clone()), ["failed", "failed", "finished"]);
    assert!(sandbox.path("study/results.nc").exists());
}

#[test]
fn an_interrupted_scan_goes_on_to_the_same_answer() {
    let (sandbox, keys) = (Sandbox::new(), "--set time.end=5 --vary seed=1,2,3");
    study(&sandbox, "scan", &TINY, &format!("{keys} --max-wall-time 0")).expect(3, &["--resume"]);
    let resumed = study(&sandbox, "scan", &TINY, &format!("{keys} --resume")).json();
    assert_eq!(resumed["points"][2]["fluxes"], sandbox.run(&TINY, "--set time.end=5 --set seed=3").json()["fluxes"]);
}

#[test]
fn a_scan_that_cannot_start_is_refused() {
    for (values, cause) in [
        ("geometry.sheer=1,2", "unknown key"),
        ("modes.ky=0.1:0.5", "KEY"),
        ("modes.ky=0.1:0.5:1e9", "count"),
        ("modes.ky=0.1,0.1", "twice"),
        ("seed=1:1000:1000 --vary modes.ky=1:1000:1000", "limit"),
    ] {
        study(&Sandbox::new(), "scan", &ONE_MODE, &format!("--vary {values}")).expect(2, &[cause]);
    }
}

#[test]
fn the_error_of_a_converged_mode_covers_the_exact_root() {
    let summary = study(&Sandbox::new(), "converge", &["slab"], "--set modes.ky=0.5").json();
    let mode = &summary["modes"][0];
    // A root of the kinetic dispersion relation, as in `gyrant verify slab`.
    for (key, exact) in [("growth_rate", 0.15037), ("frequency", 0.175441)] {
        let error = number(&mode[format!("{key}_error")]);
        assert!((number(&mode[key]) - exact).abs() < error && error < 0.01 * exact, "{mode}");
    }
    assert!(
        number(&mode["adequate_grid"]["velocity_points"]) < number(&mode["resolution"]["velocity_points"]),
        "{mode}"
    );
}

#[test]
fn a_box_that_is_far_too_small_is_not_called_adequate() {
    let (sandbox, keys) = (Sandbox::new(), "--set time.end=40");
    let (summary, alone) = (study(&sandbox, "converge", &TINY, keys).json(), sandbox.run(&TINY, keys).json());
    let [wide, own] = [&summary, &alone].map(|summary| &summary["fluxes"]["ion"]["heat"]);
    assert!(wide["mean"] == own["mean"] && number(&wide["error"]) > number(&own["error"]), "{summary}");
    assert!(summary["adequate_grid"].is_null(), "{summary}");
}

#[test]
fn a_comparison_runs_each_method_that_can_and_gives_their_differences() {
    let keys = "--set modes.poloidal=5 --set global_pic.markers=40000 --set semi_lagrangian={radial_points=40,velocity_points=40}";
    let sandbox = Sandbox::new();
    let summary = study(&sandbox, "compare", &["screw-pinch"], keys).json();
    assert!(summary["skipped"]["flux-tube"].as_str().unwrap().contains("no flux tube"), "{summary}");
    let [markers, grid] = [0, 1].map(|run| number(&summary["runs"][run]["modes"][0]["growth_rate"]));
    let difference = &summary["differences"][0];
    assert_eq!(difference["methods"], serde_json::json!(["spline", "semi-lagrangian"]));
    let relative = number(&difference["relative"]);
    assert!((relative - 2.0 * (grid - markers) / (grid + markers)).abs() < 1e-12 && relative.abs() < 0.03, "{summary}");
    assert!(sandbox.text("study/plots/radial-envelope.svg").contains("semi-lagrangian"));
    study(&Sandbox::new(), "compare", &ONE_MODE, "").expect(2, &["fewer than two", "rho_star"]);
    study(&Sandbox::new(), "compare", &["screw-pinch"], "--rho-star 1,2").expect(2, &["--rho-star"]);
}

#[test]
fn a_comparison_keeps_one_wavenumber_at_every_size() {
    for modes in ["{ky=0.3}", "{toroidal=19}"] {
        let keys =
            format!("--set modes={modes} --set time.steps=1 --methods flux-tube,field-aligned --rho-star 0.006,0.004");
        let summary = study(&Sandbox::new(), "compare", &["global-cyclone"], &keys).json();
        let [small, its_tube, large, tube] = [0, 1, 2, 3].map(|run| number(&summary["runs"][run]["modes"][0]["ky"]));
        assert!((small / its_tube - 1.0).abs() < 0.01 && (large / tube - 1.0).abs() < 0.01, "{summary}");
        assert!(small != large && (small / large - 1.0).abs() < 0.15, "{summary}");
    }
}
