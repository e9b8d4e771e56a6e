//! A direct solver for (σ − L) g = b, whose cost does not depend on how fast electrons stream or Alfvén waves travel.
//!
//! For given fields, [`Kinetic`] solves (σ − A) H = b + (σ + iω_*)(Z/T) √F χ. Doing so for every field at every point
//! gives the plasma's response, and so a small dense system for the fields alone (as in Kotschenreuther, Rewoldt & Tang,
//! Comput. Phys. Commun. 88, 128 (1995)). It is exact without collisions, and with them a preconditioner.
//!
//! For a transposed problem, σ + iω_* multiplies H in the fields' sources instead.

use super::kinetic::Kinetic;
use super::linear_operator::LinearOperator;
use super::slab::Rows;
use crate::operator::OPEN_END;
use crate::setup::{PANEL, REACH};
use numerics::Complex;

pub struct Resolvent {
    pub pole: Complex,
    kinetic: Kinetic,
    /// The inverse of the fields' system, whose unknowns are `[place in the rows' order][field]`.
    fields: Vec<Complex>,
}

/// A resolvent in the making. On a fine grid that takes minutes, so it is done a part at a time.
pub struct Factorisation {
    resolvent: Resolvent,
    /// The panels of the fields' system that are done.
    panels: usize,
}

impl Factorisation {
    pub fn new(linear: &LinearOperator, pole: Complex) -> Self {
        Self { resolvent: Resolvent { pole, kinetic: Kinetic::new(linear, pole), fields: Vec::new() }, panels: 0 }
    }

    /// Gives each thread a part of the kinetic equation or, after those, a panel of the fields' system. Says whether all
    /// are done.
    pub fn advance(&mut self, linear: &LinearOperator) -> bool {
        let (resolvent, threads) = (&mut self.resolvent, rayon::current_num_threads());
        if resolvent.kinetic.factorise_some(linear) {
            return false;
        }
        let (size, mut system) = (resolvent.field_unknowns(linear), std::mem::take(&mut resolvent.fields));
        system.resize(size * size, Complex::ZERO);
        let [start, end] = [self.panels, self.panels + threads].map(|panels| size.min(panels * PANEL) * size);
        resolvent.field_system(linear, self.panels, &mut system[start..end]);
        (resolvent.fields, self.panels) = (system, self.panels + threads);
        end == size * size
    }

    /// Does what is left.
    pub fn finish(mut self, linear: &LinearOperator) -> Resolvent {
        while self.panels * PANEL < self.resolvent.field_unknowns(linear) {
            self.advance(linear);
        }
        dense::invert(&mut self.resolvent.fields);
        self.resolvent
    }
}

impl Resolvent {
    fn field_unknowns(&self, linear: &LinearOperator) -> usize {
        linear.model().fields() * linear.rows()
    }

    /// (σ + iω_*)(Z/T) √F χ against v∥ in one row, for these fields.
    fn forcing<'a>(
        &self,
        linear: &'a LinearOperator,
        slab: usize,
        row: usize,
        fields: [Complex; 3],
    ) -> impl Iterator<Item = Complex> + use<'a> {
        let (parts, plain) = (linear.adiabatic_part(slab, row, fields), linear.is_transposed());
        parts.zip(linear.drive(slab, row, self.pole)).map(move |(part, drive)| if plain { part } else { part * drive })
    }

    /// What the fields of one row send in through an open end: each row that it enters, and its forcing.
    fn inflow(linear: &LinearOperator, slab: usize, row: usize, fields: [Complex; 3]) -> Vec<(usize, Vec<Complex>)> {
        let (operator, mut terms) = (&linear.tube.operator, Vec::new());
        let near = operator.neighbours[row][1..3].iter().filter(|&&distance| distance != OPEN_END);
        for target in near.map(|&distance| row.wrapping_add_signed(distance as isize)).chain([row]) {
            let links = operator.neighbours[target];
            let end = operator.ends[linear.plane(slab, target)].as_ref().filter(|_| links.contains(&OPEN_END));
            if let Some(end) =
                end.filter(|end| target == row || target.wrapping_add_signed(links[end.beside] as isize) == row)
            {
                let parts = linear.adiabatic_part(slab, row, [fields[0], Complex::ZERO, fields[2]]);
                terms.push((
                    target,
                    parts.zip(&end.entering[usize::from(target != row)]).map(|(part, weight)| part * weight).collect(),
                ));
            }
        }
        terms
    }

    /// K, less the sources that each field gives rise to through g = H − (Z/T) √F χ. `system` is some panels of
    /// it, from the panel `start` on, and is zero.
    fn field_system(&self, linear: &LinearOperator, start: usize, system: &mut [Complex]) {
        let (size, group) = (self.field_unknowns(linear), self.kinetic.group);
        parallel::for_chunks(system, PANEL * size, 1, &|panel, system| {
            let (first, len) = ((start + panel) * PANEL, linear.rows() * linear.points() * system.len() / size);
            let mut values = vec![Complex::ZERO; group * len];
            for slab in (0..linear.model().domain.slabs()).step_by(group) {
                values.fill(Complex::ZERO);
                (slab..)
                    .zip(values.chunks_mut(len))
                    .for_each(|(slab, own)| self.force(linear, slab, first, own, system));
                self.kinetic.solve(slab / group, &mut values, (first / linear.model().fields()).saturating_sub(1));
                (slab..).zip(values.chunks_mut(len)).for_each(|(slab, own)| self.respond(linear, slab, own, system));
            }
        });
    }

    /// Sets a slab's forcing by the fields' unknowns from `first` on, and adds what does not depend on H to `system`.
    fn force(
        &self,
        linear: &LinearOperator,
        slab: usize,
        first: usize,
        values: &mut [Complex],
        system: &mut [Complex],
    ) {
        let (model, Rows { order, places, .. }) = (linear.model(), &self.kinetic.rows);
        let (count, size) = (model.fields(), self.field_unknowns(linear));
        let columns = system.len() / size;
        for (column, system) in system.chunks_mut(size).enumerate() {
            let (place, field) = ((first + column) / count, (first + column) % count);
            let (row, unit) = (order[place], [0, 1, 2].map(|n| f64::from(n == field).into()));
            let parts: Vec<Complex> = linear.adiabatic_part(slab, row, unit).take(linear.points()).collect();
            let mut own = [Complex::ZERO; 2];
            linear.moments(&parts, &mut own);
            let sources = linear.row_sources(slab, row)(&own);
            let target = &mut values[self.kinetic.line(place, column, columns)];
            target.iter_mut().zip(self.forcing(linear, slab, row, unit)).for_each(|(value, force)| *value = force);
            for (target, forces) in Self::inflow(linear, slab, row, unit) {
                let target = &mut values[self.kinetic.line(places[target], column, columns)];
                target.iter_mut().zip(forces).for_each(|(value, force)| *value += force);
            }
            for n in 0..count {
                let own = if slab == 0 { linear.tube.field.equations.matrix(row)[n][field] } else { 0.0 };
                system[place * count + n] += own + sources[n];
            }
        }
    }

    /// Takes the sources that a slab's H makes from `system`.
    fn respond(&self, linear: &LinearOperator, slab: usize, values: &mut [Complex], system: &mut [Complex]) {
        let (points, count, size) = (linear.points(), linear.model().fields(), self.field_unknowns(linear));
        let (columns, order) = (system.len() / size, &self.kinetic.rows.order);
        for (place, &row) in order.iter().enumerate().filter(|_| linear.is_transposed()) {
            for column in 0..columns {
                let line = values[self.kinetic.line(place, column, columns)].iter_mut();
                line.zip(linear.drive(slab, row, self.pole)).for_each(|(value, drive)| *value *= drive);
            }
        }
        let mut moments = vec![Complex::ZERO; 2 * order.len() * columns];
        linear.moments(values, &mut moments);
        for (place, &row) in order.iter().enumerate() {
            let sources = linear.row_sources(slab, row);
            for (column, system) in system.chunks_mut(size).enumerate() {
                let sources = sources(&moments[2 * self.kinetic.line(place, column, columns).start / points..]);
                system[place * count..][..count].iter_mut().zip(sources).for_each(|(entry, source)| *entry -= source);
            }
        }
    }

    /// Replaces a vector by (σ − A)⁻¹ times it.
    fn solve_slabs(&self, points: usize, values: &mut [Complex]) {
        let (order, len) = (&self.kinetic.rows.order, self.kinetic.rows.order.len() * points);
        parallel::for_chunks(values, self.kinetic.group * len, 1, &|group, values| {
            let mut ordered = Vec::with_capacity(values.len());
            for values in values.chunks(len) {
                order.iter().for_each(|row| ordered.extend_from_slice(&values[row * points..][..points]));
            }
            self.kinetic.solve(group, &mut ordered, 0);
            for (values, ordered) in values.chunks_mut(len).zip(ordered.chunks(len)) {
                for (row, solved) in order.iter().zip(ordered.chunks(points)) {
                    values[row * points..][..points].copy_from_slice(solved);
                }
            }
        });
    }

    pub fn solve(&self, linear: &LinearOperator, b: &[Complex]) -> Vec<Complex> {
        let (points, count, mut values) = (linear.points(), linear.model().fields(), b.to_vec());
        let order = &self.kinetic.rows.order;
        self.solve_slabs(points, &mut values);
        if linear.is_transposed() {
            linear.drive_all(&mut values, self.pole, |drive| drive);
        }
        let mut fields = linear.sources(&values);
        let sources: Vec<Complex> = order.iter().flat_map(|&row| &fields[row][..count]).copied().collect();
        let mut solved = vec![Complex::ZERO; sources.len()];
        dense::multiply(&mut solved, &self.fields, sources.len(), &sources);
        for (&row, solved) in order.iter().zip(solved.chunks(count)) {
            fields[row] = [0, 1, 2].map(|field| solved.get(field).copied().unwrap_or_default());
        }
        linear.each_row(&mut values, |slab, row, values| {
            let b = &b[(slab * fields.len() + row) * points..];
            let forces = self.forcing(linear, slab, row, fields[row]);
            values.iter_mut().zip(b).zip(forces).for_each(|((value, b), force)| *value = b + force);
        });
        for (slab, values) in values.chunks_mut(fields.len() * points).enumerate() {
            let ends = order[..REACH].iter().chain(&order[fields.len() - REACH..]);
            for (target, forces) in ends.flat_map(|&row| Self::inflow(linear, slab, row, fields[row])) {
                values[target * points..][..points].iter_mut().zip(forces).for_each(|(value, force)| *value += force);
            }
        }
        self.solve_slabs(points, &mut values);
        let own = linear.is_transposed().then(|| linear.fields_of_whole(&values));
        let fields = own.as_ref().unwrap_or(&fields);
        linear.each_row(&mut values, |slab, row, values| {
            values
                .iter_mut()
                .zip(linear.adiabatic_part(slab, row, fields[row]))
                .for_each(|(value, part)| *value -= part);
        });
        values
    }
}
