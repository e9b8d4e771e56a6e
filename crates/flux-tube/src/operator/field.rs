//! The fields' sources on the (v∥, μ) grid, and the gyro-averaged potential χ = χ₀ + v∥ χ₁ of [`terms`].

use super::equations::{FieldEquations, Response};
use crate::model::Model;
use crate::setup::REACH;
use crate::terms;
use crate::terms::Particle;
use bytemuck::{Zeroable, cast_slice_mut};
use num_complex::Complex;
use numerics::simd::Real;
use plasma::Species;
use std::time::{Duration, Instant};

/// Σ √F g and Σ v∥ √F g over this rank's v∥, each as (re, im).
pub type Moments<T> = [[T; 2]; 2];

/// Rows below which splitting a loop among threads costs more than it saves.
const ROWS_PER_TASK: usize = 2048;
/// The same where each row takes a Bessel function.
const BESSELS_PER_TASK: usize = 128;

pub struct Field<T> {
    /// J₀ of every row, ghosts included.
    pub bessel: Vec<T>,
    /// The same for the ψ of δB∥, if there is one.
    pub compression: Vec<T>,
    /// Each plane's weight in the sources.
    pub charge: Vec<f64>,
    pub equations: FieldEquations,
    /// `[field][below, above][z][mode]`.
    pub ghosts: Vec<Complex<f64>>,
    /// χ₀ and χ₁ of every row, ghosts included. The second is empty without A∥.
    pub gyroaveraged: [Vec<Complex<T>>; 2],
}

fn wide<T: Real>([re, im]: [T; 2]) -> Complex<f64> {
    Complex::new(re.to_f64(), im.to_f64())
}

impl<T: Real> Field<T> {
    /// It must be tuned before use.
    pub fn new(model: &Model) -> Self {
        let (grid, domain) = (&model.grid, &model.domain);
        let rows = domain.slabs() * domain.slab_rows();
        let charge = (0..domain.planes()).map(|plane| domain.plane(plane)).map(|place @ (species, moment, z)| {
            let (species, root) = (&model.plasma.kinetic[species], terms::root_equilibrium(model.particle(place)));
            species.charge * species.density * grid.velocity_weight(moment, z) * root
        });
        Self {
            bessel: vec![T::default(); rows],
            compression: vec![T::default(); if model.physics.compressible { rows } else { 0 }],
            charge: charge.collect(),
            equations: FieldEquations::new(model),
            ghosts: vec![Complex::ZERO; model.fields() * 2 * domain.ghosts() * domain.modes.len()],
            gyroaveraged: [rows, if model.magnetic() { rows } else { 0 }].map(|len| vec![Zeroable::zeroed(); len]),
        }
    }

    /// The ψ of each field in one row of this species. That of A∥ lacks its v∥.
    pub fn couplings(&self, row: usize, species: &Species) -> [f64; 3] {
        let j0 = self.bessel[row].to_f64();
        [j0, terms::current_coupling(species) * j0, self.compression.get(row).map_or(0.0, |value| value.to_f64())]
    }

    /// Works out all that depends on k⊥.
    pub fn tune(&mut self, model: &Model) {
        let (grid, domain, modes) = (&model.grid, &model.domain, model.modes());
        let depth = domain.slab_rows() / modes.len();
        let planes_per_task = BESSELS_PER_TASK.div_ceil(modes.len());
        let tabulate = |values: &mut [T], coupling: fn(Particle, f64) -> f64| {
            parallel::for_chunks(values, modes.len(), planes_per_task, &|plane, values| {
                let place @ (_, _, z) = domain.plane(plane / depth * domain.z.len());
                let metric = grid.metric_near(z, (plane % depth) as isize - domain.ghosts() as isize);
                let particle = Particle { metric, ..model.particle(place) };
                let radius = terms::gyroradius(particle);
                for (value, mode) in values.iter_mut().zip(modes) {
                    let argument = radius * metric.wavenumber_squared(mode.kx, mode.ky).sqrt();
                    *value = T::from_f64(coupling(particle, argument));
                }
            });
        };
        tabulate(&mut self.bessel, |_, argument| terms::potential_coupling(argument));
        tabulate(&mut self.compression, terms::compression_coupling);

        let moment =
            |power: i32| domain.velocity.clone().map(|v| grid.root[v].powi(2) * grid.speed[v].powi(power)).sum();
        let (density, pressure): (f64, f64) = (moment(0), moment(2));
        let mut response = std::mem::take(&mut self.equations.response);
        parallel::for_chunks(&mut response, modes.len(), 1, &|z, response| {
            response.fill(Response::default());
            for plane in (z..domain.planes()).step_by(domain.z.len()) {
                let particle = model.particle(domain.plane(plane));
                let (species, root) = (particle.species, terms::root_equilibrium(particle));
                let weight = self.charge[plane] * terms::boltzmann_response(species) * root;
                for (response, row) in response.iter_mut().zip(domain.first_row(plane)..) {
                    response.add([weight * density, weight * pressure], self.couplings(row, species));
                }
            }
        });
        domain.velocity_space.sum(cast_slice_mut(&mut response));
        self.equations.set_response(model, response);
    }

    /// Finds the fields and χ from each row's moments, and returns the time spent on messages. Sums
    /// run in a fixed order, whatever the threads.
    pub fn solve(&mut self, model: &Model, moments: &[Moments<T>]) -> Duration {
        let (domain, modes) = (&model.domain, model.modes());
        let mut values = std::mem::take(&mut self.equations.values);
        let planes_per_task = ROWS_PER_TASK.div_ceil(modes.len() * domain.slabs());
        parallel::for_chunks(&mut values, modes.len(), planes_per_task, &|index, total| {
            let (field, z) = (index / domain.z.len(), index % domain.z.len());
            let shapes = if field == 2 { &self.compression } else { &self.bessel };
            total.fill(Complex::ZERO);
            for plane in (z..domain.planes()).step_by(domain.z.len()) {
                let current = || terms::current_coupling(&model.plasma.kinetic[domain.plane(plane).0]);
                let weight = self.charge[plane] * if field == 1 { current() } else { 1.0 };
                let rows = moments[plane * modes.len()..].iter().zip(&shapes[domain.first_row(plane)..]);
                for (total, (moments, shape)) in total.iter_mut().zip(rows) {
                    *total += weight * shape.to_f64() * wide(moments[field % 2]);
                }
            }
        });
        let mut waited = Duration::ZERO;
        if domain.velocity_space.ranks() > 1 {
            let started = Instant::now();
            domain.velocity_space.sum(cast_slice_mut(&mut values));
            waited = started.elapsed();
        }

        self.equations.values = values;
        self.equations.solve(model);
        waited + self.gyroaverage(model)
    }

    /// Returns the time spent on messages.
    pub fn exchange_ghosts(&mut self, model: &Model) -> Duration {
        let (domain, points, mut waited) = (&model.domain, self.equations.response.len(), Duration::ZERO);
        if domain.ghosts() > 0 {
            let (started, [below, above], len) = (Instant::now(), domain.z_neighbours(), REACH * domain.modes.len());
            let (mut sends, mut receives) = (Vec::new(), Vec::new());
            for (own, ghosts) in self.equations.values.chunks(points).zip(self.ghosts.chunks_mut(2 * len)) {
                let (lower, upper) = ghosts.split_at_mut(len);
                sends.extend([(below, &own[..len]), (above, &own[points - len..])]);
                receives.extend([(above, upper), (below, lower)]);
            }
            domain.along_z.exchange(&sends, &mut receives);
            waited = started.elapsed();
        }
        waited
    }

    /// Sets χ from the fields, and returns the time spent on messages.
    pub fn gyroaverage(&mut self, model: &Model) -> Duration {
        let (domain, points, waited) = (&model.domain, self.equations.response.len(), self.exchange_ghosts(model));
        let (rows, ghost) = (domain.slab_rows(), domain.ghosts() * domain.modes.len());
        // Adds or writes factor × ψ × a field over one slab.
        let spread = |averaged: &mut [Complex<T>], shapes: &[T], field: usize, factor: f64| {
            let (lower, upper) = self.ghosts[2 * field * ghost..][..2 * ghost].split_at(ghost);
            for (start, values) in
                [(0, lower), (ghost, &self.equations.values[field * points..][..points]), (ghost + points, upper)]
            {
                for ((averaged, &shape), value) in averaged[start..].iter_mut().zip(&shapes[start..]).zip(values) {
                    let [re, im] = [value.re, value.im].map(|part| shape * T::from_f64(factor * part));
                    *averaged = if field == 2 {
                        Complex::new(averaged.re + re, averaged.im + im)
                    } else {
                        Complex::new(re, im)
                    };
                }
            }
        };
        for (power, averaged) in self.gyroaveraged.iter_mut().enumerate() {
            parallel::for_chunks(averaged, rows, ROWS_PER_TASK.div_ceil(rows), &|slab, averaged| {
                let current = terms::current_coupling(&model.plasma.kinetic[domain.plane(slab * domain.z.len()).0]);
                spread(averaged, &self.bessel[slab * rows..], power, if power == 1 { current } else { 1.0 });
                if power == 0 && model.physics.compressible {
                    spread(averaged, &self.compression[slab * rows..], 2, 1.0);
                }
            });
        }
        waited
    }
}
