//! Saturated Cyclone turbulence, with the solver's default box, grid and dissipation.

use super::{Benchmark, Check, Runner};
use catalogue::Case;
use run::Error;
use run::summary::{Mean, Summary};

const EXAMPLE: &str = "cyclone-turbulence";
const GENE: &str = "GENE's runs in A. Hoffmann's Dimits-shift study (gyacomo 79443f2)";

fn base(runner: &Runner) -> Result<Summary, Error> {
    runner.run("turbulence", EXAMPLE, &[""; 0])
}

/// With its statistical error, since the runs that are compared have one grid.
fn heat_flux(summary: &Summary) -> Option<Mean> {
    let fluxes = summary.fluxes.get("ion").filter(|_| summary.saturated())?;
    Some(Mean { error: fluxes.statistical_error?.heat, ..fluxes.total.heat })
}

fn mean_flux(summary: &Summary) -> Option<f64> {
    heat_flux(summary).map(|flux| flux.mean)
}

pub const FLUX: Benchmark = Benchmark {
    name: "turbulence",
    source: GENE,
    long: true,
    checks: |runner| {
        let summary = base(runner)?;
        let residual = summary.get(flux_tube::summary::BALANCE).map(|balance| balance.residual.abs());
        Ok(vec![
            Check::between("heat flux at R/LT = 6.92", mean_flux(&summary), Some(35.0), [28.0, 42.0]),
            Check::below("free-energy imbalance", residual, 0.02),
        ])
    },
};

pub const PRECISION: Benchmark = Benchmark {
    name: "turbulence-precision",
    source: "the same run in f32, to twice the combined standard error",
    long: true,
    checks: |runner| {
        let double = runner.run("turbulence-f64", EXAMPLE, &["precision=f64", "time.end=120"])?;
        let (single, double) = (heat_flux(&base(runner)?), heat_flux(&double));
        let (mean, margin) = single.zip(double).map_or((0.0, -1.0), |(a, b)| (a.mean, 2.0 * a.error.hypot(b.error)));
        let measured = double.map(|flux| flux.mean);
        Ok(vec![Check::between(
            "heat flux in f64",
            measured,
            single.map(|flux| flux.mean),
            [mean - margin, mean + margin],
        )])
    },
};

pub const HYPERDIFFUSION: Benchmark = Benchmark {
    name: "turbulence-hyperdiffusion",
    source: "the same run with the default hyperdiffusion",
    long: true,
    checks: |runner| {
        let default = Case::example(EXAMPLE, &[""; 0])?.keys.get(&run::Key::<f64>::named("flux_tube.hyperdiffusion"));
        let half = format!("flux_tube.hyperdiffusion={}", 0.5 * default.unwrap_or(f64::NAN));
        let halved =
            mean_flux(&runner.run("turbulence-half-hyperdiffusion", EXAMPLE, &[half, "time.end=200".into()])?);
        let reference = mean_flux(&base(runner)?).unwrap_or(f64::NAN);
        Ok(vec![Check::near("heat flux with half the hyperdiffusion", halved, reference, Some(0.2))])
    },
};

pub const STIFFNESS: Benchmark = Benchmark {
    name: "turbulence-stiffness",
    source: GENE,
    long: true,
    checks: |runner| {
        let summary = runner.run("turbulence-9", EXAMPLE, &["species.ion.temperature_gradient=9", "time.end=130"])?;
        Ok(vec![Check::between("heat flux at R/LT = 9", mean_flux(&summary), Some(110.0), [70.0, 150.0])])
    },
};

pub const DIMITS_SHIFT: Benchmark = Benchmark {
    name: "dimits-shift",
    source: GENE,
    long: true,
    checks: |runner| {
        let gradient = "species.ion.temperature_gradient=4.5";
        let linear = runner.run("linear-4.5", "cyclone", &[gradient, "modes.ky=0.25"])?;
        let growth_rate = linear.modes.first().and_then(|mode| mode.growth_rate);
        let summary = runner.run("turbulence-4.5", EXAMPLE, &[gradient, "time.end=250"])?;
        Ok(vec![
            Check::between("linear growth rate at R/LT = 4.5", growth_rate, None, [0.01, 0.25]),
            Check::between("heat flux at R/LT = 4.5", mean_flux(&summary), Some(0.23), [0.0, 3.0]),
        ])
    },
};
