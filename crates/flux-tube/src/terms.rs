//! The terms of the gyrokinetic equation. Each is defined here and nowhere else, at one point of phase space.
//!
//! With h the non-adiabatic part of the distribution and F the Maxwellian, H = h/√F and g = H − (Z/T) √F χ obey
//!
//! ```text
//! ∂g/∂t = − θ̇ ∂H/∂θ − v̇∥ ∂H/∂v∥ − i ω_d H + i ω_* (Z/T) √F χ + {χ, g} + collisions + dissipation
//!         streaming    mirror force    drifts    drive
//! ```
//!
//! (Frieman & Chen, Phys. Fluids 25, 502 (1982)). Rates are in v_ref/L_ref and wavenumbers in 1/ρ_ref. Velocities are in
//! each species' v_t = √(T/m), and energies in its T.
//!
//! Nothing here knows a grid. [`crate::operator`] tabulates these functions, and the time step, the eigensolver's matrix,
//! its adjoint and the free-energy budget all read its tables. The bracket {χ, g} is in `step/bracket.rs`, and
//! collisions are in `step/collisions/tables.rs`.

use equations::{gyration, maxwellian};
use plasma::{Metric, Physics, Rotating, Species};
use std::f64::consts::TAU;

/// A gyrocentre, and the equilibrium where it is.
#[derive(Clone, Copy)]
pub struct Particle<'a> {
    pub physics: &'a Physics,
    pub species: &'a Species,
    pub metric: &'a Metric,
    /// v∥.
    pub velocity: f64,
    /// μ = v⊥²/2B.
    pub moment: f64,
}

impl Particle<'_> {
    pub fn with_velocity(self, velocity: f64) -> Self {
        Self { velocity, ..self }
    }

    /// v∥²/2 + U, in the frame that turns with the plasma.
    pub fn energy(self) -> f64 {
        0.5 * self.velocity.powi(2) + potential_energy(self)
    }
}

/// U = μB + 𝓔, the potential in which a particle moves along the field. 𝓔 is that of the centrifugal force, and of the
/// electric field that this causes.
pub fn potential_energy(Particle { species, metric, moment, .. }: Particle) -> f64 {
    moment * metric.field_strength + metric.rotating.energy(species)[0]
}

/// exp(−U/2), the factor of √F that depends on μ and θ.
pub fn root_equilibrium(particle: Particle) -> f64 {
    (-0.5 * potential_energy(particle)).exp()
}

/// exp(−v∥²/4)/(2π)^¼, the factor of √F that depends on v∥.
pub fn root_maxwellian(velocity: f64) -> f64 {
    (-0.25 * velocity * velocity).exp() / TAU.sqrt().sqrt()
}

/// exp(−μB/2), the same as [`root_equilibrium`] for a unit of the local density.
pub fn root_boltzmann(moment: f64, metric: &Metric) -> f64 {
    (-0.5 * moment * metric.field_strength).exp()
}

// Motion along the field.

/// v_t b·∇θ, the rate at which a thermal particle moves along the field.
pub fn transit_rate(species: &Species, metric: &Metric) -> f64 {
    species.thermal_speed() * metric.parallel_gradient
}

/// Parallel streaming, θ̇ = v_t v∥ b·∇θ.
pub fn streaming(particle: Particle) -> f64 {
    transit_rate(particle.species, particle.metric) * particle.velocity
}

/// The mirror force, v̇∥ = −v_t b·∇θ ∂U/∂θ, where `slope` is ∂U/∂θ of the [`potential_energy`].
///
/// The caller takes the slope, so that its differences along θ and v∥ together conserve particles and free energy.
pub fn mirror_force(particle: Particle, slope: f64) -> f64 {
    -transit_rate(particle.species, particle.metric) * slope
}

// Drifts across the field. Each returns its components along ∇x and ∇y, in v_ref ρ_ref/L_ref.

/// The ∇B drift, (T/Z) μB (b × ∇B)/B².
pub fn gradient_drift(Particle { species, metric, moment, .. }: Particle) -> [f64; 2] {
    metric.gradient_drift.map(|part| species.temperature / species.charge * moment * metric.field_strength * part)
}

/// The curvature drift, (T/Z) v∥² (b × κ)/B.
pub fn curvature_drift(Particle { species, metric, velocity, .. }: Particle) -> [f64; 2] {
    metric.curvature_drift.map(|part| species.temperature / species.charge * velocity * velocity * part)
}

/// The Coriolis drift, (2m v_t v∥/Z) b × (Ω × b)/B.
pub fn coriolis_drift(Particle { species, metric, velocity, .. }: Particle) -> [f64; 2] {
    metric.rotating.coriolis_drift.map(|part| species.mass / species.charge * species.thermal_speed() * velocity * part)
}

/// The centrifugal drift and the E×B drift that goes with it, b × (∇Φ − (m/Z) Ω²R ∇R)/B.
pub fn centrifugal_drift(Particle { species, metric, .. }: Particle) -> [f64; 2] {
    let Rotating { electric_drift, centrifugal_drift, .. } = metric.rotating;
    [0, 1].map(|axis| electric_drift[axis] + species.mass / species.charge * centrifugal_drift[axis])
}

/// v_d, the sum of all drifts. The drift frequency is ω_d = v_d·k.
pub fn drift(particle: Particle) -> [f64; 2] {
    let drifts = [gradient_drift, curvature_drift, coriolis_drift, centrifugal_drift].map(|drift| drift(particle));
    [0, 1].map(|axis| drifts.iter().map(|drift| drift[axis]).sum())
}

// The drive by the gradients of the Maxwellian.

/// The diamagnetic frequency over ky, ω_*/ky = (T/Z) [1/L_n + (v∥²/2 + U − 3/2)/L_T] + (m/Z) [−v_t v∥ (R B_φ/B) dΩ/dr − ∂K/∂r].
pub fn diamagnetic_drive(particle: Particle) -> f64 {
    let (species, rotating) = (particle.species, &particle.metric.rotating);
    let gradient = maxwellian::drive(species.density_gradient, species.temperature_gradient, particle.energy());
    let rotation = species.thermal_speed() * particle.velocity * rotating.parallel_drive + rotating.centrifugal_drive;
    species.temperature / species.charge * gradient + species.mass / species.charge * rotation
}

/// The factor on the drive of a fast ion whose drift `frequency` is clipped at `limit`.
///
/// Its response (ω − ω_*)/(ω − ω_d) tends to ω_*/ω_d, and both may be a hundred times the wave's ω. Slowing the two alike
/// keeps that ratio.
#[inline(always)]
pub fn slowing<N: equations::Number>(frequency: N, limit: N) -> N {
    limit / frequency.max(-frequency).max(limit)
}

/// |1/L_n| + |1/L_T| and the rotation's like, the size of the gradients in [`diamagnetic_drive`]. Where it is zero for all species, no mode grows.
pub fn drive_strength(species: &Species, metric: &Metric) -> f64 {
    let rotation = metric.rotating.parallel_drive.abs() / species.thermal_speed();
    species.density_gradient.abs() + species.temperature_gradient.abs() + rotation
}

// The fields. A particle feels χ = J₀ (φ − v_t v∥ A∥) + (T/Z) μ (2J₁/a) δB∥, where the Bessel functions are of
// a = k⊥v⊥/Ω. The same couplings weight its part in the fields' sources: see `operator/field.rs`.

/// Z/T, in the Boltzmann response H − g = (Z/T) √F χ.
pub fn boltzmann_response(species: &Species) -> f64 {
    species.charge / species.temperature
}

/// v⊥/Ω = a/k⊥, in ρ_ref.
pub fn gyroradius(Particle { species, metric, moment, .. }: Particle) -> f64 {
    gyration::gyroradius(species.gyroradius(), moment / metric.field_strength)
}

/// ∂χ/∂φ = J₀(a).
pub fn potential_coupling(argument: f64) -> f64 {
    gyration::ring_average(argument)
}

/// ∂χ/∂A∥ over v∥ J₀(a), which is −v_t.
pub fn current_coupling(species: &Species) -> f64 {
    -species.thermal_speed()
}

/// ∂χ/∂δB∥ = (T/Z) μ 2J₁(a)/a, or zero if there is no δB∥.
pub fn compression_coupling(Particle { physics, species, moment, .. }: Particle, argument: f64) -> f64 {
    let disc_average = gyration::disc_average(argument);
    if physics.compressible { moment * species.temperature / species.charge * disc_average } else { 0.0 }
}

/// What the equations for φ, A∥ and δB∥ hold with no particles: λ_D² k⊥², −2k⊥²/β and −2/β. With β = 0 there are no
/// magnetic fields, and 1 stands for 2/β so that their equations stay regular.
pub fn vacuum_response(physics: &Physics, wavenumber_squared: f64) -> [f64; 3] {
    let stiffness = if physics.beta > 0.0 { 2.0 / physics.beta } else { 1.0 };
    [physics.debye_length.powi(2) * wavenumber_squared, -stiffness * wavenumber_squared, -stiffness]
}

// Numerical dissipation.

/// Its rates for the main species.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dissipation {
    /// ν_z, the rate of the [`fourth_difference`] along θ.
    pub parallel: f64,
    /// The most by which the potential may amplify that: see [`crate::operator::dissipation_factors`].
    pub gain_limit: f64,
    /// ν_v, its rate along v∥.
    pub velocity: f64,
    /// ν_⊥, the damping rate of the largest kx and of the largest ky.
    pub hyperdiffusion: f64,
    /// n, the power of k with which that rate rises.
    pub hyperdiffusion_order: i32,
}

/// The rate ν_⊥ (|kx|ⁿ + |ky|ⁿ) at which hyperdiffusion damps g, with each k over the largest in the box.
pub fn hyperdiffusion(dissipation: &Dissipation, kx: f64, ky: f64) -> f64 {
    let order = dissipation.hyperdiffusion_order;
    dissipation.hyperdiffusion * (kx.abs().powi(order) + ky.abs().powi(order))
}

/// The weights of −(1/ws) δ²[ws² δ²(H/s)] on H at −2, −1, 1, 2 and 0 points along any axis, where δ is the undivided
/// difference. With s = √F and w the volume element it only removes free energy, conserves particles and spares a
/// Maxwellian. `root` and `volume` give s and w at an offset; w is zero where a second difference is left out.
pub fn fourth_difference(root: &dyn Fn(isize) -> f64, volume: &dyn Fn(isize) -> f64) -> [f64; 5] {
    const SECOND_DIFFERENCE: [f64; 3] = [1.0, -2.0, 1.0];
    [-2, -1, 1, 2, 0].map(|offset: isize| {
        let shared = (-1..=1).filter(|centre: &isize| (offset - centre).abs() <= 1);
        let terms = shared.map(|centre| {
            let weight = SECOND_DIFFERENCE[(1 - centre) as usize] * SECOND_DIFFERENCE[(1 + offset - centre) as usize];
            weight * volume(centre) * root(centre).powi(2) / (root(0) * root(offset))
        });
        -terms.sum::<f64>()
    })
}
