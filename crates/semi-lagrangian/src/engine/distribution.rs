//! What a run does with an engine of either precision: fill it, step it, measure it and store it.

use super::ions::Ions;
use super::operators::Operators;
use super::stages::{PHASES, Phase, Stage};
use super::state::Engine;
use crate::balance::Books;
use crate::equilibrium::{Equilibrium, Place};
use crate::field::Solver;
use crate::layout::Layout;
use crate::means::Means;
use crate::model::Model;
use global::trapped::Electrons;
use numerics::simd::Real;
use run::Precision;
use run::checkpoint::Array;
use std::f64::consts::TAU;
use std::io;

/// An [`Engine`] of either precision. All ranks call each method together.
pub trait Distribution: Send {
    /// Sets the main ion's f − f_eq to a function of the place times one of r, χ and φ, and finds its field.
    fn fill(&mut self, value: &(dyn Fn(Place) -> f64 + Sync), shape: &(dyn Fn(f64, f64, f64) -> f64 + Sync));
    /// Finds the field, once [`Self::arrays`] have been changed.
    fn refresh(&mut self);
    /// Collisions change no charge, so they need no field of their own.
    fn collide(&mut self, time: f64);
    /// Nor does the [source that keeps the plasma Maxwellian](super::relaxation).
    fn relax(&mut self, time: f64);
    /// All but those two. Returns the energy per volume that the sources gave, and that the buffers took.
    fn step(&mut self, time: f64) -> [f64; 2];
    fn rescale(&mut self, factor: f64);
    fn solver(&self) -> &Solver;
    /// By species. A linear run with no buffers has none.
    fn books(&mut self) -> Vec<&mut Books>;
    /// By species, and then by ring.
    fn means(&mut self) -> Vec<Vec<Means>>;
    fn trapped(&self) -> Option<&Electrons>;
    /// Why the last step cannot be trusted.
    fn failure(&self) -> Option<&str>;
    /// Wall seconds in each of [`PHASES`] since the last call.
    fn take_phases(&mut self) -> [f64; PHASES.len()];
    fn arrays(&mut self) -> Vec<Array<'_>>;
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
        let Ions { operators, state, .. } = &mut self.ions[0];
        let Operators { model: Model { grid, .. }, layout: Layout { moments, rings, .. }, .. } = operators;
        parallel::for_each(state.chunks_mut(grid.block()).enumerate(), |(index, block)| {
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
        for Ions { offload, state, .. } in &mut self.ions {
            offload.iter().for_each(|own| own.transfer(state, false));
        }
        self.sweep(Stage::Moments, 0.0);
        self.balance(None);
        self.take_phases();
    }

    fn collide(&mut self, time: f64) {
        let Self { collisions: Some(collisions), ions, layout, stopwatch, .. } = self else { return };
        stopwatch.time(Phase::Collisions, || match &layout.device {
            Some(device) => {
                let states = ions.iter().flat_map(|own| &own.offload).map(|own| &own.advections.state[..]);
                collisions.apply_on_device(layout, time, &states.collect::<Vec<_>>());
                device.finish();
            }
            None => collisions.apply(layout, time, ions.iter_mut().map(|own| &mut own.state[..]).collect()),
        });
    }

    fn relax(&mut self, time: f64) {
        let Self { ions, solver, stopwatch, .. } = self;
        for own in ions.iter_mut().filter(|own| own.operators.model.relaxation > 0.0) {
            let part = -(-own.operators.model.relaxation * time).exp_m1();
            stopwatch.time(Phase::Parallel, || own.relax(&solver.measure, part));
        }
    }

    fn step(&mut self, time: f64) -> [f64; 2] {
        let factor = self.ions[0].operators.model.hyperdiffusion;
        let rate = if factor > 0.0 { factor * self.solver.strain() } else { 0.0 };
        for (stage, damping) in [(Stage::Predictor, 0.0), (Stage::Corrector, -(-rate * time).exp_m1())] {
            self.ions.iter_mut().for_each(|own| own.operators.damping = damping);
            self.sweep(stage, time);
        }
        self.balance(Some(time))
    }

    fn rescale(&mut self, factor: f64) {
        self.ions.iter_mut().for_each(|own| own.rescale(factor));
        self.trapped.iter_mut().for_each(|own| own.electrons.rescale(factor));
        self.sweep(Stage::Moments, 0.0);
        self.balance(None);
    }

    fn solver(&self) -> &Solver {
        &self.solver
    }

    fn books(&mut self) -> Vec<&mut Books> {
        self.ions.iter_mut().flat_map(|own| &mut own.operators.balance).map(|balance| &mut balance.books).collect()
    }

    fn means(&mut self) -> Vec<Vec<Means>> {
        self.ions.iter_mut().map(|own| own.means(&mut self.solver)).collect()
    }

    fn trapped(&self) -> Option<&Electrons> {
        self.trapped.as_ref().map(|own| &own.electrons)
    }

    fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    fn take_phases(&mut self) -> [f64; PHASES.len()] {
        std::mem::take(&mut self.stopwatch.seconds)
    }

    fn release(&mut self) {
        self.ions.iter_mut().for_each(|own| own.offload = None);
        self.collisions = None;
    }

    fn arrays(&mut self) -> Vec<Array<'_>> {
        let electrons = self.trapped.iter_mut().flat_map(|own| own.electrons.stored());
        let electrons = electrons.map(|stored| global::stored_modes(stored, &self.layout.all));
        self.ions.iter_mut().map(Ions::array).chain(electrons).collect()
    }
}
