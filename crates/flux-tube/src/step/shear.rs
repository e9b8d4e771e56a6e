//! An equilibrium E×B flow V_y = γ_E x, which moves every mode's kx as kx(0) − γ_E ky t.
//!
//! kx moves a little at each step. When it is nearer to the next mode's, the values move there, and
//! those at the last kx are lost (Hammett et al., APS DPP meeting (2006), made continuous as in
//! Christen, Barnes & Parra, J. Plasma Phys. 87, 905870230 (2021)).

use crate::grid::Grid;
use crate::model::Model;
use bytemuck::{Pod, Zeroable};
use run::checkpoint::Array;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct State {
    elapsed: f64,
    /// The time for which kx is set.
    tuned: f64,
    /// The rate at which the last move of kx added free energy.
    pub power: f64,
}

pub struct Shear {
    rate: f64,
    /// Each mode's kx with no flow.
    unsheared: Vec<f64>,
    pub state: State,
}

impl Shear {
    pub fn new(model: &Model) -> Option<Self> {
        let (rate, unsheared) = (model.physics.flow_shear, model.grid.modes.iter().map(|mode| mode.kx));
        (rate != 0.0).then(|| Self { rate, unsheared: unsheared.collect(), state: State::default() })
    }

    pub fn strain(&self) -> f64 {
        self.rate * self.state.tuned
    }

    pub fn move_wavenumbers(&self, grid: &mut Grid) {
        for (index, kx) in self.unsheared.iter().enumerate() {
            grid.modes[index].kx = kx + grid.sheared(grid.modes[index].ky, self.strain()).1;
        }
    }

    /// Moves on to the middle of the coming step. Returns the time that has passed, and the mode whose values each of
    /// this rank's takes.
    pub fn advance(&mut self, model: &Model, step: f64) -> (f64, Vec<Option<usize>>) {
        let (before, strain, grid) = (self.state, self.strain(), &model.grid);
        (self.state.tuned, self.state.elapsed) = (before.elapsed + 0.5 * step, before.elapsed + step);
        let sources = model.modes().iter().enumerate().map(|(index, mode)| {
            let moved = grid.sheared(mode.ky, self.strain()).0 - grid.sheared(mode.ky, strain).0;
            let kept = (index % grid.kx_modes()).wrapping_add_signed(-moved) < grid.kx_modes();
            kept.then(|| index.wrapping_add_signed(-moved))
        });
        (self.state.tuned - before.tuned, sources.collect())
    }

    pub fn array(&mut self, prefix: &str) -> Array<'_> {
        let values = bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.state));
        Array::new::<f64>(format!("{prefix}flow"), &[("value", 3, 0..3)], vec![values], 3)
    }
}
