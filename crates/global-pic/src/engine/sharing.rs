//! How a rank's markers are shared between its threads and its device. A block of markers is a task, which stays
//! with whoever drew it from the [`Queue`] until that is drawn again.

use crate::accelerator::Accelerator;
use crate::markers::{self, BLOCK, PARTS, Tile};
use device::{Queue, Spell};
use numerics::simd::Real;
use parallel::Communicator;
use run::summary::Offloading;
use std::io;

pub struct Offload<T> {
    pub accelerator: Accelerator<T>,
    pub queue: Queue,
    /// The times since the share was last chosen, and the steps that they cover.
    pub times: Spell,
    steps: u32,
    /// The device's markers of each species, while a checkpoint is written.
    pub copies: Vec<Vec<T>>,
}

impl<T: Real> Offload<T> {
    pub fn new(accelerator: Accelerator<T>, cpu_share: Option<f64>) -> Self {
        Self { accelerator, queue: Queue::new(cpu_share), times: Spell::default(), steps: 0, copies: Vec::new() }
    }

    pub fn describe(&self) -> Offloading {
        let mut sections = run::Sections::of(crate::summary::CPU_SHARE, Some(self.queue.share()));
        sections.set(crate::summary::DEPOSITION, &format!("{:?}", self.accelerator.depositor().method).to_lowercase());
        Offloading { sections, ..Offloading::default() }
    }

    /// Takes the seconds of a step. Steps in which the deposition is still being tuned say nothing of the shares.
    pub fn record(&mut self, seconds: f64) {
        if self.accelerator.autotuner().is_over() {
            self.times.wall += seconds;
            self.steps += 1;
        } else {
            (self.times, self.steps) = Default::default();
        }
        self.accelerator.autotuner().record(seconds);
        self.copies.clear();
    }

    /// Chooses the threads' share again, by the slowest rank's times, and returns whether it has changed.
    pub fn rebalance(&mut self, all: &Communicator) -> bool {
        if self.steps == 0 {
            return false;
        }
        let (times, steps) = (std::mem::take(&mut self.times), std::mem::take(&mut self.steps));
        let mut seconds = [times.host, times.device, times.wall].map(|seconds| seconds / f64::from(steps));
        all.max(&mut seconds);
        let [host, device, wall] = seconds;
        self.queue.redraw(Spell { host, device, wall })
    }

    /// Moves blocks until the threads have their share. `arrivals` is scratch, by tile.
    pub fn distribute(&mut self, tiles: &mut [Vec<Tile<T>>], arrivals: &mut [Vec<T>]) -> io::Result<()> {
        let Self { accelerator, queue, .. } = self;
        for (species, tiles) in tiles.iter_mut().enumerate() {
            let (offloaded, held) = (accelerator.markers(species), tiles.iter().map(|tile| tile.count).sum::<usize>());
            let wanted = (queue.share() * (held + offloaded.count) as f64) as usize;
            for tile in tiles.iter_mut().filter(|_| held > wanted) {
                tile.leaving.extend(spread_places(tile.count, tile.count * (held - wanted) / held));
                offloaded.replace(&[], &markers::withdraw(tile)?, PARTS)?;
                if tile.count == 0 {
                    *tile = Tile::new(tile.band, BLOCK)?;
                }
            }
            if held < wanted {
                let places: Vec<u32> =
                    spread_places(offloaded.count, wanted - held).map(|place| place as u32).collect();
                markers::receive(tiles, &[offloaded.copy(&places, PARTS)], PARTS, arrivals)?;
                offloaded.replace(&places, &[], PARTS)?;
            }
        }
        Ok(())
    }

    pub fn copy_all(&mut self, species: usize) {
        self.copies = (0..species).map(|species| self.accelerator.markers(species).copy_all()).collect();
    }

    /// Drops the device's markers of all these many species.
    pub fn clear(&mut self, species: usize) {
        (0..species).for_each(|species| self.accelerator.markers(species).count = 0);
        self.copies.clear();
    }
}

/// About `wanted` of `count` places, in whole blocks that are evenly spread, so that each side has all radii.
fn spread_places(count: usize, wanted: usize) -> impl Iterator<Item = usize> {
    let blocks = (0..count.div_ceil(BLOCK)).filter(move |block| (block + 1) * wanted / count > block * wanted / count);
    blocks.flat_map(move |block| block * BLOCK..count.min((block + 1) * BLOCK))
}
