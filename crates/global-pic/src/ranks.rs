//! A rank's part of the torus and of the markers.

use crate::model::Model;
use device::Device;
use numerics::simd::Real;
use parallel::{Communicator, share};
use std::ops::Range;

/// The torus is cut into toroidal domains, and the clones of a domain share its markers.
pub const AXES: [&str; 2] = ["toroidal", "clones"];

/// A rank's place. Consecutive ranks have consecutive domains.
#[derive(Clone)]
pub struct Ranks {
    pub all: Communicator,
    /// One rank of each domain, with which this one exchanges markers.
    pub ring: Communicator,
    pub clones: usize,
    pub device: Option<Device>,
}

impl Ranks {
    pub fn new(all: &Communicator, domains: usize, device: Option<&Device>) -> Self {
        let (ring, clones) = (all.split(all.rank() / domains), all.ranks() / domains);
        Self { all: all.clone(), ring, clones, device: device.cloned() }
    }

    pub fn domain(&self, model: &Model) -> Domain {
        Domain { slabs: model.slabs(), own: share(model.slabs(), self.ring.ranks(), self.ring.rank()) }
    }

    /// The markers that this rank loads. Their numbers rise with φ.
    pub fn numbers(&self, model: &Model, species: usize) -> Range<u64> {
        let slabs = self.domain(model).own;
        let [first, end] =
            [slabs.start, slabs.end].map(|slab| share(model.markers_of(species) as usize, model.slabs(), slab).start);
        let own = share(end - first, self.clones, self.all.rank() / self.ring.ranks());
        (first + own.start) as u64..(first + own.end) as u64
    }
}

/// The slabs, between one toroidal plane and the next, that a rank owns.
#[derive(Clone, Debug)]
pub struct Domain {
    pub slabs: usize,
    pub own: Range<usize>,
}

impl Domain {
    /// It is computed in the markers' precision, so that it agrees with the kernels'.
    #[inline(always)]
    pub fn slab<T: Real>(&self, toroidal: T) -> usize {
        ((toroidal * T::from_f64(self.slabs as f64)).to_f64() as usize).min(self.slabs - 1)
    }

    pub fn is_whole(&self) -> bool {
        self.own.len() == self.slabs
    }
}
