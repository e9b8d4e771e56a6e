//! When the profile of a flux-driven run has stopped changing.

use super::sample::Sample;

/// Within any radius, a steady plasma gains or loses at most this part of what its source gives.
pub const TOLERANCE: f64 = 0.03;
/// It must do so for this part of the run, and for this many R₀/v_t, which hold several avalanches.
const PART: f64 = 0.25;
const SHORTEST: f64 = 100.0;

/// The most that the plasma within any radius has gained or lost between two samples, over what the sources gave.
pub fn storing(first: &Sample, last: &Sample) -> Option<f64> {
    let pairs = first.audit.as_ref()?.energies.iter().zip(&last.audit.as_ref()?.energies);
    let stored = pairs.map(|(first, last)| (last.0 - first.0).abs()).fold(0.0, f64::max);
    Some(stored / (last.energies[1] - first.energies[1]).abs())
}

/// The first of these samples from which it has been steady. `unit` is R₀/v_t.
pub fn steady_from(samples: &[Sample], unit: f64) -> Option<usize> {
    let last = samples.last()?;
    let latest = last.transport.time - (PART * last.transport.time).max(SHORTEST * unit);
    let mut early = samples.iter().take_while(|sample| sample.transport.time <= latest);
    early.position(|first| storing(first, last).is_some_and(|part| part < TOLERANCE))
}
