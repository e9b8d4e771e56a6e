//! The model of collisions, whatever the grid.
//!
//! Species a scatters off species b by diffusion in its velocity w, which is in units of √(T/m):
//!
//! ```text
//! ∂h/∂t = ∇·[F D·∇(h/F)],     D = ν_D (w² − ww)/2 + ν∥ ww/2,     x = w/√2
//! ν_D = ν_ab [erf(x_b) − G(x_b)]/x_a³,     ν∥ = 2 ν_ab G(x_b)/x_a³,     ν_ab = ν_aa Z_b²n_b/Z_a²n_a
//! ```
//!
//! with G the Chandrasekhar function. Lorentz has ν∥ = 0, and Lenard–Bernstein has D = ν_aa. The operator is minus the
//! gradient of the free energy that it destroys, 𝒬(h) = nT ∫ F ∇(h/F)·D·∇(h/F).
//!
//! The Sugama model (Sugama, Watanabe & Nunami, Phys. Plasmas 16, 112503 (2009)) gives back what each
//! pair loses of p = v∥, w²/2 and v⊥. With γ = 𝒬(Fp) and the amplitude u = 𝒬(h, Fp)/γ, it destroys
//!
//! ```text
//! [𝒬(h_a) − γ_a u_a²] + [𝒬(h_b) − γ_b u_b²] + γ_ab (u_a − u_b)²
//! ```
//!
//! No term is negative, and all vanish for a common flow and temperature. Hence the H-theorem, and
//! the conservation of momentum and energy, hold to rounding at any temperatures. γ_ab is the lighter
//! species' γ times Sugama's θ², and at equal temperatures this is his operator.

use plasma::{CollisionModel, Composition, Species};
use std::f64::consts::SQRT_2;

/// How many species get back what they lose to each other.
pub fn partners(plasma: &Composition, kind: CollisionModel) -> usize {
    if kind == CollisionModel::Sugama { plasma.kinetic.len() } else { 0 }
}

/// The species that scatter the kinetic one with this index, with their indices. Adiabatic ions come last, and take up
/// the momentum of others.
pub fn scatterers(plasma: &Composition, kind: CollisionModel, own: usize) -> impl Iterator<Item = (usize, &Species)> {
    let all = plasma.kinetic.iter().chain(plasma.adiabatic.iter().filter(|species| species.charge > 0.0));
    all.enumerate().filter(move |(index, _)| kind != CollisionModel::LenardBernstein || *index == own)
}

/// D across and along the velocity, at the speed `w` and for ν_ab = 1.
pub fn diffusion(kind: CollisionModel, a: &Species, b: &Species, w: f64) -> [f64; 2] {
    let (own, other) = (w / SQRT_2, w / SQRT_2 * a.thermal_speed() / b.thermal_speed());
    let rates = equations::collisions::rates(own, other);
    let [across, along] = [rates.deflection, rates.parallel].map(|rate| rate * own * own);
    match kind {
        CollisionModel::LenardBernstein => [1.0; 2],
        CollisionModel::Lorentz => [across, 0.0],
        CollisionModel::Sugama => [across, along],
    }
}

/// γ_ab/n_aT_a, from each species' own γ/nT.
pub fn friction(a: (&Species, f64), b: (&Species, f64)) -> f64 {
    let part = |(a, size): (&Species, f64), b: &Species| {
        let theta_squared = a.temperature * (a.mass + b.mass) / (a.temperature * b.mass + b.temperature * a.mass);
        let share = if a.mass == b.mass { 0.5 } else { f64::from(a.mass < b.mass) };
        share * theta_squared * a.density * a.temperature * size
    };
    (part(a, b.0) + part(b, a.0)) / (a.0.density * a.0.temperature)
}
