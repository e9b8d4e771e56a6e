//! What a sweep adds up over μ and then over the ranks.

use super::stages::Stage;
use crate::budget::Content;
use crate::field::Solver;
use crate::grid::Grid;
use crate::layout::Layout;
use crate::model::Model;
use crate::tables::drag;
use crate::walls::Flows;
use bytemuck::{cast_slice, cast_slice_mut};

const FLOWS: usize = size_of::<Flows>() / size_of::<f64>();

pub struct Sums {
    /// One μ's sum over w of w² (f − f_eq). The solver's `values` have that of f − f_eq.
    pub squares: Vec<f64>,
    /// The charge, the changes and the flows, in one array so that one message sums them.
    pub all: Vec<f64>,
}

impl Sums {
    pub fn new(grid: &Grid) -> Self {
        let field = grid.rings * grid.sheet();
        Self { squares: vec![0.0; field], all: vec![0.0; field + 2 * grid.rings + FLOWS] }
    }

    /// The gyro-averaged charge density.
    pub fn charge(&self) -> &[f64] {
        &self.all[..self.squares.len()]
    }

    /// The mean of f − f_eq on each ring that has a buffer.
    pub fn changes(&self) -> &[Content] {
        cast_slice(&self.all[self.squares.len()..self.all.len() - FLOWS])
    }

    pub fn flows(&self) -> Flows {
        cast_slice(&self.all[self.all.len() - FLOWS..])[0]
    }

    /// Adds some blocks' flows through the walls. The predictor takes those before the drifts, and the corrector the mean
    /// of those before and after them.
    pub fn add_flows(&mut self, stage: Stage, blocks: &[Flows]) {
        let (part, first) = (if stage == Stage::Corrector { 0.5 } else { 1.0 }, self.all.len() - FLOWS);
        for own in cast_slice::<_, f64>(blocks).chunks(FLOWS) {
            self.all[first..].iter_mut().zip(own).for_each(|(sum, more)| *sum += part * more);
        }
    }

    /// Adds the moments of the μ that has just been advanced.
    pub fn add_moments(&mut self, model: &Model, layout: &Layout, solver: &mut Solver, moment: usize) {
        let (grid, ion, measure) = (&model.grid, &model.plasma.ion, &solver.measure);
        let (value, weight) = grid.moments[layout.moments.start + moment];
        let (weight, (charge, rest)) = (weight * grid.velocity_spacing, self.all.split_at_mut(self.squares.len()));
        let sheets = solver.values.chunks(grid.sheet()).zip(self.squares.chunks_mut(grid.sheet()));
        let rings = sheets.zip(cast_slice_mut::<_, Content>(rest)).enumerate();
        let buffers = rings.filter(|(ring, _)| layout.rings.contains(ring) && drag(model, *ring) > 0.0);
        parallel::for_each(buffers, |(ring, ((density, energy), change))| {
            for (energy, density) in energy.chunks_mut(grid.pitch()).zip(density.chunks(grid.pitch())) {
                for ((energy, density), field) in energy.iter_mut().zip(density).zip(&measure.field[ring]) {
                    *energy = ion.mass * (0.5 * *energy / (field * field) + value * field * density);
                }
            }
            change.particles += weight * measure.mean(ring, density, grid.pitch());
            change.energy += weight * measure.mean(ring, energy, grid.pitch());
        });
        solver.average(moment);
        charge.iter_mut().zip(&solver.values).for_each(|(sum, density)| *sum += ion.charge * weight * density);
    }
}
