//! θ → −θ, v∥ → −v∥, kx → −kx leaves an up–down symmetric plasma as it was, and reverses its flux of momentum.

use super::SMALL_GRID;
use crate::{Sandbox, number};

/// The ions' momentum weight over their heat weight, for each mode.
fn momentum(example: &str, keys: &str) -> Vec<f64> {
    let summary = Sandbox::new().run(&[example], &format!("{SMALL_GRID} --set modes.ky=0.3 {keys}")).json();
    let weights = summary["modes"].as_array().unwrap().iter().map(|mode| &mode["weights"]["ion"]);
    weights.map(|weights| number(&weights["momentum"]) / number(&weights["heat"])).collect()
}

#[test]
fn a_symmetric_plasma_carries_no_momentum() {
    for (example, keys) in [
        ("cyclone", ""),
        ("cyclone", "--set flux_tube.method=eigenvalue"),
        ("cyclone", "--set geometry.magnetic_shear=0 --set geometry.poloidal_turns=1"),
        ("miller", "--set geometry.poloidal_turns=2"),
        ("kinetic-electrons", "--set flux_tube.eigenmodes=2"),
    ] {
        let found = momentum(example, keys);
        assert!(found.iter().all(|ratio| ratio.abs() < 1e-9), "{example} {keys}: {found:?}");
    }
}

#[test]
fn opposite_kx_carry_opposite_momentum() {
    for method in ["initial-value", "eigenvalue"] {
        let found = momentum("miller", &format!("--set modes.kx=[-0.1,0.1] --set flux_tube.method={method}"));
        // Nothing makes this so but the symmetry of the grid. Time steps fold φ unevenly for their fit, and may stop apart.
        let tolerance = if method == "eigenvalue" { 1e-6 } else { 0.02 };
        assert!(found[0].abs() > 1e-3 && (found[0] / found[1] + 1.0).abs() < tolerance, "{method}: {found:?}");
    }
}
