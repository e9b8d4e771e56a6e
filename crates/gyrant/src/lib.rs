//! Gyrant: kinetic plasma simulation.
//!
//! A [`Case`] is what the `gyrant` command runs, and its `solver` key picks the solver:
//!
//! ```
//! use gyrant::Case;
//!
//! let tube = Case::load("cyclone", &["modes.ky=0.3"])?.run()?;
//! let growth_rate = tube.number("/modes/0/growth_rate").unwrap();
//! assert!((growth_rate - 0.251).abs() < 0.003);
//!
//! for solver in ["solver=global-pic", "solver=semi-lagrangian"] {
//!     let pinch = Case::load("screw-pinch", &[solver, "time.steps=3"])?.run()?;
//!     let (shape, envelope) = pinch.array("mode_envelope").unwrap();
//!     assert_eq!(shape, [1, envelope.len()]);
//! }
//!
//! let discharge = Case::load("capacitive-helium", &["time={steps=400}"])?.run()?;
//! assert!(discharge.number("/discharge/species/electron/number/mean").unwrap() > 0.0);
//! # Ok::<(), gyrant::Error>(())
//! ```
//!
//! A program that needs a process or a diagnostic of its own runs a [`Discharge`].

mod extension;
mod host;
mod library;
mod tracker;

pub use discharge::{Diagnostic, Plasma, Process, Reading};
pub use extension::Discharge;
pub use library::{Case, Error, Results};

/// What the Python package is built on. It may change in any release.
#[doc(hidden)]
pub mod embedding {
    pub use crate::host::Host;
    pub use crate::tracker::Tracker;
}
