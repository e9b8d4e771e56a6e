//! How a rank's markers are shared between its threads and its device. A block of markers is a task, which stays
//! with whoever drew it from the [`Queue`] until that is drawn again.

use super::{Engine, Phase};
use crate::accelerator::Accelerator;
use crate::markers::{self, BLOCK, PARTS, Tile};
use crate::scheme::Scheme;
use crate::stage::{Stage, Tally};
use device::{Queue, Spell};
use numerics::simd::Real;
use run::summary::Offloading;
use std::io;
use std::time::Instant;

pub struct Offload<T> {
    pub accelerator: Accelerator<T>,
    queue: Queue,
    /// Summed over these many steps since the queue was last drawn from.
    spell: (Spell, u32),
    /// The device's markers of each species, while a checkpoint is written.
    pub copies: Vec<Vec<T>>,
}

impl<T: Real> Offload<T> {
    pub fn new(accelerator: Accelerator<T>, cpu_share: Option<f64>) -> Self {
        Self { accelerator, queue: Queue::new(cpu_share), spell: Default::default(), copies: Vec::new() }
    }

    pub fn describe(&self) -> Offloading {
        let mut sections = run::Sections::of(crate::summary::CPU_SHARE, Some(self.queue.share()));
        sections.set(crate::summary::DEPOSITION, &format!("{:?}", self.accelerator.depositor().method).to_lowercase());
        Offloading { sections, ..Offloading::default() }
    }

    /// Takes the seconds of a step. Those of the deposition's trial say nothing of the shares.
    pub fn record(&mut self, seconds: f64) {
        self.spell = match self.spell {
            (spell, steps) if self.accelerator.trial().is_over() => {
                (Spell { wall: spell.wall + seconds, ..spell }, steps + 1)
            }
            _ => Default::default(),
        };
        self.accelerator.trial().record(seconds);
        self.copies.clear();
    }

    pub fn copy_all(&mut self, species: usize) {
        self.copies = (0..species).map(|species| self.accelerator.swarm(species).copy_all()).collect();
    }

    pub fn forget(&mut self, species: usize) {
        (0..species).for_each(|species| self.accelerator.swarm(species).count = 0);
        self.copies.clear();
    }
}

/// About `wanted` of `count` places, in whole blocks that are evenly spread, so that each side has all radii.
fn drawn(count: usize, wanted: usize) -> impl Iterator<Item = usize> {
    let blocks = (0..count.div_ceil(BLOCK)).filter(move |block| (block + 1) * wanted / count > block * wanted / count);
    blocks.flat_map(move |block| block * BLOCK..count.min((block + 1) * BLOCK))
}

impl<T: Real, M: Scheme<T>> Engine<T, M> {
    pub(super) fn accelerator(&self) -> Option<&Accelerator<T>> {
        self.offload.as_ref().map(|offload| &offload.accelerator)
    }

    /// As rows of [`PARTS`] values.
    pub(crate) fn offloaded_markers(&mut self, species: usize) -> Vec<T> {
        self.offload.as_mut().map(|own| own.accelerator.swarm(species).copy_all()).unwrap_or_default()
    }

    /// Whether the threads have markers. It is the same on all ranks.
    pub(super) fn on_cpu(&self) -> bool {
        self.offload.as_ref().is_none_or(|offload| offload.queue.share() > 0.0)
    }

    /// Returns the threads' tallies. The device keeps its own, times `share`.
    pub(super) fn push_both(&mut self, species: usize, stage: Stage, share: f64) -> Vec<Tally> {
        let (on_cpu, started) = (self.on_cpu(), Instant::now());
        let Some(mut offload) = self.offload.take() else { return self.push(species, stage) };
        let on_device = || {
            offload.accelerator.push(species, stage, share);
            offload.accelerator.device.finish();
            started.elapsed().as_secs_f64()
        };
        let (tallies, host, device) = std::thread::scope(|scope| {
            if !on_cpu {
                return (Vec::new(), 0.0, on_device());
            }
            let (device, tallies) = (scope.spawn(on_device), self.push(species, stage));
            let host = started.elapsed().as_secs_f64();
            (tallies, host, device.join().unwrap_or_else(|fault| std::panic::resume_unwind(fault)))
        });
        offload.spell.0.host += host;
        offload.spell.0.device += device;
        self.offload = Some(offload);
        tallies
    }

    /// Sends away the device's markers that have left the domain, and deposits those that arrive.
    pub(super) fn shift_offloaded(&mut self, species: usize, width: usize) -> io::Result<()> {
        let Some(Offload { accelerator, .. }) = &mut self.offload else { return Ok(()) };
        let left = accelerator.swarm(species).take_leaving();
        let waited = self.shifter.exchange(&[accelerator.swarm(species).copy(&left, width)], width);
        let admitted = accelerator.admit(species, &left, &self.shifter.incoming.concat(), width);
        self.waited(Phase::Shift, waited);
        admitted
    }

    /// Moves blocks until the threads have their share.
    pub(super) fn deal(&mut self) -> io::Result<()> {
        let Self { offload: Some(Offload { accelerator, queue, .. }), tiles, shifter, .. } = self else {
            return Ok(());
        };
        for (species, tiles) in tiles.iter_mut().enumerate() {
            let (swarm, held) = (accelerator.swarm(species), tiles.iter().map(|tile| tile.count).sum::<usize>());
            let wanted = (queue.share() * (held + swarm.count) as f64) as usize;
            for tile in tiles.iter_mut().filter(|_| held > wanted) {
                tile.leaving.extend(drawn(tile.count, tile.count * (held - wanted) / held));
                swarm.replace(&[], &markers::withdraw(tile)?, PARTS)?;
                if tile.count == 0 {
                    *tile = Tile::new(tile.band, BLOCK)?;
                }
            }
            if held < wanted {
                let places: Vec<u32> = drawn(swarm.count, wanted - held).map(|place| place as u32).collect();
                markers::receive(tiles, &[swarm.copy(&places, PARTS)], PARTS, &mut shifter.arrivals)?;
                swarm.replace(&places, &[], PARTS)?;
            }
        }
        Ok(())
    }

    /// Draws the queue again, by the slowest rank's times.
    pub(super) fn redraw(&mut self) -> io::Result<()> {
        let Some(offload) = self.offload.as_mut().filter(|offload| offload.spell.1 > 0) else { return Ok(()) };
        let (Spell { host, device, wall }, steps) = std::mem::take(&mut offload.spell);
        let mut seconds = [host, device, wall].map(|seconds| seconds / f64::from(steps));
        self.ranks.all.max(&mut seconds);
        let [host, device, wall] = seconds;
        if offload.queue.redraw(Spell { host, device, wall }) {
            let dealt = self.timed(Phase::Shift, Self::deal);
            self.agree(dealt)?;
            self.synthesise();
        }
        Ok(())
    }
}
