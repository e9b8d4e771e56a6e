//! Trapped electrons, averaged over their bounces, among adiabatic passing ones (Gang & Diamond, Phys. Fluids B 2, 2976 (1990)).
//!
//! They bounce far faster than any drift wave, so their distribution depends only on the radius, the field line y = qθ − φ, the
//! energy x = E/T and the pitch. That takes the electrons' speed out of the time step. With ⟨⟩ for the mean over a bounce, G for
//! ⟨δf⟩/f₀, and h = G + Z⟨φ⟩/T,
//!
//! ```text
//! ∂G/∂t + ẏ_d ∂h/∂y + ẏ₀ ∂G/∂y + ∇·(v_E G) = ṙ_E [κ_n + (x − 3/2) κ_T] + C h
//! ṙ_E = −(ρ*/ψ′) ∂⟨φ⟩/∂y,      ẏ_E = (ρ*/ψ′) ∂⟨φ⟩/∂r
//! ```
//!
//! ẏ_d is their precession, ẏ₀ a background flow, and C the scattering in pitch, with h = 0 among the passing electrons. The field
//! equation is that of adiabatic electrons, with the charge of h added. At n = 0 they feel only φ̄, and their G is a charge that is
//! spread evenly over its surface, so sound waves and zonal flows are as with adiabatic electrons.
//!
//! Arrays of G are `[ring][n][band][speed]`, and those of ⟨φ⟩ lack the last axis.

mod advection;
mod coupling;
mod mesh;
mod moments;
mod orbits;
mod step;
mod transform;

pub use mesh::{Mesh, Wave};

use crate::{Keys, Plasma};
use case::{Refusal, forbid, within};
use numerics::Complex;
use numerics::quadrature::maxwellian_speeds;
use orbits::Surface;
use std::collections::BTreeSet;
use transform::Advection;

/// In thermal speeds.
const LARGEST_SPEED: f64 = 4.8;

/// The bands of pitch, and the speeds.
#[derive(Clone, Copy, Debug)]
pub struct Points(pub [usize; 2]);

impl Points {
    /// Fills in the key `trapped_points`. A plasma with no trapped electrons has none.
    pub fn resolve(keys: Keys, plasma: &Plasma, given: &mut Option<[usize; 2]>) -> Result<Option<Self>, Refusal> {
        let key = format!("{}.trapped_points", keys.0);
        if plasma.trapped.is_none() {
            return forbid(&key, given, "unless the electrons' `response` is \"trapped\"").map(|()| None);
        }
        let [bands, speeds] = *given.get_or_insert(if plasma.nonlinear { [8, 12] } else { [16, 24] });
        Ok(Some(Self([within(&key, bands, 2..=256)?, within(&key, speeds, 4..=256)?])))
    }

    /// The seconds on one core for a stage, and the bytes, for these many harmonics in r and n.
    pub fn cost(self, harmonics: f64, nonlinear: bool) -> [f64; 2] {
        [if nonlinear { 60e-9 } else { 20e-9 }, 80.0].map(|each| each * harmonics * (self.0[0] * self.0[1]) as f64)
    }
}

pub struct Electrons {
    surfaces: Vec<Surface>,
    toroidal: Vec<u32>,
    /// Each x, with its weight.
    energies: Vec<(f64, f64)>,
    bands: usize,
    /// A linear run has none.
    advection: Option<Advection>,
    state: Vec<Complex>,
    /// G at the start of a step, the sum so far over its stages, ∂G/∂t, and h.
    start: Vec<Complex>,
    total: Vec<Complex>,
    rates: Vec<Complex>,
    response: Vec<Complex>,
    /// ⟨φ⟩.
    felt: Vec<Complex>,
    /// By wave: the means over a surface of their charge density times its conjugate, and the potential.
    charge: Vec<Complex>,
    potential: Vec<Complex>,
}

impl Electrons {
    pub fn new(plasma: &Plasma, Points([bands, speeds]): Points, mesh: &Mesh<'_>) -> Self {
        let toroidal: Vec<u32> =
            mesh.waves.iter().map(|wave| wave.toroidal).collect::<BTreeSet<_>>().into_iter().collect();
        let energy = |(speed, weight): (f64, f64)| (0.5 * speed * speed, weight);
        let energies: Vec<_> = maxwellian_speeds(speeds, LARGEST_SPEED).into_iter().map(energy).collect();
        let surfaces =
            parallel::map(0..mesh.radii.len(), |ring| Surface::new(plasma, mesh, ring, &toroidal, bands, &energies));
        let (zeros, lines) = (|len: usize| vec![Complex::ZERO; len], surfaces.len() * toroidal.len() * bands);
        let values = || zeros(lines * speeds);
        Self {
            advection: plasma.nonlinear.then(|| Advection::new(plasma, mesh, &toroidal, values())),
            state: values(),
            start: values(),
            total: values(),
            rates: values(),
            response: values(),
            felt: zeros(lines),
            charge: zeros(mesh.waves.len()),
            potential: zeros(mesh.waves.len()),
            surfaces,
            toroidal,
            energies,
            bands,
        }
    }

    /// The values of G for one ring and one n, and for one ring.
    fn strides(&self) -> [usize; 2] {
        [1, self.toroidal.len()].map(|modes| modes * self.bands * self.energies.len())
    }

    /// All that it follows from, by its name in a checkpoint. It is linear in the perturbation.
    pub fn stored(&mut self) -> [(&'static str, &mut [Complex]); 4] {
        [
            ("trapped", &mut self.state),
            ("trapped-bounce-potential", &mut self.felt),
            ("trapped-charge", &mut self.charge),
            ("trapped-potential", &mut self.potential),
        ]
    }

    pub fn rescale(&mut self, factor: f64) {
        self.stored().into_iter().flat_map(|stored| stored.1).for_each(|value| *value *= factor);
    }
}
