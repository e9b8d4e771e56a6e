//! The five-dimensional grid and its array layout.
//!
//! A distribution is stored as `[species][μ][z][ky][kx][re, im][v∥]`. One (species, μ, z) is a
//! *plane*, the unit of parallel work; one (kx, ky) is a *mode*; and one mode of a plane is a *row*.

use crate::keys::{MomentRule, Scheme};
use crate::pitch::PitchGrid;
use crate::setup::{Resolution, VelocitySpace, Wavenumbers};
use crate::terms::{root_boltzmann, root_maxwellian};
use numerics::quadrature::radial_midpoint;
use plasma::{FieldLine, Metric};
use std::f64::consts::{PI, TAU};

/// Offsets of the four neighbours in a five-point stencil.
pub const OFFSETS: [isize; 4] = [-2, -1, 1, 2];
/// Weights of the fourth-order centred first derivative at those offsets, for unit spacing.
pub const DERIVATIVE: [f64; 4] = [1.0 / 12.0, -8.0 / 12.0, 8.0 / 12.0, -1.0 / 12.0];

impl MomentRule {
    /// (u, weight) in ∫ u du.
    fn rule(self, points: usize, max_velocity: f64, weakest_field: f64) -> Vec<(f64, f64)> {
        const CORRECTIONS: [f64; 2] = [1.0 / 12.0 + 22.0 / 720.0, -11.0 / 720.0];
        let step = max_velocity / (points - 1) as f64;
        let node =
            |n: usize| (n as f64 * step, n as f64 * step * step * (1.0 + CORRECTIONS.get(n - 1).unwrap_or(&0.0)));
        match self {
            Self::Midpoint => radial_midpoint(points, max_velocity / weakest_field.sqrt()),
            Self::Gkv => (1..points).map(node).collect(),
        }
    }
}

impl VelocitySpace {
    /// v∥ ∝ s − packing × w tanh(s/w) for s from −1 to 1, and its slope over the mean slope.
    fn node(&self, s: f64) -> (f64, f64) {
        const WIDTH: f64 = 0.4;
        let shape = |s: f64| s - self.packing * WIDTH * (s / WIDTH).tanh();
        (self.max_velocity * shape(s) / shape(1.0), (1.0 - self.packing / (s / WIDTH).cosh().powi(2)) / shape(1.0))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub kx: f64,
    pub ky: f64,
    /// How many Fourier modes this one stands for in a sum: two if its conjugate is not stored.
    pub multiplicity: f64,
    /// The modes that continue this one past the lower and the upper end of z (twist and shift).
    pub links: [Option<usize>; 2],
}

/// A point of the grid, by its global indices. On the implicit scheme's grid `moment` counts speeds, and `velocity` counts
/// the bands of both directions, from ξ = −1 to 1.
#[derive(Clone, Copy)]
pub struct Point {
    pub species: usize,
    pub moment: usize,
    pub z: usize,
    pub mode: usize,
    pub velocity: usize,
}

#[derive(Clone)]
pub struct Grid {
    pub wavenumbers: Wavenumbers,
    pub modes: Vec<Mode>,
    pub theta: Vec<f64>,
    pub theta_step: f64,
    pub metric: Vec<Metric>,
    /// The metric at the two points before and the two after an open tube in a stellarator.
    beyond: Option<[Metric; 4]>,
    /// Whether an open tube's first point is outside it. θ starts at one end and stops a step short of the other,
    /// so only then is the tube its own mirror image. Nothing is coupled to that point, and it stays zero.
    pub omits_first: bool,
    /// Weights of the flux-surface average over z; they sum to one.
    pub average: Vec<f64>,
    /// v∥ in each species' √(T/m); it is symmetric.
    pub velocity: Vec<f64>,
    /// Its mean spacing, and the local spacing over that.
    pub velocity_step: f64,
    pub stretch: Vec<f64>,
    /// The factor of √F that depends on v∥. Like every stored value it is multiplied by √stretch, so
    /// that integrals of products are plain sums.
    pub root: Vec<f64>,
    /// −2 D√F/√F, with D the difference along v∥. It stands for v∥ wherever particles move.
    pub speed: Vec<f64>,
    /// The step in kx from one mode to the next of the same ky.
    pub kx_step: f64,
    /// μ in T/B_ref, and its quadrature weight.
    pub moment: Vec<(f64, f64)>,
    /// The implicit scheme's velocities, in place of v∥ and μ, which it leaves empty.
    pub pitch: Option<PitchGrid>,
    /// [`FieldLine::twist`], in a tokamak.
    pub twist: Option<f64>,
}

impl Grid {
    /// Each of the resolution's turns spans the part `turn` of a true one.
    pub fn new(
        line: &dyn FieldLine,
        turn: f64,
        wavenumbers: Wavenumbers,
        resolution: Resolution,
        space: VelocitySpace,
    ) -> Self {
        let (turns, length) = (resolution.poloidal_turns, turn * resolution.poloidal_turns as f64);
        let (modes, stored_turns, kx_step) = match wavenumbers {
            Wavenumbers::Ballooning { kx, ky } if line.field_periods().is_some() => {
                (ballooning_modes(kx, ky, ky, 1), turns, ky)
            }
            Wavenumbers::Ballooning { kx, ky } => {
                (ballooning_modes(kx, ky, line.twist() * ky, turns), 1, line.twist() * ky)
            }
            Wavenumbers::Box { kx_min, ky_min, x_harmonics, y_harmonics } => {
                let shift = (line.end_shift(length) * ky_min / kx_min).round() as isize;
                (box_modes(kx_min, ky_min, x_harmonics as isize, y_harmonics as isize, shift), turns, kx_min)
            }
        };
        let theta_step = TAU * turn / resolution.parallel_points as f64;
        let implicit = space.scheme == Scheme::Implicit;
        // The implicit scheme has the two Gauss points of each element.
        let place = |z: usize| if implicit { (z | 1) as f64 + [-1.0, 1.0][z % 2] / 3.0_f64.sqrt() } else { z as f64 };
        let theta: Vec<f64> =
            (0..stored_turns * resolution.parallel_points).map(|z| place(z) * theta_step - PI * length).collect();
        let metric: Vec<Metric> = theta.iter().map(|&theta| line.metric(theta)).collect();
        let volume: f64 = metric.iter().map(Metric::jacobian).sum();
        let pitch = implicit.then(|| {
            const SAMPLES: usize = 8;
            let sample =
                |n: usize| line.metric((n as f64 + 0.5) / SAMPLES as f64 * theta_step - PI * length).field_strength;
            let around: Vec<Vec<f64>> =
                (0..theta.len()).map(|z| (z * SAMPLES..).take(SAMPLES).map(sample).collect()).collect();
            let speeds = (resolution.magnetic_moment_points, space.max_velocity);
            PitchGrid::new(&metric, &around, resolution.velocity_points / 2, speeds)
        });
        let last = (resolution.velocity_points - 1) as f64;
        let nodes = (0..if implicit { 0 } else { resolution.velocity_points })
            .map(|v| space.node((2.0 * v as f64 - last) / last));
        let (velocity_step, (velocity, stretch)): (f64, (Vec<f64>, Vec<f64>)) =
            (2.0 * space.max_velocity / last, nodes.unzip());
        let weakest = metric.iter().map(|point| point.field_strength).fold(f64::INFINITY, f64::min);
        let moment = space.moment_rule.rule(resolution.magnetic_moment_points, space.max_velocity, weakest);
        let open = line.field_periods().is_some() && modes[0].links[0].is_none() && modes.len() == 1;
        let outside = [-2.0, -1.0, theta.len() as f64, theta.len() as f64 + 1.0];
        let mut grid = Self {
            beyond: open.then(|| outside.map(|z| line.metric(theta[0] + z * theta_step))),
            omits_first: false,
            speed: Vec::new(),
            kx_step,
            wavenumbers,
            modes,
            theta,
            theta_step,
            average: metric.iter().map(|point| point.jacobian() / volume).collect(),
            metric,
            root: velocity.iter().zip(&stretch).map(|(&v, stretch)| root_maxwellian(v) * stretch.sqrt()).collect(),
            velocity,
            stretch,
            velocity_step,
            twist: line.field_periods().is_none().then(|| line.twist()),
            pitch,
            moment: moment.into_iter().filter(|_| !implicit).map(|(u, weight)| (0.5 * u * u, weight)).collect(),
        };
        let speed = |index: usize| {
            let slope: f64 =
                (0..4).map(|n| grid.velocity_derivative(index, n) * grid.root_near(index, OFFSETS[n])).sum();
            -2.0 * slope / grid.root[index] / velocity_step
        };
        grid.speed = (0..grid.velocity.len()).map(speed).collect();
        grid
    }

    /// The modes of each ky.
    pub fn kx_modes(&self) -> usize {
        match self.wavenumbers {
            Wavenumbers::Ballooning { .. } => self.modes.len(),
            Wavenumbers::Box { x_harmonics, .. } => 2 * x_harmonics + 1,
        }
    }

    /// That of an implicit tube.
    pub fn pitch(&self) -> &PitchGrid {
        self.pitch.as_ref().expect("the grid is the implicit scheme's")
    }

    /// The lengths of a [`Point`]'s `moment` and `velocity`.
    pub fn velocity_sizes(&self) -> [usize; 2] {
        self.pitch.as_ref().map_or([self.moment.len(), self.velocity.len()], |own| [own.speeds.len(), 2 * own.bands()])
    }

    /// How many values [`Self::indexing`] spans.
    pub fn len(&self, species: usize) -> usize {
        species * self.theta.len() * self.modes.len() * self.velocity_sizes().iter().product::<usize>()
    }

    /// The g of a Maxwellian of unit density.
    pub fn maxwellian(&self) -> impl Fn(Point) -> f64 + Sync + use<> {
        let planes =
            self.moment.iter().flat_map(|(mu, _)| self.metric.iter().map(|metric| root_boltzmann(*mu, metric)));
        let (planes, root, points): (Vec<f64>, _, _) = (planes.collect(), self.root.clone(), self.theta.len());
        move |p| if root.is_empty() { 1.0 } else { planes[p.moment * points + p.z] * root[p.velocity] }
    }

    /// Where a point lies among all values of a tube on one rank.
    pub fn indexing(&self) -> impl Fn(Point) -> usize + Sync + use<> {
        let ([moments, points], planes, modes) = (self.velocity_sizes(), self.theta.len(), self.modes.len());
        move |p| (((p.species * moments + p.moment) * planes + p.z) * modes + p.mode) * points + p.velocity
    }

    /// [`Self::root`] at `offset` points from `index`, or at the end of the grid if that is nearer.
    pub fn root_near(&self, index: usize, offset: isize) -> f64 {
        self.root[index.saturating_add_signed(offset).min(self.root.len() - 1)]
    }

    /// The weight of neighbour `n` in the difference along v∥, for unit mean spacing. It is tapered by
    /// 1 − F(edge)/F, so that no particle is pushed off the grid and the matrix stays antisymmetric.
    pub fn velocity_derivative(&self, index: usize, n: usize) -> f64 {
        let Some(other) = index.checked_add_signed(OFFSETS[n]).filter(|&other| other < self.velocity.len()) else {
            return 0.0;
        };
        let middle = 0.5 * (self.velocity[index] + self.velocity[other]);
        let edge = self.velocity[0] - 0.5 * self.velocity_step * self.stretch[0];
        -DERIVATIVE[n] * (0.5 * (middle * middle - edge * edge)).exp_m1()
            / (self.stretch[index] * self.stretch[other]).sqrt()
    }

    /// How far a flow has sheared the kx of this ky, when it has strained the plasma by `strain`: the
    /// nearest whole number of steps, and what is left.
    pub fn sheared(&self, ky: f64, strain: f64) -> (isize, f64) {
        let steps = if ky == 0.0 { 0.0 } else { (-strain * ky / self.kx_step).round() };
        (steps as isize, -strain * ky - steps * self.kx_step)
    }

    /// The metric `offset` points from `z`. Only its periodic parts hold past the ends.
    pub fn metric_near(&self, z: usize, offset: isize) -> &Metric {
        let (target, count) = (z as isize + offset, self.metric.len() as isize);
        match &self.beyond {
            Some(beyond) if !(0..count).contains(&target) => {
                &beyond[(2 + target.min(0) + (target - count).max(0)) as usize]
            }
            _ => &self.metric[target.rem_euclid(count) as usize],
        }
    }

    /// The (z, mode) that lies `offset` points along the field line, if the tube reaches there.
    pub fn neighbour(&self, z: usize, mode: usize, offset: isize) -> Option<(usize, usize)> {
        let (target, count) = (z as isize + offset, self.theta.len() as isize);
        let linked = match target.div_euclid(count) {
            0 => mode,
            side => self.modes[mode].links[usize::from(side > 0)]?,
        };
        let there = (target.rem_euclid(count) as usize, linked);
        (self.holds(z, mode) && self.holds(there.0, there.1)).then_some(there)
    }

    /// Whether this (z, mode) is part of the tube.
    pub fn holds(&self, z: usize, mode: usize) -> bool {
        !self.omits_first || (z, mode) != (0, 0)
    }

    /// The weight of one v∥ point of a plane in ∫d³v.
    pub fn velocity_weight(&self, moment: usize, z: usize) -> f64 {
        self.velocity_step * self.moment[moment].1 * self.metric[z].field_strength
    }
}

fn ballooning_modes(kx: f64, ky: f64, shift: f64, turns: usize) -> Vec<Mode> {
    (0..turns)
        .map(|turn| Mode {
            kx: kx + shift * turn as f64,
            ky,
            multiplicity: 1.0,
            links: if shift == 0.0 {
                [Some((turn + turns - 1) % turns), Some((turn + 1) % turns)]
            } else {
                [turn.checked_sub(1), Some(turn + 1).filter(|&next| next < turns)]
            },
        })
        .collect()
}

fn box_modes(kx_min: f64, ky_min: f64, x_harmonics: isize, y_harmonics: isize, shift: isize) -> Vec<Mode> {
    let index =
        |x: isize, y: isize| (x.abs() <= x_harmonics).then(|| (y * (2 * x_harmonics + 1) + x + x_harmonics) as usize);
    (0..=y_harmonics)
        .flat_map(|y| (-x_harmonics..=x_harmonics).map(move |x| (x, y)))
        .map(|(x, y)| Mode {
            kx: x as f64 * kx_min,
            ky: y as f64 * ky_min,
            multiplicity: if y == 0 { 1.0 } else { 2.0 },
            links: [index(x - shift * y, y), index(x + shift * y, y)],
        })
        .collect()
}
