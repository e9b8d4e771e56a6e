//! The state of one rank, and the sweep of all species through one stage.

use super::ions::Ions;
use super::offload::Offload;
use super::stages::{Phase, Stage, Stopwatch};
use crate::collisions::Collisions;
use crate::field::{Solver, Trapped};
use crate::layout::Layout;
use crate::model::{Model, collides};
use numerics::Complex;
use numerics::simd::Real;
use std::io;

pub struct Engine<T> {
    model: Model,
    pub layout: Layout,
    /// The main ion first.
    pub ions: Vec<Ions<T>>,
    pub collisions: Option<Collisions>,
    pub trapped: Option<Trapped>,
    /// Their G when the step began.
    electrons_before: Vec<Complex>,
    pub solver: Solver,
    /// That of all the ions, if there are several.
    charge: Vec<f64>,
    /// Why the run cannot go on.
    pub failure: Option<String>,
    pub stopwatch: Stopwatch,
}

impl<T: Real> Engine<T> {
    pub fn new(model: &Model, layout: &Layout) -> io::Result<Self> {
        let species = model.species();
        if let Some(device) = &layout.device {
            Offload::<T>::check_room(
                device,
                species.len() * layout.moments.len(),
                layout.rings.len() * model.grid.block(),
            )?;
        }
        let ions =
            species.iter().enumerate().map(|(index, own)| Ions::new(index, own, layout)).collect::<io::Result<_>>()?;
        let solver = Solver::new(model, layout)?;
        Ok(Self {
            model: model.clone(),
            layout: layout.clone(),
            ions,
            collisions: collides(&model.plasma).then(|| Collisions::new::<T>(model, layout)).transpose()?,
            trapped: Trapped::new(&solver),
            electrons_before: Vec::new(),
            solver,
            charge: Vec::new(),
            failure: None,
            stopwatch: Stopwatch::new(&layout.all.timeline),
        })
    }

    /// Takes trapped electrons through a stage, in the potential in which the ions take it.
    fn move_electrons(&mut self, stage: Stage, step: f64) {
        let Self { model, trapped: Some(Trapped { electrons, .. }), electrons_before: before, .. } = self else {
            return;
        };
        match stage {
            Stage::Moments => return,
            Stage::Predictor => (*electrons.state()).clone_into(before),
            Stage::Corrector => electrons.state().copy_from_slice(before),
        }
        self.stopwatch.time(Phase::Drifts, || electrons.follow(stage.span(step)));
        let time = stage.span(step);
        let buffer = |radius: f64| time * model.buffer_rate * model.plasma.buffer(model.buffer_width, radius);
        electrons.relax(time * model.heat_source, &buffer, true);
    }

    /// Takes every species through a stage of a step, and finds the field that results.
    pub fn sweep(&mut self, stage: Stage, step: f64) {
        self.move_electrons(stage, step);
        let Self { ions, trapped, solver, charge, failure, stopwatch, .. } = self;
        ions.iter_mut().for_each(|own| own.sweep(solver, stopwatch, stage, step));
        stopwatch.time(Phase::Field, || {
            let mut all = ions[0].sums.charge();
            if ions.len() > 1 {
                all.clone_into(charge);
                for own in &ions[1..] {
                    charge.iter_mut().zip(own.sums.charge()).for_each(|(sum, more)| *sum += more);
                }
                all = charge;
            }
            match trapped {
                Some(trapped) => *failure = failure.take().or(trapped.settle(solver, all, stage.span(step)).err()),
                None => solver.solve(all),
            }
        });
    }

    /// That of [`Ions::balance`], for all species.
    pub fn balance(&mut self, step: Option<f64>) -> [f64; 2] {
        let each = self.ions.iter_mut().map(|own| own.balance(&self.solver, step));
        each.fold([0.0; 2], |sums, own| [sums[0] + own[0], sums[1] + own[1]])
    }

    /// A step of the main ion with no potential and no collisions.
    pub fn advect_without_field(&mut self, step: f64) {
        self.solver.potential.fill(0.0);
        self.ions[0].sweep(&mut self.solver, &mut self.stopwatch, Stage::Corrector, step);
    }
}
