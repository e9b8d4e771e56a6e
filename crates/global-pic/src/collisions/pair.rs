//! The collisions of one species' markers with one species.

use super::Bins;
use crate::model::Model;
use equations::collisions::{Walk, diffusion, field_response};
use numerics::elimination;
use numerics::quadrature::gauss_legendre;
use numerics::random::uniform;
use plasma::Cubics;
use std::f64::consts::TAU;
use std::sync::LazyLock;

/// The shapes in which weight is added: for particles, momentum, energy and the flow of heat. The first three are kept.
const SHAPES: usize = 4;
const KEPT: usize = 3;
/// In thermal speeds. No marker is slower than the first, and few are faster than the second.
const SPEEDS: [f64; 2] = [1e-3, 8.0];

/// [`diffusion`], without its error function, which would be half of a collision's cost.
fn tabulated(x: f64) -> [f64; 2] {
    // Beyond it erf is 1 to eleven digits.
    const END: f64 = 5.0;
    static TABLE: LazyLock<Cubics> =
        LazyLock::new(|| Cubics::through([0.0, END], &Vec::from_iter(Cubics::radii([0.0, END]).map(diffusion))));
    if x < END { TABLE.at(x) } else { [0.5 / x.powi(3), -1.5 / x.powi(4)] }
}

/// A marker between its collisions.
#[derive(Clone, Copy)]
pub struct Collider {
    pub bin: usize,
    /// It seeds the random steps, so that they do not depend on where the marker is stored.
    pub name: u64,
    /// v∥ in the frame of the flow, and v⊥, in the local `thermal_speed`.
    pub velocity: [f64; 2],
    pub thermal_speed: f64,
    /// v∥ of the flow.
    pub flow: f64,
    pub field: f64,
    pub weight: f64,
    pub background: f64,
    /// The part of ẇ that comes from drifting across the background and the zonal potential.
    pub drive: f64,
    pub shapes: [f64; SHAPES],
}

/// Over a cell's markers of one species, for each marker of it in the run.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Sums {
    /// Σ p times each of 1, m v∥/B and m v²/2, times each shape.
    moments: [[f64; SHAPES]; KEPT],
    /// What the random steps have added to Σ w times each of those.
    gained: [f64; KEPT],
    /// Σ w times the last shape.
    heat_flow: f64,
    count: f64,
}

/// The field particles' operator F on δf = M v∥v², less its part that goes with momentum. With ψ for that response,
/// ψ ⟨ψ δf⟩/⟨v∥v² ψ⟩ makes the whole operator exact on both flows.
pub struct HeatFlow {
    /// ψ/v∥ against v.
    shape: Cubics,
    norm: f64,
}

impl HeatFlow {
    pub fn new() -> Self {
        let speeds = gauss_legendre(48, 0.0, 10.0);
        // The mean over a Maxwellian of v∥² times a function of v.
        let mean = |function: &dyn Fn(f64) -> f64| -> f64 {
            let density = |v: f64| v.powi(4) * (-0.5 * v * v).exp() * 2.0 / (3.0 * TAU.sqrt());
            speeds.iter().map(|&(v, weight)| weight * density(v) * function(v)).sum()
        };
        let part = mean(&|v| field_response(2, v)) / mean(&|v| field_response(0, v));
        let shape = |v: f64| field_response(2, v) - part * field_response(0, v);
        let node = |n: u32| {
            let (v, step) = (SPEEDS[0] + (SPEEDS[1] - SPEEDS[0]) * f64::from(n) / 32.0, 0.1 * SPEEDS[0]);
            [shape(v), (shape(v + step) - shape(v - step)) / (2.0 * step)]
        };
        Self { shape: Cubics::through(SPEEDS, &Vec::from_iter((0..=32).map(node))), norm: mean(&|v| v * v * shape(v)) }
    }
}

pub struct Pair<'a> {
    bins: &'a Bins<'a>,
    /// On each shell, ν_ab times the time, and the ratio of the thermal speeds.
    shells: Vec<[f64; 2]>,
    /// Only a species that meets itself has it.
    heat_flow: Option<&'a HeatFlow>,
    mass: f64,
    each: f64,
}

impl<'a> Pair<'a> {
    pub fn new(
        model: &Model,
        (bins, heat_flow): (&'a Bins<'a>, &'a HeatFlow),
        [own, other]: [usize; 2],
        time: f64,
    ) -> Self {
        let of_shell = |radius: f64| {
            let species = model.plasma.local_species(radius);
            [
                time * species[own].rate_with(&species[other]),
                species[own].thermal_speed() / species[other].thermal_speed(),
            ]
        };
        Self {
            bins,
            shells: bins.radii().map(of_shell).collect(),
            heat_flow: (own == other).then_some(heat_flow),
            mass: model.plasma.kinetic[own].species.mass,
            each: (model.markers_of(own) as f64).recip(),
        }
    }

    fn moments(&self, marker: &Collider) -> [f64; KEPT] {
        let [along, across] = marker.velocity.map(|part| part * marker.thermal_speed);
        [1.0, self.mass * along / marker.field, 0.5 * self.mass * (along * along + across * across)]
    }

    /// Gives a marker one random step, and adds it to its cell's sums. `draw` tells this step from the run's others.
    pub fn kick(&self, marker: &mut Collider, (seed, draw): (u64, [u32; 2]), sums: &mut [Sums]) {
        let ([rate, ratio], before) = (self.shells[self.bins.shell_of(marker.bin)], self.moments(marker));
        let random = uniform(seed, [marker.name as u32, (marker.name >> 32) as u32, draw[0], draw[1]]);
        let size = |[along, across]: [f64; 2]| (along * along + across * across).sqrt().max(SPEEDS[0]);
        let (speed, [along, across]) = (size(marker.velocity), marker.velocity);
        let walk = Walk::new(speed, ratio, tabulated);
        // Uniform steps of variance 2DΔt. The drift is held for an electron that is as slow as the ions.
        let (kept, reach) =
            (1.0 + (rate * walk.drift(speed)).max(-1.0), (24.0 * rate * walk.diffusivity).sqrt().min(3.0));
        let step = |axis: usize| reach * (random[axis] - 0.5);
        let walked = [kept * along + step(0), size([kept * across + step(1), step(2)])];
        // A turn whose cosine is exp(−νΔt) relaxes a flow exactly, however large the rate.
        let (speed, cos) = (size(walked), (-rate * walk.turning.max(0.0)).exp());
        let along = walked[0] * cos + walked[1] * (1.0 - cos * cos).sqrt() * (TAU * random[3]).cos();
        marker.velocity = [along, (speed * speed - along * along).max(0.0).sqrt()];

        let walk = Walk::new(speed, ratio, tabulated);
        let friction = -(-rate * (walk.turning - walk.drift(speed))).exp_m1();
        let [heating, heat_flow] = self
            .heat_flow
            .map_or([speed * speed, 0.0], |own| [-walk.heating(speed), along * own.shape.at(speed.min(SPEEDS[1]))[0]]);
        marker.shapes = [1.0, friction * along, heating, heat_flow];
        let (sums, weight) = (&mut sums[marker.bin], self.each * marker.weight);
        for (index, moment) in self.moments(marker).into_iter().enumerate() {
            let row = sums.moments[index].iter_mut().zip(marker.shapes);
            row.for_each(|(sum, shape)| *sum += self.each * marker.background * moment * shape);
            sums.gained[index] += weight * (moment - before[index]);
        }
        sums.heat_flow += weight * heat_flow;
        sums.count += 1.0;
    }

    /// The factor on each shape in a cell with these `sums`, where the species that it met has those of `other`.
    pub fn factors(&self, bin: usize, sums: &Sums, other: &Sums) -> [f64; SHAPES] {
        // Too few markers cannot tell the shapes apart.
        if sums.count < 2.0 * SHAPES as f64 {
            return [0.0; SHAPES];
        }
        let rate = self.shells[self.bins.shell_of(bin)][0];
        let flow = self.heat_flow.map_or(0.0, |own| rate * sums.heat_flow / (own.norm * sums.moments[0][0]));
        let wanted = std::array::from_fn(|row| -other.gained[row] - flow * sums.moments[row][KEPT]);
        let matrix = sums.moments.map(|row| std::array::from_fn(|column| row[column]));
        let [particles, momentum, energy] = elimination::solve::<KEPT>(matrix, wanted);
        [particles, momentum, energy, flow]
    }
}
