//! The semi-Lagrangian solver: its scheme, the screw pinch and the torus.

use super::markers::{RESIDUALS, only_mode, zonal_keys};
use super::scheme::measure;
use super::{Benchmark, Check, Runner};
use catalogue::Case;
use numerics::simd::supported_levels;
use run::Error;
use semi_lagrangian::summary::BUDGET;
use semi_lagrangian::{Setup, checks};

const SOLVER: &str = "solver=semi-lagrangian";
const SCHEMES: [&str; 2] = ["split", "unsplit"];
/// A small torus with a strong perturbation, on a grid that fits no vector width.
const TORUS: [&str; 4] = [SOLVER, "precision=f64", "physics={nonlinear=true, rho_star=0.008}", "modes.toroidal=2"];
const TORUS_GRID: &str = "semi_lagrangian={radial_points=17, poloidal_points=42, toroidal_points=7, wedges=2, \
                          velocity_points=21, magnetic_moment_points=4, initial_amplitude=10}";

fn setup(example: &str, keys: &[&[&str]]) -> Result<Setup, Error> {
    Ok(Case::example(example, &keys.concat())?
        .problem_as::<semi_lagrangian::Setup>()
        .expect("these are semi-Lagrangian cases")
        .clone())
}

fn distance(first: &[f64], second: &[f64]) -> f64 {
    if first.len() != second.len() {
        return f64::NAN;
    }
    let squares = first.iter().zip(second).map(|(a, b)| (a - b).powi(2));
    (squares.sum::<f64>() / second.iter().map(|value| value * value).sum::<f64>()).sqrt()
}

pub const SCHEME: Benchmark = Benchmark {
    name: "advection-scheme",
    source: "designed orders, conservation laws, and the narrowest vectors in f64",
    long: false,
    checks: |runner| {
        let (torus, mut schemes) =
            (|keys: &[&str]| setup("global-cyclone", &[&TORUS, &[TORUS_GRID], keys]), Vec::new());
        for name in SCHEMES {
            let key = format!("semi_lagrangian.scheme={name}");
            let fine = "semi_lagrangian={radial_points=64, poloidal_points=32, poloidal_wedges=5, toroidal_points=16, velocity_points=32, initial_amplitude=0.03}";
            let pinch = setup("screw-pinch", &[&["physics.nonlinear=true", "modes.poloidal=5", fine, &key]])?;
            let axisymmetric = "semi_lagrangian={radial_points=32, poloidal_points=32, toroidal_points=1, velocity_points=64, magnetic_moment_points=4}";
            let still = setup(
                "global-cyclone",
                &[&TORUS, &["physics.rho_star=0.002", "modes.toroidal=0", axisymmetric, &key]],
            )?;
            schemes.push((name, torus(&[&key])?, torus(&[&key, "precision=f32"])?, pinch, still));
        }
        let relaxing = [
            ("collisions", torus(&["species.ion.collision_frequency=1", "semi_lagrangian.relaxation=0"])?),
            ("relaxation", torus(&["semi_lagrangian.relaxation=1", "semi_lagrangian.equilibrium=local"])?),
        ];
        let source = |name: &str| {
            torus(&[&format!("semi_lagrangian.sources.{name}=1"), "semi_lagrangian.interpolation=lagrange"])
        };
        let beams = torus(&[
            "semi_lagrangian.sources.fast_particles={power=1, velocity=2.5}",
            "semi_lagrangian.interpolation=lagrange",
        ])?;
        let sources =
            [("momentum", source("momentum")?), ("heat", source("heat")?), ("vorticity", source("vorticity")?)];
        measure(runner, || {
            let mut list = Vec::new();
            for (name, double, single, pinch, still) in &schemes {
                let expected = checks::potential_after(double, supported_levels()[0].1, 0.3, 3)?;
                for (precision, setup, limit) in [("f64", double, 1e-11), ("f32", single, 1e-4)] {
                    for (instructions, level) in supported_levels() {
                        if super::markers::is_yardstick(precision, instructions) {
                            continue;
                        }
                        let error = distance(&checks::potential_after(setup, level, 0.3, 3)?, &expected);
                        list.push(Check::below(
                            format!("{name}: three steps, {precision} {instructions}"),
                            Some(error),
                            limit,
                        ));
                    }
                }
                let after = |steps: usize| checks::potential_after(pinch, numerics::simd::level(), 24.0, steps);
                let (coarse, middle, fine) = (after(4)?, after(8)?, after(16)?);
                let order = (distance(&coarse, &middle) / distance(&middle, &fine)).log2();
                list.push(Check::between(format!("{name}: order in time"), Some(order), Some(2.0), [1.7, 2.3]));
                let [canonical, local] = checks::maxwellian_changes(still, 40)?;
                list.push(Check::below(
                    format!("{name}: a canonical Maxwellian's change, over a local one's"),
                    Some(canonical / local),
                    0.1,
                ));
            }
            for (index, (name, setup)) in sources.iter().enumerate() {
                // So short a step leaves the advection no time to mix the moments.
                let mut rates = checks::source_rates(setup, 1e-17)?;
                rates[index + 1] -= 1.0;
                let error = rates.into_iter().map(f64::abs).fold(0.0, numerics::statistics::worse);
                list.push(Check::below(format!("{name} source: error in any of four moments"), Some(error), 1e-12));
            }
            let [particles, momentum, heat, _] = checks::source_rates(&beams, 1e-17)?;
            let error =
                [particles, momentum, heat - 1.0].into_iter().map(f64::abs).fold(0.0, numerics::statistics::worse);
            list.push(Check::below(
                "fast-particle source: error in its particles, momentum or power",
                Some(error),
                1e-12,
            ));
            for (name, setup) in &relaxing {
                let [error, loss] = checks::collision_errors(setup, 0.3)?;
                list.push(Check::below(format!("{name}: particles, momentum or energy made"), Some(error), 1e-13));
                list.push(Check::between(format!("{name}: part of ∫ δf²/M removed"), Some(loss), None, [1e-3, 1.0]));
            }
            Ok(list)
        })
    },
};

/// Case keys, the growth rate and the frequency.
type Row<'a> = (&'a [&'a str], f64, f64);

fn modes(runner: &Runner, schemes: &[&str], rows: &[Row], tolerance: f64) -> Result<Vec<Check>, Error> {
    let mut list = Vec::new();
    for (scheme, &(keys, growth_rate, frequency)) in
        schemes.iter().flat_map(|scheme| rows.iter().map(move |row| (scheme, row)))
    {
        let (name, key) = (
            keys.iter()
                .take(3)
                .filter_map(|key| key.rsplit('.').find(|part| part.contains('=')))
                .collect::<Vec<_>>()
                .join(" "),
            format!("semi_lagrangian.scheme={scheme}"),
        );
        let mode =
            only_mode(runner, &format!("pinch-{scheme}-{growth_rate}"), "screw-pinch", &[keys, &[&key]].concat())?;
        list.push(Check::near(
            format!("{scheme}, {name}: growth rate"),
            mode.growth_rate,
            growth_rate,
            Some(tolerance),
        ));
        list.push(Check::near(format!("{scheme}, {name}: frequency"), mode.frequency, frequency, Some(tolerance)));
    }
    Ok(list)
}

const EXACT: &str = "the exact eigenvalues of the radial problem, by Chebyshev collocation";

pub const SCREW_PINCH: Benchmark = Benchmark {
    name: "screw-pinch",
    source: EXACT,
    long: true,
    checks: |runner| {
        let selalib = [
            "modes.poloidal=5",
            "species.ion.density_width=2.88",
            "species.ion.temperature_width=1.44",
            "species.electron.temperature_width=1.44",
            "species.ion.density_gradient=0.055044",
            "species.ion.temperature_gradient=0.27522",
            "species.electron.temperature_gradient=0.27522",
        ];
        let rows: [Row; 5] = [
            (&["modes.poloidal=15"], 3.836349e-3, 2.052881e-3),
            (
                &["modes.poloidal=15", "modes.toroidal=-11", "geometry.rotational_transform=0.8"],
                3.835597e-3,
                2.052003e-3,
            ),
            (&["modes.poloidal=5"], 3.546679e-3, 2.162178e-3),
            (&["modes.poloidal=10"], 3.870555e-3, 1.959810e-3),
            (&selalib, 3.524828e-3, 2.158623e-3),
        ];
        modes(runner, &SCHEMES, &rows, 0.01)
    },
};

pub const GYRORADIUS: Benchmark = Benchmark {
    name: "screw-pinch-gyroradius",
    source: EXACT,
    long: true,
    checks: |runner| {
        let (ring, pade, long) =
            ("physics.gyroaverage=ring", "physics.gyroaverage=pade", "physics.polarisation=long-wavelength");
        let rows: [Row; 6] = [
            (&["modes.poloidal=5", ring, long], 4.008174e-3, 1.147060e-2),
            (&["modes.poloidal=10", ring, long], 3.179524e-3, 1.040892e-2),
            (&["modes.poloidal=15", ring, long], 2.231621e-3, 7.575839e-3),
            (&["modes.poloidal=5", pade, long], 4.905171e-3, 9.026042e-3),
            (&["modes.poloidal=10", pade, long], 3.748161e-3, 1.105107e-2),
            (&["modes.poloidal=15", pade, long], 2.703882e-3, 9.699692e-3),
        ];
        modes(runner, &SCHEMES[..1], &rows, 0.02)
    },
};

pub const SATURATION: Benchmark = Benchmark {
    name: "screw-pinch-saturation",
    source: "the conservation of mass and energy",
    long: true,
    checks: |runner| {
        let summary = runner.run("pinch-saturation", "screw-pinch", &["physics.nonlinear=true"])?;
        let budget = summary.get(BUDGET).filter(|_| summary.saturated());
        Ok(vec![
            Check::below("change of the mass", budget.map(|budget| budget.mass), 1e-4),
            Check::below("error of the energy, over the field's", budget.map(|budget| budget.energy), 0.05),
            Check::reported("energy that was corrected", budget.and_then(|own| Some(own.corrected?.energy))),
        ])
    },
};

pub const ZONAL_FLOW: Benchmark = Benchmark {
    name: "full-f-zonal-flow",
    source: "the flux tube, in the same case",
    long: true,
    checks: |runner| {
        let run = |solver: &str| only_mode(runner, solver, "global-zonal-flow", &[format!("solver={solver}")]);
        let (mode, local) = (run("semi-lagrangian")?, run("flux-tube")?);
        Ok(vec![
            Check::near("residual", mode.zonal_residual, local.zonal_residual.unwrap_or(f64::NAN), Some(0.1)),
            Check::near("GAM frequency", mode.frequency, local.frequency.unwrap_or(f64::NAN), Some(0.03)),
        ])
    },
};

pub const FAST_PARTICLES: Benchmark = Benchmark {
    name: "energetic-gam",
    source: "the same case without the beams; Zarzoso et al., Phys. Plasmas 19, 022102 (2012)",
    long: true,
    checks: |runner| {
        let plain = [
            zonal_keys(RESIDUALS[5]),
            vec![SOLVER.into(), "time.end=100".into(), "semi_lagrangian.velocity_points=64".into()],
        ]
        .concat();
        let beams = [&plain[..], &["semi_lagrangian.fast_particles={fraction=0.1, velocity=4}".into()]].concat();
        let mode = |label: &str, keys: &[String]| {
            runner.run(label, "global-zonal-flow", keys).map(|summary| summary.modes[0].clone())
        };
        let (plain, driven) = (mode("gam", &plain)?, mode("energetic-gam", &beams)?);
        Ok(vec![
            Check::between("growth rate without beams", plain.growth_rate, None, [-1.0, 0.002]),
            Check::between("growth rate with them", driven.growth_rate, None, [0.02, 1.0]),
            Check::between(
                "its frequency over the GAM's",
                driven.frequency.zip(plain.frequency).map(|(a, b)| a / b),
                None,
                [0.3, 0.9],
            ),
        ])
    },
};

pub const NEOCLASSICAL: Benchmark = Benchmark {
    name: "neoclassical",
    source: "the fit of Chang & Hinton, Phys. Fluids 25, 1493 (1982)",
    long: true,
    checks: |runner| {
        let check = |(collisionality, expected): (f64, f64)| {
            // ν* = qR₀/(ε^1.5 v_t τᵢ), and Braginskii's 1/τᵢ is 4ν/(3√(2π)).
            let rate = collisionality * 0.18_f64.powf(1.5) / 1.4 * 0.75 * std::f64::consts::TAU.sqrt();
            let summary = runner.run(
                &format!("neoclassical-{collisionality}"),
                "neoclassical",
                &[format!("species.ion.collision_frequency={rate}")],
            )?;
            let ion = summary.averaging.filter(|window| window.saturated).map(|_| &summary.fluxes["ion"]);
            let name = |quantity: &str| format!("ν* = {collisionality}: {quantity}");
            let found = ion.and_then(|ion| ion.heat_diffusivity).map(|found| found.mean);
            let current = ion.map(|ion| (ion.total.particle.mean / ion.total.heat.mean).abs());
            Ok([
                Check::near(name("heat diffusivity"), found, expected, Some(0.35)),
                // Collisions between like particles move no net charge.
                Check::below(name("ion flux over heat flux"), current, 0.005),
                Check::below(name("error of the energy"), summary.get(BUDGET).map(|budget| budget.energy), 0.03),
            ])
        };
        let lists: Result<Vec<_>, Error> = [(1.0, 1.4992), (10.0, 5.9297)].into_iter().map(check).collect();
        Ok(lists?.into_iter().flatten().collect())
    },
};

pub const CONSERVATION: Benchmark = Benchmark {
    name: "full-f-conservation",
    source: "the conservation laws, in turbulence with no source and no sink",
    long: true,
    checks: |runner| {
        let grid = "semi_lagrangian={radial_points=40, poloidal_points=64, toroidal_points=7, wedges=3, velocity_points=36, \
                    magnetic_moment_points=8, buffer_rate=0, initial_amplitude=3, sources={heat=0}}";
        let range = "geometry.radial_range=[0, 0.324]";
        let keys = ["physics.rho_star=0.009", range, "species.ion.temperature_gradient=9", grid, "time.end=40"];
        let budget = runner.run("full-f-conservation", "flux-driven", &keys)?.get(BUDGET);
        Ok(vec![
            Check::below("change of the mass", budget.map(|own| own.mass), 1e-6),
            Check::below("error of the energy, over the field's", budget.map(|own| own.energy), 0.01),
            Check::below("error of the toroidal momentum", budget.and_then(|own| own.momentum), 0.03),
            Check::below(
                "error of the energy within any radius",
                budget.and_then(|own| Some(own.radial?.energy)),
                0.03,
            ),
            Check::reported("energy that was corrected", budget.and_then(|own| Some(own.corrected?.energy))),
        ])
    },
};

pub const FLUX_DRIVEN: Benchmark = Benchmark {
    name: "flux-driven",
    source: "the power of its source",
    long: true,
    checks: |runner| {
        let summary = runner.run("flux-driven", "flux-driven", &[""; 0])?;
        let budget = summary.get(BUDGET).filter(|own| own.steady == Some(true));
        // The area of a surface goes as r, and the flux is a mean over a quarter of the range about r = 0.18.
        let power = 0.01 * 0.025 * std::f64::consts::PI.sqrt() * 0.11 / 0.006_f64.powi(2);
        let expected = power * ((0.18_f64 + 0.03375) / (0.18 - 0.03375)).ln() / 0.0675;
        Ok(vec![
            Check::near(
                "steady heat flux",
                budget.map(|_| summary.fluxes["ion"].total.heat.mean),
                expected,
                Some(0.05),
            ),
            Check::below(
                "error of the energy within any radius",
                budget.and_then(|own| Some(own.radial?.energy)),
                0.03,
            ),
            Check::reported("energy that was corrected", budget.and_then(|own| Some(own.corrected?.energy))),
        ])
    },
};
