//! An equilibrium from a file, in SI units: its surfaces, their field lines, and where each point lies.
//!
//! The directions of the field and of the current are dropped, since reversing either is a symmetry
//! of the gyrokinetic equation.

mod contour;
mod harmonics;
mod interface;
mod outline;
mod reading;
mod soundness;
mod stellarator;
mod stellarator_checks;
mod stellarator_line;
mod tokamak;

pub(crate) use contour::{Contour, Curve};
pub use interface::{Device, Equilibrium, FLUX_RANGE, Facts, FluxSurface, LineChoice, MU_0, Place};
pub use outline::Outline;
pub use reading::{EquilibriumFile, parse};
pub use soundness::{Check, REMEDY, judge};
