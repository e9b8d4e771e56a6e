//! Swarms whose drift is far below their thermal speed.

use super::mean;
use crate::{Sandbox, number};

#[test]
fn a_weak_field_gives_the_mobility_of_a_lorentz_gas_in_about_the_rounds_that_check_expects() {
    let keys = "swarm --set gas={name='Reid',density=1e23,temperature_kelvin=300} --set processes.excitation=false \
        --set swarm={reduced_field_townsend=0.001,tolerance=0.05,particles=64}";
    let sandbox = Sandbox::new();
    let summary = sandbox.run(&[], keys).json();
    // W = (2e/3mσ) (E/N) ⟨1/v⟩ in a Maxwellian, which is a five-thousandth of the thermal speed. The noise is 2%.
    let inverse_speed = (2.0 * 9.109e-31 / (std::f64::consts::PI * 1.3806e-23 * 300.0)).sqrt();
    let expected = 1.7588e11 * 1e-24 / (1.5 * 6e-20) * inverse_speed;
    assert!((mean(&summary["swarm"]["drift_velocity"]) / expected - 1.0).abs() < 0.08, "{summary}");
    assert_eq!(summary.get("warnings"), None);
    let plan =
        sandbox.gyrant(&["check", "--json"].into_iter().chain(keys.split_whitespace()).collect::<Vec<_>>()).json();
    let rounds = number(&plan["estimated_seconds"]) / number(&plan["decomposition"]["seconds_per_step"]);
    assert!((0.33..3.0).contains(&(rounds / number(&summary["performance"]["steps"]))), "{rounds} against {summary}");
}
