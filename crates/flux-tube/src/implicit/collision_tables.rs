//! The collisions of [`crate::scattering`] over an implicit time τ, in speed and pitch.
//!
//! Scattering in pitch, L, and [diffusion in speed](super::diffusion) are implicit. Diffusion around the gyro-orbit is
//! explicit, and capped. With A for what the last two take, they make L − L A L, which is symmetric, destroys free energy
//! and changes no sign, as the splitting of a stage needs. ξ is an exact eigenvector of L, so what the Sugama model gives
//! back is a function of speed times 1, ξ J₀ or √(1 − ξ²) J₁, and it conserves momentum and energy exactly at any τ.

use super::diffusion::{Diffusion, MOST_SPREAD};
use super::layout::Layout;
use super::particles::{narrowed, particle};
use crate::model::Model;
use crate::pitch::Cell;
use crate::scattering::{friction, partners};
use crate::terms;
use numerics::simd::Real;
use plasma::{CollisionModel, Composition};

/// What the Sugama model gives back: momentum along the field, energy, and momentum across it.
pub const KINDS: usize = 3;
/// The most of a value that diffusion around the orbit may take in a stage.
pub const CAP: f64 = 1.0 - MOST_SPREAD;

/// The rows of the table of a vector of speeds.
/// The first three are the factors of the scattering, each for the even part and then for the odd.
pub const BELOW: usize = 0;
pub const PIVOT: usize = 2;
pub const ABOVE: usize = 4;
/// The diffusion around the orbit, per k⊥².
pub const AROUND: usize = 6;
/// Δξ, the mean ξ, and √(1 − ξ²) J₁ over k⊥ and the ψ of δB∥.
pub const WIDTH: usize = 7;
pub const COSINE: usize = 8;
pub const SINE: usize = 9;
pub const ROWS: usize = 10;

/// The rows of one speed in each cell of a plane. `rate` is τ ν_D there, and `along` is τ D along the velocity.
fn column(model: &Model, (species, z): (usize, usize), speed: f64, [rate, along]: [f64; 2]) -> Vec<[f64; ROWS]> {
    // D across the velocity, as the loss of momentum has it.
    let (cells, across) = (&model.grid.pitch().cells[z], 0.5 * speed * speed * rate / (1.0 + rate));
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
    speeds: &[(f64, f64)],
    plasma: &Composition,
    kind: CollisionModel,
    all: &[Diffusion],
) -> Vec<Exchange<T>> {
    let (kinetic, partners) = (&plasma.kinetic, partners(plasma, kind));
    let shape = |own: usize, other: usize, kind: usize| {
        let p = |speed: f64| if kind == 1 { 0.5 * speed * speed } else { speed / kinetic[own].thermal_speed() };
        let values = speeds.iter().map(|&(speed, _)| p(speed)).collect();
        let shape = if kind == 1 { all[own].spread_by(other, values) } else { all[own].friction_by(other, values) };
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

/// What depends on z only through the densities.
pub struct Local<T> {
    /// What diffusion in speed takes, as `[species][from][to]`.
    pub spread: Vec<T>,
    pub exchanges: Vec<Exchange<T>>,
}

pub struct CollisionTables<T> {
    /// The speeds in a vector.
    pub width: usize,
    /// `[plane][vector][row][lane]`.
    pub rows: Vec<T>,
    /// By z, or one for all if the densities do not vary.
    pub local: Vec<Local<T>>,
    /// By z: its cells, and one over the mean of the square of each kind's shape in ξ.
    pub cells: Vec<(usize, [T; KINDS])>,
    pub speeds: usize,
}

impl<T: Real> CollisionTables<T> {
    /// Eight of `f32` if that divides the number of speeds, else four.
    pub fn width(speeds: usize) -> usize {
        if speeds.is_multiple_of(8) && size_of::<T>() == 4 { 8 } else { 4 }
    }

    pub fn new(model: &Model, layout: &Layout, kind: CollisionModel, time: f64) -> Self {
        let (pitch, speeds) = (model.grid.pitch(), model.grid.pitch().speeds.len());
        let places = &model.grid.metric[..if model.physics.centrifugal { layout.nodes() } else { 1 }];
        let by_place = parallel::map(places, |metric| {
            let plasma = model.plasma.rotated(&metric.rotating);
            let all =
                Vec::from_iter((0..layout.species).map(|own| Diffusion::new(&pitch.speeds, &plasma, kind, own, time)));
            let (along, exchanges) = (
                Vec::from_iter(all.iter().map(Diffusion::along_velocity)),
                exchanges(&pitch.speeds, &plasma, kind, &all),
            );
            let spread = all.iter().flat_map(|own| narrowed(&own.spread)).collect();
            ((all, along), Local { spread, exchanges })
        });
        let (diffusions, local): (Vec<_>, _) = by_place.into_iter().unzip();
        let (width, mut rows) = (Self::width(speeds), vec![T::default(); ROWS * layout.all_points()]);
        for plane in 0..layout.planes() {
            let (z, species) = (plane / layout.species, plane % layout.species);
            let (all, along) = &diffusions[z % diffusions.len()];
            for (n, &(speed, _)) in pitch.speeds.iter().enumerate() {
                let rates = [all[species].deflection(n), along[species][n]];
                for (cell, own) in column(model, (species, z), speed, rates).into_iter().enumerate() {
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
        Self { width, rows, local, cells: cells.collect(), speeds }
    }
}
