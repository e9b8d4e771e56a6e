//! The charged species of a discharge, and every process among them.

use crate::constants::CHARGE;
use crate::{Collider, square};
use std::sync::Arc;

/// A process of the user's own, which acts on one particle at a time. The energy and the particles that it takes
/// appear in the balances.
pub trait Process: Send + Sync {
    /// How often it is tried on each particle, in 1/s. Times the species' step, this should be well below 1.
    fn frequency(&self) -> f64;

    /// Gives the new velocity of a particle at this position, or nothing if the particle is lost. Draw any random
    /// numbers from `uniform`, which is in [0, 1), so that a run can be repeated.
    fn act(&self, position: f64, velocity: [f64; 3], uniform: &mut dyn FnMut() -> f64) -> Option<[f64; 3]>;
}

#[derive(Clone, Debug, Default)]
pub struct Species {
    pub name: String,
    /// Such as `Ar+`.
    pub formula: String,
    /// ±1.
    pub sign: f64,
    pub mass: f64,
    /// At the start, as are the next three.
    pub density: f64,
    /// kT.
    pub temperature: f64,
    pub beam_velocity: f64,
    pub displacement: f64,
    pub frozen: bool,
    /// The electrons that each frees from a wall.
    pub emission: f64,
}

impl Species {
    #[inline]
    pub fn kinetic_energy(&self, velocity: [f64; 3]) -> f64 {
        0.5 * self.mass * square(velocity)
    }

    /// In a unit field.
    pub fn acceleration(&self) -> f64 {
        if self.frozen { 0.0 } else { self.sign * CHARGE / self.mass }
    }

    /// v² at an energy in eV.
    pub fn square_speed(&self, energy: f64) -> f64 {
        2.0 * CHARGE * energy / self.mass
    }
}

/// Between two charged species, at the rate k n₁ n₂.
#[derive(Clone, Debug)]
pub struct Reaction {
    pub process: usize,
    pub reactants: [usize; 2],
    pub coefficient: f64,
    /// Whether the first, a negative ion, gives up its electron. If not, both are lost.
    pub detaches: bool,
}

#[derive(Clone, Default)]
pub struct Chemistry {
    pub species: Vec<Species>,
    /// For each species.
    pub colliders: Vec<Collider>,
    pub reactions: Vec<Reaction>,
    /// Each with its species and its index among the labels.
    pub added: Vec<(usize, usize, Arc<dyn Process>)>,
    /// Of every process.
    pub labels: Vec<String>,
    pub gas_density: f64,
}

impl Chemistry {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.species.iter().position(|species| species.name == name || species.formula == name)
    }

    pub fn names(&self) -> String {
        self.species.iter().map(|species| &*species.name).collect::<Vec<_>>().join(", ")
    }

    /// Warnings about tables that end below each species' highest v².
    pub fn beyond_tables(&self, fastest: &[f64]) -> Vec<String> {
        let each = self.species.iter().zip(&self.colliders).zip(fastest).filter_map(|((species, collider), &fastest)| {
            let passed: Vec<_> = collider.passed_tables(fastest).collect();
            let (process, end) = passed.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
            Some(format!(
                "`{}` reached {:.0} eV, beyond the end of {} table(s) of cross sections, whose last values are held; \
                 `{}` ends at {end} eV",
                species.name,
                fastest / species.square_speed(1.0),
                passed.len(),
                self.labels[*process]
            ))
        });
        each.collect()
    }
}
