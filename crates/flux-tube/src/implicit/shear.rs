//! An equilibrium E×B flow V_y = γ_E x, which moves every mode's kx as kx(0) − γ_E ky t.
//!
//! The bracket and the drifts have the true kx at every stage. It is the bracket that must, or modes would couple to the
//! wrong partners (McMillan, Ball & Brunner, Plasma Phys. Control. Fusion 61, 055006 (2019)). The gyro-averages and the
//! fields have the nearest kx of the grid, so that the responses last. When that becomes the next one, g moves there, and
//! that at the last kx is lost.

use super::chains::Chains;
use super::layout::PARTS;
use super::tables::Tables;
use crate::model::Model;
use crate::operator::FieldEquations;
use fearless_simd::Level;
use numerics::Complex;
use numerics::simd::Real;
use std::ops::Range;

/// One ky whose modes move along kx.
pub struct Move {
    /// Its places in the chains' order, from this rank's first.
    places: Range<usize>,
    /// The one of those whose g each takes.
    sources: Vec<Option<usize>>,
}

/// The first place of each of this rank's ky that moves between two strains, and its steps along kx.
pub fn rows(Model { grid, domain, .. }: &Model, [before, after]: [f64; 2]) -> impl Iterator<Item = (usize, isize)> {
    let row = move |first: usize| {
        let ky = grid.modes[first].ky;
        (first - domain.modes.start, grid.sheared(ky, after).0 - grid.sheared(ky, before).0)
    };
    domain.modes.clone().step_by(grid.kx_modes()).map(row).filter(|row| row.1 != 0)
}

/// Those of this rank between two strains.
pub fn moves(Tables { model, .. }: Tables<impl Real>, chains: &Chains, strains: [f64; 2]) -> Vec<Move> {
    let row = |(first, moved): (usize, isize)| {
        let places = first..first + model.grid.kx_modes();
        let order = &chains.order[model.domain.modes.start..][places.clone()];
        let source = |mode: &usize| order.iter().position(|&other| other == mode.wrapping_add_signed(-moved));
        Move { places, sources: order.iter().map(source).collect() }
    };
    rows(model, strains).map(row).collect()
}

/// ½ Σ nT ⟨∫ |g|²/F d³v⟩ of one mode, which is its free energy but for the fields' part.
fn entropy<T: Real>(Tables { layout, particles, .. }: Tables<T>, g: &[T]) -> f64 {
    let of_plane = |plane: usize| {
        let (values, weights) = (&g[layout.values(plane)], &particles.energy[layout.points(plane)]);
        let parts = values.chunks_exact(values.len() / PARTS).flat_map(|part| part.iter().zip(weights));
        parts.map(|(value, weight)| 0.5 * weight.to_f64() * value.to_f64().powi(2)).sum::<f64>()
    };
    (0..layout.planes()).map(of_plane).sum()
}

impl Move {
    /// Moves these modes' part of an array of this rank's, which has `len` values for each.
    pub fn shift<T: Real>(&self, len: usize, values: &mut [T]) {
        let values = &mut values[self.places.start * len..self.places.end * len];
        let old = values.to_vec();
        for (values, source) in values.chunks_exact_mut(len).zip(&self.sources) {
            match source {
                Some(source) => values.copy_from_slice(&old[source * len..][..len]),
                None => values.fill(T::default()),
            }
        }
    }

    /// Moves one level of these modes, and finds their new fields. Returns what that adds to the free energy, less
    /// that of the modes that are lost.
    pub fn apply<T: Real>(
        &self,
        (level, tables, order): (Level, Tables<T>, &[usize]),
        equations: &FieldEquations,
        values: &mut [T],
        fields: &mut [Complex],
    ) -> f64 {
        let (Tables { model, layout, .. }, Range { start, end }) = (tables, self.places.clone());
        let (len, count, modes) = (layout.len(), model.fields(), &model.domain.modes);
        let fields = &mut fields[start * layout.nodes() * count..end * layout.nodes() * count];
        let coupling = tables.coupling(&(modes.start + start..modes.start + end));
        // The place of each of their points in the field equations, and its weight.
        let points = || {
            order[start..end].iter().flat_map(|mode| {
                (0..layout.nodes()).map(move |z| {
                    (z * modes.len() + mode - modes.start, model.grid.modes[*mode].multiplicity * model.grid.average[z])
                })
            })
        };
        let interaction = |fields: &[Complex]| {
            let each = points().zip(fields.chunks_exact(count));
            each.map(|((at, weight), fields)| weight * equations.interaction(at, fields)).sum::<f64>()
        };
        let before = interaction(fields);
        coupling.add_fields(level, fields, -1.0, &mut values[start * len..end * len]);
        let leaving = (0..end - start).filter(|&place| !self.sources.contains(&Some(place))).map(|place| start + place);
        let lost: f64 = leaving
            .map(|place| model.grid.modes[order[place]].multiplicity * entropy(tables, &values[place * len..][..len]))
            .sum();
        self.shift(len, values);
        let values = &mut values[start * len..end * len];
        coupling.sources(level, values, fields);
        for ((at, _), fields) in points().zip(fields.chunks_exact_mut(count)) {
            let sources = [0, 1, 2].map(|field| fields.get(field).copied().unwrap_or_default());
            fields.copy_from_slice(&equations.respond(at, sources)[..count]);
        }
        coupling.add_fields(level, fields, 1.0, values);
        interaction(fields) - before - lost
    }
}
