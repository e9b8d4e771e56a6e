//! The field equations, each as the least of a quadratic form. Per volume and in reference units, φ minimises
//!
//! ```text
//! ½ Σ ∫ [ρ*² n m |∇⊥ψ|²/B² + (Z²n/T)(φ − ψ)²] + ½ ∫ (n_e/T_e)(φ − φ̄)² − Σ Z w ⟨φ⟩
//! ```
//!
//! Each ion species has its own ψ, and the least over it is Padé's polarisation b/(1 + b). At long wavelengths, and
//! for electrons, ψ = φ. The second integral is for adiabatic electrons: its least over all functions φ̄ of r is at the
//! flux-surface average, so that needs no dense matrix. With K = −(2ρ*²/β) ∇⊥² and the skin term S = Σ Z²n/m,
//!
//! ```text
//! (S + K) A_h = Σ Z w u − K A_s,          S ∂A_s/∂t = −S b·∇φ
//! ```
//!
//! Ohm's law has the weight S so that what it leaves of E∥ drives no current that the splines can hold.

use super::equation::{Equation, Sharing};
use super::forms::{Form, Integrals, Row};
use super::{Mesh, Modes};
use crate::model::{Model, Preconditioner};
use crate::scheme::Solution;
use crate::stage::Stage;
use global::{Field, Kinetic, Plasma};
use numerics::Complex;
use parallel::Communicator;
use plasma::shape::Shape;
use plasma::{Polarisation, Species};

/// The species that have a ψ of their own.
pub fn pade_species(plasma: &Plasma) -> impl Iterator<Item = &Kinetic> {
    plasma.kinetic.iter().filter(|own| has_pade(plasma, &own.species))
}

fn has_pade(plasma: &Plasma, species: &Species) -> bool {
    plasma.polarisation == Polarisation::Pade && species.charge > 0.0
}

struct Magnetic {
    ampere: Equation,
    ohm: Equation,
    bending: Vec<Row>,
    parallel: Vec<Row>,
    hamiltonian: Vec<Complex>,
    symplectic: Vec<Complex>,
    /// A_s at the start of the step, and the sum so far over its stages.
    step: [Vec<Complex>; 2],
}

pub struct Fields {
    sharing: Sharing,
    quasineutrality: Equation,
    magnetic: Option<Magnetic>,
    /// The charge, and then the current, of each mode.
    pub sources: Vec<Complex>,
    /// φ, each ψ, and the m = n = 0 part of φ − φ̄.
    unknowns: Vec<Complex>,
    /// Where the iterations for those, and then for A_h, start.
    guess: Vec<Complex>,
}

/// Adds the form of a field that is, at each mode, this sum of unknowns.
fn add(rows: &mut [Row], matrix: &[Row], unknowns: impl Fn(usize) -> [Option<(usize, f64)>; 2]) {
    for (mode, entries) in matrix.iter().enumerate() {
        for (row, sign) in unknowns(mode).into_iter().flatten() {
            let spread = |&(other, value): &(u32, Complex)| {
                unknowns(other as usize)
                    .into_iter()
                    .flatten()
                    .map(move |(column, factor)| (column as u32, value * (sign * factor)))
            };
            rows[row].extend(entries.iter().flat_map(spread));
            super::equation::merge(&mut rows[row]);
        }
    }
}

impl Fields {
    pub fn new(model: &Model, mesh: &Mesh, modes: &Modes, shape: &Shape, all: &Communicator) -> Result<Self, String> {
        let (plasma, count, reference) = (&model.plasma, modes.all.len(), model.plasma.torus.annulus.radius);
        let preconditioner = model.splines.as_ref().map_or(Preconditioner::Toroidal, |splines| splines.preconditioner);
        let (sharing, volume) = (Sharing::new(modes, preconditioner, all), plasma.torus.volume());
        let integrals = |form: Form| Integrals::new(form, mesh, shape, 10.0 * model.poisson_tolerance);
        let matrix = |integrals: &Integrals, weight: &(dyn Fn(f64) -> f64 + Sync)| {
            integrals.matrix(modes, |radius| weight(radius) / volume, |toroidal| sharing.owns(toroidal))
        };
        let (mass, polarisation, square) =
            (integrals(Form::Mass), integrals(Form::Polarisation), plasma.rho_star.powi(2));

        let fields = 1 + pade_species(plasma).count();
        let zonal: Vec<usize> =
            (0..count).filter(|&mode| plasma.adiabatic && model.zonal_flows && modes.all[mode].is_zonal()).collect();
        let owners: Vec<usize> = (0..fields).flat_map(|_| 0..count).chain(zonal.iter().copied()).collect();
        let of = |field: usize, mode: usize, sign: f64| {
            (model.zonal_flows || !modes.all[mode].is_zonal()).then_some((field * count + mode, sign))
        };
        let mut rows = vec![Row::new(); owners.len()];
        if plasma.kinetic.len() >= fields {
            let inertia = |radius: f64| {
                square * plasma.weighted(radius, |own| if has_pade(plasma, own) { 0.0 } else { own.mass })
            };
            add(&mut rows, &matrix(&polarisation, &inertia), |mode| [of(0, mode, 1.0), None]);
        }
        for (Kinetic { species, profiles }, field) in pade_species(plasma).zip(1..) {
            let density = |radius: f64| profiles.density.at(radius - reference);
            let screening =
                |radius: f64| species.charge.powi(2) * density(radius) / profiles.temperature.at(radius - reference);
            add(&mut rows, &matrix(&polarisation, &|radius| square * species.mass * density(radius)), |mode| {
                [of(field, mode, 1.0), None]
            });
            add(&mut rows, &matrix(&mass, &screening), |mode| [of(0, mode, 1.0), of(field, mode, -1.0)]);
        }
        if plasma.adiabatic {
            let unknown = |mode: usize| {
                zonal.binary_search(&mode).map_or(of(0, mode, 1.0), |index| Some((fields * count + index, 1.0)))
            };
            add(&mut rows, &matrix(&mass, &|radius| plasma.screening(radius)[1]), |mode| [unknown(mode), None]);
        }
        let equation = |name, owners: &[usize], rows| Equation::new(name, model, (modes, &sharing), owners, rows);
        let (quasineutrality, zeros) = (equation("quasineutrality", &owners, rows)?, vec![Complex::ZERO; count]);

        let mut magnetic = None;
        if plasma.beta > 0.0 {
            let weight = |radius: f64| plasma.weighted(radius, |species| species.charge.powi(2) / species.mass);
            let (skin, bending) =
                (matrix(&mass, &weight), matrix(&integrals(Form::Bending), &|_| 2.0 * square / plasma.beta));
            let both = skin.iter().zip(&bending).map(|(skin, bending)| [&skin[..], bending].concat()).collect();
            magnetic = Some(Magnetic {
                ampere: equation("Ampère's law", &owners[..count], both)?,
                ohm: equation("Ohm's law", &owners[..count], skin)?,
                parallel: matrix(&integrals(Form::Parallel), &|radius| -weight(radius)),
                bending,
                hamiltonian: zeros.clone(),
                symplectic: zeros.clone(),
                step: [zeros.clone(), zeros],
            });
        }
        Ok(Self {
            sources: vec![Complex::ZERO; count * model.moments()],
            unknowns: vec![Complex::ZERO; owners.len()],
            guess: vec![Complex::ZERO; owners.len() + count * (model.moments() - 1)],
            sharing,
            quasineutrality,
            magnetic,
        })
    }

    /// Its first values are φ's.
    pub fn potential(&self) -> &[Complex] {
        &self.unknowns
    }

    /// The whole of A∥, and A_h.
    pub fn vector_potentials(&self) -> Option<[Vec<Complex>; 2]> {
        let Magnetic { hamiltonian, symplectic, .. } = self.magnetic.as_ref()?;
        Some([symplectic.iter().zip(hamiltonian).map(|(a, b)| a + b).collect(), hamiltonian.clone()])
    }

    /// The next solve starts from this one. A solve that is repeated gives the same bits.
    pub fn remember(&mut self) {
        let values = self.unknowns.iter().chain(self.magnetic.iter().flat_map(|own| &own.hamiltonian));
        self.guess.iter_mut().zip(values).for_each(|(guess, value)| *guess = *value);
    }

    pub fn stored(&mut self) -> Vec<(&'static str, &mut [Complex])> {
        let symplectic = self.magnetic.as_mut().map(|own| ("vector-potential", &mut own.symplectic[..]));
        [("charge", &mut self.sources[..]), ("guess", &mut self.guess[..])].into_iter().chain(symplectic).collect()
    }

    /// The first stage begins with the pullback.
    pub fn advance(&mut self, stage: Stage) -> Result<(), String> {
        let Some(Magnetic { ohm, parallel, hamiltonian, symplectic, step, .. }) = &mut self.magnetic else {
            return Ok(());
        };
        if stage.first {
            step[0]
                .iter_mut()
                .zip(symplectic.iter().zip(hamiltonian))
                .for_each(|(start, (a, b))| *start = a + std::mem::take(b));
            step[1] = step[0].clone();
        }
        let (source, mut rates) =
            (self.sharing.multiply(parallel, &self.unknowns), vec![Complex::ZERO; symplectic.len()]);
        ohm.solve(&mut self.sharing, &source, &mut rates)?;
        for (mode, rate) in rates.into_iter().enumerate() {
            step[1][mode] += rate * stage.times[1];
            symplectic[mode] = if stage.last { step[1][mode] } else { step[0][mode] + rate * stage.times[0] };
        }
        Ok(())
    }

    pub fn solve(&mut self, mesh: &Mesh, modes: &Modes) -> Result<Solution, String> {
        let ((charge, current), (guess, other)) =
            (self.sources.split_at(modes.all.len()), self.guess.split_at(self.unknowns.len()));
        let mut source = charge.to_vec();
        source.resize(guess.len(), Complex::ZERO);
        self.unknowns.copy_from_slice(guess);
        let iterations = self.quasineutrality.solve(&mut self.sharing, &source, &mut self.unknowns)?;
        if let Some(Magnetic { ampere, bending, hamiltonian, symplectic, .. }) = &mut self.magnetic {
            let mut source = self.sharing.multiply(bending, symplectic);
            source.iter_mut().zip(current).for_each(|(source, current)| *source = current - *source);
            hamiltonian.copy_from_slice(other);
            ampere.solve(&mut self.sharing, &source, hamiltonian)?;
        }
        let magnetic_energy = self.vector_potentials().zip(self.magnetic.as_ref()).map_or(0.0, |([whole, _], own)| {
            0.5 * modes.product(&whole, &self.sharing.multiply(&own.bending, &whole), |_| true)
        });
        let field = Field {
            energy: 0.5 * modes.product(charge, &self.unknowns, |_| true) + magnetic_energy,
            zonal_energy: 0.5 * modes.product(charge, &self.unknowns, |mode| mode.is_zonal()),
            zonal: modes.zonal(mesh, &self.unknowns),
        };
        let iterations = (!self.quasineutrality.is_direct()).then_some(iterations);
        Ok(Solution { field, magnetic_energy, iterations, waited: std::mem::take(&mut self.sharing.waited) })
    }
}
