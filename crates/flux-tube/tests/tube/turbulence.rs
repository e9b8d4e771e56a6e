//! Short twins of the turbulence benchmarks.
//!
//! Most follow a tiny box through its first burst and stop there, before chaos has amplified the rounding. So their
//! stored regression values hold on any processor. The 1% on those leaves room for another time step, and is what a
//! change of 0.2% in the temperature gradient makes.

use super::{assert_near, example, finish, setup, summary};
use flux_tube::summary::BALANCE;
use run::summary::Summary;
use std::sync::LazyLock;

const EXAMPLE: &str = example!("cyclone-turbulence");
/// A grid so small that a step takes about a millisecond.
const TINY: &str = "flux_tube={ky_min=0.15,kx_min=0.2,kx_modes=11,ky_modes=4,parallel_points=8,velocity_points=8,\
    magnetic_moment_points=8,initial_amplitude=3}";

fn burst(keys: &str) -> Summary {
    summary(EXAMPLE, &[TINY, "time.end=25 precision=f32", keys])
}

static BASE: LazyLock<Summary> = LazyLock::new(|| burst(""));

fn heat_flux(summary: &Summary) -> f64 {
    summary.fluxes["ion"].total.heat.mean
}

#[test]
fn turbulence_closes_its_free_energy_balance_at_any_shear() {
    for shear in [0.8, 0.0, -0.8] {
        let summary = summary(EXAMPLE, &[TINY, &format!("time.end=60 geometry.magnetic_shear={shear}")]);
        let (balance, fluxes) = (summary.get(BALANCE).unwrap(), &summary.fluxes["ion"].total);
        // The powers are sampled twice in each R/v_t.
        assert!(balance.residual.abs() < 0.02, "{balance:?}");
        // Adiabatic electrons carry no particle flux, so ambipolarity leaves the ions none.
        assert!(fluxes.particle.mean.abs() < 1e-5 * fluxes.heat.mean, "{fluxes:?}");
    }
}

#[test]
fn twin_of_turbulence() {
    let balance = BASE.get(BALANCE).unwrap();
    // The powers are sampled twice in each R/v_t.
    assert!(balance.residual.abs() < 0.002, "{balance:?}");
    // With no particle flux the drive is Q R/L_T. The two means weigh the ends of the run differently, by 1/51.
    assert_near(balance.drive, 6.92 * heat_flux(&BASE), 0.02);
    // A stored regression value.
    assert_near(heat_flux(&BASE), 16.84, 0.01);
}

#[test]
fn twin_of_turbulence_precision() {
    let double = burst("precision=f64");
    assert_ne!(double.field_energy, BASE.field_energy);
    // A thousand stages each round at 6 × 10⁻⁸, and the burst amplifies that little.
    assert_near(heat_flux(&BASE), heat_flux(&double), 1e-4);
    assert_near(BASE.field_energy.unwrap(), double.field_energy.unwrap(), 1e-4);
}

#[test]
fn twin_of_turbulence_hyperdiffusion() {
    let halved = burst("flux_tube.hyperdiffusion=0.15");
    // Less damping lets the burst grow further, by no more than the benchmark allows.
    let ratio = heat_flux(&halved) / heat_flux(&BASE);
    assert!((1.0..1.2).contains(&ratio), "{ratio}");
    // A stored regression value.
    assert_near(heat_flux(&halved), 18.21, 0.01);
}

#[test]
fn twin_of_turbulence_stiffness() {
    let steep = burst("species.ion.temperature_gradient=9");
    // The benchmarks allow 70 to 150 at this gradient, and 28 to 42 at Cyclone's.
    let ratio = heat_flux(&steep) / heat_flux(&BASE);
    assert!((70.0 / 42.0..150.0 / 28.0).contains(&ratio), "{ratio}");
    // A stored regression value.
    assert_near(heat_flux(&steep), 42.11, 0.01);
}

/// Below Dimits's threshold a mode grows, and then the zonal flow that it has made puts it out.
#[test]
fn twin_of_dimits_shift() {
    // The tiny box is too coarse to be unstable at this gradient.
    let grid = "flux_tube={ky_min=0.24,kx_min=0.3,kx_modes=9,ky_modes=3,parallel_points=12,velocity_points=8,\
                magnetic_moment_points=8,initial_amplitude=3,sample_interval=0.5}";
    let keys = [grid, "species.ion.temperature_gradient=4.5", "time.end=160"];
    let flux = &finish(&setup(EXAMPLE, &keys)).records.variables["heat_flux"].values;
    assert_eq!(flux.len(), 321);
    // From t = 20 to 40, in which the flux grows at twice the mode's rate. The limits are the benchmark's.
    let growth_rate = (flux[80] / flux[40]).ln() / 40.0;
    assert!((0.01..0.25).contains(&growth_rate), "{growth_rate}");
    let (peak, late) = (flux.iter().copied().fold(0.0, f64::max), flux[301..].iter().sum::<f64>() / 20.0);
    assert!(peak > 6.0 && late.abs() < 0.3, "{late} after a peak of {peak}");
}
