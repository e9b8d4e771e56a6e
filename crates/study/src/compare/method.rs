//! The methods that can be compared, and one run of one.

use crate::attempt::Attempt;
use catalogue::SOLVERS;
use run::{Change, Key};

const SOLVER: Key<&str> = Key::named("solver");

#[derive(Clone, Copy)]
pub struct Method {
    pub name: &'static str,
    pub(super) local: bool,
    solver: &'static str,
    changes: fn() -> Vec<Change>,
}

impl Method {
    /// The global ones come first, since they choose the wavenumbers.
    pub fn all() -> Vec<Self> {
        let of_solver = |solver: &'static run::Solver| {
            solver.methods.iter().map(|&run::Method { name, local, changes }| Self {
                name,
                local,
                changes,
                solver: solver.name,
            })
        };
        let mut all = Vec::from_iter(SOLVERS.iter().map(|entry| entry.solver).flat_map(of_solver));
        all.sort_by_key(|method| method.local);
        all
    }

    pub(super) fn changes(&self) -> Vec<Change> {
        [vec![SOLVER.to(self.solver)], (self.changes)()].concat()
    }
}

/// One method at one size of the plasma.
pub struct Run {
    pub method: &'static str,
    /// Its place among the sizes, and its ρ*.
    pub size: usize,
    pub rho_star: Option<f64>,
    /// Its changes to the case, as they are printed.
    pub keys: Vec<String>,
    pub attempt: Attempt,
}
