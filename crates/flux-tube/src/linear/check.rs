//! Whether an answer is within the tolerance, where the case has set numerical keys.
//!
//! Refinement measures only the error of the sizes that it refines. So each fixed size is first *probed*, by raising
//! it alone on the coarsest grid, which is cheap and names the key at fault. An answer that survives is compared with
//! that of the [standard](crate::setup::Standard) numerics, which are refined for as long as the comparison is in doubt.

use super::context::Context;
use super::measurement::Measurement;
use super::progress::{Record, Stage};
use super::refinement::{Estimate, LENGTH_SHARE, SAME_MODE, Trial};
use crate::keys::Axis;
use crate::setup::{Doubt, Resolution, Target, longer, refined};
use run::summary::ModeStatus;

/// What the check makes of one mode.
#[derive(Clone, Debug)]
pub enum Finding {
    /// No key casts doubt on it.
    Sound,
    /// The case asks for no check.
    Unchecked,
    /// Raising this size alone turns the first measurement into the second.
    Sensitive(&'static str, [Measurement; 2]),
    /// The standard numerics give the first measurement, and gave the second on the grid before.
    Compared { standard: [Measurement; 2], agrees: bool },
    /// The check has not come to an end, or cannot.
    Unconfirmed,
}

pub struct Review {
    /// By rank.
    pub findings: Vec<Finding>,
    /// The solve that is needed next.
    pub next: Option<(Stage, Resolution)>,
}

struct Check<'a> {
    context: &'a Context,
    standard: &'a Context,
    target: &'a Target,
    record: &'a Record,
    best: &'a Estimate,
    /// By rank; none while it is open.
    findings: Vec<Option<Finding>>,
}

/// Replays the check so far, so that its solves are the only state.
pub fn review(context: &Context, target: &Target, record: &Record, best: &Estimate) -> Review {
    let (settings, doubts) = (&context.settings, context.doubts(target));
    let certain = |measurement: &Measurement| {
        measurement.status == ModeStatus::Stable
            && target.cannot_grow(&context.common)
            && !measurement.measures_a_wave()
    };
    let first = |(rank, measurement): (usize, &Measurement)| match &settings.frozen_grids {
        _ if !best.holds(rank, settings.tolerance) || certain(measurement) => Some(Finding::Sound),
        Some(frozen_grids) => Some(if frozen_grids.of(target).adequate { Finding::Sound } else { Finding::Unchecked }),
        None if doubts.is_empty() => Some(Finding::Sound),
        None => (!settings.convergence_check).then_some(Finding::Unchecked),
    };
    let (mut findings, mut next) = (best.measurements.iter().enumerate().map(first).collect(), None);
    if let Some(standard) = &context.standard {
        let mut check = Check { context, standard, target, record, best, findings };
        next = check.probe(&doubts).and_then(|()| check.compare()).err().filter(|_| !record.evidence.failed);
        findings = check.findings;
    }
    Review { findings: findings.into_iter().map(|finding| finding.unwrap_or(Finding::Unconfirmed)).collect(), next }
}

/// The trial that probes start from: the coarsest on the tube of the answer.
pub fn base<'a>(trials: &'a [Trial], best: &Estimate) -> &'a Trial {
    let turns = trials[best.trial].resolution.poloidal_turns;
    trials.iter().find(|trial| trial.resolution.poloidal_turns == turns).unwrap_or(&trials[best.trial])
}

impl Check<'_> {
    fn open(&self) -> Vec<usize> {
        (0..self.findings.len()).filter(|&rank| self.findings[rank].is_none()).collect()
    }

    /// The grid that probes one size, unless that is as large as the standard numerics are likely to need.
    fn raised(&self, base: Resolution, axis: Axis) -> Option<Resolution> {
        let first = self.standard.settings.first_resolution(&self.standard.common, self.target);
        if axis != Axis::PoloidalTurns {
            let scheme = self.context.common.scheme();
            let second = refined(scheme, first, &[axis], 1);
            return (axis.of(base) < axis.of(second)).then(|| refined(scheme, base, &[axis], 1));
        }
        let least = self.context.settings.least_turns(&self.context.common, self.target);
        let reaches = |&rank: &usize| self.best.measurements[rank].reaches_ends(self.context.negligible_edge());
        (base.poloidal_turns < least || self.open().iter().any(reaches))
            .then(|| Resolution { poloidal_turns: longer(base.poloidal_turns).max(least), ..base })
    }

    /// Fails with the first solve that is needed and has not been made.
    fn probe(&mut self, doubts: &[Doubt]) -> Result<(), (Stage, Resolution)> {
        let (base, tolerance) = (base(&self.record.trials, self.best), self.context.settings.tolerance);
        // A fixed step may be unstable on a finer grid.
        for doubt in doubts.iter().filter(|_| self.context.common.time.step.is_none()) {
            let Some(axis) = doubt.fixed.filter(|_| !self.open().is_empty()) else { continue };
            // Refinement itself judges the length in this way, so nothing more is needed if that is the only doubt.
            let decisive = axis == Axis::PoloidalTurns && doubts.len() == 1;
            let Some(wanted) = self.raised(base.resolution, axis) else {
                self.open().into_iter().for_each(|rank| self.findings[rank] = decisive.then_some(Finding::Sound));
                continue;
            };
            let Some(probe) = self.record.evidence.probes.iter().find(|trial| trial.resolution == wanted) else {
                if self.context.fits(self.target, wanted, self.context.method(self.record)) {
                    return Err((Stage::Probe, wanted));
                }
                continue;
            };
            for rank in self.open() {
                let (before, after) = (&base.measurements[rank], &probe.measurements[rank]);
                if after.status == ModeStatus::Unconverged || !before.agrees(&self.best.measurements[rank], SAME_MODE) {
                    continue;
                }
                if !before.agrees(after, tolerance) {
                    self.findings[rank] = Some(Finding::Sensitive(doubt.key, [before.clone(), after.clone()]));
                } else if decisive && before.agrees(after, LENGTH_SHARE * tolerance) {
                    self.findings[rank] = Some(Finding::Sound);
                }
            }
        }
        Ok(())
    }

    /// The same. The standard answer has an error of its own, so a close call has it refined to half the tolerance.
    fn compare(&mut self) -> Result<(), (Stage, Resolution)> {
        let (standard, trials) = (self.standard, &self.record.evidence.standard);
        let (method, tolerance) = (standard.settings.method, standard.settings.tolerance);
        for share in [1.0, 0.5] {
            let convergence = standard.convergence_to(self.target, trials, method, share * tolerance);
            let last = share < 1.0 && convergence.next.is_none();
            for rank in self.open() {
                let Some(found) = convergence.estimate.as_ref().filter(|found| !found.earlier.is_empty()) else {
                    break;
                };
                let (measurement, earlier) = (&found.measurements[rank], &found.earlier[rank]);
                let (miss, error) = (self.best.measurements[rank].distance(measurement), earlier.distance(measurement));
                let (known, near) = (found.holds(rank, tolerance), miss <= (0.5 * tolerance).max(tolerance - error));
                if known && (near || last) || miss > tolerance + 2.0 * error {
                    let (standard, agrees) = ([measurement.clone(), earlier.clone()], miss <= tolerance);
                    self.findings[rank] = Some(Finding::Compared { standard, agrees });
                }
            }
            let wanted = convergence
                .next
                .filter(|&wanted| !self.open().is_empty() && standard.fits(self.target, wanted, method));
            wanted.map_or(Ok(()), |wanted| Err((Stage::Standard, wanted)))?;
        }
        Ok(())
    }
}
