//! Quasineutrality with adiabatic electrons, for the gyro-averaged charge σ:
//!
//! ```text
//! S_e (φ − φ̄) + (B²/K + 1/S_i)⁻¹ φ = σ,      K = −∇⊥·(n m ρ*² ∇⊥),      S = Z²n/T
//! ```
//!
//! The 1/S_i is Padé's correction, which the long-wavelength form leaves out. Several ions add their n m, and share one
//! S_i that gives the sum of their own corrected terms at a typical wavenumber. With τ = S_e/S_i, and
//! φ − φ̄ = (v + σ̃/S_i)/(1 + τ), the part that varies on a surface obeys
//!
//! ```text
//! [B² S_e/(1 + τ) + K] v = B² σ̃/(1 + τ)
//! ```
//!
//! That is symmetric, keeps n apart and couples each m to m ± 2. It is second order in Δr, with v = 0 at both
//! boundaries. The zonal part φ̄ follows from Gauss's law, with no field at the inner boundary. The coupling of
//! the two parts through the polarisation, which is of order ε k⊥²ρ², is left out.

use crate::Plasma;
use crate::torus::harmonic;
use plasma::Polarisation;

/// The main ion's k⊥²ρ² at which several ions' polarisation is matched.
const TYPICAL: f64 = 0.3;

/// 1/S_i.
fn pade(plasma: &Plasma, radius: f64) -> f64 {
    let ions: Vec<_> = plasma.kinetic.iter().map(|own| own.at(radius)).collect();
    let square = TYPICAL / ions[0].gyroradius().powi(2);
    let plain = |own: &plasma::Species| square * own.density * own.mass;
    let corrected: f64 = ions.iter().map(|own| (plain(own).recip() + own.screening().recip()).recip()).sum();
    corrected.recip() - ions.iter().map(plain).sum::<f64>().recip()
}

/// Coefficients on one ring, or between it and the next.
pub struct Ring {
    /// The harmonics in χ of B², and of |∇χ|² times r n m ρ*².
    pub field_squared: [f64; 3],
    pub poloidal: [f64; 3],
    pub radius: f64,
    /// S_e, 1/S_i and 1/(1 + τ).
    pub electrons: f64,
    pub pade: f64,
    pub dilution: f64,
    /// The Jacobian times B², and its mean without.
    pub measure: f64,
    pub volume_slope: f64,
    /// Outward: r n m ρ*²/Δr², the same with ∇r·∇χ, and Δr over the zonal permittivity.
    pub radial: f64,
    pub oblique: f64,
    pub elastance: f64,
}

impl Ring {
    /// `measure` is the Jacobian times B².
    pub fn new(plasma: &Plasma, radius: f64, spacing: f64, measure: &dyn Fn(f64) -> f64) -> Self {
        let (torus, between) = (&plasma.torus, radius + 0.5 * spacing);
        let (inertia, electrons) = (|radius: f64| plasma.inertia(radius), plasma.screening(radius)[1]);
        let pade = if plasma.polarisation == Polarisation::Pade { pade(plasma, radius) } else { 0.0 };
        let across =
            |angle: f64| (torus.metric(between, angle)[0] / torus.field_strength(between, angle).powi(2)).powi(2);
        let permittivity = inertia(between) * measure(between) * harmonic(0, across);
        Self {
            field_squared: [0, 1, 2].map(|order| harmonic(order, |angle| torus.field_strength(radius, angle).powi(2))),
            poloidal: [0, 1, 2]
                .map(|order| radius * inertia(radius) * harmonic(order, |angle| torus.angle_metric(radius, angle))),
            radius,
            electrons,
            pade,
            dilution: 1.0 / (1.0 + electrons * pade),
            measure: measure(radius),
            volume_slope: measure(radius) * harmonic(0, |angle| torus.field_strength(radius, angle).powi(-2)),
            radial: between * inertia(between) / (spacing * spacing),
            oblique: between * inertia(between) * torus.shear_of_angle(between) / (4.0 * spacing),
            elastance: spacing / permittivity,
        }
    }

    /// φ̄ on each ring, from the mean over its angles of σ times the Jacobian. It is zero on the last.
    pub fn zonal_potential(rings: &[Self], spacing: f64, charges: impl Iterator<Item = f64>) -> Vec<f64> {
        let (mut enclosed, mut level, mut zonal) = (0.0, 0.0, Vec::with_capacity(rings.len()));
        for (ring, charge) in rings.iter().zip(charges) {
            zonal.push(level + charge / ring.volume_slope * ring.pade);
            enclosed += charge * spacing;
            level -= enclosed * ring.elastance;
        }
        let edge = zonal.last().copied().unwrap_or_default();
        zonal.iter().map(|value| value - edge).collect()
    }
}
