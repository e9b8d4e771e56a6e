//! Neoclassical transport in a tokamak, and the monoenergetic coefficients of a stellarator.

use super::{Benchmark, Check};
use neoclassical::summary::{BOOTSTRAP_CURRENT, FLOWS, MONOENERGETIC};
use run::summary::ModeStatus;

const PURE: &str = "species={\
    ion={charge=1, mass=1, density=1, temperature=1, density_gradient=1, temperature_gradient=3}, \
    electron={charge=-1, mass=0.000272444, density=1, temperature=1, density_gradient=1, temperature_gradient=3}}";
/// The references are good to 1%, and the solver to 1% or 2%.
const TOLERANCE: Option<f64> = Some(0.03);

/// ν_ee and whether there is carbon; then the ions' and the electrons' particle flux and heat flux, the ions' flow and
/// the current.
const TOKAMAK_ROWS: [(f64, bool, [f64; 6]); 5] = [
    (0.03, false, [0.0002695, 0.02074, 0.0002695, 0.0009128, 12.31, 18.77]),
    (1.0, false, [0.008131, 0.4641, 0.008132, 0.02582, 17.25, 15.5]),
    (100.0, false, [0.196, 7.967, 0.196, 0.4738, 36.52, 0.1966]),
    (0.3, true, [0.007264, 0.2271, 0.003417, 0.01117, 14.74, 17.01]),
    (10.0, true, [0.04811, 2.323, 0.03849, 0.147, 35.36, 4.352]),
];

pub const TOKAMAK: Benchmark = Benchmark {
    name: "bootstrap-current",
    source: "NEO (gacode fe9f875), with the whole Fokker–Planck operator, from banana orbits to a fluid",
    long: false,
    checks: |runner| {
        let mut checks = Vec::new();
        for (rate, carbon, references) in TOKAMAK_ROWS {
            let keys = Vec::from_iter(
                [format!("physics.collision_frequency={rate}")].into_iter().chain((!carbon).then(|| PURE.into())),
            );
            let name = format!("ν = {rate}{}", if carbon { " with carbon" } else { "" });
            let summary = runner.run(&format!("neoclassical-{rate}"), "bootstrap-current", &keys)?;
            let fluxes = |name: &str| summary.fluxes.get(name).map(|own| own.total);
            let found = [
                ("ions' particle flux", fluxes("ion").map(|own| own.particle.mean)),
                ("ions' heat flux", fluxes("ion").map(|own| own.heat.mean)),
                ("electrons' particle flux", fluxes("electron").map(|own| own.particle.mean)),
                ("electrons' heat flux", fluxes("electron").map(|own| own.heat.mean)),
                ("ions' flow", summary.get(FLOWS).and_then(|own| own.get("ion").copied())),
                ("bootstrap current", summary.get(BOOTSTRAP_CURRENT)),
            ];
            checks.extend(found.into_iter().zip(references).map(|((quantity, value), reference)| {
                let value = value.filter(|_| summary.convergence == Some(ModeStatus::Converged));
                Check::near(format!("{name}: {quantity}"), value, reference, TOLERANCE)
            }));
        }
        Ok(checks)
    },
};

/// The example's L_ref in metres and B_ref in tesla.
const UNITS: [f64; 2] = [0.4981877, 2.5003335];
/// ν/v and E_r/v; then D₁₁, D₃₁ and D₃₃, all in SI units.
const STELLARATOR_ROWS: [([f64; 2], [f64; 3]); 5] = [
    ([1e-4, 1e-3], [0.00787159, 0.25239, 3330.2]),
    ([1e-3, 0.0], [0.00499825, -0.037165, 377.172]),
    ([1e-3, 1e-3], [0.00468128, -0.0265033, 377.606]),
    ([0.03, 0.0], [0.00329303, -0.0124505, 18.7277]),
    ([10.0, 1e-3], [0.174067, -1.1175e-6, 0.065481]),
];

pub const STELLARATOR: Benchmark = Benchmark {
    name: "monoenergetic",
    source: "MONKES, in Wendelstein 7-X (Escoto et al., Nucl. Fusion 64, 076030 (2024))",
    long: false,
    checks: |runner| {
        let ([length, field], mut checks) = (UNITS, Vec::new());
        for ([rate, electric], references) in STELLARATOR_ROWS {
            let (own_rate, own_field) = (rate * length, electric / field);
            let keys = format!(
                "neoclassical={{fluxes=false, effective_ripple=false, monoenergetic_collisionality={own_rate}, monoenergetic_field={own_field}}}"
            );
            let summary = runner.run(&format!("monoenergetic-{rate}-{electric}"), "ambipolar-field", &[keys])?;
            let point = summary.get(MONOENERGETIC).and_then(|mut points| points.pop()).filter(|own| own.converged);
            let found = point.map(|own| {
                [own.radial.mean / (length * field * field), own.bootstrap.mean / field, own.parallel.mean * length]
            });
            checks.extend(["D₁₁", "D₃₁", "D₃₃"].into_iter().enumerate().map(|(n, name)| {
                Check::near(
                    format!("ν/v = {rate}, E_r/v = {electric}: {name}"),
                    found.map(|own| own[n]),
                    references[n],
                    TOLERANCE,
                )
            }));
        }
        Ok(checks)
    },
};
