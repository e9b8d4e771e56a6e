//! The loop over a linear run's modes and their control runs.

use super::answer::{Answer, Sample};
use super::verdict::{self, likely_time};
use super::{Rules, Trial, View, control, records};
use crate::Start;
use crate::summary::Markers;
use run::checkpoint::{Checkpoint, Snapshot};
use run::summary::ModeStatus;
use run::{Failure, Note, Outcome, Progress, Simulation};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::f64::consts::{FRAC_PI_2, LN_2};
use std::io;

/// The radii at which a mode is followed.
const PROBES: usize = 32;
/// The perturbation is scaled down by 2 to this power whenever it has grown as much, to stay within `f32`.
const RESCALING: i32 = 16;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
struct State {
    /// Of the modes before the present one.
    answers: Vec<Answer>,
    samples: Vec<Sample>,
    /// The present mode's, once it has stopped.
    last: Option<Answer>,
    /// Its answer with the case's own keys, once the samples are its control run's.
    #[serde(default)]
    untested: Option<Answer>,
}

// These are not generic, so that the solvers do not each compile serde's code for the state again.
impl State {
    fn read(stored: &Value) -> serde_json::Result<Self> {
        Self::deserialize(stored)
    }

    fn stored(&self) -> Value {
        json!(self)
    }
}

pub struct Linear<T> {
    trial: T,
    rules: Rules,
    state: State,
}

impl<T: Trial> Linear<T> {
    /// `trial` has begun its first mode.
    pub fn new(mut trial: T, rules: Rules) -> io::Result<Self> {
        trial.load()?;
        let mut run = Self { trial, rules, state: State::default() };
        run.sample(0.0);
        Ok(run)
    }

    fn over(&self) -> bool {
        let view = self.trial.view();
        view.schedule.over(&view.clock)
    }

    fn sample(&mut self, scale: f64) {
        let View { plasma, start, field, clock, work, .. } = self.trial.view();
        let annulus = &plasma.torus.annulus;
        let signal = if let Start::Zonal(wavenumber) = start {
            let spacing = annulus.width() / (field.zonal.len() - 1) as f64;
            let phase = |cell: usize| wavenumber * (annulus.range[0] + (cell as f64 + 0.5) * spacing - annulus.radius);
            let flows = field.zonal.windows(2).enumerate().filter(|(cell, _)| phase(*cell).abs() < FRAC_PI_2);
            vec![flows.map(|(cell, pair)| (pair[1] - pair[0]) * phase(cell).cos()).sum::<f64>().into()]
        } else {
            let section = self.trial.section();
            (1..section.0.len() - 1)
                .step_by(section.0.len().div_ceil(PROBES))
                .map(|ring| section.at(ring, 0.0))
                .collect()
        };
        self.state.samples.push(Sample { time: clock.time, signal, energy: field.energy, work, scale });
    }

    /// Keeps a growing mode in range. A power of two changes no other bit.
    fn rescale(&mut self) -> f64 {
        let (first, scale) =
            (self.state.samples[0].energy, self.state.samples.last().map_or(0.0, |sample| sample.scale));
        if self.trial.view().field.energy <= first * 4_f64.powi(RESCALING) {
            return scale;
        }
        self.trial.rescale(0.5_f64.powi(RESCALING));
        scale + f64::from(RESCALING) * LN_2
    }

    /// Starts the present mode from its first perturbation.
    fn restart(&mut self) -> Result<(), Failure> {
        self.state.samples.clear();
        let begun = self.trial.begin(self.state.answers.len(), self.state.untested.is_some());
        begun
            .and_then(|()| self.trial.load())
            .map_err(|error| Failure(format!("cannot set up the next mode: {error}")))?;
        self.sample(0.0);
        Ok(())
    }

    /// The present mode as it stands, without what needs a pass over the markers.
    fn answer(&self) -> Answer {
        let (view, samples) = (self.trial.view(), &self.state.samples);
        let verdict = verdict::judge(&view, samples, &self.rules);
        Answer {
            mode: verdict.mode,
            warning: verdict.warning,
            markers: self
                .trial
                .markers()
                .map(|markers| Markers { energy_imbalance: verdict.energy_imbalance, ..markers }),
            history: verdict::history(view.start, samples),
            section: self.trial.section(),
            spectrum: self.trial.spectrum(),
            field_energy: view.field.energy / view.plasma.rho_star.powi(2),
            steps: view.clock.steps,
            time: Some(view.clock.time),
            settled: !self.over(),
        }
    }
}

impl<T: Trial + 'static> Simulation for Linear<T> {
    fn advance(&mut self, notes: &mut Vec<Note>) -> Result<(), Failure> {
        if let Some(answer) = self.state.last.take() {
            self.state.answers.push(answer);
            self.state.untested = None;
            self.restart()?;
        }
        let mut settled = false;
        if self.trial.step()? {
            let scale = self.rescale();
            self.sample(scale);
            let (view, samples) = (self.trial.view(), &self.state.samples);
            if verdict::blown_up(view.plasma, samples) {
                return Err(self.trial.failure("grew faster than any instability of this plasma can"));
            }
            let stops = !view.schedule.counts_steps() && !matches!(view.start, Start::Zonal(_));
            settled = stops && verdict::judge(&view, samples, &self.rules).mode.status == ModeStatus::Converged;
        }
        if settled || self.over() {
            let mut answer = self.answer();
            answer.markers.iter_mut().for_each(|markers| self.trial.examine(markers));
            let Rules { coarse_keys, controlled, tolerance, .. } = &self.rules;
            let answer = match self.state.untested.clone() {
                Some(own) => control::tested(own, &answer, coarse_keys, *tolerance),
                None if *controlled && answer.mode.status != ModeStatus::Unconverged => {
                    notes.push(Note::Information(format!(
                        "n = {}: running it again, to test {}",
                        answer.mode.toroidal.unwrap_or(0),
                        coarse_keys.join(", ")
                    )));
                    self.state.untested = Some(answer);
                    return self.restart();
                }
                None => control::untested(answer, coarse_keys),
            };
            let (mode, time) = (&answer.mode, self.trial.view().clock.time);
            notes.push(Note::Information(format!(
                "n = {}: {} at t = {time:.1}",
                mode.toroidal.unwrap_or(0),
                mode.status.name()
            )));
            self.state.last = Some(answer);
        }
        Ok(())
    }

    fn finished(&self) -> bool {
        self.state.last.is_some() && self.state.answers.len() + 1 == self.rules.modes
    }

    fn progress(&self) -> Progress {
        let (View { plasma, schedule, clock, .. }, done, count) =
            (self.trial.view(), self.state.answers.len(), self.rules.modes);
        let likely = if schedule.counts_steps() { 0.0 } else { (clock.time / likely_time(plasma)).min(0.9) };
        let part = schedule.fraction(&clock).max(likely);
        Progress {
            fraction: (done as f64 + part) / count as f64,
            label: format!("mode {} of {count}, t = {:.1}", done + 1, clock.time),
        }
    }

    fn outcome(&self) -> Outcome {
        let present = self.state.last.clone().unwrap_or_else(|| {
            control::untested(self.state.untested.clone().unwrap_or_else(|| self.answer()), &self.rules.coarse_keys)
        });
        let answers: Vec<&Answer> = self.state.answers.iter().chain([&present]).collect();
        let mut outcome = records::outcome(&self.trial.view(), &answers);
        outcome.summary.solver = self.rules.solver.into();
        outcome.summary.performance =
            self.trial.performance(answers.iter().map(|answer| answer.steps).max().unwrap_or(0));
        outcome.summary.performance.unknowns *= answers.len() as u64;
        outcome
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        let (position, arrays) = self.trial.snapshot();
        Snapshot { state: json!({ "run": self.state.stored(), "position": position }), arrays }
    }

    fn restore(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        self.state = State::read(&state["run"])?;
        if self.state.answers.len() >= self.rules.modes || self.state.samples.is_empty() {
            return Err(io::Error::other("it has other modes"));
        }
        self.trial.begin(self.state.answers.len(), self.state.untested.is_some())?;
        self.trial.restore(T::Position::deserialize(&state["position"])?, checkpoint)?;
        // A later end extends the mode whose state was kept.
        let over = self.over();
        self.state.last.take_if(|answer| !answer.settled && !over);
        Ok(())
    }
}
