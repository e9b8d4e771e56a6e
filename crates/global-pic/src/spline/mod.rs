//! Tensor B-splines in (r, θ, φ), for any equilibrium, several species and A∥.
//!
//! The model is EUTERPE's (Kleiber et al., Comput. Phys. Commun. 295, 109013 (2024)). Markers meet the splines in
//! `rings.rs`. `transform.rs` takes their charge to the harmonics of `modes.rs`, where `fields.rs` solves.

mod algebra;
mod charts;
mod ellipse;
mod equation;
mod fields;
mod forms;
mod lattice;
mod matrices;
mod mesh;
mod modes;
mod orbit;
mod push;
mod resident;
mod rings;
mod scheme;
mod transform;

pub use forms::couplings;
pub use mesh::Mesh;
pub use modes::{Modes, POINTS_PER_WAVE};
pub use scheme::Splines;
