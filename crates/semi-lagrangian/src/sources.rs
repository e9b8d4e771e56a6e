//! Sources of momentum, heat and vorticity (Sarazin et al., Nucl. Fusion 51, 103023 (2011)).
//!
//! Their sum is a Maxwellian times a combination of these, chosen on the grid itself so that each has the wanted rate:
//!
//! ```text
//! 1,      m v∥,      m v∥²/2 + mμB,      mμB − m v∥²
//! ```
//!
//! The first has none. The last is P⊥ − P∥, whose gyro-average makes a polarisation charge.

use crate::model::Model;
use numerics::elimination;

/// The sources on one ring.
pub struct Injection {
    /// B and the combination, by point. It is empty where there are no sources.
    points: Vec<(f64, [f64; 4])>,
    mass: f64,
    temperature: f64,
}

pub fn moments(mass: f64, field: f64, velocity: f64, moment: f64) -> [f64; 4] {
    let (speed, across) = (velocity / field, mass * moment * field);
    [1.0, mass * speed, 0.5 * mass * speed * speed + across, across - mass * speed * speed]
}

/// The rates of momentum, heat and vorticity on a ring.
pub fn rates(model: &Model, ring: usize) -> [f64; 3] {
    model.sources.map_or([0.0; 3], |sources| {
        let envelope = (-((model.grid.radius(ring) - sources.radius) / sources.width).powi(2)).exp();
        [sources.momentum, sources.heat, sources.vorticity].map(|rate| rate * envelope)
    })
}

impl Injection {
    pub fn new(model: &Model, ring: usize) -> Self {
        let (grid, [momentum, heat, vorticity]) = (&model.grid, rates(model, ring));
        let (mass, temperature) = (model.plasma.ion.mass, model.plasma.ion.temperature);
        let of_point = |point: usize| {
            let (field, mut matrix) =
                (model.plasma.torus.field_strength(grid.radius(ring), grid.angle(point)), [[0.0; 4]; 4]);
            for (&(moment, weight), index) in
                grid.moments.iter().flat_map(|node| (0..grid.velocities).map(move |index| (node, index)))
            {
                let values = moments(mass, field, grid.velocity(index), moment);
                let weight = weight * grid.velocity_spacing * (-values[2] / temperature).exp();
                for (row, own) in matrix.iter_mut().zip(values) {
                    row.iter_mut().zip(values).for_each(|(sum, other)| *sum += weight * own * other);
                }
            }
            (field, elimination::solve(matrix, [0.0, momentum, heat, vorticity]))
        };
        Self { points: (0..grid.angles).filter(|_| model.sources.is_some()).map(of_point).collect(), mass, temperature }
    }

    pub fn at(&self, point: usize, velocity: f64, moment: f64) -> f64 {
        self.points.get(point).map_or(0.0, |&(field, factors)| {
            let values = moments(self.mass, field, velocity, moment);
            (-values[2] / self.temperature).exp()
                * factors.iter().zip(values).map(|(factor, value)| factor * value).sum::<f64>()
        })
    }
}
