//! Estimates from above of the fastest linear frequency, which limits the explicit step.

use super::operator::{plane, velocity_dissipation};
use super::{Model, STABILITY_RADIUS};
use crate::grid::Mode;
use numerics::Complex;
use plasma::{Composition, Physics, Species};

/// The largest |D| of the fourth-order difference, for unit spacing.
const DERIVATIVE_NORM: f64 = 1.3723;

/// P + λ_D² k⊥² + the adiabatic response. The polarisation P is Padé's, which is too small rather than
/// too large.
fn screening(plasma: &Composition, physics: &Physics, wavenumber_squared: f64, field_strength: f64) -> f64 {
    let polarisation =
        |s: &Species| s.screening() / (1.0 + (field_strength / s.gyroradius()).powi(2) / wavenumber_squared);
    plasma.kinetic.iter().map(polarisation).sum::<f64>()
        + physics.debye_length.powi(2) * wavenumber_squared
        + plasma.adiabatic_response()
}

/// How many times faster φ decays than h, where each species' h is damped at its `rate`. A little lost
/// charge changes φ a lot if little screens it.
fn gain(model: &Model, z: usize, mode: &Mode, rate: impl Fn(usize) -> f64) -> f64 {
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
fn gains(model: &Model) -> Vec<f64> {
    let fastest = model.paces.iter().map(|pace| pace[0]).fold(0.0, f64::max);
    let largest = |mode: &Mode| {
        (0..model.grid.theta.len())
            .map(|z| gain(model, z, mode, |species| model.paces[species][0] / fastest))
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

/// The speed along the field of the cold plasma's wave at this k⊥²:
///
/// ```text
/// c² = S / [(P + λ_D² k⊥² + adiabatic response)(1 + βS/2k⊥²)],     S = Σ Z²n/m
/// ```
///
/// It is the sound wave with adiabatic electrons, and otherwise the shear Alfvén wave, which at β = 0
/// becomes the ω_H mode.
pub fn wave_speed(plasma: &Composition, physics: &Physics, wavenumber_squared: f64, field_strength: f64) -> f64 {
    let inertia: f64 = plasma.kinetic.iter().map(|s| s.screening() * s.thermal_speed().powi(2)).sum();
    let screening = screening(plasma, physics, wavenumber_squared, field_strength);
    (inertia / screening / (1.0 + 0.5 * physics.beta * inertia / wavenumber_squared)).sqrt()
}

/// That of each of this rank's planes, over the modes of all ranks. Oscillation rates add, and damping
/// is at right angles to them in the complex plane.
pub fn fastest(model: &Model) -> Vec<f64> {
    let (grid, plasma, domain) = (&model.grid, &model.plasma, &model.domain);
    // A sheared flow moves kx by up to half a step.
    let slack = if model.physics.flow_shear == 0.0 { 0.0 } else { 0.5 * grid.kx_step.abs() };
    let wave_speeds = domain.z.clone().map(|z| {
        let (metric, modes) = (&grid.metric[z], grid.modes.iter().filter(|mode| mode.kx != 0.0 || mode.ky != 0.0));
        let squares = modes.map(|mode| metric.wavenumber_squared(mode.kx, mode.ky));
        squares.map(|square| wave_speed(plasma, &model.physics, square, metric.field_strength)).fold(0.0, f64::max)
    });
    let wave_speeds: Vec<f64> = wave_speeds.collect();
    let largest_gain = gains(model).into_iter().fold(1.0, f64::max).min(model.dissipation.gain_limit);
    // An open end absorbs half of the flux that reaches it, of which the mean speed is 0.8 v_t.
    let absorption = |z: usize| {
        let open = grid.modes.iter().filter(|mode| mode.links[usize::from(z > 0)].is_none());
        let rate = |species: usize| {
            0.4 * plasma.kinetic[species].thermal_speed() * grid.metric[z].parallel_gradient / grid.theta_step
        };
        open.map(|mode| gain(model, z, mode, rate)).fold(0.0, f64::max)
    };
    let absorption = absorption(0).max(absorption(grid.theta.len() - 1));
    let top = grid.speed.iter().chain(&grid.velocity).copied().fold(0.0, f64::max);
    let finest = grid.stretch.iter().copied().fold(1.0, f64::min);
    let size = |weights: [f64; 5]| weights.iter().map(|weight| weight.abs()).sum::<f64>();
    let along_velocity = (0..grid.velocity.len()).map(|v| size(velocity_dissipation(grid, v))).fold(0.0, f64::max);
    let rate = |place @ (species, _, z): (usize, usize, usize)| {
        let (plane, species) = (plane::<f64>(model, place), &plasma.kinetic[species]);
        let speed = top.max((3.0 + (wave_speeds[z - domain.z.start] / species.thermal_speed()).powi(2)).sqrt());
        // Hot electrons make the ions' drift waves outrun the fastest ion on the grid.
        let temperature = plasma.screening_temperature(species);
        let drift_wave = temperature * (species.density_gradient.abs() + species.temperature_gradient.abs());
        let coupling = temperature * species.charge.abs() / species.temperature;
        let perpendicular = grid.modes.iter().map(|mode| {
            let [still, moving] = plane.drift.map(|[x, y]| (x * mode.kx + y * mode.ky).abs() + x.abs() * slack);
            (still + top * top * moving).min(plane.max_drift_frequency).max(drift_wave * mode.ky + coupling * moving)
        });
        let oscillation = perpendicular.fold(0.0, f64::max)
            + DERIVATIVE_NORM * (plane.streaming * speed + plane.mirror.abs() / finest);
        let damping = largest_gain * size(plane.dissipation) + plane.velocity_dissipation * along_velocity;
        oscillation.hypot(damping + 2.0 * model.dissipation.hyperdiffusion).max(damping + absorption)
    };
    (0..domain.planes()).map(|index| rate(domain.plane(index))).collect()
}

/// From each plane's [`fastest`] and the largest advection frequency of each sheet of χ in this rank's columns. There is
/// none if the fields are not finite.
pub fn stable_step(model: &Model, fastest: &[f64], mut flow: Vec<f64>, fields: &[Complex]) -> Option<f64> {
    let top = model.grid.speed.iter().copied().fold(0.0, f64::max);
    model.domain.along_ky.max(&mut flow);
    let flow =
        flow.chunks(1 + usize::from(model.magnetic())).map(|rates| rates[0] + top * rates.get(1).unwrap_or(&0.0));
    let rates = fastest.iter().zip(flow.chain(std::iter::repeat(0.0))).map(|(linear, flow)| linear + flow);
    let mut largest = [rates.fold(0.0, f64::max), f64::from(!fields.iter().all(|value| value.norm_sqr().is_finite()))];
    model.domain.all.max(&mut largest);
    (largest[1] == 0.0).then(|| STABILITY_RADIUS / largest[0])
}
