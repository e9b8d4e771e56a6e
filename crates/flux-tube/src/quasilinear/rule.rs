//! The saturation rule. With lengths in the main species' gyroradius and rates in its v_t/R₀,
//!
//! ```text
//! flux = Σ weight |φ|²,      |φ|² = A V^1.44 (γ/(ky V))^5.6 Δ ln ky/⟨k⊥²⟩ × 1/((1 + x⁴)(1 + 1.58 x))
//! ```
//!
//! Zonal flows mix each wave at a rate that is in proportion to ky, and grow until they match the largest γ/ky (Staebler et
//! al., Phys. Plasmas 23, 062518 (2016)). V is a smooth form of that largest value, and the waves near it carry the flux. A
//! wave's spread in kx is in its ⟨k⊥²⟩. x is the E×B shear over the growth rate. docs/quasilinear.md tells how the constants
//! were fitted.

use crate::probe::Growth;
use crate::setup::Common;
use run::summary::Channels;

/// The ky of its waves.
pub const LADDER: [f64; 6] = [0.1, 0.15, 0.2, 0.3, 0.45, 0.7];
/// The rms relative error of its heat flux, on turbulent plasmas that were left out of the fit.
pub const ERROR: f64 = 0.5;

/// A, for a `saturation_constant` of one and adiabatic electrons. It rises as this power of ⟨|∇x|²⟩, and by this factor with
/// kinetic electrons, which weaken zonal flows.
const AMPLITUDE: f64 = 0.2054;
const GRADIENT_POWER: f64 = 0.85;
const KINETIC: f64 = 2.41;
const MIXING_POWER: f64 = 1.44;
const PEAKING: f64 = 5.6;
/// x is this times γ_E/γ, times these powers of one plus the electrons' share of the heat, and of ⟨k⊥²⟩/ky².
const SHEARING: [f64; 3] = [0.914, 1.58, -0.78];
const WEAK_SHEAR: f64 = 1.58;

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
    let (height, square) =
        (|n: usize| rate(n) / LADDER[n] / mixing, |n: usize| waves[n].mean_square_wavenumber * radius * radius);
    let typical = |value: &dyn Fn(usize) -> f64| mean(&|n| width(n) * height(n).powi(2), value);
    // Of the heat weights over ky, by species and field.
    let heat = |counts: &dyn Fn(usize, usize) -> bool| {
        typical(&|n| {
            let weights = waves[n]
                .weights
                .iter()
                .enumerate()
                .flat_map(|(species, fields)| fields.iter().enumerate().map(move |own| (species, own)));
            weights.filter(|(species, (field, _))| counts(*species, *field)).map(|(_, (_, own))| own.heat).sum::<f64>()
                / LADDER[n]
        })
    };
    let whole = heat(&|_, _| true).max(0.5 * radius * main.density);
    let share = (heat(&|species, _| kinetic[species].charge * main.charge < 0.0) / whole).clamp(0.0, 1.0);
    let spread = typical(&|n| square(n) / LADDER[n].powi(2));
    let x = SHEARING[0] * shear.abs() * time / growth * (1.0 + share).powf(SHEARING[1]) * spread.powf(SHEARING[2]);
    let amplitude = constant
        * AMPLITUDE
        * stretch.powf(GRADIENT_POWER)
        * if common.plasma.adiabatic.is_none() { KINETIC } else { 1.0 };
    let level = amplitude * mixing.powf(MIXING_POWER) * (radius * radius / time).powi(2)
        / ((1.0 + x.powi(4)) * (1.0 + WEAK_SHEAR * x));
    let of_species = |species: usize| {
        nothing.map(|channel, _| {
            let weight = |n: usize| waves[n].weights[species].iter().map(|own| own.value(channel)).sum::<f64>();
            each()
                .filter(|&n| rate(n) > 0.0)
                .map(|n| level * height(n).powf(PEAKING) * width(n) / square(n) * weight(n))
                .sum()
        })
    };
    Saturation {
        mixing,
        magnetic: heat(&|_, field| field > 0).abs() / whole,
        fluxes: (0..kinetic.len()).map(of_species).collect(),
    }
}
