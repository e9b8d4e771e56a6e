//! Averages over a gyro-ring, and the polarisation that they leave.

use numerics::number::Number;
use std::f64::consts::SQRT_2;

/// ρ = `unit` √(2μ/B), where `unit` is the gyroradius at unit speed and field, in the unit of length that is wanted.
#[inline(always)]
pub fn gyroradius<N: Number>(unit: f64, moment_over_field: N) -> N {
    moment_over_field.sqrt() * (SQRT_2 * unit)
}

/// J₀(k⊥ρ): the mean of a wave around the ring, over its value at the centre.
pub fn ring_average(argument: f64) -> f64 {
    libm::j0(argument)
}

/// 2J₁(k⊥ρ)/k⊥ρ: the same over the disc within the ring, which is how a particle feels δB∥.
pub fn disc_average(argument: f64) -> f64 {
    if argument > 1e-8 { 2.0 * libm::j1(argument) / argument } else { 1.0 }
}

/// The derivatives of those two in (k⊥ρ)², which are −J₁/2k⊥ρ and −J₂/(k⊥ρ)².
pub fn slopes(argument: f64) -> [f64; 2] {
    [-0.25 * disc_average(argument), if argument > 1e-8 { -libm::jn(2, argument) / argument.powi(2) } else { -0.125 }]
}

/// Padé's form b/(1 + b) of a Maxwellian's polarisation 1 − Γ₀(b), with b = k⊥²ρ² at the speed √(T/m). It is exact
/// at both ends, and between them errs by at most 7%.
pub fn pade_polarisation(b: f64) -> f64 {
    b / (1.0 + b)
}

#[cfg(test)]
mod tests {
    use super::*;
    use numerics::quadrature::gauss_legendre;

    fn integral(end: f64, function: impl Fn(f64) -> f64) -> f64 {
        gauss_legendre(96, 0.0, end).iter().map(|&(x, weight)| weight * function(x)).sum()
    }

    #[test]
    fn a_disc_is_made_of_rings() {
        for argument in [0.0, 1e-3, 0.7, 5.0] {
            let mean = integral(1.0, |radius| 2.0 * radius * ring_average(argument * radius));
            assert!((mean - disc_average(argument)).abs() < 1e-13, "{argument}");
        }
    }

    #[test]
    fn pades_polarisation_is_close_to_a_maxwellians() {
        for b in [0.01_f64, 0.3, 1.0, 3.0, 20.0] {
            let squared = |moment: f64| ring_average(gyroradius(b.sqrt(), moment)).powi(2);
            let exact = 1.0 - integral(30.0, |moment| (-moment).exp() * squared(moment));
            assert!((pade_polarisation(b) / exact - 1.0).abs() < 0.07, "{b}: {exact}");
        }
    }
}
