//! The ways in which a device's items share the charge's mesh, and the trial that picks one.

use super::source::LINE;
use crate::charge::Layout;
use crate::model::{Deposition, Model};
use crate::scheme::Footprint;
use device::{Array, Device, Kernel, Source};
use numerics::simd::Real;
use std::io;

const METHODS: [(&str, Deposition); 4] = [
    ("ATOMICS", Deposition::Atomics),
    ("REPLICAS", Deposition::Replicas),
    ("TILES", Deposition::Tiles),
    ("BINNED", Deposition::Binned),
];
/// The first step of each method may still compile it.
const STEPS_EACH: usize = 2;
/// Replicas help only while they stay in a large cache.
const REPLICA_BYTES: usize = 32 << 20;
/// A work-group's tile is small enough for several groups to share a multiprocessor.
const TILE_BYTES: usize = 24 << 10;

pub(super) struct Passes {
    pub push: Kernel,
    pub deposit: Kernel,
}

pub struct Depositor<T> {
    pub method: Deposition,
    /// By species.
    pub(super) passes: Vec<Passes>,
    /// `[copy][moment][node]`.
    pub(super) mesh: Array<T>,
    pub(super) copies: usize,
    pub(super) filled: Array<u32>,
    pub(super) bins: Array<T>,
    /// The second stage of binning, and its items.
    empty_bins: (Kernel, usize),
    seconds: f64,
}

impl<T: Real> Depositor<T> {
    pub(super) fn clear(&self) {
        self.mesh.clear();
        self.filled.clear();
    }

    pub(super) fn close(&self) {
        let (kernel, items) = &self.empty_bins;
        kernel.items(*items, self.bins.bytes() / 2, &[&self.mesh, &self.filled, &self.bins]);
    }
}

/// Each method takes its turn at a run's first steps, and the fastest takes the rest.
pub struct Autotuner<T> {
    candidates: Vec<Depositor<T>>,
    steps: usize,
}

impl<T: Real> Autotuner<T> {
    /// The markers deposit `points` points in all, each with this footprint. A method that has no room is not tried.
    pub(super) fn new(
        device: &Device,
        model: &Model,
        (layout, nodes): (&Layout, usize),
        physics: &[Source],
        (Footprint { rings: rows, coordinates: places, .. }, points): (Footprint, f64),
    ) -> io::Result<Self> {
        let (values, own) = (model.moments() * nodes * layout.width, device.description());
        let crowding = points / (layout.points.iter().sum::<usize>() * layout.slabs) as f64;
        let depositor = |(index, &(_, method)): (usize, &(&str, Deposition))| {
            let (mut copies, mut slots, mut capacity) = (1, 1, 0);
            match method {
                Deposition::Replicas => {
                    copies =
                        (REPLICA_BYTES / (values * size_of::<T>())).min(crowding as usize).min(8 * own.units).max(2)
                }
                Deposition::Tiles => {
                    slots = TILE_BYTES.min(own.local_bytes / 2) / (LINE * layout.width * size_of::<T>() + 4)
                }
                Deposition::Binned => capacity = 2 * crowding as usize + 8,
                Deposition::Atomics | Deposition::Auto => {}
            }
            let binned = usize::from(capacity > 0);
            let (mesh, filled) = (device.array(copies * values)?, device.array(binned * nodes)?);
            let bins = device.array(capacity * (places + model.moments()) * nodes)?;
            let compile = |physics: &Source| {
                let source = physics.clone().define_all(METHODS.iter().map(|method| method.0).zip(0_usize..));
                let sizes = [("METHOD", index), ("COPIES", copies), ("SLOTS", slots), ("CAPACITY", capacity)];
                device.compile(source.define_all(sizes).code(include_str!("passes.c")))
            };
            let programs = physics.iter().map(compile).collect::<io::Result<Vec<_>>>()?;
            let passes =
                programs.iter().map(|own| Ok(Passes { push: own.kernel("push")?, deposit: own.kernel("deposit")? }));
            Ok(Depositor {
                passes: passes.collect::<io::Result<_>>()?,
                empty_bins: (programs[0].kernel("empty_bins")?, binned * nodes * rows * model.moments()),
                seconds: f64::INFINITY,
                method,
                mesh,
                copies,
                filled,
                bins,
            })
        };
        let wanted =
            METHODS.iter().enumerate().filter(|(_, own)| [Deposition::Auto, own.1].contains(&model.deposition));
        let fits = |(turn, made): &(usize, io::Result<_>)| {
            *turn == 0 || !made.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::OutOfMemory)
        };
        let candidates =
            wanted.map(depositor).enumerate().filter(fits).map(|made| made.1).collect::<io::Result<_>>()?;
        Ok(Self { candidates, steps: 0 })
    }

    pub(super) fn present(&self) -> &Depositor<T> {
        &self.candidates[self.steps / STEPS_EACH % self.candidates.len()]
    }

    /// It is the same on all ranks, whatever methods they have room for.
    pub fn is_over(&self) -> bool {
        self.steps == STEPS_EACH * METHODS.len()
    }

    /// Takes the seconds of a step.
    pub fn record(&mut self, seconds: f64) {
        if self.is_over() {
            return;
        }
        let turn = self.steps / STEPS_EACH % self.candidates.len();
        self.candidates[turn].seconds = self.candidates[turn].seconds.min(seconds);
        self.steps += 1;
        if self.is_over() {
            self.candidates.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
            self.candidates.truncate(1);
        }
    }
}
