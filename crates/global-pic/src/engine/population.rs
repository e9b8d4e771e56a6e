//! An engine of either precision.

use super::state::{Engine, PHASES};
use super::step::Totals;
use super::storage::MarkerCounts;
use crate::model::Model;
use crate::moments::Moments;
use crate::ranks::Ranks;
use crate::sources::SourceStep;
use global::trapped::Electrons;
use global::{Field, Section, Shells, Spectrum};
use numerics::simd::Real;
use run::Precision;
use run::checkpoint::{Array, Checkpoint};
use run::summary::Offloading;
use std::io;

/// The markers and their field. All ranks call each method together.
pub trait Population: Send {
    /// Loads the markers, and finds their field.
    fn load(&mut self) -> io::Result<()>;
    fn step(&mut self, step: f64, totals: &mut Totals) -> io::Result<()>;
    fn sort(&mut self) -> io::Result<()>;
    /// Applies the sources: see [`crate::sources::corrections`].
    fn relax(&mut self, step: SourceStep, totals: &mut Totals);
    /// Collides for this time, after the step with this number.
    fn collide(&mut self, time: f64, step: u64, totals: &mut Totals);
    /// Multiplies every weight.
    fn rescale(&mut self, factor: f64);
    fn field(&self) -> &Field;
    /// Why the last step cannot be trusted.
    fn failure(&self) -> Option<&str>;
    fn section(&self) -> Section;
    fn spectrum(&self) -> Spectrum;
    /// By species, and then by shell.
    fn moments(&mut self, shells: Shells) -> Vec<Vec<Moments>>;
    fn trapped(&self) -> Option<&Electrons>;
    /// The energy, without its zonal part, of the field that the weights give with random signs.
    fn noise(&mut self) -> f64;
    /// Wall seconds in each of [`PHASES`] since the last call.
    fn take_phases(&mut self) -> [f64; PHASES.len()];
    fn counts(&self) -> MarkerCounts;
    fn arrays(&mut self, counts: &MarkerCounts) -> Vec<Array<'_>>;
    fn restore(&mut self, counts: &MarkerCounts, checkpoint: &mut Checkpoint) -> io::Result<()>;
    fn offloading(&self) -> Option<Offloading>;
    /// Frees a device's memory for the next population. This one is of no more use.
    fn release(&mut self);
}

/// Allocates an empty population in the current thread pool.
pub fn new(model: &Model, ranks: &Ranks) -> io::Result<Box<dyn Population>> {
    fn boxed<T: Real>(model: &Model, ranks: &Ranks) -> io::Result<Box<dyn Population>> {
        Ok(Box::new(Engine::<T>::new(model, ranks)?))
    }
    let made = if model.precision == Precision::F32 { boxed::<f32>(model, ranks) } else { boxed::<f64>(model, ranks) };
    ranks.all.agree(made, io::Error::other)
}

impl<T: Real> Population for Engine<T> {
    fn load(&mut self) -> io::Result<()> {
        Engine::load(self)
    }

    fn step(&mut self, step: f64, totals: &mut Totals) -> io::Result<()> {
        Engine::step(self, step, totals)
    }

    fn sort(&mut self) -> io::Result<()> {
        Engine::sort(self)
    }

    fn relax(&mut self, step: SourceStep, totals: &mut Totals) {
        Engine::relax(self, step, totals);
    }

    fn collide(&mut self, time: f64, step: u64, totals: &mut Totals) {
        Engine::collide(self, time, step, totals);
    }

    fn rescale(&mut self, factor: f64) {
        Engine::rescale(self, factor);
    }

    fn field(&self) -> &Field {
        &self.solution.field
    }

    fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    fn section(&self) -> Section {
        self.scheme.section()
    }

    fn spectrum(&self) -> Spectrum {
        self.scheme.spectrum()
    }

    fn moments(&mut self, shells: Shells) -> Vec<Vec<Moments>> {
        self.model.species().map(|species| Engine::moments(self, species, shells)).collect()
    }

    fn trapped(&self) -> Option<&Electrons> {
        self.trapped.as_ref().map(|own| &own.electrons)
    }

    fn noise(&mut self) -> f64 {
        Engine::noise(self)
    }

    fn take_phases(&mut self) -> [f64; PHASES.len()] {
        Engine::take_phases(self)
    }

    fn counts(&self) -> MarkerCounts {
        self.count()
    }

    fn arrays(&mut self, counts: &MarkerCounts) -> Vec<Array<'_>> {
        self.save(counts)
    }

    fn restore(&mut self, counts: &MarkerCounts, checkpoint: &mut Checkpoint) -> io::Result<()> {
        self.read(counts, checkpoint)
    }

    fn offloading(&self) -> Option<Offloading> {
        self.offload.as_ref().map(|offload| offload.describe())
    }

    fn release(&mut self) {
        self.offload = None;
    }
}
