//! The coordinates of the poloidal plane in which a Runge–Kutta stage is taken. Markers keep r and θ whichever it is.

use super::lattice::{Cells, Found, Lattice, Node};
use crate::dynamics::packed;
use crate::markers::{BLOCK, Block, Lanes, MOVING, POLOIDAL, RADIUS, Row, TOROIDAL};
use crate::stage::Stage;
use device::Source;
use equations::{Number, Packed, Tape};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::elementary::{constant, polar, sin_cos};
use numerics::inlined;
use numerics::simd::Real;
use std::f64::consts::TAU;

/// Newton's steps from R and Z back to r and θ. They start from Euler's step, and each squares the error.
pub const NEWTON_STEPS: usize = 3;

/// The Cartesian components of a velocity with these `rates` of r and of θ in turns. `sin` and `cos` are those of the
/// angle from the first axis.
#[inline(always)]
fn cartesian<N: Number>([outward, poloidal]: [N; 2], radius: N, sin: N, cos: N) -> [N; 2] {
    let around = poloidal * radius * TAU;
    [outward.mul_add(cos, -(around * sin)), outward.mul_add(sin, around * cos)]
}

/// The rate of R or Z, from its `slopes` with respect to r, θ and φ and those coordinates' `rates` in a marker's units.
#[inline(always)]
fn cylindrical<N: Number>(rates: [N; 3], per_radian: N, slopes: [N; 3]) -> N {
    (rates[2] / per_radian).mul_add(slopes[2], (rates[1] * TAU).mul_add(slopes[1], rates[0] * slopes[0]))
}

/// Newton's step towards the `goal`, in Cartesian coordinates whose first axis passes through the present place. There R and
/// Z are `found`, with their derivatives with respect to r and θ.
#[inline(always)]
fn newton<N: Number>(goal: [N; 2], radius: N, [found, by_r, by_theta]: [[N; 2]; 3]) -> [N; 2] {
    let (major, height) = (goal[0] - found[0], goal[1] - found[1]);
    let inverse = by_r[0].mul_add(by_theta[1], -(by_theta[0] * by_r[1])).recip();
    let outward = major.mul_add(by_theta[1], -(height * by_theta[0]));
    [outward.mul_add(inverse, radius), height.mul_add(by_r[0], -(major * by_r[1])) * inverse * radius]
}

/// Gives a device each of the functions above as a macro.
pub fn define(source: Source, per_radian: f64) -> Source {
    let tape = Tape::default();
    let [radius, sin, cos] = ["radius", "angle.y", "angle.x"].map(|name| tape.input(name));
    let table = [0, 1, 2, 3].map(|order| tape.inputs::<2>(&format!("table.of[{order}]")));
    let rate = |part: usize| {
        cylindrical(tape.inputs("rates"), radius.constant(per_radian), [1, 2, 3].map(|order| table[order][part]))
    };
    let (turned, step) = (
        cartesian(tape.inputs("rates"), radius, sin, cos),
        newton(tape.inputs("goal"), radius, [table[0], table[1], table[2]]),
    );
    source
        .code(&tape.define_array("CARTESIAN_RATES(out, rates, radius, angle)", "out", &turned))
        .code(&tape.define_array("CYLINDRICAL_RATES(out, rates, table)", "out", &[0, 1].map(rate)))
        .code(&tape.define_array("NEWTON(out, goal, radius, table)", "out", &step))
}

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
                let (polar, radius) = ([Packed::new(rates[0]), Packed::new(rates[1])], packed(lanes, &places[RADIUS]));
                let [x, y] = cartesian(polar, radius, Packed::new(sin), Packed::new(cos));
                rates = [near.select(x.lanes, rates[0]), near.select(y.lanes, rates[1])];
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
            let velocity =
                [packed(lanes, &rates[RADIUS]), packed(lanes, &rates[POLOIDAL]), packed(lanes, &rates[TOROIDAL])];
            for part in [RADIUS, POLOIDAL] {
                let slopes =
                    [packed(lanes, &found[1][part]), packed(lanes, &found[2][part]), packed(lanes, &found[3][part])];
                let rate = cylindrical(velocity, velocity[0].constant(per_radian.to_f64()), slopes).lanes;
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
                let both = inlined!(|rows: &[Row<T>]| [packed(lanes, &rows[0]), packed(lanes, &rows[1])]);
                let [x, y] = newton(
                    both(&goal),
                    packed(lanes, &next[RADIUS]),
                    [both(&found[0]), both(&found[1]), both(&found[2])],
                );
                let [radius, turned] = polar::<S, T>(simd, x.lanes, y.lanes);
                let turns = lanes.get(&next[POLOIDAL]) + turned;
                lanes.set(&mut next[RADIUS], radius.max(innermost).min(outermost));
                lanes.set(&mut next[POLOIDAL], turns);
            }
        }
    }
}
