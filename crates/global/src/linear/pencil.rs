//! A noisy vector signal as a sum of exponentials, by the matrix pencil of Hua and Sarkar, IEEE Trans. Acoust. Speech
//! Signal Process. 38, 814 (1990).
//!
//! The delayed copies of such a sum span as many dimensions as it has terms. Noise spreads over all dimensions, so most of it is
//! dropped with the weak ones. Within the rest, a delay by one sample is a matrix whose eigenvalues are the terms' factors.

use numerics::Complex;

/// The most that the singular values may choose.
const MOST_TERMS: usize = 4;

/// Each term's factor from one sample to the next, and its size at the last. The terms are as many as the singular values
/// above `floor` times the largest, unless their `count` is given.
pub fn fit(samples: &[Vec<Complex>], floor: f64, count: Option<usize>) -> Option<Vec<(Complex, f64)>> {
    let (length, delays) = (samples.len(), samples.len() / 3);
    let rows = (length > 2 * (MOST_TERMS + 1)).then_some(length - delays + 1)?;
    let overlap = |index: usize| {
        samples[index % length].iter().zip(&samples[index / length]).map(|(a, b)| a * b.conj()).sum::<Complex>()
    };
    let overlaps: Vec<Complex> = (0..length * length).map(overlap).collect();
    let delayed =
        |index: usize| (0..delays).map(|delay| overlaps[(index / rows + delay) * length + index % rows + delay]).sum();
    let mut pairs = dense::eigenpairs(&Vec::from_iter((0..rows * rows).map(delayed)))?;
    pairs.sort_by(|a, b| b.0.re.total_cmp(&a.0.re));
    let strong = pairs.iter().filter(|pair| pair.0.re > floor * floor * pairs[0].0.re).count();
    let count = Some(count.unwrap_or(strong.min(MOST_TERMS))).filter(|count| (1..rows).contains(count))?;
    let pairs = &pairs[..count];

    let [before, after] =
        [0, 1].map(|first| Vec::from_iter(pairs.iter().flat_map(|pair| &pair.1[first..][..rows - 1]).copied()));
    let [mut normal, mut moved, mut delay] = [(); 3].map(|()| vec![Complex::ZERO; count * count]);
    dense::multiply_adjoint(&mut normal, &before, rows - 1, &before);
    dense::multiply_adjoint(&mut moved, &before, rows - 1, &after);
    dense::invert(&mut normal);
    dense::multiply(&mut delay, &normal, count, &moved);
    let terms = dense::eigenpairs(&delay)?;

    let mut parts = Vec::from_iter(terms.iter().flat_map(|term| &term.1).copied());
    dense::invert(&mut parts);
    let sized = |(term, (factor, vector)): (usize, &(Complex, Vec<Complex>))| {
        let square: f64 =
            pairs.iter().enumerate().map(|(n, pair)| parts[n * count + term].norm_sqr() * pair.0.re).sum();
        let last: Complex = pairs.iter().zip(vector).map(|(pair, weight)| pair.1[rows - 1] * weight).sum();
        (*factor, square.sqrt() * last.norm())
    };
    Some(terms.iter().enumerate().map(sized).filter(|term| term.0.norm().is_normal() && term.1.is_finite()).collect())
}
