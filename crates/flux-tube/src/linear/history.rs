//! Reading a mode's growth rate and frequency from the history of its potential.

use super::measurement::{Measurement, distance};
use numerics::Complex;
use numerics::exponentials::{self, Exponential, MAX_ORDER};
use numerics::statistics::mean;
use run::summary::ModeStatus;
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// A term that is a smaller part of the signal is taken for noise.
const LEAST_SHARE: f64 = 0.02;
/// This many fits in a row must agree.
const STEADY_FITS: usize = 4;
/// The e-foldings that a mode must grow by, so that a faster one has had the chance to show.
const LEAST_GROWTH: f64 = 2.5;
/// The e-foldings of decay from the peak after which a mode is stable beyond doubt.
const DECISIVE_DECAY: f64 = 9.0;
/// Growth below this part of the frequency is within the error of a fit.
const NEUTRAL: f64 = 1e-4;
/// A stable measurement's bound holds for a mode that began at no more than this many e-foldings below the peak.
const HIDDEN: f64 = 11.5;
const LONGEST_WINDOW: usize = 400;

/// The potential at evenly spaced times from t = 0.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct History {
    /// ln of the root mean square of φ.
    pub log_amplitude: Vec<f64>,
    /// A few linear functionals of φ, over its root mean square. Only the latest are kept.
    signal: Vec<Vec<Complex>>,
    /// All of φ at the last few samples, in the same scaling.
    recent: Vec<Vec<Complex>>,
    /// ⟨φ⟩/⟨φ⟩(0) of a zonal flow.
    pub zonal: Vec<f64>,
    /// γ − iω from each fit so far.
    fits: Vec<Complex>,
    next_fit: usize,
}

impl History {
    /// Adds φ along the tube; the true potential is exp(`log_scale`) times it.
    pub fn push(&mut self, potential: Vec<Complex>, log_scale: f64) {
        // Folding keeps every exponential in the signal, and the fit cheap for any length of tube.
        const CHANNELS: usize = 13;
        let size = (exponentials::norm(&potential) / (potential.len() as f64).sqrt()).max(f64::MIN_POSITIVE);
        let potential: Vec<Complex> = potential.iter().map(|value| value / size).collect();
        let per_channel = (potential.len() / (3 * CHANNELS)).clamp(1, 4);
        let mut folded = vec![Complex::default(); CHANNELS];
        for (index, value) in potential.iter().enumerate() {
            folded[index / per_channel % CHANNELS] += value;
        }
        self.log_amplitude.push(size.ln() + log_scale);
        for (samples, sample, most) in
            [(&mut self.signal, folded, LONGEST_WINDOW), (&mut self.recent, potential, MAX_ORDER)]
        {
            samples.push(sample);
            samples.drain(..samples.len().saturating_sub(most));
        }
    }

    /// The latest `count` of `samples`, with their relative sizes put back.
    fn rescaled(&self, samples: &[Vec<Complex>], count: usize) -> Vec<Vec<Complex>> {
        let count = count.min(samples.len());
        let logs = &self.log_amplitude[self.log_amplitude.len() - count..];
        let rescale = |(sample, log): (&Vec<Complex>, &f64)| {
            let factor = (log - logs[count - 1]).clamp(-300.0, 300.0).exp();
            sample.iter().map(|value| value * factor).collect()
        };
        samples[samples.len() - count..].iter().zip(logs).map(rescale).collect()
    }

    /// Those of the last two fifths of the history.
    pub fn terms(&self, interval: f64) -> Vec<Exponential> {
        exponentials::fit(&self.rescaled(&self.signal, 2 * self.log_amplitude.len() / 5), interval)
    }

    /// The fastest-growing of those or, if none grows, the strongest.
    pub fn dominant(&self, interval: f64) -> Option<Exponential> {
        let terms = self.terms(interval);
        // Waves come in pairs of equal strength; the bias picks the one of positive frequency.
        let merit = |term: &Exponential| match term.rate {
            rate if rate.re > NEUTRAL * rate.norm() => rate.re,
            rate => (if rate.im < 0.0 { -1.0 } else { -1.2 }) / term.share,
        };
        terms.into_iter().filter(|term| term.share > LEAST_SHARE).max_by(|a, b| merit(a).total_cmp(&merit(b)))
    }

    /// The last φ or, given a term of the fit, that term's part of it.
    pub fn eigenfunction(&self, term: Option<&Exponential>) -> Vec<Complex> {
        exponentials::combine(
            term.map_or(&[Complex::ONE], |term| &term.filter),
            &self.rescaled(&self.recent, MAX_ORDER),
        )
    }

    /// The last fit, if the latest ones all `agree` with it.
    fn steady(&self, agree: impl Fn(Complex, Complex) -> bool) -> Option<Complex> {
        let fits = &self.fits[self.fits.len().checked_sub(STEADY_FITS)?..];
        let last = fits[STEADY_FITS - 1];
        fits.iter().all(|&fit| agree(fit, last)).then_some(last)
    }

    fn steady_rate(&self, tolerance: f64) -> Option<Complex> {
        self.steady(|fit, last| distance(fit, last) <= tolerance)
    }

    /// A wave that nothing drives is known by its frequency, on whose scale its damping is judged.
    pub fn measure_wave(&self, tolerance: f64, long_enough: bool) -> Measurement {
        let Some(rate) = self.steady(|fit, last| (fit - last).norm() <= 0.3 * tolerance * last.norm()) else {
            let status = if long_enough { ModeStatus::Stable } else { ModeStatus::Unconverged };
            return Measurement { status, ..Measurement::default() };
        };
        let (growth_rate, frequency) = (Some(rate.re.min(0.0)), Some(-rate.im));
        Measurement { status: ModeStatus::Stable, growth_rate, frequency, free_wave: true, ..Measurement::default() }
    }

    /// The largest ln|φ| between two fractions of the history.
    fn envelope(&self, from: f64, to: f64) -> f64 {
        let last = (self.log_amplitude.len() - 1) as f64;
        self.log_amplitude[(from * last) as usize..=(to * last) as usize].iter().copied().fold(f64::MIN, f64::max)
    }

    /// Fits the history if a fit is due, and says whether the answer is now known to `tolerance`.
    pub fn review(&mut self, interval: f64, tolerance: f64) -> bool {
        let count = self.log_amplitude.len();
        if count < self.next_fit {
            return false;
        }
        self.next_fit = count + (count / 16).max(2);
        match self.dominant(interval) {
            Some(term) => self.fits.push(term.rate),
            None => self.fits.clear(),
        }
        let grown = |rate: Complex| rate.re * interval * count as f64 > LEAST_GROWTH;
        self.steady_rate(tolerance).is_some_and(grown) || self.decayed()
    }

    fn decayed(&self) -> bool {
        self.envelope(0.75, 1.0) < self.envelope(0.0, 1.0) - DECISIVE_DECAY
    }

    /// The fastest growth that could still be hidden beneath the latest samples.
    pub fn bound(&self, interval: f64) -> f64 {
        let late = self.envelope(0.75, 1.0);
        // Nor is it less than the rise of the last quarter, which was put down to recurrence.
        let room = (HIDDEN + late - self.envelope(0.0, 1.0)).max(4.0 * (late - self.envelope(0.5, 0.75)));
        room.max(1.0) / (interval * (self.log_amplitude.len() - 1).max(1) as f64)
    }

    /// `long_enough` says that there has been time enough for any instability of interest to show.
    pub fn measure_growth(&self, interval: f64, tolerance: f64, long_enough: bool) -> Measurement {
        let duration = interval * (self.log_amplitude.len() - 1) as f64;
        let measurement = |status: ModeStatus, growth_rate: Option<f64>, rate: Option<Complex>| Measurement {
            status,
            growth_rate,
            frequency: rate.map(|rate| -rate.im),
            ..Measurement::default()
        };
        let steady = self.steady_rate(tolerance);
        let needed = if long_enough { 0.2 } else { 0.95 * LEAST_GROWTH };
        if let Some(rate) = steady.filter(|rate| rate.re * duration > needed) {
            return measurement(ModeStatus::Converged, Some(rate.re), steady);
        }
        let (late, earlier, peak) = (self.envelope(0.75, 1.0), self.envelope(0.5, 0.75), self.envelope(0.0, 0.5));
        // On a velocity grid, phase mixing recurs; a mode that is well below its early peak and has
        // no steady growth is still stable.
        if self.decayed() || long_enough && (late < earlier + 0.05 || late < peak && late < earlier + 1.0) {
            let decay = steady.map_or((late - self.envelope(0.0, 1.0)) / (0.75 * duration), |rate| rate.re);
            return measurement(ModeStatus::Stable, Some(decay.min(0.0)), steady);
        }
        let last = self.fits.last().copied();
        measurement(ModeStatus::Unconverged, last.map(|rate| rate.re), last)
    }

    /// In a sheared flow the mode repeats itself after each `period`, given in samples, but for a factor.
    /// The growth rate is the mean over the last period, and there is no one frequency.
    pub fn measure_floquet_mode(&self, interval: f64, period: f64, tolerance: f64, long_enough: bool) -> Measurement {
        let last = (self.log_amplitude.len() - 1) as f64;
        let log = |periods: f64| {
            let place = Some(last - periods * period).filter(|&place| place >= 0.0)?;
            let (before, after) = (self.log_amplitude[place as usize], self.log_amplitude[place.ceil() as usize]);
            Some(before + place.fract() * (after - before))
        };
        let growth = |from: f64, to: f64| Some((log(to)? - log(from)?) / ((from - to) * period * interval));
        let (latest, earlier) = (growth(1.0, 0.0), growth(2.0, 1.0));
        // Two Floquet modes may beat, so the rate must also hold between other points of the period.
        let rates = [latest, earlier, growth(1.3, 0.3), growth(1.7, 0.7)];
        let all = |holds: &dyn Fn(f64, f64) -> bool| {
            rates.iter().all(|rate| rate.zip(latest).is_some_and(|(a, b)| holds(a, b)))
        };
        let status = if all(&|rate, latest| rate > 0.0 && (rate - latest).abs() <= tolerance * latest) {
            ModeStatus::Converged
        } else if (long_enough || self.decayed()) && all(&|rate, _| rate <= 0.0) {
            ModeStatus::Stable
        } else {
            ModeStatus::Unconverged
        };
        Measurement { status, growth_rate: latest, ..Measurement::default() }
    }

    /// The Rosenbluth–Hinton test: the residual is a Hann-weighted mean over the second half, and the
    /// geodesic acoustic mode is the strongest fast oscillation in the first third.
    pub fn measure_zonal_flow(&self, interval: f64, sound_rate: f64, long_enough: bool) -> Measurement {
        let late = &self.zonal[self.zonal.len() / 2..];
        let weights: Vec<f64> =
            (0..late.len()).map(|n| (PI * (n as f64 + 0.5) / late.len() as f64).sin().powi(2)).collect();
        let weighted: Vec<f64> = late.iter().zip(&weights).map(|(value, weight)| value * weight).collect();
        // The first two periods or so hold modes that are damped far more strongly.
        let first = (4.0 / (sound_rate * interval)) as usize;
        let last = ((30.0 / (sound_rate * interval)) as usize).min(self.zonal.len());
        let early: Vec<Vec<Complex>> =
            self.zonal.iter().take(last).skip(first).map(|&value| vec![value.into()]).collect();
        let strength = |term: &Exponential| term.share.ln() - term.rate.re * interval * 0.75 * early.len() as f64;
        let acoustic = exponentials::fit(&early, interval)
            .into_iter()
            .filter(|term| term.rate.im > 0.7 * sound_rate && term.rate.re > -0.3 * term.rate.im)
            .max_by(|a, b| strength(a).total_cmp(&strength(b)));
        Measurement {
            status: if long_enough { ModeStatus::Stable } else { ModeStatus::Unconverged },
            growth_rate: acoustic.as_ref().map(|term| term.rate.re),
            frequency: acoustic.map(|term| term.rate.im),
            zonal_residual: Some(mean(&weighted) / mean(&weights)),
            ..Measurement::default()
        }
    }
}
