//! Benchmarks with kinetic electrons, magnetic fluctuations and collisions.

use super::linear::{AS_GIVEN, spectrum};
use super::{Benchmark, Check};
use run::summary::ModeStatus;

const EXAMPLE: &str = "kinetic-electrons";

pub const GKV: Benchmark = Benchmark {
    name: "kinetic-electrons",
    source: "GKV f0.65 on its own grid, with its quadrature, dissipation and outflow boundary",
    long: false,
    checks: |runner| {
        let grid = "flux_tube={parallel_points=22, velocity_points=32, magnetic_moment_points=12, \
                    magnetic_moment_rule='gkv', parallel_boundary='outflow', parallel_dissipation=0.1, \
                    velocity_dissipation=0, dissipation_gain_limit=1e9}";
        let mut checks = Vec::new();
        for (label, key, row) in [
            ("ITG", "physics.beta=0.002", (0.3, 0.4567, 0.9529, Some(0.03))),
            ("TEM", "species.ion.temperature_gradient=0", (0.3, 0.43545, -0.81969, Some(0.03))),
            ("KBM", "physics.beta=0.02", (0.2, 1.28655, 1.89577, Some(0.03))),
        ] {
            checks.extend(spectrum(
                runner,
                label,
                EXAMPLE,
                &[grid, "geometry.poloidal_turns=3", AS_GIVEN, key],
                &[row],
            )?);
        }
        Ok(checks)
    },
};

pub const BALLOONING_MODE: Benchmark = Benchmark {
    name: "ballooning-mode",
    source: "GX's KBM benchmark on its three turns, and the orbit solver of docs/verification.md, beside which \
             GX's growth rates are 4% to 5% high",
    long: false,
    checks: |runner| {
        let gx = [(0.2, 0.33846, 0.83387), (0.3, 0.31375, 1.0759), (0.4, 0.24325, 1.3378)];
        let orbits = [(0.2, 0.3220, 0.8295), (0.3, 0.2996, 1.0745), (0.4, 0.2331, 1.3346)];
        let rows = orbits.map(|(ky, growth_rate, frequency)| (ky, growth_rate, frequency, Some(0.03)));
        let mut checks =
            spectrum(runner, "orbits:", "ballooning-mode", &["geometry.poloidal_turns=3", AS_GIVEN], &rows)?;
        for (index, (ky, growth_rate, frequency)) in gx.into_iter().enumerate() {
            let [growing, turning] = [0, 1].map(|n| checks[2 * index + n].measured);
            checks.push(Check::near(format!("GX: ky = {ky} growth rate"), growing, growth_rate, None));
            checks.push(Check::near(format!("GX: ky = {ky} frequency"), turning, frequency, Some(0.03)));
        }
        Ok(checks)
    },
};

/// What turns `trapped-electrons` into the plasma of CGYRO's other rows.
const DRIVEN_IONS: [&str; 5] = [
    "geometry.safety_factor=2",
    "geometry.magnetic_shear=1",
    "species.ion={charge=1, mass=1, density=1, temperature=1, density_gradient=1, temperature_gradient=3}",
    "species.electron.density_gradient=1",
    "species.electron.temperature_gradient=3",
];

pub const COMPRESSION: Benchmark = Benchmark {
    name: "compression",
    source: "CGYRO (gacode fe9f875): a KBM at β = 2%, without and with δB∥",
    long: false,
    checks: |runner| {
        let plasma = ["geometry.magnetic_shear=1.5", "geometry.beta_gradient=-0.16", "species.electron.mass=0.01"];
        let mut checks = Vec::new();
        for (label, physics, row) in [
            ("P6a", "physics={beta=0.02, collision_frequency=0}", (0.2, 0.5831, 0.5123, Some(0.03))),
            (
                "P6b",
                "physics={beta=0.02, collision_frequency=0, parallel_magnetic_field=true}",
                (0.2, 0.8981, 0.4456, Some(0.03)),
            ),
        ] {
            checks.extend(spectrum(
                runner,
                label,
                "trapped-electrons",
                &[&DRIVEN_IONS[..], &plasma, &[physics]].concat(),
                &[row],
            )?);
        }
        Ok(checks)
    },
};

pub const COLLISIONAL: Benchmark = Benchmark {
    name: "collisional",
    source: "CGYRO (gacode fe9f875) with its Sugama operator",
    long: true,
    checks: |runner| {
        let carbon = [
            "species.carbon={charge=6, mass=6, density=0.03, temperature=1, density_gradient=1, temperature_gradient=3.5}",
            "species.ion.density=0.82",
            "species.ion.temperature_gradient=3.5",
            "species.electron.mass=0.01",
        ];
        let mut checks = Vec::new();
        for (label, plasma, rate, row) in [
            ("P3", DRIVEN_IONS.to_vec(), 0.5, (0.3, 0.2834, 0.3279, Some(0.05))),
            ("P4a", Vec::new(), 0.1, (0.4, 0.3712, -0.2789, Some(0.05))),
            ("P4b", Vec::new(), 1.0, (0.4, 0.2273, -0.3351, Some(0.05))),
            ("P5", [&DRIVEN_IONS[..], &carbon].concat(), 0.3, (0.3, 0.4621, 0.3998, Some(0.05))),
        ] {
            let rate = format!("physics.collision_frequency={rate}");
            checks.extend(spectrum(runner, label, "trapped-electrons", &[&plasma[..], &[&rate]].concat(), &[row])?);
        }
        Ok(checks)
    },
};

pub const ELECTRON_SCALE: Benchmark = Benchmark {
    name: "electron-scale",
    source: "the ITG modes of `cyclone`, which ETG modes with adiabatic ions mirror",
    long: false,
    checks: |runner| {
        let rows = [
            (0.2, 0.2024, -0.4975, Some(0.01)),
            (0.3, 0.2510, -0.7897, Some(0.01)),
            (0.4, 0.2112, -1.0560, Some(0.01)),
        ];
        spectrum(runner, "ETG", "electron-scale", &[], &rows)
    },
};

pub const ALFVEN_WAVE: Benchmark = Benchmark {
    name: "alfven-wave",
    source: "roots of the kinetic shear Alfvén dispersion relation with cold ions, in k∥v_A",
    long: false,
    checks: |runner| {
        const LONG_TO_SHORT: [f64; 3] = [0.01, 0.1, 0.3];
        let mut checks = Vec::new();
        // (v_te/v_A)², then k⊥ρ_s with the frequency and the damping rate.
        for (ratio, wavenumbers, roots) in [
            (0.1_f64, &LONG_TO_SHORT[..], &[(0.999691, 5.26361e-5), (0.971338, 0.0054442), (0.833263, 0.0498064)][..]),
            (1.0, &LONG_TO_SHORT, &[(1.00002, 5.81483e-5), (1.00208, 0.00577935), (1.01703, 0.0495999)]),
            (10.0, &LONG_TO_SHORT, &[(1.00005, 1.9676e-5), (1.0047, 0.00196635), (1.04121, 0.0176072)]),
            (100.0, &LONG_TO_SHORT, &[(1.00005, 6.26213e-6), (1.00496, 0.000626173), (1.04375, 0.00563267)]),
            (0.821517, &[0.0412681], &[(1.00025, 0.00107249)]),
        ] {
            let keys = [format!("physics.beta={:e}", 2e-6 * ratio), format!("modes.ky={wavenumbers:?}")];
            let summary = runner.run(&format!("alfven-{ratio}"), "alfven-wave", &keys)?;
            for (mode, &(frequency, damping)) in super::linear::modes(&summary, roots.len())?.iter().zip(roots) {
                let scaled =
                    |rate: Option<f64>| Some(rate.filter(|_| mode.status == ModeStatus::Stable)?.abs() * ratio.sqrt());
                let label = format!("(v_te/v_A)² = {ratio}, k⊥ρ_s = {}", mode.ky);
                checks.push(Check::near(format!("{label} frequency"), scaled(mode.frequency), frequency, Some(0.005)));
                checks.push(Check::near(format!("{label} damping"), scaled(mode.growth_rate), damping, None));
            }
        }
        Ok(checks)
    },
};

pub const NO_GRADIENTS: Benchmark = Benchmark {
    name: "no-gradients",
    source: "the second law: with no gradients the free energy cannot rise",
    long: true,
    checks: |runner| {
        let flat = ["ion", "electron"]
            .map(|name| ["density", "temperature"].map(|key| format!("species.{name}.{key}_gradient=0")));
        let mut checks = Vec::new();
        for physics in ["beta=0", "beta=1e-4", "beta=0.02", "beta=0.02, parallel_magnetic_field=true"] {
            let keys = [
                format!("physics={{{physics}}}"),
                "modes.ky=[0.01, 0.1, 1]".into(),
                "geometry.poloidal_turns=3".into(),
            ];
            let summary =
                runner.run(&format!("flat-{}", checks.len()), EXAMPLE, &[flat.as_flattened(), &keys].concat())?;
            let growing =
                super::linear::modes(&summary, 3)?.iter().filter(|mode| mode.status != ModeStatus::Stable).count();
            checks.push(Check::below(format!("modes that are not stable, {physics}"), Some(growing as f64), 0.0));
        }
        Ok(checks)
    },
};

pub const TWO_SCALE: Benchmark = Benchmark {
    name: "two-scale",
    source: "the free-energy balance, and ambipolarity",
    long: true,
    checks: |runner| {
        let summary = runner.run("two-scale", "two-scale", &[""; 0])?;
        let residual = summary.get(flux_tube::summary::BALANCE).map(|balance| balance.residual.abs());
        let [ions, electrons] = ["ion", "electron"].map(|name| summary.fluxes[name].total.particle.mean);
        Ok(vec![
            Check::below("free-energy imbalance", residual, 0.02),
            // The field equations make them equal at every instant, but for rounding in f32.
            Check::near("particle flux of the ions, against the electrons'", Some(ions), electrons, Some(1e-4)),
        ])
    },
};
