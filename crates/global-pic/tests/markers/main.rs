//! Global PIC's schemes, physics and refusals, without the command line.

mod aligned;
mod background;
mod scheme;
mod splines;
#[path = "../../../global/tests/support/mod.rs"]
mod support;
mod trapped;

use global_pic::{GlobalPicTable as Table, Setup};

const TABLE: &str = "global_pic";
