//! The local drift-kinetic equation of every species, for δf = ρ* F h on one grid:
//!
//! ```text
//! v∥ b·∇h + (mirror force) + (E×B motion) − C h = (T/Z) x² (1 + ξ²) d [1/L_n + ZE_r/T + (x² − 3/2)/L_T]
//!                                                 + (Z/T) v∥ B ⟨E·B⟩/⟨B²⟩
//!
//! d = B × ∇B·∇r/B³,      Γ = n (T/Z) ⟨x² (1 + ξ²) d h⟩,      Q = n (T²/Z) ⟨x⁴ (1 + ξ²) d h⟩,      ⟨u∥B⟩ = ⟨v∥ B h⟩
//! ```
//!
//! Time is in L_ref/v_ref, and ⟨⟩ averages over the surface and the Maxwellian. The E×B motion conserves the magnetic
//! moment (the "full trajectories" of Landreman et al., Phys. Plasmas 21, 042503 (2014)):
//!
//! ```text
//! v_E·∇h + (v_E·∇ ln B)/2 [ξ (1 − ξ²) ∂h/∂ξ + (1 + ξ²) (x ∂h/∂x − 2x² h)]
//! ```
//!
//! As there, h has no mean density or pressure, and the two equations that would balance them are left out.

use crate::basis::{Basis, legendre_coupling};
use crate::collisions::Collisions;
use crate::elimination::{Elimination, Tridiagonal, matrix, modes, scaled, slices};
use crate::speeds::Speeds;
use dense::real::{Matrix, View, multiply_add, product};
use numerics::gmres::{self, Ending, Limits};
use plasma::Species;
use std::f64::consts::SQRT_2;

/// 1 + ξ² and ξ in the lowest three Legendre modes.
pub const DRIFT_PITCH: [f64; 3] = [4.0 / 3.0, 0.0, 2.0 / (3.0 * 2.236_067_977_499_79)];
pub const PARALLEL_PITCH: [f64; 3] = [0.0, 0.577_350_269_189_625_8, 0.0];

/// What the factors, but not the equation, add to each species' friction, over its rate of collisions.
const SLIGHT_FRICTION: f64 = 1e-4;

/// What drives one species.
#[derive(Clone, Copy, Default)]
pub struct Forces {
    /// 1/L_n + ZE_r/T.
    pub density: f64,
    /// 1/L_T.
    pub temperature: f64,
    /// ⟨E·B⟩, in ρ* T_ref B_ref/(e L_ref).
    pub inductive: f64,
}

/// One species' Γ and Q in gyro-Bohm units, and ⟨u∥B⟩ in ρ* v_ref B_ref.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub particle: f64,
    pub heat: f64,
    pub flow: f64,
}

/// Its unknown is h times √(2T/m), which is of the size of the flows in every species.
pub struct Equation {
    basis: Basis,
    species: Vec<Species>,
    speeds: Speeds,
    /// v of each column.
    velocities: Vec<f64>,
    /// The Legendre modes of each column. Above them it is zero.
    pitch_modes: Vec<usize>,
    /// −C of each Legendre mode.
    collisions: Vec<Matrix>,
    /// The projection on each species' density and pressure, and the same times its rate of collisions.
    conserved: Matrix,
    anchor: Matrix,
    /// x ∂/∂x − 2x², transposed.
    heating: Matrix,
}

/// Between modes l and l + 2j − 2, for j = 0, 1, 2: the entries of (1 + ξ²)/2, and of 1 + ξ (1 − ξ²)/2 ∂/∂ξ. That 1 is
/// the symmetric part of v_E·∇.
fn electric_pitch(l: usize) -> [[f64; 2]; 3] {
    let [below, down, up, above] = [l.saturating_sub(1), l, l + 1, l + 2].map(legendre_coupling);
    let n = l as f64;
    [
        [0.5 * below * down, 0.5 * (n + 1.0) * below * down],
        [0.5 * (1.0 + down * down + up * up), 1.0 + 0.5 * ((n + 1.0) * down * down - n * up * up)],
        [0.5 * up * above, -0.5 * n * up * above],
    ]
}

/// The sum of the sizes of a row's entries for the other speeds of its species, which has `count` of them.
fn mixing(collisions: &Matrix, row: usize, count: usize) -> f64 {
    let others = (0..count).map(|node| row - row % count + node).filter(|&column| column != row);
    others.map(|column| collisions[(row, column)].abs()).sum()
}

impl Equation {
    pub fn new(basis: Basis, species: &[Species], operator: &Collisions, pitch_modes: Vec<usize>) -> Self {
        let (speeds, count) = (operator.speeds.clone(), operator.speeds.len());
        let size = species.len() * count;
        let thermal = |column: usize| SQRT_2 * species[column / count].thermal_speed();
        let collisions = Vec::from_iter((0..pitch_modes.iter().copied().max().unwrap_or(0)).map(|l| {
            let own = operator.of_mode(l);
            Matrix::from_fn(size, size, |row, column| thermal(row) * own[(row, column)] / thermal(column))
        }));
        let within_species = |entry: &dyn Fn(usize, usize, usize) -> f64| {
            let own = |row: usize, column: usize| entry(row / count, row % count, column % count);
            Matrix::from_fn(
                size,
                size,
                |row, column| if row / count == column / count { own(row, column) } else { 0.0 },
            )
        };
        let [density, pressure] =
            [speeds.coefficients(|_| 1.0), speeds.coefficients(|x| (x * x - 1.5) / 1.5f64.sqrt())];
        let conserved = |i: usize, j: usize| density[i] * density[j] + pressure[i] * pressure[j];
        // By parts, it is −3 less the transpose of x ∂/∂x, which the nodes give exactly.
        let (stretch, slopes) =
            (speeds.coefficients(|x| x), Vec::from_iter(speeds.nodes.iter().map(|&x| speeds.at(x))));
        Self {
            basis,
            species: species.to_vec(),
            velocities: (0..size).map(|column| thermal(column) * speeds.nodes[column % count]).collect(),
            pitch_modes,
            collisions,
            conserved: within_species(&|_, i, j| conserved(i, j)),
            anchor: within_species(&|own, i, j| species[own].collision_frequency * conserved(i, j)),
            heating: within_species(&|_, i, j| -stretch[i] * slopes[i][j][1] - if i == j { 3.0 } else { 0.0 }),
            speeds,
        }
    }

    /// For each species, the Legendre modes up to the last in which one of its speeds feels the others more than its own
    /// rate.
    pub fn mixed_modes(&self) -> Vec<usize> {
        let count = self.speeds.len();
        let of_species = |species: usize| {
            let rows = || species * count..(species + 1) * count;
            let mixes = |own: &Matrix| rows().any(|row| mixing(own, row, count) > own[(row, row)]);
            self.collisions.iter().rposition(mixes).map_or(0, |last| last + 1)
        };
        (0..self.species.len()).map(of_species).collect()
    }

    pub fn unknowns(&self) -> usize {
        (0..self.collisions.len()).map(|l| self.basis.size(l) * self.velocities.len()).sum()
    }

    /// The places of the part that is the same at every point and pitch, if there is one.
    fn uniform(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let rows = self.basis.size(0);
        (0..if self.basis.has_constant { self.velocities.len() } else { 0 }).map(move |column| column * rows)
    }

    /// Takes out the mean densities and pressures, and returns them.
    fn remove_conserved(&self, values: &mut [f64]) -> Vec<f64> {
        let projected =
            |row| self.uniform().enumerate().map(|(n, place)| self.conserved[(row, n)] * values[place]).sum();
        let parts: Vec<f64> = (0..self.uniform().count()).map(projected).collect();
        self.uniform().zip(&parts).for_each(|(place, part)| values[place] -= part);
        parts
    }

    /// Adds the change of speed and pitch by the E×B motion, from mode l of h.
    fn add_compression(&self, l: usize, out: &mut [&mut [f64]], compression: View, own: View, electric: f64) {
        let weighted = product(compression, own);
        let heated = product(weighted.as_ref(), self.heating.as_ref());
        for (j, [heating, turning]) in electric_pitch(l).into_iter().enumerate() {
            let Some(out) = (l + 2 * j).checked_sub(2).and_then(|target| out.get_mut(target)) else { continue };
            for (column, out) in out.chunks_mut(own.nrows()).enumerate() {
                let parts = heated.col_as_slice(column).iter().zip(weighted.col_as_slice(column));
                out.iter_mut().zip(parts).for_each(|(out, (a, b))| *out += electric * (heating * a + turning * b));
            }
        }
    }

    /// The left side, where `electric` is ρ* E_r. The elimination ignores what it gives above a column's last mode.
    fn apply(&self, values: &[f64], electric: f64) -> Vec<f64> {
        let (basis, columns) = (&self.basis, self.velocities.len());
        let (mut values, mut result, mut moving) = (values.to_vec(), vec![0.0; values.len()], Vec::new());
        let conserved = self.remove_conserved(&mut values);
        let (mut out, mut start) = (slices(basis, columns, &mut result), 0);
        for (l, own) in modes(basis, columns, &values).into_iter().enumerate() {
            let len = own.nrows() * columns;
            let moving = scaled(&values[start..start + len], self.velocities.iter().copied(), &mut moving);
            start += len;
            multiply_add(matrix(out[l], columns), 1.0, own, self.collisions[l].transpose());
            if let Some(above) = out.get_mut(l + 1) {
                basis.add_raised(l, matrix(above, columns), moving);
            }
            if let Some(below) = l.checked_sub(1) {
                basis.add_lowered(below, matrix(out[below], columns), moving);
            }
            let Some(motion) = basis.electric.as_ref().filter(|_| electric != 0.0) else { continue };
            multiply_add(matrix(out[l], columns), electric, motion.advection[l % 2].as_ref(), own);
            if let Some(compression) = &motion.compression {
                self.add_compression(l, &mut out, compression[l % 2].as_ref(), own, electric);
            }
        }
        self.remove_conserved(&mut result);
        for (column, (place, part)) in self.uniform().zip(conserved).enumerate() {
            result[place] += self.species[column / self.speeds.len()].collision_frequency * part;
        }
        result
    }

    /// Visits each coefficient of x² (1 + ξ²) d and of v∥B, with its place, its species and its x.
    fn each_coefficient(&self, mut visit: impl FnMut(usize, usize, f64, [f64; 2])) {
        let (roots, mut place) = (self.speeds.coefficients(|_| 1.0), 0);
        for (l, shape) in [&self.basis.drift, &self.basis.field, &self.basis.drift].into_iter().enumerate() {
            for (column, velocity) in self.velocities.iter().enumerate() {
                let (species, node) = (column / roots.len(), column % roots.len());
                let x = self.speeds.nodes[node];
                let factors = [x * x * DRIFT_PITCH[l], velocity * PARALLEL_PITCH[l]];
                for value in shape {
                    visit(place, species, x, factors.map(|factor| factor * roots[node] * value));
                    place += 1;
                }
            }
        }
    }

    fn source(&self, forces: &[Forces]) -> Vec<f64> {
        let mut source = vec![0.0; self.unknowns()];
        self.each_coefficient(|place, species, x, [drift, parallel]| {
            let (own, Forces { density, temperature, inductive }) = (&self.species[species], forces[species]);
            let radial = own.temperature / own.charge * drift * (density + (x * x - 1.5) * temperature);
            let along = own.charge / own.temperature * parallel * inductive / self.basis.mean_square;
            source[place] = SQRT_2 * own.thermal_speed() * (radial + along);
        });
        source
    }

    pub fn moments(&self, solution: &[f64]) -> Vec<Moments> {
        let mut all = vec![Moments { particle: 0.0, heat: 0.0, flow: 0.0 }; self.species.len()];
        self.each_coefficient(|place, species, x, [drift, parallel]| {
            let (own, sums) = (&self.species[species], &mut all[species]);
            let value = solution[place] / (SQRT_2 * own.thermal_speed());
            let particle = own.density * own.temperature / own.charge * drift * value;
            sums.particle += particle;
            sums.heat += own.temperature * x * x * particle;
            sums.flow += parallel * value;
        });
        all
    }

    /// The factors of its block-tridiagonal part, at this ρ* E_r. `coupled` has the modes in which all speeds are solved
    /// together, for each species or for all of them as one.
    pub fn eliminate(&self, electric: f64, coupled: &[usize]) -> Elimination {
        let Self { basis, velocities: speeds, anchor, pitch_modes, .. } = self;
        let fewest = pitch_modes.iter().copied().min().unwrap_or(0);
        let coupled = &Vec::from_iter(coupled.iter().map(|&own| own.min(fewest)));
        let collisions = &mut self.collisions.clone();
        // The drag on a hot species can leave a speed's own rate near zero, which alone would be a poor likeness.
        for (l, own) in collisions.iter_mut().enumerate() {
            for n in (0..speeds.len()).filter(|n| l >= coupled[n * coupled.len() / speeds.len()]) {
                own[(n, n)] = own[(n, n)].max(0.25 * mixing(own, n, self.speeds.len()));
            }
        }
        // A flow that goes as B^(−½) has no stress, so if collisions kept its momentum then Δ₁ would be singular.
        for n in 0..speeds.len() {
            collisions[1][(n, n)] += SLIGHT_FRICTION * self.species[n / self.speeds.len()].collision_frequency;
        }
        let within_mode = |l: usize| {
            let [heating, turning] = electric_pitch(l)[1];
            self.heating.transpose() * heating + Matrix::identity(speeds.len(), speeds.len()) * turning
        };
        let compression = &Vec::from_iter((0..coupled.iter().copied().max().unwrap_or(0)).map(within_mode));
        Tridiagonal { basis, speeds, pitch_modes, collisions, anchor, electric, compression }
            .eliminate(coupled, collisions.len())
    }

    /// Improves a `solution` by GMRES. With the factors on the left, its residual is a measure of the error.
    pub fn solve(
        &self,
        (factors, limits): (&Elimination, &Limits),
        forces: &[Forces],
        electric: f64,
        solution: &mut [f64],
    ) -> Ending {
        let preconditioned = |mut values: Vec<f64>| {
            factors.solve(&self.basis, &self.velocities, &mut values);
            values
        };
        let apply = |values: &[f64]| preconditioned(self.apply(values, electric));
        gmres::solve(&apply, &preconditioned(self.source(forces)), solution, limits)
    }
}
