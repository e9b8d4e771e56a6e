//! A field line of a VMEC surface. With θ the straight angle from the middle of the tube, at (θ₀, φ₀):
//!
//! ```text
//! x = a√s,      y = x [θ − ι(s) (φ − φ₀)],      κ = ∇⊥ ln B + μ₀∇p/B²
//! ```
//!
//! If a vector across the field is K_x∇x + K_y∇y, its drift (b × K)/B has the components (K_y, −K_x).

use super::LineChoice;
use super::harmonics::Shape;
use crate::{Boozer, FieldLine, Frame, Metric};
use std::f64::consts::TAU;
use std::sync::Arc;

/// Along R, φ and Z.
type Vector = [f64; 3];

fn dot(a: Vector, b: Vector) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn cross(a: Vector, b: Vector) -> Vector {
    [0, 1, 2].map(|n| a[(n + 1) % 3] * b[(n + 2) % 3] - a[(n + 2) % 3] * b[(n + 1) % 3])
}

fn combine<const N: usize>(weights: [f64; N], vectors: [Vector; N]) -> Vector {
    [0, 1, 2].map(|n| weights.iter().zip(vectors).map(|(weight, vector)| weight * vector[n]).sum())
}

fn unit(vector: Vector) -> Vector {
    combine([1.0 / dot(vector, vector).sqrt()], [vector])
}

pub(super) struct Line {
    shape: Arc<Shape>,
    /// θ₀ and φ₀.
    centre: [f64; 2],
}

/// In units of a and B_ref.
struct Point {
    /// R, φ and Z.
    position: Vector,
    field: f64,
    x: Vector,
    y: Vector,
    theta: Vector,
    log_field: Vector,
}

impl Line {
    pub fn new(shape: Arc<Shape>, choice: LineChoice) -> Result<Self, String> {
        let transform = shape.facts.rotational_transform;
        if !(1e-3..1e3).contains(&transform.abs()) {
            return Err(format!("ι is {transform:.1e} there, so a field line does not go around poloidally"));
        }
        let phi = choice.centre.unwrap_or(-choice.label / transform);
        let line = Self { shape, centre: [choice.label + transform * phi, phi] };
        // |∇x × ∇y| is |B| wherever the surfaces are nested and the file's arrays belong together.
        let sound = (-32..=32).map(|n| line.point(TAU * f64::from(n) / 61.0)).all(|point| {
            let field = cross(point.x, point.y);
            (dot(field, field).sqrt() / point.field - 1.0).abs() < 0.2
        });
        sound
            .then_some(line)
            .ok_or("its shape and its |B| disagree there; VMEC may be too coarse or not converged".into())
    }

    fn point(&self, theta: f64) -> Point {
        let (shape, facts) = (&*self.shape, &self.shape.facts);
        let (transform, rho) = (facts.rotational_transform, facts.rho_toroidal[0]);
        let phi = self.centre[1] + theta / transform;
        let own = shape.own_angle(self.centre[0] + theta, phi);
        let [major, height] =
            [&shape.major, &shape.height].map(|part| part.at(own, phi).map(|v| v / shape.minor_radius));
        let (lambda, field) = (shape.lambda.at(own, phi), shape.field.at(own, phi));
        let tangents = [[major[1], 0.0, height[1]], [major[2], 0.0, height[2]], [major[3], major[0], height[3]]];
        let volume = dot(tangents[0], cross(tangents[1], tangents[2]));
        // ∇ρ, and the gradients of VMEC's two angles.
        let duals = [0, 1, 2].map(|n| combine([1.0 / volume], [cross(tangents[(n + 1) % 3], tangents[(n + 2) % 3])]));
        let straight = combine([lambda[1], 1.0 + lambda[2], lambda[3]], duals);
        Point {
            position: [major[0], phi, height[0]],
            field: field[0] / facts.reference_field,
            x: duals[0],
            y: combine([rho, -rho * transform, facts.safety_factor[1] * theta], [straight, duals[2], duals[0]]),
            theta: straight,
            log_field: combine([1, 2, 3].map(|n| field[n] / field[0]), duals),
        }
    }
}

impl FieldLine for Line {
    fn metric(&self, theta: f64) -> Metric {
        let Point { field, x, y, theta, log_field, .. } = self.point(theta);
        let [xx, xy, yy] = [dot(x, x), dot(x, y), dot(y, y)];
        let [by_x, by_y] = [x, y].map(|gradient| dot(log_field, gradient) / (xx * yy - xy * xy));
        let gradient_drift = [xx * by_y - xy * by_x, xy * by_y - yy * by_x];
        let pressure = 0.5 * self.shape.facts.beta_gradient(self.shape.minor_radius) / field.powi(2);
        Metric {
            field_strength: field,
            parallel_gradient: dot(unit(cross(x, y)), theta).abs(),
            perpendicular: [xx, xy, yy],
            gradient_drift,
            curvature_drift: [gradient_drift[0], gradient_drift[1] - pressure],
            rotating: Default::default(),
        }
    }

    fn frame(&self, theta: f64) -> Frame {
        let Point { position, x, y, .. } = self.point(theta);
        Frame::cylindrical(position, unit(x), unit(cross(cross(x, y), x)))
    }

    fn twist(&self) -> f64 {
        TAU * self.shape.facts.safety_factor[1]
    }

    fn flux_gradient(&self) -> f64 {
        self.shape.facts.rho_toroidal[0] / self.shape.facts.safety_factor[0]
    }

    fn safety_factor(&self) -> f64 {
        self.shape.facts.safety_factor[0]
    }

    fn major_radius(&self) -> f64 {
        self.shape.facts.major_radius / self.shape.minor_radius
    }

    fn boozer(&self) -> Option<Boozer> {
        Some(super::stellarator_boozer::transform(&self.shape))
    }

    fn field_periods(&self) -> Option<f64> {
        (!self.shape.axisymmetric).then(|| self.shape.field_periods as f64 * self.shape.facts.safety_factor[0])
    }
}
