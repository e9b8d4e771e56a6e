//! Carries H from the ranks that hold its chains to those that hold its planes, and its rate back.

use super::layout::{Layout, PARTS};
use crate::model::Model;
use numerics::buffer::Buffer;
use numerics::simd::Real;
use parallel::{Parcels, share};
use std::io;
use std::ops::Range;

pub struct Transpose<T> {
    /// Each rank's part of a mode's values.
    parts: Vec<Range<usize>>,
    /// This rank's modes, as `[rank][mode][that rank's part]`.
    sent: (Buffer<T>, Parcels),
    /// This rank's part of every mode.
    pub received: (Buffer<T>, Parcels),
}

impl<T: Real> Transpose<T> {
    /// There is none on one rank.
    pub fn new(model: &Model, layout: &Layout) -> io::Result<Option<Self>> {
        let (all, kx_modes) = (&model.domain.all, model.grid.kx_modes());
        let part = |rank: usize| {
            let points = layout.span(&share(layout.planes(), all.ranks(), rank));
            PARTS * points.start..PARTS * points.end
        };
        let modes = |rank: usize| kx_modes * share(model.grid.modes.len() / kx_modes, all.ranks(), rank).len();
        let side = |piece: &dyn Fn(usize) -> usize| {
            let parcels = Parcels { pieces: (0..all.ranks()).map(piece).collect() };
            Buffer::zeroed(parcels.len(1)).map(|buffer| (buffer, parcels))
        };
        let new = || {
            Ok(Self {
                parts: (0..all.ranks()).map(part).collect(),
                sent: side(&|rank| modes(all.rank()) * part(rank).len())?,
                received: side(&|rank| modes(rank) * part(all.rank()).len())?,
            })
        };
        (all.ranks() > 1).then(new).transpose()
    }

    /// Calls `copy` with each piece of this rank's modes, and with its place in a message.
    fn pieces(&mut self, values: &mut [T], copy: fn(&mut [T], &mut [T])) {
        let len = self.parts[self.parts.len() - 1].end;
        for (part, message) in self.parts.iter().zip(self.sent.1.by_rank(&mut self.sent.0, 1)) {
            for (mode, piece) in values.chunks_exact_mut(len).zip(message.chunks_exact_mut(part.len().max(1))) {
                copy(&mut mode[part.clone()], piece);
            }
        }
    }

    pub fn outward(&mut self, model: &Model, values: &mut [T]) {
        self.pieces(values, |own, piece| piece.copy_from_slice(own));
        let Self { sent, received, .. } = self;
        model.domain.all.all_to_all(sent.1.messages(&mut sent.0, 1), received.1.by_rank(&mut received.0, 1));
    }

    pub fn homeward(&mut self, model: &Model, values: &mut [T]) {
        let Self { sent, received, .. } = self;
        model.domain.all.all_to_all(received.1.messages(&mut received.0, 1), sent.1.by_rank(&mut sent.0, 1));
        self.pieces(values, |own, piece| own.copy_from_slice(piece));
    }
}
