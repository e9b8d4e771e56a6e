//! The multiples of f_eq, w f_eq and ε f_eq that add given amounts to a ring.

use super::{Amounts, ENERGY, IONS, add};
use crate::equilibrium::{Equilibrium, Place};
use crate::model::Model;
use crate::sources;
use numerics::elimination;
use std::f64::consts::TAU;

/// Enough for the mean of a Maxwellian's moment over a surface.
const ANGLES: u32 = 16;

/// For each of the three amounts, how much of it each shape has.
pub struct Shapes([Amounts; 3]);

impl Shapes {
    pub fn new(model: &Model, equilibrium: &Equilibrium, ring: usize) -> Self {
        let (grid, radius, mut sums) = (&model.grid, model.grid.radius(ring), [Amounts::default(); 3]);
        let angles = || (0..ANGLES).map(|n| TAU * f64::from(n) / f64::from(ANGLES));
        let field = |angle: f64| model.plasma.torus.field_strength(radius, angle);
        let area: f64 = angles().map(|angle| field(angle).powi(-2)).sum();
        for (angle, &(moment, weight)) in angles().flat_map(|angle| grid.moments.iter().map(move |node| (angle, node)))
        {
            let field = field(angle);
            for velocity in (0..grid.velocities).map(|index| grid.velocity(index)) {
                let value = equilibrium.at(Place { radius, angle, velocity, moment });
                let [_, momentum, energy, _] = sources::moments(model.plasma.ion.mass, field, velocity, moment);
                let ions = value * weight * grid.velocity_spacing / (area * field * field);
                for (row, amount) in sums.iter_mut().zip([1.0, momentum / field, energy]) {
                    add(row, ions * amount, [1.0, velocity, energy]);
                }
            }
        }
        Self(sums)
    }

    /// The mean kinetic energy of an ion of f_eq.
    pub fn mean_energy(&self) -> f64 {
        self.0[ENERGY][0] / self.0[IONS][0]
    }

    pub fn factors(&self, amounts: Amounts) -> [f64; 3] {
        elimination::solve(self.0, amounts)
    }
}
