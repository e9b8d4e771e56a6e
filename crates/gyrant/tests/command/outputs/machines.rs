//! Equilibrium and profile files, made from Solov'ev's exact equilibrium.

use crate::{Reply, Sandbox, number};
use std::f64::consts::{PI, TAU};

const POINTS: usize = 65;
const CASE: &str = "solver = 'flux-tube'
geometry = {kind = 'geqdsk', file = 'shot.geqdsk', flux = 0.4}
profiles.file = 'input.gacode'
modes.ky = 0.3";

/// ψ = A [(R² − 9)²/4 + (R²/κ² + c) Z²], for which μ₀p′ = −2A (1 + 1/κ²) and FF′ = −2Ac; and what is done to it.
#[derive(Clone, Copy)]
struct Solovev {
    /// Of the flux between axis and boundary, from node to node, where R is above 3.5 m.
    ripple: f64,
    pressure_factor: f64,
    /// The table's q is multiplied by 1 + this × (ψ_N − 0.4). With none there is no table.
    table_tilt: Option<f64>,
    /// Beyond this ψ_N the map holds NaN.
    reach: f64,
}

const EXACT: Solovev = Solovev { ripple: 0.0, pressure_factor: 1.0, table_tilt: Some(0.0), reach: f64::INFINITY };

impl Solovev {
    fn text(self) -> String {
        let (size, squeeze, offset, edge) = (0.11, 0.39, 0.5, 0.8);
        let weight = |square: f64| squeeze * square + offset;
        let field = |flux: f64| (36.0 - 4.0 * size * offset * edge * flux).sqrt();
        // On a surface R² = 9 + 2ρ cos t with ψ = Aρ², and q = (F/2A) ⟨1/(R² √weight)⟩ over t.
        let safety_factor = |flux: f64| {
            let squares = (0..64).map(|n| 9.0 + 2.0 * (edge * flux / size).sqrt() * (TAU * f64::from(n) / 64.0).cos());
            field(flux) / (2.0 * size) * squares.map(|square| 1.0 / (square * weight(square).sqrt())).sum::<f64>()
                / 64.0
        };
        let steps = || (0..POINTS).map(|n| n as f64 / (POINTS - 1) as f64);
        let node = |index: usize| {
            let [across, up] = [index % POINTS, index / POINTS].map(|n| n as f64 / (POINTS - 1) as f64);
            let (major, height) = (1.6 + 2.5 * across, 3.8 * (up - 0.5));
            let flux = size * (0.25 * (major * major - 9.0).powi(2) + weight(major * major) * height * height);
            let ripple = self.ripple * edge * f64::from(major > 3.5) * if index % POINTS % 4 < 2 { 1.0 } else { -1.0 };
            if flux > self.reach * edge { f64::NAN } else { flux + ripple }
        };
        let mut values = vec![2.5, 3.8, 3.0, 1.6, 0.0, 3.0, 0.0, 0.0, edge, 2.0, 2.9e6];
        values.resize(20, 0.0);
        values.extend(steps().map(field));
        values.extend(
            steps().map(|flux| self.pressure_factor * 2.0 * size * (1.0 + squeeze) * edge * (1.0 - flux) / (4e-7 * PI)),
        );
        values.extend([0.0; 2 * POINTS]);
        values.extend((0..POINTS * POINTS).map(node));
        values.extend(
            steps().map(|flux| self.table_tilt.map_or(0.0, |tilt| safety_factor(flux) * (1.0 + tilt * (flux - 0.4)))),
        );
        format!(
            "Solov'ev 0 {POINTS} {POINTS}\n{}",
            values.iter().map(|value| format!("{value:.9e}\n")).collect::<String>()
        )
    }
}

/// Trace hydrogen, deuterium, carbon and a beam.
fn profiles(types: &str, electron_mass: f64, scale: f64) -> String {
    let mut text =
        format!("# nexp\n9\n# nion\n4\n# type\n{types}\n# masse\n{electron_mass}\n# mass\n1 2 12 2\n# z\n1 1 6 1\n");
    let blocks: [(&str, &[f64]); 4] =
        [("ne", &[20.0]), ("te", &[3.0 * scale]), ("ni", &[0.2, 16.4, 0.4, 1.0]), ("ti", &[3.0, 3.0, 3.0, 9.0])];
    let radii = || (0..9).map(|n| f64::from(n) / 8.0);
    for (name, power) in [("rmin", 1), ("polflux", 2)] {
        text += &format!("# {name}\n");
        text.extend(radii().map(|radius| format!("1 {}\n", radius.powi(power))));
    }
    for (name, peaks) in blocks {
        text += &format!("# {name}\n");
        let row = |radius: f64| {
            peaks.iter().map(|peak| format!(" {}", peak * (1.0 - 0.5 * radius * radius))).collect::<String>()
        };
        text.extend(radii().map(|radius| format!("1{}\n", row(radius))));
    }
    text
}

fn machine(equilibrium: Solovev) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("case.toml", CASE);
    sandbox.write("shot.geqdsk", equilibrium.text());
    sandbox.write("input.gacode", profiles("[therm] [therm] [therm] [fast]", 5.448_874_1e-4, 1.0));
    sandbox
}

fn check(sandbox: &Sandbox, case: &str, keys: &[&str]) -> Reply {
    let options = keys.iter().flat_map(|key| ["--set", key]);
    sandbox.gyrant(&["check", case, "--json"].into_iter().chain(options).collect::<Vec<_>>())
}

const SURFACE: &str = "geometry={kind='geqdsk', file='shot.geqdsk', flux=0.4}";

#[test]
fn an_exact_equilibrium_agrees_with_itself() {
    let found = machine(EXACT).gyrant(&["inspect", "shot.geqdsk", "--json"]).json();
    // The spline's second derivatives are right to the square of a cell over the plasma's size, which is 0.2%.
    for name in ["safety_factor", "magnetic_shear", "force_balance", "roughness"] {
        assert!(number(&found["discrepancies"][name]) < 0.005, "{}", found["discrepancies"]);
    }
    assert_eq!(found["warnings"].as_array().unwrap().len(), 0);
}

#[test]
fn a_surface_that_the_file_cannot_support_is_refused() {
    for (equilibrium, cause) in [
        (Solovev { ripple: 0.01, ..EXACT }, "rough"),
        (Solovev { ripple: 0.01, table_tilt: None, ..EXACT }, "rough"),
        (Solovev { table_tilt: Some(0.6), ..EXACT }, "magnetic shear"),
        (Solovev { pressure_factor: 2.0, ..EXACT }, "force balance"),
        (Solovev { pressure_factor: 0.0, ..EXACT }, "force balance"),
    ] {
        check(&machine(equilibrium), "miller", &[SURFACE]).expect(2, &["cannot support", cause]);
    }
    check(&machine(Solovev { pressure_factor: 1.3, ..EXACT }), "miller", &[SURFACE]).expect(0, &["force balance"]);
}

#[test]
fn a_rough_edge_refuses_only_the_runs_that_reach_it() {
    let sandbox = machine(Solovev { ripple: 0.01, ..EXACT });
    sandbox.gyrant(&["inspect", "shot.geqdsk"]).expect(2, &["cannot support", "the sound surfaces are 0.003 to"]);
    sandbox.run(&["case.toml"], "").expect(2, &["cannot support"]);
    let core = [SURFACE, "geometry.flux=0.08"];
    assert!(!check(&sandbox, "miller", &core).expect(0, &[]).errors.contains("equilibrium is in doubt"));
    check(&sandbox, "stellarator", &core).expect(2, &["geometry.radial_range", "cannot support"]);
    check(&sandbox, "stellarator", &[core[0], core[1], "geometry.radial_range=[0.1, 0.4]"]).expect(0, &[]);
}

#[test]
fn a_flux_map_needs_values_only_near_its_surface() {
    let radius = |sandbox: &Sandbox| number(&check(sandbox, "miller", &[SURFACE]).json()["surface"]["radius"]);
    let sandbox = machine(Solovev { reach: 1.15, ..EXACT });
    assert!((radius(&sandbox) / radius(&machine(EXACT)) - 1.0).abs() < 1e-5);
    check(&sandbox, "miller", &[SURFACE, "geometry.flux=0.95"]).expect(2, &["no value at R"]);
}

#[test]
fn a_measured_plasma_has_compression_where_the_solver_can() {
    let sandbox = machine(EXACT);
    let compressible =
        |keys: &[&str]| check(&sandbox, "case.toml", keys).json()["case"]["physics"]["parallel_magnetic_field"].clone();
    assert_eq!(compressible(&[]), true);
    assert_eq!(compressible(&["physics.parallel_magnetic_field=false"]), false);
    assert_eq!(compressible(&["species.electron.response=adiabatic"]), false);
    let global = [
        "solver=global-pic",
        "modes={toroidal=8}",
        "physics.collision_frequency=0",
        "geometry.radial_range=[0.4, 0.8]",
    ];
    let found = check(&sandbox, "case.toml", &global).expect(0, &["leaves out δB∥"]).json();
    assert_eq!(found["case"]["physics"]["parallel_magnetic_field"], false);
}

#[test]
fn species_have_their_own_names_and_the_electrons_their_mass() {
    let sandbox = machine(EXACT);
    let sound = check(&sandbox, "case.toml", &[]).json()["case"].clone();
    // Stored runs hold this value, and resume only with it.
    assert_eq!(sound["species"]["electron"]["mass"], 2.724_437e-4);
    sandbox.write("input.gacode", profiles("thermal thermal thermal fast", 5e-3, 1.0));
    let heavy = check(&sandbox, "case.toml", &[]).json()["case"].clone();
    assert_eq!(heavy["species"]["electron"]["mass"], 2.5e-3);
    for (name, mass, density) in [("ion", 1.0, 0.82), ("ion2", 0.5, 0.01), ("impurity", 6.0, 0.02), ("fast", 1.0, 0.05)]
    {
        let own = &heavy["species"][name];
        assert!(own["mass"] == mass && (number(&own["density"]) - density).abs() < 1e-12, "{name}: {own}");
    }
    // ν_ee goes as 1/√m, which leaves the ions' rates as they were.
    let [before, after] = [&sound, &heavy].map(|case| {
        number(&case["physics"]["collision_frequency"]) * number(&case["species"]["electron"]["mass"]).sqrt()
    });
    assert!((after / before - 1.0).abs() < 1e-12);
}

#[test]
fn an_export_is_of_the_files_that_the_run_read_and_replaces_none_of_the_users() {
    let sandbox = machine(EXACT);
    let grid =
        "flux_tube={ky_min=0.2,kx_modes=3,ky_modes=2,parallel_points=8,velocity_points=8,magnetic_moment_points=4}";
    sandbox.write("case.toml", CASE.replace("modes.ky = 0.3", "physics.nonlinear = true"));
    sandbox.run(&["case.toml"], &format!("--set {grid} --set time.steps=2 --out run")).expect(0, &[]);
    let export = || sandbox.gyrant(&["export", "run"]);
    export().expect(0, &[]);
    let (first, case) = (sandbox.text("run/export/gyrokinetics_local.json"), sandbox.text("run/case.toml"));
    assert!(first.contains("\"t_e\""));

    sandbox.write("input.gacode", profiles("[therm] [therm] [therm] [fast]", 5.448_874_1e-4, 2.0));
    export().expect(0, &[]);
    assert!(sandbox.text("run/export/gyrokinetics_local.json") == first);
    sandbox.write("run/case.toml", case.replace("flux = 0.4", "flux = 0.5"));
    export().expect(2, &["[geometry]", "changed since the run"]);
    sandbox.write("run/case.toml", &case);
    sandbox.write("shot.geqdsk", Solovev { pressure_factor: 1.1, ..EXACT }.text());
    export().expect(2, &["shot.geqdsk has changed since the run"]);
    sandbox.write("copy.geqdsk", EXACT.text());
    sandbox.write("run/case.toml", case.replace("shot.geqdsk", "copy.geqdsk"));
    export().expect(0, &[]);

    std::fs::create_dir(sandbox.path("mine")).unwrap();
    sandbox.write("mine/fields.vtk", "my own");
    sandbox.gyrant(&["export", "run", "--out", "mine"]).expect(2, &["fields.vtk", "did not write"]);
    assert!(sandbox.text("mine/fields.vtk") == "my own" && !sandbox.path("mine/gyrokinetics_local.nc").exists());

    std::fs::remove_dir_all(sandbox.path("run/checkpoint")).unwrap();
    sandbox.write("run/case.toml", case);
    export().expect(2, &["shot.geqdsk has changed since the run"]);
}
