//! The surfaces of an input.gacode. Each is a [`Miller`] shape, whose coefficients are splines in r.

use super::contour::{Periodic, RAYS};
use super::{Check, Device, Equilibrium, Facts, FluxSurface, LineChoice, Place};
use crate::FieldLine;
use crate::analytic::Surface;
use crate::axisymmetric::{Axisymmetric, Section};
use crate::miller::Miller;
use formats::gacode::Surfaces;
use formats::{FormatError, Kind};
use numerics::splines::{Spline, peak, root};
use std::f64::consts::TAU;
use std::sync::Arc;

/// Against r/a.
pub struct Nested {
    device: Device,
    /// ψ_N, and |ψ| at the last row.
    flux: Spline,
    span: f64,
    rho_toroidal: Spline,
    safety_factor: Spline,
    pressure: Spline,
    toroidal_field: Option<Spline>,
    /// In a.
    centre: [Spline; 2],
    elongation: Spline,
    harmonics: [Vec<Spline>; 2],
}

struct Shaped {
    facts: Facts,
    /// In a.
    shape: Miller,
    minor_radius: f64,
    /// dν/dθ, up to a factor, and dψ/dr in B_ref a.
    pitch: Periodic,
    flux_gradient: f64,
}

impl Nested {
    pub fn new(file: Surfaces) -> Result<Self, FormatError> {
        let last = file.radius.len() - 1;
        let (minor_radius, span) = (file.radius[last], file.poloidal_flux[last] - file.poloidal_flux[0]);
        if !(1e-6..1e6).contains(&minor_radius) || !(0.0..0.1 * minor_radius).contains(&file.radius[0]) {
            return Err(FormatError::whole("its `rmin` must run from the axis to the boundary"));
        }
        let radii: Vec<f64> = file.radius.iter().map(|radius| radius / minor_radius).collect();
        let spline = |values: &[f64], value: &dyn Fn(f64) -> f64| {
            Spline::new(&radii, &Vec::from_iter(values.iter().map(|&own| value(own))))
        };
        let plain = |values: &Vec<f64>| spline(values, &|own| own);
        // Outputs count anticlockwise as positive, as a G-EQDSK does.
        let field = -file.toroidal_flux.signum();
        let current = field * file.safety_factor[last / 2].signum();
        let word = |sign: f64| if sign > 0.0 { "anticlockwise" } else { "clockwise" };
        let properties = [("surfaces", radii.len() as f64), ("current_sign", current), ("toroidal_field_sign", field)];
        Ok(Self {
            device: Device {
                kind: Kind::Gacode,
                minor_radius,
                field_periods: 1,
                axisymmetric: true,
                current_and_field: None,
                properties: properties.into(),
                convention: format!(
                    "the current is {} from above, and the toroidal field {}",
                    word(current),
                    word(field)
                ),
            },
            flux: spline(&file.poloidal_flux, &|own| (own - file.poloidal_flux[0]) / span),
            span: span.abs(),
            rho_toroidal: plain(&file.rho_toroidal),
            safety_factor: spline(&file.safety_factor, &f64::abs),
            pressure: plain(&file.pressure),
            toroidal_field: file.toroidal_field.map(|own| spline(&own, &f64::abs)),
            centre: file.centre.map(|own| spline(&own, &|own| own / minor_radius)),
            elongation: plain(&file.elongation),
            harmonics: [file.cosines, file.sines].map(|series| series.iter().map(plain).collect()),
        })
    }

    fn radius(&self, flux: f64) -> f64 {
        root(|radius| self.flux.at(radius)[0] - flux, [0.0, 1.0])
    }

    fn shaped(&self, flux: f64) -> Result<Shaped, String> {
        let (radius, length) = (self.radius(flux), self.device.minor_radius);
        let pair = |spline: &Spline| [spline.at(radius)[0], radius * spline.at(radius)[1]];
        let ([major, height], [cosines, sines]) = (
            self.centre.each_ref().map(|own| own.at(radius)),
            self.harmonics.each_ref().map(|series| series.iter().map(pair).collect()),
        );
        let (centre, shift) = ([major[0], height[0]], [major[1], height[1]]);
        let shape = Miller { centre, shift, radius, elongation: pair(&self.elongation), cosines, sines };
        // The area between neighbouring surfaces, and R.
        let rays = Vec::from_iter((0..RAYS).map(|ray| {
            let curve = shape.curve(TAU * ray as f64 / RAYS as f64);
            [curve.outward[0] * curve.along[1] - curve.outward[1] * curve.along[0], curve.position[0]]
        }));
        let [safety_factor, shear] = pair(&self.safety_factor);
        if !(rays.iter().flatten().all(|&own| own > 0.0) && safety_factor > 0.0) {
            return Err(format!("the shapes of the file cross at r/a = {radius:.3}, or its q is zero there"));
        }
        let pitch = Periodic::through(&Vec::from_iter(rays.iter().map(|[area, major]| area / major)));
        let (flux_gradient, flux_slope) = (centre[0] * pitch.mean() / safety_factor, self.flux.at(radius)[1] / length);
        let reference_field = match &self.toroidal_field {
            Some(own) => own.at(radius)[0] / (centre[0] * length),
            None => self.span * flux_slope / (flux_gradient * length),
        };
        let metres = |spline: &Spline| [spline.at(radius)[0], spline.at(radius)[1] / length];
        let facts = Facts {
            flux,
            poloidal_flux: [flux, flux_slope],
            rho_toroidal: metres(&self.rho_toroidal),
            pressure: metres(&self.pressure),
            radius: radius * length,
            major_radius: centre[0] * length,
            reference_field,
            safety_factor: [safety_factor, shear / safety_factor],
            tabulated: None,
            rotational_transform: safety_factor.recip(),
            volume_slope: (TAU * length).powi(2) * rays.iter().map(|[area, major]| area * major).sum::<f64>()
                / RAYS as f64,
        };
        Ok(Shaped { facts, shape, minor_radius: length, pitch, flux_gradient })
    }
}

impl Equilibrium for Nested {
    fn device(&self) -> &Device {
        &self.device
    }

    fn rho_toroidal(&self, flux: f64) -> f64 {
        self.rho_toroidal.at(self.radius(flux))[0]
    }

    fn surface(&self, flux: f64) -> Result<Box<dyn FluxSurface>, String> {
        Ok(Box::new(self.shaped(flux)?))
    }

    fn checks(&self, facts: &Facts) -> Result<Vec<Check>, String> {
        let own = self.shaped(facts.flux)?.flux_gradient * facts.reference_field * self.device.minor_radius;
        let discrepancy = (own / (self.span * facts.poloidal_flux[1]) - 1.0).abs();
        let finding =
            format!("its `q`, `fpol` and shape give a dψ/dr that is {:.1}% from its `polflux`", 100.0 * discrepancy);
        Ok(vec![Check { name: "flux_gradient", discrepancy, limits: [0.03, 0.3], finding }])
    }
}

impl Shaped {
    /// At the shape's own angle.
    fn at(&self, theta: f64) -> Place {
        let curve = self.shape.curve(theta);
        let area = curve.outward[0] * curve.along[1] - curve.outward[1] * curve.along[0];
        let poloidal = self.flux_gradient * curve.along[0].hypot(curve.along[1]) / area;
        let [major, height] = curve.position.map(|own| own * self.minor_radius);
        Place {
            major,
            height,
            field: self.facts.reference_field * self.shape.centre[0].hypot(poloidal) / curve.position[0],
        }
    }
}

impl FluxSurface for Shaped {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn place(&self, theta: f64, _: f64) -> Place {
        self.at(self.pitch.unwind(theta))
    }

    fn field_line(&self, choice: LineChoice) -> Result<Arc<dyn FieldLine>, String> {
        let [safety_factor, shear] = self.facts.safety_factor;
        let surface = Surface { major_radius: self.shape.centre[0], radius: self.shape.radius, safety_factor, shear };
        let beta_gradient = choice.beta_gradient.unwrap_or(self.facts.beta_gradient(self.minor_radius));
        let line = Axisymmetric::balanced(surface, Section::Miller(self.shape.clone()), beta_gradient);
        Ok(Arc::new(line.ok_or("the shapes of the file nearly cross there")?))
    }

    fn field_range(&self) -> [f64; 2] {
        [-1.0, 1.0].map(|sign| self.at(peak(|theta| sign * self.at(theta).field, [0.0, TAU], 64)).field)
    }
}
