//! The plasma that every gyrokinetic solver sees: species, equilibrium, physics switches and modes.
//!
//! Units: v_ref = √(T_ref/m_ref), ρ_ref = m_ref v_ref/(e B_ref), and lengths in the L_ref in which
//! `[geometry]` gives them. Each table's `resolve` validates it and fills in its defaults.

mod analytic;
mod axisymmetric;
pub mod equilibrium;
mod field_line;
mod geometry;
mod machine;
mod physics;
pub mod profiles;
pub mod radial;
mod sampled;
pub mod shape;
mod species;

pub use field_line::{FieldLine, Frame, Metric};
pub use geometry::{GeometryKind, GeometryTable};
pub use machine::{Machine, References, collision_rate, coulomb_logarithm};
pub use physics::{CollisionModel, Gyration, Gyroaverage, ModesTable, Physics, PhysicsTable, Polarisation};
pub use sampled::Sampled;
pub use species::{Composition, Species, SpeciesTable, SpeciesTables};
