//! Gyrant: kinetic plasma simulation.
//!
//! The supported interface is the `gyrant` command, its case files and its results. This library
//! exists for that command and has no stable API.

mod case_file;
mod cli;
mod commands;
mod error;
mod examples;
mod invocation;
mod solver;
mod study;
mod table;

#[doc(hidden)]
pub use cli::main;
