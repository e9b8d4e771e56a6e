//! Global PIC.

use crate::{Sandbox, number};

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

#[test]
fn every_deposition_gives_one_field_on_any_number_of_threads() {
    let run = |method: &str, threads: u32| {
        let keys =
            format!("--set precision=f64 --set time.steps=30 --set global_pic.deposition={method} --threads {threads}");
        let summary = Sandbox::new().run(&SMALL, &keys).json();
        assert_eq!(summary["markers"]["count"], 30001);
        (number(&summary["field_energy"]), number(&summary["markers"]["boundary_crossings"]))
    };
    let (energy, crossings) = run("tiles", 1);
    for (method, threads) in [("tiles", 3), ("tiles", 8), ("replicas", 3), ("atomics", 3)] {
        let found = run(method, threads);
        assert!(
            (found.0 / energy - 1.0).abs() < 1e-10 && found.1 == crossings && crossings > 0.0,
            "{method}: {found:?}"
        );
    }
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
fn turbulence_that_noise_rules_is_flagged() {
    let keys = "--set global_pic.markers=10000 --set time.end=55";
    Sandbox::new().run(&SMALL, keys).expect(0, &["times the noise", "the energy errs by"]);
}

#[test]
fn a_mode_keeps_its_energy_balance_and_scales_with_the_ion() {
    let run = |keys: &str| Sandbox::new().run(&SMALL_MODE, &format!("--set global_pic.tolerance=0.0001 {keys}")).json();
    let plain = run("--set time.end=40");
    assert!(number(&plain["markers"]["energy_imbalance"]).abs() < 0.05, "{plain}");
    // v_t = 1/2 and ρ = 2ρ*, with Z T_e/T_i unchanged. The steps differ only by their rounding to three digits.
    let heavy =
        run("--set time.end=80 --set physics.rho_star=0.003 --set species.ion.charge=2 --set species.ion.mass=8 \
        --set species.ion.temperature=2 --set species.ion.density=0.5");
    for key in ["growth_rate", "frequency"] {
        let ratio = number(&heavy["modes"][0][key]) / number(&plain["modes"][0][key]);
        assert!((ratio - 0.5).abs() < 1e-3, "{heavy} against {plain}");
    }
}

#[test]
fn a_plasma_below_the_threshold_is_stable() {
    let summary = Sandbox::new().run(&SMALL_MODE, "--set species.ion.temperature_gradient=1 --set time.end=100").json();
    assert_eq!(summary["modes"][0]["status"], "stable");
}

#[test]
fn settings_that_cannot_work_name_the_key_to_change() {
    for (keys, phrase) in [
        ("global_pic.poloidal_cells=32", "raise `global_pic.poloidal_cells`"),
        ("global_pic.radial_cells=4", "raise `global_pic.radial_cells`"),
        ("global_pic.markers=100", "raise `global_pic.markers`"),
        ("time.step=5", "lower `time.step`"),
        ("global_pic.wedges=2", "divides every n"),
        ("global_pic.ring_points=5", "even"),
        ("global_pic.markers=1000000000000", "memory"),
        ("physics.rho_star=0.1", "gyroradii"),
        ("modes.toroidal=2.5", "whole"),
        ("geometry.radial_range=[0.2,0.3]", "geometry.radial_range"),
        ("species.ion.collision_frequency=0.1", "no collisions"),
        ("global_pic.decomposition.toroidal=2", "cannot be split"),
    ] {
        Sandbox::new().run(&SMALL_MODE, &format!("--set {keys}")).expect(2, &[phrase]);
    }
}
