//! What a sweep adds up for one species, over μ and then over the ranks.

use super::operators::Operators;
use super::stages::Stage;
use crate::balance::Measured;
use crate::field::Solver;
use crate::grid::{Measure, POWERS};
use crate::layout::Layout;
use crate::model::Model;
use bytemuck::{cast_slice, cast_slice_mut};
use numerics::simd::Real;

pub struct Sums {
    /// `[r][power][φ][χ]` on this rank's rings: the sums over w of one μ's f − f_eq, with as many powers of w as the stage needs.
    pub powers: Vec<f64>,
    /// The charge there, and then what was measured on every ring before and after the stage, so that one message sums them.
    all: Vec<f64>,
    field: usize,
}

/// The powers of w that a stage sums: the first for the charge, and the rest for the balance.
pub fn powers(model: &Model, stage: Stage) -> usize {
    if model.keeps_books() && stage != Stage::Predictor { POWERS } else { 1 }
}

impl Sums {
    pub fn new(model: &Model, layout: &Layout) -> Self {
        let (rings, field) = (model.grid.rings, layout.rings.len() * model.grid.sheet());
        let all = vec![0.0; field + 2 * rings * size_of::<Measured>() / size_of::<f64>()];
        Self { powers: vec![0.0; powers(model, Stage::Corrector) * field], all, field }
    }

    pub fn clear(&mut self) {
        self.all.fill(0.0);
    }

    pub fn over_ranks(&mut self, layout: &Layout) {
        layout.magnetic.sum(&mut self.all);
        layout.radial.sum(&mut self.all[self.field..]);
    }

    /// The gyro-averaged charge density.
    pub fn charge(&self) -> &[f64] {
        &self.all[..self.field]
    }

    /// By ring, before and after the stage.
    pub fn measured(&self) -> [&[Measured]; 2] {
        let both = cast_slice(&self.all[self.field..]);
        both.split_at(both.len() / 2).into()
    }

    /// Adds the terms of the balance from all the `powers` of one μ, which are those `after` the stage or before it.
    pub fn measure<T: Real>(&mut self, operators: &Operators<T>, measure: &Measure, moment: usize, after: bool) {
        let Operators { model: model @ Model { grid, .. }, layout, motion, tables, .. } = operators;
        let measured =
            &mut cast_slice_mut::<_, Measured>(&mut self.all[self.field..])[usize::from(after) * grid.rings..];
        let rings = measured[layout.rings.clone()].iter_mut().zip(self.powers.chunks(POWERS * grid.sheet()));
        parallel::for_each(rings.zip(layout.rings.clone()), |((measured, powers), ring)| {
            let background = tables.powers(moment, ring - layout.rings.start);
            measured.add((model, measure, motion), [layout.moments.start + moment, ring], powers, background);
        });
    }

    /// Adds the moments of the μ that has just been advanced.
    pub fn add_moments<T: Real>(&mut self, operators: &Operators<T>, solver: &mut Solver, moment: usize, stage: Stage) {
        let Operators { model: model @ Model { grid, .. }, layout, .. } = operators;
        let count = powers(model, stage);
        if count == POWERS {
            self.measure(operators, &solver.measure, moment, true);
        }
        let sheets = solver.values.chunks_mut(grid.sheet()).zip(self.powers.chunks(count * grid.sheet()));
        sheets.for_each(|(density, powers)| density.copy_from_slice(&powers[..grid.sheet()]));
        solver.average([operators.species, moment]);
        let weight = model.plasma.ion.charge * grid.moments[layout.moments.start + moment].1 * grid.velocity_spacing;
        self.all.iter_mut().zip(&solver.values).for_each(|(sum, density)| *sum += weight * density);
    }
}
