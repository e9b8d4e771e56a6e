//! Vectors and matrices over the modes, in the host's memory or in a device's.
//!
//! On the host the ranks share out the rows by n, and each keeps whole vectors. Threads share a rank's rows and its
//! factors. A device has all the rows, since it works on them all at once.

use super::Modes;
use super::matrices::{Block, Row};
use super::resident::{Panels, Resident, Sparse};
use crate::model::Preconditioner;
use crate::ranks::Ranks;
use device::Array;
use numerics::Complex;
use numerics::cholesky::dot;
use numerics::conjugate_gradients;
use parallel::Communicator;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

/// The rows of a matrix that a thread takes together.
const ROWS_TOGETHER: usize = 128;

pub struct Vector {
    /// With a device they are up to date only while they are `lent`.
    values: Vec<Complex>,
    resident: Option<Array<Complex>>,
    kernels: Option<Arc<Resident>>,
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

    /// From the place `at` on, it becomes `keep` times itself plus `add` times a `part` of `other`.
    pub fn combine_part(&mut self, at: usize, keep: f64, add: f64, other: &Self, part: Range<usize>) {
        match &self.kernels {
            Some(kernels) => kernels.combine((self.array(), at), [keep, add], (other.array(), part)),
            None => conjugate_gradients::Vector::combine(
                &mut self.values[at..at + part.len()],
                keep,
                add,
                &other.values[part],
            ),
        }
    }

    /// Copies a `part` of `other` to the places from `at` on.
    pub fn copy_part(&mut self, at: usize, other: &Self, part: Range<usize>) {
        self.combine_part(at, 0.0, 1.0, other, part);
    }
}

impl conjugate_gradients::Vector for Vector {
    fn combine(&mut self, keep: f64, add: f64, other: &Self) {
        self.combine_part(0, keep, add, other, 0..other.len());
    }

    fn inner(&self, other: &Self) -> f64 {
        match &self.kernels {
            Some(kernels) => kernels.products(self.array(), other.array(), false)[0],
            None => dot::<true>(self.values.iter().copied().zip(other.values.iter().copied())).re,
        }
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
            Self::Host(rows) => {
                let chunks = to.values.chunks_mut(ROWS_TOGETHER).zip(rows.chunks(ROWS_TOGETHER));
                parallel::for_each(chunks, |(sums, rows)| {
                    for (sum, row) in sums.iter_mut().zip(rows) {
                        *sum = dot::<false>(row.iter().map(|&(column, value)| (value, vector.values[column as usize])));
                    }
                });
            }
        }
    }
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
    pub resident: Option<Arc<Resident>>,
    /// Seconds spent on messages.
    pub waited: f64,
}

impl Algebra {
    pub fn new(modes: &Modes, preconditioner: Preconditioner, Ranks { all, device, .. }: &Ranks) -> io::Result<Self> {
        let periods = modes.periods.filter(|_| preconditioner == Preconditioner::Family);
        let resident = device.as_ref().map(|device| Resident::new(device, modes).map(Arc::new)).transpose()?;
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

    /// A vector of zeros.
    pub fn vector(&self, len: usize) -> io::Result<Vector> {
        let resident = self.resident.as_ref().map(|own| own.device.array(len)).transpose()?;
        Ok(Vector { values: vec![Complex::ZERO; len], resident, kernels: self.resident.clone(), lent: false })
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
    pub fn solve(&mut self, factors: &mut Factors, given: &Vector, to: &mut Vector) {
        let blocks = match factors {
            Factors::Resident(panels) => return panels.solve(given.array(), to.array()),
            Factors::Host(blocks) => blocks,
        };
        parallel::for_each(&mut *blocks, |Block { unknowns, factors, values }| {
            values.iter_mut().zip(&*unknowns).for_each(|(value, &unknown)| *value = given.values[unknown as usize]);
            factors.solve(values);
        });
        to.values.fill(Complex::ZERO);
        for Block { unknowns, values, .. } in &*blocks {
            unknowns.iter().zip(values).for_each(|(&unknown, value)| to.values[unknown as usize] = *value);
        }
        self.collect(to);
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
