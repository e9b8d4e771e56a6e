//! Collisions on a device, which must hold all of velocity space.

use super::rows::Rows;
use crate::model::Model;
use crate::step::collisions::{AROUND_ORBIT, Collisions, SHAPES};
use device::{Array, Device, Kernel, Source};
use fearless_simd::Level;
use numerics::simd::Real;
use plasma::CollisionModel;
use std::io;

pub struct Collider<T> {
    /// It works out the tables and the stages.
    pub host: Collisions<T>,
    tables: Array<T>,
    coupling: Array<[f64; 2]>,
    /// That of each plane in ∫d³v.
    weights: Array<T>,
    bessel: Array<[T; 2]>,
    losses: Array<[T; 2]>,
    amplitudes: Array<[T; 2]>,
    kernels: [Kernel; 3],
}

impl<T: Real> Collider<T> {
    /// `rows` has the code of `rows.c`. It must be tuned before use.
    pub fn new(
        device: &Device,
        model: &Model,
        (kind, level): (CollisionModel, Level),
        rows: Source,
    ) -> io::Result<Self> {
        let (host, domain) = (Collisions::new(model, kind, level)?, &model.domain);
        let (sizes, columns, (tables, coupling)) =
            (host.sizes, domain.z.len() * domain.modes.len(), host.plain_tables(model));
        let weights = (0..domain.planes())
            .map(|plane| domain.plane(plane))
            .map(|(_, moment, z)| model.grid.velocity_weight(moment, z));
        let source = rows
            .define_all([("SPECIES", sizes.species), ("MAGNETIC_MOMENTS", sizes.moments), ("PARTNERS", sizes.partners)])
            .define_all([("PROFILES", sizes.profiles()), ("SHAPES", SHAPES), ("AROUND_ORBIT", AROUND_ORBIT)]);
        let program = device.compile(source.code(include_str!("collisions.c")))?;
        Ok(Self {
            tables: device.upload(&tables)?,
            coupling: device.upload(&coupling)?,
            weights: device.upload(&weights.map(T::from_f64).collect::<Vec<_>>())?,
            bessel: device.array(host.bessel.len())?,
            losses: device.array(columns * sizes.slabs() * sizes.partners * 3)?,
            amplitudes: device.array(columns * sizes.species * sizes.partners * 3)?,
            kernels: program.kernels(["sum_losses", "restore_losses", "collide"])?,
            host,
        })
    }

    pub fn tune(&mut self, model: &Model) {
        self.host.tune(model);
        self.bessel.write(0, &self.host.bessel);
    }

    /// As [`Collisions::apply`]. Gill's register is dead between steps, and holds H.
    pub fn apply(&self, rows: &Rows<T>, chi: &Array<[T; 2]>, weights: [f64; 3]) {
        let Self { tables, bessel, losses, amplitudes, kernels: [sum_losses, restore_losses, collide], .. } = self;
        let (Rows { current, next, register: h, moments, planes, profiles, .. }, [a, b, c]) =
            (rows, weights.map(T::from_f64));
        sum_losses.items(
            rows.items(),
            2 * h.bytes(),
            &[current, chi, &planes[0], profiles, tables, bessel, &self.weights, h, losses],
        );
        restore_losses.items(amplitudes.len(), losses.bytes(), &[losses, &self.coupling, amplitudes]);
        collide.items(
            rows.items(),
            4 * h.bytes(),
            &[current, next, moments, profiles, tables, bessel, h, amplitudes, &a, &b, &c],
        );
    }
}
