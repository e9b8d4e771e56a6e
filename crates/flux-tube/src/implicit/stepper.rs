//! The arrays of an implicit tube, and the order of the parts of a step.

use super::advance::{Advance, Losses, Measure};
use super::budget;
use super::chains::Chains;
use super::fixed::Fixed;
use super::frequencies;
use super::layout::{Layout, PARTS};
use super::multistep::{Levels, STAGES};
use super::particles::{Gyroaverages, Particles};
use super::rates::{Rates, Tally};
use super::shear;
use super::transpose::Transpose;
use crate::grid::Point;
use crate::model::Model;
use crate::operator::{Budget, FieldEquations};
use crate::setup::STABILITY_RADIUS;
use crate::step::{Phases, Tube};
use bytemuck::{Pod, Zeroable, cast_slice_mut};
use fearless_simd::Level;
use numerics::Complex;
use numerics::buffer::Buffer;
use numerics::simd::{Real, lanes};
use run::checkpoint::Array;
use std::io;
use std::time::Instant;

/// What the next step needs to know of the last.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Last {
    /// The length of its stages, or zero before the first.
    pub stage: f64,
    /// Its largest frequency of advection.
    flow: f64,
    /// γ_E t at its end.
    strain: f64,
    /// The work of the sheared flow since the last step that was measured, and the time since then.
    work: f64,
    elapsed: f64,
}

pub struct ImplicitTube<T> {
    pub(super) level: Level,
    pub(super) fixed: Fixed<T>,
    /// H of this rank's modes, in the chains' order, and their fields as `[mode][z][field]`.
    pub(super) values: Levels<Buffer<T>>,
    pub(super) fields: Levels<Vec<Complex>>,
    /// What collisions added to H in the last stage. It is empty if there are none.
    pub(super) collided: Buffer<T>,
    /// The current fields as the rest of the solver reads them, and their equations for a given g.
    pub(super) shown: FieldEquations,
    pub(super) rates: Rates<T>,
    /// With several ranks: the way to this rank's planes, and their gyro-averages.
    pub(super) planes: Option<(Transpose<T>, Gyroaverages<T>)>,
    pub(super) advance: Advance<T>,
    pub(super) last: Last,
    /// The frequency of the linear terms.
    fastest: f64,
    /// What the next step is to measure, and what the last found.
    measure: Measure,
    losses: Losses,
    flow_power: f64,
    pub(super) phases: Phases,
}

impl<T: Real> ImplicitTube<T> {
    pub fn new(model: Model, level: Level) -> io::Result<Self> {
        let (all, lanes) = (model.domain.all.clone(), lanes::<T>(level));
        if all.any([all.broadcast(|| lanes) != lanes]) == [true] {
            return Err(io::Error::other("the ranks' processors have vectors of different widths"));
        }
        all.agree(Self::allocate(model, level), io::Error::other)
    }

    fn allocate(model: Model, level: Level) -> io::Result<Self> {
        let layout = Layout::new(model.grid.pitch(), model.plasma.kinetic.len(), lanes::<T>(level));
        let (chains, modes) = (Chains::new(&model.grid, &model.domain.modes), model.domain.modes.len());
        let values = Levels::new(|| Buffer::zeroed(modes * layout.len()))?;
        let rates = Rates::new(&model, &layout, &chains, level)?;
        let own_planes = |transpose: Transpose<T>| {
            Gyroaverages::new(&model, &layout, &chains.order, rates.planes.clone()).map(|own| (transpose, own))
        };
        let planes = Transpose::new(&model, &layout)?.map(own_planes).transpose()?;
        let advance = Advance::new(&model, &layout, &chains, level)?;
        let gyroaverages =
            Gyroaverages::new(&model, &layout, &chains.order[model.domain.modes.clone()], 0..layout.planes())?;
        let fixed = Fixed { particles: Particles::new(&model, &layout), model, layout, chains, gyroaverages };
        Ok(Self {
            fields: Levels::new(|| {
                io::Result::Ok(vec![Complex::ZERO; modes * fixed.layout.nodes() * fixed.model.fields()])
            })?,
            collided: Buffer::zeroed(fixed.model.physics.collisions.map_or(0, |_| modes * fixed.layout.len()))?,
            shown: budget::field_equations(fixed.tables(), fixed.order()),
            fastest: frequencies::fastest(&fixed.model, &fixed.layout, &fixed.particles).max(advance.smoothing_rate())
                + rates.force_rate(),
            last: Last::default(),
            measure: Measure::Damping,
            losses: Losses::default(),
            flow_power: 0.0,
            phases: Phases::default(),
            level,
            fixed,
            values,
            rates,
            planes,
            advance,
        })
    }

    /// Gives `replace` the gyro-averages, the predicted fields and the predicted H of this rank's planes of every mode.
    pub(super) fn with_planes<R>(
        &mut self,
        replace: impl FnOnce((&Fixed<T>, &Rates<T>), &Gyroaverages<T>, &[Complex], &mut [T]) -> R,
    ) -> R {
        let (Fixed { model, layout, gyroaverages, .. }, started) = (&self.fixed, Instant::now());
        let (values, fields, terms) = (&mut *self.values.predicted, &self.fields.predicted, (&self.fixed, &self.rates));
        let Some((transpose, gyroaverages)) = &mut self.planes else {
            return replace(terms, gyroaverages, fields, values);
        };
        let each = layout.nodes() * model.fields();
        let mut whole = vec![Complex::ZERO; model.grid.modes.len() * each];
        whole[model.domain.modes.start * each..][..fields.len()].copy_from_slice(fields);
        model.domain.all.sum(cast_slice_mut(&mut whole));
        transpose.outward(model, values);
        let begun = Instant::now();
        let (found, busy) = (replace(terms, gyroaverages, &whole, &mut transpose.received.0), begun.elapsed());
        transpose.homeward(model, values);
        self.phases.communication += (started.elapsed() - busy).as_secs_f64();
        found
    }

    /// Replaces the predicted H by its explicit rate.
    fn find_rates(&mut self) -> Tally {
        let (tally, busy) = self.with_planes(|(fixed, rates), gyroaverages, fields, values| {
            let started = Instant::now();
            (
                rates.apply(&fixed.model, (&fixed.layout, &fixed.particles), gyroaverages, fields, values),
                started.elapsed(),
            )
        });
        self.phases.bracket += busy.as_secs_f64();
        tally
    }

    /// Moves the strain on to the end of the coming stage. Returns it before and after, if there is a sheared flow.
    pub(super) fn add_strain(&mut self) -> Option<[f64; 2]> {
        let (before, rate) = (self.last.strain, self.fixed.model.physics.flow_shear);
        self.last.strain += rate * self.last.stage;
        (rate != 0.0).then_some([before, self.last.strain])
    }

    /// Moves kx on to the end of the coming stage. Returns the work that this does on this rank's modes.
    fn follow_flow(&mut self) -> f64 {
        let (Some(strains), fixed, started) = (self.add_strain(), &self.fixed, Instant::now()) else { return 0.0 };
        self.rates.follow_flow(&fixed.model, strains[1]);
        let moves = shear::moves(fixed.tables(), &fixed.chains, strains);
        let levels: Vec<_> = self.values.named().into_iter().zip(self.fields.named()).collect();
        let work = parallel::map(levels, |((_, values), (_, fields))| {
            let context = (self.level, fixed.tables(), fixed.order());
            moves.iter().map(|own| own.apply(context, &self.shown, values, fields)).sum::<f64>()
        });
        if !self.collided.is_empty() {
            moves.iter().for_each(|own| own.shift(fixed.layout.len(), &mut self.collided));
        }
        self.phases.fields += started.elapsed().as_secs_f64();
        work[0]
    }

    /// Makes the tables for a step of this length. If that is new, returns the ratio by which the history must be stretched.
    pub(super) fn set_stage(&mut self, step: f64) -> Option<f64> {
        // The steps between two samples differ in their last bits, and are one step.
        let (stage, started) = (f64::from((step / STAGES as f64) as f32), Instant::now());
        self.advance.factorise(self.fixed.tables(), stage);
        self.phases.factorisation += started.elapsed().as_secs_f64();
        (stage != self.last.stage).then(|| stage / std::mem::replace(&mut self.last.stage, stage))
    }

    fn stretch(&mut self, ratio: f64) {
        self.values.map(|own| &mut **own).stretch(ratio);
        self.fields.map(|own| cast_slice_mut::<_, f64>(own)).stretch(ratio);
        let factor = T::from_f64(if ratio.is_finite() { ratio } else { 0.0 });
        self.collided.iter_mut().for_each(|change| *change *= factor);
    }

    /// What a stage of the coming step measures. The first is 1.
    pub(super) fn measure_at(&self, stage: usize) -> Measure {
        if stage == STAGES { self.measure } else { Measure::Nothing }
    }

    /// Takes what this rank found in a step: its largest frequency of advection, the sheared flow's work, and its losses.
    pub(super) fn end_step(&mut self, step: f64, [flow, work]: [f64; 2], losses: Losses) {
        let (all, mut flow, mut work) = (&self.fixed.model.domain.all, [flow], [work]);
        self.losses = losses;
        all.sum(cast_slice_mut(std::slice::from_mut(&mut self.losses)));
        all.max(&mut flow);
        all.sum(&mut work);
        self.last =
            Last { flow: flow[0], work: self.last.work + work[0], elapsed: self.last.elapsed + step, ..self.last };
        if std::mem::replace(&mut self.measure, Measure::Damping) == Measure::All {
            self.flow_power = std::mem::take(&mut self.last.work) / std::mem::take(&mut self.last.elapsed);
        }
    }

    /// The stable step, if every rank's fields are `finite`.
    pub(super) fn step_limit(&self, finite: bool) -> Option<f64> {
        let [broken] = self.fixed.model.domain.all.any([!finite]);
        (!broken).then(|| (STABILITY_RADIUS / (self.fastest + self.last.flow)).min(self.fixed.model.accurate_step))
    }

    /// Takes `values.current` for g, and makes it a state with no history.
    fn start(&mut self) {
        let (coupling, level) = (self.fixed.tables().coupling(&self.fixed.model.domain.modes), self.level);
        let fields = &mut self.fields.current;
        coupling.sources(level, &self.values.current, fields);
        self.fixed.show(fields, &mut self.shown);
        self.shown.solve(&self.fixed.model);
        self.fixed.field_places().zip(&mut *fields).for_each(|(at, field)| *field = self.shown.values[at]);
        coupling.add_fields(level, fields, 1.0, &mut self.values.current);
        self.fields.older.clone_from(fields);
        self.fields.predicted.clone_from(fields);
        self.values.older.copy_from_slice(&self.values.current);
        self.values.predicted.copy_from_slice(&self.values.current);
        let mut flow = [self.find_rates().flow];
        self.values.predicted.copy_from_slice(&self.values.current);
        self.fixed.model.domain.all.max(&mut flow);
        self.last = Last { stage: 0.0, flow: flow[0], ..self.last };
    }
}

impl<T: Real> Tube for ImplicitTube<T> {
    fn model(&self) -> &Model {
        &self.fixed.model
    }

    fn fill(&mut self, value: &(dyn Fn(Point) -> Complex + Sync)) {
        let values = &mut *self.values.current;
        self.fixed.each_point(|points, at, stride| {
            let [forward, backward] = points.map(value);
            let (even, odd) = (0.5 * (forward + backward), 0.5 * (forward - backward));
            (at..)
                .step_by(stride)
                .zip([even.re, even.im, odd.re, odd.im])
                .for_each(|(at, part)| values[at] = T::from_f64(part));
        });
        self.start();
    }

    fn values(&self) -> Vec<Complex> {
        self.fixed.distribution(self.level, self.values.current.to_vec(), &self.fields.current)
    }

    fn scale(&mut self, factor: f64) {
        self.collided.iter_mut().for_each(|change| *change *= T::from_f64(factor));
        for ((_, values), (_, fields)) in self.values.named().into_iter().zip(self.fields.named()) {
            values.iter_mut().for_each(|value| *value *= T::from_f64(factor));
            fields.iter_mut().for_each(|field| *field *= factor);
        }
        self.restored();
    }

    fn field(&self, index: usize) -> &[Complex] {
        self.shown.of(index)
    }

    fn stable_step(&self) -> Option<f64> {
        self.step_limit(self.shown.is_finite())
    }

    fn step_damping(&self) -> f64 {
        self.losses.damping
    }

    fn measure_next_step(&mut self) {
        self.measure = Measure::All;
    }

    fn step(&mut self, step: f64) {
        self.set_stage(step).inspect(|&ratio| self.stretch(ratio));
        let (mut flow, mut work, mut power) = (0.0_f64, 0.0, 0.0);
        for stage in 1..=STAGES {
            work += self.follow_flow();
            let (tally, measure, started) = (self.find_rates(), self.measure_at(stage), Instant::now());
            let (values, fields) = (self.values.map(|own| &mut **own), self.fields.map(|own| &mut **own));
            self.advance.stage(self.fixed.tables(), values, fields, &mut self.collided, measure);
            self.values.rotate();
            self.fields.rotate();
            (flow, power) = (flow.max(tally.flow), tally.power);
            self.phases.streaming += started.elapsed().as_secs_f64();
        }
        let losses = self.advance.losses();
        self.end_step(step, [flow, work], Losses { prediction: losses.prediction + power, ..losses });
        self.restored();
    }

    fn budget(&mut self) -> Budget {
        let _span = self.fixed.model.domain.all.timeline.phase("diagnostics");
        let budget = budget::measure(
            self.fixed.tables(),
            self.fixed.order(),
            &self.values.current,
            (&self.fields.current, &self.shown),
        );
        Budget {
            drive: budget.drive + self.flow_power,
            field_energy: self.field_energy(),
            grid_dissipation: self.losses.grid,
            collisions: self.losses.collisions,
            step_dissipation: self.losses.damping + self.losses.prediction,
            ..budget
        }
    }

    fn field_energy(&self) -> f64 {
        self.shown.energies(&self.fixed.model).field
    }

    fn strain(&self) -> f64 {
        self.last.strain
    }

    fn bracket(&self) -> Vec<Complex> {
        Vec::new()
    }

    fn take_phases(&mut self) -> Phases {
        std::mem::take(&mut self.phases)
    }

    fn arrays(&mut self, prefix: &str) -> Vec<Array<'_>> {
        let Fixed { model, layout, .. } = &self.fixed;
        let (modes, nodes, count) = (&model.domain.modes, layout.nodes(), model.fields());
        let (mode_axis, mut arrays) = (("mode", model.grid.modes.len(), modes.clone()), Vec::new());
        // Chains lie within a ky, so their order is the same on any number of ranks.
        let collided = model.physics.collisions.map(|_| ("collided", &mut self.collided));
        for (level, values) in self.values.named().into_iter().chain(collided) {
            let mut rests: Vec<&mut [T]> = values.chunks_mut(layout.len()).collect();
            for z in 0..nodes {
                let (stride, points) = (layout.points(z * layout.species).len(), model.grid.pitch().points(z));
                let axes = [
                    mode_axis.clone(),
                    ("species", layout.species, 0..layout.species),
                    ("part", PARTS, 0..PARTS),
                    ("point", points, 0..points),
                ];
                let blocks = rests.iter_mut().filter_map(|rest| rest.split_off_mut(..layout.species * PARTS * stride));
                arrays.push(Array::new(
                    format!("{prefix}{level} distribution at z {z}"),
                    &axes,
                    blocks.collect(),
                    stride,
                ));
            }
        }
        for (level, fields) in self.fields.named() {
            let axes = [mode_axis.clone(), ("z", nodes, 0..nodes), ("field", count, 0..count), ("part", 2, 0..2)];
            arrays.push(Array::new::<f64>(format!("{prefix}{level} fields"), &axes, vec![cast_slice_mut(fields)], 2));
        }
        let last = vec![cast_slice_mut(std::slice::from_mut(&mut self.last))];
        arrays.push(
            Array::new::<f64>(format!("{prefix}last step"), &[("value", 5, 0..5)], last, 5)
                .shared_by(&model.domain.all),
        );
        arrays
    }

    fn restored(&mut self) {
        self.fixed.show(&self.fields.current, &mut self.shown);
    }
}
