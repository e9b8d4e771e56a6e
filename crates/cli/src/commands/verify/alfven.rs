//! Global PIC with kinetic electrons and A∥.

use super::markers::only_mode;
use super::{Benchmark, Check};

/// v_e²/v_A², k⊥ρ_s and ω/(k∥v_A).
const WAVES: [[f64; 3]; 13] = [
    [100.0, 0.01, 1.00005],
    [100.0, 0.1, 1.00496],
    [100.0, 0.3, 1.04375],
    [10.0, 0.01, 1.00005],
    [10.0, 0.1, 1.0047],
    [10.0, 0.3, 1.04121],
    [1.0, 0.01, 1.00002],
    [1.0, 0.1, 1.00208],
    [1.0, 0.3, 1.01703],
    [0.821517, 0.0412681, 1.00025],
    [0.1, 0.01, 0.999691],
    [0.1, 0.1, 0.971338],
    [0.1, 0.3, 0.833263],
];
/// The first zero of J₁, which is k⊥ in the example's cylinder.
const ZERO: f64 = 3.831_706;

pub const SHEAR_WAVES: Benchmark = Benchmark {
    name: "shear-alfven-waves",
    source: "the roots of the dispersion relation for drift-kinetic electrons and cold ions",
    long: true,
    checks: |runner| {
        let check = |&[ratio, wavenumber, expected]: &[f64; 3]| {
            // With the example's v_A and R₀, k∥v_A is 1.
            let keys =
                [format!("species.electron.mass={}", 1e-4 / ratio), format!("physics.rho_star={}", wavenumber / ZERO)];
            let mode = only_mode(runner, &format!("alfven-{ratio}-{wavenumber}"), "cylinder-alfven-wave", &keys)?;
            Ok(Check::near(
                format!("frequency at v_e²/v_A² = {ratio}, k⊥ρ_s = {wavenumber}"),
                mode.frequency,
                expected,
                Some(0.01),
            ))
        };
        WAVES.iter().map(check).collect()
    },
};

pub const TOROIDAL_MODE: Benchmark = Benchmark {
    name: "toroidal-alfven-mode",
    source: "the case of Könies et al., Nucl. Fusion 58, 126027 (2018): cuGMEC with gyro-rings, and GYGLES's ideal mode",
    long: true,
    checks: |runner| {
        // The example's narrow filter is tested against a tolerance far finer than the references' own, so the figures
        // count whatever the mode's status.
        let found = |label: &str, keys: &[&str]| {
            runner.run(label, "toroidal-alfven-mode", keys).map(|run| run.modes.into_iter().next().unwrap_or_default())
        };
        let (mode, drifting) = (found("itpa", &[])?, found("itpa-drift-kinetic", &["physics.gyroaverage=false"])?);
        // v_ref/L_ref for protons at 1 keV and 1 m.
        let per_second = |rate: Option<f64>| rate.map(|rate| 3.095e5 * rate);
        // Toroidicity opens a gap of (1 ± ε) v_A/2qR₀ in the continuum, at q = 1.75 and ε = 0.05.
        let gap = [0.95, 1.05].map(|edge| 4.18e5 * edge);
        Ok(vec![
            Check::near("growth rate (1/s)", per_second(mode.growth_rate), 2.57e4, Some(0.25)),
            // cuGMEC couples the fast ions by their pressure alone. It lacks the charge of their gyro-averaged E×B
            // drift, which goes as ω* (1 − Γ₀) and raises the frequency. So this one is held only to the gap.
            Check::between("frequency (rad/s)", per_second(mode.frequency), Some(4.11e5), gap),
            Check::near("frequency without gyro-rings (rad/s)", per_second(drifting.frequency), 4.13e5, Some(0.03)),
            // No settled reference was at hand for this one.
            Check::reported("growth rate without gyro-rings (1/s)", per_second(drifting.growth_rate)),
        ])
    },
};

pub const BALLOONING_MODE: Benchmark = Benchmark {
    name: "global-ballooning-mode",
    source: "GENE in Görler et al., Phys. Plasmas 23, 072503 (2016), digitised from a later plot",
    long: true,
    checks: |runner| {
        let mode = only_mode(runner, "goerler", "global-ballooning-mode", &[""; 0])?;
        Ok(vec![
            Check::near("growth rate", mode.growth_rate, 0.994, Some(0.2)),
            Check::near("frequency", mode.frequency, 2.602, Some(0.2)),
        ])
    },
};
