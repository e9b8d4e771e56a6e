//! Plasmas from small profile files whose exact profiles are known.

use case::{Document, Refusal};
use plasma::profiles::ProfilesTable;
use plasma::{GeometryTable, Machine, PhysicsTable, Plasma, Scope, Species, SpeciesTables, Tables};
use serde::Deserialize;
use std::f64::consts::PI;
use std::path::PathBuf;

/// L_ref is R₀, so r is 0.4 of the file's x = r/a.
const CASE: &str = "profiles.file = 'input.gacode'
geometry = {kind = 'circular', major_radius = 1, minor_radius = 0.4, radius = 0.2, safety_factor = [1, 0, 2]}";
const SHAPED: &str = "geometry={kind='geqdsk', file='shot.geqdsk', flux=0.3}";
const GLOBAL: Scope = Scope::Global { flow: false };
const RANGE: [f64; 2] = [0.0, 0.39];

type Function = fn(f64) -> f64;

/// In 10¹⁹/m³ and keV against x. The electrons' temperature has a pedestal 0.04 a wide.
const ELECTRONS: Function = |x| 5.0 - 3.0 * x * x;
const CARBON: Function = |x| 0.1 + 0.05 * x * x;
const IONS: Function = |x| ELECTRONS(x) - 6.0 * CARBON(x);
const ELECTRON_HEAT: Function = |x| (-x * x).exp() * (1.2 - ((x - 0.9) / 0.04).tanh());
const ION_HEAT: Function = |x| 3.0 * (-1.5 * x * x).exp();

#[derive(Default, Deserialize)]
#[serde(default)]
struct Case {
    geometry: GeometryTable,
    profiles: ProfilesTable,
    species: SpeciesTables,
    physics: PhysicsTable,
}

struct Shot(PathBuf);

impl Shot {
    /// Its input.gacode has a = 1 m, and this carbon.
    fn new(name: &str, carbon: Function) -> Self {
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("plasma-{name}"));
        std::fs::create_dir_all(&folder).unwrap();
        let mut text = "# nexp\n201\n# nion\n2\n# mass\n2 12\n# z\n1 6\n# rcentr\n2.5\n# bcentr\n-2\n".to_string();
        let blocks: [(&str, &[Function]); 7] = [
            ("rmin", &[|x| x]),
            ("polflux", &[|x| x * x]),
            ("ne", &[ELECTRONS]),
            ("te", &[ELECTRON_HEAT]),
            ("ni", &[IONS, carbon]),
            ("ti", &[ION_HEAT, ION_HEAT]),
            ("w0", &[|x| 1e5 * (1.0 - x * x)]),
        ];
        for (name, columns) in blocks {
            text += &format!("# {name}\n");
            for x in (0..=200).map(|n| f64::from(n) / 200.0) {
                text += &format!("1{}\n", columns.iter().map(|own| format!(" {:e}", own(x))).collect::<String>());
            }
        }
        std::fs::write(folder.join("input.gacode"), text).unwrap();
        std::fs::write(folder.join("shot.geqdsk"), solovev()).unwrap();
        Self(folder)
    }

    fn resolve(&self, keys: &[&str], scope: Scope, range: Option<[f64; 2]>) -> Result<(Plasma, Machine), Refusal> {
        let mut document = Document::parse("case", CASE).unwrap();
        keys.iter().for_each(|key| document.set(key).unwrap());
        let Case { geometry, profiles, species, physics } = &mut document.deserialize().unwrap();
        let machine = Machine::load(geometry, Some(profiles), species, physics, &self.0, scope)?.unwrap();
        let tables = Tables { geometry, species, physics, machine: Some(&machine) };
        let plasma = match range {
            Some(range) => Plasma::across(tables, Some(profiles), range)?,
            None => Plasma::on_surface(tables)?,
        };
        Ok((plasma, machine))
    }

    fn global(&self, keys: &[&str]) -> Result<Plasma, Refusal> {
        Ok(self.resolve(keys, GLOBAL, Some(RANGE))?.0)
    }
}

/// The G-EQDSK of ψ = A [(R² − 9)²/4 + R²Z²/2], which has a constant F and μ₀p′ = −3A.
fn solovev() -> String {
    let (size, edge, steps) = (0.11, 0.8, || (0..65).map(|n| f64::from(n) / 64.0));
    let flux = |major: f64, height: f64| size * (0.25 * (major * major - 9.0).powi(2) + 0.5 * (major * height).powi(2));
    let mut values = vec![2.5, 3.8, 3.0, 1.6, 0.0, 3.0, 0.0, 0.0, edge, 2.0, 2.9e6];
    values.resize(20, 0.0);
    values.extend([6.0; 65].into_iter().chain(steps().map(|own| 3.0 * size * edge * (1.0 - own) / (4e-7 * PI))));
    values.extend([0.0; 130]);
    values.extend(steps().flat_map(|up| steps().map(move |across| flux(1.6 + 2.5 * across, 3.8 * (up - 0.5)))));
    values.extend([0.0; 65]);
    format!("Solov'ev 0 65 65\n{}", values.iter().map(|value| format!("{value:.9e}\n")).collect::<String>())
}

fn species(plasma: &Plasma, name: &str, radius: f64) -> Species {
    let all = plasma.composition(radius);
    all.kinetic.into_iter().chain(all.adiabatic).find(|own| own.name == name).unwrap()
}

/// They miss the points of the file and of the tables, but for the axis.
fn radii() -> impl Iterator<Item = f64> {
    (0..=97).map(|n| RANGE[1] * f64::from(n) / 97.0)
}

/// −d ln P/dr.
fn gradient(exact: Function, radius: f64) -> f64 {
    (exact(radius / 0.4 - 1e-6) / exact(radius / 0.4 + 1e-6)).ln() / (0.4 * 2e-6)
}

#[track_caller]
fn assert_near(found: f64, exact: f64, tolerance: f64) {
    assert!((found - exact).abs() <= tolerance * exact.abs() + 1e-7, "{found} is not {exact}");
}

#[test]
fn profiles_are_the_files_from_the_axis_through_the_pedestal() {
    let plasma = Shot::new("exact", CARBON).global(&[]).unwrap();
    assert_eq!(plasma.warnings, [""; 0]);
    let exact = [("electron", ELECTRONS, ELECTRON_HEAT), ("ion", IONS, ION_HEAT), ("impurity", CARBON, ION_HEAT)];
    for (radius, (name, density, temperature)) in radii().flat_map(|radius| exact.map(|own| (radius, own))) {
        // The pedestal's width is eight of the file's cells, and a cubic errs as the fourth power of that, or the third
        // in its slope.
        let own = species(&plasma, name, radius);
        assert_near(own.density, density(radius / 0.4) / ELECTRONS(0.5), 1e-4);
        assert_near(own.temperature, temperature(radius / 0.4) / ELECTRON_HEAT(0.5), 1e-4);
        assert_near(own.density_gradient, gradient(density, radius), 2e-3);
        assert_near(own.temperature_gradient, gradient(temperature, radius), 2e-3);
    }
}

#[test]
fn circular_surfaces_take_their_size_and_field_from_the_file() {
    let units = Shot::new("units", CARBON).global(&[]).unwrap().references.unwrap();
    assert_near(units.length, 2.5, 1e-12);
    assert_near(units.field, 2.0, 1e-12);
}

#[test]
fn keys_scale_a_files_profile_and_a_width_replaces_it() {
    let keys = [
        "species.ion={temperature=2, temperature_gradient_scale=1.5}",
        "species.impurity.temperature_width=0.05",
        "profiles.temperature_gradient_scale=0.5",
    ];
    let plasma = Shot::new("keys", CARBON).global(&keys).unwrap();
    for radius in radii() {
        let ion = species(&plasma, "ion", radius);
        assert_near(ion.temperature, 2.0 * (ION_HEAT(radius / 0.4) / ION_HEAT(0.5)).powf(0.75), 1e-6);
        assert_near(ion.temperature_gradient, 0.75 * gradient(ION_HEAT, radius), 1e-4);
        let formula = 0.5 * gradient(ION_HEAT, 0.2) / ((radius - 0.2) / 0.05).cosh().powi(2);
        assert_near(species(&plasma, "impurity", radius).temperature_gradient, formula, 1e-4);
    }
    let reversed = Shot::new("reversed", CARBON).global(&["species.ion.temperature_gradient=-1"]).unwrap();
    assert!(reversed.warnings[0].contains("at every radius"), "{:?}", reversed.warnings);
}

#[test]
fn a_plasma_is_quasineutral_at_every_radius() {
    let shot = Shot::new("neutral", CARBON);
    // Each with the species that keeps the file's density, and whether another gives way unasked.
    let cases: [(&[&str], _, bool); 5] = [
        (&["profiles.omit=['impurity']"], Some(("electron", ELECTRONS)), false),
        (&["profiles.omit=['impurity']", "species.electron.response=adiabatic"], Some(("electron", ELECTRONS)), false),
        (&["profiles.omit=['impurity']", "profiles.adjust=electron"], Some(("ion", IONS)), false),
        (&["species.impurity.density_gradient_scale=2", "profiles.adjust=ion"], Some(("electron", ELECTRONS)), false),
        (&["profiles.density_gradient_scale=1.4"], None, true),
    ];
    for (keys, kept, warns) in cases {
        let plasma = shot.global(keys).unwrap();
        assert_eq!(plasma.warnings.iter().any(|warning| warning.contains("quasineutral")), warns, "{keys:?}");
        for radius in radii() {
            let all = plasma.composition(radius);
            let charges = || all.kinetic.iter().chain(&all.adiabatic).map(|own| (own, own.charge * own.density));
            assert!(charges().map(|(_, charge)| charge).sum::<f64>().abs() < 1e-8, "{keys:?}");
            assert!(charges().map(|(own, charge)| charge * own.density_gradient).sum::<f64>().abs() < 1e-5, "{keys:?}");
            if let Some((name, exact)) = kept {
                assert_near(species(&plasma, name, radius).density, exact(radius / 0.4) / ELECTRONS(0.5), 1e-6);
            }
        }
    }
}

#[test]
fn a_range_is_refused_where_the_file_has_no_plasma_but_a_flux_tube_is_not() {
    let shot = Shot::new("faults", |x| if x < 0.8 { CARBON(x) } else { -1e-3 });
    let vanishing = shot.global(&[]).unwrap_err();
    assert!(vanishing.cause.contains("`impurity` falls to zero at r = 0.32"), "{vanishing}");
    shot.resolve(&[], Scope::Local, None).unwrap();
    let keys = ["profiles.omit=['impurity']"];
    shot.global(&keys).unwrap();
    let beyond = shot.resolve(&keys, GLOBAL, Some([0.1, 0.45])).err().unwrap();
    assert!(beyond.cause.contains("has no value at r = 0.40"), "{beyond}");
    assert_eq!(shot.global(&["profiles.omit=['electron']"]).unwrap_err().key, "profiles.omit");
}

#[test]
fn the_formula_is_used_only_when_asked_for_and_with_a_warning() {
    let shot = Shot::new("formula", CARBON);
    let (plasma, machine) = shot.resolve(&["profiles.shape=formula"], GLOBAL, Some(RANGE)).unwrap();
    assert_near(species(&plasma, "ion", 0.05).temperature_gradient, gradient(ION_HEAT, 0.2), 1e-6);
    assert!(plasma.warnings[0].contains("only on the reference surface") && machine.profile_checksum.is_none());
    let flat = shot.global(&["profiles.model=flat-background"]).unwrap();
    assert_eq!(species(&flat, "electron", 0.05).temperature, 1.0);
}

#[test]
fn what_a_solver_lacks_is_left_out_with_a_warning() {
    let (shot, scope) = (Shot::new("lacking", CARBON), Scope::Global { flow: true });
    let (plasma, machine) = shot.resolve(&["physics.nonlinear=true"], scope, Some(RANGE)).unwrap();
    assert!(plasma.physics.flow_shear == 0.0 && plasma.physics.collisions.is_some() && !plasma.physics.compressible);
    for term in ["background flow", "δB∥"] {
        assert!(machine.warnings.iter().any(|warning| warning.contains(term)), "{term}");
    }
    let (plasma, machine) = shot.resolve(&["physics.beta=0"], scope, Some(RANGE)).unwrap();
    assert!(plasma.physics.rotates() && !machine.warnings.iter().any(|warning| warning.contains("background flow")));
}

/// A case about another surface has that surface's n_e and T_e as its units, and reads the file by other splines.
#[test]
fn the_local_plasma_at_any_radius_is_that_of_a_case_about_that_surface() {
    let (shot, nonlinear) = (Shot::new("local", CARBON), "physics.nonlinear=true");
    let circular = ("geometry.kind=circular", "geometry.radius=0.3", [0.1, 0.35]);
    for (geometry, moved, range) in [circular, (SHAPED, "geometry.flux=0.6", [0.3, 0.85])] {
        let (whole, _) = shot.resolve(&[nonlinear, geometry], Scope::Local, Some(range)).unwrap();
        let (there, _) = shot.resolve(&[nonlinear, geometry, moved], Scope::Local, None).unwrap();
        let (found, exact) = (whole.at(there.radius).unwrap(), there.at(there.radius).unwrap());
        let (units, own_units) = (whole.references.unwrap(), there.references.unwrap());
        let (density, heat) = (units.density / own_units.density, units.temperature / own_units.temperature);
        for (found, exact) in found.composition.kinetic.iter().zip(&exact.composition.kinetic) {
            assert_near(found.density * density, exact.density, 1e-4);
            assert_near(found.temperature * heat, exact.temperature, 1e-4);
            assert_near(found.temperature_gradient, exact.temperature_gradient, 2e-3);
            assert_near(found.collision_frequency * heat.sqrt(), exact.collision_frequency, 1e-4);
        }
        assert_near(found.field * units.field, own_units.field, 1e-6);
        assert_near(found.physics.beta / (density * heat), exact.physics.beta, 1e-6);
        assert!(exact.physics.flow_shear.abs() > 1e-3);
        assert_near(found.physics.flow_shear * heat.sqrt(), exact.physics.flow_shear, 1e-4);
        assert_near(found.rotation.unwrap().frequency * heat.sqrt(), exact.rotation.unwrap().frequency, 1e-4);
        for (found, exact) in found.line.metric(1.0).values().into_iter().zip(exact.line.metric(1.0).values()) {
            assert_near(found, exact, 1e-5);
        }
        assert!(whole.at(range[1] + 0.01).is_err());
    }
}
