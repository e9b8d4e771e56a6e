//! Miller's shape of a tokamak's surface, in the extended form of Arbon, Candy & Belli, Plasma Phys. Control. Fusion 63,
//! 012001 (2021), and its fit to any surface:
//!
//! ```text
//! R = R₀ + r cos(θ + Σ cₙ cos nθ + sₙ sin nθ),      Z = Z₀ + κ r sin θ
//! ```
//!
//! The triangularity is δ = sin s₁, and the squareness is ζ = −s₂.

use crate::FieldLine;
use crate::equilibrium::{Curve, Outline};
use numerics::splines::{peak, root};
use std::f64::consts::{PI, TAU};

/// The highest n that a case or a fit may have.
pub const MOST_HARMONICS: usize = 16;
/// The highest n of a fit, unless another is asked for. It is GACODE's.
pub const USUAL_HARMONICS: usize = 6;
/// The heights at which a fit looks at each side of the surface are half of these.
const POINTS: usize = 64;

/// A surface and its neighbours. Each pair is a value, and r times its derivative in r.
#[derive(Clone, Debug)]
pub struct Miller {
    /// R₀ and Z₀.
    pub centre: [f64; 2],
    /// Their derivatives in r.
    pub shift: [f64; 2],
    pub radius: f64,
    pub elongation: [f64; 2],
    /// From n = 0.
    pub cosines: Vec<[f64; 2]>,
    pub sines: Vec<[f64; 2]>,
}

/// R and Z of the surface that lies `offset` further out in r, at the line's own θ.
pub fn position(line: &dyn FieldLine, offset: f64, theta: f64) -> [f64; 2] {
    let frame = line.frame(theta);
    let out = offset / line.metric(theta).perpendicular[0].sqrt();
    let [x, y, z] = [0, 1, 2].map(|n| frame.position[n] + out * frame.normal[n]);
    [x.hypot(y), z]
}

/// The bounding box of a curve whose angle rises anticlockwise from near the outboard midplane, and its cₙ and sₙ.
fn fit_curve(curve: impl Fn(f64) -> [f64; 2], harmonics: usize) -> (Outline, [Vec<f64>; 2]) {
    let outline = Outline::of(&curve);
    let [bottom, top] = [-1.0, 1.0]
        .map(|side| peak(|theta| side * curve(theta)[1], [side * 0.5 * PI - 1.5, side * 0.5 * PI + 1.5], 16));
    let (outer, inner) =
        (peak(|theta| curve(theta)[0], [-1.5, 1.5], 16), peak(|theta| -curve(theta)[0], [PI - 1.5, PI + 1.5], 16));
    let skew = |angle: f64| {
        let height = outline.centre[1] + outline.elongation * outline.half_width * angle.sin();
        let side = if angle < 0.5 * PI { [bottom, top] } else { [top, bottom + TAU] };
        let theta = root(|theta| curve(theta)[1] - height, side);
        let across = ((curve(theta)[0] - outline.centre[0]) / outline.half_width).clamp(-1.0, 1.0).acos();
        let skewed = if theta < outer { -across } else { [across, TAU - across][usize::from(theta >= inner)] };
        (angle, skewed - angle)
    };
    let skews = Vec::from_iter((0..POINTS).map(|n| skew(TAU * (n as f64 + 0.5) / POINTS as f64 - 0.5 * PI)));
    let coefficients = [f64::cos, f64::sin].map(|wave| {
        let sum = |n: usize| skews.iter().map(|(angle, skew)| skew * wave(n as f64 * angle)).sum::<f64>();
        (0..=harmonics).map(|n| sum(n) * if n == 0 { 1.0 } else { 2.0 } / POINTS as f64).collect()
    });
    (outline, coefficients)
}

impl Miller {
    pub(crate) fn circle(major_radius: f64, radius: f64) -> Self {
        let centre = [major_radius, 0.0];
        Self { centre, shift: [0.0; 2], radius, elongation: [1.0, 0.0], cosines: Vec::new(), sines: Vec::new() }
    }

    /// The one that is nearest to the surface of a tokamak's field line, with n up to `harmonics`.
    pub fn fit(line: &dyn FieldLine, harmonics: usize) -> Self {
        Self::fit_family(&|offset, theta| position(line, offset, theta), harmonics).0
    }

    /// The same for any R and Z, as functions of an offset in some radial label and of an angle that rises anticlockwise from
    /// near the outboard midplane. Its derivatives are in that label. Also returns that of the half-width.
    pub fn fit_family(family: &dyn Fn(f64, f64) -> [f64; 2], harmonics: usize) -> (Self, f64) {
        let fit = |offset: f64| fit_curve(|theta| family(offset, theta), harmonics);
        let (own, coefficients) = fit(0.0);
        let (radius, step) = (own.half_width, 1e-3 * own.half_width);
        let [(inner, before), (outer, after)] = [-step, step].map(fit);
        let slope = |inner: f64, outer: f64| (outer - inner) / (2.0 * step);
        let [cosines, sines] = [0, 1].map(|kind| {
            let pair = |n: usize| [coefficients[kind][n], radius * slope(before[kind][n], after[kind][n])];
            (0..=harmonics).map(pair).collect()
        });
        let shape = Self {
            centre: own.centre,
            shift: [0, 1].map(|axis| slope(inner.centre[axis], outer.centre[axis])),
            radius,
            elongation: [own.elongation, radius * slope(inner.elongation, outer.elongation)],
            cosines,
            sines,
        };
        (shape, slope(inner.half_width, outer.half_width))
    }

    fn sine(&self, n: usize) -> [f64; 2] {
        self.sines.get(n).copied().unwrap_or_default()
    }

    /// δ and r dδ/dr.
    pub fn triangularity(&self) -> [f64; 2] {
        let [skew, shear] = self.sine(1);
        [skew.sin(), skew.cos() * shear]
    }

    /// ζ and r dζ/dr.
    pub fn squareness(&self) -> [f64; 2] {
        self.sine(2).map(|part| -part)
    }

    /// The keys of `[geometry]` that give it and are numbers.
    pub fn numbers(&self) -> [(&'static str, f64); 10] {
        [
            ("major_radius", self.centre[0]),
            ("radius", self.radius),
            ("elongation", self.elongation[0]),
            ("elongation_shear", self.elongation[1] / self.elongation[0]),
            ("triangularity", self.triangularity()[0]),
            ("triangularity_shear", self.triangularity()[1]),
            ("shift", self.shift[0]),
            ("vertical_shift", self.shift[1]),
            ("squareness", self.squareness()[0]),
            ("squareness_shear", self.squareness()[1]),
        ]
    }

    /// Those that are lists.
    pub fn lists(&self) -> [(&'static str, Vec<f64>); 4] {
        let list = |pairs: &[[f64; 2]], part: usize| pairs.iter().map(|pair| pair[part]).collect();
        let higher = self.sines.get(3..).unwrap_or_default();
        [
            ("shape_cosines", list(&self.cosines, 0)),
            ("shape_cosines_shear", list(&self.cosines, 1)),
            ("shape_sines", list(higher, 0)),
            ("shape_sines_shear", list(higher, 1)),
        ]
    }

    pub(crate) fn curve(&self, theta: f64) -> Curve {
        let (r, (sin, cos), [elongation, shear]) = (self.radius, theta.sin_cos(), self.elongation);
        // The angle in R, its first two derivatives in θ, and r times that in r.
        let (mut skewed, mut wave) = ([theta, 1.0, 0.0, 0.0], [1.0, 0.0]);
        for n in 0..self.cosines.len().max(self.sines.len()) {
            let (c, s, m) = (self.cosines.get(n).copied().unwrap_or_default(), self.sine(n), n as f64);
            let [own, radial] = [0, 1].map(|part| c[part] * wave[0] + s[part] * wave[1]);
            let terms = [own, m * (s[0] * wave[0] - c[0] * wave[1]), -m * m * own, radial];
            skewed.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            wave = [wave[0] * cos - wave[1] * sin, wave[1] * cos + wave[0] * sin];
        }
        let ([_, stretch, bend, radial], (skewed_sin, skewed_cos)) = (skewed, skewed[0].sin_cos());
        Curve {
            position: [self.centre[0] + r * skewed_cos, self.centre[1] + elongation * r * sin],
            along: [-r * skewed_sin * stretch, elongation * r * cos],
            bend: [-r * (skewed_sin * bend + skewed_cos * stretch * stretch), -elongation * r * sin],
            outward: [self.shift[0] + skewed_cos - skewed_sin * radial, self.shift[1] + (elongation + shear) * sin],
        }
    }
}
