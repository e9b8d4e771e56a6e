//! Solves H − τ ∂H/∂t = b along a chain, where the rate is that of streaming alone and τ is the implicit time.
//!
//! Each band and speed is a tridiagonal system for e at the faces of its [elements](super::element). Its matrix is real,
//! and the same in every turn and for every mode, so the tables hold one turn of the factors of an endless chain. An open
//! chain is a stretch of that with b = 0 beyond, so nothing comes in at its ends. A periodic one has b repeated.

use super::element::{Duct, Element, Eliminated, INPUTS, UPWIND};
use super::layout::{Layout, PARTS, load, load_pair, load_parities, store_pair};
use super::particles::particle;
use crate::model::Model;
use crate::terms;
use fearless_simd::{Level, prelude::*};
use fearless_simd_macros::simd;
use numerics::simd::{Pair, Real, Vector};
use numerics::{dispatch, inlined};

/// The vectors in an element's table: the weights of its flux, of e at its left face and of its four changes.
pub const ROWS: usize = 6 * INPUTS;
/// Those in a turn's: how much of t and of e gets through it, and e/t at an open end.
pub const TURN: usize = 3;

/// The parts of H that a solve is to find.
#[derive(Clone, Copy, PartialEq)]
pub enum Parities {
    Even,
    Both,
}

impl Parities {
    /// Those in the sources of so many fields. Only A∥ has an odd source.
    pub fn of_sources(fields: usize) -> Self {
        if fields > 1 { Self::Both } else { Self::Even }
    }
}

pub struct Streaming<T> {
    /// `[species][block][element][row][lane]`, where a block is one vector of points.
    pub elements: Vec<T>,
    /// `[species][block][row][lane]`.
    pub turns: Vec<T>,
    blocks: usize,
}

/// The ducts of one point. `dissipation` is the factor on ν_z.
fn ducts(model: &Model, species: usize, point: usize, time: f64, dissipation: f64) -> Vec<Duct> {
    let (grid, pitch) = (&model.grid, model.grid.pitch());
    let (band, speed) = (point / pitch.speeds.len(), pitch.speeds[point % pitch.speeds.len()].0);
    let damping = dissipation * model.dissipation_scales[species].parallel * model.dissipation.parallel;
    let duct = |first: usize| {
        let cells = [first, first + 1].map(|z| pitch.cells[z].get(band).map(|&cell| (z, cell)));
        // c, and u/Δθ. A point that the band does not reach is walled in, and stays zero.
        let motion = cells.map(|cell| {
            let Some((z, cell)) = cell else { return [1.0, time.recip()] };
            let own = cell.width() * cell.mean() / grid.metric[z].field_strength;
            // Fast electrons must move at just the v∥ with which they feel A∥, or they would see a false E∥. The time of
            // their turn does not matter.
            let width = if model.is_fast(species) { own } else { cell.flux };
            let moving = particle(model, species, z, cell, speed).with_velocity(speed * cell.mean() * width / own);
            [width * model.density(species, z), terms::streaming(moving) / grid.theta_step]
        });
        let open = [0, 1, 2].map(|n| pitch.joins(band, (first + n) % grid.theta.len()));
        Duct {
            width: motion.map(|[width, _]| width),
            courant: motion.map(|[_, rate]| time * rate),
            open,
            smooth: open[1] && cells.iter().flatten().all(|(_, cell)| !cell.turning),
            // It damps a wave at the rate (2/3) ε u (kΔθ)⁴/Δθ.
            upwinding: (3.0 * damping / (motion[0][1] + motion[1][1])).min(UPWIND),
        }
    };
    (0..grid.theta.len()).step_by(2).map(duct).collect()
}

/// The admittance that a turn gives back unchanged.
///
/// A passing band of even width has q = ∓c e, which is `start`, and a trapped one forgets its start at the first closed face.
/// Where the density varies, Newton's method finds it. A turn's map is rising and concave, so that cannot overshoot from above.
fn repeating(start: f64, turn: impl Fn(f64) -> f64) -> f64 {
    let mut own = turn(start);
    for _ in 0..100 {
        let next = if (own - start).abs() < 1e-13 * start { own } else { turn(own) };
        if (next - own).abs() <= 1e-13 * own.abs() {
            break;
        }
        let slope = (turn(1.001 * own) - next) / (0.001 * own);
        own = if slope < 1.0 { own + (next - own) / (1.0 - slope) } else { 2.0 * own };
    }
    own
}

/// The factors of each element, and the rows of the turn.
fn factorise(ducts: &[Duct]) -> (Vec<Eliminated>, [f64; TURN]) {
    let elements: Vec<Element> = ducts.iter().map(|&duct| Element::new(duct)).collect();
    let start = ducts[0].width[0];
    let mut left = repeating(start, |left| elements.iter().fold(left, |left, own| -own.eliminated(left).flux[5]));
    let right = repeating(start, |right| elements.iter().rev().fold(right, |right, own| own.admittance(right)));
    let end = if ducts[0].open[0] { (left + right).recip() } else { 0.0 };
    let eliminate = |element: &Element| {
        let own = element.eliminated(left);
        left = -own.flux[5];
        own
    };
    let factors: Vec<Eliminated> = elements.iter().map(eliminate).collect();
    let turn = [factors.iter().map(|own| own.flux[4]).product(), factors.iter().map(|own| own.face[5]).product(), end];
    (factors, turn)
}

fn widest(model: &Model) -> usize {
    (0..model.grid.theta.len()).map(|z| model.grid.pitch().points(z)).max().unwrap_or(0)
}

impl<T: Real> Streaming<T> {
    pub fn new(model: &Model, layout: &Layout, lanes: usize, time: f64, dissipation: f64) -> Self {
        let (points, blocks, count) = (widest(model), Self::blocks(model, lanes), layout.nodes() / 2);
        let mut elements = vec![T::default(); layout.species * blocks * count * ROWS * lanes];
        let mut turns = vec![T::default(); layout.species * blocks * TURN * lanes];
        let tables = elements.chunks_mut(count * ROWS * lanes).zip(turns.chunks_mut(TURN * lanes));
        for (index, (elements, turn)) in tables.enumerate() {
            for (lane, point) in (index % blocks * lanes..points).take(lanes).enumerate() {
                let (factors, rows) = factorise(&ducts(model, index / blocks, point, time, dissipation));
                let weights =
                    factors.iter().flat_map(|own| [own.flux, own.face].into_iter().chain(own.changes)).flatten();
                let slots = elements[lane..].iter_mut().step_by(lanes).chain(turn[lane..].iter_mut().step_by(lanes));
                slots.zip(weights.chain(rows)).for_each(|(slot, weight)| *slot = T::from_f64(weight));
            }
        }
        Self { elements, turns, blocks }
    }

    /// The vectors of points in the widest plane.
    pub fn blocks(model: &Model, lanes: usize) -> usize {
        widest(model).div_ceil(lanes)
    }

    /// The scratch values that [`Self::apply`] needs for a chain of so many modes.
    pub fn scratch_len(layout: &Layout, lanes: usize, modes: usize) -> usize {
        modes * layout.nodes() * lanes
    }

    /// `given` is b for the modes of a chain.
    pub fn apply(
        &self,
        level: Level,
        layout: &Layout,
        (periodic, wanted): (bool, Parities),
        given: &[T],
        solution: &mut [T],
        fluxes: &mut [T],
    ) {
        dispatch!(level, simd => self.solve(simd, layout, (periodic, wanted), given, solution, fluxes));
    }

    #[simd]
    fn solve<S: Simd>(
        &self,
        simd: S,
        layout: &Layout,
        (periodic, wanted): (bool, Parities),
        given: &[T],
        solution: &mut [T],
        fluxes: &mut [T],
    ) {
        let (lanes, count, len) = (Vector::<S, T>::LEN, layout.nodes() / 2, layout.len());
        let (modes, zero) = (given.len() / len, Pair::<S, T>::zero(simd));
        let tables = self.elements.chunks_exact(count * ROWS * lanes).zip(self.turns.chunks_exact(TURN * lanes));
        for (index, (elements, turn)) in tables.enumerate() {
            let (species, at) = (index / self.blocks, index % self.blocks * lanes);
            // The planes of an element's two points, if these bands reach them.
            let planes = inlined!(|element: usize| {
                let plane = inlined!(|z: usize| {
                    Some(layout.values(z * layout.species + species)).filter(|values| PARTS * at < values.len())
                });
                [plane(2 * element), plane(2 * element + 1)]
            });
            let read = inlined!(|values: &[T], plane: &Option<std::ops::Range<usize>>| match plane {
                Some(plane) => load_parities(simd, &values[plane.clone()], at),
                None => [zero; 2],
            });
            // The value that comes back to itself around a periodic chain, if zero comes back as `value`.
            let closed = inlined!(|value: Pair<S, T>, row: usize| {
                let (one, through) = (Vector::<S, T>::splat(simd, T::from_f64(1.0)), load(simd, turn, row * lanes));
                let mut whole = one;
                for _ in 0..modes {
                    whole *= through;
                }
                value.scaled(one / (one - whole))
            });
            macro_rules! combine {
                ($table:expr, $row:expr, $start:expr, $($input:literal: $value:expr),*) => {
                    $start$(.plus(load(simd, $table, ($row * INPUTS + $input) * lanes), $value))*
                };
            }

            let mut flux = zero;
            for lap in 0..1 + usize::from(periodic) {
                if lap > 0 {
                    flux = closed(flux, 0);
                }
                for (given, fluxes) in given.chunks_exact(len).zip(fluxes.chunks_exact_mut(2 * lanes * count)) {
                    for (element, table) in elements.chunks_exact(ROWS * lanes).enumerate() {
                        let planes = planes(element);
                        let ([a, b], [c, d]) = (read(given, &planes[0]), read(given, &planes[1]));
                        store_pair(fluxes, 2 * lanes * element, lanes, flux);
                        flux = combine!(table, 0, zero, 0: a, 1: b, 2: c, 3: d, 4: flux);
                    }
                }
            }
            let mut face = if periodic { zero } else { flux.scaled(load(simd, turn, 2 * lanes)) };
            for lap in 0..1 + usize::from(periodic) {
                if lap > 0 {
                    face = closed(face, 1);
                }
                for mode in (0..modes).rev() {
                    let (given, solution) = (&given[mode * len..][..len], &mut solution[mode * len..][..len]);
                    for (element, table) in elements.chunks_exact(ROWS * lanes).enumerate().rev() {
                        let planes = planes(element);
                        let ([a, b], [c, d]) = (read(given, &planes[0]), read(given, &planes[1]));
                        let flux = load_pair(simd, fluxes, 2 * lanes * (mode * count + element), lanes);
                        macro_rules! output {
                            ($row:expr) => {
                                combine!(table, $row, zero, 0: a, 1: b, 2: c, 3: d, 4: flux, 5: face)
                            };
                        }
                        macro_rules! store {
                            ($point:literal, $even:expr, $odd:expr) => {
                                if let Some(plane) = planes[$point].clone() {
                                    let (stride, plane) = (plane.len() / PARTS, &mut solution[plane]);
                                    store_pair(plane, at, stride, $even + output!(2 + 2 * $point));
                                    if wanted == Parities::Both {
                                        store_pair(plane, 2 * stride + at, stride, $odd + output!(3 + 2 * $point));
                                    }
                                }
                            };
                        }
                        // The first lap of a periodic chain only finds what comes back around it.
                        if lap == usize::from(periodic) {
                            store!(0, a, b);
                            store!(1, c, d);
                        }
                        face = output!(1);
                    }
                }
            }
        }
    }
}
