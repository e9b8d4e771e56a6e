//! The state of a nonlinear run at one time.

use super::audit::Audit;
use crate::balance::{Books, ENERGY, IONS};
use crate::means::Means;
use crate::model::Model;
use crate::stepper::{Stepper, StepperState};
use global::Shells;
use global::transport::{Shell, Transport};
use serde::{Deserialize, Serialize};

/// The angle through which the fastest eddy may turn in a step.
pub const LARGEST_TURN: f64 = 0.5;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Sample {
    /// The main ion's, and then those of the other transported species.
    pub transport: Transport,
    #[serde(default)]
    pub others: Vec<Transport>,
    /// Relative to the equilibrium's: the changes of the mass and of ∫ f², and that of the entropy for each particle.
    pub mass: f64,
    pub square: f64,
    pub entropy: f64,
    /// In gyro-Bohm units: the change of the kinetic energy, what the sources gave, and what the buffers took.
    pub energies: [f64; 3],
    /// What trapped electrons have given to the field and the ions.
    #[serde(default)]
    pub from_electrons: f64,
    /// The main ion's δn/n by shell.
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

/// One species between the rings. Its heat flux is only what is conducted.
fn shells(own: &Model, means: &[Means], layers: Shells) -> Vec<Shell> {
    let at = |radius: f64| {
        let between = |value: &dyn Fn(&Means) -> f64| own.grid.between(radius, |ring| value(&means[ring]));
        let warming = |mean: &Means| {
            (1.0 + mean.change.energy / mean.background.energy)
                / (1.0 + mean.change.particles / mean.background.particles)
        };
        let fluxes = [
            between(&|mean| mean.flux.energy - enthalpy(own, mean) * mean.flux.particles),
            between(&|mean| mean.flux.particles + mean.convection),
            between(&|mean| mean.momentum_flux),
        ];
        Shell { temperature: between(&warming) - 1.0, fluxes }
    };
    layers.radii().map(at).collect()
}

/// What each particle carries with it.
fn enthalpy(own: &Model, mean: &Means) -> f64 {
    (if own.grid.drift_kinetic() { 3.0 } else { 5.0 / 3.0 }) * mean.background.energy / mean.background.particles
}

/// Adds the heat that each ion's particles carry. A net current only rings to and fro, so the main ion's part in it is left out.
fn add_convection(model: &Model, species: &[Model], means: &[Vec<Means>], layers: Shells, all: &mut [Vec<Shell>]) {
    for (shell, radius) in layers.radii().enumerate() {
        let charges = model.plasma.transported().zip(&*all).map(|(own, all)| own.species.charge * all[shell].fluxes[1]);
        let mut ringing = charges.sum::<f64>() / model.plasma.ion.charge;
        for ((own, means), all) in species.iter().zip(means).zip(&mut *all) {
            let [heat, particles, _] = &mut all[shell].fluxes;
            *heat += own.grid.between(radius, |ring| enthalpy(own, &means[ring]))
                * (*particles - std::mem::take(&mut ringing));
        }
    }
}

impl Sample {
    pub fn new(stepper: &mut Stepper) -> Self {
        let (means, species) = (stepper.distribution.means(), stepper.model.species());
        let books: Vec<Books> = stepper.distribution.books().into_iter().map(|own| own.clone()).collect();
        let (model @ Model { plasma, grid, .. }, solver) = (&stepper.model, stepper.distribution.solver());
        let (layers, trapped, bohm) =
            (Shells::new(plasma, grid.rings - 1), stepper.distribution.trapped(), plasma.rho_star.powi(-2));
        let audits = species.iter().zip(&books).map(|(own, books)| Audit::new(own, &solver.measure, layers, books));
        let audit = audits.reduce(Audit::and).unwrap_or_default();
        let ions = species.iter().zip(&means).map(|(own, means)| shells(own, means, layers));
        let mut all: Vec<Vec<Shell>> = ions.chain(trapped.map(|own| own.shells(layers))).collect();
        add_convection(model, &species, &means, layers, &mut all);
        let total = |value: fn(&Means) -> f64| {
            means
                .iter()
                .flat_map(|own| own.iter().zip(&solver.measure.volume))
                .map(|(mean, part)| part * value(mean))
                .sum::<f64>()
        };
        let (particles, &StepperState { clock, energies: [given, taken], .. }) =
            (total(|mean| mean.background.particles), &stepper.state);
        let transport =
            |species: usize| Transport::new(plasma, species, clock.time, &solver.field, layers, &all[species]);
        let density = |ring: usize| means[0][ring].change.particles / means[0][ring].background.particles;
        let exchanged: f64 = books.iter().flat_map(|own| &own.accounts).map(|account| account.exchanged[ENERGY]).sum();
        Self {
            transport: transport(0).with_spectrum(plasma, &solver.section()),
            others: (1..all.len()).map(transport).collect(),
            mass: (total(|mean| mean.change.particles) + audit.owed[IONS]) / particles,
            square: total(|mean| mean.square_change) / total(|mean| mean.square),
            entropy: total(|mean| mean.entropy_change) / particles,
            energies: [total(|mean| mean.change.energy) + audit.owed[ENERGY], given, taken].map(|energy| bohm * energy),
            from_electrons: trapped.map_or(0.0, |_| bohm * (solver.field.energy + exchanged)),
            density: layers.radii().map(|radius| grid.between(radius, density)).collect(),
            audit: Some(audit),
            particle_flux: all[0].iter().map(|shell| bohm * shell.fluxes[1]).collect(),
        }
    }

    /// What would be constant if energy were conserved.
    pub fn total_energy(&self) -> f64 {
        let [kinetic, given, taken] = self.energies;
        self.transport.field_energy + kinetic - given + taken - self.from_electrons
    }
}
