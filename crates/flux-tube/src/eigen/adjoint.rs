//! The adjoint of the linear problem. With NH = H − g, the stencils and collisions A, and Ω = ω_*,
//!
//! ```text
//! L g = (A + iΩN) H,        L† g = (A† + iNΩ) H
//! ```
//!
//! Adjoints are in the product Σ W a b, with W the free energy's weights and no conjugate. If L†g = λg, then WH is a
//! left eigenvector of L.
//!
//! A† is A with streaming and the mirror force reversed, so the same kernels serve both. That rests on no symmetry of
//! the plasma, only on the free-energy theorem: those two terms conserve it, and dissipation, collisions and N are
//! self-adjoint. Drifts and drive are diagonal, and may be any function of θ, v∥ and μ. An outflow boundary breaks the
//! theorem, and has no adjoint here.

use super::linear_operator::LinearOperator;
use numerics::Complex;

impl LinearOperator {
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
            self.tube.field.equations.matrix(row)[field][field] + (0..slabs).map(own).sum::<f64>()
        };
        let compliance = |row: usize| [0, 1, 2].map(|n| if n < model.fields() { 1.0 / stiffness(row, n) } else { 0.0 });
        self.compliances = parallel::map(0..self.rows(), compliance);
        self.tube.operator.reverse_orbits();
        self
    }

    pub(super) fn is_transposed(&self) -> bool {
        !self.compliances.is_empty()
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
        let (mut fields, mut whole) = (self.fields(g), g.to_vec());
        fields.iter_mut().for_each(|own| own[self.model().fields()..].fill(Complex::ZERO));
        self.add_part(&mut whole, &fields, |_| Complex::ONE);
        (whole, fields)
    }

    /// Multiplies each value by a function of σ + iω_*.
    pub(super) fn drive_all(&self, values: &mut [Complex], pole: Complex, factor: fn(Complex) -> Complex) {
        self.each_row(values, |slab, row, values| {
            values.iter_mut().zip(self.drive(slab, row, pole)).for_each(|(value, drive)| *value *= factor(drive));
        });
    }

    /// Turns (A† + iΩN) H, which the kernels give, into L†g.
    pub(super) fn transpose_product(&self, g: &[Complex], product: &mut [Complex]) {
        let (mut whole, fields) = self.whole(g);
        self.add_part(product, &fields, |drive| -drive);
        self.drive_all(&mut whole, Complex::ZERO, |drive| drive);
        self.add_part(product, &self.fields_of_whole(&whole), |_| Complex::ONE);
    }

    /// A start for the search for L†'s eigenvector, from L's: H†(v∥) = H(−v∥)/(λ + iΩ). It would be exact if all
    /// frequencies were even in v∥ and A kept each particle's energy.
    pub fn adjoint_guess(&self, rate: Complex, g: &[Complex]) -> Vec<Complex> {
        let mut guess = self.whole(g).0;
        guess.chunks_mut(self.points()).for_each(<[Complex]>::reverse);
        self.drive_all(&mut guess, rate, |drive| drive.inv());
        let fields = self.fields_of_whole(&guess);
        self.add_part(&mut guess, &fields, |_| -Complex::ONE);
        guess
    }

    /// L's left eigenvector, from L†'s right one.
    pub fn left(&self, g: &[Complex]) -> Vec<Complex> {
        let mut left = self.whole(g).0;
        self.each_row(&mut left, |slab, row, values| {
            let weight = self.volume(slab, row);
            values.iter_mut().for_each(|value| *value *= weight);
        });
        left
    }
}
