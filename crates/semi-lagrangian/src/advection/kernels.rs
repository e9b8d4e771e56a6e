//! What the advections share: the interpolant, and a thread's memory.

use super::cubic::{Across, Cubic};
use super::hyperdiffusion::Hyperdiffusion;
use super::probe::Probe;
use crate::grid::{Grid, POWERS};
use crate::model::Model;
use numerics::buffer::Buffer;
use numerics::simd::Real;
use std::io;

/// The interpolant and its prefilters, along each axis.
pub struct Kernels<T> {
    pub grid: Grid,
    pub(super) cubic: Cubic<T>,
    pub(super) radial: Across<T>,
    pub(super) toroidal: Across<T>,
    pub(super) parallel: Across<T>,
    pub(super) hyperdiffusion: Hyperdiffusion<T>,
    pub(super) field_aligned: bool,
    pub(super) central_rings: usize,
    pub(super) closed_walls: bool,
    /// Each w, and the index of each point of a row.
    pub(super) velocities: Vec<T>,
    pub(super) points: Vec<T>,
}

/// A thread's memory.
pub struct Scratch<T> {
    /// Wide rows along any one axis, with their ghosts.
    pub(super) rows: Buffer<T>,
    pub(super) spare: Buffer<T>,
    pub(super) flat: Box<Probe<T, 2>>,
    pub(super) deep: Box<Probe<T, 4>>,
}

impl<T: Real> Kernels<T> {
    pub fn new(model: &Model) -> Self {
        let (grid, kind) = (model.grid.clone(), model.interpolation);
        Self {
            cubic: Cubic::new(kind),
            radial: Across::new(kind, grid.rings, false),
            toroidal: Across::new(kind, grid.planes, true),
            parallel: Across::new(kind, grid.velocities, false),
            central_rings: model.central_rings(),
            closed_walls: model.has_closed_walls(),
            points: (0..grid.pitch()).map(|point| T::from_f64(point as f64)).collect(),
            velocities: (0..grid.velocities).map(|index| T::from_f64(grid.velocity(index))).collect(),
            hyperdiffusion: Hyperdiffusion::new(model),
            field_aligned: model.field_aligned,
            grid,
        }
    }

    pub fn scratch(&self) -> io::Result<Scratch<T>> {
        let (grid, wide) = (&self.grid, self.grid.wide());
        let rows = Buffer::zeroed((grid.rings.max(grid.planes).max(grid.velocities) + 4) * wide)?;
        Ok(Scratch { rows, spare: Buffer::zeroed((POWERS + 4) * wide)?, flat: Box::default(), deep: Box::default() })
    }
}
