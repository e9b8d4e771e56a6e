//! Profiles and fluxes against radius and time, and their means, in gyro-Bohm units.

use crate::section::POTENTIAL;
use crate::{Field, Plasma, Section, Shells};
use numerics::statistics::{self, Average, mean};
use plasma::Species;
use run::records::Records;
use run::summary::{Averaging, Channels, Fluxes, Mean, Summary};
use run::{Clock, Progress, Schedule};
use serde::{Deserialize, Serialize};

pub const ENERGY: &str = "n_ref T_ref (rho_ref/L_ref)^2";
const HEAT_FLUX: &str = "n_ref T_ref v_ref (rho_ref/L_ref)^2";
const DIFFUSIVITY: &str = "v_ref rho_ref^2/L_ref";
/// Fluxes are means over this part of the radial range, about the reference surface.
const WINDOW: f64 = 0.25;

/// The bands of a spectrum, and their width in ky ρ.
const BANDS: usize = 12;
const BAND: f64 = 0.1;

/// The state at one time.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Transport {
    pub time: f64,
    pub field_energy: f64,
    pub zonal_energy: f64,
    /// In the window: the fluxes of heat, particles and momentum, and −d ln T/dr.
    pub fluxes: [f64; 3],
    temperature_gradient: f64,
    /// By shell: the heat flux, δT/T and the zonal flow.
    heat_flux: Vec<f64>,
    temperature: Vec<f64>,
    zonal_flow: Vec<f64>,
    /// In the window, the mean square potential in each band of ky. The first release had none.
    #[serde(default)]
    spectrum: Vec<f64>,
}

/// Means over a shell, in reference units.
#[derive(Clone, Copy, Default)]
pub struct Shell {
    /// δT/T.
    pub temperature: f64,
    /// Of heat, particles and momentum.
    pub fluxes: [f64; 3],
}

impl Transport {
    /// Of the [transported](Plasma::transported) species with this index.
    pub fn new(plasma: &Plasma, species: usize, time: f64, field: &Field, shells: Shells, means: &[Shell]) -> Self {
        let (annulus, bohm) = (&plasma.torus.annulus, plasma.rho_star.powi(-2));
        let flux = |channel: usize| means.iter().map(|shell| bohm * shell.fluxes[channel]).collect::<Vec<_>>();
        let temperature: Vec<f64> = means.iter().map(|shell| shell.temperature).collect();
        let [first, last] =
            [-0.5, 0.5].map(|side| shells.of(annulus.radius + side * (WINDOW * annulus.width() - shells.thickness)));
        let own = plasma.transported().nth(species).expect("the plasma has the species");
        let drives = shells.radii().take(last + 1).skip(first).map(|radius| own.profiles.temperature.gradient(radius));
        let drives: Vec<f64> = drives.collect();
        let edge = |below: usize, above: usize| 0.5 * (temperature[below] + temperature[above.min(shells.count - 1)]);
        let flattening =
            (edge(last, last + 1) - edge(first.saturating_sub(1), first)) / (drives.len() as f64 * shells.thickness);
        Self {
            time,
            field_energy: bohm * field.energy,
            zonal_energy: bohm * field.zonal_energy,
            fluxes: [0, 1, 2].map(|channel| mean(&flux(channel)[first..=last])),
            temperature_gradient: mean(&drives) - flattening,
            heat_flux: flux(0),
            zonal_flow: field.flows(shells).collect(),
            temperature,
            spectrum: Vec::new(),
        }
    }

    /// Adds the spectrum of this potential. A wave with the poloidal number m has the ky of the n = m/q on its surface.
    pub fn with_spectrum(self, plasma: &Plasma, section: &Section) -> Self {
        let (annulus, last) = (&plasma.torus.annulus, section.0.len() - 1);
        let radius = |ring: usize| annulus.range[0] + annulus.width() * ring as f64 / last as f64;
        let reach = annulus.width() * (0.5 * WINDOW).max(1.0 / last as f64);
        let rings: Vec<usize> = (0..=last).filter(|&ring| (radius(ring) - annulus.radius).abs() <= reach).collect();
        let (mut spectrum, scale) = (vec![0.0; BANDS], 0.5 / (plasma.rho_star.powi(2) * rings.len() as f64));
        for ring in rings {
            let ((first, harmonics), flux) = (&section.0[ring], plasma.torus.toroidal_flux_gradient(radius(ring)));
            for (m, harmonic) in (*first..).zip(harmonics) {
                let band = (f64::from(m.abs()) * plasma.gyroradius() / (flux * BAND)) as usize;
                spectrum.get_mut(band).into_iter().for_each(|sum| *sum += scale * harmonic.norm_sqr());
            }
        }
        Self { spectrum, ..self }
    }

    pub fn progress(&self, schedule: &Schedule, clock: &Clock) -> Progress {
        let label = format!("t = {:.1}, step {}, heat flux now {:.3}", clock.time, clock.steps, self.fluxes[0]);
        Progress { fraction: schedule.fraction(clock), label }
    }

    pub fn turbulent_energy(&self) -> f64 {
        self.field_energy - self.zonal_energy
    }
}

/// The means of one kinetic species.
fn fluxes(species: &Species, window: &[&Transport], batches: Option<usize>) -> Fluxes<Mean> {
    let average = |value: &dyn Fn(&Transport) -> f64| {
        let series: Vec<f64> = window.iter().map(|sample| value(sample)).collect();
        let length = batches.map_or(1, |count| (series.len() / count).max(1));
        let Average { mean, error, .. } =
            statistics::average(&Vec::from_iter(series.rchunks_exact(length).rev().map(mean)));
        Mean { mean, error }
    };
    let (total, gradient) = (
        Channels::from_fn(|channel| average(&|sample| sample.fluxes[channel])),
        average(&|sample| sample.temperature_gradient),
    );
    let force = species.density * species.temperature * gradient.mean;
    let heat_diffusivity = (species.temperature_gradient != 0.0)
        .then_some(Mean { mean: total.heat.mean / force, error: total.heat.error / force.abs() });
    Fluxes { total, temperature_gradient: Some(gradient), heat_diffusivity, ..Fluxes::default() }
}

/// The means from the sample at which the run saturated, or else over all of it. There is a series of samples for each
/// kinetic species. With `batches`, the errors come from the means of that many equal parts.
pub fn summary(
    plasma: &Plasma,
    series: &[Vec<&Transport>],
    saturated: Option<usize>,
    batches: Option<usize>,
) -> Summary {
    let start = saturated.unwrap_or(0);
    let (window, each) = (&series[0][start..], plasma.transported().map(|own| &own.species).zip(series));
    let last = window[window.len() - 1];
    let early = saturated
        .is_none()
        .then(|| "the run has not saturated, so its fluxes are means over all of it; raise `time.end`".into());
    Summary {
        time: Some(last.time),
        field_energy: Some(last.field_energy),
        fluxes: each
            .map(|(species, samples)| (species.name.clone(), fluxes(species, &samples[start..], batches)))
            .collect(),
        averaging: Some(Averaging { saturated: saturated.is_some(), start: window[0].time, end: last.time }),
        warnings: early.into_iter().collect(),
        ..Summary::default()
    }
}

/// The arrays, whose axis of time is named `time`. Profiles are the main ion's.
pub fn records(plasma: &Plasma, each: &[Vec<&Transport>], saturated: Option<usize>, section: &Section) -> Records {
    let samples = &each[0];
    let (mut records, window) = (Records::default(), &samples[saturated.unwrap_or(0)..]);
    let time = records.coordinate("time", "L_ref/v_ref", "time", samples.iter().map(|sample| sample.time).collect());
    let mut series = |name: &str, units: &str, long_name: &str, value: fn(&Transport) -> f64| {
        records.add(name, &[time], units, long_name, samples.iter().map(|sample| value(sample)));
    };
    series("field_energy", ENERGY, "field energy", |sample| sample.field_energy);
    series("zonal_energy", ENERGY, "zonal part of the field energy", |sample| sample.zonal_energy);
    series("temperature_gradient", "1/L_ref", "-d ln T/dr about the reference surface", |sample| {
        sample.temperature_gradient
    });
    for (channel, name) in Channels::<f64>::default().names() {
        let long_name = format!("{name} flux about the reference surface");
        records.add(
            &format!("{name}_flux"),
            &[("species", each.len()), time],
            "gyro-Bohm",
            &long_name,
            each.iter().flatten().map(|sample| sample.fluxes[channel]),
        );
    }
    let shells = Shells::new(plasma, samples[0].heat_flux.len());
    let radius = plasma.record_background(&mut records, shells.radii().collect());
    let mut map = |name: &str, units: &str, long_name: &str, row: &dyn Fn(&Transport) -> Vec<f64>| {
        records.add(name, &[time, radius], units, long_name, samples.iter().flat_map(|sample| row(sample)));
    };
    // The gradient falls to nothing at the edges, so one gradient serves for all radii.
    let diffusivity = |sample: &Transport| {
        let pressure = shells.radii().map(|radius| plasma.ions(radius).iter().product::<f64>());
        sample
            .heat_flux
            .iter()
            .zip(pressure)
            .map(|(flux, pressure)| flux / (pressure * plasma.ion.temperature_gradient))
            .collect::<Vec<_>>()
    };
    map("heat_flux_profile", HEAT_FLUX, "heat flux", &|sample| sample.heat_flux.clone());
    map(
        "heat_diffusivity",
        DIFFUSIVITY,
        "heat flux over nT and the reference surface's temperature gradient",
        &diffusivity,
    );
    map("temperature_change", "1", "delta T/T", &|sample| sample.temperature.clone());
    map("zonal_flow", "v_ref rho_ref/L_ref", "zonal ExB flow", &|sample| sample.zonal_flow.clone());
    let mean = |shell: usize| window.iter().map(|sample| sample.heat_flux[shell]).sum::<f64>() / window.len() as f64;
    records.add(
        "mean_heat_flux",
        &[radius],
        HEAT_FLUX,
        "heat flux over the averaging time",
        (0..shells.count).map(mean),
    );
    let middles = (0..BANDS).map(|band| (band as f64 + 0.5) * BAND / plasma.ion.gyroradius());
    let ky = records.coordinate("ky", "1/rho_ref", "binormal wavenumber in the middle of a band", middles.collect());
    let power = |band: usize| {
        statistics::mean(&window.iter().filter_map(|sample| sample.spectrum.get(band).copied()).collect::<Vec<_>>())
    };
    records.add(
        "potential_spectrum_ky",
        &[ky],
        "(T_ref rho_ref/(e L_ref))^2",
        "mean square potential by ky about the reference surface, without its zonal part, averaged in time",
        (0..BANDS).map(power),
    );
    let (axes, picture) = (Section::axes(plasma, &mut records), section.picture(plasma));
    records.add(
        "cross_section",
        &axes,
        POTENTIAL,
        "last potential at phi = 0, without its zonal part",
        picture.iter().map(|value| value / plasma.rho_star),
    );
    records
}
