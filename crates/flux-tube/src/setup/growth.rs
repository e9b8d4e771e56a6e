//! The box and the grid of a nonlinear run, and how each of their sizes is changed.

use super::common::Common;
use super::sizes::{Resolution, SPEED_MULTIPLE, Wavenumbers};
use crate::keys::{Axis, Scheme};
use indexmap::IndexMap;
use numerics::fft;
use serde::{Deserialize, Serialize};

/// The ky at which turbulence is driven should lie between these multiples of the least, and this far below the largest.
const HARMONICS_TO_PEAK: [f64; 2] = [2.5, 8.5];
const BEYOND_PEAK: f64 = 2.4;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Sizes {
    pub kx_min: f64,
    pub ky_min: f64,
    pub x_harmonics: usize,
    pub y_harmonics: usize,
    pub resolution: Resolution,
}

/// The grid with half as many points again along one of its axes.
pub fn finer(scheme: Scheme, mut grid: Resolution, axis: Axis) -> Resolution {
    let (points, multiple) = match axis {
        Axis::ParallelPoints => (&mut grid.parallel_points, 2),
        Axis::VelocityPoints => (&mut grid.velocity_points, 2),
        _ => (&mut grid.magnetic_moment_points, if scheme == Scheme::Implicit { SPEED_MULTIPLE } else { 1 }),
    };
    *points = (3 * *points).div_ceil(2).next_multiple_of(multiple);
    grid
}

/// At least so many harmonics, and more if the transform has room for them at no cost.
pub fn filling(harmonics: usize) -> usize {
    (fft::points(harmonics) - 1) / 3
}

impl Sizes {
    pub fn wavenumbers(&self) -> Wavenumbers {
        let Self { kx_min, ky_min, x_harmonics, y_harmonics, .. } = *self;
        Wavenumbers::Box { kx_min, ky_min, x_harmonics, y_harmonics }
    }

    /// The values of the keys that ask for them.
    pub fn keys(&self) -> IndexMap<String, f64> {
        let Resolution { parallel_points, velocity_points, magnetic_moment_points, .. } = self.resolution;
        let counts = [
            ("kx_modes", 2 * self.x_harmonics + 1),
            ("ky_modes", self.y_harmonics + 1),
            ("parallel_points", parallel_points),
            ("velocity_points", velocity_points),
            ("magnetic_moment_points", magnetic_moment_points),
        ];
        let all = [("kx_min", self.kx_min), ("ky_min", self.ky_min)]
            .into_iter()
            .chain(counts.map(|(key, n)| (key, n as f64)));
        all.map(|(key, value)| (key.into(), value)).collect()
    }

    pub fn describe(&self, scheme: Scheme) -> String {
        let Resolution { poloidal_turns, parallel_points, velocity_points, magnetic_moment_points } = self.resolution;
        let ([along, across], [x, y]) =
            (scheme.velocity_names(), [self.kx_min, self.ky_min].map(|k| std::f64::consts::TAU / k));
        format!(
            "{} kx × {} ky × {} z × {velocity_points} {along} × {magnetic_moment_points} {across}, in a box of {x:.0} × {y:.0} ρ_ref",
            2 * self.x_harmonics + 1,
            self.y_harmonics + 1,
            poloidal_turns * parallel_points,
        )
    }

    /// With these multiples of the least kx and ky, and the same largest ones. Twist and shift may ask for a smaller kx.
    fn spaced(self, common: &Common, [x, y]: [f64; 2]) -> Self {
        let (ky_min, wanted) = (y * self.ky_min, x * self.kx_min);
        let shift = common.line.end_shift(common.turn * self.resolution.poloidal_turns as f64).abs() * ky_min;
        let kx_min = if shift < 1e-3 * wanted { wanted } else { shift / (shift / wanted - 1e-3).ceil() };
        let count = |harmonics: usize, ratio: f64| (harmonics as f64 * ratio - 1e-6).ceil() as usize;
        let (x_harmonics, y_harmonics) =
            (count(self.x_harmonics, self.kx_min / kx_min), count(self.y_harmonics, 1.0 / y));
        Self { kx_min, ky_min, x_harmonics, y_harmonics, ..self }
    }

    /// With more room at the edge of the box that this axis sets.
    pub fn grown(self, common: &Common, axis: Axis) -> Self {
        let more = |harmonics: usize| filling((4 * harmonics).div_ceil(3));
        match axis {
            Axis::KxMin => self.spaced(common, [0.5, 1.0]),
            Axis::KyMin => self.spaced(common, [1.0, 0.5]),
            Axis::KxModes => Self { x_harmonics: more(self.x_harmonics), ..self },
            Axis::KyModes => Self { y_harmonics: more(self.y_harmonics), ..self },
            _ => self,
        }
    }

    /// The range of ky that [`Self::around`] can give the box, if these axes are `free`.
    pub fn widest_range(&self, free: &[Axis]) -> [f64; 2] {
        let factor = |axis: Axis, factor: f64| if free.contains(&axis) { factor } else { 1.0 };
        [factor(Axis::KyMin, 0.5) * self.ky_min, factor(Axis::KyModes, 2.0) * self.ky_min * self.y_harmonics as f64]
    }

    /// The box for turbulence that is driven at this ky. Only the `free` axes change, each by at most a factor of two.
    pub fn around(mut self, common: &Common, peak: f64, free: &[Axis]) -> Self {
        let (largest, harmonic) = (self.widest_range(free)[1], peak / self.ky_min);
        if free.contains(&Axis::KyMin) && harmonic < HARMONICS_TO_PEAK[0] {
            self = self.grown(common, Axis::KyMin);
        } else if free.contains(&Axis::KyMin) && harmonic > HARMONICS_TO_PEAK[1] {
            self = self.spaced(common, [if free.contains(&Axis::KxMin) { 2.0 } else { 1.0 }, 2.0]);
        }
        let wanted = ((BEYOND_PEAK * peak).min(largest) / self.ky_min).round() as usize;
        Self { y_harmonics: self.y_harmonics.max(wanted), ..self }
    }
}
