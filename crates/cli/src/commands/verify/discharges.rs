//! Discharges and swarms. Turner's χ² test needs outside files, and is in tests/test_discharges.py.

use super::{Benchmark, Check};
use discharge::summary::{AT_WALLS, DISCHARGE, Discharge, PROFILES, Profiles, SWARM, WALLS, Wall};
use run::Error;
use run::summary::Summary;
use std::f64::consts::PI;

const CHARGE: f64 = 1.602_176_634e-19;

fn parts(summary: &Summary) -> Result<(Discharge, Profiles), Error> {
    summary.get(DISCHARGE).zip(summary.get(PROFILES)).ok_or_else(|| Error::failed("the run is no discharge"))
}

fn over_walls(summary: &Summary, value: impl Fn(&Wall) -> f64) -> Option<f64> {
    summary.get(AT_WALLS).filter(|walls| walls.len() == 2).map(|walls| 0.5 * walls.values().map(value).sum::<f64>())
}

/// Over the five nodes in the middle.
fn central(profile: &[f64]) -> Option<f64> {
    Some(0.2 * profile[profile.len() / 2 - 2..][..5].iter().sum::<f64>())
}

pub const WAVES: Benchmark = Benchmark {
    name: "plasma-waves",
    source: "the dispersion relations of a cold plasma and of two cold beams",
    long: false,
    checks: |runner| {
        // The example's density and step.
        let (frequency, step) =
            ((1e15 * CHARGE * CHARGE / (8.854_187_812_8e-12 * 9.109_383_701_5e-31_f64)).sqrt(), 2.5e-11);
        let energy = |name: &str, steps: u32, keys: &[&str]| {
            let (label, steps) = (format!("{name}-{steps}"), format!("time.steps={steps}"));
            Ok::<_, Error>(
                runner.run(&label, "two-stream", &[keys, &[&steps]].concat())?.field_energy.unwrap_or(f64::NAN),
            )
        };
        let [early, late] = [450, 650].map(|steps| energy("beams", steps, &["species.electron.displacement=1e-9"]));
        let growth = (late? / early?).ln() / (2.0 * 200.0 * step);
        // The energy goes as cos² ωt, which is steepest an eighth of a period after the tenth.
        let [first, last] = [1, 1426].map(|steps| {
            energy("cold", steps, &["species.electron.beam_velocity=0", "species.electron.displacement=1e-6"])
        });
        let phase = 20.0 * PI + ((last? / first?).sqrt() * (frequency * step).cos()).acos();
        // The grid lowers a frequency by (kΔx)²/8, which is 0.03%, and the leapfrog raises it by 0.01%.
        Ok(vec![
            Check::near("plasma frequency", Some(phase / (1426.0 * step)), frequency, Some(0.001)),
            Check::near("two-stream growth rate", Some(growth), frequency / 8_f64.sqrt(), Some(0.01)),
        ])
    },
};

pub const SWARMS: Benchmark = Benchmark {
    name: "model-gases",
    source: "ten-term Boltzmann solutions of Flynn et al., J. Phys. D 57, 255204 (2024)",
    long: true,
    checks: |runner| {
        const NAMES: [&str; 4] =
            ["mean_energy_ev", "drift_velocity", "transverse_diffusion_times_density", "ionisation_rate_coefficient"];
        let cases: [(&str, f64, &[f64]); 4] = [
            ("Reid", 1.0, &[0.1015, 1.271e4, 0.9751e24]),
            ("Reid", 12.0, &[0.2689, 6.838e4, 1.135e24]),
            ("Reid", 24.0, &[0.4079, 8.8857e4, 1.1342e24]),
            ("Lucas-Saelee", 30.0, &[6.2589, 2.0759e5, 2.8547e25, 2.7156e-16]),
        ];
        let mut checks = Vec::new();
        for (gas, field, references) in cases {
            let keys = [
                format!("gas={{name='{gas}', density=1e23, temperature_kelvin=0}}"),
                format!("swarm={{reduced_field_townsend={field}, tolerance=0.001}}"),
                "discharge.energy_sharing=equal".into(),
            ];
            let swarm = runner.run(&format!("{gas}-{field}"), "swarm", &keys)?.get(SWARM).unwrap_or_default();
            checks.extend(NAMES.iter().zip(references).map(|(&name, &reference)| {
                Check::near(
                    format!("{gas} at {field} Td: {}", name.replace('_', " ")),
                    swarm.get(name).map(|own| own.mean),
                    reference,
                    Some(0.01),
                )
            }));
        }
        Ok(checks)
    },
};

pub const PASCHEN: Benchmark = Benchmark {
    name: "paschen",
    source: "an independent Monte Carlo of avalanches in the same argon, at a secondary emission of 0.07",
    long: true,
    checks: |runner| {
        let point = |(product, voltages, reference): (f64, [f64; 2], f64)| {
            let [low, high] = voltages.map(|voltage| {
                let keys = [
                    format!("gas.pressure={}", 133.322 * product),
                    format!("electrodes.voltage={voltage}"),
                    "swarm={particles=256, tolerance=0.01}".into(),
                ];
                let swarm = runner
                    .run(&format!("paschen-{product}-{voltage}"), "avalanche", &keys)?
                    .get(SWARM)
                    .unwrap_or_default();
                Ok::<_, Error>((0.07 * swarm["ions_per_emitted_electron"].mean).ln())
            });
            let (low, high) = (low?, high?);
            let breakdown = voltages[0] + (voltages[1] - voltages[0]) * low / (low - high);
            Ok(Check::near(format!("breakdown voltage at {product} Torr cm"), Some(breakdown), reference, Some(0.05)))
        };
        [
            (0.5, [150.0, 200.0], 162.0),
            (1.0, [150.0, 200.0], 157.0),
            (2.0, [150.0, 200.0], 178.0),
            (5.0, [200.0, 250.0], 245.0),
        ]
        .into_iter()
        .map(point)
        .collect()
    },
};

pub const SELF_BIAS: Benchmark = Benchmark {
    name: "self-bias",
    source: "symmetry, and the model of Heil et al., J. Phys. D 41, 165202 (2008)",
    long: true,
    checks: |runner| {
        let [first, second] = [0.0, PI].map(|phase| {
            let drives = format!("electrodes.drive=[{{amplitude=300, frequency=13.56e6}}, {{amplitude=300, frequency=27.12e6, phase={phase}}}]");
            Ok::<_, Error>(parts(&runner.run(&format!("self-bias-{phase:.0}"), "self-bias", &[drives])?)?.0.voltage.mean)
        });
        let (first, second) = (first?, second?);
        // Two like sheaths give −(max + min)/2 of the drive. Unequal ion densities in them change that by some tenths.
        Ok(vec![
            Check::near("self-bias with the harmonics in phase", Some(first), -0.5 * (600.0 - 337.5), Some(0.3)),
            Check::near("with the second reversed", Some(second), -first, Some(0.03)),
        ])
    },
};

pub const HELIUM: Benchmark = Benchmark {
    name: "capacitive-helium",
    source: "case 1 of Turner et al., Phys. Plasmas 20, 013507 (2013), whose cross sections differ by up to 20%",
    long: true,
    checks: |runner| {
        let summary = runner.run("capacitive-helium", "capacitive-helium", &[""; 0])?;
        let (discharge, profiles) = parts(&summary)?;
        Ok(vec![
            Check::near("central ion density", central(&profiles.density["ion"]), 1.40e14, Some(0.1)),
            Check::near("electron power", Some(discharge.species["electron"].power), 34.3, Some(0.1)),
            Check::near("ion power", Some(discharge.species["ion"].power), 90.6, Some(0.1)),
            Check::near("ion current", over_walls(&summary, |wall| CHARGE * wall.flux["ion"].mean), 0.219, Some(0.1)),
        ])
    },
};

pub const ARGON: Benchmark = Benchmark {
    name: "capacitive-argon",
    source: "eduPIC's reference case (Donkó et al., Plasma Sources Sci. Technol. 30, 095017 (2021)), with its grid, step \
             and weight and no Coulomb collisions; then the solver's own choices, against what the noise does not change",
    long: true,
    checks: |runner| {
        let keys = [
            "discharge={cells=399, weight=7e8, steps_per_cycle=4000, ion_steps=20}",
            "processes.coulomb=false",
            "species.electron.density=3e15",
        ];
        let imposed = runner.run("capacitive-argon", "capacitive-argon", &keys)?;
        let own = runner.run("capacitive-argon-own", "capacitive-argon", &[""; 0])?;
        let density = central(&parts(&imposed)?.1.density["electron"]);
        let mut checks = vec![Check::near("as eduPIC: central electron density", density, 7.42e15, Some(0.03))];
        for (label, summary) in [("as eduPIC", &imposed), ("own choices", &own)] {
            let flux = over_walls(summary, |wall| wall.flux["ion"].mean);
            let energy = over_walls(summary, |wall| wall.mean_energy_ev["ion"].mean);
            checks.push(Check::near(format!("{label}: ion flux"), flux, 2.29e18, Some(0.03)));
            checks.push(Check::near(format!("{label}: mean ion energy"), energy, 33.44, Some(0.03)));
        }
        // eduPIC's density is no reference for this one: it has noise of its own, and no Coulomb collisions.
        let change = parts(&own)?.0.resolution.get("density_change").copied();
        checks.push(Check::below("own choices: change of the density with four times the particles", change, 0.05));
        Ok(checks)
    },
};

pub const GLOW: Benchmark = Benchmark {
    name: "dc-glow",
    source: "the load line, the structure of a glow, and its balances, with a fixed number of particles",
    long: true,
    checks: |runner| {
        // None of these figures needs a converged density, which takes far longer.
        let summary = runner.run("dc-glow", "dc-glow", &["discharge.particles_per_cell=150"])?;
        let ((discharge, profiles), cathode) = (parts(&summary)?, &summary.get(AT_WALLS).unwrap_or_default()[WALLS[0]]);
        let (voltage, edge) = (discharge.voltage.mean, profiles.x.partition_point(|&x| x < cathode.sheath_width));
        let peak = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
        // From the particles that the cathode took and gave, not from the circuit's own equation.
        let current = CHARGE * (cathode.flux["electron"].mean - cathode.flux["ion"].mean - cathode.emitted_flux.mean);
        let imbalance = discharge.species.values().map(|own| own.imbalance.abs()).reduce(numerics::statistics::worse);
        Ok(vec![
            Check::near("voltage, against the load line", Some(voltage), -400.0 - 3e5 * 1e-3 * current, Some(0.01)),
            Check::between(
                "part of it in the cathode fall",
                Some(1.0 - profiles.potential[edge] / voltage),
                None,
                [0.9, 1.1],
            ),
            Check::between("width of that fall over the gap", Some(cathode.sheath_width / 0.01), None, [0.1, 0.7]),
            Check::between(
                "glow's density over the fall's",
                Some(peak(&profiles.density["electron"]) / profiles.density["ion"][0]),
                None,
                [3.0, 1e3],
            ),
            Check::below("spread of the current", Some(discharge.current_spread), 0.02),
            Check::below("imbalance of the particles", imbalance, 0.02),
            Check::below("error of the power balance", Some(discharge.power.residual.abs()), 0.02),
        ])
    },
};
