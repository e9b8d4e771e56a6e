//! The diagnostics that a case file can attach.

use super::attached::{Diagnostic, Plasma, Reading};
use super::census::{ENERGY_BINS, energies, energy_bin, probability_function};
use super::ratio;
use crate::keys::DiagnosticKind as Kind;
use crate::particles::Grid;
use gas::Species;
use gas::constants::CHARGE;
use std::ops::Range;

pub struct BuiltIn {
    pub kind: Kind,
    pub species: Species,
    /// Profiles are interpolated to this, since the run's own grid may change.
    pub grid: Grid,
    /// Its own among the model's tracers.
    pub tracers: Range<usize>,
}

impl Diagnostic for BuiltIn {
    fn measure(&self, plasma: &Plasma) -> Vec<Reading> {
        let (state, name) = (&plasma.0.state, &self.species.name);
        let energy = |velocity: [f64; 3]| self.species.kinetic_energy(velocity) / CHARGE;
        let profile = |units: &str, nodes: Vec<f64>| {
            let values = self.grid.positions().into_iter().map(|x| state.grid.interpolate(&nodes, state.grid.place(x)));
            vec![Reading::new("profile", units, values.collect())]
        };
        match self.kind {
            Kind::Circuit => vec![
                Reading::new("voltage", "V", vec![plasma.voltage()]),
                Reading::new("current_density", "A/m^2", vec![plasma.current_density()]),
            ],
            Kind::Potential => profile("V", plasma.potential()),
            Kind::Field => profile("V/m", plasma.field()),
            Kind::Density => profile("1/m^3", plasma.density(name).unwrap_or_default()),
            Kind::Moments => {
                let sums = plasma
                    .sum(name, 3, |_, velocity, sums| super::add(sums, &[1.0, velocity[0], energy(velocity)], 1.0));
                let sums = sums.unwrap_or(vec![0.0; 3]);
                vec![
                    Reading::new("number", "1/m^2", vec![sums[0]]),
                    Reading::new("mean_velocity", "m/s", vec![ratio(sums[1], sums[0])]),
                    Reading::new("mean_energy", "eV", vec![ratio(sums[2], sums[0])]),
                ]
            }
            Kind::EnergyDistribution => {
                let count = |_, velocity, bins: &mut [f64]| {
                    energy_bin(energy(velocity)).into_iter().for_each(|bin| bins[bin] += 1.0)
                };
                vec![Reading::new(
                    "function",
                    "eV^-1.5",
                    probability_function(&plasma.sum(name, ENERGY_BINS, count).unwrap_or_default()),
                )]
            }
            Kind::Trajectories => {
                let each = |value: &dyn Fn(f64, [f64; 3]) -> f64| {
                    let tracers = state.tracers[self.tracers.clone()].iter();
                    tracers
                        .map(|own| own.map_or(f64::NAN, |own| value(state.grid.position(own.place), own.velocity)))
                        .collect()
                };
                vec![
                    Reading::new("position", "m", each(&|position, _| position)),
                    Reading::new("velocity", "m/s", each(&|_, velocity| velocity[0])),
                    Reading::new("energy", "eV", each(&|_, velocity| energy(velocity))),
                ]
            }
        }
    }

    fn coordinate(&self) -> Option<Reading> {
        match self.kind {
            Kind::Circuit | Kind::Moments => None,
            Kind::Potential | Kind::Field | Kind::Density => Some(Reading::new("x", "m", self.grid.positions())),
            Kind::EnergyDistribution => Some(Reading::new("energy", "eV", energies())),
            Kind::Trajectories => {
                Some(Reading::new("particle", "1", (1..=self.tracers.len()).map(|n| n as f64).collect()))
            }
        }
    }
}
