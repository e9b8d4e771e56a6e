//! De-aliased Fourier transforms, one per vector lane.
//!
//! A *line* is an array of [`Pair`]s. Synthesis takes harmonics −M..=M to N > 3M points by
//! decimation in frequency, and analysis is its adjoint. The points are left in digit-reversed
//! order, which pointwise products do not notice, so nothing is ever permuted. Each transform is
//! split at its innermost butterflies, so that a caller can fuse its own work with them.
//!
//! Raw accesses are sound because each pass first calls [`Pass::check`], in every build, and visits no other indices.
#![allow(unsafe_code)]

mod butterfly;

pub use butterfly::Butterfly;

use crate::inlined;
use crate::simd::{Pair, Reader, Real, Vector, Writer};
use fearless_simd::prelude::*;
use std::f64::consts::TAU;

/// Binds `$radix` as a constant equal to `$value`, which is one of the listed radices.
#[macro_export]
macro_rules! with_radix {
    ($radix:ident = $value:expr, inner, $body:expr) => {
        $crate::with_radix!($radix = $value, [4, 6, 8], $body)
    };
    ($radix:ident = $value:expr, [$($choice:literal),*], $body:expr) => {
        match $value {
            $($choice => {
                const $radix: usize = $choice;
                $body
            })*
            _ => unreachable!("a plan holds only the listed radices"),
        }
    };
}

/// Butterflies of one radix whose operands lie `span` apart.
struct Pass<T> {
    radix: usize,
    span: usize,
    /// exp(2πi ab/(radix × span)) as `[b][a][re, im]`.
    twiddles: Vec<T>,
}

impl<T: Real> Pass<T> {
    /// Panics unless operands 0..`R` of each butterfly that has twiddle factors are entries of `block`.
    #[inline(always)]
    fn check<S: Simd, const R: usize>(&self, block: &[T]) {
        let (butterflies, entries) = (self.twiddles.len() / (2 * R), block.len() / (2 * Vector::<S, T>::LEN));
        assert!(butterflies <= self.span && self.span <= entries / R, "a line holds the butterflies of its pass");
    }
}

/// The passes of one transform length.
pub struct Plan<T> {
    harmonics: usize,
    points: usize,
    outer: Pass<T>,
    middle: Vec<Pass<T>>,
    inner: usize,
}

/// The radices, outermost first, of the shortest transform that de-aliases these harmonics.
fn radices(harmonics: usize) -> Vec<usize> {
    const ENDS: [(usize, usize); 12] =
        [(8, 8), (6, 8), (8, 6), (6, 6), (12, 8), (10, 8), (12, 6), (10, 6), (8, 4), (6, 4), (10, 4), (12, 4)];
    let factorise = |points: usize, (outer, inner): (usize, usize)| {
        let mut rest = points.is_multiple_of(outer * inner).then_some(points / (outer * inner))?;
        let mut radices = vec![outer];
        for radix in [4, 3, 2] {
            while rest.is_multiple_of(radix) {
                radices.push(radix);
                rest /= radix;
            }
        }
        radices.push(inner);
        (rest == 1).then_some(radices)
    };
    (3 * harmonics + 1..)
        .find_map(|points| ENDS.iter().filter_map(|&ends| factorise(points, ends)).min_by_key(Vec::len))
        .expect("every large power of two factorises")
}

/// The number of points that a [`Plan`] for these harmonics uses. It is even.
pub fn points(harmonics: usize) -> usize {
    radices(harmonics).iter().product()
}

/// Whether operand `a` of an outer butterfly lies wholly in the de-aliased third.
#[inline(always)]
const fn skipped(a: usize, radix: usize) -> bool {
    3 * a >= radix && 3 * (a + 1) <= 2 * radix
}

impl<T: Real> Plan<T> {
    /// Plans for harmonics `−harmonics..=harmonics`.
    pub fn new(harmonics: usize) -> Self {
        let radices = radices(harmonics);
        let points = radices.iter().product();
        let mut span = points;
        let mut passes = radices.iter().map(|&radix| {
            span /= radix;
            let twiddles = (0..span * radix)
                .map(|n| TAU * ((n / radix) * (n % radix)) as f64 / (span * radix) as f64)
                .flat_map(|angle| [angle.cos(), angle.sin()].map(T::from_f64))
                .collect();
            Pass { radix, span, twiddles }
        });
        let outer = passes.next().expect("there are two radices or more");
        let middle = passes.take(radices.len() - 2).collect();
        Self { harmonics, points, outer, middle, inner: radices[radices.len() - 1] }
    }

    pub fn harmonics(&self) -> usize {
        self.harmonics
    }

    pub fn points(&self) -> usize {
        self.points
    }

    /// The radix of the innermost butterflies, which act on consecutive entries. It is even.
    pub fn inner_radix(&self) -> usize {
        self.inner
    }

    /// Which of the evenly spaced points an entry of a line holds.
    pub fn position(&self, entry: usize) -> usize {
        let passes = [&self.outer].into_iter().chain(&self.middle);
        passes.rev().fold(entry % self.inner, |position, pass| position * pass.radix + entry / pass.span % pass.radix)
    }

    /// All of a synthesis but its innermost butterflies. `harmonic(k, negative)` gives the
    /// amplitude of ±k, and is called only for k up to the plan's harmonics.
    #[inline(always)]
    pub fn begin_synthesis<S: Simd>(&self, simd: S, line: &mut [T], harmonic: impl Fn(usize, bool) -> Pair<S, T>) {
        with_radix!(R = self.outer.radix, [6, 8, 10, 12], self.spread::<S, R>(simd, line, &harmonic));
        for pass in &self.middle {
            with_radix!(R = pass.radix, [2, 3, 4], self.mix::<S, R, false>(simd, pass, line));
        }
    }

    /// The rest of an analysis whose innermost butterflies are done. It hands the unnormalised
    /// amplitude of each kept harmonic ±k to `keep(k, negative, amplitude)`.
    #[inline(always)]
    pub fn finish_analysis<S: Simd>(&self, simd: S, line: &mut [T], mut keep: impl FnMut(usize, bool, Pair<S, T>)) {
        for pass in self.middle.iter().rev() {
            with_radix!(R = pass.radix, [2, 3, 4], self.mix::<S, R, true>(simd, pass, line));
        }
        with_radix!(R = self.outer.radix, [6, 8, 10, 12], self.gather::<S, R>(simd, line, &mut keep));
    }

    /// The innermost butterflies of a synthesis, in place.
    #[inline(always)]
    pub fn finish_synthesis<S: Simd>(&self, simd: S, line: &mut [T]) {
        let entry = 2 * Vector::<S, T>::LEN;
        let line = &mut line[..entry * self.points];
        with_radix!(R = self.inner, inner, {
            for group in line.chunks_exact_mut(entry * R) {
                // SAFETY: the group holds R entries.
                unsafe {
                    Butterfly::<S, T, R, false>::read(simd, inlined!(|a| Reader(group).entry(simd, a)))
                        .write(inlined!(|a, value| Writer(group).entry(a, value)));
                }
            }
        });
    }

    /// The harmonic that is operand `a` of outer butterfly `b`, and whether it is negative.
    #[inline(always)]
    fn harmonic<const R: usize>(&self, a: usize, b: usize) -> (usize, bool) {
        if 2 * a >= R { ((R - a) * self.outer.span - b, true) } else { (a * self.outer.span + b, false) }
    }

    #[inline(always)]
    fn spread<S: Simd, const R: usize>(&self, simd: S, line: &mut [T], harmonic: &impl Fn(usize, bool) -> Pair<S, T>) {
        self.outer.check::<S, R>(line);
        let span = self.outer.span;
        for (b, twiddles) in self.outer.twiddles.chunks_exact(2 * R).enumerate() {
            let operand = inlined!(|a| match self.harmonic::<R>(a, b) {
                _ if skipped(a, R) => None,
                (k, negative) if k <= self.harmonics => Some(harmonic(k, negative)),
                _ => Some(Pair::zero(simd)),
            });
            // SAFETY: a × span + b < R × span, which the line has been checked to hold.
            let result = inlined!(|a, value| unsafe { Writer(line).entry(a * span + b, turned(value, twiddles, a)) });
            Butterfly::<S, T, R, false>::read_sparse(simd, operand).write(result);
        }
    }

    #[inline(always)]
    fn gather<S: Simd, const R: usize>(&self, simd: S, line: &[T], keep: &mut impl FnMut(usize, bool, Pair<S, T>)) {
        self.outer.check::<S, R>(line);
        let span = self.outer.span;
        for (b, twiddles) in self.outer.twiddles.chunks_exact(2 * R).enumerate() {
            // SAFETY: a × span + b < R × span, which the line has been checked to hold.
            let operand = inlined!(|a| turned_back(unsafe { Reader(line).entry(simd, a * span + b) }, twiddles, a));
            Butterfly::<S, T, R, true>::read(simd, operand).write(inlined!(|a, value| {
                let (k, negative) = self.harmonic::<R>(a, b);
                if !skipped(a, R) && k <= self.harmonics {
                    keep(k, negative, value);
                }
            }));
        }
    }

    /// A pass between the outermost and the innermost. Only long transforms have any, so it is
    /// compiled once and called rather than copied into each caller.
    #[inline(never)]
    fn mix<S: Simd, const R: usize, const ADJOINT: bool>(&self, simd: S, pass: &Pass<T>, line: &mut [T]) {
        let (span, entry) = (pass.span, 2 * Vector::<S, T>::LEN);
        simd.vectorize(inlined!(|| {
            for block in line[..entry * self.points].chunks_exact_mut(entry * R * span) {
                pass.check::<S, R>(block);
                for (b, twiddles) in pass.twiddles.chunks_exact(2 * R).enumerate() {
                    let operand = inlined!(|a| {
                        // SAFETY: a × span + b < R × span, which the block has been checked to hold.
                        let value = unsafe { Reader(block).entry(simd, a * span + b) };
                        if ADJOINT { turned_back(value, twiddles, a) } else { value }
                    });
                    Butterfly::<S, T, R, ADJOINT>::read(simd, operand).write(inlined!(|a, value| {
                        let value = if ADJOINT { value } else { turned(value, twiddles, a) };
                        // SAFETY: as above.
                        unsafe { Writer(block).entry(a * span + b, value) };
                    }));
                }
            }
        }));
    }
}

/// `value` times twiddle factor `a`.
#[inline(always)]
fn turned<S: Simd, T: Real>(value: Pair<S, T>, twiddles: &[T], a: usize) -> Pair<S, T> {
    if a == 0 { value } else { value.times(twiddles[2 * a], twiddles[2 * a + 1]) }
}

/// `value` times the conjugate of twiddle factor `a`.
#[inline(always)]
fn turned_back<S: Simd, T: Real>(value: Pair<S, T>, twiddles: &[T], a: usize) -> Pair<S, T> {
    turned(value.swapped(), twiddles, a).swapped()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Complex;
    use crate::random::uniform;

    /// The harmonics of the square of a signal, through both transforms.
    fn squared<S: Simd>(simd: S, plan: &Plan<f64>, signal: &[Complex]) -> Vec<Complex> {
        let (lanes, centre) = (Vector::<S, f64>::LEN, plan.harmonics());
        let index = |k: usize, negative: bool| if negative { centre - k } else { centre + k };
        let mut line = vec![0.0; 2 * lanes * plan.points()];
        plan.begin_synthesis(simd, &mut line, |k, negative| {
            Pair::splat(simd, signal[index(k, negative)].re, signal[index(k, negative)].im)
        });
        plan.finish_synthesis(simd, &mut line);
        // The innermost analysis is the caller's; here it is a plain sum.
        let radix = plan.inner_radix();
        for group in line.chunks_exact_mut(2 * lanes * radix) {
            let values: Vec<Complex> =
                group.chunks(2 * lanes).map(|entry| Complex::new(entry[0], entry[lanes]).powi(2)).collect();
            for (k, entry) in group.chunks_mut(2 * lanes).enumerate() {
                let sum: Complex =
                    (0..radix).map(|n| values[n] * Complex::cis(-TAU * (n * k) as f64 / radix as f64)).sum();
                (entry[0], entry[lanes]) = (sum.re, sum.im);
            }
        }
        let mut result = vec![Complex::ZERO; signal.len()];
        plan.finish_analysis(simd, &mut line, |k, negative, value| {
            result[index(k, negative)] =
                Complex::new(value.re.as_slice()[0], value.im.as_slice()[0]) / plan.points() as f64;
        });
        result
    }

    #[test]
    #[should_panic(expected = "a line holds the butterflies of its pass")]
    fn a_pass_refuses_a_short_line_before_it_writes() {
        fn spread<S: Simd>(simd: S) {
            let plan = Plan::<f64>::new(7);
            assert_eq!((plan.outer.radix, plan.points), (6, 24));
            let mut line = vec![0.0; 2 * Vector::<S, f64>::LEN * plan.points - 1];
            plan.spread::<S, 6>(simd, &mut line, &|_, _| Pair::zero(simd));
        }
        crate::dispatch!(crate::simd::level(), simd => spread(simd));
    }

    #[test]
    fn a_product_is_the_convolution_with_no_aliasing_at_every_length() {
        for harmonics in (1..=110).chain([170, 341]) {
            let draw = |n: usize| uniform(1, [n as u32, harmonics as u32, 0, 0]);
            let signal: Vec<Complex> =
                (0..=2 * harmonics).map(draw).map(|u| Complex::new(u[0] - 0.5, u[1] - 0.5)).collect();
            let found = crate::dispatch!(crate::simd::level(), simd => squared(simd, &Plan::new(harmonics), &signal));
            for (k, found) in found.iter().enumerate() {
                let pairs = signal
                    .iter()
                    .enumerate()
                    .filter_map(|(p, a)| Some(a * signal.get((k + harmonics).checked_sub(p)?)?));
                assert!((found - pairs.sum::<Complex>()).norm() < 1e-12, "harmonic {k} of {harmonics}");
            }
        }
    }
}
