//! A case with its defaults resolved, and what it will cost. Nothing here allocates a grid.

mod common;
mod cost;
mod frozen;
mod growth;
mod length;
mod linear;
mod nonlinear;
mod resolve;
mod scheme;
mod sizes;
mod standard;
mod target;

pub use common::Common;
pub use cost::Size;
pub use frozen::{FrozenGrid, FrozenGrids};
pub use growth::{Sizes, finer};
pub use linear::LinearSettings;
pub(crate) use nonlinear::KY_MAX;
pub use nonlinear::{NonlinearSettings, shortest_average};
pub use resolve::{Kind, Setup};
pub use sizes::{
    ARNOLDI_STEPS, AXES, BATCHES, Decomposition, GMRES_STEPS, KY, MOMENT, PANEL, REACH, Resolution, SPECIES,
    SPEED_MULTIPLE, STABILITY_RADIUS, VELOCITY, VelocitySpace, Wavenumbers, Z, field_count, gyroaverage_shapes, longer,
    refined,
};
pub use standard::{Doubt, Standard};
pub use target::{Target, is_bulk, max_drift_frequency, wave_frequency};
