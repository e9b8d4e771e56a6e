//! What the global solvers make of a profile file.

use case::{Document, Refusal};
use global::{Plasma, Tables};
use plasma::profiles::ProfilesTable;
use plasma::{GeometryTable, Machine, PhysicsTable, Scope, SpeciesTables};
use serde::Deserialize;
use std::path::Path;

const CASE: &str = "profiles.file = 'input.gacode'
species.electron.response = 'adiabatic'
physics.nonlinear = true
[geometry]
kind = 'circular'
major_radius = 3
minor_radius = 1
radius = 0.3
safety_factor = [1, 0, 2]";

#[derive(Deserialize)]
struct Case {
    geometry: GeometryTable,
    profiles: ProfilesTable,
    species: SpeciesTables,
    physics: PhysicsTable,
}

/// In keV. It is flat about the reference surface, and its −d ln T/dr peaks at 25 in a barrier at r = 0.725, midway
/// between two sixteenths of the range.
fn temperature(radius: f64) -> f64 {
    (-0.25 * ((radius - 0.725) / 0.01).tanh()).exp()
}

/// Carbon carries 30% of the ions' charge.
fn plasma(name: &str, keys: &[&str]) -> Result<Plasma, Refusal> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("global-{name}"));
    let block = |name: &str, row: fn(f64) -> String| {
        format!("# {name}\n{}", (0..=500).map(|n| format!("1 {}\n", row(f64::from(n) / 500.0))).collect::<String>())
    };
    let text = [
        "# nexp\n501\n# nion\n2\n# mass\n2 12\n# z\n1 6\n# rcentr\n3\n# bcentr\n2\n".into(),
        block("rmin", |r| r.to_string()),
        block("polflux", |r| (r * r).to_string()),
        block("ne", |_| "2".into()),
        block("te", |_| "2".into()),
        block("ni", |_| "1.4 0.1".into()),
        block("ti", |r| format!("{0} {0}", temperature(r))),
        block("w0", |r| (1e5 * (1.0 - r * r)).to_string()),
    ];
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("input.gacode"), text.concat()).unwrap();
    let mut document = Document::parse("case", CASE).unwrap();
    keys.iter().for_each(|key| document.set(key).unwrap());
    let Case { geometry, profiles, species, physics } = &mut document.deserialize().unwrap();
    let machine = Machine::load(geometry, Some(profiles), species, physics, &folder, Scope::Global { flow: false })?;
    let (machine, profiles, time, precision) = (machine.as_ref(), Some(profiles), &mut Default::default(), &mut None);
    Tables { machine, geometry, profiles, species, physics, modes: None, time, precision, seed: 0 }.plasma(|_| false)
}

#[test]
fn adiabatic_electrons_screen_with_the_charge_of_all_the_ions() {
    // n_e/T_e is 1 in reference units.
    assert!((plasma("screening", &[]).unwrap().screening(0.8)[1] - 1.0).abs() < 1e-12);
}

#[test]
fn steps_and_grids_follow_a_barrier_far_from_the_reference_surface() {
    let plasma = plasma("barrier", &[]).unwrap();
    // The drift wave of ky ρ = 0.5 has the frequency ¼ v_t κ_T, and in the barrier T_i is half of T_ref.
    let drift = 0.25 * 0.5_f64.sqrt() * 25.0;
    assert!((plasma.fastest_frequency(0.5) / drift - 1.0).abs() < 0.02, "{}", plasma.fastest_frequency(0.5));
    assert!(plasma.profile_resolution() * 0.01 > 1.9, "the barrier's half-width needs two points");
    assert!((plasma.slowest_thermal_speed().powi(2) / (0.5 * temperature(0.9)) - 1.0).abs() < 1e-5);
}

#[test]
fn a_plasma_that_is_flat_only_about_its_reference_surface_is_driven() {
    assert!(!plasma("driven", &["species.electron.response=kinetic"]).unwrap().rings());
}
