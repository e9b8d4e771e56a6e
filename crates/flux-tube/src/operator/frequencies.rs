//! Estimates from above of the fastest linear frequency, which limits the explicit step.

use super::coefficients::{plane, velocity_dissipation};
use super::gain::{gain, gains};
use crate::estimates::{DriftBound, DriftFrequencies, wave_speed};
use crate::model::Model;
use crate::setup::STABILITY_RADIUS;
use crate::terms;

/// The largest |D| of the fourth-order difference, for unit spacing.
const DERIVATIVE_NORM: f64 = 1.3723;

/// The fastest frequency of each of this rank's planes, over the modes of all ranks. Oscillation rates add, and damping
/// is at right angles to them in the complex plane.
pub fn fastest_frequencies(model: &Model) -> Vec<f64> {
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
        let rate =
            |species: usize| 0.4 * terms::transit_rate(&plasma.kinetic[species], &grid.metric[z]) / grid.theta_step;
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
        let drift_wave = temperature * terms::drive_strength(species, &grid.metric[z]);
        let coupling = temperature * species.charge.abs() / species.temperature;
        let drifts = DriftBound::new(model.particle(place), top);
        let perpendicular = grid.modes.iter().map(|mode| {
            let DriftFrequencies { at_rest, from_velocity } = drifts.frequencies(mode.kx, slack, mode.ky);
            let wave = drift_wave * mode.ky + coupling * from_velocity / (top * top);
            (at_rest + from_velocity).min(plane.max_drift_frequency).max(wave)
        });
        let oscillation = perpendicular.fold(0.0, f64::max)
            + DERIVATIVE_NORM * (plane.streaming * speed + plane.mirror.abs() / finest);
        let damping = largest_gain * size(plane.dissipation) + plane.velocity_dissipation * along_velocity;
        oscillation.hypot(damping + 2.0 * model.dissipation.hyperdiffusion).max(damping + absorption)
    };
    (0..domain.planes()).map(|index| rate(domain.plane(index))).collect()
}

/// From each plane's [`fastest_frequencies`] and the largest advection frequency of each sheet of χ in this rank's columns. There is
/// none if the fields are not `finite`.
pub fn stable_step(model: &Model, fastest: &[f64], mut flow: Vec<f64>, finite: bool) -> Option<f64> {
    let top = model.grid.speed.iter().copied().fold(0.0, f64::max);
    model.domain.along_ky.max(&mut flow);
    let flow =
        flow.chunks(1 + usize::from(model.magnetic())).map(|rates| rates[0] + top * rates.get(1).unwrap_or(&0.0));
    let rates = fastest.iter().zip(flow.chain(std::iter::repeat(0.0))).map(|(linear, flow)| linear + flow);
    let mut largest = [rates.fold(0.0, f64::max), f64::from(!finite)];
    model.domain.all.max(&mut largest);
    (largest[1] == 0.0).then(|| STABILITY_RADIUS / largest[0])
}
