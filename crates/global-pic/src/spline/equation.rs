//! A Hermitian positive system over the modes, solved by preconditioned conjugate gradients (Hestenes & Stiefel, 1952).
//!
//! The ranks share out the rows by n, and each keeps whole vectors. Threads share a rank's rows and its factors.

use super::Modes;
use super::forms::Row;
use crate::model::{Model, Preconditioner};
use numerics::Complex;
use numerics::cholesky::{Cholesky, dot};
use parallel::Communicator;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

const MOST_ITERATIONS: usize = 2000;

/// Which rank has which rows.
pub struct Sharing {
    ranks: Communicator,
    /// Its field periods, if whole families stay together.
    periods: Option<i32>,
    own: BTreeSet<i32>,
    /// Seconds spent on messages.
    pub waited: f64,
}

impl Sharing {
    pub fn new(modes: &Modes, preconditioner: Preconditioner, all: &Communicator) -> Self {
        let periods = modes.periods.filter(|_| preconditioner == Preconditioner::Family);
        let mut sharing = Self { ranks: all.clone(), periods, own: BTreeSet::new(), waited: 0.0 };
        let groups: BTreeSet<i32> = modes.all.iter().map(|mode| sharing.group(mode.toroidal)).collect();
        if groups.len() == 1 {
            sharing.ranks = all.alone();
        }
        sharing.own = groups.into_iter().skip(sharing.ranks.rank()).step_by(sharing.ranks.ranks()).collect();
        sharing
    }

    fn group(&self, toroidal: i32) -> i32 {
        self.periods.map_or(toroidal, |periods| toroidal.rem_euclid(periods))
    }

    pub fn owns(&self, toroidal: i32) -> bool {
        self.own.contains(&self.group(toroidal))
    }

    /// Completes a vector of which each rank has its own part, and zeros elsewhere.
    fn collect(&mut self, values: &mut [Complex]) {
        let started = Instant::now();
        self.ranks.sum(bytemuck::cast_slice_mut(values));
        self.waited += started.elapsed().as_secs_f64();
    }

    pub fn multiply(&mut self, rows: &[Row], vector: &[Complex]) -> Vec<Complex> {
        let product = |row: &Row| dot::<false>(row.iter().map(|&(column, value)| (value, vector[column as usize])));
        let mut values: Vec<Complex> = rows.par_iter().with_min_len(64).map(product).collect();
        self.collect(&mut values);
        values
    }
}

pub struct Equation {
    name: &'static str,
    /// Empty if the factors are exact.
    rows: Vec<Row>,
    /// The unknowns of each block on the diagonal, and its factors.
    blocks: Vec<(Vec<u32>, Cholesky)>,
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

fn inner(a: &[Complex], b: &[Complex]) -> f64 {
    dot::<true>(a.iter().copied().zip(b.iter().copied())).re
}

impl Equation {
    /// `owners` is the mode of each unknown. One whose row is empty on every rank stays zero.
    pub fn new(
        name: &'static str,
        model: &Model,
        (modes, sharing): (&Modes, &Sharing),
        owners: &[usize],
        mut rows: Vec<Row>,
    ) -> Result<Self, String> {
        let preconditioner = model.splines.as_ref().map_or(Preconditioner::Toroidal, |splines| splines.preconditioner);
        rows.par_iter_mut().for_each(merge);
        let mut groups = BTreeMap::<[i32; 2], Vec<u32>>::new();
        for (unknown, &owner) in owners.iter().enumerate().filter(|&(unknown, _)| !rows[unknown].is_empty()) {
            let part = match preconditioner {
                Preconditioner::Jacobi => unknown as i32,
                _ if model.plasma.torus.is_pinch() => modes.all[owner].poloidal,
                _ => 0,
            };
            groups.entry([sharing.group(modes.all[owner].toroidal), part]).or_default().push(unknown as u32);
        }
        let (mut groups, mut places) = (groups.into_values().collect::<Vec<_>>(), vec![0; owners.len()]);
        for unknowns in &mut groups {
            // Ring by ring, which makes the block a band.
            unknowns.sort_by_key(|&unknown| owners[unknown as usize]);
            unknowns.iter().zip(0..).for_each(|(&unknown, place)| places[unknown as usize] = place);
        }
        let block = |unknowns: Vec<u32>| factorise(&rows, &unknowns, &places).map(|factors| (unknowns, factors));
        let blocks = groups.into_par_iter().map(block).collect::<Option<_>>();
        let blocks = blocks.ok_or(format!(
            "{name} is not positive: lower `global_pic.poisson_tolerance`, or narrow `geometry.radial_range`"
        ))?;
        if preconditioner == Preconditioner::Family
            || preconditioner == Preconditioner::Toroidal && modes.periods.is_none()
        {
            rows = Vec::new();
        }
        Ok(Self { name, rows, blocks, tolerance: model.poisson_tolerance })
    }

    pub fn is_direct(&self) -> bool {
        self.rows.is_empty()
    }

    fn precondition(&self, sharing: &mut Sharing, residual: &[Complex]) -> Vec<Complex> {
        let solve = |(unknowns, factors): &(Vec<u32>, Cholesky)| {
            let mut values: Vec<Complex> = unknowns.iter().map(|&unknown| residual[unknown as usize]).collect();
            factors.solve(&mut values);
            values
        };
        let (solved, mut values) =
            (self.blocks.par_iter().map(solve).collect::<Vec<_>>(), vec![Complex::ZERO; residual.len()]);
        for ((unknowns, _), solved) in self.blocks.iter().zip(solved) {
            unknowns.iter().zip(solved).for_each(|(&unknown, value)| values[unknown as usize] = value);
        }
        sharing.collect(&mut values);
        values
    }

    /// Improves `solution` until its error, in the norm of the energy as the preconditioner estimates it, is within the
    /// tolerance. Returns the iterations.
    pub fn solve(&self, sharing: &mut Sharing, source: &[Complex], solution: &mut [Complex]) -> Result<usize, String> {
        if self.is_direct() {
            solution.copy_from_slice(&self.precondition(sharing, source));
            return Ok(0);
        }
        let mut residual = sharing.multiply(&self.rows, solution);
        residual.iter_mut().zip(source).for_each(|(residual, source)| *residual = source - *residual);
        let mut direction = self.precondition(sharing, &residual);
        let (mut square, mut error) = (inner(&residual, &direction), 0.0);
        for iteration in 0..MOST_ITERATIONS {
            error = (square / inner(solution, source).abs()).sqrt();
            if error <= self.tolerance || error.is_nan() {
                return Ok(iteration);
            }
            let image = sharing.multiply(&self.rows, &direction);
            let length = square / inner(&direction, &image);
            solution.iter_mut().zip(&direction).for_each(|(value, step)| *value += step * length);
            residual.iter_mut().zip(image).for_each(|(value, step)| *value -= step * length);
            let next = self.precondition(sharing, &residual);
            let before = std::mem::replace(&mut square, inner(&residual, &next));
            direction.iter_mut().zip(next).for_each(|(value, next)| *value = next + *value * (square / before));
        }
        Err(format!(
            "{} did not converge: its error is {error:.1e} after {MOST_ITERATIONS} iterations; choose a stronger \
             `global_pic.preconditioner`, or raise `global_pic.poisson_tolerance`",
            self.name
        ))
    }
}
