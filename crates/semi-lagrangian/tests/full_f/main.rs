//! The semi-Lagrangian solver's scheme, physics and refusals, without the command line.

mod runs;
mod scheme;
#[path = "../../../global/tests/support/mod.rs"]
mod support;

use semi_lagrangian::{SemiLagrangianTable as Table, Setup};

const TABLE: &str = "semi_lagrangian";
