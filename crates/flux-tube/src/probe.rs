//! One linear wave on a nonlinear run's grid, followed for about as long as turbulence would let it grow.

use crate::backend::new_tube;
use crate::domain::Ranks;
use crate::grid::Point;
use crate::model::{DissipationScale, Model};
use crate::setup::{Common, Resolution, Wavenumbers};
use crate::step::{Tube, mean_square};
use numerics::Complex;
use parallel::Communicator;
use run::Failure;
use run::summary::Channels;
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;
use std::io;
use std::time::{Duration, Instant};

/// It is sampled once in each R₀/v_t, until there are this many samples or its free energy has grown by this logarithm.
const SAMPLES: usize = 40;
const GROWTH: f64 = 16.0;
const LONGEST_ADVANCE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Wave {
    pub ky: f64,
    pub resolution: Resolution,
}

/// Means over the second half of the time. All are zero if the wave did not stay finite.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Growth {
    pub rate: f64,
    /// The fluxes over ⟨|φ|²⟩, as `[species][field]`.
    pub weights: Vec<Vec<Channels<f64>>>,
}

struct Sample {
    log_energy: f64,
    /// These are for unit free energy.
    intensity: f64,
    fluxes: Vec<Vec<Channels<f64>>>,
}

/// Follows the first few of these waves for a moment, on all threads and ranks. `probes` are this rank's that are under way.
/// Returns what they have found, once every rank's are over.
pub fn follow(
    (common, run): (&Common, Wavenumbers),
    all: &Communicator,
    waves: Vec<Wave>,
    probes: &mut Vec<Probe>,
) -> Result<Vec<(Wave, Growth)>, Failure> {
    let own = waves.into_iter().skip(all.rank()).step_by(all.ranks()).take(rayon::current_num_threads());
    let begun = own.filter(|_| probes.is_empty()).map(|wave| Probe::new(common, run, all, wave)).collect();
    let begun: Vec<Probe> = all.agree(begun, io::Error::other).map_err(|error| Failure(error.to_string()))?;
    probes.extend(begun);
    parallel::for_each(&mut *probes, Probe::advance);
    // Each rank waits for all, so that all know the same waves.
    if all.any([!probes.iter().all(Probe::is_over)]) == [true] {
        return Ok(Vec::new());
    }
    let found = Vec::from_iter(probes.drain(..).map(|probe| (probe.wave, probe.growth())));
    Ok(all.all_gather(found).into_iter().flatten().collect())
}

pub struct Probe {
    wave: Wave,
    tube: Box<dyn Tube>,
    interval: f64,
    /// The steps in an interval, and those taken since the last sample.
    count: u64,
    taken: u64,
    samples: Vec<Sample>,
    broken: bool,
}

impl Probe {
    /// It takes the dissipation of a nonlinear run that has the wavenumbers `run`.
    fn new(common: &Common, run: Wavenumbers, all: &Communicator, wave: Wave) -> io::Result<Self> {
        let mut common = Common { device: None, ..common.clone() };
        (common.physics.nonlinear, common.physics.flow_shear, common.dissipation.hyperdiffusion) = (false, 0.0, 0.0);
        let (twist, mut resolution) = (common.line.twist().abs(), wave.resolution);
        if common.line.field_periods().is_none() && twist > 0.0 {
            // Weak shear lets a mode reach further.
            resolution.poloidal_turns = 1 + 2 * (2.0 / twist).ceil().min(4.0) as usize;
        }
        let wavenumbers = Wavenumbers::Ballooning { kx: 0.0, ky: wave.ky };
        let mut model = Model::new(&common, wavenumbers, resolution, &Ranks::alone(all));
        model.dissipation_scales = DissipationScale::all(&common, run);
        let (theta, maxwellian) = (model.grid.theta.clone(), model.grid.maxwellian());
        let mut tube = new_tube(&common, model)?;
        // It has both parities, and no net charge.
        tube.fill(&|point: Point| {
            let angle = theta[point.z] + TAU * point.mode as f64;
            Complex::from((1.0 + 0.15 * angle) / (1.0 + 0.25 * angle * angle).powi(2) * maxwellian(point))
        });
        let interval = common.time_unit();
        let count = tube.stable_step().map_or(1.0, |step| (interval / step).ceil()) as u64;
        Ok(Self { wave, tube, interval, count, taken: 0, samples: Vec::new(), broken: false })
    }

    fn is_over(&self) -> bool {
        let grown = || self.samples[self.samples.len() - 1].log_energy - self.samples[0].log_energy;
        self.broken || self.samples.len() >= SAMPLES || self.samples.len() >= 4 && grown() > GROWTH
    }

    /// Goes on for a moment. The steps do not depend on how long that is.
    fn advance(&mut self) {
        let started = Instant::now();
        while !self.is_over() && started.elapsed() < LONGEST_ADVANCE {
            self.tube.step(self.interval / self.count as f64);
            self.taken = (self.taken + 1) % self.count;
            if self.taken == 0 {
                self.sample();
            }
        }
    }

    fn sample(&mut self) {
        let budget = self.tube.budget();
        let (energy, intensity) = (budget.free_energy, mean_square(&*self.tube, |_| 1.0));
        self.broken = !(energy.is_normal() && energy > 0.0 && intensity.is_finite());
        let scaled = |own: &Channels<f64>| own.map(|_, flux| flux / energy);
        self.samples.push(Sample {
            log_energy: self.samples.last().map_or(0.0, |last| last.log_energy) + energy.ln(),
            intensity: intensity / energy,
            fluxes: budget.fluxes.iter().map(|fields| fields.iter().map(scaled).collect()).collect(),
        });
        self.tube.scale(energy.sqrt().recip());
    }

    fn growth(&self) -> Growth {
        let late = &self.samples[self.samples.len() / 2..];
        let intensity: f64 = late.iter().map(|sample| sample.intensity).sum();
        if self.broken || intensity == 0.0 {
            return Growth::default();
        }
        // The slope of a straight line through ln W, which beating modes disturb less than they do its ends.
        let offset = |n: usize| n as f64 - 0.5 * (late.len() - 1) as f64;
        let slope = late.iter().enumerate().map(|(n, sample)| offset(n) * sample.log_energy).sum::<f64>()
            / (0..late.len()).map(|n| offset(n).powi(2)).sum::<f64>();
        let weight = |species: usize, field: usize| {
            late[0].fluxes[species][field].map(|channel, _| {
                late.iter().map(|own| own.fluxes[species][field].value(channel)).sum::<f64>() / intensity
            })
        };
        let weights = late[0]
            .fluxes
            .iter()
            .enumerate()
            .map(|(n, fields)| (0..fields.len()).map(|field| weight(n, field)).collect());
        Growth { rate: 0.5 * slope / self.interval, weights: weights.collect() }
    }
}
