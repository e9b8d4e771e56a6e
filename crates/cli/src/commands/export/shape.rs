//! A tokamak surface in the extended Miller form that IMAS stores:
//!
//! ```text
//! R = R₀ + r cos(θ + Σ cₙ cos nθ + sₙ sin nθ),      Z = Z₀ + κ r sin θ
//! ```

use numerics::splines::{peak, root};
use plasma::FieldLine;
use plasma::equilibrium::Outline;
use std::f64::consts::{PI, TAU};

const HARMONICS: usize = 7;
const POINTS: usize = 64;

pub struct Shape {
    pub outline: Outline,
    /// From n = 0.
    pub cosines: Vec<f64>,
    pub sines: Vec<f64>,
}

/// R and Z of the surface that lies `offset` further out in r, at the line's own θ.
pub fn position(line: &dyn FieldLine, offset: f64, theta: f64) -> [f64; 2] {
    let frame = line.frame(theta);
    let out = offset / line.metric(theta).perpendicular[0].sqrt();
    let [x, y, z] = [0, 1, 2].map(|n| frame.position[n] + out * frame.normal[n]);
    [x.hypot(y), z]
}

impl Shape {
    pub fn fit(line: &dyn FieldLine, offset: f64) -> Self {
        let curve = |theta: f64| position(line, offset, theta);
        let outline = Outline::of(curve);
        // The line's θ rises anticlockwise from near the outboard midplane.
        let [bottom, top] = [-1.0, 1.0]
            .map(|side| peak(|theta| side * curve(theta)[1], [side * 0.5 * PI - 1.5, side * 0.5 * PI + 1.5], 16));
        let (outer, inner) =
            (peak(|theta| curve(theta)[0], [-1.5, 1.5], 16), peak(|theta| -curve(theta)[0], [PI - 1.5, PI + 1.5], 16));
        let skews = (0..POINTS).map(|n| TAU * (n as f64 + 0.5) / POINTS as f64 - 0.5 * PI).map(|angle| {
            let height = outline.centre[1] + outline.elongation * outline.half_width * angle.sin();
            let theta = root(
                |theta| curve(theta)[1] - height,
                if angle < 0.5 * PI { [bottom, top] } else { [top, bottom + TAU] },
            );
            let across = ((curve(theta)[0] - outline.centre[0]) / outline.half_width).clamp(-1.0, 1.0).acos();
            (
                angle,
                if theta < outer {
                    -across
                } else if theta < inner {
                    across
                } else {
                    TAU - across
                } - angle,
            )
        });
        let skews: Vec<(f64, f64)> = skews.collect();
        let [cosines, sines] = [f64::cos, f64::sin].map(|wave| {
            let sum = |n: usize| skews.iter().map(|(angle, skew)| skew * wave(n as f64 * angle)).sum::<f64>();
            (0..HARMONICS).map(|n| sum(n) * if n == 0 { 1.0 } else { 2.0 } / POINTS as f64).collect()
        });
        Self { outline, cosines, sines }
    }
}
