//! What the `[geometry]` table means to a global run.

use super::{FieldStrength, GeometryKind, GeometryTable};
use crate::Machine;
use crate::analytic::Surface;
use crate::miller_family::Family;
use crate::radial::{Annulus, Surfaces};
use crate::shape::{RotatingEllipse, Shape};
use case::{OneOrMany, Refusal, forbid, require, rounded, within};

const RANGE: &str = "geometry.radial_range";
const SAFETY_FACTOR: &str = "geometry.safety_factor";

fn shaped(annulus: Annulus, shape: Result<Shape, String>) -> Result<Annulus, Refusal> {
    let shape = shape.map_err(|cause| Refusal::new(RANGE, cause, format!("lower the outer end of `{RANGE}`")))?;
    Ok(Annulus { surfaces: Surfaces::Shaped, shape: Some(shape.into()), ..annulus })
}

fn check_safety_factor(annulus: Annulus, key: &str) -> Result<Annulus, Refusal> {
    let mut radii = (0..=256).map(|n| annulus.range[0] + annulus.width() * f64::from(n) / 256.0);
    match radii.find(|&radius| !(0.1..=100.0).contains(&annulus.safety_factor(radius))) {
        Some(radius) => {
            let cause = format!("q is {:.3} at r = {radius:.4}", annulus.safety_factor(radius));
            Err(Refusal::new(key, cause, format!("keep it from 0.1 to 100 throughout `{RANGE}`")))
        }
        None => Ok(annulus),
    }
}

impl GeometryTable {
    /// Validates the table for a global run, and fills in its defaults.
    pub fn resolve_annulus(&mut self, machine: Option<&Machine>) -> Result<Annulus, Refusal> {
        let pressure = self.beta_gradient.filter(|&slope| slope != 0.0 && self.kind != Some(GeometryKind::Miller));
        forbid("geometry.beta_gradient", &pressure, "in a global run, unless `kind` is \"miller\"")?;
        match (self.kind, machine.and_then(|machine| machine.geometry.as_ref())) {
            (Some(GeometryKind::ScrewPinch), _) => self.pinch(),
            (Some(GeometryKind::Stellarator), _) => self.rotating_ellipse(),
            (Some(kind @ (GeometryKind::Circular | GeometryKind::SAlpha)), _) => {
                self.resolve(None)?;
                self.circles(kind)
            }
            (Some(GeometryKind::Miller), _) => self.miller_family(),
            (Some(kind), Some(file)) => {
                self.forbid_foreign_keys(kind)?;
                let (facts, length) = (file.surface.facts(), file.minor_radius());
                let (radius, major_radius) = (facts.radius / length, facts.major_radius / length);
                let range = self.range(radius, f64::INFINITY, Some(1.0))?;
                let annulus = Annulus {
                    surfaces: Surfaces::Shaped,
                    major_radius,
                    radius,
                    range,
                    safety_factor: Vec::new(),
                    shape: None,
                };
                check_safety_factor(
                    shaped(annulus, Shape::of_file(&*file.equilibrium, facts.reference_field, range))?,
                    RANGE,
                )
            }
            _ => Err(Refusal::new(
                "geometry.kind",
                "a global run needs a whole equilibrium, not one surface",
                "set `geometry.kind` to \"circular\", \"s-alpha\", \"miller\", \"screw-pinch\", \"stellarator\", \"geqdsk\" or \"vmec\"",
            )),
        }
    }

    fn circles(&mut self, kind: GeometryKind) -> Result<Annulus, Refusal> {
        let Surface { major_radius, radius, safety_factor, shear } = self.surface(kind)?;
        let range = self.range(radius, major_radius, self.minor_radius)?;
        let safety_factor = match (self.safety_factor.as_ref().filter(|terms| terms.0.len() > 1), self.minor_radius) {
            (Some(terms), Some(minor)) => terms.0.iter().zip(0..).map(|(term, n)| term / minor.powi(n)).collect(),
            _ => vec![safety_factor * (1.0 - shear), safety_factor * shear / radius],
        };
        let surfaces = match self.field_strength {
            None => Surfaces::Concentric,
            Some(FieldStrength::Inverse) => Surfaces::InverseField,
            Some(FieldStrength::Linear) => Surfaces::LinearField,
        };
        if safety_factor.len() > 16 {
            return Err(Refusal::new(SAFETY_FACTOR, "q has more coefficients than the limit of 16", "give fewer"));
        }
        check_safety_factor(
            Annulus { surfaces, major_radius, radius, range, safety_factor, shape: None },
            SAFETY_FACTOR,
        )
    }

    fn miller_family(&mut self) -> Result<Annulus, Refusal> {
        self.resolve(None)?;
        let (surface, annulus) = (self.surface(GeometryKind::Miller)?, self.circles(GeometryKind::Miller)?);
        // A little beyond the range, where q may be anything.
        let safety_factor = |radius: f64| annulus.safety_factor(radius).max(0.05);
        let family = Family {
            given: &self.shape(surface)?,
            safety_factor: &safety_factor,
            beta_gradient: self.beta_gradient()?,
        };
        let shape = family.across(annulus.range);
        shaped(annulus, shape)
    }

    fn rotating_ellipse(&mut self) -> Result<Annulus, Refusal> {
        const PERIODS: &str = "geometry.field_periods";
        self.forbid_foreign_keys(GeometryKind::Stellarator)?;
        let periods = within(PERIODS, *self.field_periods.get_or_insert(5.0), 1.0..=100.0)?;
        if periods.fract() != 0.0 {
            return Err(Refusal::new(PERIODS, format!("`{PERIODS}` is {periods}"), "give a whole number"));
        }
        let ellipse = RotatingEllipse {
            major_radius: require("geometry.major_radius", self.major_radius, "R₀ of the axis")?,
            elongation: within("geometry.elongation", *self.elongation.get_or_insert(2.0), 1.01..=4.0)?,
            periods: periods as u32,
        };
        if self.safety_factor.get_or_insert(OneOrMany(vec![ellipse.transform().recip()])).0.len() == 1 {
            self.magnetic_shear.get_or_insert(0.0);
        }
        let annulus = self.circles(GeometryKind::Stellarator)?;
        self.range(annulus.radius, ellipse.major_radius / ellipse.elongation.sqrt(), None)?;
        let transform = |radius: f64| annulus.safety_factor(radius.clamp(annulus.range[0], annulus.range[1])).recip();
        let shape = Shape::of_ellipse(ellipse, transform, annulus.range);
        shaped(annulus, shape)
    }

    fn range(&mut self, radius: f64, major_radius: f64, minor_radius: Option<f64>) -> Result<[f64; 2], Refusal> {
        let usual = minor_radius.map(|minor| [0.1, 0.9].map(|part| rounded(part * minor)));
        let range = require(RANGE, self.radial_range.or(usual), "the inner and outer r, or give `minor_radius`")?;
        self.radial_range = Some(range);
        if !(0.0 <= range[0] && range[0] < radius && radius < range[1] && range[1] <= (0.7 * major_radius).min(1e9)) {
            let remedy = "give an inner r from 0 and below `radius`, and an outer one above that and up to 0.7 R₀";
            return Err(Refusal::new(RANGE, format!("`{RANGE}` is {range:?}, with `radius` = {radius}"), remedy));
        }
        Ok(range)
    }

    fn pinch(&mut self) -> Result<Annulus, Refusal> {
        const REASON: &str = "in a screw pinch, which has `rotational_transform`";
        self.forbid_foreign_keys(GeometryKind::ScrewPinch)?;
        forbid("geometry.safety_factor", &self.safety_factor, REASON)?;
        forbid("geometry.magnetic_shear", &self.magnetic_shear, REASON)?;
        let major_radius = require("geometry.major_radius", self.major_radius, "the length over 2π")?;
        within("geometry.major_radius", major_radius, 1e-6..=1e9)?;
        let radius = require("geometry.radius", self.radius, "r of the reference surface")?;
        let transform =
            within("geometry.rotational_transform", *self.rotational_transform.get_or_insert(0.0), -100.0..=100.0)?;
        let range = self.range(radius, major_radius, self.minor_radius)?;
        Ok(Annulus {
            surfaces: Surfaces::Pinch(transform),
            major_radius,
            radius,
            range,
            safety_factor: Vec::new(),
            shape: None,
        })
    }
}
