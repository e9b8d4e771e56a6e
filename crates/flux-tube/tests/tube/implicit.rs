//! The implicit scheme against the orbit solver, CGYRO, theory and the explicit scheme.

use super::{
    CYCLONE, KINETIC_ELECTRONS, PEDESTAL, assert_near, assert_rates, example, finish, mode, rates, setup, summary,
    warns,
};
use flux_tube::summary::BALANCE;
use run::summary::{ModeStatus, Summary};

#[test]
fn collisionless_modes_with_kinetic_electrons_are_those_of_the_orbit_solver() {
    for (keys, orbits) in [("", 0.4435), ("species.ion.temperature_gradient=0", 0.5314)] {
        let found = mode(
            KINETIC_ELECTRONS,
            &["modes.ky=0.3 geometry.poloidal_turns=3 flux_tube.convergence_check=false", keys],
        );
        // The default tolerance.
        assert_near(found.growth_rate.unwrap(), orbits, 0.01);
    }
}

#[test]
fn refinement_brings_the_error_of_the_step_within_half_the_tolerance() {
    // The first grid's step alone puts this growth rate 1% too high.
    let keys = "modes.ky=0.4 geometry.poloidal_turns=3 flux_tube.convergence_check=false";
    let [found, short] =
        ["", "flux_tube.courant_number=0.3"].map(|step| mode(example!("ballooning-mode"), &[keys, step]));
    assert_near(rates(&found)[0], rates(&short)[0], 0.005);
}

#[test]
fn the_error_bar_of_a_mode_with_long_tails_holds_that_of_the_cap_on_the_drifts() {
    // The first grid's cap alone puts this growth rate 7% too low.
    let keys = "modes.ky=2 geometry.poloidal_turns=5 flux_tube.tolerance=0.05 flux_tube.convergence_check=false";
    let [found, free] = ["", "flux_tube.drift_limit=8"].map(|cap| mode(KINETIC_ELECTRONS, &[keys, cap]));
    assert!((rates(&found)[0] - rates(&free)[0]).abs() < found.growth_rate_error.unwrap(), "{found:?} {free:?}");
}

#[test]
fn a_long_step_scatters_trapped_electrons_as_a_short_one_does() {
    let plasma = "modes.ky=0.3 geometry.poloidal_turns=3 physics.beta=0.005 physics.collision_frequency=1 \
        species.ion.density=0.7 species.ion.temperature_gradient=0 species.ion.density_gradient=8 \
        species.electron.density_gradient=8 species.carbon={charge=6,mass=6,density=0.05,temperature=1,density_gradient=8} \
        flux_tube={parallel_points=10,velocity_points=8,magnetic_moment_points=8,convergence_check=false}";
    // A splitting of first order would put the two 4% apart.
    let [long, short] = [0.15, 0.03].map(|step| mode(KINETIC_ELECTRONS, &[plasma, &format!("time.step={step}")]));
    assert_rates(&long, rates(&short), 0.005);
}

#[test]
fn a_tight_aspect_ratio_has_cgyros_mode() {
    // At r/R = 0.8 the field varies ninefold. The reference is from CGYRO (gacode fe9f875), and is good to 0.3%.
    let keys = "geometry={kind='miller',major_radius=1.25,radius=1,safety_factor=6,magnetic_shear=1} modes.ky=0.3 \
        species.ion.density_gradient=2 species.ion.temperature_gradient=12 flux_tube.tolerance=0.02";
    let found = mode(CYCLONE, &[keys]);
    assert_eq!(found.status, ModeStatus::Converged);
    assert_rates(&found, [0.3540, 0.4725], 0.02);
}

#[test]
fn the_grid_and_dissipation_of_turbulence_spare_a_zonal_flow() {
    let grid = "flux_tube={scheme='implicit',parallel_points=16,velocity_points=8,magnetic_moment_points=8,max_velocity=4.5,\
        parallel_dissipation=0.25,velocity_dissipation=0.03,convergence_check=false}";
    // The collisionless residual, by quadrature. Most of the difference is from the coarse grid's orbits.
    assert_near(mode(example!("zonal-flow"), &[grid]).zonal_residual.unwrap(), 0.1144, 0.15);
}

#[test]
fn a_pedestal_has_no_sawtooth() {
    let mut outcome = finish(&setup(KINETIC_ELECTRONS, &[PEDESTAL, "flux_tube.magnetic_moment_points=8"]));
    assert!(!warns(&outcome.summary, "resolve"), "{:?}", outcome.summary.warnings);
    // The explicit scheme's sawtooth turns in the electron direction, and the ballooning mode in the ions'.
    assert!(rates(&outcome.summary.modes.swap_remove(0)).iter().all(|&rate| rate > 0.0));
}

/// The first burst of turbulence in a tiny box, before chaos has set two runs apart. It has three fields, and
/// collisions.
fn burst(keys: &str) -> Summary {
    let plasma = "physics={nonlinear=true,beta=0.004,parallel_magnetic_field=true,collision_frequency=0.1} \
        species.electron.mass=0.01 time.end=4 flux_tube={ky_min=0.2,kx_min=0.25,kx_modes=9,ky_modes=2,parallel_points=12,\
        initial_amplitude=4,sample_interval=0.1}";
    summary(KINETIC_ELECTRONS, &[plasma, keys])
}

fn heat_fluxes(summary: &Summary) -> [f64; 2] {
    ["ion", "electron"].map(|name| summary.fluxes[name].total.heat.mean)
}

#[test]
fn both_schemes_give_one_burst_of_electromagnetic_turbulence() {
    let grid = "flux_tube.scheme=explicit flux_tube.velocity_points=16 flux_tube.magnetic_moment_points=6";
    for flow in ["", "physics.flow_shear=0.3"] {
        let (implicit, explicit) = (burst(flow), burst(&format!("{flow} {grid}")));
        // Each coarse grid is good to a few per cent, and the flow lowers the flux by 40%.
        heat_fluxes(&implicit).into_iter().zip(heat_fluxes(&explicit)).for_each(|(a, b)| assert_near(a, b, 0.06));
        assert!(4 * implicit.performance.steps < explicit.performance.steps);
        // The powers are sampled ten times in each R/v_t, and a flow carries modes off the grid between samples.
        let balance = implicit.get(BALANCE).unwrap();
        assert!(balance.residual.abs() < if flow.is_empty() { 0.002 } else { 0.02 }, "{flow}: {balance:?}");
    }
}

#[test]
fn a_sheared_flow_starts_from_turbulence() {
    let grid = "flux_tube={ky_min=0.15,kx_min=0.2,kx_modes=11,ky_modes=4} time.steps=1";
    let energy = |flow: &str| summary(example!("cyclone-turbulence"), &[grid, flow]).field_energy.unwrap();
    // From a quiet start, Cyclone at this shear stays at a seventh of the flux that it keeps once it is turbulent.
    assert!(energy("physics.flow_shear=0.3") > 50.0 * energy(""));
}

#[test]
fn the_error_of_a_long_step_falls_with_it() {
    let [long, half, least] = [0.1, 0.05, 0.0125].map(|step| heat_fluxes(&burst(&format!("time.step={step}")))[0]);
    // Its first stage is of first order, and the rest of second.
    assert!((long - least).abs() > 1.9 * (half - least).abs(), "{long} {half} {least}");
    assert_near(long, least, 0.01);
}

#[test]
fn collisions_between_species_keep_the_fluxes_ambipolar() {
    let carbon = "precision=f64 time.end=2 physics.collision_frequency=1 species.ion.density=0.82 \
        species.carbon={charge=6,mass=6,density=0.03,temperature=1.3,density_gradient=2.22,temperature_gradient=2}";
    let fluxes = burst(carbon).fluxes;
    let [ions, carbon, electrons] = ["ion", "carbon", "electron"].map(|name| fluxes[name].total.particle.mean);
    // The fields lag the collisions and the smoothing by one stage.
    assert_near(ions + 6.0 * carbon, electrons, 0.01);
}

#[test]
fn a_key_that_only_the_explicit_scheme_has_chooses_that_one() {
    use run::Problem;
    for (keys, implicit) in [
        ("", true),
        ("physics.nonlinear=true physics.flow_shear=0.1", true),
        ("physics.flow_shear=0.1", false),
        ("flux_tube.method=eigenvalue", false),
        ("flux_tube.velocity_packing=0.5", false),
        ("physics.nonlinear=true flux_tube.decomposition.velocity=2", false),
    ] {
        assert_eq!(setup(KINETIC_ELECTRONS, &[keys]).describe().contains("pitches"), implicit, "{keys}");
    }
}

#[test]
fn cold_electrons_in_a_long_tube_do_not_outrun_the_step() {
    // The step of the drifts alone lets the first two grow at 5 or more.
    for (temperature, shear, turns) in [(0.5, 1.7, 9), (0.1, 3.0, 13), (0.2, 6.0, 9)] {
        let keys = format!(
            "species.electron.temperature={temperature} geometry.magnetic_shear={shear} geometry.poloidal_turns={turns} \
            modes.ky=0.3 time.end=8 flux_tube={{parallel_points=16,velocity_points=8,magnetic_moment_points=8,convergence_check=false}}"
        );
        let [long, short] = ["", "flux_tube.courant_number=0.5"]
            .map(|step| summary(KINETIC_ELECTRONS, &[&keys, step]).field_energy.unwrap());
        // The field energy for a unit potential depends on where along the tube that lies.
        assert_near(long, short, 0.05);
    }
}
