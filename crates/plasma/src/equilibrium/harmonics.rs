//! One surface of a VMEC equilibrium, as Fourier series in its two angles.

use super::Facts;
use formats::vmec::Series;
use numerics::splines::Spline;
use std::f64::consts::PI;

/// m, n, and the coefficients of the cosine and the sine, each with its derivative in ρ.
pub(super) struct Harmonics(Vec<([f64; 2], [[f64; 2]; 2])>);

/// One surface, in VMEC's angles.
pub(super) struct Shape {
    pub facts: Facts,
    pub minor_radius: f64,
    pub field_periods: usize,
    pub axisymmetric: bool,
    /// 1 if the field points towards rising φ, and else −1.
    pub direction: f64,
    pub major: Harmonics,
    pub height: Harmonics,
    pub lambda: Harmonics,
    pub field: Harmonics,
}

impl Harmonics {
    pub fn new(series: &Series, mesh: &[f64], rho: f64) -> Self {
        let count = series.harmonics.len();
        let part = |values: &[f64], harmonic: usize| {
            let column: Vec<f64> = values.iter().skip(harmonic).step_by(count).copied().collect();
            if column.is_empty() { [0.0; 2] } else { Spline::new(mesh, &column).at(rho) }
        };
        let each = series.harmonics.iter().enumerate();
        Self(
            each.map(|(index, &numbers)| (numbers, [part(&series.cosine, index), part(&series.sine, index)])).collect(),
        )
    }

    /// The greatest m and |n|.
    pub fn orders(&self) -> [f64; 2] {
        [0, 1].map(|axis| self.0.iter().map(|term| term.0[axis].abs()).fold(0.0, f64::max))
    }

    /// The series in θ alone that holds on one plane, which is much shorter.
    pub fn on_plane(&self, phi: f64) -> Self {
        let mut terms: Vec<([f64; 2], [[f64; 2]; 2])> = Vec::new();
        for &([m, n], [even, odd]) in &self.0 {
            if terms.last().is_none_or(|last| last.0[0] != m) {
                terms.push(([m, 0.0], [[0.0; 2]; 2]));
            }
            let ((sin, cos), last) = ((n * phi).sin_cos(), terms.len() - 1);
            for part in 0..2 {
                terms[last].1[0][part] += even[part] * cos - odd[part] * sin;
                terms[last].1[1][part] += even[part] * sin + odd[part] * cos;
            }
        }
        Self(terms)
    }

    /// That of the derivative in φ.
    pub fn toroidal_slope(&self) -> Self {
        let slope = |&([m, n], [even, odd]): &([f64; 2], [[f64; 2]; 2])| {
            ([m, n], [odd.map(|part| -n * part), even.map(|part| n * part)])
        };
        Self(self.0.iter().map(slope).collect())
    }

    /// The value, and its derivatives in ρ, θ and φ.
    pub fn at(&self, theta: f64, phi: f64) -> [f64; 4] {
        self.0.iter().fold([0.0; 4], |sums, &([m, n], [even, odd])| {
            let (sin, cos) = (m * theta - n * phi).sin_cos();
            let slope = odd[0] * cos - even[0] * sin;
            let terms = [even[0] * cos + odd[0] * sin, even[1] * cos + odd[1] * sin, m * slope, -n * slope];
            [0, 1, 2, 3].map(|index| sums[index] + terms[index])
        })
    }
}

impl Shape {
    /// VMEC's θ, from the straight one θ + λ, by Newton's method kept within a bracket.
    pub fn own_angle(&self, straight: f64, phi: f64) -> f64 {
        let (mut theta, mut bracket) = (straight, [straight - PI, straight + PI]);
        for _ in 0..60 {
            let [lambda, _, slope, _] = self.lambda.at(theta, phi);
            let miss = theta + lambda - straight;
            if miss.abs() < 1e-12 {
                break;
            }
            bracket[usize::from(miss > 0.0)] = theta;
            let next = theta - miss / (1.0 + slope);
            theta = if bracket[0] < next && next < bracket[1] { next } else { 0.5 * (bracket[0] + bracket[1]) };
        }
        theta
    }
}
