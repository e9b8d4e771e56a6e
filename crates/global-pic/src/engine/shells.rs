//! Passes that sum the markers in shells of radius: their moments, and the sources that act on those.

use super::Engine;
use crate::markers::{BLOCK, RADIUS, WEIGHT};
use crate::moments::{Moments, Observed};
use crate::scheme::Scheme;
use crate::sources::{self, Dose, Sums};
use bytemuck::cast_slice_mut;
use global::Shells;
use numerics::simd::Real;
use rayon::prelude::*;

impl<T: Real, M: Scheme<T>> Engine<T, M> {
    /// Sums each tile's values in their order, and then over the ranks.
    fn total<V: bytemuck::Pod>(&self, tiles: Vec<Vec<V>>) -> Vec<V> {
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

    pub(super) fn moments_of(&self, species: usize, shells: Shells) -> Vec<Moments> {
        let scheme = &self.scheme;
        let sums = self.tiles[species].par_iter().map(|tile| {
            let mut sums = vec![Moments::default(); shells.count];
            let see = numerics::inlined!(|_: usize, marker: Observed| sums[shells.of(marker.radius)].add(marker));
            scheme.observe(species, &tile.state, tile.count, true, see);
            sums
        });
        self.total(sums.chain(self.accelerator().map(|own| own.moments(species, shells))).collect())
    }

    /// Returns the Σ w that was taken away.
    pub(super) fn relax_species(&mut self, species: usize, dose: Dose) -> f64 {
        let (scheme, sources) = (&self.scheme, &self.sources[species]);
        // The first pass leaves each marker's p M in the scratch memory, for the second.
        let sums = self.tiles[species].par_iter_mut().map(|tile| {
            let (mut sums, kept) = (vec![Sums::default(); sources.shells.count], &mut *tile.stage);
            let see = numerics::inlined!(|place: usize, marker: Observed| {
                for (row, moment) in kept[place / BLOCK].iter_mut().zip(sources.add(marker, &mut sums)) {
                    row[place % BLOCK] = T::from_f64(marker.background * moment);
                }
            });
            scheme.observe(species, &tile.state, tile.count, false, see);
            sums
        });
        let (mut sums, shells) = (sums.collect::<Vec<_>>(), sources.shells);
        sums.extend(self.accelerator().map(|own| own.sum_sources(species, sources)));
        let dose = Dose { refund: dose.refund * self.model.plasma.kinetic[species].species.charge, ..dose };
        let (corrections, removed) = sources::corrections(&self.total(sums), dose, self.solution.field.flows(shells));
        self.accelerator().inspect(|own| own.correct(species, 1.0 - dose.decay, shells, &corrections));
        self.tiles[species].par_iter_mut().for_each(|tile| {
            let blocks = tile.blocks();
            for (index, (block, kept)) in tile.state[..blocks].iter_mut().zip(&*tile.stage).enumerate() {
                for lane in 0..BLOCK.min(tile.count - index * BLOCK) {
                    let factors = &corrections[shells.of(block[RADIUS][lane].to_f64())];
                    let added: f64 = factors.iter().zip(kept).map(|(factor, row)| factor * row[lane].to_f64()).sum();
                    block[WEIGHT][lane] = T::from_f64((1.0 - dose.decay) * block[WEIGHT][lane].to_f64() + added);
                }
            }
        });
        removed
    }
}
