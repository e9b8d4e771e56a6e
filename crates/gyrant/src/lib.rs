//! Gyrant: kinetic plasma simulation.
//!
//! The supported interface is the `gyrant` command, its case files and its results. A program that needs a process or a
//! diagnostic of its own runs a [`Discharge`].

mod accelerator;
mod case_file;
mod case_tables;
mod cli;
mod commands;
mod device_cases;
mod error;
mod examples;
mod extension;
mod invocation;
mod solver;
mod study;
mod table;

pub use discharge::{Diagnostic, Plasma, Process, Reading};
pub use extension::Discharge;

#[doc(hidden)]
pub use cli::main;
