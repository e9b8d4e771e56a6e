//! One wavenumber: its solves on finer and finer grids, by either method, and then the check of its numerical keys.

use super::context::Context;
use super::progress::{Record, Stage};
use super::refinement::Trial;
use super::search::Search;
use super::solve::Solve;
use super::structure::Details;
use super::{check, solve};
use crate::keys::Method;
use crate::setup::{Resolution, Target};
use run::Failure;
use run::checkpoint::Checkpoint;
use run::summary::ModeStatus;
use serde::Deserialize;
use serde_json::{Value, json};
use std::io;

/// The solve to make next, unless the wavenumber is done.
fn next_solve(context: &Context, target: &Target, record: &Record) -> Option<(Stage, Resolution)> {
    let convergence = context.convergence(target, record);
    let own = convergence.next.map(|resolution| (Stage::Answer, resolution));
    own.or_else(|| check::review(context, target, record, &convergence.estimate?).next)
}

pub struct Mode {
    pub target: Target,
    pub record: Record,
    /// The solve in progress by time steps. A first trial that ran out of time may stay here, to be extended.
    pub solve: Option<Solve>,
    /// The solve in progress by eigenvalues. Checkpoints leave it out, and it then starts again.
    search: Option<Box<Search>>,
    pub done: bool,
}

impl Mode {
    pub fn new(target: Target) -> Self {
        Self { target, record: Record::default(), solve: None, search: None, done: false }
    }

    /// What its arrays' names start with.
    pub fn prefix(&self) -> String {
        format!("mode {} ", self.target.index)
    }

    pub fn advance(&mut self, context: &Context) -> Result<(), Failure> {
        match self.work(context) {
            Ok(None) => {}
            Ok(Some((trial, details))) => self.file(context, trial, details),
            // The answer stands though its check has failed, and is then unconverged.
            Err(_) if self.record.stage != Stage::Answer => {
                (self.solve, self.search, self.done, self.record.evidence.failed) = (None, None, true, true);
            }
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    /// Takes the solve in progress a little further, and returns its result once it is over.
    fn work(&mut self, context: &Context) -> Result<Option<(Trial, Vec<Details>)>, Failure> {
        if self.solve.is_none() && self.search.is_none() {
            self.begin(context)?;
        }
        let (own, record) = (self.record.stage == Stage::Answer, &mut self.record);
        if let Some(solve) = &mut self.solve {
            if !solve.over() {
                solve.advance()?;
            }
            record.phases += solve.tube.take_phases();
            if solve.over() && own {
                record.cut_short = record.cut_short.or(solve.out_of_time().then_some(record.trials.len()));
                record.steps.push(solve.state.clock.steps);
            }
            return Ok(solve.over().then(|| solve.finish()));
        }
        self.search.as_mut().map(|search| search.advance()).transpose()?;
        let Some(search) = self.search.take_if(|search| search.over()) else { return Ok(None) };
        record.phases += search.phases;
        record.steps.extend(own.then_some(search.steps));
        Ok(Some(search.conclude(context.of(record.stage))))
    }

    fn file(&mut self, context: &Context, trial: Trial, details: Vec<Details>) {
        let (record, target, measurement) = (&mut self.record, &self.target, trial.measurements[0].clone());
        let beneath = measurement.unresolved
            && context.method(record) == Method::InitialValue
            && context.allows_eigenvalues(target);
        match record.stage {
            Stage::Probe => record.evidence.probes.push(trial),
            Stage::Standard => record.evidence.standard.push(trial),
            Stage::Answer if beneath => {
                record.take_back(0);
                record.beneath = true;
            }
            Stage::Answer => {
                record.limits = context.limits(target);
                record.trials.push(trial);
                record.details.push(details);
            }
        }
        self.done = next_solve(context, target, record).is_none();
        let extensible = record.stage == Stage::Answer && record.trials.len() == 1 && record.cut_short.is_some();
        // Measuring a steady mode has changed the state.
        if !(self.done && extensible && context.settings.keeps_tubes && measurement.status != ModeStatus::Converged) {
            self.solve = None;
        }
        // Only the answer's shapes are shown, and those of thousands of modes would fill the memory.
        if let Some(best) =
            context.convergence(target, record).estimate.filter(|_| self.done && record.cut_short.is_none())
        {
            let others = record.details.iter_mut().enumerate().filter(|(trial, _)| *trial != best.trial);
            others.for_each(|(_, details)| details.fill(Details::default()));
        }
    }

    fn begin(&mut self, context: &Context) -> Result<(), Failure> {
        let no_memory = |error: io::Error| Failure(format!("no memory for the grid: {error}"));
        let Some((stage, resolution)) = next_solve(context, &self.target, &self.record) else {
            self.done = true;
            return Ok(());
        };
        self.record.stage = stage;
        let (record, own) = (&self.record, context.of(stage));
        let (method, earlier) = match stage {
            Stage::Answer => (context.method(record), record.trials.last()),
            Stage::Probe => {
                let best = context.convergence(&self.target, record).estimate;
                (context.method(record), best.map(|best| check::base(&record.trials, &best)))
            }
            Stage::Standard => (own.settings.method, record.evidence.standard.last()),
        };
        if method == Method::Eigenvalue {
            self.search = Some(Search::new(own, &self.target, resolution, earlier).map_err(no_memory)?.into());
            return Ok(());
        }
        let solve = Solve::new(own, self.target, resolution).map_err(no_memory)?;
        self.solve.insert(solve).start(&own.common)
    }

    /// How far it has come, from 0 to 1.
    pub fn fraction(&self, context: &Context) -> f64 {
        let (record, own) = (&self.record, self.solve.as_ref().map_or(0.0, Solve::fraction));
        let trials = (record.trials.len() + record.evidence.probes.len() + record.evidence.standard.len()) as f64 + own;
        match context.settings.refine[..] {
            _ if self.done => 1.0,
            [] if !context.settings.convergence_check => trials,
            // How many grids a mode needs is not known until it is done.
            _ => trials / (trials + 3.0),
        }
    }

    pub fn state(&self) -> Value {
        json!({ "record": self.record, "done": self.done, "solve": self.solve.as_ref().map(|solve| &solve.state) })
    }

    pub fn restore(&mut self, context: &Context, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        (self.record, self.done) = (Record::deserialize(&state["record"])?, bool::deserialize(&state["done"])?);
        let wanted = !self.done || context.settings.keeps_tubes;
        if let Some(state) = Option::<solve::State>::deserialize(&state["solve"])?.filter(|_| wanted) {
            let mut solve = Solve::new(context.of(self.record.stage), self.target, state.resolution)?;
            solve.state = state;
            checkpoint.read(solve.tube.arrays(&self.prefix()))?;
            solve.tube.restored();
            self.solve = Some(solve);
        }
        self.extend(context.limits(&self.target));
        Ok(())
    }

    /// Takes back the trials that a later end would have let go on.
    fn extend(&mut self, limits: (f64, u64)) {
        let record = &mut self.record;
        let later = limits.0 > record.limits.0 || limits.1 > record.limits.1;
        if let Some(first) = record.cut_short.filter(|_| later) {
            if record.trials.len() > 1 || !self.done {
                self.solve = None;
            }
            record.take_back(first);
            self.done = false;
        }
    }
}
