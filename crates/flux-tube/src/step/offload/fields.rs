//! The fields on a device. The host works out their tables, and carries what ranks must share.

use crate::model::Model;
use crate::operator::{Field, FieldEquations, zonal_modes};
use crate::terms;
use device::{Array, Device, Kernel, Source};
use num_complex::Complex;
use numerics::simd::Real;
use std::io;
use std::time::Duration;

pub struct Fields<T> {
    /// Its values are those of the last [`Self::fetch`].
    pub host: Field<T>,
    /// χ₀ of every row, and then χ₁.
    pub chi: Array<[T; 2]>,
    values: Array<Complex<f64>>,
    ghosts: Array<Complex<f64>>,
    shapes: Array<T>,
    responses: Array<f64>,
    charges: Array<f64>,
    /// The [`terms::current_coupling`] of each slab.
    currents: Array<f64>,
    gauge: Array<f64>,
    averages: Array<f64>,
    adiabatic: Array<f64>,
    means: Array<f64>,
    kernels: [Kernel; 5],
}

impl<T: Real> Fields<T> {
    /// It must be tuned before use.
    pub fn new(device: &Device, model: &Model, source: Source) -> io::Result<Self> {
        let (domain, host) = (&model.domain, Field::new(model));
        let currents = (0..domain.planes())
            .step_by(domain.z.len())
            .map(|plane| terms::current_coupling(&model.plasma.kinetic[domain.plane(plane).0]));
        let gauge = model.modes().iter().map(|mode| f64::from(mode.kx != 0.0 || mode.ky != 0.0));
        let program = device.compile(source.code(include_str!("fields.c")))?;
        Ok(Self {
            chi: device.array(host.gyroaveraged.iter().map(Vec::len).sum())?,
            values: device.array(host.equations.values.len())?,
            ghosts: device.array(host.ghosts.len())?,
            shapes: device.array(host.bessel.len() + host.compression.len())?,
            responses: device.array(4 * host.equations.response.len())?,
            charges: device.upload(&host.charge)?,
            currents: device.upload(&currents.collect::<Vec<_>>())?,
            gauge: device.upload(&gauge.collect::<Vec<_>>())?,
            averages: device.upload(&host.equations.zonal_weights)?,
            adiabatic: device.upload(&host.equations.adiabatic)?,
            means: device.array(3 * zonal_modes(model))?,
            kernels: program.kernels(["sum_sources", "respond", "average_zonal", "add_zonal", "gyroaverage"])?,
            host,
        })
    }

    pub fn tune(&mut self, model: &Model) {
        self.host.tune(model);
        self.shapes.write(0, &self.host.bessel);
        self.shapes.write(self.host.bessel.len(), &self.host.compression);
        self.responses.write(0, bytemuck::cast_slice(&self.host.equations.response));
    }

    /// As [`Field::solve`].
    pub fn solve(&mut self, model: &Model, moments: &Array<[T; 2]>) -> Duration {
        let Self {
            values, shapes, responses, means, kernels: [sum_sources, respond, average_zonal, add_zonal, _], ..
        } = &*self;
        let (domain, adiabatic, zonal) = (&model.domain, &self.adiabatic, means.len() / 3);
        sum_sources.items(
            values.len(),
            moments.bytes() + shapes.bytes(),
            &[moments, shapes, &self.charges, &self.currents, values],
        );
        let mut waited = values.sum_over(&domain.velocity_space);
        respond.items(
            responses.len() / 4,
            2 * values.bytes() + responses.bytes(),
            &[values, responses, &self.gauge, adiabatic],
        );
        if zonal > 0 {
            average_zonal.items(zonal, 0, &[values, responses, &self.averages, adiabatic, &(zonal as u32), means]);
            waited += means.sum_over(&domain.along_z);
            add_zonal.items(zonal * domain.z.len(), 0, &[values, responses, means, adiabatic, &(zonal as u32)]);
        }
        if domain.ghosts() > 0 {
            self.fetch();
        }
        waited + self.gyroaverage(model)
    }

    fn gyroaverage(&mut self, model: &Model) -> Duration {
        let waited = self.host.exchange_ghosts(model);
        self.ghosts.write(0, &self.host.ghosts);
        let Self { values, ghosts, shapes, currents, chi, .. } = &*self;
        self.kernels[4].items(
            self.host.bessel.len(),
            chi.bytes() + shapes.bytes(),
            &[values, ghosts, shapes, currents, chi],
        );
        waited
    }

    pub fn fetch(&mut self) {
        self.values.read(0, &mut self.host.equations.values);
    }

    pub fn copy(&self) -> FieldEquations {
        let mut copy = self.host.equations.clone();
        self.values.read(0, &mut copy.values);
        copy
    }

    /// Takes the host's values.
    pub fn restore(&mut self, model: &Model) {
        self.values.write(0, &self.host.equations.values);
        self.gyroaverage(model);
    }
}
