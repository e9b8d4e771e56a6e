//! Each gyrokinetic formula once, as a small pure function. It knows no grids, markers' layouts, threads or devices.
//!
//! | To find | Look in |
//! |---|---|
//! | The Hamiltonian, the mirror force, the drifts, and the motion in φ and A∥ | [`orbit`] |
//! | What an orbit needs of the equilibrium | [`geometry`] |
//! | The weight equation, and the pullback of A∥ | [`delta_f`] |
//! | A background electric field and rotation | [`flow`] |
//! | A density or a temperature against r | [`profile`] |
//! | The local Maxwellian and its drive | [`maxwellian`] |
//! | Gyroradius, gyro-averages and polarisation | [`gyration`] |
//! | Collisional diffusion in velocity | [`collisions`] |
//!
//! A formula that runs inside a kernel is generic over [`Number`]. With `f64` it fills tables, with [`Packed`] it
//! is vector code, and with [`Traced`] it prints its own C for CUDA and OpenCL. Such a function is always inlined, so
//! that it is compiled for its caller's instruction set.
//!
//! Quantities are in reference units: lengths in L_ref, speeds in v_ref, B in B_ref, and masses, charges and
//! temperatures in those of the reference species. φ is in T_ref/e, and ρ* = ρ_ref/L_ref.

pub mod collisions;
pub mod delta_f;
pub mod flow;
pub mod geometry;
pub mod gyration;
pub mod maxwellian;
pub mod orbit;
pub mod profile;
mod trace;

pub use numerics::number::{Number, Packed, polynomial};
pub use trace::{Tape, Traced};
