//! Cholesky's factors of a Hermitian positive matrix whose rows each start near the diagonal.

use crate::Complex;
use std::ops::Range;

/// The rows of L in A = LLᴴ, from their first entry that is not zero. The diagonal holds its reciprocals.
#[derive(Default)]
pub struct Cholesky {
    values: Vec<Complex>,
    /// Where each row ends.
    ends: Vec<usize>,
}

/// Σ a b, with `b` conjugated if `CONJUGATE`. Four separate sums of products keep shuffles out of the loop.
#[inline(always)]
pub fn dot<const CONJUGATE: bool>(pairs: impl Iterator<Item = (Complex, Complex)>) -> Complex {
    let (mut by_real, mut by_imaginary) = (Complex::ZERO, Complex::ZERO);
    for (a, b) in pairs {
        by_real += a * b.re;
        by_imaginary += a * b.im;
    }
    let turned = Complex::new(-by_imaginary.im, by_imaginary.re);
    if CONJUGATE { by_real - turned } else { by_real + turned }
}

fn pairs<'a>(a: &'a [Complex], b: &'a [Complex]) -> impl Iterator<Item = (Complex, Complex)> {
    let shared = a.len().min(b.len());
    a[a.len() - shared..].iter().copied().zip(b[b.len() - shared..].iter().copied())
}

impl Cholesky {
    /// A row's entries before the diagonal, and the reciprocal of that.
    fn row(&self, row: usize) -> (&[Complex], f64) {
        let (start, end) = (row.checked_sub(1).map_or(0, |before| self.ends[before]), self.ends[row] - 1);
        (&self.values[start..end], self.values[end].re)
    }

    /// Adds a row of A, given as the entries that end on its diagonal. Returns whether A is still positive.
    pub fn push_row(&mut self, entries: &mut [Complex]) -> bool {
        let Some((diagonal, entries)) = entries.split_last_mut() else { return false };
        let first = self.ends.len() - entries.len();
        for column in 0..entries.len() {
            let (above, reciprocal) = self.row(first + column);
            entries[column] = (entries[column] - dot::<true>(pairs(&entries[..column], above))) * reciprocal;
        }
        let square = diagonal.re - entries.iter().map(Complex::norm_sqr).sum::<f64>();
        self.values.extend(entries.iter().copied().chain([square.sqrt().recip().into()]));
        self.ends.push(self.values.len());
        square > 0.0
    }

    /// Some rows of L as a dense matrix, column by column from their first that is not zero. Their square on the
    /// diagonal is inverted, so that they can be solved all at once.
    pub fn panel(&self, rows: Range<usize>) -> Vec<Complex> {
        let first = rows.clone().map(|row| row - self.row(row).0.len()).min().unwrap_or(rows.start);
        let mut columns = vec![vec![Complex::ZERO; rows.len()]; rows.end - first];
        let (before, square) = columns.split_at_mut(rows.start - first);
        for (index, row) in rows.enumerate() {
            let (entries, reciprocal) = self.row(row);
            let outside = &entries[..entries.len().saturating_sub(index)];
            before.iter_mut().rev().zip(outside.iter().rev()).for_each(|(column, entry)| column[index] = *entry);
            for (place, column) in square[..=index].iter_mut().enumerate() {
                let known = dot::<false>(pairs(entries, &column[place..index]));
                column[index] = (f64::from(place == index) - known) * reciprocal;
            }
        }
        columns.concat()
    }

    /// Replaces b by A⁻¹b.
    pub fn solve(&self, values: &mut [Complex]) {
        for index in 0..values.len() {
            let (row, reciprocal) = self.row(index);
            values[index] = (values[index] - dot::<false>(pairs(row, &values[..index]))) * reciprocal;
        }
        for index in (0..values.len()).rev() {
            let (row, reciprocal) = self.row(index);
            values[index] *= reciprocal;
            let solved = values[index];
            values[index - row.len()..index]
                .iter_mut()
                .zip(row)
                .for_each(|(value, entry)| *value -= entry.conj() * solved);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_solution_satisfies_a_banded_system_and_an_indefinite_one_is_refused() {
        let entry = |row: usize, column: usize| match row.abs_diff(column) {
            0 => Complex::from(7.0),
            1..=3 => Complex::cis(0.3 * (row as f64 - column as f64) * (row + column) as f64),
            _ => Complex::ZERO,
        };
        let mut factors = Cholesky::default();
        for row in 0..20_usize {
            assert!(factors.push_row(&mut (row.saturating_sub(3)..=row).map(|n| entry(row, n)).collect::<Vec<_>>()));
        }
        let given: Vec<Complex> = (0..20).map(|n| Complex::cis(f64::from(n * n))).collect();
        let mut solved = given.clone();
        factors.solve(&mut solved);
        for (row, given) in given.iter().enumerate() {
            assert!(((0..20).map(|n| entry(row, n) * solved[n]).sum::<Complex>() - given).norm() < 1e-14);
        }
        assert!(!factors.push_row(&mut [10.0.into(), 1.0.into()]));
    }
}
