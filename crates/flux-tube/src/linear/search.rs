//! The fastest eigenmodes of one wavenumber on one grid.
//!
//! A *survey*, with a real pole, looks at all frequencies. What it leaves inexact, and what a coarser
//! grid has found, is then pinned down with a pole close by: with collisions by Newton's method, unless that
//! goes astray.

use super::Context;
use super::inverse::{Estimate, Inverse, MOST_STEPS};
use super::ladder::Trial;
use super::newton::Newton;
use super::settings::Target;
use super::structure::{self, Details};
use super::verdict::{Verdict, growth_scale};
use crate::grid::Resolution;
use crate::tube::{Pencil, Phases};
use numerics::Complex;
use numerics::krylov::norm;
use run::Failure;
use run::summary::ModeStatus;
use std::time::Instant;

/// The share of the tolerance for a residual. Eigenvalues of this operator may be off by tens of times more.
const RESIDUAL_SHARE: f64 = 0.005;
/// A mode with this part of the slowest reported one's growth may overtake it on a finer grid.
const RIVAL: f64 = 0.7;
const MOST_RIVALS: usize = 2;
/// A survey goes on until a faster mode at any likely frequency would have gained this many e-foldings
/// on the stable ones.
const GAIN: f64 = 3.0;
/// A mode that moves further than this part of |λ| between grids may be another one.
const LOST: f64 = 0.25;
/// Growth below this part of the survey's pole cannot be told from none.
const NEUTRAL: f64 = 1e-3;
const MOST_POLES: usize = 60;
/// The residual of an anchored mode, whose differences from run to run must stand above its error.
const ANCHORED_RESIDUAL: f64 = 1e-7;

struct Eigenmode {
    rate: Complex,
    verdict: Verdict,
    details: Details,
    /// Kept only for an anchor.
    vector: Vec<Complex>,
}

pub struct Search {
    pencil: Pencil,
    resolution: Resolution,
    start: Vec<Complex>,
    anchored: bool,
    /// The anchor's fastest rate and its vector, from which a hint near that starts.
    warm: Option<(Complex, Vec<Complex>)>,
    wanted: usize,
    tolerance: f64,
    /// That which ends a survey.
    survey_tolerance: f64,
    /// The survey's pole, and the highest frequency that it must cover.
    pole: f64,
    bandwidth: f64,
    /// Whether a survey is still to come, and whether one has been.
    survey: [bool; 2],
    /// Rough eigenvalues that are still to be pinned down, fastest first.
    hints: Vec<Complex>,
    /// The process at the present pole, and the hint that it is near.
    inverse: Option<(Inverse, Option<Complex>)>,
    /// Newton's method and the hint that it began from, and whether it has failed on the first hint.
    newton: Option<(Newton, Complex)>,
    astray: bool,
    /// By how much the inner solves may be less exact, now that the eigenvector is mostly known.
    slack: f64,
    poles: usize,
    found: Vec<Eigenmode>,
    pub steps: u64,
    pub phases: Phases,
}

impl Search {
    /// `earlier` is the last grid's result.
    pub fn new(
        context: &Context,
        target: &Target,
        resolution: Resolution,
        earlier: Option<&Trial>,
    ) -> std::io::Result<Self> {
        let (common, mut model) = (&context.common, context.model(target, resolution));
        model.max_drift_frequency.fill(f64::INFINITY);
        let perturbation = structure::perturbation(common, target, &model);
        let mut pencil = Pencil::new(model, common.level)?;
        let (drive, transit) = (target.drive_rate(common), target.transit_rate(common));
        let start = pencil.sampled(&perturbation);
        let anchor = context.settings.anchors.as_ref().map(|anchors| anchors.of(target));
        let last = anchor.as_ref().filter(|own| own.vector.len() == start.len());
        let followed = last.filter(|_| context.settings.follow).map(|own| &own.rates);
        let hints = earlier.map(|trial| &trial.rates).or(followed).cloned().unwrap_or_default();
        let survey_tolerance = RESIDUAL_SHARE * context.settings.tolerance;
        // The longer tubes of the coarsest grid may hold new modes, and cost little without collisions.
        let coarsest = earlier.is_some_and(|trial| {
            let first = context.settings.first_resolution(common, target);
            [resolution, trial.resolution]
                .iter()
                .all(|&r| Resolution { poloidal_turns: first.poloidal_turns, ..r } == first)
        });
        let doubled =
            earlier.is_some_and(|trial| trial.resolution.poloidal_turns.ilog2() < resolution.poloidal_turns.ilog2());
        let survey =
            hints.len() < context.settings.eigenmodes || coarsest && doubled && common.physics.collisions.is_none();
        Ok(Self {
            start,
            anchored: anchor.is_some(),
            warm: last.map(|own| (own.rates[0], own.vector.clone())),
            hints: if survey { Vec::new() } else { hints },
            survey: [survey, false],
            wanted: context.settings.eigenmodes,
            tolerance: if anchor.is_some() { ANCHORED_RESIDUAL } else { survey_tolerance },
            survey_tolerance,
            pole: 0.3 * drive + 0.5 * transit,
            bandwidth: 0.8 * drive + transit,
            inverse: None,
            newton: None,
            astray: false,
            slack: 1.0,
            poles: 0,
            found: Vec::new(),
            steps: 0,
            phases: Phases::default(),
            pencil,
            resolution,
        })
    }

    pub fn over(&self) -> bool {
        self.inverse.is_none()
            && self.newton.is_none()
            && (!self.survey[0] && self.hints.is_empty() || self.poles == MOST_POLES)
    }

    fn collisional(&self) -> bool {
        self.pencil.model().physics.collisions.is_some()
    }

    fn exact(&self, estimate: &Estimate) -> bool {
        estimate.residual <= self.tolerance * growth_scale(estimate.rate)
    }

    /// Factorises, or uses the factors once.
    pub fn advance(&mut self) -> Result<(), Failure> {
        let (started, timeline) = (Instant::now(), self.pencil.model().domain.all.timeline.clone());
        if self.inverse.is_none() && self.newton.is_none() {
            let _span = timeline.phase("factorisation");
            self.factorise();
            self.phases.factorisation += started.elapsed().as_secs_f64();
            return Ok(());
        }
        let _span = timeline.phase("iteration");
        if let Some((newton, hint)) = self.newton.take() {
            self.advance_newton(newton, hint);
        } else if let Some((inverse, hint)) = self.inverse.take() {
            self.advance_inverse(inverse, hint)?;
        }
        self.steps += 1;
        self.phases.iteration += started.elapsed().as_secs_f64();
        Ok(())
    }

    fn factorise(&mut self) {
        let hint = (!self.survey[0]).then(|| self.hints.remove(0));
        self.survey = [false, self.survey[1] || hint.is_none()];
        self.poles += 1;
        let near = |rate: Complex| hint.is_some_and(|hint| (hint - rate).norm() < LOST * rate.norm());
        let (warm, collisional) = (self.warm.take_if(|warm| near(warm.0)), self.collisional());
        let start = warm.as_ref().map_or(&self.start, |warm| &warm.1);
        if let Some(hint) = hint.filter(|_| collisional && !std::mem::take(&mut self.astray)) {
            self.newton = Some((Newton::new(&mut self.pencil, hint, start), hint));
            return;
        }
        // Each step costs many solves with collisions, so the pole then stands closer.
        let offset = if collisional { 0.1 } else { 0.25 };
        let pole = hint.map_or(self.pole.into(), |hint| hint + offset * growth_scale(hint).max(0.2 * hint.norm()));
        (self.inverse, self.slack) = (Some((Inverse::new(&self.pencil, pole, start), hint)), 1.0);
    }

    fn advance_newton(&mut self, mut newton: Newton, hint: Complex) {
        let goal = self.tolerance * growth_scale(newton.rate);
        newton.advance(&mut self.pencil, goal);
        let lost = (newton.rate - hint).norm() > LOST * hint.norm() || self.already_found(newton.rate);
        // A rival need only be shown to be slower.
        let faster = self.found.iter().filter(|mode| mode.rate.re > newton.rate.re + 30.0 * newton.residual).count();
        if lost || newton.stalled() {
            self.hints.insert(0, hint);
            self.astray = true;
        } else if newton.residual > goal && faster < self.wanted {
            self.newton = Some((newton, hint));
        } else {
            self.settle(hint, newton.rate, newton.residual, &newton.vector);
        }
    }

    fn advance_inverse(&mut self, mut inverse: Inverse, hint: Option<Complex>) -> Result<(), Failure> {
        let inner = if hint.is_some() { self.slack * self.tolerance } else { 1e-3 };
        let stepped = inverse.advance(&mut self.pencil, inner.min(0.03));
        // Finding the estimates costs as much as a step once there are many.
        let due = stepped && inverse.steps().is_multiple_of(1 + inverse.steps() / 20) || inverse.steps() == MOST_STEPS;
        let mut done = false;
        if inverse.stalled() {
            return Err(Failure(
                "collisions are too strong for the eigenvalue method; set `flux_tube.method` to \"initial-value\""
                    .into(),
            ));
        } else if due {
            let estimates = inverse.estimates().ok_or_else(|| {
                Failure(
                    "the eigenvalue search became non-finite. The likely cause is an extreme value in the plasma"
                        .into(),
                )
            })?;
            done = match hint {
                None => self.review_survey(&inverse, estimates),
                Some(hint) => self.review_hint(&inverse, estimates, hint),
            };
        }
        self.inverse = (!done).then_some((inverse, hint));
        Ok(())
    }

    /// Those that grow by more than they are in doubt, as far as the rivals of the last one wanted.
    fn candidates(&self, mut estimates: Vec<Estimate>) -> Vec<Estimate> {
        estimates.retain(|estimate| estimate.rate.re > (3.0 * estimate.residual).max(NEUTRAL * self.pole));
        let least = estimates.get(self.wanted - 1).map_or(0.0, |last| RIVAL * last.rate.re);
        estimates.retain(|estimate| estimate.rate.re >= least);
        estimates.truncate(self.wanted + MOST_RIVALS);
        estimates
    }

    fn review_survey(&mut self, inverse: &Inverse, estimates: Vec<Estimate>) -> bool {
        let candidates = self.candidates(estimates);
        let growth = candidates.get(self.wanted - 1).map_or(0.0, |last| last.rate.re);
        let gain = 2.0 * growth * self.pole / (self.pole.powi(2) + self.bandwidth.powi(2)) * inverse.steps() as f64;
        // Inexact solves give only hints.
        let known = |estimate: &Estimate| {
            let fine = self.survey_tolerance * growth_scale(estimate.rate);
            estimate.residual <= if self.collisional() { 0.01 * estimate.rate.re } else { fine }
        };
        if inverse.steps() < MOST_STEPS && (gain < GAIN || !candidates.iter().take(self.wanted).all(known)) {
            return false;
        }
        for (place, estimate) in candidates.iter().enumerate() {
            let rival = place >= self.wanted && estimate.rate.re + 30.0 * estimate.residual < growth;
            if rival || self.exact(estimate) && !self.collisional() {
                self.keep(estimate.rate, &inverse.vector(estimate));
            } else {
                self.hints.push(estimate.rate);
            }
        }
        true
    }

    fn review_hint(&mut self, inverse: &Inverse, estimates: Vec<Estimate>, hint: Complex) -> bool {
        let distance = |estimate: &Estimate| (estimate.rate - inverse.pole()).norm() + estimate.residual;
        let new = |estimate: &&Estimate| !self.already_found(estimate.rate);
        let nearest = estimates.iter().filter(new).min_by(|a, b| distance(a).total_cmp(&distance(b))).cloned();
        let Some(nearest) = nearest else { return inverse.steps() == MOST_STEPS };
        self.slack = (0.1 * (nearest.rate - inverse.pole()).norm() / nearest.residual).max(1.0);
        // A mode that has all but stopped growing lies among the stable ones, and would take long to tell apart.
        let faded = inverse.steps() >= MOST_STEPS / 4 && nearest.rate.re + nearest.residual < RIVAL * hint.re;
        if !self.exact(&nearest) && !faded && inverse.steps() < MOST_STEPS {
            return false;
        }
        self.settle(hint, nearest.rate, nearest.residual, &inverse.vector(&nearest));
        true
    }

    fn already_found(&self, rate: Complex) -> bool {
        self.found.iter().any(|mode| (rate - mode.rate).norm() < 100.0 * self.tolerance * growth_scale(mode.rate))
    }

    /// Keeps what a hint has led to, or calls for a survey if a wanted mode has changed too much.
    fn settle(&mut self, hint: Complex, rate: Complex, residual: f64, vector: &[Complex]) {
        let held = (rate - hint).norm() < LOST * hint.norm() && rate.re > RIVAL * hint.re;
        if !held && self.found.len() < self.wanted && !self.survey[1] {
            (self.survey[0], self.hints, self.found) = (true, Vec::new(), Vec::new());
        } else if rate.re > residual.max(NEUTRAL * self.pole) {
            self.keep(rate, vector);
        }
    }

    /// Measures a mode, with the kernels that time steps use.
    fn keep(&mut self, rate: Complex, g: &[Complex]) {
        let miss: Vec<Complex> = self.pencil.apply(g).iter().zip(g).map(|(product, g)| product - rate * g).collect();
        let dual = |g: &[Complex]| self.pencil.dual(g);
        let residual = norm(&miss, &dual) / norm(g, &dual);
        let tube = self.pencil.load(g);
        let weights = structure::weights(&tube.budget(), structure::mean_square(tube, |_| 1.0));
        let details = Details::new(tube, structure::along_line(tube, 0), Some(weights));
        let verdict = Verdict {
            status: if residual <= 10.0 * self.tolerance * growth_scale(rate) {
                ModeStatus::Converged
            } else {
                ModeStatus::Unconverged
            },
            growth_rate: Some(rate.re),
            frequency: Some(-rate.im),
            residual: Some(residual / rate.norm()),
            edge: details.edge,
            ..Verdict::default()
        };
        let vector = if self.anchored { g.to_vec() } else { Vec::new() };
        self.found.push(Eigenmode { rate, verdict, details, vector });
    }

    /// Ranks beyond the last mode that grows are stable.
    pub fn conclude(mut self, context: &Context, target: &Target) -> (Trial, Vec<Details>) {
        self.found.sort_by(|a, b| b.rate.re.total_cmp(&a.rate.re));
        let least = self.found.get(self.wanted - 1).map_or(0.0, |last| RIVAL * last.rate.re);
        let rates: Vec<Complex> = self.found.iter().map(|mode| mode.rate).filter(|rate| rate.re >= least).collect();
        if let Some(mut anchor) = context.settings.anchors.as_ref().map(|anchors| anchors.of(target)) {
            anchor.vector = self.found.first_mut().map(|mode| std::mem::take(&mut mode.vector)).unwrap_or_default();
            anchor.rates.clone_from(&rates);
        }
        let stable = (Verdict { status: ModeStatus::Stable, ..Verdict::default() }, Details::default());
        let modes = self.found.into_iter().map(|mode| (mode.verdict, mode.details)).chain(std::iter::repeat(stable));
        let (verdicts, details) = modes.take(self.wanted).unzip();
        (Trial { resolution: self.resolution, verdicts, rates }, details)
    }
}
