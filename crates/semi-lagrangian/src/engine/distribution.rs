//! What a run does with an engine of either precision: fill it, step it, measure it and store it.

use super::offload::Offload;
use super::operators::Operators;
use super::stages::{PHASES, Phase, Stage};
use super::state::Engine;
use crate::balance::Books;
use crate::equilibrium::{Equilibrium, Place};
use crate::field::Solver;
use crate::layout::Layout;
use crate::means::{Means, sum_planes};
use crate::model::Model;
use numerics::simd::Real;
use run::Precision;
use run::checkpoint::Array;
use std::f64::consts::TAU;
use std::io;

/// An [`Engine`] of either precision. All ranks call each method together.
pub trait Distribution: Send {
    /// Sets f − f_eq to a function of the place times one of r, χ and φ, and finds its field.
    fn fill(&mut self, value: &(dyn Fn(Place) -> f64 + Sync), shape: &(dyn Fn(f64, f64, f64) -> f64 + Sync));
    /// Finds the field, once [`Self::array`] has been changed.
    fn refresh(&mut self);
    /// Collisions change no charge, so they need no field of their own.
    fn collide(&mut self, time: f64);
    /// All but the collisions. Returns the energy per volume that the sources gave, and that the buffers took.
    fn step(&mut self, time: f64) -> [f64; 2];
    fn rescale(&mut self, factor: f64);
    fn solver(&self) -> &Solver;
    /// A linear run with no buffers has none.
    fn books(&mut self) -> Option<&mut Books>;
    /// By ring.
    fn means(&mut self) -> Vec<Means>;
    /// Wall seconds in each of [`PHASES`] since the last call.
    fn take_phases(&mut self) -> [f64; PHASES.len()];
    fn array(&mut self) -> Array<'_>;
    /// Frees a device's memory for the next distribution. This one is of no more use.
    fn release(&mut self);
}

/// Allocates an unperturbed distribution in the current thread pool.
pub fn new(model: &Model, layout: &Layout) -> io::Result<Box<dyn Distribution>> {
    let made = match model.precision {
        Precision::F32 => Engine::<f32>::new(model, layout).map(|engine| Box::new(engine) as Box<dyn Distribution>),
        Precision::F64 => Engine::<f64>::new(model, layout).map(|engine| Box::new(engine) as Box<dyn Distribution>),
    };
    layout.all.agree(made, io::Error::other)
}

/// Gives a distribution its first perturbation.
pub fn load(model: &Model, distribution: &mut dyn Distribution) {
    let perturbation =
        model.start.perturbation(&model.plasma, model.initial_amplitude * model.plasma.rho_star, model.seed);
    let equilibrium = Equilibrium::new(model, model.maxwellian);
    distribution.fill(&|place| equilibrium.at(place), &|radius, angle, toroidal| {
        perturbation(radius, angle - TAU * (angle / TAU).round(), toroidal)
    });
}

impl<T: Real> Distribution for Engine<T> {
    fn fill(&mut self, value: &(dyn Fn(Place) -> f64 + Sync), shape: &(dyn Fn(f64, f64, f64) -> f64 + Sync)) {
        let Operators { model: Model { grid, .. }, layout: Layout { moments, rings, .. }, .. } = &self.operators;
        parallel::for_each(self.state.chunks_mut(grid.block()).enumerate(), |(index, block)| {
            let (moment, radius) =
                (grid.moments[moments.start + index / rings.len()].0, grid.radius(rings.start + index % rings.len()));
            let (count, angle) = (grid.angles, |point: usize| grid.angle(point % grid.angles));
            let shapes: Vec<f64> = (0..count * grid.planes)
                .map(|n| shape(radius, angle(n), (n / count) as f64 * grid.plane_spacing()))
                .collect();
            for (sheet, velocity) in block.chunks_exact_mut(grid.sheet()).zip((0..).map(|index| grid.velocity(index))) {
                let values: Vec<f64> =
                    (0..count).map(|point| value(Place { radius, angle: angle(point), velocity, moment })).collect();
                for (row, shapes) in sheet.chunks_mut(grid.pitch()).zip(shapes.chunks(count)) {
                    row.iter_mut()
                        .zip(values.iter().zip(shapes))
                        .for_each(|(slot, (value, shape))| *slot = T::from_f64(value * shape));
                }
            }
        });
        self.refresh();
    }

    fn refresh(&mut self) {
        self.offload.iter().for_each(|own| own.transfer(&mut self.state, false));
        self.sweep(Stage::Moments, 0.0);
        self.balance(None);
        self.take_phases();
    }

    fn collide(&mut self, time: f64) {
        let (Some(collisions), Operators { model, layout, .. }) = (&mut self.collisions, &self.operators) else {
            return;
        };
        self.stopwatch.time(Phase::Collisions, || match &self.offload {
            Some(Offload { advections, collider: Some(collider) }) => {
                collider.apply(collisions, model, layout, time, &advections.state);
                advections.device.finish();
            }
            _ => collisions.apply(model, layout, time, &mut self.state),
        });
    }

    fn step(&mut self, time: f64) -> [f64; 2] {
        self.sweep(Stage::Predictor, time);
        self.sweep(Stage::Corrector, time);
        self.balance(Some(time))
    }

    fn rescale(&mut self, factor: f64) {
        match &mut self.offload {
            Some(Offload { advections, .. }) => (0..advections.state.len()).for_each(|moment| {
                advections.copy(moment, factor);
                advections.keep(moment);
            }),
            None => parallel::for_each(self.state.chunks_mut(self.operators.model.grid.block()), |block| {
                block.iter_mut().for_each(|value| *value *= T::from_f64(factor));
            }),
        }
        self.sweep(Stage::Moments, 0.0);
        self.balance(None);
    }

    fn solver(&self) -> &Solver {
        &self.solver
    }

    fn books(&mut self) -> Option<&mut Books> {
        self.operators.balance.as_mut().map(|balance| &mut balance.books)
    }

    fn means(&mut self) -> Vec<Means> {
        let mut means = vec![Means::default(); self.operators.model.grid.rings];
        for moment in 0..self.operators.layout.moments.len() {
            self.set_forces(moment);
            let Operators { model, layout, motion, tables, .. } = &self.operators;
            let offloaded = self.offload.as_ref().map(|own| own.advections.sum_planes(moment));
            let blocks = self.state.chunks(model.grid.block()).skip(moment * layout.rings.len());
            parallel::for_each(
                means[layout.rings.clone()].iter_mut().zip(blocks).enumerate(),
                |(ring, (means, block))| {
                    let place = [layout.moments.start + moment, layout.rings.start + ring];
                    let (grid, tables) = (&model.grid, tables.of(moment, ring));
                    let sums = match &offloaded {
                        Some(all) => &all[ring * all.len() / grid.rings..],
                        None => &sum_planes(grid, motion, place[1], block, tables),
                    };
                    means.add(model, &self.solver.measure, motion, place, sums, tables);
                },
            );
        }
        self.operators.layout.all.sum(bytemuck::cast_slice_mut(&mut means));
        means
    }

    fn take_phases(&mut self) -> [f64; PHASES.len()] {
        std::mem::take(&mut self.stopwatch.seconds)
    }

    fn release(&mut self) {
        self.offload = None;
    }

    fn array(&mut self) -> Array<'_> {
        self.offload.iter().for_each(|own| own.transfer(&mut self.state, true));
        let Operators { model: Model { grid, .. }, layout, .. } = &self.operators;
        let whole = |name, count: usize| (name, count, 0..count);
        let axes = [
            ("magnetic_moment", grid.moments.len(), layout.moments.clone()),
            ("radius", grid.rings, layout.rings.clone()),
            whole("velocity", grid.velocities),
            whole("toroidal", grid.planes),
            whole("poloidal", grid.angles),
        ];
        let blocks = self.state.chunks_mut(grid.block()).map(|block| &mut block[..grid.velocities * grid.sheet()]);
        Array::new("distribution".into(), &axes, blocks.collect(), grid.pitch())
    }
}
