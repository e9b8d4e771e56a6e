//! The equation of [`global::Ring`] for the modes that the filter keeps, by conjugate gradients for each n.

use super::resident::Equations;
use super::{Mesh, Modes};
use crate::model::Model;
use global::Ring;
use numerics::Complex;
use numerics::sparse::{Definite, Sparse};
use parallel::Communicator;
use rayon::prelude::*;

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
        let rings: Vec<Ring> = (0..=mesh.cells)
            .map(|ring| {
                Ring::new(&model.plasma, mesh.radius(ring), mesh.spacing, &|radius| model.plasma.torus.measure(radius))
            })
            .collect();
        let kept: std::collections::BTreeSet<u32> = modes.bands.iter().flatten().map(|band| band.toroidal).collect();
        let sharers = if kept.len() > 1 { all.clone() } else { all.alone() };
        let own: Vec<u32> = kept.into_iter().skip(sharers.rank()).step_by(sharers.ranks()).collect();
        let harmonics = own.into_par_iter().map(|toroidal| Harmonic::new(toroidal, modes, &rings)).collect();
        let zonal = (0..=mesh.cells).filter_map(|ring| modes.place(ring, 0, 0)).filter(|_| model.zonal_flows).collect();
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

    /// For a device.
    pub fn equations(&self) -> Equations {
        let mut all = Equations { firsts: vec![0], starts: vec![0], tolerance: self.tolerance, ..Equations::default() };
        for harmonic in &self.harmonics {
            for (&(ring, place, zonal), &scale) in harmonic.unknowns.iter().zip(&harmonic.matrix.scales) {
                let own = &self.rings[ring];
                let zonal = if zonal { own.volume_slope.recip() } else { 0.0 };
                all.factors.extend([own.measure.recip(), zonal, own.radius, own.dilution, own.pade, scale]);
                all.places.push(place as u32);
            }
            all.firsts.push(all.places.len() as u32);
        }
        for scaled in [false, true] {
            for (harmonic, first) in self.harmonics.iter().zip(&all.firsts) {
                for row in if scaled { &harmonic.matrix.scaled } else { &harmonic.field_squared }.rows() {
                    all.columns.extend(row.iter().map(|entry| first + entry.0 as u32));
                    all.entries.extend(row.iter().map(|entry| entry.1));
                    all.starts.push(all.entries.len() as u32);
                }
            }
        }
        let zonal_factors =
            self.rings.iter().map(|ring| [ring.pade / ring.volume_slope, ring.elastance * self.spacing]);
        Equations { zonal_factors: zonal_factors.collect(), zonal_flows: !self.zonal.is_empty(), ..all }
    }

    /// Gives every rank all shares.
    pub fn collect(&self, potential: &mut [Complex]) {
        self.sharers.sum(bytemuck::cast_slice_mut(potential));
    }

    /// Adds φ̄ to the potential, and returns it on each ring.
    pub fn add_zonal(&self, charge: &[Complex], potential: &mut [Complex]) -> Vec<f64> {
        let mut zonal =
            Ring::zonal_potential(&self.rings, self.spacing, self.zonal.iter().map(|&place| charge[place].re));
        zonal.iter().zip(&self.zonal).for_each(|(value, &place)| potential[place] += value);
        zonal.resize(self.rings.len(), 0.0);
        zonal
    }
}
