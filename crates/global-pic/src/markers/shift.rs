//! Moves markers to the ranks and tiles that own them. Every buffer grows as needed.

use super::{BLOCK, Block, Domain, MOMENT, MOVING, PARTS, RADIUS, TOROIDAL, Tile, WEIGHT};
use numerics::simd::Real;
use parallel::{Communicator, share};
use std::io;
use std::time::Instant;

pub struct Shifter<T> {
    /// One rank for each toroidal domain.
    ring: Communicator,
    domain: Domain,
    /// The domain of each slab.
    owners: Vec<usize>,
    /// The markers that leave, by tile. `outgoing` and `incoming` are by domain.
    departures: Vec<Vec<T>>,
    outgoing: Vec<Vec<T>>,
    pub incoming: Vec<Vec<T>>,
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
        let mut departures = std::mem::take(&mut self.departures);
        parallel::for_each(tiles.iter_mut().zip(&mut departures), |(tile, departures)| {
            copy_leaving(tile, width, departures)
        });
        let waited = self.exchange(&departures, width);
        self.departures = departures;
        receive(tiles, &self.incoming, width, &mut self.arrivals).map(|()| waited)
    }

    /// Sends markers to their domains, and leaves those that come in `incoming`. Returns the seconds spent on messages.
    pub fn exchange(&mut self, departures: &[Vec<T>], width: usize) -> f64 {
        self.outgoing.iter_mut().for_each(Vec::clear);
        for marker in departures.iter().flat_map(|departures| departures.chunks_exact(width)) {
            self.outgoing[self.owners[self.domain.slab(marker[now(width) + TOROIDAL])]].extend_from_slice(marker);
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
        started.elapsed().as_secs_f64()
    }
}

/// Where a marker's present place starts among `width` values: within a step, it is its stage.
fn now(width: usize) -> usize {
    if width > PARTS { PARTS } else { 0 }
}

fn copy_leaving<T: Real>(tile: &mut Tile<T>, width: usize, departures: &mut Vec<T>) {
    departures.clear();
    for index in 0..tile.leaving.len() {
        departures.extend(tile.values(tile.leaving[index]).take(width).map(|value| *value));
    }
}

/// Takes a tile's `leaving` markers out of it, between steps.
pub fn withdraw<T: Real>(tile: &mut Tile<T>) -> io::Result<Vec<T>> {
    let mut rows = Vec::new();
    copy_leaving(tile, PARTS, &mut rows);
    admit(tile, &[], PARTS).map(|()| rows)
}

/// Gives each tile, in the places of its `leaving` markers, those that lie in its band. They are also left in `arrivals`.
pub fn receive<T: Real>(
    tiles: &mut [Tile<T>],
    incoming: &[Vec<T>],
    width: usize,
    arrivals: &mut [Vec<T>],
) -> io::Result<()> {
    arrivals.iter_mut().for_each(Vec::clear);
    for marker in incoming.iter().flat_map(|values| values.chunks_exact(width)) {
        let tile = tiles[1..].partition_point(|tile| tile.band[0] <= marker[now(width) + RADIUS].to_f64());
        arrivals[tile].extend_from_slice(marker);
    }
    parallel::map(tiles.iter_mut().zip(&*arrivals), |(tile, arrivals)| admit(tile, arrivals, width))
        .into_iter()
        .collect()
}

/// Markers that have just arrived with `width` values each, as blocks to deposit.
pub fn blocks_of<T: Real>(arrivals: &[T], width: usize) -> impl Iterator<Item = Block<T>> {
    arrivals.chunks(BLOCK * width).map(move |markers| {
        let mut block = [[T::default(); BLOCK]; PARTS];
        for (lane, marker) in markers.chunks_exact(width).cycle().take(BLOCK).enumerate() {
            (0..MOVING).for_each(|part| block[part][lane] = marker[now(width) + part]);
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
