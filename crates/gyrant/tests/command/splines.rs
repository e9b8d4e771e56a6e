//! The spline mesh through the command: resuming, and comparing with the flux tube.

use crate::markers::{assert_near, mode};
use crate::{Sandbox, number};

/// Three species and A∥ in a stellarator with its axis, so small that a step takes a tenth of a second.
pub const EVERYTHING: [&str; 13] = [
    "stellarator-turbulence",
    "--set",
    "geometry.radial_range=[0, 0.9]",
    "--set",
    "physics={nonlinear=true, rho_star=0.03, beta=0.005}",
    "--set",
    "species.ion={charge=1, mass=1, density=0.8, temperature=1, temperature_gradient=3, temperature_width=0.25}",
    "--set",
    "species.helium={charge=2, mass=4, density=0.1, temperature=2}",
    "--set",
    "species.electron={charge=-1, mass=0.05, density=1, temperature=1}",
    "--set",
    "global_pic={radial_cells=9, poloidal_cells=31, toroidal_cells=30, wedges=5, max_wavenumber=0.4, markers=30001, \
     sort_interval=3, sample_interval=0.5, preconditioner='toroidal'}",
];

#[test]
fn a_resumed_run_is_the_uninterrupted_one_bit_for_bit() {
    let sandbox = Sandbox::new();
    sandbox.run(&EVERYTHING, "--set time.steps=8 --out whole").expect(0, &[]);
    sandbox.run(&EVERYTHING, "--set time.steps=5 --out parts").expect(0, &[]);
    sandbox.run(&["whole/case.toml"], "--out parts --resume").expect(0, &["resuming"]);
    sandbox.assert_same_results("whole", "parts");
    assert!(sandbox.text("whole/plots/flux-surface.svg").contains("<image"));
    assert!(sandbox.text("whole/plots/harmonics.svg").contains(", 5)"));
}

/// Heavy electrons allow a long step and few markers. They also move the mode, so a flux tube gives the reference.
#[test]
fn twin_of_global_ballooning_mode() {
    let heavy = "species.electron.mass=0.02";
    let grid = "flux_tube={parallel_points=12, velocity_points=24, magnetic_moment_points=6}";
    let local = mode("global-ballooning-mode", &[heavy, "solver=flux-tube", "geometry.poloidal_turns=3", grid]);
    let mesh = "global_pic={markers=16000, radial_cells=20, poloidal_cells=128, filter_width=2, ring_points=4}";
    let global = mode("global-ballooning-mode", &[heavy, "geometry.radial_range=[0.13, 0.23]", mesh, "time.end=8"]);
    // At a/ρ = 180 the profiles lower a growth rate by up to a fifth, which is also the benchmark's tolerance.
    for key in ["growth_rate", "frequency"] {
        assert_near(&global[key], number(&local[key]), 0.2);
    }
    // A stored regression value, since a change to the plasma would move both alike.
    assert_near(&global["growth_rate"], 1.399, 0.02);
}
