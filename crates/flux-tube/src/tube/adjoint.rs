//! The transpose of the linear problem. With NH = H − g, the stencils and collisions A, and Ω = ω_*,
//!
//! ```text
//! L g = (A + iΩN) H,        L† g = (A + iNΩ) H
//! ```
//!
//! A and N are symmetric in the product Σ W a(−v∥) b(v∥), with W the free energy's weights and no conjugate. So if
//! L†g = λg, then W H(−v∥) is a left eigenvector of L, and the same kernels serve both. An outflow boundary lacks that
//! symmetry.

use super::Pencil;
use numerics::Complex;
use rayon::prelude::*;

impl Pencil {
    /// The problem of L†.
    pub fn transposed(mut self) -> Self {
        let (model, slabs) = (self.model(), self.model().domain.slabs());
        let stiffness = |row: usize, field: usize| {
            let own = |slab: usize| {
                let unit = [0, 1, 2].map(|n| f64::from(n == field).into());
                let (parts, mut moments) = (Vec::from_iter(self.adiabatic_part(slab, row, unit)), [Complex::ZERO; 2]);
                self.moments(&parts[..self.points()], &mut moments);
                self.row_sources(slab, row)(&moments)[field].re
            };
            self.tube.field.matrix(model, row)[field][field] + (0..slabs).map(own).sum::<f64>()
        };
        let compliance = |row: usize| [0, 1, 2].map(|n| if n < model.fields() { 1.0 / stiffness(row, n) } else { 0.0 });
        self.compliances = (0..self.rows()).into_par_iter().map(compliance).collect();
        self
    }

    pub(super) fn is_transposed(&self) -> bool {
        !self.compliances.is_empty()
    }

    /// Calls `work` with each slab and row, and its values against v∥.
    fn each_row(&self, values: &mut [Complex], work: impl Fn(usize, usize, &mut [Complex]) + Sync) {
        values.par_chunks_mut(self.rows() * self.points()).enumerate().for_each(|(slab, values)| {
            values.chunks_mut(self.points()).enumerate().for_each(|(row, values)| work(slab, row, values));
        });
    }

    /// Adds `factor` times the H − g that these fields make.
    fn add_part(&self, values: &mut [Complex], fields: &[[Complex; 3]], factor: impl Fn(Complex) -> Complex + Sync) {
        self.each_row(values, |slab, row, values| {
            let parts = self.adiabatic_part(slab, row, fields[row]).zip(self.drive(slab, row, Complex::ZERO));
            values.iter_mut().zip(parts).for_each(|(value, (part, drive))| *value += factor(drive) * part);
        });
    }

    /// The fields of a distribution that is given as H.
    pub(super) fn fields_of_whole(&self, whole: &[Complex]) -> Vec<[Complex; 3]> {
        let each = self.sources(whole).into_iter().zip(&self.compliances);
        each.map(|(sources, compliance)| [0, 1, 2].map(|n| sources[n] * compliance[n])).collect()
    }

    /// H, and the fields.
    fn whole(&self, g: &[Complex]) -> (Vec<Complex>, Vec<[Complex; 3]>) {
        let (model, mut whole) = (self.model(), g.to_vec());
        let respond = |(row, sources): (usize, [Complex; 3])| {
            let [potential, vector, compression] =
                self.tube.field.respond(row, model.plasma.adiabatic_response(), sources);
            [potential, vector * f64::from(model.magnetic()), compression]
        };
        let fields: Vec<[Complex; 3]> = self.sources(g).into_iter().enumerate().map(respond).collect();
        self.add_part(&mut whole, &fields, |_| Complex::ONE);
        (whole, fields)
    }

    /// Multiplies each value by a function of σ + iω_*.
    pub(super) fn drive_all(&self, values: &mut [Complex], pole: Complex, factor: fn(Complex) -> Complex) {
        self.each_row(values, |slab, row, values| {
            values.iter_mut().zip(self.drive(slab, row, pole)).for_each(|(value, drive)| *value *= factor(drive));
        });
    }

    /// Turns Lg into L†g.
    pub(super) fn transpose_product(&self, g: &[Complex], product: &mut [Complex]) {
        let (mut whole, fields) = self.whole(g);
        self.add_part(product, &fields, |drive| -drive);
        self.drive_all(&mut whole, Complex::ZERO, |drive| drive);
        self.add_part(product, &self.fields_of_whole(&whole), |_| Complex::ONE);
    }

    /// L†'s eigenvector, from L's, if A kept each particle's energy: it then commutes with Ω, and H† = H/(λ + iΩ).
    pub fn adjoint_guess(&self, rate: Complex, g: &[Complex]) -> Vec<Complex> {
        let mut guess = self.whole(g).0;
        self.drive_all(&mut guess, rate, |drive| drive.inv());
        let fields = self.fields_of_whole(&guess);
        self.add_part(&mut guess, &fields, |_| -Complex::ONE);
        guess
    }

    /// L's left eigenvector, from L†'s right one.
    pub fn left(&self, g: &[Complex]) -> Vec<Complex> {
        let mut left = self.whole(g).0;
        self.each_row(&mut left, |slab, row, values| {
            let weight = self.weight(slab, row);
            values.reverse();
            values.iter_mut().for_each(|value| *value *= weight);
        });
        left
    }
}
