//! The waves that the potential keeps. The filter acts on the charge and again on the potential, so that the field has an energy.

use super::spectral::Spectral;
use crate::model::Model;
use global::Start;
use numerics::Complex;

/// The largest |m − nq| of the potential in a nonlinear torus. Sound waves that are shorter along the field are strongly
/// damped, but turn by so much in a step that the step would make them grow.
pub const FILTER_WIDTH: f64 = 8.0;

/// Clears the other waves of one row of the modes, as `[r][m]`.
pub fn keep_waves(model: &Model, spectral: &Spectral, row: usize, values: &mut [Complex]) {
    let (grid, torus, highest) = (&model.grid, &model.plasma.torus, -spectral.poloidal[0]);
    for (ring, values) in values.chunks_mut(grid.angles).enumerate() {
        let transform = torus.transform(grid.radius(ring));
        // Points crowd about the axis, and waves far shorter than the reference surface's would set the step.
        let most = if grid.axis { 2.0 + 2.0 * highest * grid.radius(ring) / torus.annulus.radius } else { highest };
        let wanted = |m: f64, k: f64| match model.start {
            _ if model.plasma.nonlinear => (m + k / transform).abs() <= FILTER_WIDTH,
            // Rounding would seed other modes than a linear run's own, and some of them are faster.
            Start::Helix { poloidal, toroidal } => {
                m.abs() == f64::from(poloidal) && k * m.signum() == f64::from(toroidal)
            }
            _ => k.abs() == f64::from(model.start.toroidal()),
        };
        let any = model.plasma.nonlinear && torus.is_pinch();
        for (value, &m) in values.iter_mut().zip(&spectral.poloidal) {
            let kept = m.abs() <= most && (any || spectral.toroidal(row, m * transform).is_some_and(|k| wanted(m, k)));
            *value *= f64::from(kept);
        }
    }
}
