//! The collisions of [`crate::scattering`] over an implicit time τ, in speed and pitch.
//!
//! Scattering in pitch is implicit, since slow particles scatter without limit. Diffusion in speed and around the
//! gyro-orbit is explicit, and capped where that would be unstable. All three act on the same H, so their sum is
//! symmetric and destroys free energy. ξ is an exact eigenvector of the scattering, so what the Sugama model gives back
//! is a function of speed times 1, ξ J₀ or √(1 − ξ²) J₁, and it conserves momentum and energy exactly at any τ.

use super::layout::{Layout, PARTS};
use super::particles::{narrowed, particle};
use crate::model::Model;
use crate::pitch::Cell;
use crate::scattering::{diffusion, friction, pair_rate, partners, scatterers};
use crate::terms;
use numerics::simd::Real;
use plasma::{CollisionModel, Species};
use std::f64::consts::FRAC_2_PI;

/// What the Sugama model gives back: momentum along the field, energy, and momentum across it.
pub const KINDS: usize = 3;
/// The most of a value that each explicit part may take in one application.
pub const CAP: f64 = 0.25;

/// The rows of the table of a vector of speeds.
/// The first three are the factors of the scattering, each for the even part and then for the odd.
pub const BELOW: usize = 0;
pub const PIVOT: usize = 2;
pub const ABOVE: usize = 4;
/// The weights on the next lower and the next higher speed.
pub const SLOWER: usize = 6;
pub const FASTER: usize = 7;
/// The diffusion around the orbit, per k⊥².
pub const AROUND: usize = 8;
/// Δξ, the mean ξ, and √(1 − ξ²) J₁ over k⊥ and the ψ of δB∥.
pub const WIDTH: usize = 9;
pub const COSINE: usize = 10;
pub const SINE: usize = 11;
pub const ROWS: usize = 12;

/// How one species diffuses in velocity, on one partner or on all, times τ.
#[derive(Clone)]
struct Diffusion {
    /// ν_D at each speed.
    deflection: Vec<f64>,
    /// F D∥/Δv between each speed and the next.
    conductance: Vec<f64>,
}

impl Diffusion {
    /// For a on b, before any cap.
    fn new(speeds: &[(f64, f64)], kind: CollisionModel, [a, b]: [&Species; 2], time: f64) -> Self {
        let own = |speed: f64| diffusion(kind, a, b, speed).map(|part| time * pair_rate(a, b) * part);
        let conductance = |pair: &[(f64, f64)]| {
            let speed = 0.5 * (pair[0].0 + pair[1].0);
            FRAC_2_PI.sqrt() * speed * speed * (-0.5 * speed * speed).exp() * own(speed)[1] / (pair[1].0 - pair[0].0)
        };
        Self {
            deflection: speeds.iter().map(|&(speed, _)| 2.0 * own(speed)[0] / (speed * speed)).collect(),
            conductance: speeds.windows(2).map(conductance).collect(),
        }
    }

    /// The conductances below and above one speed.
    fn beside(&self, n: usize) -> [f64; 2] {
        [n.wrapping_sub(1), n].map(|face| self.conductance.get(face).copied().unwrap_or(0.0))
    }

    /// What one application takes from p(v), if it also scatters by `deflection`.
    fn loss(&self, speeds: &[(f64, f64)], p: &dyn Fn(f64) -> f64, deflection: &dyn Fn(usize) -> f64) -> Vec<f64> {
        let value = |n: usize| p(speeds[n.min(speeds.len() - 1)].0);
        let loss = |n: usize| {
            let ([below, above], own) = (self.beside(n), value(n));
            deflection(n) * own
                + (below * (own - value(n.saturating_sub(1))) + above * (own - value(n + 1))) / speeds[n].1
        };
        (0..speeds.len()).map(loss).collect()
    }
}

/// The diffusion of one species on each that scatters it, by that one's index, and then on all.
fn diffusions(model: &Model, kind: CollisionModel, own: usize, time: f64) -> (Vec<(usize, Diffusion)>, Diffusion) {
    let (speeds, a) = (&model.grid.pitch().speeds, &model.plasma.kinetic[own]);
    let each =
        scatterers(&model.plasma, kind, own).map(|(index, b)| (index, Diffusion::new(speeds, kind, [a, b], time)));
    let mut each: Vec<_> = each.collect();
    for (face, pair) in speeds.windows(2).enumerate() {
        let total: f64 = each.iter().map(|(_, own)| own.conductance[face]).sum();
        let factor = (0.5 * CAP * pair[0].1.min(pair[1].1) / total).min(1.0);
        each.iter_mut().for_each(|(_, own)| own.conductance[face] *= factor);
    }
    let total = Diffusion {
        deflection: (0..speeds.len()).map(|n| each.iter().map(|(_, own)| own.deflection[n]).sum()).collect(),
        conductance: (1..speeds.len()).map(|n| each.iter().map(|(_, own)| own.conductance[n - 1]).sum()).collect(),
    };
    (each, total)
}

/// The rows of one speed in each cell of a plane.
fn column(model: &Model, (species, z): (usize, usize), total: &Diffusion, n: usize) -> Vec<[f64; ROWS]> {
    let (cells, speeds) = (&model.grid.pitch().cells[z], &model.grid.pitch().speeds);
    let ((speed, weight), rate, beside) = (speeds[n], total.deflection[n], total.beside(n));
    // D across and along the velocity, as the loss of momentum has them.
    let across = 0.5 * speed * speed * rate / (1.0 + rate);
    let gaps = [n.saturating_sub(1), (n + 1).min(speeds.len() - 1)].map(|other| speeds[other].0 - speed);
    let along = 0.5 * (beside[0] * gaps[0].powi(2) + beside[1] * gaps[1].powi(2)) / weight;
    let (mut conductances, mut carried) = ([0.0; 2], [0.0; 2]);
    let rows = |(index, &cell): (usize, &Cell)| {
        let (own, square) = (particle(model, species, z, cell, speed), cell.mean_square());
        // The slope in ξ at the cell's lower edge is exact for ξ² in the even part, and for ξ in the odd. The last cell
        // touches its own mirror image.
        let slopes = cells.get(index + 1).map_or([0.0, cell.mean().recip()], |next| {
            [2.0 * cell.lower / (square - next.mean_square()), (cell.mean() - next.mean()).recip()]
        });
        let mut rows = [0.0; ROWS];
        for parity in 0..2 {
            let conductance = 0.5 * rate * (1.0 - cell.lower.powi(2)) * slopes[parity];
            let (below, above) =
                (std::mem::replace(&mut conductances[parity], conductance) / cell.width(), conductance / cell.width());
            let pivot = 1.0 + below * (1.0 - carried[parity]) + above;
            carried[parity] = if index + 1 < cells.len() { above / pivot } else { 0.0 };
            (rows[BELOW + parity], rows[PIVOT + parity], rows[ABOVE + parity]) =
                (below, pivot.recip(), carried[parity]);
        }
        [rows[SLOWER], rows[FASTER]] = beside.map(|conductance| conductance / weight);
        let unit = own.species.gyroradius() / own.metric.field_strength;
        rows[AROUND] = 0.5 * unit * unit * (across * (1.0 + square) + along * (1.0 - square));
        (rows[WIDTH], rows[COSINE]) = (cell.width(), cell.mean());
        // The sign of the charge in it makes the E×B flows of opposite charges the same.
        rows[SINE] =
            (1.0 - square).sqrt() * 0.5 * terms::gyroradius(own) * terms::boltzmann_response(own.species) / own.moment;
        rows
    };
    cells.iter().enumerate().map(rows).collect()
}

/// What one species loses to a partner of one kind of moment, and what it gets back.
pub struct Exchange<T> {
    /// The loss at each speed, and that times the speed's weight.
    pub shape: Vec<T>,
    pub weighted: Vec<T>,
    /// The shape is added in proportion to its own moment and to the partner's, with these weights.
    pub weights: [T; 2],
    /// Its place in `[species][kind]`, its kind, and the partner's exchange with it.
    pub slot: usize,
    pub kind: usize,
    pub reverse: usize,
}

/// `[species][partner][kind]`.
fn exchanges<T: Real>(
    model: &Model,
    kind: CollisionModel,
    all: &[(Vec<(usize, Diffusion)>, Diffusion)],
) -> Vec<Exchange<T>> {
    let (kinetic, speeds, partners) =
        (&model.plasma.kinetic, &model.grid.pitch().speeds, partners(&model.plasma, kind));
    let shape = |own: usize, other: usize, kind: usize| {
        let ((each, total), thermal) = (&all[own], kinetic[own].thermal_speed());
        let pair = &each[other].1;
        let p = |speed: f64| if kind == 1 { 0.5 * speed * speed } else { speed / thermal };
        let deflection = |n: usize| if kind == 1 { 0.0 } else { pair.deflection[n] / (1.0 + total.deflection[n]) };
        let shape = pair.loss(speeds, &p, &deflection);
        let size: f64 = shape.iter().zip(speeds).map(|(shape, &(speed, weight))| shape * weight * p(speed)).sum();
        (shape, size)
    };
    let exchange = |slot: usize| {
        let (own, other, kind) = (slot / KINDS / partners, slot / KINDS % partners, slot % KINDS);
        let ((loss, size), (_, partners_size)) = (shape(own, other, kind), shape(other, own, kind));
        let friction = friction((&kinetic[own], size), (&kinetic[other], partners_size));
        let weighted: Vec<f64> = loss.iter().zip(speeds).map(|(loss, (_, weight))| loss * weight).collect();
        let weights = [(1.0 - friction / size) / size, friction / size / partners_size];
        // A species with no collisions has nothing to give or to take.
        Exchange {
            shape: narrowed(&loss),
            weighted: narrowed(&weighted),
            weights: weights.map(|own| T::from_f64(if own.is_finite() { own } else { 0.0 })),
            slot: own * KINDS + kind,
            kind,
            reverse: (other * partners + own) * KINDS + kind,
        }
    };
    (0..partners * partners * KINDS).map(exchange).collect()
}

pub struct CollisionTables<T> {
    /// The speeds in a vector: eight of `f32` if that divides their number, else four.
    pub width: usize,
    /// `[plane][vector][row][lane]`.
    pub rows: Vec<T>,
    pub exchanges: Vec<Exchange<T>>,
    /// By z: its cells, and one over the mean of the square of each kind's shape in ξ.
    pub cells: Vec<(usize, [T; KINDS])>,
    pub speeds: usize,
}

impl<T: Real> CollisionTables<T> {
    pub fn new(model: &Model, layout: &Layout, kind: CollisionModel, time: f64) -> Self {
        let (pitch, speeds) = (model.grid.pitch(), model.grid.pitch().speeds.len());
        let all: Vec<_> = (0..layout.species).map(|own| diffusions(model, kind, own, time)).collect();
        let (width, mut rows) = (
            if speeds % 8 == 0 && size_of::<T>() == 4 { 8 } else { 4 },
            vec![T::default(); ROWS * layout.len() / PARTS],
        );
        for plane in 0..layout.planes() {
            let (z, species) = (plane / layout.species, plane % layout.species);
            for n in 0..speeds {
                for (cell, own) in column(model, (species, z), &all[species].1, n).into_iter().enumerate() {
                    let point = cell * speeds + n;
                    let first = ROWS * (layout.points(plane).start + point / width * width) + point % width;
                    rows[first..].iter_mut().step_by(width).zip(own).for_each(|(slot, row)| *slot = T::from_f64(row));
                }
            }
        }
        let cells = pitch.cells.iter().map(|cells| {
            let along: f64 = cells.iter().map(|cell| cell.width() * cell.mean().powi(2)).sum();
            (cells.len(), [along.recip(), 1.0, 3.0].map(T::from_f64))
        });
        Self { width, rows, exchanges: exchanges(model, kind, &all), cells: cells.collect(), speeds }
    }
}
