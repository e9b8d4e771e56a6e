//! What `converged`, `stable` and `unconverged` promise in a linear flux tube.

use super::{SAME_GRID, SMALL_GRID, assert_same_mode, mode, warns};
use crate::{ONE_MODE, Sandbox, number};
use serde_json::json;

/// A plane wave, which is quick, and its root of the kinetic dispersion relation.
const SLAB: [&str; 3] = ["slab", "--set", "modes.ky=0.5"];
const SLAB_ROOT: [f64; 2] = [0.15037, 0.175441];

#[test]
fn a_key_that_spoils_the_answer_is_named_and_the_mode_is_unconverged() {
    for (case, exact, setting) in [
        (SLAB, SLAB_ROOT, "flux_tube.max_velocity=2.5"),
        (SLAB, SLAB_ROOT, "flux_tube.parallel_points=4"),
        (SLAB, SLAB_ROOT, "flux_tube.velocity_points=8"),
        (SLAB, SLAB_ROOT, "flux_tube.magnetic_moment_points=4"),
        (ONE_MODE, [0.2510, 0.7897], "geometry.poloidal_turns=1"),
    ] {
        let summary = Sandbox::new().run(&case, &format!("--set {setting}")).json();
        let (found, (key, value)) = (&summary["modes"][0], setting.split_once('=').unwrap());
        assert!(found["status"] == "unconverged" && warns(&summary, key), "{setting}: {summary}");
        // What is reported is what the key gives.
        let misses =
            |(name, exact): (&str, f64)| found[name].as_f64().is_none_or(|own| (own / exact - 1.0).abs() > 0.01);
        assert!(["growth_rate", "frequency"].into_iter().zip(exact).any(misses), "{setting}: {found}");
        let size = found["resolution"].get(key.split_once('.').unwrap().1);
        assert!(size.is_none_or(|size| size.as_u64() == value.parse().ok()), "{setting}: {found}");
    }
}

#[test]
fn keys_that_do_no_harm_leave_the_mode_converged() {
    for setting in [
        "precision=f32",
        "time.step=0.2",
        "flux_tube={parallel_points=16,velocity_points=32,magnetic_moment_points=24}",
    ] {
        let summary = Sandbox::new().run(&SLAB, &format!("--set {setting}")).json();
        assert!(summary["modes"][0]["status"] == "converged" && summary["warnings"].is_null(), "{setting}: {summary}");
        assert_same_mode(
            &summary["modes"][0],
            &json!({ "growth_rate": SLAB_ROOT[0], "frequency": SLAB_ROOT[1] }),
            1.0,
            0.01,
        );
    }
}

#[test]
fn a_quick_look_is_one_solve_on_the_first_grid_and_repeats_from_its_resolved_case() {
    let sandbox = Sandbox::new();
    let summary = sandbox.run(&["cyclone"], "--set modes.ky=[0.1,0.3] --set flux_tube.refine=[] --out first").json();
    for (found, turns) in summary["modes"].as_array().unwrap().iter().zip([5, 3]) {
        let first = json!({ "poloidal_turns": turns, "parallel_points": 16, "velocity_points": 24, "magnetic_moment_points": 16 });
        assert!(
            found["resolution"] == first && found["status"] == "unconverged" && found["unchecked"] == true,
            "{found}"
        );
    }
    assert!(warns(&summary, "flux_tube.refine") && sandbox.path("first/plots/eigenfunction.svg").exists(), "{summary}");
    sandbox.run(&["first/case.toml"], "--out second").expect(0, &[]);
    sandbox.assert_same_results("first", "second");
}

/// The steep top of a pedestal, where a sawtooth grows at 0.37 and a ballooning mode at 0.23.
const PEDESTAL: &str = "--set geometry={kind='miller',major_radius=3,radius=0.95,safety_factor=4.6,magnetic_shear=2.3,\
    elongation=1.7,elongation_shear=1.4,triangularity=0.25,triangularity_shear=0.7,shift=-0.25,beta_gradient=-0.15,\
    poloidal_turns=3} --set physics.beta=0.008 --set modes.ky=0.1 \
    --set species.ion.density_gradient=3 --set species.ion.temperature_gradient=12 \
    --set species.electron.density_gradient=3 --set species.electron.temperature_gradient=12 \
    --set flux_tube={parallel_points=16,velocity_points=12,magnetic_moment_points=4,convergence_check=false}";

#[test]
fn a_sawtooth_is_never_a_result_and_the_mode_beneath_it_is() {
    let run = |more: &str| {
        let sandbox = Sandbox::new();
        let summary = sandbox.run(&["kinetic-electrons"], &format!("{PEDESTAL} {more} --out run")).json();
        assert!(
            sandbox.path("run/plots/eigenfunction.svg").exists() && warns(&summary, "resolve"),
            "{more}: {summary}"
        );
        summary["modes"][0].clone()
    };
    let (direct, stepped) = (run(""), run("--set flux_tube.method=initial-value"));
    // The sawtooth turns in the electron direction, and the ballooning mode beneath it in the ions'.
    assert!(number(&direct["frequency"]) > 0.0 && number(&direct["growth_rate"]) > 0.0, "{direct}");
    assert_same_mode(&stepped, &direct, 1.0, SAME_GRID);
    // There are no eigenvalues in single precision.
    let single = run("--set precision=f32");
    assert!(
        single["status"] == "unconverged" && single["growth_rate"].is_null() && single["weights"].is_null(),
        "{single}"
    );
}

#[test]
fn strong_collisions_leave_the_eigenvalue_method_right_and_its_solves_few() {
    let keys = "--set geometry.poloidal_turns=1 --set modes.ky=0.3 --set species.electron.mass=0.005 \
        --set physics.collision_frequency=30 \
        --set flux_tube={parallel_points=12,velocity_points=16,magnetic_moment_points=10,convergence_check=false}";
    let direct = Sandbox::new().run(&["kinetic-electrons"], keys).json();
    let stepped = mode(&["kinetic-electrons"], &format!("{keys} --set flux_tube.method=initial-value"));
    // Time steps also split the collisions off, to first order.
    assert_same_mode(&direct["modes"][0], &stepped, 1.0, 2.0 * SAME_GRID);
    // A sweep over μ with no coarse level needs 3800 solves here, and stalls in a real plasma.
    assert!(number(&direct["performance"]["steps"]) < 1500.0, "{direct}");
}

#[test]
fn a_trace_of_fast_ions_does_not_hide_the_mode_of_the_bulk() {
    let plain = format!("{SMALL_GRID} --set flux_tube.method=eigenvalue");
    // Their diamagnetic frequency is a thousand times the mode's, but they have a millionth of the pressure.
    let fast = "--set species.fast={charge=1,mass=1,density=1e-9,temperature=1000,density_gradient=2.22}";
    assert_same_mode(&mode(&ONE_MODE, &format!("{plain} {fast}")), &mode(&ONE_MODE, &plain), 1.0, SAME_GRID);
}

#[test]
fn a_wavenumber_with_no_growth_has_a_bound_by_either_method() {
    for method in ["initial-value", "eigenvalue"] {
        let sandbox = Sandbox::new();
        let keys = format!("{SMALL_GRID} --set modes.ky=[0.3,1.2] --set flux_tube.method={method} --out run");
        let summary = sandbox.run(&["cyclone"], &keys).json();
        let [growing, quiet] = [0, 1].map(|index| &summary["modes"][index]);
        assert!(growing["growth_rate_bound"].is_null() && number(&quiet["growth_rate_bound"]) > 0.0, "{summary}");
        assert!(number(&summary["quasilinear"]["fluxes"]["ion"]["heat"]) > 0.0, "{summary}");
        assert!(sandbox.text("run/report.html").contains("growth below"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn many_modes_that_run_out_of_time_need_no_more_memory_than_was_planned() {
    let (sandbox, list) = (Sandbox::new(), Vec::from_iter((1..=150).map(|n| (f64::from(n) / 300.0).to_string())));
    let keys = format!("--set modes.ky=[{}] --set time.steps=1 --set flux_tube.refine=[] --threads 1", list.join(","));
    let words: Vec<&str> = ["check", "cyclone", "--json"].into_iter().chain(keys.split_whitespace()).collect();
    let planned = number(&sandbox.gyrant(&words).json()["memory_bytes"]);
    let used = number(&sandbox.run(&["cyclone"], &keys).json()["performance"]["peak_memory_bytes"]);
    // All their tubes together are ten times the plan, which leaves out some of the program itself.
    assert!(used < 1.5 * planned && planned < 1e8, "{used} against {planned}");
}
