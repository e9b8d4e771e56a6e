//! The diffusion in velocity of a test particle a among Maxwellian particles b (Helander & Sigmar, Collisional
//! Transport in Magnetized Plasmas, chapter 3). Speeds x are in √(2T/m) of their own species.

use std::f64::consts::PI;

/// Rates in units of ν_ab = n_b Z_a² Z_b² e⁴ ln Λ/(4π ε₀² m_a² (2T_a/m_a)^(3/2)).
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    /// ν_D = [erf(x_b) − G(x_b)]/x_a³, of scattering in pitch.
    pub deflection: f64,
    /// ν∥ = 2G(x_b)/x_a³, of diffusion in speed. The rate of slowing down follows from it by Einstein's relation.
    pub parallel: f64,
}

/// Chandrasekhar's G(x) = [erf(x) − x erf′(x)]/2x². Where that difference would lose digits, it is its series.
fn chandrasekhar(x: f64) -> f64 {
    if x < 0.01 {
        return 2.0 * x / (3.0 * PI.sqrt()) * (1.0 - 0.6 * x * x);
    }
    (libm::erf(x) - 2.0 * x * (-x * x).exp() / PI.sqrt()) / (2.0 * x * x)
}

/// For a particle whose speed is `own` as x_a, and `other` as x_b.
pub fn rates(own: f64, other: f64) -> Rates {
    let (chandrasekhar, cube) = (chandrasekhar(other), own.powi(3));
    Rates { deflection: (libm::erf(other) - chandrasekhar) / cube, parallel: 2.0 * chandrasekhar / cube }
}

#[cfg(test)]
mod tests {
    use super::*;
    use numerics::quadrature::gauss_legendre;

    /// The diffusion tensor is the Hessian of Rosenbluth's potential g = ⟨|v − v′|⟩, so ν_D = g′/x³ and ν∥ = g″/x².
    /// A shell of speed y gives g = x + y²/3x outside it, and y + x²/3y inside.
    #[test]
    fn the_rates_are_those_of_rosenbluths_potential() {
        for x in [0.005, 0.02, 0.5, 1.0, 4.0] {
            let mean = |slower: &dyn Fn(f64) -> f64, faster: &dyn Fn(f64) -> f64| {
                let shells = gauss_legendre(48, 0.0, x).into_iter().chain(gauss_legendre(48, x, 9.0));
                let part =
                    |y: f64| 4.0 / PI.sqrt() * y * y * (-y * y).exp() * if y < x { slower(y) } else { faster(y) };
                shells.map(|(y, weight)| weight * part(y)).sum::<f64>()
            };
            let slope = mean(&|y| 1.0 - y * y / (3.0 * x * x), &|y| 2.0 * x / (3.0 * y));
            let curvature = mean(&|y| 2.0 * y * y / (3.0 * x.powi(3)), &|y| 2.0 / (3.0 * y));
            let Rates { deflection, parallel } = rates(x, x);
            // The series' next term is 3x⁴/14.
            assert!((deflection * x.powi(3) / slope - 1.0).abs() < 1e-9, "{x}");
            assert!((parallel * x * x / curvature - 1.0).abs() < 1e-9, "{x}");
        }
    }
}
