//! A Hermitian positive system over the modes, solved by preconditioned conjugate gradients (Hestenes & Stiefel, 1952).

use super::Modes;
use super::algebra::{Algebra, Block, Factors, Matrix, Vector};
use super::forms::Row;
use crate::model::{Model, Preconditioner};
use numerics::Complex;
use numerics::cholesky::Cholesky;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::io;

const MOST_ITERATIONS: usize = 2000;

pub struct Equation {
    name: &'static str,
    /// Of the blocks on the diagonal.
    factors: Factors,
    /// Unless those are the whole of it: the matrix, a residual, a direction, and the image of either.
    iteration: Option<(Matrix, [Vector; 3])>,
    tolerance: f64,
}

/// Adds up the entries of a row that share a column.
pub fn merge(row: &mut Row) {
    row.sort_by_key(|entry| entry.0);
    row.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { Complex::ZERO };
        next.0 == kept.0
    });
    row.shrink_to_fit();
}

/// `places` says where in its block each unknown is.
fn factorise(rows: &[Row], unknowns: &[u32], places: &[u32]) -> Option<Cholesky> {
    let mut factors = Cholesky::default();
    for (index, &unknown) in unknowns.iter().enumerate() {
        let within = || {
            let placed =
                rows[unknown as usize].iter().map(|&(column, value)| (places[column as usize] as usize, column, value));
            placed.filter(|&(place, column, _)| place <= index && unknowns[place] == column)
        };
        let first = within().map(|entry| entry.0).min()?;
        let mut entries = vec![Complex::ZERO; index + 1 - first];
        within().for_each(|(place, _, value)| entries[place - first] = value);
        factors.push_row(&mut entries).then_some(())?;
    }
    Some(factors)
}

impl Equation {
    /// `owners` is the mode of each unknown. One whose row is empty on every rank stays zero.
    pub fn new(
        name: &'static str,
        model: &Model,
        (modes, algebra): (&Modes, &Algebra),
        owners: &[usize],
        mut rows: Vec<Row>,
    ) -> io::Result<Self> {
        let preconditioner = model.splines.as_ref().map_or(Preconditioner::Toroidal, |splines| splines.preconditioner);
        rows.par_iter_mut().for_each(merge);
        let mut groups = BTreeMap::<[i32; 2], Vec<u32>>::new();
        for (unknown, &owner) in owners.iter().enumerate().filter(|&(unknown, _)| !rows[unknown].is_empty()) {
            let part = match preconditioner {
                Preconditioner::Jacobi => unknown as i32,
                _ if model.plasma.torus.is_pinch() => modes.all[owner].poloidal,
                _ => 0,
            };
            groups.entry([algebra.group(modes.all[owner].toroidal), part]).or_default().push(unknown as u32);
        }
        let (mut groups, mut places) = (groups.into_values().collect::<Vec<_>>(), vec![0; owners.len()]);
        for unknowns in &mut groups {
            // Ring by ring, which makes the block a band.
            unknowns.sort_by_key(|&unknown| owners[unknown as usize]);
            unknowns.iter().zip(0..).for_each(|(&unknown, place)| places[unknown as usize] = place);
        }
        let block =
            |unknowns: Vec<u32>| factorise(&rows, &unknowns, &places).map(|factors| Block { unknowns, factors });
        let blocks = groups.into_par_iter().map(block).collect::<Option<_>>();
        let blocks = blocks.ok_or(io::Error::other(format!(
            "{name} is not positive: lower `global_pic.poisson_tolerance`, or narrow `geometry.radial_range`"
        )))?;
        let direct = preconditioner == Preconditioner::Family
            || preconditioner == Preconditioner::Toroidal && modes.periods.is_none();
        let vector = || algebra.vector(owners.len());
        let iteration = if direct { None } else { Some((algebra.matrix(rows)?, [vector()?, vector()?, vector()?])) };
        Ok(Self { name, factors: algebra.factors(blocks)?, iteration, tolerance: model.poisson_tolerance })
    }

    /// Improves `solution` until its error, in the norm of the energy as the preconditioner estimates it, is within the
    /// tolerance. Returns the iterations, unless it needs none.
    pub fn solve(
        &mut self,
        algebra: &mut Algebra,
        source: &Vector,
        solution: &mut Vector,
    ) -> Result<Option<usize>, String> {
        let Some((matrix, [residual, direction, image])) = &mut self.iteration else {
            algebra.solve(&self.factors, source, solution);
            return Ok(None);
        };
        algebra.multiply(matrix, solution, residual);
        algebra.combine(residual, [-1.0, 1.0], source);
        algebra.solve(&self.factors, residual, direction);
        let (mut square, mut error) = (algebra.inner(residual, direction), 0.0);
        for iteration in 0..MOST_ITERATIONS {
            error = (square / algebra.inner(solution, source).abs()).sqrt();
            if error <= self.tolerance || error.is_nan() {
                return Ok(Some(iteration));
            }
            algebra.multiply(matrix, direction, image);
            let length = square / algebra.inner(direction, image);
            algebra.combine(solution, [1.0, length], direction);
            algebra.combine(residual, [1.0, -length], image);
            algebra.solve(&self.factors, residual, image);
            let before = std::mem::replace(&mut square, algebra.inner(residual, image));
            algebra.combine(direction, [square / before, 1.0], image);
        }
        Err(format!(
            "{} did not converge: its error is {error:.1e} after {MOST_ITERATIONS} iterations; choose a stronger \
             `global_pic.preconditioner`, or raise `global_pic.poisson_tolerance`",
            self.name
        ))
    }
}
