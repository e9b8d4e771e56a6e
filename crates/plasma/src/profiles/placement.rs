//! Where a profile file's points lie along r.
//!
//! A pFile's ψ_N is the equilibrium's. An input.gacode may end short of the boundary, so it is placed by its
//! half-widths instead, or in a stellarator by its toroidal flux. Other files name their own label, which then stands for ψ_N.

use super::measured::{Fit, KILOELECTRONVOLT, Measured, locate, value_at};
use crate::equilibrium::{EquilibriumFile, Facts};
use crate::shape::Shape;
use formats::profiles::{Curve, Label, Profiles};
use numerics::splines::Spline;

/// A curve that starts within this r/a of the axis is continued through it.
const AXIS: f64 = 0.005;

pub(crate) struct Placement {
    pub file: Profiles,
    /// Without one, the file is an input.gacode.
    equilibrium: Option<EquilibriumFile>,
    /// a, in metres.
    minor_radius: f64,
    /// The reference surface's ψ_N in the file, and dψ_N/dr there in 1/m.
    pub flux: f64,
    pub flux_slope: f64,
}

/// A surface's label, and its derivative in r.
fn label_of(label: Label, facts: &Facts, minor_radius: f64) -> [f64; 2] {
    match label {
        Label::PoloidalFlux => facts.poloidal_flux,
        Label::RhoToroidal => facts.rho_toroidal,
        Label::Radius => [facts.radius / minor_radius, minor_radius.recip()],
    }
}

impl Placement {
    /// `None` if the file does not reach the reference surface.
    pub fn in_equilibrium(file: Profiles, own: &EquilibriumFile) -> Option<Self> {
        let facts = own.surface.facts();
        let [flux, flux_slope] = match &file.shot {
            None => label_of(file.label, facts, own.minor_radius()),
            Some(shot) if !own.equilibrium.device().kind.is_spatial() => locate(&shot.radius, facts.radius)?,
            Some(shot) => {
                let [flux, slope] = locate(shot.rho_toroidal.as_ref()?, facts.rho_toroidal[0])?;
                [flux, slope * facts.rho_toroidal[1]]
            }
        };
        Some(Self { file, equilibrium: Some(own.clone()), minor_radius: own.minor_radius(), flux, flux_slope })
    }

    /// An input.gacode by itself, whose last point is taken for the boundary. The reference surface has this r/a.
    pub fn alone(file: Profiles, normalised_radius: f64) -> Option<Self> {
        let radii = &file.shot.as_ref()?.radius;
        let minor_radius = *radii.values.last()?;
        let [flux, flux_slope] = locate(radii, normalised_radius * minor_radius)?;
        Some(Self { file, equilibrium: None, minor_radius, flux, flux_slope })
    }

    pub fn minor_radius(&self) -> f64 {
        self.minor_radius
    }

    /// r in metres against the file's ψ_N. It is NaN where that is not known.
    pub fn radii(&self) -> Box<dyn Fn(f64) -> f64 + '_> {
        let is_vmec = self.equilibrium.as_ref().is_some_and(|own| own.equilibrium.device().kind.is_spatial());
        if let Some(shot) = &self.file.shot {
            let (label, unit) = match &shot.rho_toroidal {
                Some(rho) if is_vmec => (rho, self.minor_radius),
                _ => (&shot.radius, 1.0),
            };
            // All the curves of an input.gacode have the same points.
            return Box::new(move |flux| unit * label.values[label.flux.partition_point(|&own| own < flux)]);
        }
        // Near the axis r is proportional to √ψ_N.
        let linear = |label: f64| if self.file.label == Label::PoloidalFlux { label.sqrt() } else { label };
        let (mut roots, mut radii) = (vec![0.0], vec![0.0]);
        for flux in Shape::fluxes() {
            let Some(Ok(surface)) = self.equilibrium.as_ref().map(|own| own.equilibrium.surface(flux)) else {
                continue;
            };
            let root = linear(label_of(self.file.label, surface.facts(), self.minor_radius)[0]);
            if root > roots[roots.len() - 1] {
                roots.push(root);
                radii.push(surface.facts().radius);
            }
        }
        // The last surface that is traced lies just inside the boundary, where a pFile has its last point.
        let (reach, spline) = (roots[roots.len() - 1] + 0.005, (roots.len() > 3).then(|| Spline::new(&roots, &radii)));
        Box::new(move |flux| {
            spline.as_ref().filter(|_| linear(flux) < reach).map_or(f64::NAN, |r| r.at(linear(flux))[0])
        })
    }

    /// What makes a curve a cubic spline against r, in units of `length`. It spans the points about the reference
    /// surface of which none is missing.
    pub fn fitter(&self, length: f64) -> impl Fn(&Curve) -> Fit + '_ {
        let radius_of = self.radii();
        move |curve| {
            let Some(curve) = curve.around(self.flux) else { return Box::new(|_| None) as Fit };
            let mut points = Vec::<(f64, f64)>::new();
            for (&flux, &value) in curve.flux.iter().zip(&curve.values) {
                let radius = radius_of(flux) / length;
                if radius >= 0.0 && points.last().is_none_or(|last| radius > last.0) {
                    points.push((radius, value));
                }
            }
            // A smooth function of position is even in r, so it has no gradient on the axis.
            let has_axis = points.first().is_some_and(|first| first.0 * length < AXIS * self.minor_radius);
            let mirrored = points.iter().rev().filter(|point| has_axis && point.0 > 0.0).map(|&(r, value)| (-r, value));
            let (radii, values): (Vec<f64>, Vec<f64>) = mirrored.chain(points.iter().copied()).unzip();
            if radii.len() < 4 {
                return Box::new(|_| None);
            }
            let (span, spline) = (radii[0] - 1e-9..=radii[radii.len() - 1] + 1e-9, Spline::new(&radii, &values));
            Box::new(move |radius| span.contains(&radius).then(|| spline.at(radius)))
        }
    }

    /// A warning if the two files differ in what they both hold.
    pub fn disagreement(&self, species: &[Measured]) -> Option<String> {
        let (own, file, flux) = (self.equilibrium.as_ref()?, &self.file, self.flux);
        let (device, facts) = (own.equilibrium.device(), own.surface.facts());
        let (shot, own) = (file.shot.as_ref(), device.current_and_field);
        let pressure: f64 = species.iter().map(|s| s.density[0] * s.temperature[0] * KILOELECTRONVOLT).sum();
        let safety_factor = shot.and_then(|shot| Some(value_at(shot.safety_factor.as_ref()?, flux)?[0]));
        let pairs = [
            ("plasma current (A)", own.map(|own| own[0]), shot.and_then(|shot| shot.current), 0.03),
            ("R B_φ (T m)", own.map(|own| own[1]), shot.and_then(|shot| shot.toroidal_field), 0.03),
            ("q", Some(facts.safety_factor[0]), safety_factor, 0.1),
            // A fit to magnetic data knows the pressure only roughly, and profiles may lack the fast ions.
            ("pressure (Pa)", Some(facts.pressure[0]).filter(|&pressure| pressure > 0.0), Some(pressure), 0.35),
        ];
        let differences = pairs.into_iter().filter_map(|(name, ours, theirs, tolerance): (_, _, _, f64)| {
            let (ours, theirs): (f64, f64) = (ours?, f64::abs(theirs?));
            (theirs > 0.0 && (theirs / ours).ln().abs() > tolerance)
                .then(|| format!("{name} {ours:.3e} against {theirs:.3e}"))
        });
        let differences = differences.collect::<Vec<_>>().join("; ");
        (!differences.is_empty())
            .then(|| format!("the equilibrium and the profiles disagree, as if from different shots: {differences}"))
    }
}
