//! The fastest eigenmodes of one wavenumber on one grid.
//!
//! A [`Survey`], with a real pole, looks at a wide range of frequencies. Its rough eigenvalues, and those of a coarser
//! grid, are *guesses*, which are then converged with a pole close by: with collisions by Newton's method, unless that
//! fails. Modes that the grid does not resolve are set aside, and the search goes on among the slower ones.

use super::context::Context;
use super::guesses::Guesses;
use super::refinement::Trial;
use super::roughness::Unresolved;
use super::spectrum::{RIVAL, Spectrum};
use super::structure::{self, Details};
use super::survey::Survey;
use crate::eigen::{Factorisation, LinearOperator, Newton, RitzPair, ShiftInvert, growth_scale};
use crate::setup::{ARNOLDI_STEPS, Resolution, Target};
use crate::step::Phases;
use numerics::Complex;
use run::Failure;
use std::time::Instant;

/// The share of the tolerance for a residual. Eigenvalues of this operator may be off by tens of times more.
const RESIDUAL_SHARE: f64 = 0.005;
/// The residual, over the growth rate, at which a mode's shape is known and its eigenvalue is a good guess.
const ROUGHLY: f64 = 0.01;
/// The slower modes that are converged too, since they may overtake those that are wanted.
const MOST_RIVALS: usize = 2;
/// A mode that moves further than this part of |λ| between grids may be another one.
const LOST: f64 = 0.25;
/// Two surveys have seen one mode if they agree to this part of |λ|.
const SEEN: f64 = 0.05;
/// Growth below this part of a survey's pole cannot be told from none.
const NEUTRAL: f64 = 1e-3;
/// Once the wanted modes are found, the fast ions' surveys look only for growth above this part of their poles.
const FAST_GROWTH: f64 = 0.15;
const MOST_POLES: usize = 60;
/// The residual of a mode on a frozen grid, whose differences from run to run must stand above its error.
const FROZEN_RESIDUAL: f64 = 1e-7;

/// What a pole is for: a survey, by its place; or a guess, by Arnoldi's process or by Newton's method.
#[derive(Clone, Copy)]
enum Purpose {
    Survey(usize),
    Guess(Complex),
    Newton(Complex),
}

enum Work {
    Factorising(Factorisation, Purpose),
    Factorised(Factorisation, Purpose),
    Arnoldi(ShiftInvert, Purpose),
    /// With the guess that it began from.
    Newton(Newton, Complex),
}

pub struct Search {
    linear: LinearOperator,
    resolution: Resolution,
    start: Vec<Complex>,
    /// The last run's fastest rate and its vector, from which a guess near that starts.
    warm: Option<(Complex, Vec<Complex>)>,
    wanted: usize,
    tolerance: f64,
    /// That which ends a survey.
    survey_tolerance: f64,
    surveys: Vec<Survey>,
    /// The places of those that are still to come.
    coming: std::ops::Range<usize>,
    /// The growth rate above which the bulk's survey has missed nothing, once there has been one.
    bound: Option<f64>,
    /// Rough eigenvalues that are still to be converged, fastest first.
    guesses: Vec<Complex>,
    /// Those of them that the last grid did not resolve.
    suspects: Vec<Complex>,
    work: Option<Work>,
    /// Whether Newton's method has failed on the first guess.
    newton_failed: bool,
    /// By how much the inner solves may be less exact, now that the eigenvector is mostly known.
    slack: f64,
    poles: usize,
    found: Spectrum,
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
        let mut linear = LinearOperator::new(model, common.level)?;
        let (start, surveys) = (linear.sampled(&perturbation), Survey::all(common, target));
        let frozen = context.settings.frozen_grids.as_ref().map(|frozen_grids| frozen_grids.of(target));
        let last = frozen.as_ref().filter(|own| own.vector.len() == start.len());
        let followed = last.filter(|_| context.settings.follow).map(|own| &own.rates);
        let Guesses { survey, rates, suspects, unresolved } =
            Guesses::new(context, target, resolution, earlier, followed);
        let survey_tolerance = RESIDUAL_SHARE * context.settings.tolerance;
        let tolerance = if frozen.is_some() { FROZEN_RESIDUAL } else { survey_tolerance };
        Ok(Self {
            start,
            warm: last.map(|own| (own.rates[0], own.vector.clone())),
            guesses: rates,
            coming: 0..if survey { surveys.len() } else { 0 },
            wanted: context.settings.eigenmodes,
            tolerance,
            survey_tolerance,
            surveys,
            suspects,
            bound: None,
            work: None,
            newton_failed: false,
            slack: 1.0,
            poles: 0,
            found: Spectrum::new(*target, tolerance, frozen.is_some(), unresolved),
            steps: 0,
            phases: Phases::default(),
            linear,
            resolution,
        })
    }

    pub fn over(&self) -> bool {
        self.work.is_none() && (self.coming.is_empty() && self.guesses.is_empty() || self.poles == MOST_POLES)
    }

    fn collisional(&self) -> bool {
        self.linear.model().physics.collisions.is_some()
    }

    fn exact(&self, estimate: &RitzPair) -> bool {
        estimate.residual <= self.tolerance * growth_scale(estimate.rate)
    }

    /// Does a part of a factorisation, or uses the factors once.
    pub fn advance(&mut self) -> Result<(), Failure> {
        let (started, timeline) = (Instant::now(), self.linear.model().domain.all.timeline.clone());
        let iterating = matches!(self.work, Some(Work::Arnoldi(..) | Work::Newton(..)));
        let _span = timeline.phase(if iterating { "iteration" } else { "factorisation" });
        self.work = match self.work.take() {
            None => Some(self.next_pole()),
            Some(Work::Factorising(mut factors, purpose)) => Some(if factors.advance(&self.linear) {
                Work::Factorised(factors, purpose)
            } else {
                Work::Factorising(factors, purpose)
            }),
            Some(Work::Factorised(factors, purpose)) => Some(self.begin(factors, purpose)),
            Some(Work::Newton(newton, guess)) => self.advance_newton(newton, guess),
            Some(Work::Arnoldi(arnoldi, purpose)) => self.advance_arnoldi(arnoldi, purpose)?,
        };
        self.steps += u64::from(iterating);
        *(if iterating { &mut self.phases.iteration } else { &mut self.phases.factorisation }) +=
            started.elapsed().as_secs_f64();
        Ok(())
    }

    fn next_pole(&mut self) -> Work {
        self.poles += 1;
        let (purpose, pole) = if let Some(place) = self.coming.next() {
            (Purpose::Survey(place), self.surveys[place].pole.into())
        } else {
            let guess = self.guesses.remove(0);
            // Each step costs many solves with collisions, so the pole then stands closer.
            let offset = if self.collisional() { 0.1 } else { 0.25 };
            if self.collisional() && !std::mem::take(&mut self.newton_failed) {
                (Purpose::Newton(guess), Newton::pole(guess))
            } else {
                (Purpose::Guess(guess), guess + offset * growth_scale(guess).max(0.2 * guess.norm()))
            }
        };
        Work::Factorising(Factorisation::new(&self.linear, pole), purpose)
    }

    fn begin(&mut self, factors: Factorisation, purpose: Purpose) -> Work {
        let near = |rate: Complex| match purpose {
            Purpose::Survey(_) => false,
            Purpose::Guess(guess) | Purpose::Newton(guess) => (guess - rate).norm() < LOST * rate.norm(),
        };
        let (resolvent, warm) = (factors.finish(&self.linear), self.warm.take_if(|warm| near(warm.0)));
        let start = warm.as_ref().map_or(&self.start, |warm| &warm.1);
        self.slack = 1.0;
        match purpose {
            Purpose::Newton(guess) => Work::Newton(Newton::new(&mut self.linear, resolvent, guess, start), guess),
            _ => Work::Arnoldi(ShiftInvert::new(&self.linear, resolvent, start), purpose),
        }
    }

    fn advance_newton(&mut self, mut newton: Newton, guess: Complex) -> Option<Work> {
        let goal = self.tolerance * growth_scale(newton.rate);
        newton.advance(&mut self.linear, goal);
        let lost = (newton.rate - guess).norm() > LOST * guess.norm() || self.found.contains(newton.rate);
        // A rival need only be shown to be slower.
        let faster = self.found.rates().filter(|rate| rate.re > newton.rate.re + 30.0 * newton.residual).count();
        let dismissed = self.suspect_is_known(guess, newton.rate, newton.residual)
            && self.unresolved(guess, &newton.vector).is_some();
        if lost || newton.stalled() {
            self.guesses.insert(0, guess);
            self.newton_failed = true;
        } else if newton.residual > goal && faster < self.wanted && !dismissed {
            return Some(Work::Newton(newton, guess));
        } else {
            self.settle(guess, newton.rate, newton.residual, &newton.vector);
        }
        None
    }

    fn advance_arnoldi(&mut self, mut arnoldi: ShiftInvert, purpose: Purpose) -> Result<Option<Work>, Failure> {
        let inner = if matches!(purpose, Purpose::Survey(_)) { 1e-3 } else { self.slack * self.tolerance };
        let stepped = arnoldi.advance(&mut self.linear, inner.min(0.03));
        // Finding the estimates costs as much as a step once there are many.
        let due =
            stepped && arnoldi.steps().is_multiple_of(1 + arnoldi.steps() / 20) || arnoldi.steps() == ARNOLDI_STEPS;
        let mut done = false;
        if arnoldi.stalled() {
            return Err(Failure(
                "collisions are too strong for the eigenvalue method; set `flux_tube.method` to \"initial-value\""
                    .into(),
            ));
        } else if due {
            let estimates = arnoldi.estimates().ok_or_else(|| {
                Failure(
                    "the eigenvalue search became non-finite. The likely cause is an extreme value in the plasma"
                        .into(),
                )
            })?;
            done = match purpose {
                Purpose::Survey(0) => self.review_survey(&arnoldi, &estimates),
                Purpose::Survey(place) => self.review_fast_survey(&arnoldi, &estimates, self.surveys[place]),
                Purpose::Guess(guess) | Purpose::Newton(guess) => self.review_guess(&arnoldi, &estimates, guess),
            };
        }
        Ok((!done).then_some(Work::Arnoldi(arnoldi, purpose)))
    }

    /// Whether a guess is of an unresolved mode, and has led to a shape that is known.
    fn suspect_is_known(&self, guess: Complex, rate: Complex, residual: f64) -> bool {
        self.suspects.contains(&guess) && residual < ROUGHLY * rate.re
    }

    /// The mode, if the grid does not resolve it.
    fn unresolved(&mut self, rate: Complex, g: &[Complex]) -> Option<Unresolved> {
        Unresolved::new(rate, &structure::along_line(self.linear.load(g), 0))
    }

    /// The resolved modes among these, as far as the rivals of the last one wanted, and the unresolved ones above them.
    fn candidates<'a>(&mut self, arnoldi: &ShiftInvert, growing: &[&'a RitzPair]) -> [Vec<&'a RitzPair>; 2] {
        let mut lists: [Vec<&RitzPair>; 2] = Default::default();
        for &estimate in growing {
            let least = lists[0].get(self.wanted - 1).map_or(0.0, |last| RIVAL * last.rate.re);
            if estimate.rate.re < least || lists[0].len() == self.wanted + MOST_RIVALS {
                break;
            }
            lists[usize::from(self.unresolved(estimate.rate, &arnoldi.vector(estimate)).is_some())].push(estimate);
        }
        lists
    }

    fn review_survey(&mut self, arnoldi: &ShiftInvert, estimates: &[RitzPair]) -> bool {
        let (bound, last) = (self.surveys[0].bound(arnoldi.steps()), arnoldi.steps() == ARNOLDI_STEPS);
        let growing = growing(estimates, NEUTRAL * self.surveys[0].pole);
        let slowest = |list: &[&RitzPair], wanted: usize| list.get(wanted - 1).map_or(0.0, |last| last.rate.re);
        if !last && slowest(&growing, self.wanted) < bound {
            return false;
        }
        let [candidates, unresolved] = self.candidates(arnoldi, &growing);
        let growth = slowest(&candidates, self.wanted);
        // Inexact solves give only guesses.
        let known = |estimate: &&RitzPair| {
            let fine = self.survey_tolerance * growth_scale(estimate.rate);
            estimate.residual <= if self.collisional() { ROUGHLY * estimate.rate.re } else { fine }
        };
        if !last && (growth < bound || !candidates.iter().take(self.wanted).all(known)) {
            return false;
        }
        // An estimate that grows by more than its residual, but not by enough to be followed, is not ruled out.
        let doubtful = estimates.iter().filter(|own| (own.residual..=3.0 * own.residual).contains(&own.rate.re));
        self.bound = Some(doubtful.map(|estimate| estimate.rate.re).fold(bound, f64::max));
        let surest = |estimate: &&RitzPair| estimate.rate.re - 3.0 * estimate.residual;
        if let Some(least_damped) = estimates.iter().max_by(|a, b| surest(a).total_cmp(&surest(b))) {
            self.found.show(&mut self.linear, &arnoldi.vector(least_damped));
        }
        unresolved.into_iter().for_each(|estimate| self.keep(arnoldi, estimate));
        for (place, estimate) in candidates.into_iter().enumerate() {
            let rival = place >= self.wanted && estimate.rate.re + 30.0 * estimate.residual < growth;
            if rival || self.exact(estimate) && !self.collisional() {
                self.keep(arnoldi, estimate);
            } else {
                self.guesses.push(estimate.rate);
            }
        }
        true
    }

    /// Takes as guesses the modes that no lower pole has seen.
    fn review_fast_survey(&mut self, arnoldi: &ShiftInvert, estimates: &[RitzPair], survey: Survey) -> bool {
        let mut seen: Vec<Complex> = self.found.rates().chain(self.guesses.clone()).collect();
        seen.sort_by(|a, b| b.re.total_cmp(&a.re));
        let growth = seen.get(self.wanted - 1).map_or(0.0, |last| last.re);
        let sought = if growth > 0.0 { growth.max(FAST_GROWTH * survey.pole) } else { 0.0 };
        if arnoldi.steps() < ARNOLDI_STEPS && sought < survey.bound(arnoldi.steps()) {
            return false;
        }
        seen.extend(self.found.unresolved.iter().map(|mode| mode.rate));
        let mut new = growing(estimates, (RIVAL * growth).max(10.0 * NEUTRAL * survey.pole));
        new.retain(|own| seen.iter().all(|rate| (own.rate - rate).norm() > SEEN * rate.norm() + 3.0 * own.residual));
        let [candidates, unresolved] = self.candidates(arnoldi, &new);
        unresolved.into_iter().for_each(|estimate| self.keep(arnoldi, estimate));
        self.guesses.extend(candidates.iter().map(|estimate| estimate.rate));
        self.guesses.sort_by(|a, b| b.re.total_cmp(&a.re));
        true
    }

    fn review_guess(&mut self, arnoldi: &ShiftInvert, estimates: &[RitzPair], guess: Complex) -> bool {
        let distance = |estimate: &RitzPair| (estimate.rate - arnoldi.pole()).norm() + estimate.residual;
        let new = |estimate: &&RitzPair| !self.found.contains(estimate.rate);
        let nearest = estimates.iter().filter(new).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let Some(nearest) = nearest else { return arnoldi.steps() == ARNOLDI_STEPS };
        self.slack = (0.1 * (nearest.rate - arnoldi.pole()).norm() / nearest.residual).max(1.0);
        // A mode that has all but stopped growing lies among the stable ones, and would take long to tell apart.
        let faded = arnoldi.steps() >= ARNOLDI_STEPS / 4 && nearest.rate.re + nearest.residual < RIVAL * guess.re;
        let dismissed = self.suspect_is_known(guess, nearest.rate, nearest.residual)
            && self.unresolved(guess, &arnoldi.vector(nearest)).is_some();
        if !self.exact(nearest) && !faded && !dismissed && arnoldi.steps() < ARNOLDI_STEPS {
            return false;
        }
        self.settle(guess, nearest.rate, nearest.residual, &arnoldi.vector(nearest));
        true
    }

    /// Keeps what a guess has led to, or calls for a survey if a wanted mode has changed too much.
    fn settle(&mut self, guess: Complex, rate: Complex, residual: f64, vector: &[Complex]) {
        let grows = rate.re > residual.max(NEUTRAL * self.surveys[0].pole);
        let near = (rate - guess).norm() < LOST * guess.norm() && rate.re > RIVAL * guess.re;
        let held = near && grows && self.unresolved(rate, vector).is_none();
        if !held && self.found.rates().count() < self.wanted && self.bound.is_none() {
            self.guesses.clear();
            self.found.clear();
            self.coming = 0..self.surveys.len();
        } else if grows {
            self.found.add(&mut self.linear, rate, vector.to_vec());
        } else {
            // The survey saw growth that could be neither converged nor ruled out.
            self.bound = self.bound.map(|bound| bound.max(guess.re));
        }
    }

    /// Measures the mode of an estimate, and keeps it.
    fn keep(&mut self, arnoldi: &ShiftInvert, estimate: &RitzPair) {
        self.found.add(&mut self.linear, estimate.rate, arnoldi.vector(estimate));
    }

    pub fn conclude(self, context: &Context) -> (Trial, Vec<Details>) {
        // A search that was cut short has not ruled out its remaining guesses, nor anything if a survey is missing.
        let bound = self.bound.filter(|_| self.coming.is_empty());
        let bound = bound.map(|bound| self.guesses.iter().map(|guess| guess.re).fold(bound, f64::max));
        self.found.conclude(context, self.resolution, bound)
    }
}

/// Those that grow by more than they are in doubt, and by more than `least`.
fn growing(estimates: &[RitzPair], least: f64) -> Vec<&RitzPair> {
    estimates.iter().filter(|estimate| estimate.rate.re > (3.0 * estimate.residual).max(least)).collect()
}
