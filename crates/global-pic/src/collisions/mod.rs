//! Collisions among the kinetic species, linearised about their Maxwellians.
//!
//! Each marker takes a random step in velocity, as a test particle does, and keeps its w and its p. Each [`bins`] cell then
//! gets back the toroidal momentum and the energy that the weights have lost in it, with no particles, from the species that
//! it met. Within one species, the field particles also carry on a flow of heat as they do in Landau's operator. Collisions
//! act at the guiding centres, so there is no classical transport.

mod bins;
mod pair;

pub use bins::{Bins, markers_per_bin};
pub use pair::{Collider, HeatFlow, Pair, Sums};

use crate::model::Model;
use global::Plasma;

/// The most that a velocity relaxes in one random step, and the most time steps between two.
const KICK: f64 = 0.03;
const LONGEST_WAIT: f64 = 4.0;

/// About the rate at which the most collisional species on a surface forgets its velocity.
pub fn fastest_rate(plasma: &Plasma, radius: f64) -> f64 {
    let species = &plasma.local_species(radius)[..plasma.kinetic.len()];
    species.iter().map(|own| species.iter().map(|other| own.rate_with(other)).sum()).fold(0.0, f64::max)
}

/// The time that the main ion's collisions on the reference surface take to settle its flows and fluxes.
pub fn settling_time(plasma: &Plasma) -> f64 {
    let rate = plasma.kinetic.iter().map(|other| plasma.ion.rate_with(&other.species)).sum::<f64>();
    (3.0 / rate).max(20.0 * plasma.time_unit())
}

/// The time steps from one collision to the next.
pub fn interval(model: &Model, step: f64) -> u64 {
    // A neoclassical flux is measured at each end of this interval, with an error that goes as its square.
    if model.is_neoclassical() {
        return 1;
    }
    let rate = model.plasma.largest(|radius| fastest_rate(&model.plasma, radius));
    (KICK / (rate * step)).clamp(1.0, LONGEST_WAIT) as u64
}

/// The random steps that make up this time.
pub fn kicks(model: &Model, time: f64) -> u32 {
    (time * model.plasma.largest(|radius| fastest_rate(&model.plasma, radius)) / KICK).ceil().max(1.0) as u32
}
