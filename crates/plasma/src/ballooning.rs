//! The limit on the pressure gradient that ideal ballooning modes of high n set. At the margin
//!
//! ```text
//! d/dθ [(k⊥² b·∇θ/B) dξ/dθ] − (dβ/dr) (ky/(B b·∇θ)) k·(b × κ)/B ξ = 0
//! ```
//!
//! and a surface is unstable if a solution has two zeros (Connor, Hastie & Taylor, Phys. Rev. Lett. 40, 396 (1978)).

use crate::{FieldLine, Metric};
use std::f64::consts::{PI, TAU};

/// The points in a turn, the turns on each side, and the ballooning angles that are tried.
const POINTS: usize = 96;
const TURNS: i32 = 12;
const ANGLES: u32 = 12;
/// The limit is sought in these steps of α = −q²R₀ dβ/dr, up to the last.
const STEP: f64 = 0.15;
const STEPS: u32 = 80;

/// Whether a tokamak's surface is unstable at its own dβ/dr.
pub fn is_unstable(line: &dyn FieldLine) -> bool {
    let step = TAU / POINTS as f64;
    let (drive, twist) = (-line.beta_gradient(), line.twist());
    let metrics: Vec<Metric> = (0..POINTS).map(|n| line.metric((n as f64 + 0.5) * step - PI)).collect();
    (0..ANGLES).any(|angle| {
        // ξ, and the bending force that goes with its slope.
        let (mut displacement, mut force) = (0.0, 1.0);
        let places = (-TURNS..=TURNS).flat_map(|turn| metrics.iter().map(move |metric| (f64::from(turn), metric)));
        for (turn, metric) in places {
            let kx = twist * (turn - f64::from(angle) / f64::from(ANGLES));
            let give =
                0.5 * step * metric.field_strength / (metric.wavenumber_squared(kx, 1.0) * metric.parallel_gradient);
            displacement += give * force;
            force -= step
                * drive
                * metric.jacobian()
                * (kx * metric.curvature_drift[0] + metric.curvature_drift[1])
                * displacement;
            displacement += give * force;
            if displacement < 0.0 {
                return true;
            }
        }
        false
    })
}

/// The least −dβ/dr at which the surface is unstable, with its shear kept and its force balance redone. There is none if it
/// stays stable, or if this kind of line cannot be given another gradient.
pub fn limit(line: &dyn FieldLine) -> Option<f64> {
    let step = STEP / (line.safety_factor().powi(2) * line.major_radius());
    line.with_beta_gradient(0.0)?;
    let fails = |drop: f64| line.with_beta_gradient(-drop).is_some_and(|other| is_unstable(&*other));
    let mut upper = (1..=STEPS).map(|n| f64::from(n) * step).find(|&drop| fails(drop))?;
    for halving in 1..=8 {
        let middle = upper - step / f64::from(1 << halving);
        upper = if fails(middle) { middle } else { upper };
    }
    Some(upper)
}

#[test]
fn the_s_alpha_model_has_its_known_limit_and_its_second_stable_region() {
    use crate::analytic::{SAlpha, Surface};
    let line = |shear: f64, alpha: f64| SAlpha {
        surface: Surface { major_radius: 1.0, radius: 0.0, safety_factor: 1.0, shear },
        alpha,
        linear_field: false,
    };
    // At ŝ = 1 the unstable band is from α = 0.61 to 2.6 (Lortz & Nührenberg, Phys. Lett. A 68, 49 (1978)).
    assert!((limit(&line(1.0, 0.0)).unwrap() - 0.61).abs() < 0.015);
    // That is at a ballooning angle of zero. Other angles put the second stable region further off.
    assert!(is_unstable(&line(1.0, 2.4)) && is_unstable(&line(1.0, 3.2)) && !is_unstable(&line(1.0, 6.0)));
    assert_eq!(limit(&line(-0.5, 0.0)), None);
}
