//! Trapped electrons among adiabatic passing ones.

use crate::support::{Case, assert_near};

/// Stored values: the flux tube's, with and without collisions. The tolerance is the benchmark's.
#[test]
fn twin_of_global_trapped_electrons() {
    let mesh = "global_pic={markers=12000, radial_cells=48, filter_width=3, ring_points=4, convergence_check=false}";
    let shell = ["physics.rho_star=0.000125", "modes.toroidal=400", "geometry.radial_range=[0.176, 0.184]"];
    for (rate, local) in [(0.0, [0.595, -0.572]), (0.03, [0.275, -0.564])] {
        let keys = [mesh, "time.end=21", &format!("physics.collision_frequency={rate}")];
        let mode = Case::new("global-trapped-electrons", &shell).with(&keys).mode();
        assert_near(&mode["growth_rate"], local[0], 0.05);
        assert_near(&mode["frequency"], local[1], 0.05);
    }
}

#[test]
fn what_the_model_leaves_out_is_refused() {
    for (keys, phrase) in [
        (&["physics.beta=0.01"][..], "kinetic passing electrons"),
        (&["species.ion.response=trapped"], "only the one species of electrons"),
        (
            &["physics.nonlinear=true", "global_pic.toroidal_modes=[0]", "physics.collision_frequency=0.1"],
            "no neoclassical transport",
        ),
    ] {
        Case::new("global-trapped-electrons", keys).assert_refused(phrase);
    }
}
