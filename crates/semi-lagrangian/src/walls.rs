//! What the drifts carry through the walls of a torus.
//!
//! Orbits are as wide at a wall as anywhere, so ions cross it. Those that enter through the inner wall leave their charge's
//! opposite behind, and its field is what stops a net current:
//!
//! ```text
//! dQ/dt = −Z V′Γ,      Γ = ⟨∫ ṙ f⟩
//! ```
//!
//! With Gauss's law this is Ampère's law on every surface, so a steady state has Γ = 0. The energy that crosses is the flux of
//! H = m v∥²/2 + mμB + Z⟨φ⟩.

use crate::budget::Content;
use crate::grid::{Measure, WIDEST};
use crate::model::{Interpolation, Model};
use crate::motion::Motion;
use crate::tables::{EQUILIBRIUM, ROWS};
use numerics::simd::Real;

/// What crosses each wall towards larger r, in a unit of time and for a unit of the annulus's volume.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Flows {
    pub inner: Content,
    pub outer: Content,
}

/// A radial slope, summed over the rings, leaves a mean of the rings beside the wall and not the wall's own value. These are the
/// weights for the interpolants, which are mirrored there. The spline's are (√3/2)(1 + z)[1, 1 + z, (1 + z)z, …], with its pole z.
const SPLINE: [f64; 5] = [0.634, 0.464, -0.124, 0.033, -0.007];
const LAGRANGE: [f64; 5] = [7.0 / 12.0, 0.5, -1.0 / 12.0, 0.0, 0.0];
/// The same for the differences that give ∂φ/∂r, by which the E×B drift compresses f_eq.
const DIFFERENCES: [f64; 5] = [7.0 / 6.0, -5.0 / 12.0, 1.0 / 3.0, -1.0 / 12.0, 0.0];

/// Whether a ring has a part in the flow through a wall.
pub fn beside(model: &Model, ring: usize) -> bool {
    model.has_open_walls() && ring.min(model.grid.rings - 1 - ring) < SPLINE.len()
}

/// The sums over w of some points' values times 1, w² and w⁴. The rows of successive w are `stride` apart.
fn even_moments<T: Real>(model: &Model, values: &[T], stride: usize) -> [[f64; WIDEST]; 3] {
    let mut sums = [[0.0; WIDEST]; 3];
    for (index, row) in values.chunks(stride).take(model.grid.velocities).enumerate() {
        let square = model.grid.velocity(index).powi(2);
        for (sums, power) in sums.iter_mut().zip([1.0, square, square * square]) {
            sums.iter_mut().zip(&row[..WIDEST]).for_each(|(sum, value)| *sum += power * value.to_f64());
        }
    }
    sums
}

/// One block's part of the flows through the inner and the outer wall. `motion` has the forces on its μ, which is the grid's
/// `node`.
pub fn flows<T: Real>(
    (model, measure, motion): (&Model, &Measure, &Motion<T>),
    [node, ring]: [usize; 2],
    block: &[T],
    tables: &[T],
) -> Flows {
    let (grid, ion) = (&model.grid, &model.plasma.ion);
    if !beside(model, ring) {
        return Flows::default();
    }
    let ((moment, weight), pitch) = (grid.moments[node], grid.pitch());
    let (mut perturbed, mut background) = (Content::default(), Content::default());
    for first in (0..grid.angles).step_by(WIDEST) {
        let still = even_moments(model, &tables[EQUILIBRIUM * pitch + first..], ROWS * pitch);
        for plane in 0..grid.planes {
            let (line, own) =
                (motion.line(ring, plane), even_moments(model, &block[plane * pitch + first..], grid.sheet()));
            for (lane, point) in (first..grid.angles).take(WIDEST).enumerate() {
                let (field, area) = (measure.field[ring][point], measure.surface[ring][point]);
                let (electric, potential) = (line.force(0)[point].to_f64(), ion.charge * line.force(3)[point].to_f64());
                // Each is a constant, and then the factor of w².
                let magnetic = line.radial_drift(point);
                let drift = [magnetic[0] + electric, magnetic[1]];
                let energy = [ion.mass * moment * field + potential, 0.5 * ion.mass / (field * field)];
                let mean = |[constant, factor]: [f64; 2], sums: &[[f64; WIDEST]]| {
                    area * (constant * sums[0][lane] + factor * sums[1][lane])
                };
                perturbed.particles += mean(drift, &own);
                perturbed.energy += energy[0] * mean(drift, &own) + energy[1] * mean(drift, &own[1..]);
                // f_eq is up-down symmetric, so its magnetic drift alone carries nothing.
                background.particles += electric * area * still[0][lane];
                background.energy += electric * mean(energy, &still) + potential * mean(magnetic, &still);
            }
        }
    }
    let scale = weight * grid.velocity_spacing * measure.volume[ring] / grid.ring_weight(ring);
    let interpolant = if model.interpolation == Interpolation::Spline { SPLINE } else { LAGRANGE };
    let [inner, outer] = [ring, grid.rings - 1 - ring].map(|depth| {
        let [interpolated, differenced] = [interpolant, DIFFERENCES].map(|own| own.get(depth).copied().unwrap_or(0.0));
        let sum = |perturbed: f64, background: f64| scale * (interpolated * perturbed + differenced * background);
        Content {
            particles: sum(perturbed.particles, background.particles),
            energy: sum(perturbed.energy, background.energy),
        }
    });
    Flows { inner, outer }
}
