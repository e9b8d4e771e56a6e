//! Collisions between ions, in v∥ alone so that each μ stays on its rank (Dif-Pradalier et al., Phys. Plasmas 18, 062309
//! (2011)). They are linear in the departure from the local Maxwellian M:
//!
//! ```text
//! C = ∂/∂v∥ [D M ∂/∂v∥ (δf/M − αv∥ − βv∥²)],      D = (ν_D v⊥² + ν∥ v∥²)/2,      x² = mv²/2T
//! ν_D = ν [erf x − G(x)]/x³,      ν∥ = 2ν G(x)/x³,      ν ∝ n/T^1.5
//! ```
//!
//! A step is Crank and Nicolson's. α and β are those for which it keeps each place's momentum and energy to rounding.

use crate::equilibrium::{Equilibrium, Place};
use crate::layout::{Layout, by_column};
use crate::model::{Maxwellian, Model};
use numerics::elimination;
use numerics::simd::Real;
use rayon::prelude::*;
use std::f64::consts::PI;

/// The operator of one block. Arrays are `[w][χ]`.
struct Operator {
    maxwellian: Vec<f64>,
    /// D M/Δv∥², between each w and the next.
    conductance: Vec<f64>,
    pivots: Vec<f64>,
    /// The step's change of δf/M, where that is w and where it is w².
    responses: [Vec<f64>; 2],
}

pub struct Collisions {
    /// By ring, and then by μ.
    operators: Vec<Vec<Operator>>,
    /// For each ring and χ: three entries of the matrix for α and β, and then two sums for each plane.
    sums: Vec<f64>,
}

fn diffusivity(model: &Model, radius: f64, speed: f64, across: f64) -> f64 {
    let (ion, [density, temperature]) = (&model.plasma.ion, model.plasma.ions(radius));
    let across = if model.grid.drift_kinetic() { 2.0 * temperature / ion.mass } else { across };
    let x = (0.5 * ion.mass * (speed * speed + across) / temperature).sqrt().max(1e-3);
    let chandrasekhar = (libm::erf(x) - 2.0 * x * (-x * x).exp() / PI.sqrt()) / (2.0 * x * x);
    let rate = ion.collision_frequency * density / ion.density * (ion.temperature / temperature).powf(1.5) / x.powi(3);
    0.5 * rate * ((libm::erf(x) - chandrasekhar) * across + 2.0 * chandrasekhar * speed * speed)
}

impl Operator {
    fn new(model: &Model, equilibrium: &Equilibrium, radius: f64, moment: f64) -> Self {
        let (grid, count) = (&model.grid, model.grid.angles);
        let place = |index: usize| Place {
            radius,
            angle: grid.angle(index % count),
            velocity: grid.velocity(index / count),
            moment,
        };
        let maxwellian: Vec<f64> =
            (0..grid.velocities * count).map(|index| equilibrium.at(place(index)).max(1e-140)).collect();
        let link = |index: usize| {
            let (Place { angle, velocity, .. }, Some(next)) = (place(index), maxwellian.get(index + count)) else {
                return 0.0;
            };
            let field = model.plasma.torus.field_strength(radius, angle);
            let diffusivity =
                diffusivity(model, radius, (velocity + 0.5 * grid.velocity_spacing) / field, 2.0 * moment * field);
            diffusivity * (maxwellian[index] * next).sqrt() * (field / grid.velocity_spacing).powi(2)
        };
        let zeros = vec![0.0; maxwellian.len()];
        Self {
            conductance: (0..zeros.len()).map(link).collect(),
            maxwellian,
            pivots: zeros.clone(),
            responses: [zeros.clone(), zeros],
        }
    }

    /// Eliminates M − (t/2) L, where L is the diffusion, for rows of `count`.
    fn factor(&mut self, time: f64, count: usize) {
        for index in 0..self.pivots.len() {
            let (below, pivot) = index
                .checked_sub(count)
                .map_or((0.0, 0.0), |index| (0.5 * time * self.conductance[index], self.pivots[index]));
            self.pivots[index] =
                (self.maxwellian[index] + below * (1.0 - below * pivot) + 0.5 * time * self.conductance[index]).recip();
        }
    }

    /// Solves (M − (t/2) L) change = t L values.
    fn respond(&self, time: f64, count: usize, values: &[f64], change: &mut [f64]) {
        let len = values.len();
        change.fill(0.0);
        for index in 0..len - count {
            let flow = time * self.conductance[index] * (values[index + count] - values[index]);
            change[index] = (change[index] + flow) * self.pivots[index];
            change[index + count] = 0.5 * time * self.conductance[index] * change[index] - flow;
        }
        (len - count..len).for_each(|index| change[index] *= self.pivots[index]);
        for index in (0..len - count).rev() {
            change[index] += 0.5 * time * self.conductance[index] * self.pivots[index] * change[index + count];
        }
    }
}

impl Collisions {
    pub fn new(model: &Model, layout: &Layout) -> Self {
        let (grid, equilibrium) = (&model.grid, Equilibrium::new(model, Maxwellian::Local));
        let of_ring = |ring: usize| {
            grid.moments[layout.moments.clone()]
                .iter()
                .map(|node| Operator::new(model, &equilibrium, grid.radius(ring), node.0))
                .collect()
        };
        Self {
            operators: layout.rings.clone().into_par_iter().map(of_ring).collect(),
            sums: vec![0.0; layout.rings.len() * grid.angles * (3 + 2 * grid.planes)],
        }
    }

    /// Advances all of this rank's blocks.
    pub fn apply<T: Real>(&mut self, model: &Model, layout: &Layout, time: f64, state: &mut [T]) {
        let (grid, count, each) = (&model.grid, model.grid.angles, 3 + 2 * model.grid.planes);
        let mut rings = by_column(state, layout.rings.len() * grid.block(), grid.block());
        let powers = [1, 2].map(|power| {
            (0..grid.velocities * count).map(|index| grid.velocity(index / count).powi(power)).collect::<Vec<_>>()
        });
        let places = |plane: usize| {
            (0..grid.velocities).map(move |index| (index * count, index * grid.sheet() + plane * grid.pitch()))
        };
        self.operators.par_iter_mut().zip(&rings).zip(self.sums.par_chunks_mut(count * each)).for_each(
            |((operators, blocks), sums)| {
                sums.fill(0.0);
                for ((operator, block), &(_, weight)) in
                    operators.iter_mut().zip(blocks).zip(&grid.moments[layout.moments.clone()])
                {
                    operator.factor(time, count);
                    let mut responses = std::mem::take(&mut operator.responses);
                    responses
                        .iter_mut()
                        .zip(&powers)
                        .for_each(|(response, power)| operator.respond(time, count, power, response));
                    // The step is self-adjoint, so these give the momentum and the energy that it would make.
                    for plane in 0..grid.planes {
                        for (row, start) in places(plane) {
                            for (point, sums) in sums.chunks_exact_mut(each).enumerate() {
                                let (index, value) = (row + point, weight * block[start + point].to_f64());
                                let ([first, second], background) = (
                                    [responses[0][index], responses[1][index]],
                                    weight * operator.maxwellian[index] * f64::from(plane == 0),
                                );
                                sums[0] -= background * first * powers[0][index];
                                sums[1] -= background * first * powers[1][index];
                                sums[2] -= background * second * powers[1][index];
                                sums[3 + 2 * plane] -= value * first;
                                sums[4 + 2 * plane] -= value * second;
                            }
                        }
                    }
                    operator.responses = responses;
                }
            },
        );
        layout.magnetic.sum(&mut self.sums);
        self.operators.par_iter().zip(&mut rings).zip(self.sums.par_chunks(count * each)).for_each(
            |((operators, blocks), sums)| {
                let (mut values, mut change) = (powers[0].clone(), powers[0].clone());
                for plane in 0..grid.planes {
                    let solve = |sums: &[f64]| {
                        elimination::solve(
                            [[sums[0], sums[1]], [sums[1], sums[2]]],
                            [sums[3 + 2 * plane], sums[4 + 2 * plane]],
                        )
                    };
                    let restoring: Vec<[f64; 2]> = sums.chunks(each).map(solve).collect();
                    for (operator, block) in operators.iter().zip(&mut *blocks) {
                        for (row, start) in places(plane) {
                            for (index, (value, [alpha, beta])) in (row..).zip(block[start..].iter().zip(&restoring)) {
                                values[index] = value.to_f64() / operator.maxwellian[index]
                                    - alpha * powers[0][index]
                                    - beta * powers[1][index];
                            }
                        }
                        operator.respond(time, count, &values, &mut change);
                        for (row, start) in places(plane) {
                            for (index, value) in (row..row + count).zip(&mut block[start..]) {
                                *value = T::from_f64(value.to_f64() + operator.maxwellian[index] * change[index]);
                            }
                        }
                    }
                }
            },
        );
    }
}
