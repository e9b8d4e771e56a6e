//! One species' collisions with one gas: their rates, and what they do.

use crate::bins::{BINS, Bins};
use crate::constants::{CHARGE, ELECTRON_MASS};
use crate::cross_section::{Angles, CrossSection, Effect};
use crate::directions::{deflected, isotropic, square, thermal};
use crate::{Gas, molecules};
use fastrand::Rng;

/// The electrons' place among the species.
pub const ELECTRON: usize = 0;
/// Only a few molecules in 10⁷ are faster than this many √(kT/M).
const FASTEST_MOLECULE: f64 = 6.0;
/// Above this many kT the gas is at rest for an electron, which changes its elastic loss by about 1%.
const COLD_GAS: f64 = 100.0;

#[derive(Clone, Copy)]
pub struct Scattering {
    pub anisotropic: bool,
    /// Whether the two electrons of an ionisation leave with one energy.
    pub equal_shares: bool,
}

#[derive(Clone)]
pub struct Channel {
    pub process: usize,
    pub area: CrossSection,
    /// The species and the mass of the ion that it makes.
    pub product: Option<(usize, f64)>,
}

pub struct Collision {
    pub process: usize,
    /// Absent if the particle is no more.
    pub velocity: Option<[f64; 3]>,
    /// The species and velocity of each new particle.
    pub born: [Option<(usize, [f64; 3])>; 2],
}

/// What collisions do to a particle of one speed, in each second.
#[derive(Clone, Copy, Default)]
pub struct Rates {
    pub collisions: f64,
    /// Those that make or take an electron.
    pub turnover: f64,
    /// In J.
    pub inelastic_loss: f64,
    /// The part of its energy that the molecules take as recoil.
    pub recoil: f64,
    /// That part of the gas's own 3kT/2, in J.
    pub warming: f64,
}

#[derive(Clone)]
pub struct Target {
    bins: Bins,
    channels: Vec<Channel>,
    /// N σ g, summed over the channels so far, as `[edge of a bin of g²][channel]`.
    rates: Vec<f32>,
    /// The frequency of momentum transfer at each edge.
    pub(super) transfers: Vec<f32>,
    pub(super) bounds: Vec<f32>,
    /// M/(m + M).
    recoil: f64,
    /// Turns g² into the centre-of-mass energy in eV.
    to_energy: f64,
    temperature: f64,
    spread: f64,
    /// The v² below which the molecule's own motion counts.
    warm_below: f64,
    angles: Option<fn(f64) -> Angles>,
    /// Opal's width in eV.
    sharing: Option<f64>,
}

impl Target {
    /// `temperature` is the gas's kT, and `scattering` is given for electrons.
    pub fn new(mass: f64, gas: &Gas, temperature: f64, channels: Vec<Channel>, scattering: Option<Scattering>) -> Self {
        let (bins, recoil, spread) = (Bins::new(mass), gas.mass / (mass + gas.mass), (temperature / gas.mass).sqrt());
        let (to_energy, mut rates) = (0.5 * mass * recoil / CHARGE, Vec::with_capacity((BINS + 1) * channels.len()));
        let angles = scattering.filter(|scattering| scattering.anisotropic).map(|_| gas.angles());
        let mut transfers = vec![0.0; BINS + 1];
        for (square, total) in (0..=BINS).map(|edge| bins.start(edge)).zip(&mut transfers) {
            let (energy, mut sum) = (to_energy * square, 0.0);
            for Channel { area, .. } in &channels {
                // Forward scattering needs more collisions to transfer the same momentum.
                let transfer =
                    angles.filter(|_| area.effect == Effect::Elastic).map(|at| at(energy).momentum_transfer());
                let rate = gas.density * square.sqrt() * area.at(energy);
                (sum, *total) = (sum + rate / transfer.unwrap_or(1.0), *total + rate as f32);
                rates.push(sum as f32);
            }
        }
        let warm_below = if scattering.is_some() { 2.0 * COLD_GAS * temperature / mass } else { f64::INFINITY };
        let totals: Vec<f32> = rates.chunks(channels.len()).map(|row| row[row.len() - 1]).collect();
        let bound = |bin: usize| {
            let margin = if bins.start(bin) < warm_below { FASTEST_MOLECULE * spread } else { 0.0 };
            let [low, high] = [(bins.start(bin).sqrt() - margin).max(0.0), bins.start(bin + 1).sqrt() + margin];
            totals[bins.of(low * low).0..=bins.of(high * high).0 + 1].iter().copied().fold(0.0, f32::max)
        };
        let lowest =
            channels.iter().filter(|c| c.area.effect == Effect::Ionisation).map(|c| c.area.threshold).reduce(f64::min);
        let sharing = scattering
            .filter(|scattering| !scattering.equal_shares)
            .and(molecules::sharing_energy(&gas.name).or(lowest));
        let bounds = (0..BINS).map(bound).collect();
        Self {
            bins,
            channels,
            rates,
            transfers,
            bounds,
            recoil,
            to_energy,
            temperature,
            spread,
            warm_below,
            angles,
            sharing,
        }
    }

    /// Adds those at the lower edge of this v²'s bin.
    pub(super) fn add_rates(&self, square: f64, sums: &mut Rates) {
        let (bin, mut before) = (self.bins.of(square).0, 0.0);
        for (Channel { area, .. }, &sum) in self.channels.iter().zip(&self.rates[bin * self.channels.len()..]) {
            let rate = f64::from(sum - std::mem::replace(&mut before, sum));
            sums.collisions += rate;
            sums.inelastic_loss += rate * CHARGE * area.threshold.max(0.0);
            sums.turnover += if matches!(area.effect, Effect::Ionisation | Effect::Attachment) { rate } else { 0.0 };
        }
        let recoil = 2.0 * self.recoil * (1.0 - self.recoil) * f64::from(self.transfers[bin]);
        sums.recoil += recoil;
        sums.warming += recoil * 1.5 * self.temperature;
    }

    pub(super) fn passed_tables(&self, square: f64) -> impl Iterator<Item = (usize, f64)> {
        let ends = self.channels.iter().filter_map(|channel| Some((channel.process, channel.area.table_end?)));
        ends.filter(move |(_, end)| *end < self.to_energy * square)
    }

    /// Draws a molecule, picks a channel by the relative velocity g, and scatters in the centre-of-mass frame:
    /// v′ = v_cm + g′ M/(m + M), where g′ has lost the threshold energy. An ionisation gives its second electron half of
    /// what is left, R, or B tan(u atan(R/2B)) (Opal, Peterson & Beaty, J. Chem. Phys. 55, 4100 (1971)).
    #[inline]
    pub(super) fn attempt(&self, velocity: [f64; 3], choice: f32, random: &mut Rng) -> Option<Collision> {
        let molecule = if square(velocity) < self.warm_below { thermal(self.spread, random) } else { [0.0; 3] };
        let relative = [0, 1, 2].map(|n| velocity[n] - molecule[n]);
        let ((bin, fraction), count) = (self.bins.of(square(relative)), self.channels.len());
        let (low, high) = self.rates[bin * count..][..2 * count].split_at(count);
        let chosen = low.iter().zip(high).position(|(low, high)| choice < low + fraction * (high - low))?;
        let (Channel { process, area, product }, energy) = (&self.channels[chosen], self.to_energy * square(relative));
        let left = Some(energy - area.threshold).filter(|&left| left > 0.0)?;
        let centre = [0, 1, 2].map(|n| velocity[n] - self.recoil * relative[n]);
        let leaving = |speed: f64, direction: [f64; 3]| [0, 1, 2].map(|n| centre[n] + speed * direction[n]);
        let speed = |energy: f64| self.recoil * (energy / self.to_energy).sqrt();
        let scattered = |random: &mut Rng| match self.angles {
            Some(angles) => {
                let along = relative.map(|part| part / square(relative).sqrt());
                deflected(along, angles(energy).cosine(random.f64(), random.f64()), random)
            }
            None => isotropic(random),
        };
        let ion = product.map(|(species, mass)| (species, thermal((self.temperature / mass).sqrt(), random)));
        let (velocity, electron) = match area.effect {
            Effect::Elastic | Effect::Excitation | Effect::IonScattering => {
                (Some(leaving(speed(left), scattered(random))), None)
            }
            Effect::ChargeExchange => (Some(leaving(-self.recoil, relative)), None),
            Effect::Ionisation => {
                let second =
                    self.sharing.map_or(0.5 * left, |width| width * (random.f64() * (0.5 * left / width).atan()).tan());
                (
                    Some(leaving(speed(left - second), scattered(random))),
                    Some(leaving(speed(second), isotropic(random))),
                )
            }
            Effect::Attachment => (None, None),
            Effect::Detachment => {
                (None, Some(leaving((2.0 * CHARGE * left / ELECTRON_MASS).sqrt(), isotropic(random))))
            }
        };
        Some(Collision { process: *process, velocity, born: [electron.map(|velocity| (ELECTRON, velocity)), ion] })
    }
}
