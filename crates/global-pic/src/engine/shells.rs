//! Passes that sum the markers in shells of radius: their moments, and the sources that act on those.

use super::state::{Engine, Phase};
use super::step::Totals;
use super::trapped::Trapped;
use crate::markers::{BLOCK, WEIGHT};
use crate::moments::{Moments, Observed};
use crate::sources::{Correction, MOMENTS, SourceStep, Sums};
use bytemuck::cast_slice_mut;
use global::Shells;
use numerics::simd::Real;

impl<T: Real> Engine<T> {
    /// Sums each tile's values in their order, and then over the ranks.
    pub(super) fn total<V: bytemuck::Pod>(&self, tiles: Vec<Vec<V>>) -> Vec<V> {
        let add = |mut sum: Vec<V>, tile: Vec<V>| {
            cast_slice_mut::<V, f64>(&mut sum)
                .iter_mut()
                .zip(bytemuck::cast_slice::<V, f64>(&tile))
                .for_each(|(sum, part)| *sum += part);
            sum
        };
        let mut sum = tiles.into_iter().reduce(add).unwrap_or_default();
        self.ranks.all.sum(cast_slice_mut(&mut sum));
        sum
    }

    pub fn moments(&self, species: usize, shells: Shells) -> Vec<Moments> {
        let (scheme, neoclassical) = (&self.scheme, self.model.is_neoclassical());
        let mut sums = parallel::map(&self.tiles[species], |tile| {
            let mut sums = vec![Moments::default(); shells.count];
            scheme.observe(species, &tile.state, tile.count, true, &mut |_, marker| {
                let sums = &mut sums[shells.of(marker.radius)];
                sums.add(marker);
                if neoclassical {
                    sums.add_neoclassical(marker);
                }
            });
            sums
        });
        sums.extend(self.accelerator().map(|own| own.moments(species, shells)));
        self.total(sums)
    }

    /// Returns the Σ w that was taken away.
    fn relax_species(&mut self, species: usize, step: SourceStep) -> f64 {
        let (scheme, sources) = (&self.scheme, &self.sources[species]);
        // The first pass leaves each marker's p M and its patch in the scratch memory, for the second.
        let tiles = parallel::map(&mut self.tiles[species], |tile| {
            let (mut sums, kept) = (vec![Vec::new(); sources.shells.count], &mut *tile.stage);
            let mut see = |place: usize, marker: Observed| {
                let ((patch, moments), rows) = (sources.add(marker, &mut sums), &mut kept[place / BLOCK]);
                for (row, moment) in rows.iter_mut().zip(moments) {
                    row[place % BLOCK] = T::from_f64(marker.background * moment);
                }
                rows[MOMENTS][place % BLOCK] = T::from_f64(patch as f64);
            };
            scheme.observe(species, &tile.state, tile.count, false, &mut see);
            sums
        });
        let (shells, charge) = (sources.shells, self.model.plasma.kinetic[species].species.charge);
        let offloaded = self.accelerator().map(|own| own.sum_sources(species, sources));
        let mut sums = offloaded.unwrap_or_else(|| vec![Sums::default(); sources.count()]);
        parallel::for_each(sums.chunks_mut(sources.patches.count()).enumerate(), |(shell, sums)| {
            tiles.iter().for_each(|tile| sums.iter_mut().zip(&tile[shell]).for_each(|(sum, part)| sum.add(part)));
        });
        self.ranks.all.sum(cast_slice_mut(&mut sums));
        // The main ion keeps the net charge that balances the trapped electrons'.
        let electrons = self.trapped.as_ref().filter(|_| species == 0).map_or(0.0, |own| own.electrons.net_charge());
        let neutral = -electrons / self.model.charge_of_marker(species);
        let (corrections, removed) =
            sources.corrections(&sums, step, [charge, neutral], self.solution.field.flows(shells));
        self.accelerator().inspect(|own| own.correct(species, 1.0, &corrections));
        parallel::for_each(&mut self.tiles[species], |tile| {
            let blocks = tile.blocks();
            for (index, (block, kept)) in tile.state[..blocks].iter_mut().zip(&*tile.stage).enumerate() {
                for lane in 0..BLOCK.min(tile.count - index * BLOCK) {
                    let Correction { factors, kept: left } = &corrections[kept[MOMENTS][lane].to_f64() as usize];
                    let added: f64 = factors.iter().zip(kept).map(|(factor, row)| factor * row[lane].to_f64()).sum();
                    block[WEIGHT][lane] = T::from_f64(left * block[WEIGHT][lane].to_f64() + added);
                }
            }
        });
        removed
    }

    /// Applies the sources.
    pub fn relax(&mut self, step: SourceStep, totals: &mut Totals) {
        if let Some(Trapped { electrons, .. }) = &mut self.trapped {
            let buffer = |radius: f64| step.buffering * self.model.plasma.buffer(self.model.buffer_width, radius);
            electrons.relax(-(-step.temperature_decay).ln_1p(), &buffer, false);
        }
        for species in self.model.species() {
            totals.removed += self.timed(Phase::Sources, |own| own.relax_species(species, step));
        }
        self.book_sources(totals);
    }

    /// Finds the field of weights that have changed between steps, and books the energy that it has gained.
    pub(super) fn book_sources(&mut self, totals: &mut Totals) {
        totals.work[2] -= self.solution.field.energy;
        self.deposit(false);
        self.find_field(0.0);
        totals.work[2] += self.solution.field.energy;
    }

    /// Multiplies every weight.
    pub fn rescale(&mut self, factor: f64) {
        for tile in self.tiles.iter_mut().flatten() {
            let blocks = tile.blocks();
            tile.state[..blocks]
                .iter_mut()
                .flat_map(|block| &mut block[WEIGHT])
                .for_each(|weight| *weight *= T::from_f64(factor));
        }
        if let Some(accelerator) = self.accelerator() {
            self.model.species().for_each(|own| accelerator.correct(own, factor, &[]));
        }
        self.scheme.stored().into_iter().flat_map(|stored| stored.1).for_each(|value| *value *= factor);
        self.electrons().into_iter().for_each(|own| own.rescale(factor));
        self.update_field();
    }
}
