//! The length of the tube. A stellarator's need not be a whole number of turns.

use crate::keys::Scheme;
use case::{Refusal, within};
use numerics::splines::root;
use plasma::FieldLine;
use std::f64::consts::PI;

const KEY: &str = "geometry.poloidal_turns";
/// A tube is made up to this much longer or shorter so that its ends join.
const LEEWAY: f64 = 0.3;

/// A length as whole turns of the grid, and the part of a true turn that each of those spans. Arrays are one.
pub fn split(line: &dyn FieldLine, turns: f64) -> Result<(usize, f64), Refusal> {
    if line.field_periods().is_none() && within(KEY, turns, 1.0..=1024.0)?.fract() != 0.0 {
        return Err(Refusal::new(KEY, "an axisymmetric flux tube has a whole number of turns", "round it"));
    }
    if let Some(samples) = line.samples() {
        return Ok((1, within(KEY, turns, 0.05..=samples.turns())?));
    }
    let whole = within(KEY, turns, 0.05..=1024.0)?.round().max(1.0);
    Ok((whole as usize, turns / whole))
}

/// How many times shorter than a tokamak's the structure along the field is. Half as many points for
/// each field period as for each turn of a tokamak resolve it as well.
pub fn ripple(line: &dyn FieldLine) -> f64 {
    line.field_periods().map_or(1.0, |periods| (0.5 * periods).clamp(1.0, 16.0))
}

/// The mirror ratio beyond which the mirror force, rather than streaming, sets the explicit step. It is that of r/R = 0.43.
pub const TIGHT: f64 = 2.5;

/// The strongest field in the middle turn of the line, over the weakest.
pub fn mirror_ratio(line: &dyn FieldLine) -> f64 {
    let reach = PI * line.samples().map_or(1.0, |own| own.turns());
    let fields = || (-16..=16).map(|n| line.metric(reach * f64::from(n) / 16.0).field_strength);
    fields().fold(0.0, f64::max) / fields().fold(f64::INFINITY, f64::min)
}

/// The even number of points in each turn that does as well as `usual` in a tokamak of ordinary aspect ratio.
pub fn parallel_points(scheme: Scheme, line: &dyn FieldLine, usual: usize) -> usize {
    // The field's peak narrows as the root of the mirror ratio, and a grid that misses it converges erratically.
    let peak = if scheme == Scheme::Implicit { (mirror_ratio(line) / TIGHT).sqrt().clamp(1.0, 4.0) } else { 1.0 };
    2 * (0.5 * ripple(line) * peak * usual as f64).round() as usize
}

/// The nearest length at which the ends of a stellarator's tube shift kx/ky by a whole number of `aspect`s.
/// Its local shear swings far more than its mean grows, so there is usually one close by.
pub fn fitting(line: &dyn FieldLine, turns: f64, aspect: f64) -> Option<f64> {
    const STEPS: i32 = 60;
    let shift = |turns: f64| line.end_shift(turns) / aspect;
    let length = |step: i32| turns + LEEWAY * turns.min(1.0) * f64::from(step) / f64::from(STEPS);
    (0..STEPS).flat_map(|step| [[step, step + 1], [-step, -step - 1]]).find_map(|steps| {
        let [near, far] = steps.map(|step| shift(length(step)));
        let whole = if far > near { near.ceil() } else { near.floor() };
        ((near - whole) * (far - whole) <= 0.0).then(|| root(|turns| shift(turns) - whole, steps.map(length)))
    })
}

/// A warning if |B| jumps where the ends of a nonlinear tube are joined.
pub fn mismatch(line: &dyn FieldLine, turns: f64) -> Option<String> {
    let [start, end] = [-1.0, 1.0].map(|side| line.metric(side * std::f64::consts::PI * turns).field_strength);
    let jump = 100.0 * (end / start - 1.0).abs();
    (jump > 1.0).then(|| {
        format!("|B| differs by {jump:.0}% between the ends of the tube, which are joined; try another `{KEY}` or field line")
    })
}
