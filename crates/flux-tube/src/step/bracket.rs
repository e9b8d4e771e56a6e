//! The E×B nonlinearity, evaluated pseudo-spectrally with 3/2 de-aliasing:
//!
//! ```text
//! ∂f/∂t = {χ, f} = ∂χ/∂x ∂f/∂y − ∂χ/∂y ∂f/∂x,     χ = χ₀ + v∥ χ₁
//! ```
//!
//! It conserves Σ|f|² and Σ χ* f of each plane, and so the free energy, to rounding.
//! Each lane holds one v∥. Both derivatives come from one complex transform of ∂f/∂x + i ∂f/∂y,
//! and two real columns share each transform back.
//!
//! Where ky is split, a rank transforms its own harmonics along x and its own columns along y.
//! A sheared flow offsets each ky's kx from the grid's, which enters as a phase between the two
//! transforms (McMillan, Ball & Brunner, Plasma Phys. Control. Fusion 61, 055006 (2019)).
//!
//! Raw accesses are sound because every entry point asserts its slices' lengths against the plans,
//! and the plans call back only with harmonics that they keep.
#![allow(unsafe_code)]

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use num_complex::Complex;
use numerics::buffer::Buffer;
use numerics::fft::{Butterfly, Plan};
use numerics::simd::{Pair, Reader, Real, Vector, Writer, transposed};
use numerics::{inlined, with_radix};
use std::f64::consts::TAU;
use std::ops::Range;

/// The forms of ∇χ: one for all lanes, that and a part in proportion to v∥, or each lane's own.
const ELECTRIC: u8 = 0;
const MAGNETIC: u8 = 1;
const BY_LANE: u8 = 2;

pub struct Bracket<T> {
    x: Plan<T>,
    y: Plan<T>,
    /// This rank's harmonics of ky, and its columns in x, which come in pairs.
    pub harmonics: Range<usize>,
    pub columns: Range<usize>,
    /// The kx of each of its modes, negated for the negative harmonics.
    kx: Vec<T>,
    kx_min: f64,
    /// ky of all harmonics.
    ky: Vec<T>,
    /// exp(i x × the offset of kx) for each of its harmonics and every x; empty with no flow.
    phases: Vec<[T; 2]>,
}

/// One thread's working memory.
pub struct Workspace<T> {
    /// Lines in x: line 2j holds +ky_j, and line 2j − 1 the conjugate of −ky_j. It has either this rank's
    /// lines with every x, or every line with this rank's columns.
    pub mixed: Buffer<T>,
    /// Two lines in y.
    columns: Buffer<T>,
}

/// The lines that hold these harmonics.
pub fn lines(harmonics: &Range<usize>) -> Range<usize> {
    (2 * harmonics.start).saturating_sub(1)..2 * harmonics.end - 1
}

impl<T: Real> Bracket<T> {
    /// It must be tuned before use.
    pub fn new(steps: [f64; 2], [x, y]: [usize; 2], harmonics: Range<usize>, columns: Range<usize>) -> Self {
        assert!(columns.len().is_multiple_of(2));
        let ky = (0..=y).map(|k| T::from_f64(steps[1] * k as f64)).collect();
        Self {
            x: Plan::new(x),
            y: Plan::new(y),
            harmonics,
            columns,
            kx: Vec::new(),
            kx_min: steps[0],
            ky,
            phases: Vec::new(),
        }
    }

    /// Sets the offset of kx for each of this rank's harmonics.
    pub fn tune(&mut self, offsets: impl Iterator<Item = f64> + Clone) {
        let (centre, spacing) = (self.x.harmonics() as isize, TAU / self.kx_min / self.x.points() as f64);
        let row = |offset: f64| (-centre..=centre).map(move |k| if k < 0 { (-k, -offset) } else { (k, offset) });
        self.kx.clear();
        self.kx.extend(offsets.clone().flat_map(row).map(|(k, offset)| T::from_f64(self.kx_min * k as f64 + offset)));
        self.phases.clear();
        if offsets.clone().any(|offset| offset != 0.0) {
            let plan = &self.x;
            let angles =
                offsets.flat_map(|offset| (0..plan.points()).map(move |x| offset * spacing * plan.position(x) as f64));
            self.phases.extend(angles.map(|angle| [angle.cos(), angle.sin()].map(T::from_f64)));
        }
    }

    pub fn x_points(&self) -> usize {
        self.x.points()
    }

    /// The length of ∇χ₀ or ∇χ₁ of one plane, stored as `[column][y][∂x, ∂y]`.
    pub fn gradient_len(&self) -> usize {
        2 * self.columns.len() * self.y.points()
    }

    /// Entries between lines with every x, and between lines with this rank's columns. They are odd,
    /// so that a column spreads over all cache sets.
    pub fn pitches(&self) -> [usize; 2] {
        [self.x.points() + 1, self.columns.len() + 1]
    }

    fn mixed_len(&self, lanes: usize) -> usize {
        let [whole, part] = self.pitches();
        2 * lanes * (whole * lines(&self.harmonics).len()).max(part * (2 * self.y.harmonics() + 1))
    }

    pub fn workspace(&self, lanes: usize) -> std::io::Result<Workspace<T>> {
        Ok(Workspace {
            mixed: Buffer::zeroed(self.mixed_len(lanes))?,
            columns: Buffer::zeroed(4 * lanes * self.y.points())?,
        })
    }

    /// The factor that [`Self::pack`] folds into ∇χ, so that the transform back needs none.
    pub fn normalisation(&self) -> f64 {
        0.5 / (self.x.points() * self.y.points()) as f64
    }

    /// The phases of one of this rank's harmonics, if there are any.
    fn phases(&self, own: usize) -> &[[T; 2]] {
        self.phases.chunks(self.x.points()).nth(own).unwrap_or_default()
    }

    /// Transforms ∂/∂x + i ∂/∂y of one vector of planes along x. Mode `m` starts at `m × row` in
    /// `source`, and its imaginary part lies half a row further.
    #[simd]
    #[inline(never)]
    pub fn synthesise_x<S: Simd>(&self, simd: S, source: &[T], row: usize, workspace: &mut Workspace<T>) {
        let (lanes, centre, mixed) = (Vector::<S, T>::LEN, self.x.harmonics(), &mut *workspace.mixed);
        assert!(self.kx.len() == self.harmonics.len() * (2 * centre + 1) && mixed.len() == self.mixed_len(lanes));
        assert!(source.len() >= self.kx.len() * row - row / 2 + lanes);
        let (source, kx) = (Reader(source), Reader(&self.kx));
        for (index, line) in lines(&self.harmonics).zip(mixed.chunks_exact_mut(2 * lanes * self.pitches()[0])) {
            let (harmonic, own) = (index.div_ceil(2), index.div_ceil(2) - self.harmonics.start);
            let ky = if index % 2 == 0 { -self.ky[harmonic] } else { self.ky[harmonic] };
            let zero = own * (2 * centre + 1) + centre;
            self.x.begin_synthesis(
                simd,
                line,
                #[inline(always)]
                |k, negative| {
                    let mode = if negative { zero - k } else { zero + k };
                    // SAFETY: k ≤ centre, so this is one of the modes.
                    let (value, kx) = unsafe { (source.pair(simd, mode * row, row / 2), kx.scalar(mode)) };
                    if negative { value.swapped().times(ky, kx).swapped() } else { value.times(ky, kx) }
                },
            );
            self.x.finish_synthesis(simd, line);
            for (entry, &[re, im]) in line.chunks_exact_mut(2 * lanes).zip(self.phases(own)) {
                // SAFETY: the chunk is one entry.
                unsafe {
                    let value = Reader(entry).entry(simd, 0);
                    Writer(entry).entry(0, value.times(re, im));
                }
            }
        }
    }

    /// Begins the transform along y of the column at `x`. A transform has a copy for each radix, so its callers share this one.
    #[simd]
    #[inline(never)]
    fn begin_column<S: Simd>(&self, simd: S, mixed: &[T], x: usize, column: &mut [T]) {
        let pitch = self.pitches()[1];
        assert!(x < pitch && mixed.len() == self.mixed_len(Vector::<S, T>::LEN));
        self.y.begin_synthesis(
            simd,
            column,
            #[inline(always)]
            |k, negative| {
                // SAFETY: there are lines up to twice the last harmonic, and a negative k is not zero.
                let value = unsafe { Reader(mixed).entry(simd, (2 * k - usize::from(negative)) * pitch + x) };
                if negative { value.conjugate() } else { value }
            },
        );
    }

    /// Lays up to one vector of potentials side by side, as a source with rows of two vectors.
    pub fn pack<'a>(&self, potentials: impl Iterator<Item = &'a [Complex<T>]>, lanes: usize, packed: &mut [T]) {
        let scale = T::from_f64(self.normalisation());
        for (lane, plane) in potentials.enumerate() {
            for (entry, value) in packed.chunks_exact_mut(2 * lanes).zip(plane) {
                (entry[lane], entry[lanes + lane]) = (scale * value.re, scale * value.im);
            }
        }
    }

    /// Takes packed potentials on to real space. It writes each one's gradient, and in `rates` its largest
    /// advection frequency |v_x| kx_max + |v_y| ky_max.
    #[simd]
    pub fn gradients<S: Simd>(&self, simd: S, gradients: &mut [T], rates: &mut [f64], workspace: &mut Workspace<T>) {
        let lanes = Vector::<S, T>::LEN;
        let (mixed, column) = (&*workspace.mixed, &mut workspace.columns[..2 * lanes * self.y.points()]);
        let (kx_max, ky_max) = (T::from_f64(self.kx_min * self.x.harmonics() as f64), self.ky[self.y.harmonics()]);
        let mut fastest = Pair::<S, T>::zero(simd).re;
        for x in 0..self.columns.len() {
            self.begin_column(simd, mixed, x, column);
            self.y.finish_synthesis(simd, column);
            for y in 0..self.y.points() {
                // SAFETY: the column holds this many entries.
                let slope = unsafe { Reader(column).entry(simd, y) };
                fastest = fastest.max(slope.re.abs() * ky_max + slope.im.abs() * kx_max);
            }
            let len = 2 * self.y.points();
            for start in (0..len).step_by(lanes).map(|start| start.min(len - lanes)) {
                let rows = transposed::<S, T>(simd, &column[start * lanes..][..lanes * lanes]);
                for (row, plane) in rows[..lanes].iter().zip(gradients.chunks_exact_mut(self.gradient_len())) {
                    row.store_slice(&mut plane[x * len + start..][..lanes]);
                }
            }
        }
        for (rate, fastest) in rates.iter_mut().zip(fastest.as_slice()) {
            *rate = fastest.to_f64() / self.normalisation();
        }
    }

    /// Takes a potential that differs from lane to lane on to real space, as `[column][y][∂x, ∂y][lane]`. Returns its
    /// largest advection frequency.
    #[simd]
    #[inline(never)]
    pub fn lane_gradients<S: Simd>(&self, simd: S, gradient: &mut [T], workspace: &Workspace<T>) -> f64 {
        let (lanes, mut fastest) = (Vector::<S, T>::LEN, [Pair::<S, T>::zero(simd).re; 2]);
        let (kx_max, ky_max) = (T::from_f64(self.kx_min * self.x.harmonics() as f64), self.ky[self.y.harmonics()]);
        for (x, column) in gradient.chunks_exact_mut(2 * lanes * self.y.points()).enumerate() {
            self.begin_column(simd, &workspace.mixed, x, column);
            self.y.finish_synthesis(simd, column);
            for entries in column.chunks_exact(4 * lanes) {
                for (n, fastest) in fastest.iter_mut().enumerate() {
                    // SAFETY: the chunk is two entries.
                    let slope = unsafe { Reader(entries).entry(simd, n) };
                    *fastest = fastest.max(slope.re.abs() * ky_max + slope.im.abs() * kx_max);
                }
            }
        }
        fastest[0].max(fastest[1]).as_slice().iter().map(|rate| rate.to_f64()).fold(0.0, f64::max)
    }

    /// Takes pairs of columns to real space, forms the bracket and transforms it back along y.
    /// With Z the transform of column x + i × column (x + 1), line 2k is left with Z(k) at x and
    /// Z(−k) at x + 1. `gradient` is ∇χ₀, then ∇χ₁ if there is one; `speed` starts at the lanes' v∥.
    pub fn multiply<S: Simd>(&self, simd: S, gradient: &[T], speed: &[T], workspace: &mut Workspace<T>) {
        if gradient.len() > self.gradient_len() {
            self.multiply_columns::<S, MAGNETIC>(simd, gradient, speed, workspace);
        } else {
            self.multiply_columns::<S, ELECTRIC>(simd, gradient, speed, workspace);
        }
    }

    /// The same for a gradient from [`Self::lane_gradients`]. The result lacks the [`Self::normalisation`].
    pub fn multiply_lanes<S: Simd>(&self, simd: S, gradient: &[T], workspace: &mut Workspace<T>) {
        self.multiply_columns::<S, BY_LANE>(simd, gradient, gradient, workspace);
    }

    #[simd]
    #[inline(never)]
    fn multiply_columns<S: Simd, const FLOW: u8>(
        &self,
        simd: S,
        gradient: &[T],
        speed: &[T],
        workspace: &mut Workspace<T>,
    ) {
        let (lanes, points) = (Vector::<S, T>::LEN, self.y.points());
        let (entry, mixed, columns) = (2 * lanes, &mut *workspace.mixed, &mut *workspace.columns);
        let (width, sheets) = (if FLOW == BY_LANE { lanes } else { 1 }, 1 + usize::from(FLOW == MAGNETIC));
        assert!(columns.len() == 2 * entry * points && gradient.len() == self.gradient_len() * width * sheets);
        assert!(self.columns.len().is_multiple_of(2));
        let (speed, second) = (Vector::<S, T>::from_slice(simd, &speed[..lanes]), self.gradient_len());
        for x in (0..self.columns.len()).step_by(2) {
            for (side, column) in columns.chunks_exact_mut(entry * points).enumerate() {
                self.begin_column(simd, mixed, x + side, column);
            }
            let slopes = Reader(&gradient[2 * width * x * points..]);
            // ∂χ/∂x ∂f/∂y − ∂χ/∂y ∂f/∂x, where `slope` is ∂f/∂x + i ∂f/∂y.
            macro_rules! cross {
                ($point:expr, $slope:expr) => {{
                    let (at, slope): (usize, Pair<S, T>) = (2 * $point, $slope);
                    let mut chi = if FLOW == BY_LANE {
                        slopes.pair(simd, at * lanes, lanes)
                    } else {
                        Pair::<S, T>::splat(simd, slopes.scalar(at), slopes.scalar(at + 1))
                    };
                    if FLOW == MAGNETIC {
                        chi = chi
                            .plus(speed, Pair::splat(simd, slopes.scalar(second + at), slopes.scalar(second + at + 1)));
                    }
                    slope.im.mul_sub(chi.re, slope.re * chi.im)
                }};
            }
            with_radix!(R = self.y.inner_radix(), inner, {
                for first in (0..points).step_by(R) {
                    let mut product = [Pair::zero(simd); R];
                    // SAFETY: R divides `points`; `columns` and each part of `slopes` hold two columns.
                    unsafe {
                        let (left, right) = (first, points + first);
                        Butterfly::<S, T, R, false>::read(simd, inlined!(|a| Reader(columns).entry(simd, left + a)))
                            .write(inlined!(|a: usize, slope| product[a].re = cross!(left + a, slope)));
                        Butterfly::<S, T, R, false>::read(simd, inlined!(|a| Reader(columns).entry(simd, right + a)))
                            .write(inlined!(|a: usize, slope| product[a].im = cross!(right + a, slope)));
                        Butterfly::<S, T, R, true>::read(simd, inlined!(|a: usize| product[a]))
                            .write(inlined!(|a, value| Writer(columns).entry(left + a, value)));
                    }
                }
            });
            self.finish_columns(simd, columns, x, mixed);
        }
    }

    /// Finishes the transform back along y of the pair of columns at `x`.
    #[simd]
    #[inline(never)]
    fn finish_columns<S: Simd>(&self, simd: S, columns: &mut [T], x: usize, mixed: &mut [T]) {
        let pitch = self.pitches()[1];
        assert!(x + 1 < pitch && mixed.len() == self.mixed_len(Vector::<S, T>::LEN));
        self.y.finish_analysis(
            simd,
            columns,
            #[inline(always)]
            // SAFETY: the length of `mixed` has been checked, and x + 1 against it.
            |k, negative, value| unsafe { Writer(mixed).entry(2 * k * pitch + x + usize::from(negative), value) },
        );
        // SAFETY: as above. Z(−0) is Z(0).
        unsafe {
            let mean = Reader(mixed).entry(simd, x);
            Writer(mixed).entry(x + 1, mean);
        }
    }

    /// Separates the paired columns and transforms them back along x, leaving {χ, f} of one vector of
    /// v∥ in `transfer` as `[mode][re, im][lane]`.
    #[simd]
    #[inline(never)]
    pub fn analyse_x<S: Simd>(&self, simd: S, workspace: &mut Workspace<T>, transfer: &mut [T]) {
        let (entry, centre) = (2 * Vector::<S, T>::LEN, self.x.harmonics());
        let even = workspace.mixed.chunks_exact_mut(entry * self.pitches()[0]).skip(self.harmonics.start.min(1));
        for (own, (line, modes)) in even.step_by(2).zip(transfer.chunks_exact_mut(entry * (2 * centre + 1))).enumerate()
        {
            for (pair, phases) in line.chunks_exact_mut(2 * entry).zip(self.phases(own).chunks_exact(2)) {
                // The columns are Z(k) ± Z(−k)*, but for constant factors. Each loses its own phase.
                // SAFETY: the chunk is two entries.
                unsafe {
                    let (plus, minus) = (Reader(pair).entry(simd, 0), Reader(pair).entry(simd, 1).conjugate());
                    let half = T::from_f64(0.5);
                    let left = (plus + minus).times(half * phases[0][0], -half * phases[0][1]);
                    let right = (plus - minus).times(half * phases[1][0], -half * phases[1][1]);
                    Writer(pair).entry(0, left + right);
                    Writer(pair).entry(1, (left - right).conjugate());
                }
            }
            with_radix!(R = self.x.inner_radix(), inner, {
                for group in line[..entry * self.x.points()].chunks_exact_mut(entry * R) {
                    // SAFETY: the group holds R entries, and R is even.
                    unsafe {
                        let column = inlined!(|a: usize| {
                            let plus = Reader(group).entry(simd, a & !1);
                            let minus = Reader(group).entry(simd, a | 1);
                            if a.is_multiple_of(2) {
                                Pair::new(plus.re + minus.re, plus.im - minus.im)
                            } else {
                                Pair::new(plus.im + minus.im, minus.re - plus.re)
                            }
                        });
                        Butterfly::<S, T, R, true>::read(simd, column)
                            .write(inlined!(|a, value| Writer(group).entry(a, value)));
                    }
                }
            });
            self.x.finish_analysis(
                simd,
                line,
                #[inline(always)]
                // SAFETY: k ≤ centre, and `modes` holds 2 × centre + 1 entries.
                |k, negative, value| unsafe {
                    Writer(modes).entry(if negative { centre - k } else { centre + k }, value)
                },
            );
        }
    }
}
