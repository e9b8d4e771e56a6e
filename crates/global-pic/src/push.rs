//! Passes over one tile's markers. One of them gathers, pushes and deposits, so each stage reads a marker once.

use crate::aligned::{Node, Sink, Stencil, Workspace};
use crate::markers::{
    Aligned, BLOCK, Block, Lanes, MOMENT, MOVING, PARTS, POLOIDAL, RADIUS, Row, TOROIDAL, Tile, VOLUME, WEIGHT,
};
use crate::model::Integrator;
use crate::moments::Observed;
use crate::orbit::{Gradient, Orbits, Rings};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::elementary::constant;
use numerics::simd::Real;

/// One stage of a Runge–Kutta step.
#[derive(Clone, Copy)]
pub struct Stage {
    pub first: bool,
    pub last: bool,
    /// Whether the final state is a sum over the stages, rather than from the last alone.
    pub summed: bool,
    /// The times by which its rate moves the next stage and the final state.
    pub times: [f64; 2],
}

impl Stage {
    pub fn all(integrator: Integrator, step: f64) -> impl Iterator<Item = Self> {
        let stages = integrator.stages();
        stages.iter().enumerate().map(move |(index, parts)| Self {
            first: index == 0,
            last: index + 1 == stages.len(),
            summed: stages.len() > 2,
            times: parts.map(|part| part * step),
        })
    }

    /// How many of a marker's values are in use after it.
    pub fn width(&self) -> usize {
        PARTS + if self.last { 0 } else { MOVING * (1 + usize::from(self.summed)) }
    }
}

/// Sums over the markers of a pass.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// Σ w Ṙ₀·∇⟨φ⟩, from streaming and from the drifts.
    pub power: [f64; 2],
    pub crossings: u64,
}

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

    /// Moves the markers through one stage and deposits them, but for those that it lists as leaving the domain.
    ///
    /// A marker that ends a step outside the radial range goes back to where it began the step, mirrored in the
    /// midplane. That keeps its invariants and its weight, and reverses its drift.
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
        let (zero, one, times, range) = (
            constant::<S, T>(simd, 0.0),
            constant::<S, T>(simd, 1.0),
            stage.times.map(T::from_f64),
            self.range.map(T::from_f64),
        );
        // A stage may overshoot the range, but not so far that the fits fail.
        let margin = 0.1 * (self.range[1] - self.range[0]);
        let bounds = [(self.range[0] - margin).max(0.5 * self.range[0]), self.range[1] + margin].map(T::from_f64);
        for block in 0..tile.blocks() {
            let (state, total) = (&tile.state[block], &mut tile.total[block]);
            let places = if stage.first { state } else { &tile.stage[block] };
            self.gather(simd, places, &state[MOMENT], potential, &mut scratch);
            let (mut power, mut crossings) = ([zero; 2], zero);
            for lanes in Lanes::all::<T>(simd) {
                let motion = self.orbits.motion(lanes, places, state, &scratch.rings, &scratch.gradient.0);
                let (weight, mut next) = (lanes.get(&places[WEIGHT]), [zero; MOVING]);
                power = [motion.power[0].mul_add(weight, power[0]), motion.power[1].mul_add(weight, power[1])];
                for part in 0..MOVING {
                    next[part] = motion.rates[part].mul_add(times[0], lanes.get(&state[part]));
                    if stage.summed {
                        let sum = motion.rates[part]
                            .mul_add(times[1], lanes.get(if stage.first { &state[part] } else { &total[part] }));
                        if stage.last { next[part] = sum } else { lanes.set(&mut total[part], sum) }
                    }
                }
                if stage.last {
                    let inside = next[RADIUS].simd_ge(range[0]) & next[RADIUS].simd_le(range[1]);
                    crossings += (inside | lanes.get(&state[VOLUME]).simd_eq(zero)).select(zero, one);
                    for part in 0..MOVING {
                        let before = lanes.get(&state[part]);
                        next[part] = inside.select(next[part], if part == POLOIDAL { -before } else { before });
                    }
                }
                next[RADIUS] = next[RADIUS].max(bounds[0]).min(bounds[1]);
                next[POLOIDAL] -= next[POLOIDAL].round_ties_even();
                next[TOROIDAL] -= next[TOROIDAL].floor();
                for (row, value) in scratch.next.0.iter_mut().zip(next) {
                    lanes.set(row, value);
                }
            }
            tally.power =
                [tally.power[0] + power[0].reduce_sum().to_f64(), tally.power[1] + power[1].reduce_sum().to_f64()];
            tally.crossings += crossings.reduce_sum().to_f64() as u64;
            let next = &mut scratch.next.0;
            next[MOMENT] = state[MOMENT];
            (if stage.last { &mut tile.state } else { &mut tile.stage })[block][..MOVING]
                .copy_from_slice(&next[..MOVING]);
            if !domain.is_whole() {
                let [_, _, toroidal, _, weights, ..] = next;
                for (place, (&toroidal, weight)) in (block * BLOCK..tile.count).zip(toroidal.iter().zip(weights)) {
                    if !domain.own.contains(&domain.slab(toroidal)) {
                        tile.leaving.push(place);
                        *weight = T::default();
                    }
                }
            }
            self.deposit_next(simd, &mut scratch, sink);
        }
        tally
    }

    /// Deposits markers between steps. With `scrambled`, each has a sign from the low bits of its μ, so that
    /// only noise is left.
    #[simd]
    pub fn deposit<S: Simd>(&self, simd: S, blocks: &[Block<T>], scrambled: bool, sink: &mut Sink<T>) {
        let mut scratch = Scratch::default();
        for block in blocks {
            scratch.next.0 = *block;
            for (weight, moment) in scratch.next.0[WEIGHT].iter_mut().zip(&block[MOMENT]).filter(|_| scrambled) {
                let odd = (moment.to_f64() as f32).to_bits() & 16 != 0;
                *weight = if odd { -*weight } else { *weight };
            }
            self.deposit_next(simd, &mut scratch, sink);
        }
    }

    /// Deposits markers that have just been shifted, and are listed with `width` values each.
    #[simd]
    pub fn deposit_arrivals<S: Simd>(&self, simd: S, arrivals: &[T], width: usize, sink: &mut Sink<T>) {
        let (mut scratch, now) = (Scratch::default(), if width > PARTS { PARTS } else { 0 });
        for markers in arrivals.chunks(BLOCK * width) {
            for (lane, marker) in markers.chunks_exact(width).cycle().take(BLOCK).enumerate() {
                (0..MOVING).for_each(|part| scratch.next.0[part][lane] = marker[now + part]);
                scratch.next.0[MOMENT][lane] = marker[MOMENT];
            }
            scratch.next.0[WEIGHT][markers.len() / width..].fill(T::default());
            self.deposit_next(simd, &mut scratch, sink);
        }
    }

    /// Shows each marker, with its place in the tile, between steps. Without a potential its outflow is zero.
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
                let values = [
                    motion.background,
                    motion.energy,
                    motion.speed,
                    motion.field,
                    motion.outflow,
                    motion.rates[RADIUS],
                ];
                for (row, value) in rows.iter_mut().zip(values) {
                    lanes.set(row, value);
                }
            }
            for lane in 0..BLOCK.min(count - index * BLOCK) {
                let [background, energy, speed, field, outflow, drift] =
                    std::array::from_fn(|row| rows[row][lane].to_f64());
                let [radius, weight, moment] = [RADIUS, WEIGHT, MOMENT].map(|part| block[part][lane].to_f64());
                see(
                    index * BLOCK + lane,
                    Observed { radius, weight, moment, background, energy, speed, field, outflow, drift },
                );
            }
        }
    }

    #[simd]
    pub fn keys<S: Simd>(&self, simd: S, markers: &Block<T>) -> Row<u32> {
        self.stencil.keys(simd, markers)
    }
}
