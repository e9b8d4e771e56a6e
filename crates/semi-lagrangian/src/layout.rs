//! A rank's part of the grid, and the transpose between GYSELA's two layouts.
//!
//! Ranks split μ. Those that share a μ split r, but for the drifts, when they split w and each has whole planes.

use crate::grid::Grid;
use device::Device;
use numerics::simd::Real;
use parallel::{Communicator, share};
use std::ops::Range;

/// The axes along which ranks split the grid.
pub const AXES: [&str; 2] = ["radial", "magnetic_moment"];

#[derive(Clone)]
pub struct Layout {
    pub all: Communicator,
    /// The ranks with the same μ, and those with the same rings.
    pub radial: Communicator,
    pub magnetic: Communicator,
    pub moments: Range<usize>,
    pub rings: Range<usize>,
    /// Its points in w, in the second layout.
    pub velocities: Range<usize>,
    /// A rank with a device has all rings.
    pub device: Option<Device>,
}

/// Cuts each run of `outer` values into pieces of `inner`, and lists the pieces by their place in the run.
pub fn by_column<T>(values: &mut [T], outer: usize, inner: usize) -> Vec<Vec<&mut [T]>> {
    let mut columns: Vec<Vec<&mut [T]>> = (0..outer / inner).map(|_| Vec::new()).collect();
    for run in values.chunks_mut(outer) {
        columns.iter_mut().zip(run.chunks_mut(inner)).for_each(|(column, piece)| column.push(piece));
    }
    columns
}

impl Layout {
    /// `parts` ranks share each μ, and are consecutive.
    pub fn new(grid: &Grid, all: &Communicator, parts: usize, device: Option<&Device>) -> Self {
        let (group, part) = (all.rank() / parts, all.rank() % parts);
        Self {
            all: all.clone(),
            radial: all.split(group),
            magnetic: all.split(part),
            moments: share(grid.moments.len(), all.ranks() / parts, group),
            rings: share(grid.rings, parts, part),
            velocities: share(grid.velocities, parts, part),
            device: device.cloned(),
        }
    }

    /// The rank that has each ring in the first layout.
    fn owners(&self, grid: &Grid) -> impl Iterator<Item = usize> {
        let (rings, ranks) = (grid.rings, self.radial.ranks());
        (0..ranks).flat_map(move |rank| share(rings, ranks, rank).map(move |_| rank))
    }

    /// Copies this rank's `blocks` to the `planes` of all, or back. Every piece is contiguous at both ends.
    pub fn transpose<T: Real>(&self, grid: &Grid, blocks: &mut [T], planes: &mut [T], back: bool) {
        let (own, ranks, sheet) = (self.radial.rank(), self.radial.ranks(), grid.sheet());
        let mut first: Vec<(usize, &mut [T])> = Vec::new();
        for mut block in blocks.chunks_mut(grid.block()) {
            first.extend((0..ranks).filter_map(|rank| {
                Some((rank, block.split_off_mut(..share(grid.velocities, ranks, rank).len() * sheet)?))
            }));
        }
        let second = self.owners(grid).zip(planes.chunks_mut(self.velocities.len() * sheet)).collect();
        let (mut from, mut to): (Vec<_>, Vec<_>) = if back { (second, first) } else { (first, second) };
        let kept = from.extract_if(.., |piece| piece.0 == own).zip(to.extract_if(.., |piece| piece.0 == own));
        kept.for_each(|(from, to)| to.1.copy_from_slice(from.1));
        self.radial.exchange(&from.iter().map(|(rank, piece)| (*rank, &**piece)).collect::<Vec<_>>(), &mut to);
    }

    /// Gives every rank with this μ each ring's values, from the rank that has them.
    pub fn share_rings<T: Real>(&self, grid: &Grid, rings: Vec<&mut [T]>) {
        let (own, mut others): (Vec<_>, Vec<_>) =
            self.owners(grid).zip(rings).partition(|ring| ring.0 == self.radial.rank());
        let ranks = (0..self.radial.ranks()).filter(|&rank| rank != self.radial.rank());
        let sends: Vec<(usize, &[T])> = ranks.flat_map(|rank| own.iter().map(move |ring| (rank, &*ring.1))).collect();
        self.radial.exchange(&sends, &mut others);
    }
}
