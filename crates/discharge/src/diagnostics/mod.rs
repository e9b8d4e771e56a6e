//! What is measured: by every run, and by the diagnostics that a case attaches.

pub mod attached;
pub mod built_in;
pub mod census;
pub mod history;
pub mod interval;
pub mod results;
pub mod sheath;
pub mod window;

/// Zero where there is nothing to divide by, since a summary cannot hold NaN.
pub fn ratio(above: f64, below: f64) -> f64 {
    if below == 0.0 { 0.0 } else { above / below }
}

pub fn add(sums: &mut [f64], values: &[f64], factor: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}
