//! Between gyro-rings and the splines. The force is the exact gradient of what the deposit interpolates.
//!
//! A ring lies in its marker's poloidal plane, along the field from its true place. With r cos θ and r sin θ as
//! Cartesian coordinates, turned so that the marker is at (r, 0), its point at the gyro-angle β is at
//!
//! ```text
//! X = r + ρ̂ a cos β,      U = ρ̂ (t cos β + s sin β),      ρ̂ = ρ* (m/Z) √(2μ),      s = 1/(F a)
//! ```
//!
//! with the stretch a and the tilt t of [`plasma::shape`]. That holds across the axis too.

use super::lattice::{Cells, Found, Lattice, Node, mix};
use crate::charge::Sink;
use crate::markers::{BLOCK, Block, Lanes, POLOIDAL, RADIUS, Row, TOROIDAL};
use crate::model::Model;
use device::Source;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::elementary::{constant, polar, sin_cos};
use numerics::simd::{Real, Vector};

pub const MOST_POINTS: usize = 64;

/// A ring of N points misses the average of a wave by 2 J_N(k⊥ρ), which this many keep under 0.6%.
pub const POINTS_FOR: [f64; 2] = [2.7, 1.4];

/// A gyro-averaged potential.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Felt<T> {
    pub value: Row<T>,
    /// With respect to r, θ and φ.
    pub gradient: [Row<T>; 3],
    /// (∂_φ + ι ∂_θ) of the average, less the average of that.
    pub lag: Row<T>,
}

/// The rings of one block.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Workspace<T> {
    pub cells: Cells<T>,
    found: Found<T>,
    /// ρ̂a, ρ̂t and ρ̂s.
    shape: [Row<T>; 3],
    points: Row<T>,
    /// 1/N.
    fraction: Row<T>,
    /// The sine and cosine of the present β, and of the step to the next.
    phase: [Row<T>; 2],
    turn: [Row<T>; 2],
    /// The present point's r and θ, its X and U, and its part of the average.
    place: [Row<T>; 2],
    offset: [Row<T>; 2],
    share: Row<T>,
    /// For each potential, the means of φ, φ_X, φ_θ, φ_φ, φ_X cos β, φ_U cos β, φ_U sin β and φ_θ δr.
    sums: [[Row<T>; 8]; 3],
}

/// The rings of one species.
pub struct Rings<T> {
    /// ρ̂/√μ, unless its markers are points.
    size: Option<T>,
    /// Half the points of a ring, as a line in √μ, and the fewest.
    pairs: [T; 3],
}

impl<T: Real> Rings<T> {
    pub fn new(model: &Model, species: usize) -> Self {
        let (plasma, own) = (&model.plasma, &model.plasma.kinetic[species].species);
        let gyroradius = 2_f64.sqrt() * own.mass / own.charge.abs();
        let pairs = match model.splines.as_ref().and_then(|splines| splines.ring_wavenumber) {
            Some(wavenumber) => [POINTS_FOR[0], POINTS_FOR[1] * wavenumber * gyroradius, 4.0],
            None => [0.0, 0.0, model.ring_points as f64],
        };
        Self {
            size: plasma.gyrates(own).then(|| T::from_f64(plasma.rho_star * gyroradius)),
            pairs: pairs.map(|points| T::from_f64(0.5 * points)),
        }
    }

    pub fn constants(&self, source: Source) -> Source {
        source
            .define_all(["PAIRS_AT_REST", "PAIRS_PER_ROOT", "FEWEST_PAIRS"].into_iter().zip(self.pairs.map(T::to_f64)))
            .define_all([
                ("MOST_PAIRS", MOST_POINTS as f64 / 2.0),
                ("RING_SIZE", self.size.unwrap_or_default().to_f64()),
            ])
            .define("GYRATES", self.gyrate())
    }

    pub fn gyrate(&self) -> bool {
        self.size.is_some()
    }

    /// How many pairs of points the ring of each √μ has.
    #[inline(always)]
    pub fn pairs<S: Simd>(&self, root: Vector<S, T>) -> Vector<S, T> {
        root.mul_add(self.pairs[1], self.pairs[0]).ceil().max(self.pairs[2]).min(T::from_f64(MOST_POINTS as f64 / 2.0))
    }

    /// Returns the most points that a ring has. `metric` is a, t, ι and F.
    #[simd]
    #[inline(never)]
    fn begin<S: Simd>(&self, simd: S, moments: &Row<T>, metric: &[Row<T>; 4], work: &mut Workspace<T>) -> usize {
        let Some(size) = self.size else { return 1 };
        let (half, mut most) = (constant::<S, T>(simd, 0.5), constant::<S, T>(simd, 0.0));
        for lanes in Lanes::all::<T>(simd) {
            let (root, stretch) = (lanes.get(moments).sqrt(), lanes.get(&metric[0]));
            let (pairs, size) = (self.pairs::<S>(root), root * size);
            lanes.set(&mut work.shape[0], size * stretch);
            lanes.set(&mut work.shape[1], size * lanes.get(&metric[1]));
            lanes.set(&mut work.shape[2], size / (stretch * lanes.get(&metric[3])));
            let fraction = half / pairs;
            let [sin, cos] = sin_cos::<S, T>(simd, fraction * half);
            lanes.set(&mut work.points, pairs + pairs);
            lanes.set(&mut work.fraction, fraction);
            lanes.set(&mut work.phase[0], -sin);
            lanes.set(&mut work.phase[1], cos);
            lanes.set(&mut work.turn[0], (sin + sin) * cos);
            lanes.set(&mut work.turn[1], (cos + sin) * (cos - sin));
            most = most.max(pairs);
        }
        2 * most.as_slice().iter().fold(0, |most, pairs| pairs.to_index().max(most)).min(MOST_POINTS as u32) as usize
    }

    /// Moves on to the next point of each ring, and finds its cells.
    #[simd]
    #[inline(never)]
    fn next<S: Simd>(&self, simd: S, lattice: &Lattice<T>, places: &Block<T>, point: usize, work: &mut Workspace<T>) {
        if self.size.is_none() {
            work.share = [T::from_f64(1.0); BLOCK];
            return lattice.locate(simd, &places[RADIUS], &places[POLOIDAL], &mut work.cells);
        }
        for lanes in Lanes::all::<T>(simd) {
            let (sin, cos) = (lanes.get(&work.phase[0]), lanes.get(&work.phase[1]));
            let (by_sin, by_cos) = (lanes.get(&work.turn[0]), lanes.get(&work.turn[1]));
            let (sin, cos) = (sin.mul_add(by_cos, cos * by_sin), cos.mul_sub(by_cos, sin * by_sin));
            let outward = lanes.get(&work.shape[0]).mul_add(cos, lanes.get(&places[RADIUS]));
            let sideways = lanes.get(&work.shape[1]).mul_add(cos, lanes.get(&work.shape[2]) * sin);
            let [radius, turns] = polar::<S, T>(simd, outward, sideways);
            lanes.set(&mut work.phase[0], sin);
            lanes.set(&mut work.phase[1], cos);
            lanes.set(&mut work.offset[0], outward);
            lanes.set(&mut work.offset[1], sideways);
            lanes.set(&mut work.place[0], radius);
            lanes.set(&mut work.place[1], lanes.get(&places[POLOIDAL]) + turns);
            let present = lanes.get(&work.points).simd_gt(T::from_f64(point as f64));
            lanes.set(&mut work.share, present.select(lanes.get(&work.fraction), constant::<S, T>(simd, 0.0)));
        }
        lattice.locate(simd, &work.place[0], &work.place[1], &mut work.cells);
    }

    /// Averages each potential. `metric` is a, t, ι and F with their derivatives.
    #[simd]
    #[inline(never)]
    pub fn gather<S: Simd>(
        &self,
        simd: S,
        (lattice, potentials): (&Lattice<T>, &[&[Node<T>]]),
        (places, moments, metric): (&Block<T>, &Row<T>, &Found<T>),
        work: &mut Workspace<T>,
        felt: &mut [Felt<T>],
    ) {
        let (zero, one) = (constant::<S, T>(simd, 0.0), constant::<S, T>(simd, 1.0));
        lattice.turn(simd, &places[TOROIDAL], &mut work.cells);
        for point in 0..self.begin(simd, moments, &metric[0], work) {
            self.next(simd, lattice, places, point, work);
            for ((potential, sums), felt) in potentials.iter().zip(&mut work.sums).zip(&mut *felt) {
                lattice.interpolate::<S, true>(simd, potential, &work.cells, &mut work.found);
                for lanes in Lanes::all::<T>(simd) {
                    let (found, along) = (&work.found, &work.cells.along);
                    let (value, by_phi) = (mix(lanes, &found[0], &along[0]), mix(lanes, &found[0], &along[1]));
                    let (by_r, by_theta) = (mix(lanes, &found[1], &along[0]), mix(lanes, &found[2], &along[0]));
                    if self.size.is_none() {
                        lanes.set(&mut felt.value, value);
                        for (row, slope) in felt.gradient.iter_mut().zip([by_r, by_theta, by_phi]) {
                            lanes.set(row, slope);
                        }
                        continue;
                    }
                    let (radius, sin, cos) =
                        (lanes.get(&work.place[0]), lanes.get(&work.phase[0]), lanes.get(&work.phase[1]));
                    let (inverse, outward, sideways) =
                        (one / radius, lanes.get(&work.offset[0]), lanes.get(&work.offset[1]));
                    let (radial, poloidal) = (by_r * inverse, by_theta * inverse * inverse);
                    let (by_x, by_u) =
                        (radial.mul_sub(outward, poloidal * sideways), radial.mul_add(sideways, poloidal * outward));
                    let sheared = by_theta * (radius - lanes.get(&places[RADIUS]));
                    let terms = [value, by_x, by_theta, by_phi, by_x * cos, by_u * cos, by_u * sin, sheared];
                    for (row, term) in sums.iter_mut().zip(terms) {
                        lanes.set(
                            row,
                            term.mul_add(lanes.get(&work.share), if point == 0 { zero } else { lanes.get(row) }),
                        );
                    }
                }
            }
        }
        let Some(size) = self.size else { return };
        // The ring's size and shape change with its marker's place.
        for lanes in Lanes::all::<T>(simd) {
            let (stretch, flux, span) = (lanes.get(&metric[0][0]), lanes.get(&metric[0][3]), lanes.get(&work.shape[2]));
            let (size, shrinking) = (lanes.get(moments).sqrt() * size, span / (stretch * flux));
            for (sums, felt) in work.sums.iter().zip(&mut *felt).take(potentials.len()) {
                let (by_span, mut changes) = (lanes.get(&sums[6]) * shrinking, [zero; 3]);
                let (by_stretch, by_tilt) =
                    (lanes.get(&sums[4]).mul_sub(size, by_span * flux), lanes.get(&sums[5]) * size);
                for axis in 0..3 {
                    let slopes = &metric[axis + 1];
                    changes[axis] = by_stretch.mul_add(lanes.get(&slopes[0]), by_tilt * lanes.get(&slopes[1]))
                        - by_span * stretch * lanes.get(&slopes[3]);
                    lanes.set(&mut felt.gradient[axis], lanes.get(&sums[axis + 1]) + changes[axis]);
                }
                let sheared = lanes.get(&sums[7]) * lanes.get(&metric[1][2]);
                lanes.set(&mut felt.lag, changes[1].mul_add(lanes.get(&metric[0][2]), changes[2]) - sheared);
                lanes.set(&mut felt.value, lanes.get(&sums[0]));
            }
        }
    }

    /// Spreads each row of `weights` around the rings.
    #[simd]
    #[inline(never)]
    pub fn deposit<S: Simd>(
        &self,
        simd: S,
        lattice: &Lattice<T>,
        (places, moments, metric): (&Block<T>, &Row<T>, &Found<T>),
        weights: &[Row<T>; 2],
        work: &mut Workspace<T>,
        sinks: &mut [Sink<T>],
    ) {
        lattice.turn(simd, &places[TOROIDAL], &mut work.cells);
        for point in 0..self.begin(simd, moments, &metric[0], work) {
            self.next(simd, lattice, places, point, work);
            for lanes in Lanes::all::<T>(simd) {
                for (row, weights) in work.found[0].iter_mut().zip(weights) {
                    lanes.set(row, lanes.get(weights) * lanes.get(&work.share));
                }
            }
            lattice.deposit(simd, &mut work.cells, &work.found[0], sinks);
        }
    }
}
