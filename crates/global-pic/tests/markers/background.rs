//! Collisions, rotation and the radial field.

use crate::support::{Case, assert_near, number};

const COLLISIONS: &str = "species.ion.collision_frequency=0.5";

/// A thin shell of a large plasma, whose mode grows at the local rate.
fn local_mode(keys: &[&str]) -> [f64; 2] {
    let mesh = "global_pic={markers=20000, radial_cells=56, filter_width=3, ring_points=4, convergence_check=false}";
    let plasma =
        ["physics.rho_star=0.0005", "modes.toroidal=80", "geometry.radial_range=[0.16, 0.2]", "time.end=21", mesh];
    let mode = Case::new("global-cyclone", &plasma).with(keys).mode();
    ["growth_rate", "frequency"].map(|key| number(&mode[key]))
}

/// The changes are the flux tube's, and the tolerances the benchmark's with 0.1 more for so few markers.
#[test]
fn twin_of_global_rotation_and_collisions() {
    let plain = local_mode(&[]);
    let sheared = local_mode(&["physics.rotation_gradient=3", "physics.flow_shear=0"]);
    assert_near(&(sheared[0] - plain[0]).into(), 0.0344, 0.25);
    assert_near(&(local_mode(&[COLLISIONS])[1] - plain[1]).into(), 0.054, 0.45);
    // A uniform E×B flow shifts this frequency by 15 in the laboratory, and by nothing in its own frame.
    let carried = local_mode(&["physics.radial_electric_field=50"]);
    (0..2).for_each(|part| assert_near(&carried[part].into(), plain[part], 0.05));
    // An E×B shear as large as the growth rate tears the mode apart.
    assert!(local_mode(&["physics.flow_shear=0.3"])[0] < 0.5 * plain[0]);
}

#[test]
fn twin_of_global_neoclassical() {
    let keys = ["geometry.radial_range=[0.17, 0.19]", "global_pic.markers=20000", "time.end=150"];
    let ion = &Case::new("global-neoclassical", &keys).summary()["fluxes"]["ion"];
    // The neoclassical solver's flux. These markers scatter it by 10%, and the ions' flux by 0.08.
    assert_near(&ion["heat"]["mean"], 3.209, 0.25);
    assert!(number(&ion["particle"]["mean"]).abs() < 0.2, "{ion}");
}

#[test]
fn collisions_do_not_depend_on_the_threads() {
    let mesh = "global_pic={markers=8000, radial_cells=16, poloidal_cells=128, filter_width=2}";
    let keys = ["physics.rho_star=0.008", "modes.toroidal=4", "precision=f64", "time.steps=12", mesh];
    for mesh in ["global_pic.mesh=field-aligned", "global_pic.mesh=spline"] {
        let case = Case::new("global-cyclone", &keys).with(&[mesh]);
        let energy = |case: Case| number(&case.summary()["field_energy"]);
        let [one, three] = [1, 3].map(|threads| energy(case.with(&[COLLISIONS]).on_threads(threads)));
        assert!((three / one - 1.0).abs() < 1e-9 && (energy(case) / one - 1.0).abs() > 1e-3, "{mesh}: {one}, {three}");
    }
}

#[test]
fn a_flow_that_the_plasma_cannot_have_is_refused() {
    for (example, key, phrase) in [
        ("stellarator", "physics.rotation=0.1", "axis of symmetry"),
        ("toroidal-alfven-mode", "physics.flow_shear=0.1", "with β"),
        ("screw-pinch", "physics.radial_electric_field=1", "screw pinch"),
    ] {
        Case::new(example, &[key]).assert_refused(phrase);
    }
}
