//! Collisions on a device.

use super::landau::{self, COUNT, DEGREES, HERMITE, LAGUERRE};
use super::ring::Ring;
use super::{Collisions, Ions};
use crate::advection::offload::constants;
use crate::layout::Layout;
use device::{Array, Device, Kernel};
use numerics::simd::Real;
use std::io;

pub(super) struct Collider {
    tables: Array<f64>,
    relaxations: Array<f64>,
    /// By ring, its rows of the exchange between species.
    changes: Array<f64>,
    sums: Array<f64>,
    made: Array<f64>,
    kernels: [Kernel; 5],
}

impl Collider {
    pub fn new<T: Real>(device: &Device, host: &Ions, species: usize) -> io::Result<Self> {
        let (grid, tables) = (&host.model.grid, host.rings.iter().flat_map(Ring::tables).collect::<Vec<_>>());
        let source = constants::<T>(grid, 128)
            .define_all([("HERMITE", HERMITE), ("LAGUERRE", LAGUERRE), ("COUNT", COUNT), ("SPECIES", species)])
            .define_all([("NODES", grid.moments.len()), ("RING_TABLES", tables.len() / grid.rings)])
            .table("DEGREES", DEGREES.as_flattened().iter().map(|&degree| degree as f64));
        Ok(Self {
            tables: device.upload(&tables)?,
            relaxations: device.array(grid.rings * COUNT * COUNT)?,
            changes: device.array(grid.rings * COUNT * COUNT * species)?,
            sums: device.array(host.sums.len())?,
            made: device.array(host.sums.len())?,
            kernels: device
                .compile(source.code(include_str!("ring.c")))?
                .kernels(["measure", "diffuse", "exchange", "relax", "restore"])?,
        })
    }
}

impl Collisions {
    /// As [`Self::apply`], with an array for each species and μ.
    pub fn apply_on_device<T: Real>(&self, layout: &Layout, time: f64, states: &[&[Array<T>]]) {
        let (items, bytes, between) = (self.species[0].sums.len() / COUNT, states[0][0].bytes(), self.changes(time));
        let moments = |species: usize| {
            let nodes =
                layout.moments.clone().map(move |node| (node as u32, self.species[species].model.grid.moments[node].1));
            states[species].iter().zip(nodes)
        };
        for (species, Collider { tables, sums, made, kernels: [measure, diffuse, ..], .. }) in
            self.colliders.iter().enumerate()
        {
            sums.clear();
            made.clear();
            moments(species).for_each(|(values, (node, weight))| {
                measure.items(items, bytes, &[values, tables, &node, &weight, sums])
            });
            sums.sum_over(&layout.magnetic);
            for ((values, (node, weight)), own) in moments(species).zip(0_u32..) {
                diffuse.items(items, 2 * bytes, &[values, tables, &node, &own, &weight, &time, sums, made]);
            }
            made.sum_over(&layout.magnetic);
        }
        for (species, collider) in self.colliders.iter().enumerate() {
            let Collider { tables, relaxations, changes, sums, made, kernels: [.., exchange, relax, restore] } =
                collider;
            if !between.is_empty() {
                let len = COUNT * COUNT * states.len();
                changes
                    .write(0, &Vec::from_iter(between.iter().flat_map(|ring| &ring[species * len..][..len]).copied()));
                for (other, index) in self.colliders.iter().zip(0_u32..) {
                    exchange.items(items, 3 * sums.bytes(), &[changes, &index, &other.sums, made]);
                }
            }
            let own = self.species[species]
                .rings
                .iter()
                .flat_map(|ring| landau::relaxation(&self.rates, 1.0, ring.rate * time));
            relaxations.write(0, &own.collect::<Vec<_>>());
            relax.items(items, 3 * sums.bytes(), &[tables, relaxations, sums, made]);
            moments(species)
                .for_each(|(values, (node, _))| restore.items(items, 2 * bytes, &[values, tables, &node, made]));
        }
    }
}
