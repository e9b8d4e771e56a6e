//! One species on one rank, and a sweep of all its μ through one stage.

use super::host::Host;
use super::offload::Offload;
use super::operators::Operators;
use super::pass::Pass;
use super::stages::{Phase, Stage, Stopwatch};
use super::sums::Sums;
use crate::field::Solver;
use crate::layout::Layout;
use crate::means::{Means, sum_planes};
use crate::model::Model;
use numerics::buffer::Buffer;
use numerics::simd::Real;
use run::checkpoint::Array;
use std::io;

pub struct Ions<T> {
    pub operators: Operators<T>,
    /// f − f_eq. With a device, it is up to date only for a checkpoint.
    pub state: Buffer<T>,
    host: Host<T>,
    pub offload: Option<Offload<T>>,
    /// The sums of the last sweep.
    pub sums: Sums,
}

impl<T: Real> Ions<T> {
    pub fn new(species: usize, model: &Model, layout: &Layout) -> io::Result<Self> {
        let state = Buffer::zeroed(layout.moments.len() * layout.rings.len() * model.grid.block())?;
        let operators = Operators::new(species, model, layout)?;
        Ok(Self {
            offload: layout.device.as_ref().map(|device| Offload::new(device, &operators)).transpose()?,
            host: Host::new(model, layout)?,
            sums: Sums::new(model, layout),
            operators,
            state,
        })
    }

    fn set_forces(&mut self, solver: &mut Solver, moment: usize) {
        self.operators.set_forces(solver, moment);
        self.offload.iter_mut().for_each(|own| own.advections.set_forces(&self.operators.motion));
    }

    /// Takes every μ through a stage of a step, and sums its charge over the ranks.
    pub fn sweep(&mut self, solver: &mut Solver, stopwatch: &mut Stopwatch, stage: Stage, step: f64) {
        self.sums.clear();
        for moment in 0..self.operators.layout.moments.len() {
            if stage != Stage::Moments {
                stopwatch.time(Phase::Field, || self.set_forces(solver, moment));
            }
            let Self { operators, state, host, offload, sums } = self;
            let each = state.len() / operators.layout.moments.len();
            let pass = Pass { operators, measure: &solver.measure, sums, stopwatch, moment, stage, step };
            match offload {
                Some(offload) => offload.advance(pass),
                None => host.advance(pass, &mut state[moment * each..][..each]),
            }
            stopwatch.time(Phase::Field, || sums.add_moments(operators, solver, moment, stage));
        }
        stopwatch.time(Phase::Communication, || self.sums.over_ranks(&self.operators.layout));
    }

    /// Books the `step` that the last sweep ended, if any, and starts the next from there. Returns the energy per volume
    /// that the sources gave, and that the buffers took.
    pub fn balance(&mut self, solver: &Solver, step: Option<f64>) -> [f64; 2] {
        let Self { operators: Operators { model, balance: Some(balance), .. }, sums, .. } = self else {
            return [0.0; 2];
        };
        let energies = step.map(|step| balance.settle(model, solver, sums.charge(), sums.measured(), step));
        balance.open(sums.measured()[1], solver, sums.charge());
        energies.unwrap_or_default()
    }

    pub fn rescale(&mut self, factor: f64) {
        match &mut self.offload {
            Some(Offload { advections }) => (0..advections.state.len()).for_each(|moment| {
                advections.copy(moment, factor);
                advections.keep(moment);
            }),
            None => parallel::for_each(self.state.chunks_mut(self.operators.model.grid.block()), |block| {
                block.iter_mut().for_each(|value| *value *= T::from_f64(factor));
            }),
        }
    }

    /// By ring.
    pub fn means(&mut self, solver: &mut Solver) -> Vec<Means> {
        let mut means = vec![Means::default(); self.operators.model.grid.rings];
        for moment in 0..self.operators.layout.moments.len() {
            self.set_forces(solver, moment);
            let Operators { model, layout, motion, tables, .. } = &self.operators;
            let offloaded = self.offload.as_ref().map(|own| own.advections.sum_planes(moment));
            let blocks = self.state.chunks(model.grid.block()).skip(moment * layout.rings.len());
            parallel::for_each(
                means[layout.rings.clone()].iter_mut().zip(blocks).enumerate(),
                |(ring, (means, block))| {
                    let place = [layout.moments.start + moment, layout.rings.start + ring];
                    let (grid, tables) = (&model.grid, tables.of(moment, ring));
                    let sums = match &offloaded {
                        Some(all) => &all[ring * all.len() / grid.rings..],
                        None => &sum_planes(grid, motion, place[1], block, tables),
                    };
                    means.add(model, &solver.measure, motion, place, sums, tables);
                },
            );
        }
        self.operators.layout.all.sum(bytemuck::cast_slice_mut(&mut means));
        means
    }

    pub fn array(&mut self) -> Array<'_> {
        self.offload.iter().for_each(|own| own.transfer(&mut self.state, true));
        let Operators { species, model: Model { grid, .. }, layout, .. } = &self.operators;
        let whole = |name, count: usize| (name, count, 0..count);
        let axes = [
            ("magnetic_moment", grid.moments.len(), layout.moments.clone()),
            ("radius", grid.rings, layout.rings.clone()),
            whole("velocity", grid.velocities),
            whole("toroidal", grid.planes),
            whole("poloidal", grid.angles),
        ];
        let blocks = self.state.chunks_mut(grid.block()).map(|block| &mut block[..grid.velocities * grid.sheet()]);
        let name = if *species == 0 { "distribution".into() } else { format!("distribution-{species}") };
        Array::new(name, &axes, blocks.collect(), grid.pitch())
    }
}
