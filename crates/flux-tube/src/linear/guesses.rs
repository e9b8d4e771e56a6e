//! Where the search on a new grid starts, given what the last grid found.

use super::context::Context;
use super::refinement::Trial;
use super::roughness::Unresolved;
use crate::setup::{Resolution, Target};
use numerics::Complex;

#[derive(Default)]
pub struct Guesses {
    /// Whether all frequencies must be surveyed. There are then no guesses.
    pub survey: bool,
    /// Rough values of γ − iω.
    pub rates: Vec<Complex>,
    /// Those of them that the last grid did not resolve, and this finer one may.
    pub suspects: Vec<Complex>,
    /// The unresolved modes that are carried over, since this grid is no finer along the field.
    pub unresolved: Vec<Unresolved>,
}

impl Guesses {
    /// `earlier` is the last grid's result, and `followed` the rates of an earlier run that this one is to follow.
    pub fn new(
        context: &Context,
        target: &Target,
        resolution: Resolution,
        earlier: Option<&Trial>,
        followed: Option<&Vec<Complex>>,
    ) -> Self {
        let (common, settings) = (&context.common, &context.settings);
        let rates = earlier.map(|trial| &trial.rates).or(followed).cloned().unwrap_or_default();
        // The longer tubes of the coarsest grid may hold new modes, and cost little without collisions.
        let lengthened = earlier.is_some_and(|trial| {
            let first = settings.first_resolution(common, target);
            let coarsest = |grid: Resolution| Resolution { poloidal_turns: first.poloidal_turns, ..grid } == first;
            let doubled = trial.resolution.poloidal_turns.ilog2() < resolution.poloidal_turns.ilog2();
            coarsest(resolution) && coarsest(trial.resolution) && doubled
        });
        if rates.len() < settings.eigenmodes || lengthened && common.physics.collisions.is_none() {
            return Self { survey: true, ..Self::default() };
        }
        // A mode that may only have been too narrow is followed until a finer grid tells.
        let narrow = earlier.iter().flat_map(|trial| &trial.unresolved).filter(|mode| mode.may_be_true());
        let finer = earlier.is_some_and(|trial| trial.resolution.parallel_points < resolution.parallel_points);
        let (suspects, unresolved): (Vec<Unresolved>, _) = narrow.partition(|_| finer);
        let suspects: Vec<Complex> = suspects.iter().map(|mode| mode.rate).collect();
        Self { survey: false, rates: [rates, suspects.clone()].concat(), suspects, unresolved }
    }
}
