//! The diffusion in velocity of a test particle a among Maxwellian particles b (Helander & Sigmar, Collisional
//! Transport in Magnetized Plasmas, chapter 3). Speeds x are in √(2T/m) of their own species.

use numerics::quadrature::gauss_legendre;
use std::f64::consts::{PI, SQRT_2, TAU};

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

/// G(x)/x and its derivative, from which all the rates follow, by G′ = erf′ − 2G/x.
pub fn diffusion(x: f64) -> [f64; 2] {
    if x < 0.01 {
        return [1.0 - 0.6 * x * x, -1.2 * x].map(|part| part * 2.0 / (3.0 * PI.sqrt()));
    }
    let value = chandrasekhar(x) / x;
    [value, (2.0 / PI.sqrt() * (-x * x).exp() - 3.0 * value) / x]
}

/// The same as a random walk in three dimensions, which keeps the particle's own Maxwellian. Speeds v are in its √(T/m).
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    /// D = ν∥v²/2, which is the same in every direction, and dD/dv.
    pub diffusivity: f64,
    pub slope: f64,
    /// The rest of the scattering in pitch, ν_D − ν∥.
    pub turning: f64,
}

impl Walk {
    /// `ratio` is its thermal speed over that of the particles that it meets. `diffusion` is [`diffusion`], or a table of it.
    #[inline]
    pub fn new(speed: f64, ratio: f64, diffusion: impl Fn(f64) -> [f64; 2]) -> Self {
        let other = ratio * speed / SQRT_2;
        let [value, slope] = diffusion(other);
        Self {
            diffusivity: 2.0 * ratio * value,
            slope: SQRT_2 * ratio * ratio * slope,
            turning: ratio.powi(3) * (2.0 * value + slope / other),
        }
    }

    /// The rate at which the walk's drift changes the velocity: (D′ − Dv)/v.
    pub fn drift(&self, speed: f64) -> f64 {
        self.slope / speed - self.diffusivity
    }

    /// The mean rate of change of v²/2.
    pub fn heating(&self, speed: f64) -> f64 {
        3.0 * self.diffusivity + speed * speed * self.drift(speed)
    }
}

/// What the field particles of its own species do to δf = M v∥ vᵏ, for an even `power` k: C δf over M v∥, in ν_aa.
/// With Rosenbluth's potentials of δf, C δf = 2√2 M (4π δf − H + v² G″/2).
pub fn field_response(power: i32, speed: f64) -> f64 {
    let shape = |v: f64| v.powi(power + 1) * (-0.5 * v * v).exp() / TAU.powf(1.5);
    let integral = |from: f64, to: f64, order: i32| -> f64 {
        gauss_legendre(48, from, to).into_iter().map(|(v, weight)| weight * v.powi(order) * shape(v)).sum()
    };
    let outer = speed * integral(speed, speed + 10.0, 0);
    let first = integral(0.0, speed, 3) / speed.powi(2) + outer;
    let second = 1.2 * (integral(0.0, speed, 5) / speed.powi(4) + outer);
    8.0 * SQRT_2 * PI * (shape(speed) + (0.5 * speed * speed * second - first) / 3.0) / speed
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A shifted Maxwellian is steady, and Helander and Sigmar's rate of slowing down is 4G(x)/x.
    #[test]
    fn field_particles_give_back_the_momentum_that_a_walk_loses() {
        for speed in [0.01, 0.3, 1.0, 2.5, 6.0] {
            let (walk, x) = (Walk::new(speed, 1.0, diffusion), speed / SQRT_2);
            for found in [walk.turning - walk.drift(speed), field_response(0, speed)] {
                assert!((found * x / (4.0 * chandrasekhar(x)) - 1.0).abs() < 1e-4, "{speed}: {found}");
            }
        }
    }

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
