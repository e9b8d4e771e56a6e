//! `summary.json`: the part that solvers have in common. A field that does not apply is absent.

use crate::sections::{Section, Sections};
use indexmap::IndexMap;
use parallel::Communicator;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The format of the summary that this version writes.
pub const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    Finished,
    #[default]
    Interrupted,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ModeStatus {
    Converged,
    Stable,
    #[default]
    Unconverged,
}

/// The kind of a growing mode.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Label {
    #[serde(rename = "ITG")]
    IonTemperatureGradient,
    #[serde(rename = "TEM")]
    TrappedElectron,
    #[serde(rename = "ETG")]
    ElectronTemperatureGradient,
    #[serde(rename = "KBM")]
    KineticBallooning,
    #[serde(rename = "MTM")]
    Microtearing,
    #[serde(rename = "unknown")]
    Unknown,
}

impl Label {
    pub fn name(self) -> &'static str {
        ["ITG", "TEM", "ETG", "KBM", "MTM", "unknown"][self as usize]
    }
}

/// Whether φ is even about a mode's middle, or odd, or neither.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Parity {
    Ballooning,
    Tearing,
    Mixed,
}

impl Parity {
    pub fn name(self) -> &'static str {
        ["ballooning", "tearing", "mixed"][self as usize]
    }
}

impl RunStatus {
    pub fn name(self) -> &'static str {
        ["finished", "interrupted", "failed"][self as usize]
    }
}

impl ModeStatus {
    pub fn name(self) -> &'static str {
        ["converged", "stable", "unconverged"][self as usize]
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Summary {
    pub format: u32,
    pub solver: String,
    pub status: RunStatus,
    /// Of a solver that refines a steady state: whether all of its results are within its tolerance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub convergence: Option<ModeStatus>,
    pub title: String,
    /// Why the run failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// The radial labels of a surface from an equilibrium file.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub surface: IndexMap<String, f64>,
    /// The reference values in SI units, if they are known.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub references: IndexMap<String, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field_energy: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub modes: Vec<Mode>,
    /// The size of the rotation's E×B shear, which those modes leave out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shearing_rate: Option<f64>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub fluxes: IndexMap<String, Fluxes<Mean>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quasilinear: Option<Quasilinear>,
    /// For the `electrons` and the `ions`, if the profile file has sources.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub power_balance: IndexMap<String, PowerBalance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub averaging: Option<Averaging>,
    /// The solver's own.
    #[serde(flatten)]
    pub sections: Sections,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    pub performance: Performance,
}

impl Summary {
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a summary has only string keys") + "\n"
    }

    /// One of the solver's own sections, if this run has it.
    pub fn get<T: DeserializeOwned>(&self, section: Section<T>) -> Option<T> {
        self.sections.get(section)
    }

    /// Whether its means are over a saturated or steady state.
    pub fn saturated(&self) -> bool {
        self.averaging.is_some_and(|window| window.saturated)
    }
}

/// One linear mode. Frequencies are positive in the ion diamagnetic direction.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Mode {
    pub ky: f64,
    pub kx: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parallel: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toroidal: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub poloidal: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub growth_rate: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frequency: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub growth_rate_per_second: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frequency_kilohertz: Option<f64>,
    /// Where no growing mode was found, the growth rate above which one would have been.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub growth_rate_bound: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub growth_rate_bound_per_second: Option<f64>,
    pub status: ModeStatus,
    /// Of a mode that grows in a flux tube, with the ratios from which the label follows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<Label>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parity: Option<Parity>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub evidence: IndexMap<String, f64>,
    /// Whether it is unconverged only because the effect of its numerical keys was not checked.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unchecked: bool,
    /// 1 for the fastest mode at this wavenumber.
    pub rank: usize,
    /// From the change between two grids or, in a global run, between two parts of the run if that is more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub growth_rate_error: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frequency_error: Option<f64>,
    /// The part of a zonal potential that outlives the geodesic acoustic mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zonal_residual: Option<f64>,
    /// Quasilinear weights: each species' fluxes per ⟨|φ|²⟩.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub weights: IndexMap<String, Fluxes<f64>>,
    /// ⟨k⊥²|φ|²⟩/⟨|φ|²⟩.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_square_wavenumber: Option<f64>,
    /// ‖Lg − λg‖/‖λg‖ of an eigenvector, in the norm of the free energy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub residual: Option<f64>,
    /// The grid that gave this answer, by case key.
    pub resolution: IndexMap<String, usize>,
}

/// A value that a solver may not give. It is then not a number, and is absent from the file.
pub trait Known: Default {
    const UNKNOWN: Self;

    fn unknown() -> Self {
        Self::UNKNOWN
    }

    fn is_unknown(&self) -> bool;
}

impl Known for f64 {
    const UNKNOWN: Self = f64::NAN;

    fn is_unknown(&self) -> bool {
        self.is_nan()
    }
}

impl Known for Mean {
    const UNKNOWN: Self = Self { mean: f64::NAN, error: f64::NAN };

    fn is_unknown(&self) -> bool {
        self.mean.is_nan()
    }
}

/// Radial fluxes.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default, bound(serialize = "T: Known + Serialize", deserialize = "T: Known + Deserialize<'de>"))]
pub struct Channels<T> {
    pub heat: T,
    pub particle: T,
    /// Of momentum along the field.
    #[serde(default = "Known::unknown", skip_serializing_if = "Known::is_unknown")]
    pub momentum: T,
    /// Of angular momentum along the plasma current, in a flux tube that has an axis of symmetry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toroidal_momentum: Option<T>,
}

impl<T> Channels<T> {
    pub const NAMES: [&str; 4] = ["heat", "particle", "momentum", "toroidal_momentum"];

    /// Makes the three that every run has, each from its place among the names.
    pub fn from_fn(value: impl Fn(usize) -> T) -> Self {
        Self { heat: value(0), particle: value(1), momentum: value(2), toroidal_momentum: None }
    }

    /// Makes each that it has from its place and its value.
    pub fn map<U>(&self, value: impl Fn(usize, &T) -> U) -> Channels<U> {
        Channels {
            heat: value(0, &self.heat),
            particle: value(1, &self.particle),
            momentum: value(2, &self.momentum),
            toroidal_momentum: self.toroidal_momentum.as_ref().map(|own| value(3, own)),
        }
    }

    pub fn get(&self, channel: usize) -> Option<&T> {
        [Some(&self.heat), Some(&self.particle), Some(&self.momentum), self.toroidal_momentum.as_ref()][channel]
    }

    /// The places and the names of those that it has.
    pub fn names(&self) -> impl Iterator<Item = (usize, &'static str)> + use<T> {
        Self::NAMES.into_iter().enumerate().take(3 + usize::from(self.toroidal_momentum.is_some()))
    }
}

impl Channels<f64> {
    /// One that it lacks is not a number.
    pub fn value(&self, channel: usize) -> f64 {
        self.get(channel).copied().unwrap_or(f64::NAN)
    }
}

/// One species' fluxes.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, bound(serialize = "T: Known + Serialize", deserialize = "T: Known + Deserialize<'de>"))]
pub struct Fluxes<T: Default> {
    #[serde(flatten)]
    pub total: Channels<T>,
    /// The part of each error that a longer run would lessen, if the errors have other parts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statistical_error: Option<Channels<f64>>,
    /// The part that each field carries, if there are several.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub by_field: IndexMap<String, Channels<T>>,
    /// In a global run, the −d ln T/dr that is present, and the heat flux over nT times that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature_gradient: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heat_diffusivity: Option<T>,
    /// Through the whole surface.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub power_megawatts: Option<T>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub power_megawatts_by_field: IndexMap<String, T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub particles_per_second: Option<T>,
    /// The heat flux over −n dT/dr.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heat_diffusivity_square_metres_per_second: Option<T>,
}

/// The heat that is put in within the surface, beside that which the run carries across it.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct PowerBalance {
    pub sources_megawatts: f64,
    /// Absent in a linear run, and for an adiabatic species.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turbulence_megawatts: Option<Mean>,
}

/// An estimate of the turbulent fluxes from a linear spectrum.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Quasilinear {
    /// The name of the saturation rule.
    pub rule: String,
    pub fluxes: IndexMap<String, Channels<f64>>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub power_megawatts: IndexMap<String, f64>,
    /// The rule's rms error in the heat flux, on plasmas that it was not fitted to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relative_error: Option<f64>,
    /// How this plasma differs from those.
    #[serde(default)]
    pub outside_range: Vec<String>,
}

/// A time average and its standard error.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Mean {
    pub mean: f64,
    pub error: f64,
}

/// The times over which fluxes were averaged.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Averaging {
    pub saturated: bool,
    pub start: f64,
    pub end: f64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Performance {
    pub steps: u64,
    pub unknowns: u64,
    /// Wall time in the step loop, diagnostics included, over all resumptions.
    pub step_seconds: f64,
    pub device: String,
    pub threads: usize,
    pub ranks: usize,
    /// Of the largest rank.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_memory_bytes: Option<u64>,
    /// Seconds by part of the step, averaged over ranks.
    pub phases: IndexMap<String, f64>,
    /// How much longer the busiest rank computed than the average one, as a fraction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_imbalance: Option<f64>,
    /// The ranks along each axis.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub decomposition: IndexMap<String, usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offloading: Option<Offloading>,
}

/// How the first rank used its device, at the end of the run.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Offloading {
    pub name: String,
    /// In its arrays.
    pub memory_bytes: u64,
    /// The solver's own figures.
    #[serde(flatten)]
    pub sections: Sections,
}

impl Performance {
    /// From every rank's seconds in each phase. That named `communication` is waiting, not load.
    pub fn of_ranks(steps: u64, unknowns: u64, phases: &[(&str, f64)], all: &Communicator) -> Self {
        let (ranks, mut seconds) = (all.ranks() as f64, phases.iter().map(|phase| phase.1).collect::<Vec<_>>());
        let mut busiest = [phases.iter().filter(|phase| phase.0 != "communication").map(|phase| phase.1).sum::<f64>()];
        let mut busy = busiest;
        all.sum(&mut seconds);
        all.sum(&mut busy);
        all.max(&mut busiest);
        let phases = phases.iter().zip(seconds).filter(|(_, seconds)| *seconds > 0.0);
        Self {
            steps,
            unknowns,
            device: "cpu".into(),
            phases: phases.map(|((name, _), seconds)| (name.to_string(), seconds / ranks)).collect(),
            load_imbalance: (ranks > 1.0 && busy[0] > 0.0).then(|| busiest[0] * ranks / busy[0] - 1.0),
            ..Self::default()
        }
    }
}
