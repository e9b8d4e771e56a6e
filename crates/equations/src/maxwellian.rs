//! The local Maxwellian f₀ = n T^(−3/2) exp(−E/T), without its constant (m/2π)^(3/2).

use crate::number::Number;

/// The Maxwellian at one radius and energy.
#[derive(Clone, Copy, Debug)]
pub struct Maxwellian<N> {
    /// f₀.
    pub value: N,
    /// See [`drive`].
    pub drive: N,
    pub inverse_temperature: N,
}

/// ln f₀ = ln n − (3/2) ln T − E/T. The caller has the exponential that suits its numbers.
#[inline(always)]
pub fn logarithm<N: Number>(log_density: N, log_temperature: N, energy_over_temperature: N) -> N {
    log_density - log_temperature.mul_add(log_density.constant(1.5), energy_over_temperature)
}

/// −∂(ln f₀)/∂r at fixed energy, which is κ_n + (E/T − 3/2) κ_T with κ_n = −n′/n and κ_T = −T′/T.
#[inline(always)]
pub fn drive<N: Number>(density_gradient: N, temperature_gradient: N, energy_over_temperature: N) -> N {
    (energy_over_temperature - density_gradient.constant(1.5)).mul_add(temperature_gradient, density_gradient)
}
