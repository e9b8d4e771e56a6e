//! Automatic resolution: solve on finer grids and longer tubes until the answer stops changing.
//!
//! Each level is finer along every refined axis by enough to halve that axis's error, so the change
//! from one level to the next bounds the finer one's error. The exception is the edge of the trapped
//! electrons, where h jumps: that error falls slowly, so it is extrapolated away.

use super::measurement::Measurement;
use super::roughness::Unresolved;
use crate::keys::{Axis, Scheme};
use crate::setup::{Resolution, longer, refined};
use numerics::Complex;
use run::summary::ModeStatus;
use serde::{Deserialize, Serialize};

const MAX_LEVEL: i32 = 5;
const MAX_TURNS: usize = 300;
/// The share of the tolerance that the tube's length may use.
pub const LENGTH_SHARE: f64 = 0.4;
/// The order at which results with a sharp edge converge. docs/flux-tube.md gives the evidence.
const EDGE_ORDER: f64 = 1.5;
/// An extrapolation would go this much further were its order half a unit lower.
pub const ORDER_DOUBT: f64 = 0.6;
/// Each level divides an extrapolation by about this.
const EDGE_GAIN: f64 = 1.5;
/// Grids that agree to this have found the same mode.
pub const SAME_MODE: f64 = 0.3;

/// One grid and what it gave.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Trial {
    pub resolution: Resolution,
    /// One for each mode that is reported, fastest first.
    #[serde(rename = "verdicts")]
    pub measurements: Vec<Measurement>,
    /// γ − iω of those and of their rivals, for the next grid to start from.
    pub rates: Vec<Complex>,
    /// The faster modes that were set aside.
    #[serde(default)]
    pub unresolved: Vec<Unresolved>,
}

fn agree(coarse: &[Measurement], fine: &[Measurement], tolerance: f64) -> bool {
    coarse.iter().zip(fine).all(|(coarse, fine)| coarse.agrees(fine, tolerance))
}

/// The best answer from the trials so far.
#[derive(Default)]
pub struct Estimate {
    /// The trial that it rests on.
    pub trial: usize,
    pub measurements: Vec<Measurement>,
    /// The next best answer, which it is checked against. Empty if there is none.
    pub earlier: Vec<Measurement>,
    /// For each mode, the relative error that the order of its extrapolation may leave. Empty if there is none.
    pub order_doubts: Vec<f64>,
    resolved: bool,
    /// Whether a faster mode was set aside that a finer grid may yet resolve.
    overshadowed: bool,
}

impl Estimate {
    /// Whether this mode has a measurement that the refinement bears out. One may, though a slower one does not.
    pub fn holds(&self, rank: usize, tolerance: f64) -> bool {
        let measurement = &self.measurements[rank];
        let agrees =
            self.resolved || self.earlier.get(rank).is_some_and(|coarse| coarse.agrees(measurement, tolerance));
        agrees && !self.overshadowed && measurement.status != ModeStatus::Unconverged
    }
}

pub struct Convergence {
    /// Absent before the first trial.
    pub estimate: Option<Estimate>,
    /// The grid to try next, unless the estimate is final.
    pub next: Option<Resolution>,
}

pub struct Refinement<'a> {
    pub scheme: Scheme,
    pub first: Resolution,
    pub axes: &'a [Axis],
    pub tolerance: f64,
    /// The change with the length at which a tube is long enough.
    pub length_tolerance: f64,
    /// A tube whose ends hold less than this part of the peak |φ| is long enough without a trial.
    pub negligible_edge: f64,
    /// Whether the trapped electrons have a sharp edge.
    pub sharp_edge: bool,
    /// Whether a grid may be tried, given the memory.
    pub affordable: &'a dyn Fn(Resolution) -> bool,
}

impl Refinement<'_> {
    /// Replays the decisions so far, so that the trials are the only state.
    pub fn convergence(&self, trials: &[Trial]) -> Convergence {
        let mut estimate = None;
        let wanted = self.refine(trials, &mut estimate).err();
        Convergence { estimate, next: wanted.filter(|&wanted| trials.is_empty() || (self.affordable)(wanted)) }
    }

    /// Richardson's extrapolation of each mode that both grids have found, if it is called for.
    fn extrapolated(&self, coarse: &Trial, fine: &Trial) -> Option<Vec<Measurement>> {
        let cells = |trial: &Trial| (trial.resolution.parallel_points * trial.resolution.velocity_points) as f64;
        let weight = 1.0 / ((cells(fine) / cells(coarse)).powf(0.5 * EDGE_ORDER) - 1.0);
        let beyond = |(coarse, fine): (&Measurement, &Measurement)| {
            let [growth_rate, frequency] = [(coarse.growth_rate, fine.growth_rate), (coarse.frequency, fine.frequency)]
                .map(|(coarse, fine)| Some(fine? + weight * (fine? - coarse?)));
            let same =
                fine.status == ModeStatus::Converged && coarse.agrees(fine, SAME_MODE) && growth_rate > Some(0.0);
            if same { Measurement { growth_rate, frequency, ..fine.clone() } } else { fine.clone() }
        };
        let both = [Axis::ParallelPoints, Axis::VelocityPoints].iter().all(|axis| self.axes.contains(axis));
        (self.sharp_edge && both).then(|| coarse.measurements.iter().zip(&fine.measurements).map(beyond).collect())
    }

    /// Improves `best` step by step, and fails with the first grid that is needed and has not been tried.
    fn refine(&self, trials: &[Trial], best: &mut Option<Estimate>) -> Result<(), Resolution> {
        let find = |level: i32, poloidal_turns: usize| {
            let wanted = Resolution { poloidal_turns, ..refined(self.scheme, self.first, self.axes, level) };
            trials.iter().position(|trial| trial.resolution == wanted).ok_or(wanted)
        };
        let unchecked =
            |trial: usize| Estimate { trial, measurements: trials[trial].measurements.clone(), ..Estimate::default() };
        let open = |measurement: &Measurement| measurement.reaches_ends(self.negligible_edge);
        let (mut turns, mut long_enough) = (self.first.poloidal_turns, None::<usize>);
        let best = best.insert(unchecked(find(0, turns)?));
        for level in 0..MAX_LEVEL {
            // A tube that was long enough on a coarser grid still is, for the same mode.
            let known = long_enough.is_some_and(|earlier| {
                agree(&trials[earlier].measurements, &trials[best.trial].measurements, SAME_MODE)
            });
            while !known && self.axes.contains(&Axis::PoloidalTurns) && best.measurements.iter().any(open) {
                let longer = longer(turns);
                if longer > MAX_TURNS {
                    return Ok(());
                }
                let long = find(level, longer)?;
                if agree(&trials[best.trial].measurements, &trials[long].measurements, self.length_tolerance) {
                    long_enough = Some(best.trial);
                    break;
                }
                (*best, turns) = (unchecked(long), longer);
            }
            let (coarse, fine) = (&trials[best.trial], find(level + 1, turns)?);
            if fine == best.trial {
                best.resolved = true;
                break;
            }
            let own = &trials[fine].measurements;
            let (measurements, earlier) = match self.extrapolated(coarse, &trials[fine]) {
                // The first extrapolation has no other to be checked against, and stands only if it is small.
                Some(beyond) if best.earlier.is_empty() && agree(&coarse.measurements, own, self.tolerance) => {
                    (beyond, own.clone())
                }
                beyond => (beyond.unwrap_or_else(|| own.clone()), best.measurements.clone()),
            };
            let overshadowed = self.axes.contains(&Axis::ParallelPoints)
                && trials[fine].unresolved.iter().any(Unresolved::may_be_true);
            let resolved = agree(&earlier, &measurements, self.tolerance);
            let doubt = |(own, beyond): (&Measurement, &Measurement)| match own.status {
                ModeStatus::Converged => ORDER_DOUBT * own.distance(beyond),
                _ => 0.0,
            };
            let order_doubts: Vec<f64> = own.iter().zip(&measurements).map(doubt).collect();
            // Finer grids are worth their time only if they can bring that doubt within the tolerance.
            let finer =
                |level: i32| Resolution { poloidal_turns: turns, ..refined(self.scheme, self.first, self.axes, level) };
            let levels_left = (level + 2..=MAX_LEVEL).take_while(|&level| (self.affordable)(finer(level))).count();
            let within_reach = self.tolerance..=self.tolerance * EDGE_GAIN.powi(levels_left as i32);
            let improvable = order_doubts.iter().any(|doubt| within_reach.contains(doubt));
            *best = Estimate { trial: fine, resolved, overshadowed, order_doubts, measurements, earlier };
            // Finer grids are no help to a mode that needs more time.
            let unsettled = level > 0
                && [&coarse.measurements, own]
                    .iter()
                    .all(|measurements| measurements[0].status == ModeStatus::Unconverged);
            if (resolved && !improvable || unsettled) && !overshadowed {
                break;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Refines a growth rate of 1 whose error is of first order, and is `error` on the first grid.
    fn refine(error: f64, tolerance: f64) -> Estimate {
        let first =
            Resolution { poloidal_turns: 3, parallel_points: 12, velocity_points: 24, magnetic_moment_points: 12 };
        let refinement = Refinement {
            scheme: Scheme::Explicit,
            first,
            axes: &Axis::ALL,
            tolerance,
            length_tolerance: tolerance,
            negligible_edge: 1.0,
            sharp_edge: true,
            affordable: &|_| true,
        };
        let mut trials = Vec::new();
        while let Some(resolution) = refinement.convergence(&trials).next {
            let spacing = (288.0 / (resolution.parallel_points * resolution.velocity_points) as f64).sqrt();
            let (status, growth_rate) = (ModeStatus::Converged, Some(1.0 - error * spacing));
            let measurements = vec![Measurement { status, growth_rate, ..Measurement::default() }];
            trials.push(Trial { resolution, measurements, rates: Vec::new(), unresolved: Vec::new() });
        }
        refinement.convergence(&trials).estimate.unwrap()
    }

    #[test]
    fn the_doubt_in_an_extrapolation_covers_a_first_order_error() {
        for (error, reachable) in [(0.06, true), (0.15, false)] {
            let best = refine(error, 0.01);
            let miss = 1.0 - best.measurements[0].growth_rate.unwrap();
            assert!(best.holds(0, 0.01) && miss < 1.05 * best.order_doubts[0], "{error}: {miss}");
            assert_eq!([best.order_doubts[0] <= 0.01, miss <= 0.01], [reachable; 2], "{error}: {miss}");
        }
    }
}
