//! The wavenumbers of a linear run, shared among ranks and threads.

use super::answer::{Answer, answer};
use super::context::Context;
use super::mode::Mode;
use super::records;
use crate::quasilinear::Spectrum;
use crate::setup::{Common, LinearSettings, Standard};
use crate::step::Phases;
use parallel::Communicator;
use run::checkpoint::{Checkpoint, Snapshot};
use run::{Failure, Note, Outcome, Progress, Simulation};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long modes run on between meetings of the threads, and of the ranks.
const SLICES: [Duration; 2] = [Duration::from_millis(20), Duration::from_secs(1)];

pub struct Linear {
    context: Context,
    /// This rank's.
    modes: Vec<Mode>,
    /// Over all ranks: the modes that are done, and the sum of how far each has come.
    done: f64,
    fractions: f64,
    /// It is followed once the modes are done.
    pub quasilinear: Option<Spectrum>,
}

impl Linear {
    pub fn new(
        common: Common,
        settings: LinearSettings,
        doubts: Option<Arc<Standard>>,
        all: Communicator,
        memory: u64,
    ) -> Self {
        let own = settings.targets.iter().skip(all.rank()).step_by(all.ranks());
        let modes = own.map(|&target| Mode::new(target)).collect();
        Self {
            modes,
            context: Context::new(common, settings, doubts, all, memory),
            done: 0.0,
            fractions: 0.0,
            quasilinear: None,
        }
    }

    fn count(&mut self) {
        let each = self.modes.iter().map(|mode| [f64::from(mode.done), mode.fraction(&self.context)]);
        let mut sums = each.fold([0.0; 2], |sum, mode| [sum[0] + mode[0], sum[1] + mode[1]]);
        self.context.all.sum(&mut sums);
        [self.done, self.fractions] = sums;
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
        if let Some(spectrum) = self.quasilinear.as_mut().filter(|_| self.done == context.settings.targets.len() as f64)
        {
            return spectrum.advance(&context.all);
        }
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
            let waiting = self.modes.iter_mut().filter(|mode| !mode.done).take(rayon::current_num_threads());
            let mut active: Vec<(&mut Mode, Result<(), Failure>)> = waiting.map(|mode| (mode, Ok(()))).collect();
            parallel::for_items(&mut active, 1, &|_, (mode, result)| *result = work(mode));
            for (mode, result) in active {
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
        self.done == self.context.settings.targets.len() as f64
            && self.quasilinear.iter().all(|own| own.fraction() == 1.0)
    }

    fn progress(&self) -> Progress {
        let count = self.context.settings.targets.len();
        Progress { fraction: self.fractions / count as f64, label: format!("{} of {count} modes done", self.done) }
    }

    fn outcome(&self) -> Outcome {
        let context = &self.context;
        let ranked =
            |mode: &Mode| (0..context.settings.eigenmodes).map(|rank| answer(context, mode, rank)).collect::<Vec<_>>();
        let answers: Vec<Answer> = self.collect(ranked).into_iter().flatten().collect();
        let mut phases = Phases::default();
        self.modes.iter().for_each(|mode| phases += mode.record.phases);
        let mut outcome = records::outcome(context, &answers, phases);
        self.quasilinear.iter().for_each(|own| own.report(&mut outcome.summary));
        outcome
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        let state =
            self.collect(Mode::state).into_iter().chain(self.quasilinear.iter().map(|own| json!(own.found))).collect();
        let solves = self.modes.iter_mut().filter_map(|mode| Some((mode.prefix(), mode.solve.as_mut()?)));
        Snapshot { state, arrays: solves.flat_map(|(prefix, solve)| solve.tube.arrays(&prefix)).collect() }
    }

    fn restore(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        let restored = self
            .modes
            .iter_mut()
            .try_for_each(|mode| mode.restore(&self.context, &state[mode.target.index], checkpoint));
        self.context.all.agree(restored, io::Error::other)?;
        for (own, found) in self.quasilinear.iter_mut().zip(state.get(self.context.settings.targets.len())) {
            own.found = Deserialize::deserialize(found)?;
        }
        self.count();
        Ok(())
    }
}
