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

use super::algebra::{Algebra, Matrix, Vector};
use super::equation::Equation;
use super::forms::{Form, Integrals};
use super::matrices::{Row, merge};
use super::{Mesh, Modes};
use crate::model::{Model, Preconditioner, has_pade, pade_species};
use crate::ranks::Ranks;
use crate::scheme::Solution;
use crate::stage::Stage;
use device::Array;
use global::{Field, Kinetic, Plasma};
use numerics::Complex;
use numerics::conjugate_gradients::Vector as _;
use plasma::shape::Shape;
use std::io;

/// How far waves are kept from an inner wall, in thermal gyroradii. Few gyro-rings are wider.
const WALL_MARGIN: f64 = 2.5;

/// The first ring on which φ has more than its zonal part. Turbulence is kept out of reach of the gyro-rings at an inner
/// wall: its E×B drift would bunch the markers there, and their drifts in a stellarator would then make charge without end.
fn first_with_waves(plasma: &Plasma, mesh: &Mesh) -> usize {
    let cells = (WALL_MARGIN * plasma.gyroradius() / mesh.spacing()).round() as usize;
    let reached = plasma.nonlinear && plasma.gyrates(&plasma.ion) && mesh.range[0] > 0.0;
    usize::from(reached) * (cells + mesh.degree).min(mesh.rings() / 4)
}

struct Magnetic {
    ampere: Equation,
    ohm: Equation,
    bending: Matrix,
    parallel: Matrix,
    hamiltonian: Vector,
    symplectic: Vector,
    /// The sum of those two.
    whole: Vector,
    /// A_s at the start of the step, and the sum so far over its stages.
    start: Vector,
    sum: Vector,
    source: Vector,
    rates: Vector,
}

pub struct Fields {
    algebra: Algebra,
    quasineutrality: Equation,
    magnetic: Option<Magnetic>,
    /// The charge, and then the current, of each mode.
    pub sources: Vector,
    /// φ, each ψ, and the m = n = 0 part of φ − φ̄.
    unknowns: Vector,
    /// The charge, with zeros for the other unknowns.
    charge: Vector,
    /// Where the iterations for those, and then for A_h, start.
    guess: Vector,
    /// The matrix that gives the zonal potential on the knots, and that potential.
    to_knots: Matrix,
    zonal: Vector,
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
            merge(&mut rows[row]);
        }
    }
}

impl Fields {
    pub fn new(model: &Model, mesh: &Mesh, modes: &Modes, shape: &Shape, ranks: &Ranks) -> io::Result<Self> {
        let (plasma, count) = (&model.plasma, modes.all.len());
        let preconditioner = model.splines.as_ref().map_or(Preconditioner::Toroidal, |splines| splines.preconditioner);
        let (algebra, volume) = (Algebra::new(modes, preconditioner, ranks)?, plasma.torus.volume());
        let integrals = |form: Form| Integrals::new(form, mesh, shape, model.negligible_harmonic());
        let matrix = |integrals: &Integrals, weight: &(dyn Fn(f64) -> f64 + Sync)| {
            integrals.matrix(modes, &|radius| weight(radius) / volume, &|toroidal| algebra.owns(toroidal))
        };
        let (mass, polarisation, square) =
            (integrals(Form::Mass), integrals(Form::Polarisation), plasma.rho_star.powi(2));

        let fields = 1 + pade_species(plasma).count();
        let zonal: Vec<usize> =
            (0..count).filter(|&mode| plasma.adiabatic && model.zonal_flows && modes.all[mode].is_zonal()).collect();
        let owners: Vec<usize> = (0..fields).flat_map(|_| 0..count).chain(zonal.iter().copied()).collect();
        let first = first_with_waves(plasma, mesh);
        let of = |field: usize, mode: usize, sign: f64| {
            // Gyro-rings that cross an inner wall leave a sheet of charge on it, which Padé's correction would turn into a
            // spike of potential that runs away. So the correction vanishes there.
            let field = if modes.all[mode].ring == 0 && mesh.range[0] > 0.0 { 0 } else { field };
            let kept = if modes.all[mode].is_zonal() { model.zonal_flows } else { modes.all[mode].ring >= first };
            kept.then_some((field * count + mode, sign))
        };
        let mut rows = vec![Row::new(); owners.len()];
        if plasma.kinetic.len() >= fields {
            let inertia = |radius: f64| {
                square * plasma.weighted(radius, |own| if has_pade(plasma, own) { 0.0 } else { own.mass })
            };
            add(&mut rows, &matrix(&polarisation, &inertia), |mode| [of(0, mode, 1.0), None]);
        }
        for (Kinetic { species, profiles }, field) in pade_species(plasma).zip(1..) {
            let density = |radius: f64| profiles.density.value(radius);
            let screening = |radius: f64| species.charge.powi(2) * density(radius) / profiles.temperature.value(radius);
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
        let equation = |name, owners: &[usize], rows| Equation::new(name, model, (modes, &algebra), owners, rows);
        let (quasineutrality, zeros) = (equation("quasineutrality", &owners, rows)?, || algebra.vector(count));

        let mut magnetic = None;
        if plasma.beta > 0.0 {
            let weight = |radius: f64| plasma.weighted(radius, |species| species.charge.powi(2) / species.mass);
            let (skin, bending) =
                (matrix(&mass, &weight), matrix(&integrals(Form::Bending), &|_| 2.0 * square / plasma.beta));
            let both = skin.iter().zip(&bending).map(|(skin, bending)| [&skin[..], bending].concat()).collect();
            magnetic = Some(Magnetic {
                ampere: equation("Ampère's law", &owners[..count], both)?,
                ohm: equation("Ohm's law", &owners[..count], skin)?,
                parallel: algebra.matrix(matrix(&integrals(Form::Parallel), &|radius| -weight(radius)))?,
                bending: algebra.matrix(bending)?,
                hamiltonian: zeros()?,
                symplectic: zeros()?,
                whole: zeros()?,
                start: zeros()?,
                sum: zeros()?,
                source: zeros()?,
                rates: zeros()?,
            });
        }
        Ok(Self {
            sources: algebra.vector(count * model.moments())?,
            unknowns: algebra.vector(owners.len())?,
            charge: algebra.vector(owners.len())?,
            guess: algebra.vector(owners.len() + count * (model.moments() - 1))?,
            to_knots: algebra.matrix(modes.zonal(mesh))?,
            zonal: algebra.vector(mesh.cells + 1)?,
            algebra,
            quasineutrality,
            magnetic,
        })
    }

    /// φ, which other values follow; and then the whole of A∥, and A_h.
    pub fn potentials(&self) -> Vec<&Vector> {
        [&self.unknowns]
            .into_iter()
            .chain(self.magnetic.iter().flat_map(|own| [&own.whole, &own.hamiltonian]))
            .collect()
    }

    /// Takes the sources from the modes of a device's deposit.
    pub fn receive(&mut self, modes: &Array<Complex>) {
        if let Some(resident) = &self.algebra.resident {
            resident.combine((self.sources.array(), 0), [0.0, 1.0], (modes, 0..self.sources.len()));
        }
    }

    /// Gives a device the first `count` modes of each potential.
    pub fn send(&self, modes: &Array<Complex>, count: usize) {
        let Some(resident) = &self.algebra.resident else { return };
        for (which, potential) in self.potentials().into_iter().enumerate() {
            resident.combine((modes, which * count), [0.0, 1.0], (potential.array(), 0..count));
        }
    }

    /// The next solve starts from this one. A solve that is repeated gives the same bits.
    pub fn remember(&mut self) {
        self.take_back();
        let Self { guess, unknowns, magnetic, .. } = self;
        guess.copy_from(unknowns);
        if let Some(Magnetic { hamiltonian, .. }) = magnetic {
            guess.copy_part(unknowns.len(), hamiltonian, 0..hamiltonian.len());
        }
    }

    pub fn stored(&mut self) -> impl Iterator<Item = (&'static str, &mut Vector)> {
        let symplectic = self.magnetic.as_mut().map(|own| ("vector-potential", &mut own.symplectic));
        [("charge", &mut self.sources), ("guess", &mut self.guess)].into_iter().chain(symplectic)
    }

    fn take_back(&mut self) {
        self.stored().for_each(|stored| stored.1.take_back());
    }

    /// Moves A_s through a stage by Ohm's law. The first stage begins with the pullback, which moves A_h into A_s.
    pub fn advance(&mut self, stage: Stage) -> Result<(), String> {
        self.take_back();
        let Self { algebra, unknowns, magnetic: Some(magnetic), .. } = self else { return Ok(()) };
        let Magnetic { ohm, parallel, hamiltonian, symplectic, whole, start, sum, source, rates, .. } = magnetic;
        if stage.first {
            start.copy_from(whole);
            sum.copy_from(whole);
            hamiltonian.combine(0.0, 0.0, whole);
        }
        algebra.multiply(parallel, unknowns, source);
        rates.combine(0.0, 0.0, source);
        ohm.solve(algebra, source, rates)?;
        sum.combine(1.0, stage.times[1], rates);
        symplectic.copy_from(if stage.last { sum } else { start });
        if !stage.last {
            symplectic.combine(1.0, stage.times[0], rates);
        }
        Ok(())
    }

    pub fn solve(&mut self, modes: &Modes) -> Result<Solution, String> {
        self.take_back();
        let Self { algebra, quasineutrality, magnetic, sources, unknowns, charge, guess, to_knots, zonal } = self;
        let (count, known, mut magnetic_energy) = (modes.all.len(), unknowns.len(), 0.0);
        charge.copy_part(0, sources, 0..count);
        unknowns.copy_part(0, guess, 0..known);
        let iterations = quasineutrality.solve(algebra, charge, unknowns)?;
        if let Some(Magnetic { ampere, bending, hamiltonian, symplectic, whole, source, .. }) = magnetic {
            algebra.multiply(bending, symplectic, source);
            source.combine_part(0, -1.0, 1.0, sources, count..2 * count);
            hamiltonian.copy_part(0, guess, known..known + count);
            ampere.solve(algebra, source, hamiltonian)?;
            whole.copy_from(symplectic);
            whole.combine(1.0, 1.0, hamiltonian);
            algebra.multiply(bending, whole, source);
            magnetic_energy = algebra.energies(modes, whole, source)[0];
        }
        let [energy, zonal_energy] = algebra.energies(modes, charge, unknowns);
        to_knots.apply(unknowns, zonal);
        let zonal = zonal.values().iter().map(|value| value.re).collect();
        let field = Field { energy: energy + magnetic_energy, zonal_energy, zonal };
        Ok(Solution { field, magnetic_energy, iterations, waited: std::mem::take(&mut algebra.waited) })
    }
}
