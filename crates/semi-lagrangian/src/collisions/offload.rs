//! Collisions on a device.

use super::Collisions;
use super::landau::{self, COUNT, DEGREES, HERMITE, LAGUERRE};
use super::ring::Ring;
use crate::advection::offload::constants;
use crate::layout::Layout;
use crate::model::Model;
use device::{Array, Device, Kernel};
use numerics::simd::Real;
use std::io;

pub struct Collider {
    tables: Array<f64>,
    relaxations: Array<f64>,
    sums: Array<f64>,
    made: Array<f64>,
    kernels: [Kernel; 4],
}

impl Collider {
    pub fn new<T: Real>(device: &Device, model: &Model, host: &Collisions) -> io::Result<Self> {
        let (grid, tables) = (&model.grid, host.rings.iter().flat_map(Ring::tables).collect::<Vec<_>>());
        let source = constants::<T>(grid, 128)
            .define_all([("HERMITE", HERMITE), ("LAGUERRE", LAGUERRE), ("COUNT", COUNT)])
            .define_all([("NODES", grid.moments.len()), ("RING_TABLES", tables.len() / grid.rings)])
            .table("DEGREES", DEGREES.as_flattened().iter().map(|&degree| degree as f64));
        Ok(Self {
            tables: device.upload(&tables)?,
            relaxations: device.array(grid.rings * COUNT * COUNT)?,
            sums: device.array(host.sums[0].len())?,
            made: device.array(host.sums[0].len())?,
            kernels: device
                .compile(source.code(include_str!("ring.c")))?
                .kernels(["measure", "diffuse", "relax", "restore"])?,
        })
    }

    /// As [`Collisions::apply`], with an array for each μ.
    pub fn apply<T: Real>(&self, host: &Collisions, model: &Model, layout: &Layout, time: f64, state: &[Array<T>]) {
        let Self { tables, relaxations, sums, made, kernels: [measure, diffuse, relax, restore] } = self;
        let (items, bytes) = (sums.len() / COUNT, state[0].bytes());
        let moments = || {
            state
                .iter()
                .zip(layout.moments.clone())
                .map(|(values, node)| (values, node as u32, model.grid.moments[node].1))
        };
        sums.clear();
        made.clear();
        moments()
            .for_each(|(values, node, weight)| measure.items(items, bytes, &[values, tables, &node, &weight, sums]));
        sums.sum_over(&layout.magnetic);
        for ((values, node, weight), own) in moments().zip(0_u32..) {
            diffuse.items(items, 2 * bytes, &[values, tables, &node, &own, &weight, &time, sums, made]);
        }
        made.sum_over(&layout.magnetic);
        let matrices: Vec<_> =
            host.rings.iter().flat_map(|ring| landau::relaxation(&host.rates, ring.rate * time)).collect();
        relaxations.write(0, matrices.as_flattened());
        relax.items(items, 3 * sums.bytes(), &[tables, relaxations, sums, made]);
        moments().for_each(|(values, node, _)| restore.items(items, 2 * bytes, &[values, tables, &node, made]));
    }
}
