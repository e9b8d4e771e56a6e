//! Passes over one tile's markers. One of them gathers, pushes and deposits, so each stage reads a marker once.

use super::Mesh;
use super::charts::{Move, NEWTON_STEPS};
use super::lattice::{Lattice, Node};
use super::orbit::{Orbits, Surroundings};
use super::rings::{MOST_POINTS, Rings, Workspace};
use crate::boundary::Boundary;
use crate::charge::Sink;
use crate::dynamics::packed;
use crate::markers::{
    BLOCK, Block, Domain, Lanes, MOMENT, MOVING, POLOIDAL, RADIUS, Row, TOROIDAL, Tile, VELOCITY, WEIGHT,
};
use crate::model::{Coordinates, Model};
use crate::moments::Observed;
use crate::stage::{Stage, Tally};
use device::Source;
use equations::Number;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::elementary::constant;
use numerics::simd::Real;
use plasma::shape::Shape;
use std::f64::consts::TAU;

/// Within this part of the outer radius, r and θ change too quickly along an orbit to be integrated.
const AXIS: f64 = 0.1;
/// Markers are sorted into bins of one ring and about this many points. Those near them fit the nearest caches, and
/// successive markers seldom add to the same node.
const BIN_POINTS: usize = 64;

struct Species<T> {
    orbits: Orbits,
    rings: Rings<T>,
    /// The charge of a unit weight, over the main ion's.
    charge: T,
}

pub struct Kernels<T> {
    mesh: Mesh,
    domain: Domain,
    lattice: Lattice<T>,
    equilibrium: (Lattice<T>, Vec<Vec<Node<T>>>),
    axisymmetric: bool,
    cylindrical: bool,
    species: Vec<Species<T>>,
}

/// A thread's memory for one block.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Scratch<T> {
    around: Surroundings<T>,
    work: Workspace<T>,
    next: Block<T>,
    rates: [Row<T>; 3],
    sources: [Row<T>; 2],
}

impl<T: Real> Kernels<T> {
    pub fn new(model: &Model, mesh: &Mesh, shape: &Shape, domain: Domain) -> Self {
        let species = |index: usize| Species {
            orbits: Orbits::new(model, index),
            rings: Rings::new(model, index),
            charge: T::from_f64(model.charge_of_marker(index) / model.charge_of_marker(0)),
        };
        Self {
            lattice: Lattice::of_mesh(mesh, &domain),
            equilibrium: Lattice::of_table(&shape.table, model.wedges),
            axisymmetric: shape.axisymmetric(),
            cylindrical: model.splines.as_ref().is_some_and(|splines| splines.coordinates == Coordinates::Cylindrical),
            species: model.species().map(species).collect(),
            mesh: mesh.clone(),
            domain,
        }
    }

    /// A stage may overshoot the range, but not the tables.
    fn boundary(&self) -> Boundary {
        let [inner, outer] = self.mesh.range;
        let margin = 0.04 * (outer - inner);
        let overshoot = [(inner - margin).max(0.5 * inner).max(1e-5 * outer), outer + margin];
        Boundary { range: self.mesh.range, overshoot, axisymmetric: self.axisymmetric }
    }

    fn axis(&self) -> f64 {
        if self.mesh.range[0] == 0.0 { AXIS * self.mesh.range[1] } else { 0.0 }
    }

    pub fn tables(&self) -> Vec<Node<T>> {
        self.equilibrium.1.concat()
    }

    pub fn constants(&self, species: usize, source: Source) -> Source {
        let Species { orbits, rings, charge } = &self.species[species];
        let source = self.lattice.constants("MESH", self.equilibrium.0.constants("SHAPE", source));
        let source = super::charts::define(super::lattice::define_weights(source), f64::from(self.mesh.wedges) / TAU);
        rings
            .constants(orbits.constants(self.boundary().constants(source)))
            .define_all([("AXIS", self.axis()), ("RELATIVE_CHARGE", charge.to_f64())])
            .define("CYLINDRICAL", self.cylindrical)
            .define("HARMONIC", self.mesh.harmonic.is_some())
            .define_all([("NEWTON_STEPS", NEWTON_STEPS), ("SECTORS", self.bins()[2])])
    }

    /// Fills in `scratch.around`.
    #[simd]
    #[inline(never)]
    fn survey<S: Simd>(
        &self,
        simd: S,
        species: usize,
        places: &Block<T>,
        moments: &Row<T>,
        potentials: &[&[Node<T>]],
        scratch: &mut Scratch<T>,
    ) {
        let (Scratch { around, work, .. }, (table, nodes)) = (scratch, &self.equilibrium);
        table.place(simd, places, &mut work.cells);
        table.interpolate::<S, true>(simd, &nodes[0], &work.cells, &mut around.field);
        table.interpolate::<S, true>(simd, &nodes[1], &work.cells, &mut around.metric);
        if !potentials.is_empty() {
            let markers = (places, moments, &around.metric);
            self.species[species].rings.gather(simd, (&self.lattice, potentials), markers, work, &mut around.felt);
        }
    }

    /// Deposits the block in `scratch.next`.
    #[simd]
    #[inline(never)]
    fn deposit_next<S: Simd>(&self, simd: S, species: usize, scratch: &mut Scratch<T>, sinks: &mut [Sink<T>]) {
        let (Scratch { around, work, next, sources, .. }, own) = (scratch, &self.species[species]);
        if own.rings.gyrate() {
            self.equilibrium.0.place(simd, next, &mut work.cells);
            self.equilibrium.0.interpolate::<S, false>(simd, &self.equilibrium.1[1], &work.cells, &mut around.metric);
        }
        for lanes in Lanes::all::<T>(simd) {
            let charge = lanes.get(&next[WEIGHT]) * own.charge;
            lanes.set(&mut sources[0], charge);
            lanes.set(&mut sources[1], charge * lanes.get(&next[VELOCITY]));
        }
        own.rings.deposit(simd, &self.lattice, (next, &next[MOMENT], &around.metric), sources, work, sinks);
    }

    /// Takes one stage for a tile's markers, and deposits them where it leaves them.
    #[simd]
    pub fn push<S: Simd>(
        &self,
        simd: S,
        species: usize,
        stage: Stage,
        tile: &mut Tile<T>,
        potentials: &[&[Node<T>]],
        sinks: &mut [Sink<T>],
    ) -> Tally {
        let (mut scratch, mut tally) = (<Scratch<T> as bytemuck::Zeroable>::zeroed(), Tally::default());
        let (zero, orbits) = (constant::<S, T>(simd, 0.0), &self.species[species].orbits);
        let (boundary, axis) = (self.boundary(), T::from_f64(self.axis()));
        for block in 0..tile.blocks() {
            tile.prefetch_after(block, stage);
            let places = if stage.first { &tile.state[block] } else { &tile.stage[block] };
            self.survey(simd, species, places, &tile.state[block][MOMENT], potentials, &mut scratch);
            if stage.first && orbits.magnetic {
                orbits.pull_back(simd, &mut tile.state[block], &mut scratch.around);
            }
            let (state, total) = (&tile.state[block], &mut tile.total[block]);
            let (places, mut power, mut crossings) =
                (if stage.first { state } else { &tile.stage[block] }, [zero; 2], zero);
            for lanes in Lanes::all::<T>(simd) {
                let motion = orbits.motion(lanes, places, state, &scratch.around);
                power = [power[0] + motion.power[0], power[1] + motion.power[1]];
                for (row, rate) in scratch.rates.iter_mut().zip(motion.rates) {
                    lanes.set(row, rate);
                }
                for part in TOROIDAL..MOVING {
                    let next = stage.advance(lanes, lanes.get(&state[part]), motion.rates[part], &mut total[part]);
                    lanes.set(&mut scratch.next[part], next);
                }
            }
            let step = Move { stage, state, places, rates: &scratch.rates, total, next: &mut scratch.next };
            if self.cylindrical {
                let (table, per_radian) =
                    ((&self.equilibrium.0, &*self.equilibrium.1[2]), f64::from(self.mesh.wedges) / TAU);
                step.in_cylinder(
                    simd,
                    table,
                    T::from_f64(per_radian),
                    boundary.overshoot.map(T::from_f64),
                    &mut scratch.work.cells,
                );
            } else {
                step.along_surfaces(simd, axis);
            }
            for lanes in Lanes::all::<T>(simd) {
                let mut next = [zero; MOVING];
                for (value, row) in next.iter_mut().zip(&scratch.next) {
                    *value = lanes.get(row);
                }
                crossings += boundary.confine(lanes, stage.last, state, next, &mut scratch.next);
            }
            tally.power =
                [tally.power[0] + power[0].reduce_sum().to_f64(), tally.power[1] + power[1].reduce_sum().to_f64()];
            tally.crossings += crossings.reduce_sum().to_f64() as u64;
            tile.store(block, &mut scratch.next, stage.last, &self.domain);
            self.deposit_next(simd, species, &mut scratch, sinks);
        }
        tally
    }

    #[simd]
    pub fn deposit<S: Simd>(
        &self,
        simd: S,
        species: usize,
        blocks: &mut dyn Iterator<Item = Block<T>>,
        sinks: &mut [Sink<T>],
    ) {
        let mut scratch = <Scratch<T> as bytemuck::Zeroable>::zeroed();
        for block in blocks {
            scratch.next = block;
            self.deposit_next(simd, species, &mut scratch, sinks);
        }
    }

    /// With the potentials, the weights and v∥ that it shows are the true ones.
    #[simd]
    pub fn observe<S: Simd>(
        &self,
        simd: S,
        species: usize,
        (markers, count): (&[Block<T>], usize),
        potentials: &[&[Node<T>]],
        see: &mut dyn FnMut(usize, Observed),
    ) {
        let (mut scratch, orbits) = (<Scratch<T> as bytemuck::Zeroable>::zeroed(), &self.species[species].orbits);
        for (index, mut block) in markers[..count.div_ceil(BLOCK)].iter().copied().enumerate() {
            self.survey(simd, species, &block, &block[MOMENT], potentials, &mut scratch);
            if potentials.len() > 1 {
                orbits.pull_back(simd, &mut block, &mut scratch.around);
            }
            for lanes in Lanes::all::<T>(simd) {
                let motion = orbits.motion(lanes, &block, &block, &scratch.around);
                for (row, value) in scratch.next.iter_mut().zip(motion.observed) {
                    lanes.set(row, value);
                }
            }
            for lane in 0..BLOCK.min(count - index * BLOCK) {
                see(index * BLOCK + lane, Observed::of(&block, &scratch.next, lane));
            }
        }
    }

    #[simd]
    pub fn potential_at<S: Simd>(&self, simd: S, markers: &Block<T>, potential: &[Node<T>]) -> Row<T> {
        let mut scratch = <Scratch<T> as bytemuck::Zeroable>::zeroed();
        self.survey(simd, 0, markers, &markers[MOMENT], &[potential], &mut scratch);
        scratch.around.felt[0].value
    }

    /// The bins by the points of a ring, by radius and by θ.
    pub fn bins(&self) -> [usize; 3] {
        [MOST_POINTS / 2, self.mesh.cells, self.mesh.points.div_ceil(BIN_POINTS)]
    }

    /// A block takes as long as its largest ring, so rings of one size go together.
    #[simd]
    pub fn keys<S: Simd>(&self, simd: S, species: usize, markers: &Block<T>) -> Row<u32> {
        let (mut places, real, bins) = ([[T::default(); BLOCK]; 3], T::from_f64, self.bins());
        let (rings, inner, steepness) =
            (&self.species[species].rings, real(self.mesh.range[0]), real(self.mesh.spacing().recip()));
        for lanes in Lanes::all::<T>(simd) {
            if rings.gyrate() {
                lanes.set(&mut places[0], rings.pairs(packed(lanes, &markers[MOMENT]).sqrt()).lanes - real(1.0));
            }
            lanes.set(&mut places[1], ((lanes.get(&markers[RADIUS]) - inner) * steepness).floor().max(real(0.0)));
            lanes.set(&mut places[2], ((lanes.get(&markers[POLOIDAL]) + real(0.5)) * real(bins[2] as f64)).floor());
        }
        let key = |lane: usize| {
            places
                .iter()
                .zip(bins)
                .fold(0, |key, (row, bins)| key * bins as u32 + row[lane].to_index().min(bins as u32 - 1))
        };
        std::array::from_fn(key)
    }
}
