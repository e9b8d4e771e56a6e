//! Finds the profiles at which the fluxes carry off what the sources put in. It knows nothing of how a flux is found.
//!
//! The unknowns are the logarithmic gradients at a few radii. A [`Balance`] gives the profiles and the target fluxes that
//! follow from them, and a [`Search`] proposes gradients from the fluxes that it has been told of.

// The search, for any balance.
mod gradients;
mod search;
mod surrogate;

// A plasma's balance.
mod balance;
mod keys;
mod power;

pub use balance::{PlasmaBalance, Totals};
pub use keys::{Channel, FluxModel, Settings, TransportTable};
pub use search::{Balance, Demand, Evaluation, Flux, Search};
