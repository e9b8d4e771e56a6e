//! Block tridiagonal systems from a stencil on a two-dimensional grid.
//!
//! The unknowns are *lines* of equal length, which may be coupled in any way within a block of them, and point
//! by point to nearby lines. Elimination does not pivot between blocks, which is sound if the matrix's
//! Hermitian part is definite.

use crate::Complex;
use crate::dispatch;
use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{Level, Simd};
use fearless_simd_macros::simd;
use std::ops::Range;

/// A diagonal coupling, from the unknowns of one line to the equations of another.
pub struct Link {
    pub to: usize,
    pub from: usize,
    /// Each is given twice, for the real and the imaginary part.
    pub weights: Vec<[f64; 2]>,
}

#[simd]
fn couple<S: Simd>(_simd: S, links: &[Link], source: &[f64], target: &mut [f64], columns: usize) {
    let sources = source.chunks_exact(source.len() / columns);
    for (target, source) in target.chunks_exact_mut(target.len() / columns).zip(sources) {
        for Link { to, from, weights } in links {
            let weights = weights.as_flattened();
            for ((target, source), weight) in
                target[to * weights.len()..].iter_mut().zip(&source[from * weights.len()..]).zip(weights)
            {
                *target -= weight * source;
            }
        }
    }
}

#[derive(Default)]
struct Block {
    /// Of the block, less what the ones before it add.
    inverse: Vec<Complex>,
    /// Links from the block before and from the one after. Their lines count from each block's first.
    links: [Vec<Link>; 2],
}

pub struct BlockTridiagonal {
    lines: usize,
    /// Lines in a block.
    width: usize,
    /// Points in a line.
    points: usize,
    blocks: Vec<Block>,
    level: Level,
}

impl BlockTridiagonal {
    /// Factorises the matrix. No link may reach beyond the next block. `own(line, add)` gives the other
    /// entries, as `add(equation, unknown, value)`. Those count from the line's first point, and may reach to its block's end.
    pub fn new(
        lines: usize,
        width: usize,
        points: usize,
        links: Vec<Link>,
        own: impl Fn(usize, &mut dyn FnMut(usize, usize, Complex)),
    ) -> Self {
        let mut matrix = Self { lines, width, points, blocks: Vec::new(), level: crate::simd::level() };
        for block in 0..lines.div_ceil(width) {
            let size = matrix.size(block);
            let mut entries = vec![Complex::ZERO; size * size];
            for first in (0..size).step_by(points) {
                own(block * width + first / points, &mut |row, column, value| {
                    entries[(first + column) * size + first + row] += value
                });
            }
            matrix.blocks.push(Block { inverse: entries, ..Block::default() });
        }
        for Link { to, from, weights } in links {
            let (size, block) = (matrix.size(to / width), &mut matrix.blocks[to / width]);
            let link = Link { to: to % width, from: from % width, weights };
            assert!((from / width).abs_diff(to / width) <= 1);
            if from / width != to / width {
                block.links[usize::from(from > to)].push(link);
                continue;
            }
            for (point, [weight, _]) in link.weights.iter().enumerate() {
                block.inverse[(link.from * points + point) * size + link.to * points + point] += weight;
            }
        }
        for index in 0..matrix.blocks.len() {
            let (size, earlier_size) = (matrix.size(index), width * points);
            if let [.., earlier, block] = &mut matrix.blocks[..=index] {
                for (lower, upper) in
                    block.links[0].iter().flat_map(|lower| earlier.links[1].iter().map(move |upper| (lower, upper)))
                {
                    for (column, [right, _]) in upper.weights.iter().enumerate() {
                        let target = &mut block.inverse[(upper.from * points + column) * size + lower.to * points..];
                        let source =
                            &earlier.inverse[(upper.to * points + column) * earlier_size + lower.from * points..];
                        for ((target, source), [left, _]) in target.iter_mut().zip(source).zip(&lower.weights) {
                            *target -= left * right * source;
                        }
                    }
                }
            }
            dense::invert(&mut matrix.blocks[index].inverse);
        }
        matrix
    }

    fn size(&self, block: usize) -> usize {
        self.width.min(self.lines - block * self.width) * self.points
    }

    /// Where one line of one of several right-hand sides lies. They are stored as
    /// `[block][right-hand side][line][point]`.
    pub fn place(&self, line: usize, column: usize, columns: usize) -> Range<usize> {
        let block = line / self.width;
        let start = (block * self.width * columns + line % self.width) * self.points + column * self.size(block);
        start..start + self.points
    }

    /// Subtracts the links' product with `source` from `target`.
    fn couple(&self, links: &[Link], source: &[Complex], target: &mut [Complex], columns: usize) {
        dispatch!(self.level, simd => couple(simd, links, cast_slice(source), cast_slice_mut(target), columns));
    }

    /// Replaces right-hand sides, which are all zero before the line `first`, by their solutions.
    pub fn solve(&self, values: &mut [Complex], first: usize) {
        let columns = values.len() / (self.lines * self.points);
        let mut parts: Vec<&mut [Complex]> = values.chunks_mut(self.width * self.points * columns).collect();
        let mut scratch = vec![Complex::ZERO; parts[0].len()];
        for (index, block) in self.blocks.iter().enumerate().skip(first / self.width) {
            let scratch = &mut scratch[..parts[index].len()];
            scratch.copy_from_slice(parts[index]);
            self.couple(&block.links[0], parts[index.saturating_sub(1)], scratch, columns);
            dense::multiply(parts[index], &block.inverse, self.size(index), scratch);
        }
        for (index, block) in self.blocks.iter().enumerate().rev().skip(1) {
            scratch.fill(Complex::ZERO);
            self.couple(&block.links[1], parts[index + 1], &mut scratch, columns);
            dense::multiply_add(parts[index], 1.0, &block.inverse, self.size(index), &scratch);
        }
    }
}
