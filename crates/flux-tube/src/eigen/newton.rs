//! Newton's method for one eigenpair whose eigenvalue is roughly known. Each step solves
//!
//! ```text
//! (λ − L) t + δλ g = (L − λ) g,      ⟨g, t⟩ = 0
//! ```
//!
//! by GMRES. With collisions the resolvent is only a preconditioner, and all these steps then cost about
//! as much as one step of [`super::arnoldi`].

use super::linear_operator::LinearOperator;
use super::resolvent::Resolvent;
use crate::setup::GMRES_STEPS;
use numerics::Complex;
use numerics::krylov::{Gmres, norm};

/// What each step should leave of the residual, or of the growth rate if that is less.
const REDUCTION: f64 = 0.03;
const MOST_STEPS: usize = 8;
const MOST_PRODUCTS: usize = 1500;

/// Growth rates below this part of the frequency are judged on that scale, not on their own.
const WEAK_GROWTH: f64 = 0.03;

/// The size against which errors in the growth rate of γ − iω are judged.
pub fn growth_scale(rate: Complex) -> f64 {
    rate.re.abs().max(WEAK_GROWTH * rate.norm())
}

fn dot(a: &[Complex], b: &[Complex]) -> Complex {
    a.iter().zip(b).map(|(a, b)| a.conj() * b).sum()
}

fn add(target: &mut [Complex], factor: Complex, other: &[Complex]) {
    target.iter_mut().zip(other).for_each(|(target, other)| *target += factor * other);
}

/// The linear system of one step.
struct Step {
    gmres: Gmres,
    /// The dual of g, and the resolvent's product with g.
    dual: Vec<Complex>,
    image: Vec<Complex>,
}

pub struct Newton {
    resolvent: Resolvent,
    /// γ − iω, its vector, and ‖Lg − λg‖ of that at unit length.
    pub rate: Complex,
    pub vector: Vec<Complex>,
    pub residual: f64,
    step: Step,
    steps: usize,
    products: usize,
}

impl Step {
    /// Scales `vector` to unit length, and returns its residual too.
    fn new(linear: &mut LinearOperator, resolvent: &Resolvent, rate: Complex, vector: &mut [Complex]) -> (Self, f64) {
        let size = norm(vector, &|g| linear.dual(g));
        vector.iter_mut().for_each(|value| *value /= size);
        let mut miss = linear.apply(vector);
        add(&mut miss, -rate, vector);
        let gmres = Gmres::new(&miss, GMRES_STEPS, &|g| linear.dual(g));
        let step = Self { gmres, dual: linear.dual(vector), image: resolvent.solve(linear, vector) };
        (step, norm(&miss, &|g| linear.dual(g)))
    }

    /// The t and δλ that would answer this right-hand side, were the resolvent exact.
    fn precondition(
        &self,
        linear: &LinearOperator,
        resolvent: &Resolvent,
        source: &[Complex],
    ) -> (Vec<Complex>, Complex) {
        let mut change = resolvent.solve(linear, source);
        let shift = dot(&self.dual, &change) / dot(&self.dual, &self.image);
        add(&mut change, -shift, &self.image);
        (change, shift)
    }
}

impl Newton {
    /// That of the resolvent for an eigenvalue near `rate`.
    pub fn pole(rate: Complex) -> Complex {
        rate + 0.05 * growth_scale(rate)
    }

    pub fn new(linear: &mut LinearOperator, resolvent: Resolvent, rate: Complex, start: &[Complex]) -> Self {
        let mut vector = resolvent.solve(linear, start);
        let (step, residual) = Step::new(linear, &resolvent, rate, &mut vector);
        Self { resolvent, rate, vector, residual, step, steps: 0, products: 0 }
    }

    pub fn stalled(&self) -> bool {
        self.steps == MOST_STEPS || self.products == MOST_PRODUCTS || !self.residual.is_finite()
    }

    /// Uses the resolvent once. It aims for a residual no smaller than `goal`.
    pub fn advance(&mut self, linear: &mut LinearOperator, goal: f64) {
        let (change, shift) = self.step.precondition(linear, &self.resolvent, self.step.gmres.newest());
        let mut product = linear.apply(&change);
        for ((value, change), own) in product.iter_mut().zip(change).zip(&self.vector) {
            *value = self.rate * change - *value + shift * own;
        }
        self.products += 1;
        let aim = (REDUCTION * self.residual.min(growth_scale(self.rate))).max(0.5 * goal);
        let Some(solved) = self.step.gmres.push(product, aim / self.residual, &|g| linear.dual(g)) else { return };
        let (change, shift) = self.step.precondition(linear, &self.resolvent, &solved);
        add(&mut self.vector, Complex::ONE, &change);
        // The first vector is much further from the mode than the first eigenvalue is.
        self.rate += if self.steps == 0 { Complex::ZERO } else { shift };
        (self.step, self.residual) = Step::new(linear, &self.resolvent, self.rate, &mut self.vector);
        self.steps += 1;
    }
}
