//! Warm starts, boxes that grow, the grid's part of an error bar, and the film.

use super::{assert_near, build, example, finish, run_to_end, setup, summary, warns};
use flux_tube::summary::GRID;
use run::{Outcome, Problem, WarmStart};
use std::sync::LazyLock;

const EXAMPLE: &str = example!("cyclone-turbulence");
/// A strong drive and collisions keep the zonal flows of so small a box from quenching it.
const TINY: &str = "flux_tube={ky_min=0.15,kx_min=0.2,kx_modes=11,ky_modes=4,parallel_points=8,velocity_points=8,\
    magnetic_moment_points=4,initial_amplitude=10} species.ion.temperature_gradient=9 \
    physics.collisions=lenard-bernstein species.ion.collision_frequency=0.03";
const ELECTRONS: &str = "physics.beta=0.002 species.ion.temperature_gradient=5 species.electron={charge=-1,mass=0.01,\
    density=1,temperature=1,density_gradient=2.22,temperature_gradient=3,collision_frequency=0.03}";

fn saturate(keys: &[&str]) -> (Outcome, WarmStart) {
    let setup = setup(EXAMPLE, &[&[TINY, "time.end=130"], keys].concat());
    let mut simulation = build(&setup);
    (run_to_end(&mut *simulation), setup.warm_start(&mut *simulation).unwrap())
}

static ADIABATIC: LazyLock<(Outcome, WarmStart)> = LazyLock::new(|| saturate(&[]));

fn values<'a>(outcome: &'a Outcome, name: &str) -> &'a [f64] {
    &outcome.records.variables[name].values
}

/// Each of some quantities at the start of a run with these keys, over its value at the end of the run that it starts from.
fn carried_over((earlier, start): &(Outcome, WarmStart), keys: &[&str]) -> [f64; 3] {
    let problem = setup(EXAMPLE, &[&[TINY], keys].concat()).starting_from(start).unwrap();
    let outcome = build(&*problem).outcome();
    assert!(outcome.summary.get(GRID).unwrap().warm_start);
    ["turbulent_intensity", "zonal_intensity", "free_energy"]
        .map(|name| values(&outcome, name)[0] / values(earlier, name).last().unwrap())
}

#[test]
fn a_warm_start_keeps_the_turbulence_on_any_grid() {
    // The noise that is added is a thousandth of the turbulence.
    carried_over(&ADIABATIC, &["species.ion.temperature_gradient=7"])
        .into_iter()
        .for_each(|ratio| assert_near(ratio, 1.0, 0.005));
    let larger = "flux_tube.ky_min=0.075 flux_tube.ky_modes=9 flux_tube.kx_min=0.0942 flux_tube.kx_modes=25";
    let finer = "flux_tube.parallel_points=12 flux_tube.velocity_points=12 flux_tube.magnetic_moment_points=8";
    let explicit = "flux_tube.scheme=explicit flux_tube.convergence_check=false";
    let electrons = saturate(&[ELECTRONS, "flux_tube.convergence_check=false"]);
    for (earlier, keys) in [
        (&*ADIABATIC, [larger, ""]),
        (&ADIABATIC, [finer, ""]),
        (&electrons, [ELECTRONS, finer]),
        (&saturate(&[explicit]), [explicit, finer]),
    ] {
        // Interpolation between eight points smooths away some of it. An error of 1% in the balance of charge would
        // multiply the intensity of these long waves.
        // In a larger box, half of the modes are longer than those that they draw on, and begin weaker.
        let (ratios, least) = (carried_over(earlier, &keys), if keys[0] == larger { 0.5 } else { 0.65 });
        assert!(ratios.iter().all(|ratio| (least..1.2).contains(ratio)), "{keys:?}: {ratios:?}");
    }
    let other = setup(EXAMPLE, &[TINY, ELECTRONS]).starting_from(&ADIABATIC.1);
    assert!(other.is_err_and(|refusal| refusal.cause.contains("other kinetic species")));
}

#[test]
fn turbulence_does_not_repeat_within_a_box_of_twice_the_size() {
    let larger =
        "flux_tube.ky_min=0.075 flux_tube.ky_modes=7 flux_tube.kx_min=0.0942 flux_tube.kx_modes=21 time.steps=2";
    let outcome = run_to_end(&mut *build(&*setup(EXAMPLE, &[TINY, larger]).starting_from(&ADIABATIC.1).unwrap()));
    // What repeats has only even harmonics. The first of these spectra begins at ky_min, and the second at the tenth below zero.
    for (name, first_odd) in [("potential_spectrum_ky", 0), ("potential_spectrum_kx", 1)] {
        let spectrum = values(&outcome, name);
        let spectrum = &spectrum[spectrum.len() - if first_odd == 0 { 6 } else { 21 }..];
        let odd = spectrum[first_odd..].iter().step_by(2).sum::<f64>() / spectrum.iter().sum::<f64>();
        assert!((0.15..0.7).contains(&odd), "{name}: {spectrum:?}");
    }
}

#[test]
fn a_box_grows_until_its_flux_falls_off_and_averages_only_after_that() {
    let keys = "flux_tube.ky_modes=3 flux_tube.convergence_check=false time.end=450";
    let cramped = "has not fallen off at the largest ky";
    assert!(warns(&ADIABATIC.0.summary, cramped) && ADIABATIC.0.summary.get(GRID).unwrap().changes.is_empty());
    let outcome = finish(&setup(EXAMPLE, &[TINY, keys, "flux_tube.refine=['ky_modes']"]));
    let (grid, averaging) = (outcome.summary.get(GRID).unwrap(), outcome.summary.averaging.unwrap());
    let last = grid.changes.last().unwrap();
    assert!(last.reason.contains(cramped) && !warns(&outcome.summary, cramped), "{grid:?}");
    assert!(averaging.saturated && averaging.start > last.time && grid.sizes["kx_modes"] == 11.0, "{averaging:?}");
    assert_eq!(values(&outcome, "ky").len() as f64, grid.sizes["ky_modes"]);
}

#[test]
fn the_box_follows_the_wavenumber_at_which_the_plasma_is_driven() {
    // Cyclone's γ/ky peaks near 0.2, and so does its heat flux.
    let chosen = |keys: &str| {
        let coarse = "flux_tube={parallel_points=8,velocity_points=8,magnetic_moment_points=8,convergence_check=false}";
        let mut simulation = build(&setup(EXAMPLE, &[coarse, keys]));
        while simulation.progress().label.contains("linear waves") {
            parallel::with_threads(1, || simulation.advance(&mut Vec::new()).unwrap()).unwrap();
        }
        simulation.outcome().summary.get(GRID).unwrap()
    };
    let usual = chosen("");
    assert!(usual.changes.is_empty() && (0.15..0.31).contains(&usual.driven_ky.unwrap()), "{usual:?}");
    for (first, last) in [(0.125, 0.0625), (0.015, 0.03)] {
        let grid = chosen(&format!("flux_tube.ky_min={first} flux_tube.refine=['ky_min']"));
        assert!(grid.sizes["ky_min"] == last && grid.changes[0].time == 0.0, "{grid:?}");
    }
}

#[test]
fn an_error_bar_holds_the_grids_part_unless_that_is_turned_off() {
    let (with, without) =
        (&ADIABATIC.0.summary, summary(EXAMPLE, &[TINY, "time.end=130 flux_tube.convergence_check=false"]));
    let (with, without) = (&with.fluxes["ion"], &without.fluxes["ion"]);
    assert_eq!(
        (with.total.heat.mean, with.statistical_error.unwrap().heat),
        (without.total.heat.mean, without.total.heat.error)
    );
    // The least ky alone carries over a tenth of the flux of this box.
    assert!(with.total.heat.error > without.total.heat.error.hypot(0.1 * with.total.heat.mean), "{with:?}");
}

#[test]
fn the_film_joins_up_around_the_surface_and_balloons_outwards() {
    let (film, radii) = (&ADIABATIC.0.records.variables["film_potential"], values(&ADIABATIC.0, "film_major_radius"));
    let rows: Vec<&[f64]> = film.rows().collect();
    let around = film.axes[1].1;
    let sum = |row: usize, other: usize| -> f64 {
        rows.chunks(around).map(|frame| frame[row].iter().zip(frame[other]).map(|(a, b)| a * b).sum::<f64>()).sum()
    };
    // The two ends are different modes of the tube, which twist and shift makes the same place.
    assert_near(sum(0, around - 1), sum(0, 0), 1e-6);
    assert!(sum(around / 2, around / 2) > 2.0 * sum(0, 0));
    assert_near(radii[radii.len() / 2..][..film.axes[2].1].iter().sum::<f64>() / film.axes[2].1 as f64, 1.18, 1e-4);
}
