//! Electrons in a uniform field, with no space charge. They fly exactly from one trial collision to the next, so there
//! is no time step.

mod estimate;

pub use estimate::Estimate;

use crate::diagnostics::census::{self, ENERGY_BINS, energy_bin};
use crate::diagnostics::{add, ratio};
use crate::model::stream;
use crate::summary::{DISTRIBUTIONS, Distribution, SWARM, swarm_units};
use fastrand::Rng;
use gas::constants::{CHARGE, ELECTRON_MASS};
use gas::directions::{from_wall, thermal};
use gas::{Chemistry, ELECTRON, square};
use indexmap::IndexMap;
use numerics::statistics::average;
use parallel::{Communicator, share};
use rayon::prelude::*;
use run::checkpoint::{Array, Checkpoint, Snapshot};
use run::records::Records;
use run::summary::{Mean, Performance, Summary};
use run::{Failure, Note, Outcome, Progress, Simulation};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::Arc;

const BLOCK: usize = 64;
/// A round is this many collisions, which is long enough for a velocity to forget its direction.
const ROUND: f64 = 200.0;
const FEWEST_ROUNDS: f64 = 48.0;
const MOST_ROUNDS: usize = 20_000;
/// A swarm has settled once its energy has been replaced this often.
const RELAXATIONS: f64 = 20.0;
/// Diffusion is by far the noisiest result, and may have this many times the tolerance.
const DIFFUSION_SLACK: f64 = 2.5;
/// The most electrons that one block may make in a round, and the most flights that it may take.
const MOST_BORN: f64 = 1e7;
const MOST_FLIGHTS: f64 = 2e9;

#[derive(Clone)]
pub struct Model {
    pub chemistry: Chemistry,
    /// Its size. Electrons are driven towards +x.
    pub field: f64,
    /// The gap and the energy of emission, if avalanches cross one.
    pub gap: Option<[f64; 2]>,
    pub particles: usize,
    pub tolerance: f64,
    /// If it is to take exactly this many.
    pub rounds: Option<u64>,
    pub seed: u64,
    pub estimate: Estimate,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, Deserialize, Serialize)]
#[repr(C)]
struct Electron {
    /// Across the field, it is measured from where the electron was at the start of the round before.
    position: [f64; 3],
    velocity: [f64; 3],
    /// That position at the start of this round.
    start: [f64; 2],
}

/// Integrals over the flights of all electrons.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable, Deserialize, Serialize)]
#[repr(C)]
struct Tally {
    time: f64,
    /// Of v², v_x and (y v_y + z v_z)/2.
    square: f64,
    drift: f64,
    spread: f64,
    flights: f64,
    collisions: f64,
    ionisations: f64,
    attachments: f64,
}

#[derive(Clone, Default, Deserialize, Serialize)]
struct State {
    /// A checkpoint holds them as an array. Earlier ones list them here.
    #[serde(default, skip_serializing)]
    electrons: Vec<Electron>,
    /// The next round's.
    duration: f64,
    rounds: Vec<Tally>,
    /// Counts by energy since the last round whose number is a power of two, and in the rounds from half of that.
    spectra: [Vec<f64>; 2],
    fastest: f64,
}

pub struct Swarm {
    model: Arc<Model>,
    all: Communicator,
    state: State,
    warnings: Vec<String>,
    done: bool,
}

impl Model {
    /// Whether the drift is taken from the balance of momentum. Collisions erase h = v_x/ν_m at the rate ν_m h = v_x, so in
    /// a steady state the drift is the rate at which flights raise h:
    ///
    /// ```text
    /// W = Σ [h(end of flight) − h(start)] / Σ (time of flight)
    /// ```
    ///
    /// Each term is of the order of the drift, whereas the distance flown is nearly all random in a weak field. The
    /// balance errs by the molecules' recoil and the electrons' turnover, so both must be within the tolerance.
    fn weak(&self) -> bool {
        let Estimate { rates, drift, .. } = self.estimate;
        self.gap.is_none()
            && drift.is_finite()
            && self.estimate.thermal_ratio() > 1e3
            && rates.recoil + rates.turnover < self.tolerance * rates.collisions
    }

    /// The likely number of rounds, and of flights in each. A mean over the time T of P electrons has the variance
    /// 2 σ² τ/(P T), where τ is the time in which one forgets its value, and a third of the run is not counted.
    pub fn likely_work(&self) -> [f64; 2] {
        let (estimate, particles) = (&self.estimate, self.particles as f64);
        let duration = (ROUND / estimate.rates.collisions).min(1.0 / estimate.rates.turnover);
        let rounds =
            |variance: f64, memory: f64| 3.0 * variance * memory / (particles * duration * self.tolerance.powi(2));
        let needs = [
            RELAXATIONS * estimate.relaxation_time() / duration,
            rounds(2.0 / 3.0, estimate.relaxation_time()),
            if self.weak() { 0.0 } else { rounds(estimate.thermal_ratio(), 1.0 / estimate.rates.collisions) },
            rounds(1.5 / DIFFUSION_SLACK.powi(2), duration),
        ];
        let rounds = needs.into_iter().fold(FEWEST_ROUNDS, f64::max).min(MOST_ROUNDS as f64);
        // With no collisions the swarm soon runs away.
        let flights = Some(duration * estimate.trials).filter(|flights| flights.is_finite()).unwrap_or(ROUND);
        [self.rounds.map_or(rounds, |rounds| rounds as f64), particles * flights]
    }

    /// Follows electrons and all their offspring for a time, or until they leave the gap. Returns those that are left,
    /// and the highest v².
    fn follow(&self, first: &[Electron], duration: f64, random: &mut Rng) -> (Tally, Vec<Electron>, f64) {
        let (collider, acceleration) = (&self.chemistry.colliders[ELECTRON], CHARGE * self.field / ELECTRON_MASS);
        let (mut tally, mut survivors, mut fastest) = (Tally::default(), Vec::new(), 0.0_f64);
        let mut waiting: Vec<(Electron, f64)> = first.iter().map(|&electron| (electron, duration)).collect();
        let (weak, memory) = (self.weak(), |along: f64, square: f64| ratio(along, collider.momentum_transfer(square)));
        while let Some((mut electron, mut left)) = waiting.pop() {
            while tally.ionisations < MOST_BORN && tally.flights < MOST_FLIGHTS {
                // The trials' frequency holds until the speed may have grown by a tenth.
                let ([x, y, z], [vx, vy, vz], speed) =
                    (electron.position, electron.velocity, square(electron.velocity).sqrt());
                let gain = 0.1 * speed + 1e4;
                let frequency = collider.ceiling((speed + gain).powi(2));
                let (free, horizon) = (-(1.0 - random.f64()).ln() / frequency, left.min(gain / acceleration));
                let time = free.min(horizon);
                let (kick, along) = (acceleration * time, time * (vx + 0.5 * acceleration * time));
                let lowest = if vx < 0.0 && vx + kick > 0.0 { x - 0.5 * vx * vx / acceleration } else { x + along };
                if self.gap.is_some_and(|[gap, _]| lowest < 0.0 || x + along > gap) {
                    break;
                }
                tally.flights += 1.0;
                tally.time += time;
                tally.square += time * (speed * speed + kick * (vx + kick / 3.0));
                tally.drift += if weak {
                    memory(vx + kick, speed * speed + kick * (2.0 * vx + kick)) - memory(vx, speed * speed)
                } else {
                    along
                };
                tally.spread += 0.5 * time * (y * vy + z * vz + 0.5 * time * (vy * vy + vz * vz));
                (electron.position, electron.velocity[0]) = ([x + along, y + time * vy, z + time * vz], vx + kick);
                (left, fastest) = (left - time, fastest.max(speed * speed));
                if left <= 0.0 || fastest > 2e5 * CHARGE / ELECTRON_MASS {
                    survivors.push(electron);
                    break;
                }
                let trial =
                    (free < horizon).then(|| collider.attempt(electron.velocity, frequency * random.f64(), random));
                let Some(collision) = trial.flatten() else { continue };
                tally.collisions += 1.0;
                if let Some((_, velocity)) = collision.born[0] {
                    tally.ionisations += 1.0;
                    waiting.push((Electron { velocity, ..electron }, left));
                }
                let Some(velocity) = collision.velocity else {
                    tally.attachments += 1.0;
                    break;
                };
                electron.velocity = velocity;
            }
        }
        (tally, survivors, fastest)
    }
}

impl Swarm {
    pub fn new(model: Arc<Model>, all: Communicator, warnings: Vec<String>) -> Self {
        // Starting cold, the swarm has settled once the field has given it many times its energy.
        let (spread, mut random) = ((0.03 * CHARGE / ELECTRON_MASS).sqrt(), stream(model.seed, 0, [1, 0]));
        let cold = |_| Electron { position: [0.0; 3], velocity: thermal(spread, &mut random), start: [0.0; 2] };
        let duration = (10.0 * spread * ELECTRON_MASS / (CHARGE * model.field))
            .min(ROUND / model.chemistry.colliders[ELECTRON].ceiling(100.0 * spread * spread));
        let spectra = [(); 2].map(|()| vec![0.0; ENERGY_BINS]);
        let state =
            State { electrons: (0..model.particles).map(cold).collect(), duration, spectra, ..State::default() };
        Self { model, all, state, warnings, done: false }
    }

    /// In a boundless swarm the first third of the rounds is left out.
    fn counted(&self) -> &[Tally] {
        &self.state.rounds[if self.model.gap.is_some() { 0 } else { self.state.rounds.len() / 3 }..]
    }

    fn results(&self) -> IndexMap<String, Mean> {
        let mean = |value: &dyn Fn(&Tally) -> f64| {
            let average = average(&self.counted().iter().map(value).collect::<Vec<_>>());
            Mean { mean: average.mean, error: average.error }
        };
        let (density, rate) = (self.model.chemistry.gas_density, |total: fn(&Tally) -> f64, scale: f64| {
            mean(&|round| scale * ratio(total(round), round.time))
        });
        let results = if self.model.gap.is_some() {
            let ions = mean(&|round| round.ionisations / self.model.particles as f64);
            let needed = Mean { mean: 1.0 / ions.mean, error: ions.error / (ions.mean * ions.mean) };
            [("ions_per_emitted_electron", ions), ("breakdown_secondary_emission", needed)]
                [..1 + usize::from(ions.mean > 0.0)]
                .to_vec()
        } else {
            vec![
                ("mean_energy_ev", rate(|round| round.square, 0.5 * ELECTRON_MASS / CHARGE)),
                ("drift_velocity", rate(|round| round.drift, 1.0)),
                ("transverse_diffusion_times_density", rate(|round| round.spread, density)),
                ("ionisation_rate_coefficient", rate(|round| round.ionisations, 1.0 / density)),
                ("attachment_rate_coefficient", rate(|round| round.attachments, 1.0 / density)),
            ]
        };
        results.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }

    /// How much of the work is done, by the error bars of the leading results and by the energy taken from the field and the gas.
    fn fraction(&self) -> f64 {
        let (results, rounds) = (self.results(), &self.state.rounds);
        let leading =
            results.values().zip([1.0, 1.0, DIFFUSION_SLACK]).take(if self.model.gap.is_some() { 1 } else { 3 });
        let precisions = leading.map(|(own, slack)| (slack * self.model.tolerance * own.mean / own.error).powi(2));
        let precision = precisions.fold(rounds.len() as f64 / FEWEST_ROUNDS, f64::min);
        let gained =
            |round: &Tally| round.drift * CHARGE * self.model.field + round.time * self.model.estimate.rates.warming;
        let heating = rounds.iter().map(|round| ratio(gained(round), 0.5 * ELECTRON_MASS * round.square));
        let heating: f64 =
            heating.zip(rounds).map(|(rate, round)| rate * round.time / self.model.particles as f64).sum();
        if self.model.gap.is_some() { precision } else { precision.min(heating / RELAXATIONS).max(0.0) }
    }

    fn arrays(&mut self) -> Vec<Array<'_>> {
        let (count, width) = (self.state.electrons.len(), size_of::<Electron>() / size_of::<f64>());
        let axes = [("electron", count, 0..count), ("coordinate", width, 0..width)];
        let values: &mut [f64] = bytemuck::cast_slice_mut(&mut self.state.electrons);
        vec![Array::new("electrons".into(), &axes, vec![values], width).shared_by(&self.all)]
    }

    fn judge(&mut self) {
        let rounds = self.state.rounds.len();
        let settled = || rounds >= MOST_ROUNDS || rounds.is_multiple_of(16) && self.fraction() >= 1.0;
        self.done = self.model.rounds.map_or_else(settled, |wanted| rounds as u64 >= wanted);
    }
}

impl Simulation for Swarm {
    fn advance(&mut self, _: &mut Vec<Note>) -> Result<(), Failure> {
        let (model, round, state) = (&*self.model, self.state.rounds.len() as u64 + 1, &mut self.state);
        let own = share(state.electrons.len().div_ceil(BLOCK), self.all.ranks(), self.all.rank());
        let blocks = state.electrons.par_chunks_mut(BLOCK).enumerate().filter(|(block, _)| own.contains(block));
        let span = self.all.timeline.phase("flights");
        let flown = blocks.map(|(block, electrons)| {
            let random = &mut stream(model.seed, round, [0, block]);
            let Some([_, energy]) = model.gap else { return model.follow(electrons, state.duration, random) };
            for electron in &mut *electrons {
                (electron.position, electron.velocity) =
                    ([0.0; 3], from_wall(random).map(|part| part * (2.0 * energy / ELECTRON_MASS).sqrt()));
            }
            model.follow(electrons, f64::INFINITY, random)
        });
        let (flown, mut tally, mut survivors) = (flown.collect::<Vec<_>>(), [Tally::default()], Vec::new());
        drop(span);
        for (own, left, fastest) in self.all.all_gather(flown).into_iter().flatten() {
            if own.ionisations >= MOST_BORN || own.flights >= MOST_FLIGHTS || fastest > 2e5 * CHARGE / ELECTRON_MASS {
                let sign = "electrons passed 100 keV, or an avalanche is too large to follow";
                return Err(Failure(format!("the swarm ran away: {sign}. Lower the field, or narrow the gap")));
            }
            add(bytemuck::cast_slice_mut(&mut tally), bytemuck::cast_slice(&[own]), 1.0);
            survivors.extend(left);
            state.fastest = state.fastest.max(fastest);
        }
        let [tally] = tally;
        state.rounds.push(tally);
        if model.gap.is_none() {
            if survivors.is_empty() {
                return Err(Failure("the swarm died out: every electron attached. Raise the field".into()));
            }
            if round.is_power_of_two() {
                state.spectra = [vec![0.0; ENERGY_BINS], std::mem::take(&mut state.spectra[0])];
            }
            let energies = survivors.iter().map(|electron| 0.5 * ELECTRON_MASS * square(electron.velocity) / CHARGE);
            energies.filter_map(energy_bin).for_each(|bin| state.spectra[0][bin] += 1.0);
            // A comb keeps the number of electrons.
            let (offset, stride) =
                (stream(model.seed, round, [1, 0]).f64(), survivors.len() as f64 / model.particles as f64);
            for (index, electron) in state.electrons.iter_mut().enumerate() {
                let Electron { position: [_, y, z], velocity, start } =
                    survivors[(((index as f64 + offset) * stride) as usize).min(survivors.len() - 1)];
                let start = [y - start[0], z - start[1]];
                *electron = Electron { position: [0.0, start[0], start[1]], velocity, start };
            }
            let (collisions, growth) =
                (tally.collisions / tally.time, (tally.ionisations + tally.attachments) / tally.time);
            state.duration = (ROUND / collisions).min(1.0 / growth).min(2.0 * state.duration);
        }
        self.judge();
        Ok(())
    }

    fn finished(&self) -> bool {
        self.done
    }

    fn progress(&self) -> Progress {
        Progress { fraction: self.fraction().min(1.0), label: format!("round {}", self.state.rounds.len()) }
    }

    fn outcome(&self) -> Outcome {
        let (state, mut records) = (&self.state, Records::default());
        let mut summary = Summary {
            solver: crate::NAME.into(),
            warnings: [self.warnings.clone(), self.model.chemistry.beyond_tables(&[state.fastest])].concat(),
            performance: Performance::of_ranks(state.rounds.len() as u64, self.model.particles as u64, &[], &self.all),
            ..Summary::default()
        };
        if self.fraction() < 1.0 {
            summary.warnings.push(
                "the swarm has not settled to its tolerance; run it for longer, or raise `swarm.particles`".into(),
            );
        }
        let results = self.results();
        summary.sections.set(SWARM, &results);
        for (name, value) in &results {
            records.add(name, &[], swarm_units(name), &name.replace('_', " "), [value.mean]);
        }
        if self.model.gap.is_none() {
            let mut counts = state.spectra[0].clone();
            add(&mut counts, &state.spectra[1], 1.0);
            let (value, axis) = (
                census::probability_function(&counts),
                records.coordinate("electron_energy", "eV", "electron energy", census::energies()),
            );
            records.add("electron_energy_function", &[axis], "eV^-1.5", "energy probability function", value.clone());
            let electrons = Distribution { energy_ev: census::energies(), value };
            summary.sections.set(DISTRIBUTIONS, &[("electron".into(), electrons)].into());
        }
        Outcome { summary, records }
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        Snapshot { state: json!(self.state), arrays: self.arrays() }
    }

    fn restore(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> std::io::Result<()> {
        let first = std::mem::replace(&mut self.state, State::deserialize(state)?);
        if self.state.electrons.is_empty() {
            self.state.electrons = first.electrons;
            self.all.clone().agree(checkpoint.read(self.arrays()), std::io::Error::other)?;
        }
        self.judge();
        Ok(())
    }
}
