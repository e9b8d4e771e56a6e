//! The state of the implicit scheme on a device, and the kernels of `levels.c`.

use super::grid::{self, Grid};
use crate::implicit::fixed::Fixed;
use crate::implicit::multistep::{Levels, stretch_weights};
use crate::operator::FieldEquations;
use device::{Array, Device, Kernel};
use numerics::Complex;
use numerics::simd::Real;
use std::io;

const GROUP: usize = 128;

pub struct State<T> {
    pub values: Levels<Array<T>>,
    pub fields: Levels<Array<Complex>>,
    pub collided: Array<T>,
    /// Of the same sizes, and with nothing in them between stages.
    pub spare: [Array<T>; 3],
    pub spare_fields: [Array<Complex>; 2],
    /// Each place's index along kx, and each of this rank's modes' place.
    order: Array<u32>,
    places: Array<u32>,
    /// K of each place and z.
    matrices: Array<f64>,
    kernels: [Kernel; 4],
}

impl<T: Real> State<T> {
    pub fn new(device: &Device, fixed: &Fixed<T>, lanes: usize, equations: &FieldEquations) -> io::Result<Self> {
        let (Fixed { model, layout, .. }, modes) = (fixed, &fixed.model.domain.modes);
        let values = || device.array(modes.len() * layout.len());
        let fields = || device.array(modes.len() * layout.nodes() * model.fields());
        let mut places = vec![0; modes.len()];
        fixed.order().iter().zip(0..).for_each(|(mode, place)| places[mode - modes.start] = place);
        let matrices = fixed.order().iter().flat_map(|mode| {
            let own = (0..layout.nodes()).map(move |z| equations.matrix(z * modes.len() + mode - modes.start));
            own.flat_map(|matrix| [matrix[0][0], matrix[1][1], matrix[2][2], matrix[0][2]])
        });
        let order = fixed.order().iter().map(|mode| (mode % model.grid.kx_modes()) as u32);
        let program = device.compile(grid::source(fixed, lanes, GROUP).code(include_str!("levels.c")))?;
        Ok(Self {
            values: Levels::new(values)?,
            fields: Levels::new(fields)?,
            collided: if model.physics.collisions.is_some() { values()? } else { device.array(0)? },
            spare: [values()?, values()?, values()?],
            spare_fields: [fields()?, fields()?],
            order: device.upload(&Vec::from_iter(order))?,
            places: device.upload(&places)?,
            matrices: device.upload(&Vec::from_iter(matrices))?,
            kernels: program.kernels(["stretch_values", "stretch_fields", "move_modes", "keep_moved"])?,
        })
    }

    /// As [`Levels::stretch`].
    pub fn stretch(&self, ratio: f64) {
        let (Self { values, fields, collided, kernels: [of_values, of_fields, ..], .. }, weights) =
            (self, stretch_weights(ratio));
        let ([a, b, c, d], factor) =
            (weights.map(T::from_f64), T::from_f64(if ratio.is_finite() { ratio } else { 0.0 }));
        of_values.items(
            values.current.len(),
            5 * values.current.bytes() + 2 * collided.bytes(),
            &[&values.current, &values.older, &values.predicted, collided, &a, &b, &c, &d, &factor],
        );
        let [a, b, c, d] = weights;
        of_fields.items(fields.current.len(), 0, &[&fields.current, &fields.older, &fields.predicted, &a, &b, &c, &d]);
    }

    /// Moves the modes whose places begin at `row` by this many steps along kx.
    pub fn shift(&self, Fixed { model, layout, .. }: &Fixed<T>, grid: &Grid<T>, row: usize, moved: isize) {
        let Self { values, fields, spare: [spare, ..], spare_fields: [spare_fields, _], order, places, .. } = self;
        let (kx_modes, [.., move_modes, keep_moved]) = (model.grid.kx_modes(), &self.kernels);
        let (row, moved, count) = (row as u32, moved as i32, kx_modes * layout.len());
        let collided = (!self.collided.is_empty()).then_some((&self.collided, &fields.current));
        let levels = [
            (&values.current, &fields.current),
            (&values.older, &fields.older),
            (&values.predicted, &fields.predicted),
        ];
        for (level, (values, fields)) in levels.into_iter().chain(collided).enumerate() {
            let [coupled, measured] = [level < 3, level == 0].map(u32::from);
            move_modes.groups(
                kx_modes * layout.nodes(),
                2 * count * size_of::<T>(),
                &[
                    values,
                    fields,
                    &row,
                    &moved,
                    &coupled,
                    &measured,
                    order,
                    places,
                    &grid.shapes,
                    &grid.particles,
                    &self.matrices,
                    &grid.weights,
                    &grid.multiplicities,
                    spare,
                    spare_fields,
                    &grid.tally,
                ],
            );
            keep_moved.items(count, 2 * count * size_of::<T>(), &[spare, spare_fields, &row, &coupled, values, fields]);
        }
    }
}
