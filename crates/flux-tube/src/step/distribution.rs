//! One copy of a rank's distribution, and the exchange of its halos.
//!
//! Each slab is a guard row of zeros, the ghost planes below, its own planes, the ghost planes above
//! and another guard row. A slab is thus all that its stencils read, and one can be received while
//! another is computed.

use crate::domain::Domain;
use crate::operator::{Moments, Profiles};
use crate::setup::REACH;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use num_complex::Complex;
use numerics::buffer::Buffer;
use numerics::simd::{Pair, Real, Vector};
use std::ops::Range;

/// The values that one row sends to one side along v∥, as `[re, im][point]`.
pub const EDGE_VALUES: usize = 2 * REACH;

/// Lengths, in values.
#[derive(Clone)]
pub struct Shape {
    pub row: usize,
    pub plane: usize,
    pub slab: usize,
    /// A slab's own planes.
    pub own: Range<usize>,
}

impl Shape {
    pub fn new(domain: &Domain, stride: usize) -> Self {
        let (row, plane) = (2 * stride, 2 * stride * domain.modes.len());
        let start = row + domain.ghosts() * plane;
        Self { row, plane, slab: (domain.slab_rows() + 2) * row, own: start..start + domain.z.len() * plane }
    }

    /// The own planes of some slabs.
    pub fn planes_mut<'a, T>(&self, slabs: &'a mut [T]) -> Vec<&'a mut [T]> {
        slabs.chunks_exact_mut(self.slab).flat_map(|slab| slab[self.own.clone()].chunks_exact_mut(self.plane)).collect()
    }

    /// Own plane `index` of some slabs.
    pub fn plane<'a, T>(&self, slabs: &'a [T], index: usize) -> &'a [T] {
        let planes = self.own.len() / self.plane;
        &slabs[index / planes * self.slab + self.own.start + index % planes * self.plane..][..self.plane]
    }

    /// Fills the ghost planes of some slabs from the ranks below and above along z.
    pub fn exchange_planes<T: Real>(&self, domain: &Domain, slabs: &mut [T]) {
        if domain.ghosts() == 0 {
            return;
        }
        let ([below, above], len) = (domain.z_neighbours(), REACH * self.plane);
        let (mut sends, mut receives) = (Vec::new(), Vec::new());
        for slab in slabs.chunks_exact_mut(self.slab) {
            let (lower, rest) = slab[self.row..].split_at_mut(len);
            let (own, upper) = rest.split_at_mut(self.own.len());
            // In this order they match even if one rank is both neighbours.
            sends.extend([(below, &own[..len]), (above, &own[own.len() - len..])]);
            receives.extend([(above, &mut upper[..len]), (below, lower)]);
        }
        domain.along_z.exchange(&sends, &mut receives);
    }

    /// Swaps the first and last points along v∥ of some slabs with the ranks beside. `edges` has four
    /// equal parts: those to go below and above, and those from below and above.
    pub fn exchange_edges<T: Real>(&self, domain: &Domain, slabs: &[T], edges: &mut [T]) {
        let group = &domain.along_velocity;
        let sides = [group.rank().checked_sub(1), Some(group.rank() + 1).filter(|&next| next < group.ranks())];
        let (part, (mut sends, mut receives)) = ((edges.len() / 4).max(1), (Vec::new(), Vec::new()));
        let (outgoing, incoming) = edges.split_at_mut(edges.len() / 2);
        let buffers = outgoing.chunks_exact_mut(part).zip(incoming.chunks_exact_mut(part));
        for ((rank, start), (outgoing, incoming)) in
            sides.into_iter().zip([0, domain.velocity.len() - REACH]).zip(buffers)
        {
            let Some(rank) = rank else { continue };
            let halves =
                slabs.chunks_exact(self.slab).flat_map(|slab| slab[self.own.clone()].chunks_exact(self.row / 2));
            for (edge, half) in outgoing.chunks_exact_mut(REACH).zip(halves) {
                edge.copy_from_slice(&half[start..][..REACH]);
            }
            sends.push((rank, &*outgoing));
            receives.push((rank, incoming));
        }
        group.exchange(&sends, &mut receives);
    }
}

type Update<'a, T> = dyn Fn(usize, &[T], &mut [T], &mut [Moments<T>]) + Sync + 'a;

/// Two copies of g: a pass reads `current` and writes `next`.
pub struct Distribution<T> {
    pub shape: Shape,
    pub current: Buffer<T>,
    pub next: Buffer<T>,
    /// Those of the values last written, for each row of the own planes.
    pub moments: Vec<Moments<T>>,
}

impl<T: Real> Distribution<T> {
    pub fn new(domain: &Domain, stride: usize) -> std::io::Result<Self> {
        let shape = Shape::new(domain, stride);
        Ok(Self {
            current: Buffer::zeroed(domain.slabs() * shape.slab)?,
            next: Buffer::zeroed(domain.slabs() * shape.slab)?,
            moments: vec![Moments::default(); domain.planes() * domain.modes.len()],
            shape,
        })
    }

    pub fn swap(&mut self) {
        std::mem::swap(&mut self.current, &mut self.next);
    }

    /// Has the threads call `write` with each plane's index, its current values, its next ones and
    /// their moments.
    pub fn update(&mut self, write: &Update<T>) {
        let (shape, current) = (&self.shape, &*self.current);
        let moments = self.moments.chunks_mut(shape.plane / shape.row);
        let mut planes: Vec<_> = shape.planes_mut(&mut self.next).into_iter().zip(moments).collect();
        parallel::for_items(&mut planes, VALUES_PER_TASK.div_ceil(shape.plane), &|index, (next, moments)| {
            write(index, shape.plane(current, index), next, moments)
        });
    }

    /// The own planes of `current` or `next`, as `[plane][mode][v∥]`.
    pub fn read(&self, slabs: &[T], points: usize) -> Vec<Complex<f64>> {
        let (shape, mut values) = (&self.shape, Vec::with_capacity(self.moments.len() * points));
        for row in slabs.chunks_exact(shape.slab).flat_map(|slab| slab[shape.own.clone()].chunks_exact(shape.row)) {
            let parts = row[..points].iter().zip(&row[shape.row / 2..]);
            values.extend(parts.map(|(re, im)| Complex::new(re.to_f64(), im.to_f64())));
        }
        values
    }
}

/// Values below which splitting a pass among threads costs more than it saves.
pub const VALUES_PER_TASK: usize = 16_384;

/// Sets a row to a × itself + b × `first` + c × `second`, and returns its moments.
#[simd]
pub fn blend<S: Simd, T: Real>(
    simd: S,
    profiles: &Profiles<T>,
    row: &mut [T],
    [a, b, c]: [T; 3],
    [first, second]: [&[T]; 2],
) -> Moments<T> {
    let (lanes, stride) = (Vector::<S, T>::LEN, profiles.root.len());
    let (mut density, mut current) = (Pair::<S, T>::zero(simd), Pair::<S, T>::zero(simd));
    for v in (0..stride).step_by(lanes) {
        macro_rules! load {
            ($values:expr, $at:expr) => {
                Vector::<S, T>::from_slice(simd, &$values[$at..][..lanes])
            };
        }
        macro_rules! mix {
            ($at:expr) => {{
                let value = load!(row, $at) * a + load!(first, $at) * b + load!(second, $at) * c;
                value.store_slice(&mut row[$at..][..lanes]);
                value
            }};
        }
        let (value, root) = (Pair::new(mix!(v), mix!(stride + v)), load!(profiles.root, v));
        (density, current) = (density.plus(root, value), current.plus(root * load!(profiles.speed, v), value));
    }
    [density.sum(), current.sum()]
}
