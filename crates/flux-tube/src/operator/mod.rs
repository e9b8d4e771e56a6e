//! The [`crate::terms`] on the grid: their weights, the field equations, the stable step and the budget.

mod budget;
mod coefficients;
mod equations;
mod field;
mod frequencies;
mod gain;
pub mod torque;

pub use budget::{Budget, RowSums, Sums, measure_budget};
pub use coefficients::{OPEN_END, Operator, Plane, Profiles, Wave, Weights};
pub use equations::{FIELDS, FieldEquations, Response, by_field, zonal_modes};
pub use field::{Field, Moments};
pub use frequencies::{fastest_frequencies, stable_step};
pub use gain::dissipation_factors;
