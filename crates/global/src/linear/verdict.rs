//! What a linear run's samples say of its mode.

use super::answer::{Answer, Sample};
use super::rates::{self, Measured, amplitude};
use super::{Rules, View};
use crate::summary::Residual;
use crate::{Plasma, Start, energy_imbalance};
use numerics::Complex;
use numerics::exponentials;
use plasma::Species;
use run::summary::{Mode, ModeStatus};
use std::f64::consts::PI;

/// A mode has to grow by this many e-foldings in the later half of its run before it is trusted.
const GROWTH: f64 = 3.0;
/// Noise alone can grow by this many.
const STILL: f64 = 0.5;
/// The first perturbation has the shape of a mode, so each that can grow is taken to have at least this part of it.
const FAINTEST: f64 = 1e-2;
/// The shortest run in which a mode may be called stable, in R₀/v_t.
const SHORTEST: f64 = 20.0;
/// A mode whose energy balance misses by more than this is made of noise or of the step's error.
const IMBALANCE: f64 = 0.1;

/// The size of a tokamak ITG mode's complex rate, in v_t/R₀.
const TYPICAL: f64 = 0.7;

/// The fewest e-foldings in a recurrence time.
const ECHO: f64 = 5.0;
/// Those of an Alfvén wave that nothing drives, for which it is followed.
const PERIODS: f64 = 8.0;

pub struct Verdict {
    pub mode: Mode,
    pub warning: Option<String>,
    pub energy_imbalance: f64,
    pub residuals: Vec<Residual>,
}

pub fn history(start: &Start, samples: &[Sample]) -> Vec<[f64; 2]> {
    let value = |sample: &Sample| match start {
        Start::Zonal(_) => sample.signal[0].re / samples[0].signal[0].re,
        _ => amplitude(sample) - amplitude(&samples[0]),
    };
    samples.iter().map(|sample| [sample.time, value(sample)]).collect()
}

/// No instability outgrows the diamagnetic frequency at ky ρ = 1, nor does a transient for long.
pub fn blown_up(plasma: &Plasma, samples: &[Sample]) -> bool {
    let [first, .., last] = samples else { return false };
    let diamagnetic = |species: Species| {
        let mass = if species.charge > 0.0 { species.mass } else { plasma.ion.mass };
        (species.temperature / mass).sqrt() * (species.density_gradient.abs() + species.temperature_gradient.abs())
    };
    let at = |radius: f64| {
        let fastest = plasma.transported().map(|own| diamagnetic(own.at(radius))).fold(0.0, f64::max);
        fastest * plasma.temperature_ratio(radius).sqrt().max(1.0)
    };
    let fastest = plasma.radii_of_extremes().map(at).fold(0.0, f64::max);
    amplitude(last) - amplitude(first) > 8.0 + fastest * last.time
}

/// The shortest run that may converge. In a torus a mode first grows at the local rate, until the radial change of its
/// frequency has tilted it, and that takes longer in a larger plasma.
fn settling_time(plasma: &Plasma) -> f64 {
    let annulus = &plasma.torus.annulus;
    let tilting = (0.7 * annulus.radius.min(annulus.width()) / plasma.widest_gyroradius()).max(2.0 * SHORTEST);
    plasma.time_unit() * if plasma.torus.is_pinch() { 0.0 } else { tilting }
}

/// An Alfvénic mode grows and tilts within a few R₀/v_t, and so does one in a stellarator, whose R₀ is large.
fn is_fast(plasma: &Plasma) -> bool {
    plasma.beta > 0.0 || plasma.torus.periods().is_some()
}

/// About how long a growing mode takes to converge.
pub fn likely_time(plasma: &Plasma) -> f64 {
    if is_fast(plasma) {
        return SHORTEST * plasma.time_unit();
    }
    settling_time(plasma) + plasma.time_unit() * if plasma.torus.is_pinch() { 15.0 } else { 40.0 }
}

/// Whether a mode has grown for long enough that only noise can have kept it from settling.
pub fn is_overdue(plasma: &Plasma, samples: &[Sample]) -> bool {
    let (middle, last) = (&samples[samples.len() / 2], &samples[samples.len() - 1]);
    last.time > 1.5 * likely_time(plasma) && amplitude(last) - amplitude(middle) > 2.0 * GROWTH
}

/// The default end: for a zonal flow, two bounce periods.
pub fn longest_time(plasma: &Plasma, start: &Start) -> f64 {
    let (annulus, unit) = (&plasma.torus.annulus, plasma.time_unit());
    match start {
        Start::Modes(_) | Start::Helix { .. } if plasma.rings() => PERIODS * 2.0 * PI / start.alfven_frequency(plasma),
        Start::Zonal(_) => {
            4.0 * PI
                * annulus.safety_factor(annulus.radius)
                * (2.0 * annulus.major_radius / annulus.radius).sqrt()
                * unit
        }
        Start::Modes(_) if is_fast(plasma) => (1.5 * settling_time(plasma)).max(80.0 * unit),
        Start::Modes(_) => (2.0 * settling_time(plasma)).max(400.0 * unit),
        Start::Helix { .. } => 100.0 * unit,
    }
}

/// The growth rate above which a mode would have shown in the later half, if it was [`FAINTEST`] of the first perturbation.
fn bound(samples: &[Sample]) -> f64 {
    let peak = samples[samples.len() / 2..].iter().map(amplitude).fold(f64::MIN, f64::max);
    (peak - amplitude(&samples[0]) - FAINTEST.ln()).max(2.0 * STILL) / samples[samples.len() - 1].time
}

fn growing(
    plasma: &Plasma,
    samples: &[Sample],
    &Rules { tolerance, noisy, .. }: &Rules,
    followed: Option<Complex>,
    mode: &mut Mode,
) {
    let ((earlier, later), duration) = (samples.split_at(samples.len() / 2), samples[samples.len() - 1].time);
    let Measured { rate: late, error } = if noisy { rates::noisy } else { rates::exact }(samples, followed);
    let peak = |part: &[Sample]| part.iter().map(amplitude).fold(f64::MIN, f64::max);
    // On a grid, a damped mode's echoes are no growth.
    let grown = if noisy { 0.5 * duration * late.re } else { peak(later) - peak(earlier) };
    let long = duration >= settling_time(plasma);
    if long && grown < STILL && duration >= SHORTEST * plasma.time_unit() {
        (mode.status, mode.growth_rate_bound) = (ModeStatus::Stable, Some(bound(samples)));
        return;
    }
    (mode.growth_rate, mode.frequency, mode.growth_rate_error, mode.frequency_error) =
        [late.re, late.im, error.re, error.im].map(Some).into();
    let long =
        long || is_fast(plasma) && duration * late.norm() * plasma.time_unit() >= TYPICAL * settling_time(plasma);
    if long && grown > GROWTH && error.re < tolerance * late.re && error.im < tolerance * late.norm() {
        mode.status = ModeStatus::Converged;
    }
}

/// The strongest wave of a plasma that nothing drives, over the whole run. Its first half gives the error.
fn ringing(View { plasma, start, .. }: &View, samples: &[Sample], rules: &Rules, mode: &mut Mode) {
    let strongest = |samples: &[Sample]| {
        let signals: Vec<_> = samples.iter().map(|sample| sample.signal.clone()).collect();
        let waves = exponentials::fit(&signals, samples[1].time - samples[0].time).into_iter();
        // A damped wave leaves a steady charge behind.
        let waves = waves.filter(|wave| wave.rate.im.abs() > (0.1 * start.alfven_frequency(plasma)).max(-wave.rate.re));
        waves.max_by(|a, b| a.share.total_cmp(&b.share)).map(|wave| Complex::new(wave.rate.re, wave.rate.im.abs()))
    };
    let Some((early, whole)) = strongest(&samples[..samples.len() / 2]).zip(strongest(samples)) else { return };
    (mode.growth_rate, mode.frequency, mode.growth_rate_error, mode.frequency_error) =
        [whole.re, whole.im, (whole.re - early.re).abs(), (whole.im - early.im).abs()].map(Some).into();
    if (whole - early).norm().max(whole.re) < rules.tolerance * whole.im {
        // With no gradient, nothing can feed a wave.
        (mode.status, mode.growth_rate_bound) = (ModeStatus::Stable, Some(0.0));
    }
}

fn hann_mean(values: &[f64]) -> f64 {
    let weight = |n: usize| (PI * (n as f64 + 0.5) / values.len() as f64).sin().powi(2);
    2.0 * values.iter().enumerate().map(|(n, value)| value * weight(n)).sum::<f64>() / values.len() as f64
}

/// What remains of a flow is its mean over the last two thirds of the run.
fn residual(flow: &[f64]) -> f64 {
    hann_mean(&flow[flow.len() / 3..])
}

/// That of each half wave of the flow, from the inside out.
fn residuals(plasma: &Plasma, wavenumber: f64, samples: &[Sample]) -> Vec<Residual> {
    let of_crest = |(crest, radius): (usize, f64)| {
        let flow = samples.iter().map(|sample| Some(sample.signal.get(crest)?.re / samples[0].signal[crest].re));
        Some(Residual { radius, residual: residual(&flow.collect::<Option<Vec<_>>>()?) })
    };
    let mut all: Vec<Residual> = Start::crests(plasma, wavenumber).enumerate().filter_map(of_crest).collect();
    all.sort_by(|a, b| a.radius.total_cmp(&b.radius));
    all
}

/// The geodesic acoustic mode is fitted before it has sunk into the noise.
fn zonal(View { plasma, start, .. }: &View, samples: &[Sample], rules: &Rules, mode: &mut Mode) {
    let flow: Vec<f64> = history(start, samples).iter().map(|point| point[1]).collect();
    let (residual, interval) = (residual(&flow), samples[1].time - samples[0].time);
    // The strongest oscillation in a part of the run that is faster than `slowest`, in v_t/R₀.
    let strongest = |part: &[f64], slowest: f64| {
        let delayed: Vec<Vec<Complex>> = part
            .windows((3 * part.len() / 8).max(1))
            .map(|run| run.iter().map(|value| (value - residual).into()).collect())
            .collect();
        let waves = exponentials::fit(&delayed, interval)
            .into_iter()
            .filter(|term| term.rate.im * plasma.time_unit() > slowest);
        waves.max_by(|a, b| a.share.total_cmp(&b.share)).map(|term| term.rate)
    };
    // Fast particles can drive a slower branch, which then leaves no residual to be seen.
    let peak = |quarter: usize| {
        flow[quarter * flow.len() / 4..(quarter + 1) * flow.len() / 4]
            .iter()
            .fold(0.0, |peak, value| value.abs().max(peak))
    };
    if !rules.noisy && peak(3) > 1.5 * peak(1) {
        let [early, late] =
            [&flow[flow.len() / 4..3 * flow.len() / 4], &flow[flow.len() / 2..]].map(|part| strongest(part, 0.1));
        let error = early.zip(late).map(|(early, late)| late - early);
        (mode.growth_rate, mode.frequency) = (late.map(|rate| rate.re), late.map(|rate| rate.im));
        (mode.growth_rate_error, mode.frequency_error) =
            (error.map(|error| error.re.abs()), error.map(|error| error.im.abs()));
        if error.zip(late).is_some_and(|(error, late)| error.norm() < rules.tolerance * late.re) {
            mode.status = ModeStatus::Converged;
        }
        return;
    }
    let early = &flow[..((SHORTEST * plasma.time_unit() / interval) as usize).min(flow.len())];
    let wave = strongest(&early[early.len() / 8..], 1.0);
    (mode.zonal_residual, mode.growth_rate, mode.frequency) =
        (Some(residual), wave.map(|rate| rate.re), wave.map(|rate| rate.im));
    mode.status = if (hann_mean(&flow[flow.len() / 2..]) - residual).abs() < 0.1 * residual.abs() {
        ModeStatus::Stable
    } else {
        ModeStatus::Unconverged
    };
}

/// `held` is the answer that this run tests, if any.
pub fn judge(view: &View, samples: &[Sample], held: Option<&Answer>, rules: &Rules) -> Verdict {
    let (View { plasma, start, .. }, last, middle) = (view, &samples[samples.len() - 1], &samples[samples.len() / 2]);
    let (toroidal, radial) = (start.toroidal(), start.radial_wavenumber());
    let mut mode = Mode {
        ky: start.wavenumber(plasma),
        kx: radial.unwrap_or(0.0) * plasma.rho_star,
        toroidal: Some(toroidal.into()),
        poloidal: if let Start::Helix { poloidal, .. } = start { Some((*poloidal).into()) } else { None },
        rank: 1,
        resolution: view.resolution.iter().map(|&(key, value)| (key.into(), value)).collect(),
        ..Mode::default()
    };
    let from = if radial.is_some() { &samples[0] } else { middle };
    let shrunk = (2.0 * (from.scale - last.scale)).exp();
    let energy_imbalance = from.work.zip(last.work).map_or(0.0, |(before, after)| {
        energy_imbalance(last.energy - shrunk * from.energy, [before.map(|work| shrunk * work), after])
    });
    let prompt = plasma.torus.is_pinch() || is_fast(plasma) && radial.is_none();
    if samples.len() >= 12 && (prompt || last.time >= SHORTEST * plasma.time_unit()) {
        if radial.is_some() {
            zonal(view, samples, rules, &mut mode)
        } else if plasma.rings() {
            ringing(view, samples, rules, &mut mode)
        } else {
            let followed = held.and_then(|held| Some(Complex::new(held.mode.growth_rate?, held.mode.frequency?)));
            growing(plasma, samples, rules, followed, &mut mode)
        }
    }
    let mut remedy = "it had not settled at the end; raise `time.end` or";
    if mode.status == ModeStatus::Converged && energy_imbalance.abs() > IMBALANCE {
        (mode.status, remedy) = (ModeStatus::Unconverged, "its energy balance fails; lower `time.step`, or raise");
    }
    // A grid's echo changes a growth rate by about exp(−γ t), at the time t that it comes.
    let echoed =
        view.recurrence.is_some_and(|echo| last.time > echo && echo * mode.growth_rate.unwrap_or(f64::MAX) < ECHO);
    if echoed && mode.status == ModeStatus::Converged {
        (mode.status, remedy) = (ModeStatus::Unconverged, "it grows little in the recurrence time; raise");
    }
    let warning = (mode.status == ModeStatus::Unconverged)
        .then(|| format!("the mode n = {toroidal} is unconverged: {remedy} {}", rules.remedy));
    let residuals = mode.zonal_residual.and(radial).map_or_else(Vec::new, |own| residuals(plasma, own, samples));
    Verdict { mode, warning, energy_imbalance, residuals }
}
