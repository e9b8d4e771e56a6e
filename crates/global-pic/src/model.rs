//! One problem for markers: the plasma, its discretisation, and how it starts.

pub use crate::keys::{Coordinates, Deposition, Integrator, Preconditioner};

use equations::flow::Flow;
use global::trapped::Points;
use global::{Kinetic, Plasma, Start};
use numerics::simd::Level;
use plasma::{Polarisation, Species};
use run::Precision;

/// What only the spline mesh has.
#[derive(Clone, Debug)]
pub struct SplineChoices {
    pub degree: usize,
    pub coordinates: Coordinates,
    pub preconditioner: Preconditioner,
    /// The k⊥, in 1/ρ_ref, for which each marker's ring has enough points. Without it all have `ring_points`.
    pub ring_wavenumber: Option<f64>,
    /// The parts of the markers that the species have.
    pub shares: Vec<f64>,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub plasma: Plasma,
    /// Absent on the field-aligned mesh.
    pub splines: Option<SplineChoices>,
    pub zonal_flows: bool,
    /// Whether the noise control conserves in patches of a surface.
    pub spare_eddies: bool,
    /// The weights' decay at each wall, and the part of the radial range over which it falls to none.
    pub buffer_rate: f64,
    pub buffer_width: f64,
    /// Whether the potential also changes v∥.
    pub parallel_nonlinearity: bool,
    pub flow: Option<Flow>,
    pub trapped_points: Option<Points>,
    /// Those of each species in a cell within which collisions conserve.
    pub markers_per_bin: f64,
    pub radial_cells: usize,
    /// On the outermost ring.
    pub poloidal_cells: usize,
    /// Around the whole torus.
    pub toroidal_cells: usize,
    /// The torus is this many copies of what is simulated.
    pub wedges: u32,
    /// The n that are kept; all multiples of `wedges` if absent.
    pub toroidal_modes: Option<Vec<u32>>,
    /// The largest |m − nq| that is kept.
    pub filter_width: f64,
    /// The largest ky that is kept.
    pub max_wavenumber: Option<f64>,
    pub poisson_tolerance: f64,
    /// The number of markers of all species together.
    pub markers: u64,
    /// In thermal speeds.
    pub max_velocity: f64,
    pub ring_points: usize,
    pub integrator: Integrator,
    pub deposition: Deposition,
    /// The part of the markers that the CPU pushes beside a device. If absent, it follows their measured speeds.
    pub cpu_share: Option<f64>,
    pub sort_interval: u64,
    pub start: Start,
    /// In ρ*.
    pub initial_amplitude: f64,
    pub precision: Precision,
    pub seed: u64,
    pub level: Level,
}

impl Model {
    pub fn species(&self) -> std::ops::Range<usize> {
        0..self.plasma.kinetic.len()
    }

    /// With its markers raised this often.
    pub fn quieted(&self, quietings: usize) -> Self {
        Self { markers: self.markers.saturating_mul(global::linear::QUIETING.pow(quietings as u32)), ..self.clone() }
    }

    pub fn collides(&self) -> bool {
        self.plasma.kinetic.iter().any(|own| own.species.collision_frequency > 0.0)
    }

    /// Whether its only transport is by collisions. The magnetic drift across the gradients then drives the weights.
    pub fn is_neoclassical(&self) -> bool {
        self.plasma.nonlinear
            && self.toroidal_modes.as_deref() == Some(&[0])
            && self.plasma.ion.collision_frequency > 0.0
    }

    /// The main ion has what the others leave.
    pub fn markers_of(&self, species: usize) -> u64 {
        match &self.splines {
            Some(splines) if species > 0 => (splines.shares[species] * self.markers as f64) as u64,
            _ => self.markers - self.species().skip(1).map(|other| self.markers_of(other)).sum::<u64>(),
        }
    }

    /// The charge per volume of a marker of unit weight.
    pub fn charge_of_marker(&self, species: usize) -> f64 {
        self.plasma.kinetic[species].species.charge / self.markers_of(species) as f64
    }

    /// The charge and, with A∥, the current.
    pub fn moments(&self) -> usize {
        1 + usize::from(self.plasma.beta > 0.0)
    }

    /// φ and, with A∥, the whole of that and its Hamiltonian part.
    pub fn potentials(&self) -> usize {
        2 * self.moments() - 1
    }

    /// About how many points the average gyro-ring of a species has.
    pub fn ring_points_of(&self, species: usize) -> f64 {
        let own = &self.plasma.kinetic[species].species;
        // The markers' mean v⊥ is about twice the thermal speed.
        let adapted =
            self.splines.as_ref().and_then(|splines| Some(3.7 + 2.8 * splines.ring_wavenumber? * own.gyroradius()));
        if self.plasma.gyrates(own) { adapted.unwrap_or(self.ring_points as f64).min(64.0) } else { 1.0 }
    }

    /// The size, over their mean, below which the splines' matrices leave out a harmonic of the equilibrium.
    pub fn negligible_harmonic(&self) -> f64 {
        10.0 * self.poisson_tolerance
    }

    /// The cells along a field line across one wedge.
    pub fn slabs(&self) -> usize {
        self.toroidal_cells.div_ceil(self.wedges as usize)
    }
}

/// Whether a species' polarisation takes Padé's form, for which the splines give it an auxiliary field.
pub fn has_pade(plasma: &Plasma, species: &Species) -> bool {
    plasma.polarisation == Polarisation::Pade && species.charge > 0.0
}

pub fn pade_species(plasma: &Plasma) -> impl Iterator<Item = &Kinetic> {
    plasma.kinetic.iter().filter(|own| has_pade(plasma, &own.species))
}
