//! One pass over the distribution: the order and threading of its kernels and messages.
//!
//! Slabs go through a pipeline in batches, so that the halos and transposes of one travel while
//! another is computed. With nothing to send there is one batch, and a thread runs the whole bracket
//! and the stencil on a plane while it is in cache.

use super::advection::Advection;
use super::bracket::{Bracket, Workspace};
use super::distribution::{Distribution, EDGE_VALUES, Shape, VALUES_PER_TASK};
use super::stencil::{Pass, Sources, Targets, advance_plane};
use super::transpose::{BUFFERS, Transposes};
use super::workers::{Scratch, Workers};
use crate::domain::Domain;
use crate::model::Model;
use crate::operator::{Field, Moments, Operator};
use crate::setup::{BATCHES, KY, VELOCITY, Z};
use numerics::dispatch;
use numerics::simd::{Real, lanes};
use parallel::Stage;
use std::time::{Duration, Instant};

/// The slabs in a batch. Ranks that exchange messages hold the same slabs, and so agree on it.
pub fn batch_slabs(domain: &Domain) -> usize {
    let talks = [KY, Z, VELOCITY].iter().any(|&axis| domain.decomposition.0[axis] > 1);
    if talks { domain.slabs().div_ceil(BATCHES) } else { domain.slabs() }
}

/// Some consecutive slabs of each array.
struct Batch<'a, T> {
    /// The index of its first plane, and the number of its planes.
    first: usize,
    planes: usize,
    current: &'a mut [T],
    next: &'a mut [T],
    register: &'a mut [T],
    moments: &'a mut [Moments<T>],
    edges: &'a mut [T],
}

/// All that a pass only reads.
pub struct Sweep<'a, T> {
    pub model: &'a Model,
    pub workers: &'a Workers<T>,
    pub operator: &'a Operator<T>,
    pub field: &'a Field<T>,
    pub advection: Option<&'a Advection<T>>,
    pub shape: Shape,
    pub pass: Pass,
}

impl<T: Real> Sweep<'_, T> {
    /// Writes `state.next`, and returns the time spent waiting for messages.
    pub fn run(&self, state: &mut Distribution<T>, register: &mut [T], edges: &mut [T]) -> Duration {
        let (domain, shape) = (&self.model.domain, &self.shape);
        let (slabs, planes) = (batch_slabs(domain), batch_slabs(domain) * domain.z.len());
        let mut edges = edges.chunks_mut(4 * EDGE_VALUES * planes * domain.modes.len());
        let copies = state.current.chunks_mut(slabs * shape.slab).zip(state.next.chunks_mut(slabs * shape.slab));
        let outputs =
            register.chunks_mut(planes * shape.plane).zip(state.moments.chunks_mut(planes * domain.modes.len()));
        let batches = copies.zip(outputs).enumerate().map(|(index, ((current, next), (register, moments)))| {
            let (first, planes, edges) =
                (index * planes, register.len() / shape.plane, edges.next().unwrap_or_default());
            Batch { first, planes, current, next, register, moments, edges }
        });
        let mut batches: Vec<Batch<T>> = batches.collect();

        let halos = |_: usize, batch: &mut Batch<T>| {
            shape.exchange_planes(domain, batch.current);
            shape.exchange_edges(domain, batch.current, batch.edges);
        };
        let advance = |index: usize, batch: &mut Batch<T>| self.advance(index, batch);
        let Some((advection, transposes)) = self.advection.and_then(|a| Some((a, a.transposes.as_ref()?))) else {
            let stages = [Stage::Communicate(&halos), Stage::Compute(&advance)];
            let talks = domain.ghosts() > 0 || domain.along_velocity.ranks() > 1;
            // Halos arrive in the batch itself, so they may all be sent at once.
            return self.workers.pipeline.run(&mut batches, &stages[usize::from(!talks)..], BATCHES);
        };
        let items = |batch: &Batch<T>| batch.planes * self.blocks();
        let stages = [
            Stage::Compute(&|index, batch| self.synthesise(&advection.bracket, transposes, index, batch)),
            Stage::Communicate(&|index, batch| transposes.outward.carry(domain, index, items(batch))),
            Stage::Compute(&|index, batch| self.multiply(advection, transposes, index, batch)),
            Stage::Communicate(&|index, batch| {
                transposes.homeward.carry(domain, index, items(batch));
                halos(index, batch);
            }),
            Stage::Compute(&advance),
        ];
        self.workers.pipeline.run(&mut batches, &stages, BUFFERS)
    }

    fn lanes(&self) -> usize {
        lanes::<T>(self.workers.level)
    }

    /// The vectors of v∥ in a row.
    fn blocks(&self) -> usize {
        self.shape.row / 2 / self.lanes()
    }

    fn synthesise(&self, bracket: &Bracket<T>, transposes: &Transposes<T>, index: usize, batch: &Batch<T>) {
        let (side, blocks, current) = (&transposes.outward.sent, self.blocks(), &*batch.current);
        let mut buffer = side.buffer(index);
        let mut runs = side.runs(&mut buffer, batch.planes * blocks, 1);
        parallel::for_items(&mut runs, 1, &|item, pieces| {
            let _span = self.model.domain.all.timeline.phase("bracket");
            let values = &self.shape.plane(current, item / blocks)[item % blocks * self.lanes()..];
            self.workers.with_bracket(|_, workspace| {
                dispatch!(self.workers.level, simd => bracket.synthesise_x(simd, values, self.shape.row, workspace));
                side.put(pieces, 0, &workspace.mixed);
            });
        });
    }

    fn multiply(&self, advection: &Advection<T>, transposes: &Transposes<T>, index: usize, batch: &Batch<T>) {
        let (from, to, blocks) = (&transposes.outward.received, &transposes.homeward.sent, self.blocks());
        let (mut received, mut sent, items) = (from.buffer(index), to.buffer(index), batch.planes * blocks);
        let mut runs: Vec<_> =
            from.runs(&mut received, items, 1).into_iter().zip(to.runs(&mut sent, items, 1)).collect();
        parallel::for_items(&mut runs, 1, &|item, (received, sent)| {
            let _span = self.model.domain.all.timeline.phase("bracket");
            let gradient = advection.gradient(batch.first + item / blocks);
            let speed = &self.operator.profiles.speed[item % blocks * self.lanes()..];
            self.workers.with_bracket(|_, workspace| {
                from.get(received, 0, &mut workspace.mixed);
                dispatch!(self.workers.level, simd => advection.bracket.multiply(simd, gradient, speed, workspace));
                to.put(sent, 0, &workspace.mixed);
            });
        });
    }

    /// Writes one plane's bracket to `transfer`. Where ky is split, `pieces` hold all but its last transform.
    pub fn bracket(
        &self,
        plane: usize,
        values: &[T],
        pieces: &mut [&mut [T]],
        transfer: &mut [T],
        workspace: &mut Workspace<T>,
    ) {
        let Some(advection @ Advection { bracket, transposes, .. }) = self.advection else { return };
        let (level, lanes, _span) = (self.workers.level, self.lanes(), self.model.domain.all.timeline.phase("bracket"));
        for (block, transfer) in transfer.chunks_exact_mut(self.shape.plane / self.blocks()).enumerate() {
            if let Some(transposes) = transposes {
                transposes.homeward.received.get(pieces, block, &mut workspace.mixed);
            } else {
                let speed = &self.operator.profiles.speed[block * lanes..];
                dispatch!(level, simd => bracket.synthesise_x(simd, &values[block * lanes..], self.shape.row, workspace));
                dispatch!(level, simd => bracket.multiply(simd, advection.gradient(plane), speed, workspace));
            }
            dispatch!(level, simd => bracket.analyse_x(simd, workspace, transfer));
        }
    }

    /// Finishes the bracket and runs the stencil, plane by plane.
    fn advance(&self, index: usize, batch: &mut Batch<T>) {
        let (domain, shape, modes) = (&self.model.domain, &self.shape, self.model.domain.modes.len());
        let side = self.advection.and_then(|a| a.transposes.as_ref()).map(|transposes| &transposes.homeward.received);
        let mut buffer = side.map(|side| side.buffer(index));
        let runs = side
            .zip(buffer.as_mut())
            .map(|(side, buffer)| side.runs(buffer, batch.planes * self.blocks(), self.blocks()));
        let pieces = runs.into_iter().flatten().chain(std::iter::repeat_with(Vec::new));
        let outputs = batch.register.chunks_mut(shape.plane).zip(batch.moments.chunks_mut(modes));
        let mut planes: Vec<_> =
            shape.planes_mut(batch.next).into_iter().zip(outputs).zip(pieces).enumerate().collect();
        let (current, edges) = (&*batch.current, &*batch.edges);
        // Small planes go in groups; large ones singly, so that a slow thread holds up no other.
        parallel::for_chunks(&mut planes, VALUES_PER_TASK.div_ceil(shape.plane), 1, &|_, planes| {
            let Scratch { weights, field, bracket, spent } = &mut *self.workers.scratch.mine();
            let (started, mut in_bracket) = (Instant::now(), Duration::ZERO);
            for (own, ((next, (register, moments)), pieces)) in planes {
                let index = batch.first + *own;
                let mut transfer: &[T] = &[];
                if let Some((result, workspace)) = bracket.as_mut().filter(|_| self.advection.is_some()) {
                    let before = Instant::now();
                    self.bracket(index, shape.plane(current, *own), pieces, result, workspace);
                    (transfer, in_bracket) = (result, in_bracket + before.elapsed());
                }
                let ((slab, first), rows) = (domain.locate(index), domain.slab_rows());
                let sources = Sources {
                    operator: self.operator,
                    pass: self.pass,
                    guarded: &current[*own / domain.z.len() * shape.slab..][..shape.slab],
                    potential: self
                        .field
                        .gyroaveraged
                        .each_ref()
                        .map(|chi| chi.get(slab * rows..(slab + 1) * rows).unwrap_or_default()),
                    edges: [2, 3].map(|part| {
                        edges.get(part * edges.len() / 4 + *own * modes * EDGE_VALUES..).unwrap_or_default()
                    }),
                    index,
                    first,
                    transfer,
                };
                let (targets, _span) =
                    (Targets { next, register, moments, weights, field }, domain.all.timeline.phase("stencil"));
                dispatch!(self.workers.level, simd => advance_plane(simd, &sources, targets));
                self.workers.pipeline.give_way();
            }
            *spent = [spent[0] + started.elapsed().saturating_sub(in_bracket), spent[1] + in_bracket];
        });
    }
}
