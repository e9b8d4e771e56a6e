//! Collisions of one species with the gas, by the null-collision method (Skullerud, J. Phys. D 1, 1567 (1968)).
//!
//! Tables are indexed by the leading bits of v² as an `f32`, so a lookup needs no logarithm or square root.

pub mod coulomb;
pub mod directions;
mod target;

pub use target::{Channel, Collision, Rates, Scattering, Target};

use crate::particles::square;
use fastrand::Rng;

/// 128 bins for each octave.
const DROPPED_BITS: u32 = 16;
/// They reach from 10 µeV to 170 keV.
const BINS: usize = 34 * 128;
const LOWEST_ENERGY: f64 = 1e-5 * crate::constants::CHARGE;

/// The bins of a species' v².
#[derive(Clone, Copy)]
pub struct Bins(u32);

impl Bins {
    pub fn new(mass: f64) -> Self {
        Self(((2.0 * LOWEST_ENERGY / mass) as f32).to_bits() >> DROPPED_BITS)
    }

    /// The bin, and the fraction of it.
    #[inline(always)]
    fn of(self, square: f64) -> (usize, f32) {
        let bits = (square as f32).to_bits();
        let bin = (bits >> DROPPED_BITS).saturating_sub(self.0) as usize;
        (bin.min(BINS - 1), f32::from(bits as u16) / 65536.0)
    }

    fn start(self, bin: usize) -> f64 {
        f32::from_bits((self.0 + bin as u32) << DROPPED_BITS).into()
    }
}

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
