//! The operator L of the linear problem ∂g/∂t = Lg of one ballooning mode, for eigenvalue solvers. Vectors are g as
//! `[slab][z][mode][v∥]`, in `f64` on one rank.

use crate::grid::Point;
use crate::model::Model;
use crate::operator::Weights;
use crate::step::{Pass, Stepper, Tube};
use numerics::Complex;
use numerics::simd::Level;

pub struct LinearOperator {
    pub(crate) tube: Stepper<f64>,
    /// √F and v∥ √F, as the columns of a matrix.
    profiles: Vec<Complex>,
    /// Once it is transposed: by row, the fields that H's unit sources make.
    pub(super) compliances: Vec<[f64; 3]>,
}

impl LinearOperator {
    pub fn new(model: Model, level: Level) -> std::io::Result<Self> {
        let (root, speed) = (&model.grid.root, &model.grid.speed);
        let profiles = root
            .iter()
            .map(Complex::from)
            .chain(root.iter().zip(speed).map(|(root, speed)| (root * speed).into()))
            .collect();
        Stepper::new(model, level).map(|tube| Self { tube, profiles, compliances: Vec::new() })
    }

    /// The tables of the drift and drive frequencies, so that a test can break their symmetries.
    pub fn frequencies_mut(&mut self) -> &mut [f64] {
        &mut self.tube.operator.frequencies
    }

    pub fn model(&self) -> &Model {
        &self.tube.model
    }

    /// The (z, mode) of one slab.
    pub(super) fn rows(&self) -> usize {
        self.model().domain.slab_rows()
    }

    /// The points in v∥.
    pub(super) fn points(&self) -> usize {
        self.model().grid.velocity.len()
    }

    /// The plane that holds a row.
    pub(super) fn plane(&self, slab: usize, row: usize) -> usize {
        (slab * self.rows() + row) / self.model().grid.modes.len()
    }

    pub fn sampled(&mut self, g: &(dyn Fn(Point) -> Complex + Sync)) -> Vec<Complex> {
        self.tube.fill(g);
        self.tube.values()
    }

    /// The tube, with g as its state.
    pub fn load(&mut self, g: &[Complex]) -> &mut dyn Tube {
        let index = self.model().grid.indexing();
        self.tube.fill(&|point| g[index(point)]);
        &mut self.tube
    }

    /// Lg, by the kernels that time steps use.
    pub fn apply(&mut self, g: &[Complex]) -> Vec<Complex> {
        self.load(g);
        self.tube.sweep(Pass::Rate);
        self.tube.collide([1.0, 0.0, 1.0]);
        let mut product = self.tube.arrays.state.read(&self.tube.arrays.state.next, self.points());
        if self.is_transposed() {
            self.transpose_product(g, &mut product);
        }
        product
    }

    /// The part of Lg that collisions make.
    pub fn collision_rate(&mut self, g: &[Complex]) -> Vec<Complex> {
        self.load(g);
        self.tube.collide([0.0, 0.0, 1.0]);
        self.tube.arrays.state.read(&self.tube.arrays.state.next, self.points())
    }

    /// Those of one plane, by v∥. All turns of a ballooning mode have the same.
    pub(super) fn weights(&self, plane: usize) -> Vec<Weights<f64>> {
        let operator = &self.tube.operator;
        let at = |v: usize| operator.weights(plane, &operator.planes[plane], operator.factors[0][0], |table| table[v]);
        (0..self.points()).map(at).collect()
    }

    /// Each field's ψ in one row.
    fn couplings(&self, slab: usize, row: usize) -> [f64; 3] {
        let species = &self.model().plasma.kinetic[slab / self.model().grid.moment.len()];
        self.tube.field.couplings(slab * self.rows() + row, species)
    }

    /// Σ √F g and Σ v∥ √F g of each run of v∥ in `values`.
    pub(super) fn moments(&self, values: &[Complex], moments: &mut [Complex]) {
        dense::multiply_adjoint(moments, &self.profiles, self.points(), values);
    }

    /// What one row's moments add to the sources of the three fields.
    pub(super) fn row_sources(&self, slab: usize, row: usize) -> impl Fn(&[Complex]) -> [Complex; 3] {
        let weights =
            self.couplings(slab, row).map(|coupling| self.tube.field.charge[self.plane(slab, row)] * coupling);
        move |moments| [weights[0] * moments[0], weights[1] * moments[1], weights[2] * moments[0]]
    }

    /// The sources of the fields, by row.
    pub(super) fn sources(&self, values: &[Complex]) -> Vec<[Complex; 3]> {
        let (rows, mut moments) = (self.rows(), vec![Complex::ZERO; 2 * values.len() / self.points()]);
        let len = rows * self.points();
        parallel::for_chunks(&mut moments, 2 * rows, 1, &|slab, moments| {
            self.moments(&values[slab * len..][..len], moments)
        });
        let mut totals = vec![[Complex::ZERO; 3]; rows];
        for (slab, moments) in moments.chunks(2 * rows).enumerate() {
            for (row, (total, moments)) in totals.iter_mut().zip(moments.chunks(2)).enumerate() {
                total.iter_mut().zip(self.row_sources(slab, row)(moments)).for_each(|(total, source)| *total += source);
            }
        }
        totals
    }

    /// H − g against v∥ in one row, for these fields.
    pub(super) fn adiabatic_part(
        &self,
        slab: usize,
        row: usize,
        fields: [Complex; 3],
    ) -> impl Iterator<Item = Complex> {
        let (operator, couplings) = (&self.tube.operator, self.couplings(slab, row));
        let response = operator.planes[self.plane(slab, row)].response;
        let (even, odd) =
            (response * (couplings[0] * fields[0] + couplings[2] * fields[2]), response * couplings[1] * fields[1]);
        operator
            .profiles
            .root
            .iter()
            .zip(&operator.profiles.speed)
            .map(move |(root, speed)| root * (even + speed * odd))
    }

    /// σ + iω_* against v∥ in one row.
    pub(super) fn drive(&self, slab: usize, row: usize, pole: Complex) -> impl Iterator<Item = Complex> {
        let operator = &self.tube.operator;
        let (drive, ky) = (operator.frequencies(self.plane(slab, row)).drive, operator.modes[0].ky);
        drive.iter().map(move |drive| pole + Complex::I * ky * drive)
    }

    /// The weight of one row's points in the free energy.
    pub(super) fn volume(&self, slab: usize, row: usize) -> f64 {
        let (model, (species, moment, z)) = (self.model(), self.model().domain.plane(self.plane(slab, row)));
        let pressure = model.plasma.kinetic[species].density * model.plasma.kinetic[species].temperature;
        pressure * model.grid.average[z] * model.grid.velocity_weight(moment, z)
    }

    /// Has the threads call `work` with each slab and row, and its values against v∥.
    pub(super) fn each_row(&self, values: &mut [Complex], work: impl Fn(usize, usize, &mut [Complex]) + Sync) {
        parallel::for_chunks(values, self.rows() * self.points(), 1, &|slab, values| {
            values.chunks_mut(self.points()).enumerate().for_each(|(row, values)| work(slab, row, values));
        });
    }

    /// All three fields of g, by row. In an electrostatic run A∥ is that of the stand-in for β.
    pub(super) fn fields(&self, g: &[Complex]) -> Vec<[Complex; 3]> {
        let respond = |(row, sources)| self.tube.field.equations.respond(row, sources);
        self.sources(g).into_iter().enumerate().map(respond).collect()
    }

    /// H, weighted: the vector whose plain product with another is their product in the free energy. The Krylov methods
    /// measure lengths by it.
    pub fn dual(&self, g: &[Complex]) -> Vec<Complex> {
        let (fields, mut dual) = (self.fields(g), g.to_vec());
        self.each_row(&mut dual, |slab, row, values| {
            let (weight, parts) = (self.volume(slab, row), self.adiabatic_part(slab, row, fields[row]));
            values.iter_mut().zip(parts).for_each(|(value, part)| *value = weight * (*value + part));
        });
        dual
    }
}
