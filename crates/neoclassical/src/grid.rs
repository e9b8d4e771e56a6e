//! The sizes of the expansion, and their refinement until the results stop changing.

use crate::modes::typical_wavenumber;
use plasma::Boozer;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// From one size to the next.
const FACTOR: f64 = 1.4;
/// The most speeds that are added at once. Their error falls by a like factor with each.
const MORE_SPEEDS: usize = 3;
/// With fewer, the drive is not exact.
pub const FEWEST_SPEEDS: usize = 5;

/// The Legendre modes in pitch, the Fourier modes on the surface, and the speeds of each species.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Grid(pub [usize; 3]);

/// How finely to solve.
#[derive(Clone, Copy, Debug)]
pub struct Accuracy {
    /// The largest error of any result, over its size.
    pub tolerance: f64,
    /// Those that are given are not refined, but their error is still measured.
    pub sizes: [Option<usize>; 3],
    /// The bytes beyond which no grid is tried.
    pub memory: f64,
}

/// The results on the last grid.
pub struct Refined {
    pub grid: Grid,
    pub values: Vec<f64>,
    /// The sum of each size's.
    pub errors: Vec<f64>,
    /// The largest of those over its scale.
    pub error: f64,
}

impl Accuracy {
    /// To 1% in a tokamak and 2% in a stellarator, within 6 GB.
    pub fn usual(surface: &Boozer) -> Self {
        Self { tolerance: if surface.is_axisymmetric() { 0.01 } else { 0.02 }, sizes: [None; 3], memory: 6e9 }
    }
}

impl Grid {
    /// Their keys in `[neoclassical]`.
    pub const NAMES: [&str; 3] = ["pitch_modes", "surface_modes", "speed_points"];
    pub const RANGES: [RangeInclusive<usize>; 3] = [6..=2000, 2..=2000, 4..=21];

    /// The first to try where the least ν/v that matters is `collisionality`. Streaming at k∥v spreads the distribution
    /// over pitch until collisions, at νl², stop it near l = (k∥v/ν)^⅓.
    pub fn first(surface: &Boozer, collisionality: f64, accuracy: &Accuracy) -> Self {
        let spread = (typical_wavenumber(surface) / collisionality).cbrt().min(30.0);
        let modes = if surface.is_axisymmetric() { 8.0 + 0.5 * spread } else { 50.0 + 2.0 * spread };
        let own = [2 * (5.0 + 1.5 * spread) as usize, modes as usize, 7];
        Self([0, 1, 2].map(|axis| accuracy.sizes[axis].unwrap_or(own[axis])))
    }

    /// The Legendre modes stay even in number, since results alternate about their limit.
    fn scaled(mut self, axis: usize, factor: f64) -> Self {
        let (own, step) = (self.0[axis], if axis == 0 { 2 } else { 1 });
        let next = step * (own as f64 * factor / step as f64).round() as usize;
        self.0[axis] = if axis == 2 { next.clamp(own.saturating_sub(MORE_SPEEDS), own + MORE_SPEEDS) } else { next };
        self
    }

    pub fn coarser(self, axis: usize) -> Self {
        self.scaled(axis, FACTOR.recip())
    }

    /// The error of one size is the largest change within these pairs of grids, each times its factor.
    ///
    /// Results wander as Fourier modes or speeds are added, so one pair could agree by chance. The speeds' error hardly
    /// depends on the other sizes, so it is measured against more speeds where those sizes are small.
    fn comparisons(self, axis: usize) -> Vec<(f64, [Self; 2])> {
        let (coarse, small) = (self.coarser(axis), self.coarser(0).coarser(1));
        match axis {
            0 => vec![(1.0, [self, coarse])],
            1 => vec![(1.0, [self, coarse]), (0.5, [self, coarse.coarser(axis)])],
            _ => vec![(2.0, [small, small.scaled(axis, FACTOR)]), (0.25, [small, small.coarser(axis)])],
        }
    }

    /// The functions on the surface in each Legendre mode, if v_E couples both classes of them or if it does not.
    pub fn functions(self, surface: &Boozer, electric: bool) -> f64 {
        (self.0[1] * if surface.is_even() && !electric { 1 } else { 2 } + 1) as f64
    }

    /// Refines its first `axes` sizes, for as long as the next grid `fits`. `solve` gives the results on a grid, is
    /// told whether that is a new finest one, and is asked for some again. `scales` gives the size against which each one's error counts.
    pub fn refine<E>(
        mut self,
        (axes, accuracy): (usize, &Accuracy),
        fits: impl Fn(Self) -> bool,
        mut solve: impl FnMut(Self, bool) -> Result<Vec<f64>, E>,
        scales: impl Fn(&[f64]) -> Vec<f64>,
    ) -> Result<Refined, E> {
        loop {
            let values = solve(self, true)?;
            let mut changes = Vec::new();
            for axis in 0..axes {
                let mut own = vec![0.0; values.len()];
                for (factor, grids) in self.comparisons(axis) {
                    let (first, second) = (solve(grids[0], false)?, solve(grids[1], false)?);
                    let each = own.iter_mut().zip(first.iter().zip(second));
                    each.for_each(|(own, (first, second))| *own = (factor * (first - second).abs()).max(*own));
                }
                changes.push(own);
            }
            let scales = scales(&values);
            let worst = |errors: &[f64]| {
                let each = errors.iter().zip(&scales).map(|(error, scale)| error / scale.max(f64::MIN_POSITIVE));
                each.fold(0.0, |most: f64, own| if own.is_nan() { f64::INFINITY } else { most.max(own) })
            };
            let errors = Vec::from_iter((0..values.len()).map(|n| changes.iter().map(|own| own[n]).sum::<f64>()));
            let mut wanting = Vec::from_iter((0..axes).map(|axis| (axis, worst(&changes[axis]))));
            wanting.retain(|&(axis, error)| accuracy.sizes[axis].is_none() && error > accuracy.tolerance / axes as f64);
            wanting.sort_by(|a, b| b.1.total_cmp(&a.1));
            // Once the worst size is better, the others may pass as they are.
            let needed =
                wanting.iter().enumerate().filter(|(place, own)| *place == 0 || own.1 > 0.6 * accuracy.tolerance);
            let next = needed.fold(self, |grid, (_, &(axis, _))| {
                let finer = grid.scaled(axis, FACTOR);
                if Self::RANGES[axis].contains(&finer.0[axis]) && fits(finer) { finer } else { grid }
            });
            let error = worst(&errors);
            if error <= accuracy.tolerance || !error.is_finite() || next == self {
                return Ok(Refined { grid: self, values, errors, error });
            }
            self = next;
        }
    }
}
