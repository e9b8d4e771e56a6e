//! The complex rate γ + iω of the leading mode, in the later half of a run, and its error.
//!
//! Modes that grow at nearly the same rate beat for far longer than a run lasts, so they are told apart by their frequencies.

use super::answer::Sample;
use super::pencil;
use numerics::Complex;
use numerics::exponentials;
use numerics::statistics::worse;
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measured {
    pub rate: Complex,
    /// Of each of its parts.
    pub error: Complex,
}

impl Measured {
    /// With the errors that reach all of these other estimates.
    fn beside<const N: usize>(rate: Complex, others: [Complex; N]) -> Self {
        let furthest = |part: fn(Complex) -> f64| others.iter().map(|other| part(other - rate).abs()).fold(0.0, worse);
        Self { rate, error: Complex::new(furthest(|rate| rate.re), furthest(|rate| rate.im)) }
    }
}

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

/// The second quarter of a run, and its later half.
fn parts(samples: &[Sample]) -> [&[Sample]; 2] {
    let (earlier, later) = samples.split_at(samples.len() / 2);
    [&earlier[earlier.len() / 2..], later]
}

/// Of a signal with no noise.
pub fn exact(samples: &[Sample], followed: Option<Complex>) -> Measured {
    let parts = parts(samples);
    let [early, late] = parts.map(|part| {
        let signals = signals(&part[part.len().saturating_sub(LONGEST_FIT)..], Complex::ZERO);
        let terms = exponentials::fit(&signals, part[1].time - part[0].time);
        Vec::from_iter(terms.iter().map(|term| (term.rate, term.share)))
    });
    let late = leading(&late, followed).unwrap_or_else(|| rate(parts[1]));
    Measured::beside(late, [nearest(&early, late).unwrap_or_else(|| rate(parts[0]))])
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

/// The standard error of the later half's slopes, from the scatter of those in the last six eighths of a run. Noise makes a
/// mode wander, and two parts alone would sooner or later agree by chance.
fn wander(samples: &[Sample]) -> Complex {
    let rates = Vec::from_iter(samples.rchunks_exact((samples.len() / 8).max(2)).take(6).map(rate));
    let (mean, count) = (rates.iter().sum::<Complex>() / rates.len() as f64, rates.len() as f64);
    let deviation = |part: fn(Complex) -> f64| {
        (rates.iter().map(|rate| part(rate - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt()
    };
    // The later half holds four of them.
    Complex::new(deviation(|rate| rate.re), deviation(|rate| rate.im)) / 2.0
}

/// Of markers' signal. Slopes have the least noise. A fit replaces them only if the late part holds half a beat of the leading
/// mode, and the fit is the steadier. Noise can pass for a beat, so three other fits give its error.
pub fn noisy(samples: &[Sample], followed: Option<Complex>) -> Measured {
    let [early, late] = parts(samples);
    let (mean, duration) = (rate(late), late[late.len() - 1].time - late[0].time);
    let slopes = Measured::beside(mean, [rate(early), mean + wander(samples)]);
    // Noise alone has terms too, and the fastest of them would seem to grow.
    if mean.re * duration < 1.0 {
        return slopes;
    }
    let terms = noisy_terms(late, mean, None);
    let beats = |lead: &Complex| terms.iter().any(|term| (term.0.im - lead.im).abs() * duration > PI);
    let with_others = |lead: Complex| {
        let other = |part: &[Sample], count: usize| nearest(&noisy_terms(part, rate(part), Some(count)), lead);
        let middle = &samples[3 * samples.len() / 8..3 * samples.len() / 4];
        let count = terms.len();
        Some(Measured::beside(lead, [other(early, count)?, other(middle, count)?, other(late, count + 1)?]))
    };
    let fitted = leading(&terms, followed).filter(beats).and_then(with_others);
    fitted.filter(|fit| fit.error.norm() < slopes.error.norm().min(STEADY * fit.rate.re)).unwrap_or(slopes)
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
        assert!((rate(parts(&samples)[0]) - FAST).norm() > 0.03);
        let Measured { rate, error } = noisy(&samples, None);
        // The error is within the error bar, and that is well within the slope's.
        assert!((rate - FAST).norm() < error.norm() && error.norm() < 0.015, "{rate} {error}");
    }

    #[test]
    fn the_faster_mode_leads_while_it_is_still_the_weaker() {
        let samples = beating(0.12, 0.0);
        for found in [exact(&samples, None), noisy(&samples, None)] {
            assert!((found.rate - FAST).norm() + found.error.norm() < 1e-6, "{found:?}");
        }
    }

    #[test]
    fn a_run_that_tests_another_follows_its_mode() {
        let (samples, followed) = (beating(0.5, 0.0), Some(1.05 * SLOW));
        for found in [exact(&samples, followed), noisy(&samples, followed)] {
            assert!((found.rate - SLOW).norm() + found.error.norm() < 1e-6, "{found:?}");
        }
    }

    #[test]
    fn one_noisy_mode_keeps_its_slope() {
        let samples = beating(0.0, 0.2);
        let found = noisy(&samples, None).rate;
        assert_eq!(found, rate(parts(&samples)[1]));
        assert!((found - SLOW).norm() < 0.001);
    }

    #[test]
    fn a_wandering_mode_is_within_two_error_bars_when_its_run_stops() {
        let held = |seed: &u64| {
            // Its logarithm takes a random walk, which leaves the slope over a time of 40 with an error of 2% of γ.
            let mut walk = Complex::ZERO;
            let sample = |n: u32| {
                let ([a, b, ..], time) = (uniform(*seed, [n, 0, 0, 0]), 0.5 * f64::from(n));
                walk += 0.07 * Complex::new(a - 0.5, b - 0.5);
                let value = (SLOW * time + walk).exp();
                Sample { time, energy: value.norm_sqr(), signal: vec![value], work: None, scale: 0.0 }
            };
            let samples: Vec<Sample> = (0..800).map(sample).collect();
            let mut runs = (80..800).step_by(2).map(|end| noisy(&samples[..end], None));
            let Measured { rate, error } = runs.find(|own| own.error.re < 0.02 * own.rate.re).unwrap();
            (rate - SLOW).re.abs() < 2.0 * error.re
        };
        let count = (0..100).filter(held).count();
        // Two parts alone would hold three in four.
        assert!(count >= 85, "{count}");
    }
}
