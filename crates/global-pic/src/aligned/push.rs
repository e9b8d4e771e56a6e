//! Passes over one tile's markers. One of them gathers, pushes and deposits, so each stage reads a marker once.

use super::orbit::{Gradient, Orbits, Rings};
use super::{Node, Stencil, Workspace};
use crate::boundary::Boundary;
use crate::charge::Sink;
use crate::markers::{Aligned, BLOCK, Block, Lanes, MOMENT, MOVING, PARTS, Row, Tile, WEIGHT};
use crate::moments::Observed;
use crate::stage::{Stage, Tally};
use device::Source;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::elementary::constant;
use numerics::simd::Real;

pub struct Kernels<T> {
    pub orbits: Orbits<T>,
    pub stencil: Stencil<T>,
    pub range: [f64; 2],
}

/// A thread's memory for one block.
pub struct Scratch<T> {
    rings: Rings<T>,
    cells: Workspace<T>,
    gradient: Aligned<Gradient<T>>,
    next: Aligned<Block<T>>,
}

impl<T: Real> Default for Scratch<T> {
    fn default() -> Self {
        let row = [T::default(); BLOCK];
        Self {
            rings: Rings::default(),
            cells: Workspace::default(),
            gradient: Aligned([row; 3]),
            next: Aligned([row; PARTS]),
        }
    }
}

impl<T: Real> Kernels<T> {
    /// A stage may overshoot the range, but not so far that the fits fail.
    #[inline(always)]
    fn boundary(&self) -> Boundary {
        let (range, margin) = (self.range, 0.1 * (self.range[1] - self.range[0]));
        Boundary { range, overshoot: [(range[0] - margin).max(0.5 * range[0]), range[1] + margin], axisymmetric: true }
    }

    pub fn constants(&self, source: Source) -> Source {
        self.stencil.constants(self.orbits.constants(self.boundary().constants(source)))
    }

    #[simd]
    #[inline(never)]
    fn gather<S: Simd>(
        &self,
        simd: S,
        places: &Block<T>,
        moments: &Row<T>,
        potential: &[Node<T>],
        scratch: &mut Scratch<T>,
    ) {
        self.orbits.rings::<S, true>(simd, places, moments, &mut scratch.rings);
        self.stencil.gather(simd, places, &scratch.rings, potential, &mut scratch.cells, &mut scratch.gradient.0);
    }

    /// Deposits the block in `scratch.next`.
    #[simd]
    #[inline(never)]
    fn deposit_next<S: Simd>(&self, simd: S, scratch: &mut Scratch<T>, sink: &mut Sink<T>) {
        let next = &scratch.next.0;
        self.orbits.rings::<S, false>(simd, next, &next[MOMENT], &mut scratch.rings);
        self.stencil.deposit(simd, next, &scratch.rings, &next[WEIGHT], &mut scratch.cells, sink);
    }

    /// Takes one stage for a tile's markers, and deposits them where it leaves them.
    #[simd]
    pub fn push<S: Simd>(
        &self,
        simd: S,
        stage: Stage,
        tile: &mut Tile<T>,
        potential: &[Node<T>],
        sink: &mut Sink<T>,
    ) -> Tally {
        let (mut scratch, mut tally, domain) = (Scratch::default(), Tally::default(), &self.stencil.mesh.domain);
        let (zero, boundary) = (constant::<S, T>(simd, 0.0), self.boundary());
        for block in 0..tile.blocks() {
            tile.prefetch_after(block, stage);
            let (state, total) = (&tile.state[block], &mut tile.total[block]);
            let places = if stage.first { state } else { &tile.stage[block] };
            self.gather(simd, places, &state[MOMENT], potential, &mut scratch);
            let (mut power, mut crossings) = ([zero; 2], zero);
            for lanes in Lanes::all::<T>(simd) {
                let motion = self.orbits.motion(lanes, places, state, &scratch.rings, &scratch.gradient.0);
                let mut next = [zero; MOVING];
                power = [power[0] + motion.power[0], power[1] + motion.power[1]];
                for part in 0..MOVING {
                    next[part] = stage.advance(lanes, lanes.get(&state[part]), motion.rates[part], &mut total[part]);
                }
                crossings += boundary.confine(lanes, stage.last, state, next, &mut scratch.next.0);
            }
            tally.power =
                [tally.power[0] + power[0].reduce_sum().to_f64(), tally.power[1] + power[1].reduce_sum().to_f64()];
            tally.crossings += crossings.reduce_sum().to_f64() as u64;
            tile.store(block, &mut scratch.next.0, stage.last, domain);
            self.deposit_next(simd, &mut scratch, sink);
        }
        tally
    }

    #[simd]
    pub fn deposit<S: Simd>(&self, simd: S, blocks: &mut dyn Iterator<Item = Block<T>>, sink: &mut Sink<T>) {
        let mut scratch = Scratch::default();
        for block in blocks {
            scratch.next.0 = block;
            self.deposit_next(simd, &mut scratch, sink);
        }
    }

    #[simd]
    pub fn observe<S: Simd>(
        &self,
        simd: S,
        markers: &[Block<T>],
        count: usize,
        potential: Option<&[Node<T>]>,
        mut see: impl FnMut(usize, Observed),
    ) {
        let mut scratch = Scratch::default();
        for (index, block) in markers[..count.div_ceil(BLOCK)].iter().enumerate() {
            match potential {
                Some(potential) => self.gather(simd, block, &block[MOMENT], potential, &mut scratch),
                None => self.orbits.rings::<S, true>(simd, block, &block[MOMENT], &mut scratch.rings),
            }
            let rows = &mut scratch.next.0;
            for lanes in Lanes::all::<T>(simd) {
                let motion = self.orbits.motion(lanes, block, block, &scratch.rings, &scratch.gradient.0);
                for (row, value) in rows.iter_mut().zip(motion.observed) {
                    lanes.set(row, value);
                }
            }
            for lane in 0..BLOCK.min(count - index * BLOCK) {
                see(index * BLOCK + lane, Observed::of(block, rows, lane));
            }
        }
    }

    #[simd]
    pub fn keys<S: Simd>(&self, simd: S, markers: &Block<T>) -> Row<u32> {
        self.stencil.keys(simd, markers)
    }
}
