//! A doubt travels with the result, whenever it arose.

use crate::{ONE_MODE, SKETCH, Sandbox, TINY};
use run::records::Records;
use serde_json::Value;

/// What twist and shift does to the small box's `kx_min`, which the resolved case no longer shows.
const MOVED: &str = "the nearest value";

fn warnings(summary: &Value) -> Vec<String> {
    serde_json::from_value(summary["warnings"].clone()).unwrap_or_default()
}

fn count(summary: &Value, phrase: &str) -> usize {
    warnings(summary).iter().filter(|warning| warning.contains(phrase)).count()
}

#[test]
fn a_warning_from_the_set_up_is_in_every_form_of_the_result_and_outlasts_a_resume() {
    let sandbox = Sandbox::new();
    assert_eq!(count(&sandbox.gyrant(&[&["check", "--json"], &TINY[..]].concat()).json(), MOVED), 1);
    let reply = sandbox.run(&TINY, "--set time.end=1 --out run");
    let shown: Vec<String> =
        reply.errors.lines().filter_map(|line| Some(line.strip_prefix("warning: ")?.into())).collect();
    let summary = reply.json();
    assert!(count(&summary, MOVED) == 1 && warnings(&summary) == shown, "{summary}");
    assert_eq!(Records::read(&sandbox.path("run/results.nc")).unwrap().labels["warnings"].values, shown);
    assert_eq!(sandbox.text("run/report.html").matches("<p class=\"warning\">").count(), shown.len());

    assert_eq!(count(&sandbox.run(&["run/case.toml"], "--set time.end=2 --out run --resume").json(), MOVED), 1);
    // It is no warning of a case that has since been changed.
    assert_eq!(count(&sandbox.gyrant(&["check", "run/case.toml", "--json", "--set", "seed=1"]).json(), MOVED), 0);
}

#[test]
fn every_point_of_a_scan_has_its_own_warnings_even_if_it_fails() {
    let (sandbox, idle) = (Sandbox::new(), "has no effect");
    let keys =
        "--set time.end=1 --set flux_tube.hyperdiffusion=1 --vary physics.gyroaverage=false --vary time.steps=4,5";
    let summary = sandbox.study("scan", &SKETCH, keys).json();
    assert!(count(&summary, "at every point") >= 3 && count(&summary["points"][1], idle) == 2, "{summary}");

    let sandbox = Sandbox::new();
    let exact = 2.0 * std::f64::consts::PI * 0.8 * 0.15 / 4.0;
    let keys = format!("--set time.steps=40 --vary flux_tube.kx_min={exact},0.2 --vary time.step=0.01,5");
    let summary: Value = serde_json::from_str(&sandbox.study("scan", &TINY, &keys).expect(1, &[MOVED]).out).unwrap();
    assert_eq!([0, 1, 2, 3].map(|n| count(&summary["points"][n], MOVED)), [0, 0, 1, 1]);
    assert_eq!(summary["points"][3]["status"], "failed");
    assert_eq!(sandbox.text("study/report.html").matches(MOVED).count(), 2);
    let records = Records::read(&sandbox.path("study/results.nc")).unwrap();
    for index in 0..4 {
        let own = warnings(&summary["points"][index]);
        assert_eq!(records.labels["warnings"].values[index], own.join("\n"));
        assert_eq!(records.variables["warning_count"].values[index], own.len() as f64);
    }
    let table = sandbox.gyrant(&[&["scan", "--vary", "seed=1"], &SKETCH[..]].concat()).expect(0, &[]).out;
    assert!(table.lines().next().unwrap().ends_with("warnings"), "{table}");
}

#[test]
fn converge_and_compare_keep_the_warnings_of_their_runs() {
    let keys = "--set flux_tube.hyperdiffusion=1 --set time.end=1";
    let summary = Sandbox::new().study("converge", &ONE_MODE, keys).json();
    assert!(count(&summary, "has no effect") == 1 && count(&summary["modes"][0], "time.end") > 0, "{summary}");

    let keys = "--set time={steps=1,end=5} --set global_pic.markers=5000 --set modes.poloidal=2 \
                --set semi_lagrangian={radial_points=12,velocity_points=12}";
    let summary = Sandbox::new().study("compare", &["screw-pinch"], keys).json();
    assert_eq!([&summary["runs"][0], &summary["runs"][1], &summary].map(|own| count(own, "has no effect")), [1, 1, 2]);
}
