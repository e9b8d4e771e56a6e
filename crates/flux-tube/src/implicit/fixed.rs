//! What does not change during an implicit run, and the order in which it stores its values.

use super::chains::Chains;
use super::layout::{Layout, PARTS};
use super::particles::{Gyroaverages, Particles};
use super::tables::Tables;
use crate::grid::Point;
use crate::model::Model;
use crate::operator::FieldEquations;
use fearless_simd::Level;
use numerics::Complex;
use numerics::simd::Real;

pub struct Fixed<T> {
    pub model: Model,
    pub layout: Layout,
    pub chains: Chains,
    pub particles: Particles<T>,
    pub gyroaverages: Gyroaverages<T>,
}

impl<T: Real> Fixed<T> {
    pub fn tables(&self) -> Tables<'_, T> {
        Tables {
            model: &self.model,
            layout: &self.layout,
            particles: &self.particles,
            gyroaverages: &self.gyroaverages,
        }
    }

    /// This rank's modes, in the order in which it stores them.
    pub fn order(&self) -> &[usize] {
        &self.chains.order[self.model.domain.modes.clone()]
    }

    /// For each of this rank's fields, in their stored order, its place in `[field][z][mode]`.
    pub fn field_places(&self) -> impl Iterator<Item = usize> {
        let (modes, nodes, count) = (&self.model.domain.modes, self.layout.nodes(), self.model.fields());
        self.order().iter().flat_map(move |mode| {
            (0..nodes * count).map(move |at| (at % count * nodes + at / count) * modes.len() + mode - modes.start)
        })
    }

    /// Calls `visit` with each of this rank's points for v∥ > 0 and its mirror image, and with the place of its first part
    /// and the distance between its parts.
    pub fn each_point(&self, mut visit: impl FnMut([Point; 2], usize, usize)) {
        let (layout, pitch) = (&self.layout, self.model.grid.pitch());
        for (index, &mode) in self.order().iter().enumerate() {
            for plane in 0..layout.planes() {
                let (z, species, values) = (plane / layout.species, plane % layout.species, layout.values(plane));
                for n in 0..pitch.points(z) {
                    let (band, moment) = (n / pitch.speeds.len(), n % pitch.speeds.len());
                    let points = [2 * pitch.bands() - 1 - band, band].map(|velocity| Point {
                        species,
                        moment,
                        z,
                        mode,
                        velocity,
                    });
                    visit(points, index * layout.len() + values.start + n, values.len() / PARTS);
                }
            }
        }
    }

    /// [`Tube::values`](crate::step::Tube::values), from H and its fields.
    pub fn distribution(&self, level: Level, mut g: Vec<T>, fields: &[Complex]) -> Vec<Complex> {
        let Self { model, layout, .. } = self;
        self.tables().coupling(&model.domain.modes).add_fields(level, fields, -1.0, &mut g);
        let (index, mut values) = (model.grid.indexing(), vec![Complex::ZERO; model.grid.len(layout.species)]);
        self.each_point(|[forward, backward], at, stride| {
            let part = |n: usize| Complex::new(g[at + 2 * n * stride].to_f64(), g[at + (2 * n + 1) * stride].to_f64());
            (values[index(forward)], values[index(backward)]) = (part(0) + part(1), part(0) - part(1));
        });
        values
    }

    /// Puts stored fields where the rest of the solver reads them.
    pub fn show(&self, fields: &[Complex], shown: &mut FieldEquations) {
        self.field_places().zip(fields).for_each(|(at, field)| shown.values[at] = *field);
    }
}
