//! Cross sections from published formulas. Energies are in eV and cross sections in m².

use crate::cross_section::{Angles, CrossSection, Effect};
use Level::{Allowed, Forbidden, Triplet};

/// The last two are model gases for testing swarm codes.
pub const NAMES: [&str; 4] = ["Ar", "He", "Reid", "Lucas-Saelee"];

/// A model gas's mass in kg.
pub fn model_mass(gas: &str) -> Option<f64> {
    use crate::constants::{DALTON, ELECTRON_MASS};
    [("Reid", 4.0 * DALTON), ("Lucas-Saelee", 1e3 * ELECTRON_MASS)].iter().find(|m| m.0 == gas).map(|m| m.1)
}

pub fn electrons(gas: &str) -> Option<Vec<CrossSection>> {
    let elastic = |area: fn(f64) -> f64| CrossSection::new(format!("{gas} elastic"), Effect::Elastic, 0.0, area);
    let excitation = |threshold: f64, area: fn(f64) -> f64| {
        CrossSection::new(format!("{gas} -> {gas}*"), Effect::Excitation, threshold, area)
    };
    let ionisation = |threshold: f64, area: fn(f64) -> f64| {
        CrossSection::new(format!("{gas} -> {gas}+"), Effect::Ionisation, threshold, area)
    };
    Some(match gas {
        "Ar" => vec![elastic(argon_elastic), excitation(11.5, argon_excitation), ionisation(15.8, argon_ionisation)],
        "He" => {
            let levels = HELIUM_LEVELS.iter().map(|&(name, threshold, level, fit)| {
                let area = move |energy: f64| helium_excitation(level, fit, threshold, energy);
                CrossSection::new(format!("He -> He({name})"), Effect::Excitation, threshold, area)
            });
            [elastic(helium_elastic)].into_iter().chain(levels).chain([ionisation(24.587, helium_ionisation)]).collect()
        }
        // Reid, Aust. J. Phys. 32, 231 (1979).
        "Reid" => vec![elastic(|_| 6e-20), excitation(0.2, |energy| 1e-19 * (energy - 0.2))],
        // Lucas & Saelee, J. Phys. D 8, 640 (1975), with F = 1.
        "Lucas-Saelee" => {
            vec![elastic(|energy| 4e-20 / energy.sqrt()), ionisation(15.6, |energy| 1e-21 * (energy - 15.6))]
        }
        _ => return None,
    })
}

/// A gas's own ion, against the centre-of-mass energy (Phelps, J. Appl. Phys. 76, 747 (1994), and on LXCat).
pub fn ions(gas: &str) -> Option<Vec<CrossSection>> {
    fn argon_isotropic(energy: f64) -> f64 {
        let lab = 2.0 * energy;
        2e-19 / lab.sqrt() / (1.0 + lab) + 3e-19 * lab / (1.0 + lab / 3.0).powf(2.3)
    }
    let [isotropic, backward]: [fn(f64) -> f64; 2] = match gas {
        "Ar" => [argon_isotropic, |energy| {
            0.5 * (1.15e-18 * (2.0 * energy).powf(-0.1) * (1.0 + 0.0075 / energy).powf(0.6) - argon_isotropic(energy))
        }],
        "He" => [
            |energy| 7.63e-20 / energy.sqrt(),
            |energy| 1e-19 * (1e-3 * (energy + 5.0)).powf(-0.15) * (1.0 + 1e-3 * energy).powf(-0.25),
        ],
        _ => return None,
    };
    Some(vec![
        CrossSection::new(format!("{gas}+ + {gas} isotropic"), Effect::IonScattering, 0.0, isotropic),
        CrossSection::new(format!("{gas}+ + {gas} backscatter"), Effect::ChargeExchange, 0.0, backward),
    ])
}

/// Argon's three are from Phelps & Petrović, Plasma Sources Sci. Technol. 8, R21 (1999).
fn argon_elastic(e: f64) -> f64 {
    let falling = 6.0 / (1.0 + e / 0.1 + (e / 0.6).powi(2)).powf(3.3);
    let rising = 1.1 * e.powf(1.4) / (1.0 + (e / 15.0).powf(1.2));
    let damping = (1.0 + (e / 5.5).powf(2.5) + (e / 60.0).powf(4.1)).sqrt();
    let floor = 0.05 / (1.0 + e / 10.0).powi(2) + 0.01 * e.powi(3) / (1.0 + (e / 12.0).powi(6));
    1e-20 * ((falling - rising / damping).abs() + floor)
}

fn argon_excitation(e: f64) -> f64 {
    let peak = 0.034 * (e - 11.5).powf(1.1) * (1.0 + (e / 15.0).powf(2.8)) / (1.0 + (e / 23.0).powf(5.5));
    1e-20 * (peak + 0.023 * (e - 11.5) / (1.0 + e / 80.0).powf(1.9))
}

fn argon_ionisation(e: f64) -> f64 {
    1e-20 * (970.0 * (e - 15.8) / (70.0 + e).powi(2) + 0.06 * (e - 15.8).powi(2) * (-e / 9.0).exp())
}

/// Park et al., doi:10.1088/1361-6595/ac781f. Their forward weight is slightly negative below 2 eV.
pub fn helium_angles(e: f64) -> Angles {
    Angles {
        forward_weight: 0.283 + 0.667 * (0.0307 * (e - 16.971)).tanh(),
        forward_screening: 6.59 / (e + 29.02) + 0.0258,
        backward_screening: 0.295 / (e + 0.00328) + 1.794,
    }
}

/// The momentum transfer of the same paper's integral cross section.
fn helium_elastic(e: f64) -> f64 {
    let (shifted, rise) = (e + 1.0, (e.powf(0.752062) + (-0.192954 * e).exp()).powf(2.42524));
    let size = 1.47183e-18 + 6.23206e-18 / shifted - 1.30586e-18 / (e * e + 1.0);
    size * rise / (shifted * (125.05 + shifted * (4.49405 + shifted))) * helium_angles(e).momentum_transfer()
}

#[derive(Clone, Copy)]
enum Level {
    Allowed,
    Forbidden,
    Triplet,
}

/// Helium's inelastic fits are from Ralchenko et al., At. Data Nucl. Data Tables 94, 603 (2008).
const HELIUM_LEVELS: [(&str, f64, Level, [f64; 6]); 18] = [
    ("21P", 21.22, Allowed, [0.7087, -0.09347, -1.598, 2.986, -1.293, 0.3086]),
    ("31P", 23.09, Allowed, [0.173, 0.0241, -0.4709, 0.769, -0.3216, 0.8568]),
    ("41P", 23.74, Allowed, [0.06923, 0.006893, -0.2079, 0.3508, -0.1497, 0.0428]),
    ("21S", 20.62, Forbidden, [0.1888, -0.5754, 3.439, -2.088, 25.44, 0.0]),
    ("31S", 22.92, Forbidden, [0.04033, -0.01872, 2.368, -1.379, 125.8, 0.0]),
    ("31D", 23.07, Forbidden, [0.009708, 0.02855, -0.08265, 0.04944, 0.1992, 0.0]),
    ("41S", 23.67, Forbidden, [0.01613, -0.05564, 0.2943, -0.2024, 23.42, 0.0]),
    ("41D", 23.74, Forbidden, [0.00542, 0.01198, -0.03173, 0.01606, 0.106, 0.0]),
    ("41F", 23.74, Forbidden, [4.383e-05, -0.0001033, 0.003772, 0.01631, 56.44, 0.0]),
    ("23P", 20.96, Triplet, [0.2823, 2.048, 5.287, -7.363, 27.28, 0.0]),
    ("23S", 19.82, Triplet, [0.6888, 0.1975, 7.232, -4.839, 50.03, 0.0]),
    ("33D", 23.07, Triplet, [0.002207, 0.008429, 0.1816, -0.1812, 9.544, 0.0]),
    ("33P", 23.01, Triplet, [0.0673, 0.5465, -0.4434, -0.1042, 11.4, 0.0]),
    ("33S", 22.72, Triplet, [0.09392, -0.1641, 0.07605, -0.004536, -0.9246, 0.0]),
    ("43D", 23.74, Triplet, [0.001334, 0.01819, -0.03848, 0.01896, -0.9893, 0.0]),
    ("43F", 23.74, Triplet, [0.0, 0.0004079, -0.0003863, 1.701e-05, -0.9497, 0.0]),
    ("43P", 23.71, Triplet, [0.02585, 0.2275, -0.05827, -0.1615, 15.05, 0.0]),
    ("43S", 23.59, Triplet, [0.03008, -0.03956, -0.00194, 0.01154, -0.9813, 0.0]),
];

fn helium_excitation(level: Level, a: [f64; 6], threshold: f64, energy: f64) -> f64 {
    let x = energy / threshold;
    let series = |a: &[f64]| a[0] + (a[1] + (a[2] + a[3] / x) / x) / x;
    let strength = match level {
        Allowed => (a[0] * x.ln() + series(&a[1..])) * (x + 1.0) / (x + a[5]),
        Forbidden => series(&a) * x * x / (x * x + a[4]),
        Triplet => series(&a) / (x * x + a[4]),
    };
    8.797e-21 * 13.6057 / energy * strength
}

fn helium_ionisation(energy: f64) -> f64 {
    let excess = 1.0 - 24.587 / energy;
    let series = excess * (-0.4457 + excess * (0.768 + excess * (-2.521 + excess * 3.317)));
    1e-17 / (24.587 * energy) * (0.5857 * (energy / 24.587).ln() + series)
}
