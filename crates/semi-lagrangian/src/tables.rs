//! What changes f − f_eq along a characteristic, tabulated for all planes at once:
//!
//! ```text
//! d(f − f_eq)/dt = −Ż·∇f_eq + sources − ν(r) (f − f_eq) + gifts
//! ```
//!
//! Ż is the [motion](crate::motion) in r, χ and w. A linear run keeps only the potential's part of it. ν is the buffers' drag,
//! and the [gifts](crate::balance) are f_eq times a combination of 1, w and the kinetic energy.

use crate::equilibrium::{Equilibrium, Place};
use crate::grid::POWERS;
use crate::model::Model;
use crate::motion::Site;
use crate::sources::{self, Injection};
use numerics::buffer::Buffer;
use numerics::simd::Real;
use std::io;
use std::ops::Range;

/// The rows at one (μ, r, w): the factors of the three forces, then these. The last is f_eq times the kinetic energy.
pub const STEADY: usize = 3;
pub const EQUILIBRIUM: usize = 4;
pub const HEAT: usize = 5;
pub const ROWS: usize = 6;

pub struct Tables<T> {
    values: Buffer<T>,
    /// `[μ][r][χ]`: the sums over w of f_eq times each power of w.
    powers: Vec<[f64; POWERS]>,
    each: usize,
    rings: usize,
    angles: usize,
}

impl<T: Real> Tables<T> {
    pub fn new(model: &Model, moments: Range<usize>, rings: Range<usize>) -> io::Result<Self> {
        let (grid, equilibrium) = (&model.grid, Equilibrium::new(model, model.maxwellian));
        let (each, pitch) = (grid.velocities * ROWS * grid.pitch(), grid.pitch());
        let mut values = Buffer::zeroed(moments.len() * rings.len() * each)?;
        let mut powers = vec![[0.0; POWERS]; moments.len() * rings.len() * grid.angles];
        let injections = parallel::map(rings.clone(), |ring| Injection::new(model, ring));
        let blocks = values.chunks_mut(each).zip(powers.chunks_mut(grid.angles));
        parallel::for_each(blocks.enumerate(), |(index, (rows, powers))| {
            let (moment, ring) =
                (grid.moments[moments.start + index / rings.len()].0, rings.start + index % rings.len());
            let (radius, drive) = (grid.radius(ring), f64::from(model.plasma.nonlinear) * unbuffered(model, ring));
            for (point, powers) in powers.iter_mut().enumerate() {
                let (site, angle) = (Site::new(model, radius, grid.angle(point)), grid.angle(point));
                let field = model.plasma.torus.field_strength(radius, angle);
                for (index, rows) in rows.chunks_mut(ROWS * pitch).enumerate() {
                    let velocity = grid.velocity(index);
                    let place = Place { radius, angle, velocity, moment };
                    let ([by_r, by_chi, by_w], rates) = (equilibrium.slopes(place), site.rates(velocity, moment));
                    let carried =
                        rates.radial * by_r + (rates.poloidal + rates.streaming) * by_chi + rates.parallel * by_w;
                    let steady = injections[ring - rings.start].at(point, velocity, moment) - carried * drive;
                    let (value, [_, _, energy, _]) =
                        (equilibrium.at(place), sources::moments(model.plasma.ion.mass, field, velocity, moment));
                    let values = [
                        -by_r - velocity * site.carried()[0] * by_w,
                        -by_chi - velocity * site.carried()[1] * by_w,
                        -by_w,
                        steady,
                        value,
                        value * energy,
                    ];
                    rows.chunks_mut(pitch).zip(values).for_each(|(row, value)| row[point] = T::from_f64(value));
                    powers.iter_mut().zip(0..).for_each(|(sum, power)| *sum += value * velocity.powi(power));
                }
            }
        });
        Ok(Self { values, powers, each, rings: rings.len(), angles: grid.angles })
    }

    /// The rows of all rings of one of this rank's μ.
    pub fn of_moment(&self, moment: usize) -> &[T] {
        &self.values[moment * self.rings * self.each..][..self.rings * self.each]
    }

    /// The rows of one of this rank's blocks.
    pub fn of(&self, moment: usize, ring: usize) -> &[T] {
        &self.values[(moment * self.rings + ring) * self.each..][..self.each]
    }

    /// The sums over w of such a block's f_eq, by χ.
    pub fn powers(&self, moment: usize, ring: usize) -> &[[f64; POWERS]] {
        &self.powers[(moment * self.rings + ring) * self.angles..][..self.angles]
    }
}

/// ν on a ring.
pub fn drag(model: &Model, ring: usize) -> f64 {
    model.buffer_rate * model.plasma.buffer(model.buffer_width, model.grid.radius(ring))
}

/// The part of the magnetic drifts' change of f_eq that acts on a ring, which falls smoothly to none at a buffer's wall.
///
/// That change is odd in χ, so leaving it out adds no particles or energy. Kept whole, it would drive flows against the drag.
fn unbuffered(model: &Model, ring: usize) -> f64 {
    if model.buffer_rate > 0.0 { (1.0 - drag(model, ring) / model.buffer_rate).powi(2) } else { 1.0 }
}
