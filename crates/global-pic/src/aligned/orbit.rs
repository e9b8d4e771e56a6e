//! The motion of guiding centres and of their weights, a vector of markers at a time.

use crate::markers::{BLOCK, Block, Lanes, MOMENT, MOVING, POLOIDAL, RADIUS, Row, VELOCITY, VOLUME};
use crate::maxwellian::{Local, Maxwellian};
use crate::model::Model;
use device::Source;
use fearless_simd::prelude::*;
use global::torus::TERMS;
use numerics::elementary::{constant, polynomial, sin_cos};
use numerics::simd::{Real, Vector};
use plasma::radial::Surfaces;
use std::f64::consts::TAU;

/// The field at each marker of a block, and its gyro-ring. The point of the ring at the gyro-angle β lies
/// at δr = `gyroradius` cos β and δχ = `tilt` cos β + `span` sin β, in the marker's own poloidal plane.
#[repr(C, align(64))]
pub struct Rings<T> {
    pub gyroradius: Row<T>,
    pub tilt: Row<T>,
    pub span: Row<T>,
    /// The derivatives of those three with respect to χ, and −`span`/r. The rest of their change with r is smaller by ε.
    pub slopes: [Row<T>; 4],
    /// B, ∂B/∂r and ∂B/∂χ.
    field: [Row<T>; 3],
    /// qψ′.
    flux: Row<T>,
}

impl<T: Real> Default for Rings<T> {
    fn default() -> Self {
        let row = [T::default(); BLOCK];
        Self { gyroradius: row, tilt: row, span: row, slopes: [row; 4], field: [row; 3], flux: row }
    }
}

/// The derivatives of the gyro-averaged potential with respect to r, χ and φ.
pub type Gradient<T> = [Row<T>; 3];

/// What happens to a vector of markers.
pub struct Motion<S: Simd, T: Real> {
    /// Of each moving part.
    pub rates: [Vector<S, T>; MOVING],
    /// Ṙ₀·∇⟨φ⟩, from streaming and from the magnetic drifts.
    pub power: [Vector<S, T>; 2],
    /// The radial E×B drift.
    pub outflow: Vector<S, T>,
    /// f₀ times the marker's volume.
    pub background: Vector<S, T>,
    pub energy: Vector<S, T>,
    pub speed: Vector<S, T>,
    pub field: Vector<S, T>,
}

pub struct Orbits<T> {
    fits: [[T; TERMS]; 4],
    safety_factor: Vec<T>,
    surfaces: Surfaces,
    /// The middle of the range, and the inverse of its half-width.
    middle: [T; 2],
    curvature: T,
    rho_star: T,
    mass: T,
    charge: T,
    /// ρ* m/Z, and √2 times that if there is a gyro-average.
    inertia: [T; 2],
    /// Turn radians into the units of the two angles.
    per_radian: [T; 2],
    /// 1 if the potential moves the markers, else 0.
    nonlinear: T,
    /// Z/m if it also changes their v∥, else 0.
    acceleration: T,
    maxwellian: Maxwellian<T>,
}

impl<T: Real> Orbits<T> {
    pub fn new(model: &Model) -> Self {
        let (plasma, annulus, real) = (&model.plasma, &model.plasma.torus.annulus, T::from_f64);
        let inertia = plasma.rho_star * plasma.ion.mass / plasma.ion.charge;
        Self {
            fits: plasma.torus.fits.map(|fit| fit.map(real)),
            safety_factor: annulus.safety_factor.iter().copied().map(real).collect(),
            surfaces: annulus.surfaces,
            middle: [annulus.range[0] + 0.5 * annulus.width(), 2.0 / annulus.width()].map(real),
            curvature: real(annulus.major_radius.recip()),
            rho_star: real(plasma.rho_star),
            mass: real(plasma.ion.mass),
            charge: real(plasma.ion.charge),
            inertia: [inertia, 2_f64.sqrt() * inertia * f64::from(plasma.gyration.is_some())].map(real),
            per_radian: [1.0 / TAU, f64::from(model.wedges) / TAU].map(real),
            nonlinear: real(plasma.nonlinear.into()),
            acceleration: real(f64::from(model.parallel_nonlinearity) * plasma.ion.charge / plasma.ion.mass),
            maxwellian: Maxwellian::new(&plasma.kinetic[0], annulus.radius),
        }
    }

    pub fn constants(&self, source: Source) -> Source {
        let fits = ["STRETCH", "MEAN_FIELD", "TOROIDAL_FIELD", "POLOIDAL_FIELD"].into_iter().zip(self.fits);
        let reals = [
            ("MIDDLE", self.middle[0]),
            ("PER_HALF_WIDTH", self.middle[1]),
            ("CURVATURE", self.curvature),
            ("RING_SIZE", self.inertia[1]),
            ("ACCELERATION", self.acceleration),
        ];
        fits.fold(source, |source, (name, fit)| source.table(name, fit.map(T::to_f64)))
            .table("SAFETY_FACTOR", self.safety_factor.iter().map(|term| term.to_f64()))
            .define_all(reals.map(|(name, value)| (name, value.to_f64())))
            .define("INVERSE_FIELD", self.surfaces == Surfaces::InverseField)
            .define("CONCENTRIC", self.surfaces == Surfaces::Concentric)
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
        let (zero, one, half) = (constant::<S, T>(simd, 0.0), constant::<S, T>(simd, 1.0), T::from_f64(0.5));
        for lanes in Lanes::all::<T>(simd) {
            let [sin, cos] = sin_cos::<S, T>(simd, lanes.get(&places[POLOIDAL]));
            lanes.set(&mut rings.tilt, sin);
            lanes.set(&mut rings.span, cos);
        }
        // In a loop of its own, so that the chains of dependent operations are short enough to overlap.
        for lanes in Lanes::all::<T>(simd) {
            let (radius, sin, cos) = (lanes.get(&places[RADIUS]), lanes.get(&rings.tilt), lanes.get(&rings.span));
            let (scaled, ripple) = ((radius - self.middle[0]) * self.middle[1], radius * self.curvature);
            let ([stretch, _], [mean, mean_slope]) =
                (polynomial(simd, &self.fits[0], scaled), polynomial(simd, &self.fits[1], scaled));
            let (field, by_ripple, by_mean) = if self.surfaces == Surfaces::InverseField {
                let field = one / ripple.mul_add(cos, one);
                (field, field * field, zero)
            } else {
                let shape = one - ripple * cos;
                (mean * shape, mean, mean_slope * self.middle[1] * shape)
            };
            let flux = radius * stretch;
            let inverse = one / (field * flux);
            let gyroradius = (lanes.get(moments) * flux * inverse).sqrt() * self.inertia[1];
            let concentric = self.surfaces == Surfaces::Concentric;
            let (lean, span) = if concentric {
                (-gyroradius * stretch * stretch * self.curvature, gyroradius * field * field * inverse)
            } else {
                (zero, gyroradius * field * inverse)
            };
            lanes.set(&mut rings.gyroradius, gyroradius);
            lanes.set(&mut rings.tilt, lean * sin);
            lanes.set(&mut rings.span, span);
            if SLOPES {
                let by_angle = by_ripple * ripple * sin;
                let shrinking = by_angle * flux * inverse * half;
                lanes.set(&mut rings.slopes[0], -shrinking * gyroradius);
                lanes.set(&mut rings.slopes[1], lean * (cos - shrinking * sin));
                lanes.set(&mut rings.slopes[2], span * if concentric { shrinking } else { -shrinking });
                lanes.set(&mut rings.slopes[3], -span * field * stretch * inverse);
                lanes.set(&mut rings.field[0], field);
                lanes.set(&mut rings.field[1], by_mean - by_ripple * cos * self.curvature);
                lanes.set(&mut rings.field[2], by_angle);
                lanes.set(&mut rings.flux, flux);
            }
        }
    }

    /// Hamilton's equations in Boozer's coordinates (White & Chance, Phys. Fluids 27, 2455 (1984)), for a field
    /// with qI′ + K′ = 0, and the δf equation about a local Maxwellian. With u = v∥/B, in reference units:
    ///
    /// ```text
    /// G = (m/Z)(u²B + μ) ∇B + ∇⟨φ⟩,      L = qI + K,      D = L (ψ′ − ρ* (m/Z) u I′)
    /// ṙ = ρ* (K G_φ − I G_χ)/D           u̇ = −(Z/m)(G_χ + q G_φ)/L
    /// χ̇ = uB²/L + ρ* I G_r/D             φ̇ = q uB²/L − ρ* K G_r/D
    /// ẇ = p { ṙ_E [κ_n + (E/T − 3/2) κ_T] − (Z/T) Ṙ₀·∇⟨φ⟩ }
    /// ```
    ///
    /// Without φ they conserve E and ρ* (m/Z) uI − ψ. A linear run leaves φ out of the first four.
    #[inline(always)]
    pub fn motion<S: Simd>(
        &self,
        lanes: Lanes<S>,
        places: &Block<T>,
        state: &Block<T>,
        rings: &Rings<T>,
        gradient: &Gradient<T>,
    ) -> Motion<S, T> {
        let (simd, radius, velocity, moment) =
            (lanes.simd, lanes.get(&places[RADIUS]), lanes.get(&places[VELOCITY]), lanes.get(&state[MOMENT]));
        let (field, field_by_r, field_by_chi) =
            (lanes.get(&rings.field[0]), lanes.get(&rings.field[1]), lanes.get(&rings.field[2]));
        let (by_r, by_chi, by_phi) = (lanes.get(&gradient[0]), lanes.get(&gradient[1]), lanes.get(&gradient[2]));
        let (scaled, [q, _]) =
            ((radius - self.middle[0]) * self.middle[1], polynomial(simd, &self.safety_factor, radius));
        let ([toroidal, toroidal_slope], [poloidal, _]) =
            (polynomial(simd, &self.fits[2], scaled), polynomial(simd, &self.fits[3], scaled));
        let flux = lanes.get(&rings.flux) - q * velocity * toroidal_slope * (self.middle[1] * self.inertia[0]);
        let inverse = constant::<S, T>(simd, 1.0) / (q.mul_add(toroidal, poloidal) * flux);
        let (per_length, speed) = (flux * inverse, velocity * field);
        let (around, along) = (toroidal * q * inverse, poloidal * q * inverse);
        let (stiffness, transit) = (velocity.mul_add(speed, moment), speed * field * per_length);
        let (drift_r, drift) =
            (-stiffness * self.inertia[0] * field_by_chi * around, stiffness * self.inertia[0] * field_by_r);
        let (parallel, across) = (q.mul_add(by_phi, by_chi), around * by_chi - along * by_phi);
        let (outflow, power) = (-across * self.rho_star, [transit * parallel, drift.mul_add(across, drift_r * by_r)]);

        let energy = (speed * T::from_f64(0.5)).mul_add(speed, moment * field) * self.mass;
        let Local { value, drive, coldness } = self.maxwellian.at(simd, radius, energy);
        let background = lanes.get(&state[VOLUME]) * value;

        let drift = by_r.mul_add(self.rho_star * self.nonlinear, drift);
        let rates = [
            outflow.mul_add(self.nonlinear, drift_r),
            drift.mul_add(around, transit) * self.per_radian[0],
            (q * transit - drift * along) * self.per_radian[1],
            -parallel.mul_add(self.acceleration, stiffness * field_by_chi) * per_length,
            background * (outflow * drive - (power[0] + power[1]) * coldness * self.charge),
        ];
        Motion { rates, power, outflow, background, energy, speed, field }
    }
}
