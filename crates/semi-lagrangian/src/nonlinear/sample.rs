//! The state of a nonlinear run at one time.

use super::audit::Audit;
use crate::balance::{ENERGY, IONS};
use crate::means::Means;
use crate::stepper::{Stepper, StepperState};
use global::Shells;
use global::transport::{Shell, Transport};
use serde::{Deserialize, Serialize};

/// The angle through which the fastest eddy may turn in a step.
pub const LARGEST_TURN: f64 = 0.5;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Sample {
    pub transport: Transport,
    /// Relative to the equilibrium's: the changes of the mass and of ∫ f², and that of the entropy for each particle.
    pub mass: f64,
    pub square: f64,
    pub entropy: f64,
    /// In gyro-Bohm units: the change of the kinetic energy, what the sources gave, and what the buffers took.
    pub energies: [f64; 3],
    /// δn/n by shell.
    pub density: Vec<f64>,
    /// In gyro-Bohm units, by shell.
    #[serde(default)]
    pub particle_flux: Vec<f64>,
    /// Absent from the first release's samples.
    pub audit: Option<Audit>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct History {
    pub samples: Vec<Sample>,
    /// A sample at an end that fell between the regular ones.
    pub closing: Option<Sample>,
    /// The largest rate of strain so far.
    pub strain: f64,
}

impl Sample {
    pub fn new(stepper: &mut Stepper) -> Self {
        let (means, plasma, grid) = (stepper.distribution.means(), &stepper.model.plasma, &stepper.model.grid);
        let layers = Shells::new(plasma, grid.rings - 1);
        let books = stepper.distribution.books().cloned().unwrap_or_default();
        let (solver, freedoms) = (stepper.distribution.solver(), if grid.drift_kinetic() { 1.0 } else { 3.0 });
        let audit = Audit::new(&stepper.model, &solver.measure, layers, &books);
        let between = |value: &dyn Fn(&Means) -> f64| {
            layers.radii().map(|radius| grid.between(radius, |ring| value(&means[ring]))).collect::<Vec<_>>()
        };
        let density = between(&|mean| mean.change.particles / mean.background.particles);
        let temperature = between(&|mean| {
            (1.0 + mean.change.energy / mean.background.energy)
                / (1.0 + mean.change.particles / mean.background.particles)
                - 1.0
        });
        // The heat flux is the energy's less the enthalpy that the particles carry.
        let heat = between(&|mean| {
            mean.flux.energy
                - (1.0 + 2.0 / freedoms) * mean.background.energy / mean.background.particles * mean.flux.particles
        });
        let (particle_flux, momentum_flux) =
            (between(&|mean| mean.flux.particles + mean.convection), between(&|mean| mean.momentum_flux));
        let shells: Vec<Shell> = (0..heat.len())
            .map(|n| Shell { temperature: temperature[n], fluxes: [heat[n], particle_flux[n], momentum_flux[n]] })
            .collect();
        let total = |value: fn(&Means) -> f64| {
            means.iter().zip(&solver.measure.volume).map(|(mean, part)| part * value(mean)).sum::<f64>()
        };
        let (particles, &StepperState { clock, energies: [given, taken], .. }) =
            (total(|mean| mean.background.particles), &stepper.state);
        Self {
            transport: Transport::new(plasma, 0, clock.time, &solver.field, layers, &shells)
                .with_spectrum(plasma, &solver.section()),
            mass: (total(|mean| mean.change.particles) + audit.owed[IONS]) / particles,
            square: total(|mean| mean.square_change) / total(|mean| mean.square),
            entropy: total(|mean| mean.entropy_change) / particles,
            energies: [total(|mean| mean.change.energy) + audit.owed[ENERGY], given, taken]
                .map(|energy| energy / plasma.rho_star.powi(2)),
            density,
            audit: Some(audit),
            particle_flux: particle_flux.iter().map(|flux| flux / plasma.rho_star.powi(2)).collect(),
        }
    }

    /// What would be constant if energy were conserved.
    pub fn total_energy(&self) -> f64 {
        let [kinetic, given, taken] = self.energies;
        self.transport.field_energy + kinetic - given + taken
    }
}
