//! Tensor splines whose nodes hold four values, for a block of markers: the potentials and the equilibrium alike.
//!
//! Four neighbouring nodes are sixteen values in a row. Each marker sums such rows over its rings with whole vectors,
//! and a transpose then gives every marker a lane for the rest. No gather instruction is needed. Each cell is first
//! limited to the lattice whatever the marker holds, and one check of a block's furthest cell serves for all its loads.
#![allow(unsafe_code)]

use super::Mesh;
use crate::charge::Sink;
use crate::markers::{Aligned, BLOCK, Block, Domain, Lanes, POLOIDAL, RADIUS, Row, TOROIDAL};
use device::Source;
use equations::{Packed, Tape};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::bsplines::{Table, weights};
use numerics::elementary::{constant, sin_cos};
use numerics::simd::{Reader, Real, Vector, transposed};
use std::f64::consts::TAU;

pub type Node<T> = [T; 4];

/// The values of four splines at each marker, and their slopes.
type Weights<T> = [[Row<T>; 4]; 2];

/// The four values of the nodes at each marker, and their derivatives with respect to r, θ and φ.
pub type Found<T> = [[Row<T>; 4]; 4];

/// Where a block's markers are in a lattice.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Cells<T> {
    across: Weights<T>,
    around: Weights<T>,
    pub along: Weights<T>,
    ring: Row<T>,
    slab: Row<T>,
    column: Row<T>,
    nodes: Row<u32>,
    /// What a deposit adds to each row of nodes, and its factor on each ring.
    patches: Row<[T; 16]>,
    factors: [Row<T>; 4],
}

pub struct Lattice<T> {
    degree: usize,
    /// The radius at which the first cell begins, and the cells in a unit.
    radial: [T; 2],
    /// A marker beyond these many cells is put on the boundary.
    bounds: [T; 2],
    last_ring: T,
    points: T,
    /// Its periods in a wedge, and its cells in a period and in a radian.
    toroidal: [T; 3],
    own: [T; 2],
    /// The turns of a single harmonic in a wedge, and its n.
    harmonic: Option<[T; 2]>,
    /// The planes of nodes that a marker touches.
    planes: usize,
    slabs: usize,
    pitch: usize,
    count: usize,
}

#[inline(always)]
fn vector_weights<S: Simd, T: Real>(simd: S, degree: usize, t: Vector<S, T>, scale: T) -> [[Vector<S, T>; 4]; 2] {
    let [[a, b, c, d], [e, f, g, h]] =
        weights(degree, Packed::<S, T>::new(t), Packed::new(Vector::<S, T>::splat(simd, scale)));
    [[a.lanes, b.lanes, c.lanes, d.lanes], [e.lanes, f.lanes, g.lanes, h.lanes]]
}

/// Gives a device the macros `QUADRATIC` and `CUBIC`, which fill the `Weights` of `markers.c`.
pub fn define_weights(source: Source) -> Source {
    let tape = Tape::default();
    [("QUADRATIC", 2), ("CUBIC", 3)].into_iter().fold(source, |source, (name, degree)| {
        let found = weights(degree, tape.input("t"), tape.input("scale"));
        let outputs: Vec<_> =
            (0..8).map(|n| (format!("found.of[{}][{}]", n / 4, n % 4), found[n / 4][n % 4])).collect();
        source.code(&tape.define(&format!("{name}(found, t, scale)"), &outputs))
    })
}

#[inline(always)]
fn keep<S: Simd, T: Real>(lanes: Lanes<S>, rows: &mut Weights<T>, weights: [[Vector<S, T>; 4]; 2]) {
    for order in 0..2 {
        for spline in 0..4 {
            lanes.set(&mut rows[order][spline], weights[order][spline]);
        }
    }
}

/// Σ of four rows times their weights.
#[inline(always)]
pub fn mix<S: Simd, T: Real>(lanes: Lanes<S>, rows: &[Row<T>; 4], weights: &[Row<T>; 4]) -> Vector<S, T> {
    let mut sum = lanes.get(&rows[0]) * lanes.get(&weights[0]);
    for n in 1..4 {
        sum = lanes.get(&rows[n]).mul_add(lanes.get(&weights[n]), sum);
    }
    sum
}

impl<T: Real> Lattice<T> {
    pub fn of_mesh(mesh: &Mesh, domain: &Domain) -> Self {
        let (layout, real, wedges) = (mesh.layout(domain.own.len()), T::from_f64, f64::from(mesh.wedges));
        Self {
            degree: mesh.degree,
            radial: [mesh.range[0], mesh.spacing().recip()].map(real),
            bounds: [0.0, mesh.cells as f64].map(real),
            last_ring: real(mesh.cells as f64 - 1.0),
            points: real(mesh.points as f64),
            toroidal: [1.0, mesh.slabs as f64, mesh.slabs as f64 * wedges / TAU].map(real),
            own: [domain.own.start, domain.own.end - 1].map(|slab| real(slab as f64)),
            harmonic: mesh.harmonic.map(|n| [f64::from(n) / wedges, n.into()].map(real)),
            planes: 1,
            slabs: layout.slabs,
            pitch: layout.pitch,
            count: layout.nodes(),
        }
    }

    /// With the nodes of each four of a table's quantities.
    pub fn of_table<const N: usize>(table: &Table<N>, wedges: u32) -> (Self, Vec<Vec<Node<T>>>) {
        let ([rings, points, planes], scales, real) = (table.counts, table.scales(), T::from_f64);
        let (touched, pitch) = (planes.min(4), points + 4);
        let (slabs, count) = (planes + touched - 1, (rings + 4) * (planes + touched - 1) * pitch);
        let node = |first: usize, place: usize| {
            let (ring, plane, point) = (place / (slabs * pitch), place / pitch % slabs, place % pitch);
            let row = ring * planes + (plane + planes - 1) % planes;
            let values = &table.coefficients[row * points + (point + points - 1) % points];
            [0, 1, 2, 3].map(|n| real(values.get(first + n).copied().unwrap_or(0.0)))
        };
        let lattice = Self {
            degree: 3,
            radial: [table.range[0] - 0.5 / scales[0], scales[0]].map(real),
            bounds: [-1.0, rings as f64 + 2.0].map(real),
            last_ring: real(rings as f64),
            points: real(points as f64),
            toroidal: [f64::from(table.periods) / f64::from(wedges), planes as f64, scales[2]].map(real),
            own: [0.0, planes as f64 - 1.0].map(real),
            harmonic: None,
            planes: touched,
            slabs,
            pitch,
            count,
        };
        (lattice, (0..N).step_by(4).map(|first| (0..count).map(|place| node(first, place)).collect()).collect())
    }

    /// Its fields, each as `name` and a suffix.
    pub fn constants(&self, name: &str, source: Source) -> Source {
        let counts = [
            ("DEGREE", self.degree),
            ("PLANES", self.planes),
            ("SLABS", self.slabs),
            ("PITCH", self.pitch),
            ("NODES", self.count),
        ];
        let reals = [
            &self.radial[..],
            &self.bounds,
            &[self.last_ring, self.points],
            &self.toroidal,
            &self.own,
            &self.harmonic.unwrap_or_default(),
        ]
        .concat();
        let suffixes = "START PER_RADIUS LOWEST HIGHEST LAST_RING POINTS PERIODS PER_PERIOD PER_RADIAN FIRST_SLAB LAST_SLAB TURNS NUMBER";
        source.define_all(counts.map(|(suffix, count)| (format!("{name}_{suffix}"), count))).define_all(
            suffixes.split(' ').zip(reals).map(|(suffix, value)| (format!("{name}_{suffix}"), value.to_f64())),
        )
    }

    /// The nodes from the first that a marker touches to its last, both included.
    #[inline(always)]
    fn reach(&self) -> usize {
        (self.degree * self.slabs + self.planes - 1) * self.pitch + 4
    }

    /// Places markers along φ, which all points of their rings share.
    #[simd]
    #[inline(never)]
    pub fn turn<S: Simd>(&self, simd: S, toroidal: &Row<T>, cells: &mut Cells<T>) {
        let zero = constant::<S, T>(simd, 0.0);
        for lanes in Lanes::all::<T>(simd) {
            let mut place = lanes.get(toroidal);
            if let Some([turns, n]) = self.harmonic {
                let [sin, cos] = sin_cos::<S, T>(simd, place * turns - (place * turns).round_ties_even());
                keep(lanes, &mut cells.along, [[cos, sin, zero, zero], [-sin * n, cos * n, zero, zero]]);
                lanes.set(&mut cells.slab, zero);
                continue;
            }
            if self.planes > 1 {
                place = place * self.toroidal[0] - (place * self.toroidal[0]).floor();
            }
            let slab = (place * self.toroidal[1]).floor().max(self.own[0]).min(self.own[1]);
            let weights = vector_weights::<S, T>(simd, self.degree, place * self.toroidal[1] - slab, self.toroidal[2]);
            keep(lanes, &mut cells.along, weights);
            lanes.set(&mut cells.slab, slab - self.own[0]);
        }
    }

    /// Places points in r and θ, after [`Self::turn`].
    #[simd]
    #[inline(never)]
    pub fn locate<S: Simd>(&self, simd: S, radius: &Row<T>, poloidal: &Row<T>, cells: &mut Cells<T>) {
        let (zero, one) = (constant::<S, T>(simd, 0.0), constant::<S, T>(simd, 1.0));
        for lanes in Lanes::all::<T>(simd) {
            let wanted = (lanes.get(radius) - self.radial[0]) * self.radial[1];
            let place = wanted.max(self.bounds[0]).min(self.bounds[1]);
            let ring = place.floor().max(zero).min(self.last_ring);
            let mut across = vector_weights::<S, T>(simd, self.degree, place - ring, self.radial[1]);
            let inside = place.simd_eq(wanted).select(one, zero);
            for slope in &mut across[1] {
                *slope *= inside;
            }
            keep(lanes, &mut cells.across, across);
            let place = (lanes.get(poloidal) - lanes.get(poloidal).floor()) * self.points;
            let per_radian = self.points * T::from_f64(1.0 / TAU);
            keep(
                lanes,
                &mut cells.around,
                vector_weights::<S, T>(simd, self.degree, place - place.floor(), per_radian),
            );
            lanes.set(&mut cells.ring, ring);
            lanes.set(&mut cells.column, place.floor());
        }
        let last = (self.count - self.reach()) as u32;
        let (slabs, pitch) = (T::from_f64(self.slabs as f64), self.pitch as u32);
        for lane in 0..BLOCK {
            let row = (cells.ring[lane] * slabs + cells.slab[lane]).to_index();
            cells.nodes[lane] = row.wrapping_mul(pitch).wrapping_add(cells.column[lane].to_index()).min(last);
        }
    }

    /// Places markers in a table.
    #[inline(always)]
    pub fn place<S: Simd>(&self, simd: S, markers: &Block<T>, cells: &mut Cells<T>) {
        if self.planes == 1 {
            cells.slab = [T::default(); BLOCK];
        } else {
            self.turn(simd, &markers[TOROIDAL], cells);
        }
        self.locate(simd, &markers[RADIUS], &markers[POLOIDAL], cells);
    }

    /// Sets the values and, with `SLOPES`, their derivatives. That along φ is set only in a stellarator's table.
    #[inline(always)]
    pub fn interpolate<S: Simd, const SLOPES: bool>(
        &self,
        simd: S,
        nodes: &[Node<T>],
        cells: &Cells<T>,
        found: &mut Found<T>,
    ) {
        match (self.degree, self.planes) {
            (2, _) => self.sum::<S, 3, 1, true>(simd, nodes, cells, found),
            (_, 1) => self.sum::<S, 4, 1, SLOPES>(simd, nodes, cells, found),
            _ => self.sum::<S, 4, 4, SLOPES>(simd, nodes, cells, found),
        }
    }

    #[simd]
    #[inline(never)]
    fn sum<S: Simd, const RINGS: usize, const PLANES: usize, const SLOPES: bool>(
        &self,
        simd: S,
        nodes: &[Node<T>],
        cells: &Cells<T>,
        found: &mut Found<T>,
    ) {
        assert!(nodes.len() == self.count && RINGS == self.degree + 1 && PLANES == self.planes);
        // Another lattice may have placed the cells.
        let furthest = cells.nodes.iter().fold(0, |furthest, &node| node.max(furthest));
        assert!(self.reach().saturating_add(furthest as usize) <= nodes.len(), "the cells are within the lattice");
        let (zero, len, reader) = (constant::<S, T>(simd, 0.0), Vector::<S, T>::LEN, Reader(nodes.as_flattened()));
        let (kinds, pitches) = (if SLOPES { 2 + PLANES / 4 } else { 1 }, [4 * self.slabs * self.pitch, 4 * self.pitch]);
        let mut squares = Aligned([[T::default(); 256]; 3]);
        for lanes in Lanes::all::<T>(simd) {
            let mut columns = [[zero; 16]; 3];
            for part in (0..16).step_by(len) {
                for row in 0..len {
                    let (lane, mut sums) = (lanes.first + row, [zero; 3]);
                    let first = 4 * cells.nodes[lane] as usize + part;
                    for plane in 0..PLANES {
                        let (mut value, mut slope) = (zero, zero);
                        for ring in 0..RINGS {
                            // SAFETY: even the furthest cell has four nodes on every such ring and plane.
                            let values = unsafe { reader.vector(simd, first + ring * pitches[0] + plane * pitches[1]) };
                            value = values.mul_add(cells.across[0][ring][lane], value);
                            slope = values.mul_add(cells.across[1][ring][lane], slope);
                        }
                        let [weight, turning] = [cells.along[0][plane][lane], cells.along[1][plane][lane]];
                        sums = match PLANES {
                            1 => [value, slope, zero],
                            _ => [
                                value.mul_add(weight, sums[0]),
                                slope.mul_add(weight, sums[1]),
                                value.mul_add(turning, sums[2]),
                            ],
                        };
                    }
                    for (sum, square) in sums.iter().zip(&mut squares.0[..kinds]) {
                        sum.store_slice(&mut square[row * len..][..len]);
                    }
                }
                for (columns, square) in columns.iter_mut().zip(&squares.0[..kinds]) {
                    columns[part..part + len].copy_from_slice(&transposed::<S, T>(simd, square)[..len]);
                }
            }
            // Each result, from which sum over the rings and which weights around them.
            for (result, kind, order) in [(0, 0, 0), (1, 1, 0), (2, 0, 1), (3, 2, 0)] {
                if kind < kinds && (SLOPES || order == 0) {
                    for value in 0..4 {
                        let mut sum = zero;
                        for point in 0..RINGS {
                            sum = columns[kind][4 * point + value].mul_add(lanes.get(&cells.around[order][point]), sum);
                        }
                        lanes.set(&mut found[result][value], sum);
                    }
                }
            }
        }
    }

    /// Spreads each row of `weights` into its sink.
    #[simd]
    #[inline(never)]
    pub fn deposit<S: Simd>(&self, simd: S, cells: &mut Cells<T>, weights: &[Row<T>], sinks: &mut [Sink<T>]) {
        let (len, mut square) = (Vector::<S, T>::LEN, Aligned([T::default(); 256]));
        for lanes in Lanes::all::<T>(simd) {
            for part in (0..16).step_by(len) {
                for row in 0..len {
                    let (point, plane) = ((part + row) / 4, (part + row) % 4);
                    let product = lanes.get(&cells.around[0][point]) * lanes.get(&cells.along[0][plane]);
                    product.store_slice(&mut square.0[row * len..][..len]);
                }
                let patches = transposed::<S, T>(simd, &square.0);
                for (values, patch) in patches[..len].iter().zip(&mut cells.patches[lanes.first..]) {
                    values.store_slice(&mut patch[part..part + len]);
                }
            }
        }
        for (weights, sink) in weights.iter().zip(sinks) {
            for lanes in Lanes::all::<T>(simd) {
                for (factors, across) in cells.factors.iter_mut().zip(&cells.across[0]) {
                    lanes.set(factors, lanes.get(weights) * lanes.get(across));
                }
            }
            let patch = numerics::inlined!(|lane: usize, ring: usize| {
                let mut patch = cells.patches[lane];
                for value in &mut patch {
                    *value *= cells.factors[ring][lane];
                }
                patch
            });
            match self.degree {
                2 => sink.add::<4, 16, 3>(&cells.nodes, self.slabs * self.pitch, patch),
                _ => sink.add::<4, 16, 4>(&cells.nodes, self.slabs * self.pitch, patch),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use bytemuck::Zeroable;

    fn lattice(cells: usize) -> Lattice<f32> {
        let mesh = Mesh { degree: 3, range: [0.0, 1.0], cells, points: 8, slabs: 1, wedges: 1, harmonic: None };
        Lattice::of_mesh(&mesh, &Domain { slabs: 1, own: 0..1 })
    }

    /// What `reading` finds among nodes that all hold 1, where `placing` has put markers at this radius and angle.
    fn value(placing: &Lattice<f32>, reading: &Lattice<f32>, place: f32) -> f32 {
        let (mut cells, mut found) = (Cells::zeroed(), Found::zeroed());
        numerics::dispatch!(numerics::simd::level(), simd => {
            placing.locate(simd, &[place; BLOCK], &[place; BLOCK], &mut cells);
            reading.interpolate::<_, true>(simd, &vec![[1.0; 4]; reading.count], &cells, &mut found);
        });
        found[0][0][BLOCK - 1]
    }

    #[test]
    fn a_marker_reads_its_own_lattice_wherever_it_is() {
        let own = lattice(4);
        for place in [0.0, 0.999, 1.0, -1e-9, 1e30, -1e30] {
            // B-splines sum to 1.
            assert!((value(&own, &own, place) - 1.0).abs() < 1e-6, "{place}");
        }
        assert!(value(&own, &own, f32::NAN).is_nan());
    }

    #[test]
    #[should_panic(expected = "the cells are within the lattice")]
    fn cells_of_a_larger_lattice_are_refused_before_any_load() {
        value(&lattice(40), &lattice(4), 0.9);
    }
}
