//! What a linear run's samples say of its mode.

use super::Sample;
use crate::course::energy_imbalance;
use crate::model::{Model, Plasma, Start};
use numerics::Complex;
use numerics::exponentials;
use run::summary::{Mode, ModeStatus};
use std::f64::consts::PI;

/// A mode has to grow by this many e-foldings in the later half of its run before it is trusted.
const GROWTH: f64 = 3.0;
/// Noise alone can grow by this many.
const STILL: f64 = 0.5;
/// The shortest run in which a mode may be called anything, in R₀/v_t.
const SHORTEST: f64 = 20.0;
/// A mode whose energy balance misses by more than this is made of noise or of the step's error.
const IMBALANCE: f64 = 0.1;

pub struct Verdict {
    pub mode: Mode,
    pub warning: Option<String>,
    pub energy_imbalance: f64,
}

fn amplitude(sample: &Sample) -> f64 {
    0.5 * sample.energy.max(f64::MIN_POSITIVE).ln() + sample.scale
}

pub fn history(model: &Model, samples: &[Sample]) -> Vec<[f64; 2]> {
    let value = |sample: &Sample| match model.start {
        Start::Zonal(_) => sample.signal[0].re / samples[0].signal[0].re,
        Start::Modes(_) => amplitude(sample) - amplitude(&samples[0]),
    };
    samples.iter().map(|sample| [sample.time, value(sample)]).collect()
}

/// No instability outgrows the diamagnetic frequency at ky ρ = 1, nor does a transient for long.
pub fn blown_up(model: &Model, samples: &[Sample]) -> bool {
    let (ion, [first, .., last]) = (&model.plasma.ion, samples) else { return false };
    let [ions, electrons] = model.plasma.screening(model.plasma.torus.annulus.radius);
    let fastest = ion.thermal_speed()
        * (ion.density_gradient.abs() + ion.temperature_gradient.abs())
        * (ions / electrons).sqrt().max(1.0);
    amplitude(last) - amplitude(first) > 8.0 + fastest * last.time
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

/// The shortest run that may converge. A mode first grows at the local rate, until the radial change of its frequency
/// has tilted it, and that takes longer in a larger plasma.
pub fn settling_time(plasma: &Plasma) -> f64 {
    let annulus = &plasma.torus.annulus;
    (0.7 * annulus.radius.min(annulus.width()) / plasma.gyroradius()).max(2.0 * SHORTEST) * plasma.time_unit()
}

/// The later half of the run gives the answer, and the quarter before it the error.
fn growing(plasma: &Plasma, samples: &[Sample], tolerance: f64, mode: &mut Mode) {
    let (earlier, later) = samples.split_at(samples.len() / 2);
    let (early, late, duration) = (rate(&earlier[earlier.len() / 2..]), rate(later), samples[samples.len() - 1].time);
    let (long, grown) = (duration >= settling_time(plasma), 0.5 * duration * late.re);
    if long && grown < STILL {
        mode.status = ModeStatus::Stable;
        return;
    }
    let error = [late.re - early.re, late.im - early.im].map(f64::abs);
    (mode.growth_rate, mode.frequency, mode.growth_rate_error, mode.frequency_error) =
        [late.re, late.im, error[0], error[1]].map(Some).into();
    if long && grown > GROWTH && error[0] < tolerance * late.re && error[1] < tolerance * late.norm() {
        mode.status = ModeStatus::Converged;
    }
}

/// The residual is the mean, under a Hann window, of the last two thirds of the run. The geodesic acoustic mode is
/// fitted before it has sunk into the noise.
fn zonal(model: &Model, samples: &[Sample], mode: &mut Mode) {
    let flow: Vec<f64> = history(model, samples).iter().map(|point| point[1]).collect();
    let mean = |part: &[f64]| {
        let weighted = part
            .iter()
            .zip(0..)
            .map(|(value, n)| value * (PI * (f64::from(n) + 0.5) / part.len() as f64).sin().powi(2));
        2.0 * weighted.sum::<f64>() / part.len() as f64
    };
    let (residual, interval) = (mean(&flow[flow.len() / 3..]), samples[1].time - samples[0].time);
    let early = &flow[..((SHORTEST * model.plasma.time_unit() / interval) as usize).min(flow.len())];
    let delayed: Vec<Vec<Complex>> = early[early.len() / 8..]
        .windows((early.len() / 3).max(1))
        .map(|run| run.iter().map(|value| (value - residual).into()).collect())
        .collect();
    let waves =
        exponentials::fit(&delayed, interval).into_iter().filter(|term| term.rate.im * model.plasma.time_unit() > 1.0);
    let wave = waves.max_by(|a, b| a.share.total_cmp(&b.share)).map(|term| term.rate);
    (mode.zonal_residual, mode.growth_rate, mode.frequency) =
        (Some(residual), wave.map(|rate| rate.re), wave.map(|rate| rate.im));
    mode.status = if (mean(&flow[flow.len() / 2..]) - residual).abs() < 0.1 * residual.abs() {
        ModeStatus::Stable
    } else {
        ModeStatus::Unconverged
    };
}

pub fn judge(model: &Model, samples: &[Sample], tolerance: f64) -> Verdict {
    let (plasma, last, middle) = (&model.plasma, &samples[samples.len() - 1], &samples[samples.len() / 2]);
    let toroidal = model.toroidal_modes.as_ref().map_or(0, |modes| modes[0]);
    let grid = [
        ("radial_cells", model.radial_cells),
        ("poloidal_cells", model.poloidal_cells),
        ("toroidal_cells", model.toroidal_cells),
        ("markers", model.markers as usize),
    ];
    let mut mode = Mode {
        ky: f64::from(toroidal) * plasma.unit_wavenumber(),
        kx: if let Start::Zonal(wavenumber) = model.start { wavenumber * plasma.rho_star } else { 0.0 },
        toroidal: Some(toroidal.into()),
        rank: 1,
        resolution: grid.into_iter().map(|(key, value)| (key.into(), value)).collect(),
        ..Mode::default()
    };
    let from = if toroidal == 0 { &samples[0] } else { middle };
    let shrunk = (2.0 * (from.scale - last.scale)).exp();
    let energy_imbalance =
        energy_imbalance(last.energy - shrunk * from.energy, [from.work.map(|work| shrunk * work), last.work]);
    if last.time >= SHORTEST * plasma.time_unit() && samples.len() >= 12 {
        if toroidal == 0 { zonal(model, samples, &mut mode) } else { growing(plasma, samples, tolerance, &mut mode) }
    }
    let mut remedy = "it had not settled at the end; raise `time.end` or `global_pic.markers`";
    if mode.status == ModeStatus::Converged && energy_imbalance.abs() > IMBALANCE {
        (mode.status, remedy) =
            (ModeStatus::Unconverged, "its energy balance fails; lower `time.step`, or raise `global_pic.markers`");
    }
    let warning =
        (mode.status == ModeStatus::Unconverged).then(|| format!("the mode n = {toroidal} is unconverged: {remedy}"));
    Verdict { mode, warning, energy_imbalance }
}
