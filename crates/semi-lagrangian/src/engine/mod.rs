//! The distribution and its field on one rank, and the order of the phases in a step.
//!
//! A half step in the present potential predicts the one at mid-step, in which the whole step is then taken. The tables'
//! rates act for half of it at each end. Like the midpoint rule, it amplifies a wave at a rate near ω⁴Δt³/8.
//!
//! `distribution.rs` has the step. `state.rs` takes each species through one stage of it, and `ions.rs` each μ, by `host.rs` or `offload.rs`.

mod distribution;
mod host;
mod ions;
mod offload;
mod operators;
mod pass;
mod relaxation;
mod stages;
mod state;
mod sums;

pub use distribution::{Distribution, load, new};
pub use stages::{PHASES, Stage};
pub use state::Engine;
