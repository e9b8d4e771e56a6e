//! The explicit time step, on the CPU and on devices.

mod advection;
mod bracket;
mod collisions;
mod distribution;
mod offload;
mod phases;
mod row_sums;
mod shear;
mod stencil;
mod stepper;
mod storage;
mod sweep;
mod transpose;
mod tube;
mod workers;

pub use bracket::{Bracket, Workspace};
pub use offload::Offloaded;
pub use phases::Phases;
pub use stencil::Pass;
pub use stepper::Stepper;
pub use tube::{Tube, mean_square};
