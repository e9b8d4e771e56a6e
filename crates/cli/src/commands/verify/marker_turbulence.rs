//! Turbulence in global PIC: zonal flows, the size of the plasma, and a stellarator.

use super::{Benchmark, Check};
use global_pic::summary::MARKERS;
use run::summary::{Mean, Summary};

const EXAMPLE: &str = "global-turbulence";
/// Its a/R₀.
const MINOR_RADIUS: f64 = 0.358;

fn diffusivity(summary: &Summary) -> Option<Mean> {
    summary.averaging.filter(|window| window.saturated).and(summary.fluxes.get("ion")?.heat_diffusivity)
}

fn gradient(summary: &Summary) -> f64 {
    summary.fluxes.get("ion").and_then(|ion| ion.temperature_gradient).map_or(f64::NAN, |own| own.mean)
}

/// From GYRO's χ in ρ²v_t/a at R₀/L_T = 6.9, which falls by 30% for each 0.3 that this run's gradient has sagged.
fn expected(nominal: f64, summary: &Summary) -> f64 {
    nominal * 0.7_f64.powf((6.9 - gradient(summary)) / 0.3) / MINOR_RADIUS
}

fn quiet(name: &str, summary: &Summary, least: f64) -> Check {
    let ratio = summary.get(MARKERS).and_then(|markers| markers.signal_to_noise);
    Check::between(name, ratio, None, [least, 1e6])
}

pub const CYCLONE: Benchmark = Benchmark {
    name: "global-turbulence",
    source: "GYRO in Candy et al., Phys. Plasmas 11, L25 (2004), digitised; the same run without zonal flows, as in \
             Lin et al., Science 281, 1835 (1998)",
    long: true,
    checks: |runner| {
        let run = runner.run(EXAMPLE, EXAMPLE, &[""; 0])?;
        let without =
            runner.run("global-no-zonal-flows", EXAMPLE, &["global_pic.zonal_flows=false", "time.end=160"])?;
        let (with, without) = (diffusivity(&run), diffusivity(&without));
        Ok(vec![
            // The profiles' shape and the sources account for 30%, and two standard errors for 25%, in quadrature.
            Check::near("heat diffusivity", with.map(|found| found.mean), expected(1.0, &run), Some(0.4)),
            Check::below("its relative error", with.map(|found| found.error / found.mean), 0.25),
            quiet("signal over noise", &run, 10.0),
            Check::between(
                "times larger without zonal flows",
                with.zip(without).map(|(with, without)| without.mean / with.mean),
                None,
                [3.0, 100.0],
            ),
        ])
    },
};

pub const SIZES: Benchmark = Benchmark {
    name: "global-size-scan",
    source: "GYRO in Candy et al., Phys. Plasmas 11, L25 (2004), digitised; a flux tube at the largest plasma's gradient",
    long: true,
    checks: |runner| {
        let run = |size: u32, wedges: u32, end: u32| {
            // All have the same ky, and the same markers for each of their modes.
            let keys = [
                format!("physics.rho_star={:.6}", MINOR_RADIUS / f64::from(size)),
                format!("global_pic={{wedges={wedges}, max_wavenumber=0.8, markers={}}}", 240_000 * wedges),
                format!("time.end={end}"),
            ];
            runner.run(&format!("size-{size}"), EXAMPLE, &keys)
        };
        let (runs, mut list) = ([run(105, 5, 250)?, run(210, 10, 250)?, run(375, 18, 200)?], Vec::new());
        let found = |summary: &Summary| diffusivity(summary).map(|found| found.mean);
        for ((size, nominal), run) in [(105, 0.85), (210, 1.45), (375, 1.85)].into_iter().zip(&runs) {
            list.push(Check::near(
                format!("a/ρ = {size}: heat diffusivity"),
                found(run),
                expected(nominal, run),
                Some(0.3),
            ));
            list.push(quiet(&format!("a/ρ = {size}: signal over noise"), run, 10.0));
        }
        let (largest, present) = (&runs[2], gradient(&runs[2]));
        let keys = [
            "solver=flux-tube",
            &format!("species.ion.temperature_gradient={present:.2}"),
            "flux_tube={refine=[], flux_tolerance=0.1}",
        ];
        let tube = runner.run("size-tube", EXAMPLE, &keys)?;
        let local = if tube.saturated() { tube.fluxes["ion"].total.heat.mean / present } else { f64::NAN };
        list.push(Check::near("the largest against the flux tube", found(largest), local, Some(0.3)));
        Ok(list)
    },
};

pub const STELLARATOR: Benchmark = Benchmark {
    name: "stellarator-turbulence",
    source: "the conservation of energy, in the example of that name",
    long: true,
    checks: |runner| {
        let run = runner.run("stellarator-turbulence", "stellarator-turbulence", &[""; 0])?;
        Ok(vec![
            Check::reported("saturated heat diffusivity", diffusivity(&run).map(|found| found.mean)),
            quiet("signal over noise", &run, 20.0),
            Check::below("error of the energy", run.get(MARKERS).map(|own| own.energy_imbalance.abs()), 0.03),
        ])
    },
};
