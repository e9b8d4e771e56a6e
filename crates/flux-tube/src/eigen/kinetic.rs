//! Solves the kinetic equation for given fields, (σ − A − C) H = b.
//!
//! Without collisions each [slab](super::slab) is on its own, and the answer is exact. With them the slabs of a species
//! form a *group*, and the answer is approximate: one red–black Gauss–Seidel sweep over μ. Unless collisions are weak, the
//! sweep starts from a solution in [Laguerre functions](super::laguerre), as in a two-level multigrid.

use super::laguerre::Laguerre;
use super::linear_operator::LinearOperator;
use super::slab::{Beside, Rows, SlabMatrix};
use crate::terms::root_boltzmann;
use numerics::Complex;
use numerics::blocks::BlockTridiagonal;
use std::ops::Range;

/// Each Laguerre function is used where collisions exchange particles between slabs at more than this many times |σ|. The
/// first two, which carry the density and the energy, come together.
const STRENGTHS: [f64; 4] = [0.3, 0.3, 10.0, 100.0];

struct Slab {
    matrix: BlockTridiagonal,
    beside: Vec<Beside>,
}

impl Slab {
    /// Adds what collisions bring to this slab from H in the one below (side 0) or above (side 1).
    fn feed(&self, side: usize, h: &[Complex], target: &mut [Complex], points: usize) {
        let columns = h.len() / self.beside.len();
        for (place, weights) in self.beside.chunks(points).enumerate() {
            for line in (0..columns).map(|column| self.matrix.place(place, column, columns)) {
                let h = &h[line.clone()];
                for (v, (target, weights)) in target[line].iter_mut().zip(weights).enumerate() {
                    let [below, own, above] = weights[side];
                    *target += below * h[v.saturating_sub(1)] + own * h[v] + above * h[(points - 1).min(v + 1)];
                }
            }
        }
    }
}

pub struct Kinetic {
    pub rows: Rows,
    pub pole: Complex,
    points: usize,
    /// The slabs in a group.
    pub group: usize,
    slabs: Vec<Slab>,
    /// For each group.
    coarse: Vec<Option<Laguerre>>,
}

impl Kinetic {
    /// It must be factorised before use.
    pub fn new(linear: &LinearOperator, pole: Complex) -> Self {
        let model = linear.model();
        let group = if model.physics.collisions.is_some() { model.grid.moment.len() } else { 1 };
        let (rows, points) = (Rows::new(linear), linear.points());
        Self { rows, pole, points, group, slabs: Vec::new(), coarse: Vec::new() }
    }

    /// Gives each thread a slab to factorise or, after those, a group's coarse level. Says whether there was any left.
    pub fn factorise_some(&mut self, linear: &LinearOperator) -> bool {
        let batch = |done: usize, all: usize| done..all.min(done + rayon::current_num_threads());
        let matrix = |slab: usize| SlabMatrix { linear, rows: &self.rows, pole: self.pole, slab };
        let slabs = linear.model().domain.slabs();
        if self.slabs.len() < slabs {
            let new = |slab: usize| Slab { matrix: matrix(slab).factorise(), beside: matrix(slab).beside() };
            let new: Vec<Slab> = parallel::map(batch(self.slabs.len(), slabs), new);
            self.slabs.extend(new);
        } else if self.coarse.len() < slabs / self.group {
            let new = |group: usize| {
                let slabs = &self.slabs[group * self.group..][..self.group];
                let beside: Vec<&[Beside]> = slabs.iter().map(|slab| &slab.beside[..]).collect();
                let strength = self.exchange_rate(linear, slabs) / self.pole.norm();
                let degrees = STRENGTHS.iter().filter(|&&least| strength > least).count();
                (degrees > 0).then(|| Laguerre::new(matrix(group * self.group), &beside, degrees))
            };
            let new: Vec<Option<Laguerre>> = parallel::map(batch(self.coarse.len(), slabs / self.group), new);
            self.coarse.extend(new);
        } else {
            return false;
        }
        true
    }

    /// The mean rate at which collisions move a particle from one slab of a group to the next.
    fn exchange_rate(&self, linear: &LinearOperator, slabs: &[Slab]) -> f64 {
        let (grid, mut sum) = (&linear.model().grid, 0.0);
        for (moment, slab) in slabs.iter().enumerate() {
            for (row, weights) in self.rows.order.iter().zip(slab.beside.chunks(self.points)) {
                let z = row / grid.modes.len();
                let boltzmann = root_boltzmann(grid.moment[moment].0, &grid.metric[z]).powi(2);
                let rates =
                    weights.iter().zip(&grid.root).map(|(own, root)| root * root * own.iter().flatten().sum::<f64>());
                sum += grid.velocity_weight(moment, z) * boltzmann * rates.sum::<f64>();
            }
        }
        sum / self.rows.order.len() as f64
    }

    /// Where one row of one of several right-hand sides lies in a slab's values.
    pub fn line(&self, place: usize, column: usize, columns: usize) -> Range<usize> {
        self.slabs[0].matrix.place(place, column, columns)
    }

    /// Replaces the right-hand sides of a group's slabs, which are all zero before the place `first`, by their solutions.
    pub fn solve(&self, group: usize, values: &mut [Complex], mut first: usize) {
        let (slabs, len) = (&self.slabs[group * self.group..][..self.group], values.len() / self.group);
        if let Some(coarse) = &self.coarse[group] {
            let mut guess = coarse.solution(&slabs[0].matrix, len / slabs[0].beside.len(), values);
            // The even slabs are solved first, so only the odd ones need a guess.
            for (guess, values) in guess.chunks_mut(len).zip(values.chunks(len)).step_by(2) {
                guess.copy_from_slice(values);
            }
            self.feed_colour(slabs, 0, &mut guess);
            for (values, fed) in values.chunks_mut(len).zip(guess.chunks(len)).step_by(2) {
                values.copy_from_slice(fed);
            }
            first = 0;
        }
        self.solve_colour(slabs, 0, values, first);
        self.feed_colour(slabs, 1, values);
        self.solve_colour(slabs, 1, values, 0);
    }

    /// Solves the even slabs (colour 0) or the odd ones.
    fn solve_colour(&self, slabs: &[Slab], colour: usize, values: &mut [Complex], first: usize) {
        let len = values.len() / slabs.len();
        parallel::for_chunks(&mut values[colour * len..], 2 * len, 1, &|pair, values| {
            slabs[2 * pair + colour].matrix.solve(&mut values[..len], first)
        });
    }

    /// Adds to the slabs of one colour what collisions bring them from those of the other.
    fn feed_colour(&self, slabs: &[Slab], colour: usize, values: &mut [Complex]) {
        let len = values.len() / slabs.len();
        for (moment, slab) in slabs.iter().enumerate().skip(colour).step_by(2) {
            let (below, rest) = values.split_at_mut(moment * len);
            let (own, above) = rest.split_at_mut(len);
            for (side, h) in [below.rchunks(len).next(), above.chunks(len).next()].into_iter().enumerate() {
                h.into_iter().for_each(|h| slab.feed(side, h, own, self.points));
            }
        }
    }
}
