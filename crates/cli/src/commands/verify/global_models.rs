//! The global solvers' trapped electrons, shapes and impurities, against the flux tube and each other.

use super::markers::only_mode;
use super::{Benchmark, Check, Runner};
use run::Error;

const TUBE: &str = "solver=flux-tube";
const ALIGNED: &str = "global_pic.mesh=field-aligned";
const SPLINES: &str = "global_pic.mesh=spline";
const FULL_F: &str = "solver=semi-lagrangian";
const MILLER: &str = "geometry={kind='miller', major_radius=1, minor_radius=0.36, radius=0.18, safety_factor=[0.86, -0.16, 2.52], \
                      elongation=1.6, elongation_shear=0.1, triangularity=0.25, triangularity_shear=0.3, shift=-0.15, beta_gradient=-0.1}";
/// A shell so thin that its mode grows at the local rate, and a plasma small enough for full-f.
const THIN: &[&str] = &["geometry.radial_range=[0.176, 0.184]", "physics.rho_star=0.000125"];
const SMALL: &[&str] = &["geometry.radial_range=[0.11, 0.25]", "physics.rho_star=0.005"];

/// Holds the mode of each later method to that of the first.
fn compare(
    runner: &Runner,
    (name, example): (&str, &str),
    keys: &[&str],
    methods: &[&str],
    tolerance: f64,
) -> Result<Vec<Check>, Error> {
    let run = |key: &str| {
        let label = format!("{name}-{}", key.rsplit('=').next().unwrap_or(key));
        let mode = only_mode(runner, &label, example, &[keys, &[key]].concat())?;
        Ok::<_, Error>((label, [("growth rate", mode.growth_rate), ("frequency", mode.frequency)]))
    };
    let (mut list, (_, expected)) = (Vec::new(), run(methods[0])?);
    for key in &methods[1..] {
        let (label, found) = run(key)?;
        list.extend(found.into_iter().zip(expected).map(|((what, found), (_, expected))| {
            Check::near(format!("{label}: {what}"), found, expected.unwrap_or(f64::NAN), Some(tolerance))
        }));
    }
    Ok(list)
}

pub const TRAPPED: Benchmark = Benchmark {
    name: "global-trapped-electrons",
    source: "the flux tube with the same model; for full-f, global PIC on splines",
    long: true,
    checks: |runner| {
        let plasmas = [
            ("circular", &["modes.toroidal=400"][..], THIN, &[TUBE, ALIGNED, SPLINES][..]),
            ("collisional", &["modes.toroidal=400", "physics.collision_frequency=0.03"], THIN, &[TUBE, ALIGNED]),
            ("Miller", &[MILLER, "modes.toroidal=560"], THIN, &[TUBE, SPLINES]),
            ("small", &["modes.toroidal=10"], SMALL, &[SPLINES, FULL_F]),
        ];
        let mut list = Vec::new();
        for (name, keys, size, methods) in plasmas {
            list.extend(compare(runner, (name, "global-trapped-electrons"), &[keys, size].concat(), methods, 0.05)?);
        }
        Ok(list)
    },
};

pub const SHAPES: Benchmark = Benchmark {
    name: "full-f-shapes-and-ions",
    source: "global PIC on splines",
    long: true,
    checks: |runner| {
        let carbon = [
            "modes.toroidal=10",
            "species.ion.density=0.7",
            "species.carbon={charge=6, mass=6, density=0.05, temperature=1, density_gradient=1, temperature_gradient=7}",
        ];
        let mut list = Vec::new();
        for (name, keys) in [("Miller", &[MILLER, "modes.toroidal=14"][..]), ("carbon", &carbon)] {
            let keys = [keys, SMALL, &["species.ion.temperature_gradient=9"]].concat();
            list.extend(compare(runner, (name, "global-cyclone"), &keys, &[SPLINES, FULL_F], 0.03)?);
        }
        Ok(list)
    },
};
