//! Field lines on one surface of a tokamak, with no expansion in aspect ratio.
//!
//! The surface is traced in an equilibrium file, or is [`Miller`]'s, and has R B_φ = F = R₀ B_ref. Its neighbours follow from
//! force balance (Miller et al., Phys. Plasmas 5, 973 (1998)).
//!
//! With ρ the distance along the outward normal n and l the arc length, B_p = ψ′|∇r|/R, and the
//! toroidal angle that a line gains is ν = ∫ F dl/(R² B_p). Then y = ψ′(ν − φ), and the local shear
//! follows from differentiating ν across the surface (Mercier and Luc):
//!
//! ```text
//! ∂ν/∂ψ = ∫ dl F/(R² B_p) [ F_ψ/F + (K − 2 n_R/R − ∂_ρ ln B_p)/(R B_p) ]
//! ∂_ρ ln B_p = −K − (μ₀ R² p_ψ + F F_ψ)/(R B_p)        (Grad–Shafranov; K is the curvature)
//! ```
//!
//! F_ψ is whatever gives the global shear. Concentric circles are not in force balance: they have
//! F_ψ = 0 and take ∂_ρ B_p from ψ′ = r/(q√(1 − ε²)) (Lapillonne et al., Phys. Plasmas 16, 032308 (2009)).

use crate::analytic::Surface;
use crate::equilibrium::{Contour, Curve};
use crate::miller::Miller;
use crate::{FieldLine, Frame, Metric, Torus};
use numerics::quadrature::gauss_legendre;
use std::f64::consts::TAU;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) enum Section {
    Miller(Miller),
    Traced(Arc<Contour>),
}

/// The surface's differential geometry at one θ.
struct Point {
    major: f64,
    /// ∂R/∂θ.
    major_slope: f64,
    /// dl/dθ.
    arc: f64,
    /// |∇r|; it is negative where neighbouring surfaces cross.
    gradient: f64,
    normal_major: f64,
    curvature: f64,
}

#[derive(Clone)]
pub(crate) struct Axisymmetric {
    surface: Surface,
    section: Section,
    beta_gradient: f64,
    concentric: bool,
    flux_gradient: f64,
    /// F dF/dψ.
    current: f64,
    rule: Vec<(f64, f64)>,
}

impl Axisymmetric {
    pub fn concentric(surface: Surface) -> Self {
        let mut line = Self {
            surface,
            section: Section::Miller(Miller::circle(surface.major_radius, surface.radius)),
            beta_gradient: 0.0,
            concentric: true,
            flux_gradient: 1.0,
            current: 0.0,
            rule: gauss_legendre(128, 0.0, 1.0),
        };
        line.normalise_flux();
        line
    }

    /// A surface in force balance; `None` if neighbouring surfaces cross.
    pub fn balanced(surface: Surface, section: Section, beta_gradient: f64) -> Option<Self> {
        let mut line = Self { section, beta_gradient, concentric: false, ..Self::concentric(surface) };
        let nested = |n: u32| (1e-6..1e3).contains(&line.point(TAU * f64::from(n) / 1024.0).gradient);
        if !(0..1024).all(nested) {
            return None;
        }
        line.normalise_flux();
        // The shear is linear in F F_ψ, so two trials fix it.
        let trial = |current: f64| Self { current, ..line.clone() }.pitch_gradient(TAU);
        let (without, with) = (trial(0.0), trial(1.0));
        line.current = (line.twist() / line.flux_gradient.powi(2) - without) / (with - without);
        Some(line)
    }

    fn normalise_flux(&mut self) {
        self.flux_gradient *= self.integrate(TAU, |point| self.pitch(point)) / (TAU * self.surface.safety_factor);
    }

    fn curve(&self, theta: f64) -> Curve {
        match &self.section {
            Section::Miller(shape) => shape.curve(theta),
            Section::Traced(contour) => contour.curve(theta),
        }
    }

    fn point(&self, theta: f64) -> Point {
        let Curve { position, along, bend, outward } = self.curve(theta);
        let arc = along[0].hypot(along[1]);
        Point {
            major: position[0],
            major_slope: along[0],
            arc,
            gradient: arc / (outward[0] * along[1] - along[0] * outward[1]),
            normal_major: along[1] / arc,
            curvature: (along[0] * bend[1] - along[1] * bend[0]) / arc.powi(3),
        }
    }

    fn integrate(&self, to: f64, integrand: impl Fn(&Point) -> f64) -> f64 {
        to * self.rule.iter().map(|(node, weight)| weight * integrand(&self.point(node * to))).sum::<f64>()
    }

    fn poloidal_field(&self, point: &Point) -> f64 {
        self.flux_gradient * point.gradient / point.major
    }

    fn field_strength(&self, point: &Point) -> f64 {
        (self.surface.major_radius / point.major).hypot(self.poloidal_field(point))
    }

    /// dν/dθ.
    fn pitch(&self, point: &Point) -> f64 {
        self.surface.major_radius * point.arc / (point.major.powi(2) * self.poloidal_field(point))
    }

    /// ∂_ρ ln B_p.
    fn poloidal_field_slope(&self, point: &Point) -> f64 {
        let Surface { major_radius, radius, shear, .. } = self.surface;
        if self.concentric {
            return (1.0 - shear) / radius + radius / (major_radius.powi(2) - radius.powi(2))
                - point.normal_major / point.major;
        }
        let pressure = 0.5 * self.beta_gradient / self.flux_gradient;
        -point.curvature - (point.major.powi(2) * pressure + self.current) / (self.flux_gradient * point.gradient)
    }

    /// ∂ν/∂ψ at `theta`, which is within one turn.
    fn pitch_gradient(&self, theta: f64) -> f64 {
        self.integrate(theta, |point| {
            let across = point.curvature - 2.0 * point.normal_major / point.major - self.poloidal_field_slope(point);
            self.pitch(point)
                * (self.current / self.surface.major_radius.powi(2) + across / (self.flux_gradient * point.gradient))
        })
    }
}

impl FieldLine for Axisymmetric {
    fn metric(&self, theta: f64) -> Metric {
        let turns = (theta / TAU).round();
        let theta = theta - TAU * turns;
        let point = self.point(theta);
        let (poloidal, field) = (self.poloidal_field(&point), self.field_strength(&point));
        let toroidal = self.surface.major_radius / point.major;

        // ∇y along the normal and along the binormal.
        let tilt = point.gradient * (self.flux_gradient.powi(2) * self.pitch_gradient(theta) + turns * self.twist());
        let binormal = field / point.gradient;

        // ∇ ln B along the same two directions.
        let normal_slope = (self.current * poloidal / point.major
            - toroidal.powi(2) * point.normal_major / point.major
            + poloidal.powi(2) * self.poloidal_field_slope(&point))
            / field.powi(2);
        let step = 1e-5;
        let gradient_slope =
            (self.point(theta + step).gradient / self.point(theta - step).gradient).ln() / (2.0 * step);
        let theta_slope = (poloidal / field).powi(2) * gradient_slope - point.major_slope / point.major;
        let binormal_slope = toroidal / field * theta_slope / point.arc;

        let drift = |normal_slope: f64| {
            [point.gradient * binormal_slope / field, (tilt * binormal_slope - binormal * normal_slope) / field]
        };
        Metric {
            field_strength: field,
            parallel_gradient: poloidal / (field * point.arc),
            perpendicular: [point.gradient.powi(2), point.gradient * tilt, tilt * tilt + binormal * binormal],
            gradient_drift: drift(normal_slope),
            curvature_drift: drift(normal_slope + 0.5 * self.beta_gradient * point.gradient / field.powi(2)),
            rotating: Default::default(),
        }
    }

    fn torus(&self, theta: f64) -> Option<Torus> {
        let point @ Point { major, major_slope: slope, arc, normal_major: normal, .. } = &self.point(theta);
        let toroidal = self.surface.major_radius / major / self.field_strength(point);
        let shift = self.curve(theta).outward[0];
        Some(Torus { major: *major, slope: *slope, shift, normal: *normal, tangent: slope / arc, toroidal })
    }

    fn beta_gradient(&self) -> f64 {
        self.beta_gradient
    }

    fn with_beta_gradient(&self, gradient: f64) -> Option<Box<dyn FieldLine>> {
        Some(Box::new(Self::balanced(self.surface, self.section.clone(), gradient).filter(|_| !self.concentric)?))
    }

    fn frame(&self, theta: f64) -> Frame {
        let (turns, Curve { position, along, .. }, point) =
            ((theta / TAU).round(), self.curve(theta), self.point(theta));
        let phi =
            TAU * turns * self.surface.safety_factor + self.integrate(theta - TAU * turns, |point| self.pitch(point));
        let field = [self.poloidal_field(&point), self.surface.major_radius / point.major];
        Frame::toroidal([position[0], phi, position[1]], along.map(|part| part / point.arc), field)
    }

    fn twist(&self) -> f64 {
        let Surface { radius, safety_factor, shear, .. } = self.surface;
        TAU * shear * safety_factor * self.flux_gradient / radius
    }

    fn flux_gradient(&self) -> f64 {
        self.flux_gradient
    }

    fn safety_factor(&self) -> f64 {
        self.surface.safety_factor
    }

    fn major_radius(&self) -> f64 {
        self.surface.major_radius
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analytic::SAlpha;

    const SURFACE: Surface = Surface { major_radius: 3.0, radius: 0.6, safety_factor: 2.0, shear: 1.0 };

    #[test]
    fn the_shaped_flux_gradient_is_cgyros() {
        // B_unit/B₀ = (q/r) dψ/dr, printed by CGYRO (gacode fe9f875) for these two shapes.
        for (sign, expected) in [(1.0, 1.791840), (-1.0, 1.689950)] {
            let skew = f64::asin(0.3 * sign);
            let shape = Miller {
                shift: [-0.15, 0.0],
                elongation: [1.6, 1.6 * 0.15],
                sines: vec![[0.0; 2], [skew, 0.3 * sign / skew.cos()]],
                ..Miller::circle(3.0, 0.6)
            };
            let unit_field =
                Axisymmetric::balanced(SURFACE, Section::Miller(shape), -0.04).unwrap().flux_gradient() * 2.0 / 0.6;
            assert!((unit_field - expected).abs() < 2e-5, "{unit_field}");
        }
    }

    #[test]
    fn concentric_circles_have_the_shear_that_was_asked_for() {
        let line = Axisymmetric::concentric(SURFACE);
        assert!((line.flux_gradient() - 0.3 / 0.96_f64.sqrt()).abs() < 1e-12);
        assert!((line.pitch_gradient(TAU) * line.flux_gradient.powi(2) / line.twist() - 1.0).abs() < 1e-12);
    }

    #[test]
    fn a_thin_miller_circle_is_the_s_alpha_model() {
        let surface = Surface { major_radius: 1.0, radius: 1e-4, safety_factor: 1.4, shear: -0.6 };
        let miller = Axisymmetric::balanced(surface, Section::Miller(Miller::circle(1.0, 1e-4)), -0.25).unwrap();
        let model = SAlpha { surface, alpha: 0.25 * 1.4 * 1.4, linear_field: false };
        for theta in [-7.0, -1.0, 0.0, 2.0, 4.0] {
            let (a, b) = (miller.metric(theta), model.metric(theta));
            let parts = |m: Metric| [&m.perpendicular[..], &m.curvature_drift, &[m.parallel_gradient]].concat();
            for (a, b) in parts(a).iter().zip(parts(b)) {
                // The models differ at order ε, times a tilt² of up to 20.
                assert!((a - b).abs() < 1e-2, "θ = {theta}: {a} against {b}");
            }
        }
    }
}
