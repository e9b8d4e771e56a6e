//! The saturation rule. With lengths in the main species' gyroradius and rates in its v_t/R₀,
//!
//! ```text
//! heat flux = A V^1.54 × 1/(1 + (V₀/V)²) × 1/((1 + x⁴)(1 + 1.2 x))
//! ```
//!
//! Zonal flows mix each wave at a rate that is in proportion to ky, and grow until they match the largest γ/ky (Staebler et
//! al., Phys. Plasmas 23, 062518 (2016)). V is a smooth form of that largest value. Below V₀ they quench the turbulence, and x
//! is the E×B shear over the growth rate. The waves' weights share that heat among the species, and give the other fluxes.
//! docs/quasilinear.md tells how the constants were fitted.

use crate::probe::Growth;
use crate::setup::Common;
use run::summary::Channels;

/// The ky of its waves.
pub const LADDER: [f64; 6] = [0.1, 0.15, 0.2, 0.3, 0.45, 0.7];
/// The rms relative error of its heat flux, on turbulent plasmas that were left out of the fit.
pub const ERROR: f64 = 0.35;

/// A, for a `saturation_constant` of one and adiabatic electrons. It rises as this power of ⟨|∇x|²⟩, and by this factor with
/// kinetic electrons, which weaken zonal flows.
const AMPLITUDE: f64 = 3.185;
const GRADIENT_POWER: f64 = 0.945;
const KINETIC: f64 = 2.23;
const MIXING_POWER: f64 = 1.54;
/// V₀ over 1/⟨|∇x|²⟩ − 1. That is zero on a circle and rises with elongation, which strengthens zonal flows.
const THRESHOLD: f64 = 0.78;
/// x is this times γ_E/γ, times this power of one plus the electrons' share of the heat.
const SHEARING: [f64; 2] = [0.448, 1.77];
const WEAK_SHEAR: f64 = 1.2;
/// Waves whose heat weight is below this, in ky n Z, carry less heat in proportion. All turbulence in the fit had over 1.3.
const LEAST_WEIGHT: f64 = 0.5;

/// What the rule makes of a plasma's waves.
pub struct Saturation {
    /// V.
    pub mixing: f64,
    /// The part of the heat that the magnetic fields carry.
    pub magnetic: f64,
    /// By species.
    pub fluxes: Vec<Channels<f64>>,
}

/// `waves` are those of the [`LADDER`], `shear` is γ_E, and `stretch` is ⟨|∇x|²⟩.
pub fn saturate(common: &Common, waves: &[Growth], [constant, shear, stretch]: [f64; 3]) -> Saturation {
    let (main, kinetic, each) = (common.plasma.main_species(), &common.plasma.kinetic, || 0..LADDER.len());
    let (radius, time) = (main.gyroradius(), common.line.major_radius() / main.thermal_speed());
    let width = |n: usize| {
        let [below, above] = [n.saturating_sub(1), (n + 1).min(LADDER.len() - 1)];
        (LADDER[above] / LADDER[below]).ln() / (above - below) as f64
    };
    let mean = |weight: &dyn Fn(usize) -> f64, value: &dyn Fn(usize) -> f64| {
        each().map(|n| weight(n) * value(n)).sum::<f64>() / each().map(weight).sum::<f64>()
    };
    let rate = |n: usize| waves[n].rate.max(0.0) * time;
    let largest = |value: &dyn Fn(usize) -> f64| mean(&width, &|n| value(n).powi(4)).powf(0.25);
    let (mixing, growth) = (largest(&|n| rate(n) / LADDER[n]), largest(&rate));
    let nothing = Channels { toroidal_momentum: common.line.torus(0.0).map(|_| 0.0), ..Channels::from_fn(|_| 0.0) };
    if mixing == 0.0 {
        return Saturation { mixing, magnetic: 0.0, fluxes: vec![nothing; kinetic.len()] };
    }
    // Of the weights over ky, by species and field. The waves near the peak of γ/ky count most.
    let typical = |value: &dyn Fn(usize, usize, &Channels<f64>) -> f64| {
        let of_wave = |n: usize| -> f64 {
            let of_species = |(species, fields): (usize, &Vec<Channels<f64>>)| -> f64 {
                fields.iter().enumerate().map(|(field, own)| value(species, field, own)).sum()
            };
            waves[n].weights.iter().enumerate().map(of_species).sum()
        };
        mean(&|n| width(n) * (rate(n) / LADDER[n]).powi(2), &|n| of_wave(n) / LADDER[n])
    };
    let is_ion = |species: usize| kinetic[species].charge * main.charge > 0.0;
    let ions = kinetic.iter().enumerate().filter(|&(species, _)| is_ion(species));
    let charge_density: f64 = ions.map(|(_, own)| own.density * own.charge.abs()).sum();
    let whole = typical(&|_, _, own| own.heat).max(LEAST_WEIGHT * charge_density / radius);
    let share = (typical(&|species, _, own| if is_ion(species) { 0.0 } else { own.heat }) / whole).clamp(0.0, 1.0);
    let x = SHEARING[0] * shear.abs() * time / growth * (1.0 + share).powf(SHEARING[1]);
    let threshold = THRESHOLD * (1.0 / stretch - 1.0).max(0.0);
    let amplitude = constant
        * AMPLITUDE
        * stretch.powf(GRADIENT_POWER)
        * if common.plasma.adiabatic.is_none() { KINETIC } else { 1.0 };
    let gyro_bohm =
        charge_density / main.charge.abs() * main.temperature * radius * radius / (time * common.line.major_radius());
    let heat = gyro_bohm * amplitude * mixing.powf(MIXING_POWER)
        / ((1.0 + (threshold / mixing).powi(2)) * (1.0 + x.powi(4)) * (1.0 + WEAK_SHEAR * x));
    let of_species = |wanted: usize| {
        nothing.map(|channel, _| {
            heat / whole * typical(&|species, _, own| if species == wanted { own.value(channel) } else { 0.0 })
        })
    };
    Saturation {
        mixing,
        magnetic: typical(&|_, field, own| if field > 0 { own.heat } else { 0.0 }).abs() / whole,
        fluxes: (0..kinetic.len()).map(of_species).collect(),
    }
}
