//! The magnetic field throughout a range of surfaces, in coordinates (r, θ, φ) in which its lines are straight:
//!
//! ```text
//! B = F r ∇r × (∇θ − ι ∇φ),      Jacobian = F r (b_φ + ι b_θ)/B
//! ```
//!
//! θ runs so that ι is positive. Reversing the field, like a reflection, is a symmetry of the equations.

use crate::equilibrium::{Equilibrium, FLUX_RANGE, Place};
use numerics::bsplines::Table;
use numerics::splines::Spline;
use std::f64::consts::TAU;

/// Samples across the range, around a surface and along a field period. A tokamak takes twice those around.
const SAMPLES: [usize; 3] = [32, 64, 32];
/// The surfaces of a file that are looked at, evenly in the root of its flux. Files are poor nearer the axis than the first.
pub(crate) const SURFACES: usize = 40;
const INNERMOST: f64 = 0.07;

/// The places in a [`Point`] of B, and of the first of the covariant components b_r, b_θ and b_φ.
pub const FIELD: usize = 0;
pub const DIRECTION: usize = 1;
/// |∇r|/√B, and r ∇r·(∇θ − ι∇φ)/(|∇r|√B).
pub const STRETCH: usize = 4;
pub const TILT: usize = 5;
/// ι and F.
pub const TRANSFORM: usize = 6;
pub const FLUX: usize = 7;
/// R and Z.
pub const MAJOR: usize = 8;
pub const HEIGHT: usize = 9;

pub type Point = [f64; 10];

/// In L_ref and B_ref.
#[derive(Debug)]
pub struct Shape {
    pub table: Table<10>,
    /// The mean over the angles of the Jacobian over r.
    volume: Spline,
}

/// R, Z and B at even steps of θ, plane by plane, on one surface.
pub(crate) struct Surface {
    pub radius: f64,
    pub transform: f64,
    pub places: Vec<[f64; 3]>,
}

/// A vacuum field whose elliptic cross-section turns by half a turn in each period.
#[derive(Clone, Copy)]
pub struct RotatingEllipse {
    pub major_radius: f64,
    pub elongation: f64,
    pub periods: u32,
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|n| a[(n + 1) % 3] * b[(n + 2) % 3] - a[(n + 2) % 3] * b[(n + 1) % 3])
}

pub(crate) fn counts(axisymmetric: bool) -> [usize; 3] {
    if axisymmetric { [SAMPLES[0], 2 * SAMPLES[1], 1] } else { SAMPLES }
}

/// Each sample's θ and φ.
fn angles([_, points, planes]: [usize; 3], periods: u32) -> impl Iterator<Item = [f64; 2]> {
    let period = TAU / f64::from(periods);
    (0..points * planes)
        .map(move |n| [TAU * (n % points) as f64 / points as f64, period * (n / points) as f64 / planes as f64])
}

pub fn jacobian(radius: f64, point: &Point) -> f64 {
    point[FLUX] * radius * (point[DIRECTION + 2] + point[TRANSFORM] * point[DIRECTION + 1]) / point[FIELD]
}

impl Shape {
    fn new(table: Table<10>) -> Self {
        let radii: Vec<f64> = Table::<10>::radii(table.range, table.counts[0]).collect();
        let mean = |&radius: &f64| {
            let each = |[theta, phi]: [f64; 2]| jacobian(1.0, &table.at([radius, theta, phi]));
            angles(table.counts, table.periods).map(each).sum::<f64>() / (table.counts[1] * table.counts[2]) as f64
        };
        Self { volume: Spline::new(&radii, &radii.iter().map(mean).collect::<Vec<_>>()), table }
    }

    /// From an axisymmetric formula in r and θ.
    pub fn of_formula(range: [f64; 2], point: impl Fn(f64, f64) -> Point) -> Self {
        let (counts, point) = (counts(true), &point);
        let ring = |radius: f64| angles(counts, 1).map(move |[theta, _]| point(radius, theta));
        Self::new(Table::through(range, counts, 1, Table::<10>::radii(range, counts[0]).flat_map(ring).collect()))
    }

    /// Those of the surfaces of a file from which its shape is made.
    pub(crate) fn fluxes() -> impl Iterator<Item = f64> {
        let step = (FLUX_RANGE.end().sqrt() - INNERMOST) / (SURFACES - 1) as f64;
        (0..SURFACES).map(move |index| (INNERMOST + step * index as f64).powi(2))
    }

    /// An error says how far out the file's surfaces reach, or that they cross.
    pub fn of_file(equilibrium: &dyn Equilibrium, field: f64, range: [f64; 2]) -> Result<Self, String> {
        let (device, mut surfaces) = (equilibrium.device(), Vec::<Surface>::new());
        let (counts, length) = (counts(device.axisymmetric), device.minor_radius);
        let periods = if device.axisymmetric { 1 } else { device.field_periods as u32 };
        let mut sign = None;
        for flux in Self::fluxes() {
            let surface = match equilibrium.surface(flux) {
                Ok(surface) => surface,
                Err(_) if surfaces.is_empty() => continue,
                Err(_) => break,
            };
            let facts = surface.facts();
            let sign = *sign.get_or_insert(facts.rotational_transform.signum());
            let thetas: Vec<f64> = angles(counts, 1).take(counts[1]).map(|[theta, _]| sign * theta).collect();
            let planes = angles(counts, periods).step_by(counts[1]).flat_map(|[_, phi]| surface.places(&thetas, phi));
            let scaled = |place: Place| [place.major / length, place.height / length, place.field / field];
            let (radius, transform) = (facts.radius / length, sign * facts.rotational_transform);
            surfaces.push(Surface { radius, transform, places: planes.map(scaled).collect() });
            if surfaces.len() > 3 && surfaces[surfaces.len() - 3].radius > range[1] {
                break;
            }
        }
        let reach = surfaces.last().filter(|_| surfaces.len() > 3).map_or(0.0, |surface| surface.radius);
        if range[1] > reach + 0.005 {
            return Err(format!(
                "markers would be outside the equilibrium, whose closed surfaces end at r = {reach:.3}"
            ));
        }
        Self::of_surfaces(&surfaces, range, counts, periods)
    }

    pub fn of_ellipse(
        ellipse: RotatingEllipse,
        transform: impl Fn(f64) -> f64,
        range: [f64; 2],
    ) -> Result<Self, String> {
        let surface = |index: usize| {
            let radius = range[1] * (index as f64 + 0.5) / (SURFACES - 1) as f64;
            let transform = transform(radius);
            let places = angles(SAMPLES, ellipse.periods).map(|angles| ellipse.place(radius, transform, angles));
            Surface { radius, transform, places: places.collect() }
        };
        Self::of_surfaces(&(0..SURFACES).map(surface).collect::<Vec<_>>(), range, SAMPLES, ellipse.periods)
    }

    pub(crate) fn of_surfaces(
        surfaces: &[Surface],
        range: [f64; 2],
        counts: [usize; 3],
        periods: u32,
    ) -> Result<Self, String> {
        let ([rings, points, planes], crossed) = (counts, || "the equilibrium's surfaces cross".to_string());
        // A ray goes on smoothly through the axis, half a turn further round.
        let both = || surfaces.iter().rev().map(|own| (own, -1.0)).chain(surfaces.iter().map(|own| (own, 1.0)));
        let radii: Vec<f64> = both().map(|(surface, side)| side * surface.radius).collect();
        if !radii.is_sorted_by(|a, b| a < b) {
            return Err(crossed());
        }
        let shifted =
            |at: usize, [around, along]: [usize; 2]| (at / points + along) % planes * points + (at + around) % points;
        let ray = |at: usize| {
            let value =
                |(own, side): (&Surface, f64)| own.places[shifted(at, [usize::from(side < 0.0) * points / 2, 0])];
            [0, 1, 2].map(|part| Spline::new(&radii, &both().map(|own| value(own)[part]).collect::<Vec<_>>()))
        };
        let rays: Vec<[Spline; 3]> = (0..points * planes).map(ray).collect();
        let transforms: Vec<f64> = surfaces.iter().map(|surface| surface.transform).collect();
        let (transforms, mut table, mut handed) =
            (Spline::new(&radii[surfaces.len()..], &transforms), Vec::new(), None);
        for radius in Table::<10>::radii(range, rings) {
            let ring: Vec<_> = rays.iter().map(|ray| ray.each_ref().map(|spline| spline.at(radius))).collect();
            // Eighth-order differences of R and Z along an angle.
            let slope = |at: usize, axis: usize, part: usize| {
                let (count, span) = [(points, TAU), (planes, TAU / f64::from(periods))][axis];
                let value = |step: usize| ring[shifted(at, [step * (1 - axis), step * axis])][part][0];
                let terms = [0.8, -0.2, 4.0 / 105.0, -1.0 / 280.0].into_iter().zip(1..);
                terms.map(|(factor, n)| factor * (value(n) - value(4 * count - n))).sum::<f64>() * count as f64 / span
            };
            let (transform, first, mut flux) = (transforms.at(radius)[0], table.len(), 0.0);
            for (at, &[[major, major_slope], [height, height_slope], [field, _]]) in ring.iter().enumerate() {
                let outward = [major_slope, 0.0, height_slope];
                let (around, along) =
                    ([slope(at, 0, 0), 0.0, slope(at, 0, 1)], [slope(at, 1, 0), major, slope(at, 1, 1)]);
                let (line, normal) = ([0, 1, 2].map(|n| along[n] + transform * around[n]), cross(around, along));
                let (length, area, volume) = (dot(line, line).sqrt(), dot(normal, normal).sqrt(), dot(outward, normal));
                let [b_r, b_theta, b_phi] = [outward, around, along].map(|vector| dot(line, vector) / length);
                let root = volume.abs() * field.sqrt();
                if volume * *handed.get_or_insert(volume) <= 0.0 || !root.is_finite() {
                    return Err(crossed());
                }
                let tilt = radius * dot(normal, cross(line, outward)) / (area * root);
                flux += field * volume.abs() / (length * radius * ring.len() as f64);
                table.push([field, b_r, b_theta, b_phi, area / root, tilt, transform, 0.0, major, height]);
            }
            table[first..].iter_mut().for_each(|point| point[FLUX] = flux);
        }
        Ok(Self::new(Table::through(range, counts, periods, table)))
    }

    pub fn axisymmetric(&self) -> bool {
        self.table.counts[2] == 1
    }

    /// The quantities at every sample of a surface, plane by plane.
    pub fn surface(&self, radius: f64) -> impl Iterator<Item = Point> {
        angles(self.table.counts, self.table.periods).map(move |[theta, phi]| self.table.at([radius, theta, phi]))
    }

    /// One that is constant on a surface, such as [`TRANSFORM`].
    pub fn radial(&self, quantity: usize, radius: f64) -> f64 {
        self.table.at([radius, 0.0, 0.0])[quantity]
    }

    /// dV/dr over 4π².
    pub fn volume_slope(&self, radius: f64) -> f64 {
        radius * self.volume.at(radius)[0]
    }
}

impl RotatingEllipse {
    fn eccentricity(self) -> f64 {
        (self.elongation - 1.0) / (self.elongation + 1.0)
    }

    /// ι on the axis, with no current (Mercier, Nucl. Fusion 4, 213 (1964)).
    pub fn transform(self) -> f64 {
        f64::from(self.periods) / (1.0 + self.eccentricity().powi(-2))
    }

    /// R and Z, in the angle that makes the toroidal field fall as 1/R; and R B_φ.
    fn position(self, radius: f64, [theta, phi]: [f64; 2]) -> [f64; 3] {
        let (size, turn) = (radius / (1.0 - self.eccentricity().powi(2)).sqrt(), f64::from(self.periods) * phi);
        let twist = numerics::Complex::from_polar(-self.eccentricity(), turn);
        // R − R₀ is `reach` cos(ϑ − `lead`), as on a circle.
        let (reach, lead) = (size * (1.0 + twist)).to_polar();
        let (ripple, (sin, cos)) = (reach / self.major_radius, (0.5 * (theta - lead)).sin_cos());
        let own = lead + 2.0 * ((1.0 + ripple).sqrt() * sin).atan2((1.0 - ripple).sqrt() * cos);
        let offset = size * (numerics::Complex::cis(own) + twist * numerics::Complex::cis(-own));
        [self.major_radius + offset.re, offset.im, self.major_radius * (1.0 - ripple * ripple).sqrt()]
    }

    fn place(self, radius: f64, transform: f64, [theta, phi]: [f64; 2]) -> [f64; 3] {
        let step = 1e-5;
        let [before, [major, height, current], after] =
            [-step, 0.0, step].map(|step| self.position(radius, [theta + transform * step, phi + step]));
        let poloidal = (after[0] - before[0]).hypot(after[1] - before[1]) / (2.0 * step);
        [major, height, current * major.hypot(poloidal) / (major * major)]
    }
}
