//! One wavenumber's way up the ladder of grids, by either method.

use super::ladder::Trial;
use super::search::Search;
use super::solve::{self, Solve};
use super::structure::Details;
use super::{Context, Method, Target};
use crate::tube::Phases;
use run::Failure;
use run::checkpoint::Checkpoint;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::io;

/// What is settled about one wavenumber.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Record {
    pub trials: Vec<Trial>,
    /// `[trial][rank]`.
    pub details: Vec<Vec<Details>>,
    pub steps: Vec<u64>,
    /// The first trial that stopped for want of time.
    cut_short: Option<usize>,
    /// The limits that the trials had: the end, and the number of steps.
    limits: (f64, u64),
    pub phases: Phases,
    pub failed: bool,
}

pub struct Mode {
    pub target: Target,
    pub record: Record,
    /// The trial in progress by time steps. A first trial that ran out of time stays here, to be extended.
    pub solve: Option<Solve>,
    /// The trial in progress by eigenvalues. Checkpoints leave it out, and it then starts again.
    search: Option<Search>,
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
        if self.solve.is_none() && self.search.is_none() {
            self.begin(context)?;
        }
        let record = &mut self.record;
        let (trial, details) = if let Some(solve) = &mut self.solve {
            if !solve.over() {
                solve.advance()?;
            }
            record.phases += solve.tube.take_phases();
            if !solve.over() {
                return Ok(());
            }
            record.cut_short = record.cut_short.or(solve.out_of_time().then_some(record.trials.len()));
            record.steps.push(solve.state.clock.steps);
            solve.conclude()
        } else {
            self.search.as_mut().map(Search::advance).transpose()?;
            let Some(search) = self.search.take_if(|search| search.over()) else { return Ok(()) };
            record.phases += search.phases;
            record.steps.push(search.steps);
            search.conclude(context, &self.target)
        };
        record.limits = context.limits(&self.target);
        record.trials.push(trial);
        record.details.push(details);
        self.done = context.standing(&self.target, &record.trials).next.is_none();
        if !(self.done && record.trials.len() == 1 && record.cut_short.is_some()) {
            self.solve = None;
        }
        Ok(())
    }

    fn begin(&mut self, context: &Context) -> Result<(), Failure> {
        let no_memory = |error: io::Error| Failure(format!("no memory for the grid: {error}"));
        match (context.standing(&self.target, &self.record.trials).next, context.settings.method) {
            (None, _) => self.done = true,
            (Some(resolution), Method::Eigenvalue) => {
                let search = Search::new(context, &self.target, resolution, self.record.trials.last());
                self.search = Some(search.map_err(no_memory)?);
            }
            (Some(resolution), Method::InitialValue) => {
                let solve = Solve::new(context, self.target, resolution).map_err(no_memory)?;
                self.solve.insert(solve).start(&context.common)?;
            }
        }
        Ok(())
    }

    /// How far it has come, from 0 to 1.
    pub fn fraction(&self, context: &Context) -> f64 {
        let trials = self.record.trials.len() as f64 + self.solve.as_ref().map_or(0.0, Solve::fraction);
        match context.settings.refine[..] {
            _ if self.done => 1.0,
            [] => trials,
            // How many grids a mode needs is not known until it is done.
            _ => trials / (trials + 3.0),
        }
    }

    pub fn state(&self) -> Value {
        json!({ "record": self.record, "done": self.done, "solve": self.solve.as_ref().map(|solve| &solve.state) })
    }

    pub fn restore(&mut self, context: &Context, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        (self.record, self.done) = (Record::deserialize(&state["record"])?, bool::deserialize(&state["done"])?);
        if let Some(state) = Option::<solve::State>::deserialize(&state["solve"])? {
            let mut solve = Solve::new(context, self.target, state.resolution)?;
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
        if let Some(first) = record.cut_short.take_if(|_| later) {
            if record.trials.len() > 1 || !self.done {
                self.solve = None;
            }
            record.trials.truncate(first);
            record.details.truncate(first);
            record.steps.truncate(first);
            self.done = false;
        }
    }
}
