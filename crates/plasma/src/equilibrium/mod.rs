//! An equilibrium from a file, in SI units: its surfaces, their field lines, and where each point lies.
//!
//! A field line has neither the direction of the field nor that of the current. [`crate::Direction`] says what is left of them.

mod contour;
mod harmonics;
mod interface;
mod nested;
mod outline;
mod reading;
mod soundness;
mod stellarator;
mod stellarator_boozer;
mod stellarator_checks;
mod stellarator_line;
mod tokamak;
mod zernike;

pub(crate) use contour::{Contour, Curve};
pub use interface::{Device, Equilibrium, FLUX_RANGE, Facts, FluxSurface, LineChoice, MU_0, Place};
pub use outline::Outline;
pub use reading::{EquilibriumFile, parse, parse_at};
pub use soundness::{Check, REMEDY, judge};
