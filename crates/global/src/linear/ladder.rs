//! The runs that measure a mode's error, and refine it until that is within the tolerance.
//!
//! The run with the case's own keys is level 0. Each level has its spacings and its step a fixed ratio below the last one's.
//! Every error is of second order or higher, so the finer of two levels errs by at most their difference over ratio² − 1.

use super::answer::Answer;
use super::control::{self, doubt};
use crate::Keys;
use case::Refusal;
use run::TimeTable;
use run::summary::{Mode, ModeStatus};
use serde::{Deserialize, Serialize};
use std::io;
use std::sync::Arc;

/// One of a mode's runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub enum Pass {
    #[default]
    Own,
    /// With the keys that are coarser than their defaults at those defaults.
    Control,
    Coarser,
    /// By this many levels.
    Finer(usize),
}

/// The factor on the markers of every pass, each time that their noise has kept a mode from settling.
pub const QUIETING: u64 = 4;

/// A problem `S` for each pass that can be run, beside its own.
#[derive(Clone)]
pub struct Ladder<S> {
    pub passes: Vec<(Pass, Arc<S>)>,
    /// Whether errors are measured at all.
    pub checked: bool,
    /// The keys that the control run tests.
    pub coarse_keys: Vec<String>,
    /// How often the grid may be refined or the markers raised, and how often memory allows the latter.
    pub refinements: usize,
    pub quietings: usize,
    pub ratio: f64,
}

impl<S> Default for Ladder<S> {
    fn default() -> Self {
        Self { passes: Vec::new(), checked: false, coarse_keys: Vec::new(), refinements: 0, quietings: 0, ratio: 1.0 }
    }
}

pub(super) enum Next {
    Done(Answer),
    /// With the best answer so far.
    Run(Pass, Answer),
}

impl<S> Ladder<S> {
    /// With no passes yet. A run of `time.steps` is never checked, and one with its own step is not refined unless it asks.
    pub fn new(
        keys: Keys,
        (checked, refinements): (&mut Option<bool>, &mut Option<usize>),
        time: &TimeTable,
        (usual, ratio): (usize, f64),
    ) -> Result<Self, Refusal> {
        let usual = if time.step.is_some() { 0.0 } else { usual as f64 };
        let refinements = keys.count("refinements", refinements, [usual, 1.0], 0..=6)?;
        Ok(Self {
            checked: *checked.get_or_insert(true) && time.steps.is_none(),
            refinements,
            ratio,
            ..Self::default()
        })
    }

    /// Adds the levels that `scaled` can make, given the factor on their points.
    pub fn add_levels(&mut self, scaled: impl FnMut(f64) -> Option<S>) {
        // A finer level's error would leave out what the control run has found.
        self.refinements *= usize::from(self.coarse_keys.is_empty());
        let finer = (1..=self.refinements.max(1)).map(|level| (Pass::Finer(level), self.ratio.powi(level as i32)));
        let (passes, factors): (Vec<_>, Vec<_>) =
            [(Pass::Coarser, self.ratio.recip())].into_iter().chain(finer).unzip();
        let each = passes.into_iter().zip(factors.into_iter().map(scaled));
        self.passes.extend(each.filter_map(|(pass, own)| Some((pass, own?.into()))));
    }

    pub fn of(&self, pass: Pass) -> Option<&Arc<S>> {
        self.passes.iter().find(|own| own.0 == pass).map(|own| &own.1)
    }

    /// The problem of a pass, if `own` is the case's.
    pub fn pick(&self, pass: Pass, own: &Arc<S>) -> io::Result<Arc<S>> {
        let found = if pass == Pass::Own { Some(own) } else { self.of(pass) };
        let cause = "it was testing a mode on a grid that these keys, ranks or memory do not allow";
        found.cloned().ok_or_else(|| io::Error::other(cause))
    }

    /// The same with no problems in it.
    pub fn outline(&self) -> Ladder<()> {
        let Self { checked, refinements, quietings, ratio, .. } = *self;
        let passes = self.passes.iter().map(|own| (own.0, Arc::new(()))).collect();
        Ladder { passes, coarse_keys: self.coarse_keys.clone(), checked, refinements, quietings, ratio }
    }
}

/// The larger of a mode's two errors, over what the tolerance is a part of.
fn relative_error(mode: &Mode) -> f64 {
    let (growth, size) = (mode.growth_rate.unwrap_or(0.0), mode.frequency.unwrap_or(0.0));
    let size = size.hypot(growth);
    let scale = if mode.status == ModeStatus::Converged { growth } else { size };
    (mode.growth_rate_error.unwrap_or(0.0) / scale).max(mode.frequency_error.unwrap_or(0.0) / size)
}

impl Ladder<()> {
    /// The answer if no more runs are made.
    pub(super) fn unchecked(&self, answer: Answer) -> Answer {
        let settled = answer.mode.status != ModeStatus::Unconverged;
        let mut answer = control::untested(answer, &self.coarse_keys);
        if answer.mode.growth_rate_error.is_some() {
            answer.mode.status = ModeStatus::Unconverged;
        }
        answer.mode.unchecked = settled && answer.mode.status == ModeStatus::Unconverged;
        answer
    }

    /// What is left once the markers have been raised this often.
    pub(super) fn after(&self, quietings: usize) -> Self {
        Self { refinements: self.refinements.saturating_sub(quietings), ..self.clone() }
    }

    /// What follows a pass that has `found` this. `held` is the best answer from before it. `table` is the solver's.
    pub(super) fn next(
        &self,
        pass: Pass,
        held: Option<Answer>,
        found: Answer,
        (table, tolerance): (&str, f64),
    ) -> Next {
        let spread = (self.ratio * self.ratio - 1.0).recip();
        let Some(mut held) = held else {
            return match found.mode.status {
                _ if !self.checked => Next::Done(self.unchecked(found)),
                ModeStatus::Unconverged => Next::Done(control::untested(found, &self.coarse_keys)),
                _ if self.of(Pass::Control).is_some() => Next::Run(Pass::Control, found),
                _ => self.measure(control::untested(found, &self.coarse_keys)),
            };
        };
        held.settled = found.settled;
        match pass {
            Pass::Own | Pass::Control => self.measure(control::tested(held, &found, &self.coarse_keys, tolerance)),
            Pass::Coarser if found.mode.growth_rate.is_none() => self.without(pass, held),
            Pass::Coarser => self.refine(held.widened(&found, spread), 0, (table, tolerance)),
            Pass::Finer(_) if found.mode.status != held.mode.status => {
                let cause = format!("on a finer grid it is {}", found.mode.status.name());
                Next::Done(doubt(held.widened(&found, 1.0 + spread), cause))
            }
            Pass::Finer(level) if level > self.refinements => {
                self.refine(held.widened(&found, 1.0 + spread), level, (table, tolerance))
            }
            Pass::Finer(level) => self.refine(found.widened(&held, spread), level, (table, tolerance)),
        }
    }

    /// What follows a pass that cannot be run, or that gave nothing.
    pub(super) fn without(&self, pass: Pass, held: Answer) -> Next {
        if pass == Pass::Coarser && self.of(Pass::Finer(1)).is_some() {
            return Next::Run(Pass::Finer(1), held);
        }
        Next::Done(doubt(held, "no other grid could be run, to measure its error".into()))
    }

    fn measure(&self, answer: Answer) -> Next {
        if answer.mode.status == ModeStatus::Unconverged || answer.mode.growth_rate_error.is_none() {
            Next::Done(answer)
        } else if self.of(Pass::Coarser).is_some() {
            Next::Run(Pass::Coarser, answer)
        } else {
            self.without(Pass::Coarser, answer)
        }
    }

    /// The errors of this `answer` are those of the levels up to `level`.
    fn refine(&self, answer: Answer, level: usize, (table, tolerance): (&str, f64)) -> Next {
        let (error, finer) = (relative_error(&answer.mode), Pass::Finer(level + 1));
        if error <= tolerance {
            return Next::Done(answer);
        }
        let remedy = match self.of(finer) {
            _ if level >= self.refinements => format!("raise `{table}.refinements`, the sizes or `{table}.tolerance`"),
            Some(_) => return Next::Run(finer, answer),
            None => "a finer one does not fit in memory".into(),
        };
        Next::Done(doubt(answer, format!("its grid and step leave an error of {:.1}%; {remedy}", 100.0 * error)))
    }
}
