//! Fourier transforms that a kernel calls on lines in its work-group's memory.
//!
//! They work in place and never reorder. Harmonics are in their natural order, and real space is in the order of
//! [`Fft::position`], which a product does not mind.

use crate::{Device, Source};
use std::f64::consts::TAU;
use std::io;

/// The lines that lie side by side fill one row of a GPU's banks of shared memory, so no two accesses meet in a bank.
const BUNDLE_BYTES: usize = 128;
/// The part of a work-group's memory that is left for its sums.
const SPARE_BYTES: usize = 2 << 10;

/// The values that an item holds in one pass.
const MOST_HELD: usize = 16;

pub struct Fft {
    pub points: usize,
    /// The two radices of each pass of a synthesis.
    passes: Vec<[usize; 2]>,
}

impl Fft {
    /// There is none unless `points` has no prime factor above 5.
    pub fn new(points: usize) -> Option<Self> {
        let (mut left, mut passes) = (points, Vec::new());
        while left > 1 {
            let radix = |left: usize, most: usize| {
                [5, 4, 3, 2].into_iter().find(|&radix| radix <= most && left.is_multiple_of(radix))
            };
            let outer = radix(left, MOST_HELD)?;
            let inner = radix(left / outer, MOST_HELD / outer).unwrap_or(1);
            passes.push([outer, inner]);
            left /= outer * inner;
        }
        Some(Self { points, passes })
    }

    /// How many lines of this many `points`, of `bytes` each, a work-group of this device takes side by side.
    pub fn lanes(device: &Device, bytes: usize, points: usize) -> io::Result<usize> {
        let own = device.description();
        let most = (own.local_bytes - SPARE_BYTES) / bytes;
        let fitting = (most / points).checked_ilog2().ok_or_else(|| {
            io::Error::other(format!(
                "the bracket needs {points} points at once, and a work-group of {} holds {most}",
                own.name
            ))
        })?;
        Ok((BUNDLE_BYTES / bytes).min(1 << fitting))
    }

    /// The point of real space that an entry of a line holds.
    pub fn position(&self, entry: usize) -> usize {
        let digit = |(left, position): (usize, usize), radix: &usize| (left / radix, position * radix + left % radix);
        self.passes.as_flattened().iter().rev().fold((entry, 0), digit).1
    }

    /// Defines `synthesise_NAME(lines, count)`, which sums exp(+ikx), and its adjoint `analyse_NAME`, for each transform.
    /// Each has `lanes` lines side by side, and begins and ends with a barrier.
    pub fn define_all(source: Source, lanes: usize, all: &[(&str, &Self)]) -> Source {
        all.iter().fold(source.define("LANES", lanes).code(include_str!("fft.c")), |source, (name, fft)| {
            let (points, mut span) = (fft.points, fft.points);
            let roots =
                (0..points).map(|n| TAU * n as f64 / points as f64).flat_map(|angle| [angle.cos(), angle.sin()]);
            let call = |[outer, inner]: &[usize; 2]| {
                span /= outer * inner;
                format!("fft_pass(lines, count, roots_{name}, {points}, {outer}, {inner}, {span}, ")
            };
            let mut calls: Vec<String> = fft.passes.iter().map(call).collect();
            let mut source = source.table(&format!("roots_{name}"), roots);
            for (verb, analysis) in [("synthesise", false), ("analyse", true)] {
                let body: String = calls.iter().map(|call| format!("{call}{analysis}); ")).collect();
                source = source
                    .code(&format!("FUNCTION void {verb}_{name}(LOCAL pair* lines, int count) {{ SYNC(); {body}}}\n"));
                calls.reverse();
            }
            source
        })
    }
}
