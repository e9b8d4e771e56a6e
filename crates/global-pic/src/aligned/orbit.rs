//! The circular tokamak of [`global::torus`] as a marker meets it: its gyro-ring, and the geometry of its orbit.

use crate::dynamics::{Dynamics, Motion, packed, packed_gradient, packed_marker, traced_gradient, traced_marker};
use crate::markers::{BLOCK, Block, Lanes, POLOIDAL, RADIUS, Row};
use crate::model::Model;
use device::Source;
use equations::geometry::{Boozer, Geometry};
use equations::orbit::{GuidingCentre, Potentials};
use equations::{Number, Tape, gyration, polynomial};
use fearless_simd::prelude::*;
use global::torus::TERMS;
use numerics::elementary::sin_cos;
use numerics::simd::Real;
use plasma::radial::Surfaces;

/// A marker's gyro-ring. Its point at the gyro-angle β lies at δr = `gyroradius` cos β and
/// δχ = `tilt` cos β + `span` sin β, in the marker's own poloidal plane.
#[repr(C, align(64))]
pub struct Ring<N> {
    pub gyroradius: N,
    pub tilt: N,
    pub span: N,
    /// Their derivatives with respect to χ.
    pub gyroradius_by_angle: N,
    pub tilt_by_angle: N,
    pub span_by_angle: N,
    /// −`span`/r. The rest of their change with r is smaller by ε.
    pub span_by_radius: N,
    field: Field<N>,
}

/// What the ring has found of the field, and the orbit needs too.
struct Field<N> {
    strength: N,
    by_radius: N,
    by_angle: N,
    /// qψ′.
    flux_gradient: N,
}

/// Those of a block.
pub type Rings<T> = Ring<Row<T>>;

impl<T: Real> Default for Rings<T> {
    fn default() -> Self {
        let row = [T::default(); BLOCK];
        Self {
            gyroradius: row,
            tilt: row,
            span: row,
            gyroradius_by_angle: row,
            tilt_by_angle: row,
            span_by_angle: row,
            span_by_radius: row,
            field: Field { strength: row, by_radius: row, by_angle: row, flux_gradient: row },
        }
    }
}

/// The derivatives of the gyro-averaged potential with respect to r, χ and φ.
pub type Gradient<T> = [Row<T>; 3];

pub struct Orbits<T> {
    /// The fits of s, of the mean of B over χ, of I and of K.
    stretch: [T; TERMS],
    mean_field: [T; TERMS],
    toroidal_field: [T; TERMS],
    poloidal_field: [T; TERMS],
    safety_factor: Vec<T>,
    surfaces: Surfaces,
    /// The middle of the range, and the inverse of its half-width.
    middle: f64,
    per_half_width: f64,
    /// 1/R₀.
    curvature: f64,
    /// ρ* m/Z, or zero if there is no gyro-average.
    ring_size: f64,
    dynamics: Dynamics,
}

impl<T: Real> Orbits<T> {
    pub fn new(model: &Model) -> Self {
        let (plasma, annulus, dynamics) = (&model.plasma, &model.plasma.torus.annulus, Dynamics::new(model, 0));
        let [stretch, mean_field, toroidal_field, poloidal_field] = plasma.torus.fits.map(|fit| fit.map(T::from_f64));
        Self {
            stretch,
            mean_field,
            toroidal_field,
            poloidal_field,
            safety_factor: annulus.safety_factor.iter().copied().map(T::from_f64).collect(),
            surfaces: annulus.surfaces,
            middle: annulus.range[0] + 0.5 * annulus.width(),
            per_half_width: 2.0 / annulus.width(),
            curvature: annulus.major_radius.recip(),
            ring_size: dynamics.equations.particle.gyroradius * f64::from(plasma.gyration.is_some()),
            dynamics,
        }
    }

    /// The value and the radial derivative of a fit.
    #[inline(always)]
    fn fit<N: Number>(&self, fit: &[T; TERMS], radius: N) -> [N; 2] {
        let [value, slope] = polynomial(fit, (radius - radius.constant(self.middle)) * self.per_half_width);
        [value, slope * self.per_half_width]
    }

    /// `sin` and `cos` are those of χ.
    #[inline(always)]
    fn ring<N: Number>(&self, radius: N, sin: N, cos: N, moment: N) -> Ring<N> {
        let (zero, one, epsilon) = (radius.constant(0.0), radius.constant(1.0), radius * self.curvature);
        let ([stretch, _], [mean, mean_slope]) = (self.fit(&self.stretch, radius), self.fit(&self.mean_field, radius));
        // B, its derivative with respect to −ε cos χ, and the rest of its derivative with respect to r.
        let (strength, by_ripple, by_mean) = if self.surfaces == Surfaces::InverseField {
            let strength = epsilon.mul_add(cos, one).recip();
            (strength, strength * strength, zero)
        } else {
            let shape = one - epsilon * cos;
            (mean * shape, mean, mean_slope * shape)
        };
        let (flux_gradient, by_angle) = (radius * stretch, by_ripple * epsilon * sin);
        let inverse = (strength * flux_gradient).recip();
        let (per_strength, per_flux) = (flux_gradient * inverse, strength * inverse);
        let gyroradius = gyration::gyroradius(self.ring_size, moment * per_strength);
        // −∂(ln ρ)/∂χ.
        let contraction = by_angle * per_strength * 0.5;
        let (largest_tilt, span, widening) = if self.surfaces == Surfaces::Concentric {
            (-gyroradius * stretch * stretch * self.curvature, gyroradius * strength * per_flux, contraction)
        } else {
            (zero, gyroradius * per_flux, -contraction)
        };
        Ring {
            gyroradius,
            tilt: largest_tilt * sin,
            span,
            gyroradius_by_angle: -contraction * gyroradius,
            tilt_by_angle: largest_tilt * (cos - contraction * sin),
            span_by_angle: span * widening,
            span_by_radius: -span * stretch * per_flux,
            field: Field { strength, by_radius: by_mean - by_ripple * cos * self.curvature, by_angle, flux_gradient },
        }
    }

    #[inline(always)]
    fn geometry<N: Number>(&self, field: &Field<N>, centre: &GuidingCentre<N>) -> Geometry<N> {
        let [safety_factor, _] = polynomial(&self.safety_factor, centre.radius);
        let [toroidal, toroidal_slope] = self.fit(&self.toroidal_field, centre.radius);
        let boozer = Boozer {
            strength: field.strength,
            strength_by_radius: field.by_radius,
            strength_by_angle: field.by_angle,
            poloidal: self.fit(&self.poloidal_field, centre.radius)[0],
            toroidal,
            poloidal_slope: -safety_factor * toroidal_slope,
            flux_gradient: field.flux_gradient,
            transform: safety_factor.recip(),
        };
        boozer.geometry(centre.velocity * self.dynamics.equations.particle.gyroradius)
    }

    /// Gives a device the safety factor, and the macros `FIND_RING` and `MOVE`.
    pub fn constants(&self, source: Source) -> Source {
        let tape = Tape::default();
        let centre = traced_marker(&tape).centre;
        let ring = self.ring(centre.radius, tape.input("angle.y"), tape.input("angle.x"), centre.moment);
        let outputs = [
            ("ring.gyroradius", ring.gyroradius),
            ("ring.tilt", ring.tilt),
            ("ring.span", ring.span),
            ("ring.gyroradius_by_angle", ring.gyroradius_by_angle),
            ("ring.tilt_by_angle", ring.tilt_by_angle),
            ("ring.span_by_angle", ring.span_by_angle),
            ("ring.span_by_radius", ring.span_by_radius),
        ];
        let potentials = Potentials { electric: traced_gradient(&tape, "gradient"), magnetic: None };
        let geometry = self.geometry(&ring.field, &centre);
        source
            .table("SAFETY_FACTOR", self.safety_factor.iter().map(|term| term.to_f64()))
            .code(&tape.define("FIND_RING(ring, place, moment, angle)", &outputs))
            .code(&self.dynamics.define_motion(&tape, "angle, gradient", &geometry, &potentials))
    }

    /// Finds the rings of markers that are at `places`, and with `SLOPES` all that their motion needs.
    #[inline(always)]
    pub fn rings<S: Simd, const SLOPES: bool>(
        &self,
        simd: S,
        places: &Block<T>,
        moments: &Row<T>,
        rings: &mut Rings<T>,
    ) {
        for lanes in Lanes::all::<T>(simd) {
            let [sin, cos] = sin_cos::<S, T>(simd, lanes.get(&places[POLOIDAL]));
            lanes.set(&mut rings.tilt, sin);
            lanes.set(&mut rings.span, cos);
        }
        // In a loop of its own, so that the chains of dependent operations are short enough to overlap.
        for lanes in Lanes::all::<T>(simd) {
            let (sin, cos) = (packed(lanes, &rings.tilt), packed(lanes, &rings.span));
            let ring = self.ring(packed(lanes, &places[RADIUS]), sin, cos, packed(lanes, moments));
            lanes.set(&mut rings.gyroradius, ring.gyroradius.lanes);
            lanes.set(&mut rings.tilt, ring.tilt.lanes);
            lanes.set(&mut rings.span, ring.span.lanes);
            if SLOPES {
                lanes.set(&mut rings.gyroradius_by_angle, ring.gyroradius_by_angle.lanes);
                lanes.set(&mut rings.tilt_by_angle, ring.tilt_by_angle.lanes);
                lanes.set(&mut rings.span_by_angle, ring.span_by_angle.lanes);
                lanes.set(&mut rings.span_by_radius, ring.span_by_radius.lanes);
                lanes.set(&mut rings.field.strength, ring.field.strength.lanes);
                lanes.set(&mut rings.field.by_radius, ring.field.by_radius.lanes);
                lanes.set(&mut rings.field.by_angle, ring.field.by_angle.lanes);
                lanes.set(&mut rings.field.flux_gradient, ring.field.flux_gradient.lanes);
            }
        }
    }

    /// Of the markers that began the step as `state`, and are now at `places`.
    #[inline(always)]
    pub fn motion<S: Simd>(
        &self,
        lanes: Lanes<S>,
        places: &Block<T>,
        state: &Block<T>,
        rings: &Rings<T>,
        gradient: &Gradient<T>,
    ) -> Motion<S, T> {
        let marker = packed_marker(lanes, places, state);
        let field = Field {
            strength: packed(lanes, &rings.field.strength),
            by_radius: packed(lanes, &rings.field.by_radius),
            by_angle: packed(lanes, &rings.field.by_angle),
            flux_gradient: packed(lanes, &rings.field.flux_gradient),
        };
        let potentials = Potentials { electric: packed_gradient(lanes, gradient), magnetic: None };
        self.dynamics.motion(&self.geometry(&field, &marker.centre), &marker, &potentials)
    }
}
