//! How a run chooses its box and its grid, and moves to them.

use super::edges;
use super::transfer::Turbulence;
use super::turbulence::Nonlinear;
use crate::keys::Axis;
use crate::probe;
use crate::setup::{Size, Sizes};
use crate::summary::Change;
use run::{Failure, Note};
use std::time::Instant;

/// A run never has more than this many times the points that it was planned with.
const MOST_GROWTH: f64 = 6.0;
/// A shorter run than this, in R₀/v_t, is unlikely to saturate, so its linear waves are left until it has.
const SHORTEST_RUN: f64 = 100.0;

impl Nonlinear {
    /// Whether the run can have these sizes, while it still holds its present ones.
    fn fits(&self, sizes: Sizes) -> bool {
        let size = |own: Sizes| Size::new(&self.common, own.wavenumbers(), own.resolution);
        let (new, decomposition) = (size(sizes), self.ranks.decomposition);
        let bytes = [self.sizes, sizes].map(|own| size(own).part(decomposition, self.resources).bytes);
        let fits = new.unknowns() <= MOST_GROWTH * size(self.settings.sizes).unknowns()
            && bytes[0] + bytes[1] + Turbulence::bytes(&*self.tube) <= self.memory as f64
            && decomposition.0.iter().zip(new.limits()).all(|(&ranks, limit)| ranks <= limit);
        self.ranks.all.any([!fits]) == [false]
    }

    /// Whether linear waves are to be followed before the next step.
    pub(super) fn is_surveying(&self) -> bool {
        let (state, settings) = (&self.state, &self.settings);
        let begins = state.clock.steps == 0 && settings.end >= SHORTEST_RUN * self.common.time_unit();
        let wanted = settings.convergence_check || !settings.refine.is_empty();
        wanted && state.findings.is_none() && !self.schedule.counts_steps() && (begins || state.turbulent)
    }

    /// Follows linear waves for a moment, or acts on what they have shown.
    pub(super) fn survey(&mut self, notes: &mut Vec<Note>) -> Result<(), Failure> {
        let (started, all, free) = (Instant::now(), self.ranks.all.clone(), &self.settings.refine);
        let allows = |axis: Axis, resolution| free.contains(&axis) && self.fits(Sizes { resolution, ..self.sizes });
        let range = self.sizes.widest_range(free);
        let waves = match self.state.survey.findings(&self.common, self.sizes.resolution, range, &allows) {
            Err(waves) => waves,
            Ok(findings) => {
                let refined = Sizes { resolution: findings.resolution, ..self.sizes };
                let fitted = findings.peak.map(|peak| refined.around(&self.common, peak, free));
                let sizes = fitted.filter(|&own| self.fits(own)).unwrap_or(refined);
                (self.state.findings, self.state.survey) = (Some(findings), Default::default());
                return self.resize(sizes, "the linear modes ask for other sizes", notes);
            }
        };
        self.state.survey.0.extend(probe::follow(
            (&self.common, self.sizes.wavenumbers()),
            &all,
            waves,
            &mut self.probes,
        )?);
        self.state.phases.survey += started.elapsed().as_secs_f64();
        Ok(())
    }

    /// Grows the box at an edge that saturated turbulence has reached.
    pub(super) fn grow(&mut self, notes: &mut Vec<Note>) -> Result<(), Failure> {
        let window = self.window();
        let (mut sizes, mut signs) = (self.sizes, Vec::new());
        // What is left of the run must be able to saturate again.
        if self.settings.end - self.state.clock.time < SHORTEST_RUN * self.common.time_unit() {
            return Ok(());
        }
        for (axis, sign) in edges::reached(&window, &self.sizes) {
            if self.settings.refine.contains(&axis) && self.fits(sizes.grown(&self.common, axis)) {
                sizes = sizes.grown(&self.common, axis);
                signs.push(sign);
            }
        }
        self.resize(sizes, &signs.join(", and "), notes)
    }

    /// Goes on with these sizes, and begins its averages again.
    fn resize(&mut self, sizes: Sizes, reason: &str, notes: &mut Vec<Note>) -> Result<(), Failure> {
        let (old, time) = (self.sizes, self.state.clock.time);
        if sizes == old {
            return Ok(());
        }
        let present = (self.state.clock.steps > 0).then(|| Turbulence::of(&*self.tube));
        self.rebuild(sizes).map_err(|error| Failure(format!("the box could not be made larger: {error}")))?;
        self.fill(present.as_ref());
        let (state, grid) = (&mut self.state, &self.tube.model().grid);
        if present.is_some() {
            state.samples.iter_mut().for_each(|sample| sample.move_to(old.wavenumbers(), grid));
            state.snapshots.move_to(old.wavenumbers(), grid);
            state.since = state.samples.len() - 1;
        } else {
            (state.samples, state.snapshots) = Default::default();
        }
        state.begin_again(sizes);
        state.changes.push(Change { time, reason: reason.into() });
        let now = sizes.describe(self.common.scheme());
        notes.push(Note::Information(format!("at t = {}, {reason}: the run now has {now}", case::rounded(time))));
        if present.is_none() { self.sample(true) } else { Ok(()) }
    }
}
