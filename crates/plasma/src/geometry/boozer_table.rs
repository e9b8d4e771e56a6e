//! The `[geometry.boozer]` table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One surface in Boozer's angles, where B = ψ′ ∇r × (∇θ − ι∇ζ) = G∇ζ + I∇θ + B_r∇r. It also needs `major_radius` and
/// `rotational_transform`.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct BoozerTable {
    /// Rows of m, n and the amplitude of cos(mθ − nNζ) in |B|, with N field periods. A fourth number is that of the
    /// sine.
    pub(super) harmonics: Vec<Vec<f64>>,
    /// G.
    pub(super) toroidal_field: f64,
    /// I. Default: 0.
    pub(super) poloidal_field: Option<f64>,
    /// ψ′, the derivative in r of the toroidal flux over 2π.
    pub(super) flux_gradient: f64,
    /// ⟨|∇r|⟩, which only the effective ripple needs. Default: 1.
    pub(super) mean_gradient: Option<f64>,
}
