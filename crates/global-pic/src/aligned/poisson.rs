//! Quasineutrality with adiabatic electrons, for the gyro-averaged charge σ of the markers:
//!
//! ```text
//! S_e (φ − φ̄) + (B²/K + 1/S_i)⁻¹ φ = σ,      K = −∇⊥·(n m ρ*² ∇⊥),      S = Z²n/T
//! ```
//!
//! The 1/S_i is Padé's correction, which the long-wavelength form leaves out. With τ = S_e/S_i, and
//! φ − φ̄ = (v + σ̃/S_i)/(1 + τ), the part that varies on a surface obeys
//!
//! ```text
//! [B² S_e/(1 + τ) + K] v = B² σ̃/(1 + τ)
//! ```
//!
//! That is symmetric, keeps n apart and couples each m to m ± 2. It is second order in Δr, with v = 0 at both
//! boundaries. The zonal part φ̄ follows from Gauss's law, with no field at the inner boundary. The coupling of
//! the two parts through the polarisation, which is of order ε k⊥²ρ², is left out.

use super::{Mesh, Modes};
use crate::model::Model;
use crate::torus::harmonic;
use numerics::Complex;
use numerics::sparse::{Definite, Sparse};
use parallel::Communicator;
use plasma::Polarisation;
use rayon::prelude::*;

/// Coefficients on one ring, or between it and the next.
struct Ring {
    /// The harmonics in χ of B², and of |∇χ|² times r n m ρ*².
    field_squared: [f64; 3],
    poloidal: [f64; 3],
    radius: f64,
    /// S_e, 1/S_i and 1/(1 + τ).
    electrons: f64,
    pade: f64,
    dilution: f64,
    /// The Jacobian times B², and its mean without.
    measure: f64,
    volume_slope: f64,
    /// Outward: r n m ρ*²/Δr², the same with ∇r·∇χ, and Δr over the zonal permittivity.
    radial: f64,
    oblique: f64,
    elastance: f64,
}

impl Ring {
    fn new(model: &Model, radius: f64, spacing: f64) -> Self {
        let (plasma, torus, between) = (&model.plasma, &model.plasma.torus, radius + 0.5 * spacing);
        let inertia = |radius: f64| plasma.ions(radius)[0] * plasma.ion.mass * plasma.rho_star.powi(2);
        let [ions, electrons] = plasma.screening(radius);
        let pade = if plasma.polarisation == Polarisation::Pade { ions.recip() } else { 0.0 };
        let permittivity = inertia(between)
            * torus.measure(between)
            * harmonic(0, |angle| torus.field_strength(between, angle).powi(-4));
        Self {
            field_squared: [0, 1, 2].map(|order| harmonic(order, |angle| torus.field_strength(radius, angle).powi(2))),
            poloidal: [0, 1, 2]
                .map(|order| radius * inertia(radius) * harmonic(order, |angle| torus.angle_metric(radius, angle))),
            radius,
            electrons,
            pade,
            dilution: 1.0 / (1.0 + electrons * pade),
            measure: torus.measure(radius),
            volume_slope: torus.volume_slope(radius),
            radial: between * inertia(between) / (spacing * spacing),
            oblique: between * inertia(between) * torus.shear_of_angle(between) / (4.0 * spacing),
            elastance: spacing / permittivity,
        }
    }
}

/// The equation of one n.
struct Harmonic {
    /// Each unknown's ring and place among the modes, and whether it has m = n = 0.
    unknowns: Vec<(usize, usize, bool)>,
    field_squared: Sparse,
    matrix: Definite,
    values: Vec<Complex>,
}

impl Harmonic {
    fn new(toroidal: u32, modes: &Modes, rings: &[Ring]) -> Self {
        let bands = (1..rings.len() - 1).filter_map(|ring| Some((ring, modes.band(ring, toroidal)?)));
        let all: Vec<(usize, i32, usize)> =
            bands.flat_map(|(ring, band)| band.modes().map(move |(m, place)| (ring, m, place))).collect();
        let find = |ring: usize, m: i32| all.binary_search_by_key(&(ring, m), |mode| (mode.0, mode.1)).ok();
        let (mut field_squared, mut matrix) = (Sparse::default(), Sparse::default());
        for &(ring, m, _) in &all {
            let (own, below) = (&rings[ring], &rings[ring - 1]);
            let near =
                |ring: usize, reach: i32| (-reach..=reach).filter_map(move |step| Some((find(ring, m + step)?, step)));
            field_squared.push_row(
                near(ring, 2).map(|(column, step)| (column, own.field_squared[step.unsigned_abs() as usize])),
            );
            let within = near(ring, 2).map(|(column, step)| {
                let order = step.unsigned_abs() as usize;
                let mass = own.radius * own.electrons * own.dilution * own.field_squared[order];
                let radial = [own.radial + below.radial, below.oblique - own.oblique, 0.0][order];
                (column, mass + f64::from(m) * f64::from(m + step) * own.poloidal[order] + radial)
            });
            let across = [(ring + 1, own, 1), (ring - 1, below, -1)].into_iter().flat_map(|(other, link, sign)| {
                let value = move |step: i32| {
                    if step == 0 { -link.radial } else { -link.oblique * f64::from(sign * step * (2 * m + step)) }
                };
                near(other, 1).map(move |(column, step)| (column, value(step)))
            });
            matrix.push_row(within.chain(across));
        }
        let unknowns = all.iter().map(|&(ring, m, place)| (ring, place, m == 0 && toroidal == 0)).collect();
        Self { unknowns, field_squared, matrix: Definite::new(matrix), values: vec![Complex::ZERO; all.len()] }
    }

    fn solve(&mut self, rings: &[Ring], charge: &[Complex], tolerance: f64) -> bool {
        let mut density: Vec<Complex> =
            self.unknowns.iter().map(|&(ring, place, _)| charge[place] / rings[ring].measure).collect();
        self.field_squared.multiply(&density, &mut self.values);
        for ((density, value), &(ring, place, zonal)) in density.iter_mut().zip(&self.values).zip(&self.unknowns) {
            *density = if zonal { value - charge[place] / rings[ring].volume_slope } else { *value };
        }
        self.field_squared.multiply(&density, &mut self.values);
        self.values
            .iter_mut()
            .zip(&self.unknowns)
            .for_each(|(value, &(ring, ..))| *value *= rings[ring].radius * rings[ring].dilution);
        let converged = self.matrix.solve(&mut self.values, tolerance);
        for ((value, density), &(ring, ..)) in self.values.iter_mut().zip(density).zip(&self.unknowns) {
            *value = (*value + density * rings[ring].pade) * rings[ring].dilution;
        }
        converged
    }
}

pub struct Poisson {
    rings: Vec<Ring>,
    spacing: f64,
    /// This rank's share, or the only one.
    harmonics: Vec<Harmonic>,
    /// The ranks that share them out.
    sharers: Communicator,
    /// The place of m = n = 0 on each ring, if there are zonal flows.
    zonal: Vec<usize>,
    tolerance: f64,
}

impl Poisson {
    pub fn new(model: &Model, mesh: &Mesh, modes: &Modes, all: &Communicator) -> Self {
        let rings: Vec<Ring> = (0..=mesh.cells).map(|ring| Ring::new(model, mesh.radius(ring), mesh.spacing)).collect();
        let kept: std::collections::BTreeSet<u32> = modes.bands.iter().flatten().map(|band| band.toroidal).collect();
        let sharers = if kept.len() > 1 { all.clone() } else { all.alone() };
        let own: Vec<u32> = kept.into_iter().skip(sharers.rank()).step_by(sharers.ranks()).collect();
        let harmonics = own.into_par_iter().map(|toroidal| Harmonic::new(toroidal, modes, &rings)).collect();
        let zonal =
            (0..=mesh.cells).filter_map(|ring| modes.place(ring, 0, 0)).filter(|_| model.plasma.zonal_flows).collect();
        Self { rings, spacing: mesh.spacing, harmonics, sharers, zonal, tolerance: model.poisson_tolerance }
    }

    /// Sets this rank's share of the potential without its zonal part, from the modes of σ times the Jacobian.
    /// What does not converge is NaN.
    pub fn solve(&mut self, charge: &[Complex], potential: &mut [Complex]) {
        self.harmonics.par_iter_mut().for_each(|harmonic| {
            if !harmonic.solve(&self.rings, charge, self.tolerance) {
                harmonic.values.fill(f64::NAN.into());
            }
        });
        potential.fill(Complex::ZERO);
        for harmonic in &self.harmonics {
            harmonic
                .unknowns
                .iter()
                .zip(&harmonic.values)
                .for_each(|(&(_, place, _), value)| potential[place] = *value);
        }
    }

    /// Gives every rank all shares.
    pub fn collect(&self, potential: &mut [Complex]) {
        self.sharers.sum(bytemuck::cast_slice_mut(potential));
    }

    /// Adds φ̄ to the potential, and returns it on each ring.
    pub fn add_zonal(&self, charge: &[Complex], potential: &mut [Complex]) -> Vec<f64> {
        let (mut enclosed, mut level, mut zonal) = (0.0, 0.0, Vec::with_capacity(self.rings.len()));
        for (ring, &place) in self.rings.iter().zip(&self.zonal) {
            zonal.push(level + charge[place].re / ring.volume_slope * ring.pade);
            enclosed += charge[place].re * self.spacing;
            level -= enclosed * ring.elastance;
        }
        let edge = zonal.last().copied().unwrap_or_default();
        for (value, &place) in zonal.iter_mut().zip(&self.zonal) {
            *value -= edge;
            potential[place] += *value;
        }
        zonal.resize(self.rings.len(), 0.0);
        zonal
    }
}
