//! Coulomb collisions of electrons with electrons and with ions, in random pairs of neighbours.
//!
//! In a time Δt among partners of density n, the many small deflections of a relative velocity g add up to an angle χ:
//!
//! ```text
//! ⟨cos χ⟩ = exp(−s),    s = n e⁴ ln Λ Δt / (4π ε₀² μ² g³),    μ = m₁m₂/(m₁ + m₂)
//! ```
//!
//! (Nanbu, Phys. Rev. E 55, 4642 (1997)). Each pair turns by just that angle, at a random azimuth, which tends to
//! Landau's operator as Δt shrinks (Bobylev & Nanbu, Phys. Rev. E 61, 4576 (2000)). It keeps its momentum and its
//! energy exactly. Units are SI.
//!
//! The energy that an electron gives the ions is in proportion to s even where that is large, and the slowest electrons
//! give the most. So with ions cos χ = 1 − s, and an electron meets a new one for each unit of s.

use crate::particles::Particles;
use fastrand::Rng;
use gas::constants::{CHARGE, ELECTRON_MASS, PERMITTIVITY};
use gas::directions::deflected;
use gas::{ELECTRON, Species, square};
use std::f64::consts::PI;

/// e⁴/(4π ε₀²).
const STRENGTH: f64 = CHARGE * CHARGE * CHARGE * CHARGE / (4.0 * PI * PERMITTIVITY * PERMITTIVITY);
/// Neighbours are those in one cell, or in as many cells as hold this many of a group's electrons on average.
const FEWEST_NEIGHBOURS: usize = 8;

/// The most ions of one species that an electron meets at a time.
const MOST_PARTNERS: usize = 32;

/// ln Λ = ln(12π n λ_D³) of electrons at kT = `temperature`, and at least 2.
fn logarithm(density: f64, temperature: f64) -> f64 {
    let debye_length = (PERMITTIVITY * temperature / (density * CHARGE * CHARGE)).sqrt();
    (12.0 * PI * density * debye_length.powi(3)).ln().max(2.0)
}

/// Braginskii's 1/τ_e = √2 n e⁴ ln Λ / (12 π^(3/2) ε₀² √m (kT)^(3/2)). Electrons at rest have none.
pub fn frequency(density: f64, temperature: f64) -> f64 {
    let above = (2.0 / PI).sqrt() / 3.0 * STRENGTH * density * logarithm(density, temperature);
    crate::diagnostics::ratio(above, (ELECTRON_MASS * temperature.powi(3)).sqrt())
}

/// The indices of the particles, in order of their bins, and where each bin starts among them.
fn sorted(particles: &Particles, shift: u32) -> (Vec<u32>, Vec<usize>) {
    let mut starts = vec![0; ((particles.grid.end() - 1) >> shift) as usize + 3];
    particles.places.iter().for_each(|place| starts[(place >> shift) as usize + 2] += 1);
    (1..starts.len()).for_each(|bin| starts[bin] += starts[bin - 1]);
    let mut order = vec![0; particles.len()];
    for (index, place) in (0..).zip(&particles.places) {
        let next = &mut starts[(place >> shift) as usize + 1];
        order[*next] = index;
        *next += 1;
    }
    starts.pop();
    (order, starts)
}

/// The change of a pair's relative velocity, where `cosine` gives cos χ from g³.
#[inline]
fn turn(first: [f64; 3], second: [f64; 3], cosine: impl FnOnce(f64) -> f64, random: &mut Rng) -> [f64; 3] {
    let relative = [0, 1, 2].map(|n| first[n] - second[n]);
    let speed = square(relative).sqrt();
    // The copies of a particle that was split move as one.
    if speed == 0.0 {
        return [0.0; 3];
    }
    let direction = deflected(relative.map(|part| part / speed), cosine(speed.powi(3)), random);
    [0, 1, 2].map(|n| speed * direction[n] - relative[n])
}

fn shifted(velocity: [f64; 3], factor: f64, change: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|n| velocity[n] + factor * change[n])
}

/// Each electron meets one other, and the ions of each species, for this time. The particles may be any random share of
/// the plasma, since the rates follow from `densities`, which are those of all of it on the nodes.
pub fn collide(particles: &mut [Particles], species: &[Species], densities: &[Vec<f64>], time: f64, random: &mut Rng) {
    let (electrons, ions) = particles.split_first_mut().expect("there are always electrons");
    let grid = electrons.grid;
    let width = (FEWEST_NEIGHBOURS * grid.cells).div_ceil(electrons.len().max(1)).min(grid.cells);
    let shift = grid.shift + width.next_power_of_two().ilog2();
    let (mut order, starts) = sorted(electrons, shift);
    let partners: Vec<_> = ions.iter().map(|ions| sorted(ions, shift)).collect();
    let mut own = Vec::new();
    for (bin, ends) in starts.windows(2).enumerate().filter(|(_, ends)| ends[0] < ends[1]) {
        let indices = &mut order[ends[0]..ends[1]];
        random.shuffle(indices);
        own.clear();
        electrons.visit(indices.iter().map(|&index| index as usize), |_, particle| own.push(particle));
        let (count, places) = (own.len() as f64, own.iter().map(|electron| electron.place));
        let around = |species: usize| {
            places.clone().map(|place| grid.interpolate(&densities[species], place)).sum::<f64>() / count
        };
        let around: Vec<f64> = (0..species.len()).map(around).collect();
        let temperature = ELECTRON_MASS * own.iter().map(|own| square(own.velocity)).sum::<f64>() / (3.0 * count);
        let strength = STRENGTH * logarithm(around[ELECTRON], temperature) * time / ELECTRON_MASS.powi(2);
        // The exposure is s g³. An odd electron sits out, and the pairs make up for it.
        let exposure = 4.0 * strength * around[ELECTRON] * count / (own.len() / 2 * 2) as f64;
        for [first, second] in own.as_chunks_mut().0 {
            let change = turn(first.velocity, second.velocity, |cube| (-exposure / cube).exp(), random);
            first.velocity = shifted(first.velocity, 0.5, change);
            second.velocity = shifted(second.velocity, -0.5, change);
        }
        for (number, (ions, (order, starts))) in (1..).zip(ions.iter_mut().zip(&partners)) {
            let (near, ion) = (&order[starts[bin]..starts[bin + 1]], &species[number]);
            let recoil = if ion.frozen { 0.0 } else { ELECTRON_MASS / (ELECTRON_MASS + ion.mass) };
            let exposure = strength * around[number] / (1.0 - recoil).powi(2);
            for electron in own.iter_mut().filter(|_| !near.is_empty()) {
                let mut left = exposure;
                for _ in 0..MOST_PARTNERS {
                    let index = near[random.usize(..near.len())] as usize;
                    let cosine = |cube: f64| {
                        let spent = left.min(cube);
                        left -= spent;
                        1.0 - spent / cube
                    };
                    let velocity = ions.get(index).velocity;
                    let change = turn(electron.velocity, velocity, cosine, random);
                    electron.velocity = shifted(electron.velocity, 1.0 - recoil, change);
                    ions.set_velocity(index, shifted(velocity, -recoil, change));
                    if left == 0.0 {
                        break;
                    }
                }
            }
        }
        indices.iter().zip(&own).for_each(|(&index, own)| electrons.set_velocity(index as usize, own.velocity));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::particles::{Grid, Particle};
    use gas::directions::thermal;
    use run::Precision;

    const DENSITY: f64 = 1e16;
    const COUNT: usize = 100_000;

    /// Each species' mass, and its temperatures in eV along and across x.
    struct Plasma(Vec<Particles>, Vec<Species>);

    impl Plasma {
        fn new(kinds: &[(f64, [f64; 2])]) -> Self {
            let (grid, mut random) = (Grid::new(8, 1.0), Rng::with_seed(1));
            let each = kinds.iter().map(|&(mass, temperatures)| {
                let [along, across] = temperatures.map(|temperature| (CHARGE * temperature / mass).sqrt());
                let mut particles = Particles::new(grid, Precision::F64);
                for _ in 0..COUNT {
                    let [x, y, z] = thermal(1.0, &mut random);
                    let velocity = [along * x, across * y, across * z];
                    particles.add(Particle { place: grid.place(random.f64()), velocity });
                }
                (particles, Species { mass, ..Species::default() })
            });
            let (particles, species) = each.unzip();
            Self(particles, species)
        }

        fn relax(&mut self, time: f64, steps: u32) {
            let (densities, mut random) = (vec![vec![DENSITY; 9]; self.0.len()], Rng::with_seed(2));
            (0..steps).for_each(|_| collide(&mut self.0, &self.1, &densities, time / f64::from(steps), &mut random));
        }

        /// The mean of m v^power along each axis.
        fn moments(&self, species: usize, power: i32) -> [f64; 3] {
            let sum = |n: usize| self.0[species].iter().map(|own| own.velocity[n].powi(power)).sum::<f64>();
            [0, 1, 2].map(|n| self.1[species].mass * sum(n) / COUNT as f64)
        }

        fn temperature(&self, species: usize) -> f64 {
            self.moments(species, 2).iter().sum::<f64>() / (3.0 * CHARGE)
        }
    }

    /// At 1 eV and 10¹⁶ /m³, 12π n λ_D³ is 1.549 × 10⁵.
    const LOGARITHM: f64 = 11.95;

    #[test]
    fn electrons_become_isotropic_at_the_rate_of_landaus_operator() {
        let mut plasma = Plasma::new(&[(ELECTRON_MASS, [1.6, 0.7])]);
        let difference = |plasma: &Plasma| {
            let [x, y, z] = plasma.moments(ELECTRON, 2);
            (x - 0.5 * (y + z)) / CHARGE
        };
        // NRL Plasma Formulary, "temperature isotropization", for A = T⊥/T∥ − 1 < 0. The difference decays at 3ν_T.
        let rate = |difference: f64| {
            let along = 1.0 + difference / 1.5;
            let a = -difference / along;
            let shape = ((a + 3.0) * (-a).sqrt().atanh() / (-a).sqrt() - 3.0) / (a * a);
            3.0 * 8.2e-13 * DENSITY * LOGARITHM * 3.75 * shape / along.powf(1.5)
        };
        let (first, time) = (difference(&plasma), 0.8e-6);
        plasma.relax(time, 40);
        let last = difference(&plasma);
        let ratio = (first / last).ln() / time / rate(0.5 * (first + last));
        // The formula is for a plasma that stays bi-Maxwellian, whose rate is a few percent higher. The noise is 2%.
        assert!((0.88..1.04).contains(&ratio), "{ratio}");
    }

    #[test]
    fn two_temperatures_meet_at_spitzers_rate_and_keep_momentum_and_energy() {
        let mass = 10.0 * ELECTRON_MASS;
        let mut plasma = Plasma::new(&[(ELECTRON_MASS, [1.0; 2]), (mass, [0.1; 2])]);
        let totals = |plasma: &Plasma| {
            let momentum = [0, 1, 2].map(|n| plasma.moments(0, 1)[n] + plasma.moments(1, 1)[n]);
            ([plasma.temperature(0), plasma.temperature(1)], momentum)
        };
        let (([hot, cold], momentum), time) = (totals(&plasma), 0.3e-6);
        plasma.relax(time, 60);
        let ([cooled, warmed], after) = totals(&plasma);
        assert!((cooled + warmed - hot - cold).abs() < 1e-12);
        assert!((0..3).all(|n| (after[n] - momentum[n]).abs() < 1e-12 * (ELECTRON_MASS * CHARGE).sqrt()));
        // dT_e/dt = −2 (m/M) (T_e − T_i)/τ_e, with T_e + T_i m/M in τ_e. The formulary's 1/τ_e is 2.91e-12 n ln Λ/T^1.5.
        assert!((frequency(DENSITY, CHARGE) / (2.91e-12 * DENSITY * LOGARITHM) - 1.0).abs() < 0.005);
        let expected = 0.4 * frequency(DENSITY, CHARGE * 0.5 * (hot + cooled + 0.1 * (cold + warmed)));
        let ratio = ((hot - cold) / (cooled - warmed)).ln() / time / expected;
        // The noise is 2%, and the distributions depart a little from Maxwellians.
        assert!((ratio - 1.0).abs() < 0.07, "{ratio}");
    }
}
