//! [Trapped electrons](global::trapped) beside the markers. Every rank has all of them.

use crate::model::Model;
use crate::scheme::{Harmonics, Scheme};
use global::trapped::{Electrons, Mesh};
use numerics::simd::Real;
use plasma::shape::{DIRECTION, FIELD, TRANSFORM};

pub struct Trapped {
    pub electrons: Electrons,
    pub links: Vec<([usize; 2], [f64; 2])>,
}

impl Trapped {
    pub fn new<T: Real>(model: &Model, scheme: &dyn Scheme<T>) -> Option<Self> {
        let (points, plasma, torus) = (model.trapped_points?, &model.plasma, &model.plasma.torus);
        let line = |radius: f64, angle: f64| match torus
            .annulus
            .shape
            .as_ref()
            .map(|own| own.table.at([radius, angle, 0.0]))
        {
            Some(at) => [at[FIELD], at[DIRECTION + 2] / at[TRANSFORM] + at[DIRECTION + 1]],
            None => torus.line(radius, angle),
        };
        let turning = |radius: f64| {
            model
                .flow
                .map_or(0.0, |flow| plasma.rho_star * flow.at(radius)[2] / torus.flux_gradient(radius) + flow.frame)
        };
        let Harmonics { radii, waves, links } = scheme.harmonics();
        let mesh = Mesh { radii, waves: &waves, line: &line, turning: &turning };
        Some(Self { electrons: Electrons::new(plasma, points, &mesh), links })
    }
}
