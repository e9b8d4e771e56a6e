//! Derivatives of an eigenvalue. With Lg = λg and the left eigenvector y of [`LinearOperator::transposed`],
//!
//! ```text
//! δλ = y·(δL g) / y·g
//! ```
//!
//! δL g is a difference of products with two operators, so any input has a derivative and none needs another solve.

use crate::eigen::{Factorisation, LinearOperator, Newton, growth_scale};
use crate::keys::Boundary;
use crate::model::Model;
use crate::setup::{FrozenGrids, REACH, Setup, Target};
use numerics::Complex;
use parallel::Communicator;
use plasma::Metric;
use run::Failure;

/// The adjoint mode's residual, and how far its eigenvalue may be from the mode's, over the growth rate.
const RESIDUAL: f64 = 1e-6;
const MISMATCH: f64 = 1e-3;
/// The relative change of the geometry. Its square and the rounding over it are both far below a per cent.
const NUDGE: f64 = 1e-6;

/// The fastest mode of one wavenumber, ready to be differentiated. Each derivative is that of γ − iω.
pub struct Sensitivity {
    setup: Setup,
    frozen_grids: FrozenGrids,
    target: Target,
    /// g, Lg, and y over y·g.
    vector: Vec<Complex>,
    product: Vec<Complex>,
    left: Vec<Complex>,
}

fn model(setup: &Setup, frozen_grids: &FrozenGrids, target: &Target) -> Model {
    Model::frozen(&setup.common, target, &frozen_grids.of(target), &Communicator::single())
}

fn linear_operator(setup: &Setup, model: Model) -> Result<LinearOperator, Failure> {
    LinearOperator::new(model, setup.common.level).map_err(|error| Failure(format!("no memory for the grid: {error}")))
}

impl Sensitivity {
    /// Of the wavenumber with this index, after a run of `setup` on these grids. A stable mode has none.
    pub fn new(setup: &Setup, frozen_grids: &FrozenGrids, index: usize) -> Result<Option<Self>, Failure> {
        let target = setup.eigenproblem().map_err(|problem| Failure(problem.cause))?.targets[index];
        if setup.common.boundary == Boundary::Outflow {
            return Err(Failure("there are no derivatives if `flux_tube.parallel_boundary` is \"outflow\"".into()));
        }
        let (rate, vector) = {
            let frozen = frozen_grids.of(&target);
            (frozen.rates.first().copied(), frozen.vector.clone())
        };
        let Some(rate) = rate else { return Ok(None) };
        let mut forward = linear_operator(setup, model(setup, frozen_grids, &target))?;
        let product = forward.apply(&vector);
        let (mut adjoint, scale) = (forward.transposed(), growth_scale(rate));
        let guess = adjoint.adjoint_guess(rate, &vector);
        let resolvent = Factorisation::new(&adjoint, Newton::pole(rate)).finish(&adjoint);
        let mut newton = Newton::new(&mut adjoint, resolvent, rate, &guess);
        while newton.residual > RESIDUAL * scale && !newton.stalled() {
            newton.advance(&mut adjoint, RESIDUAL * scale);
        }
        if !(newton.residual <= 100.0 * RESIDUAL * scale && (newton.rate - rate).norm() <= MISMATCH * scale) {
            let cause = "another mode may have nearly its eigenvalue, and then it has no derivatives";
            return Err(Failure(format!("for {}, the adjoint mode was not found: {cause}", target.label())));
        }
        let mut left = adjoint.left(&newton.vector);
        let overlap: Complex = left.iter().zip(&vector).map(|(y, g)| y * g).sum();
        left.iter_mut().for_each(|value| *value /= overlap);
        Ok(Some(Self { setup: setup.clone(), frozen_grids: frozen_grids.clone(), target, vector, product, left }))
    }

    /// The terms of y·(δL g).
    fn terms(&self, model: Model) -> Result<impl Iterator<Item = Complex>, Failure> {
        if model.unknowns() != self.vector.len() as u64 {
            return Err(Failure("it changes the size of the grid".into()));
        }
        let changed = linear_operator(&self.setup, model)?.apply(&self.vector);
        Ok(changed.into_iter().zip(&self.product).zip(&self.left).map(|((new, old), y)| y * (new - old)))
    }

    /// δλ, to first order, for a problem that differs a little.
    pub fn change(&self, other: &Setup) -> Result<Complex, Failure> {
        let targets = &other.eigenproblem().map_err(|problem| Failure(problem.cause))?.targets;
        Ok(self.terms(model(other, &self.frozen_grids, &targets[self.target.index]))?.sum())
    }

    /// With respect to one part of the metric at each point of the grid. That changes L only within `reach` points, so
    /// points further apart than twice that are changed together.
    fn along_line(&self, part: usize, reach: usize, size: impl Fn(&Metric) -> f64) -> Result<Vec<Complex>, Failure> {
        let base = model(&self.setup, &self.frozen_grids, &self.target).grid;
        let (count, colours) = (base.theta.len(), 2 * reach + 1);
        let mut slopes = vec![Complex::ZERO; count];
        for colour in 0..colours {
            let mut model = model(&self.setup, &self.frozen_grids, &self.target);
            for metric in model.grid.metric.iter_mut().skip(colour).step_by(colours) {
                let mut values = metric.values();
                values[part] += NUDGE * size(metric);
                *metric = Metric::of(values);
            }
            let mut sums = vec![Complex::ZERO; count];
            self.terms(model)?.enumerate().for_each(|(index, term)| sums[index / base.velocity.len() % count] += term);
            for z in (colour..count).step_by(colours) {
                let near: Complex = sums[z.saturating_sub(reach)..count.min(z + reach + 1)].iter().sum();
                slopes[z] = near / (NUDGE * size(&base.metric[z]));
            }
        }
        Ok(slopes)
    }

    /// With respect to each value of each of the geometry's arrays, in the order of [`Metric::NAMES`].
    pub fn by_arrays(&self) -> Result<[Vec<Complex>; 9], Failure> {
        let samples = self.setup.common.line.samples().ok_or(Failure("the geometry is not given as arrays".into()))?;
        let (Target { kx, ky, .. }, drift) = (self.target, 1.0 / self.setup.common.line.major_radius());
        let field = self.along_line(0, REACH, |metric| metric.field_strength)?;
        let gradient = self.along_line(1, REACH, |metric| metric.parallel_gradient)?;
        let square = self.along_line(4, REACH, |metric| metric.wavenumber_squared(kx / ky, 1.0))?;
        let drifts = [self.along_line(6, 0, |_| drift)?, self.along_line(8, 0, |_| drift)?];
        // The mode sees the metric only through k⊥², and each drift only along k.
        let tilt = kx / ky;
        let parts = [
            (&field, 1.0),
            (&gradient, 1.0),
            (&square, tilt * tilt),
            (&square, 2.0 * tilt),
            (&square, 1.0),
            (&drifts[0], tilt),
            (&drifts[0], 1.0),
            (&drifts[1], tilt),
            (&drifts[1], 1.0),
        ];
        let theta = model(&self.setup, &self.frozen_grids, &self.target).grid.theta;
        Ok(parts.map(|(slopes, factor)| {
            let mut own = vec![Complex::ZERO; samples.count()];
            for (&theta, slope) in theta.iter().zip(slopes) {
                samples.weights(theta).into_iter().for_each(|(sample, weight)| own[sample] += factor * weight * slope);
            }
            own
        }))
    }
}
