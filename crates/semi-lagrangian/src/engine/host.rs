//! The order of the phases for one μ, on the CPU.

use super::operators::Operators;
use super::pass::Pass;
use super::stages::{Phase, Stage};
use super::sums::powers;
use crate::advection::Coefficients;
use crate::layout::{Layout, OWN, Part};
use crate::model::{Model, Scheme};
use numerics::buffer::Buffer;
use numerics::dispatch;
use numerics::simd::Real;
use parallel::PerThread;
use std::io;

/// The memory that each scheme needs beside the state.
pub enum Host<T> {
    Split {
        /// The predictor's copy of one μ.
        copy: Buffer<T>,
        /// The part of one μ that it drifts, if ranks share that.
        planes: Buffer<T>,
    },
    Unsplit {
        coefficients: Coefficients<T>,
        /// A block for each thread's predictor.
        spare: PerThread<Buffer<T>>,
    },
}

impl<T: Real> Host<T> {
    pub fn new(Model { grid, scheme, .. }: &Model, layout: &Layout) -> io::Result<Self> {
        let drifted = layout.patch(Part::Drifted);
        let rows = grid.rings * drifted.velocities.len() * drifted.planes.len() * usize::from(layout.splits_rings());
        Ok(match scheme {
            Scheme::Split => Self::Split {
                copy: Buffer::zeroed(layout.rings.len() * grid.block())?,
                planes: Buffer::zeroed(rows * grid.pitch())?,
            },
            Scheme::Unsplit => Self::Unsplit {
                coefficients: Coefficients::new(grid)?,
                spare: PerThread::new(|| Buffer::zeroed(grid.block()))?,
            },
        })
    }

    /// `blocks` are this rank's, of the pass's μ. Only the corrector changes them.
    pub fn advance<'a>(&'a mut self, pass: Pass<'_, T>, mut blocks: &'a mut [T]) {
        let Pass { operators, measure, sums, stopwatch, moment, stage, step } = pass;
        let Operators { model: model @ Model { grid, level, .. }, layout, kernels, scratch, .. } = operators;
        let (rings, span, each) = (&layout.rings, stage.span(step), powers(model, stage) * grid.sheet());
        if stage == Stage::Corrector {
            let work = blocks.chunks_mut(grid.block()).zip(sums.powers.chunks_mut(each));
            stopwatch.time(Phase::Parallel, || {
                parallel::for_each(work.zip(rings.clone()), |((block, powers), ring)| {
                    let moments = &mut powers[..if model.keeps_books() { each } else { 0 }];
                    operators.half_step([moment, ring], block, (stage, step, false), moments);
                })
            });
            if model.keeps_books() {
                stopwatch.time(Phase::Field, || sums.measure(operators, measure, moment, false));
            }
        }

        let mut unsplit = None;
        match self {
            _ if stage == Stage::Moments => {}
            Self::Unsplit { coefficients, spare } => {
                stopwatch.time(Phase::Coefficients, || {
                    coefficients.fit_blocks(kernels, *level, rings.clone(), blocks, scratch)
                });
                stopwatch.time(Phase::Communication, || layout.share_rings(coefficients.blocks()));
                stopwatch.time(Phase::Coefficients, || {
                    coefficients.fit_radially(kernels, *level, operators.damping, scratch)
                });
                unsplit = Some((&*coefficients, &*spare));
            }
            Self::Split { copy, planes } => {
                if stage == Stage::Predictor {
                    let pairs = copy.chunks_mut(grid.block()).zip(blocks.chunks(grid.block()));
                    stopwatch.time(Phase::Parallel, || {
                        parallel::for_each(pairs, |(copy, block)| copy.copy_from_slice(block))
                    });
                    blocks = copy;
                }
                if model.drifts() && layout.splits_rings() {
                    let row = grid.pitch();
                    stopwatch
                        .time(Phase::Communication, || layout.transpose((blocks, OWN), (planes, Part::Drifted), row));
                    stopwatch.time(Phase::Drifts, || operators.drift(planes, span));
                    stopwatch
                        .time(Phase::Communication, || layout.transpose((planes, Part::Drifted), (blocks, OWN), row));
                } else if model.drifts() {
                    stopwatch.time(Phase::Drifts, || operators.drift(blocks, span));
                }
            }
        }

        // The unsplit interpolation joins the closing half step, while each block is in cache.
        stopwatch.time(if unsplit.is_some() { Phase::Interpolation } else { Phase::Parallel }, || {
            let work = blocks.chunks_mut(grid.block()).zip(sums.powers.chunks_mut(each));
            parallel::for_each(work.zip(rings.clone()), |((block, moments), ring)| {
                let mut spare = unsplit.filter(|_| stage == Stage::Predictor).map(|(_, spare)| spare.mine());
                let block = spare.as_mut().map_or(block, |spare| &mut spare[..]);
                if let Some((coefficients, _)) = unsplit {
                    let (scratch, motion) = (&mut *scratch.mine(), operators.drifting());
                    dispatch!(*level, simd => kernels.advect(simd, coefficients, motion, (ring, span), block, scratch));
                }
                operators.half_step([moment, ring], block, (stage, step, true), moments);
            });
        });
    }
}
