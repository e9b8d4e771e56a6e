//! Where threads add their markers' charge or current, and how the parts are summed.
#![allow(unsafe_code)]

use crate::model::Deposition;
use numerics::buffer::Buffer;
use numerics::simd::Real;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A rank's part of a mesh, as `[ring][slab][point]` nodes.
#[derive(Clone, Debug)]
pub struct Layout {
    pub inner: f64,
    pub spacing: f64,
    /// Those of each ring, which are followed by copies of its first `ghosts`.
    pub points: Vec<usize>,
    pub ghosts: usize,
    /// The rings beyond its own that a cell touches.
    pub reach: usize,
    pub slabs: usize,
    /// Nodes from one slab to the next.
    pub pitch: usize,
    /// The values in a node.
    pub width: usize,
}

impl Layout {
    pub fn ring_pitch(&self) -> usize {
        self.pitch * self.slabs
    }

    pub fn nodes(&self) -> usize {
        self.ring_pitch() * self.points.len()
    }
}

/// What one tile adds to.
pub struct Sink<T> {
    /// The rings that it has a copy of.
    rings: Range<usize>,
    first: u32,
    values: Buffer<T>,
    /// Charge beyond its rings, by the place of its first value: from the few markers whose gyro-ring or drift takes
    /// them past the ghosts.
    spills: Vec<(usize, [T; 4])>,
    /// The bits of `f64` values.
    shared: Option<Arc<[AtomicU64]>>,
}

impl<T: Real> Sink<T> {
    /// One for each of `reaches`, the radii that a tile's charge nearly always stays within.
    pub fn all(layout: &Layout, method: Deposition, reaches: impl Iterator<Item = [f64; 2]>) -> io::Result<Vec<Self>> {
        let shared = (method == Deposition::Atomics)
            .then(|| (0..layout.nodes() * layout.width).map(|_| AtomicU64::default()).collect::<Arc<[_]>>());
        let sink = |reach: [f64; 2]| {
            let [first, last] = reach.map(|radius| ((radius - layout.inner) / layout.spacing) as usize);
            let rings = match method {
                Deposition::Atomics => 0..0,
                Deposition::Replicas => 0..layout.points.len(),
                _ => first..(last + layout.reach + 1).min(layout.points.len()),
            };
            let first = (rings.start * layout.ring_pitch()) as u32;
            let values = Buffer::zeroed(rings.len() * layout.ring_pitch() * layout.width)?;
            Ok(Self { rings, first, values, spills: Vec::new(), shared: shared.clone() })
        };
        reaches.map(sink).collect()
    }

    /// Adds `ROWS` patches of `LEN` values, `pitch` nodes apart, from each of these nodes. They are `WIDTH` values wide
    /// and come in fours.
    #[inline(always)]
    pub fn add<const WIDTH: usize, const LEN: usize, const ROWS: usize>(
        &mut self,
        nodes: &[u32],
        pitch: usize,
        patch: impl Fn(usize, usize) -> [T; LEN],
    ) {
        let (values, first) = (&mut *self.values, self.first);
        let furthest = nodes.iter().fold(0, |furthest, node| node.wrapping_sub(first).max(furthest));
        let last_row = pitch.saturating_mul(ROWS - 1).saturating_add(furthest as usize);
        if last_row.saturating_mul(WIDTH).saturating_add(LEN) > values.len() {
            for (index, &node) in nodes.iter().enumerate() {
                (0..ROWS).for_each(|row| {
                    self.add_anywhere((node as usize + row * pitch) * WIDTH, WIDTH, &patch(index, row))
                });
            }
            return;
        }
        for (four, nodes) in nodes.as_chunks::<4>().0.iter().enumerate() {
            for (index, node) in nodes.iter().enumerate() {
                for row in 0..ROWS {
                    let (place, patch) =
                        (((node - first) as usize + row * pitch) * WIDTH, patch(4 * four + index, row));
                    // SAFETY: even the furthest node has all its patches here.
                    let values = unsafe { values.get_unchecked_mut(place..place + LEN) };
                    let sums: [T; LEN] = std::array::from_fn(|n| values[n] + patch[n]);
                    values.copy_from_slice(&sums);
                }
            }
        }
    }

    #[inline(never)]
    fn add_anywhere(&mut self, place: usize, width: usize, patch: &[T]) {
        if let Some(shared) = &self.shared {
            for (sum, value) in shared.get(place..place + patch.len()).unwrap_or_default().iter().zip(patch) {
                sum.update(Relaxed, Relaxed, |bits| (f64::from_bits(bits) + value.to_f64()).to_bits());
            }
            return;
        }
        match place.checked_sub(self.first as usize * width).and_then(|own| self.values.get_mut(own..own + patch.len()))
        {
            Some(sums) => sums.iter_mut().zip(patch).for_each(|(sum, value)| *sum += *value),
            None => self.spills.extend((place..).step_by(4).zip(patch.as_chunks().0.iter().copied())),
        }
    }

    /// Its owner calls this before depositing, and [`Self::close`] after.
    pub fn clear(&mut self, layout: &Layout) {
        self.spills.clear();
        for (ring, values) in self.rings.clone().zip(self.values.chunks_mut(layout.ring_pitch() * layout.width)) {
            let used = (layout.points[ring] + layout.ghosts) * layout.width;
            values.chunks_mut(layout.pitch * layout.width).for_each(|row| row[..used].fill(T::default()));
        }
    }

    pub fn close(&mut self) {
        self.spills.sort_by_key(|spill| spill.0);
    }
}

/// One moment of the markers, in the sinks of all tiles.
pub struct Charge<'a, T> {
    pub layout: &'a Layout,
    pub sinks: Vec<&'a Sink<T>>,
}

impl<T: Real> Charge<'_, T> {
    /// Sums one ring of one slab, which may be taken only once. `row` has room for the ghosts, which are folded in.
    pub fn take(&self, ring: usize, slab: usize, row: &mut [f64]) {
        let Layout { pitch, width, ghosts, .. } = *self.layout;
        let (start, length) =
            ((ring * self.layout.ring_pitch() + slab * pitch) * width, self.layout.points[ring] * width);
        let row = &mut row[..length + ghosts * width];
        row.fill(0.0);
        let add = |sums: &mut [f64], values: &[T]| {
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value.to_f64())
        };
        for sink in &self.sinks {
            if sink.rings.contains(&ring) {
                add(row, &sink.values[start - sink.first as usize * width..]);
            }
            let (spills, end) =
                (&sink.spills[sink.spills.partition_point(|spill| spill.0 < start)..], start + row.len());
            spills
                .iter()
                .take_while(|spill| spill.0 < end)
                .for_each(|(place, values)| add(&mut row[place - start..], values));
        }
        for (sum, bits) in row.iter_mut().zip(self.sinks[0].shared.iter().flat_map(|shared| &shared[start..])) {
            *sum += f64::from_bits(bits.swap(0, Relaxed));
        }
        (0..ghosts * width).for_each(|ghost| row[ghost] += row[length + ghost]);
    }
}
