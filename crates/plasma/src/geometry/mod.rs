//! The `[geometry]` table.

mod annulus;

use crate::analytic::{SAlpha, Slab, Surface};
use crate::axisymmetric::{Axisymmetric, Section, Shape};
use crate::equilibrium::LineChoice;
use crate::{FieldLine, Machine};
use case::{OneOrMany, Problem, forbid, require, within};
use serde::{Deserialize, Serialize, Serializer};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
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
    Vmec,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum FieldStrength {
    Inverse,
    Linear,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct GeometryTable {
    pub kind: Option<GeometryKind>,
    pub(crate) file: Option<PathBuf>,
    pub(crate) flux: Option<f64>,
    pub(crate) rho_toroidal: Option<f64>,
    field_line: Option<f64>,
    toroidal_centre: Option<f64>,
    field_strength: Option<FieldStrength>,
    major_radius: Option<f64>,
    minor_radius: Option<f64>,
    radius: Option<f64>,
    radial_range: Option<[f64; 2]>,
    #[serde(serialize_with = "number_or_list", skip_serializing_if = "Option::is_none")]
    safety_factor: Option<OneOrMany>,
    magnetic_shear: Option<f64>,
    rotational_transform: Option<f64>,
    elongation: Option<f64>,
    elongation_shear: Option<f64>,
    triangularity: Option<f64>,
    triangularity_shear: Option<f64>,
    shift: Option<f64>,
    beta_gradient: Option<f64>,
    /// The tube's length. The solver that uses it picks its default.
    pub poloidal_turns: Option<f64>,
    /// Another way to give that length. For a rotating ellipse, its number of periods.
    field_periods: Option<f64>,
}

fn number_or_list<S: Serializer>(numbers: &Option<OneOrMany>, serializer: S) -> Result<S::Ok, S::Error> {
    match numbers.as_ref().map(|numbers| &numbers.0[..]) {
        Some([number]) => number.serialize(serializer),
        _ => numbers.serialize(serializer),
    }
}

impl GeometryTable {
    /// Validates the table, fills in its defaults and builds the reference field line. `machine` is what
    /// [`Machine::load`] made of this table.
    pub fn resolve(&mut self, machine: Option<&Machine>) -> Result<Arc<dyn FieldLine>, Problem> {
        use GeometryKind as Kind;
        let kind = require(
            "geometry.kind",
            self.kind,
            "\"slab\", \"s-alpha\", \"circular\", \"miller\", \"geqdsk\" or \"vmec\"",
        )?;
        if kind == Kind::ScrewPinch {
            let remedy = "set `solver` to \"semi-lagrangian\", or `geometry.kind` to \"slab\"";
            return Err(Problem::new("geometry.kind", "a screw pinch has no flux tube", remedy));
        }
        if kind == Kind::Stellarator {
            let remedy = "set `solver` to \"global-pic\", or give a VMEC file";
            return Err(Problem::new("geometry.kind", "the built-in stellarator has no flux tube", remedy));
        }
        self.forbid_foreign_keys(kind)?;
        if let Some(machine) = machine {
            return self.line_of(machine);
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
            Kind::Geqdsk | Kind::Vmec | Kind::ScrewPinch | Kind::Stellarator => {
                return Err(Problem::new("geometry.file", "the equilibrium has not been read", "give its path"));
            }
            Kind::Miller => Arc::new(
                Axisymmetric::balanced(surface, Section::Miller(self.shape()?), self.beta_gradient()?).ok_or_else(
                    || {
                        Problem::new(
                            "geometry",
                            "neighbouring flux surfaces of this Miller shape cross",
                            "reduce `shift`, `triangularity_shear` or `elongation_shear`",
                        )
                    },
                )?,
            ),
        })
    }

    fn line_of(&mut self, machine: &Machine) -> Result<Arc<dyn FieldLine>, Problem> {
        let bounded = |key: &str, value: Option<f64>| {
            value.map(|value| within(&format!("geometry.{key}"), value, -1e3..=1e3)).transpose()
        };
        let choice = LineChoice {
            label: bounded("field_line", self.field_line)?.unwrap_or(0.0),
            centre: bounded("toroidal_centre", self.toroidal_centre)?,
            beta_gradient: bounded("beta_gradient", self.beta_gradient)?,
        };
        let line = machine.surface.field_line(choice).map_err(|cause| {
            Problem::new("geometry.flux", format!("this surface has no flux tube: {cause}"), "choose another surface")
        })?;
        if let Some(periods) = self.field_periods.take() {
            forbid("geometry.poloidal_turns", &self.poloidal_turns, "when `field_periods` gives the length")?;
            let each = line.field_periods().unwrap_or(machine.surface.facts().safety_factor[0]);
            self.poloidal_turns = Some(within("geometry.field_periods", periods, 1e-3..=1e5)? / each);
        }
        Ok(line)
    }

    fn forbid_foreign_keys(&self, kind: GeometryKind) -> Result<(), Problem> {
        let (vmec, from_file) =
            (kind == GeometryKind::Vmec, [GeometryKind::Geqdsk, GeometryKind::Vmec].contains(&kind));
        let [model, file, stellarator] = [
            (!from_file, "with an equilibrium file, which gives it"),
            (from_file, "unless `kind` is \"geqdsk\" or \"vmec\""),
            (vmec, "unless `kind` is \"vmec\""),
        ];
        for (key, given, (allowed, reason)) in [
            ("major_radius", self.major_radius.is_some(), model),
            ("minor_radius", self.minor_radius.is_some(), model),
            ("radius", self.radius.is_some(), model),
            ("safety_factor", self.safety_factor.is_some(), model),
            ("magnetic_shear", self.magnetic_shear.is_some(), model),
            ("file", self.file.is_some(), file),
            ("flux", self.flux.is_some(), file),
            ("rho_toroidal", self.rho_toroidal.is_some(), file),
            ("toroidal_centre", self.toroidal_centre.is_some(), stellarator),
            ("field_periods", self.field_periods.is_some() && kind != GeometryKind::Stellarator, stellarator),
        ] {
            forbid(&format!("geometry.{key}"), &(given && !allowed).then_some(()), reason)?;
        }
        if kind != GeometryKind::ScrewPinch {
            forbid("geometry.rotational_transform", &self.rotational_transform, "unless `kind` is \"screw-pinch\"")?;
        }
        if kind != GeometryKind::SAlpha {
            forbid("geometry.field_strength", &self.field_strength, "unless `kind` is \"s-alpha\"")?;
        }
        let shaped = kind == GeometryKind::Miller;
        // A value that says "no shaping" is harmless, and lets one file be run in several geometries.
        for (key, value, neutral, allowed) in [
            ("elongation", self.elongation, 1.0, shaped || kind == GeometryKind::Stellarator),
            ("elongation_shear", self.elongation_shear, 0.0, shaped),
            ("triangularity", self.triangularity, 0.0, shaped),
            ("triangularity_shear", self.triangularity_shear, 0.0, shaped),
            ("shift", self.shift, 0.0, shaped),
            (
                "beta_gradient",
                self.beta_gradient,
                0.0,
                shaped || [GeometryKind::SAlpha, GeometryKind::Geqdsk].contains(&kind),
            ),
        ] {
            let ignored = value.filter(|&value| (value != neutral || from_file) && !allowed);
            forbid(&format!("geometry.{key}"), &ignored, "in this kind of geometry (\"miller\" uses it)")?;
        }
        Ok(())
    }

    fn surface(&mut self, kind: GeometryKind) -> Result<Surface, Problem> {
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

    fn safety_factor_and_shear(&self, radius: f64) -> Result<(f64, f64), Problem> {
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

    fn beta_gradient(&mut self) -> Result<f64, Problem> {
        within("geometry.beta_gradient", *self.beta_gradient.get_or_insert(0.0), -100.0..=100.0)
    }

    fn shape(&mut self) -> Result<Shape, Problem> {
        let small = |key: &str, value: &mut Option<f64>, limit: f64| {
            within(&format!("geometry.{key}"), *value.get_or_insert(0.0), -limit..=limit)
        };
        Ok(Shape {
            elongation: within("geometry.elongation", *self.elongation.get_or_insert(1.0), 0.1..=10.0)?,
            elongation_shear: small("elongation_shear", &mut self.elongation_shear, 10.0)?,
            triangularity: small("triangularity", &mut self.triangularity, 0.84)?,
            triangularity_shear: small("triangularity_shear", &mut self.triangularity_shear, 10.0)?,
            shift: small("shift", &mut self.shift, 1.0)?,
        })
    }
}
