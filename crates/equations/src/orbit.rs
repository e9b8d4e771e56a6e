//! The motion of a guiding centre, in Hamiltonian form (Littlejohn, J. Plasma Phys. 29, 111 (1983)).
//!
//! Every global solver and every device takes its orbits from here. A new force is a new term of [`hamiltonian`].

use crate::geometry::{Components, Geometry, Velocity};
use numerics::number::Number;

/// The constants of a species.
#[derive(Clone, Copy, Debug)]
pub struct Particle {
    pub rho_star: f64,
    pub mass: f64,
    pub charge: f64,
    /// ρ* m/Z, the gyroradius at unit speed and field.
    pub gyroradius: f64,
    pub charge_to_mass: f64,
}

impl Particle {
    pub fn new(rho_star: f64, mass: f64, charge: f64) -> Self {
        Self { rho_star, mass, charge, gyroradius: rho_star * mass / charge, charge_to_mass: charge / mass }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct GuidingCentre<N> {
    pub radius: N,
    /// u, which is v∥ or v∥/B, as its [`Geometry`] says.
    pub velocity: N,
    /// μ = v⊥²/2B.
    pub moment: N,
}

/// The energy per mass h, without the perturbed potentials.
#[derive(Clone, Copy, Debug)]
pub struct Hamiltonian<N> {
    pub value: N,
    /// ∂h/∂u.
    pub by_velocity: N,
    /// ∇h at fixed u, which is minus the force per mass.
    pub gradient: Components<N>,
    /// v∥.
    pub speed: N,
}

/// h = v∥²/2 + μB, and its derivatives.
#[inline(always)]
pub fn hamiltonian<N: Number>(geometry: &Geometry<N>, centre: &GuidingCentre<N>) -> Hamiltonian<N> {
    let (strength, velocity, moment) = (geometry.strength, centre.velocity, centre.moment);
    let (speed, by_velocity, by_strength) = match geometry.velocity {
        Velocity::Parallel => (velocity, velocity, moment),
        Velocity::OverField => {
            let speed = velocity * strength;
            (speed, speed * strength, velocity.mul_add(speed, moment))
        }
    };
    let value = (speed * 0.5).mul_add(speed, moment * strength);
    Hamiltonian { value, by_velocity, gradient: geometry.strength_gradient * by_strength, speed }
}

/// The motion in the equilibrium. With β and u of the [`Geometry`]:
///
/// ```text
/// B* = B + ρ* (m/Z) u ∇×β,      D = β·B*
/// Ṙ₀ = [ (∂h/∂u) B* + ρ* (m/Z) β×∇h ]/D
/// u̇₀ = −B*·∇h/D
/// ```
///
/// It conserves h whatever the errors of the geometry, the volume J D dr dθ dφ du if ∇·B* = 0, and the toroidal
/// momentum ρ* (m/Z) u β_φ − ψ in an axisymmetric field.
#[derive(Clone, Copy, Debug)]
pub struct Orbit<N> {
    pub hamiltonian: Hamiltonian<N>,
    /// The part of Ṙ₀ along B.
    pub streaming: Components<N>,
    /// The rest: the curvature and ∇B drifts.
    pub drift: Components<N>,
    /// u̇₀, from the mirror force.
    pub acceleration: N,
    /// B/D, (B* − B)/D and β/JD.
    field: Components<N>,
    bending: Components<N>,
    direction: Components<N>,
    /// ρ* (m/Z) β×∇h/D.
    gradient_drift: Components<N>,
}

/// The gyro-averaged potentials at a guiding centre.
#[derive(Clone, Copy, Debug)]
pub struct Potentials<N> {
    /// ∇⟨φ⟩.
    pub electric: Components<N>,
    pub magnetic: Option<VectorPotential<N>>,
}

/// A∥ = A_s + A_h, split into a symplectic and a Hamiltonian part. It needs u = v∥.
#[derive(Clone, Copy, Debug)]
pub struct VectorPotential<N> {
    /// ∇⟨A∥⟩.
    pub gradient: Components<N>,
    /// ⟨A_h⟩, and its gradient.
    pub hamiltonian: N,
    pub hamiltonian_gradient: Components<N>,
    /// (B·∇⟨φ⟩ + B ∂⟨A_s⟩/∂t)/B^φ. The ideal Ohm's law ∂A_s/∂t = −b·∇φ leaves only what the gyro-average adds.
    pub ohm_residual: N,
}

/// What the potentials add to an [`Orbit`].
#[derive(Clone, Copy, Debug)]
pub struct Perturbation<N> {
    /// The part of Ṙ₁ across the field: the E×B drift, and the streaming along perturbed field lines.
    pub drift: Components<N>,
    /// The part along it, since u is v∥ + (Z/m) A_h.
    pub streaming: Components<N>,
    /// u̇₁.
    pub acceleration: N,
    /// −(m/Z) dh/dt, which is Ṙ₀·∇⟨φ⟩ if there is no A∥.
    pub power: N,
    /// The parts of Ṙ₀·∇⟨φ⟩ from streaming and from the drifts.
    pub streaming_power: N,
    pub drift_power: N,
}

impl<N: Number> Orbit<N> {
    #[inline(always)]
    pub fn new(particle: &Particle, geometry: &Geometry<N>, centre: &GuidingCentre<N>) -> Self {
        let hamiltonian = hamiltonian(geometry, centre);
        let bending = geometry.curl * (centre.velocity * particle.gyroradius);
        // A table's own error could bring D to zero within a hair of the axis.
        let at_rest = geometry.direction.dot(geometry.field);
        let inverse = (at_rest + geometry.direction.dot(bending)).max(at_rest * 0.5).recip();
        let (field, bending, direction) = (geometry.field * inverse, bending * inverse, geometry.direction * inverse);
        let gradient_drift = direction.cross(hamiltonian.gradient) * inverse.constant(particle.gyroradius);
        Self {
            hamiltonian,
            streaming: field * hamiltonian.by_velocity,
            drift: bending.mul_add(hamiltonian.by_velocity, gradient_drift),
            acceleration: -(field + bending).dot(hamiltonian.gradient),
            field,
            bending,
            direction,
            gradient_drift,
        }
    }

    /// The motion in the potentials, with mixed variables for A∥ (Mishchenko et al., Phys. Plasmas 21, 092110
    /// (2014)). With χ = φ − uA_h, the ∇B drift v_B = ρ* (m/Z) β×∇h/D, and every potential gyro-averaged:
    ///
    /// ```text
    /// Ṙ₁ = [ ρ* β×∇(φ − uA∥) − (Z/m) A_h B* ]/D
    /// u̇₁ = −(Z/m) (G + v_B·∇A_s),      G = (B* − ρ* β×∇A_s)·∇χ/D + ∂A_s/∂t
    /// −(m/Z) dh/dt = (∂h/∂u) G + v_B·∇χ − u̇₀ A_h
    /// ```
    ///
    /// The product of ∇A_s and ∇χ is kept only if the problem is `nonlinear`. That of A_h and ∇A_s in Ṙ₁ is left out.
    #[inline(always)]
    pub fn perturbation(&self, particle: &Particle, potentials: &Potentials<N>, nonlinear: bool) -> Perturbation<N> {
        let (electric, velocity) = (potentials.electric, self.hamiltonian.by_velocity);
        let (zero, rho_star) = (velocity.zero(), velocity.constant(particle.rho_star));
        let along = self.field.dot(electric);
        let (streaming_power, drift_power) = (velocity * along, self.drift.dot(electric));
        let Some(magnetic) = &potentials.magnetic else {
            return Perturbation {
                drift: self.direction.cross(electric) * rho_star,
                streaming: Components::new(zero, zero, zero),
                acceleration: -((along + self.bending.dot(electric)) * particle.charge_to_mass),
                power: streaming_power + drift_power,
                streaming_power,
                drift_power,
            };
        };
        let chi = magnetic.hamiltonian_gradient.mul_add(-velocity, electric);
        let symplectic = magnetic.gradient - magnetic.hamiltonian_gradient;
        let flutter = self.direction.cross(symplectic).dot(chi) * (particle.rho_star * f64::from(nonlinear));
        let inductive = velocity * self.field.dot(magnetic.hamiltonian_gradient);
        let force = self.field.toroidal.mul_add(magnetic.ohm_residual, self.bending.dot(chi) - inductive - flutter);
        Perturbation {
            drift: self.direction.cross(magnetic.gradient.mul_add(-velocity, electric)) * rho_star,
            streaming: (self.field + self.bending) * -(magnetic.hamiltonian * particle.charge_to_mass),
            acceleration: -((force + self.gradient_drift.dot(symplectic)) * particle.charge_to_mass),
            power: velocity.mul_add(force, self.gradient_drift.dot(chi)) - self.acceleration * magnetic.hamiltonian,
            streaming_power,
            drift_power,
        }
    }
}
