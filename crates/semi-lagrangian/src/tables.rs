//! What changes f − f_eq along a characteristic, tabulated for all planes at once:
//!
//! ```text
//! d(f − f_eq)/dt = −Ż·∇f_eq + sources − ν(r) [f − f_eq − f_eq δn/n]
//! ```
//!
//! Ż is the [motion](crate::motion) in r, χ and w. A linear run keeps only the potential's part of it. The buffers' drag ν
//! gives each surface back its particles, so that it makes no charge. They also hold f_eq still against the magnetic drifts.

use crate::equilibrium::{Equilibrium, Place};
use crate::model::Model;
use crate::motion::Site;
use crate::sources::Injection;
use numerics::buffer::Buffer;
use numerics::simd::Real;
use std::f64::consts::FRAC_PI_2;
use std::io;
use std::ops::Range;

/// The rows at one (μ, r, w): the factors of the three forces, then these two.
pub const STEADY: usize = 3;
pub const EQUILIBRIUM: usize = 4;
pub const ROWS: usize = 5;

pub struct Tables<T> {
    values: Buffer<T>,
    each: usize,
    rings: usize,
}

impl<T: Real> Tables<T> {
    pub fn new(model: &Model, moments: Range<usize>, rings: Range<usize>) -> io::Result<Self> {
        let (grid, equilibrium) = (&model.grid, Equilibrium::new(model, model.maxwellian));
        let (each, pitch) = (grid.velocities * ROWS * grid.pitch(), grid.pitch());
        let mut values = Buffer::zeroed(moments.len() * rings.len() * each)?;
        let injections = parallel::map(rings.clone(), |ring| Injection::new(model, ring));
        parallel::for_each(values.chunks_mut(each).enumerate(), |(index, rows)| {
            let (moment, ring) =
                (grid.moments[moments.start + index / rings.len()].0, rings.start + index % rings.len());
            let radius = grid.radius(ring);
            let drive = f64::from(model.plasma.nonlinear) * unbuffered(model, ring);
            for point in 0..grid.angles {
                let site = Site::new(model, radius, grid.angle(point));
                for (index, rows) in rows.chunks_mut(ROWS * pitch).enumerate() {
                    let (velocity, angle) = (grid.velocity(index), grid.angle(point));
                    let place = Place { radius, angle, velocity, moment };
                    let ([by_r, by_chi, by_w], rates) = (equilibrium.slopes(place), site.rates(velocity, moment));
                    let carried =
                        rates.radial * by_r + (rates.poloidal + rates.streaming) * by_chi + rates.parallel * by_w;
                    let steady = injections[ring - rings.start].at(point, velocity, moment) - carried * drive;
                    let values = [
                        -by_r - velocity * site.carried()[0] * by_w,
                        -by_chi - velocity * site.carried()[1] * by_w,
                        -by_w,
                        steady,
                        equilibrium.at(place),
                    ];
                    rows.chunks_mut(pitch).zip(values).for_each(|(row, value)| row[point] = T::from_f64(value));
                }
            }
        });
        Ok(Self { values, each, rings: rings.len() })
    }

    /// The rows of all rings of one of this rank's μ.
    pub fn of_moment(&self, moment: usize) -> &[T] {
        &self.values[moment * self.rings * self.each..][..self.rings * self.each]
    }

    /// The rows of one of this rank's blocks.
    pub fn of(&self, moment: usize, ring: usize) -> &[T] {
        &self.values[(moment * self.rings + ring) * self.each..][..self.each]
    }
}

/// ν on a ring.
pub fn drag(model: &Model, ring: usize) -> f64 {
    let (rate, width, last) = (model.buffer_rate, model.buffer_width, model.grid.rings - 1);
    let depth = ring.min(last - ring) as f64 / (width * last as f64);
    if depth < 1.0 { rate * (FRAC_PI_2 * depth).cos().powi(2) } else { 0.0 }
}

/// The part of the magnetic drifts' change of f_eq that acts on a ring, which falls smoothly to none at a buffer's wall.
///
/// That change is odd in χ, so leaving it out adds no particles or energy. Kept whole, it would drive flows against the drag,
/// whose friction would then pump heat through the wall.
fn unbuffered(model: &Model, ring: usize) -> f64 {
    if model.buffer_rate > 0.0 { (1.0 - drag(model, ring) / model.buffer_rate).powi(2) } else { 1.0 }
}
