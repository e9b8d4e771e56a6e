//! Nested Miller surfaces about a given one, for a global run.
//!
//! Each number of the shape goes on from its value and its slope as a low polynomial in x = r/r₀ that is smooth on the axis. The
//! second derivatives are then those that best balance the forces around the given surface. With the Jacobian J, and with
//! B_θ = ψ′ |∂x/∂θ|²/J and B_r = ψ′ (∂x/∂r)·(∂x/∂θ)/J, that balance is Grad and Shafranov's:
//!
//! ```text
//! ψ′ (∂B_θ/∂r − ∂B_r/∂θ) + J (I I′/R² + β′/2) = 0,      qψ′ = I ⟨J/R²⟩
//! ```
//!
//! On every other surface I(r) makes it hold on average, for a β′ that is proportional to r.

use crate::miller::Miller;
use crate::shape::{SURFACES, Shape, Surface, counts};
use numerics::elimination;
use numerics::splines::even_steps;
use numerics::statistics::mean;
use std::f64::consts::TAU;

const ANGLES: usize = 128;
/// R₀, Z₀, κ, c₀, c₁, s₁ and s₂, whose second derivatives are fitted.
const BENDS: usize = 7;

pub struct Family<'a> {
    pub given: &'a Miller,
    /// q against r, and dβ/dr on the given surface.
    pub safety_factor: &'a dyn Fn(f64) -> f64,
    pub beta_gradient: f64,
}

/// A point of a surface, with the poloidal field for ψ′ = 1.
struct Place {
    position: [f64; 2],
    jacobian: f64,
    /// B_r and B_θ.
    covariant: [f64; 2],
    poloidal_field: f64,
}

fn angles() -> impl Iterator<Item = f64> {
    (0..ANGLES).map(|n| TAU * n as f64 / ANGLES as f64)
}

fn place(shape: &Miller, theta: f64) -> Place {
    let curve = shape.curve(theta);
    let (along, outward) = (curve.along, curve.outward);
    let jacobian = curve.position[0] * (outward[0] * along[1] - outward[1] * along[0]).abs();
    Place {
        position: curve.position,
        jacobian,
        covariant: [outward, along].map(|own| (own[0] * along[0] + own[1] * along[1]) / jacobian),
        poloidal_field: along[0].hypot(along[1]) / jacobian,
    }
}

/// dφ/dθ along a field line, times ψ′/I.
fn winding(place: &Place) -> f64 {
    place.jacobian / place.position[0].powi(2)
}

fn around(shape: &Miller, value: fn(&Place) -> f64) -> Vec<f64> {
    angles().map(|theta| value(&place(shape, theta))).collect()
}

impl Family<'_> {
    fn shape(&self, radius: f64, bends: [f64; BENDS]) -> Miller {
        let (given, x) = (self.given, radius / self.given.radius);
        // A number that goes as this power of r near the axis, and r times its slope.
        let continued = |[value, slope]: [f64; 2], power: i32, bend: f64| {
            let (order, u) = (f64::from(power), x * x - 1.0);
            let (rise, flat) = (0.5 * (slope - order * value), 1.0 + u * u);
            let even = value + rise * u + bend * u * u / flat;
            [even, order * even + 2.0 * x * x * (rise + 2.0 * bend * u / (flat * flat))].map(|own| own * x.powi(power))
        };
        let harmonics = |pairs: &[[f64; 2]], bends: &[f64]| {
            let of_order = |n: usize| {
                let power = if n == 0 { 0 } else { 2 - n as i32 % 2 };
                continued(pairs.get(n).copied().unwrap_or_default(), power, bends.get(n).copied().unwrap_or(0.0))
            };
            (0..pairs.len().max(bends.len())).map(of_order).collect()
        };
        let centre = [0, 1].map(|n| continued([given.centre[n], given.radius * given.shift[n]], 0, bends[n]));
        let [stretch, shear] = continued([0.0, given.elongation[1] / given.elongation[0]], 0, bends[2]);
        Miller {
            centre: centre.map(|own| own[0]),
            shift: centre.map(|own| own[1] / radius),
            radius,
            elongation: [1.0, shear].map(|part| part * given.elongation[0] * stretch.exp()),
            cosines: harmonics(&given.cosines, &bends[3..5]),
            sines: harmonics(&given.sines, &[0.0, bends[5], bends[6]]),
        }
    }

    /// The force on the given surface at each θ, over J. The `unknowns` are the bends, and then I′/I.
    fn imbalance(&self, unknowns: [f64; BENDS + 1]) -> Vec<f64> {
        const STEP: f64 = 1e-4;
        let (radius, current) = (self.given.radius, self.given.centre[0]);
        let [(inner, before), (own, flux), (outer, after)] = [-STEP, 0.0, STEP].map(|step| {
            let shape = self.shape(radius * (1.0 + step), std::array::from_fn(|n| unknowns[n]));
            let flux = current * (1.0 + unknowns[BENDS] * radius * step) * mean(&around(&shape, winding));
            let flux = flux / (self.safety_factor)(shape.radius);
            (shape, flux)
        });
        let force = |theta: f64| {
            let radial =
                (after * place(&outer, theta).covariant[1] - before * place(&inner, theta).covariant[1]) / radius;
            let poloidal = flux * (place(&own, theta + STEP).covariant[0] - place(&own, theta - STEP).covariant[0]);
            let at = place(&own, theta);
            flux * (radial - poloidal) / (2.0 * STEP * at.jacobian)
                + (current / at.position[0]).powi(2) * unknowns[BENDS]
                + 0.5 * self.beta_gradient
        };
        angles().map(force).collect()
    }

    /// By least squares, since the force is linear in them.
    fn bends(&self) -> [f64; BENDS] {
        const SMALL: f64 = 0.01;
        let plain = self.imbalance([0.0; BENDS + 1]);
        let slopes: [Vec<f64>; BENDS + 1] = std::array::from_fn(|which| {
            let moved = self.imbalance(std::array::from_fn(|n| SMALL * f64::from(n == which)));
            moved.iter().zip(&plain).map(|(moved, plain)| (moved - plain) / SMALL).collect()
        });
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let matrix = slopes.each_ref().map(|row| slopes.each_ref().map(|column| dot(row, column)));
        let found = elimination::solve(matrix, slopes.each_ref().map(|row| -dot(row, &plain)));
        std::array::from_fn(|n| found[n])
    }

    /// I² on a surface, from that on another near it. With K = ⟨B_θ⟩, the mean balance is I′ + K′/q = −β′ ⟨J⟩/2qψ′.
    fn squared_current(&self, [from, to]: [&Miller; 2], known: f64) -> f64 {
        let [[own, first, inner], [next, second, outer]] = [from, to].map(|shape| {
            let (winding, transform) = (mean(&around(shape, winding)), (self.safety_factor)(shape.radius).recip());
            let pressure = self.beta_gradient * shape.radius / self.given.radius;
            let poloidal = transform * winding * mean(&around(shape, |at| at.covariant[1]));
            [poloidal, transform, pressure * mean(&around(shape, |at| at.jacobian)) / winding]
        });
        let transform = 0.5 * (first + second);
        let (inertia, change) = (1.0 + 0.5 * transform * (own + next), transform * (next - own));
        (known * (inertia - change) - 0.5 * (inner + outer) * (to.radius - from.radius)) / (inertia + change)
    }

    /// An error says that its surfaces cross within the range.
    pub fn across(&self, range: [f64; 2]) -> Result<Shape, String> {
        let (bends, margin) = (self.bends(), 0.1 * (range[1] - range[0]));
        let [inner, outer] = [(range[0] - margin).max(0.0), range[1] + 0.2 * margin];
        let radius = |index: usize| inner + (outer - inner) * (index as f64 + 0.5) / SURFACES as f64;
        let shapes: Vec<Miller> = (0..SURFACES).map(|index| self.shape(radius(index), bends)).collect();
        let (within, given, mut squares) =
            (shapes.partition_point(|own| own.radius < self.given.radius), self.given, vec![0.0; SURFACES]);
        for order in [Vec::from_iter((0..within).rev()), Vec::from_iter(within..SURFACES)] {
            order.into_iter().fold((given, given.centre[0].powi(2)), |(from, known), index| {
                squares[index] = self.squared_current([from, &shapes[index]], known);
                (&shapes[index], squares[index])
            });
        }
        let surface = |(shape, square): (&Miller, &f64)| {
            let (rates, transform) = (around(shape, winding), (self.safety_factor)(shape.radius).recip());
            let flux = transform * mean(&rates);
            let places = even_steps(&rates, counts(true)[1]).into_iter().map(|theta| {
                let Place { position: [major, height], poloidal_field, .. } = place(shape, theta);
                [major, height, square.sqrt() * major.recip().hypot(flux * poloidal_field)]
            });
            Surface { radius: shape.radius, transform, places: places.collect() }
        };
        Shape::of_surfaces(&shapes.iter().zip(&squares).map(surface).collect::<Vec<_>>(), range, counts(true), 1)
    }
}
