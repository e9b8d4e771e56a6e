//! A tokamak's flux surface as a Fourier series: R = R_axis + d cos θ and Z = Z_axis + stretch × d sin θ.

use super::Outline;
use numerics::Complex;
use numerics::splines::root;
use std::f64::consts::TAU;

pub(super) const RAYS: usize = 256;
/// Enough for the corner near an X-point, and few enough to smooth the flux map's cells.
const HARMONICS: usize = 48;

/// A real function of θ with the period 2π.
#[derive(Clone)]
pub(super) struct Periodic(Vec<Complex>);

impl Periodic {
    /// From values at even steps, the first at θ = 0.
    pub fn through(values: &[f64]) -> Self {
        let count = values.len();
        let turns: Vec<Complex> = (0..count).map(|n| Complex::cis(-TAU * n as f64 / count as f64)).collect();
        let harmonic = |m: usize| {
            let sum: Complex = values.iter().enumerate().map(|(n, value)| value * turns[m * n % count]).sum();
            sum * if m == 0 { 1.0 } else { 2.0 } / count as f64
        };
        Self((0..=HARMONICS).map(harmonic).collect())
    }

    pub fn mean(&self) -> f64 {
        self.0[0].re
    }

    fn terms(&self, theta: f64) -> impl Iterator<Item = (f64, Complex)> {
        let turn = Complex::cis(theta);
        let phases = std::iter::successors(Some(Complex::ONE), move |phase| Some(phase * turn));
        self.0.iter().zip(phases).enumerate().map(|(m, (harmonic, phase))| (m as f64, harmonic * phase))
    }

    /// The value and its first two derivatives.
    pub fn at(&self, theta: f64) -> [f64; 3] {
        self.terms(theta).fold([0.0; 3], |[a, b, c], (m, term)| [a + term.re, b - m * term.im, c - m * m * term.re])
    }

    /// The θ at which its integral from 0, over its mean, is this angle.
    pub fn unwind(&self, angle: f64) -> f64 {
        root(|theta| self.integral(theta) / self.mean() - angle, [angle - TAU, angle + TAU])
    }

    fn integral(&self, theta: f64) -> f64 {
        let wavy = |theta: f64| self.terms(theta).skip(1).map(|(m, term)| term.im / m).sum::<f64>();
        self.mean() * theta + wavy(theta) - wavy(0.0)
    }
}

/// R and Z of a point of the surface, their first two derivatives in θ, and their derivative in r.
pub(crate) struct Curve {
    pub position: [f64; 2],
    pub along: [f64; 2],
    pub bend: [f64; 2],
    pub outward: [f64; 2],
}

#[derive(Clone)]
pub(crate) struct Contour {
    pub(super) axis: [f64; 2],
    pub(super) stretch: f64,
    pub(super) distance: Periodic,
    /// ∂d/∂ψ_N.
    pub(super) spacing: Periodic,
    /// The unit in which [`Self::curve`] gives lengths, and dr/dψ_N.
    pub(super) unit: f64,
    pub(super) radius_slope: f64,
}

impl Contour {
    /// A point of the surface that lies `offset` further out in ψ_N, to first order.
    pub(super) fn position(&self, theta: f64, offset: f64) -> [f64; 2] {
        let (distance, (sin, cos)) = (self.distance.at(theta)[0] + offset * self.spacing.at(theta)[0], theta.sin_cos());
        [self.axis[0] + distance * cos, self.axis[1] + self.stretch * distance * sin]
    }

    pub(super) fn outline(&self, offset: f64) -> Outline {
        Outline::of(|theta| self.position(theta, offset))
    }

    pub(crate) fn curve(&self, theta: f64) -> Curve {
        let ([distance, slope, bend], (sin, cos)) = (self.distance.at(theta).map(|d| d / self.unit), theta.sin_cos());
        let vector = |out: f64, around: f64| [out * cos - around * sin, self.stretch * (out * sin + around * cos)];
        let offset = vector(distance, 0.0);
        Curve {
            position: [0, 1].map(|n| self.axis[n] / self.unit + offset[n]),
            along: vector(slope, distance),
            bend: vector(bend - distance, 2.0 * slope),
            outward: vector(self.spacing.at(theta)[0] / self.radius_slope, 0.0),
        }
    }
}
