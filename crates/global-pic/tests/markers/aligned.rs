//! Whole runs on the field-aligned mesh.

use crate::support::{Case, assert_near, assert_warns, number};

/// Strong turbulence in a plasma so small that a step takes a few milliseconds.
fn small_turbulence() -> Case {
    let mesh = "global_pic={radial_cells=24, poloidal_cells=112, toroidal_cells=14, markers=30001, initial_amplitude=10, \
                sort_interval=7, sample_interval=0.5}";
    Case::new("global-turbulence", &["physics.rho_star=0.008", mesh])
}

fn small_mode() -> Case {
    Case::new("gtc-cyclone", &["physics.rho_star=0.006", "modes.toroidal=7", "global_pic.markers=30000"])
}

#[test]
fn every_deposition_gives_one_field_on_any_number_of_threads() {
    let run = |method: &str, threads: usize| {
        let keys = ["precision=f64", "time.steps=30", &format!("global_pic.deposition={method}")];
        let summary = small_turbulence().with(&keys).on_threads(threads).summary();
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
fn turbulence_that_noise_rules_is_flagged() {
    let summary = small_turbulence().with(&["global_pic.markers=10000", "time.end=55"]).summary();
    assert_warns(&summary, &["times the noise"]);
    assert_warns(&summary, &["the energy errs by"]);
}

#[test]
fn turbulence_that_may_raise_its_markers_starts_again_with_less_noise() {
    let mesh = "global_pic={markers=3000, wedges=4, max_wavenumber=0.5, filter_width=2}";
    let case = Case::new("global-turbulence", &["physics.rho_star=0.008", mesh, "time.end=104"]);
    let [plain, raised] =
        [0, 1].map(|times| case.with(&[&format!("global_pic.refinements={times}")]).summary()["markers"].clone());
    assert!(plain["count"] == 3000 && raised["count"] == 12000, "{raised}");
    assert!(number(&raised["signal_to_noise"]) > 2.0 * number(&plain["signal_to_noise"]), "{raised} against {plain}");
}

#[test]
fn a_mode_keeps_its_energy_balance_and_scales_with_the_ion() {
    let case = small_mode().with(&["global_pic.tolerance=0.0001"]);
    let plain = case.with(&["time.end=40"]).summary();
    assert!(number(&plain["markers"]["energy_imbalance"]).abs() < 0.05, "{plain}");
    // v_t = 1/2 and ρ = 2ρ*, with Z T_e/T_i unchanged. The steps differ only by their rounding to three digits.
    let ion = ["species.ion.charge=2", "species.ion.mass=8", "species.ion.temperature=2", "species.ion.density=0.5"];
    let heavy = case.with(&ion).with(&["time.end=80", "physics.rho_star=0.003"]).mode();
    for key in ["growth_rate", "frequency"] {
        let ratio = number(&heavy[key]) / number(&plain["modes"][0][key]);
        assert!((ratio - 0.5).abs() < 1e-3, "{heavy} against {plain}");
    }
}

#[test]
fn a_plasma_below_the_threshold_is_stable() {
    let mode = small_mode().with(&["species.ion.temperature_gradient=1", "time.end=100"]).mode();
    assert_eq!(mode["status"], "stable");
    // It rules out the mode that this plasma has above the threshold, which grows at about 0.15.
    assert!((0.0..0.1).contains(&number(&mode["growth_rate_bound"])), "{mode}");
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
        ("global_pic={radial_cells=8192,poloidal_cells=65536,toroidal_cells=1000}", "limit of 2³²"),
        ("physics.rho_star=0.1", "gyroradii"),
        ("modes.toroidal=2.5", "whole"),
        ("geometry.radial_range=[0.2,0.3]", "geometry.radial_range"),
        ("physics.gyroaverage=pade", "no Padé"),
        ("global_pic.decomposition.toroidal=2", "cannot be split"),
    ] {
        small_mode().with(&[keys]).assert_refused(phrase);
    }
}

/// Half a radial wave in a thin shell at ε = 0.18 and q = 1.4, as in the benchmark.
const SHELL: [&str; 2] = ["geometry.radial_range=[0.1782, 0.1818]", "physics.rho_star=5.615e-5"];

#[test]
fn twin_of_global_zonal_flow() {
    let mesh = "global_pic={markers=30000, radial_cells=8, poloidal_cells=32}";
    let found = Case::new("global-zonal-flow", &[SHELL[0], SHELL[1], mesh]).mode();
    // The collisionless residual by quadrature, which noise scatters by 0.4/√N, or 2%; and GKV's GAM.
    assert_near(&found["zonal_residual"], 0.109202, 0.1);
    assert_near(&found["frequency"], 2.749, 0.03);
}

#[test]
fn twin_of_global_zonal_residuals() {
    let keys = [
        "geometry.radius=0.1",
        "geometry.radial_range=[0.099, 0.101]",
        "physics.rho_star=2.325e-5",
        "modes.kx=0.03727",
        "global_pic={markers=30000, radial_cells=8, poloidal_cells=32, toroidal_cells=16, noise_control=0.05}",
    ];
    // By quadrature. If noise control did not spare the residual, 2% of it would be left at the end.
    assert_near(&Case::new("global-zonal-flow", &keys).mode()["zonal_residual"], 0.0828673, 0.1);
}

#[test]
fn noise_control_spares_a_growing_mode() {
    let mesh = "global_pic={markers=32000, radial_cells=24, filter_width=3, convergence_check=false}";
    let case = || Case::new("gtc-cyclone", &["modes.toroidal=10", mesh, "time.end=30"]);
    let free = number(&case().mode()["growth_rate"]);
    let damped = || case().with(&["global_pic.noise_control=0.05"]);
    let loss = |case: Case| free - number(&case.mode()["growth_rate"]);
    // A plain decay of every weight lowers the growth rate by exactly its own rate.
    let (plain, sparing) = (loss(damped().with(&["global_pic.spare_eddies=false"])), loss(damped()));
    assert!((plain - 0.05).abs() < 0.001, "{plain}");
    // These markers afford five patches along each angle, whose means hold sinc⁴(π/5), or 77%, of a wave.
    assert!(sparing.abs() < 0.25 * plain, "{sparing}");
}

#[test]
fn twin_of_gtc_cyclone() {
    let mesh = "global_pic={markers=16000, radial_cells=40, filter_width=3, ring_points=4}";
    let found = Case::new("gtc-cyclone", &["modes.toroidal=10", mesh, "time.end=36"]).mode();
    // GTC in Rewoldt et al., Comput. Phys. Commun. 177, 775 (2007), with the benchmark's tolerances.
    assert_near(&found["growth_rate"], 0.197, 0.15);
    assert_near(&found["frequency"], 0.458, 0.1);
}

/// It ends soon after the first burst, before chaos has amplified the rounding of `f64`. That of `f32` shows by then.
#[test]
fn twin_of_global_turbulence() {
    let diffusivity = |zonal_flows: bool| {
        let mesh = format!(
            "global_pic={{markers=12000, wedges=4, max_wavenumber=0.5, filter_width=2, initial_amplitude=3, \
             zonal_flows={zonal_flows}}}"
        );
        let found = Case::new("global-turbulence", &["physics.rho_star=0.008", "precision=f64", &mesh, "time.end=44"]);
        found.summary()["fluxes"]["ion"]["heat_diffusivity"]["mean"].clone()
    };
    let (with, without) = (diffusivity(true), diffusivity(false));
    // Zonal flows lower the transport. The benchmark's factor of 3 is diluted here by the linear growth that both share.
    assert!(number(&without) > 1.5 * number(&with), "{without} against {with}");
    // A stored regression value.
    assert_near(&with, 0.6639, 0.02);
}

/// The drive of the smaller plasma is only 20 gyroradii wide, so its eddies spread into the stable edges (Lin et al., Phys.
/// Rev. Lett. 88, 195004 (2002)). Both runs have the same ky, and end after their first burst.
#[test]
fn twin_of_global_size_scan() {
    let [small, large] = [1, 3].map(|size: u32| {
        let mesh = format!(
            "global_pic={{markers={}, wedges={}, max_wavenumber=0.5, filter_width=2, initial_amplitude=3}}",
            6000 * size,
            3 * size
        );
        let rho_star = format!("physics.rho_star={}", 0.01 / f64::from(size));
        let found = Case::new("global-turbulence", &[&rho_star, &mesh, "time.end=36"]).summary();
        number(&found["fluxes"]["ion"]["heat_diffusivity"]["mean"])
    });
    // Bohm's scaling would give 3, and none at all 1.
    assert!(large > 1.5 * small && small > 0.0, "{large} against {small}");
}
