//! The motion of guiding centres and of their weights in any equilibrium, a vector of markers at a time.

use super::lattice::Found;
use super::rings::Felt;
use crate::markers::{Block, Lanes, MOMENT, MOVING, RADIUS, VELOCITY, VOLUME, WEIGHT};
use crate::maxwellian::{Local, Maxwellian};
use crate::model::Model;
use device::Source;
use fearless_simd::prelude::*;
use numerics::elementary::constant;
use numerics::simd::{Real, Vector};
use std::f64::consts::TAU;

/// The places of the potentials: φ, the whole of A∥, and its Hamiltonian part.
const POTENTIALS: usize = 3;
const WHOLE: usize = 1;
const HAMILTONIAN: usize = 2;

/// What a block's markers find where they are.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Surroundings<T> {
    /// B and the covariant components of b.
    pub field: Found<T>,
    /// a, t, ι and F.
    pub metric: Found<T>,
    pub felt: [Felt<T>; POTENTIALS],
}

pub struct Motion<S: Simd, T: Real> {
    /// Of each moving part.
    pub rates: [Vector<S, T>; MOVING],
    /// w Ṙ₀·∇⟨φ⟩, from streaming and from the magnetic drifts.
    pub power: [Vector<S, T>; 2],
    /// The radial drift in the perturbed field.
    pub outflow: Vector<S, T>,
    /// f₀ times the marker's volume.
    pub background: Vector<S, T>,
    pub energy: Vector<S, T>,
}

pub struct Orbits<T> {
    rho_star: T,
    mass: T,
    charge: T,
    /// ρ* m/Z.
    inertia: T,
    /// Z/m.
    mobility: T,
    /// Turn radians into the units of the two angles.
    per_radian: [T; 2],
    /// 1 if the potentials move the markers, else 0.
    nonlinear: T,
    /// 1 if they also change their v∥, else 0.
    accelerating: T,
    pub magnetic: bool,
    maxwellian: Maxwellian<T>,
}

type Triple<S, T> = [Vector<S, T>; 3];

#[inline(always)]
fn dot<S: Simd, T: Real>(a: Triple<S, T>, b: Triple<S, T>) -> Vector<S, T> {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

/// The contravariant components, times the Jacobian, of the cross product of two covariant vectors.
#[inline(always)]
fn cross<S: Simd, T: Real>(a: Triple<S, T>, b: Triple<S, T>) -> Triple<S, T> {
    [a[1].mul_sub(b[2], a[2] * b[1]), a[2].mul_sub(b[0], a[0] * b[2]), a[0].mul_sub(b[1], a[1] * b[0])]
}

/// a + `factor` b.
#[inline(always)]
fn plus<S: Simd, T: Real>(a: Triple<S, T>, factor: Vector<S, T>, b: Triple<S, T>) -> Triple<S, T> {
    [b[0].mul_add(factor, a[0]), b[1].mul_add(factor, a[1]), b[2].mul_add(factor, a[2])]
}

#[inline(always)]
fn gradient<S: Simd, T: Real>(lanes: Lanes<S>, felt: &Felt<T>) -> Triple<S, T> {
    [lanes.get(&felt.gradient[0]), lanes.get(&felt.gradient[1]), lanes.get(&felt.gradient[2])]
}

impl<T: Real> Orbits<T> {
    pub fn new(model: &Model, species: usize) -> Self {
        let (plasma, kinetic, real) = (&model.plasma, &model.plasma.kinetic[species], T::from_f64);
        let (mass, charge) = (kinetic.species.mass, kinetic.species.charge);
        Self {
            rho_star: real(plasma.rho_star),
            mass: real(mass),
            charge: real(charge),
            inertia: real(plasma.rho_star * mass / charge),
            mobility: real(charge / mass),
            per_radian: [1.0 / TAU, f64::from(model.wedges) / TAU].map(real),
            nonlinear: real(plasma.nonlinear.into()),
            accelerating: real(model.parallel_nonlinearity.into()),
            magnetic: plasma.beta > 0.0,
            maxwellian: Maxwellian::new(kinetic, plasma.torus.annulus.radius),
        }
    }

    pub fn constants(&self, source: Source) -> Source {
        source.define_all([("MOBILITY", self.mobility.to_f64()), ("ACCELERATING", self.accelerating.to_f64())])
    }

    /// Moves the Hamiltonian part of A∥ into the symplectic one, after which u is the true v∥ and w the true δf
    /// (Mishchenko et al., Phys. Plasmas 21, 092110 (2014)): u −= (Z/m)⟨A_h⟩ and w −= p (Z/T) u ⟨A_h⟩.
    #[inline(always)]
    pub fn pull_back<S: Simd>(&self, simd: S, markers: &mut Block<T>, around: &mut Surroundings<T>) {
        for lanes in Lanes::all::<T>(simd) {
            let (potential, half) = (lanes.get(&around.felt[HAMILTONIAN].value), T::from_f64(0.5));
            let (before, change) = (lanes.get(&markers[VELOCITY]), potential * (self.mobility * self.accelerating));
            let (speed, field) = (before - change * half, lanes.get(&around.field[0][0]));
            let energy = (speed * half).mul_add(speed, lanes.get(&markers[MOMENT]) * field) * self.mass;
            let local = self.maxwellian.at(simd, lanes.get(&markers[RADIUS]), energy);
            let response = lanes.get(&markers[VOLUME]) * local.value * local.coldness * self.charge;
            let weight = lanes.get(&markers[WEIGHT]) - response * speed * potential;
            lanes.set(&mut markers[WEIGHT], weight);
            lanes.set(&mut markers[VELOCITY], before - change);
        }
        around.felt[HAMILTONIAN] = bytemuck::Zeroable::zeroed();
    }

    /// The guiding-centre equations in Hamiltonian form (Littlejohn, J. Plasma Phys. 29, 111 (1983)), with mixed
    /// variables for A∥ = A_s + A_h. In reference units, with every potential gyro-averaged:
    ///
    /// ```text
    /// B* = B + ρ* (m/Z) u ∇×b,      b* = B*/B*∥,      χ = φ − u A_h,      ∂A_s/∂t = −b·∇φ
    /// Ṙ₀ = u b* + ρ* (m/Z) μ b×∇B/B*∥                  u̇₀ = −μ b*·∇B
    /// Ṙ₁ = ρ* b×∇(φ − uA∥)/B*∥ − (Z/m) A_h b*          u̇₁ = −(Z/m) G − ρ* μ b×∇B·∇A_s/B*∥
    /// G = (b* − ρ* b×∇A_s/B*∥)·∇χ + ∂A_s/∂t
    /// ẇ = p { ṙ₁ [κ_n + (E/T − 3/2) κ_T] − (Z/T) [uG + ρ* (m/Z) μ b×∇B·∇χ/B*∥ − u̇₀ A_h] }
    /// ```
    ///
    /// Without potentials they conserve E, whatever the tables' errors. A linear run keeps Ṙ₁ and u̇₁ only in ẇ.
    #[inline(always)]
    pub fn motion<S: Simd>(
        &self,
        lanes: Lanes<S>,
        places: &Block<T>,
        state: &Block<T>,
        around: &Surroundings<T>,
    ) -> Motion<S, T> {
        let (simd, radius, speed, moment) =
            (lanes.simd, lanes.get(&places[RADIUS]), lanes.get(&places[VELOCITY]), lanes.get(&state[MOMENT]));
        let (zero, one, half) = (constant::<S, T>(simd, 0.0), constant::<S, T>(simd, 1.0), T::from_f64(0.5));
        let table = numerics::inlined!(|order: usize, quantity: usize| lanes.get(&around.field[order][quantity]));
        let (direction, slope) = ([table(0, 1), table(0, 2), table(0, 3)], [table(1, 0), table(2, 0), table(3, 0)]);
        let curl = [table(2, 3) - table(3, 2), table(3, 1) - table(1, 3), table(1, 2) - table(2, 1)];
        let flux = lanes.get(&around.metric[0][3]) * radius;
        let line = [zero, flux * lanes.get(&around.metric[0][2]), flux];
        let (rigidity, stiffness) = (speed * self.inertia, moment * self.inertia);
        let (bent, across) = (plus::<S, T>(line, rigidity, curl), cross::<S, T>(direction, slope));
        // A table's own error could bring B*∥ to zero within a hair of the axis.
        let inverse = one / dot::<S, T>(direction, bent).max(dot::<S, T>(direction, line) * half);
        let drift = plus::<S, T>(plus::<S, T>([zero; 3], speed * rigidity, curl), stiffness, across);
        let mirror = -moment * dot::<S, T>(bent, slope) * inverse;

        let energy = (speed * half).mul_add(speed, moment * table(0, 0)) * self.mass;
        let Local { value, drive, coldness } = self.maxwellian.at(simd, radius, energy);
        let (background, electric) = (lanes.get(&state[VOLUME]) * value, gradient(lanes, &around.felt[0]));
        let (along, sideways) = (dot::<S, T>(line, electric) * inverse, dot::<S, T>(drift, electric) * inverse);
        let mut weight = lanes.get(&places[WEIGHT]);

        let (mut force, mut work) = (dot::<S, T>(bent, electric) * inverse, along.mul_add(speed, sideways));
        let (mut felt, mut slip, mut squeeze) = (electric, zero, zero);
        if self.magnetic {
            let (whole, part) = (gradient(lanes, &around.felt[WHOLE]), gradient(lanes, &around.felt[HAMILTONIAN]));
            let (hamiltonian, symplectic) = (plus::<S, T>(electric, -speed, part), plus::<S, T>(whole, -one, part));
            let flutter =
                dot::<S, T>(cross::<S, T>(direction, symplectic), hamiltonian) * (self.rho_star * self.nonlinear);
            let parallel = flux.mul_sub(lanes.get(&around.felt[0].lag), speed * dot::<S, T>(line, part));
            let potential = lanes.get(&around.felt[HAMILTONIAN].value);
            force = (rigidity.mul_add(dot::<S, T>(curl, hamiltonian), parallel) - flutter) * inverse;
            work = speed.mul_add(force, stiffness * dot::<S, T>(across, hamiltonian) * inverse) - mirror * potential;
            squeeze = moment * self.rho_star * dot::<S, T>(across, symplectic) * inverse;
            (felt, slip) = (plus::<S, T>(electric, -speed, whole), potential * self.mobility);
            weight -= background * coldness * self.charge * speed * potential;
        }
        let swept = cross::<S, T>(direction, felt);
        let outflow = swept[0].mul_sub(self.rho_star, slip * bent[0]) * inverse;
        let velocity = plus::<S, T>(plus::<S, T>(drift, speed, line), one * (self.rho_star * self.nonlinear), swept);
        let velocity = plus::<S, T>(velocity, -slip * self.accelerating, bent);
        let rates = [
            velocity[0] * inverse,
            velocity[1] * inverse * self.per_radian[0],
            velocity[2] * inverse * self.per_radian[1],
            mirror - force.mul_add(self.mobility, squeeze) * self.accelerating,
            background * (outflow * drive - work * coldness * self.charge),
        ];
        Motion { rates, power: [weight * speed * along, weight * sideways], outflow, background, energy }
    }
}
