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

use dense::real::{Matrix, ReborrowMut, View, ViewMut, combination, inverse_cholesky, multiply_add, product};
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
    /// In each class, b·∇ and b·∇ ln B from even l to odd l, and then their transposes.
    streaming: Vec<[[Matrix; 2]; 2]>,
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

const CONSTANT: Wave = Wave { numbers: [0, 0], phase: Complex::ONE };

/// The amplitudes of B⁻ᵖ/mean(B⁻²), whose mean with a function over the angles is ⟨B²⁻ᵖ × that⟩.
struct Weight {
    amplitudes: Vec<Complex>,
    sizes: [usize; 2],
}

impl Weight {
    /// The mean of each product of two waves with this weight. With a `slope`, which is the wavenumber of some derivative
    /// for a unit of m and of n, it is the mean with that derivative of the weight.
    fn matrix(&self, rows: &[Wave], columns: &[Wave], slope: Option<[f64; 2]>) -> Matrix {
        let amplitude = |m: i32, n: i32| {
            // The sizes are powers of two.
            let own = self.amplitudes
                [(n as usize & (self.sizes[1] - 1)) * self.sizes[0] + (m as usize & (self.sizes[0] - 1))];
            slope.map_or(own, |[a, b]| Complex::new(-own.im, own.re) * (a * f64::from(m) + b * f64::from(n)))
        };
        let mut matrix = Matrix::zeros(rows.len(), columns.len());
        for (column, &Wave { numbers: [m, n], phase }) in columns.iter().enumerate() {
            for (entry, &Wave { numbers: [j, k], phase: own }) in matrix.col_as_slice_mut(column).iter_mut().zip(rows) {
                *entry = 0.5 * (own * (phase * amplitude(-m - j, -n - k) + phase.conj() * amplitude(m - j, n - k))).re;
            }
        }
        matrix
    }
}

/// One class's waves for even or for odd l.
struct Set {
    waves: Vec<Wave>,
    /// Its rows combine them into orthonormal functions.
    combinations: Matrix,
}

impl Set {
    fn new(waves: Vec<Wave>, measure: &Weight) -> Option<Self> {
        Some(Self { combinations: inverse_cholesky(measure.matrix(&waves, &waves, None).as_ref())?, waves })
    }

    /// An operator from the functions of `other` to these, given its `matrix` between their waves.
    fn operator(&self, other: &Self, matrix: Matrix) -> Matrix {
        product(product(self.combinations.as_ref(), matrix.as_ref()).as_ref(), other.combinations.transpose())
    }

    /// The coefficients of a weight, or of its derivative, over the measure.
    fn coefficients(&self, weight: &Weight, slope: Option<[f64; 2]>) -> Vec<f64> {
        let means = weight.matrix(&self.waves, &[CONSTANT], slope);
        product(self.combinations.as_ref(), means.as_ref()).col_as_slice(0).to_vec()
    }

    fn derivatives(&self, [a, b]: [f64; 2]) -> Vec<Wave> {
        let wavenumber = |[m, n]: [i32; 2]| Complex::new(0.0, a * f64::from(m) + b * f64::from(n));
        self.waves.iter().map(|own| Wave { phase: own.phase * wavenumber(own.numbers), ..*own }).collect()
    }
}

/// An operator that is odd in the angles, from its `block` between two sets. It joins two classes, or stays in the only one.
fn across_classes(sets: &[&Set], block: impl Fn(&Set, &Set) -> Matrix) -> Matrix {
    let size = sets.iter().map(|own| own.waves.len()).sum();
    let (mut whole, mut row) = (Matrix::zeros(size, size), 0);
    for (rows, columns) in sets.iter().zip(sets.iter().rev()) {
        let part = rows.operator(columns, block(rows, columns));
        let column = if row == 0 { size - part.ncols() } else { 0 };
        whole.submatrix_mut(row, column, part.nrows(), part.ncols()).copy_from(&part);
        row += part.nrows();
    }
    whole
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

/// a_l.
pub fn legendre_coupling(l: usize) -> f64 {
    if l == 0 { 0.0 } else { l as f64 / ((4 * l * l - 1) as f64).sqrt() }
}

impl Basis {
    /// With the cosine and the sine of each of these m and n. There is none if |B| varies too much for them to be told
    /// apart.
    pub fn new(surface: &Boozer, modes: &[[i32; 2]], orbits: Orbits) -> Option<Self> {
        let waves = |phase: Complex| modes.iter().map(move |&numbers| Wave { numbers, phase });
        let cosines = Vec::from_iter([CONSTANT].into_iter().chain(waves(Complex::ONE)));
        let sines = Vec::from_iter(waves(-Complex::I));
        let waves = match (surface.is_even(), orbits) {
            (true, Orbits::Magnetic) => vec![[sines, cosines]],
            (true, _) => vec![[cosines.clone(), sines.clone()], [sines, cosines]],
            (false, _) => vec![[(); 2].map(|()| [&cosines[..], &sines].concat())],
        };
        let ([uniform, square, fourth], mean_square) = weights(surface, modes);
        let sets = waves.into_iter().map(|[even, odd]| Some([Set::new(even, &square)?, Set::new(odd, &fourth)?]));
        let (sets, measures) = (sets.collect::<Option<Vec<_>>>()?, [&square, &fourth]);
        // A derivative of B⁻ᵖ is −p B⁻ᵖ times that of ln B, and v_E·∇ is −B × ∇r·∇/B².
        let along = |factor: f64| [[1, 0], [0, 1]].map(|own| factor * surface.along(own));
        let across = |factor: f64| [[1, 0], [0, 1]].map(|own| factor * surface.across(own));
        let of_parity = |n: usize| Vec::from_iter(sets.iter().map(|own| &own[n]));
        let advection = |n: usize| {
            let (weight, scale) =
                if orbits == Orbits::Full { (measures[n], 1.0) } else { ([&uniform, &square][n], mean_square) };
            let half = across_classes(&of_parity(n), |rows, columns| {
                weight.matrix(&rows.waves, &columns.derivatives(across(-0.5 / scale)), None)
            });
            &half - half.transpose()
        };
        let compression = |n: usize| {
            let slope = Some(across([0.5, 0.25][n]));
            across_classes(&of_parity(n), |rows, columns| measures[n].matrix(&rows.waves, &columns.waves, slope))
        };
        let streaming = |[even, odd]: &[Set; 2]| {
            let gradient = square.matrix(&odd.waves, &even.derivatives(along(1.0)), None);
            let both = [gradient, square.matrix(&odd.waves, &even.waves, Some(along(-0.5)))]
                .map(|own| odd.operator(even, own));
            [both.clone(), both.map(|own| own.transpose().to_owned())]
        };
        let places = sets.iter().scan([0; 2], |ends, own| {
            Some([0, 1].map(|n| {
                ends[n] += own[n].waves.len();
                ends[n] - own[n].waves.len()..ends[n]
            }))
        });
        Some(Self {
            classes: places.collect(),
            has_constant: sets[0][0].waves[0].numbers == [0, 0],
            streaming: sets.iter().map(streaming).collect(),
            electric: (orbits != Orbits::Magnetic).then(|| Electric {
                advection: [0, 1].map(advection),
                compression: (orbits == Orbits::Full).then(|| [0, 1].map(compression)),
            }),
            drift: sets.iter().flat_map(|own| own[0].coefficients(&square, Some(across(0.5)))).collect(),
            field: sets.iter().flat_map(|own| own[1].coefficients(&square, None)).collect(),
            mean_square,
        })
    }

    /// The number of functions in mode l.
    pub fn size(&self, l: usize) -> usize {
        if l.is_multiple_of(2) { self.drift.len() } else { self.field.len() }
    }

    /// A_l within one class, as two matrices with their factors. From odd l it follows by parts, as ∇·b = −b·∇ ln B.
    fn terms(&self, l: usize, class: usize) -> [(f64, &Matrix); 2] {
        let ([gradient, mirror], coupling) = (&self.streaming[class][l % 2], legendre_coupling(l + 1));
        let sign = if l.is_multiple_of(2) { 1.0 } else { -1.0 };
        [(sign * coupling, gradient), (coupling * (0.5 * l as f64 + (l % 2) as f64), mirror)]
    }

    /// A_l within each class.
    pub fn streaming(&self, l: usize) -> Vec<Matrix> {
        (0..self.classes.len()).map(|class| combination(&self.terms(l, class))).collect()
    }

    /// Adds A_l times each column of mode l to mode l + 1.
    pub fn add_raised(&self, l: usize, mut above: ViewMut, own: View) {
        for (class, places) in self.classes.iter().enumerate() {
            for (factor, matrix) in self.terms(l, class) {
                let out = above.rb_mut().get_mut(places[(l + 1) % 2].clone(), ..);
                multiply_add(out, factor, matrix.as_ref(), own.get(places[l % 2].clone(), ..));
            }
        }
    }

    /// Adds −A_lᵀ times each column of mode l + 1 to mode l.
    pub fn add_lowered(&self, l: usize, mut own: ViewMut, above: View) {
        for (class, places) in self.classes.iter().enumerate() {
            for ((factor, _), transposed) in self.terms(l, class).into_iter().zip(&self.streaming[class][(l + 1) % 2]) {
                let out = own.rb_mut().get_mut(places[l % 2].clone(), ..);
                multiply_add(out, -factor, transposed.as_ref(), above.get(places[(l + 1) % 2].clone(), ..));
            }
        }
    }
}
