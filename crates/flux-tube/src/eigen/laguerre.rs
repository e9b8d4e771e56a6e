//! One species' kinetic equation, projected on the first few Laguerre functions of μB by Galerkin's method.
//!
//! Strong collisions make H smooth in μ, which is what a sweep over the slabs converges on most slowly. These functions
//! are the coarse level that it lacks. Without them the sweep loses particles, and so gets the fields' response wrong.

use super::slab::{Beside, SlabMatrix};
use crate::grid::Grid;
use crate::terms::root_boltzmann;
use numerics::Complex;
use numerics::blocks::{BlockTridiagonal, Link};

/// The functions at one z, as `[degree][μ]`.
struct Basis {
    /// √F times polynomials in μB, orthonormal in the grid's own ∫d³v.
    trial: Vec<Vec<f64>>,
    /// Those times the weights of ∫d³v.
    test: Vec<Vec<f64>>,
}

impl Basis {
    fn new(grid: &Grid, z: usize, degrees: usize) -> Self {
        let weighted = |values: &[f64]| -> Vec<f64> {
            values.iter().enumerate().map(|(moment, value)| grid.velocity_weight(moment, z) * value).collect()
        };
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let mut basis = Self { trial: Vec::new(), test: Vec::new() };
        let mut next: Vec<f64> = grid.moment.iter().map(|(mu, _)| root_boltzmann(*mu, &grid.metric[z])).collect();
        for _ in 0..degrees {
            // Twice, since where B is high nearly all of a function cancels.
            for (trial, test) in [(); 2].iter().flat_map(|()| basis.trial.iter().zip(&basis.test)) {
                let overlap = dot(test, &next);
                next.iter_mut().zip(trial).for_each(|(next, trial)| *next -= overlap * trial);
            }
            let length = dot(&weighted(&next), &next).sqrt();
            let trial: Vec<f64> = next.iter().map(|value| value / length).collect();
            next = trial.iter().zip(&grid.moment).map(|(value, (mu, _))| value * mu).collect();
            basis.test.push(weighted(&trial));
            basis.trial.push(trial);
        }
        basis
    }
}

/// Its lines are `[place][degree]`.
pub struct Laguerre {
    /// By place.
    bases: Vec<Basis>,
    matrix: BlockTridiagonal,
}

impl Laguerre {
    /// `first` is the matrix of the species' first μ, and `beside` has the weights of each μ.
    pub fn new(first: SlabMatrix, beside: &[&[Beside]], degrees: usize) -> Self {
        let (grid, rows, points) = (&first.linear.model().grid, first.rows, first.linear.points());
        let (degrees, slab) = (degrees.min(beside.len()), |moment| SlabMatrix { slab: first.slab + moment, ..first });
        let bases: Vec<_> = rows.order.iter().map(|row| Basis::new(grid, row / grid.modes.len(), degrees)).collect();
        let pairs = || (0..degrees).flat_map(|to| (0..degrees).map(move |from| (to, from)));
        let fine: Vec<Vec<Link>> = (0..beside.len()).map(|moment| slab(moment).links()).collect();
        let project = |index: usize, (to, from): (usize, usize)| {
            let (link, mut weights) = (&fine[0][index], vec![[0.0; 2]; points]);
            for (moment, fine) in fine.iter().enumerate() {
                let factor = bases[link.to].test[to][moment] * bases[link.from].trial[from][moment];
                let terms = weights.as_flattened_mut().iter_mut().zip(fine[index].weights.as_flattened());
                terms.for_each(|(sum, weight)| *sum += factor * weight);
            }
            Link { to: link.to * degrees + to, from: link.from * degrees + from, weights }
        };
        let links = (0..fine[0].len()).flat_map(|index| pairs().map(move |pair| project(index, pair))).collect();
        let own = |place: usize, add: &mut dyn FnMut(usize, usize, Complex)| {
            let Basis { trial, test } = &bases[place];
            let mut entry = |[moment, other]: [usize; 2], v: usize, w: usize, value: Complex| {
                pairs().for_each(|(to, from)| {
                    add(to * points + v, from * points + w, test[to][moment] * trial[from][other] * value);
                });
            };
            for (moment, beside) in beside.iter().enumerate() {
                slab(moment).own(place, &mut |v, w, value| entry([moment; 2], v, w, value));
                for (v, sides) in beside[place * points..][..points].iter().enumerate() {
                    for (n, weight) in sides.as_flattened().iter().enumerate().filter(|(_, weight)| **weight != 0.0) {
                        entry([moment, moment + n / 3 * 2 - 1], v, v + n % 3 - 1, (-weight).into());
                    }
                }
            }
        };
        let matrix = BlockTridiagonal::new(bases.len() * degrees, rows.width * degrees, points, links, |line, add| {
            if line.is_multiple_of(degrees) {
                own(line / degrees, add);
            }
        });
        Self { bases, matrix }
    }

    /// It and the `sources` are the species' slabs, each laid out for `fine`.
    pub fn solution(&self, fine: &BlockTridiagonal, columns: usize, sources: &[Complex]) -> Vec<Complex> {
        let mut values = vec![Complex::ZERO; sources.len()];
        let (degrees, moments) = (self.bases[0].trial.len(), self.bases[0].trial[0].len());
        let (len, mut coarse) = (values.len() / moments, vec![Complex::ZERO; values.len() / moments * degrees]);
        let lines = || {
            let lines = self.bases.iter().enumerate().flat_map(|own| (0..columns).map(move |column| (own, column)));
            lines.flat_map(|((place, basis), column)| {
                let coarse = move |degree: usize| self.matrix.place(place * degrees + degree, column, columns);
                (0..degrees).map(move |degree| (basis, degree, fine.place(place, column, columns), coarse(degree)))
            })
        };
        for (basis, degree, line, own) in lines() {
            for (factor, sources) in basis.test[degree].iter().zip(sources.chunks(len)) {
                coarse[own.clone()].iter_mut().zip(&sources[line.clone()]).for_each(|(sum, b)| *sum += factor * b);
            }
        }
        self.matrix.solve(&mut coarse, 0);
        for (basis, degree, line, own) in lines() {
            for (factor, values) in basis.trial[degree].iter().zip(values.chunks_mut(len)) {
                values[line.clone()].iter_mut().zip(&coarse[own.clone()]).for_each(|(sum, h)| *sum += factor * h);
            }
        }
        values
    }
}
