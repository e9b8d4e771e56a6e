//! The complex rate γ + iω of the leading mode, in an early and a late part of a run.
//!
//! Modes that grow at nearly the same rate beat for far longer than a run lasts, so they are told apart by their frequencies.

use super::answer::Sample;
use super::pencil;
use numerics::Complex;
use numerics::exponentials;
use std::f64::consts::PI;

/// The most samples in a fit of exponentials, and the most means of them in a noisy one.
const LONGEST_FIT: usize = 200;
const MOST_MEANS: usize = 36;
/// The weakest singular value of a noisy fit, over the strongest.
const FLOOR: f64 = 0.1;
/// A term that is less than this part of the strongest may be made by the noise or by the fit.
const SIGNIFICANT: f64 = 0.3;
/// A weaker mode leads if it grows this many times faster. Closer rates are within a run's error of each other.
const FASTER: f64 = 1.02;
/// Fits that differ by more than this part of the growth rate are of no modes, as where a sheared flow tears a wave apart.
const STEADY: f64 = 0.1;

/// A rate, and the size of its term at the last sample.
type Term = (Complex, f64);

pub fn amplitude(sample: &Sample) -> f64 {
    0.5 * sample.energy.max(f64::MIN_POSITIVE).ln() + sample.scale
}

/// The slope of a line through these values against time.
fn slope(samples: &[Sample], values: impl Iterator<Item = f64>) -> f64 {
    let middle = samples.iter().map(|sample| sample.time).sum::<f64>() / samples.len() as f64;
    let offsets = || samples.iter().map(|sample| sample.time - middle);
    offsets().zip(values).map(|(offset, value)| offset * value).sum::<f64>()
        / offsets().map(|offset| offset * offset).sum::<f64>()
}

/// γ + iω, from the slopes of the amplitude's logarithm and of the phase. Noise would bias a linear predictor low.
fn rate(samples: &[Sample]) -> Complex {
    let shape = &samples[samples.len() / 2].signal;
    let parts: Vec<Complex> = samples
        .iter()
        .map(|sample| sample.signal.iter().zip(shape).map(|(value, shape)| value * shape.conj()).sum())
        .collect();
    let phases = parts.iter().scan((0.0, parts[0]), |(phase, before), part| {
        *phase += (part * std::mem::replace(before, *part).conj()).arg();
        Some(*phase)
    });
    Complex::new(slope(samples, samples.iter().map(amplitude)), slope(samples, phases))
}

/// The signal as it would be had it never been rescaled, divided by exp(`rate` t).
fn signals(samples: &[Sample], rate: Complex) -> Vec<Vec<Complex>> {
    let last = &samples[samples.len() - 1];
    let signal = |sample: &Sample| {
        let factor = (rate * (last.time - sample.time) + sample.scale - last.scale).exp();
        sample.signal.iter().map(|value| value * factor).collect()
    };
    samples.iter().map(signal).collect()
}

/// The rate of the mode that would be left in the end or, in a run that tests another's, the nearest to that `followed` one.
fn leading(terms: &[Term], followed: Option<Complex>) -> Option<Complex> {
    let &(strongest, size) = terms.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let significant = Vec::from_iter(terms.iter().copied().filter(|term| term.1 > SIGNIFICANT * size));
    if let Some(followed) = followed {
        return nearest(&significant, followed);
    }
    let faster = significant.iter().map(|term| term.0).filter(|rate| rate.re > FASTER * strongest.re.abs());
    faster.max_by(|a, b| a.re.total_cmp(&b.re)).or(Some(strongest))
}

fn nearest(terms: &[Term], rate: Complex) -> Option<Complex> {
    terms.iter().map(|term| term.0).min_by(|a, b| (a - rate).norm().total_cmp(&(b - rate).norm()))
}

/// Of a signal with no noise.
pub fn exact(parts: [&[Sample]; 2], followed: Option<Complex>) -> [Complex; 2] {
    let [early, late] = parts.map(|part| {
        let signals = signals(&part[part.len().saturating_sub(LONGEST_FIT)..], Complex::ZERO);
        let terms = exponentials::fit(&signals, part[1].time - part[0].time);
        Vec::from_iter(terms.iter().map(|term| (term.rate, term.share)))
    });
    let late = leading(&late, followed).unwrap_or_else(|| rate(parts[1]));
    [nearest(&early, late).unwrap_or_else(|| rate(parts[0])), late]
}

/// The terms that stand above the noise, or else this `count` of them. Their `mean` rate is taken out first, so that the
/// signal is slow enough to be averaged over blocks of samples.
fn noisy_terms(samples: &[Sample], mean: Complex, count: Option<usize>) -> Vec<Term> {
    let (signals, block) = (signals(samples, mean), samples.len().div_ceil(MOST_MEANS));
    let sum = |block: &[Vec<Complex>]| (0..block[0].len()).map(|n| block.iter().map(|own| own[n]).sum()).collect();
    let sums: Vec<Vec<Complex>> = signals.rchunks_exact(block).rev().map(sum).collect();
    let interval = block as f64 * (samples[1].time - samples[0].time);
    let terms = pencil::fit(&sums, FLOOR, count).unwrap_or_default();
    terms.into_iter().map(|(factor, size)| (mean + factor.ln() / interval, size)).collect()
}

/// Of markers' signal. Slopes have the least noise. A fit replaces them only if the late part holds half a beat of the leading
/// mode, and the fit is the steadier. Two fits can agree by chance, so the first rate is the further off of two others.
pub fn noisy(parts: [&[Sample]; 2], followed: Option<Complex>) -> [Complex; 2] {
    let (means, duration) = (parts.map(rate), parts[1][parts[1].len() - 1].time - parts[1][0].time);
    // Noise alone has terms too, and the fastest of them would seem to grow.
    if means[1].re * duration < 1.0 {
        return means;
    }
    let terms = noisy_terms(parts[1], means[1], None);
    let beats = |lead: &Complex| terms.iter().any(|term| (term.0.im - lead.im).abs() * duration > PI);
    let with_other = |late: Complex| {
        let other = |part: usize, count: usize| nearest(&noisy_terms(parts[part], means[part], Some(count)), late);
        let (early, richer) = (other(0, terms.len())?, other(1, terms.len() + 1)?);
        Some([if (early - late).norm() > (richer - late).norm() { early } else { richer }, late])
    };
    let fitted = leading(&terms, followed).filter(beats).and_then(with_other);
    fitted
        .filter(|[other, late]| (late - other).norm() < (means[1] - means[0]).norm().min(STEADY * late.re))
        .unwrap_or(means)
}

#[cfg(test)]
mod tests {
    use super::*;
    use numerics::random::uniform;

    const FAST: Complex = Complex::new(0.27, 0.8);
    const SLOW: Complex = Complex::new(0.25, 0.62);

    /// Until t = 80, the faster mode has this first `size` beside the slower one's 1.
    fn beating(size: f64, noise: f64) -> Vec<Sample> {
        let sample = |n: u32| {
            let time = 0.5 * f64::from(n);
            let value = |probe: u32| {
                let (place, [a, b, ..]) = (0.2 * f64::from(probe), uniform(1, [n, probe, 0, 0]));
                let shapes = [size * Complex::cis(place) * place.sin(), Complex::cis(0.5 * place) * place.sin()];
                (shapes[0] * (FAST * time).exp() + shapes[1] * (SLOW * time).exp())
                    * (1.0 + noise * Complex::new(a - 0.5, b - 0.5))
            };
            let signal: Vec<Complex> = (0..16).map(value).collect();
            Sample { time, energy: exponentials::norm(&signal).powi(2), signal, work: None, scale: 0.0 }
        };
        (0..160).map(sample).collect()
    }

    #[test]
    fn noisy_modes_that_beat_are_told_apart_where_a_slope_fails() {
        let samples = beating(0.5, 0.2);
        let parts = [&samples[40..80], &samples[80..]];
        assert!((rate(parts[0]) - FAST).norm() > 0.03);
        let [other, late] = noisy(parts, None);
        // The error is within the error bar, and that is well within the slope's.
        assert!((late - FAST).norm() < (late - other).norm() && (late - other).norm() < 0.015, "{other} {late}");
    }

    #[test]
    fn the_faster_mode_leads_while_it_is_still_the_weaker() {
        let samples = beating(0.12, 0.0);
        let parts = [&samples[40..80], &samples[80..]];
        for found in [exact(parts, None), noisy(parts, None)].as_flattened() {
            assert!((found - FAST).norm() < 1e-6, "{found}");
        }
    }

    #[test]
    fn a_run_that_tests_another_follows_its_mode() {
        let samples = beating(0.5, 0.0);
        let (parts, followed) = ([&samples[40..80], &samples[80..]], Some(1.05 * SLOW));
        for found in [exact(parts, followed), noisy(parts, followed)].as_flattened() {
            assert!((found - SLOW).norm() < 1e-6, "{found}");
        }
    }

    #[test]
    fn one_noisy_mode_keeps_its_slope() {
        let samples = beating(0.0, 0.2);
        let parts = [&samples[40..80], &samples[80..]];
        assert_eq!(noisy(parts, None), parts.map(rate));
        assert!((rate(parts[1]) - SLOW).norm() < 0.001);
    }
}
