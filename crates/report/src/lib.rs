//! A run's tables, plots and report, made from its summary and records alone.

mod figure;
mod film;
mod global;
mod layout;
mod modes;
mod page;
pub mod plot;
mod surface;
pub mod tables;
pub mod tiles;
mod turbulence;

pub use figure::{Data, Figure};
pub use layout::{Layout, PAGE, Quantity, Reading, Series};
pub use page::Page;
pub use tables::{Table, number, percent, size, uncertain};
