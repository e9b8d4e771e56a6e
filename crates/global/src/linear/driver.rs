//! The loop over a linear run's modes and their passes.

use super::answer::{Answer, Sample};
use super::ladder::Next;
use super::verdict::{self, likely_time};
use super::{Pass, Rules, Trial, View, records};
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
    /// Its best answer so far, once the samples are those of a later pass.
    #[serde(default, rename = "untested")]
    held: Option<Answer>,
    #[serde(default)]
    pass: Pass,
    /// How often the present mode's markers have been raised.
    #[serde(default)]
    quietings: usize,
}

// These are not generic, so that the solvers do not each compile serde's code for the state again.
impl State {
    fn read(stored: &Value) -> serde_json::Result<Self> {
        let state = Self::deserialize(stored)?;
        // The first release stored no pass, and had no other than the control.
        let pass = if state.held.is_some() && state.pass == Pass::Own { Pass::Control } else { state.pass };
        Ok(Self { pass, ..state })
    }

    fn stored(&self) -> Value {
        json!(self)
    }
}

fn unprepared(error: io::Error) -> Failure {
    Failure(format!("cannot set up the next mode: {error}"))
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
            let about = |crest: f64| {
                let phase = |cell: usize| wavenumber * (annulus.range[0] + (cell as f64 + 0.5) * spacing - crest);
                let flows = field.zonal.windows(2).enumerate().filter(|(cell, _)| phase(*cell).abs() < FRAC_PI_2);
                flows.map(|(cell, pair)| (pair[1] - pair[0]) * phase(cell).cos()).sum::<f64>().into()
            };
            Start::crests(plasma, *wavenumber).map(about).collect()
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

    /// Starts a pass of the present mode from its first perturbation.
    fn restart(&mut self, pass: Pass) -> io::Result<()> {
        self.state.pass = pass;
        self.trial.begin(self.state.answers.len(), pass, self.state.quietings).and_then(|()| self.trial.load())?;
        self.state.samples.clear();
        self.sample(0.0);
        Ok(())
    }

    /// Takes a step, and returns whether the pass has come to its own end.
    fn step(&mut self) -> Result<bool, Failure> {
        if !self.trial.step()? {
            return Ok(false);
        }
        let scale = self.rescale();
        self.sample(scale);
        let (view, State { samples, held, pass, .. }) = (self.trial.view(), &self.state);
        if verdict::blown_up(view.plasma, samples) {
            return Err(self.trial.failure("grew faster than any instability of this plasma can"));
        }
        if let Some(held) = held.as_ref().filter(|_| *pass == Pass::Coarser) {
            // At the same time, both runs have the same transient, and differ only by their grids.
            return Ok(held.time.is_some_and(|time| view.clock.time >= time));
        }
        let stops = !view.schedule.counts_steps() && !matches!(view.start, Start::Zonal(_));
        Ok(stops && verdict::judge(&view, samples, held.as_ref(), &self.rules).mode.status == ModeStatus::Converged)
    }

    /// Whether the present mode should start again with more markers.
    fn is_too_noisy(&self) -> bool {
        let State { samples, pass, quietings, .. } = &self.state;
        let View { plasma, start, .. } = self.trial.view();
        *pass == Pass::Own
            && *quietings < self.rules.ladder.quietings
            && start.radial_wavenumber().is_none()
            && verdict::is_overdue(plasma, samples)
    }

    /// Ends the mode, or starts its next pass.
    fn follow(&mut self, next: Next, notes: &mut Vec<Note>) -> Result<(), Failure> {
        let (Next::Done(answer) | Next::Run(_, answer)) = &next;
        let mut tell =
            |text: &str| notes.push(Note::Information(format!("n = {}: {text}", answer.mode.toroidal.unwrap_or(0))));
        let Next::Run(pass, _) = next else {
            tell(&format!("{} at t = {:.1}", answer.mode.status.name(), answer.time.unwrap_or(0.0)));
            self.state.last = Some(answer.clone());
            return Ok(());
        };
        tell(&match pass {
            Pass::Coarser => "running it on a coarser grid, to measure its error".into(),
            Pass::Finer(_) => "running it on a finer grid".into(),
            _ => format!("running it again, to test {}", self.rules.ladder.coarse_keys.join(", ")),
        });
        self.state.held = Some(answer.clone());
        match self.restart(pass) {
            // A device may have no room for it.
            Err(_) if matches!(pass, Pass::Finer(_)) => self.abandon(notes),
            begun => begun.map_err(unprepared),
        }
    }

    /// Gives up a pass that only served to test the held answer.
    fn abandon(&mut self, notes: &mut Vec<Note>) -> Result<(), Failure> {
        let (pass, held) = (self.state.pass, self.state.held.take());
        self.restart(Pass::Own).map_err(unprepared)?;
        let next = held.map(|held| self.rules.ladder.without(pass, Answer { settled: true, ..held }));
        next.map_or(Ok(()), |next| self.follow(next, notes))
    }

    /// The present mode as it stands, without what needs a pass over the markers.
    fn answer(&self) -> Answer {
        let (view, samples) = (self.trial.view(), &self.state.samples);
        let verdict = verdict::judge(&view, samples, self.state.held.as_ref(), &self.rules);
        Answer {
            mode: verdict.mode,
            warning: verdict.warning,
            markers: self
                .trial
                .markers()
                .map(|markers| Markers { energy_imbalance: verdict.energy_imbalance, ..markers }),
            residuals: verdict.residuals,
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
            (self.state.held, self.state.quietings) = (None, 0);
            self.restart(Pass::Own).map_err(unprepared)?;
        }
        let ended = match self.step() {
            // Its longer step can be unstable.
            Err(_) if self.state.pass == Pass::Coarser => return self.abandon(notes),
            stepped => stepped?,
        };
        if !ended && self.is_too_noisy() {
            let toroidal = self.trial.view().start.toroidal();
            notes
                .push(Note::Information(format!("n = {toroidal}: it is too noisy to settle, so it gets more markers")));
            self.state.quietings += 1;
            return self.restart(Pass::Own).map_err(unprepared);
        }
        if !ended && !self.over() {
            return Ok(());
        }
        let mut answer = self.answer();
        answer.markers.iter_mut().for_each(|markers| self.trial.examine(markers));
        let (Rules { ladder, table, tolerance, .. }, State { pass, held, quietings, .. }) = (&self.rules, &self.state);
        self.follow(ladder.after(*quietings).next(*pass, held.clone(), answer, (table, *tolerance)), notes)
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
        let present =
            self.state.last.clone().unwrap_or_else(|| {
                self.rules.ladder.unchecked(self.state.held.clone().unwrap_or_else(|| self.answer()))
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
        self.trial.begin(self.state.answers.len(), self.state.pass, self.state.quietings)?;
        self.trial.restore(T::Position::deserialize(&state["position"])?, checkpoint)?;
        // A later end extends the mode whose state was kept.
        let over = self.over();
        self.state.last.take_if(|answer| !answer.settled && !over);
        Ok(())
    }
}
