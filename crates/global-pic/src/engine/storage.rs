//! Where an engine's markers come from: the first loading, or a checkpoint.

use super::state::Engine;
use crate::markers::{self, PARTS, Tile};
use numerics::simd::Real;
use parallel::share;
use run::checkpoint::{Array, Checkpoint};
use serde::{Deserialize, Serialize};
use std::io;

/// The markers in each tile of each rank, species by species, and the number of toroidal domains.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct MarkerCounts {
    tiles: Vec<Vec<usize>>,
    domains: usize,
    /// Whether each species' last tile is a device.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    offloaded: bool,
}

impl MarkerCounts {
    pub fn total(&self) -> u64 {
        self.tiles.iter().flatten().sum::<usize>() as u64
    }

    /// The markers of each of these many species on the ranks before this one.
    fn before(&self, rank: usize, species: usize) -> Vec<usize> {
        let of =
            |own: usize| self.tiles[..rank].iter().flat_map(|tiles| &tiles[share(tiles.len(), species, own)]).sum();
        (0..species).map(of).collect()
    }
}

impl<T: Real> Engine<T> {
    /// Finds the field of the markers that have been put in its tiles.
    pub fn start(&mut self) -> io::Result<()> {
        self.settle()?;
        self.deposit(false);
        self.find_field(0.0);
        self.take_phases();
        Ok(())
    }

    pub fn load(&mut self) -> io::Result<()> {
        let Self { scheme, tiles, model, ranks, sinks, .. } = self;
        let loaded = tiles.iter_mut().enumerate().try_for_each(|(species, tiles)| {
            let (numbers, count, place) =
                (ranks.numbers(model, species), sinks.len(), |draw| scheme.place(species, draw));
            let loaded = parallel::map(tiles.iter_mut().enumerate(), |(index, tile)| {
                markers::load(model, species, numbers.clone(), [index, count], &place, tile)
            });
            loaded.into_iter().collect()
        });
        self.agree(loaded)?;
        self.start()
    }

    pub fn count(&self) -> MarkerCounts {
        let counts = self.tiles.iter().enumerate().flat_map(|(species, tiles)| {
            tiles.iter().map(|tile| tile.count).chain(self.accelerator().map(|own| own.count(species)))
        });
        MarkerCounts {
            tiles: self.ranks.all.all_gather(counts.collect()),
            domains: self.ranks.ring.ranks(),
            offloaded: self.offload.is_some(),
        }
    }

    /// The markers of all tiles as rows of an array for each species, from its `firsts`, and what the field follows from.
    fn lend(&mut self, firsts: Vec<usize>) -> Vec<Array<'_>> {
        let Self { scheme, tiles, model, ranks, offload, trapped, .. } = self;
        let mut copies = offload.iter_mut().flat_map(|offload| &mut offload.copies);
        let markers = tiles.iter_mut().zip(firsts).enumerate().map(|(species, (tiles, first))| {
            let rows: Vec<&mut [T]> =
                tiles.iter_mut().map(Tile::scratch).chain(copies.next().map(Vec::as_mut_slice)).collect();
            let count = rows.iter().map(|rows| rows.len() / PARTS).sum::<usize>();
            let axes =
                [("marker", model.markers_of(species) as usize, first..first + count), ("part", PARTS, 0..PARTS)];
            let name = if species == 0 { "markers".into() } else { format!("markers-{species}") };
            Array::new(name, &axes, rows, PARTS)
        });
        let fields = scheme.stored().into_iter().chain(trapped.iter_mut().flat_map(|own| own.electrons.stored()));
        markers.chain(fields.map(|stored| global::stored_modes(stored, &ranks.all))).collect()
    }

    pub fn save(&mut self, counts: &MarkerCounts) -> Vec<Array<'_>> {
        parallel::for_each(self.tiles.iter_mut().flatten(), |tile| tile.transpose(true));
        self.offload.iter_mut().for_each(|offload| offload.copy_all(self.tiles.len()));
        self.lend(counts.before(self.ranks.all.rank(), self.tiles.len()))
    }

    /// With the same ranks and threads as before and no device, every marker returns to its place, and the run goes on
    /// bit for bit.
    pub fn read(&mut self, counts: &MarkerCounts, checkpoint: &mut Checkpoint) -> io::Result<()> {
        let (all, own, each) = (self.ranks.all.clone(), self.count(), self.sinks.len());
        let same = !(counts.offloaded || own.offloaded)
            && counts.domains == own.domains
            && counts.tiles.iter().map(Vec::len).eq(own.tiles.iter().map(Vec::len));
        let (firsts, sizes) = if same {
            (counts.before(all.rank(), self.tiles.len()), counts.tiles[all.rank()].clone())
        } else {
            let parts =
                || self.model.species().map(|own| share(self.model.markers_of(own) as usize, all.ranks(), all.rank()));
            let sizes = parts().flat_map(|part| (0..each).map(move |tile| share(part.len(), each, tile).len()));
            (parts().map(|part| part.start).collect(), sizes.collect())
        };
        self.offload.iter_mut().for_each(|offload| offload.clear(self.tiles.len()));
        let read = || {
            if counts.total() != self.model.markers {
                return Err(io::Error::other("it has another number of markers"));
            }
            for (tile, count) in self.tiles.iter_mut().flatten().zip(sizes) {
                tile.count = 0;
                tile.reserve(count, PARTS)?;
                tile.count = count;
            }
            checkpoint.read(self.lend(firsts))
        };
        all.agree({ read }(), io::Error::other)?;
        parallel::for_each(self.tiles.iter_mut().flatten(), |tile| {
            tile.transpose(false);
            tile.pad();
        });
        if !same {
            self.settle()?;
        }
        self.update_field();
        self.take_phases();
        Ok(())
    }
}
