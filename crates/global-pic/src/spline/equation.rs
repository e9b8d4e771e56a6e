//! A Hermitian positive system over the modes, solved by the factors of its diagonal blocks or by conjugate gradients.

use super::Modes;
use super::algebra::{Algebra, Factors, Matrix, Vector};
use super::matrices::{Block, Row, merge};
use crate::model::{Model, Preconditioner};
use numerics::conjugate_gradients::{self, Limits, System, Unconverged, Vector as _};
use std::collections::BTreeMap;
use std::io;

const MOST_ITERATIONS: usize = 2000;

pub struct Equation {
    name: &'static str,
    /// The factors of the blocks on the diagonal.
    factors: Factors,
    /// The matrix and the memory for conjugate gradients, unless the blocks are the whole matrix.
    iteration: Option<(Matrix, [Vector; 3])>,
    tolerance: f64,
}

/// A matrix with its blocks' factors as the preconditioner.
struct Preconditioned<'a> {
    algebra: &'a mut Algebra,
    matrix: &'a Matrix,
    factors: &'a mut Factors,
}

impl System<Vector> for Preconditioned<'_> {
    fn multiply(&mut self, vector: &Vector, product: &mut Vector) {
        self.algebra.multiply(self.matrix, vector, product);
    }

    fn precondition<'a>(&mut self, residual: &'a Vector, room: &'a mut Vector) -> &'a Vector {
        self.algebra.solve(self.factors, residual, room);
        room
    }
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
        parallel::for_each(rows.chunks_mut(64), |rows| rows.iter_mut().for_each(merge));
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
        let blocks = parallel::map(groups, |unknowns| Block::factorise(&rows, unknowns, &places));
        let blocks = blocks.into_iter().collect::<Option<_>>().ok_or(io::Error::other(format!(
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
        let Some((matrix, scratch)) = &mut self.iteration else {
            algebra.solve(&mut self.factors, source, solution);
            return Ok(None);
        };
        let mut system = Preconditioned { algebra, matrix, factors: &mut self.factors };
        let limits = Limits { tolerance: self.tolerance, most_iterations: MOST_ITERATIONS };
        match conjugate_gradients::improve(&mut system, source, solution, scratch.each_mut(), limits) {
            Ok(iterations) => Ok(Some(iterations)),
            // The markers are at fault, and not this equation. The field energy will not be finite, which ends the run.
            Err(Unconverged { error }) if error.is_nan() => {
                solution.combine(f64::NAN, 0.0, source);
                Ok(None)
            }
            Err(Unconverged { error }) => Err(format!(
                "{} did not converge: its error is {error:.1e} after {MOST_ITERATIONS} iterations; choose a stronger \
                 `global_pic.preconditioner`, or raise `global_pic.poisson_tolerance`",
                self.name
            )),
        }
    }
}
