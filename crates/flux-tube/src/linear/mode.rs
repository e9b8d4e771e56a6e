//! One wavenumber's way up the ladder of grids, by either method, and then through the check of its numerical keys.

use super::check::{self, Evidence};
use super::ladder::Trial;
use super::search::Search;
use super::solve::{self, Solve};
use super::structure::Details;
use super::{Context, Method, Target};
use crate::grid::Resolution;
use crate::tube::Phases;
use run::Failure;
use run::checkpoint::Checkpoint;
use run::summary::ModeStatus;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::io;

/// What a solve is for: the answer, or one of the two parts of its [check].
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    #[default]
    Answer,
    Probe,
    Standard,
}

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
    /// Whether time steps met a mode that the grid does not resolve, so that eigenvalues must look beneath it.
    #[serde(default)]
    pub beneath: bool,
    #[serde(default)]
    pub evidence: Evidence,
    /// That of the solve in progress.
    #[serde(default)]
    pub stage: Stage,
}

impl Record {
    pub fn method(&self, context: &Context) -> Method {
        if self.beneath { Method::Eigenvalue } else { context.settings.method }
    }

    /// The solve to make next, unless the wavenumber is done.
    fn next(&self, context: &Context, target: &Target) -> Option<(Stage, Resolution)> {
        let standing = context.standing(target, self);
        let own = standing.next.map(|resolution| (Stage::Answer, resolution));
        own.or_else(|| check::review(context, target, self, &standing.estimate?).next)
    }

    /// Forgets the trials from this one on.
    fn take_back(&mut self, first: usize) {
        self.trials.truncate(first);
        self.details.truncate(first);
        self.steps.truncate(first);
        (self.cut_short, self.evidence, self.stage) = Default::default();
    }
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
        let (record, target, verdict) = (&mut self.record, &self.target, trial.verdicts[0].clone());
        let beneath =
            verdict.unresolved && record.method(context) == Method::InitialValue && context.allows_eigenvalues(target);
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
        self.done = record.next(context, target).is_none();
        let extensible = record.stage == Stage::Answer && record.trials.len() == 1 && record.cut_short.is_some();
        // Measuring a steady mode has changed the state.
        if !(self.done && extensible && context.settings.keeps_tubes && verdict.status != ModeStatus::Converged) {
            self.solve = None;
        }
        // Only the answer's shapes are shown, and those of thousands of modes would fill the memory.
        if let Some(best) =
            context.standing(target, record).estimate.filter(|_| self.done && record.cut_short.is_none())
        {
            let others = record.details.iter_mut().enumerate().filter(|(trial, _)| *trial != best.trial);
            others.for_each(|(_, details)| details.fill(Details::default()));
        }
    }

    fn begin(&mut self, context: &Context) -> Result<(), Failure> {
        let no_memory = |error: io::Error| Failure(format!("no memory for the grid: {error}"));
        let Some((stage, resolution)) = self.record.next(context, &self.target) else {
            self.done = true;
            return Ok(());
        };
        self.record.stage = stage;
        let (record, own) = (&self.record, context.of(stage));
        let (method, earlier) = match stage {
            Stage::Answer => (record.method(context), record.trials.last()),
            Stage::Probe => {
                let best = context.standing(&self.target, record).estimate;
                (record.method(context), best.map(|best| check::base(&record.trials, &best)))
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
