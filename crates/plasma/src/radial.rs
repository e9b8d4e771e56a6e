//! What a global solver needs beyond the reference surface: the geometry and profiles at every radius.

use crate::shape::{Shape, TRANSFORM};
use numerics::polynomial;
use std::sync::Arc;

/// The flux surfaces' cross-section and field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Surfaces {
    /// Concentric circles, with no expansion in ε = r/R₀.
    Concentric,
    /// The large-aspect-ratio model with B = 1/(1 + ε cos θ), as in GTC.
    InverseField,
    /// The same with B = 1 − ε cos θ.
    LinearField,
    /// A straight cylinder of length 2πR₀ with B = 1, and this rotational transform in place of q.
    Pinch(f64),
    /// Those of [`Annulus::shape`].
    Shaped,
}

/// The plasma between two surfaces. The inner one may be the axis.
#[derive(Clone, Debug)]
pub struct Annulus {
    pub surfaces: Surfaces,
    pub major_radius: f64,
    /// Of the reference surface.
    pub radius: f64,
    pub range: [f64; 2],
    /// q as a polynomial in r.
    pub safety_factor: Vec<f64>,
    /// An equilibrium file or a stellarator, which then also gives q.
    pub shape: Option<Arc<Shape>>,
}

impl Annulus {
    pub fn width(&self) -> f64 {
        self.range[1] - self.range[0]
    }

    pub fn safety_factor(&self, radius: f64) -> f64 {
        match &self.shape {
            Some(shape) => shape.radial(TRANSFORM, radius).recip(),
            None => polynomial::evaluate(&self.safety_factor, radius)[0],
        }
    }
}

/// How a gradient κ varies with x, the distance outward from the reference surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Envelope {
    /// It does not: P = P₀ exp(−κx).
    Uniform,
    /// P = P₀ exp(−κw tanh(x/w)), with this w.
    Tanh(f64),
    /// P = P₀, and yet the drive is κ exp(−(x/w)⁶).
    FlatBackground(f64),
}

/// A density or a temperature.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// On the reference surface.
    pub value: f64,
    pub gradient: f64,
    pub envelope: Envelope,
}

impl Profile {
    pub fn at(&self, offset: f64) -> f64 {
        let depth = match self.envelope {
            Envelope::Uniform => offset,
            Envelope::Tanh(width) => width * (offset / width).tanh(),
            Envelope::FlatBackground(_) => 0.0,
        };
        self.value * (-self.gradient * depth).exp()
    }

    /// The −d ln P/dr that drives fluctuations.
    pub fn drive(&self, offset: f64) -> f64 {
        self.gradient
            * match self.envelope {
                Envelope::Uniform => 1.0,
                Envelope::Tanh(width) => (offset / width).cosh().powi(-2),
                Envelope::FlatBackground(width) => (-(offset / width).powi(6)).exp(),
            }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Profiles {
    pub density: Profile,
    pub temperature: Profile,
}
