//! The implicit scheme. It holds H = h/F on the grid of [`crate::pitch`], and takes streaming and the fields
//! implicitly, so that neither the electrons' speed nor an Alfvén wave limits its step.

// Where the values lie, and the terms there.
mod chains;
mod fixed;
mod layout;
mod particles;
mod tables;

// The implicit part of a step.
mod collision_tables;
mod collisions;
mod diffusion;
mod element;
mod response;
mod smoothing;
mod streaming;

// The explicit part, and the whole.
mod advance;
mod budget;
mod force;
mod frequencies;
mod multistep;
mod offload;
mod rates;
mod shear;
mod stepper;
mod transpose;

pub use offload::OffloadedTube;
pub use stepper::ImplicitTube;
