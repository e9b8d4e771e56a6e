//! Linear runs: each toroidal mode in turn, until its growth rate has settled.

mod records;
mod verdict;

pub use verdict::settling_time;

use crate::course::{Course, Position};
use crate::model::Start;
use crate::moments::{Moments, Shells};
use crate::section::Section;
use crate::settings::Setup;
use numerics::Complex;
use parallel::Communicator;
use run::checkpoint::{Checkpoint, Snapshot};
use run::summary::{Markers, Mode, ModeStatus};
use run::{Failure, Note, Outcome, Progress, Simulation};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::f64::consts::{FRAC_PI_2, LN_2};
use std::io;

/// The radii at which a mode is followed.
const PROBES: usize = 32;
/// Weights are scaled down by 2 to this power whenever they have grown as much, to stay within `f32`.
const RESCALING: i32 = 16;

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Sample {
    time: f64,
    /// The potential on the outboard midplane or, for n = 0, the flow about the reference surface.
    signal: Vec<Complex>,
    energy: f64,
    work: [f64; 3],
    /// The natural logarithm of what the weights have been divided by.
    scale: f64,
}

/// All that is kept of a mode.
#[derive(Clone, Debug, Deserialize, Serialize)]
struct Answer {
    mode: Mode,
    warning: Option<String>,
    markers: Markers,
    /// Each sample's time and ln |φ|, or a zonal flow over its first value.
    history: Vec<[f64; 2]>,
    section: Section,
    field_energy: f64,
    steps: u64,
    /// Whether it stopped before its end.
    settled: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
struct State {
    /// Of the modes before the present one.
    answers: Vec<Answer>,
    samples: Vec<Sample>,
    /// The present mode's, once it has stopped.
    last: Option<Answer>,
}

pub struct Linear {
    setup: Setup,
    course: Course,
    state: State,
}

impl Linear {
    pub fn new(setup: Setup, all: &Communicator, domains: usize) -> io::Result<Self> {
        let mut run = Self { course: Course::new(&setup, 0, all, domains)?, setup, state: State::default() };
        run.course.population.load()?;
        run.sample(0.0);
        Ok(run)
    }

    fn replace_course(&mut self) -> io::Result<()> {
        let (ranks, seconds) = (&self.course.ranks, self.course.position.seconds);
        self.course = Course::new(&self.setup, self.state.answers.len(), &ranks.all, ranks.ring.ranks())?;
        self.course.position.seconds = seconds;
        Ok(())
    }

    fn sample(&mut self, scale: f64) {
        let (field, annulus) = (self.course.population.field(), &self.course.model.plasma.torus.annulus);
        let signal = if let Start::Zonal(wavenumber) = self.course.model.start {
            let spacing = annulus.width() / (field.zonal.len() - 1) as f64;
            let phase = |cell: usize| wavenumber * (annulus.range[0] + (cell as f64 + 0.5) * spacing - annulus.radius);
            let flows = field.zonal.windows(2).enumerate().filter(|(cell, _)| phase(*cell).abs() < FRAC_PI_2);
            vec![flows.map(|(cell, pair)| (pair[1] - pair[0]) * phase(cell).cos()).sum::<f64>().into()]
        } else {
            let section = self.course.population.section();
            (1..section.0.len() - 1)
                .step_by(section.0.len().div_ceil(PROBES))
                .map(|ring| section.at(ring, 0.0))
                .collect()
        };
        let Position { clock, ledger, .. } = self.course.position;
        self.state.samples.push(Sample { time: clock.time, signal, energy: field.energy, work: ledger.work, scale });
    }

    /// Keeps a growing mode's weights in range. A power of two changes no other bit.
    fn rescale(&mut self) -> f64 {
        let (first, scale) =
            (self.state.samples[0].energy, self.state.samples.last().map_or(0.0, |sample| sample.scale));
        if self.course.population.field().energy <= first * 4_f64.powi(RESCALING) {
            return scale;
        }
        self.course.population.rescale(0.5_f64.powi(RESCALING));
        self.course.position.ledger.work.iter_mut().for_each(|work| *work *= 0.25_f64.powi(RESCALING));
        scale + f64::from(RESCALING) * LN_2
    }

    /// The present mode as it stands, without what needs a pass over the markers.
    fn answer(&self) -> Answer {
        let (course, samples) = (&self.course, &self.state.samples);
        let (verdict, population) = (verdict::judge(&course.model, samples, self.setup.tolerance), &course.population);
        let markers = Markers {
            count: population.census().total(),
            boundary_crossings: course.position.ledger.crossings,
            energy_imbalance: verdict.energy_imbalance,
            ..Markers::default()
        };
        Answer {
            mode: verdict.mode,
            warning: verdict.warning,
            markers,
            history: verdict::history(&course.model, samples),
            section: population.section(),
            field_energy: population.field().energy / course.model.plasma.rho_star.powi(2),
            steps: course.position.clock.steps,
            settled: !course.over(),
        }
    }

    fn conclude(&mut self) -> Answer {
        let (mut answer, population) = (self.answer(), &mut self.course.population);
        answer.markers.particle_imbalance = Moments::imbalance(
            &population.moments(Shells::new(&self.course.model, 1)),
            self.course.position.ledger.removed,
        );
        if answer.mode.toroidal != Some(0) {
            answer.markers.signal_to_noise = Some(population.field().energy / population.noise());
        }
        answer
    }
}

impl Simulation for Linear {
    fn advance(&mut self, notes: &mut Vec<Note>) -> Result<(), Failure> {
        if let Some(answer) = self.state.last.take() {
            self.state.answers.push(answer);
            self.state.samples.clear();
            self.replace_course()
                .and_then(|()| self.course.population.load())
                .map_err(|error| Failure(format!("cannot set up the next mode: {error}")))?;
            self.sample(0.0);
        }
        let mut settled = false;
        if self.course.step(self.setup.step)? {
            let scale = self.rescale();
            self.sample(scale);
            let model = &self.course.model;
            if verdict::blown_up(model, &self.state.samples) {
                return Err(self.course.failure("grew faster than any instability of this plasma can"));
            }
            let stops = !self.course.schedule.counts_steps() && matches!(model.start, Start::Modes(_));
            settled = stops
                && verdict::judge(model, &self.state.samples, self.setup.tolerance).mode.status
                    == ModeStatus::Converged;
        }
        if settled || self.course.over() {
            let answer = self.conclude();
            let (mode, time) = (&answer.mode, self.course.position.clock.time);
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
        self.state.last.is_some() && self.state.answers.len() + 1 == self.setup.models.len()
    }

    fn progress(&self) -> Progress {
        let (clock, done, count) = (&self.course.position.clock, self.state.answers.len(), self.setup.models.len());
        let likely = if self.course.schedule.counts_steps() {
            0.0
        } else {
            (clock.time / self.setup.likely_duration()).min(0.9)
        };
        let part = self.course.schedule.fraction(clock).max(likely);
        Progress {
            fraction: (done as f64 + part) / count as f64,
            label: format!("mode {} of {count}, t = {:.1}", done + 1, clock.time),
        }
    }

    fn outcome(&self) -> Outcome {
        let present = self.state.last.clone().unwrap_or_else(|| self.answer());
        records::outcome(&self.course, &self.state.answers.iter().chain([&present]).collect::<Vec<_>>())
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        let (position, arrays) = self.course.snapshot();
        Snapshot { state: json!({ "run": self.state, "position": position }), arrays }
    }

    fn restore(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        self.state = State::deserialize(&state["run"])?;
        if self.state.answers.len() >= self.setup.models.len() || self.state.samples.is_empty() {
            return Err(io::Error::other("it has other modes"));
        }
        self.replace_course()?;
        self.course.restore(Position::deserialize(&state["position"])?, checkpoint)?;
        // A later end extends the mode whose markers were kept.
        self.state.last.take_if(|answer| !answer.settled && !self.course.over());
        Ok(())
    }
}
