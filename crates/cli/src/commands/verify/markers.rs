//! Global PIC: orbits, the scheme, zonal flows and ITG modes.

use super::scheme::measure;
use super::{Benchmark, Check, Runner};
use catalogue::Case;
use global_pic::{Setup, checks, summary};
use numerics::Complex;
use numerics::simd::supported_levels;
use run::Error;
use run::summary::{Mode, ModeStatus};
use std::f64::consts::PI;

/// A mesh that fits no vector width.
const AWKWARD: &str =
    "global_pic={radial_cells=21, poloidal_cells=150, toroidal_cells=15, markers=20011, ring_points=6}";

pub fn setup(example: &str, keys: &[&str]) -> Result<Setup, Error> {
    Ok(Case::example(example, keys)?
        .problem_as::<global_pic::Setup>()
        .expect("these examples are global PIC cases")
        .clone())
}

pub fn only_mode(runner: &Runner, label: &str, example: &str, keys: &[impl AsRef<str>]) -> Result<Mode, Error> {
    let mut keys = Vec::from_iter(keys.iter().map(AsRef::as_ref));
    // The reference measures the error, so a global run need not.
    let case = Case::example(example, &keys)?;
    keys.extend(case.problem_as::<Setup>().map(|_| "global_pic.convergence_check=false"));
    keys.extend(case.problem_as::<semi_lagrangian::Setup>().map(|_| "semi_lagrangian.convergence_check=false"));
    let mode = runner.run(label, example, &keys)?.modes.into_iter().next();
    Ok(mode.filter(|mode| mode.status != ModeStatus::Unconverged || mode.unchecked).unwrap_or_default())
}

/// Whether these are the narrowest vectors in f64. The others are compared with them, and they could not differ from
/// themselves.
pub fn is_yardstick(precision: &str, instructions: &str) -> bool {
    precision == "f64" && instructions == supported_levels()[0].0
}

pub const ORBITS: Benchmark = Benchmark {
    name: "orbits",
    source: "invariants, and the pendulum that a trapped particle is at a large aspect ratio",
    long: false,
    checks: |runner| {
        let with = |integrator: &str| setup("global-cyclone", &[&format!("global_pic.integrator={integrator}")]);
        let (schemes, ripple) = ([("rk2", 2.0, with("rk2")?), ("rk4", 4.0, with("rk4")?)], 0.005_f64);
        let thin = setup(
            "global-zonal-flow",
            &[
                "geometry.radius=0.005",
                "geometry.radial_range=[0.004, 0.006]",
                "physics.rho_star=1e-6",
                "modes.kx=0.01",
            ],
        )?;
        measure(runner, || {
            let mut list = Vec::new();
            for (name, order, setup) in &schemes {
                let (coarse, fine) =
                    (checks::invariant_errors(setup, 0.04, 20.0)?, checks::invariant_errors(setup, 0.02, 20.0)?);
                for (which, invariant) in ["energy", "toroidal momentum"].into_iter().enumerate() {
                    // The part of the error that accumulates is of one order more.
                    let (found, allowed) = ((coarse[which] / fine[which]).log2(), [order - 0.2, order + 1.2]);
                    list.push(Check::between(
                        format!("{name}: order of the error in {invariant}"),
                        Some(found),
                        Some(*order),
                        allowed,
                    ));
                    list.push(Check::below(
                        format!("{name}: that error, with steps of 0.02"),
                        Some(fine[which]),
                        0.02_f64.powf(*order),
                    ));
                }
            }
            // With μ = 1 and κ the sine of half the tip's angle, v∥ = 2κ√ε at the midplane.
            for depth in [0.3, 0.9_f64] {
                let mean = (0..8)
                    .fold([1.0, (1.0 - depth * depth).sqrt()], |[a, b]: [f64; 2], _| [0.5 * (a + b), (a * b).sqrt()])
                    [0];
                let velocity = 2.0 * depth * ripple.sqrt();
                let (expected, found) = (
                    [mean * ripple.sqrt() / 1.4, 2.0 * 1.4e-6 * velocity / ripple],
                    checks::banana(&thin, [velocity, 1.0], 0.5, 1000)?,
                );
                for (which, quantity) in ["bounce frequency", "banana width"].into_iter().enumerate() {
                    // The theory leaves out terms of order ε.
                    list.push(Check::near(
                        format!("{quantity} at κ = {depth}"),
                        Some(found[which]),
                        expected[which],
                        Some(2.0 * ripple),
                    ));
                }
            }
            Ok(list)
        })
    },
};

pub const SCHEME: Benchmark = Benchmark {
    name: "marker-scheme",
    source: "a plain deposit, the narrowest vectors in f64, and the adjointness of the deposit and the force",
    long: false,
    checks: |runner| {
        let mut setups = Vec::new();
        for kind in ["circular", "s-alpha"] {
            let with = |more: &[&str]| {
                setup(
                    "global-turbulence",
                    &[&[AWKWARD, &format!("geometry.kind={kind}"), "physics.rho_star=0.008"], more].concat(),
                )
            };
            let linear =
                with(&["precision=f64", "physics.nonlinear=false", "modes.toroidal=3", "global_pic.markers=50000"])?;
            setups.push((kind, with(&["precision=f64"])?, with(&["precision=f32"])?, linear));
        }
        measure(runner, || {
            let mut list = Vec::new();
            for (kind, double, single, linear) in &setups {
                let expected = checks::energy_after(double, supported_levels()[0].1, 5)?;
                for (precision, setup, rounding) in
                    [("f64", double, f64::EPSILON), ("f32", single, f32::EPSILON.into())]
                {
                    for (instructions, level) in supported_levels() {
                        // A place in its cell has the rounding of a place on its ring, times the points there.
                        let (name, limit) = (format!("{kind} {precision} {instructions}"), 1000.0 * rounding);
                        list.push(Check::below(
                            format!("deposit, {name}"),
                            Some(checks::deposit_error(setup, level)?),
                            limit,
                        ));
                        if !is_yardstick(precision, instructions) {
                            let error = (checks::energy_after(setup, level, 5)? / expected - 1.0).abs();
                            list.push(Check::below(format!("five steps, {name}"), Some(error), limit));
                        }
                    }
                }
                // The force leaves out terms of order ρ/R₀.
                list.push(Check::near(
                    format!("work over the change of potential energy, {kind}"),
                    Some(checks::work_ratio(linear, 1e-7)?),
                    1.0,
                    Some(0.01),
                ));
            }
            Ok(list)
        })
    },
};

/// ε, q and the residual.
pub const RESIDUALS: [[f64; 3]; 9] = [
    [0.18, 1.4, 0.109202],
    [0.18, 2.0, 0.0566648],
    [0.18, 3.0, 0.0260029],
    [0.1, 1.4, 0.0828673],
    [0.1, 2.0, 0.0423968],
    [0.1, 3.0, 0.0192975],
    [0.05, 1.4, 0.0610265],
    [0.05, 2.0, 0.0308636],
    [0.05, 3.0, 0.0139564],
];

/// Half a wave in a thin shell, of the same length in banana widths for each row.
pub fn zonal_keys([ripple, q, _]: [f64; 3]) -> Vec<String> {
    let (kx, half) = (0.07 / q * (ripple / 0.18).sqrt(), 0.01 * ripple);
    vec![
        format!("geometry.radius={ripple}"),
        format!("geometry.safety_factor={q}"),
        format!("geometry.radial_range=[{}, {}]", ripple - half, ripple + half),
        format!("physics.rho_star={}", 1.96 * half * kx / PI),
        format!("modes.kx={kx}"),
    ]
}

fn residual(runner: &Runner, row @ [ripple, q, expected]: [f64; 3], more: &[String]) -> Result<(Mode, Check), Error> {
    let (keys, with) = ([&zonal_keys(row), more].concat(), if more.is_empty() { "" } else { ", with noise control" });
    let mode = only_mode(runner, &format!("zonal-{ripple}-{q}-{}", more.len()), "global-zonal-flow", &keys)?;
    let check =
        Check::near(format!("residual at ε = {ripple}, q = {q}{with}"), mode.zonal_residual, expected, Some(0.1));
    Ok((mode, check))
}

/// Three half waves, from ε = 0.06 to 0.18.
fn residuals_from_wall_to_wall(runner: &Runner, method: &str) -> Result<Vec<Check>, Error> {
    let keys = [
        "geometry.radius=0.12",
        "geometry.radial_range=[0.06, 0.18]",
        "physics.rho_star=0.0005",
        "modes.kx=0.04",
        "precision=f32",
        method,
    ];
    let name = method.rsplit('=').next().unwrap_or(method);
    let found = runner
        .run(&format!("zonal-{name}"), "global-zonal-flow", &keys)?
        .get(summary::ZONAL_RESIDUALS)
        .unwrap_or_default();
    let check = |crest: usize| {
        // This fits the table of quadratures to 1%.
        let ripple = 0.12 + (crest as f64 - 1.0) * PI * 0.0005 / 0.04;
        let expected = (1.0 + 1.77 * 1.4 * 1.4 / ripple.sqrt()).recip();
        Check::near(
            format!("{name}: residual at ε = {ripple:.2}"),
            found.get(crest).map(|own| own.residual),
            expected,
            Some(0.1),
        )
    };
    Ok((0..3).map(check).collect())
}

pub const ZONAL_FLOW: Benchmark = Benchmark {
    name: "global-zonal-flow",
    source: "the collisionless residual by quadrature, and the flux tube's GAM in the same case",
    long: false,
    checks: |runner| {
        let (mode, check) = residual(runner, RESIDUALS[0], &[])?;
        let keys = [zonal_keys(RESIDUALS[0]), vec!["solver=flux-tube".into(), "time.end=30".into()]].concat();
        let local =
            runner.run("zonal-flux-tube", "global-zonal-flow", &keys)?.modes.first().and_then(|mode| mode.frequency);
        Ok(vec![check, Check::near("GAM frequency", mode.frequency, local.unwrap_or(f64::NAN), Some(0.03))])
    },
};

pub const ZONAL_RESIDUALS: Benchmark = Benchmark {
    name: "global-zonal-residuals",
    source: "the collisionless residual of concentric circles, by quadrature",
    long: true,
    checks: |runner| {
        let plain = RESIDUALS[1..].iter().map(|&row| (row, Vec::new()));
        let rows = [(RESIDUALS[0], vec!["global_pic.noise_control=0.05".into()])].into_iter().chain(plain);
        let mut list =
            rows.map(|(row, more)| Ok(residual(runner, row, &more)?.1)).collect::<Result<Vec<_>, Error>>()?;
        for method in ["global_pic.mesh=field-aligned", "global_pic.mesh=spline", "solver=semi-lagrangian"] {
            list.extend(residuals_from_wall_to_wall(runner, method)?);
        }
        Ok(list)
    },
};

pub const GTC_CYCLONE: Benchmark = Benchmark {
    name: "gtc-cyclone",
    source: "GTC in figure 1 of Rewoldt et al., Comput. Phys. Commun. 177, 775 (2007), digitised and interpolated",
    long: true,
    checks: |runner| {
        let mut list = Vec::new();
        for (n, growth_rate, frequency) in [(10, 0.197, 0.458), (15, 0.238, 0.742)] {
            let mode = only_mode(runner, &format!("gtc-{n}"), "gtc-cyclone", &[format!("modes.toroidal={n}")])?;
            list.push(Check::near(format!("n = {n} growth rate"), mode.growth_rate, growth_rate, Some(0.15)));
            list.push(Check::near(format!("n = {n} frequency"), mode.frequency, frequency, Some(0.1)));
        }
        Ok(list)
    },
};

/// γ + iω, or NaN.
fn rate(mode: &Mode) -> Complex {
    Complex::new(mode.growth_rate.unwrap_or(f64::NAN), mode.frequency.unwrap_or(f64::NAN))
}

/// A mode of a very large plasma has the local rate at the complex radius where that rate is stationary (Taylor, Wilson
/// & Connor, Plasma Phys. Control. Fusion 38, 243 (1996)). The rates are at −2, −1, 0 and 1, and a cubic joins them.
fn stationary([far, near, middle, beyond]: [Complex; 4]) -> Complex {
    let (cubic, square) = ((beyond - 3.0 * middle + 3.0 * near - far) / 6.0, 0.5 * (beyond + near) - middle);
    let slope = 0.5 * (beyond - near) - cubic;
    let place = -slope / (square * (1.0 + (1.0 - 3.0 * cubic * slope / (square * square)).sqrt()));
    middle + place * (slope + place * (square + place * cubic))
}

pub const LOCAL_LIMIT: Benchmark = Benchmark {
    name: "local-limit",
    source: "flux tubes of the same case, on its reference surface and where their rate is stationary in complex radius",
    long: true,
    checks: |runner| {
        let keys = |size: u32| {
            vec![format!("physics.rho_star={}", 0.36 / f64::from(size)), format!("modes.toroidal={}", size / 9)]
        };
        let (mut tubes, mut list, mut limit) = ([Complex::ZERO; 4], Vec::new(), Complex::ZERO);
        for (tube, offset) in tubes.iter_mut().zip([-0.04, -0.02, 0.0, 0.02_f64]) {
            let tanh = (offset / 0.108).tanh();
            let (temperature, drive) = ((-6.96 * 0.108 * tanh).exp(), 1.0 - tanh * tanh);
            let local = vec![
                "solver=flux-tube".into(),
                format!("geometry.radius={}", 0.18 + offset),
                format!("species.ion.temperature={temperature}"),
                format!("species.electron.temperature={temperature}"),
                format!("species.ion.temperature_gradient={}", 6.96 * drive),
                format!("species.ion.density_gradient={}", 2.23 * drive),
            ];
            *tube = rate(&only_mode(runner, &format!("tube{offset}"), "global-cyclone", &[keys(180), local].concat())?);
        }
        // The weights give where the least-squares line meets ρ* = 0.
        let (mut smaller, local) = (0.0, tubes[2]);
        for (size, weight) in [(90, -0.5), (180, 0.5), (360, 1.0)] {
            let found = rate(&only_mode(runner, &format!("global-{size}"), "global-cyclone", &keys(size))?);
            // A smaller plasma spreads the mode over more of the weaker drive beside the reference surface.
            let allowed = [std::mem::replace(&mut smaller, found.re), local.re];
            list.push(Check::between(format!("growth rate at a/ρ = {size}"), Some(found.re), Some(local.re), allowed));
            list.push(Check::near(format!("frequency at a/ρ = {size}"), Some(found.im), local.im, None));
            limit += weight * found;
        }
        let mut compare = |place: &str, expected: Complex, tolerances: [Option<f64>; 2]| {
            list.push(Check::near(format!("growth rate {place}"), Some(limit.re), expected.re, tolerances[0]));
            list.push(Check::near(format!("frequency {place}"), Some(limit.im), expected.im, tolerances[1]));
        };
        // The mode sits inside the reference surface, where the local frequency is 8% higher.
        compare("at ρ* = 0", local, [Some(0.08), None]);
        compare("at ρ* = 0, against the stationary rate", stationary(tubes), [Some(0.04); 2]);
        Ok(list)
    },
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orbits_that_never_move_or_that_blow_up_keep_no_invariant() {
        let aligned = setup("global-cyclone", &[]).unwrap();
        let splines = setup("global-cyclone", &["global_pic.mesh=spline"]).unwrap();
        for (step, duration) in [(0.02, 0.0), (1e6, 4e6)] {
            let energies = [
                checks::invariant_errors(&aligned, step, duration).ok().map(|errors| errors[0]),
                checks::orbit_errors(&splines, step, duration).ok().map(|errors| errors[0]),
            ];
            for energy in energies {
                assert!(Check::below("energy", energy, 0.1).failed(), "{energies:?} with steps of {step:e}");
            }
        }
        assert!(checks::invariant_errors(&aligned, 0.02, 1.0).unwrap().iter().all(|&error| error > 0.0));
    }
}
