//! Sparse real matrices that act on complex vectors.

use crate::Complex;

/// Rows of (column, value).
#[derive(Clone, Debug, Default)]
pub struct Sparse {
    ends: Vec<usize>,
    entries: Vec<(usize, f64)>,
}

impl Sparse {
    pub fn push_row(&mut self, entries: impl IntoIterator<Item = (usize, f64)>) {
        self.entries.extend(entries.into_iter().filter(|entry| entry.1 != 0.0));
        self.ends.push(self.entries.len());
    }

    pub fn rows(&self) -> impl Iterator<Item = &[(usize, f64)]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.entries[std::mem::replace(start, end)..end]))
    }

    pub fn multiply(&self, vector: &[Complex], product: &mut [Complex]) {
        for (row, product) in self.rows().zip(product) {
            *product = row.iter().map(|&(column, value)| vector[column] * value).sum();
        }
    }
}

/// A symmetric positive-definite matrix, scaled to a unit diagonal: Jacobi's preconditioner.
#[derive(Clone, Debug)]
pub struct Definite {
    pub scaled: Sparse,
    pub scales: Vec<f64>,
}

impl Definite {
    pub fn new(mut matrix: Sparse) -> Self {
        let diagonal = |(index, row): (usize, &[(usize, f64)])| {
            row.iter().filter(|entry| entry.0 == index).map(|entry| entry.1).sum::<f64>()
        };
        let scales: Vec<f64> = matrix.rows().enumerate().map(|row| diagonal(row).sqrt().recip()).collect();
        let mut start = 0;
        for (&end, scale) in matrix.ends.iter().zip(&scales) {
            matrix.entries[start..end].iter_mut().for_each(|(column, value)| *value *= scale * scales[*column]);
            start = end;
        }
        Self { scaled: matrix, scales }
    }

    /// Replaces a right-hand side by its solution, by conjugate gradients, and returns whether the
    /// residual fell to `tolerance` of that side.
    pub fn solve(&self, values: &mut [Complex], tolerance: f64) -> bool {
        let dot = |a: &[Complex], b: &[Complex]| a.iter().zip(b).map(|(a, b)| a.re * b.re + a.im * b.im).sum::<f64>();
        let mut residual: Vec<Complex> = values.iter().zip(&self.scales).map(|(value, scale)| value * scale).collect();
        let (mut direction, mut image, mut square) = (residual.clone(), residual.clone(), dot(&residual, &residual));
        let (goal, mut left) = (tolerance * tolerance * square, 4 * values.len() + 10);
        values.fill(Complex::ZERO);
        while square > goal && left > 0 {
            self.scaled.multiply(&direction, &mut image);
            let length = square / dot(&direction, &image);
            values.iter_mut().zip(&direction).for_each(|(value, direction)| *value += direction * length);
            residual.iter_mut().zip(&image).for_each(|(residual, image)| *residual -= image * length);
            let before = std::mem::replace(&mut square, dot(&residual, &residual));
            direction
                .iter_mut()
                .zip(&residual)
                .for_each(|(along, residual)| *along = residual + *along * (square / before));
            left -= 1;
        }
        values.iter_mut().zip(&self.scales).for_each(|(value, scale)| *value *= scale);
        square <= goal
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conjugate_gradients_undo_a_product() {
        let mut matrix = Sparse::default();
        for row in 0..50_usize {
            let sides = [row.wrapping_sub(1), row + 1].into_iter().filter(|&column| column < 50);
            matrix.push_row(sides.map(|column| (column, -1.0)).chain([(row, 2.0 + 0.1 * row as f64)]));
        }
        let exact: Vec<Complex> = (0..50).map(|n| Complex::cis(f64::from(n * n))).collect();
        let mut values = exact.clone();
        matrix.multiply(&exact, &mut values);
        assert!(Definite::new(matrix).solve(&mut values, 1e-12));
        assert!(values.iter().zip(&exact).all(|(found, exact)| (found - exact).norm() < 1e-10));
    }
}
