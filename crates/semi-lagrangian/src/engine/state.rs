//! The state of one rank, and a sweep of all its μ through one stage.

use super::host::Host;
use super::offload::Offload;
use super::operators::Operators;
use super::pass::Pass;
use super::stages::{Phase, Stage, Stopwatch};
use super::sums::Sums;
use crate::collisions::Collisions;
use crate::field::Solver;
use crate::layout::Layout;
use crate::model::Model;
use numerics::buffer::Buffer;
use numerics::simd::Real;
use std::io;

pub struct Engine<T> {
    pub operators: Operators<T>,
    /// f − f_eq. With a device, it is up to date only for a checkpoint.
    pub state: Buffer<T>,
    host: Host<T>,
    pub offload: Option<Offload<T>>,
    pub collisions: Option<Collisions>,
    pub solver: Solver,
    /// The sums of the last sweep.
    pub sums: Sums,
    pub stopwatch: Stopwatch,
}

impl<T: Real> Engine<T> {
    pub fn new(model: &Model, layout: &Layout) -> io::Result<Self> {
        let (each, device) = (layout.rings.len() * model.grid.block(), layout.device.as_ref());
        if let Some(device) = device {
            Offload::<T>::check_room(device, layout.moments.len(), each)?;
        }
        let (state, solver) =
            (Buffer::zeroed(layout.moments.len() * each)?, Solver::new(model, layout.moments.clone())?);
        let operators = Operators::new(model, layout)?;
        let collisions = (model.plasma.ion.collision_frequency > 0.0).then(|| Collisions::new(model, layout));
        Ok(Self {
            offload: device.map(|device| Offload::new(device, &operators, collisions.as_ref())).transpose()?,
            host: Host::new(model, layout)?,
            sums: Sums::new(model),
            stopwatch: Stopwatch::new(&layout.all.timeline),
            operators,
            state,
            collisions,
            solver,
        })
    }

    /// Gives the motion the present potential's forces on one of this rank's μ.
    pub fn set_forces(&mut self, moment: usize) {
        let Operators { model, layout, motion, .. } = &mut self.operators;
        self.stopwatch.time(Phase::Field, || {
            motion.set_moment(model.grid.moments[layout.moments.start + moment].0);
            self.solver.forces(moment, motion);
            self.offload.iter_mut().for_each(|own| own.advections.set_forces(motion));
        });
    }

    /// Takes every μ through a stage of a step, and finds the field that results.
    pub fn sweep(&mut self, stage: Stage, step: f64) {
        self.sums.all.fill(0.0);
        for moment in 0..self.operators.layout.moments.len() {
            if stage != Stage::Moments {
                self.set_forces(moment);
            }
            let Self { operators, state, host, offload, solver, sums, stopwatch, .. } = self;
            let each = state.len() / operators.layout.moments.len();
            let pass = Pass { operators, measure: &solver.measure, sums, stopwatch, moment, stage, step };
            match offload {
                Some(offload) => offload.advance(pass),
                None => host.advance(pass, &mut state[moment * each..][..each]),
            }
            stopwatch.time(Phase::Field, || sums.add_moments(operators, solver, moment, stage));
        }
        let Self { operators, solver, sums, stopwatch, .. } = self;
        stopwatch.time(Phase::Communication, || operators.layout.all.sum(&mut sums.all));
        stopwatch.time(Phase::Field, || solver.solve(sums.charge()));
    }

    /// Books the `step` that the last sweep ended, if any, and starts the next from there. Returns the energy per volume
    /// that the sources gave, and that the buffers took.
    pub fn balance(&mut self, step: Option<f64>) -> [f64; 2] {
        let Self { operators: Operators { model, balance: Some(balance), .. }, solver, sums, .. } = self else {
            return [0.0; 2];
        };
        let energies = step.map(|step| balance.settle(model, solver, sums.charge(), sums.measured(), step));
        balance.open(sums.measured()[1], solver, sums.charge());
        energies.unwrap_or_default()
    }

    /// A step with no potential and no collisions.
    pub fn advect_without_field(&mut self, step: f64) {
        self.solver.potential.fill(0.0);
        self.sweep(Stage::Corrector, step);
    }
}
