//! Markers, in blocks that kernels take whole and in tiles that threads own.
//!
//! A tile is a band of radii. Streaming takes a marker around the torus in a few steps but keeps its
//! radius, so a band is what it stays in.

mod load;
mod shift;

pub use load::{Draw, Placed, load};
pub use shift::{Shifter, blocks_of, receive, withdraw};

use crate::stage::Stage;
use fearless_simd::prelude::*;
use numerics::buffer::Buffer;
use numerics::simd::{Real, Vector, prefetch};
use std::io;
use std::ops::Range;

/// Markers in a block: enough that the latency of one vector's work hides behind the others'.
pub const BLOCK: usize = 64;

pub const RADIUS: usize = 0;
/// The straight poloidal angle in turns, from −½ to ½.
pub const POLOIDAL: usize = 1;
/// φ in wedges, from 0 to 1.
pub const TOROIDAL: usize = 2;
/// v∥/B on the field-aligned mesh, and v∥ on the splines.
pub const VELOCITY: usize = 3;
/// δf times the marker's volume.
pub const WEIGHT: usize = 4;
/// Those above change in time.
pub const MOVING: usize = 5;
/// μ = v⊥²/2B.
pub const MOMENT: usize = 5;
/// Its volume in phase space, such that this times n T^(−3/2) exp(−E/T) averages to the mean density.
pub const VOLUME: usize = 6;
pub const PARTS: usize = 7;

/// One quantity of each marker in a block.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Aligned<T>(pub T);

pub type Row<T> = [T; BLOCK];
pub type Block<T> = [Row<T>; PARTS];

/// One vector's place in a block.
#[derive(Clone, Copy)]
pub struct Lanes<S> {
    pub simd: S,
    pub first: usize,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn all<T: Real>(simd: S) -> impl Iterator<Item = Self> {
        (0..BLOCK / Vector::<S, T>::LEN).map(move |n| Self { simd, first: n * Vector::<S, T>::LEN })
    }

    #[inline(always)]
    pub fn get<T: Real>(self, row: &Row<T>) -> Vector<S, T> {
        Vector::<S, T>::from_slice(self.simd, &row[self.first..][..Vector::<S, T>::LEN])
    }

    #[inline(always)]
    pub fn set<T: Real>(self, row: &mut Row<T>, value: Vector<S, T>) {
        value.store_slice(&mut row[self.first..][..Vector::<S, T>::LEN]);
    }
}

/// The slabs, between one toroidal plane and the next, that a rank owns.
#[derive(Clone, Debug)]
pub struct Domain {
    pub slabs: usize,
    pub own: Range<usize>,
}

impl Domain {
    /// It is computed in the markers' precision, so that it agrees with the kernels'.
    #[inline(always)]
    pub fn slab<T: Real>(&self, toroidal: T) -> usize {
        ((toroidal * T::from_f64(self.slabs as f64)).to_f64() as usize).min(self.slabs - 1)
    }

    pub fn is_whole(&self) -> bool {
        self.own.len() == self.slabs
    }
}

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
    pub fn sort(&mut self, bins: usize, key: impl Fn(&Block<T>) -> Row<u32>) {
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
