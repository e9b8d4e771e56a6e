//! Sources of momentum, heat and vorticity (Sarazin et al., Nucl. Fusion 51, 103023 (2011)).
//!
//! Their sum is a Maxwellian times a combination of these, chosen on the grid itself so that each has the wanted rate:
//!
//! ```text
//! 1,      m v∥,      m v∥²/2 + mμB,      mμB − m v∥²
//! ```
//!
//! The first has none. The last is P⊥ − P∥, whose gyro-average makes a polarisation charge. A source of fast particles adds
//! two beams, and that combination then takes as many ions from the thermal ones (Zarzoso et al., Phys. Rev. Lett. 110, 125002 (2013)).

use crate::model::Model;
use numerics::elimination;

/// The sources on one ring.
pub struct Injection {
    /// B, the combination and the beams' amplitude, by point. It is empty where there are no sources.
    points: Vec<(f64, [f64; 4], f64)>,
    mass: f64,
    temperature: f64,
    /// The beams' m v∥ and temperature.
    beams: [f64; 2],
}

pub fn moments(mass: f64, field: f64, velocity: f64, moment: f64) -> [f64; 4] {
    let (speed, across) = (velocity / field, mass * moment * field);
    [1.0, mass * speed, 0.5 * mass * speed * speed + across, across - mass * speed * speed]
}

pub fn envelope(model: &Model, ring: usize) -> f64 {
    model.sources.map_or(1.0, |sources| (-((model.grid.radius(ring) - sources.radius) / sources.width).powi(2)).exp())
}

/// The rates of momentum, heat and vorticity on a ring.
pub fn rates(model: &Model, ring: usize) -> [f64; 3] {
    model
        .sources
        .map_or([0.0; 3], |own| [own.momentum, own.heat, own.vorticity].map(|rate| rate * envelope(model, ring)))
}

impl Injection {
    pub fn new(model: &Model, ring: usize) -> Self {
        let (grid, ion, [momentum, heat, vorticity]) = (&model.grid, &model.plasma.ion, rates(model, ring));
        let beams = model.sources.and_then(|sources| sources.beams);
        let [velocity, temperature, power] =
            beams.map_or([1.0, 1.0, 0.0], |own| [own.velocity, own.temperature, own.power]);
        let own = Self {
            points: Vec::new(),
            mass: ion.mass,
            temperature: ion.temperature,
            beams: [ion.mass * ion.thermal_speed() * velocity, ion.temperature * temperature],
        };
        let of_point = |point: usize| {
            let field = model.plasma.torus.field_strength(grid.radius(ring), grid.angle(point));
            let (mut matrix, mut fast) = ([[0.0; 4]; 4], [0.0; 4]);
            for (&(moment, weight), index) in
                grid.moments.iter().flat_map(|node| (0..grid.velocities).map(move |index| (node, index)))
            {
                let values = moments(ion.mass, field, grid.velocity(index), moment);
                let [thermal, beams] = own.shapes(values).map(|shape| shape * weight * grid.velocity_spacing);
                for ((row, fast), value) in matrix.iter_mut().zip(&mut fast).zip(values) {
                    row.iter_mut().zip(values).for_each(|(sum, other)| *sum += thermal * value * other);
                    *fast += beams * value;
                }
            }
            let gain = fast[2] - fast[0] * matrix[0][2] / matrix[0][0];
            let amplitude = if power > 0.0 { power * envelope(model, ring) / gain } else { 0.0 };
            let wanted = [-amplitude * fast[0], momentum, heat - amplitude * fast[2], vorticity];
            (field, elimination::solve(matrix, wanted), amplitude)
        };
        Self { points: (0..grid.angles).filter(|_| model.sources.is_some()).map(of_point).collect(), ..own }
    }

    /// The Maxwellian and the beams, where the [`moments`] have these values.
    fn shapes(&self, [_, momentum, energy, _]: [f64; 4]) -> [f64; 2] {
        let [speed, temperature] = self.beams;
        let beam = |sign: f64| (((sign * momentum - 0.5 * speed) * speed / self.mass - energy) / temperature).exp();
        [(-energy / self.temperature).exp(), beam(1.0) + beam(-1.0)]
    }

    pub fn at(&self, point: usize, velocity: f64, moment: f64) -> f64 {
        self.points.get(point).map_or(0.0, |&(field, factors, amplitude)| {
            let values = moments(self.mass, field, velocity, moment);
            let [thermal, beams] = self.shapes(values);
            thermal * factors.iter().zip(values).map(|(factor, value)| factor * value).sum::<f64>() + amplitude * beams
        })
    }
}
