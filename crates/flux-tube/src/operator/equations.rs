//! Quasineutrality and Ampère's law, on any grid:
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
use crate::terms;
use bytemuck::{Pod, Zeroable};
use indexmap::IndexMap;
use num_complex::Complex;

/// φ, A∥ and δB∥, as results name them. A run has the first one, two or three.
pub const FIELDS: [&str; 3] = ["potential", "vector_potential", "parallel_magnetic_field"];
/// Each field's part of something, by name. One field has no parts.
pub fn by_field<T>(fields: usize, part: impl Fn(usize) -> T) -> IndexMap<String, T> {
    (0..fields).filter(|_| fields > 1).map(|field| (FIELDS[field].into(), part(field))).collect()
}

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

impl Response {
    /// Adds the particles with these ψ. `weights` are their Z²n/T ∫F d³v, for φ and δB∥ and then for A∥.
    pub fn add(&mut self, [even, odd]: [f64; 2], [ring, vector, compression]: [f64; 3]) {
        self.potential += even * (1.0 - ring * ring);
        self.vector -= odd * vector * vector;
        self.compression -= even * compression * compression;
        self.cross -= even * ring * compression;
    }
}

/// The fields of this rank's points, and their equations.
#[derive(Clone)]
pub struct FieldEquations {
    /// `[z][mode]`.
    pub response: Vec<Response>,
    /// The adiabatic response at each of those, and [`Model::zonal_weights`] of this rank's z.
    pub adiabatic: Vec<f64>,
    pub zonal_weights: Vec<f64>,
    /// `[field][z][mode]`.
    pub values: Vec<Complex<f64>>,
}

impl FieldEquations {
    /// Its response must be set before use.
    pub fn new(model: &Model) -> Self {
        let points = model.domain.z.len() * model.domain.modes.len();
        let planes = model.domain.z.clone().map(|z| model.adiabatic_response(z));
        Self {
            response: vec![Response::default(); points],
            adiabatic: planes.flat_map(|own| std::iter::repeat_n(own, model.domain.modes.len())).collect(),
            zonal_weights: model.zonal_weights()[model.domain.z.clone()].to_vec(),
            values: vec![Complex::ZERO; model.fields() * points],
        }
    }

    /// From that of all particles.
    pub fn set_response(&mut self, model: &Model, mut response: Vec<Response>) {
        for (response, square) in response.iter_mut().zip(wavenumbers_squared(model)) {
            let [potential, vector, compression] = terms::vacuum_response(&model.physics, square);
            response.potential += potential;
            response.vector += vector;
            response.compression += compression;
        }
        self.response = response;
    }

    /// K at one (z, mode).
    pub fn matrix(&self, at: usize) -> [[f64; 3]; 3] {
        let Response { potential, vector, compression, cross } = self.response[at];
        [[potential + self.adiabatic[at], 0.0, cross], [0.0, vector, 0.0], [cross, 0.0, compression]]
    }

    /// ½ Φ†KΦ at one (z, mode) with ky > 0.
    pub fn interaction(&self, at: usize, fields: &[Complex<f64>]) -> f64 {
        let rows = self.matrix(at).into_iter().zip(fields);
        rows.flat_map(|(row, a)| row.into_iter().zip(fields).map(move |(entry, b)| 0.5 * entry * (a.conj() * b).re))
            .sum()
    }

    /// K⁻¹ times the sources, at one (z, mode).
    pub fn respond(&self, at: usize, sources: [Complex<f64>; 3]) -> [Complex<f64>; 3] {
        let Response { potential, vector, compression, cross } = self.response[at];
        let ratio = cross / compression;
        let potential = (sources[0] - ratio * sources[2]) / (potential + self.adiabatic[at] - ratio * cross);
        [potential, sources[1] / vector, sources[2] / compression - ratio * potential]
    }

    /// Replaces the sources in `values` by their fields.
    pub fn solve(&mut self, model: &Model) {
        let points = self.response.len();
        let (modes, mut values) = (model.modes(), std::mem::take(&mut self.values));
        for (at, mode) in (0..points).zip(modes.iter().cycle()) {
            if !model.magnetic() {
                values[at] /= self.response[at].potential + self.adiabatic[at];
            } else {
                let sources = [0, 1, 2].map(|field| values.get(field * points + at).copied().unwrap_or_default());
                let fields = self.respond(at, sources);
                values[at..].iter_mut().step_by(points).zip(fields).for_each(|(value, field)| *value = field);
            }
            // A uniform potential is a choice of gauge.
            if mode.kx == 0.0 && mode.ky == 0.0 {
                values[at..].iter_mut().step_by(points).for_each(|value| *value = Complex::ZERO);
            }
        }
        self.values = values;
        let screened = |at: usize| self.response[at].potential / (self.response[at].potential + self.adiabatic[at]);
        let means =
            zonal_means(model, &self.zonal_weights, |at| [self.values[at].re, self.values[at].im, screened(at)]);
        for (index, [re, im, screening]) in means.into_iter().enumerate().filter(|(_, mean)| mean[2] > 0.0) {
            for at in (index..points).step_by(modes.len()) {
                self.values[at] += Complex::new(re, im) / screening * (1.0 - screened(at));
            }
        }
    }

    pub fn is_finite(&self) -> bool {
        self.values.iter().all(|value| value.norm_sqr().is_finite())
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
        let means = zonal_means(model, &self.zonal_weights, |at| [self.values[at].re, self.values[at].im]);
        for (at, (response, square)) in self.response.iter().zip(wavenumbers_squared(model)).enumerate() {
            let (fields, mode) = (self.at(at), at % modes.len());
            let mean = means.get(mode).map_or(Complex::ZERO, |&mean| Complex::new(mean[0], mean[1]));
            let [potential, vector, compression] = fields.map(|field| field.norm_sqr());
            let electric = response.potential * potential + self.adiabatic[at] * (fields[0] - mean).norm_sqr();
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
fn zonal_means<const N: usize>(model: &Model, weights: &[f64], value: impl Fn(usize) -> [f64; N]) -> Vec<[f64; N]> {
    let (domain, modes) = (&model.domain, model.modes());
    let mut means = vec![[0.0; N]; zonal_modes(model)];
    for (z, weight) in weights.iter().enumerate() {
        for (at, mean) in (z * modes.len()..).zip(&mut means) {
            mean.iter_mut().zip(value(at)).for_each(|(mean, value)| *mean += weight * value);
        }
    }
    if !means.is_empty() {
        domain.along_z.sum(means.as_flattened_mut());
    }
    means
}
