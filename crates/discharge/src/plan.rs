//! What a run will need. Where the solver follows the plasma or finds its own end, the time is only a guide.

use crate::constants::ELECTRON_MASS;
use crate::control::{PHASES, plasma_frequency};
use crate::model::{ELECTRON, Model};
use crate::settings::{Problems, Setup};
use parallel::ProcessGrid;
use parallel::placement::{Pattern, Traffic};
use run::{Load, Plan, Resources};

/// Seconds on one core for a particle in a step, and for a swarm.
const PUSH: f64 = 1.5e-9;
const SWARM: f64 = 10.0;
/// The same for a byte of the profiles, which every rank sums and solves for alone.
const GRID: f64 = 0.5e-9;
/// Ions take about this long to settle in a gap of centimetres.
const USUAL_DURATION: f64 = 3e-4;

fn likely_steps(model: &Model) -> f64 {
    let electron = &model.chemistry.species[ELECTRON];
    let collisions =
        model.chemistry.colliders[ELECTRON].ceiling(electron.square_speed(model.electrodes.peak_voltage()));
    let rate = [
        4.0 * collisions,
        5.0 * plasma_frequency(electron.density, ELECTRON_MASS),
        200.0 * model.electrodes.highest_frequency(),
    ];
    let rate = model.numerics.step.map_or(rate.into_iter().fold(0.0, f64::max), f64::recip);
    model.time.steps.map_or(model.time.end.unwrap_or(USUAL_DURATION) * rate, |steps| steps as f64)
}

impl Setup {
    pub fn plan(&self, resources: Resources) -> Plan {
        let (ranks, cores) = (resources.ranks as f64, (resources.ranks * resources.threads) as f64);
        let (unknowns, bytes, sent, steps, seconds) = match &self.problem {
            Problems::Swarm(model) => {
                (model.particles as f64, 3e6 + 400.0 * model.particles as f64, 0.0, 100.0, SWARM / cores)
            }
            Problems::Discharge(model) => {
                let (species, numerics, steps) = (&model.chemistry.species, &model.numerics, likely_steps(model));
                let particles = species.iter().map(|species| model.first_count(species) as f64).sum::<f64>();
                // A grid that is refined brings more particles.
                let growth = if numerics.cells.is_none() { 2.0 } else { 1.0 };
                let profile = 8.0 * (species.len() * numerics.first_cells) as f64;
                // Each phase's four profiles are held in the window, the results and their file.
                let bytes = particles / ranks * (8.0 + 3.0 * numerics.precision.bytes() as f64)
                    + 16.0 * PHASES as f64 * profile;
                (particles, bytes, profile, steps, steps * (particles * growth * PUSH / cores + profile * GRID))
            }
        };
        let load = Load { seconds: seconds / steps.max(1.0), bytes, traffic: Vec::new() };
        let load = load.sending(Traffic { axis: 0, pattern: Pattern::Reduction, bytes: sent }, resources.ranks, 1.0);
        Plan {
            resources,
            axes: &["particles"],
            decomposition: ProcessGrid([resources.ranks, 1, 1, 1, 1]),
            layout: "each has a share of the particles, and the whole grid".into(),
            unknowns,
            seconds: load.seconds * steps.max(1.0),
            adaptive: !matches!(&self.problem, Problems::Discharge(model) if model.time.steps.is_some()),
            load,
        }
    }
}
