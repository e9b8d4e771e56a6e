//! The eigenmodes that a search has found on one grid, each measured with the kernels that time steps use.

use super::context::Context;
use super::measurement::Measurement;
use super::parity::Parity;
use super::refinement::Trial;
use super::roughness::Unresolved;
use super::structure::{self, Details};
use crate::eigen::{LinearOperator, growth_scale};
use crate::setup::{Resolution, Target};
use crate::step::mean_square;
use numerics::Complex;
use numerics::krylov::norm;
use run::summary::ModeStatus;

/// A mode with this part of the slowest reported one's growth may overtake it on a finer grid.
pub const RIVAL: f64 = 0.7;

struct Eigenmode {
    rate: Complex,
    measurement: Measurement,
    details: Details,
    /// Kept only for a frozen grid.
    vector: Vec<Complex>,
}

pub struct Spectrum {
    target: Target,
    /// That of a residual, over the growth rate.
    tolerance: f64,
    keeps_vectors: bool,
    modes: Vec<Eigenmode>,
    pub unresolved: Vec<Unresolved>,
    /// The shape to show if no mode is found: the fastest unresolved one's, or else the least damped one's.
    shape: Details,
}

impl Spectrum {
    pub fn new(target: Target, tolerance: f64, keeps_vectors: bool, unresolved: Vec<Unresolved>) -> Self {
        Self { target, tolerance, keeps_vectors, modes: Vec::new(), unresolved, shape: Details::default() }
    }

    /// γ − iω of the resolved modes.
    pub fn rates(&self) -> impl Iterator<Item = Complex> {
        self.modes.iter().map(|mode| mode.rate)
    }

    pub fn contains(&self, rate: Complex) -> bool {
        self.rates().any(|own| (rate - own).norm() < 100.0 * self.tolerance * growth_scale(own))
    }

    pub fn clear(&mut self) {
        (self.modes, self.unresolved) = Default::default();
    }

    /// Takes this vector's shape as the one to show if no mode is found.
    pub fn show(&mut self, linear: &mut LinearOperator, g: &[Complex]) {
        let tube = linear.load(g);
        self.shape = Details::new(tube, structure::along_line(tube, 0), None);
    }

    /// Measures a mode, or sets it aside if it is not resolved.
    pub fn add(&mut self, linear: &mut LinearOperator, rate: Complex, mut g: Vec<Complex>) {
        let potential = structure::along_line(linear.load(&g), 0);
        if let Some(mode) = Unresolved::new(rate, &potential) {
            if self.unresolved.iter().all(|other| other.rate.re < rate.re) {
                self.show(linear, &g);
            }
            return self.unresolved.push(mode);
        }
        let miss: Vec<Complex> = linear.apply(&g).iter().zip(&g).map(|(product, g)| product - rate * g).collect();
        let dual = |g: &[Complex]| linear.dual(g);
        let residual = norm(&miss, &dual) / norm(&g, &dual);
        let vector = if self.keeps_vectors { g.clone() } else { Vec::new() };
        if let Some(parity) = Parity::of(linear.model(), &self.target, &potential) {
            parity.project(&mut g);
        }
        let tube = linear.load(&g);
        let weights = structure::weights(&tube.budget(), mean_square(tube, |_| 1.0));
        let details = Details::new(tube, structure::along_line(tube, 0), Some(weights));
        let measurement = Measurement {
            status: if residual <= 10.0 * self.tolerance * growth_scale(rate) {
                ModeStatus::Converged
            } else {
                ModeStatus::Unconverged
            },
            growth_rate: Some(rate.re),
            frequency: Some(-rate.im),
            residual: Some(residual / rate.norm()),
            edge: details.edge,
            ..Measurement::default()
        };
        self.modes.push(Eigenmode { rate, measurement, details, vector });
    }

    /// `bound` is the growth rate above which the surveys have missed nothing. Ranks beyond the last mode that grows are
    /// stable if there is one, and not even an unresolved mode grows.
    pub fn conclude(mut self, context: &Context, resolution: Resolution, bound: Option<f64>) -> (Trial, Vec<Details>) {
        let wanted = context.settings.eigenmodes;
        self.modes.sort_by(|a, b| b.rate.re.total_cmp(&a.rate.re));
        let slowest = self.modes.get(wanted - 1).map(|last| last.rate.re);
        let rates: Vec<Complex> = self.rates().filter(|rate| rate.re >= RIVAL * slowest.unwrap_or(0.0)).collect();
        if let Some(mut frozen) =
            context.settings.frozen_grids.as_ref().map(|frozen_grids| frozen_grids.of(&self.target))
        {
            frozen.vector = self.modes.first_mut().map(|mode| std::mem::take(&mut mode.vector)).unwrap_or_default();
            frozen.rates.clone_from(&rates);
        }
        self.unresolved.retain(|mode| mode.rate.re > slowest.or(bound).unwrap_or(0.0));
        let unresolved = self.modes.is_empty() && !self.unresolved.is_empty();
        let status = if bound.is_some() && !unresolved { ModeStatus::Stable } else { ModeStatus::Unconverged };
        let rest = Measurement { status, bound: bound.filter(|_| !unresolved), unresolved, ..Measurement::default() };
        let shape = self.modes.is_empty().then(|| (rest.clone(), self.shape));
        let modes = self.modes.into_iter().map(|mode| (mode.measurement, mode.details)).chain(shape);
        let (measurements, details) = modes.chain(std::iter::repeat((rest, Details::default()))).take(wanted).unzip();
        (Trial { resolution, measurements, rates, unresolved: self.unresolved }, details)
    }
}
