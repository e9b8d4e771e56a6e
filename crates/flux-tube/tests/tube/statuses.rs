//! What `converged`, `stable` and `unconverged` promise in a linear run.

use super::{
    CYCLONE, EXPLICIT, KINETIC_ELECTRONS, PEDESTAL, SAME_GRID, SLAB, assert_rates, finish, mode, rates, setup, summary,
    warns,
};
use run::summary::ModeStatus;

/// The root of the kinetic dispersion relation for the slab's plane wave of ky = 0.5, which is quick to run.
const SLAB_ROOT: [f64; 2] = [0.15037, 0.175441];

#[test]
fn a_plasma_below_the_threshold_is_stable_and_a_short_run_unconverged() {
    let quiet = mode(CYCLONE, &["modes.ky=0.3 species.ion.temperature_gradient=1"]);
    // The bound is far less than the growth rate at R/L_T = 6.92.
    assert!(quiet.status == ModeStatus::Stable && (0.0..0.1).contains(&quiet.growth_rate_bound.unwrap()), "{quiet:?}");
    assert_eq!(mode(CYCLONE, &["modes.ky=0.3 time.end=1"]).status, ModeStatus::Unconverged);
}

#[test]
fn a_key_that_spoils_the_answer_is_named_and_the_mode_is_unconverged() {
    let (slab, cyclone) = ((SLAB, "modes.ky=0.5", SLAB_ROOT), (CYCLONE, "modes.ky=0.3", [0.2510, 0.7897]));
    for ((example, ky, exact), setting) in [
        (slab, "flux_tube.max_velocity=2.5"),
        (slab, "flux_tube.parallel_points=4"),
        (slab, "flux_tube.velocity_points=8"),
        (slab, "flux_tube.magnetic_moment_points=4"),
        (cyclone, "geometry.poloidal_turns=1"),
    ] {
        let summary = summary(example, &[ky, setting]);
        let (found, (key, value)) = (&summary.modes[0], setting.split_once('=').unwrap());
        assert!(found.status == ModeStatus::Unconverged && warns(&summary, key), "{setting}: {:?}", summary.warnings);
        // What is reported is what the key gives.
        let misses = |(own, exact): (Option<f64>, f64)| own.is_none_or(|own| (own / exact - 1.0).abs() > 0.01);
        assert!([found.growth_rate, found.frequency].into_iter().zip(exact).any(misses), "{setting}: {found:?}");
        let size = found.resolution.get(key.split_once('.').unwrap().1);
        assert!(size.is_none_or(|size| size.to_string() == value), "{setting}: {found:?}");
    }
}

#[test]
fn keys_that_do_no_harm_leave_the_mode_converged() {
    for setting in [
        "precision=f32",
        "time.step=0.2",
        "flux_tube={parallel_points=16,velocity_points=32,magnetic_moment_points=24}",
    ] {
        let summary = summary(SLAB, &["modes.ky=0.5", setting]);
        let (found, warnings) = (&summary.modes[0], &summary.warnings);
        assert!(found.status == ModeStatus::Converged && warnings.is_empty(), "{setting}: {warnings:?}");
        assert_rates(found, SLAB_ROOT, 0.01);
    }
}

#[test]
fn a_sawtooth_is_never_a_result_and_the_mode_beneath_it_is() {
    let [direct, stepped, single] = ["", "flux_tube.method=initial-value", "precision=f32"].map(|keys| {
        let mut outcome = finish(&setup(KINETIC_ELECTRONS, &[PEDESTAL, EXPLICIT, keys]));
        assert!(
            outcome.records.variables.contains_key("eigenfunction_real") && warns(&outcome.summary, "resolve"),
            "{keys}"
        );
        outcome.summary.modes.swap_remove(0)
    });
    // The sawtooth turns in the electron direction, and the ballooning mode beneath it in the ions'.
    assert!(rates(&direct).iter().all(|&rate| rate > 0.0), "{direct:?}");
    assert_rates(&stepped, rates(&direct), SAME_GRID);
    // There are no eigenvalues in single precision.
    assert!(
        single.status == ModeStatus::Unconverged && single.growth_rate.is_none() && single.weights.is_empty(),
        "{single:?}"
    );
}
