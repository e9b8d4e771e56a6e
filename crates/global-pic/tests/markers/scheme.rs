//! The schemes themselves: orbits, the deposit, the force and the field equation.

use crate::support::Case;
use global_pic::checks;
use numerics::simd::supported_levels;

#[test]
fn twin_of_orbits() {
    for (integrator, order) in [("rk2", 2.0), ("rk4", 4.0)] {
        let case = Case::new("global-cyclone", &[&format!("global_pic.integrator={integrator}")]);
        let [coarse, fine] =
            case.measure(|setup| [0.04, 0.02].map(|step| checks::invariant_errors(setup, step, 20.0).unwrap()));
        // These are of the energy and of the toroidal momentum. The part that accumulates is of one order more.
        for (coarse, fine) in coarse.into_iter().zip(fine) {
            let found = (coarse / fine).log2();
            assert!((order - 0.2..order + 1.2).contains(&found) && fine < 0.02_f64.powf(order), "{coarse} {fine}");
        }
    }
}

#[test]
fn a_trapped_particle_at_a_large_aspect_ratio_is_a_pendulum() {
    let shell =
        ["geometry.radius=0.005", "geometry.radial_range=[0.004, 0.006]", "physics.rho_star=1e-6", "modes.kx=0.01"];
    let (case, epsilon, q, rho_star) = (Case::new("global-zonal-flow", &shell), 0.005_f64, 1.4, 1e-6);
    // With μ = 1 and κ the sine of half the tip's angle, v∥ = 2κ√ε at the midplane.
    for kappa in [0.3, 0.9_f64] {
        // The arithmetic-geometric mean is π/2K(κ).
        let [mean, _] =
            (0..8).fold([1.0, (1.0 - kappa * kappa).sqrt()], |[a, b]: [f64; 2], _| [0.5 * (a + b), (a * b).sqrt()]);
        let velocity = 2.0 * kappa * epsilon.sqrt();
        let [frequency, width] = case.measure(|setup| checks::banana(setup, [velocity, 1.0], 0.5, 1000)).unwrap();
        let ratios = [frequency / (mean * epsilon.sqrt() / q), width / (2.0 * q * rho_star * velocity / epsilon)];
        // The theory leaves out terms of order ε.
        assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 2.0 * epsilon), "{ratios:?} at κ = {kappa}");
    }
}

/// A speed or a step of 10²⁰⁰ overflows the rates, and the kernels take such a marker back to its start.
#[test]
fn a_step_that_gives_no_number_is_a_failure_and_not_a_crossing_of_a_wall() {
    let case = Case::new("global-cyclone", &["global_pic.integrator=rk2", "geometry.radial_range=[0.036, 0.324]"]);
    let aligned = case.measure(|setup| checks::banana(setup, [1e200, 1.0], 0.1, 1).map(drop));
    let splines =
        case.with(&["global_pic.mesh=spline"]).measure(|setup| checks::orbit_errors(setup, 1e200, 1.0).map(drop));
    for cause in [aligned, splines].map(|result| result.unwrap_err().to_string()) {
        assert!(cause.contains("non-finite") && cause.contains("time.step"), "{cause}");
    }
}

#[test]
fn twin_of_marker_scheme() {
    // This mesh fits no vector width.
    let mesh = "global_pic={radial_cells=21, poloidal_cells=150, toroidal_cells=15, markers=20011, ring_points=6}";
    for kind in ["geometry.kind=circular", "geometry.kind=s-alpha"] {
        let case = Case::new("global-turbulence", &[mesh, kind, "physics.rho_star=0.008", "precision=f64"]);
        for (precision, rounding) in [("precision=f64", f64::EPSILON), ("precision=f32", f32::EPSILON.into())] {
            for (name, level) in supported_levels() {
                let error = case.with(&[precision]).measure(|setup| checks::deposit_error(setup, level)).unwrap();
                // A place in its cell has the rounding of a place on its ring, times the points there.
                assert!(error < 1000.0 * rounding, "the deposit, with {kind}, {precision} and {name}: {error}");
            }
        }
        assert_one_energy(&case, 5);
        let linear = case.with(&["physics.nonlinear=false", "modes.toroidal=3", "global_pic.markers=50000"]);
        let ratio = linear.measure(|setup| checks::work_ratio(setup, 1e-7)).unwrap();
        // The force leaves out terms of order ρ/R₀.
        assert!((ratio - 1.0).abs() < 0.01, "work over the change of potential energy, with {kind}: {ratio}");
    }
}

/// Every precision and instruction set gives the field energy of the narrowest vectors in `f64`, to its rounding.
fn assert_one_energy(case: &Case, steps: usize) {
    let energies = |precision: &str| {
        let each = |setup: &_| {
            supported_levels().iter().map(|level| checks::energy_after(setup, level.1, steps).unwrap()).collect()
        };
        case.with(&[precision]).measure::<Vec<f64>>(each)
    };
    let (double, single) = (energies("precision=f64"), energies("precision=f32"));
    for (found, rounding) in [(&double[1..], f64::EPSILON), (&single[..], f32::EPSILON.into())] {
        assert!(found.iter().all(|found| (found / double[0] - 1.0).abs() < 1000.0 * rounding), "{double:?} {single:?}");
    }
}

#[test]
fn twin_of_spline_scheme() {
    let mesh = "global_pic={radial_cells=8, poloidal_cells=30, toroidal_cells=30, wedges=5, toroidal_modes=5, \
                max_wavenumber=1e3, poisson_tolerance=1e-8, markers=10000000}";
    let keys = ["physics={nonlinear=true, gyroaverage=false, rho_star=0.03}", "geometry.safety_factor=1", mesh];
    let error = Case::new("stellarator", &keys).measure(checks::manufactured_error).unwrap();
    // Cubic splines with N = 6 cells to a wave miss by its nearest aliases: √2/(N − 1)⁴ along each of three axes.
    assert!(error < 3.0 * 2_f64.sqrt() / 625.0, "{error}");

    // The error of the energy builds up steadily, to 10⁻⁵ at most in 100 transits.
    let case = Case::new("stellarator", &["physics.rho_star=0.003"]);
    let [energy, ..] = case.measure(|setup| checks::orbit_errors(setup, 0.1, 2.0)).unwrap();
    assert!(energy < 1e-6, "{energy}");

    let mesh =
        "global_pic={markers=4000, radial_cells=8, poloidal_cells=48, toroidal_cells=20, wedges=5, filter_width=2}";
    let case = Case::new("stellarator", &["modes.toroidal=5", "physics.rho_star=0.03", mesh, "precision=f64"]);
    let ratio = case.measure(|setup| checks::work_ratio(setup, 1e-6)).unwrap();
    // The displacement is short enough to leave an error of 10⁻⁶, and the force leaves out nothing.
    assert!((ratio - 1.0).abs() < 1e-4, "{ratio}");
}
