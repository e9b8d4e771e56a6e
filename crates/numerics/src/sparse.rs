//! Sparse real matrices that act on complex vectors.

use crate::Complex;
use crate::conjugate_gradients::{self, Limits, System};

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

impl System<[Complex]> for &Sparse {
    fn multiply(&mut self, vector: &[Complex], product: &mut [Complex]) {
        Sparse::multiply(self, vector, product);
    }
}

/// A symmetric positive-definite matrix, scaled to a unit diagonal: Jacobi's preconditioner.
#[derive(Clone, Debug)]
pub struct Definite {
    pub scaled: Sparse,
    pub scales: Vec<f64>,
    scratch: [Vec<Complex>; 3],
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
        Self { scaled: matrix, scratch: std::array::from_fn(|_| vec![Complex::ZERO; scales.len()]), scales }
    }

    /// Replaces a right-hand side by its solution, by conjugate gradients, and returns whether the
    /// residual fell to `tolerance` of that side.
    pub fn solve(&mut self, values: &mut [Complex], tolerance: f64) -> bool {
        let scale = |values: &mut [Complex]| values.iter_mut().zip(&self.scales).for_each(|(own, scale)| *own *= scale);
        let limits = Limits { tolerance, most_iterations: 4 * values.len() + 10 };
        let scratch = self.scratch.each_mut().map(Vec::as_mut_slice);
        scale(values);
        let solved = conjugate_gradients::solve(&mut &self.scaled, values, scratch, limits);
        scale(values);
        solved.is_ok()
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
