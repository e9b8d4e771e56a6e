//! Applies [`super::tables`] to one *column*: every species, μ and v∥ of one (z, mode).

use super::tables::{AROUND_ORBIT, SHAPES};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use num_complex::Complex;
use numerics::simd::{Pair, Real, Vector};

#[derive(Clone, Copy)]
pub struct Sizes {
    pub species: usize,
    pub moments: usize,
    pub partners: usize,
    /// All v∥ points, rounded up to whole vectors.
    pub width: usize,
    pub lanes: usize,
}

impl Sizes {
    pub fn slabs(&self) -> usize {
        self.species * self.moments
    }

    pub fn profiles(&self) -> usize {
        SHAPES + 3 * self.partners
    }

    /// A column is stored as `[species][μ][re, im][v∥]`, with a vector of zeros around each run of v∥.
    /// This is where one run starts.
    pub fn start(&self, slab: usize, part: usize) -> usize {
        self.lanes + (2 * slab + part) * (self.width + self.lanes)
    }
}

/// One z's tables at the run's precision, as `[species][μ][vector of v∥][profile][lane]`.
pub struct Coefficients<T> {
    pub profiles: Vec<T>,
    pub coupling: Vec<[f64; 2]>,
    /// The weight of each μ in ∫d³v.
    pub weights: Vec<T>,
}

/// Writes the rate of the column `h`. For each species, `bessel` holds (k⊥ρ/B)² with J₀(k⊥Δv⊥/Ω), then
/// J₀ with J₁ for each μ. `moments` is scratch for three values of each pair of species.
#[simd]
pub fn collide<S: Simd, T: Real>(
    simd: S,
    sizes: Sizes,
    tables: &Coefficients<T>,
    bessel: &[[T; 2]],
    h: &[T],
    rate: &mut [T],
    moments: &mut [Complex<f64>],
) {
    let (lanes, gap) = (Vector::<S, T>::LEN, sizes.start(0, 1) - sizes.start(0, 0));
    let (block, partners) = (sizes.profiles() * lanes, sizes.partners);
    let blocks = |slab: usize| {
        let len = sizes.profiles() * sizes.width;
        (sizes.start(slab, 0)..).step_by(lanes).zip(tables.profiles[slab * len..][..len].chunks_exact(block))
    };
    macro_rules! load {
        ($values:expr, $at:expr) => {
            Vector::<S, T>::from_slice(simd, &$values[$at..$at + lanes])
        };
    }
    macro_rules! pair {
        ($at:expr) => {
            Pair::<S, T>::new(load!(h, $at), load!(h, $at + gap))
        };
    }
    for (pair, moments) in moments.chunks_exact_mut(3).enumerate() {
        let (species, shapes) = (pair / partners, (SHAPES + 3 * (pair % partners)) * lanes);
        let mut sums = [Pair::<S, T>::zero(simd); 3];
        for (moment, (&weight, &[j0, j1])) in
            tables.weights.iter().zip(&bessel[species * (sizes.moments + 1) + 1..]).enumerate()
        {
            let mut row = [Pair::<S, T>::zero(simd); 3];
            for (at, profiles) in blocks(species * sizes.moments + moment) {
                let (value, shapes) = (pair!(at), &profiles[shapes..][..3 * lanes]);
                for n in 0..3 {
                    row[n] = row[n].plus(load!(shapes, n * lanes), value);
                }
            }
            for (n, bessel) in [j0, j0, j1].into_iter().enumerate() {
                sums[n] = sums[n].plus(Vector::<S, T>::splat(simd, weight * bessel), row[n]);
            }
        }
        for (moment, sum) in moments.iter_mut().zip(sums) {
            let [re, im] = sum.sum();
            *moment = Complex::new(re.to_f64(), im.to_f64());
        }
    }
    for (species, bessel) in bessel.chunks_exact(sizes.moments + 1).enumerate() {
        let ([square, between], first) = (bessel[0], species * sizes.moments);
        for moment in 0..sizes.moments {
            // Beyond the first and last μ the weights are zero, so any row will do.
            let [below, above] = [moment > 0, moment + 1 < sizes.moments].map(|inside| 2 * gap * usize::from(inside));
            for (at, profiles) in blocks(first + moment) {
                let profiles = &profiles[..SHAPES * lanes];
                macro_rules! line {
                    ($slot:expr, $at:expr) => {{
                        let (re, im) = (&h[$at - 1..][..lanes + 2], &h[$at + gap - 1..][..lanes + 2]);
                        let mut sum = Pair::<S, T>::zero(simd);
                        for n in 0..3 {
                            sum = sum.plus(load!(profiles, ($slot + n) * lanes), Pair::new(load!(re, n), load!(im, n)));
                        }
                        sum
                    }};
                }
                let sum = line!(3, at)
                    .plus(load!(profiles, AROUND_ORBIT * lanes) * square, pair!(at))
                    .plus(Vector::<S, T>::splat(simd, between), line!(0, at - below) + line!(6, at + above));
                sum.re.store_slice(&mut rate[at..][..lanes]);
                sum.im.store_slice(&mut rate[at + gap..][..lanes]);
            }
        }
        for partner in 0..partners {
            let (own, other) = (3 * (species * partners + partner), 3 * (partner * partners + species));
            let amplitudes = [0, 1, 2].map(|n| {
                let [a, b] = tables.coupling[own + n];
                let amplitude = a * moments[own + n] + b * moments[other + n];
                [amplitude.re, amplitude.im].map(T::from_f64)
            });
            for (moment, &[j0, j1]) in bessel[1..].iter().enumerate() {
                let mut factors = [Pair::<S, T>::zero(simd); 3];
                for (n, bessel) in [j0, j0, j1].into_iter().enumerate() {
                    factors[n] = Pair::splat(simd, bessel * amplitudes[n][0], bessel * amplitudes[n][1]);
                }
                for (at, profiles) in blocks(first + moment) {
                    let shapes = &profiles[(SHAPES + 3 * partner) * lanes..][..3 * lanes];
                    let mut sum = Pair::<S, T>::new(load!(rate, at), load!(rate, at + gap));
                    for (n, factor) in factors.into_iter().enumerate() {
                        sum = sum.plus(load!(shapes, n * lanes), factor);
                    }
                    sum.re.store_slice(&mut rate[at..][..lanes]);
                    sum.im.store_slice(&mut rate[at + gap..][..lanes]);
                }
            }
        }
    }
}
