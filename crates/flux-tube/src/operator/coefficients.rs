//! The linear [`terms`] on the grid: the tables from which the time step, the eigensolver's matrix, its adjoint and the
//! budget all take their [`Weights`].
//!
//! Drifts and drive are tabulated at every point, so they may be any function of the particle.
//!
//! Streaming and the mirror force are fourth-order centred differences D. Free energy is a plain sum of H*g, so they
//! conserve it exactly. Their factors v∥ and ∂U/∂θ are taken as −2 D√F/√F. The two then cancel on a Maxwellian to
//! rounding, which conserves particles; a zonal flow or an Alfvén wave would otherwise feel the truncation error
//! amplified by 1/k⊥².

use super::gain::dissipation_factors;
use crate::grid::{DERIVATIVE, Grid, OFFSETS};
use crate::keys::Boundary;
use crate::model::Model;
use crate::setup::Wavenumbers;
use crate::terms::{self, Particle};
use numerics::inlined;
use numerics::simd::Real;
use std::ops::{Add, Mul, Range};

/// The distance to a neighbour that the tube does not reach. It leads to before the first row.
pub const OPEN_END: i32 = i32::MIN;

/// The scalars of one plane.
#[derive(Clone, Copy, Default)]
pub struct Plane<T> {
    /// θ̇/(v∥ Δθ).
    pub streaming: T,
    /// −v̇∥/Δv∥.
    pub mirror: T,
    /// The parallel dissipation's weights on H: the four neighbours, then the point itself.
    pub dissipation: [T; 5],
    pub velocity_dissipation: T,
    /// H − g is this × χ × the v∥ factor of √F.
    pub response: T,
    /// Weights on the neighbours' χ from streaming, per unit v∥.
    pub streaming_field: [T; 4],
    /// Weights on the neighbours' χ, then on the point's own, from the parallel dissipation.
    pub dissipation_field: [T; 5],
    pub max_drift_frequency: T,
    /// The `response` that ω_* multiplies. It is zero in the dissipative part.
    pub drive: T,
    /// Whether each neighbour lies in the same turn, and so in the same mode.
    pub unlinked: [bool; 4],
}

impl<T: Real> Plane<T> {
    /// The weight of the mirror force and the dissipation along v∥, from those of their differences.
    #[inline(always)]
    pub fn along_velocity<V: Add<Output = V> + Mul<T, Output = V>>(&self, derivative: V, dissipation: V) -> V {
        derivative * self.mirror + dissipation * self.velocity_dissipation
    }

    /// This plane with only the terms that dissipate along z and v∥.
    pub fn dissipative_part(&self) -> Self {
        let Self { dissipation, velocity_dissipation, dissipation_field, response, unlinked, .. } = *self;
        Self { dissipation, velocity_dissipation, dissipation_field, response, unlinked, ..Self::default() }
    }
}

/// What an open end adds to the rate of a plane near it, as weights on H against v∥.
pub struct End<T> {
    pub own: Vec<T>,
    /// One of the four neighbours, its weights and its [`Plane::response`].
    pub beside: usize,
    pub other: Vec<T>,
    pub response: T,
    /// Weights on the part of H that χ₀ makes, in the plane and in that neighbour.
    pub entering: [Vec<T>; 2],
}

/// A term of the stencil along v∥ that reaches into another rank's points.
pub struct Edge<T> {
    pub velocity: usize,
    /// 0 and 1 are the two points below this rank's, and 2 and 3 those above.
    pub ghost: usize,
    pub derivative: T,
    pub dissipation: T,
}

/// Functions of this rank's v∥, padded with zeros to whole vectors.
pub struct Profiles<T> {
    pub speed: Vec<T>,
    pub square: Vec<T>,
    pub root: Vec<T>,
    /// The derivative's weights, zero where the neighbour is not this rank's.
    pub derivative: [Vec<T>; 4],
    /// The same for dissipation at unit rate: the four neighbours, then the point itself.
    pub dissipation: [Vec<T>; 5],
    /// The derivative and the dissipation of v∥ √F.
    pub current_derivative: Vec<T>,
    pub current_dissipation: Vec<T>,
    pub edges: Vec<Edge<T>>,
}

/// The scalars of one mode.
#[derive(Clone, Copy)]
pub struct Wave<T> {
    pub kx: T,
    pub ky: T,
    /// It acts on g, so it damps the free energy twice as fast.
    pub hyperdiffusion: T,
}

/// The frequencies of one plane against v∥, for unit wavenumber.
pub struct Frequencies<'a, T> {
    /// ω_d per kx and per ky.
    pub drift: [&'a [T]; 2],
    /// ω_* per ky.
    pub drive: &'a [T],
}

/// The linear rate at one v∥ of a plane, or at a vector of them:
///
/// ```text
/// ∂g/∂t = Σ along_z H(z + offset) + Σ along_velocity H(v∥ + offset) + (centre − i drift·k) H + i ky drive χ
/// ```
///
/// Open ends add an [`End`].
pub struct Weights<V> {
    pub along_z: [V; 4],
    pub along_velocity: [V; 4],
    pub centre: V,
    pub drift: [V; 2],
    pub drive: V,
    /// H − g per χ.
    pub response: V,
    /// What the terms along v∥ make of the H − g of a unit χ₁.
    pub current: V,
}

pub struct Operator<T> {
    pub planes: Vec<Plane<T>>,
    /// The [`Frequencies`] of each plane, one after another.
    pub frequencies: Vec<T>,
    pub ends: Vec<Option<End<T>>>,
    pub profiles: Profiles<T>,
    pub modes: Vec<Wave<T>>,
    /// The factor on each mode's parallel dissipation, for its real and its imaginary part.
    pub factors: Vec<[T; 2]>,
    /// For each (z, mode), how many rows away its four neighbours are, or [`OPEN_END`].
    pub neighbours: Vec<[i32; 4]>,
}

/// The weights of the dissipation along v∥, at unit rate.
pub fn velocity_dissipation(grid: &Grid, index: usize) -> [f64; 5] {
    let inside = |centre: isize| f64::from((1..grid.velocity.len() as isize - 1).contains(&(index as isize + centre)));
    terms::fourth_difference(&|offset| grid.root_near(index, offset), &inside)
}

/// A function of this rank's v∥, padded with zeros.
fn table<T: Real>(part: &Range<usize>, stride: usize, value: &dyn Fn(usize) -> f64) -> Vec<T> {
    part.clone().map(value).chain(std::iter::repeat(0.0)).take(stride).map(T::from_f64).collect()
}

impl<T: Real> Profiles<T> {
    fn new(grid: &Grid, part: &Range<usize>, stride: usize) -> Self {
        let neighbour = |v: usize, n: usize| v.wrapping_add_signed(OFFSETS.get(n).copied().unwrap_or(0));
        let own = |v: usize, n: usize| f64::from(part.contains(&neighbour(v, n)));
        let current = |v: usize| grid.speed.get(v).map_or(0.0, |speed| speed * grid.root[v]);
        let links = part.clone().flat_map(|v| (0..4).map(move |n| (v, n, neighbour(v, n))));
        let edges = links.filter(|(_, _, other)| *other < grid.velocity.len() && !part.contains(other));
        let edges = edges.map(|(v, n, other)| Edge {
            velocity: v - part.start,
            ghost: other + 2 - if other < part.start { part.start } else { part.end },
            derivative: T::from_f64(grid.velocity_derivative(v, n)),
            dissipation: T::from_f64(velocity_dissipation(grid, v)[n]),
        });
        Self {
            speed: table(part, stride, &|v| grid.speed[v]),
            square: table(part, stride, &|v| grid.velocity[v].powi(2)),
            root: table(part, stride, &|v| grid.root[v]),
            derivative: [0, 1, 2, 3].map(|n| table(part, stride, &|v| own(v, n) * grid.velocity_derivative(v, n))),
            dissipation: [0, 1, 2, 3, 4]
                .map(|n| table(part, stride, &|v| own(v, n) * velocity_dissipation(grid, v)[n])),
            current_derivative: table(part, stride, &|v| {
                (0..4).map(|n| grid.velocity_derivative(v, n) * current(neighbour(v, n))).sum()
            }),
            current_dissipation: table(part, stride, &|v| {
                (0..5).map(|n| velocity_dissipation(grid, v)[n] * current(neighbour(v, n))).sum()
            }),
            edges: edges.collect(),
        }
    }
}

pub fn plane<T: Real>(model: &Model, place @ (species, _, z): (usize, usize, usize)) -> Plane<T> {
    let (grid, particle, scale) = (&model.grid, model.particle(place), model.dissipation_scales[species]);
    let energy = |offset: isize| terms::potential_energy(Particle { metric: grid.metric_near(z, offset), ..particle });
    // Only ratios of √F enter the stencils; taking them directly cannot underflow.
    let ratio = |offset: isize| (-0.5 * (energy(offset) - energy(0))).exp();
    let volume = |offset: isize| particle.metric.parallel_gradient / grid.metric_near(z, offset).parallel_gradient;
    let slopes = [0, 1, 2, 3].map(|n| DERIVATIVE[n] * ratio(OFFSETS[n]));

    let streaming = terms::streaming(particle.with_velocity(1.0)) / grid.theta_step;
    let acceleration = terms::mirror_force(particle, -2.0 * slopes.iter().sum::<f64>() / grid.theta_step);
    let dissipation =
        terms::fourth_difference(&ratio, &|centre| scale.parallel * model.dissipation.parallel * volume(centre));
    let response = terms::boltzmann_response(particle.species) * terms::root_equilibrium(particle);
    let real = T::from_f64;
    Plane {
        streaming: real(streaming),
        mirror: real(-acceleration / grid.velocity_step),
        dissipation: dissipation.map(real),
        velocity_dissipation: real(scale.velocity * model.dissipation.velocity),
        response: real(response),
        streaming_field: slopes.map(|slope| real(-streaming * response * slope)),
        dissipation_field: [0, 1, 2, 3, 4].map(|n| real(dissipation[n] * response * ratio([-2, -1, 1, 2, 0][n]))),
        max_drift_frequency: real(model.max_drift_frequency[species]),
        drive: real(response),
        unlinked: OFFSETS.map(|offset| {
            let there = z.wrapping_add_signed(offset);
            there < grid.theta.len() && grid.holds(z, 0) && grid.holds(there, 0)
        }),
    }
}

fn frequencies<T: Real>(model: &Model, stride: usize) -> Vec<T> {
    let (domain, mut values) = (&model.domain, vec![T::default(); model.domain.planes() * 3 * stride]);
    for (plane, values) in values.chunks_exact_mut(3 * stride).enumerate() {
        let particle = model.particle(domain.plane(plane));
        for (v, &velocity) in model.grid.velocity[domain.velocity.clone()].iter().enumerate() {
            let particle = particle.with_velocity(velocity);
            [values[v], values[stride + v]] = terms::drift(particle).map(T::from_f64);
            values[2 * stride + v] = T::from_f64(terms::diamagnetic_drive(particle));
        }
    }
    values
}

/// The stencils alone take H = 0 beyond an open end. This is what they then lack.
fn end<T: Real>(model: &Model, (species, moment, z): (usize, usize, usize), stride: usize) -> Option<End<T>> {
    let (grid, last) = (&model.grid, model.grid.theta.len() - 1);
    let (side, depth) = if 2 * z < last { (-1.0, z.checked_sub(grid.omits_first.into())?) } else { (1.0, last - z) };
    if depth > usize::from(model.boundary == Boundary::Outflow) {
        return None;
    }
    let streaming = plane::<f64>(model, (species, moment, z)).streaming;
    let weights = |v: usize| match (model.boundary, side * streaming * grid.speed[v]) {
        (Boundary::Absorbing | Boundary::Symmetric, outward) => [-0.5 * outward.abs(), 0.0],
        (Boundary::Outflow, outward) if depth == 0 => [-0.5 * outward, -outward / 12.0],
        (Boundary::Outflow, outward) => [0.0, outward / 12.0],
    };
    // The last two points take each other.
    let beside = if (depth == 0) == (side > 0.0) { 1 } else { 2 };
    let enters = |v: usize| model.boundary == Boundary::Outflow && side * streaming * grid.speed[v] < 0.0;
    let [[own, other], entering] = [false, true].map(|entering| {
        [0, 1].map(|n| table(&model.domain.velocity, stride, &|v| f64::from(enters(v) == entering) * weights(v)[n]))
    });
    let response = plane(model, (species, moment, z.wrapping_add_signed(OFFSETS[beside]))).response;
    Some(End { own, beside, other, response, entering })
}

impl<T: Real> Operator<T> {
    pub fn new(model: &Model, stride: usize) -> Self {
        let (grid, domain) = (&model.grid, &model.domain);
        assert!(i32::try_from(domain.slab_rows()).is_ok(), "the rows of one slab fit an i32");

        let last = grid.modes[grid.modes.len() - 1];
        let modes = model.modes().iter().map(|mode| {
            let rate = match grid.wavenumbers {
                Wavenumbers::Box { .. } => {
                    terms::hyperdiffusion(&model.dissipation, mode.kx / last.kx, mode.ky / last.ky)
                }
                Wavenumbers::Ballooning { .. } => 0.0,
            };
            Wave { kx: T::from_f64(mode.kx), ky: T::from_f64(mode.ky), hyperdiffusion: T::from_f64(rate) }
        });
        let rows = domain.z.clone().flat_map(|z| domain.modes.clone().map(move |mode| (z, mode)));
        let neighbours = rows.map(|(z, mode)| {
            OFFSETS.map(|offset| {
                grid.neighbour(z, mode, offset).map_or(OPEN_END, |(there, linked)| {
                    let planes = if domain.ghosts() > 0 { offset } else { there as isize - z as isize };
                    (planes * domain.modes.len() as isize + linked as isize - mode as isize) as i32
                })
            })
        });
        let planes = || (0..domain.planes()).map(|index| domain.plane(index));
        Self {
            planes: planes().map(|place| plane(model, place)).collect(),
            frequencies: frequencies(model, stride),
            ends: planes().map(|place| end(model, place, stride)).collect(),
            profiles: Profiles::new(grid, &domain.velocity, stride),
            modes: modes.collect(),
            factors: dissipation_factors(model)[domain.modes.clone()]
                .iter()
                .map(|&factor| [T::from_f64(factor); 2])
                .collect(),
            neighbours: neighbours.collect(),
        }
    }

    #[inline(always)]
    pub fn frequencies(&self, plane: usize) -> Frequencies<'_, T> {
        let stride = self.profiles.root.len();
        let (x, rest) = self.frequencies[3 * stride * plane..][..3 * stride].split_at(stride);
        let (y, drive) = rest.split_at(stride);
        Frequencies { drift: [x, y], drive }
    }

    /// Those of the plane with this index and these scalars, for modes with this `factor` on their parallel dissipation.
    /// `load` takes one number, or one vector, from a table against v∥.
    #[inline(always)]
    pub fn weights<V>(&self, index: usize, plane: &Plane<T>, factor: T, load: impl Fn(&[T]) -> V) -> Weights<V>
    where
        V: Copy + Add<V, Output = V> + Add<T, Output = V> + Mul<T, Output = V> + Mul<V, Output = V>,
    {
        let (profiles, Frequencies { drift, drive }) = (&self.profiles, self.frequencies(index));
        let (speed, root) = (load(&profiles.speed), load(&profiles.root));
        let along_z = inlined!(|n: usize| {
            speed * (plane.streaming * T::from_f64(-DERIVATIVE[n])) + factor * plane.dissipation[n]
        });
        let along_velocity = inlined!(|n: usize| {
            plane.along_velocity(load(&profiles.derivative[n]), load(&profiles.dissipation[n]))
        });
        let current = plane.along_velocity(load(&profiles.current_derivative), load(&profiles.current_dissipation));
        Weights {
            along_z: [along_z(0), along_z(1), along_z(2), along_z(3)],
            along_velocity: [along_velocity(0), along_velocity(1), along_velocity(2), along_velocity(3)],
            centre: load(&profiles.dissipation[4]) * plane.velocity_dissipation + factor * plane.dissipation[4],
            drift: [load(drift[0]), load(drift[1])],
            drive: load(drive) * root * plane.drive,
            response: root * plane.response,
            current: current * plane.response,
        }
    }

    /// Reverses streaming and the mirror force. They conserve free energy, so this transposes them.
    pub fn reverse_orbits(&mut self) {
        for plane in &mut self.planes {
            (plane.streaming, plane.mirror) = (-plane.streaming, -plane.mirror);
            plane.streaming_field = plane.streaming_field.map(|weight| -weight);
        }
    }
}
