//! A direct solver for (σ − L) g = b, which takes streaming electrons and Alfvén waves in its stride.
//!
//! For given fields each slab is on its own: (σ − A) H = b + (σ + iω_*)(Z/T) √F χ, where A is the stencil of
//! [`super::operator`]. With the points along the tube taken two at a time, that is block tridiagonal.
//! Solving it for every field at every point gives the plasma's response, and so a small dense system
//! for the fields alone (as in Kotschenreuther, Rewoldt & Tang, Comput. Phys. Commun. 88, 128 (1995)).
//!
//! It is exact without collisions. With them it is a preconditioner: a red–black Gauss–Seidel sweep over μ,
//! in which the odd slabs *follow* the even ones beside them.
//!
//! For a transposed problem, σ + iω_* multiplies H in the fields' sources instead.

use super::Pencil;
use super::operator::OPEN_END;
use crate::domain::REACH;
use crate::grid::{DERIVATIVE, OFFSETS};
use numerics::Complex;
use numerics::blocks::{BlockTridiagonal, Link};
use rayon::prelude::*;

/// Right-hand sides that are solved together, as products of matrices.
const PANEL: usize = 48;

pub struct Resolvent {
    pub pole: Complex,
    /// The rows of a slab, in the order of the blocks.
    order: Vec<usize>,
    /// Each row's place in that order.
    places: Vec<usize>,
    /// The rows in a block.
    width: usize,
    slabs: Vec<BlockTridiagonal>,
    /// For each slab that follows, the weights of collisions on the slabs beside it, as `[place][v∥]`.
    beside: Vec<Vec<[[f64; 3]; 2]>>,
    /// The slabs of each species.
    moments: usize,
    /// The inverse of the fields' system, whose unknowns are `[place in the order][field]`.
    fields: Vec<Complex>,
}

/// A resolvent in the making. On a fine grid that takes minutes, so it is done a part at a time.
pub struct Factorisation {
    resolvent: Resolvent,
    /// The panels of the fields' system that are done.
    panels: usize,
}

impl Factorisation {
    pub fn new(pencil: &Pencil, pole: Complex) -> Self {
        Self { resolvent: Resolvent::unfactorised(pencil, pole), panels: 0 }
    }

    /// Gives each thread a slab to factorise or, after those, a panel of the fields' system. Says whether all are done.
    pub fn advance(&mut self, pencil: &Pencil) -> bool {
        let (resolvent, threads) = (&mut self.resolvent, rayon::current_num_threads());
        let (done, slabs) = (resolvent.slabs.len(), pencil.model().domain.slabs());
        if done < slabs {
            let batch = (done..slabs.min(done + threads)).into_par_iter();
            let factors: Vec<_> = batch.map(|slab| resolvent.factorise(pencil, slab)).collect();
            resolvent.slabs.extend(factors);
            return false;
        }
        let (size, mut system) = (resolvent.field_unknowns(pencil), std::mem::take(&mut resolvent.fields));
        system.resize(size * size, Complex::ZERO);
        let [start, end] = [self.panels, self.panels + threads].map(|panels| size.min(panels * PANEL) * size);
        resolvent.field_system(pencil, self.panels, &mut system[start..end]);
        (resolvent.fields, self.panels) = (system, self.panels + threads);
        end == size * size
    }

    /// Does what is left.
    pub fn finish(mut self, pencil: &Pencil) -> Resolvent {
        while self.panels * PANEL < self.resolvent.field_unknowns(pencil) {
            self.advance(pencil);
        }
        dense::invert(&mut self.resolvent.fields);
        self.resolvent
    }
}

impl Resolvent {
    fn unfactorised(pencil: &Pencil, pole: Complex) -> Self {
        let (grid, rows) = (&pencil.model().grid, pencil.rows());
        // A periodic tube is folded in two, which brings its ends together.
        let periodic = grid.modes[0].links[0].is_some();
        let along = (0..rows).map(|n| if periodic { [n / 2, rows - 1 - n / 2][n % 2] } else { n });
        let order: Vec<usize> = along.map(|n| n % grid.theta.len() * grid.modes.len() + n / grid.theta.len()).collect();
        let mut places = vec![0; rows];
        order.iter().enumerate().for_each(|(place, &row)| places[row] = place);
        let (moments, width) = (grid.moment.len(), REACH << usize::from(periodic));
        let beside = (0..pencil.model().domain.slabs()).map(|slab| {
            let collisions = pencil.tube.arrays.collisions.iter().filter(|_| slab % moments % 2 == 1);
            let points = || order.iter().flat_map(|&row| (0..pencil.points()).map(move |v| (row, v)));
            collisions
                .flat_map(|c| points().map(move |(row, v)| c.neighbour_weights(slab, [row / grid.modes.len(), row], v)))
                .collect()
        });
        let beside = beside.collect();
        Self { pole, order, places, width, slabs: Vec::new(), beside, moments, fields: Vec::new() }
    }

    fn field_unknowns(&self, pencil: &Pencil) -> usize {
        pencil.model().fields() * self.order.len()
    }

    /// The sides (below, above) and the slabs that this one follows.
    fn leaders(&self, slab: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let sides =
            if self.beside[slab].is_empty() { 0 } else { 1 + usize::from(!(slab + 1).is_multiple_of(self.moments)) };
        (0..sides).map(move |side| (side, slab + 2 * side - 1))
    }

    /// Adds what collisions bring to one row of a slab from H in the same row on one side.
    fn follow(&self, slab: usize, side: usize, place: usize, leader: &[Complex], target: &mut [Complex]) {
        let (weights, last) = (&self.beside[slab][place * leader.len()..], leader.len() - 1);
        for (v, (target, weights)) in target.iter_mut().zip(weights).enumerate() {
            // The weights beyond the ends are zero.
            let [below, own, above] = weights[side];
            *target += below * leader[v.saturating_sub(1)] + own * leader[v] + above * leader[last.min(v + 1)];
        }
    }

    /// σ − A of one slab.
    fn factorise(&self, pencil: &Pencil, slab: usize) -> BlockTridiagonal {
        let (operator, points) = (&pencil.tube.operator, pencil.points());
        let (profiles, modes, mut links) = (&operator.profiles, operator.modes.len(), Vec::new());
        for (to, &row) in self.order.iter().enumerate() {
            let index = pencil.plane(slab, row);
            let (plane, distances) = (&operator.planes[index], operator.neighbours[row]);
            let end = operator.ends[index].as_ref().filter(|_| distances.contains(&OPEN_END));
            for (n, distance) in distances.into_iter().enumerate().filter(|(_, distance)| *distance != OPEN_END) {
                let outflow = |v: usize| end.filter(|end| end.beside == n).map_or(0.0, |end| end.other[v]);
                let weight = |v: usize| {
                    plane.streaming * DERIVATIVE[n] * profiles.speed[v]
                        - operator.factors[0][0] * plane.dissipation[n]
                        - outflow(v)
                };
                let from = self.places[row.wrapping_add_signed(distance as isize)];
                links.push(Link { to, from, weights: (0..points).map(|v| [weight(v); 2]).collect() });
            }
        }
        BlockTridiagonal::new(self.order.len(), self.width, points, links, |place, add| {
            let row = self.order[place];
            let (index, [kx, ky, _]) = (pencil.plane(slab, row), operator.modes[row % modes]);
            let (plane, [still, moving]) =
                (&operator.planes[index], operator.planes[index].drift.map(|[x, y]| x * kx + y * ky));
            let end = operator.ends[index].as_ref().filter(|_| operator.neighbours[row].contains(&OPEN_END));
            for v in 0..points {
                let drift =
                    (still + profiles.square[v] * moving).clamp(-plane.max_drift_frequency, plane.max_drift_frequency);
                let own = operator.factors[0][0] * plane.dissipation[4]
                    + plane.velocity_dissipation * profiles.dissipation[4][v];
                add(v, v, self.pole + Complex::new(-own - end.map_or(0.0, |end| end.own[v]), drift));
                let stencil = OFFSETS.into_iter().enumerate().map(|(n, offset)| {
                    (
                        offset,
                        plane.mirror * profiles.derivative[n][v]
                            + plane.velocity_dissipation * profiles.dissipation[n][v],
                    )
                });
                let collisions = pencil
                    .tube
                    .arrays
                    .collisions
                    .iter()
                    .flat_map(|c| (-1..).zip(c.own_weights(slab, [row / modes, row], v)));
                for (offset, weight) in
                    stencil.chain(collisions).filter(|(offset, _)| v.wrapping_add_signed(*offset) < points)
                {
                    add(v, v.wrapping_add_signed(offset), (-weight).into());
                }
            }
        })
    }

    /// (σ + iω_*)(Z/T) √F χ against v∥ in one row, for these fields.
    fn forcing<'a>(
        &self,
        pencil: &'a Pencil,
        slab: usize,
        row: usize,
        fields: [Complex; 3],
    ) -> impl Iterator<Item = Complex> + use<'a> {
        let (parts, plain) = (pencil.adiabatic_part(slab, row, fields), pencil.is_transposed());
        parts.zip(pencil.drive(slab, row, self.pole)).map(move |(part, drive)| if plain { part } else { part * drive })
    }

    /// What the fields of one row send in through an open end: each row that it enters, and its forcing.
    fn inflow(pencil: &Pencil, slab: usize, row: usize, fields: [Complex; 3]) -> Vec<(usize, Vec<Complex>)> {
        let (operator, mut terms) = (&pencil.tube.operator, Vec::new());
        let near = operator.neighbours[row][1..3].iter().filter(|&&distance| distance != OPEN_END);
        for target in near.map(|&distance| row.wrapping_add_signed(distance as isize)).chain([row]) {
            let links = operator.neighbours[target];
            let end = operator.ends[pencil.plane(slab, target)].as_ref().filter(|_| links.contains(&OPEN_END));
            if let Some(end) =
                end.filter(|end| target == row || target.wrapping_add_signed(links[end.beside] as isize) == row)
            {
                let parts = pencil.adiabatic_part(slab, row, [fields[0], Complex::ZERO, fields[2]]);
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
    fn field_system(&self, pencil: &Pencil, start: usize, system: &mut [Complex]) {
        let (model, points) = (pencil.model(), pencil.points());
        let (count, size) = (model.fields(), self.field_unknowns(pencil));
        let mut sequence: Vec<usize> = (0..self.slabs.len()).collect();
        sequence.sort_by_key(|&slab| self.leaders(slab).last().map_or((slab, 0), |(_, leader)| (leader, 1 + slab)));
        system.par_chunks_mut(PANEL * size).with_max_len(1).enumerate().for_each(|(panel, system)| {
            let (columns, first) = (system.len() / size, (start + panel) * PANEL);
            // The slab in hand, and the last two that led.
            let [mut values, earlier, later] =
                [(); 3].map(|()| vec![Complex::ZERO; self.order.len() * points * columns]);
            let (mut led, mut driven) = ([earlier, later], Vec::new());
            let mut moments = vec![Complex::ZERO; 2 * self.order.len() * columns];
            for &slab in &sequence {
                let matrix = &self.slabs[slab];
                values.fill(Complex::ZERO);
                for (column, system) in system.chunks_mut(size).enumerate() {
                    let (place, field) = ((first + column) / count, (first + column) % count);
                    let (row, unit) = (self.order[place], [0, 1, 2].map(|n| f64::from(n == field).into()));
                    let target = &mut values[matrix.place(place, column, columns)];
                    let parts: Vec<Complex> = pencil.adiabatic_part(slab, row, unit).take(points).collect();
                    let mut own = [Complex::ZERO; 2];
                    pencil.moments(&parts, &mut own);
                    let sources = pencil.row_sources(slab, row)(&own);
                    target
                        .iter_mut()
                        .zip(self.forcing(pencil, slab, row, unit))
                        .for_each(|(value, force)| *value = force);
                    for (target, forces) in Self::inflow(pencil, slab, row, unit) {
                        let target = &mut values[matrix.place(self.places[target], column, columns)];
                        target.iter_mut().zip(forces).for_each(|(value, force)| *value += force);
                    }
                    for n in 0..count {
                        let own = if slab == 0 { pencil.tube.field.matrix(model, row)[n][field] } else { 0.0 };
                        system[place * count + n] += own + sources[n];
                    }
                }
                let leaders = self.leaders(slab).count();
                for (side, leader) in led[2 - leaders..].iter().enumerate() {
                    for (place, column) in (0..self.order.len()).flat_map(|place| (0..columns).map(move |n| (place, n)))
                    {
                        let line = matrix.place(place, column, columns);
                        self.follow(slab, side, place, &leader[line.clone()], &mut values[line]);
                    }
                }
                matrix.solve(&mut values, if leaders == 0 { (first / count).saturating_sub(1) } else { 0 });
                if pencil.is_transposed() {
                    driven.clone_from(&values);
                    for (place, &row) in self.order.iter().enumerate() {
                        for column in 0..columns {
                            let line = driven[matrix.place(place, column, columns)].iter_mut();
                            line.zip(pencil.drive(slab, row, self.pole)).for_each(|(value, drive)| *value *= drive);
                        }
                    }
                }
                pencil.moments(if pencil.is_transposed() { &driven } else { &values }, &mut moments);
                for (place, &row) in self.order.iter().enumerate() {
                    let sources = pencil.row_sources(slab, row);
                    for (column, system) in system.chunks_mut(size).enumerate() {
                        let sources = sources(&moments[2 * matrix.place(place, column, columns).start / points..]);
                        system[place * count..][..count]
                            .iter_mut()
                            .zip(sources)
                            .for_each(|(entry, source)| *entry -= source);
                    }
                }
                if leaders == 0 {
                    led.swap(0, 1);
                    std::mem::swap(&mut led[1], &mut values);
                }
            }
        });
    }

    /// Replaces a vector by (σ − A)⁻¹ times it.
    fn solve_slabs(&self, points: usize, values: &mut [Complex]) {
        let solve = |slab: usize, values: &mut [Complex], led: &[(usize, &mut [Complex])]| {
            let mut ordered = Vec::with_capacity(values.len());
            self.order.iter().for_each(|row| ordered.extend_from_slice(&values[row * points..][..points]));
            for (side, leader) in self.leaders(slab) {
                let leader = &led[led.partition_point(|(slab, _)| *slab < leader)].1;
                for (place, (row, target)) in self.order.iter().zip(ordered.chunks_mut(points)).enumerate() {
                    self.follow(slab, side, place, &leader[row * points..][..points], target);
                }
            }
            self.slabs[slab].solve(&mut ordered, 0);
            for (row, solved) in self.order.iter().zip(ordered.chunks(points)) {
                values[row * points..][..points].copy_from_slice(solved);
            }
        };
        let slabs = values.chunks_mut(self.order.len() * points).enumerate();
        let (mut leading, mut following): (Vec<_>, Vec<_>) = slabs.partition(|(slab, _)| self.beside[*slab].is_empty());
        leading.par_iter_mut().for_each(|(slab, values)| solve(*slab, values, &[]));
        following.par_iter_mut().for_each(|(slab, values)| solve(*slab, values, &leading));
    }

    pub fn solve(&self, pencil: &Pencil, b: &[Complex]) -> Vec<Complex> {
        let (points, count, mut values) = (pencil.points(), pencil.model().fields(), b.to_vec());
        self.solve_slabs(points, &mut values);
        if pencil.is_transposed() {
            pencil.drive_all(&mut values, self.pole, |drive| drive);
        }
        let mut fields = pencil.sources(&values);
        let sources: Vec<Complex> = self.order.iter().flat_map(|&row| &fields[row][..count]).copied().collect();
        let mut solved = vec![Complex::ZERO; sources.len()];
        dense::multiply(&mut solved, &self.fields, sources.len(), &sources);
        for (&row, solved) in self.order.iter().zip(solved.chunks(count)) {
            fields[row] = [0, 1, 2].map(|field| solved.get(field).copied().unwrap_or_default());
        }
        let place = |index: usize| (index / fields.len(), index % fields.len());
        values.par_chunks_mut(points).zip(b.par_chunks(points)).enumerate().for_each(|(index, (values, b))| {
            let (slab, row) = place(index);
            let forces = self.forcing(pencil, slab, row, fields[row]);
            values.iter_mut().zip(b).zip(forces).for_each(|((value, b), force)| *value = b + force);
        });
        for (slab, values) in values.chunks_mut(fields.len() * points).enumerate() {
            let ends = self.order[..REACH].iter().chain(&self.order[fields.len() - REACH..]);
            for (target, forces) in ends.flat_map(|&row| Self::inflow(pencil, slab, row, fields[row])) {
                values[target * points..][..points].iter_mut().zip(forces).for_each(|(value, force)| *value += force);
            }
        }
        self.solve_slabs(points, &mut values);
        let own = pencil.is_transposed().then(|| pencil.fields_of_whole(&values));
        let fields = own.as_ref().unwrap_or(&fields);
        values.par_chunks_mut(points).enumerate().for_each(|(index, values)| {
            let (slab, row) = place(index);
            values
                .iter_mut()
                .zip(pencil.adiabatic_part(slab, row, fields[row]))
                .for_each(|(value, part)| *value -= part);
        });
        values
    }
}
