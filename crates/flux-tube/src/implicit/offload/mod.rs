//! The implicit step on a device. The host still makes its tables, and factorises for each new length of step.

mod advance;
mod bracket;
mod collisions;
mod grid;
mod levels;
mod rates;
mod tube;

pub use tube::OffloadedTube;
