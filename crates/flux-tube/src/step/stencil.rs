//! One fused pass over a plane: the linear terms of [`crate::operator`], the bracket's result, one
//! Runge–Kutta–Gill stage, and the v∥ integrals that the next field solve needs.
//!
//! Fourth order in z, v∥ and t.
//!
//! Raw accesses are sound because [`advance_plane`] asserts, in every build, the lengths of its slices and
//! that each row and its neighbours are inside the slab. Loads along v∥ reach two values past a row, into the next
//! row or the slab's guard, where their weight is zero.
#![allow(unsafe_code)]

use super::distribution::EDGE_VALUES;
use crate::grid::OFFSETS;
use crate::operator::{Moments, OPEN_END, Operator, Plane, Wave};
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use num_complex::Complex;
use numerics::simd::{Pair, Reader, Real, Vector, Writer};
use numerics::{inlined, unroll};
use std::f64::consts::FRAC_1_SQRT_2;

/// Vectors in the table of weights for each vector of v∥.
pub const WEIGHTS: usize = 18;
const ALONG_Z: usize = 0;
const ALONG_V: usize = 4;
const CENTRE: usize = 8;
/// ω_d per kx and per ky.
const DRIFT: usize = 9;
/// √F, v∥ √F and v∥² √F.
const ROOT: usize = 11;
/// H − g per χ.
const RESPONSE: usize = 14;
/// ω_* (H − g) per ky χ.
const DRIVE: usize = 15;
const SPEED: usize = 16;
/// What the terms along v∥ make of χ₁.
const CURRENT: usize = 17;
const NEIGHBOURS: usize = 4;

/// What a pass does with the rate r that it finds.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// Stage 0 to 3 of a step of this length.
    Stage(usize, f64),
    /// Stores r.
    Rate,
    /// Stores the part of r that dissipates along z and v∥.
    Dissipation,
}

/// Gill's two-register scheme (Proc. Camb. Phil. Soc. 47, 96 (1951)): with k = Δt r, each stage
/// does g ← g + a k + b q and q ← c k + d q.
pub const GILL: [[f64; 4]; 4] = {
    let (low, high) = (1.0 - FRAC_1_SQRT_2, 1.0 + FRAC_1_SQRT_2);
    [
        [0.5, 0.0, 1.0, 0.0],
        [low, -low, 2.0 * low, 1.0 - 3.0 * low],
        [high, -high, 2.0 * high, 1.0 - 3.0 * high],
        [1.0 / 6.0, -1.0 / 3.0, 0.0, 0.0],
    ]
};

/// What one plane reads.
pub struct Sources<'a, T> {
    pub operator: &'a Operator<T>,
    pub pass: Pass,
    /// Its index among this rank's planes, and its first row in its slab.
    pub index: usize,
    pub first: usize,
    /// The slab, with a guard row of zeros before it and one after.
    pub guarded: &'a [T],
    /// χ₀ and χ₁ of the slab's rows. The second is empty without A∥.
    pub potential: [&'a [Complex<T>]; 2],
    /// Other ranks' values below and above each of its rows, where v∥ is split.
    pub edges: [&'a [T]; 2],
    /// The bracket's result, or nothing in a linear run.
    pub transfer: &'a [T],
}

/// What one plane writes.
pub struct Targets<'a, T> {
    pub next: &'a mut [T],
    pub register: &'a mut [T],
    /// Those of the new values, for each mode.
    pub moments: &'a mut [Moments<T>],
    /// Scratch for [`WEIGHTS`] + 2 values at each v∥.
    pub weights: &'a mut [T],
    /// Scratch for four values of each mode.
    pub field: &'a mut [Complex<T>],
}

pub fn advance_plane<S: Simd, T: Real>(simd: S, sources: &Sources<T>, targets: Targets<T>) {
    if sources.potential[1].is_empty() {
        sweep::<S, T, false>(simd, sources, targets);
    } else {
        sweep::<S, T, true>(simd, sources, targets);
    }
}

/// Lays out the plane's weights, once for all modes with this `factor` on their parallel dissipation.
#[inline(always)]
fn tabulate<S: Simd, T: Real>(simd: S, sources: &Sources<T>, plane: &Plane<T>, factor: T, weights: &mut [T]) {
    let (lanes, operator) = (Vector::<S, T>::LEN, sources.operator);
    for (block, table) in weights.chunks_exact_mut(WEIGHTS * lanes).enumerate() {
        let load = inlined!(|values: &[T]| Vector::<S, T>::from_slice(simd, &values[block * lanes..][..lanes]));
        macro_rules! store {
            ($slot:expr, $value:expr) => {
                $value.store_slice(&mut table[($slot) * lanes..][..lanes])
            };
        }
        let (speed, root) = (load(&operator.profiles.speed), load(&operator.profiles.root));
        let own = operator.weights(sources.index, plane, factor, load);
        for n in 0..NEIGHBOURS {
            store!(ALONG_Z + n, own.along_z[n]);
            store!(ALONG_V + n, own.along_velocity[n]);
        }
        store!(CENTRE, own.centre);
        store!(DRIFT, own.drift[0]);
        store!(DRIFT + 1, own.drift[1]);
        store!(ROOT, root);
        store!(ROOT + 1, root * speed);
        store!(ROOT + 2, root * speed * speed);
        store!(RESPONSE, own.response);
        store!(DRIVE, own.drive);
        store!(SPEED, speed);
        store!(CURRENT, own.current);
    }
}

/// What the terms along z, and the mirror force on χ₀, make of χ is (a + v∥ b + v∥² c) √F. This leaves
/// a, b and c of each mode in the first three quarters of `field`.
#[inline(always)]
fn field_terms<T: Real>(sources: &Sources<T>, plane: &Plane<T>, neighbours: &[[i32; 4]], field: &mut [Complex<T>]) {
    let (modes, first) = (neighbours.len(), sources.first);
    let factors = sources.operator.factors.as_flattened();
    let (terms, linked) = field.split_at_mut(3 * modes);
    for (power, potential) in sources.potential.into_iter().enumerate().filter(|(_, values)| !values.is_empty()) {
        let (lower, higher) = cast_slice_mut::<_, T>(&mut terms[power * modes..]).split_at_mut(2 * modes);
        let own: &[T] = cast_slice(&potential[first..][..modes]);
        for ((lower, higher), (&own, &factor)) in lower.iter_mut().zip(&mut *higher).zip(own.iter().zip(factors)) {
            let earlier = if power == 0 { T::default() } else { *lower };
            (*lower, *higher) = (earlier + factor * plane.dissipation_field[NEIGHBOURS] * own, T::default());
        }
        // The mirror force on χ₀ is what streaming would make of a uniform χ₀, negated.
        let mirrored = T::from_f64(f64::from(power == 0));
        for (n, offset) in OFFSETS.into_iter().enumerate() {
            let there = if plane.unlinked[n] {
                &potential[first.wrapping_add_signed(offset * modes as isize)..][..modes]
            } else {
                for ((linked, links), row) in linked.iter_mut().zip(neighbours).zip(first..) {
                    *linked =
                        row.checked_add_signed(links[n] as isize).map_or(Zeroable::zeroed(), |row| potential[row]);
                }
                &*linked
            };
            let values = own.iter().zip(cast_slice::<_, T>(there)).zip(factors);
            for ((lower, higher), ((&own, &there), &factor)) in lower.iter_mut().zip(&mut *higher).zip(values) {
                *lower += factor * plane.dissipation_field[n] * there;
                *higher += plane.streaming_field[n] * (there - mirrored * own);
            }
        }
    }
}

/// Writes to `extra` what the stencils leave out of one row: the terms of an open end, and those that
/// reach into another rank's v∥.
#[simd]
#[inline(never)]
fn irregular_terms<S: Simd, T: Real>(
    _simd: S,
    sources: &Sources<T>,
    plane: &Plane<T>,
    mode: usize,
    links: &[i32; 4],
    extra: &mut [T],
) {
    let (profiles, stride) = (&sources.operator.profiles, extra.len() / 2);
    extra.fill(T::default());
    if let Some(end) = sources.operator.ends[sources.index].as_ref().filter(|_| links.contains(&OPEN_END)) {
        let terms = [(0, &end.own, plane.response), (links[end.beside], &end.other, end.response)];
        for ((distance, weights, response), entering) in terms.into_iter().zip(&end.entering) {
            let row = (sources.first + mode).wrapping_add_signed(distance as isize);
            let [even, odd] =
                sources.potential.map(|values| values.get(row).map_or(Zeroable::zeroed(), |value| *value));
            let parts =
                extra.chunks_exact_mut(stride).zip(sources.guarded[(row + 1) * 2 * stride..].chunks_exact(stride));
            for ((extra, values), (even, odd)) in parts.zip([(even.re, odd.re), (even.im, odd.im)]) {
                let shapes = weights.iter().zip(entering).zip(&profiles.root).zip(&profiles.speed);
                for ((extra, &g), (((&weight, &entering), &root), &speed)) in extra.iter_mut().zip(values).zip(shapes) {
                    *extra += weight * (g + response * root * (even + speed * odd)) + entering * response * root * even;
                }
            }
        }
    }
    for edge in &profiles.edges {
        let weight = plane.along_velocity(edge.derivative, edge.dissipation);
        let values = &sources.edges[edge.ghost / 2][mode * EDGE_VALUES + edge.ghost % 2..];
        extra[edge.velocity] += weight * values[0];
        extra[stride + edge.velocity] += weight * values[EDGE_VALUES / 2];
    }
}

#[simd]
#[inline(never)]
fn sweep<S: Simd, T: Real, const MAGNETIC: bool>(simd: S, sources: &Sources<T>, targets: Targets<T>) {
    let Sources { operator, pass, index, first, guarded, potential, transfer, .. } = *sources;
    let Targets { next, register, moments, weights, field } = targets;
    let (lanes, stride, modes) = (Vector::<S, T>::LEN, operator.profiles.root.len(), operator.modes.len());
    let row = 2 * stride;
    let (weights, extra) = weights.split_at_mut(WEIGHTS * stride);
    assert!(stride.is_multiple_of(lanes) && extra.len() == row);
    assert!(next.len() == modes * row && register.len() == next.len() && moments.len() == modes);
    assert!(guarded.len() == (potential[0].len() + 2) * row && (transfer.is_empty() || transfer.len() == next.len()));
    assert!(first + modes <= potential[0].len());

    let (plane, [a, b, c, d]) = match pass {
        Pass::Stage(stage, step) => {
            let [a, b, c, d] = GILL[stage];
            (operator.planes[index], [a * step, b, c * step, d])
        }
        Pass::Rate => (operator.planes[index], [0.0; 4]),
        Pass::Dissipation => (operator.planes[index].dissipative_part(), [0.0; 4]),
    };
    let (stepping, reads, writes) = (matches!(pass, Pass::Stage(..)), b != 0.0, c != 0.0);
    macro_rules! splat {
        ($value:expr) => {
            Vector::<S, T>::splat(simd, $value)
        };
    }
    macro_rules! pair {
        ($value:expr) => {
            Pair::<S, T>::splat(simd, $value.re, $value.im)
        };
    }
    let (a, b, c, d) = (splat!(T::from_f64(a)), splat!(T::from_f64(b)), splat!(T::from_f64(c)), splat!(T::from_f64(d)));
    let limit = splat!(plane.max_drift_frequency);
    let neighbours = &operator.neighbours[index * modes % operator.neighbours.len()..][..modes];
    field_terms(sources, &plane, neighbours, field);

    let (values, mut tabulated) = (Reader(guarded), None);
    let (near_end, split) = (operator.ends[index].is_some(), !operator.profiles.edges.is_empty());
    let rows = neighbours.iter().zip(&operator.modes).zip(&potential[0][first..]).zip(moments);
    let terms = field[..modes].iter().zip(&field[modes..]);
    for (mode, ((((links, &Wave { kx, ky, hyperdiffusion }), own), moments), (even, odd))) in
        rows.zip(terms).enumerate()
    {
        let factor = operator.factors[mode][0];
        if tabulated.replace(factor) != Some(factor) {
            tabulate(simd, sources, &plane, factor, weights);
        }
        let weights = Reader(weights);
        let irregular = split || near_end && links.contains(&OPEN_END);
        if irregular {
            irregular_terms(simd, sources, &plane, mode, links, extra);
        }
        let (own, even, odd, kx, ky) = (pair!(own), pair!(even), pair!(odd), splat!(kx), splat!(ky));
        let (vector, square) =
            if MAGNETIC { (pair!(potential[1][first + mode]), pair!(field[2 * modes + mode])) } else { (own, own) };
        let damping = splat!(if pass == Pass::Dissipation { T::default() } else { hyperdiffusion });
        // An open end leads to the guard row.
        let mut rows = [0; NEIGHBOURS];
        unroll!(n < NEIGHBOURS, {
            let there = ((first + mode + 1) as isize + links[n % NEIGHBOURS] as isize).max(0) as usize;
            assert!(there <= potential[0].len());
            rows[n % NEIGHBOURS] = there * row;
        });

        let here = (first + mode + 1) * row;
        let (mut density, mut current) = (Pair::zero(simd), Pair::zero(simd));
        for v in (0..stride / lanes).map(|block| block * lanes) {
            // SAFETY: the assertions above put `here` and each of `rows` inside `guarded`, with a guard row on either
            // side of `here`, and fix the lengths of the other slices. `v` + `lanes` is at most `stride`.
            unsafe {
                macro_rules! weight {
                    ($slot:expr) => {
                        weights.vector(simd, v * WEIGHTS + ($slot) * lanes)
                    };
                }
                let g: Pair<S, T> = values.pair(simd, here + v, stride);
                let chi = if MAGNETIC { own.plus(weight!(SPEED), vector) } else { own };
                let frequency = weight!(DRIFT).mul_add(kx, weight!(DRIFT + 1) * ky).min(limit).max(-limit);
                let (h, drive) = (g.plus(weight!(RESPONSE), chi), weight!(DRIVE) * ky);
                // Two partial sums shorten the chain of dependent additions.
                let mut rate = g.scaled(weight!(CENTRE) - damping).plus(frequency, Pair::new(h.im, -h.re));
                let mut rest = even.scaled(weight!(ROOT)).plus(weight!(ROOT + 1), odd).plus(drive, chi.times_i());
                if MAGNETIC {
                    (rate, rest) = (rate.plus(weight!(CURRENT), vector), rest.plus(weight!(ROOT + 2), square));
                }
                unroll!(n < NEIGHBOURS, {
                    let beside = (here + v).wrapping_add_signed(OFFSETS[n % NEIGHBOURS]);
                    rate = rate.plus(weight!(ALONG_V + n), values.pair(simd, beside, stride));
                    rest = rest.plus(weight!(ALONG_Z + n), values.pair(simd, rows[n % NEIGHBOURS] + v, stride));
                });
                if irregular {
                    rest = rest + Reader(extra).pair(simd, v, stride);
                }
                if !transfer.is_empty() {
                    rate = rate + Reader(transfer).pair(simd, 2 * (v * modes + mode * lanes), lanes);
                }
                let rate = rate + rest;

                let at = mode * row + v;
                let (mut updated, mut carried) = (if stepping { g.plus(a, rate) } else { rate }, rate.scaled(c));
                if reads {
                    let q = Reader(register).pair(simd, at, stride);
                    (updated, carried) = (updated.plus(b, q), carried.plus(d, q));
                }
                if writes {
                    Writer(register).pair(at, stride, carried);
                }
                Writer(next).pair(at, stride, updated);
                density = density.plus(weight!(ROOT), updated);
                if MAGNETIC {
                    current = current.plus(weight!(ROOT + 1), updated);
                }
            }
        }
        moments[0] = density.sum();
        if MAGNETIC {
            moments[1] = current.sum();
        }
    }
}
