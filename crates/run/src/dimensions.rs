//! Results in SI units, where a case has a size, a field, a density and a temperature.

use crate::Outcome;
use crate::summary::{Mean, PowerBalance};
use indexmap::IndexMap;
use std::f64::consts::TAU;

/// The reference values, in SI units with the temperature in joules.
#[derive(Clone, Debug)]
pub struct Dimensions {
    pub length: f64,
    pub field: f64,
    pub density: f64,
    pub temperature: f64,
    pub speed: f64,
    pub gyroradius: f64,
    /// dV/dr, which turns a flux into what crosses the whole surface.
    pub volume_slope: f64,
    /// −n dT/dr of each species, in reference units.
    pub heat_drives: IndexMap<String, f64>,
    /// The net power into the electrons and into the ions within the surface, in MW.
    pub sources: Option<[f64; 2]>,
}

impl Dimensions {
    pub fn references(&self) -> IndexMap<String, f64> {
        let references = [
            ("length_metres", self.length),
            ("field_tesla", self.field),
            ("density_per_cubic_metre", self.density),
            ("temperature_electronvolts", self.temperature / 1.602_176_634e-19),
            ("speed_metres_per_second", self.speed),
            ("gyroradius_metres", self.gyroradius),
        ];
        references.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }

    pub(crate) fn apply(&self, Outcome { summary, records }: &mut Outcome) {
        let (rate, diffusivity) = (self.speed / self.length, self.gyroradius.powi(2) * self.speed / self.length);
        let particles = self.density * diffusivity / self.length * self.volume_slope;
        let (kilohertz, megawatts) = (1e-3 * rate / TAU, 1e-6 * particles * self.temperature);
        summary.references = self.references();
        for mode in &mut summary.modes {
            mode.growth_rate_per_second = mode.growth_rate.map(|value| value * rate);
            mode.growth_rate_bound_per_second = mode.growth_rate_bound.map(|value| value * rate);
            mode.frequency_kilohertz = mode.frequency.map(|value| value * kilohertz);
        }
        let heat_diffusivity =
            |name: &str| Some(diffusivity / self.heat_drives.get(name)?).filter(|scale| scale.is_finite());
        for (name, fluxes) in &mut summary.fluxes {
            let scaled = |flux: Mean, scale: f64| Mean { mean: flux.mean * scale, error: flux.error * scale.abs() };
            fluxes.power_megawatts = Some(scaled(fluxes.total.heat, megawatts));
            fluxes.power_megawatts_by_field =
                fluxes.by_field.iter().map(|(field, own)| (field.clone(), scaled(own.heat, megawatts))).collect();
            fluxes.particles_per_second = Some(scaled(fluxes.total.particle, particles));
            fluxes.heat_diffusivity_square_metres_per_second =
                heat_diffusivity(name).map(|scale| scaled(fluxes.total.heat, scale));
        }
        let carries_heat = !summary.fluxes.is_empty() || summary.quasilinear.is_some();
        for (name, sources_megawatts) in
            ["electrons", "ions"].into_iter().zip(self.sources.filter(|_| carries_heat).into_iter().flatten())
        {
            let own = summary.fluxes.iter().filter(|(species, _)| (*species == "electron") == (name == "electrons"));
            // The species' fluxes rise and fall together, so their errors add.
            let turbulence_megawatts = own
                .filter_map(|(_, fluxes)| fluxes.power_megawatts)
                .reduce(|a, b| Mean { mean: a.mean + b.mean, error: a.error + b.error });
            summary.power_balance.insert(name.into(), PowerBalance { sources_megawatts, turbulence_megawatts });
        }
        if let Some(estimate) = &mut summary.quasilinear {
            estimate.power_megawatts =
                estimate.fluxes.iter().map(|(name, flux)| (name.clone(), flux.heat * megawatts)).collect();
        }
        for (from, name, units, scale) in [
            ("growth_rate", "growth_rate_per_second", "1/s", rate),
            ("growth_rate_bound", "growth_rate_bound_per_second", "1/s", rate),
            ("frequency", "frequency_kilohertz", "kHz", kilohertz),
            ("heat_flux", "power_megawatts", "MW", megawatts),
            ("heat_flux_by_field", "power_by_field_megawatts", "MW", megawatts),
            ("heat_flux_spectrum", "power_spectrum_megawatts", "MW", megawatts),
        ] {
            if let Some(mut variable) = records.variables.get(from).cloned() {
                variable.values.iter_mut().for_each(|value| *value *= scale);
                variable.units = units.into();
                records.variables.insert(name.into(), variable);
            }
        }
    }
}

/// What is known of a run before it starts.
#[derive(Clone, Debug, Default)]
pub struct Setting {
    /// The surface's radial labels.
    pub surface: IndexMap<String, f64>,
    pub dimensions: Option<Dimensions>,
    /// The doubts that are known before the first step: about the case, its files, and the run before it was resumed.
    pub warnings: Vec<String>,
}

impl Setting {
    pub(crate) fn apply(&self, outcome: &mut Outcome) {
        outcome.summary.surface = self.surface.clone();
        outcome.warn_first(&self.warnings);
        self.dimensions.iter().for_each(|dimensions| dimensions.apply(outcome));
        let numbers = outcome.summary.surface.iter().chain(&outcome.summary.references);
        outcome.records.attributes.extend(numbers.map(|(name, value)| (name.clone(), value.to_string())));
    }
}
