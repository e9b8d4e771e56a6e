//! One function for each command.

pub mod bench;
pub mod check;
pub mod devices;
pub mod export;
pub mod import;
pub mod inspect;
pub mod listing;
pub mod run;
pub mod studies;
pub mod verify;
