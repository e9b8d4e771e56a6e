//! A background radial electric field, and a rotation of each surface about the axis of symmetry.
//!
//! With the toroidal momentum per mass P = uβ_φ, the Maxwellian of a rotating plasma has the energy
//!
//! ```text
//! K = m (h − ΩP + Ω²R₀²/2)
//! ```
//!
//! That is constant along an orbit in a rigid rotation, whose potential has φ₀′ = −Ωψ′/ρ* (Hinton & Wong, Phys. Fluids 28,
//! 3082 (1985)). The potential that the centrifugal force makes along a field line is left out.

use numerics::number::{Number, polynomial};

pub const TERMS: usize = 9;

#[derive(Clone, Copy, Debug)]
pub struct Flow {
    pub range: [f64; 2],
    /// Ω and φ₀′, as polynomials in a radius that runs from −1 to 1.
    pub rotation: [f64; TERMS],
    pub potential_slope: [f64; TERMS],
    /// The rate at which the toroidal angle itself turns, so that a mode's frequency has no Doppler shift.
    pub frame: f64,
    pub major_radius: f64,
}

impl Flow {
    /// Ω, Ω′ and φ₀′.
    #[inline(always)]
    pub fn at<N: Number>(&self, radius: N) -> [N; 3] {
        let ([inner, outer], scale) = (self.range, 2.0 / (self.range[1] - self.range[0]));
        let place = (radius - radius.constant(0.5 * (inner + outer))) * scale;
        let [rotation, slope] = polynomial(&self.rotation, place);
        [rotation, slope * scale, polynomial(&self.potential_slope, place)[0]]
    }
}
