//! Moves markers to the ranks and tiles that own them. Every buffer grows as needed.

use super::{BLOCK, Block, Domain, MOMENT, MOVING, PARTS, RADIUS, TOROIDAL, Tile, WEIGHT};
use numerics::simd::Real;
use parallel::{Communicator, share};
use rayon::prelude::*;
use std::io;
use std::time::Instant;

pub struct Shifter<T> {
    /// One rank for each toroidal domain.
    ring: Communicator,
    domain: Domain,
    /// The domain of each slab.
    owners: Vec<usize>,
    /// By tile, and then by domain.
    departures: Vec<Vec<T>>,
    outgoing: Vec<Vec<T>>,
    incoming: Vec<Vec<T>>,
    /// The values of the markers that each tile took in at the last shift.
    pub arrivals: Vec<Vec<T>>,
}

impl<T: Real> Shifter<T> {
    pub fn new(ring: Communicator, domain: Domain, tiles: usize) -> Self {
        let ranks = ring.ranks();
        let owners = (0..ranks).flat_map(|rank| share(domain.slabs, ranks, rank).map(move |_| rank)).collect();
        let empty = |count: usize| vec![Vec::new(); count];
        Self {
            ring,
            domain,
            owners,
            departures: empty(tiles),
            outgoing: empty(ranks),
            incoming: empty(ranks),
            arrivals: empty(tiles),
        }
    }

    /// Sends away each tile's `leaving` markers, with the first `width` of their values, and fills their places
    /// with those that arrive. Returns the seconds spent on messages.
    pub fn shift(&mut self, tiles: &mut [Tile<T>], width: usize) -> io::Result<f64> {
        // Within a step, a marker is where its stage is.
        let now = if width > PARTS { PARTS } else { 0 };
        tiles.par_iter_mut().zip(&mut self.departures).for_each(|(tile, departures)| {
            departures.clear();
            for index in 0..tile.leaving.len() {
                departures.extend(tile.values(tile.leaving[index]).take(width).map(|value| *value));
            }
        });
        self.outgoing.iter_mut().chain(&mut self.arrivals).for_each(Vec::clear);
        for marker in self.departures.iter().flat_map(|departures| departures.chunks_exact(width)) {
            self.outgoing[self.owners[self.domain.slab(marker[now + TOROIDAL])]].extend_from_slice(marker);
        }
        let started = Instant::now();
        let sent: Vec<u64> = self.outgoing.iter().map(|values| values.len() as u64).collect();
        let mut coming = sent.clone();
        self.ring.all_to_all(sent.chunks(1).collect(), coming.chunks_mut(1).collect());
        self.incoming.iter_mut().zip(coming).for_each(|(values, len)| values.resize(len as usize, T::default()));
        self.ring.all_to_all(
            self.outgoing.iter().map(Vec::as_slice).collect(),
            self.incoming.iter_mut().map(Vec::as_mut_slice).collect(),
        );
        let waited = started.elapsed().as_secs_f64();
        for marker in self.incoming.iter().flat_map(|values| values.chunks_exact(width)) {
            let tile = tiles[1..].partition_point(|tile| tile.band[0] <= marker[now + RADIUS].to_f64());
            self.arrivals[tile].extend_from_slice(marker);
        }
        tiles.par_iter_mut().zip(&self.arrivals).try_for_each(|(tile, arrivals)| admit(tile, arrivals, width))?;
        Ok(waited)
    }
}

/// Markers that have just arrived with `width` values each, as blocks to deposit.
pub fn blocks_of<T: Real>(arrivals: &[T], width: usize) -> impl Iterator<Item = Block<T>> {
    let now = if width > PARTS { PARTS } else { 0 };
    arrivals.chunks(BLOCK * width).map(move |markers| {
        let mut block = [[T::default(); BLOCK]; PARTS];
        for (lane, marker) in markers.chunks_exact(width).cycle().take(BLOCK).enumerate() {
            (0..MOVING).for_each(|part| block[part][lane] = marker[now + part]);
            block[MOMENT][lane] = marker[MOMENT];
        }
        block[WEIGHT][markers.len() / width..].fill(T::default());
        block
    })
}

/// Places that are left over are filled from the end.
fn admit<T: Real>(tile: &mut Tile<T>, arrivals: &[T], width: usize) -> io::Result<()> {
    let (mut leaving, mut arrivals) = (std::mem::take(&mut tile.leaving), arrivals.chunks_exact(width));
    let filled = leaving.len().min(arrivals.len());
    leaving.iter().zip(arrivals.by_ref().take(filled)).for_each(|(&place, marker)| tile.put(place, marker));
    arrivals.try_for_each(|marker| tile.push(marker))?;
    for &place in leaving[filled..].iter().rev() {
        let mut last = [T::default(); PARTS + 2 * MOVING];
        tile.count -= 1;
        last[..width].iter_mut().zip(tile.values(tile.count)).for_each(|(copy, value)| *copy = *value);
        tile.put(place, &last[..width]);
    }
    leaving.clear();
    tile.leaving = leaving;
    tile.pad();
    Ok(())
}
