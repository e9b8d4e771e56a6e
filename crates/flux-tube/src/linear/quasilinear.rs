//! Fluxes from a linear spectrum, by the mixing-length rule:
//!
//! ```text
//! flux = C ∫ Σ weight (γ/⟨k⊥²⟩)² d ln ky
//! ```
//!
//! Each growing mode saturates where its E×B flow turns over as fast as it grows. The sum is over the
//! modes at one ky, and the integral by the trapezoidal rule.

use super::context::Context;
use run::summary::{Channels, Mode, ModeStatus, Quasilinear};

/// There is none unless the modes form one spectrum in ky, and each has its weights or was seen not to grow.
/// A mode that its grid does not resolve has no weights.
pub fn estimate(context: &Context, modes: &[Mode]) -> Option<Quasilinear> {
    let mut spectrum: Vec<f64> = modes.iter().filter(|mode| mode.rank == 1).map(|mode| mode.ky).collect();
    spectrum.sort_by(f64::total_cmp);
    if spectrum.len() < 2 || spectrum[0] == 0.0 || spectrum.windows(2).any(|pair| pair[0] == pair[1]) {
        return None;
    }
    let intensity = |mode: &Mode| {
        let place = spectrum.iter().position(|&ky| ky == mode.ky)?;
        let width = 0.5 * (spectrum[(place + 1).min(spectrum.len() - 1)] / spectrum[place.saturating_sub(1)]).ln();
        Some(context.settings.saturation_constant * width * (mode.growth_rate? / mode.mean_square_wavenumber?).powi(2))
    };
    let growing = modes.iter().filter(|mode| mode.status != ModeStatus::Stable && mode.growth_rate_bound.is_none());
    let terms: Vec<(&Mode, f64)> = growing.map(|mode| Some((mode, intensity(mode)?))).collect::<Option<_>>()?;
    let fluxes = context.common.plasma.kinetic.iter().map(|species| {
        let flux = |channel: usize| {
            terms
                .iter()
                .map(|(mode, size)| size * mode.weights[&species.name].total.value(channel))
                .fold(0.0, |a, b| a + b)
        };
        let weighted = |(mode, _): &(&Mode, f64)| mode.weights[&species.name].total.toroidal_momentum.is_some();
        let has_torque = context.common.line.torus(0.0).is_some() && terms.iter().all(weighted);
        (species.name.clone(), Channels { toroidal_momentum: has_torque.then(|| flux(3)), ..Channels::from_fn(flux) })
    });
    Some(Quasilinear { rule: "mixing-length".into(), fluxes: fluxes.collect(), power_megawatts: Default::default() })
}
