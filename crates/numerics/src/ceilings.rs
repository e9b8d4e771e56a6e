//! What one core of this machine can do at best, for benchmarks to be judged against.

use crate::buffer::Buffer;
use crate::dispatch;
use crate::simd::Vector;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use std::hint::black_box;
use std::time::Instant;

/// The best rate of thirty tries of `work`, which returns how much it did.
fn best_rate(mut work: impl FnMut() -> usize) -> f64 {
    let rate = |_| {
        let started = Instant::now();
        work() as f64 / started.elapsed().as_secs_f64()
    };
    (0..30).map(rate).fold(0.0, f64::max)
}

#[simd]
fn multiply_add<S: Simd>(simd: S, rounds: usize) -> usize {
    // Enough independent chains to fill two pipelines of latency five.
    const CHAINS: usize = 12;
    let factor = Vector::<S, f64>::splat(simd, black_box(0.5));
    let mut chains = black_box([factor; CHAINS]);
    for _ in 0..rounds {
        crate::unroll!(n < CHAINS, { chains[n] = chains[n].mul_add(factor, factor) });
    }
    black_box(chains);
    2 * rounds * CHAINS * Vector::<S, f64>::LEN
}

/// Floating-point operations per second in `f64`.
pub fn arithmetic() -> f64 {
    best_rate(|| dispatch!(crate::simd::level(), simd => multiply_add(simd, 10_000_000)))
}

/// Bytes read and written per second by a ← a + s b, on arrays far larger than a cache.
pub fn bandwidth() -> std::io::Result<f64> {
    const LEN: usize = 1 << 24;
    let (mut a, mut b) = (Buffer::<f64>::zeroed(LEN)?, Buffer::<f64>::zeroed(LEN)?);
    b.fill(1.0);
    Ok(best_rate(|| {
        dispatch!(crate::simd::level(), _ => a.iter_mut().zip(&*b).for_each(|(a, b)| *a += 0.5 * b));
        black_box(&mut a);
        3 * LEN * size_of::<f64>()
    }))
}
