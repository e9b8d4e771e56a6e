//! Polynomials as coefficients, lowest first.

use std::f64::consts::PI;

/// The value and the derivative.
pub fn evaluate(coefficients: &[f64], x: f64) -> [f64; 2] {
    coefficients.iter().rev().fold([0.0; 2], |[value, slope], coefficient| [value * x + coefficient, slope * x + value])
}

/// The polynomial that meets `function` at the N Chebyshev nodes between −1 and 1.
pub fn interpolate<const N: usize>(function: impl Fn(f64) -> f64) -> [f64; N] {
    let nodes: [f64; N] = std::array::from_fn(|n| (PI * (n as f64 + 0.5) / N as f64).cos());
    // Björck & Pereyra, Math. Comp. 24, 893 (1970): divided differences, then Newton's form expanded.
    let mut terms = nodes.map(function);
    for order in 1..N {
        (order..N).rev().for_each(|n| terms[n] = (terms[n] - terms[n - 1]) / (nodes[n] - nodes[n - order]));
    }
    for order in (0..N - 1).rev() {
        (order..N - 1).for_each(|n| terms[n] -= nodes[order] * terms[n + 1]);
    }
    terms
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_interpolant_has_the_value_and_slope_of_a_smooth_function() {
        let [value, slope] = super::evaluate(&super::interpolate::<10>(f64::exp), 0.3);
        assert!((value - 0.3_f64.exp()).abs() < 1e-9 && (slope - 0.3_f64.exp()).abs() < 1e-8);
    }
}
