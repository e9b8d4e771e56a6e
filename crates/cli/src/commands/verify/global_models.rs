//! The global methods against each other and the flux tube: modes, turbulence, trapped electrons, shapes and impurities.

use super::markers::only_mode;
use super::{Benchmark, Check, Runner};
use run::Error;

const TUBE: &str = "solver=flux-tube";
const ALIGNED: &str = "global_pic.mesh=field-aligned";
pub const SPLINES: &str = "global_pic.mesh=spline";
const FULL_F: &str = "solver=semi-lagrangian";
/// The markers' default, and quicker for full-f.
const SINGLE: &str = "precision=f32";
pub const MILLER: &str = "geometry={kind='miller', major_radius=1, minor_radius=0.36, radius=0.18, safety_factor=[0.86, -0.16, 2.52], \
                      elongation=1.6, elongation_shear=0.1, triangularity=0.25, triangularity_shear=0.3, shift=-0.15, beta_gradient=-0.1}";
/// A shell so thin that its mode grows at the local rate, and a plasma small enough for full-f.
const THIN: &[&str] = &["geometry.radial_range=[0.176, 0.184]", "physics.rho_star=0.000125"];
pub const SMALL: &[&str] = &["geometry.radial_range=[0.11, 0.25]", "physics.rho_star=0.005"];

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

/// The name of each, and how it differs from the example `global-cyclone`.
pub fn circular_plasmas() -> [(&'static str, Vec<&'static str>); 5] {
    let narrow = |keys: &[&'static str]| {
        let size =
            ["physics.rho_star=0.005", "geometry.radial_range=[0.09, 0.27]", "species.ion.temperature_width=0.07"];
        [&size, keys].concat()
    };
    let steep = ["species.ion.temperature_gradient=8.3", "species.ion.density_gradient=1.7"];
    [
        ("Cyclone", vec!["physics.rho_star=0.004", "modes.toroidal=10"]),
        (
            "steep",
            [&steep[..], &["physics.rho_star=0.004", "modes.toroidal=9", "geometry.safety_factor=[1.1, 0, 2]"]]
                .concat(),
        ),
        (
            "hot-electrons",
            narrow(&["modes.toroidal=7", "species.electron.temperature=2", "species.ion.temperature_gradient=8"]),
        ),
        (
            "weak-shear",
            narrow(&[
                "modes.toroidal=6",
                "geometry.safety_factor=[1.9, 0, 1.2]",
                "species.ion.temperature_gradient=9",
                "species.ion.density_gradient=3",
            ]),
        ),
        (
            "tight",
            vec![
                "physics.rho_star=0.007",
                "modes.toroidal=9",
                "geometry.minor_radius=0.6",
                "geometry.radius=0.3",
                "geometry.radial_range=[0.18, 0.42]",
                "species.ion.temperature_gradient=8",
                "species.ion.temperature_width=0.08",
                "species.ion.density_gradient=1",
            ],
        ),
    ]
}

pub const CYCLONE: Benchmark = Benchmark {
    name: "full-f-cyclone",
    source: "global PIC on both meshes, in Cyclone and in four other circular plasmas",
    long: true,
    checks: |runner| {
        let mut list = Vec::new();
        for (name, keys) in circular_plasmas() {
            let keys = [&keys[..], &[SINGLE]].concat();
            list.extend(compare(runner, (name, "global-cyclone"), &keys, &[SPLINES, ALIGNED, FULL_F], 0.03)?);
        }
        Ok(list)
    },
};

pub const TURBULENCE: Benchmark = Benchmark {
    name: "three-method-flux",
    source: "the field-aligned mesh, in gradient-driven Cyclone at a/ρ = 100",
    long: true,
    checks: |runner| {
        let plasma = [
            "geometry={kind='circular', major_radius=1, minor_radius=0.36, radius=0.18, radial_range=[0.072, 0.288], \
             safety_factor=[0.86, -0.16, 2.52]}",
            "profiles.model=consistent",
            "species.ion={charge=1, mass=1, density=1, density_gradient=2.23, density_width=0.108, temperature=1, \
             temperature_gradient=8.3, temperature_width=0.108}",
            "species.electron.temperature_gradient=8.3",
            "species.electron.temperature_width=0.108",
            "physics.rho_star=0.0036",
            "time.end=180",
        ];
        let flux = |label: &str, keys: &[&str]| {
            let summary = runner.run(&format!("turbulence-{label}"), "global-turbulence", &[&plasma, keys].concat())?;
            Ok::<_, Error>(summary.saturated().then(|| summary.fluxes["ion"].total.heat.mean))
        };
        let expected = flux("aligned", &["global_pic={wedges=5, max_wavenumber=0.8, markers=1500000}"])?;
        let splines = "global_pic={mesh='spline', spline_degree=2, wedges=5, max_wavenumber=0.8, markers=1100000}";
        let grid = "semi_lagrangian={radial_points=60, poloidal_points=176, wedges=5, velocity_points=36, \
                    magnetic_moment_points=9, initial_amplitude=1}";
        let check = |(name, keys): (&str, &[&str])| {
            Ok(Check::near(format!("{name}: heat flux"), flux(name, keys)?, expected.unwrap_or(f64::NAN), Some(0.2)))
        };
        [("spline", &[splines][..]), ("full-f", &[FULL_F, grid, "time.step=0.125"])].into_iter().map(check).collect()
    },
};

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
        // Narrow gradients keep the mode off the walls, which each method treats in its own way.
        let carbon = [
            "modes.toroidal=10",
            "species.ion.temperature_gradient=12",
            "species.ion.temperature_width=0.04",
            "species.ion.density=0.7",
            "species.carbon={charge=6, mass=6, density=0.05, temperature=1, density_gradient=1, temperature_gradient=9, \
             temperature_width=0.04}",
        ];
        let mut list = Vec::new();
        for (name, keys) in
            [("Miller", &[MILLER, "modes.toroidal=14", "species.ion.temperature_gradient=9"][..]), ("carbon", &carbon)]
        {
            let keys = [keys, SMALL, &[SINGLE]].concat();
            list.extend(compare(runner, (name, "global-cyclone"), &keys, &[SPLINES, FULL_F], 0.03)?);
        }
        Ok(list)
    },
};
