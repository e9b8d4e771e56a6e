//! Dense matrices, stored by columns in plain slices. Each call uses one thread.
//!
//! This crate keeps `faer` behind functions that are not generic, so that it is compiled once.

pub mod real;

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::{Accum, MatMut, MatRef, Par, c64};

const ONE: c64 = c64::new(1.0, 0.0);

fn view<T>(values: &[T], rows: usize) -> MatRef<'_, T> {
    MatRef::from_column_major_slice(values, rows, values.len() / rows)
}

fn view_mut<T>(values: &mut [T], rows: usize) -> MatMut<'_, T> {
    let columns = values.len() / rows;
    MatMut::from_column_major_slice_mut(values, rows, columns)
}

/// out = AB, where A has `rows` rows.
pub fn multiply(out: &mut [c64], a: &[c64], rows: usize, b: &[c64]) {
    matmul(view_mut(out, rows), Accum::Replace, view(a, rows), view(b, a.len() / rows), ONE, Par::Seq);
}

/// out += `factor` × AB, where A has `rows` rows.
pub fn multiply_add(out: &mut [c64], factor: f64, a: &[c64], rows: usize, b: &[c64]) {
    matmul(view_mut(out, rows), Accum::Add, view(a, rows), view(b, a.len() / rows), ONE * factor, Par::Seq);
}

/// out = A†B, where A and B have `rows` rows.
pub fn multiply_adjoint(out: &mut [c64], a: &[c64], rows: usize, b: &[c64]) {
    matmul(view_mut(out, a.len() / rows), Accum::Replace, view(a, rows).adjoint(), view(b, rows), ONE, Par::Seq);
}

/// Replaces a square matrix by its inverse, which is not finite if there is none.
pub fn invert(a: &mut [c64]) {
    let rows = a.len().isqrt();
    let inverse = view(a, rows).partial_piv_lu().inverse();
    view_mut(a, rows).copy_from(inverse);
}

/// The same for a real one.
pub fn invert_real(a: &mut [f64]) {
    let rows = a.len().isqrt();
    let inverse = view(a, rows).partial_piv_lu().inverse();
    view_mut(a, rows).copy_from(inverse);
}

/// Replaces B by A⁻¹B, for a square A.
pub fn solve_real(a: &[f64], b: &mut [f64]) {
    let rows = a.len().isqrt();
    view(a, rows).partial_piv_lu().solve_in_place(view_mut(b, rows));
}

/// The eigenvalues of a square matrix, each with its eigenvector of unit length.
pub fn eigenpairs(a: &[c64]) -> Option<Vec<(c64, Vec<c64>)>> {
    let eigen = a.iter().all(|value| value.is_finite()).then(|| view(a, a.len().isqrt()).eigen().ok())??;
    let pairs = eigen.S().column_vector().iter().zip(eigen.U().col_iter()).map(|(&value, vector)| {
        let length = vector.iter().map(|entry| entry.norm_sqr()).sum::<f64>().sqrt();
        (value, vector.iter().map(|entry| entry / length).collect())
    });
    Some(pairs.collect())
}
