//! The collisions of [`crate::scattering`] at one z, as coefficients on the (v∥, μ) grid.
//!
//! The gradient in 𝒬 is taken at the corners of the cells. That is of second order, and exact for 1, v∥ and w².
//!
//! Gyro-averaging multiplies the coupling between two v⊥ by J₀(k⊥Δv⊥/Ω), adds the diffusion
//! (k⊥ρ/B)² ν_D w²/4 around the gyro-orbit, and weights the three moments by J₀, J₀ and J₁.

use crate::grid::Grid;
use crate::scattering::{diffusion, friction, partners, scatterers};
use crate::terms::root_boltzmann;
use plasma::{CollisionModel, Composition};
use std::f64::consts::SQRT_2;

/// The profiles against v∥ of one (species, μ): nine weights on H as `[Δμ][Δv∥]`; the weight on H per
/// (k⊥ρ/B)²; then three shapes for each partner.
pub const AROUND_ORBIT: usize = 9;
pub const SHAPES: usize = 10;

pub struct Tables {
    /// `[species][μ][profile][v∥]`.
    pub profiles: Vec<f64>,
    /// Each shape is added in proportion to its own moment and the partner's, with these weights, as
    /// `[species][partner][moment]`.
    pub coupling: Vec<[f64; 2]>,
    /// An estimate from above of the fastest decay, without that around the orbit.
    pub fastest: f64,
}

/// The velocity grid at one z. A node is (μ, v∥).
struct Mesh<'a> {
    grid: &'a Grid,
    z: usize,
    /// v⊥ of each μ.
    perpendicular: Vec<f64>,
}

impl Mesh<'_> {
    fn nodes(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let points = self.grid.velocity.len();
        (0..self.perpendicular.len() * points).map(move |node| (node / points, node % points))
    }

    fn root(&self, (moment, v): (usize, usize)) -> f64 {
        self.grid.root[v] * root_boltzmann(self.grid.moment[moment].0, &self.grid.metric[self.z])
    }

    fn energy(&self, (moment, v): (usize, usize)) -> f64 {
        0.5 * (self.grid.velocity[v].powi(2) + self.perpendicular[moment].powi(2))
    }

    /// The ten weights of each node's rate, for the diffusion `d(w)`.
    fn weights(&self, d: impl Fn(f64) -> [f64; 2]) -> Vec<[f64; SHAPES]> {
        let (grid, points) = (self.grid, self.grid.velocity.len());
        let gap = self.perpendicular[1] - self.perpendicular[0];
        let mut weights = vec![[0.0; SHAPES]; self.perpendicular.len() * points];
        // Adds volume × F × diffusion × (Σ slope × h/F)², with F taken at this energy.
        let mut square = |volume: f64, energy: f64, slopes: &[((usize, usize), f64)]| {
            for (&(to, first), &(from, second)) in
                slopes.iter().flat_map(|to| slopes.iter().map(move |from| (to, from)))
            {
                let ratio = (0.5 * (self.energy(to) + self.energy(from)) - energy).exp()
                    / (grid.stretch[to.1] * grid.stretch[from.1]).sqrt();
                let slot = 3 * (from.0 + 1 - to.0) + from.1 + 1 - to.1;
                weights[to.0 * points + to.1][slot] -=
                    volume * ratio * first * second / grid.velocity_weight(to.0, self.z);
            }
        };
        for (moment, v) in self.nodes().filter(|&(_, v)| v + 1 < points) {
            let step = grid.velocity[v + 1] - grid.velocity[v];
            let (along, first) = (grid.velocity[v] + 0.5 * step, self.perpendicular[0]);
            if moment == 0 {
                // The strip along the axis, with the end correction of the midpoint rule beyond it.
                let volume = step * (0.5 * first * first - gap * gap / 24.0) * d(along.hypot(first / SQRT_2))[1];
                square(volume, 0.5 * along * along, &[((0, v), -1.0 / step), ((0, v + 1), 1.0 / step)]);
            }
            if moment + 1 == self.perpendicular.len() {
                continue;
            }
            let across = self.perpendicular[moment] + 0.5 * gap;
            let speed = along.hypot(across);
            for (diffusion, [x, y]) in d(speed).into_iter().zip([[across, -along], [along, across]]) {
                let slope = |(up, right): (usize, usize)| {
                    let difference = x * (right as f64 - 0.5) / step + y * (up as f64 - 0.5) / gap;
                    ((moment + up, v + right), difference / speed)
                };
                square(
                    step * gap * across * diffusion,
                    0.5 * speed * speed,
                    &[(0, 0), (0, 1), (1, 0), (1, 1)].map(slope),
                );
            }
        }
        for (weights, node) in weights.iter_mut().zip(self.nodes()) {
            weights[AROUND_ORBIT] = -0.5 * d((2.0 * self.energy(node)).sqrt())[0];
        }
        weights
    }

    /// For each of the three p: minus the rate that √F p has at each node, and γ/nT.
    fn shapes(&self, weights: &[[f64; SHAPES]], thermal_speed: f64) -> [(Vec<f64>, f64); 3] {
        [0, 1, 2].map(|kind| {
            let value = |node: (usize, usize)| {
                let p = [
                    self.grid.velocity[node.1] / thermal_speed,
                    self.energy(node),
                    self.perpendicular[node.0] / thermal_speed,
                ];
                self.root(node) * p[kind]
            };
            let shape = |(node, weights): ((usize, usize), &[f64; SHAPES])| {
                let used = (0..9).filter(|&slot| weights[slot] != 0.0);
                let rate: f64 =
                    used.map(|slot| weights[slot] * value((node.0 + slot / 3 - 1, node.1 + slot % 3 - 1))).sum();
                let turning = 2.0 * weights[AROUND_ORBIT] * value(node) / self.perpendicular[node.0].powi(2);
                -rate - if kind == 2 { turning } else { 0.0 }
            };
            let shape: Vec<f64> = self.nodes().zip(weights).map(shape).collect();
            let terms = self
                .nodes()
                .zip(&shape)
                .map(|(node, shape)| self.grid.velocity_weight(node.0, self.z) * shape * value(node));
            // The perpendicular one goes as sin α around the orbit.
            let size = terms.sum::<f64>() * if kind == 2 { 0.5 } else { 1.0 };
            (shape, size)
        })
    }
}

impl Tables {
    pub fn new(grid: &Grid, plasma: &Composition, kind: CollisionModel, z: usize) -> Self {
        let (rotating, at_midplane) = (&grid.metric[z].rotating, &plasma.kinetic);
        let plasma = &plasma.rotated(rotating);
        let perpendicular = grid.moment.iter().map(|(mu, _)| (2.0 * mu * grid.metric[z].field_strength).sqrt());
        let mesh = Mesh { grid, z, perpendicular: perpendicular.collect() };
        let (kinetic, points, partners) = (&plasma.kinetic, grid.velocity.len(), partners(plasma, kind));
        let block = grid.moment.len() * (SHAPES + 3 * partners) * points;
        let at =
            |(moment, v): (usize, usize), profile: usize| (moment * (SHAPES + 3 * partners) + profile) * points + v;
        let (mut profiles, mut sizes) = (vec![0.0; kinetic.len() * block], Vec::new());
        for (own, (a, profiles)) in kinetic.iter().zip(profiles.chunks_mut(block)).enumerate() {
            for (index, b) in scatterers(plasma, kind, own) {
                let weights = mesh.weights(|w| diffusion(kind, a, b, w));
                for (node, weights) in mesh.nodes().zip(&weights) {
                    weights
                        .iter()
                        .enumerate()
                        .for_each(|(slot, weight)| profiles[at(node, slot)] += a.rate_with(b) * weight);
                }
                for (n, (shape, size)) in
                    mesh.shapes(&weights, a.thermal_speed()).into_iter().enumerate().filter(|_| index < partners)
                {
                    mesh.nodes()
                        .zip(shape)
                        .for_each(|(node, shape)| profiles[at(node, SHAPES + 3 * index + n)] = shape);
                    sizes.push(size);
                }
            }
        }

        let (mut coupling, mut frictions) = (Vec::new(), vec![0.0; kinetic.len()]);
        for (slot, &size) in sizes.iter().enumerate() {
            let (own, other, n) = (slot / 3 / partners, slot / 3 % partners, slot % 3);
            let (a, b, partners_size) = (&kinetic[own], &kinetic[other], sizes[(other * partners + own) * 3 + n]);
            let friction = friction((a, a.rate_with(b) * size), (b, b.rate_with(a) * partners_size));
            // H is over the root of a Maxwellian that has the density at θ = 0 as its unit.
            let units = (rotating.density(&at_midplane[own]) / rotating.density(&at_midplane[other])).sqrt();
            coupling.push([(a.rate_with(b) - friction / size) / size, units * friction / size / partners_size]);
            frictions[own] += friction * if n == 1 { 1.0 } else { a.thermal_speed().powi(2) };
        }
        // Gershgorin's bound on the diffusion, and the friction, which a trace species may feel far more.
        let fastest = profiles.chunks(block).zip(frictions).map(|(profiles, friction)| {
            let row = |node| (0..9).map(|slot| f64::abs(profiles[at(node, slot)])).sum::<f64>();
            mesh.nodes().map(row).fold(0.0, f64::max) + 2.0 * friction
        });
        Self { fastest: fastest.fold(0.0, f64::max), profiles, coupling }
    }
}
