//! The powers that depend on the profiles, in W/m³. The electrons are the first species, and temperatures are in keV.

use plasma::profiles::{KILOELECTRONVOLT, Measured};
use plasma::{DEUTERON_MASS, collision_rate, coulomb_logarithm};
use std::f64::consts::PI;

/// In keV: an α particle's, and all that a reaction of deuterium and tritium gives.
const ALPHA_ENERGY: f64 = 3520.0;
const REACTION_ENERGY: f64 = 17_590.0;

/// A beam's own slowing is among the sources.
pub fn thermal_ions(species: &[Measured]) -> impl Iterator<Item = &Measured> {
    species[1..].iter().filter(|own| !own.is_fast())
}

/// From the electrons to the ions: Σ 3 (m_e/m_i) n_e (T_e − T_i)/τ_ei (Braginskii, Rev. Plasma Phys. 1, 205 (1965)).
pub fn exchange(species: &[Measured]) -> f64 {
    let (electrons, energy) = (&species[0], species[0].temperature[0] * KILOELECTRONVOLT);
    let logarithm = coulomb_logarithm(electrons.density[0], energy);
    let each = thermal_ions(species).map(|ion| {
        let rate = collision_rate(ion.density[0] * ion.charge.powi(2), electrons.mass * DEUTERON_MASS, energy);
        4.0 / PI.sqrt() * rate * electrons.mass / ion.mass * (energy - ion.temperature[0] * KILOELECTRONVOLT)
    });
    logarithm * electrons.density[0] * each.sum::<f64>()
}

/// Of fully stripped ions (Wesson, Tokamaks, 4th ed., section 4.24).
pub fn bremsstrahlung(species: &[Measured]) -> f64 {
    let charges: f64 = species[1..].iter().map(|ion| ion.density[0] * ion.charge.powi(2)).sum();
    5.35e-37 * species[0].density[0] * charges * species[0].temperature[0].sqrt()
}

/// ⟨σv⟩ of deuterium and tritium in m³/s, from 0.2 to 100 keV (Bosch & Hale, Nucl. Fusion 32, 611 (1992), table VII).
fn reactivity(temperature: f64) -> f64 {
    let t = temperature.min(100.0);
    let ratio = t * (1.513_61e-2 + t * (4.606_43e-3 - t * 1.067_5e-4))
        / (1.0 + t * (7.518_86e-2 + t * (1.35e-2 + t * 1.366e-5)));
    let theta = t / (1.0 - ratio);
    let xi = (34.3827_f64.powi(2) / (4.0 * theta)).cbrt();
    1.173_02e-15 * theta * (xi / (1_124_656.0 * t.powi(3))).sqrt() * (-3.0 * xi).exp()
}

/// The part of a fast ion's energy that goes to the ions, if it is born at x times the critical energy: the mean of
/// 1/(1 + y^1.5) over y < x (Stix, Plasma Phys. 14, 367 (1972)).
fn ions_share(x: f64) -> f64 {
    let (root, third) = (x.sqrt(), 3.0_f64.sqrt());
    (((1.0 - root + x) / (1.0 + root).powi(2)).ln() / 3.0
        + 2.0 / third * (((2.0 * root - 1.0) / third).atan() + PI / 6.0))
        / x
}

/// What α particles give to the electrons and to the ions where they are born, and then the whole power of fusion. A species
/// whose mass lies between deuterium's and tritium's is a mixture of them.
pub fn fusion(species: &[Measured]) -> [f64; 3] {
    let (mut fuel, mut pressure) = ([0.0; 2], 0.0);
    for ion in thermal_ions(species).filter(|ion| ion.charge == 1.0 && (0.95..1.55).contains(&ion.mass)) {
        // Files round the masses in their own ways.
        let tritium = if ion.mass < 1.02 { 0.0 } else { (2.0 * (ion.mass - 1.0)).min(1.0) };
        let tritium = if tritium > 0.96 { 1.0 } else { tritium };
        fuel = [fuel[0] + (1.0 - tritium) * ion.density[0], fuel[1] + tritium * ion.density[0]];
        pressure += ion.density[0] * ion.temperature[0];
    }
    if fuel[0] * fuel[1] <= 0.0 {
        return [0.0; 3];
    }
    let rate = fuel[0] * fuel[1] * reactivity(pressure / (fuel[0] + fuel[1])) * KILOELECTRONVOLT;
    let drag: f64 = thermal_ions(species).map(|ion| ion.density[0] * ion.charge.powi(2) / (2.0 * ion.mass)).sum();
    let share = ions_share(
        ALPHA_ENERGY / (14.8 * 4.0 * species[0].temperature[0] * (drag / species[0].density[0]).powf(2.0 / 3.0)),
    );
    [(1.0 - share) * ALPHA_ENERGY * rate, share * ALPHA_ENERGY * rate, REACTION_ENERGY * rate]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of 10²⁰ electrons in a cubic metre, and of ions with these masses in equal parts.
    fn plasma([electrons, ions]: [f64; 2], masses: &[f64]) -> Vec<Measured> {
        let species = |charge: f64, mass: f64, density: f64, temperature: f64| Measured {
            name: String::new(),
            charge,
            mass,
            density: [density, 0.0],
            temperature: [temperature, 0.0],
        };
        let ions = masses.iter().map(|&mass| species(1.0, mass, 1e20 / masses.len() as f64, ions));
        [species(-1.0, 2.724e-4, 1e20, electrons)].into_iter().chain(ions).collect()
    }

    #[test]
    fn the_exchange_and_the_radiation_are_the_formularys() {
        // The NRL formulary has ν = 3.2e-9 n ln Λ/(μ T^1.5) and P = 1.69e-32 n² √T, in cm and eV, to two or three figures.
        let (species, logarithm) = (plasma([2.0, 1.0], &[1.0]), 24.0 - (1e7_f64 / 2000.0).ln());
        let rate = 3.2e-9 * 1e14 * logarithm / (2.0 * 2000.0_f64.powf(1.5));
        assert!((exchange(&species) / (1.5e20 * rate * KILOELECTRONVOLT) - 1.0).abs() < 0.02);
        assert!((bremsstrahlung(&species) / (1.69e-32 * 1e28 * 2000.0_f64.sqrt() * 1e6) - 1.0).abs() < 0.005);
    }

    #[test]
    fn fusion_follows_bosch_and_hales_table() {
        for (temperature, tabled) in [(1.0, 6.857e-27), (10.0, 1.136e-22), (20.0, 4.330e-22)] {
            assert!((reactivity(temperature) / tabled - 1.0).abs() < 1e-3, "{temperature}");
        }
        let [pure, mixed, apart] =
            [&[1.0][..], &[1.25], &[1.0, 1.497]].map(|masses| fusion(&plasma([10.0; 2], masses)));
        assert_eq!(pure, [0.0; 3]);
        assert!(
            (mixed[2] / (0.25e40 * 1.136e-22 * 2.818e-12) - 1.0).abs() < 1e-3
                && (apart[2] / mixed[2] - 1.0).abs() < 1e-9
        );
        assert!(((apart[0] + apart[1]) / apart[2] - 0.2).abs() < 1e-3);
    }

    #[test]
    fn the_ions_share_is_its_integral() {
        for x in [0.3, 1.0, 10.0] {
            let mean = (0..10_000).map(|n| 1e-4 / (1.0 + (x * 1e-4 * (f64::from(n) + 0.5)).powf(1.5))).sum::<f64>();
            assert!((ions_share(x) - mean).abs() < 1e-6, "{x}");
        }
    }
}
