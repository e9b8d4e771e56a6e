//! GTC's field-aligned mesh: evenly spaced rings, each with points in proportion to its radius that are evenly
//! spaced in α = χ − φ/q. A cell follows a field line from one toroidal plane to the next, so the number of
//! planes depends on k∥ and not on n.
//!
//! Markers meet the mesh through linear weights. The mesh meets the field equation through its Fourier
//! modes (m, n), which is where it closes on itself, is filtered, and is summed over ranks.

mod mesh;
mod modes;
mod orbit;
mod poisson;
mod push;
mod resident;
mod scheme;
mod stencil;
mod transform;

pub use mesh::{Mesh, Node};
pub use modes::{Modes, POINTS_PER_WAVE};
pub use scheme::FieldAligned;
pub use stencil::{Stencil, Workspace};
