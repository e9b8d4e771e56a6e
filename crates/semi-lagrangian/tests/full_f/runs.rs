//! Whole runs, against theory and other solvers.

use crate::support::{Case, assert_near, assert_warns, number};

fn coarse_mode() -> Case {
    let grid = "semi_lagrangian={radial_points=40, toroidal_points=8, wedges=1, velocity_points=40}";
    Case::new("screw-pinch", &["modes.poloidal=5", grid])
}

#[test]
fn twin_of_screw_pinch() {
    let tilted = [
        "geometry.rotational_transform=0.8",
        "modes.toroidal=-3",
        "semi_lagrangian.wedges=3",
        "semi_lagrangian.toroidal_points=4",
    ];
    for keys in [&[][..], &["semi_lagrangian.scheme=unsplit", "time.step=16"], &["precision=f32"], &tilted] {
        let mode = coarse_mode().with(keys).with(&["semi_lagrangian.convergence_check=false"]).mode();
        // From Chebyshev collocation. The tilt changes k∥ by only 0.03%.
        for (key, exact) in [("growth_rate", 3.546679e-3), ("frequency", 2.162178e-3)] {
            assert!((number(&mode[key]) / exact - 1.0).abs() < 0.01 && mode["unchecked"] == true, "{keys:?}: {mode}");
        }
    }
}

/// Each grid settles on a wrong rate, so only another grid can tell. The exact rates are those above.
#[test]
fn twin_of_global_error_bars() {
    let grid = "semi_lagrangian={radial_points=16, toroidal_points=8, wedges=1, tolerance=0.012}";
    let case = Case::new("screw-pinch", &["modes.poloidal=5", grid]);
    let [plain, refined] =
        [0, 6].map(|levels| case.with(&[&format!("semi_lagrangian.refinements={levels}")]).summary());
    assert_warns(&plain, &["unconverged", "its grid and step", "semi_lagrangian.refinements"]);
    let [plain, refined] = [&plain, &refined].map(|summary| &summary["modes"][0]);
    assert!(refined["status"] == "converged" && number(&refined["resolution"]["radial_points"]) > 16.0, "{refined}");
    for mode in [plain, refined] {
        for (key, exact) in [("growth_rate", 3.546679e-3), ("frequency", 2.162178e-3)] {
            assert!((number(&mode[key]) - exact).abs() < 2.0 * number(&mode[format!("{key}_error")]), "{mode}");
        }
    }
}

#[test]
fn twin_of_screw_pinch_saturation() {
    let case =
        coarse_mode().with(&["physics.nonlinear=true", "semi_lagrangian.initial_amplitude=0.01", "time.end=1500"]);
    let kept = case.summary();
    assert!(number(&kept["budget"]["mass"]) < 1e-8 && number(&kept["budget"]["energy"]) < 0.05, "{kept}");
    assert_warns(&case.with(&["semi_lagrangian.conservative=false"]).summary(), &["errors in the energy"]);
}

/// The flow keeps ∫ f² and the entropy, and mixing below the grid's scale can only lower the one and raise the other.
#[test]
fn turbulence_that_its_grid_cannot_resolve_makes_entropy() {
    let grid = "semi_lagrangian={radial_points=24, poloidal_points=16, poloidal_wedges=15, toroidal_points=8, \
                velocity_points=16, initial_amplitude=0.05}";
    let case = Case::new("screw-pinch", &["physics.nonlinear=true", "modes.poloidal=15", grid, "time.end=3000"]);
    let budget = &case.summary()["budget"];
    assert!(number(&budget["l2"]) < 0.0 && number(&budget["entropy"]) > 0.0, "{budget}");
    let undamped = &case.with(&["semi_lagrangian.hyperdiffusion=0"]).summary()["budget"];
    assert!(number(&undamped["l2"]) > 0.0, "{undamped}");
}

#[test]
fn twin_of_screw_pinch_gyroradius() {
    let grid =
        "semi_lagrangian={radial_points=32, toroidal_points=8, wedges=1, velocity_points=24, magnetic_moment_points=6}";
    let physics = "physics={rho_star=1, gyroaverage='ring', polarisation='long-wavelength'}";
    let mode = Case::new("screw-pinch", &["modes.poloidal=5", physics, grid, "time={step=16, steps=130}"]).mode();
    // From Chebyshev collocation. This grid has half the points along each axis; Padé's average would give +22% and −21%.
    assert_near(&mode["growth_rate"], 4.008174e-3, 0.06);
    assert_near(&mode["frequency"], 1.147060e-2, 0.06);
}

#[test]
fn twin_of_full_f_zonal_flow() {
    let grid = "semi_lagrangian={radial_points=40, poloidal_points=16, velocity_points=40, magnetic_moment_points=8}";
    let summary = Case::new("global-zonal-flow", &[grid, "time={step=0.125, steps=280}"]).summary();
    let mode = &summary["modes"][0];
    // The collisionless residual by quadrature, and the root of Sugama and Watanabe's dispersion relation at a large aspect
    // ratio (J. Plasma Phys. 72, 825 (2006)). The tolerances are the benchmark's.
    assert_near(&mode["zonal_residual"], 0.1092, 0.1);
    assert_near(&mode["frequency"], 2.837, 0.03);
    // Its shell is so thin that all three half waves have the same theory.
    for crest in 0..3 {
        assert_near(&summary["zonal_residuals"][crest]["residual"], 0.1092, 0.1);
    }
}

#[test]
fn twin_of_energetic_gam() {
    let grid = "semi_lagrangian={radial_points=12, poloidal_points=16, velocity_points=48, magnetic_moment_points=6, \
                fast_particles={fraction=0.1, velocity=4}}";
    let plasma = ["geometry.safety_factor=3", "modes.kx=0.03", "physics.rho_star=0.00003"];
    let mode = Case::new("global-zonal-flow", &plasma).with(&[grid, "time={step=0.2, steps=350}"]).mode();
    // The beams drive the wave that resonates with the inner side of their peak: ω qR₀ lies between 4 − 1 and 4 thermal speeds.
    assert!((3.0..4.0).contains(&(3.0 * number(&mode["frequency"]))) && number(&mode["growth_rate"]) > 0.02, "{mode}");
}

#[test]
fn twin_of_full_f_cyclone() {
    let grid = "semi_lagrangian={radial_points=24, poloidal_points=48, toroidal_points=3, wedges=5, velocity_points=20, \
                max_velocity=5, magnetic_moment_points=14}";
    let size = ["physics.rho_star=0.008", "modes.toroidal=5", "precision=f32"];
    let mode = Case::new("global-cyclone", &size).with(&[grid, "time={step=0.25, steps=160}"]).mode();
    // Stored values: global PIC's for this plasma, at its defaults. This grid has half the points along each
    // axis, and a coarser one misses the tolerance.
    assert_near(&mode["growth_rate"], 0.1465, 0.07);
    assert_near(&mode["frequency"], 0.641, 0.07);
}

/// A linear mode cannot tell one species from two that are alike. Only the main ion starts with a perturbation, so the
/// field's energy falls with the square of its share.
#[test]
fn twin_of_full_f_shapes_and_ions() {
    let grid = "semi_lagrangian={radial_points=16, poloidal_points=48, toroidal_points=3, wedges=5, velocity_points=16, \
                magnetic_moment_points=4}";
    let size = ["physics.rho_star=0.008", "modes.toroidal=5", "time={step=0.25, steps=16}", grid];
    let shaped = Case::new("global-cyclone", &size).with(&["geometry.kind=miller", "geometry.elongation=1.4"]);
    let alike = "species.other={charge=1, mass=1, density=0.4, temperature=1, density_gradient=2.23, density_width=0.108, \
                 temperature_gradient=6.96, temperature_width=0.108}";
    let whole = number(&shaped.summary()["field_energy"]);
    assert_near(&shaped.with(&["species.ion.density=0.6", alike]).summary()["field_energy"], 0.36 * whole, 1e-6);
}

/// The example with gradients that reach the walls, where an ion current would enter.
#[test]
fn twin_of_neoclassical() {
    let keys = [
        "species.ion={charge=1, mass=1, density=1, temperature=1, temperature_gradient=5, collision_frequency=1.025}",
        "species.electron={response='adiabatic', charge=-1, temperature=1, temperature_gradient=5}",
        "semi_lagrangian={toroidal_points=1, radial_points=16, buffer_width=0.25, velocity_points=32, \
         max_velocity=7.4, magnetic_moment_points=6}",
        "physics.gyroaverage=false",
        "time.end=50",
    ];
    let summary = Case::new("neoclassical", &keys).summary();
    let ion = &summary["fluxes"]["ion"];
    // Chang and Hinton's fit at ν* = 10, with the benchmark's tolerance.
    assert_near(&ion["heat_diffusivity"]["mean"], 5.9297, 0.35);
    // Collisions between like particles move no net charge.
    assert!(number(&ion["particle"]["mean"]).abs() < 0.005 * number(&ion["heat"]["mean"]), "{ion}");
    assert!(number(&summary["budget"]["energy"]) < 0.03, "{summary}");
}

/// Collisions carry the heat, which is far quicker to run than turbulence.
#[test]
fn twin_of_flux_driven() {
    let grid = "semi_lagrangian={toroidal_points=1, radial_points=28, poloidal_points=16, velocity_points=32, \
                magnetic_moment_points=8, sources={heat=0.01, radius=0.12, width=0.025}}";
    let plasma = [
        "species.ion={charge=1, mass=1, density=1, temperature=1, temperature_gradient=1, collision_frequency=1}",
        "species.electron={response='adiabatic', charge=-1, temperature=1}",
        "physics={nonlinear=true, rho_star=0.012, gyroaverage=false}",
    ];
    for range in ["[0, 0.3]", "[0.04, 0.3]"] {
        let keys = [grid, &format!("geometry.radial_range={range}")];
        let outcome = Case::new("flux-driven", &plasma).with(&keys).run().unwrap();
        let budget = &serde_json::to_value(&outcome.summary).unwrap()["budget"];
        assert!(budget["steady"] == true && number(&budget["radial"]["energy"]) < 0.03, "{range}: {budget}");
        // The area of a surface goes as r. The mean flux is sampled, and takes no part in the step.
        let power = 0.01 * 0.025 * std::f64::consts::PI.sqrt() * 0.12 / 0.012_f64.powi(2);
        let [radii, fluxes] = ["radius", "mean_heat_flux"].map(|name| &outcome.records.variables[name].values);
        for (&radius, flux) in radii.iter().zip(fluxes).filter(|point| (0.18..0.25).contains(point.0)) {
            // A steady state may still store 3%.
            assert!((flux * radius / power - 1.0).abs() < 0.05, "{range}, at {radius}: {flux} against {power}");
        }
    }
}

/// A strong start, which is nonlinear at once.
#[test]
fn twin_of_full_f_conservation() {
    let grid = "semi_lagrangian={radial_points=28, poloidal_points=32, toroidal_points=5, wedges=4, velocity_points=24, \
                magnetic_moment_points=6, heat_source=0, buffer_rate=0, initial_amplitude=8}";
    let keys = ["physics={nonlinear=true, rho_star=0.012}", "modes.toroidal=4", grid, "time.end=4"];
    for scheme in ["semi_lagrangian.scheme=split", "semi_lagrangian.scheme=unsplit"] {
        let budget = &Case::new("global-cyclone", &keys).with(&[scheme]).summary()["budget"];
        // The field's energy and the canonical momentum are found apart from the books.
        for (key, most) in [("/mass", 1e-7), ("/energy", 0.01), ("/momentum", 0.03), ("/radial/energy", 0.03)] {
            assert!(number(budget.pointer(key).unwrap()) < most, "{scheme}, {key}: {budget}");
        }
    }
    let loose = Case::new("global-cyclone", &keys).with(&["semi_lagrangian.conservative=false"]).summary();
    assert!(number(&loose["budget"]["energy"]) > 0.1, "{loose}");
}

/// The first key of each row is the one to blame.
#[test]
fn a_mode_that_a_coarse_key_changes_is_unconverged_and_the_key_is_named() {
    for keys in [
        &["time.step=100"][..],
        &["time.step=20", "time.steps=150"],
        &["semi_lagrangian.max_velocity=3.2", "semi_lagrangian.velocity_points=32"],
        &["semi_lagrangian.buffer_rate=0.01", "semi_lagrangian.buffer_width=0.5"],
    ] {
        let summary = coarse_mode().with(keys).summary();
        assert!(summary["modes"][0]["status"] == "unconverged", "{keys:?}: {summary}");
        assert_warns(&summary, &["unconverged", keys[0].split_once('=').unwrap().0]);
    }
}

#[test]
fn settings_that_cannot_work_name_the_key_to_change() {
    for (keys, phrase) in [
        (&["semi_lagrangian.max_velocity=2"][..], "raise `semi_lagrangian.max_velocity`"),
        (&["semi_lagrangian.toroidal_points=2"], "raise `semi_lagrangian.toroidal_points`"),
        (&["semi_lagrangian.poloidal_wedges=2"], "divides"),
        (&["semi_lagrangian.sources.heat=1"], "linear run"),
        (&["semi_lagrangian.hyperdiffusion=1"], "linear run"),
        (&["semi_lagrangian.relaxation=1"], "linear run"),
        (&["physics.flow_shear=0.1"], "remove `physics.flow_shear`"),
        (&["physics.gyroaverage=ring", "semi_lagrangian.magnetic_moment_points=1"], "one μ"),
        (&["geometry.safety_factor=2"], "rotational_transform"),
    ] {
        coarse_mode().with(keys).assert_refused(phrase);
    }
}

#[test]
fn a_short_velocity_grid_and_feet_that_cross_are_flagged() {
    let warnings = coarse_mode().with(&["semi_lagrangian.max_velocity=4"]).resolve().unwrap().warnings;
    assert!(warnings.iter().any(|text| text.contains("cuts off")), "{warnings:?}");
    let keys = ["physics.nonlinear=true", "time={step=100, steps=1}", "semi_lagrangian.initial_amplitude=0.5"];
    assert_warns(&coarse_mode().with(&keys).summary(), &["crossed"]);
}
