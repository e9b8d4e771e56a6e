//! Model field lines given by formulas: the sheared slab and s-α.

use crate::{FieldLine, Frame, Metric, Torus};
use std::f64::consts::TAU;

/// The numbers that every local model has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Surface {
    pub major_radius: f64,
    pub radius: f64,
    pub safety_factor: f64,
    pub shear: f64,
}

/// A straight, uniform field with period 2π qR₀ and shear length qR₀/ŝ.
pub(crate) struct Slab(pub Surface);

impl FieldLine for Slab {
    fn metric(&self, theta: f64) -> Metric {
        let tilt = self.0.shear * theta;
        Metric {
            field_strength: 1.0,
            parallel_gradient: 1.0 / (self.0.safety_factor * self.0.major_radius),
            perpendicular: [1.0, tilt, 1.0 + tilt * tilt],
            gradient_drift: [0.0; 2],
            curvature_drift: [0.0; 2],
            rotating: Default::default(),
        }
    }

    /// Its flow is along the field, and is ΩR₀.
    fn torus(&self, _: f64) -> Option<Torus> {
        Some(Torus { major: self.0.major_radius, slope: 0.0, shift: 0.0, normal: 0.0, tangent: 0.0, toroidal: 1.0 })
    }

    fn frame(&self, theta: f64) -> Frame {
        let position = [0.0, 0.0, self.0.safety_factor * self.0.major_radius * theta];
        Frame { position, normal: [1.0, 0.0, 0.0], binormal: [0.0, -1.0, 0.0] }
    }

    fn twist(&self) -> f64 {
        TAU * self.0.shear
    }

    fn flux_gradient(&self) -> f64 {
        self.0.radius / self.0.safety_factor
    }

    fn safety_factor(&self) -> f64 {
        self.0.safety_factor
    }

    fn major_radius(&self) -> f64 {
        self.0.major_radius
    }
}

/// The large-aspect-ratio model of Connor, Hastie & Taylor, Phys. Rev. Lett. 40, 396 (1978):
///
/// ```text
/// Λ = ŝθ − α sin θ,   k⊥² = (kx + Λ ky)² + ky²,   drift ∝ (ky cos θ + (kx + Λ ky) sin θ)/R₀
/// ```
///
/// The ∇B and curvature drifts are equal, and ε enters only through |B|.
pub(crate) struct SAlpha {
    pub surface: Surface,
    /// α = −q² R₀ dβ/dr.
    pub alpha: f64,
    /// B = 1 − ε cos θ rather than 1/(1 + ε cos θ).
    pub linear_field: bool,
}

impl FieldLine for SAlpha {
    fn metric(&self, theta: f64) -> Metric {
        let Surface { major_radius, radius, safety_factor, shear } = self.surface;
        let (sin, cos) = theta.sin_cos();
        let ripple = radius / major_radius * cos;
        let tilt = shear * theta - self.alpha * sin;
        let drift = [sin / major_radius, (cos + tilt * sin) / major_radius];
        Metric {
            field_strength: if self.linear_field { 1.0 - ripple } else { 1.0 / (1.0 + ripple) },
            parallel_gradient: 1.0 / (safety_factor * major_radius),
            perpendicular: [1.0, tilt, 1.0 + tilt * tilt],
            gradient_drift: drift,
            curvature_drift: drift,
            rotating: Default::default(),
        }
    }

    fn torus(&self, theta: f64) -> Option<Torus> {
        let (Surface { major_radius, radius, .. }, (sin, cos)) = (self.surface, theta.sin_cos());
        let (major, slope) = (major_radius + radius * cos, -radius * sin);
        Some(Torus { major, slope, shift: cos, normal: cos, tangent: -sin, toroidal: 1.0 })
    }

    fn beta_gradient(&self) -> f64 {
        -self.alpha / (self.surface.safety_factor.powi(2) * self.surface.major_radius)
    }

    fn with_beta_gradient(&self, gradient: f64) -> Option<Box<dyn FieldLine>> {
        Some(Box::new(Self {
            alpha: -self.surface.safety_factor.powi(2) * self.surface.major_radius * gradient,
            ..*self
        }))
    }

    fn frame(&self, theta: f64) -> Frame {
        let (Surface { major_radius, radius, safety_factor, .. }, (sin, cos)) = (self.surface, theta.sin_cos());
        let position = [major_radius + radius * cos, safety_factor * theta, radius * sin];
        Frame::toroidal(position, [-sin, cos], [radius, safety_factor * position[0]])
    }

    fn twist(&self) -> f64 {
        TAU * self.surface.shear
    }

    fn flux_gradient(&self) -> f64 {
        self.surface.radius / self.surface.safety_factor
    }

    fn safety_factor(&self) -> f64 {
        self.surface.safety_factor
    }

    fn major_radius(&self) -> f64 {
        self.surface.major_radius
    }
}
