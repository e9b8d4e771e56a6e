//! The linear operator of one ballooning mode, its adjoint and its resolvent, and the iterations that find its eigenvalues.

mod adjoint;
mod arnoldi;
mod kinetic;
mod laguerre;
mod linear_operator;
mod newton;
mod resolvent;
mod slab;

pub use arnoldi::{RitzPair, ShiftInvert};
pub use linear_operator::LinearOperator;
pub use newton::{Newton, growth_scale};
pub use resolvent::Factorisation;
