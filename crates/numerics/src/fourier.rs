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
