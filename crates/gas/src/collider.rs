//! Collisions of one species with the gas, by the null-collision method (Skullerud, J. Phys. D 1, 1567 (1968)).

use crate::bins::{BINS, Bins};
use crate::{Collision, Rates, Target, square};
use fastrand::Rng;

#[derive(Clone)]
pub struct Collider {
    bins: Bins,
    targets: Vec<Target>,
    /// For each bin, a frequency that no particle in it exceeds, whichever molecule it meets.
    bounds: Box<[f32; BINS]>,
    /// The largest of those up to each bin.
    ceilings: Vec<f32>,
}

impl Collider {
    pub fn new(mass: f64, targets: Vec<Target>) -> Self {
        let bounds =
            Box::new(std::array::from_fn(|bin| targets.iter().fold(0.0, |sum, target| sum + target.bounds[bin])));
        let ceilings = bounds.iter().scan(0.0, |most: &mut f32, &bound| {
            *most = most.max(bound);
            Some(*most)
        });
        Self { bins: Bins::new(mass), ceilings: ceilings.collect(), targets, bounds }
    }

    #[inline(always)]
    pub fn bound(&self, velocity: [f64; 3]) -> f64 {
        self.bounds[self.bins.of(square(velocity)).0].into()
    }

    /// ν_max of all particles up to this v².
    #[inline]
    pub fn ceiling(&self, square: f64) -> f64 {
        self.ceilings[self.bins.of(square).0].into()
    }

    pub fn rates(&self, square: f64) -> Rates {
        let mut sums = Rates::default();
        self.targets.iter().for_each(|target| target.add_rates(square, &mut sums));
        sums
    }

    /// ν_m at this v², in a gas at rest. An inelastic collision counts as isotropic.
    #[inline]
    pub fn momentum_transfer(&self, square: f64) -> f64 {
        let (bin, fraction) = self.bins.of(square);
        let each = self.targets.iter().map(|target| &target.transfers[bin..bin + 2]);
        each.map(|edges| f64::from(edges[0] + fraction * (edges[1] - edges[0]))).sum()
    }

    /// Tries a collision. `choice` is uniform up to the frequency of the trials, which is at least [`Self::bound`].
    #[inline]
    pub fn attempt(&self, velocity: [f64; 3], choice: f64, random: &mut Rng) -> Option<Collision> {
        let (bin, mut choice) = (self.bins.of(square(velocity)).0, choice as f32);
        for target in &self.targets {
            if choice < target.bounds[bin] {
                return target.attempt(velocity, choice, random);
            }
            choice -= target.bounds[bin];
        }
        None
    }

    /// The processes whose tables end below this v², and the energies in eV at which they do.
    pub fn passed_tables(&self, square: f64) -> impl Iterator<Item = (usize, f64)> {
        self.targets.iter().flat_map(move |target| target.passed_tables(square))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::constants::{CHARGE, DALTON, ELECTRON_MASS};
    use crate::{Channel, CrossSection, Effect, Gas, Scattering};

    #[test]
    fn electrons_collide_at_n_sigma_v_and_lose_the_recoil_and_the_threshold() {
        let (density, mass, energy) = (1e22, 4.0 * DALTON, 10.0);
        let gas = Gas { name: "X".into(), density, mass, polarisability: None, electrons: vec![], ions: vec![] };
        let channel = |process: usize, effect: Effect, threshold: f64, area: f64| Channel {
            process,
            area: CrossSection::new(String::new(), effect, threshold, move |_| area),
            product: None,
        };
        let channels = vec![channel(0, Effect::Elastic, 0.0, 3e-20), channel(1, Effect::Excitation, 4.0, 1e-20)];
        let scattering = Scattering { anisotropic: false, equal_shares: true };
        let collider =
            Collider::new(ELECTRON_MASS, vec![Target::new(ELECTRON_MASS, &gas, 0.0, channels, Some(scattering))]);
        let (speed, mut random) = ((2.0 * CHARGE * energy / ELECTRON_MASS).sqrt(), Rng::with_seed(1));
        let (trials, frequency, mut tallies) = (100_000, collider.bound([speed, 0.0, 0.0]), [(0.0, 0.0); 2]);
        for trial in 0..trials {
            let choice = frequency * (f64::from(trial) + 0.5) / f64::from(trials);
            if let Some(Collision { process, velocity: Some(after), .. }) =
                collider.attempt([speed, 0.0, 0.0], choice, &mut random)
            {
                let (count, loss) = &mut tallies[process];
                (*count, *loss) = (*count + 1.0, *loss + energy * (1.0 - square(after) / (speed * speed)));
            }
        }
        let losses = [2.0 * ELECTRON_MASS / mass * energy, 4.0];
        for ((count, loss), (area, expected)) in tallies.into_iter().zip([3e-20, 1e-20].into_iter().zip(losses)) {
            assert!((frequency * count / f64::from(trials) / (density * area * speed) - 1.0).abs() < 1e-3);
            // The mean of 75,000 values of 1 − cos χ has a standard error of 0.2%.
            assert!((loss / count / expected - 1.0).abs() < 0.01, "{}", loss / count);
        }
    }
}
