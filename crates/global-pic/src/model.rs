//! One problem for markers: the plasma, its discretisation, and how it starts.

use global::{Plasma, Start};
use numerics::simd::Level;
use run::Precision;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Integrator {
    /// The midpoint rule.
    Rk2,
    /// The classical fourth-order scheme.
    Rk4,
}

impl Integrator {
    /// For each stage, the parts of a step by which its rate moves the next stage and the final state.
    pub fn stages(self) -> &'static [[f64; 2]] {
        match self {
            Self::Rk2 => &[[0.5, 0.0], [1.0, 1.0]],
            Self::Rk4 => &[[0.5, 1.0 / 6.0], [0.5, 1.0 / 3.0], [1.0, 1.0 / 3.0], [1.0, 1.0 / 6.0]],
        }
    }
}

/// How the threads of a rank share the charge's mesh.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Deposition {
    Auto,
    /// Each owns the rings of its own markers, and ghost rings beside them.
    Tiles,
    /// Each has a copy of the whole mesh.
    Replicas,
    /// All add to one mesh.
    Atomics,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub plasma: Plasma,
    pub zonal_flows: bool,
    /// Whether the potential also changes v∥.
    pub parallel_nonlinearity: bool,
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
    pub markers: u64,
    /// In thermal speeds.
    pub max_velocity: f64,
    pub ring_points: usize,
    pub integrator: Integrator,
    pub deposition: Deposition,
    pub sort_interval: u64,
    pub start: Start,
    /// In ρ*.
    pub initial_amplitude: f64,
    pub precision: Precision,
    pub seed: u64,
    pub level: Level,
}

impl Model {
    /// The cells along a field line across one wedge.
    pub fn slabs(&self) -> usize {
        self.toroidal_cells.div_ceil(self.wedges as usize)
    }
}
