//! Linear runs. Each wavenumber is a problem of its own, with its own grids, step and end. Ranks take
//! the wavenumbers in turn.

mod anchor;
mod inverse;
mod ladder;
mod mode;
mod newton;
mod quasilinear;
mod records;
mod search;
mod sensitivity;
mod settings;
mod solve;
mod structure;
mod verdict;

pub use anchor::Anchors;
pub use inverse::{INNER_STEPS, MOST_STEPS};
pub use ladder::Axis;
pub use sensitivity::Sensitivity;
pub use settings::{Method, Settings, Target, choose_axes, resolution};

use crate::cost::Size;
use crate::domain::Ranks;
use crate::grid::Resolution;
use crate::settings::Common;
use crate::tube::Model;
use ladder::{Ladder, Standing, Trial};
use mode::Mode;
use parallel::Communicator;
use rayon::prelude::*;
use run::checkpoint::{Checkpoint, Snapshot};
use run::{Failure, Note, Outcome, Progress, Simulation};
use serde_json::Value;
use std::io;
use std::time::{Duration, Instant};

/// Refinement to 1% stops before a grid that would take one core this many seconds, by the cost model.
/// A tighter tolerance allows more in proportion.
const LONGEST_REFINED: f64 = 120.0;
/// How long modes run on between meetings of the threads, and of the ranks.
const SLICES: [Duration; 2] = [Duration::from_millis(20), Duration::from_secs(1)];

struct Context {
    common: Common,
    settings: Settings,
    all: Communicator,
    memory: u64,
}

pub struct Linear {
    context: Context,
    /// This rank's.
    modes: Vec<Mode>,
    /// Over all ranks: the modes that are done, and the sum of how far each has come.
    tally: [f64; 2],
}

impl Context {
    fn standing(&self, target: &Target, trials: &[Trial]) -> Standing {
        let affordable = |resolution: Resolution| {
            let size = Size::of_mode(&self.common, target, resolution);
            let at_once = rayon::current_num_threads().min(self.settings.targets.len().div_ceil(self.all.ranks()));
            let seconds = size.mode_seconds(self.settings.method, self.settings.likely_duration(&self.common, target));
            (trials.len() < 2 || seconds * self.settings.tolerance <= 0.01 * LONGEST_REFINED)
                && 1.25 * size.mode_bytes(self.settings.method) * at_once as f64 <= self.memory as f64
        };
        let first = self.settings.first_resolution(&self.common, target);
        // Passing electrons carry a mode's influence far beyond its potential.
        let negligible_edge = if self.common.plasma.adiabatic.is_some() { 0.02 } else { 1e-4 };
        let (axes, tolerance, sharp_edge) =
            (&self.settings.refine, self.settings.tolerance, target.sharp_edge(&self.common));
        Ladder { first, axes, tolerance, negligible_edge, sharp_edge, affordable: &affordable }.standing(trials)
    }

    fn model(&self, target: &Target, resolution: Resolution) -> Model {
        match &self.settings.anchors {
            Some(anchors) => anchors.of(target).model(&self.common, target, &self.all),
            None => self.common.model(target.wavenumbers(), resolution, &Ranks::alone(&self.all)),
        }
    }

    fn limits(&self, target: &Target) -> (f64, u64) {
        (self.settings.limit(&self.common, target), self.common.time.steps.unwrap_or(0))
    }
}

impl Linear {
    pub fn new(common: Common, settings: Settings, all: Communicator, memory: u64) -> Self {
        let own = settings.targets.iter().skip(all.rank()).step_by(all.ranks());
        let modes = own.map(|&target| Mode::new(target)).collect();
        Self { modes, context: Context { common, settings, all, memory }, tally: [0.0; 2] }
    }

    fn count(&mut self) {
        let each = self.modes.iter().map(|mode| [f64::from(mode.done), mode.fraction(&self.context)]);
        self.tally = each.fold([0.0; 2], |sum, mode| [sum[0] + mode[0], sum[1] + mode[1]]);
        self.context.all.sum(&mut self.tally);
    }

    /// One value for each wavenumber, in their order, from the rank that holds it.
    fn collect<T: parallel::Message>(&self, value: impl Fn(&Mode) -> T) -> Vec<T> {
        let own: Vec<(usize, T)> = self.modes.iter().map(|mode| (mode.target.index, value(mode))).collect();
        let mut all: Vec<(usize, T)> = self.context.all.all_gather(own).into_iter().flatten().collect();
        all.sort_by_key(|(index, _)| *index);
        all.into_iter().map(|(_, value)| value).collect()
    }
}

impl Simulation for Linear {
    fn advance(&mut self, notes: &mut Vec<Note>) -> Result<(), Failure> {
        let (context, started) = (&self.context, Instant::now());
        let slice = SLICES[usize::from(context.all.ranks() > 1)];
        let work = |mode: &mut Mode| {
            let started = Instant::now();
            while !mode.done && started.elapsed() < SLICES[0] {
                mode.advance(context)?;
            }
            Ok(())
        };
        let (mut own, mut failure) = (Vec::new(), None);
        while failure.is_none() && started.elapsed() < slice && self.modes.iter().any(|mode| !mode.done) {
            // One mode for each thread; a thread that runs out of modes helps with another's planes.
            let mut active: Vec<&mut Mode> =
                self.modes.iter_mut().filter(|mode| !mode.done).take(rayon::current_num_threads()).collect();
            let results: Vec<Result<(), Failure>> = active.par_iter_mut().map(|mode| work(mode)).collect();
            for (mode, result) in active.iter_mut().zip(results) {
                mode.record.failed = result.is_err();
                own.extend(mode.done.then(|| Note::Information(records::describe(context, mode))));
                failure =
                    failure.or(result.err().map(|failure| Failure(format!("for {}, {failure}", mode.target.label()))));
            }
        }
        let (all, failures): (Vec<_>, Vec<_>) = context.all.all_gather((own, failure)).into_iter().unzip();
        notes.extend(all.into_iter().flatten());
        self.count();
        failures.into_iter().flatten().next().map_or(Ok(()), Err)
    }

    fn finished(&self) -> bool {
        self.tally[0] == self.context.settings.targets.len() as f64
    }

    fn progress(&self) -> Progress {
        let count = self.context.settings.targets.len();
        Progress { fraction: self.tally[1] / count as f64, label: format!("{} of {count} modes done", self.tally[0]) }
    }

    fn outcome(&self) -> Outcome {
        records::outcome(self)
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        let state = self.collect(Mode::state).into();
        let solves = self.modes.iter_mut().filter_map(|mode| Some((mode.prefix(), mode.solve.as_mut()?)));
        Snapshot { state, arrays: solves.flat_map(|(prefix, solve)| solve.tube.arrays(&prefix)).collect() }
    }

    fn restore(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        let restored = self
            .modes
            .iter_mut()
            .try_for_each(|mode| mode.restore(&self.context, &state[mode.target.index], checkpoint));
        self.context.all.agree(restored, io::Error::other)?;
        self.count();
        Ok(())
    }
}
