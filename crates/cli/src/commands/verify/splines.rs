//! Global PIC on the spline mesh: its scheme, and ITG modes in a pinch, a tokamak and stellarators.

use super::markers::{RESIDUALS, is_yardstick, only_mode, setup, zonal_keys};
use super::scheme::measure;
use super::{Benchmark, Check, Runner};
use global_pic::summary::MARKERS;
use global_pic::{Setup, checks};
use numerics::simd::supported_levels;
use run::Error;
use run::summary::ModeStatus;
use std::f64::consts::{PI, SQRT_2};

const SPLINES: &str = "global_pic.mesh=spline";
const CYLINDRICAL: &str = "global_pic.orbit_coordinates=cylindrical";
const W7X: &str = "wout_w7x_kjm.nc";

/// A case in which a manufactured potential can be solved for, on these radial, poloidal and toroidal cells.
fn manufactured(example: &str, keys: &[&str], degree: i32, cells: [usize; 3]) -> Result<Setup, Error> {
    let ([radial, poloidal, toroidal], wedges) = (cells, if example == "stellarator" { 5 } else { 2 });
    let mesh = format!(
        "global_pic={{mesh='spline', spline_degree={degree}, radial_cells={radial}, poloidal_cells={poloidal}, \
         toroidal_cells={toroidal}, wedges={wedges}, max_wavenumber=1e3, poisson_tolerance=1e-8, markers=10000000}}"
    );
    setup(example, &[&["physics={nonlinear=true, gyroaverage=false, rho_star=0.03}", &mesh], keys].concat())
}

/// The error allowed to splines with N cells to a wave. The best of them miss by the wave's nearest aliases, which is
/// up to √2/(N − 1)^(degree + 1) along each of three axes.
fn aliasing(degree: i32, cells_to_a_wave: f64) -> f64 {
    3.0 * SQRT_2 / (cells_to_a_wave - 1.0).powi(degree + 1)
}

/// The orders in which a manufactured potential converges, from the first of these cells to twice as many.
fn orders(runner: &Runner, name: &str, example: &str, keys: &[&str], cells: [usize; 3]) -> Result<Vec<Check>, Error> {
    let mut list = Vec::new();
    for degree in [2, 3] {
        let error = |cells: [usize; 3]| {
            let setup = manufactured(example, keys, degree, cells)?;
            measure(runner, || checks::manufactured_error(&setup))
        };
        let ([coarse, fine], order) = ([error(cells)?, error(cells.map(|count| 2 * count))?], f64::from(degree + 1));
        // The coarser mesh has six cells to a wave, where the next order still shows.
        let allowed = [order - 0.2, order + 0.8];
        list.push(Check::between(
            format!("{name}, degree {degree}: order"),
            Some((coarse / fine).log2()),
            Some(order),
            allowed,
        ));
        let limit = aliasing(degree, 12.0);
        list.push(Check::below(format!("{name}, degree {degree}: error on the finer mesh"), Some(fine), limit));
    }
    Ok(list)
}

fn orbits(runner: &Runner, keys: &[&str], [step, transits]: [f64; 2]) -> Result<[f64; 3], Error> {
    let setup = setup("stellarator", keys)?;
    measure(runner, || checks::orbit_errors(&setup, step, transits))
}

pub const SCHEME: Benchmark = Benchmark {
    name: "spline-scheme",
    source: "the splines' order, invariants, the narrowest vectors in f64, and the adjointness of the deposit and the force",
    long: false,
    checks: |runner| {
        let (whole, five) = ("geometry.radial_range=[0, 0.33]", "global_pic.toroidal_modes=5");
        let mut list = orders(
            runner,
            "a tokamak with its axis",
            "global-cyclone",
            &[whole, "global_pic.toroidal_modes=2"],
            [8, 18, 12],
        )?;
        list.extend(orders(runner, "a stellarator", "stellarator", &[five, "geometry.safety_factor=1"], [8, 30, 30])?);
        let [energy, ..] = orbits(runner, &["physics.rho_star=0.003"], [0.1, 100.0])?;
        list.push(Check::below("change of energy in 100 transits of a stellarator", Some(energy), 1e-5));
        let [energy, ..] = orbits(runner, &["physics.rho_star=0.003", CYLINDRICAL], [0.1, 100.0])?;
        list.push(Check::below("the same in cylindrical coordinates", Some(energy), 1e-5));
        let small =
            "global_pic={radial_cells=13, poloidal_cells=37, toroidal_cells=25, markers=60011, max_wavenumber=0.5}";
        let electrons = "species.electron={response='kinetic', charge=-1, mass=0.05, density=1, temperature=1, \
                         density_gradient=0.5, density_width=0.25}";
        let with = |keys: &[&str]| {
            let base = [small, "physics.rho_star=0.03", "geometry.radial_range=[0, 0.9]", "precision=f64"];
            setup("stellarator", &[&base, keys].concat())
        };
        let magnetic = [electrons, "physics.beta=0.01", "physics.nonlinear=true", "global_pic.wedges=5"];
        let (double, single) = (with(&magnetic)?, with(&[&magnetic[..], &["precision=f32"]].concat())?);
        let linear = setup(
            "stellarator",
            &["modes.toroidal=5", "physics.rho_star=0.03", "global_pic.markers=30000", "precision=f64"],
        )?;
        list.extend(measure(runner, || {
            let (expected, mut list) = (checks::energy_after(&double, supported_levels()[0].1, 2)?, Vec::new());
            for (precision, setup, rounding) in [("f64", &double, f64::EPSILON), ("f32", &single, f32::EPSILON.into())]
            {
                for (instructions, level) in
                    supported_levels().into_iter().filter(|level| !is_yardstick(precision, level.0))
                {
                    let error = (checks::energy_after(setup, level, 2)? / expected - 1.0).abs();
                    list.push(Check::below(
                        format!("two steps with A∥, {precision} {instructions}"),
                        Some(error),
                        1000.0 * rounding,
                    ));
                }
            }
            // The moment is short enough to leave an error of 10⁻⁶, and the force leaves out nothing.
            list.push(Check::near(
                "work over the change of potential energy",
                Some(checks::work_ratio(&linear, 1e-6)?),
                1.0,
                Some(1e-4),
            ));
            Ok(list)
        })?);
        Ok(list)
    },
};

/// m, n, ι, the growth rate and the frequency.
const PINCH_MODES: [(u32, i32, f64, f64, f64); 7] = [
    (15, 1, 0.0, 3.83635e-3, 2.05288e-3),
    (15, -11, 0.8, 3.83560e-3, 2.05200e-3),
    (5, 1, 0.0, 3.54668e-3, 2.16218e-3),
    (10, 1, 0.0, 3.87055e-3, 1.95981e-3),
    (20, 1, 0.0, 3.69610e-3, 2.19747e-3),
    (5, 2, 0.0, 4.79002e-3, 5.85322e-3),
    (10, 2, 0.0, 5.59454e-3, 5.36788e-3),
];

pub const SCREW_PINCH: Benchmark = Benchmark {
    name: "spline-pinch",
    source: "the exact eigenvalues of the radial problem, by Chebyshev collocation; the conservation of energy",
    long: true,
    checks: |runner| {
        let mut list = Vec::new();
        for (m, n, transform, growth_rate, frequency) in PINCH_MODES {
            let keys = [
                "solver=global-pic".into(),
                format!("modes={{poloidal={m}, toroidal={n}}}"),
                format!("geometry.rotational_transform={transform}"),
            ];
            let mode = only_mode(runner, &format!("spline-pinch-{m}-{n}"), "screw-pinch", &keys)?;
            list.push(Check::near(format!("m = {m}, n = {n}: growth rate"), mode.growth_rate, growth_rate, Some(0.03)));
            list.push(Check::near(format!("m = {m}, n = {n}: frequency"), mode.frequency, frequency, Some(0.03)));
        }
        let keys = [
            "solver=global-pic",
            "physics.nonlinear=true",
            "modes.poloidal=5",
            "global_pic={noise_control=0, heat_source=0, initial_amplitude=0.003, markers=8000000, spline_degree=2, \
             toroidal_modes=[1, 2], radial_cells=24, toroidal_cells=12}",
            "time={step=20, end=2160}",
        ];
        let markers = runner.run("spline-pinch-saturation", "screw-pinch", &keys)?.get(MARKERS);
        list.push(Check::below(
            "energy lost through saturation, over that exchanged",
            markers.map(|own| own.energy_imbalance.abs()),
            0.05,
        ));
        Ok(list)
    },
};

pub const TOKAMAK: Benchmark = Benchmark {
    name: "spline-tokamak",
    source: "the field-aligned mesh in the same case, and the collisionless residual by quadrature",
    long: true,
    checks: |runner| {
        let (aligned, splines) = (
            only_mode(runner, "aligned-cyclone", "global-cyclone", &[""; 0])?,
            only_mode(runner, "spline-cyclone", "global-cyclone", &[SPLINES])?,
        );
        let zonal = only_mode(
            runner,
            "spline-zonal",
            "global-zonal-flow",
            &[zonal_keys(RESIDUALS[0]), vec![SPLINES.into()]].concat(),
        )?;
        Ok(vec![
            Check::near("growth rate", splines.growth_rate, aligned.growth_rate.unwrap_or(f64::NAN), Some(0.05)),
            Check::near("frequency", splines.frequency, aligned.frequency.unwrap_or(f64::NAN), Some(0.05)),
            Check::near("zonal residual", zonal.zonal_residual, RESIDUALS[0][2], Some(0.1)),
        ])
    },
};

pub const WALL: Benchmark = Benchmark {
    name: "stellarator-wall",
    source: "the conservation of particles, with an inner wall in the steep gradient",
    long: true,
    checks: |runner| {
        let keys = [
            "physics.rho_star=0.025",
            "geometry.radial_range=[0.25, 0.9]",
            "global_pic.markers=200000",
            "time.end=1000",
        ];
        let markers = runner.run("stellarator-wall", "stellarator-turbulence", &keys)?.get(MARKERS);
        // With no inner wall these few markers make 3%.
        let made = markers.map(|own| own.particle_imbalance.abs());
        Ok(vec![Check::below("net weight made, over the sum of the weights' sizes", made, 0.05)])
    },
};

/// The keys that put the stellarator example in an equilibrium file, on its surface of this normalised flux.
fn in_file(runner: &Runner, name: &str, flux: f64) -> Result<String, Error> {
    let missing = || Error::Refused(format!("this benchmark needs `{name}`\n  help: give its folder as --equilibria"));
    let path = runner.equilibria.map(|folder| folder.join(name)).ok_or_else(missing)?;
    Ok(format!("geometry={{kind='vmec', file={}, flux={flux}}}", toml::Value::from(&*path.to_string_lossy())))
}

pub const EQUILIBRIA: Benchmark = Benchmark {
    name: "stellarator-scheme",
    source: "the splines' order, and the invariants of orbits",
    long: true,
    checks: |runner| {
        let (w7x, helical) = (in_file(runner, W7X, 0.25)?, in_file(runner, "wout_precise_qh.nc", 0.25)?);
        let mut list = orders(runner, "W7-X", "stellarator", &[&w7x, "global_pic.toroidal_modes=5"], [8, 36, 30])?;
        let ([energy, _, unbounded], [cylindrical, ..]) = (
            orbits(runner, &[&w7x, "physics.rho_star=0.003"], [0.1, 100.0])?,
            orbits(runner, &[&w7x, "physics.rho_star=0.003", CYLINDRICAL], [0.1, 100.0])?,
        );
        // A trapped orbit drifts with the file's small asymmetry until it has precessed, which the first tenth allows.
        let [_, early, late] = orbits(runner, &[&helical, "physics.rho_star=0.01"], [0.4, 1000.0])?;
        list.extend([
            Check::below("W7-X: change of energy in 100 transits", Some(energy), 1e-5),
            Check::below("W7-X: the same in cylindrical coordinates", Some(cylindrical), 1e-5),
            // W7-X has no symmetry, so nothing bounds it.
            Check::reported("W7-X: change of the momentum, as a shift in r/a", Some(unbounded)),
            Check::below(
                "quasi-helical: that of the helical momentum in 1000 transits, against a gyroradius",
                Some(late),
                0.01,
            ),
            // A steady drift would give 10.
            Check::below("quasi-helical: that over its change in the first 100", Some(late / early), 3.0),
        ]);
        Ok(list)
    },
};

pub const STELLARATOR: Benchmark = Benchmark {
    name: "w7x-itg",
    source: "the same mode on other grids, and flux tubes on its reference surface",
    long: true,
    checks: |runner| {
        // A flat background gives every radius the plasma of the tubes, so that only the field lines differ.
        let plasma = [
            &*in_file(runner, W7X, 0.25)?,
            "profiles={model='flat-background', drive_width=0.25}",
            "species.ion={charge=1, mass=1, density=1, density_gradient=0.5, temperature=1, temperature_gradient=3}",
            "physics.rho_star=0.0143",
        ];
        // A shell of eleven gyroradii holds one radial mode.
        let keys = ["geometry.radial_range=[0.42, 0.58]", "modes.toroidal=20", "global_pic={tolerance=0.03}"];
        let mode = runner.run("w7x-global", "stellarator", &[&plasma[..], &keys].concat())?.modes.into_iter().next();
        let mode = mode.filter(|mode| mode.status == ModeStatus::Converged).unwrap_or_default();
        let error = mode.growth_rate_error.zip(mode.growth_rate).map(|(error, rate)| error / rate);
        let (mut list, mut rates) = (vec![Check::below("relative error of the growth rate", error, 0.03)], Vec::new());
        list.push(Check::reported("frequency", mode.frequency));
        // The mode is mostly of these two n, and drifts over all field lines. Stellarator symmetry leaves half a period of those.
        // A tube of several turns would cross many of them, and report only its fastest.
        for label in (0..5).map(|line| 0.05 * PI * f64::from(line)) {
            let keys = [
                "solver=flux-tube",
                "modes={toroidal=[15, 20]}",
                &format!("geometry.field_line={label}"),
                "geometry.poloidal_turns=1",
                "flux_tube={quasilinear=false, convergence_check=false, refine=[]}",
            ];
            for tube in runner.run(&format!("w7x-{label:.2}"), "stellarator", &[&plasma[..], &keys].concat())?.modes {
                let name = format!("tube at α = {label:.2}, ky = {:.2}: growth rate", tube.ky);
                list.push(Check::reported(name, tube.growth_rate));
                rates.extend(tube.growth_rate);
            }
        }
        let range = [f64::min, f64::max].map(|pick| rates.iter().copied().fold(f64::NAN, pick));
        list.push(Check::between("growth rate, within the tubes' range", mode.growth_rate, None, range));
        Ok(list)
    },
};
