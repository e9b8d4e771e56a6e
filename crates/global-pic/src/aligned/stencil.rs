//! Between gyro-rings and the mesh. A point of a ring has linear weights on two rings, two points of each and
//! two planes. The force is the exact gradient of what the same weights interpolate, which conserves energy.
//!
//! The points come in pairs at ±β, which share their radius. Vector code finds their cells, and a short
//! scalar loop moves each cell's four values, which lie together. It needs no bounds checks, since every cell is
//! first limited to the mesh, whatever the marker holds.
#![allow(unsafe_code)]

use super::orbit::{Gradient, Rings};
use super::{Mesh, Node};
use crate::charge::Sink;
use crate::markers::{BLOCK, Block, Lanes, POLOIDAL, RADIUS, Row, TOROIDAL};
use crate::model::Model;
use device::Source;
use fearless_simd::prelude::*;
use numerics::elementary::{constant, polynomial};
use numerics::simd::{Real, Vector};
use std::f64::consts::{PI, TAU};

/// Markers are sorted into bins of one ring and about this many nodes. Those near them fit the nearest
/// caches, and successive markers seldom add to the same node.
const BIN_NODES: usize = 96;

/// The cells of one pair of points for a block. Those with four rows are `[ring][side]`.
#[repr(C, align(64))]
pub struct Workspace<T> {
    /// The values of each cell.
    corners: [Row<[T; 4]>; 4],
    cells: [Row<u32>; 4],
    columns: [Row<T>; 4],
    /// How far each point is through its cell in α, r and φ.
    around: [Row<T>; 4],
    outward: Row<T>,
    along: Row<T>,
    rows: Row<T>,
    /// The points and 1/q of each ring.
    points: [Row<T>; 2],
    transform: [Row<T>; 2],
    /// 1/Δr, or zero for a point beyond the boundary, which is put on it.
    steepness: Row<T>,
}

impl<T: Real> Default for Workspace<T> {
    fn default() -> Self {
        let row = [T::default(); BLOCK];
        Self {
            corners: [[[T::default(); 4]; BLOCK]; 4],
            cells: [[0; BLOCK]; 4],
            columns: [row; 4],
            around: [row; 4],
            outward: row,
            along: row,
            rows: row,
            points: [row; 2],
            transform: [row; 2],
            steepness: row,
        }
    }
}

pub struct Stencil<T> {
    pub mesh: Mesh,
    /// cos β and sin β of each pair.
    pairs: Vec<[T; 2]>,
    safety_factor: Vec<T>,
    wedges: f64,
}

impl<T: Real> Stencil<T> {
    pub fn new(model: &Model, mesh: Mesh) -> Self {
        let count = if model.plasma.gyration.is_some() { model.ring_points / 2 } else { 1 };
        let angles = (0..count).map(|pair| PI * (pair as f64 + 0.5) / count as f64);
        Self {
            mesh,
            pairs: angles.map(|angle| [angle.cos(), angle.sin()].map(T::from_f64)).collect(),
            safety_factor: model.plasma.torus.annulus.safety_factor.iter().copied().map(T::from_f64).collect(),
            wedges: model.wedges.into(),
        }
    }

    pub fn constants(&self, source: Source) -> Source {
        let part = |part: usize| self.pairs.iter().map(move |pair| pair[part].to_f64());
        self.mesh.constants(source).table("COSINES", part(0)).table("SINES", part(1))
    }

    #[inline(always)]
    fn locate<S: Simd>(
        &self,
        simd: S,
        places: &Block<T>,
        rings: &Rings<T>,
        [cos, sin]: [T; 2],
        work: &mut Workspace<T>,
    ) {
        let (mesh, real, domain) = (&self.mesh, T::from_f64, &self.mesh.domain);
        let (one, zero, per_turn) = (constant::<S, T>(simd, 1.0), constant::<S, T>(simd, 0.0), real(1.0 / TAU));
        let (inner, spacing, steepness, cells) =
            (real(mesh.inner), real(mesh.spacing), real(mesh.spacing.recip()), real(mesh.cells as f64));
        let (slabs, own, wedge) = (
            real(domain.slabs as f64),
            [domain.own.start, domain.own.end - 1].map(|slab| real(slab as f64)),
            real(self.wedges.recip()),
        );
        let (taper, granule, outermost, count) =
            (real(mesh.taper), real(-mesh.granule), real(mesh.outermost as f64), real(domain.own.len() as f64));
        for lanes in Lanes::all::<T>(simd) {
            let (span, toroidal) = (lanes.get(&rings.span), lanes.get(&places[TOROIDAL]));
            // The terms in span × span and span × gyroradius are the curvature of the surface.
            let reach = span.mul_add(sin * sin * real(0.5), cos);
            let wanted = lanes.get(&rings.gyroradius).mul_add(reach, lanes.get(&places[RADIUS]) - inner) * steepness;
            let across = wanted.max(zero).min(cells);
            let ring = across.floor().min(cells - real(1.0));
            lanes.set(&mut work.outward, across - ring);
            lanes.set(&mut work.steepness, across.simd_eq(wanted).select(one * steepness, zero));
            let slab = (toroidal * slabs).floor().max(own[0]).min(own[1]);
            lanes.set(&mut work.along, toroidal * slabs - slab);
            lanes.set(&mut work.rows, ring.mul_add(count, slab - own[0]));
            lanes.set(&mut work.points[0], ring);
            let radius = ring.mul_add(spacing, inner);
            let ([below, _], [above, _]) = (
                polynomial(simd, &self.safety_factor, radius),
                polynomial(simd, &self.safety_factor, radius + spacing),
            );
            let inverse = one / (below * above);
            lanes.set(&mut work.transform[0], above * inverse);
            lanes.set(&mut work.transform[1], below * inverse);
        }
        for lanes in Lanes::all::<T>(simd) {
            let (span, toroidal, ring) =
                (lanes.get(&rings.span), lanes.get(&places[TOROIDAL]), lanes.get(&work.points[0]));
            let centre = lanes.get(&rings.tilt).mul_add(cos * per_turn, lanes.get(&places[POLOIDAL]));
            let side = span * (sin * per_turn) * (one - span * cos);
            for (upper, ring) in [ring, ring + one].into_iter().enumerate() {
                let points = (-ring + cells)
                    .mul_add(taper, real(0.5))
                    .floor()
                    .mul_add(granule, outermost)
                    .max(real(Mesh::FEWEST_POINTS));
                lanes.set(&mut work.points[upper], points);
                let label = (toroidal * -wedge).mul_add(lanes.get(&work.transform[upper]), centre);
                for (which, label) in [label + side, label - side].into_iter().enumerate() {
                    let place = (label - label.floor()) * points;
                    lanes.set(&mut work.columns[2 * upper + which], place.floor());
                    lanes.set(&mut work.around[2 * upper + which], place - place.floor());
                }
            }
        }
        let (pitch, ring_pitch, last) = (mesh.pitch() as u32, mesh.ring_pitch() as u32, (mesh.nodes() - 2) as u32);
        for lane in 0..BLOCK {
            let row = work.rows[lane].to_index().wrapping_mul(pitch);
            for cell in 0..4 {
                work.cells[cell][lane] = row
                    .wrapping_add(cell as u32 / 2 * ring_pitch)
                    .wrapping_add(work.columns[cell][lane].to_index())
                    .min(last);
            }
        }
    }

    /// The gradient of the gyro-averaged potential, with the ring's change of size and shape.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &self,
        simd: S,
        places: &Block<T>,
        rings: &Rings<T>,
        potential: &[Node<T>],
        work: &mut Workspace<T>,
        gradient: &mut Gradient<T>,
    ) {
        let (zero, len) = (constant::<S, T>(simd, 0.0), Vector::<S, T>::LEN);
        let share = constant::<S, T>(simd, 0.5 / self.pairs.len() as f64);
        let (per_turn, per_slab) =
            (T::from_f64(1.0 / TAU), T::from_f64(self.mesh.domain.slabs as f64 * self.wedges / TAU));
        assert!(potential.len() == self.mesh.nodes() && potential.len() >= 2);
        *gradient = [[T::default(); BLOCK]; 3];
        for &[cos, sin] in &self.pairs {
            self.locate(simd, places, rings, [cos, sin], work);
            for (corners, &cell) in work.corners.as_flattened_mut().iter_mut().zip(work.cells.as_flattened()) {
                // SAFETY: `locate` keeps each cell and the next within the mesh, which has been checked to hold two.
                corners.copy_from_slice(
                    unsafe { potential.get_unchecked(cell as usize..cell as usize + 2) }.as_flattened(),
                );
            }
            for lanes in Lanes::all::<T>(simd) {
                let (along, outward) = (lanes.get(&work.along), lanes.get(&work.outward) * share);
                let (mut values, mut by_chi, mut by_phi) = ([zero; 2], [zero; 2], zero);
                for (upper, weight) in [share - outward, outward].into_iter().enumerate() {
                    let (scale, transform) =
                        (weight * lanes.get(&work.points[upper]) * per_turn, lanes.get(&work.transform[upper]));
                    for (side, by_chi) in by_chi.iter_mut().enumerate() {
                        let corners = &work.corners[2 * upper + side].as_flattened()[4 * lanes.first..][..4 * len];
                        let part =
                            numerics::inlined!(|n: usize| Vector::<S, T>::from_slice(simd, &corners[n * len..][..len]));
                        let (first, second) = (part(0).deinterleave(part(1)), part(2).deinterleave(part(3)));
                        let (before, after) = (first.0.deinterleave(second.0), first.1.deinterleave(second.1));
                        let (rise, next_rise, around) =
                            (after.0 - before.0, after.1 - before.1, lanes.get(&work.around[2 * upper + side]));
                        let here = rise.mul_add(along, before.0);
                        let step = next_rise.mul_add(along, before.1) - here;
                        values[upper] += step.mul_add(around, here);
                        *by_chi += step * scale;
                        by_phi +=
                            (next_rise - rise).mul_add(around, rise) * (weight * per_slab) - step * scale * transform;
                    }
                }
                let by_r = (values[1] - values[0]) * lanes.get(&work.steepness) * share;
                let (sum, difference) = (by_chi[0] + by_chi[1], (by_chi[0] - by_chi[1]) * sin);
                let ring = by_r.mul_add(lanes.get(&rings.gyroradius_by_angle), sum * lanes.get(&rings.tilt_by_angle))
                    * cos
                    + difference * lanes.get(&rings.span_by_angle);
                let by_r = difference.mul_add(lanes.get(&rings.span_by_radius), by_r);
                for (row, value) in gradient.iter_mut().zip([by_r, sum + ring, by_phi]) {
                    lanes.set(row, lanes.get(row) + value);
                }
            }
        }
    }

    /// Spreads each weight around its ring.
    #[inline(always)]
    pub fn deposit<S: Simd>(
        &self,
        simd: S,
        places: &Block<T>,
        rings: &Rings<T>,
        weights: &Row<T>,
        work: &mut Workspace<T>,
        sink: &mut Sink<T>,
    ) {
        let (share, len) = (T::from_f64(0.5 / self.pairs.len() as f64), Vector::<S, T>::LEN);
        for &pair in &self.pairs {
            self.locate(simd, places, rings, pair, work);
            for lanes in Lanes::all::<T>(simd) {
                let weight = lanes.get(weights) * share;
                let outer = weight * lanes.get(&work.outward);
                for (upper, weight) in [weight - outer, outer].into_iter().enumerate() {
                    let after = weight * lanes.get(&work.along);
                    let before = weight - after;
                    for cell in 2 * upper..2 * upper + 2 {
                        let around = lanes.get(&work.around[cell]);
                        let (next_before, next_after) = (before * around, after * around);
                        let (before, after) = (
                            (before - next_before).interleave(next_before),
                            (after - next_after).interleave(next_after),
                        );
                        let (first, second) = (before.0.interleave(after.0), before.1.interleave(after.1));
                        let corners = &mut work.corners[cell].as_flattened_mut()[4 * lanes.first..][..4 * len];
                        for (n, part) in [first.0, first.1, second.0, second.1].into_iter().enumerate() {
                            part.store_slice(&mut corners[n * len..][..len]);
                        }
                    }
                }
            }
            let corners = work.corners.as_flattened();
            sink.add::<2, 4, 1>(
                work.cells.as_flattened(),
                0,
                numerics::inlined!(|index: usize, _: usize| corners[index]),
            );
        }
    }

    fn bins_in_ring(&self) -> usize {
        self.mesh.ring_pitch().div_ceil(BIN_NODES).min(self.mesh.outermost.div_ceil(8))
    }

    pub fn bins(&self) -> usize {
        self.mesh.cells * self.bins_in_ring()
    }

    /// Each marker's bin, by ring and α. Streaming changes neither.
    #[inline(always)]
    pub fn keys<S: Simd>(&self, simd: S, markers: &Block<T>) -> Row<u32> {
        let (mut places, real, bins) = ([[T::default(); BLOCK]; 2], T::from_f64, self.bins_in_ring());
        for lanes in Lanes::all::<T>(simd) {
            let radius = lanes.get(&markers[RADIUS]);
            let ring = ((radius - real(self.mesh.inner)) * real(self.mesh.spacing.recip())).floor().max(real(0.0));
            let label = lanes.get(&markers[POLOIDAL])
                - lanes.get(&markers[TOROIDAL])
                    / (polynomial(simd, &self.safety_factor, radius)[0] * real(self.wedges));
            lanes.set(&mut places[0], ring);
            lanes.set(&mut places[1], ((label - label.floor()) * real(bins as f64)).floor());
        }
        let (last, bins) = (self.mesh.cells as u32 - 1, bins as u32);
        std::array::from_fn(|lane| {
            places[0][lane].to_index().min(last) * bins + places[1][lane].to_index().min(bins - 1)
        })
    }
}
