//! The arrays of a tube, and the order of the parts of a step.

use super::advection::Advection;
use super::collisions::Collisions;
use super::distribution::{Distribution, EDGE_VALUES, blend};
use super::phases::Phases;
use super::row_sums::sum_row;
use super::shear::Shear;
use super::stencil::Pass;
use super::storage;
use super::sweep::{Sweep, batch_slabs};
use super::tube::Tube;
use super::workers::Workers;
use crate::grid::Point;
use crate::model::Model;
use crate::operator::{Budget, Field, Operator, fastest_frequencies, measure_budget, stable_step};
use fearless_simd::Level;
use num_complex::Complex;
use numerics::buffer::Buffer;
use numerics::dispatch;
use numerics::simd::{Real, lanes};
use run::checkpoint::Array;
use std::io;
use std::time::{Duration, Instant};

/// All that a rank may fail to allocate.
pub struct Arrays<T> {
    pub state: Distribution<T>,
    /// Gill's second register; it is dead between steps.
    register: Buffer<T>,
    edges: Buffer<T>,
    advection: Option<Advection<T>>,
    pub collisions: Option<Collisions<T>>,
    workers: Workers<T>,
}

pub struct Stepper<T> {
    pub model: Model,
    pub operator: Operator<T>,
    pub field: Field<T>,
    pub arrays: Arrays<T>,
    shear: Option<Shear>,
    /// Each plane's largest linear frequency.
    fastest: Vec<f64>,
    phases: Phases,
}

impl<T: Real> Arrays<T> {
    fn new(model: &Model, level: Level, stride: usize) -> io::Result<Self> {
        let (domain, lanes) = (&model.domain, lanes::<T>(level));
        let (state, rows) = (Distribution::new(domain, stride)?, domain.planes() * domain.modes.len());
        let advection = Advection::new(model, lanes, batch_slabs(domain) * domain.z.len() * stride / lanes)?;
        Ok(Self {
            register: Buffer::zeroed(rows * state.shape.row)?,
            edges: Buffer::zeroed(if domain.along_velocity.ranks() > 1 { 4 * EDGE_VALUES * rows } else { 0 })?,
            collisions: model.physics.collisions.map(|kind| Collisions::new(model, kind, level)).transpose()?,
            workers: Workers::new(domain, level, &state.shape, advection.as_ref().map(|a| &a.bracket))?,
            state,
            advection,
        })
    }
}

impl<T: Real> Stepper<T> {
    pub fn new(model: Model, level: Level) -> io::Result<Self> {
        let (all, lanes) = (&model.domain.all, lanes::<T>(level));
        if all.any([all.broadcast(|| lanes) != lanes]) == [true] {
            return Err(io::Error::other("the ranks' processors have vectors of different widths"));
        }
        let stride = model.domain.velocity.len().next_multiple_of(lanes);
        let mut stepper = Self {
            arrays: all.agree(Arrays::new(&model, level, stride), io::Error::other)?,
            operator: Operator::new(&model, stride),
            field: Field::new(&model),
            shear: Shear::new(&model),
            fastest: fastest_frequencies(&model),
            phases: Phases::default(),
            model,
        };
        stepper.tune();
        Ok(stepper)
    }

    /// Works out all that depends on kx, which a sheared flow moves.
    fn tune(&mut self) {
        if let Some(shear) = &self.shear {
            shear.move_wavenumbers(&mut self.model.grid);
        }
        let (model, strain) = (&self.model, self.strain());
        self.operator.modes.iter_mut().zip(model.modes()).for_each(|(own, mode)| own.kx = T::from_f64(mode.kx));
        self.field.tune(model);
        if let Some(advection) = &mut self.arrays.advection {
            advection.bracket.tune(model.kx_offsets(strain));
        }
        if let Some(collisions) = &mut self.arrays.collisions {
            collisions.tune(model);
        }
    }

    /// Writes `next`, and returns where the time went.
    pub fn sweep(&mut self, pass: Pass) -> Phases {
        let (Arrays { state, register, edges, advection, workers, .. }, started) = (&mut self.arrays, Instant::now());
        let advection = advection.as_ref().filter(|_| pass != Pass::Dissipation);
        let (model, operator, field, shape) = (&self.model, &self.operator, &self.field, state.shape.clone());
        let waited = Sweep { model, workers, operator, field, advection, shape, pass }.run(state, register, edges);
        workers.phases(started.elapsed(), waited)
    }

    /// Sets `next` to a × `next` + b × `current` + c × the collisional rate, and returns where the time went.
    pub fn collide(&mut self, weights: [f64; 3]) -> Phases {
        let (Arrays { state, collisions: Some(collisions), .. }, started) = (&mut self.arrays, Instant::now()) else {
            return Phases::default();
        };
        let waited = collisions.apply(&self.model, &self.operator, &self.field, state, weights);
        Phases {
            collisions: (started.elapsed() - waited).as_secs_f64(),
            communication: waited.as_secs_f64(),
            ..Phases::default()
        }
    }

    /// Makes `next` the state, and solves for its fields.
    fn accept(&mut self) {
        let (started, _span) = (Instant::now(), self.model.domain.all.timeline.phase("fields"));
        self.arrays.state.swap();
        let waited = self.field.solve(&self.model, &self.arrays.state.moments);
        self.phases.fields += (started.elapsed() - waited).as_secs_f64();
        self.phases.communication += waited.as_secs_f64();
    }

    fn update_flow(&mut self) {
        let (Arrays { advection, workers, .. }, started) = (&mut self.arrays, Instant::now());
        let waited = advection.as_mut().map_or(Duration::ZERO, |a| a.update(&self.model, workers, &self.field));
        self.phases += workers.phases(started.elapsed(), waited);
    }

    /// Sets kx for the middle of the coming step.
    fn follow_flow(&mut self, step: f64) {
        let Some(shear) = &mut self.shear else { return };
        let (before, level) = (self.field.equations.energies(&self.model).interaction, self.arrays.workers.level);
        let ((interval, sources), row) = (shear.advance(&self.model, step), self.arrays.state.shape.row);
        self.arrays.state.update(&|_, current, next, moments| {
            for ((next, moments), source) in next.chunks_exact_mut(row).zip(moments).zip(&sources) {
                let (values, weights) = (&current[source.unwrap_or(0) * row..][..row], [0.0, source.is_some().into(), 0.0]);
                *moments = dispatch!(level, simd => blend(simd, &self.operator.profiles, next, weights.map(T::from_f64), [values; 2]));
            }
        });
        self.tune();
        self.accept();
        self.update_flow();
        if let Some(shear) = &mut self.shear {
            shear.state.power = (self.field.equations.energies(&self.model).interaction - before) / interval;
        }
    }
}

impl<T: Real> Tube for Stepper<T> {
    fn model(&self) -> &Model {
        &self.model
    }

    fn fill(&mut self, value: &(dyn Fn(Point) -> Complex<f64> + Sync)) {
        let (domain, profiles) = (&self.model.domain, &self.operator.profiles);
        let stride = profiles.root.len();
        self.arrays.state.update(&|plane, _, next, moments| {
            let (species, moment, z) = domain.plane(plane);
            for ((mode, row), moments) in domain.modes.clone().zip(next.chunks_exact_mut(2 * stride)).zip(moments) {
                let mut sums = [Complex::<f64>::ZERO; 2];
                for (own, velocity) in domain.velocity.clone().enumerate() {
                    let g = value(Point { species, moment, z, mode, velocity });
                    (row[own], row[stride + own]) = (T::from_f64(g.re), T::from_f64(g.im));
                    let density = profiles.root[own].to_f64() * g;
                    sums = [sums[0] + density, sums[1] + profiles.speed[own].to_f64() * density];
                }
                *moments = sums.map(|sum| [sum.re, sum.im].map(T::from_f64));
            }
        });
        self.accept();
        self.update_flow();
    }

    fn values(&self) -> Vec<Complex<f64>> {
        self.arrays.state.read(&self.arrays.state.current, self.model.domain.velocity.len())
    }

    fn field(&self, index: usize) -> &[Complex<f64>] {
        self.field.equations.of(index)
    }

    fn stable_step(&self) -> Option<f64> {
        let flow = self.arrays.advection.as_ref().map(|advection| advection.rates.clone()).unwrap_or_default();
        stable_step(&self.model, &self.fastest, flow, self.field.equations.is_finite())
    }

    fn step(&mut self, step: f64) {
        self.follow_flow(step);
        let relaxation = self.arrays.collisions.as_ref().map(|collisions| collisions.stages(&self.model, step));
        for stage in 0..4 {
            let phases = self.sweep(Pass::Stage(stage, step));
            self.phases += phases;
            self.accept();
            if stage < 3 || relaxation.is_none() {
                self.update_flow();
            }
        }
        let Some(stages) = relaxation else { return };
        for weights in stages {
            let phases = self.collide(weights);
            self.phases += phases;
            self.accept();
        }
        self.update_flow();
    }

    fn budget(&mut self) -> Budget {
        let measure = |tube: &Self| {
            let _span = tube.model.domain.all.timeline.phase("diagnostics");
            let Self { model, operator, field, arrays: Arrays { state, workers, .. }, .. } = tube;
            let level = workers.level;
            measure_budget(model, operator, field, &|plane, mode| {
                sum_row(model, level, (operator, field), state, [plane, mode])
            })
        };
        self.sweep(Pass::Dissipation);
        let mut budget = Budget { field_energy: self.field_energy(), ..measure(self) };
        budget.drive += self.shear.as_ref().map_or(0.0, |shear| shear.state.power);
        if self.arrays.collisions.is_some() {
            self.collide([0.0, 0.0, 1.0]);
            budget.collisions = measure(self).grid_dissipation;
        }
        budget
    }

    fn field_energy(&self) -> f64 {
        self.field.equations.energies(&self.model).field
    }

    fn strain(&self) -> f64 {
        self.shear.as_ref().map_or(0.0, Shear::strain)
    }

    fn bracket(&self) -> Vec<Complex<f64>> {
        let Arrays { state, advection, workers, .. } = &self.arrays;
        let (model, operator, field, shape) = (&self.model, &self.operator, &self.field, state.shape.clone());
        let sweep = Sweep { model, workers, operator, field, advection: advection.as_ref(), shape, pass: Pass::Rate };
        let (modes, lanes, mut values) = (model.modes().len(), lanes::<T>(workers.level), Vec::new());
        workers.with_bracket(|transfer, workspace| {
            for plane in 0..model.domain.planes() {
                sweep.bracket(plane, state.shape.plane(&state.current, plane), &mut [], transfer, workspace);
                for mode in 0..modes {
                    let starts =
                        model.domain.velocity.clone().map(|v| 2 * lanes * (v / lanes * modes + mode) + v % lanes);
                    values.extend(starts.map(|at| Complex::new(transfer[at].to_f64(), transfer[at + lanes].to_f64())));
                }
            }
        });
        values
    }

    fn take_phases(&mut self) -> Phases {
        std::mem::take(&mut self.phases)
    }

    fn arrays(&mut self, prefix: &str) -> Vec<Array<'_>> {
        let Distribution { shape, current, .. } = &mut self.arrays.state;
        storage::arrays(
            &self.model,
            prefix,
            (shape.planes_mut(current), shape.row / 2),
            &mut self.field,
            self.shear.as_mut(),
        )
    }

    fn restored(&mut self) {
        self.tune();
        self.field.gyroaverage(&self.model);
        self.update_flow();
    }
}
