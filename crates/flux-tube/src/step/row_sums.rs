//! The sums over v∥ from which the budget is made.

use super::distribution::Distribution;
use crate::model::Model;
use crate::operator::{Field, Operator, Profiles, RowSums};
use fearless_simd::{Level, prelude::*};
use fearless_simd_macros::simd;
use numerics::dispatch;
use numerics::simd::{Pair, Real, Vector};

/// The [`RowSums`] of one row. `potential` is χ₀ and χ₁ times the response of its plane, and `drive` is ω_*/ky.
#[simd]
fn row_sums<S: Simd, T: Real>(
    simd: S,
    profiles: &Profiles<T>,
    [row, rate, drive]: [&[T]; 3],
    potential: [[T; 2]; 2],
) -> [[T; 2]; RowSums::PAIRS] {
    let (lanes, stride) = (Vector::<S, T>::LEN, profiles.root.len());
    let even = Pair::<S, T>::splat(simd, potential[0][0], potential[0][1]);
    let odd = Pair::<S, T>::splat(simd, potential[1][0], potential[1][1]);
    let mut sums = [Pair::<S, T>::zero(simd); RowSums::PAIRS];
    for v in (0..stride).step_by(lanes) {
        macro_rules! load {
            ($values:expr, $at:expr) => {
                Vector::<S, T>::from_slice(simd, &$values[$at..][..lanes])
            };
        }
        let (root, speed, square) = (load!(profiles.root, v), load!(profiles.speed, v), load!(profiles.square, v));
        let g = Pair::new(load!(row, v), load!(row, stride + v));
        let chi = even.plus(speed, odd);
        let h = g.plus(root, chi);
        // g stands for H here, since H − g is in phase with χ and takes no power.
        let work = load!(drive, v) * root * (g.im * chi.re - g.re * chi.im);
        let (density, current) = (h.scaled(root), h.scaled(root * speed));
        sums = [
            sums[0] + density,
            sums[1] + current,
            sums[2].plus(speed, current),
            sums[3].plus(square, density),
            sums[4].plus(square, current),
            sums[5].plus(h.re, Pair::new(g.re, load!(rate, v))).plus(h.im, Pair::new(g.im, load!(rate, stride + v))),
            Pair::new(sums[6].re + work, sums[6].im),
        ];
    }
    [sums[0].sum(), sums[1].sum(), sums[2].sum(), sums[3].sum(), sums[4].sum(), sums[5].sum(), sums[6].sum()]
}

/// The [`RowSums`] of one mode of one plane, with the rate that is in `state.next`.
pub fn sum_row<T: Real>(
    model: &Model,
    level: Level,
    (operator, field): (&Operator<T>, &Field<T>),
    state: &Distribution<T>,
    [plane, mode]: [usize; 2],
) -> RowSums {
    let (row, response, shape) = (model.domain.first_row(plane) + mode, operator.planes[plane].response, &state.shape);
    let potential = field
        .gyroaveraged
        .each_ref()
        .map(|values| values.get(row).map_or([T::default(); 2], |chi| [response * chi.re, response * chi.im]));
    let [g, rate] =
        [&state.current, &state.next].map(|slabs| &shape.plane(slabs, plane)[mode * shape.row..][..shape.row]);
    let rows = [g, rate, operator.frequencies(plane).drive];
    RowSums::new(dispatch!(level, simd => row_sums(simd, &operator.profiles, rows, potential)))
}
