//! Vectors and matrices over the modes, in the host's memory or in a device's.
//!
//! On the host the ranks share out the rows by n, and each keeps whole vectors. Threads share a rank's rows and its
//! factors. A device has all the rows, since it works on them all at once.

use super::Modes;
use super::forms::Row;
use super::resident::{Panels, Resident, Sparse};
use crate::model::Preconditioner;
use crate::plan::Ranks;
use device::Array;
use numerics::Complex;
use numerics::cholesky::{Cholesky, dot};
use parallel::Communicator;
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io;
use std::ops::Range;
use std::time::Instant;

pub struct Vector {
    /// With a device they are up to date only while they are `lent`.
    values: Vec<Complex>,
    resident: Option<Array<Complex>>,
    lent: bool,
}

impl Vector {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn values(&self) -> Cow<'_, [Complex]> {
        self.resident.as_ref().filter(|_| !self.lent).map_or(Cow::from(&self.values), |array| array.to_vec().into())
    }

    /// The host may change its values until [`Self::take_back`].
    pub fn lend(&mut self) -> &mut [Complex] {
        if let Some(array) = self.resident.as_ref().filter(|_| !std::mem::replace(&mut self.lent, true)) {
            array.read(0, &mut self.values);
        }
        &mut self.values
    }

    pub fn take_back(&mut self) {
        if let Some(array) = self.resident.as_ref().filter(|_| std::mem::take(&mut self.lent)) {
            array.write(0, &self.values);
        }
    }

    pub fn array(&self) -> &Array<Complex> {
        self.resident.as_ref().filter(|_| !self.lent).expect("a device's vector is there, and is not lent")
    }
}

pub enum Matrix {
    Host(Vec<Row>),
    Resident(Box<Sparse>),
}

impl Matrix {
    /// Applies the rows that this rank has.
    pub fn apply(&self, vector: &Vector, to: &mut Vector) {
        match self {
            Self::Resident(sparse) => sparse.multiply(vector.array(), to.array()),
            Self::Host(rows) => to.values.par_iter_mut().zip(rows).with_min_len(64).for_each(|(sum, row)| {
                *sum = dot::<false>(row.iter().map(|&(column, value)| (value, vector.values[column as usize])));
            }),
        }
    }
}

/// One on the diagonal of a matrix.
pub struct Block {
    pub unknowns: Vec<u32>,
    pub factors: Cholesky,
}

pub enum Factors {
    Host(Vec<Block>),
    Resident(Box<Panels>),
}

pub struct Algebra {
    ranks: Communicator,
    /// Its field periods, if whole families stay together.
    periods: Option<i32>,
    own: BTreeSet<i32>,
    pub resident: Option<Resident>,
    /// Seconds spent on messages.
    pub waited: f64,
}

impl Algebra {
    pub fn new(modes: &Modes, preconditioner: Preconditioner, Ranks { all, device, .. }: &Ranks) -> io::Result<Self> {
        let periods = modes.periods.filter(|_| preconditioner == Preconditioner::Family);
        let resident = device.as_ref().map(|device| Resident::new(device, modes)).transpose()?;
        let mut algebra = Self { ranks: all.clone(), periods, own: BTreeSet::new(), resident, waited: 0.0 };
        let groups: BTreeSet<i32> = modes.all.iter().map(|mode| algebra.group(mode.toroidal)).collect();
        if groups.len() == 1 || device.is_some() {
            algebra.ranks = all.alone();
        }
        algebra.own = groups.into_iter().skip(algebra.ranks.rank()).step_by(algebra.ranks.ranks()).collect();
        Ok(algebra)
    }

    /// The n of one group stay together.
    pub fn group(&self, toroidal: i32) -> i32 {
        self.periods.map_or(toroidal, |periods| toroidal.rem_euclid(periods))
    }

    pub fn owns(&self, toroidal: i32) -> bool {
        self.own.contains(&self.group(toroidal))
    }

    /// Of zeros.
    pub fn vector(&self, len: usize) -> io::Result<Vector> {
        let resident = self.resident.as_ref().map(|own| own.device.array(len)).transpose()?;
        Ok(Vector { values: vec![Complex::ZERO; len], resident, lent: false })
    }

    pub fn matrix(&self, rows: Vec<Row>) -> io::Result<Matrix> {
        let Some(resident) = &self.resident else { return Ok(Matrix::Host(rows)) };
        Ok(Matrix::Resident(resident.sparse(&rows)?.into()))
    }

    pub fn factors(&self, blocks: Vec<Block>) -> io::Result<Factors> {
        let Some(resident) = &self.resident else { return Ok(Factors::Host(blocks)) };
        Ok(Factors::Resident(resident.panels(&blocks)?.into()))
    }

    /// Completes a vector of which each rank has its own part, and zeros elsewhere.
    fn collect(&mut self, vector: &mut Vector) {
        let started = Instant::now();
        self.ranks.sum(bytemuck::cast_slice_mut(&mut vector.values));
        self.waited += started.elapsed().as_secs_f64();
    }

    pub fn multiply(&mut self, matrix: &Matrix, vector: &Vector, to: &mut Vector) {
        matrix.apply(vector, to);
        self.collect(to);
    }

    /// What is in no block becomes zero.
    pub fn solve(&mut self, factors: &Factors, given: &Vector, to: &mut Vector) {
        let blocks = match factors {
            Factors::Resident(panels) => return panels.solve(given.array(), to.array()),
            Factors::Host(blocks) => blocks,
        };
        let solve = |Block { unknowns, factors }: &Block| {
            let mut values: Vec<Complex> = unknowns.iter().map(|&unknown| given.values[unknown as usize]).collect();
            factors.solve(&mut values);
            values
        };
        to.values.fill(Complex::ZERO);
        for (block, solved) in blocks.iter().zip(blocks.par_iter().map(solve).collect::<Vec<_>>()) {
            block.unknowns.iter().zip(solved).for_each(|(&unknown, value)| to.values[unknown as usize] = value);
        }
        self.collect(to);
    }

    /// From the place `at` on, `to` becomes `keep` times itself plus `add` times a part of `from`.
    pub fn combine_part(
        &self,
        (to, at): (&mut Vector, usize),
        [keep, add]: [f64; 2],
        (from, part): (&Vector, Range<usize>),
    ) {
        if let Some(resident) = &self.resident {
            return resident.combine((to.array(), at), [keep, add], (from.array(), part));
        }
        for (to, from) in to.values[at..at + part.len()].iter_mut().zip(&from.values[part]) {
            *to = if keep == 0.0 { from * add } else { *to * keep + from * add };
        }
    }

    pub fn combine(&self, to: &mut Vector, factors: [f64; 2], from: &Vector) {
        self.combine_part((to, 0), factors, (from, 0..from.len()));
    }

    /// Re Σ conj(a) b.
    pub fn inner(&self, a: &Vector, b: &Vector) -> f64 {
        match &self.resident {
            Some(resident) => resident.products(a.array(), b.array(), false)[0],
            None => dot::<true>(a.values.iter().copied().zip(b.values.iter().copied())).re,
        }
    }

    /// ½ Σ conj(a) b over the modes and their conjugates, and over the zonal ones alone.
    pub fn energies(&self, modes: &Modes, a: &Vector, b: &Vector) -> [f64; 2] {
        let sums = match &self.resident {
            Some(resident) => resident.products(a.array(), b.array(), true),
            None => [false, true].map(|zonal| modes.product(&a.values, &b.values, |mode| !zonal || mode.is_zonal())),
        };
        sums.map(|sum| 0.5 * sum)
    }
}

/// The factors of [`Algebra::combine`] that make a copy.
pub const COPY: [f64; 2] = [0.0, 1.0];
