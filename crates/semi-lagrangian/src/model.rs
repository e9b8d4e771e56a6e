//! One problem for the grid: the plasma, its discretisation, and how it starts.

pub use crate::keys::{BeamsTable, FastParticles, Interpolation, Maxwellian, Scheme};

use crate::grid::{Grid, velocity_scales};
use global::trapped::Points;
use global::{Plasma, Start};
use numerics::simd::Level;
use run::Precision;

/// Thermal ions drift less than a tenth of this in a step.
const CENTRAL_GYRORADII: f64 = 10.0;

/// The most collisions on the reference surface that are taken together.
const RARE_COLLISIONS: f64 = 0.005;

/// Rates per volume, at the peak of exp(−((r − `radius`)/`width`)²).
#[derive(Clone, Copy, Debug)]
pub struct Sources {
    /// Of m v∥, of the energy, and of P⊥ − P∥.
    pub momentum: f64,
    pub heat: f64,
    pub vorticity: f64,
    /// Their power is part of the `heat`.
    pub beams: Option<BeamsTable>,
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
    /// Whether each ring is given back what its [balance](crate::balance) lacks.
    pub conservative: bool,
    /// The rate at which the shortest waves of a poloidal plane are damped, over the E×B flow's largest rate of strain.
    pub hyperdiffusion: f64,
    pub maxwellian: Maxwellian,
    pub fast_particles: Option<FastParticles>,
    pub sources: Option<Sources>,
    /// The rate at which each ring's temperature relaxes to the equilibrium's.
    pub heat_source: f64,
    /// That at which the rest of its shape in velocity does.
    pub relaxation: f64,
    /// The drag at the walls.
    pub buffer_rate: f64,
    /// The part of the radial range that the drag fills at each wall.
    pub buffer_width: f64,
    pub ring_points: usize,
    pub trapped_points: Option<Points>,
    /// Whether a given power drives its turbulence, and not a given gradient.
    pub flux_driven: bool,
    pub zonal_flows: bool,
    pub start: Start,
    /// In ρ*.
    pub initial_amplitude: f64,
    pub precision: Precision,
    pub seed: u64,
    pub level: Level,
}

impl Model {
    /// The problem of each kinetic species, as if it were the only one. Its grid has the same points on its own scale, and the
    /// sources and the fast particles are the main ion's.
    pub fn species(&self) -> Vec<Self> {
        let (main, grid) = (velocity_scales(&self.plasma), &self.grid);
        let of_species = |species: usize| {
            let plasma = self.plasma.alone(species);
            let ([along, across], wider) = (velocity_scales(&plasma), plasma.gyroradius() / self.plasma.gyroradius());
            let square = if grid.drift_kinetic() { 1.0 } else { (across / main[1]).powi(2) };
            Self {
                grid: Grid {
                    velocity_spacing: grid.velocity_spacing * (along / main[0]),
                    moments: grid.moments.iter().map(|node| (node.0 * square, node.1 * square)).collect(),
                    ..grid.clone()
                },
                ring_points: ((self.ring_points as f64 * wider.max(1.0)) as usize).min(64),
                sources: self.sources.filter(|_| species == 0),
                fast_particles: self.fast_particles.filter(|_| species == 0),
                plasma,
                ..self.clone()
            }
        };
        (0..self.plasma.kinetic.len()).map(of_species).collect()
    }

    /// Those of all species.
    pub fn points(&self) -> f64 {
        self.grid.points() * self.plasma.kinetic.len() as f64
    }

    /// The largest rate on the reference surface at which a species collides.
    pub fn collision_rate(&self) -> f64 {
        let all = || self.plasma.kinetic.iter().map(|own| &own.species);
        all().map(|own| all().map(|other| own.rate_with(other)).sum()).fold(0.0, f64::max)
    }

    /// Whether anything but streaming moves the particles.
    pub fn drifts(&self) -> bool {
        self.plasma.nonlinear || !self.plasma.torus.is_pinch()
    }

    /// Whether the drifts carry the plasma itself, and not only a small wave, across the surfaces.
    pub fn is_full_torus(&self) -> bool {
        self.plasma.nonlinear && !self.plasma.torus.is_pinch()
    }

    /// Whether an ion that drifts into a wall comes back. A wave with n ≠ 0 needs no such care, since it has no net charge.
    pub fn has_closed_walls(&self) -> bool {
        self.is_full_torus() || self.start.radial_wavenumber().is_some()
    }

    /// Whether each ring's ions, momentum and energy are followed.
    pub fn keeps_books(&self) -> bool {
        self.plasma.nonlinear || self.buffer_rate > 0.0
    }

    /// The rings whose feet are found in Cartesian coordinates, since a step can take an ion through the axis.
    pub fn central_rings(&self) -> usize {
        let cells = (CENTRAL_GYRORADII * self.plasma.gyroradius() / self.grid.radial_spacing) as usize;
        if self.grid.axis { cells.clamp(4, self.grid.rings) } else { 0 }
    }

    /// Whether collisions alone carry its heat.
    pub fn is_neoclassical(&self) -> bool {
        self.is_full_torus() && self.grid.planes == 1 && self.collision_rate() > 0.0
    }

    /// Rare collisions in turbulence act once in a few of these steps, for all of them.
    pub fn steps_per_collision(&self, step: f64) -> u64 {
        let turbulent = self.is_full_torus() && self.grid.planes > 1;
        if turbulent { (RARE_COLLISIONS / (self.collision_rate() * step)).clamp(1.0, 3.0) as u64 } else { 1 }
    }

    /// When the echo of the first perturbation comes back from the grid in v∥, if it has one k∥.
    pub fn recurrence_time(&self) -> Option<f64> {
        Some(std::f64::consts::TAU / (parallel_wavenumber(&self.plasma, &self.start)? * self.grid.velocity_spacing))
    }
}

pub fn collides(plasma: &Plasma) -> bool {
    plasma.kinetic.iter().any(|own| own.species.collision_frequency > 0.0)
}

/// Whether different species collide.
pub fn exchanges(plasma: &Plasma) -> bool {
    collides(plasma) && plasma.kinetic.len() > 1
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
