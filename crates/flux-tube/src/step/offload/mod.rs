//! A tube that lives on a device. Only the fields come to the host after a step, and g only for a checkpoint.
//!
//! Its ranks may split z, μ and the species, and with collisions only z.

mod bracket;
mod collisions;
mod fields;
mod rows;
mod tube;

pub use tube::Offloaded;
