//! The tables of an implicit tube that do not depend on its step.

use super::layout::{Layout, PARTS};
use super::particles::{Coupling, Gyroaverages, Particles};
use crate::model::Model;
use numerics::simd::Real;
use std::ops::Range;

/// `gyroaverages` are of this rank's modes.
#[derive(Clone, Copy)]
pub struct Tables<'a, T> {
    pub model: &'a Model,
    pub layout: &'a Layout,
    pub particles: &'a Particles<T>,
    pub gyroaverages: &'a Gyroaverages<T>,
}

impl<'a, T: Real> Tables<'a, T> {
    /// That of some places in the chains' order.
    pub fn coupling(self, places: &Range<usize>) -> Coupling<'a, T> {
        let (first, Self { layout, particles, gyroaverages, .. }) = (self.model.domain.modes.start, self);
        let (own, shapes) = (gyroaverages.of(places.start - first..places.end - first), gyroaverages.shapes);
        Coupling { layout, particles, gyroaverages: own, shapes, fields: self.model.fields() }
    }

    /// nT ⟨∫ F a·b d³v⟩ of some modes, where `product` makes a·b from the values of `arrays` at one place.
    pub fn product<const N: usize>(self, arrays: [&[T]; N], product: impl Fn([T; N]) -> T) -> f64 {
        // Every plane is padded to a multiple of this, and the sums have as many lanes.
        const RUN: usize = 4;
        let (layout, mut total) = (self.layout, 0.0);
        for first in (0..arrays[0].len()).step_by(layout.len()) {
            for plane in 0..layout.planes() {
                let (weights, mut sums) =
                    (self.particles.energy[layout.points(plane)].as_chunks::<RUN>().0, [T::default(); RUN]);
                for start in (0..PARTS).map(|part| first + layout.values(plane).start + part * RUN * weights.len()) {
                    let runs = arrays.map(|array| &array[start..].as_chunks::<RUN>().0[..weights.len()]);
                    for (run, weights) in weights.iter().enumerate() {
                        for (lane, sum) in sums.iter_mut().enumerate() {
                            *sum += weights[lane] * product(std::array::from_fn(|n| runs[n][run][lane]));
                        }
                    }
                }
                total += sums.map(T::to_f64).iter().sum::<f64>();
            }
        }
        total
    }
}
