//! The `[profiles]` table.

use case::{Refusal, forbid, rounded, within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
enum RadialShape {
    File,
    Formula,
}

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
    pub(super) fn charge_and_mass(self) -> [f64; 2] {
        let (charges, masses) = ([2, 3, 4, 5, 6, 7, 8, 10, 18], [4, 7, 9, 11, 12, 14, 16, 20, 40]);
        [charges[self as usize], masses[self as usize]].map(f64::from)
    }
}

/// Measured profiles. A `file` fills in the species, `physics.beta`, `collision_frequency` and `rho_star`. It
/// gives the rotation of a flux tube or of electrostatic global PIC, and turns on a flux tube's δB∥. The geometry is an equilibrium file's, or else
/// `circular` or `s-alpha` with a `minor_radius`, and the profiles are then placed by r/a.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ProfilesTable {
    /// A pFile, an input.gacode, an IMAS file or a table in CSV.
    pub(crate) file: Option<PathBuf>,
    /// In `circular` or `s-alpha` geometry, the shot's G-EQDSK, which gives a pFile its r/a, size and field.
    pub(crate) equilibrium: Option<PathBuf>,
    /// In a global run, n and T are the `file`'s at every radius, or follow the `formula` from the reference surface.
    /// Default: `file`, or `formula` on a flat background.
    shape: Option<RadialShape>,
    /// In a global run, `flat-background` is GTC's constant n and T with a shaped drive. Default: `consistent`.
    model: Option<Model>,
    /// The width of that drive. Default: 0.35 of the radial range.
    drive_width: Option<f64>,
    /// The impurity of a pFile or a table that names no species. Default: `carbon`.
    pub(crate) impurity: Option<Impurity>,
    /// The file's ions that are left out, by name. Default: in a flux tube, those that the case does not name and that have
    /// under 0.3% of Z²n, of the mass, of the pressure and of its gradient.
    pub(crate) omit: Option<Vec<String>>,
    /// Lists of the file's ions, such as `[["impurity", "impurity2"]]`. In a flux tube each list becomes one species, with
    /// their charge, Z²n and mass. Default: none.
    pub(crate) lump: Option<Vec<Vec<String>>>,
    /// The species whose density and its gradient are set by quasineutrality. Default: `ion` with `omit`, else none.
    pub(crate) adjust: Option<String>,
    /// A factor on every species' density gradient from the file, at every radius. Default: 1.
    pub(crate) density_gradient_scale: Option<f64>,
    /// The same for the temperature. Default: 1.
    pub(crate) temperature_gradient_scale: Option<f64>,
}

impl ProfilesTable {
    /// Whether it has a key that means nothing without a profile file.
    pub(crate) fn needs_file(&self) -> bool {
        let scaled = self.density_gradient_scale.or(self.temperature_gradient_scale).is_some();
        let chosen = self.shape.is_some() || self.impurity.is_some() || self.omit.is_some() || self.adjust.is_some();
        self.file.is_some() || self.equilibrium.is_some() || self.lump.is_some() || chosen || scaled
    }

    /// Whether a global run with a profile file follows it at every radius.
    pub(crate) fn resolve_shape(&mut self) -> Result<bool, Refusal> {
        let flat = self.model == Some(Model::FlatBackground);
        let usual = if flat { RadialShape::Formula } else { RadialShape::File };
        let follows_file = *self.shape.get_or_insert(usual) == RadialShape::File;
        forbid("profiles.shape", &(follows_file && flat).then_some(()), "on a flat background")?;
        Ok(follows_file)
    }

    /// The width of a flat background's drive, in a radial range of this size. `None` for consistent profiles.
    pub(crate) fn resolve_drive(&mut self, range: f64) -> Result<Option<f64>, Refusal> {
        const KEY: &str = "profiles.drive_width";
        if self.model != Some(Model::FlatBackground) {
            return forbid(KEY, &self.drive_width, "unless `model` is \"flat-background\"").map(|()| None);
        }
        within(KEY, *self.drive_width.get_or_insert(rounded(0.35 * range)), 1e-3 * range..=1e6 * range).map(Some)
    }
}

/// A factor on a gradient. It is used up, so that the resolved case does not apply it again.
pub(crate) fn take_scale(key: &str, scale: &mut Option<f64>) -> Result<f64, Refusal> {
    within(key, scale.take().unwrap_or(1.0), -1e3..=1e3)
}

/// Fills in a key that the case leaves out, or says whether the case gives another value.
pub(crate) fn differs(given: &mut Option<f64>, value: f64) -> bool {
    (*given.get_or_insert(value) - value).abs() > 1e-9 * value.abs()
}
