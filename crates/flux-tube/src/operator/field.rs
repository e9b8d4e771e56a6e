//! Quasineutrality and Ampère's law, and the gyro-averaged potential χ = χ₀ + v∥ χ₁ of [`terms`]:
//!
//! ```text
//! (λ_D² k⊥² + Σ Z²n/T) φ + adiabatic response = Σ Zn ∫ J₀ h d³v
//! k⊥² A∥ = (β/2) Σ Zn v_t ∫ v∥ J₀ h d³v,        δB∥ = −(β/2) Σ nT ∫ μ (2J₁/a) h d³v
//! ```
//!
//! Adiabatic ions respond to φ, and adiabatic electrons to φ less its flux-surface average. With
//! χ = Σ ψ Φ over the fields Φ, and h written in terms of g, all three read KΦ = Σ Zn ∫ ψ √F g d³v.
//! K is symmetric. It uses the grid's own quadrature rather than Γ₀, so that it cancels the adiabatic
//! part of h exactly.

use crate::model::Model;
use crate::setup::REACH;
use crate::terms;
use crate::terms::{Particle, root_boltzmann};
use bytemuck::{Pod, Zeroable, cast_slice_mut};
use indexmap::IndexMap;
use num_complex::Complex;
use numerics::simd::Real;
use plasma::Species;
use std::time::{Duration, Instant};

/// φ, A∥ and δB∥, as results name them. A run has the first one, two or three.
pub const FIELDS: [&str; 3] = ["potential", "vector_potential", "parallel_magnetic_field"];
/// Each field's part of something, by name. One field has no parts.
pub fn by_field<T>(fields: usize, part: impl Fn(usize) -> T) -> IndexMap<String, T> {
    (0..fields).filter(|_| fields > 1).map(|field| (FIELDS[field].into(), part(field))).collect()
}

/// Σ √F g and Σ v∥ √F g over this rank's v∥, each as (re, im).
pub type Moments<T> = [[T; 2]; 2];

/// Rows below which splitting a loop among threads costs more than it saves.
const ROWS_PER_TASK: usize = 2048;
/// The same where each row takes a Bessel function.
const BESSELS_PER_TASK: usize = 128;

/// K at one (z, mode), without the adiabatic response.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Response {
    /// The diagonal entries of φ, A∥ and δB∥.
    potential: f64,
    vector: f64,
    compression: f64,
    /// The entry between φ and δB∥.
    cross: f64,
}

pub struct Energies {
    /// ½⟨P|φ|² + that of the adiabatic response⟩ + ⟨k⊥²|A∥|² + |δB∥|²⟩/β, where P is the polarisation with the Debye term.
    pub field: f64,
    /// ½⟨Φ†KΦ⟩, by which the free energy exceeds the sum of squares of g.
    pub interaction: f64,
}

pub struct Field<T> {
    /// J₀ of every row, ghosts included.
    pub bessel: Vec<T>,
    /// The same for the ψ of δB∥, if there is one.
    pub compression: Vec<T>,
    /// Each plane's weight in the sources.
    pub charge: Vec<f64>,
    pub response: Vec<Response>,
    /// `[field][z][mode]`.
    pub values: Vec<Complex<f64>>,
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
        let (rows, points) = (domain.slabs() * domain.slab_rows(), domain.z.len() * domain.modes.len());
        let charge = (0..domain.planes()).map(|plane| domain.plane(plane)).map(|(species, moment, z)| {
            let (species, root) =
                (&model.plasma.kinetic[species], root_boltzmann(grid.moment[moment].0, &grid.metric[z]));
            species.charge * species.density * grid.velocity_weight(moment, z) * root
        });
        Self {
            bessel: vec![T::default(); rows],
            compression: vec![T::default(); if model.physics.compressible { rows } else { 0 }],
            charge: charge.collect(),
            response: vec![Response::default(); points],
            values: vec![Complex::ZERO; model.fields() * points],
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
        let (grid, domain, physics, modes) = (&model.grid, &model.domain, &model.physics, model.modes());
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
        let mut response = std::mem::take(&mut self.response);
        parallel::for_chunks(&mut response, modes.len(), 1, &|z, response| {
            response.fill(Response::default());
            for plane in (z..domain.planes()).step_by(domain.z.len()) {
                let (species, moment, z) = domain.plane(plane);
                let (species, root) =
                    (&model.plasma.kinetic[species], root_boltzmann(grid.moment[moment].0, &grid.metric[z]));
                let weight = self.charge[plane] * terms::boltzmann_response(species) * root;
                for (response, row) in response.iter_mut().zip(domain.first_row(plane)..) {
                    let [j0, vector, compression] = self.couplings(row, species);
                    response.potential += weight * density * (1.0 - j0 * j0);
                    response.vector -= weight * pressure * vector * vector;
                    response.compression -= weight * density * compression * compression;
                    response.cross -= weight * density * j0 * compression;
                }
            }
        });
        domain.velocity_space.sum(cast_slice_mut(&mut response));
        for (response, square) in response.iter_mut().zip(wavenumbers_squared(model)) {
            let [potential, vector, compression] = terms::vacuum_response(physics, square);
            response.potential += potential;
            response.vector += vector;
            response.compression += compression;
        }
        self.response = response;
    }

    /// K at one (z, mode).
    pub fn matrix(&self, model: &Model, at: usize) -> [[f64; 3]; 3] {
        let Response { potential, vector, compression, cross } = self.response[at];
        [[potential + model.plasma.adiabatic_response(), 0.0, cross], [0.0, vector, 0.0], [cross, 0.0, compression]]
    }

    /// K⁻¹ times the sources, at one (z, mode).
    pub fn respond(&self, at: usize, adiabatic: f64, sources: [Complex<f64>; 3]) -> [Complex<f64>; 3] {
        let Response { potential, vector, compression, cross } = self.response[at];
        let ratio = cross / compression;
        let potential = (sources[0] - ratio * sources[2]) / (potential + adiabatic - ratio * cross);
        [potential, sources[1] / vector, sources[2] / compression - ratio * potential]
    }

    /// Finds the fields and χ from each row's moments, and returns the time spent on messages. Sums
    /// run in a fixed order, whatever the threads.
    pub fn solve(&mut self, model: &Model, moments: &[Moments<T>]) -> Duration {
        let (domain, modes) = (&model.domain, model.modes());
        let mut values = std::mem::take(&mut self.values);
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

        let (points, adiabatic) = (self.response.len(), model.plasma.adiabatic_response());
        for (at, mode) in (0..points).zip(modes.iter().cycle()) {
            if !model.magnetic() {
                values[at] /= self.response[at].potential + adiabatic;
            } else {
                let sources = [0, 1, 2].map(|field| values.get(field * points + at).copied().unwrap_or_default());
                let fields = self.respond(at, adiabatic, sources);
                values[at..].iter_mut().step_by(points).zip(fields).for_each(|(value, field)| *value = field);
            }
            // A uniform potential is a choice of gauge.
            if mode.kx == 0.0 && mode.ky == 0.0 {
                values[at..].iter_mut().step_by(points).for_each(|value| *value = Complex::ZERO);
            }
        }
        self.values = values;
        let screened = |at: usize| self.response[at].potential / (self.response[at].potential + adiabatic);
        let means = zonal_means(model, |at| [self.values[at].re, self.values[at].im, screened(at)]);
        for (index, [re, im, screening]) in means.into_iter().enumerate().filter(|(_, mean)| mean[2] > 0.0) {
            for at in (index..points).step_by(modes.len()) {
                self.values[at] += Complex::new(re, im) / screening * (1.0 - screened(at));
            }
        }
        waited + self.gyroaverage(model)
    }

    /// Returns the time spent on messages.
    pub fn exchange_ghosts(&mut self, model: &Model) -> Duration {
        let (domain, points, mut waited) = (&model.domain, self.response.len(), Duration::ZERO);
        if domain.ghosts() > 0 {
            let (started, [below, above], len) = (Instant::now(), domain.z_neighbours(), REACH * domain.modes.len());
            let (mut sends, mut receives) = (Vec::new(), Vec::new());
            for (own, ghosts) in self.values.chunks(points).zip(self.ghosts.chunks_mut(2 * len)) {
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
        let (domain, points, waited) = (&model.domain, self.response.len(), self.exchange_ghosts(model));
        let (rows, ghost) = (domain.slab_rows(), domain.ghosts() * domain.modes.len());
        // Adds or writes factor × ψ × a field over one slab.
        let spread = |averaged: &mut [Complex<T>], shapes: &[T], field: usize, factor: f64| {
            let (lower, upper) = self.ghosts[2 * field * ghost..][..2 * ghost].split_at(ghost);
            for (start, values) in
                [(0, lower), (ghost, &self.values[field * points..][..points]), (ghost + points, upper)]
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

    /// One of [`FIELDS`].
    pub fn of(&self, index: usize) -> &[Complex<f64>] {
        &self.values[index * self.response.len()..][..self.response.len()]
    }

    /// The fields at one (z, mode); those that the run lacks are zero.
    pub fn at(&self, at: usize) -> [Complex<f64>; 3] {
        [0, 1, 2].map(|field| self.values.get(field * self.response.len() + at).copied().unwrap_or_default())
    }

    pub fn energies(&self, model: &Model) -> Energies {
        let (domain, modes, mut sums) = (&model.domain, model.modes(), [0.0; 2]);
        let means = zonal_means(model, |at| [self.values[at].re, self.values[at].im]);
        for (at, (response, square)) in self.response.iter().zip(wavenumbers_squared(model)).enumerate() {
            let (fields, mode) = (self.at(at), at % modes.len());
            let mean = means.get(mode).map_or(Complex::ZERO, |&mean| wide(mean));
            let [potential, vector, compression] = fields.map(|field| field.norm_sqr());
            let electric =
                response.potential * potential + model.plasma.adiabatic_response() * (fields[0] - mean).norm_sqr();
            // The magnetic fields are zero if the run lacks them.
            let vacuum = terms::vacuum_response(&model.physics, square);
            let magnetic = -vacuum[1] * vector - vacuum[2] * compression;
            let induced = response.vector * vector
                + response.compression * compression
                + 2.0 * response.cross * (fields[0].conj() * fields[2]).re;
            let weight = 0.5 * modes[mode].multiplicity * model.grid.average[domain.z.start + at / modes.len()];
            sums = [sums[0] + weight * (electric + magnetic), sums[1] + weight * (electric + induced)];
        }
        domain.real_space.sum(&mut sums);
        Energies { field: sums[0], interaction: sums[1] }
    }
}

/// k⊥² of this rank's `[z][mode]`.
fn wavenumbers_squared(model: &Model) -> impl Iterator<Item = f64> {
    let metrics = model.grid.metric[model.domain.z.clone()].iter();
    metrics.flat_map(|metric| model.modes().iter().map(|mode| metric.wavenumber_squared(mode.kx, mode.ky)))
}

/// How many of this rank's modes have ky = 0, if electrons are adiabatic. They come first.
pub fn zonal_modes(model: &Model) -> usize {
    model.modes().iter().take_while(|mode| mode.ky == 0.0 && model.plasma.has_adiabatic_electrons()).count()
}

/// Flux-surface averages of `value(at)` for each of the [`zonal_modes`].
fn zonal_means<const N: usize>(model: &Model, value: impl Fn(usize) -> [f64; N]) -> Vec<[f64; N]> {
    let (domain, modes) = (&model.domain, model.modes());
    let mut means = vec![[0.0; N]; zonal_modes(model)];
    for (z, weight) in model.grid.average[domain.z.clone()].iter().enumerate() {
        for (at, mean) in (z * modes.len()..).zip(&mut means) {
            mean.iter_mut().zip(value(at)).for_each(|(mean, value)| *mean += weight * value);
        }
    }
    if !means.is_empty() {
        domain.along_z.sum(means.as_flattened_mut());
    }
    means
}
