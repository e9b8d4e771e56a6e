//! Cubic interpolants, and the prefilters that turn values into a spline's coefficients.
//!
//! Those solve (c₋ + 4c + c₊)/6 = f, whose inverse has one pole (Unser, IEEE Signal Process. Mag. 16, 22 (1999)).
//! Lagrange's interpolant needs none.

use super::rows::{get, set, vectors, wrap};
use crate::grid::{LEAD, WIDEST};
use crate::model::Interpolation;
use fearless_simd::prelude::*;
use numerics::elementary::constant;
use numerics::simd::{Real, Vector};

/// √3 − 2.
pub const POLE: f64 = -0.267_949_192_431_122_7;
/// Its powers are below rounding from here on.
const HORIZON: i32 = 28;

pub struct Cubic<T> {
    /// The weights of the points −1 to 2, as polynomials in the distance from point 0.
    polynomials: [[T; 4]; 4],
    /// For each pass of [`Self::around`], the weights of the neighbours and of the point.
    passes: Vec<[T; 2]>,
}

impl<T: Real> Cubic<T> {
    pub fn new(kind: Interpolation) -> Self {
        let pass = |pass: u32| {
            let side = POLE.powi(1 << pass) / (1.0 + POLE.powi(1 << pass)).powi(2);
            [side, 1.0 - 2.0 * side].map(T::from_f64)
        };
        let sixths = match kind {
            Interpolation::Spline => [[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]],
            Interpolation::Lagrange => [[0, -2, 3, -1], [6, -3, -6, 3], [0, 6, 3, -3], [0, -1, 0, 1]],
        };
        Self {
            polynomials: sixths.map(|row| row.map(|term| T::from_f64(f64::from(term) / 6.0))),
            passes: (0..4).filter(|_| kind == Interpolation::Spline).map(pass).collect(),
        }
    }

    /// For a device: the polynomials, and the passes.
    pub fn tables(&self) -> (Vec<f64>, Vec<f64>) {
        [self.polynomials.as_flattened(), self.passes.as_flattened()]
            .map(|values| values.iter().map(|value| value.to_f64()).collect())
            .into()
    }

    #[inline(always)]
    pub fn weights<S: Simd>(&self, simd: S, part: Vector<S, T>) -> [Vector<S, T>; 4] {
        let weight = numerics::inlined!(|[a, b, c, d]: [T; 4]| part
            .mul_add(d, Vector::<S, T>::splat(simd, c))
            .mul_add(part, b)
            .mul_add(part, a));
        let (first, third, fourth) =
            (weight(self.polynomials[0]), weight(self.polynomials[2]), weight(self.polynomials[3]));
        [first, constant::<S, T>(simd, 1.0) - first - third - fourth, third, fourth]
    }

    /// The periodic cell of `count` that holds a place, and the weights there times `scale`.
    #[inline(always)]
    pub fn shift(&self, place: f64, count: usize, scale: f64) -> (usize, [T; 4]) {
        let part = place - place.floor();
        let weight = |n: usize| {
            T::from_f64(scale * self.polynomials[n].iter().rfold(0.0, |sum, term| sum * part + term.to_f64()))
        };
        // Nearly every shift is under a turn, and needs no division.
        let cell = place.floor() as i64 + if place < 0.0 { count as i64 } else { 0 };
        let cell = if (0..count as i64).contains(&cell) { cell } else { cell.rem_euclid(count as i64) };
        (cell as usize, [weight(0), weight(1), weight(2), weight(3)])
    }

    /// Turns a wide row's `count` periodic values into coefficients, with their ghosts.
    ///
    /// A recursion along the lanes would not vectorise, so the filter is a product of (1 + zᵏ shiftᵏ) over k = ±1, 2, 4
    /// and 8. It keeps the mean exactly, and is otherwise right to z¹⁶, which is 7 × 10⁻¹⁰.
    #[inline(always)]
    pub fn around<S: Simd>(&self, simd: S, count: usize, row: &mut [T], spare: &mut [T]) {
        let (len, mut from, mut to) = (count.next_multiple_of(WIDEST), row, spare);
        wrap(from, count);
        for (&[side, middle], reach) in self.passes.iter().zip([1, 2, 4, 8]) {
            let (before, here, after, out) = (
                &from[LEAD - reach..][..len],
                &from[LEAD..][..len],
                &from[LEAD + reach..][..len],
                &mut to[LEAD..][..len],
            );
            for at in vectors::<S, T>(simd, len) {
                set(
                    simd,
                    out,
                    at,
                    (get(simd, before, at) + get(simd, after, at)).mul_add(side, get(simd, here, at) * middle),
                );
            }
            wrap(to, count);
            std::mem::swap(&mut from, &mut to);
        }
    }
}

/// The prefilter from row to row. An axis that is not periodic is mirrored at its ends.
pub struct Across<T> {
    count: usize,
    /// The rows that start the recursions up and down, with their weights. Without a spline there are none.
    starts: [Vec<(usize, T)>; 2],
    /// The rows that the ghosts −1, `count` and `count` + 1 repeat.
    ghosts: [usize; 3],
}

impl<T: Real> Across<T> {
    pub fn new(kind: Interpolation, count: usize, periodic: bool) -> Self {
        let (last, period) = (count as i32 - 1, if periodic { count as i32 } else { 2 * count as i32 - 2 });
        let fold = |index: i32| {
            let index = index.rem_euclid(period);
            (if index > last { period - index } else { index }) as usize
        };
        let series = |from: i32, step: i32, scale: f64| {
            let mut weights = vec![0.0; count];
            (0..HORIZON).for_each(|power| weights[fold(from + step * power)] += scale * POLE.powi(power));
            weights.into_iter().enumerate().filter(|(_, weight)| *weight != 0.0).collect()
        };
        let end = 6.0 * POLE / (POLE * POLE - 1.0);
        let down =
            if periodic { series(last, 1, -6.0 * POLE) } else { vec![(count - 1, end), (count - 2, end * POLE)] };
        let used = |list: Vec<(usize, f64)>| {
            list.into_iter()
                .filter(|_| kind == Interpolation::Spline)
                .map(|(row, weight)| (row, T::from_f64(weight)))
                .collect()
        };
        Self { count, starts: [series(0, -1, 1.0), down].map(used), ghosts: [-1, last + 1, last + 2].map(fold) }
    }

    /// For a device: each row that starts a recursion, and its weight.
    pub fn tables(&self) -> [Vec<f64>; 2] {
        self.starts
            .each_ref()
            .map(|start| start.iter().flat_map(|&(row, weight)| [row as f64, weight.to_f64()]).collect())
    }

    pub fn idle(&self) -> bool {
        self.starts[0].is_empty()
    }

    /// Filters rows that have room for one ghost before them and two after.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, rows: &mut [T], stride: usize, len: usize) {
        self.filter(simd, &mut rows[stride..], stride, len);
        for (ghost, row) in [0, self.count + 1, self.count + 2].into_iter().zip(self.ghosts) {
            rows.copy_within((row + 1) * stride..(row + 1) * stride + len, ghost * stride);
        }
    }

    /// The rows start `stride` apart, and have `len` values.
    #[inline(always)]
    pub fn filter<S: Simd>(&self, simd: S, rows: &mut [T], stride: usize, len: usize) {
        let (pole, lanes) = (T::from_f64(POLE), Vector::<S, T>::LEN);
        for (pass, start) in self.starts.iter().enumerate().filter(|(_, start)| !start.is_empty()) {
            let (first, gain) =
                if pass == 0 { (0, T::from_f64(1.0)) } else { (self.count - 1, T::from_f64(-6.0 * POLE)) };
            for at in vectors::<S, T>(simd, len) {
                let mut sum = constant::<S, T>(simd, 0.0);
                for &(row, weight) in start {
                    sum = get(simd, rows, row * stride + at).mul_add(weight, sum);
                }
                set(simd, rows, first * stride + at, sum);
            }
            for step in 1..self.count {
                let (lower, upper) = rows.split_at_mut((if pass == 0 { step } else { self.count - step }) * stride);
                let (lower, upper) = (lower.split_at_mut(lower.len() - stride).1, upper);
                let (done, next) = if pass == 0 { (lower, upper) } else { (upper, lower) };
                for (done, next) in done[..len].chunks_exact(lanes).zip(next[..len].chunks_exact_mut(lanes)) {
                    get(simd, done, 0).mul_add(pole, get(simd, next, 0) * gain).store_slice(next);
                }
            }
        }
    }
}
