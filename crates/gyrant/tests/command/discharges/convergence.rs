//! The choice of the particles, and the Coulomb collisions that their noise imitates.

use super::{SMALL, mean};
use crate::{Sandbox, number};
use serde_json::Value;

/// Argon's cross sections with a proton's mass: the noise matters as much, and the ions settle twenty times sooner.
const LIGHT: [&str; 5] =
    ["capacitive-argon", "--set", "gas.mass=1.67e-27", "--set", "electrodes.voltage_amplitude=500"];

fn warns(summary: &Value, phrase: &str) -> bool {
    summary["warnings"].as_array().into_iter().flatten().any(|warning| warning.as_str().unwrap().contains(phrase))
}

/// The central densities at which the particles were split.
fn earlier_densities(errors: &str) -> Vec<f64> {
    errors.split("central density of ").skip(1).map(|rest| rest.split(' ').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn particles_are_split_past_the_plateau_of_noise_and_the_last_change_is_in_the_error_bar() {
    let keys =
        "--set discharge={cells=64,particles_per_cell=16,refine_particles=true,tolerance=0.03,density_tolerance=0.35}";
    let reply = Sandbox::new().run(&LIGHT, keys);
    let (earlier, summary) = (earlier_densities(&reply.errors), reply.json());
    let density = &summary["discharge"]["species"]["electron"]["central_density"];
    // The first two agree to the tolerance, but noise has made both Maxwellian. Less of it leaves more electrons cold.
    assert!(earlier.len() >= 3 && mean(density) > 1.15 * earlier[1], "{earlier:?} and {density}");
    assert!(number(&density["error"]) > 0.99 * (mean(density) - earlier[earlier.len() - 1]).abs(), "{density}");
    assert!(number(&summary["discharge"]["resolution"]["density_change"]) <= 0.35);
    assert!(summary["averaging"]["saturated"] == true && !warns(&summary, "error bars"), "{}", summary["warnings"]);
}

#[test]
fn a_run_that_may_not_split_again_says_so_and_resumes_to_the_last_bit() {
    let keys = "--set discharge={cells=64,particles_per_cell=64,refine_particles=true,tolerance=0.03,\
        density_tolerance=0.001,neutrality_tolerance=0.1,max_particles=16000}";
    let sandbox = Sandbox::new();
    let whole = sandbox.run(&LIGHT, &format!("{keys} --out whole")).json();
    assert!(warns(&whole, "has not converged") && warns(&whole, "raise `discharge.max_particles`"), "{whole}");
    assert!(number(&whole["discharge"]["resolution"]["relative_permittivity"]) > 1.2, "{}", whole["discharge"]);
    while sandbox.run(&["whole/case.toml"], "--out parts --resume --max-wall-time 0.4s --threads 2").status == Some(3) {
    }
    sandbox.assert_same_results("whole", "parts");
}

#[test]
fn the_solver_chooses_what_the_case_leaves_open_and_says_what_the_error_bars_lack() {
    let sandbox = Sandbox::new();
    for (case, refined, coulomb) in [
        (&["capacitive-argon"][..], true, true),
        (&["dc-glow", "--set", "discharge.cells=512"], true, true),
        (&["dc-glow", "--set", "discharge.particles_per_cell=400"], false, true),
        (&["capacitive-helium"], false, false),
    ] {
        let case = &sandbox.gyrant(&[&["check", "--json"], case].concat()).json()["case"];
        assert!(case["discharge"]["refine_particles"] == refined && case["processes"]["coulomb"] == coulomb, "{case}");
    }
    assert!(warns(
        &sandbox.run(&SMALL, "--set time.steps=200").json(),
        "leave out the error from the number of particles"
    ));
    let keys = "--set processes.coulomb=false --set species.electron={density=1e17,temperature_ev=0.1} --set time.steps=200 \
        --set electrodes={gap=0.025} --set discharge.particles_per_cell=10";
    assert!(warns(&sandbox.run(&["capacitive-argon"], keys).json(), "Coulomb collisions are off"));
}

#[test]
fn electrons_warm_the_ions_at_spitzers_rate() {
    let case = "solver='discharge'\ngas={name='Ar', density=0, mass=9.109e-28}\nelectrodes.gap=2e-5\nprocesses.coulomb=true\n\
        species={electron={density=1e20, temperature_ev=1}, ion.temperature_ev=0.001}\n\
        discharge={boundary='periodic', cells=32, particles_per_cell=300}\ntime.end=8e-9";
    let sandbox = Sandbox::new();
    sandbox.write("case.toml", case);
    let species = &sandbox.run(&["case.toml"], "").json()["discharge"]["species"];
    // dT_i/dt = 2 (m/M) T_e/τ_e, with 1/τ_e = 2.91e-12 n ln Λ/T^1.5 and ln Λ = 7.35. The mean is over the last quarter.
    let expected = 1.5 * 2e-3 * 2.91e-12 * 1e20 * 7.35 * 7e-9;
    let gained = number(&species["ion"]["mean_energy_ev"]) - 1.5e-3;
    // The noise is 1.5%. The slowest electrons run out of partners in a round, which lowers the rate by some percent.
    assert!((gained / expected - 1.0).abs() < 0.1, "{gained} against {expected}");
}
