use crate::{Sandbox, number};
use serde_json::json;

/// The references and tolerances are those of `gyrant verify`.
macro_rules! benchmarks {
    ($($test:ident: $name:literal,)*) => {$(
        #[test]
        fn $test() {
            assert_eq!(Sandbox::new().gyrant(&["verify", $name, "--json"]).json()["passed"], true);
        }
    )*};
}

benchmarks! {
    the_cyclone_spectrum_matches_gkv: "cyclone",
    shaped_surfaces_match_cgyro: "shaped",
    rotating_and_tilted_plasmas_carry_cgyros_momentum: "rotation",
    slab_modes_match_the_dispersion_relation: "slab",
    zonal_flows_match_gkv_and_theory: "zonal-flow",
    the_scheme_has_its_designed_orders_and_invariants: "scheme",
    collisions_conserve_and_make_entropy: "collisions",
    kinetic_electron_modes_match_gkv: "kinetic-electrons",
    ballooning_modes_match_cgyro_with_and_without_compression: "compression",
    electron_scale_modes_mirror_the_ions: "electron-scale",
    quasilinear_fluxes_have_the_error_that_they_state: "quasilinear",
    a_tokamaks_neoclassical_transport_matches_neo: "bootstrap-current",
    a_stellarators_coefficients_match_monkes: "monoenergetic",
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
    let warns = summary["warnings"].to_string().contains("flux_tube.refine");
    assert!(warns && sandbox.path("first/plots/eigenfunction.svg").exists(), "{summary}");
    sandbox.run(&["first/case.toml"], "--out second").expect(0, &[]);
    sandbox.assert_same_results("first", "second");
}

#[test]
fn a_wavenumber_with_no_growth_has_a_bound_by_either_method() {
    let grid = "--set geometry.poloidal_turns=3 \
        --set flux_tube={parallel_points=10,velocity_points=16,magnetic_moment_points=6,convergence_check=false}";
    for method in ["initial-value", "eigenvalue"] {
        let sandbox = Sandbox::new();
        let keys = format!("{grid} --set modes.ky=[0.3,1.2] --set flux_tube.method={method} --out run");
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

#[test]
fn every_solver_gives_one_answer_at_every_instruction_set() {
    let cases: [(&[&str], &str, f64); 5] = [
        (&crate::TINY, "20", 1e-10),
        (&crate::markers::SMALL, "5", 1e-10),
        (&crate::splines::EVERYTHING, "1", 1e-7),
        (&crate::full_f::SMALL, "3", 1e-10),
        (&crate::discharges::SMALL, "20", 1e-6),
    ];
    for (case, steps, tolerance) in cases {
        let run = |level: &str| {
            let sandbox = Sandbox::new();
            let mut command = sandbox.run_command(case, &format!("--set precision=f64 --set time={{steps={steps}}}"));
            crate::Reply::from(command.env("GYRANT_SIMD", level).output().unwrap())
        };
        let best = number(&run("").json()["field_energy"]);
        for (level, _) in numerics::simd::supported_levels() {
            let own = number(&run(level).json()["field_energy"]);
            assert!((own / best - 1.0).abs() < tolerance, "{case:?} with {level}: {own} against {best}");
        }
        run("mmx").expect(2, &["GYRANT_SIMD"]);
    }
}
