//! What the turbulence is like: its cross-phases, frequencies and correlation lengths, and the shear of its zonal flows.

use super::edges::{correlation_length, radial_spectrum};
use super::history::{Sample, Window};
use super::turbulence::Nonlinear;
use crate::terms::boltzmann_response;
use numerics::Complex;
use run::records::Records;
use std::f64::consts::{PI, TAU};

pub const INTENSITY: &str = "(T_ref/e)^2 (rho_ref/L_ref)^2";
const RATE: &str = "v_ref/L_ref";
/// The most samples in a segment of Welch's estimate, and so the most frequencies.
const SEGMENT: usize = 128;

/// The frequencies, and the mean square of an evenly sampled signal ∝ exp(−iωt) in each, by Welch's method: segments that
/// overlap by half, each under a Hann window.
fn frequency_spectrum(signal: &[Complex], interval: f64) -> Vec<(f64, f64)> {
    let len = (signal.len() / 2).min(SEGMENT);
    let window = |n: usize| (PI * (n as f64 + 0.5) / len as f64).sin().powi(2);
    let segments = || signal.windows(len).step_by(len.div_ceil(2));
    let norm = segments().count() as f64 * len as f64 * (0..len).map(|n| window(n).powi(2)).sum::<f64>();
    let bin = |harmonic: usize| {
        let phase = TAU * (harmonic as f64 - (len / 2) as f64) / len as f64;
        let weights: Vec<Complex> = (0..len).map(|n| Complex::from_polar(window(n), phase * n as f64)).collect();
        let power = |segment: &[Complex]| segment.iter().zip(&weights).map(|(a, b)| a * b).sum::<Complex>().norm_sqr();
        (phase / interval, segments().map(power).sum::<f64>() / norm)
    };
    (0..len).map(bin).collect()
}

/// Needs the coordinates `time`, `species` and `ky` in `records`.
pub fn record(records: &mut Records, run: &Nonlinear, samples: &[Sample], window: &Window) {
    let (sizes, kinetic, ky) = (&run.sizes, &run.common.plasma.kinetic, ("ky", run.sizes.y_harmonics + 1));
    let shearing = |sample: &Sample| {
        let squares =
            sample.zonal.iter().zip(0..).map(|(own, n)| 2.0 * (f64::from(n) * sizes.kx_min).powi(4) * own.norm_sqr());
        squares.sum::<f64>().sqrt()
    };
    let long_name = "root mean square shear of the zonal flow";
    records.add("zonal_shearing_rate", &[("time", samples.len())], RATE, long_name, samples.iter().map(shearing));

    let along_y = |n: usize| (n as f64 * sizes.ky_min, window.mean(|own| own.by_ky[n]));
    for (name, spectrum, least) in [
        ("radial", radial_spectrum(window, sizes), sizes.kx_min),
        ("binormal", (1..ky.1).map(along_y).collect(), sizes.ky_min),
    ] {
        let long_name = format!("{name} distance at which the correlation of the potential with ky > 0 falls to 1/e");
        let length = correlation_length(&spectrum, least).unwrap_or(f64::NAN);
        records.add(&format!("{name}_correlation_length"), &[], "rho_ref", &long_name, [length]);
    }

    let measured: Vec<&Sample> = window.samples.iter().filter(|sample| !sample.cross.is_empty()).collect();
    for (moment, name) in ["density", "temperature"].into_iter().enumerate() {
        let phase = |n: usize| {
            let boltzmann = if moment == 0 { boltzmann_response(&kinetic[n / ky.1]) } else { 0.0 };
            let each =
                measured.iter().map(|own| own.cross[n / ky.1][n % ky.1][moment] - boltzmann * own.by_ky[n % ky.1]);
            if n.is_multiple_of(ky.1) || measured.is_empty() { f64::NAN } else { each.sum::<Complex>().arg() }
        };
        let (axes, long_name) =
            ([("species", kinetic.len()), ky], format!("phase of the {name} over that of the potential"));
        records.add(&format!("{name}_cross_phase"), &axes, "rad", &long_name, (0..kinetic.len() * ky.1).map(phase));
    }

    // The last sample may be at an end that fell between the regular ones.
    let regular = &measured[..measured.len().saturating_sub(usize::from(run.state.closing.is_some()))];
    if regular.len() >= 8 {
        let of = |row: usize| {
            frequency_spectrum(&Vec::from_iter(regular.iter().map(|own| own.midplane[row])), run.schedule.interval())
        };
        let spectra: Vec<_> = (0..ky.1).map(of).collect();
        let long_name = "frequency, positive in the ion diamagnetic direction";
        let axis = records.coordinate("omega", RATE, long_name, spectra[0].iter().map(|bin| bin.0).collect());
        let long_name = "mean square potential at kx = 0 on the outboard midplane, in each frequency";
        records.add("frequency_spectrum", &[ky, axis], INTENSITY, long_name, spectra.iter().flatten().map(|bin| bin.1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wave_has_its_mean_square_at_its_frequency() {
        let signal: Vec<Complex> = (0..400).map(|n| Complex::from_polar(3.0, -0.8 * 0.5 * f64::from(n))).collect();
        let spectrum = frequency_spectrum(&signal, 0.5);
        let total: f64 = spectrum.iter().map(|bin| bin.1).sum();
        let mean = spectrum.iter().map(|(frequency, power)| frequency * power).sum::<f64>() / total;
        assert!((total - 9.0).abs() < 1e-9 && (mean - 0.8).abs() < 1e-4, "{total} {mean}");
    }
}
