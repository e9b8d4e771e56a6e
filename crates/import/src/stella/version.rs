//! The versions of stella whose keys or defaults differ.

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    /// Version 0.8 reads these inputs too, with its own defaults.
    Before0_8,
    V0_8,
    V1,
}
