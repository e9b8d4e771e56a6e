//! A gyro-ring in flux coordinates, and the exact gradient of an average over it.
//!
//! A ring lies in its marker's poloidal plane, along the field from its true place. With r cos θ and r sin θ as
//! Cartesian coordinates, turned so that the marker is at (r, 0), its point at the gyro-angle β is at
//!
//! ```text
//! X = r + ρ̂ a cos β,      U = ρ̂ (t cos β + s sin β),      ρ̂ = ρ* (m/Z) √(2μ),      s = 1/(F a)
//! ```
//!
//! with the stretch a and the tilt t of [`plasma::shape`]. That holds across the axis too.

use device::Source;
use equations::{Number, Tape};

/// The quantities of the equilibrium's second table, or their derivatives.
#[derive(Clone, Copy)]
pub struct Metric<N> {
    pub stretch: N,
    pub tilt: N,
    pub transform: N,
    pub flux: N,
}

/// ρ̂a, ρ̂t and ρ̂s.
#[inline(always)]
pub fn axes<N: Number>(size: N, metric: &Metric<N>) -> [N; 3] {
    [size * metric.stretch, size * metric.tilt, size / (metric.stretch * metric.flux)]
}

/// X and U.
#[inline(always)]
pub fn offset<N: Number>([radial, tilt, span]: [N; 3], radius: N, sin: N, cos: N) -> [N; 2] {
    [radial.mul_add(cos, radius), tilt.mul_add(cos, span * sin)]
}

/// One point of a ring.
pub struct Point<N> {
    /// Of β.
    pub sin: N,
    pub cos: N,
    /// X, U and their length.
    pub outward: N,
    pub sideways: N,
    pub radius: N,
}

/// The means that [`average`] needs: φ, φ_X, φ_θ, φ_φ, φ_X cos β, φ_U cos β, φ_U sin β and φ_θ δr.
pub const TERMS: usize = 8;

/// Those at one point, from the potential and its derivatives with respect to r, θ and φ. The marker is at r = `centre`.
#[inline(always)]
pub fn terms<N: Number>(point: &Point<N>, centre: N, [value, by_r, by_theta, by_phi]: [N; 4]) -> [N; TERMS] {
    let inverse = point.radius.recip();
    let (radial, poloidal) = (by_r * inverse, by_theta * inverse * inverse);
    let by_x = radial.mul_add(point.outward, -(poloidal * point.sideways));
    let by_u = radial.mul_add(point.sideways, poloidal * point.outward);
    [
        value,
        by_x,
        by_theta,
        by_phi,
        by_x * point.cos,
        by_u * point.cos,
        by_u * point.sin,
        by_theta * (point.radius - centre),
    ]
}

pub struct Average<N> {
    pub value: N,
    /// With respect to the marker's r, θ and φ.
    pub gradient: [N; 3],
    /// (∂_φ + ι ∂_θ) of the average, less the average of that.
    pub lag: N,
}

/// From the means of the [`terms`], with the ring's change of size and shape as its marker moves. `span` is ρ̂s, and
/// the `metric` comes with its derivatives with respect to r, θ and φ.
#[inline(always)]
pub fn average<N: Number>(size: N, span: N, [metric, slopes @ ..]: &[Metric<N>; 4], means: [N; TERMS]) -> Average<N> {
    let [value, by_x, by_theta, by_phi, x_cos, u_cos, u_sin, sheared] = means;
    let by_span = u_sin * (span / (metric.stretch * metric.flux));
    let (by_stretch, by_tilt) = (x_cos.mul_add(size, -(by_span * metric.flux)), u_cos * size);
    let mut changes = [value; 3];
    for (change, slope) in changes.iter_mut().zip(slopes) {
        *change = by_stretch.mul_add(slope.stretch, by_tilt * slope.tilt) - by_span * metric.stretch * slope.flux;
    }
    Average {
        value,
        gradient: [by_x + changes[0], by_theta + changes[1], by_phi + changes[2]],
        lag: changes[1].mul_add(metric.transform, changes[2]) - sheared * slopes[0].transform,
    }
}

/// Gives a device each of the functions above as a macro, on the structs of `markers.c`.
pub fn define(source: Source) -> Source {
    let tape = Tape::default();
    let metric = [0, 1, 2, 3].map(|order| {
        let [stretch, tilt, transform, flux] = tape.inputs(&format!("metric->of[{order}]"));
        Metric { stretch, tilt, transform, flux }
    });
    let [size, cos, sin, outward, sideways, radius] =
        ["size", "phase.x", "phase.y", "offset[0]", "offset[1]", "radius"]
            .map(|part| tape.input(&format!("(ring).{part}")));
    let (shape, centre) = (tape.inputs("(ring).axes"), tape.input("centre"));
    let sampled = terms(&Point { sin, cos, outward, sideways, radius }, centre, tape.inputs("sample"));
    let Average { value, gradient: [radial, poloidal, toroidal], lag } =
        average(size, shape[2], &metric, tape.inputs("means"));
    let felt = [
        ("felt.value", value),
        ("felt.gradient[0]", radial),
        ("felt.gradient[1]", poloidal),
        ("felt.gradient[2]", toroidal),
        ("felt.lag", lag),
    ];
    source
        .code(&tape.define_array("FIND_AXES(ring, metric)", "(ring).axes", &axes(size, &metric[0])))
        .code(&tape.define_array("FIND_OFFSET(ring, centre)", "(ring).offset", &offset(shape, centre, sin, cos)))
        .code(&tape.define_array("FIND_TERMS(terms, ring, centre, sample)", "terms", &sampled))
        .code(&tape.define("AVERAGE(felt, ring, metric, means)", &felt))
}
