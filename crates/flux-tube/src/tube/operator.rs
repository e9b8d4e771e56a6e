//! The coefficients of the linear terms.
//!
//! With h the non-adiabatic part of the distribution, the stored variable is g = H − (Z/T) √F χ,
//! where H = h/√F and χ = χ₀ + v∥ χ₁ is the gyro-averaged potential of [`super::field`]:
//!
//! ```text
//! ∂g/∂t = −v_t b·∇θ (v∥ ∂H/∂θ − μ ∂B/∂θ ∂H/∂v∥) − i ω_d H + i ω_* (Z/T) √F χ + dissipation
//! ω_d = (T/Z) (v∥² curvature + μB gradient)·k
//! ω_* = ky (T/Z) [1/L_n + (v∥²/2 + μB − 3/2)/L_T]
//! ```
//!
//! (Frieman & Chen, Phys. Fluids 25, 502 (1982); rates in v_ref/L_ref.) Free energy is a plain sum of
//! H*g, so centred differences of H conserve it exactly. The factors v∥ and μ ∂B/∂θ are taken as
//! −2 D√F/√F with the same fourth-order difference D. Streaming and mirror force then cancel on a
//! Maxwellian to rounding, which conserves particles; a zonal flow or an Alfvén wave would otherwise
//! feel the truncation error amplified by 1/k⊥².

use super::Model;
use super::frequencies::dissipation_factors;
use crate::grid::{DERIVATIVE, Grid, OFFSETS, Wavenumbers, root_boltzmann};
use numerics::simd::Real;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The distance to a neighbour that the tube does not reach. It leads to before the first row.
pub const OPEN_END: i32 = i32::MIN;
const SECOND_DIFFERENCE: [f64; 3] = [1.0, -2.0, 1.0];

/// Rates of the main species' numerical dissipation, in v_ref/L_ref.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dissipation {
    /// ν in −ν δ⁴h along z, where δ is the undivided difference.
    pub parallel: f64,
    /// The most by which the potential may amplify that: see [`super::frequencies::dissipation_factors`].
    pub gain_limit: f64,
    /// ν along v∥.
    pub velocity: f64,
    /// The damping rate of the largest kx and of the largest ky.
    pub hyperdiffusion: f64,
    /// The power of k with which that rate rises.
    pub hyperdiffusion_order: i32,
}

/// What happens where the tube ends with no mode to continue it.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Boundary {
    /// H = 0 comes in, and the last point loses the upwind flux.
    Absorbing,
    /// The same, with a linear tube's first point left out, so that its ends are equally far from θ = 0. Unequal
    /// ends give a mode a false flux of momentum.
    Symmetric,
    /// GKV's: what leaves is continued by H(N + 1) = H(N) and H(N + 2) = 2H(N) − H(N − 1). What comes in
    /// has δf = 0, with χ₀ continued in the same way; unlike the other, this can add free energy.
    Outflow,
}

/// The scalars of one plane.
#[derive(Clone, Copy, Default)]
pub struct Plane<T> {
    /// v_t b·∇θ/Δθ.
    pub streaming: T,
    /// v_t b·∇θ μ (∂B/∂θ)/Δv∥.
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
    /// ω_d = (drift[0] + v∥² drift[1])·(kx, ky).
    pub drift: [[T; 2]; 2],
    pub max_drift_frequency: T,
    /// ω_* = (drive[0] + v∥² drive[1]) ky.
    pub drive: [T; 2],
    /// Whether each neighbour lies in the same turn, and so in the same mode.
    pub unlinked: [bool; 4],
}

impl<T: Real> Plane<T> {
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
    pub current: [Vec<T>; 2],
    pub edges: Vec<Edge<T>>,
}

pub struct Operator<T> {
    pub planes: Vec<Plane<T>>,
    pub ends: Vec<Option<End<T>>>,
    pub profiles: Profiles<T>,
    /// kx, ky and the hyperdiffusion rate of each mode. That acts on g, so it damps W twice as fast.
    pub modes: Vec<[T; 3]>,
    /// The factor on each mode's parallel dissipation, for its real and its imaginary part.
    pub factors: Vec<[T; 2]>,
    /// For each (z, mode), how many rows away its four neighbours are, or [`OPEN_END`].
    pub neighbours: Vec<[i32; 4]>,
}

/// Weights of −(1/ws) δ²[ws² δ²(H/s)] on H at the four neighbours and the point. With s = √F and w
/// the volume element this only removes free energy, conserves particles and spares a Maxwellian.
/// `volume(offset)` is zero where a second difference is left out.
fn fourth_difference(root: impl Fn(isize) -> f64, volume: impl Fn(isize) -> f64) -> [f64; 5] {
    [-2, -1, 1, 2, 0].map(|offset: isize| {
        let shared = (-1..=1).filter(|centre: &isize| (offset - centre).abs() <= 1);
        let terms = shared.map(|centre| {
            let weight = SECOND_DIFFERENCE[(1 - centre) as usize] * SECOND_DIFFERENCE[(1 + offset - centre) as usize];
            weight * volume(centre) * root(centre).powi(2) / (root(0) * root(offset))
        });
        -terms.sum::<f64>()
    })
}

/// The weights of the dissipation along v∥, at unit rate.
pub fn velocity_dissipation(grid: &Grid, index: usize) -> [f64; 5] {
    let inside = |centre: isize| f64::from((1..grid.velocity.len() as isize - 1).contains(&(index as isize + centre)));
    fourth_difference(|offset| grid.root_near(index, offset), inside)
}

fn table<T: Real>(part: &Range<usize>, stride: usize, value: impl Fn(usize) -> f64) -> Vec<T> {
    part.clone().map(value).chain(std::iter::repeat(0.0)).take(stride).map(T::from_f64).collect()
}

impl<T: Real> Profiles<T> {
    fn new(grid: &Grid, part: &Range<usize>, stride: usize) -> Self {
        let neighbour = |v: usize, n: usize| v.wrapping_add_signed(OFFSETS.get(n).copied().unwrap_or(0));
        let own = |v: usize, n: usize| f64::from(part.contains(&neighbour(v, n)));
        let current = |v: usize| grid.speed.get(v).map_or(0.0, |speed| speed * grid.root[v]);
        let terms = part.clone().flat_map(|v| (0..4).map(move |n| (v, n, neighbour(v, n))));
        let edges = terms.filter(|(_, _, other)| *other < grid.velocity.len() && !part.contains(other));
        let edges = edges.map(|(v, n, other)| Edge {
            velocity: v - part.start,
            ghost: other + 2 - if other < part.start { part.start } else { part.end },
            derivative: T::from_f64(grid.velocity_derivative(v, n)),
            dissipation: T::from_f64(velocity_dissipation(grid, v)[n]),
        });
        Self {
            speed: table(part, stride, |v| grid.speed[v]),
            square: table(part, stride, |v| grid.velocity[v].powi(2)),
            root: table(part, stride, |v| grid.root[v]),
            derivative: [0, 1, 2, 3].map(|n| table(part, stride, |v| own(v, n) * grid.velocity_derivative(v, n))),
            dissipation: [0, 1, 2, 3, 4].map(|n| table(part, stride, |v| own(v, n) * velocity_dissipation(grid, v)[n])),
            current: [
                table(part, stride, |v| {
                    (0..4).map(|n| grid.velocity_derivative(v, n) * current(neighbour(v, n))).sum()
                }),
                table(part, stride, |v| {
                    (0..5).map(|n| velocity_dissipation(grid, v)[n] * current(neighbour(v, n))).sum()
                }),
            ],
            edges: edges.collect(),
        }
    }
}

pub fn plane<T: Real>(model: &Model, (index, moment, z): (usize, usize, usize)) -> Plane<T> {
    let (grid, species) = (&model.grid, &model.plasma.kinetic[index]);
    let (metric, moment) = (&grid.metric[z], grid.moment[moment].0);
    // Only ratios of √F enter the stencils; taking them directly cannot underflow.
    let ratio =
        |offset: isize| (-0.5 * moment * (grid.metric_near(z, offset).field_strength - metric.field_strength)).exp();
    let volume = |offset: isize| metric.parallel_gradient / grid.metric_near(z, offset).parallel_gradient;
    let streaming = species.thermal_speed() * metric.parallel_gradient / grid.theta_step;
    let slopes = [0, 1, 2, 3].map(|n| DERIVATIVE[n] * ratio(OFFSETS[n]));
    let dissipation =
        fourth_difference(ratio, |centre| model.paces[index][0] * model.dissipation.parallel * volume(centre));
    let per_charge = species.temperature / species.charge;
    let response = root_boltzmann(moment, metric) / per_charge;
    let energy = moment * metric.field_strength;
    let drive =
        [species.density_gradient + (energy - 1.5) * species.temperature_gradient, 0.5 * species.temperature_gradient];
    let real = T::from_f64;
    Plane {
        streaming: real(streaming),
        mirror: real(-2.0 * streaming * slopes.iter().sum::<f64>() / grid.velocity_step),
        dissipation: dissipation.map(real),
        velocity_dissipation: real(model.paces[index][1] * model.dissipation.velocity),
        response: real(response),
        streaming_field: slopes.map(|slope| real(-streaming * response * slope)),
        dissipation_field: [0, 1, 2, 3, 4].map(|n| real(dissipation[n] * response * ratio([-2, -1, 1, 2, 0][n]))),
        drift: [metric.gradient_drift.map(|k| energy * k), metric.curvature_drift]
            .map(|k| k.map(|k| real(per_charge * k))),
        max_drift_frequency: real(model.max_drift_frequency[index]),
        drive: drive.map(|gradient| real(per_charge * gradient)),
        unlinked: OFFSETS.map(|offset| {
            let there = z.wrapping_add_signed(offset);
            there < grid.theta.len() && grid.holds(z, 0) && grid.holds(there, 0)
        }),
    }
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
        [0, 1].map(|n| table(&model.domain.velocity, stride, |v| f64::from(enters(v) == entering) * weights(v)[n]))
    });
    let response = plane(model, (species, moment, z.wrapping_add_signed(OFFSETS[beside]))).response;
    Some(End { own, beside, other, response, entering })
}

impl<T: Real> Operator<T> {
    pub fn new(model: &Model, stride: usize) -> Self {
        let (grid, domain) = (&model.grid, &model.domain);
        assert!(i32::try_from(domain.slab_rows()).is_ok(), "the rows of one slab fit an i32");
        let Dissipation { hyperdiffusion, hyperdiffusion_order: order, .. } = model.dissipation;
        let last = grid.modes[grid.modes.len() - 1];
        let modes = model.modes().iter().map(|mode| {
            let rate = match grid.wavenumbers {
                Wavenumbers::Box { .. } => (mode.kx / last.kx).abs().powi(order) + (mode.ky / last.ky).powi(order),
                Wavenumbers::Ballooning { .. } => 0.0,
            };
            [mode.kx, mode.ky, hyperdiffusion * rate].map(T::from_f64)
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
}
