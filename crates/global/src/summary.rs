//! The parts of the summary that a global run adds.

use run::Section;
use serde::{Deserialize, Serialize};

pub const MARKERS: Section<Markers> = Section::named("markers");
pub const ZONAL_RESIDUALS: Section<Vec<Residual>> = Section::named("zonal_residuals");

/// The part of a zonal flow that remains in the half wave about one radius.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Residual {
    pub radius: f64,
    pub residual: f64,
}

/// How well a run's markers have done. A linear run gives the worst of its modes.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Markers {
    /// As counted at the end.
    pub count: u64,
    /// How often one left the radial range, and was returned.
    pub boundary_crossings: u64,
    /// The field energy without its zonal part, over what the same weights give with random signs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal_to_noise: Option<f64>,
    /// The change of the field energy less the work done on the field, over the largest term.
    pub energy_imbalance: f64,
    /// Σw/Σ|w|, which is zero if particles are conserved.
    pub particle_imbalance: f64,
    /// The mean number of conjugate-gradient iterations for a potential on the spline mesh, unless it is solved directly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field_iterations: Option<f64>,
}
