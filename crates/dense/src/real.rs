//! Real matrices that are parts of larger ones, or their transposes.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::solvers::DenseSolveCore;
use faer::linalg::triangular_inverse::invert_lower_triangular;
pub use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Par, Side};

pub type Matrix = faer::Mat<f64>;
pub type View<'a> = faer::MatRef<'a, f64>;
pub type ViewMut<'a> = faer::MatMut<'a, f64>;

/// The size below which an inverse is found entry by entry.
const SMALL: usize = 16;

/// out = AB.
pub fn multiply(out: ViewMut, a: View, b: View) {
    matmul(out, Accum::Replace, a, b, 1.0, Par::Seq);
}

/// out += `factor` × AB.
pub fn multiply_add(out: ViewMut, factor: f64, a: View, b: View) {
    matmul(out, Accum::Add, a, b, factor, Par::Seq);
}

/// The same for the lower triangle of a square matrix alone, which takes half the work.
pub fn multiply_add_lower(out: ViewMut, factor: f64, a: View, b: View) {
    let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(out, lower, Accum::Add, a, whole, b, whole, factor, Par::Seq);
}

/// AB.
pub fn product(a: View, b: View) -> Matrix {
    let mut out = Matrix::zeros(a.nrows(), b.ncols());
    multiply(out.as_mut(), a, b);
    out
}

/// The sum of one or more matrices times their factors.
pub fn combination(terms: &[(f64, &Matrix)]) -> Matrix {
    let mut out = Matrix::zeros(terms[0].1.nrows(), terms[0].1.ncols());
    for column in 0..out.ncols() {
        let sums = out.col_as_slice_mut(column);
        for (factor, own) in terms {
            sums.iter_mut().zip(own.col_as_slice(column)).for_each(|(sum, value)| *sum += factor * value);
        }
    }
    out
}

/// The inverse by Gaussian elimination with pivots. It is not finite if there is none.
pub fn inverse(a: View) -> Matrix {
    a.partial_piv_lu().inverse()
}

/// L⁻¹ of A = LLᵀ, if A is positive definite. If A holds the inner products of some vectors, the rows of L⁻¹ combine
/// them as Gram and Schmidt would.
pub fn inverse_cholesky(a: View) -> Option<Matrix> {
    let mut out = Matrix::zeros(a.nrows(), a.nrows());
    invert_lower_triangular(out.as_mut(), a.llt(Side::Lower).ok()?.L(), Par::Seq);
    Some(out)
}

/// Replaces a matrix by its inverse, by halving it again and again, so that nearly all the work is in products. It takes
/// no pivots, which suits a matrix whose symmetric part is positive definite, with the signs of any rows changed.
///
/// Of a `symmetric` one it reads only the lower triangle, and takes half the work.
pub fn invert_definite(a: ViewMut, symmetric: bool) {
    let size = a.nrows();
    if size <= SMALL {
        return invert_small(a, symmetric);
    }
    let half = (size / 2).next_multiple_of(8);
    let (mut first, mut upper, mut lower, mut second) = a.split_at_mut(half, half);
    invert_definite(first.rb_mut(), symmetric);
    let left = product(lower.rb(), first.rb());
    if symmetric {
        multiply_add_lower(second.rb_mut(), -1.0, left.as_ref(), lower.rb().transpose());
        invert_definite(second.rb_mut(), true);
        matmul(lower.rb_mut(), Accum::Replace, second.rb(), left.as_ref(), -1.0, Par::Seq);
        multiply_add_lower(first.rb_mut(), -1.0, left.transpose(), lower.rb());
        upper.copy_from(lower.rb().transpose());
        mirror(first);
    } else {
        let right = product(first.rb(), upper.rb());
        multiply_add(second.rb_mut(), -1.0, left.as_ref(), upper.rb());
        invert_definite(second.rb_mut(), false);
        matmul(lower.rb_mut(), Accum::Replace, second.rb(), left.as_ref(), -1.0, Par::Seq);
        matmul(upper, Accum::Replace, right.as_ref(), second.rb(), -1.0, Par::Seq);
        multiply_add(first, -1.0, right.as_ref(), lower.rb());
    }
}

/// Copies the lower triangle to the upper one.
fn mirror(mut a: ViewMut) {
    for column in 1..a.ncols() {
        (0..column).for_each(|row| a[(row, column)] = a[(column, row)]);
    }
}

/// Gauss–Jordan elimination.
fn invert_small(mut a: ViewMut, symmetric: bool) {
    let (size, mut columns) = (a.nrows(), [[0.0; SMALL]; SMALL]);
    for (column, values) in columns[..size].iter_mut().enumerate() {
        for (row, value) in values[..size].iter_mut().enumerate() {
            *value = if symmetric && row < column { a[(column, row)] } else { a[(row, column)] };
        }
    }
    for pivot in 0..size {
        // Whole columns are updated alike, since a store to one entry would stall the vector loads that follow.
        let (scale, mut own, mut kept) = (columns[pivot][pivot].recip(), columns[pivot], [1.0; SMALL]);
        (own[pivot], kept[pivot]) = (1.0, 0.0);
        own.iter_mut().for_each(|value| *value *= scale);
        for column in &mut columns[..size] {
            let factor = column[pivot];
            for row in 0..SMALL {
                column[row] = column[row] * kept[row] - factor * own[row];
            }
        }
        columns[pivot] = own;
    }
    for (column, values) in columns[..size].iter().enumerate() {
        (0..size).for_each(|row| a[(row, column)] = values[row]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inverse_by_halves_undoes_its_matrix() {
        for (size, symmetric) in [(1, true), (7, false), (17, true), (75, false), (75, true)] {
            let entry = |row: usize, column: usize| {
                let skew = if symmetric { 0.0 } else { (row as f64 - column as f64).sin() };
                let sign = if symmetric && row >= size / 2 { -1.0 } else { 1.0 };
                ((row * column) as f64).cos() / size as f64 + skew + if row == column { 3.0 * sign } else { 0.0 }
            };
            let matrix = Matrix::from_fn(size, size, entry);
            let unread = |row, column| if symmetric && row < column { f64::NAN } else { entry(row, column) };
            let mut inverse = Matrix::from_fn(size, size, unread);
            invert_definite(inverse.as_mut(), symmetric);
            let miss = product(inverse.as_ref(), matrix.as_ref()) - Matrix::identity(size, size);
            assert!(miss.norm_l2() < 1e-11, "{size}, {symmetric}");
        }
    }
}
