//! Elementary functions of whole vectors, from sums and products alone.

use crate::simd::{Real, Vector};
use fearless_simd::prelude::*;
use std::f64::consts::PI;

/// 1/n!.
const TAYLOR: [f64; 22] = {
    let (mut terms, mut n) = ([1.0; 22], 1);
    while n < terms.len() {
        terms[n] = terms[n - 1] / n as f64;
        n += 1;
    }
    terms
};

#[inline(always)]
pub fn constant<S: Simd, T: Real>(simd: S, value: f64) -> Vector<S, T> {
    Vector::<S, T>::splat(simd, T::from_f64(value))
}

/// The polynomial with these coefficients, lowest first, and its derivative.
#[inline(always)]
pub fn polynomial<S: Simd, T: Real>(simd: S, coefficients: &[T], x: Vector<S, T>) -> [Vector<S, T>; 2] {
    let zero = constant::<S, T>(simd, 0.0);
    let Some((&highest, rest)) = coefficients.split_last() else { return [zero; 2] };
    let (mut value, mut slope) = (Vector::<S, T>::splat(simd, highest), zero);
    for &coefficient in rest.iter().rev() {
        (value, slope) = (value.mul_add(x, coefficient), slope.mul_add(x, value));
    }
    [value, slope]
}

/// The sine and cosine of an angle between −½ and ½ of a turn, to a few roundings.
#[inline(always)]
pub fn sin_cos<S: Simd, T: Real>(simd: S, turns: Vector<S, T>) -> [Vector<S, T>; 2] {
    let half = turns * T::from_f64(PI);
    let (square, mut sin, mut cos) = (-half * half, constant::<S, T>(simd, 0.0), constant::<S, T>(simd, 0.0));
    for n in (0..if size_of::<T>() == 4 { 7 } else { 11 }).rev() {
        sin = sin.mul_add(square, T::from_f64(TAYLOR[2 * n + 1]));
        cos = cos.mul_add(square, T::from_f64(TAYLOR[2 * n]));
    }
    let sin = sin * half;
    [(sin + sin) * cos, (cos + sin) * (cos - sin)]
}

/// The length of (x, y), and its angle in turns. Two halvings bring the tangent below 0.42 for Gregory's series.
#[inline(always)]
pub fn polar<S: Simd, T: Real>(simd: S, x: Vector<S, T>, y: Vector<S, T>) -> [Vector<S, T>; 2] {
    let length = x.mul_add(x, y * y).sqrt().max(T::from_f64(1e-15));
    let halved = length + x.abs();
    let tangent = y / (halved + (halved * (length + length)).sqrt());
    let (square, mut sum) = (-tangent * tangent, constant::<S, T>(simd, 0.0));
    for n in (0..if size_of::<T>() == 4 { 8 } else { 19 }).rev() {
        sum = sum.mul_add(square, T::from_f64(2.0 / (PI * f64::from(2 * n + 1))));
    }
    let angle = sum * tangent;
    [length, x.simd_lt(T::default()).select(constant::<S, T>(simd, 0.5).copysign(y) - angle, angle)]
}

/// eˣ with x held between ±32, as the 64th power of a Taylor series. That multiplies rounding by 64.
#[inline(always)]
pub fn exp<S: Simd, T: Real>(simd: S, x: Vector<S, T>) -> Vector<S, T> {
    let small = x.max(T::from_f64(-32.0)).min(T::from_f64(32.0)) * T::from_f64(1.0 / 64.0);
    let mut value = constant::<S, T>(simd, 0.0);
    for n in (0..if size_of::<T>() == 4 { 8 } else { 14 }).rev() {
        value = value.mul_add(small, T::from_f64(TAYLOR[n]));
    }
    for _ in 0..6 {
        value *= value;
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dispatch;

    /// The largest errors of the sine, cosine and angle, and of the exponential.
    #[inline(always)]
    fn errors<S: Simd, T: Real>(simd: S) -> [f64; 2] {
        (-512..=512).map(|n| f64::from(n) / 1024.0).fold([0.0; 2], |[circular, exponential]: [f64; 2], x| {
            let [sin, cos] = sin_cos::<S, T>(simd, constant::<S, T>(simd, x)).map(|value| value.as_slice()[0].to_f64());
            let power = exp::<S, T>(simd, constant::<S, T>(simd, 64.0 * x)).as_slice()[0].to_f64();
            let back = polar::<S, T>(simd, constant::<S, T>(simd, cos), constant::<S, T>(simd, sin))[1].as_slice()[0];
            let turn = back.to_f64() - x;
            let miss = (sin - (2.0 * PI * x).sin()).hypot(cos - (2.0 * PI * x).cos()).max((turn - turn.round()).abs());
            [circular.max(miss), exponential.max((power / (64.0 * x).exp() - 1.0).abs())]
        })
    }

    #[test]
    fn vector_functions_match_the_standard_library() {
        let [single, double] =
            dispatch!(crate::simd::level(), simd => [errors::<_, f32>(simd), errors::<_, f64>(simd)]);
        assert!(single[0] < 1e-6 && single[1] < 3e-5, "{single:?}");
        assert!(double[0] < 2e-15 && double[1] < 2e-13, "{double:?}");
    }
}
