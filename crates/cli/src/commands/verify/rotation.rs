//! Modes of rotating plasmas and of tilted surfaces, with the angular momentum that they carry.

use super::linear::modes;
use super::{Benchmark, Check};
use run::summary::ModeStatus;

const CIRCLE: &str = "geometry={kind='miller', major_radius=3, radius=0.5, safety_factor=2, magnetic_shear=1}";
const HEAVY_ELECTRONS: &str =
    "species.electron={charge=-1, mass=0.0025, density=1, temperature=1, density_gradient=1, temperature_gradient=3}";

/// Each changes the `miller` example, and has a growth rate, a frequency and the ions' angular momentum over their heat.
const ROWS: [(&str, &[&str], [f64; 3]); 5] = [
    ("flow shear", &[CIRCLE, "modes.ky=0.3", "physics.rotation_gradient=0.5"], [0.2568, 0.2660, 0.7309]),
    (
        "centrifugal force",
        &["geometry.beta_gradient=0", "physics={rotation=0.133333, rotation_gradient=-0.266667}"],
        [0.2659, 0.2916, -0.3648],
    ),
    (
        "Coriolis pinch",
        &[
            CIRCLE,
            HEAVY_ELECTRONS,
            "modes.ky=0.3",
            "species.ion.temperature_gradient=3",
            "physics={beta=0.001, rotation=0.1, centrifugal=false}",
        ],
        [0.3310, 0.2784, -0.3350],
    ),
    ("tilt", &["geometry.shape_cosines=[0.3]", "geometry.shape_cosines_shear=[0.25]"], [0.2092, 0.2117, -0.3834]),
    ("vertical shift", &["geometry.vertical_shift=-0.15"], [0.2393, 0.2346, -0.0743]),
];

pub const ROTATION: Benchmark = Benchmark {
    name: "rotation",
    source: "CGYRO (gacode fe9f875), in rotating plasmas and on extended Miller surfaces",
    long: false,
    checks: |runner| {
        let mut checks = Vec::new();
        for (name, keys, references) in ROWS {
            let summary = runner.run(&name.replace(' ', "-"), "miller", &[&["modes.ky=0.4"], keys].concat())?;
            let mode = Some(&modes(&summary, 1)?[0]).filter(|mode| mode.status == ModeStatus::Converged);
            let weights = mode.and_then(|mode| Some(&mode.weights.get("ion")?.total));
            let found = [
                ("growth rate", mode.and_then(|mode| mode.growth_rate), 0.02),
                ("frequency", mode.and_then(|mode| mode.frequency), 0.02),
                ("momentum over heat", weights.and_then(|own| Some(own.toroidal_momentum? / own.heat)), 0.05),
            ];
            checks.extend(found.into_iter().zip(references).map(|((quantity, value, tolerance), reference)| {
                Check::near(format!("{name}: {quantity}"), value, reference, Some(tolerance))
            }));
        }
        Ok(checks)
    },
};
