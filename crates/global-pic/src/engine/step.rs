//! One Runge–Kutta step. Each stage pushes and deposits every species, and then solves for the field.

use super::state::{Engine, Phase};
use crate::stage::{Stage, Tally};
use numerics::simd::Real;
use serde::{Deserialize, Serialize};
use std::io;
use std::time::Instant;

/// Sums over all ranks since the start. Energies are per volume, in n_ref T_ref.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Totals {
    /// Done on the field by streaming, by the magnetic drifts and by the sources.
    pub work: [f64; 3],
    /// The steps that ended beyond a wall, and were undone.
    pub crossings: u64,
    /// The Σ w that was taken away to keep the plasma neutral.
    pub removed: f64,
    /// The potentials that were found by iteration, and the iterations.
    #[serde(default)]
    pub solves: [u64; 2],
}

impl<T: Real> Engine<T> {
    /// Pushes the threads' markers. The first species starts the deposit afresh.
    pub fn push(&mut self, species: usize, stage: Stage) -> Vec<Tally> {
        let Self { scheme, tiles, sinks, ranks, .. } = self;
        parallel::map(tiles[species].iter_mut().zip(sinks), |(tile, sinks)| {
            let _span = ranks.all.timeline.phase("tile");
            sinks.iter_mut().filter(|_| species == 0).for_each(|sink| sink.clear(scheme.layout()));
            scheme.push(species, stage, tile, sinks)
        })
    }

    /// Pushes on the threads and on the device at once, and returns the threads' tallies.
    /// The device keeps its own, times `share`.
    fn push_both(&mut self, species: usize, stage: Stage, share: f64) -> Vec<Tally> {
        let (on_cpu, started) = (self.on_cpu(), Instant::now());
        let Some(mut offload) = self.offload.take() else { return self.push(species, stage) };
        let on_device = || {
            offload.accelerator.push(species, stage, share);
            offload.accelerator.device.finish();
            started.elapsed().as_secs_f64()
        };
        let (tallies, host, device) = std::thread::scope(|scope| {
            if !on_cpu {
                return (Vec::new(), 0.0, on_device());
            }
            let (device, tallies) = (scope.spawn(on_device), self.push(species, stage));
            let host = started.elapsed().as_secs_f64();
            (tallies, host, device.join().unwrap_or_else(|fault| std::panic::resume_unwind(fault)))
        });
        offload.times.host += host;
        offload.times.device += device;
        self.offload = Some(offload);
        tallies
    }

    /// Adds a step's work and crossings on all ranks to the totals.
    ///
    /// The kernels undo a step that does not end between the walls, so a marker whose step gives NaN leaves no trace in
    /// the field. Its rates do spoil the work, which is how it is found.
    pub fn book(&mut self, Tally { power: [streaming, drifts], crossings }: Tally, totals: &mut Totals) {
        let mut sums = [streaming, drifts, crossings as f64];
        self.ranks.all.sum(&mut sums);
        let [streaming, drifts, crossings] = sums;
        if !(streaming + drifts).is_finite() && self.solution.field.energy.is_finite() {
            let cause = "a marker's orbit became non-finite. The likely cause is too long a step: lower `time.step`";
            self.failure = Some(cause.into());
        }
        totals.work[0] += streaming;
        totals.work[1] += drifts;
        totals.crossings += crossings as u64;
    }

    pub fn step(&mut self, step: f64, totals: &mut Totals) -> io::Result<()> {
        let (mut sums, magnetic_energy, started) = (Tally::default(), self.solution.magnetic_energy, Instant::now());
        let (stages, coupling) = (self.model.integrator.stages(), self.electrons().map(|own| own.coupling()));
        for (index, stage) in Stage::all(self.model.integrator, step).enumerate() {
            for species in self.model.species() {
                let each = stage.times[1] * self.model.charge_of_marker(species);
                for tally in self.timed(Phase::Push, |own| own.push_both(species, stage, each)) {
                    sums.add(tally, each);
                }
                if self.ranks.ring.ranks() > 1 {
                    let shifted = self.timed(Phase::Shift, |own| own.migrate(species, stage.width()));
                    self.timed(Phase::Communication, |own| own.agree(shifted))?;
                }
            }
            let advanced = self.timed(Phase::Poisson, |own| own.scheme.advance(stage));
            self.failure = self.failure.take().or(advanced.err());
            if self.trapped.is_some() {
                self.timed(Phase::Push, |own| own.electrons().map(|own| own.stage(step, stages, index)));
            }
            self.collect_charge();
            self.find_field(stage.times[0]);
            if let Some(iterations) = self.solution.iterations {
                let [solves, all_iterations] = totals.solves;
                totals.solves = [solves + 1, all_iterations + iterations as u64];
            }
            if !self.solution.field.energy.is_finite() {
                break;
            }
        }
        if let Some(offload) = &mut self.offload {
            sums.add(offload.accelerator.take_tally(), 1.0);
            offload.record(started.elapsed().as_secs_f64());
        }
        self.book(sums, totals);
        totals.work[1] += self.electrons().zip(coupling).map_or(0.0, |(own, before)| own.work_since(&before));
        // By Ampère's law, the inductive part of E∥ takes from the markers just what A∥ gains.
        totals.work[0] += self.solution.magnetic_energy - magnetic_energy;
        Ok(())
    }
}
