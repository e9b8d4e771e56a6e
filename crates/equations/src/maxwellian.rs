//! The local Maxwellian f₀ = n T^(−3/2) exp(−E/T), without its constant (m/2π)^(3/2).

use numerics::number::Number;

/// The Maxwellian at one radius and energy.
#[derive(Clone, Copy, Debug)]
pub struct Maxwellian<N> {
    /// f₀.
    pub value: N,
    /// See [`drive`].
    pub drive: N,
    pub inverse_temperature: N,
}

impl<N: Number> Maxwellian<N> {
    /// `density` and `temperature` are each a logarithm and its κ. The energy is in T_ref.
    #[inline(always)]
    pub fn new(
        [log_density, density_gradient]: [N; 2],
        [log_temperature, temperature_gradient]: [N; 2],
        energy: N,
    ) -> Self {
        let inverse_temperature = (-log_temperature).exp();
        let reduced = energy * inverse_temperature;
        Self {
            value: (log_density - log_temperature.mul_add(energy.constant(1.5), reduced)).exp(),
            drive: drive(density_gradient, temperature_gradient, reduced),
            inverse_temperature,
        }
    }
}

/// −∂(ln f₀)/∂r at fixed energy, which is κ_n + (E/T − 3/2) κ_T with κ_n = −n′/n and κ_T = −T′/T.
#[inline(always)]
pub fn drive<N: Number>(density_gradient: N, temperature_gradient: N, energy_over_temperature: N) -> N {
    (energy_over_temperature - density_gradient.constant(1.5)).mul_add(temperature_gradient, density_gradient)
}
