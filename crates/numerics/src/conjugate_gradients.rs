//! Preconditioned conjugate gradients (Hestenes & Stiefel, J. Res. Natl. Bur. Stand. 49, 409 (1952)).
//!
//! It solves A x = b for a Hermitian positive-definite A, given an M that is near A⁻¹. With r = b − A x, the square of
//! the error in the norm of A is about r†M r, and the iteration stops when that is small beside x†A x.
//!
//! It never looks inside a [`Vector`], which may live on a device or be spread over ranks. The caller owns all memory.

use crate::Complex;

/// An element of a space with an inner product.
pub trait Vector {
    /// Becomes `keep` times itself plus `add` times `other`. If `keep` is zero, what it held is not read.
    fn combine(&mut self, keep: f64, add: f64, other: &Self);

    /// The real part of self† `other`.
    fn inner(&self, other: &Self) -> f64;

    fn copy_from(&mut self, other: &Self) {
        self.combine(0.0, 1.0, other);
    }
}

impl Vector for [Complex] {
    #[inline]
    fn combine(&mut self, keep: f64, add: f64, other: &Self) {
        if keep == 0.0 {
            self.iter_mut().zip(other).for_each(|(own, other)| *own = other * add);
        } else {
            self.iter_mut().zip(other).for_each(|(own, other)| *own = *own * keep + other * add);
        }
    }

    #[inline]
    fn inner(&self, other: &Self) -> f64 {
        self.iter().zip(other).map(|(a, b)| a.re * b.re + a.im * b.im).sum()
    }
}

/// The matrix A and its preconditioner M.
pub trait System<V: ?Sized> {
    /// Sets `product` to A `vector`.
    fn multiply(&mut self, vector: &V, product: &mut V);

    /// Returns M `residual`, which it may put in `room`. By default M is the identity.
    fn precondition<'a>(&mut self, residual: &'a V, _room: &'a mut V) -> &'a V {
        residual
    }
}

/// When the iteration ends.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// On the relative error in the norm of A.
    pub tolerance: f64,
    pub most_iterations: usize,
}

/// The iterations ran out at this relative error. It is NaN if a value was not finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unconverged {
    pub error: f64,
}

/// Replaces b by x, starting from zero, and returns the number of iterations. It takes b†M b for x†A x.
pub fn solve<V: Vector + ?Sized>(
    system: &mut impl System<V>,
    values: &mut V,
    [residual, direction, product]: [&mut V; 3],
    limits: Limits,
) -> Result<usize, Unconverged> {
    residual.copy_from(values);
    values.combine(0.0, 0.0, residual);
    iterate(system, values, None, [residual, direction, product], limits)
}

/// Improves a guess at x for the b in `source`, and returns the number of iterations. It takes x†b for x†A x, so a guess
/// that is good enough needs none.
pub fn improve<V: Vector + ?Sized>(
    system: &mut impl System<V>,
    source: &V,
    guess: &mut V,
    [residual, direction, product]: [&mut V; 3],
    limits: Limits,
) -> Result<usize, Unconverged> {
    system.multiply(guess, residual);
    residual.combine(-1.0, 1.0, source);
    iterate(system, guess, Some(source), [residual, direction, product], limits)
}

fn iterate<V: Vector + ?Sized>(
    system: &mut impl System<V>,
    solution: &mut V,
    source: Option<&V>,
    [residual, direction, product]: [&mut V; 3],
    Limits { tolerance, most_iterations }: Limits,
) -> Result<usize, Unconverged> {
    direction.copy_from(system.precondition(residual, product));
    let first = residual.inner(direction);
    let (mut square, mut iterations) = (first, 0);
    loop {
        if !square.is_finite() {
            return Err(Unconverged { error: f64::NAN });
        }
        let energy = source.map_or(first, |source| solution.inner(source).abs());
        if square <= tolerance * tolerance * energy {
            return Ok(iterations);
        }
        if iterations == most_iterations {
            return Err(Unconverged { error: (square / energy).sqrt() });
        }
        system.multiply(direction, product);
        let length = square / direction.inner(product);
        solution.combine(1.0, length, direction);
        residual.combine(1.0, -length, product);
        let preconditioned = system.precondition(residual, product);
        let before = std::mem::replace(&mut square, residual.inner(preconditioned));
        direction.combine(square / before, 1.0, preconditioned);
        iterations += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: usize = 60;
    const TIGHT: Limits = Limits { tolerance: 1e-12, most_iterations: 1000 };

    /// A Hermitian tridiagonal matrix, with or without its diagonal as the preconditioner.
    struct Tridiagonal {
        diagonal: fn(usize) -> f64,
        upper: Complex,
        jacobi: bool,
    }

    impl System<[Complex]> for Tridiagonal {
        fn multiply(&mut self, x: &[Complex], product: &mut [Complex]) {
            let at = |n: usize| x.get(n).copied().unwrap_or_default();
            for (n, sum) in product.iter_mut().enumerate() {
                *sum = (self.diagonal)(n) * x[n] + self.upper * at(n + 1) + self.upper.conj() * at(n.wrapping_sub(1));
            }
        }

        fn precondition<'a>(&mut self, residual: &'a [Complex], room: &'a mut [Complex]) -> &'a [Complex] {
            for (n, value) in room.iter_mut().enumerate() {
                *value = residual[n] / if self.jacobi { (self.diagonal)(n) } else { 1.0 };
            }
            room
        }
    }

    fn graded(jacobi: bool) -> Tridiagonal {
        Tridiagonal { diagonal: |n| 3.0 + (n * n) as f64, upper: Complex::new(0.6, 0.8), jacobi }
    }

    fn exact() -> Vec<Complex> {
        (0..SIZE).map(|n| Complex::cis((n * n) as f64)).collect()
    }

    /// Solves for `wanted` from zero or from a guess, with scratch memory that must not be read.
    fn attempt(
        mut system: Tridiagonal,
        wanted: &[Complex],
        guess: Option<Vec<Complex>>,
        limits: Limits,
    ) -> Result<(usize, f64), Unconverged> {
        let mut scratch = [[Complex::from(f64::NAN); SIZE]; 3];
        let (scratch, mut source) = (scratch.each_mut().map(|own| &mut own[..]), wanted.to_vec());
        system.multiply(wanted, &mut source);
        let (iterations, found) = match guess {
            Some(mut guess) => (improve(&mut system, &source[..], &mut guess[..], scratch, limits)?, guess),
            None => (solve(&mut system, &mut source[..], scratch, limits)?, source),
        };
        Ok((iterations, found.iter().zip(wanted).map(|(found, wanted)| (found - wanted).norm()).sum()))
    }

    #[test]
    fn it_takes_as_many_iterations_as_there_are_distinct_eigenvalues() {
        let system = Tridiagonal { diagonal: |n| 1.0 + (n % 4) as f64, upper: Complex::ZERO, jacobi: false };
        let (iterations, error) = attempt(system, &exact(), None, TIGHT).unwrap();
        assert!(iterations == 4 && error < 1e-12, "{iterations} {error}");
    }

    #[test]
    fn a_preconditioner_changes_the_iterations_and_not_the_solution() {
        let [plain, jacobi] = [false, true].map(|jacobi| attempt(graded(jacobi), &exact(), None, TIGHT).unwrap());
        // The tolerance, times a condition number of about 2000, times the 60 terms of the sum.
        assert!(plain.1 < 1.2e-7 && jacobi.1 < 1.2e-7 && 4 * jacobi.0 < plain.0, "{plain:?} {jacobi:?}");
    }

    #[test]
    fn a_better_guess_needs_fewer_iterations() {
        let from = |part: f64| {
            let guess = exact().iter().map(|value| value * part).collect();
            attempt(graded(true), &exact(), Some(guess), TIGHT).unwrap()
        };
        let [none, near, exact] = [0.0, 1.0 - 1e-8, 1.0].map(from);
        assert!(none.0 > near.0 && near.0 > 0 && exact.0 == 0, "{none:?} {near:?} {exact:?}");
        assert!(none.1 < 1.2e-7 && near.1 < 1.2e-7, "{none:?} {near:?}");
    }

    #[test]
    fn no_source_has_no_solution_but_zero() {
        let zeros = vec![Complex::ZERO; SIZE];
        for guess in [None, Some(zeros.clone())] {
            assert_eq!(attempt(graded(true), &zeros, guess, TIGHT), Ok((0, 0.0)));
        }
    }

    #[test]
    fn too_few_iterations_and_values_that_are_not_finite_are_failures() {
        let short = attempt(graded(false), &exact(), None, Limits { most_iterations: 3, ..TIGHT }).unwrap_err();
        assert!((1e-3..1.0).contains(&short.error), "{short:?}");
        for bad in [f64::NAN, 1e200] {
            assert!(attempt(graded(true), &[bad.into(); SIZE], None, TIGHT).unwrap_err().error.is_nan());
        }
    }
}
