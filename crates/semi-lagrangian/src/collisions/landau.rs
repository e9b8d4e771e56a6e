//! The linearised Landau operator between like particles, on the polynomials up to the fifth degree in the velocity.

use numerics::quadrature::gauss_legendre;
use std::array::from_fn;
use std::f64::consts::{PI, SQRT_2};

pub const HERMITE: usize = 6;
pub const LAGUERRE: usize = 3;
pub const COUNT: usize = 12;
/// The degrees of each polynomial in x = v∥/v_t and y = v⊥²/2v_t². They are orthonormal under a Maxwellian.
pub const DEGREES: [[usize; 2]; COUNT] =
    [[0, 0], [1, 0], [2, 0], [0, 1], [3, 0], [1, 1], [4, 0], [2, 1], [0, 2], [5, 0], [3, 1], [1, 2]];

pub type Matrix = [[f64; COUNT]; COUNT];

/// Each polynomial's gradient at a velocity whose first part is along the field.
fn gradients([x, first, second]: [f64; 3]) -> [[f64; 3]; COUNT] {
    let (y, mut hermite) = (0.5 * (first * first + second * second), [1.0, x, 0.0, 0.0, 0.0, 0.0]);
    for n in 2..HERMITE {
        hermite[n] = (x * hermite[n - 1] - (n as f64 - 1.0).sqrt() * hermite[n - 2]) / (n as f64).sqrt();
    }
    let laguerre = [[1.0, 0.0], [y - 1.0, 1.0], [0.5 * y * y - 2.0 * y + 1.0, y - 2.0]];
    DEGREES.map(|[a, b]| {
        let across = hermite[a] * laguerre[b][1];
        [(a as f64).sqrt() * hermite[a.saturating_sub(1)] * laguerre[b][0], across * first, across * second]
    })
}

/// −⟨p, Cq⟩/ν. With u = v − v′ in v_t, and a mean over two Maxwellians, it is
///
/// ```text
/// ⟨ (∇p − ∇p′)·(u² − uu)·(∇q − ∇q′)/u³ ⟩/√2
/// ```
///
/// The integrand is a polynomial in the mean velocity and in the direction of u, for which the rules are exact.
pub fn rates() -> Matrix {
    let root = 6_f64.sqrt();
    let hermite = [(-1.0, -root), (-1.0, root), (1.0, -root), (1.0, root)]
        .map(|(sign, root): (f64, f64)| (sign * (0.5 * (3.0 + root)).sqrt(), (3.0 - root) / 12.0));
    let (mut rates, cosines) = ([[0.0; COUNT]; COUNT], gauss_legendre(8, -1.0, 1.0));
    for (speed, weight) in gauss_legendre(40, 0.0, 16.0) {
        let weight = weight * speed * (-0.25 * speed * speed).exp() / (4.0 * PI.sqrt() * SQRT_2);
        for (&(cos, part), node) in cosines.iter().flat_map(|cosine| (0..64).map(move |node| (cosine, node))) {
            let (sin, centre) = ((1.0 - cos * cos).sqrt(), [node % 4, node / 4 % 4, node / 16].map(|n| hermite[n]));
            let [one, other] =
                [0.5, -0.5].map(|half| gradients(from_fn(|n| centre[n].0 + half * speed * [cos, sin, 0.0][n])));
            let across: [[f64; 2]; COUNT] = from_fn(|p| {
                let change: [f64; 3] = from_fn(|n| one[p][n] - other[p][n]);
                [cos * change[1] - sin * change[0], change[2]]
            });
            let weight = weight * part * centre.iter().map(|node| node.1).product::<f64>();
            for (row, p) in rates.iter_mut().zip(&across) {
                row.iter_mut().zip(&across).for_each(|(rate, q)| *rate += weight * (p[0] * q[0] + p[1] * q[1]));
            }
        }
    }
    rates
}

/// exp(−`collisions` × `rates`) − 1, by scaling and squaring.
pub fn relaxation(rates: &Matrix, collisions: f64) -> Matrix {
    let halvings = (1e4 * collisions).log2().clamp(0.0, 60.0) as i32;
    let mut change = rates.map(|row| row.map(|rate| -rate * collisions * 0.5_f64.powi(halvings)));
    for _ in 0..halvings {
        change =
            change.map(|row| from_fn(|q| 2.0 * row[q] + row.iter().zip(&change).map(|(a, b)| a * b[q]).sum::<f64>()));
    }
    change
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Braginskii, Rev. Plasma Phys. 1, 205 (1965), kept the same polynomials, and gives three or four figures.
    #[test]
    fn heat_conductivity_and_viscosity_are_braginskiis() {
        let response = |terms: [(usize, f64); 2]| {
            let mut drive = [0.0; COUNT];
            terms.iter().for_each(|&(index, size)| drive[index] = size);
            let solution = numerics::elimination::solve(rates(), drive);
            drive.iter().zip(solution).map(|(a, b)| a * b).sum::<f64>() * 4.0 / (3.0 * (2.0 * PI).sqrt())
        };
        // x (v² − 5)/2, and x² − v²/3.
        let conductivity = response([(4, 1.5_f64.sqrt()), (5, 1.0)]);
        let viscosity = 0.75 * response([(2, 2.0 * SQRT_2 / 3.0), (3, -2.0 / 3.0)]);
        assert!((conductivity - 3.906).abs() < 1e-3 && (viscosity - 0.96).abs() < 5e-3, "{conductivity} {viscosity}");
    }
}
