//! The order of the phases for one μ, on the CPU.

use super::operators::{Operators, Pass};
use super::stages::{Phase, Stage};
use crate::advection::Coefficients;
use crate::layout::Layout;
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
        /// One μ in the second layout, if ranks share it.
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
        let transposed = grid.rings * grid.sheet() * layout.velocities.len() * usize::from(layout.radial.ranks() > 1);
        Ok(match scheme {
            Scheme::Split => Self::Split {
                copy: Buffer::zeroed(layout.rings.len() * grid.block())?,
                planes: Buffer::zeroed(transposed)?,
            },
            Scheme::Unsplit => Self::Unsplit {
                coefficients: Coefficients::new(grid)?,
                spare: PerThread::new(|| Buffer::zeroed(grid.block()))?,
            },
        })
    }

    /// `blocks` are this rank's, of the pass's μ. Only the corrector changes them.
    pub fn advance<'a>(&'a mut self, pass: Pass<'_, T>, mut blocks: &'a mut [T]) {
        let Pass { operators, solver, sums, stopwatch, moment, stage, step } = pass;
        let Operators { model: model @ Model { grid, level, .. }, layout, kernels, scratch, motion, .. } = operators;
        let (rings, span, half) = (&layout.rings, stage.span(step), (stage != Stage::Moments).then_some(0.5 * step));
        stopwatch.time(Phase::Parallel, || {
            if stage == Stage::Corrector {
                let opening = |(block, ring)| operators.half_step([moment, ring], block, half, None);
                parallel::for_each(blocks.chunks_mut(grid.block()).zip(rings.clone()), opening);
            }
            if stage != Stage::Moments {
                sums.add_flows(stage, &operators.flows_by_ring(&solver.measure, moment, blocks));
            }
        });

        let mut unsplit = None;
        match self {
            _ if stage == Stage::Moments => {}
            Self::Unsplit { coefficients, spare } => {
                stopwatch.time(Phase::Coefficients, || {
                    coefficients.fit_blocks(kernels, *level, rings.clone(), blocks, scratch)
                });
                stopwatch.time(Phase::Communication, || layout.share_rings(grid, coefficients.blocks()));
                stopwatch.time(Phase::Coefficients, || coefficients.fit_radially(kernels, *level, scratch));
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
                if model.drifts() && layout.radial.ranks() > 1 {
                    stopwatch.time(Phase::Communication, || layout.transpose(grid, blocks, planes, false));
                    stopwatch.time(Phase::Drifts, || operators.drift(planes, span));
                    stopwatch.time(Phase::Communication, || layout.transpose(grid, blocks, planes, true));
                } else if model.drifts() {
                    stopwatch.time(Phase::Drifts, || operators.drift(blocks, span));
                }
            }
        }

        // The unsplit interpolation joins the closing half step, while each block is in cache.
        solver.values.fill(0.0);
        stopwatch.time(if unsplit.is_some() { Phase::Interpolation } else { Phase::Parallel }, || {
            let moments =
                solver.values.chunks_mut(grid.sheet()).zip(sums.squares.chunks_mut(grid.sheet())).skip(rings.start);
            let work = blocks.chunks_mut(grid.block()).zip(rings.clone()).zip(moments);
            let flows = parallel::map(work, |((block, ring), (density, squares))| {
                let mut spare = unsplit.filter(|_| stage == Stage::Predictor).map(|(_, spare)| spare.mine());
                let block = spare.as_mut().map_or(block, |spare| &mut spare[..]);
                if let Some((coefficients, _)) = unsplit {
                    let scratch = &mut *scratch.mine();
                    dispatch!(*level, simd => kernels.advect(simd, coefficients, motion, (ring, span), block, scratch));
                }
                let flows =
                    (stage == Stage::Corrector).then(|| operators.flows(&solver.measure, [moment, ring], block));
                operators.half_step([moment, ring], block, half, Some([density, squares]));
                flows.unwrap_or_default()
            });
            sums.add_flows(stage, &flows);
        });
    }
}
