//! The terms of the conservation laws, from the sums over w of the distribution.

use super::{Amounts, add};
use crate::grid::{Measure, POWERS};
use crate::model::Model;
use crate::motion::{Motion, PARALLEL, POTENTIAL, RADIAL};
use numerics::simd::Real;

/// Means over one surface at one time.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Measured {
    /// Of f − f_eq, with only its kinetic energy.
    pub content: Amounts,
    /// Its energy in the potential.
    pub bound: f64,
    /// Of all of f, in cells for a unit of time.
    pub flux: Amounts,
    /// ∫ m u̇ f, from the mirror force and the electric one.
    pub force: f64,
}

impl Measured {
    /// Adds the grid's `node` in μ, whose forces `motion` has. The `powers` of f − f_eq are `[power][φ][χ]`, and those of
    /// the `background` are by χ.
    pub fn add<T: Real>(
        &mut self,
        (model, measure, motion): (&Model, &Measure, &Motion<T>),
        [node, ring]: [usize; 2],
        powers: &[f64],
        background: &[[f64; POWERS]],
    ) {
        let (grid, ion, torus, radius) = (&model.grid, &model.plasma.ion, &model.plasma.torus, model.grid.radius(ring));
        let ((moment, weight), sheet, mut sum) = (grid.moments[node], grid.sheet(), Self::default());
        // The mirror force and the radial drift both come from ∂B/∂χ, which is why an orbit keeps its toroidal momentum.
        let mirror = ion.charge * torus.flux_gradient(radius) * grid.radial_spacing
            / (model.plasma.rho_star * torus.line_length(radius));
        let pressure = torus.diamagnetism(radius)[1] * grid.radial_spacing;
        for (point, background) in background.iter().enumerate() {
            let (field, area) = (measure.field[ring][point], measure.surface[ring][point]);
            let ([at_rest, quadratic], inertia) =
                (motion.line(ring, 0).radial_drift(point), ion.mass / (field * field));
            let amounts = |[ions, first, second]: [f64; 3], potential: f64| {
                [ions, inertia * first, 0.5 * inertia * second + (ion.mass * moment * field + potential) * ions]
            };
            for plane in 0..grid.planes {
                let own: [f64; POWERS] =
                    std::array::from_fn(|power| powers[power * sheet + plane * grid.pitch() + point]);
                let (all, line): ([f64; POWERS], _) =
                    (std::array::from_fn(|power| own[power] + background[power]), motion.line(ring, plane));
                let [electric, along, potential] =
                    [RADIAL, PARALLEL, POTENTIAL].map(|row| line.force(row)[point].to_f64());
                let magnetic = |power: usize| at_rest * all[power] + quadratic * all[power + 2];
                let moving = [0, 1, 2].map(|power| electric * all[power] + magnetic(power));
                add(&mut sum.content, area, amounts([own[0], own[1], own[2]], 0.0));
                add(&mut sum.flux, area, amounts(moving, ion.charge * potential));
                sum.bound += area * ion.charge * potential * own[0];
                sum.force += area
                    * (inertia * grid.velocity_spacing * along * all[0] + mirror * magnetic(0)
                        - pressure * inertia * moving[1]);
            }
        }
        let sums = bytemuck::cast_slice_mut::<_, f64>(std::slice::from_mut(self)).iter_mut();
        sums.zip(bytemuck::cast_slice::<_, f64>(&[sum]))
            .for_each(|(sum, more)| *sum += weight * grid.velocity_spacing * more);
    }
}
