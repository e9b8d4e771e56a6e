//! From the markers to their field: the deposit, the sum over ranks, the solve, and the way back to the mesh.

use super::state::{Engine, PHASES, Phase};
use super::trapped::Trapped;
use crate::accelerator::Accelerator;
use crate::charge::{Charge, Layout, Sink};
use crate::scheme::Solution;
use bytemuck::cast_slice_mut;
use global::trapped::Electrons;
use numerics::Complex;
use numerics::simd::Real;
use std::time::Instant;

/// Each moment of the markers, from the sinks of every tile.
fn charges<'a, T>(layout: &'a Layout, sinks: &'a [Vec<Sink<T>>]) -> Vec<Charge<'a, T>> {
    (0..sinks[0].len()).map(|moment| Charge { layout, sinks: sinks.iter().map(|own| &own[moment]).collect() }).collect()
}

impl<T: Real> Engine<T> {
    /// Deposits the threads' markers afresh. If `scrambled`, their weights have random signs.
    pub fn deposit_tiles(&mut self, scrambled: bool) -> Vec<Charge<'_, T>> {
        let Self { scheme, tiles, sinks, .. } = self;
        parallel::for_each(sinks.iter_mut().enumerate(), |(index, sinks)| {
            sinks.iter_mut().for_each(|sink| sink.clear(scheme.layout()));
            for (species, tiles) in tiles.iter().enumerate() {
                scheme.deposit(species, &mut tiles[index].copies(scrambled), sinks);
            }
            sinks.iter_mut().for_each(Sink::close);
        });
        charges(scheme.layout(), sinks)
    }

    /// The same for all markers, as far as the modes.
    pub fn deposit(&mut self, scrambled: bool) {
        self.accelerator().inspect(|own| own.deposit(scrambled));
        if self.on_cpu() {
            self.deposit_tiles(scrambled);
        }
        self.collect_charge();
    }

    /// Turns the deposits into modes, and sums those over the ranks.
    pub fn collect_charge(&mut self) {
        let on_cpu = self.on_cpu();
        let waited = self.timed(Phase::Charge, |Self { scheme, sinks, ranks, offload, .. }| {
            let accelerator = offload.as_ref().map(|offload| &offload.accelerator).inspect(|own| own.analyse());
            sinks.iter_mut().flatten().for_each(Sink::close);
            let layout = scheme.layout().clone();
            let moments = if on_cpu { charges(&layout, sinks) } else { Vec::new() };
            let modes = scheme.analyse(&moments, accelerator.map(Accelerator::modes));
            let (_span, started) = (ranks.all.timeline.phase(PHASES[Phase::Communication as usize]), Instant::now());
            ranks.all.sum(cast_slice_mut(modes));
            started.elapsed().as_secs_f64()
        });
        self.waited(Phase::Charge, waited);
    }

    /// A failure leaves the field energy NaN.
    pub(super) fn solve(&mut self) {
        match self.timed(Phase::Poisson, |own| own.scheme.solve()) {
            Ok(solution) => {
                self.waited(Phase::Poisson, solution.waited);
                self.solution = solution;
            }
            Err(cause) => self.failure = Some(cause),
        }
        if self.failure.is_some() {
            self.solution.field.energy = f64::NAN;
            self.solution.field.zonal.resize(self.model.radial_cells + 1, f64::NAN);
        }
    }

    /// Puts the potential on the meshes that markers read.
    pub fn synthesise(&mut self) {
        let on_cpu = self.on_cpu();
        self.timed(Phase::Field, |Self { scheme, offload, .. }| {
            let accelerator = offload.as_ref().map(|offload| &offload.accelerator);
            scheme.synthesise(on_cpu, accelerator.map(Accelerator::modes));
            accelerator.inspect(|own| own.synthesise());
        });
    }

    pub fn update_field(&mut self) {
        self.solve();
        self.synthesise();
    }

    pub fn noise(&mut self) -> f64 {
        let kept: Vec<_> = self.scheme.stored().into_iter().map(|stored| stored.1.to_vec()).collect();
        self.deposit(true);
        let noise = self.scheme.solve().map_or(f64::NAN, |Solution { field, magnetic_energy, .. }| {
            field.energy - field.zonal_energy - magnetic_energy
        });
        self.scheme.stored().into_iter().zip(kept).for_each(|(stored, kept)| stored.1.copy_from_slice(&kept));
        self.solve();
        noise
    }

    /// Finds the field of the markers' charge that has just been collected, and of any trapped electrons, which collide in it
    /// for this time. Their charge then stays with the markers'.
    pub fn find_field(&mut self, time: f64) {
        let Some(Trapped { mut electrons, links }) = self.trapped.take() else { return self.update_field() };
        let ions = self.scheme.stored()[0].1.to_vec();
        let settled = electrons.settle(time, &mut |charge, potential| {
            let modes = self.scheme.stored().swap_remove(0).1;
            modes.copy_from_slice(&ions);
            links.iter().for_each(|&([wave, mode], [_, part])| modes[mode] += charge[wave] * part);
            self.solve();
            let modes = self.scheme.potential();
            potential.fill(Complex::ZERO);
            links.iter().for_each(|&([wave, mode], [part, _])| potential[wave] += modes[mode] * part);
        });
        self.failure = self.failure.take().or(settled.err());
        self.trapped = Some(Trapped { electrons, links });
        self.synthesise();
    }

    pub fn electrons(&mut self) -> Option<&mut Electrons> {
        self.trapped.as_mut().map(|own| &mut own.electrons)
    }
}
