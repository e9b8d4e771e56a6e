//! The bounces on one surface, in bands of the pitch λ = μ/E.
//!
//! Where the field is B, an electron has ξ = v∥/v = √(1 − λB), and a band holds the part Δξ of all electrons. So with l for the
//! length along the field in a radian, its means have the weight Δξ l dθ/B, which has no singularity where they turn. The
//! precession is −(ρ*/Zψ′) (∂J/∂r)/(∂J/∂E) for J = ∮ v∥ dl, and so holds the magnetic shear and the pressure gradient:
//!
//! ```text
//! ẏ_d = (ρ* E/Zψ′) ⟨ (1 − ξ²) ∂ ln B/∂r − 2ξ² ∂ ln l/∂r ⟩
//! ```
//!
//! Collisions diffuse λ at the rate 2ν_D λξ²/B. An electron leaves its well only if it is passing when it reaches the peak, so h falls to
//! zero a little beyond the trapped ones.

use super::Mesh;
use crate::Plasma;
use numerics::Complex;
use plasma::Species;
use std::f64::consts::{PI, TAU};
use std::ops::Range;

const ANGLES: usize = 256;
/// The power with which the bands crowd towards the passing electrons, where collisions make a layer.
const CROWDING: f64 = 1.5;
/// −ζ(1/2)/√(2π). A walk that can end only after each of its steps is a diffusion that ends this many rms steps further out
/// (Siegmund, Adv. Appl. Probab. 11, 701 (1979)).
const OVERSHOOT: f64 = 0.5826;

pub struct Surface {
    pub radius: f64,
    /// Its part of the plasma's volume.
    pub volume: f64,
    pub species: Species,
    /// ρ*/ψ′, and ẏ₀.
    pub mobility: f64,
    pub turning: f64,
    /// By band, from the passing electrons inward: its part of all electrons, and ẏ_d/x.
    pub weights: Vec<f64>,
    pub precession: Vec<f64>,
    /// `[band][speed]`: what collisions take through its outer edge, for a unit difference in h. One more has nothing within it.
    links: Vec<f64>,
    /// Its waves among the mesh's, each one's place among the n, and `[wave][band]` the mean of exp i(m − nq)θ.
    pub waves: Range<usize>,
    pub modes: Vec<usize>,
    pub means: Vec<Complex>,
}

/// A place on a field line.
struct Point {
    angle: f64,
    field: f64,
    /// Its part of the surface.
    area: f64,
    /// ∂ ln B/∂r and ∂ ln l/∂r.
    slopes: [f64; 2],
}

/// One well, from a peak of the field to the next.
fn well(mesh: &Mesh<'_>, radius: f64) -> Vec<Point> {
    const STEP: f64 = 1e-4;
    let field = |angle: f64| (mesh.line)(radius, angle)[0];
    let inboard = (0..=ANGLES / 2).map(|n| 0.5 * PI + TAU * n as f64 / ANGLES as f64);
    let peak = inboard.max_by(|&a, &b| field(a).total_cmp(&field(b))).unwrap_or(PI);
    let point = |n: usize| {
        let angle = peak - TAU * (n as f64 + 0.5) / ANGLES as f64;
        let [inner, [field, length], outer] = [-STEP, 0.0, STEP].map(|step| (mesh.line)(radius * (1.0 + step), angle));
        let slopes = [0, 1].map(|n| (outer[n] / inner[n]).ln() / (2.0 * STEP * radius));
        Point { angle, field, area: length / field, slopes }
    };
    let mut points: Vec<Point> = (0..ANGLES).map(point).collect();
    let whole: f64 = points.iter().map(|point| point.area).sum();
    points.iter_mut().for_each(|point| point.area /= whole);
    points
}

impl Surface {
    pub fn new(
        plasma: &Plasma,
        mesh: &Mesh<'_>,
        ring: usize,
        toroidal: &[u32],
        bands: usize,
        energies: &[(f64, f64)],
    ) -> Self {
        let (radius, torus) = (mesh.radii[ring], &plasma.torus);
        let (points, partners) = (well(mesh, radius), plasma.local_species(radius));
        let species = partners[plasma.kinetic.len()].clone();
        let [weakest, strongest] =
            points.iter().fold([f64::MAX, 0.0], |[low, high], own| [low.min(own.field), high.max(own.field)]);
        let edge = |n: usize| (strongest - (strongest - weakest) * (n as f64 / bands as f64).powf(CROWDING)).recip();
        let edges: Vec<f64> = (0..=bands).map(edge).collect();
        let cosine = |edge: usize, point: &Point| (1.0 - edges[edge] * point.field).max(0.0).sqrt();
        let shares: Vec<Vec<f64>> = (0..bands)
            .map(|band| points.iter().map(|at| at.area * (cosine(band, at) - cosine(band + 1, at))).collect())
            .collect();
        let weights: Vec<f64> = shares.iter().map(|shares| shares.iter().sum::<f64>().max(1e-100)).collect();
        let mobility = plasma.rho_star / torus.flux_gradient(radius);
        let precession = |band: usize| {
            let drift = |(at, share): (&Point, &f64)| {
                let parallel = at.area * (cosine(band, at).powi(3) - cosine(band + 1, at).powi(3)) / 3.0;
                (share - parallel) * at.slopes[0] - 2.0 * parallel * at.slopes[1]
            };
            mobility * species.temperature / species.charge * points.iter().zip(&shares[band]).map(drift).sum::<f64>()
                / weights[band]
        };
        let deflection = |&(energy, _): &(f64, f64)| {
            let rate = |other: &Species| {
                let (own, ratio) = (energy.sqrt(), species.thermal_speed() / other.thermal_speed());
                species.rate_with(other) * equations::collisions::rates(own, ratio * own).deflection
            };
            partners.iter().map(rate).sum()
        };
        let rates: Vec<f64> = energies.iter().map(deflection).collect();
        let length: f64 =
            points.iter().map(|at| (mesh.line)(radius, at.angle)[1] / at.field * TAU / ANGLES as f64).sum();
        let links = |edge: usize| {
            let between = 0.5 * (edges[edge + 1] - edges[edge.saturating_sub(1)]);
            let mobility = edges[edge] * points.iter().map(|at| at.area * cosine(edge, at)).sum::<f64>();
            let speeds = energies.iter().map(|node| (2.0 * node.0).sqrt() * species.thermal_speed());
            rates.iter().zip(speeds).map(move |(rate, speed)| {
                let beyond = OVERSHOOT * (4.0 * rate * mobility * length / speed).sqrt() * f64::from(edge == 0);
                rate * mobility / (between + beyond).max(1e-100)
            })
        };
        let [first, end] = [ring, ring + 1].map(|ring| mesh.waves.partition_point(|wave| wave.ring < ring));
        let (mut means, areas) = (Vec::new(), Vec::from_iter(points.iter().map(|at| at.area)));
        for wave in &mesh.waves[first..end] {
            let along = f64::from(wave.poloidal) - f64::from(wave.toroidal) * torus.safety_factor(radius);
            let phases: Vec<Complex> = points.iter().map(|at| Complex::cis(along * at.angle)).collect();
            let sum = |shares: &[f64]| phases.iter().zip(shares).map(|(phase, share)| phase * share).sum::<Complex>();
            means.extend(
                (0..bands)
                    .map(|band| if wave.toroidal == 0 { sum(&areas) } else { sum(&shares[band]) / weights[band] }),
            );
        }
        Self {
            radius,
            volume: mesh.spacing() * torus.volume_slope(radius) / torus.volume(),
            mobility,
            turning: (mesh.turning)(radius),
            precession: (0..bands).map(precession).collect(),
            links: (0..bands).flat_map(links).chain(energies.iter().map(|_| 0.0)).collect(),
            modes: mesh.waves[first..end].iter().map(|wave| toroidal.partition_point(|&n| n < wave.toroidal)).collect(),
            waves: first..end,
            means,
            weights,
            species,
        }
    }

    /// Z/T.
    pub fn boltzmann(&self) -> f64 {
        self.species.charge / self.species.temperature
    }

    /// The part of its electrons that are trapped.
    pub fn fraction(&self) -> f64 {
        self.weights.iter().sum()
    }

    /// The mean over the trapped electrons of one n's G times a function of x.
    pub fn mean(&self, values: &[Complex], energies: &[(f64, f64)], factor: impl Fn(f64) -> f64) -> Complex {
        let of_band = |(values, weight): (&[Complex], &f64)| {
            values.iter().zip(energies).map(|(value, &(energy, part))| value * (part * factor(energy))).sum::<Complex>()
                * weight
        };
        values.chunks(energies.len()).zip(&self.weights).map(of_band).sum::<Complex>() / self.fraction()
    }

    fn speeds(&self) -> usize {
        self.links.len() / (self.weights.len() + 1)
    }

    /// The inverse pivots of 1 − `time` C, as `[band][speed]`, unless nothing collides.
    pub fn pivots(&self, time: f64) -> Option<Vec<f64>> {
        let (speeds, mut pivots) = (self.speeds(), Vec::new());
        (time * self.links[0] > 0.0).then_some(())?;
        for at in 0..self.links.len() - speeds {
            let [outer, inner] = [at, at + speeds].map(|edge| time * self.links[edge]);
            let before = at.checked_sub(speeds).map_or(0.0, |before| pivots[before]);
            pivots.push((self.weights[at / speeds] + inner + outer * (1.0 - outer * before)).recip());
        }
        Some(pivots)
    }

    /// Takes one n's h through a backward step of the collisions.
    pub fn scatter(&self, time: f64, pivots: &[f64], values: &mut [Complex]) {
        let speeds = self.speeds();
        for (band, weight) in self.weights.iter().enumerate() {
            for at in band * speeds..(band + 1) * speeds {
                let before = at.checked_sub(speeds).map_or(Complex::ZERO, |before| values[before]);
                values[at] = (values[at] * weight + before * (time * self.links[at])) * pivots[at];
            }
        }
        for at in (0..values.len() - speeds).rev() {
            let inner = values[at + speeds];
            values[at] += inner * (time * self.links[at + speeds] * pivots[at]);
        }
    }
}
