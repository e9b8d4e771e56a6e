//! The implicit field equations of one chain.
//!
//! A change δΦ of the fields adds (Z/T) δχ to the right-hand side of [`Streaming`], and so adds R δΦ to the fields'
//! sources. R is found a column at a time, and K₀ − R is inverted once for each length of step (Kotschenreuther, Rewoldt
//! & Tang, Comput. Phys. Commun. 88, 128 (1995)). It is real, because the drifts and the drive are explicit.

use super::particles::Coupling;
use super::streaming::{Parities, Streaming};
use crate::model::Model;
use crate::terms;
use fearless_simd::{Level, prelude::*};
use fearless_simd_macros::simd;
use numerics::simd::{Real, Vector, lanes};
use numerics::{Complex, dispatch};

/// K₀ of one chain.
pub struct Vacuum {
    /// `[mode][z][field]`.
    pub diagonal: Vec<f64>,
    /// With adiabatic electrons and ky = 0: each z's weight in ⟨φ⟩, and its response to that.
    pub zonal: Vec<[f64; 2]>,
    fields: usize,
}

impl Vacuum {
    pub fn new(model: &Model, modes: &[usize]) -> Self {
        let (grid, plasma, fields) = (&model.grid, &model.plasma, model.fields());
        let screening = |z: usize| {
            let kinetic = plasma.kinetic.iter().enumerate().map(|(n, own)| own.screening() * model.density(n, z));
            kinetic.sum::<f64>() + model.adiabatic_response(z)
        };
        let points = || modes.iter().flat_map(|&mode| (0..grid.metric.len()).map(move |z| (&grid.modes[mode], z)));
        let diagonal = points().flat_map(|(mode, z)| {
            let mut own = terms::vacuum_response(&model.physics, grid.metric[z].wavenumber_squared(mode.kx, mode.ky));
            own[0] += screening(z);
            own.into_iter().take(fields)
        });
        let (zonal, weights) =
            (grid.modes[modes[0]].ky == 0.0 && plasma.has_adiabatic_electrons(), model.zonal_weights());
        let zonal =
            points().filter(|_| zonal).map(|(_, z)| [weights[z] / modes.len() as f64, model.adiabatic_response(z)]);
        let zonal = zonal.collect();
        Self { diagonal: diagonal.collect(), zonal, fields }
    }

    /// Takes K₀Φ from `sources`.
    pub fn subtract(&self, fields: &[Complex], sources: &mut [Complex]) {
        sources.iter_mut().zip(fields).zip(&self.diagonal).for_each(|((source, field), own)| *source -= own * field);
        if !self.zonal.is_empty() {
            let mean: Complex =
                fields.iter().step_by(self.fields).zip(&self.zonal).map(|(own, [weight, _])| own * weight).sum();
            sources
                .iter_mut()
                .step_by(self.fields)
                .zip(&self.zonal)
                .for_each(|(source, [_, own])| *source += own * mean);
        }
    }

    /// ⟨Φ†K₀Φ⟩, with these weights on z.
    pub fn product(&self, average: &[f64], fields: &[Complex]) -> f64 {
        let mut sources = vec![Complex::ZERO; fields.len()];
        self.subtract(fields, &mut sources);
        let weight = |at: usize| average[at / self.fields % average.len()];
        -fields
            .iter()
            .zip(sources)
            .enumerate()
            .map(|(at, (field, source))| weight(at) * (field.conj() * source).re)
            .sum::<f64>()
    }
}

/// (K₀ − R)⁻¹ by rows, each padded to whole vectors.
#[derive(Default)]
pub struct Response<T>(pub Vec<T>);

impl<T: Real> Response<T> {
    /// `scratch` has room for two copies of the chain, and for its fluxes.
    pub fn new(
        level: Level,
        (coupling, streaming, periodic): (Coupling<T>, &Streaming<T>, bool),
        vacuum: &Vacuum,
        [given, solution, fluxes]: [&mut [T]; 3],
    ) -> Self {
        let (size, layout) = (vacuum.diagonal.len(), coupling.layout);
        let (mut unit, mut sources) = (vec![Complex::ZERO; size], vec![Complex::ZERO; size]);
        // The transpose, so that the columns of its inverse are the rows that are wanted.
        let mut matrix = vec![0.0; size * size];
        // The real and the imaginary part each carry a column.
        for column in (0..size).step_by(2) {
            unit.fill(Complex::ZERO);
            (unit[column], unit[column + 1]) = (Complex::ONE, Complex::I);
            given.fill(T::default());
            coupling.add_fields(level, &unit, 1.0, given);
            streaming.apply(level, layout, (periodic, Parities::of_sources(coupling.fields)), given, solution, fluxes);
            coupling.sources(level, solution, &mut sources);
            vacuum.subtract(&unit, &mut sources);
            for (row, source) in matrix.chunks_exact_mut(size).zip(&sources) {
                (row[column], row[column + 1]) = (-source.re, -source.im);
            }
        }
        dense::invert_real(&mut matrix);
        let padding = size.next_multiple_of(lanes::<T>(level)) - size;
        let rows =
            matrix.chunks_exact(size).flat_map(|row| row.iter().copied().chain(std::iter::repeat_n(0.0, padding)));
        Self(rows.map(T::from_f64).collect())
    }

    /// Replaces what the field equations lack by the δΦ that supplies it. `scratch` has room for two rows. A mode with no
    /// fields has an empty response.
    pub fn apply(&self, level: Level, values: &mut [Complex], scratch: &mut [T]) {
        if self.0.is_empty() {
            return values.fill(Complex::ZERO);
        }
        let (re, im) = scratch[..2 * self.0.len() / values.len()].split_at_mut(self.0.len() / values.len());
        let padded = values.iter().chain(std::iter::repeat(&Complex::ZERO));
        for ((re, im), value) in re.iter_mut().zip(&mut *im).zip(padded) {
            (*re, *im) = (T::from_f64(value.re), T::from_f64(value.im));
        }
        dispatch!(level, simd => multiply(simd, &self.0, [&*re, &*im], values));
    }
}

#[simd]
fn multiply<S: Simd, T: Real>(simd: S, matrix: &[T], [re, im]: [&[T]; 2], product: &mut [Complex]) {
    let (lanes, zero) = (Vector::<S, T>::LEN, Vector::<S, T>::splat(simd, T::default()));
    // Two rows at a time hide the latency of the sums.
    for (rows, product) in matrix.chunks_exact(2 * re.len()).zip(product.chunks_exact_mut(2)) {
        let ((first, second), mut sums) = (rows.split_at(re.len()), [zero; 4]);
        let rows = first.chunks_exact(lanes).zip(second.chunks_exact(lanes));
        for ((first, second), (re, im)) in rows.zip(re.chunks_exact(lanes).zip(im.chunks_exact(lanes))) {
            let (first, second) = (Vector::<S, T>::from_slice(simd, first), Vector::<S, T>::from_slice(simd, second));
            let (re, im) = (Vector::<S, T>::from_slice(simd, re), Vector::<S, T>::from_slice(simd, im));
            sums = [
                first.mul_add(re, sums[0]),
                first.mul_add(im, sums[1]),
                second.mul_add(re, sums[2]),
                second.mul_add(im, sums[3]),
            ];
        }
        product[0] = Complex::new(sums[0].reduce_sum().to_f64(), sums[1].reduce_sum().to_f64());
        product[1] = Complex::new(sums[2].reduce_sum().to_f64(), sums[3].reduce_sum().to_f64());
    }
}
