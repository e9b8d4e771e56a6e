//! The source that keeps the plasma of a gradient-driven run Maxwellian (McMillan et al., Phys. Plasmas 15, 052308 (2008)).
//!
//! Turbulence flattens the gradient of the ions that resonate with it. A source of heat alone would make up for that among the
//! others, and with no collisions the plasma would become stable at its first temperatures. So, with g the mean over φ of the
//! part of f − f_eq that is even in w,
//!
//! ```text
//! ∂f/∂t = −ν g + (a + b ε) f_eq
//! ```
//!
//! The a and b keep the ions and their kinetic energy ε at each r and χ. The flows are odd in w, and so are kept too.

use super::ions::Ions;
use crate::grid::{Grid, Measure};
use crate::layout::Layout;
use crate::model::Model;
use crate::sources;
use crate::tables::{EQUILIBRIUM, ROWS};
use numerics::elimination;
use numerics::simd::Real;

/// The sums over a block's planes, as `[w][χ]`.
fn sum_planes<T: Real>(grid: &Grid, block: &[T]) -> Vec<f64> {
    let mut sums = vec![0.0; grid.velocities * grid.angles];
    for (sums, sheet) in sums.chunks_mut(grid.angles).zip(block.chunks(grid.sheet())) {
        for row in sheet.chunks(grid.pitch()) {
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value.to_f64());
        }
    }
    sums
}

impl<T: Real> Ions<T> {
    /// Those of [`sum_planes`] for one of this rank's μ, by ring.
    fn axisymmetric(&self, moment: usize) -> Vec<Vec<f64>> {
        let (grid, rings) = (&self.operators.model.grid, self.operators.layout.rings.len());
        let Some(offload) = &self.offload else {
            let blocks = self.state.chunks(grid.block()).skip(moment * rings).take(rings);
            return parallel::map(blocks, |block| sum_planes(grid, block));
        };
        let all = offload.advections.sum_planes(moment);
        all.chunks(all.len() / rings).map(|ring| ring.iter().step_by(4).copied().collect()).collect()
    }

    /// Adds the `changes` of one μ, as `[r][w][χ]`, to every plane.
    fn add_to_planes(&mut self, moment: usize, changes: &[T]) {
        if let Some(offload) = &self.offload {
            return offload.advections.add_to_planes(moment, changes);
        }
        let (grid, rings) = (&self.operators.model.grid, self.operators.layout.rings.len());
        let blocks = self.state.chunks_mut(grid.block()).skip(moment * rings);
        parallel::for_each(blocks.zip(changes.chunks(grid.velocities * grid.angles)), |(block, changes)| {
            for (sheet, changes) in block.chunks_mut(grid.sheet()).zip(changes.chunks(grid.angles)) {
                for row in sheet.chunks_mut(grid.pitch()) {
                    row.iter_mut().zip(changes).for_each(|(value, &change)| *value += change);
                }
            }
        });
    }

    /// Shows each point of one ring of a μ: its place in χ, its g, the even part of its f_eq, and its ε.
    fn each_point(
        &self,
        measure: &Measure,
        [moment, ring]: [usize; 2],
        sums: &[f64],
        mut show: impl FnMut(usize, [f64; 3]),
    ) {
        let (Model { grid, plasma, .. }, Layout { moments, rings, .. }) =
            (&self.operators.model, &self.operators.layout);
        let (tables, node) = (self.operators.tables.of(moment, ring), grid.moments[moments.start + moment].0);
        for index in 0..grid.velocities {
            let both = [index, grid.velocities - 1 - index];
            for (point, &field) in measure.field[rings.start + ring].iter().enumerate() {
                let [own, opposite] = both.map(|index| sums[index * grid.angles + point] / grid.planes as f64);
                let background = both.map(|index| tables[(index * ROWS + EQUILIBRIUM) * grid.pitch() + point].to_f64());
                let [_, _, energy, _] = sources::moments(plasma.ion.mass, field, grid.velocity(index), node);
                show(point, [0.5 * (own + opposite), 0.5 * (background[0] + background[1]), energy]);
            }
        }
    }

    /// Takes away this `part` of g.
    pub fn relax(&mut self, measure: &Measure, part: f64) {
        let (grid, layout) = (self.operators.model.grid.clone(), self.operators.layout.clone());
        // At each r and χ: the moments 1 and ε of g, and 1, ε and ε² of f_eq.
        let mut moments = vec![[0.0; 5]; layout.rings.len() * grid.angles];
        for (moment, &(_, weight)) in grid.moments[layout.moments.clone()].iter().enumerate() {
            let rings = moments.chunks_mut(grid.angles).zip(self.axisymmetric(moment));
            parallel::for_each(rings.enumerate(), |(ring, (moments, sums))| {
                self.each_point(measure, [moment, ring], &sums, |point, [own, background, energy]| {
                    let terms = [own, own * energy, background, background * energy, background * energy * energy];
                    moments[point].iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
                });
            });
        }
        layout.magnetic.sum(moments.as_flattened_mut());
        let solve = |&[ions, energy, a, b, c]: &[f64; 5]| elimination::solve([[a, b], [b, c]], [ions, energy]);
        let factors: Vec<[f64; 2]> = moments.iter().map(solve).collect();
        for moment in 0..layout.moments.len() {
            let rings = factors.chunks(grid.angles).zip(self.axisymmetric(moment));
            let changes = parallel::map(rings.enumerate(), |(ring, (factors, sums))| {
                let mut changes = Vec::with_capacity(sums.len());
                self.each_point(measure, [moment, ring], &sums, |point, [own, background, energy]| {
                    changes.push(T::from_f64(
                        part * ((factors[point][0] + factors[point][1] * energy) * background - own),
                    ));
                });
                changes
            });
            self.add_to_planes(moment, &changes.concat());
        }
    }
}
