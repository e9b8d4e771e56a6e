//! The scheme itself: its order, its steady states, and what its sources and collisions conserve.

use crate::support::Case;
use numerics::simd::{level, supported_levels};
use semi_lagrangian::checks;

const SCHEMES: [&str; 2] = ["semi_lagrangian.scheme=split", "semi_lagrangian.scheme=unsplit"];

/// A small torus with a strong perturbation, on a grid that fits no vector width.
fn torus() -> Case {
    let grid = "semi_lagrangian={radial_points=17, poloidal_points=42, toroidal_points=7, wedges=2, velocity_points=21, \
                magnetic_moment_points=4, initial_amplitude=10}";
    Case::new(
        "global-cyclone",
        &["precision=f64", "physics={nonlinear=true, rho_star=0.008}", "modes.toroidal=2", grid],
    )
}

/// The relative difference in the 2-norm.
fn distance(found: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let squares = found.iter().zip(expected).map(|(a, b)| (a - b).powi(2));
    (squares.sum::<f64>() / expected.iter().map(|value| value * value).sum::<f64>()).sqrt()
}

/// Both schemes are of second order in time.
#[test]
fn twin_of_advection_scheme() {
    let grid = "semi_lagrangian={radial_points=64, poloidal_points=32, poloidal_wedges=5, toroidal_points=16, \
                velocity_points=32, initial_amplitude=0.03}";
    for scheme in SCHEMES {
        let case = Case::new("screw-pinch", &["physics.nonlinear=true", "modes.poloidal=5", grid, scheme]);
        let [coarse, middle, fine] =
            case.measure(|setup| [4, 8, 16].map(|steps| checks::potential_after(setup, level(), 24.0, steps).unwrap()));
        let order = (distance(&coarse, &middle) / distance(&middle, &fine)).log2();
        assert!((order - 2.0).abs() < 0.3, "{scheme}: {order}");
    }
}

#[test]
fn every_precision_and_instruction_set_gives_one_potential() {
    for scheme in SCHEMES {
        let mut expected = None;
        // About 10⁵ and 10³ roundings.
        for (precision, limit) in [("precision=f64", 1e-11), ("precision=f32", 1e-4)] {
            for (name, level) in supported_levels() {
                let found = torus()
                    .with(&[scheme, precision])
                    .measure(|setup| checks::potential_after(setup, level, 0.3, 3))
                    .unwrap();
                match &expected {
                    None => expected = Some(found),
                    Some(expected) => assert!(distance(&found, expected) < limit, "{scheme}, {precision}, {name}"),
                }
            }
        }
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let on = |threads| torus().on_threads(threads).measure(|setup| checks::potential_after(setup, level(), 0.1, 1));
    assert!(on(1).unwrap() == on(3).unwrap());
}

#[test]
fn a_canonical_maxwellian_is_steady_and_a_local_one_is_not() {
    let grid = "semi_lagrangian={radial_points=32, poloidal_points=32, toroidal_points=1, velocity_points=64, \
                magnetic_moment_points=4}";
    for scheme in SCHEMES {
        let case = torus().with(&["physics.rho_star=0.002", "modes.toroidal=0", grid, scheme]);
        let [canonical, local] = case.measure(|setup| checks::maxwellian_changes(setup, 40)).unwrap();
        // Only the errors of the interpolation and of the splitting change the canonical one.
        assert!(canonical < 0.1 * local, "{scheme}: {canonical} against {local}");
    }
}

fn uniform_cylinder(rings: usize) -> Case {
    let grid = format!(
        "semi_lagrangian={{radial_points={rings}, poloidal_points={}, toroidal_points=4, velocity_points=24, max_velocity=7}}",
        2 * rings
    );
    let plasma = [
        "geometry.radial_range=[0, 14.5]",
        "species.ion={charge=1, mass=1, density=1, temperature=1, density_gradient=0, temperature_gradient=0}",
        "species.electron={response='adiabatic', charge=-1, temperature=1, temperature_gradient=0}",
    ];
    Case::new("screw-pinch", &plasma).with(&["physics.nonlinear=true", "modes.poloidal=1", &grid])
}

#[test]
fn a_blob_crosses_the_axis_unharmed() {
    for scheme in SCHEMES {
        // In each step it moves 0.6 of a cell. Cubic splines then err as the cube of the cell.
        let [coarse, fine] = [32, 64].map(|rings| {
            uniform_cylinder(rings)
                .with(&[scheme])
                .measure(|setup| checks::axis_crossing(setup, 2 * rings / 5))
                .unwrap()
        });
        assert!(fine < 1e-3 && coarse > 4.0 * fine, "{scheme}: {coarse} {fine}");
    }
}

#[test]
fn the_potential_is_of_second_order_on_the_axis() {
    let [coarse, fine] = [32, 64].map(|rings| uniform_cylinder(rings).measure(checks::axis_potential).unwrap());
    assert!(fine < 0.01 && coarse > 3.0 * fine, "{coarse} {fine}");
}

#[test]
fn each_source_adds_its_own_moment_and_no_other() {
    for (name, expected) in
        [("momentum", [0.0, 1.0, 0.0, 0.0]), ("heat", [0.0, 0.0, 1.0, 0.0]), ("vorticity", [0.0, 0.0, 0.0, 1.0])]
    {
        let case =
            torus().with(&[&format!("semi_lagrangian.sources.{name}=1"), "semi_lagrangian.interpolation=lagrange"]);
        // So short a step leaves the advection no time to mix the moments.
        let rates = case.measure(|setup| checks::source_rates(setup, 1e-17)).unwrap();
        assert!(distance(&rates, &expected) < 1e-12, "{name}: {rates:?}");
    }
}

#[test]
fn collisions_keep_particles_momentum_and_energy_and_make_entropy() {
    let case = torus().with(&["species.ion.collision_frequency=1"]);
    let [error, loss] = case.measure(|setup| checks::collision_errors(setup, 0.3)).unwrap();
    assert!(error < 1e-13 && (1e-3..1.0).contains(&loss), "{error} {loss}");
}
