//! Measurements of the schemes themselves. This crate's tests and `gyrant verify` judge them.

mod aligned;
mod common;
mod device;
mod spline;

pub use aligned::{banana, deposit_error, invariant_errors};
pub use common::{energy_after, work_ratio};
pub use device::random_results;
pub use spline::{manufactured_error, orbit_errors};
