//! One problem for the grid: the plasma, its discretisation, and how it starts.

pub use crate::keys::{FastParticles, Interpolation, Maxwellian, Scheme};

use crate::grid::Grid;
use global::{Plasma, Start};
use numerics::simd::Level;
use run::Precision;

/// Rates per volume, at the peak of exp(−((r − `radius`)/`width`)²).
#[derive(Clone, Copy, Debug)]
pub struct Sources {
    /// Of m v∥, of the energy, and of P⊥ − P∥.
    pub momentum: f64,
    pub heat: f64,
    pub vorticity: f64,
    pub radius: f64,
    pub width: f64,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub plasma: Plasma,
    pub grid: Grid,
    pub scheme: Scheme,
    pub interpolation: Interpolation,
    pub field_aligned: bool,
    /// Whether the drifts' step restores what each plane should keep.
    pub conservative: bool,
    pub maxwellian: Maxwellian,
    pub fast_particles: Option<FastParticles>,
    pub sources: Option<Sources>,
    /// The drag at the walls.
    pub buffer_rate: f64,
    /// The part of the radial range that the drag fills at each wall.
    pub buffer_width: f64,
    pub ring_points: usize,
    pub zonal_flows: bool,
    pub start: Start,
    /// In ρ*.
    pub initial_amplitude: f64,
    pub precision: Precision,
    pub seed: u64,
    pub level: Level,
}

impl Model {
    /// Whether anything but streaming moves the particles.
    pub fn drifts(&self) -> bool {
        self.plasma.nonlinear || !self.plasma.torus.is_pinch()
    }

    /// Whether the drifts carry the plasma itself, and not only a small wave, through the walls.
    pub fn has_open_walls(&self) -> bool {
        self.plasma.nonlinear && !self.plasma.torus.is_pinch()
    }

    /// Whether collisions alone carry its heat.
    pub fn is_neoclassical(&self) -> bool {
        self.has_open_walls() && self.grid.planes == 1 && self.plasma.ion.collision_frequency > 0.0
    }

    /// When the echo of the first perturbation comes back from the grid in v∥, if it has one k∥.
    pub fn recurrence_time(&self) -> Option<f64> {
        Some(std::f64::consts::TAU / (parallel_wavenumber(&self.plasma, &self.start)? * self.grid.velocity_spacing))
    }
}

pub fn parallel_wavenumber(plasma: &Plasma, start: &Start) -> Option<f64> {
    let (torus, radius) = (&plasma.torus, plasma.torus.annulus.radius);
    let turns = match *start {
        Start::Zonal(_) => torus.transform(radius),
        Start::Helix { poloidal, toroidal } => f64::from(toroidal) + f64::from(poloidal) * torus.transform(radius),
        Start::Modes(_) => return None,
    };
    Some(turns.abs() / torus.line_length(radius))
}
