//! A tube's part of a checkpoint, which is the same wherever the tube lives.

use super::shear::Shear;
use crate::model::Model;
use crate::operator::{FIELDS, Field};
use bytemuck::cast_slice_mut;
use numerics::simd::Real;
use run::checkpoint::Array;

/// `planes` hold g as `[mode][re, im][v∥]`, with room for `stride` values of v∥.
pub fn arrays<'a, T: Real>(
    model: &Model,
    prefix: &str,
    (planes, stride): (Vec<&'a mut [T]>, usize),
    field: &'a mut Field<T>,
    shear: Option<&'a mut Shear>,
) -> Vec<Array<'a>> {
    let (grid, domain) = (&model.grid, &model.domain);
    let axes = [
        ("species", model.plasma.kinetic.len(), domain.species.clone()),
        ("magnetic_moment", grid.moment.len(), domain.moment.clone()),
        ("z", grid.theta.len(), domain.z.clone()),
        ("mode", grid.modes.len(), domain.modes.clone()),
        ("part", 2, 0..2),
        ("velocity", grid.velocity.len(), domain.velocity.clone()),
    ];
    let mut arrays = vec![Array::new(format!("{prefix}distribution"), &axes, planes, stride)];
    for (name, values) in FIELDS.iter().zip(field.equations.values.chunks_mut(domain.z.len() * domain.modes.len())) {
        let array = Array::new::<f64>(format!("{prefix}{name}"), &axes[2..5], vec![cast_slice_mut(values)], 2);
        arrays.push(array.shared_by(&domain.velocity_space));
    }
    arrays.extend(shear.map(|shear| shear.array(prefix).shared_by(&domain.all)));
    arrays
}
