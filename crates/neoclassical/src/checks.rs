//! The solver against theory and its own invariants.

use crate::collisions::Collisions;
use crate::equation::{Forces, Moments};
use crate::monoenergetic::coefficients;
use crate::sample::Sampler;
use crate::{Accuracy, Field, Grid, Model, Settings, State, effective_ripple, transport};
use dense::real::Matrix;
use plasma::{Boozer, Composition, Harmonic, Species};
use std::f64::consts::{PI, SQRT_2};

const ELECTRON: f64 = 2.724e-4;

/// From each Z, m, n and T, with ν_ee = `rate`, 1/L_n = 1 and 1/L_T = 3.
fn species(rate: f64, all: &[[f64; 4]]) -> Vec<Species> {
    let one = |(place, &[charge, mass, density, temperature]): (usize, &[f64; 4])| {
        let (name, [density_gradient, temperature_gradient]) = (place.to_string(), [1.0, 3.0]);
        let collision_frequency = rate * charge.powi(4) * density * (ELECTRON / mass).sqrt() / temperature.powf(1.5);
        let scattering = 1.0;
        Species {
            name,
            charge,
            mass,
            density,
            temperature,
            density_gradient,
            temperature_gradient,
            collision_frequency,
            scattering,
            trapped: false,
        }
    };
    all.iter().enumerate().map(one).collect()
}

/// Electrons, deuterons and carbon, with the ions at this temperature.
fn with_carbon(rate: f64, temperature: f64) -> Vec<Species> {
    species(rate, &[[-1.0, ELECTRON, 1.0, 1.0], [1.0, 1.0, 0.82, temperature], [6.0, 6.0, 0.03, temperature]])
}

/// B = 1 + Σ of these amplitudes times cos(mθ − nNζ + m × `phase`), at r = 0.5 of a torus with R₀ = 5.
fn surface(transform: f64, field_periods: f64, phase: f64, waves: &[([i32; 2], f64)]) -> Boozer {
    let harmonic = |&(numbers, size): &([i32; 2], f64)| {
        let (sin, cos) = (phase * f64::from(numbers[0])).sin_cos();
        Harmonic { numbers, cosine: size * cos, sine: -size * sin }
    };
    let harmonics = [([0, 0], 1.0)].iter().chain(waves).map(harmonic).collect();
    let [toroidal_field, poloidal_field, flux_gradient, major_radius, mean_gradient] = [5.0, 0.0, 0.5, 5.0, 1.0];
    Boozer {
        harmonics,
        field_periods,
        transform,
        toroidal_field,
        poloidal_field,
        flux_gradient,
        major_radius,
        mean_gradient,
    }
}

fn tokamak(phase: f64) -> Boozer {
    surface(0.6, 1.0, phase, &[([1, 0], -0.1), ([2, 0], 0.02)])
}

fn stellarator(phase: f64) -> Boozer {
    surface(0.61, 5.0, phase, &[([1, 0], -0.1), ([1, 1], 0.08)])
}

/// One whose wells are deep, so that few modes resolve them.
fn mirrors() -> Boozer {
    surface(0.91, 5.0, 0.0, &[([1, 0], -0.03), ([0, 1], 0.15)])
}

fn model(surface: Boozer, kinetic: Vec<Species>) -> Model {
    Model::new(surface, &Composition { kinetic, adiabatic: None }, Some(2e-3)).unwrap()
}

fn solved(model: &Model, field: Field, sizes: [Option<usize>; 3]) -> State {
    let accuracy = Accuracy { sizes, ..Accuracy::usual(&model.surface) };
    transport(model, &Settings { accuracy, field, currents: true }).unwrap().state
}

fn results(state: &State) -> Vec<run::summary::Mean> {
    let own = state.species.values().flat_map(|own| [own.particle, own.heat, own.flow]);
    own.chain(state.bootstrap_current).chain(state.conductivity).collect()
}

fn respond(model: &Model, forces: &[Forces]) -> Vec<Moments> {
    let (moments, _, solved) = Sampler::new(model.clone()).respond(Grid([16, 10, 6]), 0.0, forces).unwrap();
    assert!(solved);
    moments
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() < tolerance, "{found} against {expected}");
}

#[test]
fn collisions_conserve_particles_momentum_and_energy_at_any_temperatures() {
    let all = with_carbon(1.0, 2.5);
    let collisions = Collisions::new(&all, 8);
    type Quantity = fn(&Species, f64) -> f64;
    let quantities: [(usize, Quantity); 3] = [
        (0, |own, _| own.charge),
        (1, |own, x| own.mass * own.thermal_speed() * x),
        (0, |own, x| own.temperature * x * x),
    ];
    for (l, quantity) in quantities {
        let each = |own: &Species| collisions.speeds.coefficients(|x| own.density * quantity(own, x));
        let (weights, matrix) = (Vec::from_iter(all.iter().flat_map(each)), collisions.of_mode(l));
        for column in matrix.col_iter() {
            let terms = || weights.iter().zip(column.iter()).map(|(a, b)| a * b);
            // The series for Chandrasekhar's function is good to 2e-9.
            assert!(terms().sum::<f64>().abs() < 1e-8 * terms().map(f64::abs).sum::<f64>(), "l = {l}");
        }
    }
}

#[test]
fn collisions_at_one_temperature_are_self_adjoint() {
    let all = with_carbon(1.0, 1.0);
    let collisions = Collisions::new(&all, 8);
    for matrix in (0..10).map(|l| collisions.of_mode(l)) {
        let weighted = Matrix::from_fn(24, 24, |row, column| all[row / 8].density * matrix[(row, column)]);
        assert!((&weighted - weighted.transpose()).norm_max() < 1e-8 * weighted.norm_max());
    }
}

/// σ = n e² τ_e/(m α₀), with τ_e = 3√π/4ν_ei and the α₀ of Epperlein & Haines, Phys. Fluids 29, 1029 (1986). Their ions
/// are fixed, so these are heavy.
#[test]
fn a_uniform_plasma_has_spitzers_conductivity_and_so_has_a_collisional_torus() {
    for (charge, resistivity) in [(1.0, 0.5061), (2.0, 0.4295), (4.0, 0.3750)] {
        let model =
            model(tokamak(0.0), species(1e4, &[[-1.0, ELECTRON, 1.0, 1.0], [charge, 100.0, 1.0 / charge, 1.0]]));
        let spitzer = 3.0 * PI.sqrt() / (4.0 * charge * 1e4 * ELECTRON * resistivity);
        assert_near(model.spitzer_conductivity(), spitzer, 1e-3);
        // The mean free path is a thousandth of the connection length, so no electron is trapped.
        let state = solved(&model, Field::Ambipolar, [Some(6), Some(4), Some(10)]);
        assert_near(state.conductivity.unwrap().mean, spitzer, 1e-3);
    }
}

/// Each flux times its force makes entropy. The current is odd in time, so Ware's pinch is minus the bootstrap current.
#[test]
fn the_transport_matrix_has_onsagers_symmetry() {
    for surface in [tokamak(0.7), stellarator(0.0)] {
        let model = model(surface, with_carbon(0.5, 1.0));
        let column = |force: usize| {
            let on = |place: usize| f64::from(force == place);
            let own = |n: usize| Forces { density: on(2 * n), temperature: on(2 * n + 1), inductive: on(6) };
            let moments = respond(&model, &[0, 1, 2].map(own));
            let current =
                model.species.iter().zip(&moments).map(|(own, moments)| own.charge * own.density * moments.flow);
            let mean_square = crate::basis::Basis::new(&model.surface, &[[1, 0]], crate::basis::Orbits::Magnetic)
                .unwrap()
                .mean_square;
            let fluxes = moments.iter().flat_map(|own| [own.particle, own.heat - 1.5 * own.particle]);
            Vec::from_iter(fluxes.chain([current.sum::<f64>() / mean_square]))
        };
        let matrix = Vec::from_iter((0..7).map(column));
        for (i, j) in (0..7).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let (sign, scale) = (if i == 6 { -1.0 } else { 1.0 }, (matrix[i][i] * matrix[j][j]).sqrt());
            // A stellarator's iteration stops at a residual of 1e-5.
            assert!((matrix[i][j] - sign * matrix[j][i]).abs() < 1e-4 * scale, "{i}, {j}: {matrix:?}");
        }
    }
}

#[test]
fn a_tokamak_is_ambipolar_whatever_drives_it() {
    let model = model(tokamak(0.7), with_carbon(0.1, 2.5));
    let forces = [(1.0, -2.0), (-3.0, 0.5), (7.0, 1.0)].map(|(density, temperature)| Forces {
        density,
        temperature,
        inductive: 0.1,
    });
    let moments = respond(&model, &forces);
    let charges = || model.species.iter().zip(&moments).map(|(own, moments)| own.charge * moments.particle);
    assert!(charges().sum::<f64>().abs() < 1e-6 * charges().map(f64::abs).sum::<f64>());
}

#[test]
fn a_radial_electric_field_only_turns_a_tokamak() {
    let model = model(tokamak(0.7), with_carbon(0.1, 1.0));
    let forces = Vec::from_iter(model.species.iter().map(|own| Forces { density: own.charge, ..Forces::default() }));
    let [still, turning] = [0.0, 1.0].map(|field| solved(&model, Field::Given(field), [Some(16), Some(10), Some(6)]));
    for (n, moments) in respond(&model, &forces).into_iter().enumerate() {
        // G/(ιψ′).
        assert_near(moments.flow, 5.0 / (0.6 * 0.5), 1e-5);
        assert_near(turning.species[n].flow.mean - still.species[n].flow.mean, moments.flow, 1e-5);
        assert!(moments.heat.abs().max(moments.particle.abs()) < 1e-5 * still.species[n].heat.mean);
    }
}

/// Collisions among themselves leave a shifted Maxwellian as it is.
#[test]
fn ions_alone_with_a_density_gradient_only_turn() {
    let mut all = species(1.0, &[[1.0, 1.0, 1.0, 1.0], [-1.0, ELECTRON, 1.0, 1.0]]);
    all[0].temperature_gradient = 0.0;
    let plasma = Composition { adiabatic: all.pop(), kinetic: all };
    let state = solved(&Model::new(tokamak(0.0), &plasma, None).unwrap(), Field::Ambipolar, [None; 3]);
    assert_near(state.species[0].flow.mean, 5.0 / (0.6 * 0.5), 1e-6);
    assert!(state.unconverged.is_none() && state.species[0].heat.mean.abs() < 1e-7, "{state:?}");
}

/// Boozer, Phys. Fluids 26, 496 (1983). The flows reverse with ι − N.
#[test]
fn a_quasi_helical_stellarator_is_a_tokamak_with_another_transform() {
    // With more Legendre modes, a stellarator's slow particles would have fewer than a tokamak's.
    let sizes = [Some(8), Some(8), Some(6)];
    let [helical, plain] = [(1.21, 4.0, 1), (4.0 - 1.21, 1.0, 0)].map(|(transform, periods, n)| {
        let surface = surface(transform, periods, 0.0, &[([1, n], -0.1)]);
        solved(&model(surface, with_carbon(1.0, 1.0)), Field::Given(0.0), sizes)
    });
    for (place, (helical, plain)) in results(&helical).into_iter().zip(results(&plain)).enumerate() {
        assert_near(helical.mean, if [2, 5, 8, 9].contains(&place) { -plain.mean } else { plain.mean }, 1e-4);
    }
}

/// Moving the origin of θ gives |B| sines, for which the solver has no symmetry to use.
#[test]
fn the_origin_of_the_angles_changes_nothing() {
    let ions = species(0.3, &[[-1.0, ELECTRON, 1.0, 1.0], [1.0, 1.0, 1.0, 1.0]]);
    for shape in [tokamak, stellarator] {
        let sizes = [Some(12), Some(14), Some(5)];
        let [even, shifted] =
            [0.0, 0.7].map(|phase| solved(&model(shape(phase), ions.clone()), Field::Given(-2.0), sizes));
        results(&even)
            .into_iter()
            .zip(results(&shifted))
            .for_each(|(even, shifted)| assert_near(shifted.mean, even.mean, 1e-5));
        let [even, shifted] = [0.0, 0.7].map(|phase| coefficients(&shape(phase), [20, 30], [1e-3, 1e-3]).unwrap());
        even.into_iter().zip(shifted).for_each(|(even, shifted)| assert_near(shifted, even, 1e-8));
    }
}

#[test]
fn the_error_that_is_reported_covers_a_far_finer_grid() {
    let model = model(tokamak(0.0), with_carbon(1.0, 1.0));
    let [own, fine] = [[None; 3], [Some(56), Some(16), Some(20)]].map(|sizes| solved(&model, Field::Ambipolar, sizes));
    assert!(
        own.unconverged.is_none() && own.grid.0.iter().zip(fine.grid.0).all(|(&own, fine)| own < fine),
        "{:?}",
        own.grid
    );
    for (own, fine) in results(&own).into_iter().zip(results(&fine)) {
        assert!((own.mean - fine.mean).abs() < own.error, "{own:?} against {fine:?}");
    }
    assert!(solved(&model, Field::Ambipolar, [Some(8), Some(6), Some(5)]).unconverged.is_some());
}

/// Hot electrons in the 1/ν regime outrun the ions at a small field, which gives an ion root, an electron root and an
/// unstable one between.
#[test]
fn every_root_is_found_where_a_fine_scan_changes_sign() {
    let model = model(mirrors(), species(0.03, &[[-1.0, ELECTRON, 1.0, 1.0], [1.0, 1.0, 1.0, 0.7]]));
    let accuracy = Accuracy { sizes: [Some(32), Some(24), Some(5)], ..Accuracy::usual(&model.surface) };
    let run = |field: Field| transport(&model, &Settings { accuracy, field, currents: false }).unwrap();
    let (all, mut sampler) = (run(Field::Ambipolar), Sampler::new(model.clone()));
    assert!(all.roots.iter().map(|own| own.stable).eq([true, false, true].map(Some)), "{:?}", all.roots);
    for root in &all.roots {
        let [below, above] = [-1.0, 1.0].map(|side| {
            let (grid, field) = (root.grid, root.field.mean + side * 0.01 * root.field.mean.abs());
            let sample = sampler.solve(crate::sample::Request { grid, field, conductivity: false }).unwrap();
            model.radial_current(&sample.values)[0]
        });
        assert!(below * above < 0.0 && root.stable == Some(above > 0.0), "{root:?}");
    }
    for root in [&all.roots[0], &all.roots[2]] {
        assert_near(run(Field::Near(1.2 * root.field.mean)).state.field.mean, root.field.mean, 1e-3);
    }
}

/// Where the mirrors are short and deep beside the toroidal variation, the effective ripple is their depth.
#[test]
fn the_effective_ripple_of_a_bumpy_torus_is_its_bumps() {
    let mut bumpy = surface(0.31, 20.0, 0.0, &[([1, 0], -2e-4), ([0, 1], 0.005)]);
    bumpy.flux_gradient = 2e-4 * bumpy.major_radius;
    // Corrections of first order are allowed twice the depth.
    assert_near(effective_ripple(&bumpy).mean, 0.005, 0.01);
}

/// D₁₁ = 2 (2ε)^(3/2) ⟨|∇r|⟩² v/(9π R₀² B₀² ν), which the bounce integrals and the Legendre modes find by quite different
/// means.
#[test]
fn rare_collisions_give_the_transport_of_the_effective_ripple() {
    let surface = mirrors();
    let [frequent, rare] = [8e-5, 2e-5].map(|rate| rate * coefficients(&surface, [200, 250], [rate, 0.0]).unwrap()[0]);
    // The boundary layer at the edge of the wells adds a part that goes as √ν.
    let limit = 2.0 * rare - frequent;
    assert_near(limit, 4.0 * SQRT_2 * effective_ripple(&surface).mean.powf(1.5) / (9.0 * PI * 25.0), 0.02);
}
