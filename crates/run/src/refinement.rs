//! What a solver tells a convergence study: which of its settings to refine, and how.

use crate::keys::{Change, Key};

pub enum Refinement {
    Modes(Box<dyn ModeRefinement>),
    /// For the fluxes of a nonlinear run.
    Fluxes(Vec<Trial>),
}

/// One setting refined alone.
pub struct Trial {
    pub name: &'static str,
    pub changes: Vec<Change>,
}

/// One size of a linear mode's grid. A mode's `resolution` gives it under its key's name.
pub struct Size {
    pub key: Key<usize>,
    /// For the heading of a table.
    pub symbol: &'static str,
    /// From one grid to the next.
    pub factor: f64,
    /// It changes by multiples of this.
    pub step: usize,
    pub least: usize,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A number of points. The solver's own error covers it.
    Points,
    /// The extent of the domain. What a larger one changes is added to the error.
    Extent,
    /// It is part of the physics in this case, and is not changed.
    Fixed,
}

/// For linear modes. A grid has one number for each of [`Self::sizes`].
pub trait ModeRefinement: Sync {
    fn sizes(&self) -> &[Size];

    /// For each wavenumber, what makes the case ask for its fastest mode alone.
    fn modes(&self) -> Vec<Vec<Change>>;

    /// What makes the solver refine all sizes together, to this relative error.
    fn automatic(&self, tolerance: f64) -> Vec<Change>;

    /// What makes it keep the grid that it is given.
    fn as_given(&self, tolerance: f64) -> Vec<Change>;

    /// The settings that the solver never refines itself, each with the grid that it needs in place of `grid`.
    fn trials(&self, grid: &[usize]) -> Vec<(Trial, Vec<usize>)>;
}
