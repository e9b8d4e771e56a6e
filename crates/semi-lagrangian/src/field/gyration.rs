//! The gyro-average of one μ, with ρ = ρ* (m/Z) √(2μ/B): the mean around a ring, or Padé's (1 − ρ²∇⊥²/4)⁻¹.

use super::elliptic::Elliptic;
use crate::model::Model;
use plasma::Gyration;
use std::f64::consts::PI;

pub enum Average {
    None,
    /// From each point to those of its ring.
    Ring(Vec<f64>),
    Pade(Elliptic),
}

impl Average {
    pub fn new(model: &Model, poloidal: &[f64], moment: f64) -> Self {
        let (plasma, ion) = (&model.plasma, &model.plasma.ion);
        match plasma.gyration {
            None => Self::None,
            Some(Gyration::Ring) => Self::Ring(ring_moves(model, moment)),
            Some(Gyration::Pade) => {
                let scale = 2.0 * ion.charge.powi(2) / (ion.mass * moment);
                let mass = |ring: usize, field: f64| scale * model.grid.radius(ring) * field;
                Self::Pade(Elliptic::new(model, poloidal, &|_| ion.mass * plasma.rho_star.powi(2), &mass))
            }
        }
    }
}

/// A ring is a circle in the plane of the surface's normal and binormal, and may enclose the axis.
fn ring_moves(model: &Model, moment: f64) -> Vec<f64> {
    let (grid, plasma, torus, pitch) = (&model.grid, &model.plasma, &model.plasma.torus, model.grid.pitch());
    let mut moves = vec![0.0; grid.rings * model.ring_points * 2 * pitch];
    parallel::for_each(moves.chunks_mut(2 * pitch).enumerate(), |(index, rows)| {
        let (radius, (sin, cos)) = (
            grid.radius(index / model.ring_points),
            (PI * (2 * (index % model.ring_points) + 1) as f64 / model.ring_points as f64).sin_cos(),
        );
        for point in 0..grid.angles {
            let angle = grid.angle(point);
            let gyroradius = equations::gyration::gyroradius(
                plasma.rho_star * plasma.ion.mass / plasma.ion.charge,
                moment / torus.field_strength(radius, angle),
            );
            // A nonlinear run's rings shrink at a wall, so that ⟨φ⟩ is uniform on it and drives nothing through it.
            let room = torus.annulus.depth(radius).max(0.0) / gyroradius.abs().max(f64::MIN_POSITIVE);
            let gyroradius = if plasma.nonlinear { gyroradius * room.tanh() } else { gyroradius };
            // r (cos χ, sin χ) is a linear map of the plane about the axis.
            let [stretch, tilt, span] = torus.metric(radius, angle).map(|part| part * gyroradius);
            let (outward, sideways) = (radius + stretch * cos, radius * (tilt * cos + span * sin));
            rows[point] = sideways.atan2(outward) / grid.angle_spacing();
            rows[pitch + point] = (outward.hypot(sideways) - radius) / grid.radial_spacing;
        }
    });
    moves
}
