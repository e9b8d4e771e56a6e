//! Short forms of the long benchmarks of `gyrant verify`.

use super::mean;
use crate::{Sandbox, number};
use serde_json::Value;

const CHARGE: f64 = 1.602e-19;

#[track_caller]
fn assert_near(quantity: &str, measured: f64, expected: f64, tolerance: f64) {
    assert!((measured / expected - 1.0).abs() < tolerance, "{quantity} is {measured:e}, not {expected:e}");
}

/// The mean of the two walls' values for the ions.
fn at_walls(summary: &Value, quantity: &str) -> f64 {
    0.5 * ["driven", "grounded"].iter().map(|wall| mean(&summary["walls"][wall][quantity]["ion"])).sum::<f64>()
}

#[test]
fn twin_of_model_gases() {
    let keys = "--set gas={name='Lucas-Saelee',density=1e23,temperature_kelvin=0} --set discharge.energy_sharing=equal \
        --set swarm={reduced_field_townsend=30,tolerance=0.006,particles=256}";
    let swarm = &Sandbox::new().run(&["swarm"], keys).json()["swarm"];
    // Flynn et al., J. Phys. D 57, 255204 (2024), to four error bars or more.
    for (name, expected, tolerance) in [
        ("mean_energy_ev", 6.2589, 0.01),
        ("drift_velocity", 2.0759e5, 0.025),
        ("transverse_diffusion_times_density", 2.8547e25, 0.05),
        ("ionisation_rate_coefficient", 2.7156e-16, 0.025),
    ] {
        assert_near(name, mean(&swarm[name]), expected, tolerance);
    }
}

#[test]
fn twin_of_paschen() {
    let keys = "--set gas.pressure=66.661 --set swarm={particles=128,tolerance=0.015}";
    let ions = mean(&Sandbox::new().run(&["avalanche"], keys).json()["swarm"]["ions_per_emitted_electron"]);
    // The benchmark's independent Monte Carlo, at 0.5 Torr cm and 150 V. The two errors together are about 1.1%.
    assert_near("the ions for each electron", ions, 11.748, 0.045);
}

#[test]
fn twin_of_self_bias() {
    let [first, second] = ["0", "3.1416"].map(|phase| {
        let keys = format!(
            "--set electrodes.drive=[{{amplitude=300,frequency=13.56e6}},{{amplitude=300,frequency=27.12e6,phase={phase}}}] \
             --set discharge={{cells=64,particles_per_cell=60,control_particles=true}} --set time.end=1e-5"
        );
        mean(&Sandbox::new().run(&["self-bias"], &keys).json()["discharge"]["voltage"])
    });
    // Two like sheaths give −(max + min)/2 of the drive (Heil et al., J. Phys. D 41, 165202 (2008)), and their unequal
    // densities add a quarter. Reversing the second harmonic mirrors the discharge. The noise is about 2%.
    assert_near("the bias", first, -0.5 * (600.0 - 337.5), 0.35);
    assert_near("the reversed bias", second, -first, 0.1);
}

#[test]
fn twin_of_capacitive_helium() {
    let keys = "--set discharge={cells=64,particles_per_cell=50,steps_per_cycle=200,energy_sharing='equal'} \
        --set species.electron.density=1e14 --set time.steps=50000";
    let summary = Sandbox::new().run(&["capacitive-helium"], keys).json();
    let species = &summary["discharge"]["species"];
    // Turner et al., Phys. Plasmas 20, 013507 (2013). The built-in cross sections lower these by 3 to 8%, and the
    // noise is 2%.
    assert_near("the density", mean(&species["ion"]["central_density"]), 1.40e14, 0.15);
    assert_near("the electrons' power", number(&species["electron"]["power"]), 34.3, 0.15);
    assert_near("the ions' power", number(&species["ion"]["power"]), 90.6, 0.1);
    assert_near("the ion current", CHARGE * at_walls(&summary, "flux"), 0.219, 0.1);
}

#[test]
fn twin_of_capacitive_argon() {
    let keys = "--set discharge={particles_per_cell=20,steps_per_cycle=500,ion_steps=5,collision_probability='exact'} \
        --set species.electron.density=1.5e15 --set time.steps=75000";
    let summary = Sandbox::new().run(&["capacitive-argon"], keys).json();
    let power = |name: &str| number(&summary["discharge"]["species"][name]["power"]) / 0.025;
    // eduPIC's values (Donkó et al., Plasma Sources Sci. Technol. 30, 095017 (2021)). The sheaths set these, and the
    // particles' noise raises them by only some percent. About 650 ions are counted at the walls, for a noise of 4%.
    assert_near("the ion flux", at_walls(&summary, "flux"), 2.29e18, 0.15);
    assert_near("the ions' energy", at_walls(&summary, "mean_energy_ev"), 33.44, 0.12);
    assert_near("the electrons' power", power("electron"), 1584.0, 0.16);
    assert_near("the ions' power", power("ion"), 3284.0, 0.1);
}

#[test]
fn twin_of_dc_glow() {
    let summary = Sandbox::new().run(&["dc-glow"], "--set discharge.particles_per_cell=12 --set time.end=5e-6").json();
    let (discharge, cathode) = (&summary["discharge"], &summary["walls"]["driven"]);
    let (voltage, width) = (mean(&discharge["voltage"]), number(&cathode["sheath_width"]));
    // From the particles that the cathode took and gave. It counts about 700, while its own charge wanders.
    let current =
        CHARGE * (mean(&cathode["flux"]["electron"]) - mean(&cathode["flux"]["ion"]) - mean(&cathode["emitted_flux"]));
    assert_near("the voltage, against the load line", voltage, -400.0 - 3e5 * 1e-3 * current, 0.15);
    let potential = summary["profiles"]["potential"].as_array().unwrap();
    let edge = number(&potential[(width / 0.01 * potential.len() as f64) as usize]);
    assert_near("the cathode fall", voltage - edge, voltage, 0.1);
    // Stored values, from the long run. The cathode fall has settled by now, though the glow is still filling.
    assert_near("the voltage", voltage, -190.0, 0.2);
    assert_near("the width of the fall", width, 4.0e-3, 0.25);
}
