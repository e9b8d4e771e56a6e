//! The plasmas on which the rule was fitted and tested.

use super::rule::Saturation;
use crate::setup::Common;
use std::f64::consts::TAU;

/// How this one differs from them. `trapped` is the trapped part of its particles, `shear` is γ_E,
/// and `stretch` is ⟨|∇x|²⟩.
pub fn departures(common: &Common, saturation: &Saturation, [trapped, shear, stretch]: [f64; 3]) -> Vec<String> {
    let (line, plasma, main) = (&*common.line, &common.plasma, common.plasma.main_species());
    if line.field_periods().is_some() || trapped < 0.01 {
        return vec!["it is not a tokamak".into()];
    }
    if main.charge < 0.0 {
        return vec!["its ions are adiabatic".into()];
    }
    let (time, q) = (line.major_radius() / main.thermal_speed(), line.safety_factor());
    let electrons = plasma.kinetic.iter().chain(&plasma.adiabatic).find(|own| own.charge < 0.0);
    let limits = [
        ("q", q, 1.1, 9.0),
        ("the shear of kx/ky for each radian", line.twist() / TAU, -0.8, 6.0),
        ("the trapped part of the particles", trapped, 0.24, 0.55),
        ("⟨|∇r|²⟩", stretch, 0.55, 1.1),
        ("T_i/T_e", electrons.map_or(1.0, |own| main.temperature / own.temperature), 0.55, 2.5),
        ("α = −q² R₀ dβ/dr", (q * q * line.major_radius() * line.beta_gradient()).abs(), 0.0, 1.2),
        ("γ_E R₀/v_t", shear.abs() * time, 0.0, 0.75),
        ("the largest γ/ky, in v_t ρ/R₀,", saturation.mixing, 0.0, 4.0),
        // A wave that hardly grows has no weights to speak of.
        ("the magnetic part of the heat flux", saturation.magnetic * f64::from(saturation.mixing > 0.3), 0.0, 0.15),
    ];
    let beyond = limits.into_iter().filter(|&(_, value, low, high)| !(low..=high).contains(&value));
    beyond.map(|(name, value, low, high)| format!("{name} is {value:.2}, outside {low} to {high}")).collect()
}
