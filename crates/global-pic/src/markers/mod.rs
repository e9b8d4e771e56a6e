//! Markers: how they are stored, loaded, and moved between threads and ranks.

mod block;
mod load;
mod shift;
mod tile;

pub use crate::ranks::Domain;
pub use block::{
    Aligned, BLOCK, Block, Lanes, MOMENT, MOVING, PARTS, POLOIDAL, RADIUS, Row, TOROIDAL, VELOCITY, VOLUME, WEIGHT,
};
pub use load::{Draw, Placed, load};
pub use shift::{Shifter, blocks_of, receive, withdraw};
pub use tile::{Tile, band};
