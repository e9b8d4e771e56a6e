//! Arnoldi's process on T = (σ − L)⁻¹, one product at a time. An eigenvalue θ of T is λ = σ − 1/θ of L.
//!
//! Every mode that decays, however fast it oscillates, maps into the disc |2θ Re σ − 1| < 1, and the
//! growing ones stand outside it. Electron streaming thus costs nothing.

use super::linear_operator::LinearOperator;
use super::resolvent::Resolvent;
use crate::setup::{ARNOLDI_STEPS, GMRES_STEPS};
use numerics::Complex;
use numerics::krylov::{Arnoldi, Gmres, Ritz};

/// The products after which the inner iteration is given up.
const MOST_INNER_PRODUCTS: usize = 2000;

/// An approximate eigenvalue of L.
#[derive(Clone)]
pub struct RitzPair {
    /// γ − iω.
    pub rate: Complex,
    /// ‖Lg − λg‖ of its unit vector.
    pub residual: f64,
    ritz: Ritz,
}

pub struct ShiftInvert {
    resolvent: Resolvent,
    arnoldi: Arnoldi,
    /// The solve for the next vector, and its products so far.
    inner: Option<(Gmres, usize)>,
}

impl ShiftInvert {
    pub fn new(linear: &LinearOperator, resolvent: Resolvent, start: &[Complex]) -> Self {
        let arnoldi = Arnoldi::new(start, ARNOLDI_STEPS, &|g| linear.dual(g));
        Self { resolvent, arnoldi, inner: None }
    }

    pub fn pole(&self) -> Complex {
        self.resolvent.pole
    }

    pub fn steps(&self) -> usize {
        self.arnoldi.steps()
    }

    pub fn stalled(&self) -> bool {
        self.inner.as_ref().is_some_and(|(_, products)| *products >= MOST_INNER_PRODUCTS)
    }

    /// Uses the resolvent once, and says whether that has completed a step. With collisions it only
    /// preconditions GMRES, which runs to the relative residual `tolerance`.
    pub fn advance(&mut self, linear: &mut LinearOperator, tolerance: f64) -> bool {
        let mut source = self.arnoldi.newest().to_vec();
        if linear.model().physics.collisions.is_some() {
            let (gmres, products) =
                self.inner.get_or_insert_with(|| (Gmres::new(&source, GMRES_STEPS, &|g| linear.dual(g)), 0));
            let guess = self.resolvent.solve(linear, gmres.newest());
            let mut product = linear.apply(&guess);
            product.iter_mut().zip(guess).for_each(|(value, guess)| *value = self.resolvent.pole * guess - *value);
            *products += 1;
            let Some(solved) = gmres.push(product, tolerance, &|g| linear.dual(g)) else { return false };
            (source, self.inner) = (solved, None);
        }
        self.arnoldi.push(self.resolvent.solve(linear, &source), &|g| linear.dual(g));
        true
    }

    /// Fastest first. There are none if the basis is not finite.
    pub fn estimates(&self) -> Option<Vec<RitzPair>> {
        let estimate = |ritz: Ritz| RitzPair {
            rate: self.pole() - ritz.value.inv(),
            residual: ritz.residual / ritz.value.norm_sqr(),
            ritz,
        };
        let mut estimates: Vec<RitzPair> = self.arnoldi.ritz_values()?.into_iter().map(estimate).collect();
        estimates.sort_by(|a, b| b.rate.re.total_cmp(&a.rate.re));
        Some(estimates)
    }

    pub fn vector(&self, estimate: &RitzPair) -> Vec<Complex> {
        self.arnoldi.vector(&estimate.ritz)
    }
}
