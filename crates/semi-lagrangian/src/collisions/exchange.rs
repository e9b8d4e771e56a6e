//! Collisions between different species on one ring, which pass momentum and energy from one to another.
//!
//! With the [parts](landau::parts) A and B of Landau's operator, the moments c of δf/M change as
//!
//! ```text
//! ċ_a = −√2 ν_ab α (T_a/T̄) [A c_a − (v_b/v_a) B c_b],      α = v_a/√(v_a² + v_b²),      T̄ = (m_b T_a + m_a T_b)/(m_a + m_b)
//! ```
//!
//! That is exact at equal temperatures. At any others it still has the exact friction between two flows, conserves momentum and
//! energy, and never raises Σ T ∫ δf²/M. The Maxwellians themselves exchange no heat.

use super::landau::{self, COUNT};
use plasma::Species;
use std::f64::consts::SQRT_2;

/// Matrices are square, and take the moments of δf of each species in turn.
pub struct Exchange {
    rates: Vec<f64>,
    /// Each species' ν with itself, and the largest with another.
    own: Vec<f64>,
    scale: f64,
}

impl Exchange {
    pub fn new(species: &[Species]) -> Self {
        let (size, mut scale) = (COUNT * species.len(), 0.0_f64);
        let mut rates = vec![0.0; size * size];
        for ((a, own), (b, other)) in
            species.iter().enumerate().flat_map(|own| species.iter().enumerate().map(move |other| (own, other)))
        {
            if a == b {
                continue;
            }
            let share = own.thermal_speed() / own.thermal_speed().hypot(other.thermal_speed());
            let mean = (other.mass * own.temperature + own.mass * other.temperature) / (own.mass + other.mass);
            let (rate, [test, field]) =
                (SQRT_2 * own.rate_with(other) * share * own.temperature / mean, landau::parts(share));
            let ratio = other.thermal_speed() / own.thermal_speed() * own.density / other.density;
            for [p, q] in (0..COUNT * COUNT).map(|at| [at / COUNT, at % COUNT]) {
                let row = &mut rates[(a * COUNT + p) * size..];
                row[a * COUNT + q] += rate * test[p][q];
                row[b * COUNT + q] -= rate * ratio * field[p][q];
            }
            scale = scale.max(rate);
        }
        Self { rates, own: species.iter().map(|own| own.collision_frequency).collect(), scale }
    }

    /// What this time adds to the moments, after each species has relaxed among itself at the `like` rates.
    pub fn change(&self, like: &[f64], time: f64) -> Vec<f64> {
        let (size, mut first) = (COUNT * self.own.len(), vec![0.0; self.rates.len()]);
        for (species, rate) in self.own.iter().enumerate() {
            for (at, change) in landau::relaxation(like, 1.0, rate * time).into_iter().enumerate() {
                let [p, q] = [at / COUNT, at % COUNT].map(|n| species * COUNT + n);
                first[p * size + q] = change + f64::from(p == q);
            }
        }
        landau::product(&landau::relaxation(&self.rates, self.scale, time), &first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::PI;

    /// The rates are Spitzer's, as in Helander & Sigmar, Collisional Transport in Magnetized Plasmas, section 3.4.
    #[test]
    fn a_flow_and_a_temperature_relax_at_their_exact_rates_and_are_conserved() {
        let species = |charge: f64, mass: f64, density: f64| {
            let (name, collision_frequency) = (String::new(), charge.powi(4) * density / mass.sqrt());
            let (temperature, density_gradient, temperature_gradient, scattering) = (1.0, 0.0, 0.0, 1.0);
            Species {
                name,
                charge,
                mass,
                density,
                temperature,
                density_gradient,
                temperature_gradient,
                collision_frequency,
                scattering,
                trapped: false,
            }
        };
        let [ion, carbon] = [species(1.0, 1.0, 0.8), species(6.0, 6.0, 0.03)];
        let (rates, size) = (Exchange::new(&[ion.clone(), carbon.clone()]).rates, 2 * COUNT);
        let friction = ion.rate_with(&carbon) * 4.0 / (3.0 * PI.sqrt()) / (1.0 + ion.mass / carbon.mass).sqrt();
        assert!((rates[size + 1] / friction - 1.0).abs() < 1e-12);
        assert!((ion.mass.sqrt() * rates[size + 1] + carbon.mass.sqrt() * rates[(COUNT + 1) * size + 1]).abs() < 1e-12);
        // The energy is x²/2 + y, whose part along the normalised polynomials is this.
        let energy = [(2, SQRT_2.recip()), (3, 1.0)];
        let heating = |first: usize| {
            energy.iter().flat_map(|&(p, a)| energy.map(|(q, b)| a * b * rates[(first + p) * size + q])).sum::<f64>()
                / 1.5
        };
        assert!((heating(0) / (2.0 * friction * ion.mass / (ion.mass + carbon.mass)) - 1.0).abs() < 1e-12);
        assert!((heating(0) + heating(COUNT)).abs() < 1e-12);
    }
}
