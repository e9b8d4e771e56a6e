//! Keeps each marker with the rank, thread or device that owns it, and in the order of the mesh.

use super::state::{Engine, Phase};
use crate::markers::{self, BLOCK, PARTS, RADIUS, TOROIDAL};
use numerics::simd::Real;
use std::io;

impl<T: Real> Engine<T> {
    fn shift(&mut self, species: usize, width: usize) -> io::Result<()> {
        let waited = self.shifter.shift(&mut self.tiles[species], width)?;
        self.waited(Phase::Shift, waited);
        Ok(())
    }

    /// Sends away the device's markers that have left the domain, and deposits those that arrive.
    fn shift_offloaded(&mut self, species: usize, width: usize) -> io::Result<()> {
        let Some(accelerator) = self.offload.as_mut().map(|own| &mut own.accelerator) else { return Ok(()) };
        let left = accelerator.markers(species).take_leaving();
        let waited = self.shifter.exchange(&[accelerator.markers(species).copy(&left, width)], width);
        let admitted = accelerator.admit(species, &left, &self.shifter.incoming.concat(), width);
        self.waited(Phase::Shift, waited);
        admitted
    }

    /// Sends away the markers that a stage has taken out of the domain, and deposits those that arrive.
    pub fn migrate(&mut self, species: usize, width: usize) -> io::Result<()> {
        let offloaded = self.shift_offloaded(species, width);
        if self.on_cpu() {
            self.shift(species, width)?;
            let Self { scheme, shifter, sinks, .. } = self;
            parallel::for_each(shifter.arrivals.iter().zip(sinks), |(arrivals, sinks)| {
                scheme.deposit(species, &mut markers::blocks_of(arrivals, width), sinks)
            });
        }
        offloaded
    }

    /// Lists the markers of a species that are outside their tile's band or their rank's domain.
    fn find_strays(&mut self, species: usize) {
        let (domain, last, whole) = (&self.domain, self.sinks.len() - 1, self.domain.is_whole());
        let tiles = self.tiles[species].iter_mut().enumerate().filter(|_| last > 0 || !whole);
        parallel::for_each(tiles, |(index, tile)| {
            let band = if index == 0 { 0.0 } else { tile.band[0] }..if index == last { f64::MAX } else { tile.band[1] };
            let blocks = &*tile.state;
            let stray = |place: &usize| {
                let (block, lane) = (&blocks[place / BLOCK], place % BLOCK);
                !(band.contains(&block[RADIUS][lane].to_f64())
                    && (whole || domain.own.contains(&domain.slab(block[TOROIDAL][lane]))))
            };
            tile.leaving.extend((0..tile.count).filter(stray));
        });
    }

    fn sort_tiles(&mut self) -> io::Result<()> {
        for species in self.model.species() {
            let shifted = self.timed(Phase::Shift, |own| {
                own.find_strays(species);
                own.shift(species, PARTS)
            });
            self.agree(shifted)?;
            self.timed(Phase::Sort, |Self { scheme, tiles, .. }| {
                parallel::for_each(&mut tiles[species], |tile| scheme.sort(species, tile));
            });
        }
        Ok(())
    }

    fn sort_offloaded(&mut self) {
        self.timed(Phase::Sort, |Self { offload, model, .. }| {
            offload
                .iter_mut()
                .for_each(|own| model.species().for_each(|species| own.accelerator.markers(species).sort()));
        });
    }

    /// Gives the threads and the device their shares of the markers.
    fn distribute(&mut self) -> io::Result<()> {
        self.offload.as_mut().map_or(Ok(()), |own| own.distribute(&mut self.tiles, &mut self.shifter.arrivals))
    }

    /// Takes markers that are in any tiles of any ranks to their owners.
    pub fn settle(&mut self) -> io::Result<()> {
        self.sort_tiles()?;
        let moved = self.distribute();
        self.agree(moved).map(|()| self.sort_offloaded())
    }

    pub fn sort(&mut self) -> io::Result<()> {
        if self.offload.as_mut().is_some_and(|own| own.rebalance(&self.ranks.all)) {
            let moved = self.timed(Phase::Shift, Self::distribute);
            self.agree(moved)?;
            self.synthesise();
        }
        if self.on_cpu() {
            self.sort_tiles()?;
        }
        self.sort_offloaded();
        Ok(())
    }
}
