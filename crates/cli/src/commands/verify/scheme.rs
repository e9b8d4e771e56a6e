//! Properties that the numerical scheme was designed to have.

use super::{Benchmark, Check, Runner};
use catalogue::Case;
use flux_tube::Setup;
use flux_tube::checks::{self, collisions};
use numerics::simd::supported_levels;
use run::Error;
use std::f64::consts::{PI, SQRT_2};
use std::io;

/// Two species in a shaped torus, on a grid that fits no vector width, with every dissipation on.
const AWKWARD: [&str; 5] = [
    "physics.nonlinear=true",
    "species.ion.density=0.82",
    "species.carbon={charge=6, mass=6, density=0.03, temperature=1.3, density_gradient=1, temperature_gradient=2}",
    "species.electron.temperature=1.5",
    "flux_tube={scheme='explicit', kx_modes=13, ky_modes=5, ky_min=0.1, kx_min=0.2, parallel_points=6, velocity_points=19, \
     magnetic_moment_points=3, velocity_dissipation=0.02}",
];

/// The same with every other term but collisions and the sheared flow.
const MAGNETIC: [&str; 6] = [
    "species.electron={response='kinetic', charge=-1, mass=0.05, density=1, temperature=1.5, density_gradient=1, \
     temperature_gradient=2}",
    "physics={nonlinear=true, beta=0.02, parallel_magnetic_field=true, debye_length=0.3, rotation=0.15, \
     rotation_gradient=0.3, flow_shear=0}",
    "flux_tube.parallel_boundary=outflow",
    "flux_tube.magnetic_moment_rule=gkv",
    "flux_tube.velocity_packing=0.5",
    "flux_tube.dissipation_gain_limit=3",
];

fn setup(keys: &[&[&str]]) -> Result<Setup, Error> {
    Case::example("miller", &[&AWKWARD[..], &keys.concat()].concat())?.flux_tube("verify").cloned()
}

pub fn measure<T: Send>(runner: &Runner, checks: impl FnOnce() -> io::Result<T> + Send) -> Result<T, Error> {
    parallel::with_threads(runner.job.threads, checks).flatten().map_err(Error::failed)
}

pub const SCHEME: Benchmark = Benchmark {
    name: "scheme",
    source: "invariants, designed orders, and a plain implementation with a direct convolution",
    long: false,
    checks: |runner| {
        let (mut setups, linear) = (Vec::new(), Case::example("cyclone", &[""; 0])?.flux_tube("verify")?.clone());
        let sheared = [&MAGNETIC[..], &["physics.flow_shear=30"]].concat();
        for (precision, rounding) in [("f64", f64::EPSILON), ("f32", f32::EPSILON.into())] {
            for (name, keys) in [("electrostatic", &[][..]), ("electromagnetic", &MAGNETIC), ("sheared", &sheared)] {
                setups.push((
                    format!("{name} {precision}"),
                    setup(&[keys, &[&format!("precision={precision}")]])?,
                    rounding,
                ));
            }
        }
        measure(runner, || {
            let mut list = Vec::new();
            for (name, setup, rounding) in &setups {
                let imbalance = checks::bracket_imbalance(setup)?;
                list.push(Check::below(
                    format!("free energy made by the bracket, {name}"),
                    Some(imbalance),
                    20.0 * rounding,
                ));
                for (instructions, level) in supported_levels() {
                    // One step changes g by a few percent, and the zonal field amplifies rounding by 1/kx².
                    let error = checks::oracle_error(&setup.clone().with_level(level), 10)?;
                    list.push(Check::below(
                        format!("step against the oracle, {name} {instructions}"),
                        Some(error),
                        500.0 * rounding,
                    ));
                }
            }
            let [z, velocity] = checks::grid_orders(&linear)?;
            for (axis, order) in [("z", z), ("v∥", velocity), ("t", checks::time_order(&setups[0].1)?)] {
                list.push(Check::between(format!("order in {axis}"), Some(order), Some(4.0), [3.8, 4.2]));
            }
            Ok(list)
        })
    },
};

pub const COLLISIONS: Benchmark = Benchmark {
    name: "collisions",
    source: "conservation laws, the H-theorem, and the friction on a drifting Maxwellian",
    long: false,
    checks: |runner| {
        let with = |model: &str, keys: &[&str]| {
            setup(&[&MAGNETIC[..2], &["physics.collision_frequency=1", &format!("physics.collisions={model}")], keys])
        };
        // Electrons slow on ions at 4ν Z_eff/3√π, and on their own kind at √2 − ln(1 + √2) of that
        // unless the momentum is given back.
        let (unit, effective_charge) = (4.0 / (3.0 * PI.sqrt()), 0.82 + 0.03 * 36.0);
        let fine = [
            "species.electron.mass=1e-6",
            "physics.centrifugal=false",
            "flux_tube={scheme='explicit', velocity_points=96, magnetic_moment_points=48, max_velocity=5}",
        ];
        let mut setups = Vec::new();
        for (model, rate) in [
            ("sugama", unit * effective_charge),
            ("lorentz", unit * (effective_charge + SQRT_2 - SQRT_2.ln_1p())),
            ("lenard-bernstein", 1.0),
        ] {
            setups.push((model, with(model, &["flux_tube.magnetic_moment_points=7"])?, with(model, &fine)?, rate));
        }
        measure(runner, || {
            let mut list = Vec::new();
            for (model, coarse, fine, rate) in &setups {
                let imbalances = ["particles", "momentum", "energy"].into_iter().zip(collisions::imbalances(coarse)?);
                for (quantity, imbalance) in imbalances.take(if *model == "sugama" { 3 } else { 1 }) {
                    list.push(Check::below(format!("{model}: {quantity} made or lost"), Some(imbalance), 1e-11));
                }
                let least = collisions::least_dissipation(coarse)?;
                list.push(Check::between(format!("{model}: least rate of dissipation"), Some(least), None, [0.0, 1e3]));
                // The scheme is of second order, and the spacing a tenth of the thermal speed.
                list.push(Check::near(
                    format!("{model}: slowing of electrons"),
                    Some(collisions::slowing_rate(fine, 1)?),
                    *rate,
                    Some(0.01),
                ));
            }
            Ok(list)
        })
    },
};
