//! The matrix σ − A − C of one slab, which is one species and μ. A is the stencil of [`crate::operator`], and C the
//! diffusion of collisions, which also joins a slab to the two beside it in μ.

use super::linear_operator::LinearOperator;
use crate::grid::OFFSETS;
use crate::operator::{OPEN_END, Wave, Weights};
use crate::setup::REACH;
use numerics::Complex;
use numerics::blocks::{BlockTridiagonal, Link};

/// An order of a slab's rows in which its matrix is block tridiagonal.
pub struct Rows {
    pub order: Vec<usize>,
    /// Each row's place in that order.
    pub places: Vec<usize>,
    /// The rows in a block.
    pub width: usize,
}

impl Rows {
    pub fn new(linear: &LinearOperator) -> Self {
        let (grid, rows) = (&linear.model().grid, linear.rows());
        // A periodic tube is folded in two, which brings its ends together.
        let periodic = grid.modes[0].links[0].is_some();
        let along = (0..rows).map(|n| if periodic { [n / 2, rows - 1 - n / 2][n % 2] } else { n });
        let order: Vec<usize> = along.map(|n| n % grid.theta.len() * grid.modes.len() + n / grid.theta.len()).collect();
        let mut places = vec![0; rows];
        order.iter().enumerate().for_each(|(place, &row)| places[row] = place);
        Self { order, places, width: REACH << usize::from(periodic) }
    }
}

/// The weights of collisions at one v∥ on the slabs below and above, each at v∥ − Δ, v∥ and v∥ + Δ.
pub type Beside = [[f64; 3]; 2];

#[derive(Clone, Copy)]
pub struct SlabMatrix<'a> {
    pub linear: &'a LinearOperator,
    pub rows: &'a Rows,
    /// σ.
    pub pole: Complex,
    pub slab: usize,
}

impl SlabMatrix<'_> {
    /// The entries between rows. Every slab lists the same pairs of rows, in the same order.
    pub fn links(&self) -> Vec<Link> {
        let (linear, operator, mut links) = (self.linear, &self.linear.tube.operator, Vec::new());
        for (to, &row) in self.rows.order.iter().enumerate() {
            let index = linear.plane(self.slab, row);
            let (weights, distances) = (linear.weights(index), operator.neighbours[row]);
            let end = operator.ends[index].as_ref().filter(|_| distances.contains(&OPEN_END));
            for (n, distance) in distances.into_iter().enumerate().filter(|(_, distance)| *distance != OPEN_END) {
                let outflow = |v: usize| end.filter(|end| end.beside == n).map_or(0.0, |end| end.other[v]);
                let weight = |v: usize| -weights[v].along_z[n] - outflow(v);
                let from = self.rows.places[row.wrapping_add_signed(distance as isize)];
                links.push(Link { to, from, weights: (0..linear.points()).map(|v| [weight(v); 2]).collect() });
            }
        }
        links
    }

    /// Gives the entries within one row, as `add(v∥ of the equation, v∥ of the unknown, value)`.
    pub fn own(&self, place: usize, add: &mut dyn FnMut(usize, usize, Complex)) {
        let (linear, operator, points) = (self.linear, &self.linear.tube.operator, self.linear.points());
        let (modes, row) = (operator.modes.len(), self.rows.order[place]);
        let (index, Wave { kx, ky, .. }) = (linear.plane(self.slab, row), operator.modes[row % modes]);
        let limit = operator.planes[index].max_drift_frequency;
        let end = operator.ends[index].as_ref().filter(|_| operator.neighbours[row].contains(&OPEN_END));
        for (v, Weights { along_velocity, centre, drift: [x, y], .. }) in linear.weights(index).into_iter().enumerate()
        {
            let drift = (x * kx + y * ky).clamp(-limit, limit);
            add(v, v, self.pole + Complex::new(-centre - end.map_or(0.0, |end| end.own[v]), drift));
            let stencil = OFFSETS.into_iter().zip(along_velocity);
            let collisions = linear.tube.arrays.collisions.iter();
            let collisions = collisions.flat_map(|c| (-1..).zip(c.own_weights(self.slab, [row / modes, row], v)));
            for (offset, weight) in
                stencil.chain(collisions).filter(|(offset, _)| v.wrapping_add_signed(*offset) < points)
            {
                add(v, v.wrapping_add_signed(offset), (-weight).into());
            }
        }
    }

    /// As `[place][v∥]`. There are none without collisions, and those that would reach beyond the grid are zero.
    pub fn beside(&self) -> Vec<Beside> {
        let (linear, modes) = (self.linear, self.linear.model().grid.modes.len());
        let points = || self.rows.order.iter().flat_map(|&row| (0..linear.points()).map(move |v| (row, v)));
        let collisions = linear.tube.arrays.collisions.iter();
        collisions
            .flat_map(|c| points().map(|(row, v)| c.neighbour_weights(self.slab, [row / modes, row], v)))
            .collect()
    }

    pub fn factorise(&self) -> BlockTridiagonal {
        let Rows { order, width, .. } = self.rows;
        BlockTridiagonal::new(order.len(), *width, self.linear.points(), self.links(), |place, add| {
            self.own(place, add)
        })
    }
}
