//! Uniform B-splines (de Boor, A Practical Guide to Splines, 2001), and a table of them that fills a torus.

use crate::number::Number;
use std::f64::consts::TAU;

/// The values and the slopes of the splines of degree 2 or 3 at the part `t` of a cell. `scale` is the cells in the
/// slopes' unit of length. In cell k they are the splines from k on, and spline k has its peak at k − (degree − 1)/2.
#[inline(always)]
pub fn weights<N: Number>(degree: usize, t: N, scale: N) -> [[N; 4]; 2] {
    let (zero, one) = (t.constant(0.0), t.constant(1.0));
    let rest = one - t;
    let (before, after) = (rest * rest * 0.5, t * t * 0.5);
    let middle = one - before - after;
    if degree == 2 {
        return [[before, middle, after, zero], [-rest * scale, (rest - t) * scale, t * scale, zero]];
    }
    let (first, last) = (rest * rest * rest * (1.0 / 6.0), t * t * t * (1.0 / 6.0));
    let second = (t * t).mul_add(t.mul_add(t.constant(0.5), -one), t.constant(2.0 / 3.0));
    [
        [first, second, one - first - second - last, last],
        [-before * scale, (before - middle) * scale, (middle - after) * scale, after * scale],
    ]
}

/// The cubic [`weights`] by Horner's rule, whose rounding a [`Table`] must keep. Where a stellarator's transform is rational, its
/// last bit decides which modes at the edge of a filter are in a stored run's arrays.
fn cubics(t: f64) -> [[f64; 4]; 2] {
    const SIXTH: f64 = 1.0 / 6.0;
    let all =
        [[SIXTH, -0.5, 0.5, -SIXTH], [2.0 / 3.0, 0.0, -1.0, 0.5], [SIXTH, 0.5, 0.5, -0.5], [0.0, 0.0, 0.0, SIXTH]];
    [all.map(|[a, b, c, d]| a + t * (b + t * (c + t * d))), all.map(|[_, b, c, d]| b + t * (2.0 * c + 3.0 * t * d))]
}

/// Cubic splines of `N` quantities over a range of radii, a poloidal turn and a toroidal period.
#[derive(Debug)]
pub struct Table<const N: usize> {
    pub range: [f64; 2],
    /// Samples along each of those.
    pub counts: [usize; 3],
    /// Periods in a toroidal turn.
    pub periods: u32,
    /// `[ring][plane][point]`, with [`Self::GHOSTS`] more rings at each end. Each peaks where its sample was.
    pub coefficients: Vec<[f64; N]>,
}

impl<const N: usize> Table<N> {
    pub const GHOSTS: usize = 2;

    /// The middles of `count` equal cells, which keeps samples off the axis.
    pub fn radii([inner, outer]: [f64; 2], count: usize) -> impl Iterator<Item = f64> {
        (0..count).map(move |ring| inner + (outer - inner) * (ring as f64 + 0.5) / count as f64)
    }

    /// From samples on [`Self::radii`], and at even steps of the angles from 0. Each coefficient follows from
    /// the samples next to it, so that every cubic is reproduced.
    pub fn through(range: [f64; 2], counts: [usize; 3], periods: u32, mut values: Vec<[f64; N]>) -> Self {
        let ([_, points, planes], ring) = (counts, counts[1] * counts[2]);
        let mix = |values: &[[f64; N]], terms: &[(f64, usize)]| -> [f64; N] {
            std::array::from_fn(|n| terms.iter().map(|&(factor, place)| factor * values[place][n]).sum())
        };
        let onward = |values: &[[f64; N]], places: [usize; 4]| {
            mix(values, &[(4.0, places[0]), (-6.0, places[1]), (4.0, places[2]), (-1.0, places[3])])
        };
        for _ in 0..=Self::GHOSTS {
            let last = values.len() - ring;
            let inner: Vec<_> = (0..ring).map(|at| onward(&values, [0, 1, 2, 3].map(|n| at + n * ring))).collect();
            let outer: Vec<_> =
                (0..ring).map(|at| onward(&values, [0, 1, 2, 3].map(|n| last + at - n * ring))).collect();
            values = [inner, values, outer].concat();
        }
        for (stride, count) in [(ring, values.len() / ring), (1, points), (points, planes)] {
            let sharpened = |at: usize| {
                let index = at / stride % count;
                let [before, after] = [count - 1, 1].map(|step| at - index * stride + (index + step) % count * stride);
                mix(&values, &[(-1.0 / 6.0, before), (4.0 / 3.0, at), (-1.0 / 6.0, after)])
            };
            values = (0..values.len()).map(sharpened).collect();
        }
        Self { range, counts, periods, coefficients: values[ring..values.len() - ring].to_vec() }
    }

    /// Cells per unit of the radius, and per radian of each angle.
    pub fn scales(&self) -> [f64; 3] {
        let [rings, points, planes] = self.counts.map(|count| count as f64);
        [rings / (self.range[1] - self.range[0]), points / TAU, planes * f64::from(self.periods) / TAU]
    }

    /// The values and, if `ORDERS` is 4, their derivatives along each coordinate. The end cubics go on beyond the range.
    #[expect(clippy::needless_range_loop, reason = "each index serves the weights and the nodes")]
    pub fn derivatives<const ORDERS: usize>(&self, [radius, theta, phi]: [f64; 3]) -> [[f64; N]; ORDERS] {
        let ([rings, points, planes], scales) = (self.counts, self.scales());
        let places = [(radius - self.range[0]) * scales[0] + 0.5, theta * scales[1] - 1.0, phi * scales[2] - 1.0];
        let cells = [places[0].floor().clamp(0.0, rings as f64), places[1].floor(), places[2].floor()];
        let (across, around) = (cubics(places[0] - cells[0]), cubics(places[1] - cells[1]));
        let along = if planes == 1 { [[1.0; 4], [0.0; 4]] } else { cubics(places[2] - cells[2]) };
        let first = |axis: usize| (cells[axis] as i64).rem_euclid(self.counts[axis] as i64) as usize;
        let wrapped = |index: usize, count: usize| if index < count { index } else { index - count };
        let (column, layer, mut sums) = (first(1), first(2), [[0.0; N]; ORDERS]);
        let add =
            |sum: &mut [f64; N], weight: f64, values: &[f64; N]| (0..N).for_each(|n| sum[n] += weight * values[n]);
        for ring in 0..4 {
            for plane in 0..planes.min(4) {
                let (row, mut lines) =
                    (((cells[0] as usize + ring) * planes + wrapped(layer + plane, planes)) * points, [[0.0; N]; 2]);
                for point in 0..4 {
                    let values = &self.coefficients[row + wrapped(column + point, points)];
                    (0..ORDERS.min(2)).for_each(|order| add(&mut lines[order], around[order][point], values));
                }
                for (order, sum) in sums.iter_mut().enumerate() {
                    let weight = across[usize::from(order == 1)][ring] * along[usize::from(order == 3)][plane];
                    add(
                        sum,
                        if order == 0 { weight } else { weight * scales[order - 1] },
                        &lines[usize::from(order == 2)],
                    );
                }
            }
        }
        sums
    }

    pub fn at(&self, place: [f64; 3]) -> [f64; N] {
        self.derivatives::<1>(place)[0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_converges_at_fourth_order_up_to_its_ends() {
        let exact = |[r, theta, phi]: [f64; 3]| (2.0 * r).sin() * (theta - 3.0 * phi).cos();
        let error = |count: usize| {
            let angles = move |span: f64| (0..count).map(move |n| span * n as f64 / count as f64);
            let ring = |r: f64| angles(TAU / 3.0).flat_map(move |phi| angles(TAU).map(move |t| [exact([r, t, phi])]));
            let table = Table::through(
                [0.0, 1.0],
                [count; 3],
                3,
                Table::<1>::radii([0.0, 1.0], count).flat_map(ring).collect(),
            );
            let places = (0..=50).map(|n| [0.02, -0.37, 0.91].map(|step| step * f64::from(n)));
            places.map(|place| (table.at(place)[0] - exact(place)).abs()).fold(0.0, f64::max)
        };
        let order = (error(16) / error(32)).log2();
        assert!((3.7..4.5).contains(&order), "{order}");
    }
}
