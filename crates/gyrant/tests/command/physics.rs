mod momentum;
mod statuses;
mod twins;

use crate::{ONE_MODE, Sandbox, TINY, number};
use serde_json::Value;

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
    slab_modes_match_the_dispersion_relation: "slab",
    zonal_flows_match_gkv_and_theory: "zonal-flow",
    the_scheme_has_its_designed_orders_and_invariants: "scheme",
    collisions_conserve_and_make_entropy: "collisions",
    kinetic_electron_modes_match_gkv: "kinetic-electrons",
    ballooning_modes_match_cgyro_with_and_without_compression: "compression",
    electron_scale_modes_mirror_the_ions: "electron-scale",
}

fn mode(case: &[&str], more: &str) -> Value {
    Sandbox::new().run(case, more).json()["modes"][0].clone()
}

fn warns(summary: &Value, words: &str) -> bool {
    summary["warnings"].as_array().is_some_and(|all| all.iter().any(|own| own.as_str().unwrap().contains(words)))
}

fn assert_same_mode(found: &Value, expected: &Value, rate_ratio: f64, tolerance: f64) {
    for key in ["growth_rate", "frequency"] {
        let ratio = number(&found[key]) / number(&expected[key]) / rate_ratio;
        assert!((ratio - 1.0).abs() < tolerance, "{key}: {found} against {expected}");
    }
}

/// Each run converges in time to 0.1%, and both use one grid.
const SAME_GRID: f64 = 0.002;

#[test]
fn an_ion_split_into_two_species_has_the_same_mode() {
    let half = "--set species.ion.density=0.3 \
        --set species.twin={charge=1,mass=1,density=0.7,temperature=1,density_gradient=2.22,temperature_gradient=6.92}";
    assert_same_mode(&mode(&ONE_MODE, half), &mode(&ONE_MODE, ""), 1.0, SAME_GRID);
}

#[test]
fn modes_scale_with_the_thermal_speed_and_gyroradius() {
    // v_t = √(T/m) = 1/2 and ρ = √(Tm)/Z = 2, with Z T_e/T_i unchanged.
    let heavy = "--set species.ion.charge=2 --set species.ion.mass=8 --set species.ion.temperature=2 \
        --set species.ion.density=0.5 --set modes.ky=0.15";
    assert_same_mode(&mode(&["cyclone"], heavy), &mode(&ONE_MODE, ""), 0.5, SAME_GRID);
}

#[test]
fn a_ballooning_angle_of_one_turn_changes_nothing_for_either_sign_of_shear() {
    for shear in [0.8, -0.8] {
        let sheared = format!("{SMALL_GRID} --set geometry.poloidal_turns=11 --set geometry.magnetic_shear={shear}");
        let shifted = format!("{sheared} --set modes.kx={}", std::f64::consts::TAU * shear * 0.3);
        assert_same_mode(&mode(&ONE_MODE, &shifted), &mode(&ONE_MODE, &sheared), 1.0, SAME_GRID);
    }
}

#[test]
fn a_plasma_below_the_threshold_is_stable_and_a_short_run_unconverged() {
    let quiet = mode(&ONE_MODE, "--set species.ion.temperature_gradient=1");
    // The bound is far less than the growth rate at R/L_T = 6.92.
    assert!(quiet["status"] == "stable" && (0.0..0.1).contains(&number(&quiet["growth_rate_bound"])), "{quiet}");
    assert_eq!(mode(&ONE_MODE, "--set time.end=1")["status"], "unconverged");
}

#[test]
fn turbulence_closes_its_free_energy_balance_at_any_shear() {
    for shear in [0.8, 0.0, -0.8] {
        let summary =
            Sandbox::new().run(&TINY, &format!("--set time.end=60 --set geometry.magnetic_shear={shear}")).json();
        // The powers are sampled twice in each R/v_t, and the Runge–Kutta step itself damps a little.
        assert!(number(&summary["free_energy_balance"]["residual"]).abs() < 0.02, "{summary}");
        // Adiabatic electrons carry no particle flux, so ambipolarity leaves the ions none.
        let flux = |channel: &str| number(&summary["fluxes"]["ion"][channel]["mean"]);
        assert!(flux("particle").abs() < 1e-5 * flux("heat"), "{summary}");
    }
}

const SMALL_GRID: &str = "--set geometry.poloidal_turns=3 \
    --set flux_tube={parallel_points=10,velocity_points=16,magnetic_moment_points=6,convergence_check=false}";

#[test]
fn eigenvalues_and_time_steps_find_the_same_collisional_mode() {
    for operator in ["sugama", "lorentz", "lenard-bernstein"] {
        let keys = format!("{SMALL_GRID} --set modes.ky=0.4 --set physics.collisions={operator}");
        let stepped = mode(&["trapped-electrons"], &format!("{keys} --set flux_tube.method=initial-value"));
        // Steps split the collisions off at first order.
        assert_same_mode(&stepped, &mode(&["trapped-electrons"], &keys), 1.0, 0.01);
    }
}

#[test]
fn slower_eigenmodes_follow_the_fastest_with_small_residuals() {
    let keys = format!("{SMALL_GRID} --set modes.ky=0.3");
    let summary = Sandbox::new().run(&["kinetic-electrons"], &format!("{keys} --set flux_tube.eigenmodes=2")).json();
    let (ions, electrons) = (&summary["modes"][0], &summary["modes"][1]);
    assert_same_mode(ions, &mode(&["kinetic-electrons"], &keys), 1.0, SAME_GRID);
    // Cyclone's trapped-electron mode grows beneath its ITG mode.
    assert!(number(&ions["frequency"]) > 0.0 && number(&electrons["frequency"]) < 0.0, "{summary}");
    assert!(number(&electrons["growth_rate"]) < number(&ions["growth_rate"]), "{summary}");
    assert!(number(&electrons["residual"]) < 1e-3 && electrons["rank"] == 2, "{summary}");
}

#[test]
fn a_slow_sheared_flow_only_carries_a_slab_mode_along_the_field() {
    let keys = "--set geometry={kind='slab',major_radius=10,magnetic_shear=1,poloidal_turns=3} --set modes={ky=0.5} \
        --set flux_tube={parallel_points=24,velocity_points=24,magnetic_moment_points=6,convergence_check=false}";
    let [still, flowing] = [0.0, 0.02].map(|rate| {
        let sandbox = Sandbox::new();
        let example = sandbox.gyrant(&["examples", "slab"]).out;
        sandbox.write("slab.toml", &example[..example.find("[modes]").unwrap()]);
        number(&sandbox.run(&["slab.toml"], &format!("{keys} --set physics.flow_shear={rate}")).json()["modes"][0]["growth_rate"])
    });
    // It moves at γ_E L_s = 0.2 v_t, and the change is of second order in that.
    assert!(flowing != still && (flowing / still - 1.0).abs() < 0.04, "{flowing} against {still}");
}

#[test]
fn quasilinear_particle_fluxes_are_ambipolar_and_heat_flows_outward() {
    let summary = Sandbox::new().run(&["kinetic-electrons"], &format!("{SMALL_GRID} --set modes.ky=[0.2,0.4]")).json();
    let flux = |name: &str, channel: &str| number(&summary["quasilinear"]["fluxes"][name][channel]);
    assert!((flux("ion", "particle") / flux("electron", "particle") - 1.0).abs() < 1e-6, "{summary}");
    assert!(flux("ion", "heat") > flux("electron", "heat") && flux("electron", "heat") > 0.0, "{summary}");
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
