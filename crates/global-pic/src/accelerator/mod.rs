//! The markers that a device holds, and the meshes that they meet there.
//!
//! Each mesh has its kernels' physics in a `markers.c`, beside the Rust that they follow. The rest is here.

mod deposit;
mod passes;
mod source;
mod species;
mod transform;

pub use passes::Accelerator;
