//! Threads within a process, and messages between the processes of a run. It knows no physics.

mod background;
mod communicator;
mod launch;
mod loops;
mod parcels;
mod pipeline;
pub mod placement;
mod process_grid;
mod threads;
mod timeline;
mod trace;
pub mod transport;

pub use background::rest;
pub use communicator::{Communicator, Message};
pub use launch::{Connection, LaunchError, SlurmTask, World};
pub use loops::{for_chunks, for_each, for_items, map};
pub use parcels::{Parcels, by_item};
pub use pipeline::{Pipeline, Stage};
pub use process_grid::{ProcessGrid, share};
pub use threads::{PerThread, available_threads, pool, with_threads};
pub use timeline::{Span, Timeline};
