//! The plasma that every gyrokinetic solver sees. A [`Plasma`] is an equilibrium with radial profiles of every species
//! and of rotation, and [`Plasma::at`] is the local plasma on one of its surfaces.
//!
//! Units: v_ref = √(T_ref/m_ref), ρ_ref = m_ref v_ref/(e B_ref), and lengths in the L_ref in which
//! `[geometry]` gives them. Each table's `resolve` validates it and fills in its defaults.

mod analytic;
mod axisymmetric;
pub mod ballooning;
mod boozer;
pub mod equilibrium;
mod field_line;
mod files;
mod geometry;
mod layers;
mod machine;
mod measured_profiles;
mod metric;
pub mod miller;
mod miller_family;
mod physics;
mod plasma;
mod profile;
pub mod profiles;
pub mod radial;
mod rotation;
mod sampled;
pub mod shape;
mod species;
mod units;

pub use boozer::{Boozer, Harmonic};
pub use field_line::FieldLine;
pub use geometry::{Direction, GeometryKind, GeometryTable};
pub use layers::{Enclosed, Layer};
pub use machine::{Machine, Scope};
pub use metric::{Frame, Metric, Rotating, Torus};
pub use physics::{CollisionModel, Gyration, Gyroaverage, ModesTable, Physics, PhysicsTable, Polarisation};
pub use plasma::{LocalPlasma, Plasma, Rotation, Tables};
pub use profile::{Cubics, Envelope, Formula, Profile, Profiles};
pub use sampled::Sampled;
pub use species::{Composition, RadialSpecies, Species, SpeciesTable, SpeciesTables};
pub use units::{DEUTERON_MASS, References, collision_rate, coulomb_logarithm};
