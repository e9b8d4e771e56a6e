//! The critical gradient: the factor on all temperature gradients at which a surface's leading long wave stops growing.

use crate::attempt::Attempt;
use catalogue::Case;
use run::summary::{Label, Mode, ModeStatus, Summary};
use serde::{Deserialize, Serialize};

/// The factors that are tried, in turn, on an unstable surface and on a stable one.
const LOWER: [f64; 4] = [0.8, 0.6, 0.4, 0.2];
const HIGHER: [f64; 4] = [1.3, 1.7, 2.2, 3.0];
/// In the main species' gyroradius: the largest ky of a long wave, and the ky that is followed if none grows.
const LONG: f64 = 1.0;
const USUAL: f64 = 0.4;

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Threshold {
    pub ky: f64,
    /// Absent if the growth neither stops nor starts among the factors that were tried.
    pub factor: Option<f64>,
    /// The factors that it is known to lie between. One is absent if it lies beyond all.
    pub between: [Option<f64>; 2],
}

/// Its growth rate, or zero if it does not grow.
pub fn growth(mode: &Mode) -> f64 {
    mode.growth_rate
        .filter(|_| mode.status != ModeStatus::Stable && mode.growth_rate_bound.is_none())
        .unwrap_or(0.0)
        .max(0.0)
}

/// From factors and their growth rates, which change from growing to not, or back, at most at the last.
fn estimate(ky: f64, mut points: Vec<[f64; 2]>) -> Threshold {
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let first = points.iter().position(|point| point[1] > 0.0).unwrap_or(points.len());
    let between = [first.checked_sub(1), Some(first)].map(|index| Some(points.get(index?)?[0]));
    let factor = between[0].zip(between[1]).map(|(stable, unstable)| match points[first..] {
        [[_, rate], [next, faster], ..] if faster > rate => {
            (unstable - rate * (next - unstable) / (faster - rate)).max(stable)
        }
        _ => 0.5 * (stable + unstable),
    });
    Threshold { ky, factor, between }
}

/// `run` makes the same run with more overrides.
pub fn find(case: &Case, summary: &Summary, run: impl Fn(&[String]) -> Attempt) -> Option<Threshold> {
    let tube = case.flux_tube("survey").ok()?;
    let (plasma, gyroradius) = (tube.plasma(), tube.plasma().main_species().gyroradius());
    let long = || {
        summary
            .modes
            .iter()
            .filter(|mode| mode.ky * gyroradius <= LONG * (1.0 + f64::from(tube.line().field_periods().is_some())))
    };
    // Microtearing modes carry little of the ions' heat, and have no sharp threshold.
    let merit = |mode: &Mode| if mode.label == Some(Label::Microtearing) { 0.0 } else { growth(mode) / mode.ky };
    let distance = |mode: &Mode| (mode.ky * gyroradius - USUAL).abs() + mode.kx.abs();
    let mode = long().max_by(|a, b| merit(a).total_cmp(&merit(b)).then(distance(b).total_cmp(&distance(a))))?;
    let (mut points, grows) = (vec![[1.0, merit(mode)]], merit(mode) > 0.0);
    for factor in if grows { LOWER } else { HIGHER } {
        let gradients = plasma
            .kinetic
            .iter()
            .map(|own| format!("species.{}.temperature_gradient={:.5}", own.name, factor * own.temperature_gradient));
        let keys = Vec::from_iter(gradients.chain([format!("modes.ky={}", mode.ky), format!("modes.kx={}", mode.kx)]));
        let rate = merit(run(&keys).summary()?.modes.first()?);
        points.push([factor, rate]);
        if (rate > 0.0) != grows {
            break;
        }
    }
    Some(estimate(mode.ky, points))
}

#[test]
fn a_threshold_is_where_a_straight_line_ends_and_never_beyond_what_was_seen() {
    let found = estimate(0.3, vec![[1.0, 0.5], [0.8, 0.3], [0.6, 0.1], [0.4, 0.0]]);
    assert!((found.factor.unwrap() - 0.5).abs() < 1e-12 && found.between == [Some(0.4), Some(0.6)]);
    assert_eq!(estimate(0.3, vec![[1.0, 0.5], [0.8, 0.49], [0.6, 0.0]]).factor, Some(0.6));
    assert_eq!(estimate(0.3, vec![[1.0, 0.0], [1.5, 0.2]]).factor, Some(1.25));
    assert_eq!(estimate(0.3, vec![[1.0, 0.5], [0.2, 0.4]]).between, [None, Some(0.2)]);
}
