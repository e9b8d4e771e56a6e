//! The linear problem ∂g/∂t = Lg of one ballooning mode, for eigenvalue solvers. Vectors are g as
//! `[slab][z][mode][v∥]`, in `f64` on one rank.

use super::stencil::Pass;
use super::stepper::Stepper;
use super::{Model, Tube};
use crate::grid::Point;
use numerics::Complex;
use numerics::simd::Level;
use rayon::prelude::*;

pub struct Pencil {
    pub(super) tube: Stepper<f64>,
    /// √F and v∥ √F, as the columns of a matrix.
    profiles: Vec<Complex>,
    /// Once it is transposed: by row, the fields that H's unit sources make.
    pub(super) compliances: Vec<[f64; 3]>,
}

impl Pencil {
    pub fn new(model: Model, level: Level) -> std::io::Result<Self> {
        let (root, speed) = (&model.grid.root, &model.grid.speed);
        let profiles = root
            .iter()
            .map(Complex::from)
            .chain(root.iter().zip(speed).map(|(root, speed)| (root * speed).into()))
            .collect();
        Stepper::new(model, level).map(|tube| Self { tube, profiles, compliances: Vec::new() })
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

    /// Each field's ψ in one row.
    pub(super) fn shapes(&self, slab: usize, row: usize) -> [f64; 3] {
        let species = &self.model().plasma.kinetic[slab / self.model().grid.moment.len()];
        self.tube.field.shapes(slab * self.rows() + row, species.thermal_speed())
    }

    /// Σ √F g and Σ v∥ √F g of each run of v∥ in `values`.
    pub(super) fn moments(&self, values: &[Complex], moments: &mut [Complex]) {
        dense::multiply_adjoint(moments, &self.profiles, self.points(), values);
    }

    /// What one row's moments add to the sources of the three fields.
    pub(super) fn row_sources(&self, slab: usize, row: usize) -> impl Fn(&[Complex]) -> [Complex; 3] {
        let weights = self.shapes(slab, row).map(|shape| self.tube.field.charge[self.plane(slab, row)] * shape);
        move |moments| [weights[0] * moments[0], weights[1] * moments[1], weights[2] * moments[0]]
    }

    /// The sources of the fields, by row.
    pub(super) fn sources(&self, values: &[Complex]) -> Vec<[Complex; 3]> {
        let (rows, mut moments) = (self.rows(), vec![Complex::ZERO; 2 * values.len() / self.points()]);
        moments
            .par_chunks_mut(2 * rows)
            .zip(values.par_chunks(rows * self.points()))
            .for_each(|(moments, values)| self.moments(values, moments));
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
        let (operator, shapes) = (&self.tube.operator, self.shapes(slab, row));
        let response = operator.planes[self.plane(slab, row)].response;
        let (even, odd) =
            (response * (shapes[0] * fields[0] + shapes[2] * fields[2]), response * shapes[1] * fields[1]);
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
        let ([still, moving], ky) = (operator.planes[self.plane(slab, row)].drive, operator.modes[0][1]);
        operator.profiles.square.iter().map(move |square| pole + Complex::I * ky * (still + square * moving))
    }

    /// That of one row's points in the free energy.
    pub(super) fn weight(&self, slab: usize, row: usize) -> f64 {
        let (model, (species, moment, z)) = (self.model(), self.model().domain.plane(self.plane(slab, row)));
        let pressure = model.plasma.kinetic[species].density * model.plasma.kinetic[species].temperature;
        pressure * model.grid.average[z] * model.grid.velocity_weight(moment, z)
    }

    /// The vector whose plain product with another is their product in the free energy: H, weighted.
    pub fn dual(&self, g: &[Complex]) -> Vec<Complex> {
        let (model, mut dual) = (self.model(), g.to_vec());
        let respond = |(row, sources)| self.tube.field.respond(row, model.plasma.adiabatic_response(), sources);
        let fields: Vec<[Complex; 3]> = self.sources(g).into_iter().enumerate().map(respond).collect();
        dual.par_chunks_mut(self.rows() * self.points()).enumerate().for_each(|(slab, values)| {
            for (row, values) in values.chunks_mut(self.points()).enumerate() {
                let (weight, parts) = (self.weight(slab, row), self.adiabatic_part(slab, row, fields[row]));
                values.iter_mut().zip(parts).for_each(|(value, part)| *value = weight * (*value + part));
            }
        });
        dual
    }
}
