use crate::{ONE_MODE, SKETCH, Sandbox, TINY, number};
use serde_json::Value;

#[test]
fn a_scan_gives_each_runs_own_answer_and_resumes_with_more_points() {
    let sandbox = Sandbox::new();
    let first = sandbox.study("scan", &ONE_MODE, "--vary geometry.magnetic_shear=0.6:0.8:2").json();
    assert_eq!(first["points"][1]["modes"], sandbox.run(&ONE_MODE, "").json()["modes"]);
    sandbox.study("scan", &ONE_MODE, "--vary geometry.magnetic_shear=1").expect(2, &["--resume"]);
    let longer = sandbox.study("scan", &ONE_MODE, "--vary geometry.magnetic_shear=1,0.6 --resume").json();
    // The timings show that it was not run again.
    assert_eq!(longer["points"][1], first["points"][0]);
    sandbox
        .study("scan", &ONE_MODE, "--vary geometry.magnetic_shear=0.6 --set modes.ky=0.2 --resume")
        .expect(2, &["changed physics"]);
    assert!(sandbox.path("study/plots/growth-rate-1.svg").exists());
}

#[test]
fn a_failed_point_loses_no_other() {
    let sandbox = Sandbox::new();
    let reply =
        sandbox.study("scan", &ONE_MODE, "--vary flux_tube.courant_number=3,-1,1").expect(1, &["2 of the 3 points"]);
    let summary: Value = serde_json::from_str(&reply.out).unwrap();
    assert_eq!([0, 1, 2].map(|n| summary["points"][n]["status"].clone()), ["failed", "failed", "finished"]);
    assert!(sandbox.path("study/results.nc").exists());
}

#[test]
fn an_interrupted_scan_goes_on_to_the_same_answer() {
    let (sandbox, keys) = (Sandbox::new(), "--set time.end=5 --vary seed=1,2,3");
    sandbox.study("scan", &TINY, &format!("{keys} --max-wall-time 0")).expect(3, &["--resume"]);
    let resumed = sandbox.study("scan", &TINY, &format!("{keys} --resume")).json();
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
        Sandbox::new().study("scan", &ONE_MODE, &format!("--vary {values}")).expect(2, &[cause]);
    }
}

#[test]
fn the_error_of_a_converged_mode_covers_the_exact_root() {
    let summary = Sandbox::new().study("converge", &["slab"], "--set modes.ky=0.5").json();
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
    let (summary, alone) = (sandbox.study("converge", &TINY, keys).json(), sandbox.run(&TINY, keys).json());
    let [wide, own] = [&summary, &alone].map(|summary| &summary["fluxes"]["ion"]["heat"]);
    assert!(wide["mean"] == own["mean"] && number(&wide["error"]) > number(&own["error"]), "{summary}");
    assert!(summary["adequate_grid"].is_null(), "{summary}");
}

#[test]
fn a_comparison_runs_each_method_that_can_and_gives_their_differences() {
    let keys = "--set modes.poloidal=5 --set global_pic.markers=40000 --set semi_lagrangian={radial_points=40,velocity_points=40}";
    let sandbox = Sandbox::new();
    let summary = sandbox.study("compare", &["screw-pinch"], keys).json();
    assert!(summary["skipped"]["flux-tube"].as_str().unwrap().contains("no flux tube"), "{summary}");
    let [markers, grid] = [0, 1].map(|run| number(&summary["runs"][run]["modes"][0]["growth_rate"]));
    let difference = &summary["differences"][0];
    assert_eq!(difference["methods"], serde_json::json!(["spline", "semi-lagrangian"]));
    let relative = number(&difference["relative"]);
    assert!((relative - 2.0 * (grid - markers) / (grid + markers)).abs() < 1e-12 && relative.abs() < 0.03, "{summary}");
    assert!(sandbox.text("study/plots/radial-envelope.svg").contains("semi-lagrangian"));
    Sandbox::new().study("compare", &ONE_MODE, "").expect(2, &["fewer than two", "rho_star"]);
    Sandbox::new().study("compare", &["screw-pinch"], "--rho-star 1,2").expect(2, &["--rho-star"]);
}

/// The methods start from the same waves, so until those saturate they carry the same heat, with no chaos to average.
#[test]
fn twin_of_three_method_flux() {
    let keys = [
        "geometry.kind=circular geometry.radial_range=[0.144,0.216] profiles.model=consistent physics.rho_star=0.003",
        "species.ion.temperature_gradient=10 time.end=8",
        "global_pic={markers=20000,wedges=12,max_wavenumber=0.7,noise_control=0}",
        "semi_lagrangian={radial_points=20,poloidal_points=160,toroidal_points=3,wedges=12,velocity_points=20,\
         magnetic_moment_points=6,initial_amplitude=1}",
    ];
    let keys: String = keys.join(" ").split(' ').map(|key| format!("--set {key} ")).collect();
    let (sandbox, methods) = (Sandbox::new(), "--methods field-aligned,spline,semi-lagrangian");
    let summary = sandbox.study("compare", &["global-turbulence"], &(keys + methods)).json();
    for pair in 0..3 {
        assert!(number(&summary["differences"][pair]["relative"]).abs() < 0.2, "{}", summary["differences"]);
    }
    assert!(sandbox.text("study/plots/heat-flux-profile.svg").contains("semi-lagrangian"));
}

#[test]
fn a_comparison_keeps_one_wavenumber_at_every_size() {
    for modes in ["{ky=0.3}", "{toroidal=19}"] {
        let keys =
            format!("--set modes={modes} --set time.steps=1 --methods flux-tube,field-aligned --rho-star 0.006,0.004");
        let summary = Sandbox::new().study("compare", &["global-cyclone"], &keys).json();
        let [small, its_tube, large, tube] = [0, 1, 2, 3].map(|run| number(&summary["runs"][run]["modes"][0]["ky"]));
        assert!((small / its_tube - 1.0).abs() < 0.01 && (large / tube - 1.0).abs() < 0.01, "{summary}");
        assert!(small != large && (small / large - 1.0).abs() < 0.15, "{summary}");
    }
}

#[test]
fn extending_a_scan_in_any_way_runs_no_point_again() {
    let sandbox = Sandbox::new();
    let scan = |axes: &str| sandbox.study("scan", &SKETCH, &format!("--resume {axes}")).json()["points"].clone();
    // Timings tell one run from another.
    let run_of = |point: &Value| [point["folder"].clone(), point["performance"].clone()];
    let first = scan("--vary geometry.magnetic_shear=1:2:2");
    let respelt = scan("--vary geometry.magnetic_shear=1:2:3");
    assert_eq!([0, 2].map(|n| run_of(&respelt[n])), [0, 1].map(|n| run_of(&first[n])));
    let wider = scan("--vary geometry.magnetic_shear=1,2 --vary geometry.safety_factor=1.4,2");
    assert_eq!([0, 2].map(|n| run_of(&wider[n])), [0, 1].map(|n| run_of(&first[n])));
    // A point needs no checkpoint to be kept.
    std::fs::remove_dir_all(sandbox.path(&format!("study/{}/checkpoint", wider[1]["folder"].as_str().unwrap())))
        .unwrap();
    let turned = scan("--vary geometry.safety_factor=1.4,2. --vary geometry.magnetic_shear=1,2");
    assert_eq!([0, 2, 1, 3].map(|n| run_of(&turned[n])), [0, 1, 2, 3].map(|n| run_of(&wider[n])));

    let stopped = sandbox.study("scan", &SKETCH, "--vary geometry.magnetic_shear=3,1 --resume --max-wall-time 0");
    let stopped: Value = serde_json::from_str(&stopped.expect(3, &[]).out).unwrap();
    assert_eq!(run_of(&stopped["points"][1]), run_of(&first[0]));
}

#[test]
fn a_scan_of_other_physics_is_refused_before_it_changes_anything() {
    let sandbox = Sandbox::new();
    sandbox.study("scan", &SKETCH, "--vary geometry.magnetic_shear=1,2").expect(0, &[]);
    let before = sandbox.files("study");
    for values in ["1,2,3", "3"] {
        let keys = format!("--vary geometry.magnetic_shear={values} --set geometry.safety_factor=2 --resume");
        sandbox.study("scan", &SKETCH, &keys).expect(2, &["changed physics", "safety_factor"]);
    }
    sandbox.study("converge", &ONE_MODE, "--resume").expect(2, &["gyrant scan"]);
    sandbox.run(&SKETCH, "--out study --resume").expect(2, &["--overwrite"]);
    assert!(before == sandbox.files("study"));
}

#[test]
fn a_kept_point_is_reported_as_the_case_now_asks_or_says_that_it_is_not() {
    let sandbox = Sandbox::new();
    let point = |keys: &str| {
        sandbox.study("scan", &SKETCH, &format!("--vary seed=1 --resume {keys}")).json()["points"][0].clone()
    };
    let first = point("");
    let renamed = point("--set title=other");
    assert!(renamed["title"] == "other" && renamed["field_energy"] == first["field_energy"]);
    assert!(point("--set time.steps=2 --set title=other")["warnings"].to_string().contains("`time.steps` = 4, not 2"));
}
