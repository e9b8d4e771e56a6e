//! The markers that one thread owns.
//!
//! A tile is a band of radii. Streaming takes a marker around the torus in a few steps but keeps its
//! radius, so a band is what it stays in.

use super::block::{BLOCK, Block, MOMENT, MOVING, PARTS, RADIUS, Row, WEIGHT};
use crate::ranks::Domain;
use crate::stage::Stage;
use numerics::buffer::Buffer;
use numerics::simd::{Real, prefetch};
use std::io;

/// The radii of band `index` of `count` that have equal numbers of markers.
pub fn band([inner, outer]: [f64; 2], count: usize, index: usize) -> [f64; 2] {
    [index, index + 1].map(|edge| (inner * inner + (outer * outer - inner * inner) * edge as f64 / count as f64).sqrt())
}

pub struct Tile<T> {
    pub band: [f64; 2],
    pub count: usize,
    /// At the start of a step. The rest of the last block is markers of no weight or volume.
    pub state: Buffer<Block<T>>,
    /// The moving parts at a Runge–Kutta stage. Between steps it is scratch.
    pub stage: Buffer<Block<T>>,
    /// The sum so far of a scheme that needs one. Its pages are otherwise never touched.
    pub total: Buffer<[Row<T>; MOVING]>,
    /// The places, in order, of markers that are to go elsewhere.
    pub leaving: Vec<usize>,
    keys: Vec<u32>,
}

impl<T: Real> Tile<T> {
    pub fn new(band: [f64; 2], capacity: usize) -> io::Result<Self> {
        let blocks = capacity.div_ceil(BLOCK);
        let (state, stage, total) = (Buffer::zeroed(blocks)?, Buffer::zeroed(blocks)?, Buffer::zeroed(blocks)?);
        Ok(Self { band, count: 0, state, stage, total, leaving: Vec::new(), keys: Vec::new() })
    }

    pub fn blocks(&self) -> usize {
        self.count.div_ceil(BLOCK)
    }

    /// Asks for what a stage will read of the block after this one.
    #[inline(always)]
    pub fn prefetch_after(&self, block: usize, stage: Stage) {
        prefetch(&self.state[block..=block], 1);
        prefetch(&self.stage[block][..MOVING], PARTS);
        if stage.summed {
            prefetch(&self.total[block..=block], 1);
        }
    }

    /// Makes room for this many markers, and keeps the first `width` values of each that is there.
    pub fn reserve(&mut self, count: usize, width: usize) -> io::Result<()> {
        if count > self.state.len() * BLOCK {
            let (mut larger, blocks) = (Self::new(self.band, count + count / 8)?, self.blocks());
            larger.state[..blocks].copy_from_slice(&self.state[..blocks]);
            larger.stage[..blocks].copy_from_slice(&self.stage[..blocks]);
            if width > PARTS + MOVING {
                larger.total[..blocks].copy_from_slice(&self.total[..blocks]);
            }
            (self.state, self.stage, self.total) = (larger.state, larger.stage, larger.total);
        }
        Ok(())
    }

    /// A marker's state, then its stage, then its total.
    pub fn values(&mut self, place: usize) -> impl Iterator<Item = &mut T> {
        let (block, lane) = (place / BLOCK, place % BLOCK);
        let rows = self.state[block].iter_mut().chain(&mut self.stage[block][..MOVING]).chain(&mut self.total[block]);
        rows.map(move |row| &mut row[lane])
    }

    /// The state of each marker in turn.
    pub fn markers(&self) -> impl Iterator<Item = [T; PARTS]> {
        (0..self.count).map(|place| self.state[place / BLOCK].each_ref().map(|row| row[place % BLOCK]))
    }

    /// Sets as many of a marker's [`Self::values`] as are given.
    pub fn put(&mut self, place: usize, values: &[T]) {
        values.iter().zip(self.values(place)).for_each(|(value, slot)| *slot = *value);
    }

    pub fn push(&mut self, values: &[T]) -> io::Result<()> {
        self.reserve(self.count + 1, values.len())?;
        self.put(self.count, values);
        self.count += 1;
        Ok(())
    }

    /// Keeps a block's moving parts as its stage or, if `last`, as its state. Completes `next` for the deposit, in which
    /// those that leave the domain have no weight.
    #[inline(always)]
    pub fn store(&mut self, block: usize, next: &mut Block<T>, last: bool, domain: &Domain) {
        next[MOMENT] = self.state[block][MOMENT];
        (if last { &mut self.state } else { &mut self.stage })[block][..MOVING].copy_from_slice(&next[..MOVING]);
        if !domain.is_whole() {
            let [_, _, toroidal, _, weights, ..] = next;
            for (place, (&toroidal, weight)) in (block * BLOCK..self.count).zip(toroidal.iter().zip(weights)) {
                if !domain.own.contains(&domain.slab(toroidal)) {
                    self.leaving.push(place);
                    *weight = T::default();
                }
            }
        }
    }

    /// Copies of the blocks. With `scrambled`, each marker has a sign from the low bits of its μ, so that only
    /// noise is left.
    pub fn copies(&self, scrambled: bool) -> impl Iterator<Item = Block<T>> {
        self.state[..self.blocks()].iter().map(move |block| {
            let mut copy = *block;
            for (weight, moment) in copy[WEIGHT].iter_mut().zip(&block[MOMENT]).filter(|_| scrambled) {
                let odd = (moment.to_f64() as f32).to_bits() & 16 != 0;
                *weight = if odd { -*weight } else { *weight };
            }
            copy
        })
    }

    /// Fills the rest of the last block.
    pub fn pad(&mut self) {
        let mut idle = [T::default(); PARTS + 2 * MOVING];
        [0, PARTS, PARTS + MOVING]
            .iter()
            .for_each(|start| idle[start + RADIUS] = T::from_f64(0.5 * (self.band[0] + self.band[1])));
        (self.count..self.blocks() * BLOCK).for_each(|place| self.put(place, &idle));
    }

    /// A stable counting sort, between steps, by keys below `bins`.
    pub fn sort(&mut self, bins: usize, key: &dyn Fn(&Block<T>) -> Row<u32>) {
        self.keys.clear();
        self.keys.reserve_exact(self.state.len() * BLOCK);
        let blocks = self.blocks();
        self.keys.extend(self.state[..blocks].iter().flat_map(key).take(self.count));
        let mut places = vec![0_usize; bins];
        self.keys.iter().for_each(|&key| places[key as usize] += 1);
        places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
        let sorted = &mut *self.stage;
        for (block, keys) in self.state.iter().zip(self.keys.chunks(BLOCK)) {
            for (lane, &key) in keys.iter().enumerate() {
                let place = places[key as usize];
                places[key as usize] += 1;
                sorted[place / BLOCK].iter_mut().zip(block).for_each(|(to, from)| to[place % BLOCK] = from[lane]);
            }
        }
        std::mem::swap(&mut self.state, &mut self.stage);
        self.pad();
    }

    /// The stage's memory as one row of values for each marker.
    pub fn scratch(&mut self) -> &mut [T] {
        &mut self.stage.as_flattened_mut().as_flattened_mut()[..self.count * PARTS]
    }

    /// Copies the state to [`Self::scratch`], or back.
    pub fn transpose(&mut self, to_scratch: bool) {
        let rows = self.stage.as_flattened_mut().as_flattened_mut().chunks_exact_mut(PARTS);
        for (place, values) in rows.take(self.count).enumerate() {
            for (row, value) in self.state[place / BLOCK].iter_mut().zip(values) {
                if to_scratch { *value = row[place % BLOCK] } else { row[place % BLOCK] = *value }
            }
        }
    }
}
