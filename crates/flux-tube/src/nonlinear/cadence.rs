//! The length of an implicit step.
//!
//! The stable step is a bound, from the highest peak of the flow and the shortest wave. Particles leave that peak before
//! such a wave can grow, and fast electrons soonest of all, so a step several times longer may be stable. A run therefore
//! stretches its step for as long as the scheme's own damping stays a small part of all dissipation. That measures the
//! step's error too, and a growing numerical wave shows in it while it has only 10⁻⁵ of the free energy.
//!
//! Each new length costs a factorisation, so a run keeps one for as long as it can.

use run::Clock;
use serde::{Deserialize, Serialize};

/// A new step is this much shorter than it needs to be, and one that could be `SLACK` times longer is changed.
const MARGIN: f64 = 1.04;
const SLACK: f64 = 1.2;
/// Between samples a step can only be halved. That is done if it is this many times too long.
const OVERSTEP: f64 = 1.3;
/// The scheme's damping over the other dissipation, below which the step is stretched, above which it is shortened, and
/// above which it is taken to be unstable.
const QUIET: f64 = 0.01;
const LOUD: f64 = 0.02;
const UNSTABLE: f64 = 0.08;
/// It is unstable too if that share is not quiet, and has risen this many times in one step. Doubling a step gives eight.
const SURGE: f64 = 12.0;
/// The factor on the stretch at each sample, and that once it is near to one that has been unstable.
const GROWTH: f64 = 1.1;
const CREEP: f64 = 1.005;
/// The part of an unstable stretch that is taken to be safe.
const RETREAT: f64 = 0.8;

/// What a run knows before a step.
pub struct Limits {
    /// The stable step with no flow, and with the present one.
    pub linear: f64,
    pub stable: f64,
    /// The time between samples.
    pub interval: f64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Cadence {
    /// The steps from one sample to the next.
    count: f64,
    /// The samples at the last step.
    samples: u64,
    /// Since that sample: the steps, and the sums of the counts that the bound asked for and of the damping's shares.
    steps: f64,
    bounds: f64,
    shares: f64,
    /// The step that is wanted over the stable one, and the most that is thought safe.
    stretch: f64,
    safe: Option<f64>,
    /// The last step over the stable one.
    last: f64,
    /// The damping's share in that step.
    #[serde(default)]
    share: f64,
}

impl Cadence {
    /// The next step.
    pub fn step(&mut self, Limits { linear, stable, interval }: Limits, clock: &Clock) -> f64 {
        let (bound, stretch) = (interval / stable, self.stretch.max(1.0));
        let needed = |bound: f64| (bound / stretch).max(interval / linear);
        if self.count == 0.0 || clock.samples != std::mem::replace(&mut self.samples, clock.samples) {
            let [steps, bounds, shares] = [&mut self.steps, &mut self.bounds, &mut self.shares].map(std::mem::take);
            let needed = needed(bound.max(bounds / steps));
            if needed > self.count || SLACK * needed < self.count {
                self.count = (MARGIN * needed).ceil();
            }
            if shares > LOUD * steps {
                self.stretch = stretch.min(self.last) / GROWTH;
            } else if shares < QUIET * steps && stretch < SLACK * MARGIN * GROWTH * self.last {
                self.stretch = stretch * if self.safe.is_some_and(|safe| stretch >= safe) { CREEP } else { GROWTH };
            }
        }
        while needed(bound) > OVERSTEP * self.count {
            self.count *= 2.0;
        }
        (self.steps, self.bounds, self.last) = (self.steps + 1.0, self.bounds + bound, bound / self.count);
        interval / self.count
    }

    /// Takes note of the scheme's damping in that step, over the other dissipation. With none it does not stretch.
    pub fn note(&mut self, share: Option<f64>) {
        let share = share.unwrap_or(0.5 * (QUIET + LOUD));
        let before = std::mem::replace(&mut self.share, share);
        self.shares += share;
        // A wave that a halved step has stopped stays loud for a while, but grows no more.
        let unstable = if before > UNSTABLE { 2.0 * before } else { (SURGE * before).clamp(QUIET, UNSTABLE) };
        if share > unstable && self.last > 1.0 {
            (self.safe, self.stretch) = (Some(RETREAT * self.last), 0.5 * self.last);
            self.count *= 2.0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use run::{Schedule, TimeTable};

    /// The steps to t = 200 if the bound is 0.01, and the damping's share is `share` of the step.
    fn steps(mut share: impl FnMut(f64) -> Option<f64>) -> Vec<f64> {
        let (schedule, mut clock, mut cadence) =
            (Schedule::new(&TimeTable::default(), 200.0, 1.0), Clock::default(), Cadence::default());
        let mut steps = Vec::new();
        while !schedule.over(&clock) {
            let wanted = cadence.step(Limits { linear: 0.5, stable: 0.01, interval: 1.0 }, &clock);
            let step = schedule.tick(&mut clock, wanted).step;
            assert!((step / wanted - 1.0).abs() < 1e-9, "the schedule takes the step as it is");
            cadence.note(share(step));
            steps.push(step);
        }
        steps
    }

    #[test]
    fn the_step_stays_just_below_where_it_is_unstable_and_seldom_changes() {
        let steps = steps(|step| Some(if step > 0.05 { 1.0 } else { 0.0 }));
        let changes = steps.windows(2).filter(|pair| (pair[0] / pair[1] - 1.0).abs() > 1e-6).count();
        let unstable = steps.iter().filter(|&&step| step > 0.05).count();
        // It returns to 0.8 of an unstable step, and first takes 17 samples to get there. A factorisation costs a few steps.
        assert!(
            200.0 / steps.len() as f64 > 0.6 * 0.05 && unstable < 5 && 100 * changes < steps.len(),
            "{} {unstable} {changes}",
            steps.len()
        );
    }

    #[test]
    fn a_wave_that_appears_far_beyond_the_limit_is_stopped_at_once() {
        // A smooth flow holds no short waves, so the step may be far longer than is stable before one shows.
        let (mut time, mut share, mut peak) = (0.0, 1e-4_f64, 0.0_f64);
        steps(|step| {
            time += step;
            share = (share * if time > 60.0 && step > 0.3 { 28.0 } else { 0.8 }).max(1e-4);
            peak = peak.max(share);
            Some(share)
        });
        // The step is stretched only while the share is quiet, so one unstable step can do no more than this.
        assert!((QUIET..=28.0 * QUIET).contains(&peak), "{peak}");
    }

    #[test]
    fn the_step_is_never_stretched_unasked_or_beyond_the_linear_limit() {
        assert!(steps(|_| None).iter().all(|&step| step <= 0.01));
        assert!(steps(|_| Some(0.0)).iter().all(|&step| step <= 0.5));
    }
}
