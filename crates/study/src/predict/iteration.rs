//! The rounds of a prediction. Each evaluates the fluxes at every radius, side by side, and then moves the gradients.
//!
//! A round's keys follow from the results of the rounds before it, so a prediction that is begun again finds its own runs.

use super::surfaces::{Carried, Surface, total};
use crate::attempt::{self, Attempt};
use crate::job::Job;
use crate::points::run_folder;
use crate::sharing::{Study, Worker};
use run::summary::Summary;
use run::{Error, Note};
use transport::{Balance, Evaluation, Flux, FluxModel, PlasmaBalance, Search};

/// The relative errors to which turbulence is averaged: far from the targets, and within `NEAR` of them all.
const AVERAGED_TO: [f64; 2] = [0.15, 0.07];
const NEAR: f64 = 0.35;
/// The most that a converged flux may be in doubt.
const PRECISION: f64 = 0.1;
/// It binds the flows and the scarce species. The heat fluxes are several times better, and keep their own error bars.
const NEOCLASSICAL_TOLERANCE: f64 = 0.1;
/// The miss at which a quasilinear answer is good enough for turbulence to begin from.
const ROUGHLY: f64 = 0.25;
/// A search has run away if a gradient in 1/a, or a temperature in keV, leaves these.
const GRADIENTS: std::ops::Range<f64> = -10.0..50.0;
const TEMPERATURES: std::ops::Range<f64> = 0.005..200.0;

/// The runs of one round at one radius.
#[derive(Clone)]
pub struct Runs {
    /// What sets their plasma, and the folder of the turbulent one.
    pub keys: Vec<String>,
    pub folder: String,
    pub turbulent: Summary,
    pub neoclassical: Option<Summary>,
}

impl Runs {
    /// The turbulent fluxes, and the neoclassical ones.
    pub fn carried(&self, surface: &Surface) -> [Vec<Carried>; 2] {
        [Some(&self.turbulent), self.neoclassical.as_ref()]
            .map(|own| own.map(|own| surface.carried(own)).unwrap_or_default())
    }
}

/// Why the rounds of one model ended.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Converged,
    RanAway,
    Unfinished,
}

/// The rounds of one model.
pub struct Stage {
    pub model: FluxModel,
    pub evaluations: Vec<Evaluation>,
    /// Those of its last round.
    pub runs: Vec<Runs>,
    pub end: End,
}

pub struct Iteration<'a> {
    pub balance: &'a PlasmaBalance,
    pub surfaces: &'a [Surface],
    pub stages: Vec<Stage>,
}

impl<'a> Iteration<'a> {
    pub fn new(balance: &'a PlasmaBalance, surfaces: &'a [Surface]) -> Self {
        Self { balance, surfaces, stages: Vec::new() }
    }

    /// The last stage that has finished a round.
    pub fn last(&self) -> Option<&Stage> {
        self.stages.iter().rfind(|stage| !stage.evaluations.is_empty())
    }

    /// The plasma at one radius, for its turbulent run or its neoclassical one.
    fn keys(&self, node: usize, gradients: &[f64], is_turbulent: bool) -> Vec<String> {
        let changes = self.balance.changes(gradients, self.balance.layer_of(node));
        self.surfaces[node].keys(changes, is_turbulent && !self.balance.settings.fast_ion_drive)
    }

    /// What the turbulent run of the stage's next round has beside its plasma.
    fn model_keys(&self, stage: &Stage, surface: &Surface) -> Vec<String> {
        if stage.model == FluxModel::Quasilinear {
            return vec!["flux_tube.quasilinear=true".into()];
        }
        let seed = surface.case.keys.value("seed").and_then(toml::Value::as_integer).unwrap_or(0);
        let mut keys = vec![format!("seed={}", seed.saturating_add(stage.evaluations.len() as i64))];
        if !["flux_tube.flux_tolerance", "time.end", "time.steps"].iter().any(|key| surface.case.sets(key)) {
            let near = stage.evaluations.last().is_some_and(|last| last.miss() < NEAR);
            keys.push(format!("flux_tube.flux_tolerance={}", AVERAGED_TO[usize::from(near)]));
        }
        keys
    }

    /// One radius of a round. Its turbulence begins from that of the last round.
    fn run_at(
        &self,
        (study, worker): (&Study, &Worker),
        stage: &Stage,
        node: usize,
        gradients: &[f64],
    ) -> (String, [Option<Attempt>; 2]) {
        let surface = &self.surfaces[node];
        let earlier = stage
            .runs
            .get(node)
            .filter(|_| stage.model == FluxModel::Turbulence)
            .map(|own| study.points.folder(&own.folder));
        let run = |is_turbulent: bool, more: &[String], neighbour| {
            let keys = [&self.keys(node, gradients, is_turbulent), more].concat();
            let (job, folder) = (Job { neighbour, ..worker.job.clone() }, run_folder(&keys));
            let job =
                if is_turbulent && stage.model == FluxModel::Turbulence { job } else { Job { device: None, ..job } };
            (study.points.run(&job, &folder, &keys, || surface.case.with(&keys)), folder)
        };
        let (turbulent, folder) = run(true, &self.model_keys(stage, surface), earlier.as_deref());
        // The ambipolar field needs the electrons' flux, whatever the turbulence takes them to be.
        let mut own = Vec::from(
            [
                "solver=neoclassical",
                "physics.nonlinear=false",
                "species.electron.response=kinetic",
                "neoclassical.monoenergetic_collisionality=[]",
            ]
            .map(String::from),
        );
        if !surface.case.sets("neoclassical.tolerance") {
            own.push(format!("neoclassical.tolerance={NEOCLASSICAL_TOLERANCE}"));
        }
        (folder, [Some(turbulent), self.balance.settings.neoclassical.then(|| run(false, &own, None).0)])
    }

    fn evaluate(&self, study: &Study, stage: &Stage, gradients: &[f64]) -> Result<(Evaluation, Vec<Runs>), Error> {
        let found =
            study.share(self.surfaces.len(), |node, worker| self.run_at((study, worker), stage, node, gradients));
        let errors = || found.iter().flat_map(|own| own.1.iter().flatten()).map(Attempt::error);
        attempt::ending(errors().flatten().filter(|error| matches!(error, Error::Interrupted(_))), "runs")?;
        let (mut runs, mut fluxes) = (Vec::new(), Vec::new());
        for (node, (folder, [turbulent, neoclassical])) in found.into_iter().enumerate() {
            let placed = |error: Error| match error {
                Error::Refused(_) if self.last().is_none() && stage.evaluations.is_empty() => error,
                error => {
                    Error::Failed(format!("the run at r/a = {} failed: {error}", self.balance.settings.radii[node]))
                }
            };
            let [turbulent, neoclassical] =
                [turbulent, neoclassical].map(|own| own.map(|own| own.result.map_err(placed)).transpose());
            runs.push(Runs {
                keys: self.keys(node, gradients, true),
                folder,
                turbulent: turbulent?.expect("it always runs"),
                neoclassical: neoclassical?,
            });
            let carried = runs[node].carried(&self.surfaces[node]);
            if carried[0].is_empty() {
                return Err(placed(Error::Failed(runs[node].turbulent.warnings.join("; "))));
            }
            fluxes.extend(self.balance.settings.channels.iter().map(|&channel| {
                let [turbulent, neoclassical] = carried.each_ref().map(|own| total(own, channel));
                Flux { mean: turbulent.mean + neoclassical.mean, error: turbulent.error.hypot(neoclassical.error) }
            }));
        }
        Ok((Evaluation { gradients: gradients.into(), demands: self.balance.demands(gradients), fluxes }, runs))
    }

    fn has_run_away(&self, gradients: &[f64]) -> bool {
        let temperatures = |layer| self.balance.values(Some(gradients), layer).into_iter().take(2);
        let sound = self.balance.within().iter().flat_map(temperatures).all(|own| TEMPERATURES.contains(&own));
        !(sound && gradients.iter().all(|own| GRADIENTS.contains(own)))
    }

    fn relax(&self, (job, study): (&Job, &Study), stage: &mut Stage, mut gradients: Vec<f64>) -> Result<End, Error> {
        let settings = &self.balance.settings;
        while stage.evaluations.len() < settings.most_evaluations {
            // Rounding keeps a round's keys the same on every machine.
            gradients.iter_mut().for_each(|own| *own = (1e4 * *own).round() / 1e4);
            let (evaluation, runs) = self.evaluate(study, stage, &gradients)?;
            let (model, round) = (format!("{:?}", stage.model).to_lowercase(), stage.evaluations.len() + 1);
            job.note(Note::Information(format!(
                "{model} round {round}: the fluxes miss by up to {:.0}%",
                100.0 * evaluation.miss()
            )));
            stage.evaluations.push(evaluation);
            stage.runs = runs;
            let search = Search::new(self.balance, &stage.evaluations);
            let tolerance = if stage.model == settings.model { settings.tolerance } else { ROUGHLY };
            if search.has_converged(tolerance, PRECISION) {
                return Ok(End::Converged);
            }
            gradients = search.proposal();
            if self.has_run_away(&gradients) {
                return Ok(End::RanAway);
            }
        }
        Ok(End::Unfinished)
    }

    /// Turbulence begins from the quasilinear answer, if there is one.
    pub fn run(&mut self, job: &Job, study: &Study) -> Result<(), Error> {
        let models = [FluxModel::Quasilinear, FluxModel::Turbulence];
        for model in models.into_iter().take(1 + usize::from(self.balance.settings.model == FluxModel::Turbulence)) {
            let earlier = self.last().filter(|stage| stage.end != End::RanAway);
            let best = earlier.and_then(|stage| stage.evaluations.iter().min_by(|a, b| a.miss().total_cmp(&b.miss())));
            let first = best.map_or_else(|| self.balance.measured_gradients(), |own| own.gradients.clone());
            let mut stage = Stage { model, evaluations: Vec::new(), runs: Vec::new(), end: End::Unfinished };
            let end = self.relax((job, study), &mut stage, first);
            self.stages.push(Stage { end: *end.as_ref().unwrap_or(&End::Unfinished), ..stage });
            end?;
        }
        Ok(())
    }
}
