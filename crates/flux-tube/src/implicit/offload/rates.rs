//! The explicit terms on a device, at this rank's planes of every mode.

use super::bracket::{Bracket, Planes};
use super::grid::{self, Grid};
use crate::implicit::fixed::Fixed;
use crate::implicit::rates::{self, hyperdiffusion};
use crate::setup::{Wavenumbers, is_bulk};
use device::{Array, Device, Kernel};
use numerics::simd::Real;
use std::io;

const GROUP: usize = 128;

pub struct Rates<T> {
    pub bracket: Option<Bracket<T>>,
    pub waves: Array<[T; 4]>,
    force: Array<T>,
    add_linear: Kernel,
}

impl<T: Real> Rates<T> {
    pub fn new(device: &Device, fixed: &Fixed<T>, lanes: usize, host: &rates::Rates<T>) -> io::Result<Self> {
        let (Fixed { model, layout, chains, .. }, plasma) = (fixed, &fixed.model.plasma);
        let span = layout.span(&host.planes);
        let source = |group: usize| {
            grid::source(fixed, lanes, group)
                .define_all([("FIRST_POINT", span.start), ("OWN_POINTS", span.len())])
                .define("NONLINEAR", matches!(model.grid.wavenumbers, Wavenumbers::Box { .. }))
                .define("FORCED", host.force.is_some())
                .table("DRIFT_LIMITS", model.max_drift_frequency.iter().copied())
                .indices("SLOWED", plasma.kinetic.iter().map(|species| usize::from(!is_bulk(plasma, species))))
                .code(include_str!("rates.c"))
        };
        let waves = chains.order.iter().map(|&index| {
            let mode = &model.grid.modes[index];
            [mode.kx, mode.ky, hyperdiffusion(model, index), mode.multiplicity].map(T::from_f64)
        });
        Ok(Self {
            bracket: Bracket::new(device, fixed, span.len(), source)?,
            waves: device.upload(&Vec::from_iter(waves))?,
            force: device.upload(host.force.as_ref().map_or(&[][..], |force| &force.rows))?,
            add_linear: device.compile(source(GROUP))?.kernel("add_linear")?,
        })
    }

    /// If `measured`, their power goes to the tally.
    pub fn apply(&self, grid: &Grid<T>, planes: Planes<T>, measured: bool) {
        let Planes { values, fields, shapes, rates } = planes;
        self.bracket.iter().for_each(|bracket| bracket.apply(grid, &self.waves, planes));
        self.add_linear.items(
            values.len() / 4,
            (2 + usize::from(self.bracket.is_some())) * values.bytes() + shapes.bytes(),
            &[
                values,
                fields,
                shapes,
                &grid.particles,
                &self.waves,
                &self.force,
                rates,
                &u32::from(measured),
                &grid.tally,
            ],
        );
    }
}
