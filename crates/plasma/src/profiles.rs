//! The `[profiles]` table, and a profile file's species on one surface.

use case::{Problem, forbid, rounded, within};
use formats::profiles::{Curve, Heat, Profiles};
use numerics::splines::{Spline, root};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Joules in a keV.
pub const KILOELECTRONVOLT: f64 = 1.602_176_634e-16;
const ELECTRON_MASS: f64 = 2.724_437e-4;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Model {
    Consistent,
    /// Constant densities and temperatures with a shaped drive, as in GTC.
    FlatBackground,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Impurity {
    Helium,
    Lithium,
    Beryllium,
    Boron,
    #[default]
    Carbon,
    Nitrogen,
    Oxygen,
    Neon,
    Argon,
}

impl Impurity {
    /// Fully stripped, with the mass in half deuterons.
    fn charge_and_mass(self) -> [f64; 2] {
        let (charges, masses) = ([2, 3, 4, 5, 6, 7, 8, 10, 18], [4, 7, 9, 11, 12, 14, 16, 20, 40]);
        [charges[self as usize], masses[self as usize]].map(f64::from)
    }
}

/// Measured profiles. A `file` needs an equilibrium file, and fills in the species, `physics.beta`,
/// `collision_frequency`, `rho_star` and, in nonlinear runs, `flow_shear`. In a flux tube it turns on δB∥.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ProfilesTable {
    /// A pFile or input.gacode.
    pub(crate) file: Option<PathBuf>,
    /// In a global run, `flat-background` is GTC's constant n and T with a shaped drive. Default: `consistent`.
    model: Option<Model>,
    /// The width of that drive. Default: 0.35 of the radial range.
    drive_width: Option<f64>,
    /// What fills the charge of a pFile that names no species. Default: `carbon`.
    pub(crate) impurity: Option<Impurity>,
    /// The species whose density and its gradient are set by quasineutrality.
    pub(crate) adjust: Option<String>,
    /// A factor on every species' density gradient from the file. Default: 1.
    pub(crate) density_gradient_scale: Option<f64>,
    /// The same for the temperature. Default: 1.
    pub(crate) temperature_gradient_scale: Option<f64>,
}

impl ProfilesTable {
    /// Whether it has a key that means nothing without a profile file.
    pub(crate) fn needs_file(&self) -> bool {
        let scaled = self.density_gradient_scale.or(self.temperature_gradient_scale).is_some();
        self.file.is_some() || self.impurity.is_some() || self.adjust.is_some() || scaled
    }

    /// The width of a flat background's drive, in a radial range of this size. `None` for consistent profiles.
    pub fn resolve_drive(&mut self, range: f64) -> Result<Option<f64>, Problem> {
        const KEY: &str = "profiles.drive_width";
        if self.model != Some(Model::FlatBackground) {
            return forbid(KEY, &self.drive_width, "unless `model` is \"flat-background\"").map(|()| None);
        }
        within(KEY, *self.drive_width.get_or_insert(rounded(0.35 * range)), 1e-3 * range..=1e6 * range).map(Some)
    }
}

/// A species on one surface. Density (m⁻³) and temperature (keV) each come with their derivative in ψ_N.
#[derive(Clone, Debug)]
pub struct Measured {
    pub name: String,
    pub charge: f64,
    /// In deuterons.
    pub mass: f64,
    pub density: [f64; 2],
    pub temperature: [f64; 2],
}

fn spline(curve: &Curve) -> Spline {
    Spline::new(&curve.flux, &curve.values)
}

/// The value and the slope, if the file has values around this ψ_N.
pub(crate) fn value_at(curve: &Curve, flux: f64) -> Option<[f64; 2]> {
    Some(spline(&curve.around(flux)?).at(flux))
}

/// In deuterons. Files round the true mass in their own ways.
fn electron_mass(file: &Profiles) -> f64 {
    file.electron_mass
        .map(|mass| 0.5 * mass)
        .filter(|mass| (mass / ELECTRON_MASS - 1.0).abs() > 1e-3)
        .unwrap_or(ELECTRON_MASS)
}

/// The index of the ion that is named `ion`: the first thermal one, unless another carries twice its charge through the
/// plasma. An even mixture of deuterium and tritium so keeps the file's order.
fn main_ion(file: &Profiles) -> Option<usize> {
    let charge = |&index: &usize| {
        let (ion, known) = (&file.ions[index], |value: &&f64| value.is_finite());
        let density =
            ion.density.iter().map(|curve| curve.values.iter().filter(known).sum::<f64>() / curve.values.len() as f64);
        density.sum::<f64>() * ion.charge_and_mass.map_or(1.0, |[charge, _]| charge)
    };
    let thermal = || (0..file.ions.len()).filter(|&index| !file.ions[index].fast);
    let (first, most) = (thermal().next()?, thermal().max_by(|a, b| charge(a).total_cmp(&charge(b)))?);
    Some(if charge(&most) > 2.0 * charge(&first) { most } else { first })
}

/// The ψ_N at which a rising label has this value, and dψ_N/d(label) there.
pub(crate) fn locate(label: &Curve, value: f64) -> Option<[f64; 2]> {
    let next = label.values.iter().position(|&known| known > value).filter(|&next| next > 0)?;
    let spline = spline(label);
    let flux = root(|flux| spline.at(flux)[0] - value, [label.flux[next - 1] - 1e-12, label.flux[next]]);
    Some([flux, 1.0 / spline.at(flux)[1]])
}

/// The electrons and then the ions at this ψ_N of the file, with what had to be assumed about them.
pub fn measure(file: &Profiles, flux: f64, impurity: Impurity) -> Result<(Vec<Measured>, Vec<String>), String> {
    let at = |curve: &Curve| {
        value_at(curve, flux).ok_or_else(|| format!("the profiles do not reach ψ_N = {flux:.4}, or lack a value there"))
    };
    let (density, temperature) = (at(&file.density)?, at(&file.temperature)?);
    let mut species =
        vec![Measured { name: "electron".into(), charge: -1.0, mass: electron_mass(file), density, temperature }];
    let (main, mut notes, mut counts, mut filler) = (main_ion(file), file.notes.clone(), [1, 0, 0], None);
    if species[0].mass != ELECTRON_MASS {
        notes.push(format!(
            "the profile file's electrons have {:.3} times their true mass",
            species[0].mass / ELECTRON_MASS
        ));
    }
    for (index, ion) in file.ions.iter().enumerate() {
        let usual = if index == 0 || ion.fast { [1.0, 2.0] } else { impurity.charge_and_mass() };
        let [charge, mass] = ion.charge_and_mass.unwrap_or(usual);
        let role = if ion.fast { 2 } else { usize::from(Some(index) != main && charge > 1.5) };
        counts[role] += usize::from(Some(index) != main);
        let number = if counts[role] > 1 && Some(index) != main { counts[role].to_string() } else { String::new() };
        let name = format!("{}{number}", ["ion", "impurity", "fast"][role]);
        if ion.charge_and_mass.is_none() {
            let what = if role == 1 {
                format!("{impurity:?} (`profiles.impurity`)").to_lowercase()
            } else {
                "deuterium".into()
            };
            notes.push(format!("the profile file does not name `{name}`, which is taken to be {what}"));
        }
        let density = ion.density.as_ref().map(at).transpose()?;
        filler = filler.or(density.is_none().then_some(species.len()));
        let density = density.unwrap_or_default();
        // An ion that is absent here needs no temperature.
        let at = |curve: &Curve| at(curve).unwrap_or([f64::NAN; 2]);
        let temperature = match &ion.heat {
            Heat::Temperature(curve) => at(curve),
            Heat::Pressure(curve) => {
                let [value, slope] = at(curve).map(|part| part / (density[0] * KILOELECTRONVOLT));
                [value, slope - value * density[1] / density[0]]
            }
        };
        species.push(Measured { name, charge, mass: 0.5 * mass, density, temperature });
    }
    if let Some(filler) = filler {
        let missing = [0, 1].map(|part| -species.iter().map(|s| s.charge * s.density[part]).sum::<f64>());
        species[filler].density = missing.map(|charge| charge / species[filler].charge);
        notes.push(format!("`{}` has the density that makes up the missing charge", species[filler].name));
    }
    // Rounding, and splines through a profile that has fallen to zero, leave traces.
    for absent in species.extract_if(1.., |s| s.charge * s.density[0] < 1e-5 * density[0]) {
        notes.push(format!("`{}` has no density on this surface, and is left out", absent.name));
    }
    match species.iter().find(|s| !(s.density[0] > 0.0 && s.temperature[0] > 0.0)) {
        Some(bad) => {
            Err(format!("the density or temperature of `{}` is missing or not positive at ψ_N = {flux:.4}", bad.name))
        }
        None => Ok((species, notes)),
    }
}

/// A factor on a gradient. It is used up, so that the resolved case does not apply it again.
pub(crate) fn take_scale(key: &str, scale: &mut Option<f64>) -> Result<f64, Problem> {
    within(key, scale.take().unwrap_or(1.0), -1e3..=1e3)
}
