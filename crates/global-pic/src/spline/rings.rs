//! Between gyro-rings and the splines. The force is the exact gradient of what the deposit interpolates.

use super::ellipse::{self, Metric, Point, TERMS};
use super::lattice::{Cells, Found, Lattice, Node, mix};
use crate::charge::Sink;
use crate::dynamics::packed;
use crate::markers::{BLOCK, Block, Lanes, POLOIDAL, RADIUS, Row, TOROIDAL};
use crate::model::Model;
use device::Source;
use equations::{Number, Packed, Tape};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::elementary::{constant, polar, sin_cos};
use numerics::inlined;
use numerics::simd::Real;

pub const MOST_POINTS: usize = 64;

/// A ring of N points misses the average of a wave by 2 J_N(k⊥ρ), which this many keep under 0.6%.
pub const POINTS_FOR: [f64; 2] = [2.7, 1.4];

/// The [`ellipse::Average`] of each marker of a block.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Felt<T> {
    pub value: Row<T>,
    pub gradient: [Row<T>; 3],
    pub lag: Row<T>,
}

/// The rings of one block.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Workspace<T> {
    pub cells: Cells<T>,
    found: Found<T>,
    axes: [Row<T>; 3],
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
    /// For each potential, the means of its [`ellipse::terms`].
    sums: [[Row<T>; TERMS]; 3],
}

/// The rings of one species.
pub struct Rings<T> {
    /// ρ̂/√μ, unless its markers are points.
    size: Option<T>,
    /// Half the points of a ring, as a line in √μ, and the fewest.
    pairs: [T; 3],
}

#[inline(always)]
fn packed_metric<S: Simd, T: Real>(
    lanes: Lanes<S>,
    [stretch, tilt, transform, flux]: &[Row<T>; 4],
) -> Metric<Packed<S, T>> {
    Metric {
        stretch: packed(lanes, stretch),
        tilt: packed(lanes, tilt),
        transform: packed(lanes, transform),
        flux: packed(lanes, flux),
    }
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
        let tape = Tape::default();
        ellipse::define(source)
            .code(&tape.define("COUNT_PAIRS(pairs, root)", &[("pairs", self.pairs(tape.input("root")))]))
            .define("RING_SIZE", self.size.unwrap_or_default().to_f64())
            .define("GYRATES", self.gyrate())
    }

    pub fn gyrate(&self) -> bool {
        self.size.is_some()
    }

    /// How many pairs of points the ring of each √μ has.
    #[inline(always)]
    pub fn pairs<N: Number>(&self, root: N) -> N {
        let [at_rest, per_root, fewest] = self.pairs;
        let wanted = root.mul_add(root.constant(per_root.to_f64()), root.constant(at_rest.to_f64())).ceil();
        wanted.max(root.constant(fewest.to_f64())).min(root.constant(MOST_POINTS as f64 / 2.0))
    }

    /// Returns the most points that a ring has. `metric` is a, t, ι and F.
    #[simd]
    #[inline(never)]
    fn begin<S: Simd>(&self, simd: S, moments: &Row<T>, metric: &[Row<T>; 4], work: &mut Workspace<T>) -> usize {
        let Some(size) = self.size else { return 1 };
        let (half, mut most) = (constant::<S, T>(simd, 0.5), constant::<S, T>(simd, 0.0));
        for lanes in Lanes::all::<T>(simd) {
            let root = packed(lanes, moments).sqrt();
            for (row, axis) in
                work.axes.iter_mut().zip(ellipse::axes(root * size.to_f64(), &packed_metric(lanes, metric)))
            {
                lanes.set(row, axis.lanes);
            }
            let pairs = self.pairs(root).lanes;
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
            let axes = [packed(lanes, &work.axes[0]), packed(lanes, &work.axes[1]), packed(lanes, &work.axes[2])];
            let offset = ellipse::offset(axes, packed(lanes, &places[RADIUS]), Packed::new(sin), Packed::new(cos));
            let (outward, sideways) = (offset[0].lanes, offset[1].lanes);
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
        let zero = constant::<S, T>(simd, 0.0);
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
                    let here = Point {
                        sin: packed(lanes, &work.phase[0]),
                        cos: packed(lanes, &work.phase[1]),
                        outward: packed(lanes, &work.offset[0]),
                        sideways: packed(lanes, &work.offset[1]),
                        radius: packed(lanes, &work.place[0]),
                    };
                    let sample = [Packed::new(value), Packed::new(by_r), Packed::new(by_theta), Packed::new(by_phi)];
                    let terms = ellipse::terms(&here, packed(lanes, &places[RADIUS]), sample);
                    for (row, term) in sums.iter_mut().zip(terms) {
                        lanes.set(
                            row,
                            term.lanes.mul_add(lanes.get(&work.share), if point == 0 { zero } else { lanes.get(row) }),
                        );
                    }
                }
            }
        }
        let Some(size) = self.size else { return };
        for lanes in Lanes::all::<T>(simd) {
            let of = inlined!(|order: usize| packed_metric(lanes, &metric[order]));
            let (size, metric) = (packed(lanes, moments).sqrt() * size.to_f64(), [of(0), of(1), of(2), of(3)]);
            for (sums, felt) in work.sums.iter().zip(&mut *felt).take(potentials.len()) {
                let mut means = [size; TERMS];
                for (mean, row) in means.iter_mut().zip(sums) {
                    *mean = packed(lanes, row);
                }
                let average = ellipse::average(size, packed(lanes, &work.axes[2]), &metric, means);
                for (row, slope) in felt.gradient.iter_mut().zip(average.gradient) {
                    lanes.set(row, slope.lanes);
                }
                lanes.set(&mut felt.lag, average.lag.lanes);
                lanes.set(&mut felt.value, average.value.lanes);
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
