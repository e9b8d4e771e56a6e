//! What every kind of equilibrium file gives.

use super::{Check, Outline, judge};
use crate::FieldLine;
use formats::Kind;
use indexmap::IndexMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub const MU_0: f64 = 1.256_637_06e-6;
/// The normalised flux of the surfaces that can be asked for.
pub const FLUX_RANGE: RangeInclusive<f64> = 0.001..=0.995;

/// What holds for the whole equilibrium.
pub struct Device {
    pub kind: Kind,
    /// a, which is L_ref.
    pub minor_radius: f64,
    pub field_periods: usize,
    pub axisymmetric: bool,
    /// The sizes of the plasma current and of R B_φ at the edge, for a G-EQDSK.
    pub current_and_field: Option<[f64; 2]>,
    /// What was found in the file or inferred from it, such as its signs.
    pub properties: IndexMap<&'static str, f64>,
    /// The same in words.
    pub convention: String,
}

/// One surface's labels and averages. The `flux` of a G-EQDSK is poloidal, and that of a wout toroidal.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub flux: f64,
    /// Each with its derivative along `radius`.
    pub poloidal_flux: [f64; 2],
    pub rho_toroidal: [f64; 2],
    pub pressure: [f64; 2],
    /// r, as docs/conventions.md defines it.
    pub radius: f64,
    pub major_radius: f64,
    pub reference_field: f64,
    /// |q| and (r/q) dq/dr.
    pub safety_factor: [f64; 2],
    /// The same from a G-EQDSK's table, rather than from its flux map.
    pub tabulated: Option<[f64; 2]>,
    /// 1/q, with VMEC's sign.
    pub rotational_transform: f64,
    /// dV/dr.
    pub volume_slope: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub major: f64,
    pub height: f64,
    pub field: f64,
}

/// Which field line, and how it is to be used.
#[derive(Clone, Copy, Default)]
pub struct LineChoice {
    /// α = θ − ιφ.
    pub label: f64,
    /// φ at the middle of the tube, if that is not where θ = 0.
    pub centre: Option<f64>,
    /// dβ/dr in place of the file's, for a G-EQDSK.
    pub beta_gradient: Option<f64>,
}

pub trait FluxSurface: Send + Sync {
    fn facts(&self) -> &Facts;

    /// The point at the cylindrical angle `phi` and the angle `theta` in which field lines are then straight.
    /// With the surface's flux these are the coordinates of a global solver.
    fn place(&self, theta: f64, phi: f64) -> Place;

    /// Many of one cross-section.
    fn places(&self, thetas: &[f64], phi: f64) -> Vec<Place> {
        thetas.iter().map(|&theta| self.place(theta, phi)).collect()
    }

    /// In units of the minor radius and of [`Facts::reference_field`].
    fn field_line(&self, choice: LineChoice) -> Result<Arc<dyn FieldLine>, String>;

    /// The least and the greatest |B|.
    fn field_range(&self) -> [f64; 2];

    /// The cross-section at `phi`.
    fn outline(&self, phi: f64) -> Outline {
        Outline::of(|theta| {
            let place = self.place(theta, phi);
            [place.major, place.height]
        })
    }
}

pub trait Equilibrium: Send + Sync {
    fn device(&self) -> &Device;

    /// √(toroidal flux), normalised, which rises with `flux`.
    fn rho_toroidal(&self, flux: f64) -> f64;

    /// `flux` must lie in [`FLUX_RANGE`]. An error says why there is no such surface.
    fn surface(&self, flux: f64) -> Result<Box<dyn FluxSurface>, String>;

    /// The surface whose r is `radius`, in metres, by the secant method in √flux, which r nearly follows.
    fn surface_at(&self, radius: f64) -> Result<Box<dyn FluxSurface>, String> {
        let minor_radius = self.device().minor_radius;
        let (mut root, mut last_root, mut last_radius) = (radius / minor_radius, 0.0, 0.0);
        for _ in 0..20 {
            root = root.max(FLUX_RANGE.start().sqrt()).min(FLUX_RANGE.end().sqrt());
            let surface = self.surface(root * root)?;
            let found = surface.facts().radius;
            if (found - radius).abs() < 1e-9 * minor_radius {
                return Ok(surface);
            }
            let step = (radius - found) * (root - last_root) / (found - last_radius);
            (last_root, last_radius, root) = (root, found, root + step);
        }
        Err(format!("the equilibrium has no surface at r/a = {:.4}", radius / minor_radius))
    }

    /// How well the file agrees with itself on one of its surfaces, for [`judge`].
    fn checks(&self, facts: &Facts) -> Result<Vec<Check>, String>;

    /// The warnings about one of its surfaces, or why the file cannot support it.
    fn doubts(&self, facts: &Facts) -> Result<Vec<String>, String> {
        judge(&self.checks(facts)?, facts.flux)
    }
}

impl Facts {
    /// dβ/dr, in units of `length`.
    pub fn beta_gradient(&self, length: f64) -> f64 {
        2.0 * MU_0 * self.pressure[1] * length / self.reference_field.powi(2)
    }

    /// Every radial label, by the name that outputs give it.
    pub fn labels(&self, minor_radius: f64) -> IndexMap<String, f64> {
        let labels = [
            ("flux", self.flux),
            ("poloidal_flux", self.poloidal_flux[0]),
            ("toroidal_flux", self.rho_toroidal[0].powi(2)),
            ("rho_toroidal", self.rho_toroidal[0]),
            ("radius", self.radius),
            ("normalised_radius", self.radius / minor_radius),
        ];
        labels.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }
}
