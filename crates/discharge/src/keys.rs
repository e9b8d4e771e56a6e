//! The case tables of a discharge.

pub use gas::GasTable;

use crate::circuit::Drive;
use indexmap::IndexMap;
use run::{Precision, TimeTable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct Tables<'a> {
    pub gas: &'a mut GasTable,
    pub electrodes: &'a mut Option<ElectrodesTable>,
    pub species: &'a mut Option<IndexMap<String, SpeciesTable>>,
    pub processes: &'a mut ProcessesTable,
    pub reactions: &'a mut Option<Vec<ReactionTable>>,
    pub diagnostics: &'a mut Option<Vec<DiagnosticTable>>,
    pub discharge: &'a mut DischargeTable,
    pub swarm: &'a mut Option<SwarmTable>,
    pub time: &'a TimeTable,
    pub precision: &'a mut Option<Precision>,
    pub seed: u64,
}

/// The electrode at x = 0 is driven, and the other is grounded.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ElectrodesTable {
    /// Their distance.
    pub(crate) gap: Option<f64>,
    /// It is needed for a resistor, a capacitor or a current source.
    pub(crate) area: Option<f64>,
    /// V in V + V₁ cos 2πft. Default: 0.
    pub(crate) voltage: Option<f64>,
    /// V₁. Default: 0.
    pub(crate) voltage_amplitude: Option<f64>,
    /// As `voltage`, for a current source, in A.
    pub(crate) current: Option<f64>,
    /// As `voltage_amplitude`.
    pub(crate) current_amplitude: Option<f64>,
    /// f.
    pub(crate) frequency: Option<f64>,
    /// In series with a voltage source. Default: none.
    pub(crate) ballast_resistance: Option<f64>,
    /// The same. Default: none.
    pub(crate) blocking_capacitance: Option<f64>,
    /// Electrons for each positive ion, which leave by the cosine law. Default: 0.
    pub(crate) secondary_emission: Option<f64>,
    /// Their energy. Default: 1.
    pub(crate) emission_energy_ev: Option<f64>,
    /// The part of the electrons that a wall mirrors. Default: 0.
    pub(crate) electron_reflection: Option<f64>,
    pub(crate) drive: Option<Vec<Drive>>,
}

/// The uniform start of `electron`, `ion` or another species that the processes make.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpeciesTable {
    /// In 1/m³. Default: 10¹⁴ for electrons; `ion` makes the start neutral.
    pub(crate) density: Option<f64>,
    /// Its first temperature.
    pub(crate) temperature_kelvin: Option<f64>,
    /// In its place. Default: 2 for electrons.
    pub(crate) temperature_ev: Option<f64>,
    /// An ion's own. Default: the electrodes'.
    pub(crate) secondary_emission: Option<f64>,
    /// It starts as two opposite beams of this speed.
    pub(crate) beam_velocity: Option<f64>,
    /// The amplitude of a sine wave across the gap.
    pub(crate) displacement: Option<f64>,
    /// Whether it never moves. Default: `false`.
    pub(crate) frozen: Option<bool>,
}

/// The kinds of collision that act. Those with the gas all do by default.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProcessesTable {
    /// Electrons' elastic scattering.
    pub(crate) elastic: bool,
    /// By electrons.
    pub(crate) excitation: bool,
    /// By electrons.
    pub(crate) ionisation: bool,
    /// Of electrons.
    pub(crate) attachment: bool,
    /// Ions' isotropic scattering.
    pub(crate) ion_scattering: bool,
    /// Ions' backward scattering.
    pub(crate) charge_exchange: bool,
    /// Of negative ions.
    pub(crate) detachment: bool,
    /// Of opposite charges.
    pub(crate) recombination: bool,
    /// Of electrons with electrons and ions. Default: `true`, but not in a swarm, with a periodic boundary, or where the
    /// case gives the step, the cells and the particles.
    pub(crate) coulomb: Option<bool>,
    /// Single processes to leave out, by their labels.
    pub(crate) off: Vec<String>,
}

impl Default for ProcessesTable {
    fn default() -> Self {
        Self {
            elastic: true,
            excitation: true,
            ionisation: true,
            attachment: true,
            ion_scattering: true,
            charge_exchange: true,
            detachment: true,
            recombination: true,
            coulomb: None,
            off: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ReactionKind {
    Recombination,
    Detachment,
}

/// A reaction at a constant rate.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ReactionTable {
    /// A `recombination` is of two opposite charges. A `detachment` is of a negative ion on `electron`, or on a gas.
    pub(crate) kind: ReactionKind,
    /// Their two names.
    pub(crate) reactants: [String; 2],
    /// In m³/s.
    pub(crate) rate_coefficient: f64,
    /// That of a detachment on a gas.
    pub(crate) threshold_ev: Option<f64>,
}

/// A measurement, stored in `results.nc`. They are taken in the order given.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DiagnosticTable {
    /// What it measures.
    pub(crate) kind: DiagnosticKind,
    /// Its name in the results. Default: from the kind and species.
    pub(crate) name: Option<String>,
    /// For the kinds that take one.
    pub(crate) species: Option<String>,
    /// Its first step. Default: 0.
    pub(crate) start: Option<u64>,
    /// The steps between samples. Default: it is taken once.
    pub(crate) every: Option<u64>,
    /// The test particles of `trajectories`. Default: 5.
    pub(crate) count: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Sharing {
    Opal,
    Equal,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Angles {
    Isotropic,
    Anisotropic,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Probability {
    Exponential,
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Boundary {
    Walls,
    Periodic,
}

/// A discharge's numerics.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct DischargeTable {
    /// Between the two electrons of an ionisation. Default: `opal`.
    pub(crate) energy_sharing: Option<Sharing>,
    /// `anisotropic` electrons keep the same momentum transfer: Park's in helium, else screened Coulomb. Default:
    /// `isotropic`.
    pub(crate) scattering: Option<Angles>,
    /// `exponential` is the usual null-collision step, and `exact` allows any number of collisions. Default:
    /// `exponential` if the case gives the step, else `exact`.
    pub(crate) collision_probability: Option<Probability>,
    /// At both ends. Default: `walls`.
    pub(crate) boundary: Option<Boundary>,
    /// Across the gap. Default: from 128 to 4096, refined to keep a cell below the Debye length.
    pub(crate) cells: Option<usize>,
    /// Of the densest species. With `refine_particles` it is the fewest that a result has. Default: 100.
    pub(crate) particles_per_cell: Option<f64>,
    /// In its place, the real particles on 1 m² that each stands for.
    pub(crate) weight: Option<f64>,
    /// Whether particles are thinned and split to keep that number. Default: unless the case gives `weight`, or both
    /// `cells` and `particles_per_cell`.
    pub(crate) control_particles: Option<bool>,
    /// Whether a run with no end splits its particles until the steady density holds. Default: unless the case gives
    /// `particles_per_cell` or `weight`.
    pub(crate) refine_particles: Option<bool>,
    /// It holds once four times the particles change it by less than this part. Default: 0.05.
    pub(crate) density_tolerance: Option<f64>,
    /// A run with no end raises the permittivity between the sheaths, which lowers the noise, until the plasma departs
    /// from neutrality by this part. With 0 it does not. Default: 0.03; 0 where the case gives the step, the cells and
    /// the particles.
    pub(crate) neutrality_tolerance: Option<f64>,
    /// Beyond this, particles are thinned. Default: 4 times the start, and at least 4 million, or 10 million with
    /// `refine_particles`.
    pub(crate) max_particles: Option<f64>,
    /// Beyond this, the discharge has run away. Default: 10¹⁸ /m³, or 100 times the start.
    pub(crate) max_density: Option<f64>,
    /// In place of `time.step`. Default: keeps ω_pe Δt below 0.2, or 0.4 with a `neutrality_tolerance`, and ν_max Δt
    /// below 0.25.
    pub(crate) steps_per_cycle: Option<u64>,
    /// Electron steps in one of the ions. Default: up to 32; 1 if the case gives the step.
    pub(crate) ion_steps: Option<u64>,
    /// The last cycles, whose means are reported. Default: the last fifth, or the last quarter of a run with an end.
    pub(crate) averaged_cycles: Option<u64>,
    /// The relative change below which it is steady. Default: 0.01.
    pub(crate) tolerance: Option<f64>,
    pub(crate) balance: Option<BalanceTable>,
}

/// How ranks keep equal shares of the particles.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct BalanceTable {
    /// Whether they do. Default: `true`.
    pub(crate) enabled: bool,
    /// The least steps between comparisons. Default: 10.
    pub(crate) interval: u64,
    /// Particles move once the busiest rank has this much more than the mean. Default: 0.2.
    pub(crate) start: f64,
    /// They move until it has less than this. Default: 0.05.
    pub(crate) stop: f64,
    /// The first rank starts with this much more, to try the balancer. Default: 0.
    pub(crate) initial_imbalance: f64,
}

impl Default for BalanceTable {
    fn default() -> Self {
        Self { enabled: true, interval: 10, start: 0.2, stop: 0.05, initial_imbalance: 0.0 }
    }
}

/// With this table, electrons fly exactly between collisions in a uniform field, with no space charge.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct SwarmTable {
    /// E/N. In its place, `electrodes.gap` and `voltage` give avalanches from the cathode.
    pub(crate) reduced_field_townsend: Option<f64>,
    /// The electrons that are followed at once. Default: 2048.
    pub(crate) particles: Option<usize>,
    /// The relative error at which it stops. Diffusion may have 2.5 times that. Default: 0.002, or 0.005 in a gap.
    pub(crate) tolerance: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DiagnosticKind {
    Circuit,
    Potential,
    Field,
    Density,
    Moments,
    EnergyDistribution,
    Trajectories,
}

impl DiagnosticKind {
    pub fn name(self) -> &'static str {
        ["circuit", "potential", "field", "density", "moments", "energy_distribution", "trajectories"][self as usize]
    }

    pub fn has_species(self) -> bool {
        !matches!(self, Self::Circuit | Self::Potential | Self::Field)
    }
}
