//! The `gyrant` command: its options, what each command prints, and the exit status.

mod commands;
mod device_cases;
mod dispatch;
mod flags;
mod invocation;
mod loose_file;
mod options;
mod tasks;

pub use dispatch::{command, main};
