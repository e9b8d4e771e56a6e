//! What a mesh does for the engine: it moves and deposits one tile's markers, and finds their field.

use crate::charge::{Charge, Layout, Sink};
use crate::markers::{Block, Draw, Placed, Tile};
use crate::moments::Observed;
use crate::stage::{Stage, Tally};
use device::{Array, Source};
use global::{Field, Section, Spectrum, trapped};
use numerics::Complex;
use numerics::simd::Real;
use std::borrow::Cow;

/// The outcome of a field solve.
#[derive(Default)]
pub struct Solution {
    pub field: Field,
    /// The part of the field energy that is A∥'s.
    pub magnetic_energy: f64,
    /// For the potential, unless it was solved directly.
    pub iterations: Option<usize>,
    /// Seconds spent on messages.
    pub waited: f64,
}

/// Species are indices into the plasma's kinetic ones. A tile has a sink for the charge and, with A∥, one for the current.
pub trait Scheme<T: Real>: Send + Sync {
    fn layout(&self) -> &Layout;
    /// Where a marker is loaded, and how it keeps its v∥.
    fn place(&self, species: usize, draw: Draw) -> Placed;
    fn for_device(&self) -> DeviceScheme<T>;
    /// Adds the constants of a species' kernels on a device.
    fn constants(&self, species: usize, source: Source) -> Source;

    /// Moves the markers through one stage and deposits them, but for those that it lists as leaving the domain.
    fn push(&self, species: usize, stage: Stage, tile: &mut Tile<T>, sinks: &mut [Sink<T>]) -> Tally;
    fn deposit(&self, species: usize, blocks: &mut dyn Iterator<Item = Block<T>>, sinks: &mut [Sink<T>]);
    /// Shows each marker with its place, between steps. Without the field its outflow is zero.
    fn observe(
        &self,
        species: usize,
        blocks: &[Block<T>],
        count: usize,
        with_field: bool,
        see: &mut dyn FnMut(usize, Observed),
    );
    fn sort(&self, species: usize, tile: &mut Tile<T>);

    /// Moves any field that has an equation of motion through the stage that the markers have just taken.
    fn advance(&mut self, _: Stage) -> Result<(), String> {
        Ok(())
    }
    /// Turns the CPU's deposits, if it has made any, into modes and adds a device's. It returns what the engine must then
    /// sum over the ranks.
    fn analyse(&mut self, moments: &[Charge<'_, T>], offloaded: Option<&Array<Complex>>) -> &mut [Complex];
    /// An error says why there is no solution.
    fn solve(&mut self) -> Result<Solution, String>;
    /// Puts the solution on the CPU's mesh, if that is `needed`, and its modes where a device wants them.
    fn synthesise(&mut self, needed: bool, offloaded: Option<&Array<Complex>>);
    /// All that the next solve follows from, by its name in a checkpoint. It is linear in the weights.
    fn stored(&mut self) -> Vec<(&'static str, &mut [Complex])>;
    /// Σ Z w ⟨φ⟩ per volume, of the present charge in the potential that was last found.
    fn overlap(&self) -> f64;
    /// The modes of that potential.
    fn potential(&self) -> Cow<'_, [Complex]>;
    fn harmonics(&self) -> Harmonics;
    fn section(&self) -> Section;
    fn spectrum(&self) -> Spectrum;
}

/// The modes as harmonics on evenly spaced rings, for [trapped electrons](global::trapped).
#[derive(Default)]
pub struct Harmonics {
    pub radii: Vec<f64>,
    pub waves: Vec<trapped::Wave>,
    /// A wave and a mode; what the mode gives to the wave's potential, and what the wave's mean charge gives to the mode's.
    pub links: Vec<([usize; 2], [f64; 2])>,
}

/// What a mesh tells a device, beside its kernels' constants.
pub struct DeviceScheme<T> {
    /// The mesh's `markers.c`.
    pub code: &'static str,
    /// The equilibrium, if it is tabulated.
    pub tables: Vec<[T; 4]>,
    /// The number of bins that markers are sorted into.
    pub bins: usize,
    pub footprint: Footprint,
    /// The points that are deposited for each of a gyro-ring's.
    pub points: f64,
    pub spectral: Spectral,
}

/// What one deposited point touches.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub rings: usize,
    /// On each of those rings.
    pub nodes: usize,
    /// The coordinates that place the point within its cell.
    pub coordinates: usize,
}

/// A mode, which is `start` exp 2πi (`turns` × plane + m × point/points) on its ring.
pub struct Wave {
    pub ring: usize,
    pub poloidal: i32,
    pub multiplicity: f64,
    pub start: Complex,
    pub turns: f64,
}

/// How the nodes and the modes follow from each other.
pub struct Spectral {
    /// Part p of a node in slab s is on plane s + p.
    pub planes: usize,
    /// The factor on the sums over the markers.
    pub scale: f64,
    /// Each ring's function has these multiples of the first ring's nodes and of the last's.
    pub ends: Vec<[f64; 2]>,
    pub waves: Vec<Wave>,
}
