//! Kernels are written once over a precision [`Real`] and an instruction set `S`.
//!
//! [`Reader`] and [`Writer`] give stencils raw access to memory. They borrow a slice,
//! so they cannot dangle or race; the caller promises only that an index is in bounds. That promise must
//! rest on a check that every build makes, once before the caller's loop. The assertions here only let the tests
//! find a mistake in such a check: release builds lack them, as they lack the checks for overflow.
#![allow(unsafe_code)]

use fearless_simd::{SimdFloatElement, prelude::*};
use std::ops::{Add, Neg, Sub};

pub use fearless_simd::Level;

/// Whether this build has kernels for AVX-512: see `build.rs`.
pub const AVX512_KERNELS: bool = cfg!(avx512_kernels);

/// A closure that is always inlined, and so compiled for its caller's instruction set.
#[macro_export]
macro_rules! inlined {
    ($closure:expr) => {
        ::std::convert::identity(
            #[inline(always)]
            $closure,
        )
    };
}

/// Evaluates `$kernel`, compiled for the instruction set of `$level`, with `$simd` as that set's token. SSE4.2 has the
/// vectors of SSE2, and shares its code: a kernel's copies are much of the time that a build takes.
#[macro_export]
macro_rules! dispatch {
    (@with $token:expr, $simd:pat => $kernel:expr) => {{
        let (token, $simd) = ($token, $token);
        // The attribute goes on the closure itself. One that is made elsewhere is called through a shim, which may stay
        // out of line, without the instruction set.
        ::fearless_simd::Simd::vectorize(token, #[inline(always)] || $kernel)
    }};
    ($level:expr, $simd:pat => $kernel:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx512(token) if $crate::simd::AVX512_KERNELS => {
                $crate::dispatch!(@with token, $simd => $kernel)
            }
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx2(token) => $crate::dispatch!(@with token, $simd => $kernel),
            #[cfg(target_arch = "x86_64")]
            level => {
                let token = level.as_sse2().expect("every x86-64 has it");
                $crate::dispatch!(@with token, $simd => $kernel)
            }
            #[cfg(not(target_arch = "x86_64"))]
            level => ::fearless_simd::dispatch!(level, $simd => $kernel),
        }
    };
}

/// `f32` or `f64`.
pub trait Real: SimdFloatElement + Neg<Output = Self> + bytemuck::Pod + Send + Sync {
    /// `"f32"` or `"f64"`.
    const NAME: &'static str;
    /// Four lanes, whatever the instruction set.
    type Quad<S: Simd>: SimdFloat<S, Element = Self>;
    /// Eight.
    type Octet<S: Simd>: SimdFloat<S, Element = Self>;
    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;
    /// A whole number below 2²³ as an integer; anything else gives some integer. Unlike a cast, it vectorises.
    fn to_index(self) -> u32;
}

macro_rules! real {
    ($($type:ident: $quad:ident, $octet:ident),*) => {$(
        impl Real for $type {
            const NAME: &'static str = stringify!($type);
            type Quad<S: Simd> = fearless_simd::$quad<S>;
            type Octet<S: Simd> = fearless_simd::$octet<S>;
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn to_index(self) -> u32 {
                (self + 1.0 / Self::EPSILON).to_bits() as u32 & 0x7f_ffff
            }
        }
    )*};
}
real!(f32: f32x4, f32x8, f64: f64x4, f64x8);

/// The widest vector of `T` that instruction set `S` has.
pub type Vector<S, T> = <T as SimdFloatElement>::Native<S>;

pub type Quad<S, T> = <T as Real>::Quad<S>;

/// Starts to fetch as many values as these, from `ahead` places on. They need not exist.
#[inline(always)]
pub fn prefetch<T>(_values: &[T], _ahead: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..size_of_val(_values).div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 has the instruction, and it never faults.
        unsafe {
            _mm_prefetch::<_MM_HINT_T1>(_values.as_ptr().wrapping_add(_ahead).cast::<i8>().wrapping_add(64 * line))
        }
    }
}

/// How many values of `T` fit one vector at this level.
pub fn lanes<T: Real>(level: Level) -> usize {
    fn count<S: Simd, T: Real>(_: S) -> usize {
        Vector::<S, T>::LEN
    }
    crate::dispatch!(level, simd => count::<_, T>(simd))
}

/// Every level that this build runs on this processor, with its name, narrowest first.
pub fn supported_levels() -> Vec<(&'static str, Level)> {
    let mut levels = Vec::new();
    #[cfg(target_arch = "x86_64")]
    {
        let best = Level::new();
        levels.extend(best.as_sse2().map(|token| ("sse2", token.level())));
        levels.extend(best.as_sse4_2().map(|token| ("sse4.2", token.level())));
        levels.extend(best.as_avx2().map(|token| ("avx2", token.level())));
        levels.extend(best.as_avx512().filter(|_| AVX512_KERNELS).map(|token| ("avx512", token.level())));
    }
    #[cfg(not(target_arch = "x86_64"))]
    levels.extend([("native", Level::new())]);
    levels
}

/// The level that `GYRANT_SIMD` names, or else the best.
pub fn chosen_level() -> Result<(&'static str, Level), String> {
    let levels = supported_levels();
    let Some(wanted) = std::env::var_os("GYRANT_SIMD").filter(|name| !name.is_empty()) else {
        return Ok(levels[levels.len() - 1]);
    };
    levels.iter().copied().find(|(name, _)| wanted.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names: Vec<&str> = levels.iter().map(|level| level.0).collect();
        format!("GYRANT_SIMD is {wanted:?}, and on this processor this build has {}", names.join(", "))
    })
}

/// [`chosen_level`], once a program has refused a bad choice.
pub fn level() -> Level {
    static LEVEL: std::sync::OnceLock<Level> = std::sync::OnceLock::new();
    *LEVEL.get_or_init(|| chosen_level().expect("the choice has been checked").1)
}

/// The columns of a square matrix whose rows are one vector long. The result has room for sixteen.
#[inline(always)]
pub fn transposed<S: Simd, T: Real>(simd: S, matrix: &[T]) -> [Vector<S, T>; 16] {
    let lanes = Vector::<S, T>::LEN;
    let mut rows = [Vector::<S, T>::splat(simd, T::default()); 16];
    for (row, values) in rows.iter_mut().zip(matrix[..lanes * lanes].chunks_exact(lanes)) {
        *row = Vector::<S, T>::from_slice(simd, values);
    }
    // Each perfect shuffle rotates the bits of (row, column) by one place.
    for _ in 0..lanes.ilog2() {
        let before = rows;
        for n in 0..lanes / 2 {
            (rows[2 * n], rows[2 * n + 1]) = before[n].interleave(before[n + lanes / 2]);
        }
    }
    rows
}

/// One complex number per lane, with real and imaginary parts in separate vectors.
#[derive(Clone, Copy)]
pub struct Pair<S: Simd, T: Real> {
    pub re: Vector<S, T>,
    pub im: Vector<S, T>,
}

impl<S: Simd, T: Real> Pair<S, T> {
    #[inline(always)]
    pub fn new(re: Vector<S, T>, im: Vector<S, T>) -> Self {
        Self { re, im }
    }

    #[inline(always)]
    pub fn splat(simd: S, re: T, im: T) -> Self {
        Self::new(Vector::<S, T>::splat(simd, re), Vector::<S, T>::splat(simd, im))
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, T::default(), T::default())
    }

    #[inline(always)]
    pub fn conjugate(self) -> Self {
        Self::new(self.re, -self.im)
    }

    #[inline(always)]
    pub fn times_i(self) -> Self {
        Self::new(-self.im, self.re)
    }

    /// Exchanges the parts, which turns a transform with exp(+iθ) into one with exp(−iθ).
    #[inline(always)]
    pub fn swapped(self) -> Self {
        Self::new(self.im, self.re)
    }

    #[inline(always)]
    pub fn scaled(self, factor: Vector<S, T>) -> Self {
        Self::new(self.re * factor, self.im * factor)
    }

    /// `self + factor × other`.
    #[inline(always)]
    pub fn plus(self, factor: Vector<S, T>, other: Self) -> Self {
        Self::new(other.re.mul_add(factor, self.re), other.im.mul_add(factor, self.im))
    }

    /// `self − factor × other`.
    #[inline(always)]
    pub fn minus(self, factor: Vector<S, T>, other: Self) -> Self {
        Self::new((-other.re).mul_add(factor, self.re), (-other.im).mul_add(factor, self.im))
    }

    /// The complex product with `re + i im`.
    #[inline(always)]
    pub fn times(self, re: T, im: T) -> Self {
        let factor = Self::splat(self.re.token(), re, im);
        Self::new(self.re.mul_sub(factor.re, self.im * factor.im), self.im.mul_add(factor.re, self.re * factor.im))
    }

    /// The sums over lanes of the real and of the imaginary parts.
    #[inline(always)]
    pub fn sum(self) -> [T; 2] {
        [self.re.reduce_sum(), self.im.reduce_sum()]
    }
}

impl<S: Simd, T: Real> Add for Pair<S, T> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

impl<S: Simd, T: Real> Sub for Pair<S, T> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.re - other.re, self.im - other.im)
    }
}

/// Loads from a slice without bounds checks.
#[derive(Clone, Copy)]
pub struct Reader<'a, T>(pub &'a [T]);

impl<T: Real> Reader<'_, T> {
    /// # Safety
    /// `at` is inside the slice.
    #[inline(always)]
    pub unsafe fn scalar(self, at: usize) -> T {
        debug_assert!(at < self.0.len());
        // SAFETY: the caller's promise.
        unsafe { *self.0.as_ptr().add(at) }
    }

    /// # Safety
    /// A whole vector starting at `at` is inside the slice.
    #[inline(always)]
    pub unsafe fn vector<S: Simd>(self, simd: S, at: usize) -> Vector<S, T> {
        let lanes = Vector::<S, T>::LEN;
        debug_assert!(at + lanes <= self.0.len());
        // SAFETY: the caller's promise.
        let values = unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(at), lanes) };
        Vector::<S, T>::from_slice(simd, values)
    }

    /// # Safety
    /// Whole vectors starting at `at` and `at + gap` are inside the slice.
    #[inline(always)]
    pub unsafe fn pair<S: Simd>(self, simd: S, at: usize, gap: usize) -> Pair<S, T> {
        // SAFETY: the caller's promise.
        unsafe { Pair::new(self.vector(simd, at), self.vector(simd, at + gap)) }
    }

    /// Entry `index` of an array of pairs that follow each other with no gaps.
    ///
    /// # Safety
    /// The slice holds more than `index` pairs.
    #[inline(always)]
    pub unsafe fn entry<S: Simd>(self, simd: S, index: usize) -> Pair<S, T> {
        let lanes = Vector::<S, T>::LEN;
        // SAFETY: the caller's promise.
        unsafe { self.pair(simd, 2 * lanes * index, lanes) }
    }
}

/// Stores to a slice without bounds checks.
pub struct Writer<'a, T>(pub &'a mut [T]);

impl<T: Real> Writer<'_, T> {
    /// # Safety
    /// As for [`Reader::pair`].
    #[inline(always)]
    pub unsafe fn pair<S: Simd>(&mut self, at: usize, gap: usize, value: Pair<S, T>) {
        let lanes = Vector::<S, T>::LEN;
        debug_assert!(at + gap + lanes <= self.0.len());
        let start = self.0.as_mut_ptr();
        // SAFETY: the caller's promise.
        unsafe {
            value.re.store_slice(std::slice::from_raw_parts_mut(start.add(at), lanes));
            value.im.store_slice(std::slice::from_raw_parts_mut(start.add(at + gap), lanes));
        }
    }

    /// # Safety
    /// As for [`Reader::entry`].
    #[inline(always)]
    pub unsafe fn entry<S: Simd>(&mut self, index: usize, value: Pair<S, T>) {
        let lanes = Vector::<S, T>::LEN;
        // SAFETY: the caller's promise.
        unsafe { self.pair(2 * lanes * index, lanes, value) }
    }
}
