//! Linear benchmarks, with the resolution left to the solver.

use super::{Benchmark, Check, Runner};
use run::Error;
use run::summary::{Mode, ModeStatus, Summary};

/// ky, growth rate, frequency, and the relative tolerance on both.
type Row = (f64, f64, f64, Option<f64>);

/// For a reference that was computed on a given grid or tube, whose error is then part of what is compared.
pub const AS_GIVEN: &str = "flux_tube.convergence_check=false";

/// Those of a run that should have this many. A shorter list would drop checks.
pub fn modes(summary: &Summary, count: usize) -> Result<&[Mode], Error> {
    let found = Some(&*summary.modes).filter(|modes| modes.len() == count);
    found.ok_or_else(|| Error::Failed("the run has other modes than were asked for".into()))
}

pub fn spectrum(runner: &Runner, label: &str, example: &str, keys: &[&str], rows: &[Row]) -> Result<Vec<Check>, Error> {
    let wavenumbers = format!("modes.ky={:?}", rows.iter().map(|row| row.0).collect::<Vec<_>>());
    let summary = runner.run(label, example, &[keys, &[&wavenumbers]].concat())?;
    let checks =
        modes(&summary, rows.len())?.iter().zip(rows).flat_map(|(mode, &(ky, growth_rate, frequency, tolerance))| {
            let trusted = |value: Option<f64>| value.filter(|_| mode.status == ModeStatus::Converged || mode.unchecked);
            [
                Check::near(
                    format!("{label} ky = {ky} growth rate"),
                    trusted(mode.growth_rate),
                    growth_rate,
                    tolerance,
                ),
                Check::near(format!("{label} ky = {ky} frequency"), trusted(mode.frequency), frequency, tolerance),
            ]
        });
    Ok(checks.collect())
}

pub const CYCLONE: Benchmark = Benchmark {
    name: "cyclone",
    source: "GKV f0.65's equations on a 128 × 128 × 48 grid, by a solver that matches GKV on equal grids",
    long: false,
    checks: |runner| {
        let rows = [
            (0.1, 0.0790, 0.2177, Some(0.02)),
            (0.2, 0.2024, 0.4975, Some(0.01)),
            (0.3, 0.2510, 0.7897, Some(0.01)),
            (0.4, 0.2112, 1.0560, Some(0.01)),
            (0.5, 0.1054, 1.2755, Some(0.02)),
        ];
        spectrum(runner, "cyclone", "cyclone", &[], &rows)
    },
};

pub const MILLER: Benchmark = Benchmark {
    name: "miller",
    source: "GX's Cyclone benchmark in Miller geometry (48 Hermite × 16 Laguerre moments, too few above ky = 0.4)",
    long: false,
    checks: |runner| {
        let plasma = [
            "geometry={kind='miller', major_radius=2.77778, radius=0.5, safety_factor=1.4, magnetic_shear=0.8}",
            "species.ion.density_gradient=0.8",
            "species.ion.temperature_gradient=2.49",
        ];
        let rows = [
            (0.2, 0.084836, 0.12954, Some(0.02)),
            (0.3, 0.12586, 0.21547, Some(0.02)),
            (0.4, 0.14312, 0.30669, Some(0.02)),
            (0.5, 0.13642, 0.39400, None),
            (0.6, 0.11268, 0.46978, None),
        ];
        spectrum(runner, "circle", "cyclone", &plasma, &rows)
    },
};

pub const SHAPED: Benchmark = Benchmark {
    name: "shaped",
    source: "CGYRO (gacode fe9f875) at elongation 1.6 and triangularity ±0.3",
    long: false,
    checks: |runner| {
        let negative = ["geometry.triangularity=-0.3", "geometry.triangularity_shear=-0.3"];
        let mut checks = spectrum(runner, "positive", "miller", &[], &[(0.4, 0.2404, 0.2340, Some(0.03))])?;
        checks.extend(spectrum(runner, "negative", "miller", &negative, &[(0.4, 0.1945, 0.3073, Some(0.03))])?);
        Ok(checks)
    },
};

pub const SLAB: Benchmark = Benchmark {
    name: "slab",
    source: "roots of the kinetic slab ITG dispersion relation with full gyroradius effects",
    long: false,
    checks: |runner| {
        let rows = [
            (0.1, 0.0199481, 0.103758, Some(0.005)),
            (0.2, 0.0662791, 0.0955123, Some(0.005)),
            (0.3, 0.0994185, 0.104181, Some(0.005)),
            (0.5, 0.15037, 0.175441, Some(0.005)),
            (0.7, 0.141785, 0.296317, Some(0.005)),
        ];
        spectrum(runner, "slab", "slab", &[], &rows)
    },
};

pub const ZONAL_FLOW: Benchmark = Benchmark {
    name: "zonal-flow",
    source: "GKV f0.65 at kx = 0.05, and the collisionless residual by quadrature (docs/verification.md)",
    long: false,
    checks: |runner| {
        let like_gkv = "flux_tube={parallel_points=32, velocity_points=128, magnetic_moment_points=16, \
                        parallel_dissipation=0.1, velocity_dissipation=0}";
        let runs = [
            runner.run("zonal-flow", "zonal-flow", &[""; 0])?,
            runner.run("zonal-gkv", "zonal-flow", &[like_gkv, AS_GIVEN])?,
        ];
        let [mode, damped] = runs
            .each_ref()
            .map(|run| run.modes.first().filter(|mode| mode.status == ModeStatus::Stable || mode.unchecked));
        Ok(vec![
            Check::near("collisionless residual", mode.and_then(|mode| mode.zonal_residual), 0.1144, Some(0.05)),
            Check::near(
                "residual with GKV's grid and dissipation",
                damped.and_then(|mode| mode.zonal_residual),
                0.1014,
                Some(0.05),
            ),
            Check::near("GAM frequency", mode.and_then(|mode| mode.frequency), 2.749, Some(0.01)),
            Check::near("GAM damping rate", mode.and_then(|mode| Some(-mode.growth_rate?)), 0.067, None),
        ])
    },
};
