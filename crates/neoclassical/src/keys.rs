//! The `[neoclassical]` table.

use case::OneOrMany;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The numerics of the neoclassical solver, and the monoenergetic coefficients that it gives.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct NeoclassicalTable {
    /// The grid is refined until no result's error is above this part of its size. Default: 0.01 in a tokamak, and 0.02
    /// in a stellarator.
    pub(crate) tolerance: Option<f64>,
    /// The Legendre modes in pitch. Default: refined.
    pub(crate) pitch_modes: Option<usize>,
    /// The Fourier modes on the surface, each with its cosine and its sine. Default: refined.
    pub(crate) surface_modes: Option<usize>,
    /// The speeds of each species. Default: refined.
    pub(crate) speed_points: Option<usize>,
    /// The bytes beyond which the grid is not refined. Default: 6e9.
    pub(crate) max_memory: Option<f64>,
    /// With `false` the species are not read, and only the surface's own coefficients are found. Default: `true`.
    pub(crate) fluxes: Option<bool>,
    /// Whether a stellarator's effective ripple is found. Default: `true`.
    pub(crate) effective_ripple: Option<bool>,
    /// Each ν/v, in 1/L_ref, at which the monoenergetic coefficients are wanted. Default: 0.001, 0.01, 0.1, 1 and 10 over
    /// R₀ in a stellarator or without `fluxes`, and else none.
    pub(crate) monoenergetic_collisionality: Option<OneOrMany>,
    /// Each E_r/(v B_ref) at which they are wanted. Default: 0.
    pub(crate) monoenergetic_field: Option<OneOrMany>,
}
