//! The geometry of a global run: all the surfaces of a radial range.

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
    /// An equilibrium file, a Miller shape or a stellarator, which then also gives q.
    pub shape: Option<Arc<Shape>>,
}

impl Annulus {
    pub fn width(&self) -> f64 {
        self.range[1] - self.range[0]
    }

    pub fn has_axis(&self) -> bool {
        self.range[0] == 0.0
    }

    /// The distance from the nearest wall. The axis is none.
    pub fn depth(&self, radius: f64) -> f64 {
        (self.range[1] - radius).min(if self.has_axis() { f64::MAX } else { radius - self.range[0] })
    }

    pub fn safety_factor(&self, radius: f64) -> f64 {
        match &self.shape {
            Some(shape) => shape.radial(TRANSFORM, radius).recip(),
            None => polynomial::evaluate(&self.safety_factor, radius)[0],
        }
    }
}
