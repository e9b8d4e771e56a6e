//! The equilibrium at a guiding centre, in any coordinates (r, θ, φ) with Jacobian J.

use numerics::number::Number;
use std::ops::{Add, Mul, Sub};

/// Covariant or contravariant components, with the angles in radians.
#[derive(Clone, Copy, Debug)]
pub struct Components<N> {
    pub radial: N,
    pub poloidal: N,
    pub toroidal: N,
}

impl<N: Number> Components<N> {
    #[inline(always)]
    pub fn new(radial: N, poloidal: N, toroidal: N) -> Self {
        Self { radial, poloidal, toroidal }
    }

    /// Of a covariant and a contravariant vector.
    #[inline(always)]
    pub fn dot(self, other: Self) -> N {
        self.radial.mul_add(other.radial, self.poloidal.mul_add(other.poloidal, self.toroidal * other.toroidal))
    }

    /// J times the contravariant components of the cross product of two covariant vectors.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            radial: self.poloidal.mul_add(other.toroidal, -(self.toroidal * other.poloidal)),
            poloidal: self.toroidal.mul_add(other.radial, -(self.radial * other.toroidal)),
            toroidal: self.radial.mul_add(other.poloidal, -(self.poloidal * other.radial)),
        }
    }

    /// `self × factor + term`.
    #[inline(always)]
    pub fn mul_add(self, factor: N, term: Self) -> Self {
        Self {
            radial: self.radial.mul_add(factor, term.radial),
            poloidal: self.poloidal.mul_add(factor, term.poloidal),
            toroidal: self.toroidal.mul_add(factor, term.toroidal),
        }
    }
}

impl<N: Number> Add for Components<N> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.radial + other.radial, self.poloidal + other.poloidal, self.toroidal + other.toroidal)
    }
}

impl<N: Number> Sub for Components<N> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.radial - other.radial, self.poloidal - other.poloidal, self.toroidal - other.toroidal)
    }
}

impl<N: Number> Mul<N> for Components<N> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: N) -> Self {
        Self::new(self.radial * factor, self.poloidal * factor, self.toroidal * factor)
    }
}

/// The coordinate u of the parallel velocity. It sets the vector β for which v∥b = uβ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Velocity {
    /// u = v∥, and β = b.
    Parallel,
    /// u = v∥/B, and β = B, whose covariant components in Boozer's coordinates depend on r alone.
    OverField,
}

#[derive(Clone, Copy, Debug)]
pub struct Geometry<N> {
    pub velocity: Velocity,
    /// |B|, and its derivatives.
    pub strength: N,
    pub strength_gradient: Components<N>,
    /// J times the contravariant components of B.
    pub field: Components<N>,
    /// The covariant components of β, and J times the contravariant ones of ∇×β.
    pub direction: Components<N>,
    pub curl: Components<N>,
}

/// An axisymmetric field in Boozer's coordinates, B = K ∇θ + I ∇φ, with no pressure gradient: ιK′ + I′ = 0
/// (White & Chance, Phys. Fluids 27, 2455 (1984)).
#[derive(Clone, Copy, Debug)]
pub struct Boozer<N> {
    /// |B|, ∂B/∂r and ∂B/∂θ.
    pub strength: N,
    pub strength_by_radius: N,
    pub strength_by_angle: N,
    /// K, I, and K′ = −qI′.
    pub poloidal: N,
    pub toroidal: N,
    pub poloidal_slope: N,
    /// F, the slope of the toroidal flux over 2π.
    pub flux_gradient: N,
    /// ι = 1/q.
    pub transform: N,
}

impl<N: Number> Boozer<N> {
    /// For a guiding centre whose parallel gyroradius ρ∥ is ρ* (m/Z) v∥/B. The current runs along B, so it drives no
    /// drift, and only changes the flux that the orbit sees:
    ///
    /// ```text
    /// J (B + ρ∥ ∇×B) = (F + ρ∥K′) (0, ι, 1)
    /// ```
    #[inline(always)]
    pub fn geometry(&self, parallel_gyroradius: N) -> Geometry<N> {
        let zero = self.strength.zero();
        let flux = parallel_gyroradius.mul_add(self.poloidal_slope, self.flux_gradient);
        Geometry {
            velocity: Velocity::OverField,
            strength: self.strength,
            strength_gradient: Components::new(self.strength_by_radius, self.strength_by_angle, zero),
            field: Components::new(zero, flux * self.transform, flux),
            direction: Components::new(zero, self.poloidal, self.toroidal),
            curl: Components::new(zero, zero, zero),
        }
    }
}
