//! The arithmetic in which formulas are written, and its forms for scalars and SIMD vectors.

use crate::simd::{Real, Vector};
use fearless_simd::prelude::*;
use std::ops::{Add, Div, Mul, Neg, Sub};

pub trait Number:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Mul<f64, Output = Self>
{
    /// `value` as a number of the same kind as this one, which lends it only its instruction set or its tape.
    fn constant(self, value: f64) -> Self;

    /// A zero that is known when the formula is compiled, so that the terms which it multiplies cost nothing.
    #[inline(always)]
    fn zero(self) -> Self {
        self.constant(0.0)
    }

    /// `self × factor + term`, fused where the processor can.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn ceil(self) -> Self;
    fn sqrt(self) -> Self;

    /// A kernel's numbers first hold the exponent between ±32.
    fn exp(self) -> Self;

    #[inline(always)]
    fn tanh(self) -> Self {
        let (power, one) = ((self + self).exp(), self.constant(1.0));
        (power - one) / (power + one)
    }

    #[inline(always)]
    fn recip(self) -> Self {
        self.constant(1.0) / self
    }
}

/// The polynomial with these coefficients, lowest first, and its derivative.
#[inline(always)]
pub fn polynomial<N: Number, T: Real>(coefficients: &[T], x: N) -> [N; 2] {
    let Some((highest, rest)) = coefficients.split_last() else { return [x.constant(0.0); 2] };
    let (mut value, mut slope) = (x.constant(highest.to_f64()), x.constant(0.0));
    for coefficient in rest.iter().rev() {
        (value, slope) = (value.mul_add(x, x.constant(coefficient.to_f64())), slope.mul_add(x, value));
    }
    [value, slope]
}

impl Number for f64 {
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        f64::max(self, other)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        f64::sqrt(self)
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        f64::min(self, other)
    }

    #[inline(always)]
    fn ceil(self) -> Self {
        f64::ceil(self)
    }

    #[inline(always)]
    fn exp(self) -> Self {
        f64::exp(self)
    }

    #[inline(always)]
    fn tanh(self) -> Self {
        f64::tanh(self)
    }
}

/// One number in each lane of a SIMD vector.
///
/// The compiler may not drop a product with a floating zero, since the other factor could be infinite. So
/// [`Number::zero`] sets a flag, which is a constant once a formula is inlined, and the optimiser then removes
/// both the flag and the terms that it marks.
///
/// A closure that takes these must be wrapped in [`crate::inlined!`] and called as `Fn`. A call through `FnOnce`
/// is compiled apart, without the instruction set, and is several times slower.
#[derive(Clone, Copy)]
pub struct Packed<S: Simd, T: Real> {
    pub lanes: Vector<S, T>,
    vanishes: bool,
}

impl<S: Simd, T: Real> Packed<S, T> {
    #[inline(always)]
    pub fn new(lanes: Vector<S, T>) -> Self {
        Self { lanes, vanishes: false }
    }
}

impl<S: Simd, T: Real> Number for Packed<S, T> {
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::new(Vector::<S, T>::splat(self.lanes.token(), T::from_f64(value)))
    }

    #[inline(always)]
    fn zero(self) -> Self {
        Self { vanishes: true, ..self.constant(0.0) }
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        if self.vanishes | factor.vanishes {
            term
        } else if term.vanishes {
            Self::new(self.lanes * factor.lanes)
        } else {
            Self::new(self.lanes.mul_add(factor.lanes, term.lanes))
        }
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self::new(self.lanes.max(other.lanes))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self::new(self.lanes.sqrt())
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self::new(self.lanes.min(other.lanes))
    }

    #[inline(always)]
    fn ceil(self) -> Self {
        Self::new(self.lanes.ceil())
    }

    #[inline(always)]
    fn exp(self) -> Self {
        Self::new(crate::elementary::exp::<S, T>(self.lanes.token(), self.lanes))
    }
}

/// Implements an operator whose body is always inlined.
macro_rules! packed {
    ($trait:ident<$right:ty>, $method:ident, |$a:ident, $b:ident| $body:expr) => {
        impl<S: Simd, T: Real> $trait<$right> for Packed<S, T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, $b: $right) -> Self {
                let $a = self;
                $body
            }
        }
    };
}
packed!(Add<Self>, add, |a, b| match (a.vanishes, b.vanishes) {
    (_, true) => a,
    (true, _) => b,
    _ => Self::new(a.lanes + b.lanes),
});
packed!(Sub<Self>, sub, |a, b| match (a.vanishes, b.vanishes) {
    (_, true) => a,
    (true, _) => -b,
    _ => Self::new(a.lanes - b.lanes),
});
packed!(Mul<Self>, mul, |a, b| match (a.vanishes, b.vanishes) {
    (true, _) => a,
    (_, true) => b,
    _ => Self::new(a.lanes * b.lanes),
});
packed!(Mul<f64>, mul, |a, b| if a.vanishes { a } else { Self::new(a.lanes * T::from_f64(b)) });
packed!(Div<Self>, div, |a, b| if a.vanishes { a } else { Self::new(a.lanes / b.lanes) });

impl<S: Simd, T: Real> Neg for Packed<S, T> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self { lanes: -self.lanes, ..self }
    }
}
