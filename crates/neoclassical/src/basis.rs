//! Functions on the surface, and the motion of guiding centres between them, by Galerkin's method.
//!
//! The distribution is Σ h_l(θ, ζ) P_l(ξ), with ξ = v∥/v and Legendre's polynomials scaled to a mean square of 1. For even
//! l, h_l is a Fourier series in Boozer's angles, and for odd l it is such a series over B. So the basis holds a uniform
//! density and, in a tokamak, the angular momentum v∥/B, and both are conserved exactly. Each of the two sets is made
//! orthonormal in the flux-surface average.
//!
//! Streaming and the mirror force, ξ b·∇ − (1 − ξ²)(b·∇ ln B)/2 ∂/∂ξ, take mode l to mode l + 1 by
//!
//! ```text
//! A_l = a_(l+1) [b·∇ + (l/2) b·∇ ln B],      a_l = l/√(4l² − 1)
//! ```
//!
//! and back by −A_lᵀ (Escoto et al., Nucl. Fusion 64, 076030 (2024)).

use dense::real::{Matrix, ReborrowMut, View, ViewMut, inverse_cholesky, multiply_add, product};
use numerics::Complex;
use numerics::fourier::amplitudes;
use plasma::Boozer;
use std::ops::Range;

/// Which E×B velocity the orbits have.
#[derive(Clone, Copy, PartialEq)]
pub enum Orbits {
    /// None.
    Magnetic,
    /// E × B/⟨B²⟩, which has no divergence and leaves v and ξ alone.
    Incompressible,
    /// E × B/B².
    Full,
}

/// The E×B motion for even and for odd l, when ρ* E_r = 1.
pub struct Electric {
    /// The antisymmetric part of v_E·∇.
    pub advection: [Matrix; 2],
    /// v_E·∇ ln B, which is its symmetric part, if it has one.
    pub compression: Option<[Matrix; 2]>,
}

pub struct Basis {
    /// Sets of functions that streaming does not mix, each with its places for even and for odd l. If |B| is even, one
    /// has sines for even l and cosines for odd l. The gradients drive only that, and v_E couples it to the other.
    pub classes: Vec<[Range<usize>; 2]>,
    /// Whether the first function of even l is the constant.
    pub has_constant: bool,
    /// b·∇ and b·∇ ln B, from even l to odd l.
    gradient: Matrix,
    mirror: Matrix,
    pub electric: Option<Electric>,
    /// The coefficients of B × ∇B·∇r/B³ for even l, and of B for odd l.
    pub drift: Vec<f64>,
    pub field: Vec<f64>,
    /// ⟨B²⟩.
    pub mean_square: f64,
}

/// The real part of `phase` × exp i(mθ − nNζ).
#[derive(Clone, Copy)]
struct Wave {
    numbers: [i32; 2],
    phase: Complex,
}

/// The amplitudes of B⁻ᵖ/mean(B⁻²), whose mean with a function over the angles is ⟨B²⁻ᵖ × that⟩.
struct Weight {
    amplitudes: Vec<Complex>,
    sizes: [usize; 2],
}

impl Weight {
    /// The mean of the two waves' product with this weight, each of whose amplitudes is multiplied by its `factor`.
    fn between(&self, [first, second]: [Wave; 2], factor: &impl Fn([i32; 2]) -> Complex) -> f64 {
        let part = |sign: i32| {
            let numbers = [0, 1].map(|axis| sign * second.numbers[axis] - first.numbers[axis]);
            // The sizes are powers of two.
            let [m, n] = [0, 1].map(|axis| numbers[axis] as usize & (self.sizes[axis] - 1));
            self.amplitudes[n * self.sizes[0] + m] * factor(numbers)
        };
        0.5 * (first.phase * (second.phase * part(-1) + second.phase.conj() * part(1))).re
    }

    fn matrix(&self, rows: &[Wave], columns: &[Wave], factor: impl Fn([i32; 2]) -> Complex) -> Matrix {
        Matrix::from_fn(rows.len(), columns.len(), |row, column| self.between([rows[row], columns[column]], &factor))
    }
}

/// The weights with p = 0, 2 and 4, and ⟨B²⟩.
fn weights(surface: &Boozer, modes: &[[i32; 2]]) -> ([Weight; 3], f64) {
    let sizes = [0, 1].map(|axis| {
        let highest = modes.iter().map(|own| own[axis].unsigned_abs() as usize).max().unwrap_or(0);
        let least = if highest == 0 { 1 } else { 32 };
        (4 * highest.max(surface.orders()[axis]) + 1).max(least).next_power_of_two()
    });
    let field = surface.field_on(sizes);
    let mean_square = field.len() as f64 / field.iter().map(|own| own.powi(-2)).sum::<f64>();
    let weight = |power: i32| {
        let values = Vec::from_iter(field.iter().map(|own| mean_square * own.powi(-power)));
        Weight { amplitudes: amplitudes(&values, sizes[0]), sizes }
    };
    ([0, 2, 4].map(weight), mean_square)
}

fn derivatives(waves: &[Wave], wavenumber: impl Fn([i32; 2]) -> f64) -> Vec<Wave> {
    waves.iter().map(|own| Wave { phase: own.phase * Complex::new(0.0, wavenumber(own.numbers)), ..*own }).collect()
}

/// a_l.
pub fn legendre_coupling(l: usize) -> f64 {
    if l == 0 { 0.0 } else { l as f64 / ((4 * l * l - 1) as f64).sqrt() }
}

impl Basis {
    /// With the cosine and the sine of each of these m and n. There is none if |B| varies too much for them to be told
    /// apart.
    pub fn new(surface: &Boozer, modes: &[[i32; 2]], orbits: Orbits) -> Option<Self> {
        let constant = Wave { numbers: [0, 0], phase: Complex::ONE };
        let waves = |phase: Complex| modes.iter().map(move |&numbers| Wave { numbers, phase });
        let (cosines, sines) = ([constant].into_iter().chain(waves(Complex::ONE)), waves(-Complex::I));
        let (cosines, sines, count) = (Vec::from_iter(cosines), Vec::from_iter(sines), modes.len());
        let (both, all) = ([&cosines[..], &sines].concat(), 2 * count + 1);
        let (waves, classes) = match (surface.is_even(), orbits) {
            (true, Orbits::Magnetic) => ([sines, cosines], vec![[0..count, 0..count + 1]]),
            (true, _) => {
                ([both, [sines, cosines].concat()], vec![[0..count + 1, 0..count], [count + 1..all, count..all]])
            }
            (false, _) => ([both.clone(), both], vec![[0..all, 0..all]]),
        };
        let ([uniform, square, fourth], mean_square) = weights(surface, modes);
        let (measures, plain) = ([&square, &fourth], |_| Complex::ONE);
        // A derivative of B⁻ᵖ is −p B⁻ᵖ times that of ln B.
        let logarithmic = |wavenumber: f64, power: f64| Complex::new(0.0, -wavenumber / power);
        let [even, odd] = [0, 1].map(|n| inverse_cholesky(measures[n].matrix(&waves[n], &waves[n], plain).as_ref()));
        let combinations = [even?, odd?];
        let orthonormal = |[row, column]: [usize; 2], matrix: Matrix| {
            product(product(combinations[row].as_ref(), matrix.as_ref()).as_ref(), combinations[column].transpose())
        };
        let coefficients =
            |n: usize, column: Matrix| product(combinations[n].as_ref(), column.as_ref()).col_as_slice(0).to_vec();
        let advection = |n: usize| {
            let weight = if orbits == Orbits::Full { measures[n] } else { [&uniform, &square][n] };
            let scale = if orbits == Orbits::Full { -0.5 } else { -0.5 / mean_square };
            let whole = weight.matrix(&waves[n], &derivatives(&waves[n], |own| scale * surface.across(own)), plain);
            orthonormal([n, n], &whole - whole.transpose())
        };
        let compression = |n: usize| {
            let factor = |own| logarithmic(-surface.across(own), [2.0, 4.0][n]);
            orthonormal([n, n], measures[n].matrix(&waves[n], &waves[n], factor))
        };
        let slopes = derivatives(&waves[0], |own| surface.along(own));
        Some(Self {
            classes,
            has_constant: waves[0][0].numbers == [0, 0],
            gradient: orthonormal([1, 0], square.matrix(&waves[1], &slopes, plain)),
            mirror: orthonormal(
                [1, 0],
                square.matrix(&waves[1], &waves[0], |own| logarithmic(surface.along(own), 2.0)),
            ),
            electric: (orbits != Orbits::Magnetic).then(|| Electric {
                advection: [0, 1].map(advection),
                compression: (orbits == Orbits::Full).then(|| [0, 1].map(compression)),
            }),
            drift: coefficients(0, square.matrix(&waves[0], &[constant], |own| logarithmic(-surface.across(own), 2.0))),
            field: coefficients(1, square.matrix(&waves[1], &[constant], plain)),
            mean_square,
        })
    }

    /// The number of functions in mode l.
    pub fn size(&self, l: usize) -> usize {
        if l.is_multiple_of(2) { self.gradient.ncols() } else { self.gradient.nrows() }
    }

    /// A_l within one class, as two matrices with their factors. From odd l it follows by parts, as ∇·b = −b·∇ ln B.
    fn terms(&self, l: usize, [even, odd]: &[Range<usize>; 2]) -> [(f64, View<'_>); 2] {
        let [gradient, mirror] = [&self.gradient, &self.mirror].map(|own| own.get(odd.clone(), even.clone()));
        let (coupling, half) = (legendre_coupling(l + 1), 0.5 * l as f64);
        if l.is_multiple_of(2) {
            [(coupling, gradient), (coupling * half, mirror)]
        } else {
            [(-coupling, gradient.transpose()), (coupling * (half + 1.0), mirror.transpose())]
        }
    }

    /// A_l within each class.
    pub fn streaming(&self, l: usize) -> Vec<Matrix> {
        let sum = |[(a, first), (b, second)]: [(f64, View); 2]| {
            Matrix::from_fn(first.nrows(), first.ncols(), |row, column| {
                a * first[(row, column)] + b * second[(row, column)]
            })
        };
        self.classes.iter().map(|class| sum(self.terms(l, class))).collect()
    }

    /// Adds A_l times each column of mode l to mode l + 1.
    pub fn add_raised(&self, l: usize, mut above: ViewMut, own: View) {
        for class in &self.classes {
            for (factor, matrix) in self.terms(l, class) {
                let out = above.rb_mut().get_mut(class[(l + 1) % 2].clone(), ..);
                multiply_add(out, factor, matrix, own.get(class[l % 2].clone(), ..));
            }
        }
    }

    /// Adds −A_lᵀ times each column of mode l + 1 to mode l.
    pub fn add_lowered(&self, l: usize, mut own: ViewMut, above: View) {
        for class in &self.classes {
            for (factor, matrix) in self.terms(l, class) {
                let out = own.rb_mut().get_mut(class[l % 2].clone(), ..);
                multiply_add(out, -factor, matrix.transpose(), above.get(class[(l + 1) % 2].clone(), ..));
            }
        }
    }
}
