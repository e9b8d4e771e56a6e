//! The [`crate::terms`] on the grid: their weights, the field equations, the stable step and the budget.

mod budget;
mod coefficients;
mod field;
mod frequencies;
mod gain;

pub use budget::{Budget, RowSums, measure_budget};
pub use coefficients::{OPEN_END, Operator, Plane, Profiles, Wave, Weights};
pub use field::{FIELDS, Field, Moments, by_field, zonal_modes};
pub use frequencies::{fastest_frequencies, stable_step};
pub use gain::dissipation_factors;
