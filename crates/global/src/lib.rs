//! What the global solvers share, so that they treat one plasma and report it alike.

mod background;
mod boozer;
mod field;
mod keys;
pub mod linear;
mod polarisation;
mod section;
mod spectrum;
mod start;
pub mod summary;
mod tables;
mod timing;
pub mod torus;
pub mod transport;
pub mod trapped;

pub use background::Plasma;
pub use field::{Field, Shells, energy_imbalance};
pub use keys::{Keys, LARGEST_MODE, whole_numbers};
pub use plasma::RadialSpecies as Kinetic;
pub use polarisation::Ring;
pub use section::Section;
pub use spectrum::Spectrum;
pub use start::Start;
pub use tables::Tables;
pub use timing::{Timing, default_end};

use bytemuck::cast_slice_mut;
use numerics::Complex;
use parallel::Communicator;
use run::checkpoint::Array;

/// A mode's potential is scaled to a peak of 1.
fn normalised(mut values: Vec<f64>) -> Vec<f64> {
    let peak = values.iter().fold(f64::MIN_POSITIVE, |peak, value| peak.max(value.abs()));
    values.iter_mut().for_each(|value| *value /= peak);
    values
}

/// These evenly spaced values at `count` points with the same ends, since each mode of a run may be refined to its own grid.
fn resampled(values: &[f64], count: usize) -> Vec<f64> {
    let at = |point: usize| {
        let place = (point * (values.len() - 1)) as f64 / (count - 1) as f64;
        let (below, above) = (values[place as usize], values[place.ceil() as usize]);
        below + (above - below) * place.fract()
    };
    (0..count).map(at).collect()
}

/// Named modes that every rank has, as an array of a checkpoint.
pub fn stored_modes<'a>((name, values): (&str, &'a mut [Complex]), all: &Communicator) -> Array<'a> {
    let count = 2 * values.len();
    Array::new(name.into(), &[("mode", count, 0..count)], vec![cast_slice_mut::<_, f64>(values)], count).shared_by(all)
}

/// About the memory that a run's pictures and report take.
pub const REPORT_BYTES: f64 = 14e6;
