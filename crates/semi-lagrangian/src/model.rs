//! One problem for the grid: the plasma, its discretisation, and how it starts.

use crate::grid::Grid;
use global::{Plasma, Start};
use numerics::simd::Level;
use run::Precision;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    /// v/2, φ/2, (r, θ), φ/2, v/2.
    Split,
    /// One interpolation in four dimensions.
    Unsplit,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Interpolation {
    Spline,
    Lagrange,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Maxwellian {
    Local,
    Canonical,
}

/// Two beams, at ± `velocity` along the field. Both are in the ion's units on the reference surface.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct FastParticles {
    /// Of the ions' density.
    pub fraction: f64,
    /// In the ions' v_t.
    pub velocity: f64,
    /// Over the ions'. Default: 1.
    #[serde(default = "one")]
    pub temperature: f64,
}

fn one() -> f64 {
    1.0
}

/// Rates per volume, at the peak of exp(−((r − `radius`)/`width`)²).
#[derive(Clone, Copy, Debug)]
pub struct Sources {
    /// Of m v∥, of the energy, and of P⊥ − P∥.
    pub rates: [f64; 3],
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
    /// The drag at the walls, and the part of the radial range that it fills at each.
    pub buffer: [f64; 2],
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
