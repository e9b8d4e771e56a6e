//! The advections: each replaces a value by the interpolant's at the foot of its characteristic.

mod axis;
mod column;
mod cubic;
mod hyperdiffusion;
mod kernels;
pub mod offload;
mod plane;
mod probe;
mod rows;
mod stream;
mod unsplit;
mod walls;

pub use column::{Column, Kick};
pub use kernels::{Kernels, Scratch};
pub use plane::Plane;
pub use rows::{get, wrap};
pub use stream::Stream;
pub use unsplit::Coefficients;
