//! Small systems of normal equations.

/// Gauss–Jordan elimination of a symmetric positive matrix. An unknown that cannot be told from earlier ones is zero.
pub fn solve<const N: usize>(mut matrix: [[f64; N]; N], mut values: [f64; N]) -> [f64; N] {
    let (scales, mut used): ([f64; N], _) = (std::array::from_fn(|n| matrix[n][n]), [false; N]);
    for pivot in 0..N {
        let (row, value) = (matrix[pivot], values[pivot]);
        used[pivot] = row[pivot] > 1e-9 * scales[pivot];
        for other in (0..N).filter(|&other| used[pivot] && other != pivot) {
            let factor = matrix[other][pivot] / row[pivot];
            matrix[other].iter_mut().zip(row).for_each(|(entry, own)| *entry -= factor * own);
            values[other] -= factor * value;
        }
    }
    std::array::from_fn(|n| if used[n] { values[n] / matrix[n][n] } else { 0.0 })
}
