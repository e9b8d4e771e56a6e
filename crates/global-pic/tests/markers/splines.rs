//! Whole runs on the spline mesh.

use crate::support::{Case, assert_near, number};

/// Three species and A∥ in a stellarator with its axis, so small that a step takes a tenth of a second.
fn everything() -> Case {
    let keys = [
        "geometry.radial_range=[0, 0.9]",
        "physics={nonlinear=true, rho_star=0.03, beta=0.005}",
        "species.ion={charge=1, mass=1, density=0.8, temperature=1, temperature_gradient=3, temperature_width=0.25}",
        "species.helium={charge=2, mass=4, density=0.1, temperature=2}",
        "species.electron={charge=-1, mass=0.05, density=1, temperature=1}",
        "global_pic={radial_cells=9, poloidal_cells=31, toroidal_cells=30, wedges=5, max_wavenumber=0.4, markers=30001, \
         sort_interval=3, sample_interval=0.5, preconditioner='toroidal'}",
    ];
    Case::new("stellarator-turbulence", &keys)
}

#[test]
fn threads_depositions_and_preconditioners_give_one_field() {
    let case = everything().with(&["precision=f64", "time.steps=5", "global_pic.poisson_tolerance=1e-10"]);
    let run = |threads: usize, keys: &[&str]| {
        let summary = case.with(keys).on_threads(threads).summary();
        assert_eq!(summary["markers"]["count"], 30001);
        assert!(summary["fluxes"]["helium"].is_object() && summary["fluxes"]["electron"].is_object(), "{summary}");
        (number(&summary["field_energy"]), summary["markers"]["field_iterations"].as_f64().unwrap_or(0.0))
    };
    let (energy, iterations) = run(1, &[]);
    let direct = run(3, &["global_pic.preconditioner=family", "global_pic.deposition=atomics"]);
    let jacobi = run(2, &["global_pic.preconditioner=jacobi", "global_pic.deposition=replicas"]);
    for (found, _) in [direct, jacobi] {
        assert!((found / energy - 1.0).abs() < 1e-7, "{found} against {energy}");
    }
    assert!(direct.1 == 0.0 && iterations > 0.0 && jacobi.1 > 2.0 * iterations, "{direct:?} {iterations} {jacobi:?}");
}

#[test]
fn orbits_in_cylindrical_and_in_flux_coordinates_give_one_field() {
    let [flux, cylindrical] = ["flux", "cylindrical"].map(|coordinates| {
        let keys = ["time.end=1", "time.step=0.1", &format!("global_pic.orbit_coordinates={coordinates}")];
        number(&everything().with(&keys).summary()["field_energy"])
    });
    // They differ by the step's error, which is about (k∥vΔt)⁴ for the electrons.
    assert!(flux != cylindrical && (flux / cylindrical - 1.0).abs() < 2e-3, "{flux} against {cylindrical}");
}

#[test]
fn a_solve_that_does_not_converge_says_so() {
    let mesh = "global_pic={radial_cells=8000, markers=200000, preconditioner='jacobi', poisson_tolerance=1e-12}";
    let cause = Case::new("screw-pinch", &["modes.poloidal=1", mesh]).run().err().unwrap();
    assert!(
        cause.contains("quasineutrality did not converge") && cause.contains("global_pic.preconditioner"),
        "{cause}"
    );
}

#[test]
fn settings_that_cannot_work_name_their_cause() {
    for (keys, phrase) in [
        ("global_pic.poloidal_cells=32", "raise `global_pic.poloidal_cells`"),
        ("global_pic.toroidal_cells=20", "cannot resolve"),
        ("global_pic.wedges=2", "field periods"),
        ("global_pic.mesh=field-aligned", "cannot have an equilibrium file, a Miller shape or a stellarator"),
        ("global_pic.spline_degree=4", "global_pic.spline_degree"),
        ("global_pic.marker_shares.carbon=1", "no kinetic species `carbon`"),
        ("global_pic={ring_points=4,ring_wavenumber=1}", "global_pic.ring_wavenumber"),
        ("geometry.radial_range=[0.1,6]", "geometry.radial_range"),
        ("time.step=50", "lower `time.step`"),
    ] {
        Case::new("stellarator", &[keys]).assert_refused(phrase);
    }
    Case::new("gtc-cyclone", &["global_pic.mesh=spline"]).assert_refused("s-α");
    Case::new("gtc-cyclone", &["global_pic.spline_degree=2"]).assert_refused("field-aligned");
}

#[test]
fn twin_of_spline_pinch() {
    let mode = Case::new("screw-pinch", &["modes.poloidal=5", "global_pic.markers=40000"]).mode();
    // The exact eigenvalue of the radial problem. So few markers scatter it by about 1%.
    for (key, exact) in [("growth_rate", 3.54668e-3), ("frequency", 2.16218e-3)] {
        assert!((number(&mode[key]) / exact - 1.0).abs() < 0.03, "{mode}");
    }
}

#[test]
fn twin_of_shear_alfven_waves() {
    let keys =
        ["species.electron.mass=1e-4", "physics.rho_star=0.078294", "global_pic={markers=30000, radial_cells=12}"];
    let mode = Case::new("cylinder-alfven-wave", &keys).mode();
    // The dispersion relation's root for v_e = v_A and k⊥ρ_s = 0.3. Without the electrons' kinetics it would be 1.
    let [frequency, damping] = [number(&mode["frequency"]), -number(&mode["growth_rate"])];
    assert!((frequency - 1.01703).abs() < 0.005 && (damping - 0.0496).abs() < 0.005, "{mode}");
}

#[test]
fn twin_of_spline_tokamak() {
    let on = |mesh: &str| {
        let table = format!("global_pic={{markers=8000, filter_width=3, ring_points=4, {mesh}}}");
        let plasma = ["physics.rho_star=0.006", "modes.toroidal=7", "geometry.radial_range=[0.036, 0.324]"];
        Case::new("global-cyclone", &plasma).with(&[&table, "time.end=24"]).mode()
    };
    let (aligned, splines) = (on("radial_cells=32"), on("mesh='spline', radial_cells=20, poloidal_cells=64"));
    // Both load the same markers and so have the same noise, which leaves the benchmark's tolerance.
    for key in ["growth_rate", "frequency"] {
        assert_near(&splines[key], number(&aligned[key]), 0.05);
    }
    // A stored regression value, since a change to the plasma would move both alike.
    assert_near(&splines["growth_rate"], 0.1899, 0.02);
}

/// The net weight runs away only in a long run, so this also holds the margin that prevents it.
#[test]
fn twin_of_stellarator_wall() {
    let keys = [
        "physics.rho_star=0.025",
        "geometry.radial_range=[0.25, 0.9]",
        "global_pic={markers=8000, wedges=5, radial_cells=16, spline_degree=2, max_wavenumber=0.5, filter_width=2, \
         initial_amplitude=3, ring_points=4}",
        "precision=f64",
        "time.end=40",
    ];
    let outcome = Case::new("stellarator-turbulence", &keys).run().unwrap();
    let summary = serde_json::to_value(&outcome.summary).unwrap();
    // Noise alone makes 1/√N, or 1%.
    let made = number(&summary["markers"]["particle_imbalance"]);
    assert!(made.abs() < 0.05, "{made}");
    // The picture leaves out the zonal part, so it is blank within 2.5 gyroradii of the wall, give or take half a cell.
    let pixels: Vec<f64> =
        outcome.records.variables["cross_section"].values.iter().copied().filter(|at| !at.is_nan()).collect();
    let blank = pixels.iter().filter(|&&at| at == 0.0).count() as f64 / pixels.len() as f64;
    let margin = (0.25_f64.powi(2) + blank * (0.9_f64.powi(2) - 0.25_f64.powi(2))).sqrt() - 0.25;
    assert!((margin - 2.5 * 0.025).abs() < 0.5 * 0.65 / 16.0, "{margin}");
    // A stored regression value, from before chaos has amplified the rounding of `f64`.
    assert_near(&summary["fluxes"]["ion"]["heat"]["mean"], 0.2275, 0.02);
}

/// The thermal ions' noise goes as 1/ρ*², so ρ* is six times the benchmark's. Six times the charge gives the fast ions
/// back their orbits and their drive, and the electrons' density follows.
#[test]
fn twin_of_toroidal_alfven_mode() {
    let keys = [
        "physics.rho_star=0.006462",
        "species.fast.charge=6",
        "species.electron.density=1.0225408",
        "species.electron.density_gradient=0.0739163",
        "geometry.radial_range=[0.2, 0.8]",
        "global_pic={markers=12000, radial_cells=16, poloidal_cells=48, spline_degree=2, filter_width=1, ring_points=4, \
         marker_shares={ion=1, electron=1, fast=1}}",
        "time.end=60",
    ];
    let (found, per_second) = (Case::new("toroidal-alfven-mode", &keys).mode(), 3.095e5);
    // It is in the continuum's gap, of (1 ± ε) v_A/2qR₀.
    assert_near(&found["frequency"], 4.18e5 / per_second, 0.05);
    // cuGMEC's rate, with the benchmark's 25% and the 20% by which it changes over so short a run.
    assert_near(&found["growth_rate"], 2.57e4 / per_second, 0.45);
    // A stored regression value.
    assert_near(&found["growth_rate"], 0.0725, 0.02);
}

/// With its axis, through the first burst. So few markers cannot close the energy, but their noise must fall as they are added.
#[test]
fn twin_of_stellarator_turbulence() {
    let [few, more] = [6000, 24000].map(|markers| {
        let mesh = format!(
            "global_pic={{markers={markers}, wedges=5, radial_cells=12, spline_degree=2, max_wavenumber=0.45, filter_width=2, \
             initial_amplitude=3, ring_points=4}}"
        );
        let summary = Case::new("stellarator-turbulence", &["physics.rho_star=0.025", &mesh, "time.end=40"]).summary();
        assert!(number(&summary["fluxes"]["ion"]["heat"]["mean"]) > 0.0, "{summary}");
        number(&summary["markers"]["signal_to_noise"])
    });
    // The measured signal holds the noise too, whose energy goes as 1/N. Another sample of the burst can differ by a third.
    assert!((2.0..8.0).contains(&((more - 1.0) / (few - 1.0))), "{more} against {few}");
}
