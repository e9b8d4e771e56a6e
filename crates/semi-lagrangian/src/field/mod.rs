//! From the density to the potential, by the equation of [`global::Ring`], and from that to each μ's forces.
//!
//! Every rank holds the whole of each field, in f64.

mod elliptic;
mod gyration;
mod spectral;

use crate::advection::{Kernels, Scratch, wrap};
use crate::grid::{Grid, LEAD, Measure};
use crate::layout::by_column;
use crate::model::{Interpolation, Model};
use crate::motion::{FORCES, Motion};
use elliptic::{Elliptic, add_product};
use global::{Field, Plasma, Ring, Section, Start};
use gyration::Average;
use numerics::Complex;
use numerics::simd::Real;
use parallel::PerThread;
use rayon::prelude::*;
use spectral::Spectral;
use std::io;
use std::ops::Range;

fn rings(plasma: &Plasma, grid: &Grid) -> Vec<Ring> {
    let measure = |radius: f64| plasma.torus.toroidal_flux_gradient(radius);
    (0..grid.rings).map(|ring| Ring::new(plasma, grid.radius(ring), grid.radial_spacing, &measure)).collect()
}

/// Sets φ̄ by Gauss's law, from each ring's mean charge density and the charge within the inner wall, and returns the potential
/// there. The outer wall has none.
fn zonal_potential(
    (grid, rings, measure): (&Grid, &[Ring], &Measure),
    means: &[f64],
    core_charge: f64,
    zonal: &mut [f64],
) -> f64 {
    let slab = |ring: usize| rings[ring].volume_slope * grid.ring_weight(ring) * grid.radial_spacing;
    let (mut enclosed, mut level) = (core_charge * slab(0) / measure.volume[0], 0.0);
    for (index, ((ring, mean), zonal)) in rings.iter().zip(means).zip(&mut *zonal).enumerate() {
        *zonal = level + mean * ring.pade;
        enclosed += mean * slab(index);
        level -= enclosed * ring.elastance;
    }
    let edge = zonal[grid.rings - 1];
    zonal.iter_mut().for_each(|value| *value -= edge);
    -edge
}

type Memory = [Vec<Complex>; 3];

/// Each thread's arrays of `[r][m]`.
struct Work(PerThread<([Vec<Complex>; 2], Memory)>);

impl Work {
    /// Shows each k's row among the modes, its values, and memory.
    fn each_row(
        &self,
        modes: &mut [Complex],
        grid: &Grid,
        work: impl Fn(usize, &mut [Complex], &mut [Complex], &mut Memory) + Sync,
    ) {
        by_column(modes, grid.planes * grid.angles, grid.angles).into_par_iter().enumerate().for_each(
            |(row, mut rings)| {
                let ([values, spare], memory) = &mut *self.0.mine();
                values.chunks_mut(grid.angles).zip(&rings).for_each(|(values, ring)| values.copy_from_slice(ring));
                work(row, values, spare, memory);
                values.chunks(grid.angles).zip(&mut rings).for_each(|(values, ring)| ring.copy_from_slice(values));
            },
        );
    }
}

pub struct Solver {
    model: Model,
    pub measure: Measure,
    rings: Vec<Ring>,
    spectral: Spectral,
    elliptic: Elliptic,
    averages: Vec<Average>,
    kernels: Kernels<f64>,
    scratch: PerThread<Scratch<f64>>,
    work: Work,
    /// What is being gyro-averaged, and the modes of whatever is being solved for or differentiated.
    pub values: Vec<f64>,
    modes: Vec<Complex>,
    pub potential: Vec<f64>,
    pub field: Field,
    pub section: Section,
    /// That of the plasma within the inner wall.
    pub core_potential: f64,
}

impl Solver {
    pub fn new(model: &Model, moments: Range<usize>) -> io::Result<Self> {
        let (grid, plasma, spectral) = (&model.grid, &model.plasma, Spectral::new(model));
        let (rings, kernels) =
            (rings(plasma, grid), Kernels::new(&Model { interpolation: Interpolation::Spline, ..model.clone() }));
        let mass =
            |ring: &Ring| ring.field_squared.map(|harmonic| ring.radius * ring.electrons * ring.dilution * harmonic);
        let plane = || vec![Complex::ZERO; grid.rings * grid.angles];
        Ok(Self {
            model: model.clone(),
            measure: Measure::new(plasma, grid),
            elliptic: Elliptic::new(&rings, &spectral.poloidal, !plasma.torus.is_pinch(), mass),
            averages: grid.moments[moments]
                .iter()
                .map(|node| Average::new(model, &spectral.poloidal, node.0))
                .collect(),
            scratch: PerThread::new(|| kernels.scratch())?,
            work: Work(PerThread::new(|| io::Result::Ok(([plane(), plane()], [plane(), plane(), plane()])))?),
            values: vec![0.0; grid.rings * grid.sheet()],
            modes: vec![Complex::ZERO; grid.rings * spectral.ring_len()],
            potential: vec![0.0; grid.rings * grid.sheet()],
            field: Field::default(),
            section: Section::default(),
            core_potential: 0.0,
            rings,
            spectral,
            kernels,
        })
    }

    /// Finds the potential of a charge density, and of the charge within the inner wall for a unit of the annulus's volume.
    pub fn solve(&mut self, charge: &[f64], core_charge: f64) {
        let Self { model, measure, rings, spectral, elliptic, work, modes, potential, .. } = self;
        let (grid, count, torus) = (&model.grid, model.grid.angles, &model.plasma.torus);
        let means: Vec<f64> = charge
            .par_chunks(grid.sheet())
            .enumerate()
            .map(|(ring, sheet)| measure.mean(ring, sheet, grid.pitch()))
            .collect();
        spectral.analyse(charge, modes);
        modes.chunks_mut(spectral.ring_len()).zip(&means).for_each(|(modes, mean)| modes[count / 2] -= mean);
        // Rounding would seed other modes than a linear run's own, and some of them are faster.
        let filter = |row: usize, values: &mut [Complex]| {
            for (ring, values) in values.chunks_mut(count).enumerate().filter(|_| !model.plasma.nonlinear) {
                let transform = torus.transform(grid.radius(ring));
                for (value, &m) in values.iter_mut().zip(&spectral.poloidal) {
                    let kept = spectral.toroidal(row, m * transform).is_some_and(|k| match model.start {
                        Start::Helix { poloidal, toroidal } => {
                            m.abs() == f64::from(poloidal) && k * m.signum() == f64::from(toroidal)
                        }
                        _ => k.abs() == f64::from(model.start.toroidal()),
                    });
                    *value *= f64::from(kept);
                }
            }
        };
        work.each_row(modes, grid, |row, values, solution, memory| {
            filter(row, values);
            solution.fill(Complex::ZERO);
            for ((ring, values), solution) in rings.iter().zip(values.chunks(count)).zip(solution.chunks_mut(count)) {
                add_product(
                    ring.field_squared.map(|harmonic| ring.radius * ring.dilution * harmonic),
                    values,
                    solution,
                );
            }
            elliptic.solve(solution, memory);
            for (index, (values, solution)) in values.chunks_mut(count).zip(solution.chunks(count)).enumerate() {
                let (ring, inside) = (&rings[index], f64::from(grid.ring_weight(index) == 1.0));
                values
                    .iter_mut()
                    .zip(solution)
                    .for_each(|(value, solution)| *value = (solution + ring.pade * *value) * ring.dilution * inside);
            }
            filter(row, values);
        });
        let harmonics = |modes: &[Complex]| {
            let mut sums = vec![Complex::ZERO; (count - count / 2) * grid.wedges[0] as usize];
            for row in modes.chunks(count) {
                sums.iter_mut()
                    .step_by(grid.wedges[0] as usize)
                    .zip(&row[count / 2..])
                    .for_each(|(sum, value)| *sum += 2.0 * value);
            }
            sums[0] *= 0.5;
            (0, sums)
        };
        self.section = Section(modes.par_chunks(spectral.ring_len()).map(harmonics).collect());

        let flows = model.zonal_flows && (model.plasma.nonlinear || model.start.radial_wavenumber().is_some());
        let mut zonal = vec![0.0; grid.rings];
        if flows {
            self.core_potential = zonal_potential((grid, rings, measure), &means, core_charge, &mut zonal);
        }
        let core_energy = 0.5 * core_charge * self.core_potential;
        modes.chunks_mut(spectral.ring_len()).zip(&zonal).for_each(|(modes, level)| modes[count / 2] += level);
        spectral.restore(modes, potential);
        self.values
            .par_iter_mut()
            .zip(charge.par_iter().zip(&*potential))
            .for_each(|(product, (charge, potential))| *product = charge * potential);
        let products: Vec<f64> = self
            .values
            .par_chunks(grid.sheet())
            .enumerate()
            .map(|(ring, sheet)| measure.mean(ring, sheet, grid.pitch()))
            .collect();
        let energy = |part: &dyn Fn(usize) -> f64| {
            core_energy + 0.5 * (0..grid.rings).map(|ring| measure.volume[ring] * part(ring)).sum::<f64>()
        };
        self.field = Field {
            energy: energy(&|ring| products[ring]),
            zonal_energy: energy(&|ring| means[ring] * zonal[ring]),
            zonal,
        };
    }

    /// Sets the forces on one of this rank's μ. They are spectral in the angles, and of fourth order in r.
    pub fn forces<T: Real>(&mut self, moment: usize, motion: &mut Motion<T>) {
        self.values.copy_from_slice(&self.potential);
        self.average(moment);
        self.spectral.analyse(&self.values, &mut self.modes);
        let Self { model: Model { grid, plasma, .. }, spectral, values, measure, .. } = &*self;
        let (count, wide, last) = (grid.angles, grid.wide(), grid.rings - 1);
        let rings =
            motion.forces.par_chunks_mut(grid.planes * FORCES * wide).zip(self.modes.par_chunks(spectral.ring_len()));
        rings.enumerate().for_each(|(ring, (forces, modes))| {
            let (transform, response) = (plasma.torus.transform(grid.radius(ring)), motion.responses[ring]);
            let stencil: &[(usize, f64)] = match ring.min(last - ring) {
                0 if ring == 0 => &[(0, -1.5), (1, 2.0), (2, -0.5)],
                0 => &[(last, 1.5), (last - 1, -2.0), (last - 2, 0.5)],
                1 => &[(ring - 1, -0.5), (ring + 1, 0.5)],
                _ => &[(ring - 2, 1.0 / 12.0), (ring - 1, -2.0 / 3.0), (ring + 1, 2.0 / 3.0), (ring + 2, -1.0 / 12.0)],
            };
            // One transform has ∂/∂χ as its real part, and the derivative along the field as its imaginary one.
            let fill = |slopes: &mut [Complex]| {
                for (row, (slopes, modes)) in slopes.chunks_mut(count).zip(modes.chunks(count)).enumerate() {
                    for ((slope, mode), &m) in slopes.iter_mut().zip(modes).zip(&spectral.poloidal) {
                        *slope = mode
                            * Complex::new(
                                -spectral.toroidal(row, m * transform).map_or(0.0, |k| k + m * transform),
                                m,
                            );
                    }
                }
            };
            let show = |slopes: &[Complex]| {
                for (plane, (rows, slopes)) in forces.chunks_mut(FORCES * wide).zip(slopes.chunks(count)).enumerate() {
                    for (point, (slope, field)) in slopes.iter().zip(&measure.field[ring]).enumerate() {
                        let outward: f64 = stencil
                            .iter()
                            .map(|(ring, weight)| weight * values[ring * grid.sheet() + plane * grid.pitch() + point])
                            .sum();
                        let all = [
                            response.radial * slope.re,
                            response.poloidal * outward,
                            response.parallel * field * field * slope.im,
                            values[ring * grid.sheet() + plane * grid.pitch() + point],
                        ];
                        all.into_iter()
                            .enumerate()
                            .for_each(|(which, force)| rows[which * wide + LEAD + point] = T::from_f64(force));
                    }
                    rows.chunks_mut(wide).for_each(|row| wrap(row, count));
                }
            };
            spectral.synthesise(fill, show);
        });
    }

    /// The E×B flow's largest rate of strain or rotation, √|det ∇v|. Feet cross in a step longer than its inverse.
    /// Rings within a few cells of the axis hold too little to matter, and are left out.
    pub fn strain(&self) -> f64 {
        let (grid, plasma, potential) = (&self.model.grid, &self.model.plasma, &self.potential);
        let of_ring = |ring: usize| {
            let mut most = 0.0_f64;
            for start in (0..grid.planes).map(|plane| ring * grid.sheet() + plane * grid.pitch()) {
                let [below, here, above] =
                    [start - grid.sheet(), start, start + grid.sheet()].map(|start| &potential[start..][..grid.angles]);
                for point in 1..grid.angles - 1 {
                    let twist = 0.25 * (above[point + 1] - above[point - 1] - below[point + 1] + below[point - 1]);
                    let bends = [above[point] + below[point], here[point + 1] + here[point - 1]]
                        .map(|sum| sum - 2.0 * here[point]);
                    most = most.max((bends[0] * bends[1] - twist * twist).abs());
                }
            }
            most.sqrt() * plasma.rho_star
                / (plasma.torus.toroidal_flux_gradient(grid.radius(ring)) * grid.radial_spacing * grid.angle_spacing())
        };
        (1..grid.rings - 1)
            .into_par_iter()
            .filter(|&ring| grid.radius(ring) > 4.0 * grid.radial_spacing)
            .map(of_ring)
            .reduce(|| 0.0, f64::max)
    }
}
