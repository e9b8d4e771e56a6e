//! What a run will need. Where the solver follows the plasma or finds its own end, the time is only a guide.

use crate::control::{PHASES, oscillation_limit};
use crate::field::plasma_frequency;
use crate::model::Model;
use crate::refinement::{SPLIT, likely_splits};
use crate::setup::{Resolved, Setup};
use gas::ELECTRON;
use gas::constants::ELECTRON_MASS;
use parallel::ProcessGrid;
use parallel::placement::{Pattern, Traffic};
use run::{Load, Plan, Resources};
use std::f64::consts::PI;

/// Seconds on one core for a particle in a step, for a trial collision, and for a flight in a swarm.
const PUSH: f64 = 1.5e-9;
const TRIAL: f64 = 1.2e-8;
const FLIGHT: f64 = 1.5e-7;
/// The same for a byte of the profiles, which every rank sums and solves for alone, and for a usual run of avalanches.
const GRID: f64 = 0.5e-9;
const AVALANCHES: f64 = 10.0;
/// A discharge is found to be steady after about this many lives of an ion.
const LIVES: f64 = 6.0;
/// A plasma usually becomes this dense, in 1/m³, where its permittivity is not raised.
const USUAL_DENSITY: f64 = 3e15;

/// The time to a steady state. Ions leave a plasma of two thirds of the gap by ambipolar diffusion, with
/// D = kT_e/(M ν), and no faster than sound.
fn likely_duration(model: &Model) -> f64 {
    let (ion, length) = (&model.chemistry.species[1], model.electrodes.gap / 1.5);
    let sound = (ion.square_speed(if model.electrodes.period().is_none() { 0.2 } else { 1.5 }) / 2.0).sqrt();
    let collisions = model.chemistry.colliders[1].rates(ion.square_speed(0.1)).collisions;
    LIVES * ((length / (PI * sound)).powi(2) * collisions + 0.5 * length / sound)
}

/// The steps, which for a run with no end are those to one steady state, and the seconds for a particle in each.
fn likely_steps(model: &Model) -> [f64; 2] {
    let (electron, numerics) = (&model.chemistry.species[ELECTRON], &model.numerics);
    let collisions =
        model.chemistry.colliders[ELECTRON].ceiling(electron.square_speed(model.electrodes.peak_voltage()));
    let density = if model.has_end() { electron.density } else { electron.density.max(USUAL_DENSITY) };
    let rate = [
        5.0 * collisions,
        1.3 * plasma_frequency(density, ELECTRON_MASS) / oscillation_limit(numerics),
        200.0 * model.electrodes.highest_frequency(),
    ];
    let rate = numerics.step.map_or(rate.into_iter().fold(0.0, f64::max), f64::recip);
    let steps = model.time.steps.map_or(model.time.end.unwrap_or(likely_duration(model)) * rate, |steps| steps as f64);
    [steps, PUSH + TRIAL * collisions / rate]
}

impl Setup {
    pub(crate) fn estimate(&self, resources: Resources) -> Plan {
        let (ranks, cores) = (resources.ranks as f64, (resources.ranks * resources.threads) as f64);
        let (unknowns, bytes, sent, steps, seconds) = match &self.resolved {
            Resolved::Swarm(model) => {
                let [rounds, flights] = model.likely_work();
                let seconds = if model.gap.is_some() { AVALANCHES } else { rounds * flights * FLIGHT };
                (model.particles as f64, 3e6 + 400.0 * model.particles as f64, 0.0, rounds, seconds / cores)
            }
            Resolved::Discharge(model, _) => {
                let (species, numerics) = (&model.chemistry.species, &model.numerics);
                let ([steps, push], splits) = (likely_steps(model), likely_splits(model));
                let first = species.iter().map(|species| model.first_count(species) as f64).sum::<f64>();
                // A plasma that grows brings more particles, and so does a grid that is refined.
                let growth = if numerics.cells.is_none() && model.time.steps.is_none() { 1.5 } else { 1.0 };
                let count = |splits: usize| (first * SPLIT.powi(splits as i32)).min(numerics.max_particles);
                let pushed = growth * (0..=splits).map(count).sum::<f64>();
                let profile = 8.0 * (species.len() * numerics.first_cells) as f64;
                // Each phase's four profiles are held in the window, the results and their file.
                let bytes = count(splits) / ranks * (8.0 + 3.0 * numerics.precision.bytes() as f64)
                    + 16.0 * PHASES as f64 * profile;
                let stages = (splits + 1) as f64;
                let seconds = steps * (pushed * push / cores + stages * profile * GRID);
                (count(splits.min(1)), bytes, profile, stages * steps, seconds)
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
            adaptive: !matches!(&self.resolved, Resolved::Discharge(model, _) if model.time.steps.is_some()),
            load,
        }
    }
}
