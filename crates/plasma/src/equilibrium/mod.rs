//! An equilibrium from a file, in SI units: its surfaces, their field lines, and where each point lies.
//!
//! The directions of the field and of the current are dropped, since reversing either is a symmetry
//! of the gyrokinetic equation.

mod contour;
mod outline;
mod soundness;
mod stellarator;
mod stellarator_checks;
mod stellarator_line;
mod tokamak;

pub(crate) use contour::Contour;
pub use outline::Outline;
pub use soundness::{Check, REMEDY, judge};

use crate::FieldLine;
use formats::{FormatError, Kind};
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
    /// r, as docs/case-file.md defines it.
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

    /// How well the file agrees with itself on one of its surfaces, for [`judge`].
    fn checks(&self, facts: &Facts) -> Result<Vec<Check>, String>;

    /// The warnings about one of its surfaces, or why the file cannot support it.
    fn doubts(&self, facts: &Facts) -> Result<Vec<String>, String> {
        judge(&self.checks(facts)?, facts.flux)
    }
}

/// Reads either kind.
pub fn parse(bytes: &[u8]) -> Result<Box<dyn Equilibrium>, FormatError> {
    match Kind::of(bytes) {
        Some(Kind::Vmec) => Ok(Box::new(stellarator::Stellarator::new(formats::vmec::parse(bytes)?)?)),
        Some(kind @ (Kind::Pfile | Kind::Gacode)) => {
            Err(FormatError::whole(format!("this {} holds profiles, not an equilibrium", kind.name())))
        }
        Some(Kind::Lxcat) => Err(FormatError::whole("this LXCat file holds cross sections, not an equilibrium")),
        _ => Ok(Box::new(tokamak::Tokamak::new(formats::geqdsk::parse(&formats::text(bytes))?)?)),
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
