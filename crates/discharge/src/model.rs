//! A resolved discharge.

use crate::circuit::Electrodes;
use crate::keys::BalanceTable;
use gas::{Chemistry, Species};
use run::{Precision, TimeTable};

/// What is absent follows the plasma.
#[derive(Clone, Debug)]
pub struct Numerics {
    pub precision: Precision,
    pub cells: Option<usize>,
    pub first_cells: usize,
    /// The real particles on a unit of area that each stands for, at the start.
    pub weight: f64,
    /// The number in a cell that the most numerous species is kept near.
    pub controlled_count: Option<f64>,
    /// The particles are split until that changes the steady density by less than this part.
    pub density_tolerance: Option<f64>,
    /// The departure from neutrality up to which the permittivity is raised.
    pub neutrality_tolerance: Option<f64>,
    pub coulomb: bool,
    pub max_particles: f64,
    pub max_density: f64,
    pub step: Option<f64>,
    pub ion_steps: Option<u64>,
    /// Whether a particle may collide any number of times in a step, with its time-centred velocity.
    pub exact_collisions: bool,
    pub periodic: bool,
    pub averaged_cycles: Option<u64>,
    pub tolerance: f64,
    pub balance: BalanceTable,
}

#[derive(Clone)]
pub struct Model {
    pub chemistry: Chemistry,
    pub electrodes: Electrodes,
    pub numerics: Numerics,
    /// The species of each particle whose path is followed.
    pub tracers: Vec<usize>,
    pub time: TimeTable,
    pub seed: u64,
}

impl Model {
    pub fn has_end(&self) -> bool {
        self.time.end.is_some() || self.time.steps.is_some()
    }

    pub fn first_count(&self, species: &Species) -> usize {
        (species.density * self.electrodes.gap / self.numerics.weight).round() as usize
    }
}

/// The random numbers of one step of one block of particles.
pub fn stream(seed: u64, step: u64, block: [usize; 2]) -> fastrand::Rng {
    let [high, low, ..] =
        numerics::random::uniform(seed, [step as u32, (step >> 32) as u32, block[0] as u32, block[1] as u32]);
    let bits = |uniform: f64| (uniform * 2f64.powi(32)) as u64;
    fastrand::Rng::with_seed(bits(high) << 32 | bits(low))
}
