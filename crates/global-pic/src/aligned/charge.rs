//! Where threads add their markers' charge, and how the parts are summed.
#![allow(unsafe_code)]

use super::{GHOSTS, Mesh, Node};
use crate::model::Deposition;
use numerics::Complex;
use numerics::buffer::Buffer;
use numerics::simd::Real;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The bits of `f64` values.
type Shared = Arc<[Node<AtomicU64>]>;

/// What one tile adds to.
pub struct Sink<T> {
    /// Those that it has a copy of.
    rings: Range<usize>,
    first: u32,
    nodes: Buffer<Node<T>>,
    /// Charge beyond its rings: from the few markers whose gyro-ring or drift takes them past the ghosts.
    spills: Vec<(u32, [T; 4])>,
    shared: Option<Shared>,
}

impl<T: Real> Sink<T> {
    /// Adds to each cell's two nodes.
    #[inline(always)]
    pub fn add(&mut self, cells: &[u32], corners: &[[T; 4]]) {
        if let Some(shared) = &self.shared {
            return add_atomically(shared, cells, corners);
        }
        let (nodes, first) = (&mut *self.nodes, self.first);
        let furthest = cells.iter().fold(0, |furthest, cell| cell.wrapping_sub(first).max(furthest));
        if furthest as usize + 2 > nodes.len() {
            return self.add_or_spill(cells, corners);
        }
        for (cells, corners) in cells.as_chunks::<4>().0.iter().zip(corners.as_chunks::<4>().0) {
            for (cell, corners) in cells.iter().zip(corners) {
                let place = (cell - first) as usize;
                // SAFETY: even the furthest cell has both its nodes here.
                add(unsafe { nodes.get_unchecked_mut(place..place + 2) }, corners);
            }
        }
    }

    #[inline(never)]
    fn add_or_spill(&mut self, cells: &[u32], corners: &[[T; 4]]) {
        let nodes = &mut *self.nodes;
        for (&cell, corners) in cells.iter().zip(corners) {
            let place = cell.wrapping_sub(self.first) as usize;
            match nodes.get_mut(place..place + 2) {
                Some(nodes) => add(nodes, corners),
                None => self.spills.push((cell, *corners)),
            }
        }
    }

    /// Its owner calls this before depositing, and [`Self::close`] after.
    pub fn clear(&mut self, mesh: &Mesh) {
        self.spills.clear();
        for (ring, nodes) in self.rings.clone().zip(self.nodes.chunks_mut(mesh.ring_pitch())) {
            nodes.chunks_mut(mesh.pitch()).for_each(|row| row[..mesh.points(ring) + GHOSTS].fill([T::default(); 2]));
        }
    }

    pub fn close(&mut self) {
        self.spills.sort_by_key(|spill| spill.0);
    }
}

#[inline(always)]
fn add<T: Real>(nodes: &mut [Node<T>], corners: &[T; 4]) {
    let values = nodes.as_flattened_mut();
    let sums: [T; 4] = std::array::from_fn(|n| values[n] + corners[n]);
    values.copy_from_slice(&sums);
}

fn add_atomically<T: Real>(shared: &[Node<AtomicU64>], cells: &[u32], corners: &[[T; 4]]) {
    for (&cell, corners) in cells.iter().zip(corners) {
        let nodes = shared.get(cell as usize..cell as usize + 2).unwrap_or_default();
        for (node, value) in nodes.as_flattened().iter().zip(corners) {
            node.update(Relaxed, Relaxed, |bits| (f64::from_bits(bits) + value.to_f64()).to_bits());
        }
    }
}

pub struct Charge<T> {
    pub sinks: Vec<Sink<T>>,
}

impl<T: Real> Charge<T> {
    /// `reaches` are the radii that each tile's charge nearly always stays within.
    pub fn new(mesh: &Mesh, method: Deposition, reaches: impl Iterator<Item = [f64; 2]>) -> io::Result<Self> {
        let shared =
            (method == Deposition::Atomics).then(|| (0..mesh.nodes()).map(|_| Node::default()).collect::<Shared>());
        let sink = |reach: [f64; 2]| {
            let [first, last] = reach.map(|radius| ((radius - mesh.inner) / mesh.spacing) as usize);
            let rings = match method {
                Deposition::Atomics => 0..0,
                Deposition::Replicas => 0..mesh.cells + 1,
                Deposition::Tiles | Deposition::Auto => first..(last + 1).min(mesh.cells) + 1,
            };
            let (first, nodes) =
                ((rings.start * mesh.ring_pitch()) as u32, Buffer::zeroed(rings.len() * mesh.ring_pitch())?);
            Ok(Sink { rings, first, nodes, spills: Vec::new(), shared: shared.clone() })
        };
        Ok(Self { sinks: reaches.map(sink).collect::<io::Result<_>>()? })
    }

    /// Sums one ring of one slab over all tiles, with the two planes as real and imaginary parts. It may be
    /// taken only once. `row` has room for the ghosts, which are folded in.
    pub fn take(&self, mesh: &Mesh, ring: usize, slab: usize, row: &mut [Complex]) {
        let (start, points) = (ring * mesh.ring_pitch() + slab * mesh.pitch(), mesh.points(ring));
        let row = &mut row[..points + GHOSTS];
        row.fill(Complex::ZERO);
        let add = |sums: &mut [Complex], nodes: &[Node<T>]| {
            sums.iter_mut().zip(nodes).for_each(|(sum, node)| *sum += Complex::new(node[0].to_f64(), node[1].to_f64()));
        };
        for sink in &self.sinks {
            if sink.rings.contains(&ring) {
                add(row, &sink.nodes[start - sink.first as usize..]);
            }
            let spills = &sink.spills[sink.spills.partition_point(|spill| (spill.0 as usize) < start)..];
            for (cell, corners) in spills.iter().take_while(|spill| (spill.0 as usize) <= start + points) {
                add(&mut row[*cell as usize - start..], corners.as_chunks().0);
            }
        }
        for (sum, node) in row.iter_mut().zip(self.sinks[0].shared.iter().flat_map(|shared| &shared[start..])) {
            *sum += Complex::new(f64::from_bits(node[0].swap(0, Relaxed)), f64::from_bits(node[1].swap(0, Relaxed)));
        }
        (0..GHOSTS).for_each(|ghost| row[ghost] += row[points + ghost]);
    }
}
