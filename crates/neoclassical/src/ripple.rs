//! The effective ripple, which sets the 1/ν transport of trapped particles (Nemov et al., Phys. Plasmas 6, 4622 (1999)):
//!
//! ```text
//! ε^(3/2) = πR₀²/(8√2 ⟨|∇r|⟩²) ∫ db′ Σ H²/I / ∫ ds/B,      b = B/B₀
//!
//! H = ∫ (ds/B) √(b′ − b) (4/b − 1/b′) |∇r| κ_g/b′,      I = ∫ (ds/B) √(1 − b/b′)
//! ```
//!
//! The sum is over the wells of a field line. In place of one endless line, many lines each give the wells that begin in
//! their first field period, which covers the surface evenly even where ι is nearly rational.

use numerics::Complex;
use plasma::Boozer;
use rayon::prelude::*;
use run::summary::Mean;
use std::f64::consts::{PI, SQRT_2, TAU};

/// The lines, the levels of b′, and the steps in a field period.
const POINTS: usize = 128;
/// The poloidal turns after which a well is given up. Longer ones hold few particles, whose drifts nearly cancel.
const TURNS: f64 = 8.0;

/// At each step of a period, the coefficient of exp imθ in b and in |∇r| κ_g, of which they are the real part.
fn planes(surface: &Boozer, steps: usize, order: usize) -> Vec<Vec<[Complex; 2]>> {
    let plane = |step: usize| {
        let mut sums = vec![[Complex::ZERO; 2]; order + 1];
        for own in &surface.harmonics {
            let [m, n] = own.numbers;
            let wave =
                Complex::new(own.cosine, -own.sine) * Complex::cis(TAU * f64::from(n) * step as f64 / steps as f64);
            let parts = [wave / surface.mean_field(), wave * Complex::new(0.0, surface.across(own.numbers))];
            let sums = sums[m.unsigned_abs() as usize].iter_mut().zip(parts);
            sums.for_each(|(sum, part)| *sum += if m < 0 { part.conj() } else { part });
        }
        sums
    };
    (0..steps).map(plane).collect()
}

/// Σ H²/I at one b′, over the wells that begin in the first `steps`. Between points b is linear, and the root is
/// integrated exactly.
fn wells(line: &[[f64; 2]], steps: usize, level: f64) -> f64 {
    let (mut total, mut well) = (0.0, None::<[f64; 2]>);
    for (step, ends) in line.windows(2).enumerate() {
        let [before, after] = [level - ends[0][0], level - ends[1][0]];
        if well.is_none() && step >= steps {
            break;
        }
        if before <= 0.0 && after > 0.0 {
            well = Some([0.0; 2]);
        }
        let Some([drift, action]) = &mut well else { continue };
        let [from, to] = [before, after].map(|depth| depth.max(0.0).sqrt());
        let inside = if before > 0.0 && after > 0.0 { 1.0 } else { (from * from + to * to) / (after - before).abs() };
        let root = inside * 2.0 / 3.0 * (from * from + from * to + to * to) / (from + to);
        let [field, curvature] = [0, 1].map(|part| 0.5 * (ends[0][part] + ends[1][part]));
        *drift += root * (4.0 / field - 1.0 / level) * curvature / (level * field * field);
        *action += root / (level.sqrt() * field * field);
        if after <= 0.0 {
            total += *drift * *drift / *action;
            well = None;
        }
    }
    total
}

fn with_points(surface: &Boozer, points: usize) -> f64 {
    let (order, turning) = (surface.orders()[0], surface.along([1, 0]) / surface.along([0, 1]));
    let (planes, periods) = (planes(surface, points, order), (TURNS / turning.abs()).clamp(16.0, 400.0) as usize);
    let range =
        surface.field_on(surface.orders().map(|own| 8 * own + 64)).into_iter().map(|own| own / surface.mean_field());
    let [least, most] = range.fold([f64::MAX, 0.0], |[least, most], own| [least.min(own), f64::max(most, own)]);
    let one_line = |index: usize| {
        let point = |step: usize| {
            let theta = TAU * (index as f64 + turning * step as f64) / points as f64;
            let (turn, terms) = (Complex::cis(theta), planes[step % points].iter().rev());
            let add = |[a, b]: [Complex; 2], own: &[Complex; 2]| [a * turn + own[0], b * turn + own[1]];
            let [field, curvature] = terms.fold([Complex::ZERO; 2], add);
            [field.re, curvature.re]
        };
        let line = Vec::from_iter((0..=periods * points).map(point));
        // Each line has its own levels, so that together they sample b′ finely.
        let offset = (index as f64 * 0.618_033_988_749_895).fract();
        let levels = (0..points).map(|level| least + (most - least) * (level as f64 + offset) / points as f64);
        let trapped: f64 = levels.map(|level| wells(&line, points, level)).sum();
        [trapped * (most - least) / points as f64, line[..points].iter().map(|[field, _]| field.powi(-2)).sum()]
    };
    let lines: Vec<[f64; 2]> = (0..points).into_par_iter().map(one_line).collect();
    let [trapped, length] = [0, 1].map(|part| lines.iter().map(|own| own[part]).sum::<f64>());
    (PI / (8.0 * SQRT_2) * (surface.major_radius / surface.mean_gradient).powi(2) * trapped / length).powf(2.0 / 3.0)
}

/// ε_eff of a stellarator's surface, with its change from half as many points.
pub fn effective_ripple(surface: &Boozer) -> Mean {
    let [coarse, mean] = [POINTS / 2, POINTS].map(|points| with_points(surface, points));
    Mean { mean, error: (mean - coarse).abs() }
}
