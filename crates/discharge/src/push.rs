//! One pass over the places and velocities gathers the field, pushes, finds the leavers and deposits.
#![allow(unsafe_code)]

use crate::particles::{Grid, Particles, Velocities};
use fearless_simd::{f32x16, f64x8, i32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use numerics::dispatch;
use numerics::simd::{Level, Real};

const LANES: usize = 16;
/// Particles are deposited in runs of this many, while their places are still in the nearest cache.
const CHUNK: usize = 256;

/// What one step of a species does.
pub struct Kick {
    grid: Grid,
    /// The step's length.
    pub time: f64,
    /// (q/m) E Δt on the nodes.
    nodes: Vec<f64>,
    /// For each slot, the value at its start and the slope for a unit of place, so that one load gives both.
    pairs: Vec<[f32; 2]>,
}

impl Kick {
    pub fn new(grid: Grid) -> Self {
        Self { grid, time: 0.0, nodes: vec![0.0; grid.cells + 1], pairs: vec![[0.0; 2]; grid.slots()] }
    }

    /// The acceleration is `factor` times the field on these faces.
    pub fn set(&mut self, faces: &[f64], factor: f64, time: f64) {
        self.time = time;
        crate::field::to_nodes(faces, factor * time, &mut self.nodes);
        let unit = 1.0 / f64::from(1 << self.grid.shift);
        for (pair, (low, high)) in self.pairs.iter_mut().zip(self.nodes.iter().zip(&self.nodes[1..])) {
            *pair = [*low as f32, (unit * (high - low)) as f32];
        }
    }

    #[inline(always)]
    pub fn at(&self, place: u32) -> f64 {
        self.grid.interpolate(&self.nodes, place)
    }

    /// The units of place that a speed of 1 m/s covers.
    fn reach(&self) -> f64 {
        self.time * f64::from(self.grid.end()) / self.grid.gap
    }

    /// The leapfrog step, v += (q/m) E(x) Δt and x += v Δt. A place that has left the gap is at or above `Grid::end`.
    #[inline(always)]
    pub fn apply<T: Real>(&self, place: &mut u32, velocity: &mut T) {
        *velocity = T::from_f64(velocity.to_f64() + self.at(*place));
        *place = place.wrapping_add_signed((velocity.to_f64() * self.reach()).round_ties_even() as i32);
    }

    /// Pushes every particle and counts the charge afresh. The indices of the leavers are listed in rising order.
    pub fn push(&self, level: Level, particles: &mut Particles, leavers: &mut Vec<usize>) {
        let Particles { places, velocities, charge, .. } = particles;
        charge[..self.grid.cells].fill(0);
        match velocities {
            Velocities::Single(along, _) => {
                dispatch!(level, simd => vectors(simd, self, places, along, charge, leavers))
            }
            Velocities::Double(along, _) => {
                dispatch!(level, simd => plain(simd, self, 0, places, along, charge, leavers))
            }
        }
    }
}

#[simd]
fn plain<S: Simd, T: Real>(
    _simd: S,
    kick: &Kick,
    first: usize,
    places: &mut [u32],
    velocities: &mut [T],
    charge: &mut [u64],
    leavers: &mut Vec<usize>,
) {
    let grid = kick.grid;
    for (index, (place, velocity)) in places.iter_mut().zip(velocities).enumerate().skip(first) {
        kick.apply(place, velocity);
        let word = &mut charge[(*place >> grid.shift) as usize];
        *word = word.wrapping_add(grid.word(*place));
        if *place >= grid.end() {
            leavers.push(index);
        }
    }
}

#[simd]
fn vectors<S: Simd>(
    simd: S,
    kick: &Kick,
    places: &mut [u32],
    velocities: &mut [f32],
    charge: &mut [u64],
    leavers: &mut Vec<usize>,
) {
    let (grid, reach, whole) = (kick.grid, kick.reach() as f32, places.len() / LANES * LANES);
    assert!(kick.pairs.len() == grid.slots() && charge.len() == grid.slots());
    let (pairs, mask) = (kick.pairs.as_ptr().cast::<f64>(), u32x16::splat(simd, (1 << grid.shift) - 1));
    for (chunk, (places, velocities)) in places[..whole].chunks_mut(CHUNK).zip(velocities.chunks_mut(CHUNK)).enumerate()
    {
        let mut furthest = u32x16::splat(simd, 0);
        for (places, velocities) in places.chunks_exact_mut(LANES).zip(velocities.chunks_exact_mut(LANES)) {
            // Volatile reads keep the loads scalar, which is faster than a gather instruction.
            // SAFETY: the reference is valid, and there is a pair for every value of `place >> shift`.
            let pair = |place: &u32| unsafe {
                pairs.add((std::ptr::read_volatile(place) >> grid.shift) as usize).read_unaligned()
            };
            let low: f32x16<S> = f64x8::from_fn(simd, |lane| pair(&places[lane])).bitcast();
            let high: f32x16<S> = f64x8::from_fn(simd, |lane| pair(&places[lane + 8])).bitcast();
            let ((value, slope), place) = (low.deinterleave(high), u32x16::from_slice(simd, places));
            let fraction: f32x16<S> = (place & mask).bitcast::<i32x16<S>>().to_float();
            let velocity = f32x16::from_slice(simd, velocities) + slope.mul_add(fraction, value);
            let moved = place + (velocity * reach).round_ties_even().to_int::<i32x16<S>>().bitcast::<u32x16<S>>();
            furthest = furthest.max(moved);
            velocity.store_slice(velocities);
            moved.store_slice(places);
        }
        for &eight in places.as_chunks::<8>().0 {
            for place in eight {
                // SAFETY: there is a word for every value of `place >> shift`.
                let word = unsafe { charge.get_unchecked_mut((place >> grid.shift) as usize) };
                *word = word.wrapping_add(grid.word(place));
            }
        }
        if furthest.reduce_max() >= grid.end() {
            leavers.extend(
                (chunk * CHUNK..).zip(&*places).filter(|(_, place)| **place >= grid.end()).map(|(index, _)| index),
            );
        }
    }
    plain(simd, kick, whole, places, velocities, charge, leavers);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::particles::Particle;
    use run::Precision;

    #[test]
    fn every_vector_width_agrees_with_the_plain_push() {
        let (grid, mut random) = (Grid::new(100, 1.0), fastrand::Rng::with_seed(1));
        let mut kick = Kick::new(grid);
        kick.set(&(0..102).map(|_| random.f64() - 0.5).collect::<Vec<_>>(), 1.0, 0.1);
        let start: Vec<_> = (0..1003)
            .map(|_| Particle { place: grid.place(random.f64()), velocity: [random.f64() - 0.5; 3] })
            .collect();
        let pushed = |level: Level, precision: Precision| {
            let (mut particles, mut leavers, mut nodes) = (Particles::new(grid, precision), Vec::new(), vec![0.0; 101]);
            start.iter().for_each(|&particle| particles.add(particle));
            kick.push(level, &mut particles, &mut leavers);
            particles.add_numbers(&mut nodes);
            (leavers, nodes)
        };
        let (leavers, nodes) = pushed(numerics::simd::level(), Precision::F64);
        assert!(!leavers.is_empty());
        assert_eq!(nodes.iter().sum::<f64>(), (1003 - leavers.len()) as f64);
        for (name, level) in numerics::simd::supported_levels() {
            let single = pushed(level, Precision::F32);
            assert_eq!(single.0, leavers, "{name}");
            // A step is up to 5 cells, rounded to a part in 10⁷, and a node has about 20 particles.
            assert!(single.1.iter().zip(&nodes).all(|(a, b)| (a - b).abs() < 2e-5), "{name}");
        }
    }
}
