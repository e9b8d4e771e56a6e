//! The part of the grid that one rank holds, and the groups of ranks that it talks to.

use crate::grid::Grid;
use crate::setup::{Decomposition, KY, MOMENT, REACH, SPECIES, VELOCITY, Z};
use parallel::{Communicator, ProcessGrid, share};
use std::ops::Range;

pub struct Domain {
    pub decomposition: Decomposition,
    /// Whether a thread communicates while the others compute.
    pub overlap: bool,
    pub ky: Range<usize>,
    /// Every kx of those ky.
    pub modes: Range<usize>,
    pub z: Range<usize>,
    pub velocity: Range<usize>,
    pub moment: Range<usize>,
    pub species: Range<usize>,
    pub all: Communicator,
    pub along_ky: Communicator,
    pub along_z: Communicator,
    pub along_velocity: Communicator,
    /// The ranks with the same positions, which hold copies of the same fields.
    pub velocity_space: Communicator,
    /// The ranks with the same velocities, which hold one copy of the fields between them.
    pub real_space: Communicator,
}

/// How a run is spread over ranks.
#[derive(Clone)]
pub struct Ranks {
    pub all: Communicator,
    pub decomposition: Decomposition,
    pub overlap: bool,
}

impl Ranks {
    /// This rank by itself.
    pub fn alone(all: &Communicator) -> Self {
        Self { all: all.alone(), decomposition: ProcessGrid::SINGLE, overlap: false }
    }
}

impl Domain {
    pub fn new(grid: &Grid, species: usize, ranks: &Ranks) -> Self {
        let Ranks { all, decomposition, overlap } = ranks.clone();
        let position = decomposition.position(all.rank());
        let part = |axis: usize, count: usize| share(count, decomposition.0[axis], position[axis]);
        let ky = part(KY, grid.modes.len() / grid.kx_modes());
        Self {
            modes: ky.start * grid.kx_modes()..ky.end * grid.kx_modes(),
            z: part(Z, grid.theta.len()),
            velocity: part(VELOCITY, grid.velocity.len()),
            moment: part(MOMENT, grid.moment.len()),
            species: part(SPECIES, species),
            along_ky: decomposition.along(&all, &[KY]),
            along_z: decomposition.along(&all, &[Z]),
            along_velocity: decomposition.along(&all, &[VELOCITY]),
            velocity_space: decomposition.along(&all, &[VELOCITY, MOMENT, SPECIES]),
            real_space: decomposition.along(&all, &[KY, Z]),
            ky,
            decomposition,
            overlap,
            all,
        }
    }

    /// One (species, μ) is a *slab*.
    pub fn slabs(&self) -> usize {
        self.species.len() * self.moment.len()
    }

    pub fn planes(&self) -> usize {
        self.slabs() * self.z.len()
    }

    /// The global (species, μ, z) of one of this rank's planes.
    pub fn plane(&self, plane: usize) -> (usize, usize, usize) {
        let slab = plane / self.z.len();
        let (species, moment) = (slab / self.moment.len(), slab % self.moment.len());
        (self.species.start + species, self.moment.start + moment, self.z.start + plane % self.z.len())
    }

    /// The planes at each end of a slab that are copies of another rank's.
    pub fn ghosts(&self) -> usize {
        if self.decomposition.0[Z] > 1 { REACH } else { 0 }
    }

    /// The rows of a slab, ghosts included.
    pub fn slab_rows(&self) -> usize {
        (self.z.len() + 2 * self.ghosts()) * self.modes.len()
    }

    /// A plane's slab, and its first row there.
    pub fn locate(&self, plane: usize) -> (usize, usize) {
        (plane / self.z.len(), (self.ghosts() + plane % self.z.len()) * self.modes.len())
    }

    /// A plane's first row in an array of slabs with ghosts.
    pub fn first_row(&self, plane: usize) -> usize {
        let (slab, row) = self.locate(plane);
        slab * self.slab_rows() + row
    }

    /// The ranks below and above this one along z, which is a ring.
    pub fn z_neighbours(&self) -> [usize; 2] {
        let (rank, ranks) = (self.along_z.rank(), self.along_z.ranks());
        [(rank + ranks - 1) % ranks, (rank + 1) % ranks]
    }
}
