//! A run, which takes one solution in each step. Its checkpoint is the list of those solutions' moments.

use crate::monoenergetic::Monoenergetic;
use crate::outcome;
use crate::ripple::effective_ripple;
use crate::sample::{Request, Sample, Sampler};
use crate::setup::Setup;
use crate::transport::{Search, Transport, singular};
use run::checkpoint::{Checkpoint, Snapshot};
use run::summary::{Mean, ModeStatus, Performance, Summary};
use run::{Failure, Note, Outcome, Progress, Simulation};
use serde::{Deserialize, Serialize};
use std::io;

#[derive(Default, Deserialize, Serialize)]
struct Done {
    samples: Vec<(Request, Sample)>,
    points: Vec<Monoenergetic>,
    ripple: Option<Mean>,
}

pub struct Neoclassical {
    setup: Setup,
    sampler: Option<Sampler>,
    done: Done,
    /// What the samples give, or the next that is needed. Absent without species.
    transport: Option<Result<Transport, Request>>,
}

impl Neoclassical {
    pub fn new(setup: Setup) -> Self {
        let mut run =
            Self { sampler: setup.model.clone().map(Sampler::new), setup, done: Done::default(), transport: None };
        run.search();
        run
    }

    fn search(&mut self) {
        let known =
            |request| self.done.samples.iter().find(|own| own.0 == request).map(|own| own.1.clone()).ok_or(request);
        let search = |model| Search { model, settings: &self.setup.settings }.run(&mut |request| known(request));
        self.transport = self.setup.model.as_ref().map(search);
    }

    fn needs_ripple(&self) -> bool {
        self.setup.ripple && self.done.ripple.is_none()
    }
}

impl Simulation for Neoclassical {
    fn advance(&mut self, _: &mut Vec<Note>) -> Result<(), Failure> {
        if let (Some(Err(request)), Some(sampler)) = (&self.transport, &mut self.sampler) {
            self.done.samples.push((*request, sampler.solve(*request).ok_or_else(|| singular(*request))?));
            self.search();
            return Ok(());
        }
        self.sampler = None;
        if let Some(&point) = self.setup.points.get(self.done.points.len()) {
            let failure = || Failure(format!("the monoenergetic equation is singular at ν/v = {:.2e}", point[0]));
            self.done.points.push(
                Monoenergetic::solve(&self.setup.surface, point, &self.setup.settings.accuracy).ok_or_else(failure)?,
            );
        } else if self.needs_ripple() {
            self.done.ripple = Some(effective_ripple(&self.setup.surface));
        }
        Ok(())
    }

    fn finished(&self) -> bool {
        !matches!(self.transport, Some(Err(_)))
            && self.done.points.len() >= self.setup.points.len()
            && !self.needs_ripple()
    }

    fn progress(&self) -> Progress {
        match self.transport {
            // Nothing tells how many grids are still to come.
            Some(Err(Request { grid, field, .. })) => {
                let [pitch, modes, speeds] = grid.0;
                Progress { fraction: 0.0, label: format!("E_r = {field:.3} on {pitch} × {modes} × {speeds}") }
            }
            _ => {
                let fraction = self.done.points.len() as f64 / (self.setup.points.len() + 1) as f64;
                Progress { fraction, label: "the surface's coefficients".into() }
            }
        }
    }

    fn outcome(&self) -> Outcome {
        let (Setup { surface, model, references, .. }, Done { samples, points, ripple }) = (&self.setup, &self.done);
        let sizes = samples.iter().filter_map(|(request, _)| Some(model.as_ref()?.size(request.grid)[0] as u64));
        let steps = samples.iter().map(|own| own.1.iterations as u64).sum::<u64>() + points.len() as u64;
        let performance =
            Performance { steps, unknowns: sizes.max().unwrap_or(0), device: "cpu".into(), ..Performance::default() };
        let transport = self.transport.as_ref().and_then(|own| own.as_ref().ok());
        let converged = self.finished()
            && transport.is_none_or(|own| {
                own.state.unconverged.is_none() && own.roots.iter().all(|own| own.unconverged.is_none())
            })
            && points.iter().all(|own| own.converged);
        let convergence = Some(if converged { ModeStatus::Converged } else { ModeStatus::Unconverged });
        let summary = Summary { solver: crate::NAME.into(), convergence, performance, ..Summary::default() };
        let mut outcome = Outcome { summary, records: Default::default() };
        if let Some((model, transport)) = model.as_ref().zip(transport) {
            outcome::add_transport(&mut outcome, model, transport, *references);
        }
        ripple.inspect(|&own| outcome::add_ripple(&mut outcome, own));
        outcome::add_monoenergetic(&mut outcome, points);
        outcome::add_surface(&mut outcome.records, surface);
        outcome
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        Snapshot { state: serde_json::json!(self.done), arrays: Vec::new() }
    }

    fn restore(&mut self, state: &serde_json::Value, _: &mut Checkpoint) -> io::Result<()> {
        self.done = Done::deserialize(state)?;
        let values = 3 * self.setup.kinetic_species().count() + 3;
        if self.done.samples.iter().any(|own| own.1.values.len() != values) {
            return Err(io::Error::other("its solutions are of other species"));
        }
        self.search();
        Ok(())
    }
}
