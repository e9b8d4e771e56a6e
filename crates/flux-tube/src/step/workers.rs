//! What the threads of a pass work with.

use super::bracket::{Bracket, Workspace};
use super::distribution::Shape;
use super::phases::Phases;
use super::stencil::WEIGHTS;
use crate::domain::Domain;
use fearless_simd::Level;
use num_complex::Complex;
use numerics::buffer::Buffer;
use numerics::simd::{Real, lanes};
use parallel::{PerThread, Pipeline};
use std::io;
use std::time::{Duration, Instant};

pub struct Scratch<T> {
    pub weights: Buffer<T>,
    pub field: Buffer<Complex<T>>,
    /// One plane of the bracket's result, and its workspace.
    pub bracket: Option<(Buffer<T>, Workspace<T>)>,
    /// This thread's time in the stencil, and in the rest, during one pass.
    pub spent: [Duration; 2],
}

/// The threads' scratch memory and instruction set, and the communication thread.
pub struct Workers<T> {
    pub level: Level,
    pub pipeline: Pipeline,
    pub scratch: PerThread<Scratch<T>>,
}

impl<T: Real> Workers<T> {
    pub fn new(domain: &Domain, level: Level, shape: &Shape, bracket: Option<&Bracket<T>>) -> io::Result<Self> {
        let scratch = PerThread::new(|| {
            let own = |bracket: &Bracket<T>| {
                io::Result::Ok((Buffer::zeroed(shape.plane)?, bracket.workspace(lanes::<T>(level))?))
            };
            io::Result::Ok(Scratch {
                weights: Buffer::zeroed((WEIGHTS + 2) * shape.row / 2)?,
                field: Buffer::zeroed(4 * domain.modes.len())?,
                bracket: bracket.map(own).transpose()?,
                spent: Default::default(),
            })
        })?;
        let pipeline = Pipeline::new(domain.overlap && domain.all.ranks() > 1, domain.all.timeline.clone())?;
        Ok(Self { level, pipeline, scratch })
    }

    /// Lends this thread's plane of scratch and its workspace, in a nonlinear run.
    pub fn with_bracket(&self, work: impl FnOnce(&mut [T], &mut Workspace<T>)) {
        let (Scratch { bracket, spent, .. }, started) = (&mut *self.scratch.mine(), Instant::now());
        if let Some((plane, workspace)) = bracket {
            work(plane, workspace);
        }
        spent[1] += started.elapsed();
        self.pipeline.give_way();
    }

    /// Shares out the wall time of a pass as the threads spent theirs.
    pub fn phases(&mut self, wall: Duration, waited: Duration) -> Phases {
        let spent = self.scratch.iter_mut().map(|scratch| std::mem::take(&mut scratch.spent));
        let [stencil, bracket] = spent.fold([0.0; 2], |sum, spent| [0, 1].map(|n| sum[n] + spent[n].as_secs_f64()));
        let (busy, share) =
            (wall.saturating_sub(waited).as_secs_f64(), bracket / (bracket + stencil).max(f64::MIN_POSITIVE));
        Phases {
            bracket: busy * share,
            stencil: busy * (1.0 - share),
            communication: waited.as_secs_f64(),
            ..Phases::default()
        }
    }
}
