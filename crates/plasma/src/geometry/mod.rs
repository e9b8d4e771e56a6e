//! The `[geometry]` table.

mod annulus;
mod boozer_table;
mod shaping;
mod spectrum;

use crate::analytic::{SAlpha, Slab, Surface};
use crate::axisymmetric::{Axisymmetric, Section};
use crate::equilibrium::{self, Equilibrium, EquilibriumFile, FLUX_RANGE, FluxSurface, LineChoice};
use crate::profiles::ProfilesTable;
use crate::sampled::ArraysTable;
use crate::{FieldLine, SpeciesTables};
use boozer_table::BoozerTable;
use case::{OneOrMany, Refusal, forbid, require, within};
use numerics::splines::root;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GeometryKind {
    Slab,
    ScrewPinch,
    SAlpha,
    Circular,
    Miller,
    /// A rotating ellipse, for global runs.
    Stellarator,
    Geqdsk,
    Gacode,
    Imas,
    Vmec,
    Desc,
    Arrays,
    /// The harmonics of |B| on one surface, for neoclassical runs.
    Boozer,
}

/// The kinds that read a file, each with that of its file.
const FILES: [(GeometryKind, formats::Kind); 5] = [
    (GeometryKind::Geqdsk, formats::Kind::Geqdsk),
    (GeometryKind::Gacode, formats::Kind::Gacode),
    (GeometryKind::Imas, formats::Kind::Imas),
    (GeometryKind::Vmec, formats::Kind::Vmec),
    (GeometryKind::Desc, formats::Kind::Desc),
];

impl GeometryKind {
    fn file(self) -> Option<formats::Kind> {
        FILES.iter().find(|own| own.0 == self).map(|own| own.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
enum FieldStrength {
    Inverse,
    Linear,
}

/// A way around the torus, seen from above.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    Clockwise,
    Anticlockwise,
}

impl Direction {
    /// 1 if, with the toroidal field this way, a particle that follows the field towards rising θ goes along the current.
    ///
    /// That holds for either direction of the current, since reversing it reverses the poloidal field too. A tube's
    /// coordinates are those of an anticlockwise field. For a clockwise one they are the plasma's mirror image in x, which
    /// changes no flux, and gives kx and the E×B shear the other sign.
    pub fn sense(self) -> f64 {
        if self == Self::Clockwise { 1.0 } else { -1.0 }
    }
}

/// The equilibrium, and the reference surface in it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct GeometryTable {
    /// `circular` has concentric surfaces, `stellarator` is a built-in rotating ellipse, `arrays` is one field
    /// line, and `boozer` is one surface. `geqdsk`, `gacode`, `imas`, `vmec` and `desc` read a `file`. Default: that of
    /// the file.
    pub kind: Option<GeometryKind>,
    /// The equilibrium, from the folder of the case. It gives R₀, r, q, ŝ and the shape. An input.gacode or an IMAS file also gives
    /// the profiles of a case that has no species. Default: such a `profiles.file`.
    file: Option<PathBuf>,
    /// In seconds. Of the times in an IMAS file, the nearest is taken, for the profiles too. Default: its only one.
    pub(crate) time: Option<f64>,
    /// The file's surface, by its normalised flux: poloidal in a tokamak's file, toroidal for VMEC and DESC.
    flux: Option<f64>,
    /// In its place, the root of the normalised toroidal flux.
    rho_toroidal: Option<f64>,
    /// A stellarator tube's α. Default: 0.
    field_line: Option<f64>,
    /// φ at the middle of that tube. Default: where θ = 0.
    toroidal_centre: Option<f64>,
    /// For `s-alpha`: B = 1/(1 + ε cos θ), or 1 − ε cos θ as in GKV. Default: `inverse`.
    field_strength: Option<FieldStrength>,
    /// R₀. With `arrays` it sets only the time scale of a nonlinear run's defaults. Default: 1 in a slab; with
    /// `arrays`, their radius of curvature.
    major_radius: Option<f64>,
    /// a, which a polynomial `safety_factor` needs, and so does a profile file.
    pub(crate) minor_radius: Option<f64>,
    /// The surface's half-width r. With a file it is r/a, in place of `flux`. Default: 0 in a slab.
    radius: Option<f64>,
    /// A global run's inner and outer r. Default: from the axis to 0.9a; from 0.1a on the field-aligned mesh, or if q or
    /// the profiles do not reach the axis.
    pub radial_range: Option<[f64; 2]>,
    /// q, or the coefficients of a polynomial in r/a. A slab is 2πqR₀ long. Default: 1 in a slab.
    #[serde(serialize_with = "number_or_list", skip_serializing_if = "Option::is_none")]
    safety_factor: Option<OneOrMany>,
    /// ŝ = (r/q) dq/dr. A slab's shear length is qR₀/ŝ. Default: 0 in a slab.
    magnetic_shear: Option<f64>,
    /// The ι of `boozer`, or of a screw pinch, which is 2πR₀ long. Default: 0 in a screw pinch.
    rotational_transform: Option<f64>,
    /// κ, for `miller` and `stellarator`. Default: 1, or 2 for `stellarator`.
    elongation: Option<f64>,
    /// Miller's (r/κ) dκ/dr. Default: 0.
    elongation_shear: Option<f64>,
    /// Miller's δ. Default: 0.
    triangularity: Option<f64>,
    /// Miller's r dδ/dr. Default: 0.
    triangularity_shear: Option<f64>,
    /// Miller's dR₀/dr. Default: 0.
    shift: Option<f64>,
    /// The extended Miller shape's dZ₀/dr. Default: 0.
    vertical_shift: Option<f64>,
    /// Its ζ, which is −s₂. Default: 0.
    squareness: Option<f64>,
    /// r dζ/dr. Default: 0.
    squareness_shear: Option<f64>,
    /// Its c₀, c₁ and so on, up to c₁₆. They tilt the surface, and break its symmetry about the midplane. Default: none.
    shape_cosines: Option<Vec<f64>>,
    /// r times their derivatives in r. Default: none.
    shape_cosines_shear: Option<Vec<f64>>,
    /// Its s₃, s₄ and so on, up to s₁₆. Default: none.
    shape_sines: Option<Vec<f64>>,
    /// r times their derivatives in r. Default: none.
    shape_sines_shear: Option<Vec<f64>>,
    /// Replaces the surface of a tokamak's file by its extended Miller fit, with n up to this. Default: no fit.
    fit_harmonics: Option<usize>,
    /// That of the toroidal field, seen from above. With rotation, it matters if the surface is not symmetric about its
    /// midplane. Default: the file's, else `clockwise`.
    field_direction: Option<Direction>,
    /// dβ/dr, for `miller` and `s-alpha` (α = −q²R₀ dβ/dr). For a tokamak's file it replaces the file's. Default: 0.
    beta_gradient: Option<f64>,
    /// The tube's length. With ŝ = 0 the tube is periodic, so its length is physics: it selects k∥. Default: refined if
    /// linear; 1 if nonlinear or ŝ = 0; all of the `arrays`.
    pub poloidal_turns: Option<f64>,
    /// For `vmec`, the length in field periods instead. For `stellarator` and `boozer`, their periods. Default: 5
    /// for `stellarator`, and 1 for `boozer`.
    field_periods: Option<f64>,
    pub arrays: Option<ArraysTable>,
    boozer: Option<BoozerTable>,
}

fn number_or_list<S: Serializer>(numbers: &Option<OneOrMany>, serializer: S) -> Result<S::Ok, S::Error> {
    match numbers.as_ref().map(|numbers| &numbers.0[..]) {
        Some([number]) => number.serialize(serializer),
        _ => numbers.serialize(serializer),
    }
}

impl GeometryTable {
    /// Lets a file that holds both the equilibrium and the profiles be named once, and takes the kind from the file.
    pub fn share_file(&mut self, profiles: &mut Option<ProfilesTable>, species: &SpeciesTables, folder: &Path) {
        let of_profiles = profiles.as_ref().and_then(|table| table.file.clone());
        let holds_both = |kind: &GeometryKind| [GeometryKind::Gacode, GeometryKind::Imas].contains(kind);
        if self.kind.is_none() {
            // A file that cannot be read says so when it is opened as a G-EQDSK.
            let named = self.file.as_ref().or(of_profiles.as_ref());
            let found = named.and_then(|file| formats::Kind::of(&formats::read(&folder.join(file)).ok()?));
            let kind = FILES.iter().find(|own| Some(own.1) == found).map(|own| own.0);
            self.kind = if self.file.is_some() { kind.or(Some(GeometryKind::Geqdsk)) } else { kind.filter(holds_both) };
        }
        match (self.kind.filter(holds_both), &self.file, of_profiles) {
            (Some(_), None, file) => self.file = file,
            (Some(_), Some(file), None) if !species.has_charges() => {
                profiles.get_or_insert_default().file = Some(file.clone())
            }
            _ => {}
        }
    }

    /// Reads the equilibrium file, if the table is of such a kind, and adds the doubts about its reference surface.
    pub(crate) fn open(
        &mut self,
        folder: &Path,
        warnings: &mut Vec<String>,
    ) -> Result<Option<EquilibriumFile>, Refusal> {
        let Some(kind) = self.kind.and_then(GeometryKind::file) else { return Ok(None) };
        let (flux, rho, radius) = (self.flux, self.rho_toroidal, self.radius);
        let key = rho.map_or(radius.map_or("geometry.flux", |_| "geometry.radius"), |_| "geometry.rho_toroidal");
        forbid("geometry.radius", &radius.and(flux.or(rho)), "when `flux` or `rho_toroidal` names the surface")?;
        let outside = |problem: Refusal| Refusal {
            cause: format!("{}, outside the plasma or at its very axis or edge", problem.cause),
            ..problem
        };
        let surface = |equilibrium: &dyn Equilibrium| {
            let unfit = |cause: String| Refusal::new(key, cause, "choose another surface");
            if let Some(radius) = radius {
                let radius = within(key, radius, 0.02..=1.0).map_err(outside)?;
                return equilibrium.surface_at(radius * equilibrium.device().minor_radius).map_err(unfit);
            }
            let flux = if let Some(rho) = rho {
                forbid("geometry.flux", &flux, "when `rho_toroidal` names the surface")?;
                let ends = [*FLUX_RANGE.start(), *FLUX_RANGE.end()];
                let [least, most] = ends.map(|flux| (1e3 * equilibrium.rho_toroidal(flux)).round() / 1e3);
                within(key, rho, least + 1e-3..=most - 1e-3).map_err(outside)?;
                root(|flux| equilibrium.rho_toroidal(flux) - rho, ends)
            } else {
                let meaning = "the surface's normalised flux, or give `rho_toroidal`";
                within(key, require(key, flux, meaning)?, FLUX_RANGE).map_err(outside)?
            };
            equilibrium.surface(flux).map_err(unfit)
        };
        let file = EquilibriumFile::open("geometry.file", &mut self.file, folder, (kind, self.time), surface)?;
        let doubts = file.equilibrium.doubts(file.surface.facts());
        warnings.extend(doubts.map_err(|cause| Refusal::new(key, cause, equilibrium::REMEDY))?);
        Ok(Some(file))
    }

    /// [`Direction::sense`] of the toroidal field.
    pub(crate) fn sense(&self, file: Option<&EquilibriumFile>) -> f64 {
        let sign = file.and_then(|file| file.equilibrium.device().properties.get("toroidal_field_sign"));
        self.field_direction.map_or(sign.map_or(1.0, |sign| -sign), Direction::sense)
    }

    /// r of the reference surface, in L_ref.
    pub(crate) fn reference_radius(&self, file: Option<&EquilibriumFile>) -> f64 {
        file.map_or(self.radius.unwrap_or(0.0), |file| file.surface.facts().radius / file.minor_radius())
    }

    /// The same circular surfaces, with the one at `radius` as the reference. Where q is one number, it goes on along
    /// its tangent.
    pub(crate) fn moved_to(&self, radius: f64) -> Option<Self> {
        if !matches!(self.kind?, GeometryKind::Circular | GeometryKind::SAlpha) {
            return None;
        }
        let mut moved = Self { radius: Some(radius), ..self.clone() };
        if let (&[safety_factor], Some(shear)) = (&self.safety_factor.as_ref()?.0[..], self.magnetic_shear) {
            let slope = safety_factor * shear / self.radius?;
            let there = safety_factor + slope * (radius - self.radius?);
            (moved.safety_factor, moved.magnetic_shear) = (Some(OneOrMany(vec![there])), Some(slope * radius / there));
        }
        Some(moved)
    }

    /// Validates the table, fills in its defaults and builds the field line. `surface` is one of its equilibrium file.
    pub fn resolve(&mut self, surface: Option<&dyn FluxSurface>) -> Result<Arc<dyn FieldLine>, Refusal> {
        use GeometryKind as Kind;
        let kind = require(
            "geometry.kind",
            self.kind,
            "\"slab\", \"s-alpha\", \"circular\", \"miller\", \"geqdsk\", \"vmec\" or \"arrays\"",
        )?;
        if kind == Kind::ScrewPinch {
            let remedy = "set `solver` to \"semi-lagrangian\", or `geometry.kind` to \"slab\"";
            return Err(Refusal::new("geometry.kind", "a screw pinch has no flux tube", remedy));
        }
        if kind == Kind::Stellarator {
            let remedy = "set `solver` to \"global-pic\", or give a VMEC file";
            return Err(Refusal::new("geometry.kind", "the built-in stellarator has no flux tube", remedy));
        }
        if kind == Kind::Boozer {
            let remedy = "set `solver` to \"neoclassical\", or give a VMEC file";
            return Err(Refusal::new("geometry.kind", "the harmonics of |B| do not give a flux tube", remedy));
        }
        self.forbid_foreign_keys(kind)?;
        if let Some(surface) = surface {
            return self.line_of(surface);
        }
        if kind == Kind::Arrays {
            return self.sampled();
        }
        let surface = self.surface(kind)?;
        Ok(match kind {
            Kind::Slab => Arc::new(Slab(surface)),
            Kind::Circular => Arc::new(Axisymmetric::concentric(surface)),
            Kind::SAlpha => Arc::new(SAlpha {
                surface,
                alpha: -surface.safety_factor.powi(2) * surface.major_radius * self.beta_gradient()?,
                linear_field: *self.field_strength.get_or_insert(FieldStrength::Inverse) == FieldStrength::Linear,
            }),
            Kind::Geqdsk
            | Kind::Gacode
            | Kind::Imas
            | Kind::Vmec
            | Kind::Desc
            | Kind::ScrewPinch
            | Kind::Stellarator
            | Kind::Arrays
            | Kind::Boozer => {
                return Err(Refusal::new("geometry.file", "the equilibrium has not been read", "give its path"));
            }
            Kind::Miller => {
                let (shape, remedy) = (self.shape(surface)?, "reduce `shift`, or the shears of the shape");
                let line = Axisymmetric::balanced(surface, Section::Miller(shape), self.beta_gradient()?);
                let crossed =
                    || Refusal::new("geometry", "neighbouring flux surfaces of this Miller shape cross", remedy);
                Arc::new(line.ok_or_else(crossed)?)
            }
        })
    }

    fn sampled(&mut self) -> Result<Arc<dyn FieldLine>, Refusal> {
        for (key, given) in [
            ("radius", self.radius.is_some()),
            ("safety_factor", self.safety_factor.is_some()),
            ("magnetic_shear", self.magnetic_shear.is_some()),
        ] {
            forbid(&format!("geometry.{key}"), &given.then_some(()), "when arrays give the geometry")?;
        }
        let major_radius = self.major_radius.map(|own| within("geometry.major_radius", own, 1e-6..=1e6)).transpose()?;
        let line =
            require("geometry.arrays", self.arrays.as_ref(), "a table of arrays against θ")?.line(major_radius)?;
        self.major_radius = Some(line.major_radius);
        // A length that is the arrays' but for rounding is theirs.
        self.poloidal_turns.take_if(|turns| (*turns / line.turns() - 1.0).abs() < 1e-6);
        self.poloidal_turns.get_or_insert(line.turns());
        Ok(Arc::new(line))
    }

    fn line_of(&mut self, surface: &dyn FluxSurface) -> Result<Arc<dyn FieldLine>, Refusal> {
        let bounded = |key: &str, value: Option<f64>| {
            value.map(|value| within(&format!("geometry.{key}"), value, -1e3..=1e3)).transpose()
        };
        let choice = LineChoice {
            label: bounded("field_line", self.field_line)?.unwrap_or(0.0),
            centre: bounded("toroidal_centre", self.toroidal_centre)?,
            beta_gradient: bounded("beta_gradient", self.beta_gradient)?,
        };
        let line = surface.field_line(choice).map_err(|cause| {
            Refusal::new("geometry.flux", format!("this surface has no flux tube: {cause}"), "choose another surface")
        })?;
        let line = self.fitted(line)?;
        if let Some(periods) = self.field_periods.take() {
            forbid("geometry.poloidal_turns", &self.poloidal_turns, "when `field_periods` gives the length")?;
            let each = line.field_periods().unwrap_or(surface.facts().safety_factor[0]);
            self.poloidal_turns = Some(within("geometry.field_periods", periods, 1e-3..=1e5)? / each);
        }
        Ok(line)
    }

    fn forbid_foreign_keys(&self, kind: GeometryKind) -> Result<(), Refusal> {
        let (vmec, from_file) = (kind.file().is_some_and(formats::Kind::is_spatial), kind.file().is_some());
        let counts_periods = [GeometryKind::Stellarator, GeometryKind::Boozer].contains(&kind);
        let [model, file, stellarator] = [
            (!from_file, "with an equilibrium file, which gives it"),
            (from_file, "unless `kind` is that of a file, such as \"geqdsk\" or \"vmec\""),
            (vmec, "unless `kind` is \"vmec\" or \"desc\""),
        ];
        for (key, given, (allowed, reason)) in [
            ("major_radius", self.major_radius.is_some(), model),
            ("minor_radius", self.minor_radius.is_some(), model),
            ("safety_factor", self.safety_factor.is_some(), model),
            ("magnetic_shear", self.magnetic_shear.is_some(), model),
            ("file", self.file.is_some(), file),
            ("flux", self.flux.is_some(), file),
            ("rho_toroidal", self.rho_toroidal.is_some(), file),
            ("fit_harmonics", self.fit_harmonics.is_some(), file),
            ("toroidal_centre", self.toroidal_centre.is_some(), stellarator),
            ("field_periods", self.field_periods.is_some() && !counts_periods, stellarator),
        ] {
            forbid(&format!("geometry.{key}"), &(given && !allowed).then_some(()), reason)?;
        }
        if ![GeometryKind::ScrewPinch, GeometryKind::Boozer].contains(&kind) {
            let reason = "unless `kind` is \"screw-pinch\" or \"boozer\"";
            forbid("geometry.rotational_transform", &self.rotational_transform, reason)?;
        }
        if kind != GeometryKind::Arrays {
            forbid("geometry.arrays", &self.arrays, "unless `kind` is \"arrays\"")?;
        }
        if kind != GeometryKind::Boozer {
            forbid("geometry.boozer", &self.boozer, "unless `kind` is \"boozer\"")?;
        }
        if kind != GeometryKind::SAlpha {
            forbid("geometry.field_strength", &self.field_strength, "unless `kind` is \"s-alpha\"")?;
        }
        let shaped = kind == GeometryKind::Miller;
        let largest = |list: &Option<Vec<f64>>| list.iter().flatten().map(|own| own.abs()).reduce(f64::max);
        // A value that says "no shaping" is harmless, and lets one file be run in several geometries.
        for (key, value, neutral, allowed) in [
            ("elongation", self.elongation, 1.0, shaped || kind == GeometryKind::Stellarator),
            ("elongation_shear", self.elongation_shear, 0.0, shaped),
            ("triangularity", self.triangularity, 0.0, shaped),
            ("triangularity_shear", self.triangularity_shear, 0.0, shaped),
            ("shift", self.shift, 0.0, shaped),
            ("vertical_shift", self.vertical_shift, 0.0, shaped),
            ("squareness", self.squareness, 0.0, shaped),
            ("squareness_shear", self.squareness_shear, 0.0, shaped),
            ("shape_cosines", largest(&self.shape_cosines), 0.0, shaped),
            ("shape_cosines_shear", largest(&self.shape_cosines_shear), 0.0, shaped),
            ("shape_sines", largest(&self.shape_sines), 0.0, shaped),
            ("shape_sines_shear", largest(&self.shape_sines_shear), 0.0, shaped),
            ("beta_gradient", self.beta_gradient, 0.0, shaped || kind == GeometryKind::SAlpha || from_file && !vmec),
        ] {
            let ignored = value.filter(|&value| (value != neutral || from_file) && !allowed);
            forbid(&format!("geometry.{key}"), &ignored, "in this kind of geometry (\"miller\" uses it)")?;
        }
        Ok(())
    }

    fn surface(&mut self, kind: GeometryKind) -> Result<Surface, Refusal> {
        let slab = kind == GeometryKind::Slab;
        if slab {
            self.major_radius.get_or_insert(1.0);
            self.safety_factor.get_or_insert(OneOrMany(vec![1.0]));
            self.magnetic_shear.get_or_insert(0.0);
        }
        let major_radius = require("geometry.major_radius", self.major_radius, "R₀ of the surface")?;
        within("geometry.major_radius", major_radius, 1e-6..=1e6)?;
        let radius = require("geometry.radius", self.radius.or(slab.then_some(0.0)), "the surface's half-width r")?;
        if !slab {
            // s-α has a limit with no trapped particles, at r = 0.
            let smallest = if kind == GeometryKind::SAlpha { 0.0 } else { 1e-6 * major_radius };
            within("geometry.radius", radius, smallest..=0.9 * major_radius)?;
        }
        if let Some(minor_radius) = self.minor_radius {
            within("geometry.minor_radius", minor_radius, radius.max(1e-6)..=1e6)?;
        }
        let (safety_factor, shear) = self.safety_factor_and_shear(radius)?;
        within("geometry.safety_factor", safety_factor, 1e-3..=1e3)?;
        within("geometry.magnetic_shear", shear, -100.0..=100.0)?;
        Ok(Surface { major_radius, radius, safety_factor, shear })
    }

    fn safety_factor_and_shear(&self, radius: f64) -> Result<(f64, f64), Refusal> {
        let given = self.safety_factor.as_ref().filter(|numbers| !numbers.0.is_empty());
        let coefficients = &require("geometry.safety_factor", given, "q at the surface")?.0;
        if let [safety_factor] = coefficients[..] {
            return Ok((safety_factor, require("geometry.magnetic_shear", self.magnetic_shear, "(r/q) dq/dr")?));
        }
        forbid("geometry.magnetic_shear", &self.magnetic_shear, "when `safety_factor` is a polynomial")?;
        let x = radius / require("geometry.minor_radius", self.minor_radius, "the a of the polynomial q(r/a)")?;
        let terms = || coefficients.iter().zip(0..).map(|(c, n)| (c * x.powi(n), f64::from(n)));
        let safety_factor: f64 = terms().map(|(term, _)| term).sum();
        Ok((safety_factor, terms().map(|(term, n)| n * term).sum::<f64>() / safety_factor))
    }

    fn beta_gradient(&mut self) -> Result<f64, Refusal> {
        within("geometry.beta_gradient", *self.beta_gradient.get_or_insert(0.0), -100.0..=100.0)
    }
}
