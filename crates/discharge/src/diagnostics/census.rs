//! What needs a pass over all particles. It costs about three steps, so it is taken now and then.

use super::{add, ratio};
use crate::coulomb;
use crate::engine::Engine;
use gas::constants::{CHARGE, PERMITTIVITY};
use gas::{ELECTRON, square};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Eight bins for each octave from 2⁻⁸ to 2¹² eV, read off the bits of an `f32`.
pub const ENERGY_BINS: usize = 160;
const FIRST_BIN: u32 = (127 - 8) << 3;
/// Conditions are judged on this many parts of the gap, since single cells are noisy.
const ZONES: usize = 32;

pub fn energy_bin(energy: f64) -> Option<usize> {
    Some(((energy as f32).to_bits() >> 20).checked_sub(FIRST_BIN)? as usize).filter(|&bin| bin < ENERGY_BINS)
}

fn edge(bin: usize) -> f64 {
    f32::from_bits((FIRST_BIN + bin as u32) << 20).into()
}

/// The middle of each bin, in eV.
pub fn energies() -> Vec<f64> {
    (0..ENERGY_BINS).map(|bin| 0.5 * (edge(bin) + edge(bin + 1))).collect()
}

/// f in eV^−3/2, with ∫ f √ε dε = 1, from each bin's count.
pub fn probability_function(counts: &[f64]) -> Vec<f64> {
    let (total, volume) =
        (counts.iter().sum::<f64>(), |bin: usize| (edge(bin + 1).powf(1.5) - edge(bin).powf(1.5)) / 1.5);
    counts.iter().enumerate().map(|(bin, count)| ratio(count / volume(bin), total)).collect()
}

pub struct Census {
    /// The number and the energy in eV of the particles nearest each node, as `[species][node][2]`, and then the
    /// counts of the electrons in the central tenth of the gap, by energy.
    pub sums: Vec<f64>,
    /// Each species' highest v².
    pub fastest: Vec<f64>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Conditions {
    pub peak_densities: Vec<f64>,
    pub inverse_debye_length: f64,
    /// √(2ε/3m) of the mean electron energy.
    pub electron_speed: f64,
    /// The highest of the electrons' 1/τ_e.
    #[serde(default)]
    pub coulomb_frequency: f64,
    /// Each species' highest n ε₀/ε, if the permittivity is raised.
    #[serde(default)]
    scaled_densities: Option<Vec<f64>>,
}

impl Conditions {
    /// The simulated ones. Electrons at rest have no Debye length, and give zero.
    pub fn electrons_per_debye_length(&self, weight: f64) -> f64 {
        ratio(self.peak_densities[ELECTRON], self.inverse_debye_length * weight)
    }

    /// The highest on the grid.
    pub fn plasma_frequency(&self, species: usize, mass: f64) -> f64 {
        crate::field::plasma_frequency(self.scaled_densities.as_ref().unwrap_or(&self.peak_densities)[species], mass)
    }
}

impl Census {
    pub fn len(species: usize, cells: usize) -> usize {
        2 * species * (cells + 1) + ENERGY_BINS
    }

    /// The engine's kicks must be those of the present field.
    pub fn take(engine: &Engine) -> Self {
        let (grid, all) = (engine.state.grid, &engine.model.chemistry.species);
        let empty = || Self { sums: vec![0.0; Self::len(all.len(), grid.cells)], fastest: vec![0.0; all.len()] };
        let (middle, half_cell) = (grid.place(0.45 * grid.gap)..grid.place(0.55 * grid.gap), 1 << (grid.shift - 1));
        let parts = engine.groups.par_iter().map(|group| {
            let mut own = empty();
            let (nodes, spectrum) = own.sums.split_at_mut(2 * all.len() * (grid.cells + 1));
            for (species, nodes) in nodes.as_chunks_mut::<2>().0.chunks_mut(grid.cells + 1).enumerate() {
                let (kick, to_energy, mut fastest) =
                    (&engine.kicks[species], 1.0 / all[species].square_speed(1.0), 0.0);
                for mut particle in group.species[species].iter() {
                    particle.velocity[0] += 0.5 * kick.at(particle.place);
                    let (square, node) =
                        (square(particle.velocity), &mut nodes[((particle.place + half_cell) >> grid.shift) as usize]);
                    *node = [node[0] + 1.0, node[1] + to_energy * square];
                    fastest = if square > fastest { square } else { fastest };
                    if species == ELECTRON && middle.contains(&particle.place) {
                        energy_bin(to_energy * square).inspect(|&bin| spectrum[bin] += 1.0);
                    }
                }
                own.fastest[species] = fastest;
            }
            own
        });
        let mut whole = empty();
        for part in parts.collect::<Vec<_>>() {
            add(&mut whole.sums, &part.sums, 1.0);
            whole.fastest.iter_mut().zip(part.fastest).for_each(|(most, own)| *most = most.max(own));
        }
        engine.all.sum(&mut whole.sums);
        engine.all.max(&mut whole.fastest);
        whole
    }

    pub fn conditions(&self, engine: &Engine) -> Conditions {
        // A zone's temperature leans on the mean by this many particles, so that a few cold ones set nothing.
        const PRIOR: f64 = 20.0;
        let (grid, nodes) = (engine.state.grid, self.sums.as_chunks::<2>().0);
        let (width, total) = ((grid.cells / ZONES).max(1), |nodes: &[[f64; 2]]| {
            [0, 1].map(|n| nodes.iter().map(|node| node[n]).sum::<f64>())
        });
        let of = |species: usize| &nodes[species * (grid.cells + 1)..][..=grid.cells];
        let density = |count: f64| count * engine.state.weight / (width as f64 * grid.spacing());
        let dielectric = engine.state.dielectric.as_ref();
        let zones = |species: usize, scaled: bool| -> Vec<f64> {
            let factor = |node: usize| dielectric.filter(|_| scaled).map_or(1.0, |own| own.inverse(node));
            let counts: Vec<f64> = of(species).iter().enumerate().map(|(node, own)| own[0] * factor(node)).collect();
            counts.chunks(width).map(|zone| density(zone.iter().sum())).collect()
        };
        let peaks = |scaled: bool| -> Vec<f64> {
            (0..self.fastest.len()).map(|species| zones(species, scaled).into_iter().fold(0.0, f64::max)).collect()
        };
        let [count, energy] = total(of(ELECTRON));
        let mean = ratio(energy, count);
        let temperatures = of(ELECTRON)
            .chunks(width)
            .map(total)
            .map(|[count, energy]| (energy + PRIOR * mean) / (count + PRIOR) / 1.5);
        let highest = |scaled: bool, figure: fn(f64, f64) -> f64| {
            let zones = zones(ELECTRON, scaled).into_iter().zip(temperatures.clone());
            zones.map(|(density, temperature)| figure(density, temperature)).fold(0.0, f64::max)
        };
        Conditions {
            peak_densities: peaks(false),
            scaled_densities: dielectric.map(|_| peaks(true)),
            inverse_debye_length: highest(true, |density, own| ratio(density * CHARGE / PERMITTIVITY, own).sqrt()),
            coulomb_frequency: highest(false, |density, own| coulomb::frequency(density, CHARGE * own)),
            electron_speed: (engine.model.chemistry.species[ELECTRON].square_speed(mean) / 3.0).sqrt(),
        }
    }
}
