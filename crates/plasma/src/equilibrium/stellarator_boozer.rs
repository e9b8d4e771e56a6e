//! From VMEC's angles to Boozer's. No current crosses a surface, so the field's covariant parts have a potential w:
//!
//! ```text
//! B_θ = I + ∂w/∂θ,   B_φ = G + ∂w/∂φ,      θ_B = θ + λ + ιν,   ζ_B = φ + ν,   ν = (w − Iλ)/(G + ιI)
//! ```
//!
//! The field's direction follows from the surface's shape and λ, so nothing is differentiated across surfaces.

use super::harmonics::Shape;
use crate::boozer::{Boozer, Sample, harmonics, signed};
use numerics::Complex;
use numerics::fourier::{amplitudes, synthesis};
use std::f64::consts::TAU;

/// The greatest m and |n| that are kept.
const ORDERS: [f64; 2] = [32.0, 24.0];

/// In units of a and B_ref.
struct Point {
    angles: [f64; 2],
    field: f64,
    /// λ, and its derivatives in θ and φ.
    lambda: [f64; 3],
    /// B_θ and B_φ.
    covariant: [f64; 2],
    /// The area for each unit of θ and φ.
    area: f64,
    /// R dZ/dθ, whose integral is the cross-section, with the sign of the way in which θ turns.
    section: f64,
}

fn points(shape: &Shape, [poloidal, toroidal]: [usize; 2]) -> Vec<Point> {
    let series = [&shape.major, &shape.height, &shape.lambda, &shape.field];
    let (slopes, transform) = (series.map(|own| own.toroidal_slope()), shape.facts.rotational_transform);
    let plane = |index: usize| {
        let phi = TAU * index as f64 / (toroidal * shape.field_periods) as f64;
        let planes = [0, 1, 2, 3].map(|n| [series[n].on_plane(phi), slopes[n].on_plane(phi)]);
        (0..poloidal).map(move |index| {
            let theta = TAU * index as f64 / poloidal as f64;
            let [major, height, lambda, field] = planes.each_ref().map(|[own, slope]| {
                let [value, _, by_theta, _] = own.at(theta, 0.0);
                [value, by_theta, slope.at(theta, 0.0)[0]]
            });
            let [major, height] = [major, height].map(|own| own.map(|part| part / shape.minor_radius));
            let [first, mixed, second] =
                [(1, 1), (1, 2), (2, 2)].map(|(a, b)| major[a] * major[b] + height[a] * height[b]);
            let (second, tangent) = (second + major[0] * major[0], [transform - lambda[2], 1.0 + lambda[1]]);
            let lowered = [first * tangent[0] + mixed * tangent[1], mixed * tangent[0] + second * tangent[1]];
            let field = field[0] / shape.facts.reference_field;
            let scale = shape.direction * field / (lowered[0] * tangent[0] + lowered[1] * tangent[1]).sqrt();
            Point {
                angles: [theta, phi],
                field,
                lambda,
                covariant: lowered.map(|part| scale * part),
                area: (first * second - mixed * mixed).sqrt(),
                section: major[0] * height[1],
            }
        })
    };
    (0..toroidal).flat_map(plane).collect()
}

pub(super) fn transform(shape: &Shape) -> Boozer {
    let (periods, transform) = (shape.field_periods as f64, shape.facts.rotational_transform);
    // Boozer's angles need more harmonics than the shape has.
    let own = shape.major.orders();
    let orders = [(3.0 * own[0]).clamp(16.0, ORDERS[0]), (3.0 * own[1] / periods).min(ORDERS[1])].map(|n| n as i32);
    let sizes @ [width, height] = [6 * orders[0] as usize, (6 * orders[1] as usize).max(1)];
    let points = points(shape, sizes);
    let spectrum = |part: &dyn Fn(&Point) -> f64| amplitudes(&Vec::from_iter(points.iter().map(part)), width);
    let covariant = [0, 1].map(|axis| spectrum(&|point| point.covariant[axis]));
    let ([poloidal_field, toroidal_field], lambda) =
        ([0, 1].map(|n| covariant[n][0].re), spectrum(&|own| own.lambda[0]));
    let twisted = toroidal_field + transform * poloidal_field;
    let numbers = |index: usize| [signed(index % width, width), periods * signed(index / width, height)];
    let shift = |index: usize| {
        let potential = match numbers(index) {
            [0.0, 0.0] => Complex::ZERO,
            [0.0, n] => covariant[1][index] / Complex::new(0.0, n),
            [m, _] => covariant[0][index] / Complex::new(0.0, m),
        };
        (potential - poloidal_field * lambda[index]) / twisted
    };
    let [shift, by_theta, by_phi] = [None, Some(0), Some(1)].map(|axis: Option<usize>| {
        let slope = |index: usize| axis.map_or(Complex::ONE, |axis| Complex::new(0.0, numbers(index)[axis]));
        synthesis((0..points.len()).map(|index| shift(index) * slope(index)).collect(), width)
    });
    let sample = |(index, &Point { angles: [theta, phi], field, lambda, .. }): (usize, &Point)| Sample {
        angles: [theta + lambda[0] + transform * shift[index], periods * (phi + shift[index])],
        field,
        weight: ((1.0 + lambda[1]) * (1.0 + by_phi[index]) + (transform - lambda[2]) * by_theta[index])
            / points.len() as f64,
    };
    let samples = Vec::from_iter(points.iter().enumerate().map(sample));
    // Where θ turns from the outboard side upwards, r, θ and φ are left-handed.
    let handedness = -points.iter().map(|point| point.section).sum::<f64>().signum();
    let flux_gradient = handedness * shape.direction * shape.facts.rho_toroidal[0];
    let volume =
        (flux_gradient * twisted).abs() * samples.iter().map(|own| own.weight / own.field.powi(2)).sum::<f64>();
    Boozer {
        harmonics: harmonics(&samples, orders),
        field_periods: periods,
        transform,
        toroidal_field,
        poloidal_field,
        flux_gradient,
        major_radius: shape.facts.major_radius / shape.minor_radius,
        mean_gradient: points.iter().map(|point| point.area).sum::<f64>() / (points.len() as f64 * volume),
    }
}
