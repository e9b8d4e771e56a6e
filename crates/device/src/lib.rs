//! GPUs through CUDA or OpenCL, whose drivers are loaded at run time. It knows no physics.
//!
//! A kernel is written once, in the subset of C that `prelude.c` defines. Work on a device runs in the order in which
//! it was given. What can be refused before a run returns an error; a device that fails later unwinds with a [`Fault`].

mod array;
mod cache;
mod compiler;
mod cuda;
mod driver;
mod fft;
mod handle;
mod kernel;
mod nvrtc;
mod opencl;
pub mod probes;
mod queue;
mod source;

pub use array::{Array, Element};
pub use compiler::Compiler;
pub use driver::{Description, Runtime};
pub use fft::Fft;
pub use handle::{Cost, Device, Fault};
pub use kernel::{Argument, Kernel, Program};
pub use nvrtc::Usage;
pub use queue::{Queue, Spell};
pub use source::{Literal, Source, TEAM};

/// What some passes have made, by name, to be compared between a device and the CPU.
pub type Results = Vec<(&'static str, Vec<f64>)>;
