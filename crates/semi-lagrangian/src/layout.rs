//! A rank's part of the grid, and the transposes between GYSELA's layouts (Grandgirard et al., Comput. Phys. Commun. 207, 35 (2016)).
//!
//! Ranks split μ. Those that share a μ split r, in the distribution and in the fields. Work that couples the rings needs whole
//! poloidal planes, so for that they split φ, and in the distribution w too.

use crate::grid::Grid;
use bytemuck::Pod;
use device::Device;
use parallel::{Communicator, share};
use std::borrow::Cow;
use std::ops::Range;

/// The axes along which ranks split the grid.
pub const AXES: [&str; 2] = ["radial", "magnetic_moment"];

/// What each of the ranks that share a μ has of an array.
#[derive(Clone, Copy)]
pub enum Part {
    /// Its rings, and these many more on each side.
    Rings(usize),
    /// All the rings of its planes. It has none if the ranks outnumber those.
    Planes,
    /// All the rings of the planes and the w that it drifts.
    Drifted,
}

pub const OWN: Part = Part::Rings(0);

/// A box of an array `[r][w][φ][row]`, whose rings may be padded. A field has one w.
#[derive(Clone)]
pub struct Patch {
    pub rings: Range<usize>,
    pub velocities: Range<usize>,
    pub planes: Range<usize>,
}

impl Patch {
    /// The runs of this box's `len` values that are also in the `other`, and are contiguous in both.
    fn shared(&self, other: &Self, len: usize, row: usize) -> Vec<Range<usize>> {
        let both = |a: &Range<usize>, b: &Range<usize>| a.start.max(b.start)..a.end.min(b.end);
        let (velocities, planes) = (both(&self.velocities, &other.velocities), both(&self.planes, &other.planes));
        if velocities.is_empty() || planes.is_empty() {
            return Vec::new();
        }
        let joined = if self.planes == other.planes { velocities.len() } else { 1 };
        let run = |ring: usize, velocity: usize| {
            let rows = (velocity - self.velocities.start) * self.planes.len() + planes.start - self.planes.start;
            let start = (ring - self.rings.start) * (len / self.rings.len()) + rows * row;
            start..start + joined * planes.len() * row
        };
        let of_ring = |ring: usize| velocities.clone().step_by(joined).map(move |velocity| run(ring, velocity));
        both(&self.rings, &other.rings).flat_map(of_ring).collect()
    }
}

/// Into how many parts the drifts split φ and w. The busiest rank then has the least work, and after that the fewest planes.
pub fn drifting_parts(grid: &Grid, parts: usize) -> [usize; 2] {
    let choices = (1..=parts.min(grid.planes)).rev().filter(|&own| parts.is_multiple_of(own));
    let toroidal = choices.min_by_key(|&own| grid.planes.div_ceil(own) * grid.velocities.div_ceil(parts / own));
    toroidal.map_or([1, parts], |own| [own, parts / own])
}

#[derive(Clone)]
pub struct Layout {
    pub all: Communicator,
    /// The ranks with the same μ, and those with the same rings.
    pub radial: Communicator,
    pub magnetic: Communicator,
    pub moments: Range<usize>,
    pub rings: Range<usize>,
    /// A rank with a device has all rings.
    pub device: Option<Device>,
    /// The grid's rings, w and planes, and its [`drifting_parts`].
    sizes: [usize; 3],
    drifting: [usize; 2],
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
            device: device.cloned(),
            sizes: [grid.rings, grid.velocities, grid.planes],
            drifting: drifting_parts(grid, parts),
        }
    }

    /// One rank that has the whole grid.
    pub fn alone(grid: &Grid) -> Self {
        Self::new(grid, &Communicator::single(), 1, None)
    }

    pub fn splits_rings(&self) -> bool {
        self.radial.ranks() > 1
    }

    fn patch_of(&self, rank: usize, part: Part) -> Patch {
        let ([rings, velocities, planes], [toroidal, parallel]) = (self.sizes, self.drifting);
        let (whole, ranks) =
            (Patch { rings: 0..rings, velocities: 0..velocities, planes: 0..planes }, self.radial.ranks());
        match part {
            Part::Rings(more) => {
                let own = share(rings, ranks, rank);
                Patch { rings: own.start.saturating_sub(more)..rings.min(own.end + more), ..whole }
            }
            Part::Planes => Patch { planes: share(planes, ranks, rank), ..whole },
            Part::Drifted => Patch {
                velocities: share(velocities, parallel, rank % parallel),
                planes: share(planes, toroidal, rank / parallel),
                ..whole
            },
        }
    }

    /// This rank's part of the distribution.
    pub fn patch(&self, part: Part) -> Patch {
        self.patch_of(self.radial.rank(), part)
    }

    /// Copies between two parts, of which the first do not overlap. `patch` gives any rank's box.
    fn copy<T: Pod>(
        &self,
        patch: impl Fn(usize, Part) -> Patch,
        (from, had): (&[T], Part),
        (to, wanted): (&mut [T], Part),
        row: usize,
    ) {
        let (own, len) = (self.radial.rank(), to.len());
        let (mut sends, mut places) = (Vec::new(), Vec::new());
        for rank in 0..self.radial.ranks() {
            let sent = patch(own, had).shared(&patch(rank, wanted), from.len(), row);
            let received = patch(own, wanted).shared(&patch(rank, had), len, row);
            if rank == own {
                sent.into_iter().zip(received).for_each(|(sent, received)| to[received].copy_from_slice(&from[sent]));
            } else {
                sends.extend(sent.into_iter().map(|run| (rank, &from[run])));
                places.extend(received.into_iter().map(|run| (rank, run)));
            }
        }
        places.sort_by_key(|place| place.1.start);
        let mut rest = to;
        let cut = |(rank, run): (usize, Range<usize>)| {
            rest.split_off_mut(..run.start + rest.len() - len)?;
            Some((rank, rest.split_off_mut(..run.len())?))
        };
        self.radial.exchange(&sends, &mut Vec::from_iter(places.into_iter().filter_map(cut)));
    }

    /// Copies one μ of the distribution from one part to another.
    pub fn transpose<T: Pod>(&self, from: (&[T], Part), to: (&mut [T], Part), row: usize) {
        self.copy(|rank, part| self.patch_of(rank, part), from, to, row);
    }

    /// The same for a field.
    pub fn transpose_field<T: Pod>(&self, from: (&[T], Part), to: (&mut [T], Part), row: usize) {
        self.copy(|rank, part| Patch { velocities: 0..1, ..self.patch_of(rank, part) }, from, to, row);
    }

    /// Another part of a field, from each rank's own rings.
    pub fn fetch<'a, T: Pod>(&self, own: &'a [T], part: Part) -> (Cow<'a, [T]>, Patch) {
        let (patch, row) = (self.patch(part), own.len() / (self.rings.len() * self.sizes[2]));
        if !self.splits_rings() {
            return (own.into(), patch);
        }
        let mut values = vec![T::zeroed(); patch.rings.len() * patch.planes.len() * row];
        self.transpose_field((own, OWN), (&mut values, part), row);
        (values.into(), patch)
    }

    /// Lets `work` change all the rings of this rank's planes of a field.
    pub fn across_rings<T: Pod>(&self, own: &mut [T], work: impl FnOnce(&mut [T], Range<usize>)) {
        if !self.splits_rings() {
            return work(own, 0..self.sizes[2]);
        }
        let ((values, patch), row) = (self.fetch(own, Part::Planes), own.len() / (self.rings.len() * self.sizes[2]));
        let mut values = values.into_owned();
        if !patch.planes.is_empty() {
            work(&mut values, patch.planes);
        }
        self.transpose_field((&values, Part::Planes), (own, OWN), row);
    }

    /// The values of all the rings, from those of each rank's own. They are made of `f64`.
    pub fn of_all_rings<T: Pod>(&self, own: &[T]) -> Vec<T> {
        let each = own.len() / self.rings.len();
        let mut all = vec![T::zeroed(); each * self.sizes[0]];
        all[each * self.rings.start..][..own.len()].copy_from_slice(own);
        self.radial.sum(bytemuck::cast_slice_mut(&mut all));
        all
    }

    /// Gives every rank with this μ each ring's values, from the rank that has them.
    pub fn share_rings<T: Pod>(&self, rings: Vec<&mut [T]>) {
        let owners = (0..self.radial.ranks()).flat_map(|rank| self.patch_of(rank, OWN).rings.map(move |_| rank));
        let (own, mut others): (Vec<_>, Vec<_>) = owners.zip(rings).partition(|ring| ring.0 == self.radial.rank());
        let ranks = (0..self.radial.ranks()).filter(|&rank| rank != self.radial.rank());
        let sends: Vec<(usize, &[T])> = ranks.flat_map(|rank| own.iter().map(move |ring| (rank, &*ring.1))).collect();
        self.radial.exchange(&sends, &mut others);
    }
}
