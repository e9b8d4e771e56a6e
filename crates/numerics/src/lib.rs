//! Numerical building blocks that know no plasma physics.

pub mod blocks;
pub mod bsplines;
pub mod buffer;
pub mod ceilings;
pub mod cholesky;
pub mod conjugate_gradients;
pub mod elementary;
pub mod elimination;
pub mod exponentials;
pub mod fft;
pub mod fourier;
pub mod gmres;
pub mod krylov;
pub mod number;
pub mod polynomial;
pub mod quadrature;
pub mod random;
pub mod simd;
pub mod sparse;
pub mod splines;
pub mod statistics;

/// A complex number in double precision.
pub type Complex = num_complex::Complex<f64>;
