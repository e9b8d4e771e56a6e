//! The `[transport]` table.

use case::{Refusal, within};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_RADII: usize = 32;
const MOST_SOURCES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FluxModel {
    Quasilinear,
    Turbulence,
}

/// A profile, and the flux that sets it.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    ElectronTemperature,
    IonTemperature,
    Density,
}

impl Channel {
    pub const ALL: [Self; 3] = [Self::ElectronTemperature, Self::IonTemperature, Self::Density];
}

/// A source whose density is a Gaussian in r/a. Its totals are over the whole plasma.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SourceTable {
    /// The power to the electrons. Default: 0.
    electrons_megawatts: Option<f64>,
    /// The power to the thermal ions. Default: 0.
    ions_megawatts: Option<f64>,
    /// The electrons that it adds. Default: 0.
    particles_per_second: Option<f64>,
    /// The r/a of its peak. Default: 0.
    centre: Option<f64>,
    /// Its density falls by e at this distance in r/a. Default: 0.3.
    width: Option<f64>,
}

/// What `gyrant predict` is to find. Other commands ignore it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TransportTable {
    /// Up to 32 rising r/a, at which the fluxes are matched. Default: five, from 3/8 of the boundary to the boundary.
    radii: Option<Vec<f64>>,
    /// The r/a at which the profiles keep the profile file's values. Default: the last of the radii, or 0.8.
    boundary: Option<f64>,
    /// The turbulent flux. Default: `quasilinear`.
    model: Option<FluxModel>,
    /// The profiles that are found. Default: both temperatures, or the ions' with adiabatic electrons.
    evolve: Option<Vec<Channel>>,
    /// Whether the neoclassical fluxes are added. Default: `true`.
    neoclassical: Option<bool>,
    /// Whether collisions pass heat between the electrons and the ions. Default: `true`.
    exchange: Option<bool>,
    /// Whether the electrons radiate. Default: `true`.
    radiation: Option<bool>,
    /// Whether α particles heat a plasma of deuterium and tritium. Default: `true`.
    fusion: Option<bool>,
    /// Whether the fast ions' gradients drive the turbulence. Default: `false`.
    fast_ion_drive: Option<bool>,
    /// The relative miss within which a flux meets its target. Default: 0.05.
    tolerance: Option<f64>,
    /// The most evaluations of each model. Default: 30.
    most_evaluations: Option<usize>,
    /// Up to 100, by name. They take the place of the profile file's heating and fuelling. Default: the file's.
    sources: Option<IndexMap<String, SourceTable>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Source {
    /// Watts to the electrons and to the ions, and particles in a second.
    pub totals: [f64; 3],
    pub centre: f64,
    pub width: f64,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub radii: Vec<f64>,
    pub boundary: f64,
    pub model: FluxModel,
    pub channels: Vec<Channel>,
    pub neoclassical: bool,
    pub exchange: bool,
    pub radiation: bool,
    pub fusion: bool,
    pub fast_ion_drive: bool,
    pub tolerance: f64,
    pub most_evaluations: usize,
    pub sources: Option<Vec<Source>>,
}

impl SourceTable {
    fn resolve(&self, name: &str) -> Result<Source, Refusal> {
        let number = |key: &str, value: Option<f64>, default: f64, range| {
            within(&format!("transport.sources.{name}.{key}"), value.unwrap_or(default), range)
        };
        Ok(Source {
            totals: [
                1e6 * number("electrons_megawatts", self.electrons_megawatts, 0.0, -1e4..=1e4)?,
                1e6 * number("ions_megawatts", self.ions_megawatts, 0.0, -1e4..=1e4)?,
                number("particles_per_second", self.particles_per_second, 0.0, -1e26..=1e26)?,
            ],
            centre: number("centre", self.centre, 0.0, 0.0..=1.0)?,
            width: number("width", self.width, 0.3, 0.02..=100.0)?,
        })
    }
}

impl TransportTable {
    pub fn resolve(&self, adiabatic_electrons: bool) -> Result<Settings, Refusal> {
        let last = self.radii.as_ref().and_then(|radii| radii.last().copied());
        let key = if self.boundary.is_some() { "transport.boundary" } else { "transport.radii" };
        let boundary = within(key, self.boundary.or(last).unwrap_or(0.8), 0.1..=0.98)?;
        let usual = || (0..5).map(|n| (1e4 * boundary * (0.375 + 0.15625 * f64::from(n))).floor() / 1e4).collect();
        let radii: Vec<f64> = self.radii.clone().unwrap_or_else(usual);
        let placed = radii.iter().all(|radius| (0.03..=boundary).contains(radius));
        if !(placed && (1..=MOST_RADII).contains(&radii.len()) && radii.is_sorted_by(|a, b| a + 1e-3 <= *b)) {
            let remedy = format!("give 1 to {MOST_RADII} rising r/a from 0.03 to the boundary, which is {boundary}");
            return Err(Refusal::new("transport.radii", "`transport.radii` cannot be used", remedy));
        }
        let usual = &Channel::ALL[usize::from(adiabatic_electrons)..2];
        let wanted = self.evolve.as_deref().unwrap_or(usual);
        let channels = Vec::from_iter(Channel::ALL.into_iter().filter(|channel| wanted.contains(channel)));
        if channels.is_empty() {
            return Err(Refusal::new(
                "transport.evolve",
                "`transport.evolve` is empty",
                "name a profile, or remove it",
            ));
        }
        if adiabatic_electrons && channels != usual {
            let cause = "adiabatic electrons carry neither heat nor particles";
            return Err(Refusal::new(
                "transport.evolve",
                cause,
                "evolve only \"ion_temperature\", or make them kinetic",
            ));
        }
        within("transport.sources", self.sources.as_ref().map_or(0, IndexMap::len), 0..=MOST_SOURCES)?;
        let sources = self.sources.as_ref().map(|all| all.iter().map(|(name, own)| own.resolve(name)).collect());
        let [neoclassical, exchange, radiation, fusion] =
            [self.neoclassical, self.exchange, self.radiation, self.fusion].map(|given| given.unwrap_or(true));
        Ok(Settings {
            fast_ion_drive: self.fast_ion_drive.unwrap_or(false),
            model: self.model.unwrap_or(FluxModel::Quasilinear),
            tolerance: within("transport.tolerance", self.tolerance.unwrap_or(0.05), 1e-3..=0.5)?,
            most_evaluations: within("transport.most_evaluations", self.most_evaluations.unwrap_or(30), 1..=200)?,
            sources: sources.transpose()?,
            radii,
            boundary,
            channels,
            neoclassical,
            exchange,
            radiation,
            fusion,
        })
    }
}
