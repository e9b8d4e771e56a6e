//! The *chains* of modes that twist and shift joins end to end. Each is an implicit problem of its own.

use crate::grid::Grid;
use std::ops::Range;

#[derive(Clone)]
pub struct Chain {
    /// Its modes' places in [`Chains::order`], in the direction of rising θ.
    pub places: Range<usize>,
    /// Whether its last mode leads back to its first.
    pub periodic: bool,
}

pub struct Chains {
    /// Every mode, chain by chain. The modes of each ky keep that ky's places.
    pub order: Vec<usize>,
    /// Those of this rank's modes.
    pub own: Vec<Chain>,
}

impl Chains {
    pub fn new(grid: &Grid, own: &Range<usize>) -> Self {
        let (mut order, mut taken, mut chains) = (Vec::new(), vec![false; grid.modes.len()], Vec::new());
        for first in (0..grid.modes.len()).step_by(grid.kx_modes()) {
            let row = first..first + grid.kx_modes();
            // What is left after the open chains lies on loops.
            for head in row.clone().filter(|&mode| grid.modes[mode].links[0].is_none()).chain(row) {
                let (start, mut next) = (order.len(), Some(head));
                while let Some(mode) = next.filter(|&mode| !taken[mode]) {
                    taken[mode] = true;
                    order.push(mode);
                    next = grid.modes[mode].links[1];
                }
                if order.len() > start && own.contains(&head) {
                    chains.push(Chain { places: start..order.len(), periodic: next.is_some() });
                }
            }
        }
        Self { order, own: chains }
    }
}
