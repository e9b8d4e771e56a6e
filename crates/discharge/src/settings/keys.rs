//! The case tables of a discharge. docs/discharge.md gives each key's meaning and default.

pub use crate::gas::GasTable;

use crate::circuit::Drive;
use crate::diagnostics::built_in::Kind;
use indexmap::IndexMap;
use run::{Precision, TimeTable};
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

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ElectrodesTable {
    pub(super) gap: Option<f64>,
    pub(super) area: Option<f64>,
    pub(super) voltage: Option<f64>,
    pub(super) voltage_amplitude: Option<f64>,
    pub(super) current: Option<f64>,
    pub(super) current_amplitude: Option<f64>,
    pub(super) frequency: Option<f64>,
    pub(super) ballast_resistance: Option<f64>,
    pub(super) blocking_capacitance: Option<f64>,
    pub(super) secondary_emission: Option<f64>,
    pub(super) emission_energy_ev: Option<f64>,
    pub(super) electron_reflection: Option<f64>,
    pub(super) drive: Option<Vec<Drive>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpeciesTable {
    pub(super) density: Option<f64>,
    pub(super) temperature_kelvin: Option<f64>,
    pub(super) temperature_ev: Option<f64>,
    pub(super) secondary_emission: Option<f64>,
    pub(super) beam_velocity: Option<f64>,
    pub(super) displacement: Option<f64>,
    pub(super) frozen: Option<bool>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProcessesTable {
    pub(super) elastic: bool,
    pub(super) excitation: bool,
    pub(super) ionisation: bool,
    pub(super) attachment: bool,
    pub(super) ion_scattering: bool,
    pub(super) charge_exchange: bool,
    pub(super) detachment: bool,
    pub(super) recombination: bool,
    pub(super) off: Vec<String>,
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
            off: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ReactionKind {
    Recombination,
    Detachment,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ReactionTable {
    pub(super) kind: ReactionKind,
    pub(super) reactants: [String; 2],
    pub(super) rate_coefficient: f64,
    pub(super) threshold_ev: Option<f64>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DiagnosticTable {
    pub(super) kind: Kind,
    pub(super) name: Option<String>,
    pub(super) species: Option<String>,
    pub(super) start: Option<u64>,
    pub(super) every: Option<u64>,
    pub(super) count: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Sharing {
    Opal,
    Equal,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Angles {
    Isotropic,
    Anisotropic,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Probability {
    Exponential,
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Boundary {
    Walls,
    Periodic,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct DischargeTable {
    pub(super) energy_sharing: Option<Sharing>,
    pub(super) scattering: Option<Angles>,
    pub(super) collision_probability: Option<Probability>,
    pub(super) boundary: Option<Boundary>,
    pub(super) cells: Option<usize>,
    pub(super) particles_per_cell: Option<f64>,
    pub(super) weight: Option<f64>,
    pub(super) control_particles: Option<bool>,
    pub(super) max_particles: Option<f64>,
    pub(super) max_density: Option<f64>,
    pub(super) steps_per_cycle: Option<u64>,
    pub(super) ion_steps: Option<u64>,
    pub(super) averaged_cycles: Option<u64>,
    pub(super) tolerance: Option<f64>,
    pub(super) balance: Option<BalanceTable>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct BalanceTable {
    pub(crate) enabled: bool,
    pub(crate) interval: u64,
    pub(crate) start: f64,
    pub(crate) stop: f64,
    pub(crate) initial_imbalance: f64,
}

impl Default for BalanceTable {
    fn default() -> Self {
        Self { enabled: true, interval: 10, start: 0.2, stop: 0.05, initial_imbalance: 0.0 }
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct SwarmTable {
    pub(super) reduced_field_townsend: Option<f64>,
    pub(super) particles: Option<usize>,
    pub(super) tolerance: Option<f64>,
}
