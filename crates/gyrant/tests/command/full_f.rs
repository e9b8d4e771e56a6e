//! The semi-Lagrangian solver.

use crate::{Sandbox, number};
use serde_json::Value;

/// Every term, on a grid so small that a step takes a few milliseconds.
pub const SMALL: [&str; 5] = [
    "flux-driven",
    "--set",
    "physics.rho_star=0.015",
    "--set",
    "semi_lagrangian={radial_points=12, poloidal_points=40, toroidal_points=5, wedges=2, velocity_points=18, \
     magnetic_moment_points=4, sample_interval=0.3, sources={heat=0.01, vorticity=0.001}}",
];
const COARSE_MODE: [&str; 5] = [
    "screw-pinch",
    "--set",
    "modes.poloidal=5",
    "--set",
    "semi_lagrangian={radial_points=40, toroidal_points=8, wedges=1, velocity_points=40}",
];

#[test]
fn twin_of_screw_pinch() {
    let tilted = "--set geometry.rotational_transform=0.8 --set modes.toroidal=-3 --set semi_lagrangian.wedges=3 --set semi_lagrangian.toroidal_points=4";
    for keys in ["", "--set semi_lagrangian.scheme=unsplit --set time.step=16", "--set precision=f32", tilted] {
        let mode = Sandbox::new().run(&COARSE_MODE, keys).json()["modes"][0].clone();
        // From Chebyshev collocation. The tilt changes k∥ by only 0.03%.
        for (key, exact) in [("growth_rate", 3.546679e-3), ("frequency", 2.162178e-3)] {
            assert!((number(&mode[key]) / exact - 1.0).abs() < 0.01 && mode["status"] == "converged", "{keys}: {mode}");
        }
    }
}

#[test]
fn twin_of_screw_pinch_saturation() {
    let keys = "--set physics.nonlinear=true --set semi_lagrangian.initial_amplitude=0.01 --set time.end=1500";
    let kept = Sandbox::new().run(&COARSE_MODE, keys).json();
    assert!(number(&kept["budget"]["mass"]) < 1e-8 && number(&kept["budget"]["energy"]) < 0.05, "{kept}");
    Sandbox::new()
        .run(&COARSE_MODE, &format!("{keys} --set semi_lagrangian.conservative=false"))
        .expect(0, &["energy is kept only"]);
}

/// The first mode of an example, run by this solver with these keys.
fn mode_of(example: &str, keys: &[&str]) -> Value {
    let keys = ["solver=semi-lagrangian"].iter().chain(keys).flat_map(|key| ["--set", key]);
    Sandbox::new().run(&[example].into_iter().chain(keys).collect::<Vec<_>>(), "").json()["modes"][0].clone()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!((number(found) / expected - 1.0).abs() < tolerance, "{found} against {expected}");
}

#[test]
fn twin_of_screw_pinch_gyroradius() {
    let grid =
        "semi_lagrangian={radial_points=32, toroidal_points=8, wedges=1, velocity_points=24, magnetic_moment_points=6}";
    let physics = "physics={rho_star=1, gyroaverage='ring', polarisation='long-wavelength'}";
    let mode = mode_of("screw-pinch", &["modes.poloidal=5", physics, grid, "time={step=16, steps=130}"]);
    // From Chebyshev collocation. This grid has half the points along each axis; Padé's average would give +22% and −21%.
    assert_near(&mode["growth_rate"], 4.008174e-3, 0.06);
    assert_near(&mode["frequency"], 1.147060e-2, 0.06);
}

#[test]
fn twin_of_full_f_zonal_flow() {
    let grid = "semi_lagrangian={radial_points=20, poloidal_points=16, velocity_points=40, magnetic_moment_points=8}";
    let mode = mode_of("global-zonal-flow", &[grid, "time={step=0.125, steps=280}"]);
    // The collisionless residual by quadrature, and the root of Sugama and Watanabe's dispersion relation at a large aspect
    // ratio (J. Plasma Phys. 72, 825 (2006)). The tolerances are the benchmark's.
    assert_near(&mode["zonal_residual"], 0.1092, 0.1);
    assert_near(&mode["frequency"], 2.837, 0.03);
}

#[test]
fn twin_of_energetic_gam() {
    let grid = "semi_lagrangian={radial_points=12, poloidal_points=16, velocity_points=48, magnetic_moment_points=6, \
                fast_particles={fraction=0.1, velocity=4}}";
    let plasma = ["geometry.safety_factor=3", "modes.kx=0.03", "physics.rho_star=0.00003"];
    let mode = mode_of("global-zonal-flow", &[&plasma[..], &[grid, "time={step=0.2, steps=350}"]].concat());
    // The beams drive the wave that resonates with the inner side of their peak: ω qR₀ lies between 4 − 1 and 4 thermal speeds.
    assert!((3.0..4.0).contains(&(3.0 * number(&mode["frequency"]))) && number(&mode["growth_rate"]) > 0.02, "{mode}");
}

#[test]
fn twin_of_full_f_cyclone() {
    let grid = "semi_lagrangian={radial_points=24, poloidal_points=48, toroidal_points=3, wedges=5, velocity_points=20, \
                max_velocity=5, magnetic_moment_points=14}";
    let size = ["physics.rho_star=0.008", "modes.toroidal=5", "precision=f32"];
    let mode = mode_of("global-cyclone", &[&size[..], &[grid, "time={step=0.25, steps=160}"]].concat());
    // Stored values: global PIC's for this plasma, at its defaults. The tolerance is the benchmark's, which a
    // coarser grid than this one misses.
    assert_near(&mode["growth_rate"], 0.1465, 0.07);
    assert_near(&mode["frequency"], 0.641, 0.07);
}

/// The example with gradients that reach the walls, where an ion current would enter.
#[test]
fn twin_of_neoclassical() {
    let sandbox = Sandbox::new();
    let example = sandbox.gyrant(&["examples", "neoclassical"]).expect(0, &[]).out;
    sandbox.write("case.toml", example.lines().filter(|line| !line.contains("_width")).collect::<Vec<_>>().join("\n"));
    let grid = "semi_lagrangian={toroidal_points=1, radial_points=16, buffer_width=0.25, velocity_points=32, \
                max_velocity=7.4, magnetic_moment_points=6}";
    let keys = "--set species.ion.collision_frequency=1.025 --set time.end=50 --set physics.gyroaverage=false";
    let summary = sandbox.run(&["case.toml", "--set", grid], keys).json();
    let ion = &summary["fluxes"]["ion"];
    // Chang and Hinton's fit at ν* = 10, with the benchmark's tolerance.
    assert_near(&ion["heat_diffusivity"]["mean"], 5.9297, 0.35);
    // Collisions between like particles move no net charge.
    assert!(number(&ion["particle"]["mean"]).abs() < 0.005 * number(&ion["heat"]["mean"]), "{ion}");
    assert!(number(&summary["budget"]["energy"]) < 0.03, "{summary}");
}

#[test]
fn a_heated_torus_accounts_for_the_energy_that_its_source_gives() {
    let keys =
        "--set semi_lagrangian.toroidal_points=1 --set semi_lagrangian.magnetic_moment_points=6 --set time.end=12";
    let summary = Sandbox::new().run(&["flux-driven"], keys).json();
    assert!(number(&summary["budget"]["energy"]) < 0.03, "{summary}");
}

#[test]
fn a_mode_that_a_coarse_key_changes_is_unconverged_and_the_key_is_named() {
    let cut_off = "semi_lagrangian.max_velocity=3.2 --set semi_lagrangian.velocity_points=32";
    for (key, keys) in [
        ("time.step", "time.step=100"),
        ("time.step", "time.step=20 --set time.steps=150"),
        ("semi_lagrangian.max_velocity", cut_off),
        ("semi_lagrangian.buffer_rate", "semi_lagrangian.buffer_rate=0.01 --set semi_lagrangian.buffer_width=0.5"),
    ] {
        let summary = Sandbox::new().run(&COARSE_MODE, &format!("--set {keys}")).json();
        let named =
            |warning: &Value| warning.as_str().is_some_and(|text| text.contains("unconverged") && text.contains(key));
        assert!(summary["modes"][0]["status"] == "unconverged", "{keys}: {summary}");
        assert!(summary["warnings"].as_array().unwrap().iter().any(named), "{keys}: {summary}");
    }
}

#[test]
fn a_resumed_run_is_the_uninterrupted_one_on_any_number_of_threads() {
    for case in [&SMALL[..], &COARSE_MODE] {
        let sandbox = Sandbox::new();
        sandbox.run(case, "--set time.steps=12 --out whole --threads 1").expect(0, &[]);
        sandbox.run(&["whole/case.toml"], "--set time.steps=5 --out parts --threads 3").expect(0, &[]);
        sandbox.run(&["whole/case.toml"], "--out parts --resume --threads 2").expect(0, &["resuming"]);
        sandbox.assert_same_results("whole", "parts");
    }
}

#[test]
fn settings_that_cannot_work_name_the_key_to_change() {
    for (keys, status, phrase) in [
        ("semi_lagrangian.max_velocity=2", 2, "raise `semi_lagrangian.max_velocity`"),
        ("semi_lagrangian.max_velocity=4 --set time.steps=1", 0, "cuts off"),
        ("time.end=1e5 --max-wall-time 0", 3, "recurrence time"),
        (
            "physics.nonlinear=true --set time={step=100,steps=1} --set semi_lagrangian.initial_amplitude=0.5",
            0,
            "crossed",
        ),
        ("semi_lagrangian.toroidal_points=2", 2, "raise `semi_lagrangian.toroidal_points`"),
        ("semi_lagrangian.poloidal_wedges=2", 2, "divides"),
        ("semi_lagrangian.sources.heat=1", 2, "linear run"),
        ("physics.gyroaverage=ring --set semi_lagrangian.magnetic_moment_points=1", 2, "one μ"),
        ("geometry.safety_factor=2", 2, "rotational_transform"),
        ("solver=flux-tube", 2, "no flux tube"),
    ] {
        Sandbox::new().run(&COARSE_MODE, &format!("--set {keys}")).expect(status, &[phrase]);
    }
}
