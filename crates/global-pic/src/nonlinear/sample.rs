//! The state of turbulence at one time, in gyro-Bohm units.

use crate::course::Course;
use crate::moments::{Moments, Shells};
use numerics::statistics::mean;
use serde::{Deserialize, Serialize};

/// Fluxes are means over this part of the radial range, about the reference surface.
const WINDOW: f64 = 0.25;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Sample {
    pub time: f64,
    pub field_energy: f64,
    pub zonal_energy: f64,
    pub noise_energy: Option<f64>,
    /// Done on the field so far.
    pub work: [f64; 3],
    /// Σ|w|/Σp, and Σw/Σ|w|.
    pub weight: f64,
    pub particle_imbalance: f64,
    /// The largest root mean square E×B speed across a shell, in v_ref.
    pub strongest_flow: f64,
    /// In the window: the fluxes of heat, particles and momentum, and −d ln T/dr.
    pub fluxes: [f64; 3],
    pub temperature_gradient: f64,
    /// By shell: the heat flux, δT/T and the zonal flow.
    pub heat_flux: Vec<f64>,
    pub temperature: Vec<f64>,
    pub zonal_flow: Vec<f64>,
}

impl Sample {
    pub fn new(course: &mut Course, with_noise: bool) -> Self {
        let (model, population) = (&course.model, &mut course.population);
        let (plasma, annulus, shells) = (&model.plasma, &model.plasma.torus.annulus, Shells::of_profiles(model));
        let (sums, bohm, radii) =
            (population.moments(shells), plasma.rho_star.powi(-2), shells.radii().collect::<Vec<_>>());
        // What turns a shell's sum into its mean.
        let each = plasma.torus.volume() / (model.markers as f64 * shells.thickness);
        let means: Vec<f64> = radii.iter().map(|&radius| each / plasma.torus.volume_slope(radius)).collect();
        let flux = |channel: usize| {
            sums.iter().zip(&means).map(|(sum, mean)| bohm * mean * sum.fluxes[channel]).collect::<Vec<_>>()
        };
        let temperature = sums.iter().zip(&means).zip(&radii).map(|((sum, mean), &radius)| {
            let [density, temperature] = plasma.ions(radius);
            mean * (sum.energy / (1.5 * temperature) - sum.density) / density
        });
        let temperature: Vec<f64> = temperature.collect();
        let [first, last] =
            [-0.5, 0.5].map(|side| shells.of(annulus.radius + side * (WINDOW * annulus.width() - shells.thickness)));
        let drives: Vec<f64> = radii[first..=last]
            .iter()
            .map(|radius| plasma.ion_profiles.temperature.drive(radius - annulus.radius))
            .collect();
        let edge = |below: usize, above: usize| 0.5 * (temperature[below] + temperature[above.min(shells.count - 1)]);
        let flattening =
            (edge(last, last + 1) - edge(first.saturating_sub(1), first)) / (drives.len() as f64 * shells.thickness);

        let noise_energy = with_noise.then(|| bohm * population.noise());
        let field = population.field();
        let total = |part: fn(&Moments) -> f64| sums.iter().map(part).sum::<f64>();
        Self {
            time: course.position.clock.time,
            field_energy: bohm * field.energy,
            zonal_energy: bohm * field.zonal_energy,
            noise_energy,
            work: course.position.ledger.work.map(|work| bohm * work),
            weight: total(|sum| sum.size) / total(|sum| sum.background),
            particle_imbalance: Moments::imbalance(&sums, course.position.ledger.removed),
            strongest_flow: sums.iter().map(|sum| (sum.agitation / sum.background).sqrt()).fold(0.0, f64::max),
            fluxes: [(0, 1.0), (1, 1.0), (2, plasma.ion.mass)]
                .map(|(channel, factor)| factor * mean(&flux(channel)[first..=last])),
            temperature_gradient: mean(&drives) - flattening,
            heat_flux: flux(0),
            zonal_flow: field.flows(shells).collect(),
            temperature,
        }
    }

    pub fn turbulent_energy(&self) -> f64 {
        self.field_energy - self.zonal_energy
    }
}
