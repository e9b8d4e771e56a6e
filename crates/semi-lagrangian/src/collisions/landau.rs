//! The linearised Landau operator, on the polynomials up to the fifth degree in the velocity.

use numerics::quadrature::gauss_legendre;
use std::array::from_fn;
use std::f64::consts::{FRAC_1_SQRT_2, PI};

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

/// The two parts of the operator between a species a and a species b, where `share` is v_a/√(v_a² + v_b²) for their thermal speeds.
/// With z for the difference of two velocities over that root, and a mean over the two Maxwellians, they are
///
/// ```text
/// A = ⟨ ∇p·(z² − zz)·∇q/z³ ⟩,      B = ⟨ ∇p·(z² − zz)·∇q′/z³ ⟩
/// ```
///
/// p and q are polynomials of a, and q′ one of b. The integrand is a polynomial in z and in the velocity of the pair's centre, for
/// which these rules of Gauss are exact.
pub fn parts(share: f64) -> [Matrix; 2] {
    const RADIAL: [(f64, f64); 3] = [
        (0.415_774_556_783_479, 0.711_093_009_929_173),
        (2.294_280_360_279_042, 0.278_517_733_569_241),
        (6.289_945_082_937_479, 0.010_389_256_501_586),
    ];
    let node = |sign: f64, root: f64| (sign * (5.0 + root).sqrt(), (7.0 - 2.0 * root) / 60.0);
    let (root, other) = (10_f64.sqrt(), (1.0 - share * share).sqrt());
    let hermite = [node(-1.0, root), node(-1.0, -root), (0.0, 8.0 / 15.0), node(1.0, -root), node(1.0, root)];
    let (mut parts, cosines) = ([[[0.0; COUNT]; COUNT]; 2], gauss_legendre(6, -1.0, 1.0));
    for ((energy, weight), &(cos, part)) in
        RADIAL.into_iter().flat_map(|node| cosines.iter().map(move |own| (node, own)))
    {
        let (sin, speed) = ((1.0 - cos * cos).sqrt(), (2.0 * energy).sqrt());
        for centre in (0..125).map(|node| [node % 5, node / 5 % 5, node / 25].map(|n| hermite[n])) {
            let across = [[share, other], [-other, share]].map(|[apart, together]| {
                gradients(from_fn(|n| apart * speed * [cos, sin, 0.0][n] + together * centre[n].0))
                    .map(|slope| [cos * slope[1] - sin * slope[0], slope[2]])
            });
            let weight = weight * part * centre.iter().map(|node| node.1).product::<f64>() / (2.0 * PI).sqrt();
            for (matrix, columns) in parts.iter_mut().zip(&across) {
                for (row, p) in matrix.iter_mut().zip(&across[0]) {
                    row.iter_mut().zip(columns).for_each(|(sum, q)| *sum += weight * (p[0] * q[0] + p[1] * q[1]));
                }
            }
        }
    }
    parts
}

/// −⟨p, Cq⟩/ν between like particles.
pub fn rates() -> Matrix {
    let [own, other] = parts(FRAC_1_SQRT_2);
    from_fn(|p| from_fn(|q| own[p][q] - other[p][q]))
}

/// The product of two square matrices, whose rows follow each other.
pub fn product(left: &[f64], right: &[f64]) -> Vec<f64> {
    let (size, mut product) = (left.len().isqrt(), vec![0.0; left.len()]);
    for (sums, row) in product.chunks_mut(size).zip(left.chunks(size)) {
        for (factor, row) in row.iter().zip(right.chunks(size)) {
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
        }
    }
    product
}

/// exp(−`time` × `rates`) − 1, by scaling and squaring. The rates are near `scale`.
pub fn relaxation(rates: &[f64], scale: f64, time: f64) -> Vec<f64> {
    let halvings = (1e4 * scale * time).log2().clamp(0.0, 60.0) as i32;
    let change = rates.iter().map(|rate| -rate * time * 0.5_f64.powi(halvings)).collect();
    (0..halvings).fold(change, |change: Vec<f64>, _| {
        product(&change, &change).iter().zip(&change).map(|(square, own)| 2.0 * own + square).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::SQRT_2;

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
