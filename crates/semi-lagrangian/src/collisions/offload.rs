//! The arrays and kernels of one species' collisions on a device.

use super::landau::{COUNT, DEGREES, HERMITE, LAGUERRE};
use super::ring::Ring;
use crate::advection::offload::constants;
use crate::grid::Grid;
use device::{Array, Device, Kernel};
use numerics::simd::Real;
use std::io;

pub(super) struct Collider {
    pub tables: Array<f64>,
    pub relaxations: Array<f64>,
    /// By ring, its rows of the exchange between species.
    pub changes: Array<f64>,
    pub sums: Array<f64>,
    pub made: Array<f64>,
    pub kernels: [Kernel; 5],
}

impl Collider {
    /// It is one of these many `species`, and has these many `sums`.
    pub fn new<T: Real>(device: &Device, grid: &Grid, rings: &[Ring], [species, sums]: [usize; 2]) -> io::Result<Self> {
        let tables = Vec::from_iter(rings.iter().flat_map(Ring::tables));
        let source = constants::<T>(grid, 128)
            .define_all([("HERMITE", HERMITE), ("LAGUERRE", LAGUERRE), ("COUNT", COUNT), ("SPECIES", species)])
            .define_all([("NODES", grid.moments.len()), ("RING_TABLES", tables.len() / grid.rings)])
            .table("DEGREES", DEGREES.as_flattened().iter().map(|&degree| degree as f64));
        Ok(Self {
            tables: device.upload(&tables)?,
            relaxations: device.array(grid.rings * COUNT * COUNT)?,
            changes: device.array(grid.rings * COUNT * COUNT * species)?,
            sums: device.array(sums)?,
            made: device.array(sums)?,
            kernels: device
                .compile(source.code(include_str!("ring.c")))?
                .kernels(["measure", "diffuse", "exchange", "relax", "restore"])?,
        })
    }
}
