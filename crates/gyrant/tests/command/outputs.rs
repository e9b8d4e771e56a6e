mod cross_sections;
mod machines;

use crate::{ONE_MODE, Sandbox, TINY, number};

#[test]
fn every_example_runs() {
    let sandbox = Sandbox::new();
    let list = sandbox.gyrant(&["examples", "--json"]).json();
    for name in list["examples"].as_array().unwrap().iter().map(|example| example["name"].as_str().unwrap()) {
        if ["gtc-b", "gtc-c", "gtc-d"].contains(&name) {
            sandbox.gyrant(&["check", name, "--ranks", "4096"]).expect(0, &[]);
            continue;
        }
        // These take no time steps, and `gyrant verify` runs them.
        if ["bootstrap-current", "ambipolar-field"].contains(&name) {
            continue;
        }
        let fewer = match name {
            "gtc-a" => "--set global_pic.markers_per_cell=0.2",
            "global-turbulence" | "stellarator-turbulence" | "toroidal-alfven-mode" => {
                "--set global_pic.markers=200000"
            }
            _ => "",
        };
        let summary = sandbox.run(&[name], &format!("--set time.steps=2 {fewer}")).json();
        let found = summary["swarm"].is_object() || number(&summary["field_energy"]) > 0.0;
        assert!(summary["performance"]["steps"] == 2 && found, "{name}");
    }
}

#[test]
fn the_resolved_case_repeats_the_run_and_the_report_can_be_redrawn() {
    for (case, more) in [(ONE_MODE, ""), (TINY, "--set time.end=5")] {
        let sandbox = Sandbox::new();
        let printed = sandbox.run(&case, &format!("{more} --out first")).expect(0, &[]).out;
        assert_eq!(printed, sandbox.text("first/summary.json"));
        sandbox.run(&["first/case.toml"], "--out second").expect(0, &[]);
        sandbox.assert_same_results("first", "second");

        let page = sandbox.text("first/report.html");
        std::fs::remove_file(sandbox.path("first/report.html")).unwrap();
        sandbox.gyrant(&["report", "first"]).expect(0, &[]);
        assert!(page == sandbox.text("first/report.html") && page.matches("<svg").count() >= 6);
    }
}

#[test]
fn a_run_too_short_to_saturate_says_so() {
    let summary = Sandbox::new().run(&TINY, "--set time.end=3").expect(0, &["not saturated"]).json();
    assert_eq!(summary["averaging"]["saturated"], false);
}

#[test]
fn a_program_fills_a_folder_as_the_command_does_and_will_not_overwrite_it() {
    let (sandbox, case) = (Sandbox::new(), gyrant::Case::load(ONE_MODE[0], &ONE_MODE[2..]).unwrap());
    let results = case.run_in(sandbox.path("program")).unwrap();
    assert_eq!(results.summary().trim(), sandbox.text("program/summary.json").trim());
    assert!(case.run_in(sandbox.path("program")).is_err());
    sandbox.run(&ONE_MODE, "--out command").expect(0, &[]);
    sandbox.assert_same_results("program", "command");
}
