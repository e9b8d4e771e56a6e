//! Linear runs. Each wavenumber is a problem of its own, with its own grids, step and end. Ranks take
//! the wavenumbers in turn.

mod anchor;
mod answer;
mod check;
mod inverse;
mod ladder;
mod mode;
mod newton;
mod parity;
mod quasilinear;
mod records;
mod roughness;
mod search;
mod sensitivity;
mod settings;
mod solve;
mod standard;
mod structure;
mod survey;
mod target;
mod verdict;

pub use anchor::Anchors;
pub use inverse::{INNER_STEPS, MOST_STEPS};
pub use ladder::Axis;
pub use sensitivity::Sensitivity;
pub use settings::{Method, Settings, choose_axes, resolution};
pub use standard::Standard;
pub use target::Target;

use crate::cost::Size;
use crate::domain::Ranks;
use crate::grid::Resolution;
use crate::settings::Common;
use crate::tube::Model;
use ladder::{LENGTH_SHARE, Ladder, Standing, Trial};
use mode::{Mode, Record, Stage};
use parallel::Communicator;
use rayon::prelude::*;
use run::checkpoint::{Checkpoint, Snapshot};
use run::{Failure, Note, Outcome, Progress, Simulation};
use serde_json::Value;
use standard::Doubt;
use std::io;
use std::sync::Arc;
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
    /// What the solves may use.
    memory: u64,
    /// The keys to check, and the numerics to check them against. An anchored run has none.
    doubts: Option<Arc<Standard>>,
    standard: Option<Box<Context>>,
}

pub struct Linear {
    context: Context,
    /// This rank's.
    modes: Vec<Mode>,
    /// Over all ranks: the modes that are done, and the sum of how far each has come.
    tally: [f64; 2],
}

impl Context {
    /// That in which a solve of this stage is made.
    fn of(&self, stage: Stage) -> &Self {
        self.standard.as_deref().filter(|_| stage == Stage::Standard).unwrap_or(self)
    }

    fn doubts(&self, target: &Target) -> Vec<Doubt> {
        self.doubts.as_ref().map(|standard| standard.doubts(&self.settings, target)).unwrap_or_default()
    }

    /// Whether there is the memory for each thread to solve on such a grid.
    fn fits(&self, target: &Target, resolution: Resolution, method: Method) -> bool {
        let at_once = rayon::current_num_threads().min(self.settings.targets.len().div_ceil(self.all.ranks()));
        1.25 * Size::of_mode(&self.common, target, resolution).mode_bytes(method) * at_once as f64 <= self.memory as f64
    }

    /// Whether a run by time steps may turn to eigenvalues for this wavenumber.
    fn allows_eigenvalues(&self, target: &Target) -> bool {
        Method::obstacle(&self.common, std::slice::from_ref(target)).is_none()
            && self.fits(target, self.settings.first_resolution(&self.common, target), Method::Eigenvalue)
    }

    /// Passing electrons carry a mode's influence far beyond its potential.
    fn negligible_edge(&self) -> f64 {
        if self.common.plasma.adiabatic.is_some() { 0.02 } else { 1e-4 }
    }

    fn standing(&self, target: &Target, record: &Record) -> Standing {
        self.standing_to(target, &record.trials, record.method(self), self.settings.tolerance)
    }

    /// With grids that are to agree to this tolerance.
    fn standing_to(&self, target: &Target, trials: &[Trial], method: Method, tolerance: f64) -> Standing {
        let (common, settings) = (&self.common, &self.settings);
        let affordable = |resolution: Resolution| {
            let seconds = Size::of_mode(common, target, resolution)
                .mode_seconds(method, settings.likely_duration(common, target));
            (trials.len() < 2 || seconds * tolerance <= 0.01 * LONGEST_REFINED) && self.fits(target, resolution, method)
        };
        let ladder = Ladder {
            first: settings.first_resolution(common, target),
            axes: &settings.refine,
            tolerance,
            length_tolerance: LENGTH_SHARE * settings.tolerance,
            negligible_edge: self.negligible_edge(),
            sharp_edge: target.sharp_edge(common),
            affordable: &affordable,
        };
        ladder.standing(trials)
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
    pub fn new(
        common: Common,
        settings: Settings,
        doubts: Option<Arc<Standard>>,
        all: Communicator,
        memory: u64,
    ) -> Self {
        let own = settings.targets.iter().skip(all.rank()).step_by(all.ranks());
        let modes = own.map(|&target| Mode::new(target)).collect();
        let memory = memory.saturating_sub(settings.kept_bytes(&common) as u64);
        let context = |common: Common, settings: Settings| Context {
            common,
            settings,
            all: all.clone(),
            memory,
            doubts: None,
            standard: None,
        };
        let standard = doubts.as_ref().map(|own| context(own.common.clone(), own.settings.clone()).into());
        Self { modes, context: Context { doubts, standard, ..context(common, settings) }, tally: [0.0; 2] }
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
