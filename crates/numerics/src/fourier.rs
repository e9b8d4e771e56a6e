//! Fourier transforms of single arrays of any length. They are not generic, so `rustfft` compiles once.

use crate::Complex;
use rustfft::{Fft, FftPlanner};
use std::sync::Arc;

/// Unnormalised sums with exp(∓2πi jk/N).
pub struct Fourier {
    pub forward: Arc<dyn Fft<f64>>,
    pub inverse: Arc<dyn Fft<f64>>,
}

impl Fourier {
    /// Equal lengths share their tables.
    pub fn of_lengths(lengths: &[usize]) -> Vec<Self> {
        let mut planner = FftPlanner::new();
        let plan =
            |&len: &usize| Self { forward: planner.plan_fft_forward(len), inverse: planner.plan_fft_inverse(len) };
        lengths.iter().map(plan).collect()
    }

    /// Scratch memory that serves all of these.
    pub fn scratch(all: &[Self]) -> Vec<Complex> {
        let lengths = all.iter().flat_map(|own| [&own.forward, &own.inverse]).map(|fft| fft.get_inplace_scratch_len());
        vec![Complex::ZERO; lengths.max().unwrap_or(0)]
    }
}

/// The amplitudes of exp 2πi(jk/J + lm/L) in real values on a grid `[l][j]` with J = `width`, as `[m][k]`.
pub fn amplitudes(values: &[f64], width: usize) -> Vec<Complex> {
    let scale = 1.0 / values.len() as f64;
    transform_plane(values.iter().map(|value| (value * scale).into()).collect(), width, |own| &own.forward)
}

/// The real part of the sum of such waves.
pub fn synthesis(amplitudes: Vec<Complex>, width: usize) -> Vec<f64> {
    transform_plane(amplitudes, width, |own| &own.inverse).iter().map(|value| value.re).collect()
}

fn transform_plane(mut values: Vec<Complex>, width: usize, way: fn(&Fourier) -> &Arc<dyn Fft<f64>>) -> Vec<Complex> {
    for plan in Fourier::of_lengths(&[width, values.len() / width]) {
        way(&plan).process(&mut values);
        let len = way(&plan).len();
        values = (0..len).flat_map(|first| values[first..].iter().step_by(len).copied()).collect();
    }
    values
}
