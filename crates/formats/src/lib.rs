//! Readers of other people's files into plain structs. They check sizes and syntax, and know no physics.

mod curves;
pub mod desc;
mod error;
mod file;
pub mod gacode;
pub mod geqdsk;
mod hdf;
pub mod imas;
mod kind;
pub mod lxcat;
pub mod namelist;
pub mod pfile;
pub mod profiles;
mod scanner;
pub mod table;
pub mod vmec;

pub use error::{FormatError, Result, excerpt};
pub use file::{MAX_BYTES, read, text};
pub use kind::Kind;
