//! The limit on parallel dissipation, whose effect the potential amplifies.

use crate::estimates::screening;
use crate::grid::Mode;
use crate::model::Model;

/// How many times faster φ decays than h, where each species' h is damped at its `rate`. A little lost
/// charge changes φ a lot if little screens it.
pub fn gain(model: &Model, z: usize, mode: &Mode, rate: impl Fn(usize) -> f64) -> f64 {
    let metric = &model.grid.metric[z];
    let screening =
        screening(&model.plasma, &model.physics, metric.wavenumber_squared(mode.kx, mode.ky), metric.field_strength);
    if mode.kx == 0.0 && mode.ky == 0.0 {
        0.0
    } else {
        model.plasma.kinetic.iter().enumerate().map(|(index, s)| rate(index) * s.screening()).sum::<f64>() / screening
    }
}

/// The largest gain of each mode's parallel dissipation. Modes that twist and shift may join share one.
pub fn gains(model: &Model) -> Vec<f64> {
    let fastest = model.dissipation_scales.iter().map(|scale| scale.parallel).fold(0.0, f64::max);
    let largest = |mode: &Mode| {
        (0..model.grid.theta.len())
            .map(|z| gain(model, z, mode, |species| model.dissipation_scales[species].parallel / fastest))
            .fold(0.0, f64::max)
    };
    let mut gains: Vec<f64> = model.grid.modes.iter().map(largest).collect();
    let kx_modes = model.grid.kx_modes();
    for (gains, _) in
        gains.chunks_mut(kx_modes).zip(model.grid.modes.chunks(kx_modes)).filter(|(_, modes)| modes[0].ky != 0.0)
    {
        gains.fill(gains.iter().copied().fold(0.0, f64::max));
    }
    gains
}

/// The factor on each mode's parallel dissipation that keeps its gain within the limit. With kinetic
/// electrons the gain is about 2/(k⊥ρ)², which would damp long waves and shorten the step.
pub fn dissipation_factors(model: &Model) -> Vec<f64> {
    gains(model).into_iter().map(|gain| (model.dissipation.gain_limit / gain).min(1.0)).collect()
}
