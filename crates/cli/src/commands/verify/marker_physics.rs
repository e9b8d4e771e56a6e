//! Global PIC's collisions and background flow, against the local solvers at a small ρ*.

use super::markers::only_mode;
use super::{Benchmark, Check};
use run::Error;

pub const NEOCLASSICAL: Benchmark = Benchmark {
    name: "global-neoclassical",
    source: "the neoclassical solver on the reference surface",
    long: true,
    checks: |runner| {
        let check = |(rate, markers): (f64, u32)| {
            let key = format!("species.ion.collision_frequency={rate}");
            let run = |solver: &str| {
                let nonlinear = format!("physics.nonlinear={}", solver == "global-pic");
                let keys =
                    [key.clone(), format!("solver={solver}"), nonlinear, format!("global_pic.markers={markers}")];
                runner.run(&format!("{solver}-{rate}"), "global-neoclassical", &keys).map(|run| run.fluxes["ion"].total)
            };
            let (global, local) = (run("global-pic")?, run("neoclassical")?);
            Ok([
                Check::near(format!("ν = {rate}: heat flux"), Some(global.heat.mean), local.heat.mean, Some(0.1)),
                // Collisions between like particles move no net charge.
                Check::below(
                    format!("ν = {rate}: ion flux over heat flux"),
                    Some((global.particle.mean / local.heat.mean).abs()),
                    0.03,
                ),
            ])
        };
        // The smallest flux needs more markers, for the noise of its current to be half of what is allowed.
        let lists: Result<Vec<_>, Error> =
            [(0.03, 400_000), (0.1025, 124_000), (0.5, 124_000)].into_iter().map(check).collect();
        Ok(lists?.into_iter().flatten().collect())
    },
};

/// At a/ρ = 720 a mode grows at the local rate for longer than these runs, before the profiles have tilted it.
pub const LOCAL_TERMS: Benchmark = Benchmark {
    name: "global-rotation-and-collisions",
    source: "the change that each term makes in a flux tube",
    long: true,
    checks: |runner| {
        let rates = |label: &str, keys: &[&str]| {
            let plasma = [&["physics.rho_star=0.0005", "modes.toroidal=80"], keys].concat();
            let shell =
                ["geometry.radial_range=[0.16, 0.2]", "time.end=20", "global_pic={markers=100000, radial_cells=80}"];
            let local = only_mode(
                runner,
                &format!("local-{label}"),
                "global-cyclone",
                &[&plasma[..], &["solver=flux-tube"]].concat(),
            )?;
            let global =
                runner.run(&format!("global-{label}"), "global-cyclone", &[&plasma[..], &shell].concat())?.modes;
            let each = [global.first().unwrap_or(&Default::default()), &local]
                .map(|mode| mode.growth_rate.zip(mode.frequency));
            Ok::<_, Error>(each)
        };
        let plain = rates("plain", &[])?;
        let change = |label: &str, keys: &[&str]| {
            let found = rates(label, keys)?;
            Ok::<_, Error>(
                [0, 1].map(|n| found[n].zip(plain[n]).map(|(own, plain)| [own.0 - plain.0, own.1 - plain.1])),
            )
        };
        let compare = |name: &str, [global, local]: [Option<[f64; 2]>; 2], part: usize, tolerance: f64| {
            Check::near(name, global.map(|own| own[part]), local.map_or(f64::NAN, |own| own[part]), Some(tolerance))
        };
        let sheared = change("sheared", &["physics.rotation_gradient=3", "physics.flow_shear=0"])?;
        let colliding = change("colliding", &["species.ion.collision_frequency=0.5"])?;
        Ok(vec![
            // The global rate is 6% below the local one, and the markers' noise is 5% of this change.
            compare("change of the growth rate by a parallel flow's shear", sheared, 0, 0.15),
            // The flux tube's collisions also diffuse guiding centres, at about k⊥²ρ² = 0.2 of their rate.
            compare("change of the frequency by collisions", colliding, 1, 0.35),
        ])
    },
};
