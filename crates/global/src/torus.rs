//! A tokamak in Boozer's coordinates (r, χ, φ), in which field lines are straight:
//!
//! ```text
//! B = I ∇φ + K ∇χ,      Jacobian = (qI + K) ψ′/B²,      qψ′ = rs
//! ```
//!
//! Concentric circles have s = 1/√(1 − ε²), |B| = s² √(1 + ε²s²/q²) (1 − ε cos χ) and K = R₀ε²s²/q
//! (Lapillonne et al., Phys. Plasmas 16, 032308 (2009)). With a constant I they would hold a pressure
//! gradient, so I leaves R₀ by a per cent or two to make qI′ + K′ = 0. The curvature and ∇B drifts are then
//! equal, as in the flux tube. The s-α models have s = 1, I = R₀ and K = 0, and so has a
//! screw pinch, whose B is 1. Any other equilibrium is a [`Shape`], which for a tokamak is also [tabulated](Boozer) in χ.

use crate::boozer::Boozer;
use numerics::polynomial::{evaluate, interpolate};
use numerics::quadrature::gauss_legendre;
use plasma::radial::{Annulus, Surfaces};
use plasma::shape::{self, Shape};
use std::f64::consts::TAU;
use std::sync::Arc;

/// The radial functions differ little from constants, and these many terms fit them to about 10⁻⁷.
/// The motion is Hamiltonian for the fits themselves.
pub const TERMS: usize = 9;
/// Enough for the mean or a low harmonic of a smooth function of χ.
const ANGLES: u32 = 32;

#[derive(Clone, Debug)]
pub struct Torus {
    pub annulus: Annulus,
    /// s, the mean of |B| over χ, I and K, as polynomials in a radius that runs from −1 to 1.
    pub fits: [[f64; TERMS]; 4],
    shaped: Option<Arc<Boozer>>,
}

/// The mean of `function` times cos kχ.
pub fn harmonic(order: u32, function: impl Fn(f64) -> f64) -> f64 {
    let angles = (0..ANGLES).map(|n| TAU * f64::from(n) / f64::from(ANGLES));
    angles.map(|angle| function(angle) * (f64::from(order) * angle).cos()).sum::<f64>() / f64::from(ANGLES)
}

impl Torus {
    pub fn new(annulus: Annulus) -> Self {
        let major = annulus.major_radius;
        if annulus.surfaces != Surfaces::Concentric {
            let constant = |value: f64| std::array::from_fn(|n| if n == 0 { value } else { 0.0 });
            let shaped =
                annulus.shape.as_ref().filter(|shape| shape.axisymmetric()).map(|shape| Boozer::new(shape).into());
            return Self { annulus, fits: [1.0, 1.0, major, 0.0].map(constant), shaped };
        }
        let fit = |function: &dyn Fn(f64) -> f64| {
            interpolate(|x| function(annulus.range[0] + 0.5 * annulus.width() * (x + 1.0)))
        };
        let stretch = |r: f64| (1.0 - (r / major).powi(2)).sqrt().recip();
        let pitch = |r: f64| r / major * stretch(r) / annulus.safety_factor(r);
        let poloidal = |r: f64| major * annulus.safety_factor(r) * pitch(r).powi(2);
        // R₀ − ∫ K′/q dr, by parts.
        let toroidal = |r: f64| {
            let rest = gauss_legendre(24, annulus.radius, r).into_iter().map(|(r, weight)| {
                let [q, slope] = evaluate(&annulus.safety_factor, r);
                weight * poloidal(r) * slope / (q * q)
            });
            major * (1.0 + pitch(annulus.radius).powi(2) - pitch(r).powi(2)) - rest.sum::<f64>()
        };
        let fits = [fit(&stretch), fit(&|r| stretch(r).powi(2) * pitch(r).hypot(1.0)), fit(&toroidal), fit(&poloidal)];
        Self { annulus, fits, shaped: None }
    }

    pub fn concentric(&self) -> bool {
        self.annulus.surfaces == Surfaces::Concentric
    }

    /// The value and the radial derivative of each fit.
    fn radial(&self, which: usize, radius: f64) -> [f64; 2] {
        let scale = 2.0 / self.annulus.width();
        let [value, slope] = evaluate(&self.fits[which], (radius - self.annulus.range[0]) * scale - 1.0);
        [value, slope * scale]
    }

    pub fn safety_factor(&self, radius: f64) -> f64 {
        self.annulus.safety_factor(radius)
    }

    pub fn is_pinch(&self) -> bool {
        matches!(self.annulus.surfaces, Surfaces::Pinch(_))
    }

    /// dχ/dφ along a field line.
    pub fn transform(&self, radius: f64) -> f64 {
        if let Surfaces::Pinch(transform) = self.annulus.surfaces {
            transform
        } else {
            self.safety_factor(radius).recip()
        }
    }

    /// B dl/dφ along a field line.
    pub fn line_length(&self, radius: f64) -> f64 {
        let transform = self.transform(radius);
        if self.is_pinch() {
            self.annulus.major_radius.hypot(transform * radius)
        } else {
            self.connection(radius) * transform
        }
    }

    /// The slope of the toroidal flux over 2π.
    pub fn toroidal_flux_gradient(&self, radius: f64) -> f64 {
        radius
            * self.annulus.shape.as_ref().map_or(self.radial(0, radius)[0], |shape| shape.radial(shape::FLUX, radius))
    }

    /// dψ/dr.
    pub fn flux_gradient(&self, radius: f64) -> f64 {
        self.toroidal_flux_gradient(radius) * self.transform(radius)
    }

    /// I and dI/dr.
    pub fn toroidal_field(&self, radius: f64) -> [f64; 2] {
        self.radial(2, radius)
    }

    /// qI + K, which is B dl/dχ along a field line.
    pub fn connection(&self, radius: f64) -> f64 {
        let safety_factor = self.safety_factor(radius);
        match &self.shaped {
            Some(shaped) => safety_factor * shaped.line_length(radius),
            None => safety_factor * self.radial(2, radius)[0] + self.radial(3, radius)[0],
        }
    }

    /// G, which is 1 on the reference surface, and G′/G = (I′ + ιK′)/(I + ιK). The pressure gradient makes it rise outward.
    pub fn diamagnetism(&self, radius: f64) -> [f64; 2] {
        self.shaped.as_ref().map_or([1.0, 0.0], |shaped| {
            let [integral, slope] = shaped.pressure(radius);
            [(integral - shaped.pressure(self.annulus.radius)[0]).exp(), slope]
        })
    }

    /// The weakest and the strongest B on a surface.
    pub fn field_range(&self, radius: f64) -> [f64; 2] {
        let fields = (0..ANGLES).map(|n| self.field_strength(radius, TAU * f64::from(n) / f64::from(ANGLES)));
        fields.fold([f64::MAX, 0.0], |[low, high], field| [low.min(field), high.max(field)])
    }

    pub fn field_strength(&self, radius: f64, angle: f64) -> f64 {
        if let Some(shaped) = &self.shaped {
            return shaped.field_strength(radius, angle);
        }
        let ripple = radius / self.annulus.major_radius * angle.cos();
        match self.annulus.surfaces {
            Surfaces::Pinch(_) => 1.0,
            Surfaces::InverseField => 1.0 / (1.0 + ripple),
            _ => self.radial(1, radius)[0] * (1.0 - ripple),
        }
    }

    /// B, and dl/dχ along a field line.
    pub fn line(&self, radius: f64, angle: f64) -> [f64; 2] {
        let field = self.field_strength(radius, angle);
        [field, self.connection(radius) / field]
    }

    /// The Jacobian times B².
    pub fn measure(&self, radius: f64) -> f64 {
        self.line_length(radius) * self.toroidal_flux_gradient(radius)
    }

    /// dV/dr over 4π².
    pub fn volume_slope(&self, radius: f64) -> f64 {
        match &self.annulus.shape {
            Some(shape) => shape.volume_slope(radius),
            None => self.measure(radius) * harmonic(0, |angle| self.field_strength(radius, angle).powi(-2)),
        }
    }

    /// The volume over 4π².
    pub fn volume(&self) -> f64 {
        let [inner, outer] = self.annulus.range;
        gauss_legendre(16, inner, outer).iter().map(|&(radius, weight)| weight * self.volume_slope(radius)).sum()
    }

    /// t in ∇r·∇χ = −t sin χ.
    pub fn shear_of_angle(&self, radius: f64) -> f64 {
        if self.concentric() { self.radial(0, radius)[0].powi(2) / self.annulus.major_radius } else { 0.0 }
    }

    /// |∇r|; and the parts along the surface's normal and its binormal of ∇χ − ∇φ/q, which a field-aligned wave sees as ∇χ.
    pub fn metric(&self, radius: f64, angle: f64) -> [f64; 3] {
        let circle = [1.0, -self.shear_of_angle(radius) * angle.sin()];
        let [stretch, tilt] = self.shaped.as_ref().map_or(circle, |shaped| shaped.normal(radius, angle));
        let field = if self.concentric() || self.shaped.is_some() { self.field_strength(radius, angle) } else { 1.0 };
        [stretch, tilt, field / (self.toroidal_flux_gradient(radius) * stretch)]
    }

    /// |∇χ − ∇φ/q|².
    pub fn angle_metric(&self, radius: f64, angle: f64) -> f64 {
        let [_, tilt, span] = self.metric(radius, angle);
        tilt * tilt + span * span
    }

    /// Its field periods, unless it is axisymmetric.
    pub fn periods(&self) -> Option<u32> {
        self.annulus.shape.as_ref().filter(|shape| !shape.axisymmetric()).map(|shape| shape.table.periods)
    }

    /// The same field as a table. That of an s-α model has the gyro-rings of a true field, which the model lacks.
    pub fn shape(&self) -> Arc<Shape> {
        let major = self.annulus.major_radius;
        let point = |radius: f64, angle: f64| {
            let (field, transform) = (self.field_strength(radius, angle), self.transform(radius));
            let [around, along] = if self.is_pinch() {
                // The drift-kinetic model of a pinch has no curvature drift, so b has no curl.
                [0.0, major]
            } else {
                [3, 2].map(|which| self.radial(which, radius)[0] / field)
            };
            let (stretch, (sin, cos)) = (field.sqrt().recip(), self.straight_angle(-radius, angle).sin_cos());
            let (tilt, flux) =
                (-radius * self.shear_of_angle(radius) * angle.sin() * stretch, self.radial(0, radius)[0]);
            [field, 0.0, around, along, stretch, tilt, transform, flux, major + radius * cos, radius * sin]
        };
        self.annulus.shape.clone().unwrap_or_else(|| Shape::of_formula(self.annulus.range, point).into())
    }

    /// χ at the geometric angle θ, and with a negative radius θ at χ.
    pub fn straight_angle(&self, radius: f64, geometric: f64) -> f64 {
        let ripple = if self.concentric() { radius / self.annulus.major_radius } else { 0.0 };
        let (sin, cos) = (0.5 * geometric).sin_cos();
        2.0 * ((1.0 - ripple).sqrt() * sin).atan2((1.0 + ripple).sqrt() * cos)
    }
}
