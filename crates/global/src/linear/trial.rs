//! What a solver gives a linear run.

use super::{Ladder, Pass};
use crate::summary::Markers;
use crate::{Field, Plasma, Section, Spectrum, Start};
use parallel::Communicator;
use run::checkpoint::{Array, Checkpoint};
use run::summary::Performance;
use run::{Clock, Failure, Schedule};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io;

/// A mode's run as it stands.
pub struct View<'a> {
    pub plasma: &'a Plasma,
    pub start: &'a Start,
    pub all: &'a Communicator,
    pub schedule: &'a Schedule,
    pub clock: Clock,
    pub field: &'a Field,
    /// Done on the field so far, if the solver books it.
    pub work: Option<[f64; 3]>,
    /// When a velocity grid's first echo comes.
    pub recurrence: Option<f64>,
    /// By case key.
    pub resolution: Vec<(&'static str, usize)>,
}

/// A solver's run of one mode at a time. All ranks call each method together.
pub trait Trial: Send {
    /// What a checkpoint keeps of it, beside the arrays.
    type Position: Serialize + DeserializeOwned;

    /// Turns to another mode or pass, which is empty until it is loaded or restored. Its markers have been
    /// raised `quietings` times.
    fn begin(&mut self, index: usize, pass: Pass, quietings: usize) -> io::Result<()>;
    fn load(&mut self) -> io::Result<()>;
    /// Returns whether a sample is due.
    fn step(&mut self) -> Result<bool, Failure>;
    fn view(&self) -> View<'_>;
    fn section(&self) -> Section;
    fn spectrum(&self) -> Spectrum {
        Spectrum::default()
    }
    /// Multiplies the perturbation.
    fn rescale(&mut self, factor: f64);
    /// What is known of its markers without a pass over them.
    fn markers(&self) -> Option<Markers> {
        None
    }
    /// Fills in the rest.
    fn examine(&mut self, _: &mut Markers) {}
    /// Says when and why the potential did `what`.
    fn failure(&self, what: &str) -> Failure;
    fn performance(&self, steps: u64) -> Performance;
    fn snapshot(&mut self) -> (Self::Position, Vec<Array<'_>>);
    fn restore(&mut self, position: Self::Position, checkpoint: &mut Checkpoint) -> io::Result<()>;
}

pub struct Rules {
    pub solver: &'static str,
    pub modes: usize,
    /// On a growth rate.
    pub tolerance: f64,
    /// Whether the field has markers' noise.
    pub noisy: bool,
    /// The key to raise when a mode does not settle, beside the end.
    pub remedy: &'static str,
    /// The solver's table of keys.
    pub table: &'static str,
    pub ladder: Ladder<()>,
}
