//! The bracket's all-to-all, between lines in x of a rank's harmonics and all lines of its columns.
//!
//! An *item* is what one thread's workspace holds: one vector of v∥ of one plane.

use super::bracket::{Bracket, lines};
use crate::domain::Domain;
use numerics::buffer::Buffer;
use numerics::simd::Real;
use parallel::{Parcels, by_item, share};
use std::io;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Batches use them in turn, so that one is worked on while the other is in flight.
pub const BUFFERS: usize = 2;

/// One rank's columns. They come in pairs, which share a transform.
pub fn columns(points: usize, ranks: usize, rank: usize) -> Range<usize> {
    let pairs = share(points / 2, ranks, rank);
    2 * pairs.start..2 * pairs.end
}

/// The rectangle of a workspace that makes up one piece.
#[derive(Clone)]
struct Patch {
    lines: std::iter::StepBy<Range<usize>>,
    /// The values within each line, and from one line to the next.
    values: Range<usize>,
    pitch: usize,
}

/// The sending or the receiving end of an all-to-all.
pub struct Side<T> {
    /// By rank.
    patches: Vec<Patch>,
    parcels: Parcels,
    buffers: [Mutex<Buffer<T>>; BUFFERS],
}

impl<T: Real> Side<T> {
    fn new(patches: Vec<Patch>, items: usize) -> io::Result<Self> {
        let parcels = Parcels { pieces: patches.iter().map(|patch| patch.lines.len() * patch.values.len()).collect() };
        let buffer = || Buffer::zeroed(parcels.len(items)).map(Mutex::new);
        Ok(Self { buffers: [buffer()?, buffer()?], patches, parcels })
    }

    pub fn buffer(&self, batch: usize) -> MutexGuard<'_, Buffer<T>> {
        self.buffers[batch % BUFFERS].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The pieces of each `run` of a buffer's items.
    pub fn runs<'a>(&self, buffer: &'a mut [T], items: usize, run: usize) -> Vec<Vec<&'a mut [T]>> {
        by_item(self.parcels.by_rank(buffer, items), items, run)
    }

    fn visit(&self, pieces: &mut [&mut [T]], item: usize, mut copy: impl FnMut(&mut [T], Range<usize>)) {
        for ((patch, pieces), len) in self.patches.iter().zip(pieces).zip(&self.parcels.pieces) {
            for (line, values) in patch.lines.clone().zip(pieces[item * len..].chunks_exact_mut(patch.values.len())) {
                copy(values, line * patch.pitch + patch.values.start..line * patch.pitch + patch.values.end);
            }
        }
    }

    /// Copies a workspace to one item of a run.
    pub fn put(&self, pieces: &mut [&mut [T]], item: usize, mixed: &[T]) {
        self.visit(pieces, item, |values, place| values.copy_from_slice(&mixed[place]));
    }

    pub fn get(&self, pieces: &mut [&mut [T]], item: usize, mixed: &mut [T]) {
        self.visit(pieces, item, |values, place| mixed[place].copy_from_slice(values));
    }
}

pub struct Leg<T> {
    pub sent: Side<T>,
    pub received: Side<T>,
}

impl<T: Real> Leg<T> {
    pub fn carry(&self, domain: &Domain, batch: usize, items: usize) {
        let (mut sent, mut received) = (self.sent.buffer(batch), self.received.buffer(batch));
        let outgoing = self.sent.parcels.messages(&mut sent, items);
        domain.along_ky.all_to_all(outgoing, self.received.parcels.by_rank(&mut received, items));
    }
}

pub struct Transposes<T> {
    /// To columns, with every line.
    pub outward: Leg<T>,
    /// Back to harmonics, with only the even lines.
    pub homeward: Leg<T>,
    /// The most items in a batch.
    pub items: usize,
}

impl<T: Real> Transposes<T> {
    pub fn new(domain: &Domain, bracket: &Bracket<T>, ky_modes: usize, lanes: usize, items: usize) -> io::Result<Self> {
        let (ranks, entry, [whole, part]) = (domain.along_ky.ranks(), 2 * lanes, bracket.pitches());
        let own = lines(&bracket.harmonics);
        // With a step of two, only the even lines are taken.
        let by_harmonic = |step: usize| {
            let patch = |rank: usize| {
                let columns = columns(bracket.x_points(), ranks, rank);
                let lines = (own.start % step..own.len()).step_by(step);
                Patch { lines, values: entry * columns.start..entry * columns.end, pitch: entry * whole }
            };
            Side::new((0..ranks).map(patch).collect(), items)
        };
        let by_column = |step: usize| {
            let patch = |rank: usize| {
                let theirs = lines(&share(ky_modes, ranks, rank));
                let lines = (theirs.start.next_multiple_of(step)..theirs.end).step_by(step);
                Patch { lines, values: 0..entry * bracket.columns.len(), pitch: entry * part }
            };
            Side::new((0..ranks).map(patch).collect(), items)
        };
        Ok(Self {
            outward: Leg { sent: by_harmonic(1)?, received: by_column(1)? },
            homeward: Leg { sent: by_column(2)?, received: by_harmonic(2)? },
            items,
        })
    }
}
