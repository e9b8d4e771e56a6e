//! The equation of [`global::Ring`] for the modes that the filter keeps, by conjugate gradients for each n.

use super::{Mesh, Modes};
use crate::model::Model;
use global::Ring;
use numerics::Complex;
use numerics::sparse::{Definite, Sparse};
use parallel::Communicator;

/// The equations of all n, as `poisson.c` takes them.
#[derive(Default)]
pub struct Equations {
    pub firsts: Vec<u32>,
    pub places: Vec<u32>,
    pub factors: Vec<f64>,
    pub starts: Vec<u32>,
    pub columns: Vec<u32>,
    pub entries: Vec<f64>,
    pub zonal_factors: Vec<[f64; 2]>,
    pub zonal_flows: bool,
    pub tolerance: f64,
}

#[derive(Clone, Copy)]
struct Unknown {
    ring: usize,
    /// Its place in an array of modes.
    place: usize,
    /// Whether it has m = n = 0.
    zonal: bool,
}

/// The equation of one n.
struct Harmonic {
    unknowns: Vec<Unknown>,
    field_squared: Sparse,
    matrix: Definite,
    density: Vec<Complex>,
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
        let unknowns =
            all.iter().map(|&(ring, m, place)| Unknown { ring, place, zonal: m == 0 && toroidal == 0 }).collect();
        let zeros = vec![Complex::ZERO; all.len()];
        Self { unknowns, field_squared, matrix: Definite::new(matrix), density: zeros.clone(), values: zeros }
    }

    /// Leaves the potential in `values`, and returns whether it converged.
    fn solve(&mut self, rings: &[Ring], charge: &[Complex], tolerance: f64) -> bool {
        let Self { unknowns, field_squared, matrix, density, values } = self;
        for (value, &Unknown { ring, place, .. }) in values.iter_mut().zip(&*unknowns) {
            *value = charge[place] / rings[ring].measure;
        }
        field_squared.multiply(values, density);
        for (density, unknown) in density.iter_mut().zip(&*unknowns).filter(|(_, unknown)| unknown.zonal) {
            *density -= charge[unknown.place] / rings[unknown.ring].volume_slope;
        }
        field_squared.multiply(density, values);
        for (value, &Unknown { ring, .. }) in values.iter_mut().zip(&*unknowns) {
            *value *= rings[ring].radius * rings[ring].dilution;
        }
        let converged = matrix.solve(values, tolerance);
        for ((value, density), &Unknown { ring, .. }) in values.iter_mut().zip(&*density).zip(&*unknowns) {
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
        let harmonics = parallel::map(own, |toroidal| Harmonic::new(toroidal, modes, &rings));
        let zonal = (0..=mesh.cells).filter_map(|ring| modes.place(ring, 0, 0)).filter(|_| model.zonal_flows).collect();
        Self { rings, spacing: mesh.spacing, harmonics, sharers, zonal, tolerance: model.poisson_tolerance }
    }

    /// Sets this rank's share of the potential without its zonal part, from the modes of σ times the Jacobian.
    /// What does not converge is NaN.
    pub fn solve(&mut self, charge: &[Complex], potential: &mut [Complex]) {
        parallel::for_each(&mut self.harmonics, |harmonic| {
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
                .for_each(|(unknown, value)| potential[unknown.place] = *value);
        }
    }

    /// The same equations, packed for a device.
    pub fn equations(&self) -> Equations {
        let mut all = Equations { firsts: vec![0], starts: vec![0], tolerance: self.tolerance, ..Equations::default() };
        for harmonic in &self.harmonics {
            for (&Unknown { ring, place, zonal }, &scale) in harmonic.unknowns.iter().zip(&harmonic.matrix.scales) {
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
