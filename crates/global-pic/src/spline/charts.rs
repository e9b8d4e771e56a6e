//! The coordinates of the poloidal plane in which a Runge–Kutta stage is taken. Markers keep r and θ whichever it is.

use super::lattice::{Cells, Found, Lattice, Node};
use crate::markers::{BLOCK, Block, Lanes, MOVING, POLOIDAL, RADIUS, Row, TOROIDAL};
use crate::stage::Stage;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::elementary::{constant, polar, sin_cos};
use numerics::simd::Real;
use std::f64::consts::TAU;

/// Newton's steps from R and Z back to r and θ. They start from Euler's step, and each squares the error.
pub const NEWTON_STEPS: usize = 3;

/// One block's stage.
pub struct Move<'a, T> {
    pub stage: Stage,
    /// At the start of the step, and at this stage.
    pub state: &'a Block<T>,
    pub places: &'a Block<T>,
    /// Of r, θ and φ.
    pub rates: &'a [Row<T>; 3],
    pub total: &'a mut [Row<T>; MOVING],
    /// Its φ is already set.
    pub next: &'a mut Block<T>,
}

impl<T: Real> Move<'_, T> {
    /// In r and θ, in which streaming is nearly a straight line. Within `axis` they change too quickly, so there it
    /// is in Cartesian coordinates whose first axis passes through the marker's start.
    #[inline(always)]
    pub fn along_surfaces<S: Simd>(self, simd: S, axis: T) {
        let Self { stage, state, places, rates, total, next } = self;
        for lanes in Lanes::all::<T>(simd) {
            let (start, turns) = (lanes.get(&state[RADIUS]), lanes.get(&state[POLOIDAL]));
            let (near, mut rates) = (start.simd_lt(axis), [lanes.get(&rates[RADIUS]), lanes.get(&rates[POLOIDAL])]);
            if near.any_true() {
                let turned = lanes.get(&places[POLOIDAL]) - turns;
                let [sin, cos] = sin_cos::<S, T>(simd, turned - turned.round_ties_even());
                let (outward, around) = (rates[0], rates[1] * lanes.get(&places[RADIUS]) * T::from_f64(TAU));
                rates = [
                    near.select(outward.mul_sub(cos, around * sin), outward),
                    near.select(outward.mul_add(sin, around * cos), rates[1]),
                ];
            }
            let mut x = stage.advance(lanes, start, rates[0], &mut total[RADIUS]);
            let mut y =
                stage.advance(lanes, near.select(constant::<S, T>(simd, 0.0), turns), rates[1], &mut total[POLOIDAL]);
            if near.any_true() {
                let [radius, turned] = polar::<S, T>(simd, x, y);
                (x, y) = (near.select(radius, x), near.select(turns + turned, y));
            }
            lanes.set(&mut next[RADIUS], x);
            lanes.set(&mut next[POLOIDAL], y);
        }
    }

    /// In R and Z, which the table's `nodes` hold. `per_radian` turns radians into the unit of φ. Newton's steps stay within
    /// the two radii, since beyond the table they would have no slope to follow.
    #[simd]
    #[inline(never)]
    pub fn in_cylinder<S: Simd>(
        self,
        simd: S,
        (table, nodes): (&Lattice<T>, &[Node<T>]),
        per_radian: T,
        [innermost, outermost]: [T; 2],
        cells: &mut Cells<T>,
    ) {
        let Self { stage, state, places, rates, total, next } = self;
        let (mut found, mut goal) = (<Found<T> as bytemuck::Zeroable>::zeroed(), [[T::default(); BLOCK]; 2]);
        table.place(simd, state, cells);
        table.interpolate::<S, false>(simd, nodes, cells, &mut found);
        goal.copy_from_slice(&found[0][..2]);
        table.place(simd, places, cells);
        table.interpolate::<S, true>(simd, nodes, cells, &mut found);
        for lanes in Lanes::all::<T>(simd) {
            let velocity = [
                lanes.get(&rates[RADIUS]),
                lanes.get(&rates[POLOIDAL]) * T::from_f64(TAU),
                lanes.get(&rates[TOROIDAL]) / per_radian,
            ];
            for part in [RADIUS, POLOIDAL] {
                let mut rate = constant::<S, T>(simd, 0.0);
                for axis in 0..3 {
                    rate = velocity[axis].mul_add(lanes.get(&found[axis + 1][part]), rate);
                }
                let wanted = stage.advance(lanes, lanes.get(&goal[part]), rate, &mut total[part]);
                lanes.set(&mut goal[part], wanted);
                lanes.set(
                    &mut next[part],
                    lanes.get(&rates[part]).mul_add(T::from_f64(stage.times[0]), lanes.get(&state[part])),
                );
            }
            let radius = lanes.get(&next[RADIUS]).max(lanes.get(&state[RADIUS]) * T::from_f64(0.5));
            lanes.set(&mut next[RADIUS], radius.max(innermost).min(outermost));
        }
        for _ in 0..NEWTON_STEPS {
            table.place(simd, next, cells);
            table.interpolate::<S, true>(simd, nodes, cells, &mut found);
            for lanes in Lanes::all::<T>(simd) {
                let (at, radius) = (
                    numerics::inlined!(|order: usize, part: usize| lanes.get(&found[order][part])),
                    lanes.get(&next[RADIUS]),
                );
                let (major, height) = (lanes.get(&goal[0]) - at(0, 0), lanes.get(&goal[1]) - at(0, 1));
                let inverse = constant::<S, T>(simd, 1.0) / at(1, 0).mul_sub(at(2, 1), at(2, 0) * at(1, 1));
                let (outward, around) =
                    (major.mul_sub(at(2, 1), height * at(2, 0)), height.mul_sub(at(1, 0), major * at(1, 1)));
                let [radius, turned] = polar::<S, T>(simd, outward.mul_add(inverse, radius), around * inverse * radius);
                let turns = lanes.get(&next[POLOIDAL]) + turned;
                lanes.set(&mut next[RADIUS], radius.max(innermost).min(outermost));
                lanes.set(&mut next[POLOIDAL], turns);
            }
        }
    }
}
