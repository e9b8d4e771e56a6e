//! The fastest eigenmodes of one wavenumber on one grid.
//!
//! A [`Survey`], with a real pole, looks at a wide range of frequencies. What it leaves inexact, and what a coarser
//! grid has found, is then pinned down with a pole close by: with collisions by Newton's method, unless that
//! goes astray. Modes that the grid does not resolve are set aside, and the search goes on beneath them.

use super::Context;
use super::inverse::{Estimate, Inverse, MOST_STEPS};
use super::ladder::Trial;
use super::newton::Newton;
use super::parity::Parity;
use super::roughness::Unresolved;
use super::structure::{self, Details};
use super::survey::Survey;
use super::target::Target;
use super::verdict::{Verdict, growth_scale};
use crate::grid::Resolution;
use crate::tube::{Factorisation, Pencil, Phases};
use numerics::Complex;
use numerics::krylov::norm;
use run::Failure;
use run::summary::ModeStatus;
use std::time::Instant;

/// The share of the tolerance for a residual. Eigenvalues of this operator may be off by tens of times more.
const RESIDUAL_SHARE: f64 = 0.005;
/// The residual, over the growth rate, at which a mode's shape is known and its eigenvalue is a good hint.
const ROUGHLY: f64 = 0.01;
/// A mode with this part of the slowest reported one's growth may overtake it on a finer grid.
const RIVAL: f64 = 0.7;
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
/// The residual of an anchored mode, whose differences from run to run must stand above its error.
const ANCHORED_RESIDUAL: f64 = 1e-7;

struct Eigenmode {
    rate: Complex,
    verdict: Verdict,
    details: Details,
    /// Kept only for an anchor.
    vector: Vec<Complex>,
}

/// What a pole is for: a survey, by its place; or a hint, by Arnoldi's process or by Newton's method.
#[derive(Clone, Copy)]
enum Aim {
    Survey(usize),
    Hint(Complex),
    Newton(Complex),
}

enum Work {
    Factorising(Factorisation, Aim),
    Factorised(Factorisation, Aim),
    Inverse(Inverse, Aim),
    /// With the hint that it began from.
    Newton(Newton, Complex),
}

pub struct Search {
    pencil: Pencil,
    target: Target,
    resolution: Resolution,
    start: Vec<Complex>,
    anchored: bool,
    /// The anchor's fastest rate and its vector, from which a hint near that starts.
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
    /// Rough eigenvalues that are still to be pinned down, fastest first.
    hints: Vec<Complex>,
    /// Those of them that the last grid did not resolve.
    suspects: Vec<Complex>,
    work: Option<Work>,
    /// Whether Newton's method has failed on the first hint.
    astray: bool,
    /// By how much the inner solves may be less exact, now that the eigenvector is mostly known.
    slack: f64,
    poles: usize,
    found: Vec<Eigenmode>,
    unresolved: Vec<Unresolved>,
    /// The shape to show if no mode is found: the fastest unresolved one's, or else the least damped one's.
    shape: Details,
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
        let (start, surveys) = (pencil.sampled(&perturbation), Survey::all(common, target));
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
        // A mode that may only have been too narrow is followed until a finer grid tells.
        let narrow = earlier.iter().filter(|_| !survey).flat_map(|trial| &trial.unresolved);
        let finer = earlier.is_some_and(|trial| trial.resolution.parallel_points < resolution.parallel_points);
        let (suspects, unresolved): (Vec<Unresolved>, _) =
            narrow.filter(|mode| mode.may_be_true()).partition(|_| finer);
        let suspects: Vec<Complex> = suspects.iter().map(|mode| mode.rate).collect();
        Ok(Self {
            start,
            anchored: anchor.is_some(),
            warm: last.map(|own| (own.rates[0], own.vector.clone())),
            hints: if survey { Vec::new() } else { [hints, suspects.clone()].concat() },
            coming: 0..if survey { surveys.len() } else { 0 },
            wanted: context.settings.eigenmodes,
            tolerance: if anchor.is_some() { ANCHORED_RESIDUAL } else { survey_tolerance },
            survey_tolerance,
            surveys,
            suspects,
            unresolved,
            bound: None,
            work: None,
            astray: false,
            slack: 1.0,
            poles: 0,
            found: Vec::new(),
            shape: Details::default(),
            steps: 0,
            phases: Phases::default(),
            target: *target,
            pencil,
            resolution,
        })
    }

    pub fn over(&self) -> bool {
        self.work.is_none() && (self.coming.is_empty() && self.hints.is_empty() || self.poles == MOST_POLES)
    }

    fn collisional(&self) -> bool {
        self.pencil.model().physics.collisions.is_some()
    }

    fn exact(&self, estimate: &Estimate) -> bool {
        estimate.residual <= self.tolerance * growth_scale(estimate.rate)
    }

    /// Does a part of a factorisation, or uses the factors once.
    pub fn advance(&mut self) -> Result<(), Failure> {
        let (started, timeline) = (Instant::now(), self.pencil.model().domain.all.timeline.clone());
        let iterating = matches!(self.work, Some(Work::Inverse(..) | Work::Newton(..)));
        let _span = timeline.phase(if iterating { "iteration" } else { "factorisation" });
        self.work = match self.work.take() {
            None => Some(self.next_pole()),
            Some(Work::Factorising(mut factors, aim)) => Some(if factors.advance(&self.pencil) {
                Work::Factorised(factors, aim)
            } else {
                Work::Factorising(factors, aim)
            }),
            Some(Work::Factorised(factors, aim)) => Some(self.begin(factors, aim)),
            Some(Work::Newton(newton, hint)) => self.advance_newton(newton, hint),
            Some(Work::Inverse(inverse, aim)) => self.advance_inverse(inverse, aim)?,
        };
        self.steps += u64::from(iterating);
        *(if iterating { &mut self.phases.iteration } else { &mut self.phases.factorisation }) +=
            started.elapsed().as_secs_f64();
        Ok(())
    }

    fn next_pole(&mut self) -> Work {
        self.poles += 1;
        let (aim, pole) = if let Some(place) = self.coming.next() {
            (Aim::Survey(place), self.surveys[place].pole.into())
        } else {
            let hint = self.hints.remove(0);
            // Each step costs many solves with collisions, so the pole then stands closer.
            let offset = if self.collisional() { 0.1 } else { 0.25 };
            if self.collisional() && !std::mem::take(&mut self.astray) {
                (Aim::Newton(hint), Newton::pole(hint))
            } else {
                (Aim::Hint(hint), hint + offset * growth_scale(hint).max(0.2 * hint.norm()))
            }
        };
        Work::Factorising(Factorisation::new(&self.pencil, pole), aim)
    }

    fn begin(&mut self, factors: Factorisation, aim: Aim) -> Work {
        let near = |rate: Complex| match aim {
            Aim::Survey(_) => false,
            Aim::Hint(hint) | Aim::Newton(hint) => (hint - rate).norm() < LOST * rate.norm(),
        };
        let (resolvent, warm) = (factors.finish(&self.pencil), self.warm.take_if(|warm| near(warm.0)));
        let start = warm.as_ref().map_or(&self.start, |warm| &warm.1);
        self.slack = 1.0;
        match aim {
            Aim::Newton(hint) => Work::Newton(Newton::new(&mut self.pencil, resolvent, hint, start), hint),
            _ => Work::Inverse(Inverse::new(&self.pencil, resolvent, start), aim),
        }
    }

    fn advance_newton(&mut self, mut newton: Newton, hint: Complex) -> Option<Work> {
        let goal = self.tolerance * growth_scale(newton.rate);
        newton.advance(&mut self.pencil, goal);
        let lost = (newton.rate - hint).norm() > LOST * hint.norm() || self.already_found(newton.rate);
        // A rival need only be shown to be slower.
        let faster = self.found.iter().filter(|mode| mode.rate.re > newton.rate.re + 30.0 * newton.residual).count();
        let dismissed =
            self.judgeable(hint, newton.rate, newton.residual) && self.judge(hint, &newton.vector).is_some();
        if lost || newton.stalled() {
            self.hints.insert(0, hint);
            self.astray = true;
        } else if newton.residual > goal && faster < self.wanted && !dismissed {
            return Some(Work::Newton(newton, hint));
        } else {
            self.settle(hint, newton.rate, newton.residual, &newton.vector);
        }
        None
    }

    fn advance_inverse(&mut self, mut inverse: Inverse, aim: Aim) -> Result<Option<Work>, Failure> {
        let inner = if matches!(aim, Aim::Survey(_)) { 1e-3 } else { self.slack * self.tolerance };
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
            done = match aim {
                Aim::Survey(0) => self.review_survey(&inverse, &estimates),
                Aim::Survey(place) => self.review_fast_survey(&inverse, &estimates, self.surveys[place]),
                Aim::Hint(hint) | Aim::Newton(hint) => self.review_hint(&inverse, &estimates, hint),
            };
        }
        Ok((!done).then_some(Work::Inverse(inverse, aim)))
    }

    /// Whether a hint is of an unresolved mode, and has led to a shape that is known.
    fn judgeable(&self, hint: Complex, rate: Complex, residual: f64) -> bool {
        self.suspects.contains(&hint) && residual < ROUGHLY * rate.re
    }

    /// The mode, if the grid does not resolve it.
    fn judge(&mut self, rate: Complex, g: &[Complex]) -> Option<Unresolved> {
        Unresolved::new(rate, &structure::along_line(self.pencil.load(g), 0))
    }

    fn show(&mut self, g: &[Complex]) {
        let tube = self.pencil.load(g);
        self.shape = Details::new(tube, structure::along_line(tube, 0), None);
    }

    /// The resolved modes among these, as far as the rivals of the last one wanted, and the unresolved ones above them.
    fn candidates<'a>(&mut self, inverse: &Inverse, growing: &[&'a Estimate]) -> [Vec<&'a Estimate>; 2] {
        let mut lists: [Vec<&Estimate>; 2] = Default::default();
        for &estimate in growing {
            let least = lists[0].get(self.wanted - 1).map_or(0.0, |last| RIVAL * last.rate.re);
            if estimate.rate.re < least || lists[0].len() == self.wanted + MOST_RIVALS {
                break;
            }
            lists[usize::from(self.judge(estimate.rate, &inverse.vector(estimate)).is_some())].push(estimate);
        }
        lists
    }

    fn review_survey(&mut self, inverse: &Inverse, estimates: &[Estimate]) -> bool {
        let (bound, last) = (self.surveys[0].bound(inverse.steps()), inverse.steps() == MOST_STEPS);
        let growing = growing(estimates, NEUTRAL * self.surveys[0].pole);
        let slowest = |list: &[&Estimate], wanted: usize| list.get(wanted - 1).map_or(0.0, |last| last.rate.re);
        if !last && slowest(&growing, self.wanted) < bound {
            return false;
        }
        let [candidates, unresolved] = self.candidates(inverse, &growing);
        let growth = slowest(&candidates, self.wanted);
        // Inexact solves give only hints.
        let known = |estimate: &&Estimate| {
            let fine = self.survey_tolerance * growth_scale(estimate.rate);
            estimate.residual <= if self.collisional() { ROUGHLY * estimate.rate.re } else { fine }
        };
        if !last && (growth < bound || !candidates.iter().take(self.wanted).all(known)) {
            return false;
        }
        // An estimate that grows by more than its residual, but not by enough to be followed, is not ruled out.
        let doubtful = estimates.iter().filter(|own| (own.residual..=3.0 * own.residual).contains(&own.rate.re));
        self.bound = Some(doubtful.map(|estimate| estimate.rate.re).fold(bound, f64::max));
        let surest = |estimate: &&Estimate| estimate.rate.re - 3.0 * estimate.residual;
        if let Some(least_damped) = estimates.iter().max_by(|a, b| surest(a).total_cmp(&surest(b))) {
            self.show(&inverse.vector(least_damped));
        }
        unresolved.into_iter().for_each(|estimate| self.keep(estimate.rate, inverse.vector(estimate)));
        for (place, estimate) in candidates.into_iter().enumerate() {
            let rival = place >= self.wanted && estimate.rate.re + 30.0 * estimate.residual < growth;
            if rival || self.exact(estimate) && !self.collisional() {
                self.keep(estimate.rate, inverse.vector(estimate));
            } else {
                self.hints.push(estimate.rate);
            }
        }
        true
    }

    /// Takes as hints the modes that no lower pole has seen.
    fn review_fast_survey(&mut self, inverse: &Inverse, estimates: &[Estimate], survey: Survey) -> bool {
        let mut seen: Vec<Complex> = self.found.iter().map(|mode| mode.rate).chain(self.hints.clone()).collect();
        seen.sort_by(|a, b| b.re.total_cmp(&a.re));
        let growth = seen.get(self.wanted - 1).map_or(0.0, |last| last.re);
        let sought = if growth > 0.0 { growth.max(FAST_GROWTH * survey.pole) } else { 0.0 };
        if inverse.steps() < MOST_STEPS && sought < survey.bound(inverse.steps()) {
            return false;
        }
        seen.extend(self.unresolved.iter().map(|mode| mode.rate));
        let mut new = growing(estimates, (RIVAL * growth).max(10.0 * NEUTRAL * survey.pole));
        new.retain(|own| seen.iter().all(|rate| (own.rate - rate).norm() > SEEN * rate.norm() + 3.0 * own.residual));
        let [candidates, unresolved] = self.candidates(inverse, &new);
        unresolved.into_iter().for_each(|estimate| self.keep(estimate.rate, inverse.vector(estimate)));
        self.hints.extend(candidates.iter().map(|estimate| estimate.rate));
        self.hints.sort_by(|a, b| b.re.total_cmp(&a.re));
        true
    }

    fn review_hint(&mut self, inverse: &Inverse, estimates: &[Estimate], hint: Complex) -> bool {
        let distance = |estimate: &Estimate| (estimate.rate - inverse.pole()).norm() + estimate.residual;
        let new = |estimate: &&Estimate| !self.already_found(estimate.rate);
        let nearest = estimates.iter().filter(new).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let Some(nearest) = nearest else { return inverse.steps() == MOST_STEPS };
        self.slack = (0.1 * (nearest.rate - inverse.pole()).norm() / nearest.residual).max(1.0);
        // A mode that has all but stopped growing lies among the stable ones, and would take long to tell apart.
        let faded = inverse.steps() >= MOST_STEPS / 4 && nearest.rate.re + nearest.residual < RIVAL * hint.re;
        let dismissed = self.judgeable(hint, nearest.rate, nearest.residual)
            && self.judge(hint, &inverse.vector(nearest)).is_some();
        if !self.exact(nearest) && !faded && !dismissed && inverse.steps() < MOST_STEPS {
            return false;
        }
        self.settle(hint, nearest.rate, nearest.residual, &inverse.vector(nearest));
        true
    }

    fn already_found(&self, rate: Complex) -> bool {
        self.found.iter().any(|mode| (rate - mode.rate).norm() < 100.0 * self.tolerance * growth_scale(mode.rate))
    }

    /// Keeps what a hint has led to, or calls for a survey if a wanted mode has changed too much.
    fn settle(&mut self, hint: Complex, rate: Complex, residual: f64, vector: &[Complex]) {
        let grows = rate.re > residual.max(NEUTRAL * self.surveys[0].pole);
        let near = (rate - hint).norm() < LOST * hint.norm() && rate.re > RIVAL * hint.re;
        let held = near && grows && self.judge(rate, vector).is_none();
        if !held && self.found.len() < self.wanted && self.bound.is_none() {
            (self.hints, self.found, self.unresolved) = Default::default();
            self.coming = 0..self.surveys.len();
        } else if grows {
            self.keep(rate, vector.to_vec());
        } else {
            // The survey saw growth that could be neither pinned down nor ruled out.
            self.bound = self.bound.map(|bound| bound.max(hint.re));
        }
    }

    /// Measures a mode, with the kernels that time steps use, or sets it aside if it is not resolved.
    fn keep(&mut self, rate: Complex, mut g: Vec<Complex>) {
        let potential = structure::along_line(self.pencil.load(&g), 0);
        if let Some(mode) = Unresolved::new(rate, &potential) {
            if self.unresolved.iter().all(|other| other.rate.re < rate.re) {
                self.show(&g);
            }
            return self.unresolved.push(mode);
        }
        let miss: Vec<Complex> = self.pencil.apply(&g).iter().zip(&g).map(|(product, g)| product - rate * g).collect();
        let dual = |g: &[Complex]| self.pencil.dual(g);
        let residual = norm(&miss, &dual) / norm(&g, &dual);
        let vector = if self.anchored { g.clone() } else { Vec::new() };
        if let Some(parity) = Parity::of(self.pencil.model(), &self.target, &potential) {
            parity.project(&mut g);
        }
        let tube = self.pencil.load(&g);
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
        self.found.push(Eigenmode { rate, verdict, details, vector });
    }

    /// Ranks beyond the last mode that grows are stable, if a survey says so and not even an unresolved mode grows.
    pub fn conclude(mut self, context: &Context) -> (Trial, Vec<Details>) {
        self.found.sort_by(|a, b| b.rate.re.total_cmp(&a.rate.re));
        let slowest = self.found.get(self.wanted - 1).map(|last| last.rate.re);
        let least = RIVAL * slowest.unwrap_or(0.0);
        let rates: Vec<Complex> = self.found.iter().map(|mode| mode.rate).filter(|rate| rate.re >= least).collect();
        if let Some(mut anchor) = context.settings.anchors.as_ref().map(|anchors| anchors.of(&self.target)) {
            anchor.vector = self.found.first_mut().map(|mode| std::mem::take(&mut mode.vector)).unwrap_or_default();
            anchor.rates.clone_from(&rates);
        }
        let bound = self.bound.filter(|_| self.coming.is_empty());
        let bound = bound.map(|bound| self.hints.iter().map(|hint| hint.re).fold(bound, f64::max));
        self.unresolved.retain(|mode| mode.rate.re > slowest.or(bound).unwrap_or(0.0));
        let unresolved = self.found.is_empty() && !self.unresolved.is_empty();
        let status = if bound.is_some() && !unresolved { ModeStatus::Stable } else { ModeStatus::Unconverged };
        let rest = Verdict { status, bound: bound.filter(|_| !unresolved), unresolved, ..Verdict::default() };
        let shape = self.found.is_empty().then(|| (rest.clone(), self.shape));
        let modes = self.found.into_iter().map(|mode| (mode.verdict, mode.details)).chain(shape);
        let (verdicts, details) = modes.chain(std::iter::repeat((rest, Details::default()))).take(self.wanted).unzip();
        (Trial { resolution: self.resolution, verdicts, rates, unresolved: self.unresolved }, details)
    }
}

/// Those that grow by more than they are in doubt, and by more than `least`.
fn growing(estimates: &[Estimate], least: f64) -> Vec<&Estimate> {
    estimates.iter().filter(|estimate| estimate.rate.re > (3.0 * estimate.residual).max(least)).collect()
}
