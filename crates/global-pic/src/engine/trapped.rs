//! [Trapped electrons](global::trapped) beside the markers. Every rank has all of them.

use super::state::Engine;
use crate::model::Model;
use crate::scheme::{Harmonics, Scheme};
use global::trapped::{Electrons, Mesh};
use numerics::Complex;
use numerics::simd::Real;
use plasma::shape::{DIRECTION, FIELD, TRANSFORM};

pub struct Trapped {
    pub electrons: Electrons,
    links: Vec<([usize; 2], [f64; 2])>,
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

impl<T: Real> Engine<T> {
    /// Finds the field of the markers' charge that has just been collected, and of any trapped electrons, which collide in it
    /// for this time. Their charge then stays with the markers'.
    pub fn find_field(&mut self, time: f64) {
        let Some(Trapped { mut electrons, links }) = self.trapped.take() else { return self.update_field() };
        let ions = self.scheme.stored()[0].1.to_vec();
        let settled = electrons.settle(time, &mut |charge, potential| {
            let modes = self.scheme.stored().swap_remove(0).1;
            modes.copy_from_slice(&ions);
            links.iter().for_each(|&([wave, mode], [_, part])| modes[mode] += charge[wave] * part);
            self.solve();
            let modes = self.scheme.potential();
            potential.fill(Complex::ZERO);
            links.iter().for_each(|&([wave, mode], [part, _])| potential[wave] += modes[mode] * part);
        });
        self.failure = self.failure.take().or(settled.err());
        self.trapped = Some(Trapped { electrons, links });
        self.synthesise();
    }

    pub fn electrons(&mut self) -> Option<&mut Electrons> {
        self.trapped.as_mut().map(|own| &mut own.electrons)
    }
}
