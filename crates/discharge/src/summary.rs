//! The parts of a summary that a discharge gives. They are means over its averaging time in SI units, and totals are
//! for a unit of area. Maps are by species unless they say otherwise.

use indexmap::IndexMap;
use run::Section;
use run::summary::Mean;
use serde::{Deserialize, Serialize};

pub const DISCHARGE: Section<Discharge> = Section::named("discharge");
/// By wall.
pub const AT_WALLS: Section<IndexMap<String, Wall>> = Section::named("walls");
/// By quantity.
pub const SWARM: Section<IndexMap<String, Mean>> = Section::named("swarm");
pub const PROFILES: Section<Profiles> = Section::named("profiles");
pub const DISTRIBUTIONS: Section<IndexMap<String, Distribution>> = Section::named("distributions");

/// The electrodes at x = 0 and at the far side.
pub const WALLS: [&str; 2] = ["driven", "grounded"];

/// The units of a swarm's result.
pub fn swarm_units(name: &str) -> &'static str {
    match name {
        "mean_energy_ev" => "eV",
        "drift_velocity" => "m/s",
        "transverse_diffusion_times_density" => "1/(m s)",
        "ionisation_rate_coefficient" | "attachment_rate_coefficient" => "m^3/s",
        _ => "1",
    }
}

/// On the nodes.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Profiles {
    pub x: Vec<f64>,
    pub density: IndexMap<String, Vec<f64>>,
    pub potential: Vec<f64>,
    pub field: Vec<f64>,
    pub ionisation: Vec<f64>,
    /// Taken from the field, in each unit of volume.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub power: IndexMap<String, Vec<f64>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Wall {
    /// What it absorbs.
    pub flux: IndexMap<String, Mean>,
    pub mean_energy_ev: IndexMap<String, Mean>,
    /// Of secondary electrons.
    pub emitted_flux: Mean,
    pub sheath_width: f64,
    /// The widest in a cycle.
    pub max_sheath_width: f64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Distribution {
    pub energy_ev: Vec<f64>,
    pub value: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Population {
    /// Simulated ones, at the end.
    pub particles: u64,
    pub number: Mean,
    /// In the central tenth of the gap.
    pub central_density: Mean,
    pub mean_energy_ev: f64,
    /// Taken from the field.
    pub power: f64,
    /// In each second.
    pub gained: f64,
    pub lost: f64,
    /// Their difference over the larger, which is zero in a steady state.
    pub imbalance: f64,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct PowerBalance {
    pub input: Mean,
    pub walls: f64,
    pub collisions: f64,
    /// What is not accounted for, over the larger side: numerical heating, or a change of the stored energy.
    pub residual: f64,
}

/// An imbalance is how many more particles the busiest rank has than the average one, as a fraction.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct LoadBalance {
    pub first_imbalance: f64,
    pub last_imbalance: f64,
    pub particles_moved: u64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Discharge {
    /// Of the driven electrode. Behind a capacitor it is the self-bias.
    pub voltage: Mean,
    /// From the circuit into the driven electrode.
    pub current_density: Mean,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current: Option<Mean>,
    /// The most by which the conduction current differs from the circuit's, over the larger of that and the ions'.
    pub current_spread: f64,
    pub power: PowerBalance,
    pub species: IndexMap<String, Population>,
    /// By process.
    pub process_rates: IndexMap<String, f64>,
    pub process_powers: IndexMap<String, f64>,
    /// By name, at the end.
    pub resolution: IndexMap<String, f64>,
    pub stability: IndexMap<String, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_balance: Option<LoadBalance>,
}
